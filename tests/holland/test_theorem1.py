"""Theorem 1's instances against quadrature, simulation and brute force; its roles; and tables."""

import itertools
import math

import numpy as np
import pytest
from matplotlib.figure import Figure
from scipy import stats
from sklearn.datasets import load_diabetes

import rvtheory as rv
from rvtheory.algorithms import SQUARE, boost, catoni, rv_sgd, schedule, sgd, step_size
from rvtheory.properties.holland.problems.convex import interval, stalling
from rvtheory.properties.holland.problems.least_squares import least_squares, standardised
from rvtheory.properties.holland.problems.quadratic import Quadratic
from rvtheory.properties.holland.theorem1 import sharp, theorem1


def run(instance=None, claim=theorem1, **options):
    [result] = rv.run(claim, instance=instance, store=None, **options)
    return result


@pytest.mark.parametrize(
    ("instance", "settings", "bound", "verdict"),
    [
        ("paper/normal", {}, 105.4, "vacuous"),
        ("paper/normal", {"n": 100_000}, 7.06, "inconclusive"),
        ("paper/lognormal", {}, 63_780, "vacuous"),
        ("far-start", {}, 0.07246, "inconclusive"),
    ],
)
def test_reference_bounds(instance, settings, bound, verdict):
    result = run(instance, settings=settings, trials=1)
    assert result.values["bound"] == pytest.approx(bound, rel=7e-4)  # three digits, in 7.06
    assert result.verdict == verdict


def test_the_papers_heavy_tailed_setting_is_vacuous_up_to_billions():
    assert 3e9 < run("paper/lognormal").values["bites_from"] < 3.5e9


@pytest.mark.parametrize("n", [1000, 1009, 47])
def test_the_sharp_bound_is_lemma_2_with_the_sgd_bound_at_the_printed_step(n):
    m, a = n // 10, 2 / math.sqrt(n * 0.01**2 / 10)
    epsilon = (1 + 1 / a) * 2**2 / (2 * m) + a * 0.01**2 / 2
    expected = 4 * 0.015 * math.sqrt((1 + math.log(120)) / (n / 2)) + math.e * epsilon
    assert run("far-start", sharp, settings={"n": n}, trials=1).values["bound"] == pytest.approx(
        expected, rel=1e-12
    )


NOISES = {
    ("normal", 2.2): stats.norm(scale=2.2),
    ("lognormal", 0.4): stats.lognorm(0.4),
    ("student", 12): stats.t(12),
    ("pareto", 12): stats.pareto(12),
}


@pytest.mark.parametrize(("noise", "parameter"), NOISES)
def test_noise_moments_against_quadrature(noise, parameter):
    law = NOISES[noise, parameter]
    mean = law.mean()
    moments = [law.expect(lambda e, p=p: (e - mean) ** p) for p in (2, 4)]
    assert Quadratic(noise=noise, parameter=parameter).moments == pytest.approx(moments, rel=1e-6)


@pytest.mark.parametrize(("noise", "parameter"), NOISES)
def test_quadratic_constants_against_simulation(noise, parameter):
    problem = Quadratic(3, noise, parameter, flat=1, mu=0.2, radius=0.4, offset=0.5).problem()
    z, law = problem.law.draw(np.random.default_rng(0), (2, 150_000)).reshape(-1, 4), NOISES[noise, parameter]
    assert stats.kstest(z[:, 3] - z[:, :3].sum(axis=1) + law.mean(), law.cdf).pvalue > 1e-6
    losses, gradients = SQUARE.value(problem.w0, z), SQUARE.gradient(problem.w0, z)
    for samples, expected in [
        (z[:, 2] ** 2, 0.2),
        (losses, problem.least + problem.worst),
        (SQUARE.value(np.zeros(3), z), problem.least + problem.excess(np.zeros(3))),
        ((losses - losses.mean()) ** 2, problem.sigma**2),
        (((gradients - gradients.mean(axis=0)) ** 2).sum(axis=1), problem.sigma_g**2),
    ]:
        assert samples.mean() == pytest.approx(expected, abs=5 * stats.sem(samples))
    assert np.linalg.norm(problem.w0 - problem.domain.centre) == pytest.approx(0.4)


@pytest.mark.parametrize("noise", ["normal", "lognormal", "student", "pareto"])
def test_the_bound_bites_at_each_default_noise(noise):
    values = run("noisy-quadratic", settings={"noise": noise}, trials=1).values
    assert values["bound"] < values["worst"]


@pytest.mark.parametrize(
    ("noise", "parameter"), [("student", 4), ("student", 2), ("pareto", 2.1), ("pareto", 1.5)]
)
def test_infinite_variance_is_inapplicable(noise, parameter):
    result = run("noisy-quadratic", settings={"noise": noise, "parameter": parameter})
    assert result.verdict == "inapplicable"
    assert "finite loss variance" in result.detail


@pytest.mark.parametrize(
    ("key", "value"),
    [("parameter", -1), ("parameter", "x"), ("flat", 2), ("mu", 2), ("radius", 0), ("offset", 1)],
)
def test_bad_settings_are_refused_by_name(key, value):
    with pytest.raises(ValueError, match=key):
        run("noisy-quadratic", settings={key: value})


def _problem_run(problem, n, trials, **changes):
    z = problem.law.draw(np.random.default_rng(0), (trials, n))
    step = step_size(n, 5, **problem.constants) * changes.pop("factor", 1)
    options = {"w0": problem.w0, "loss": SQUARE, "domain": problem.domain, "sigma": problem.sigma}
    return rv_sgd(z, **options | changes, delta=0.05, step=step)


def test_excess_risks_on_the_far_start():
    problem = interval(0.5, 0.01, -1)
    assert problem.excess(problem.w0) == 1.125
    # The iterates alternate between the two ends of W, so that their average is 0.
    assert problem.excess(_problem_run(problem, 1000, 20, factor=10)) == pytest.approx(0.125)
    assert np.median(problem.excess(_problem_run(problem, 1000, 200))) < 2e-7


def test_without_projection_about_half_of_the_outputs_leave():
    problem = interval(0.99, 1, 1)
    assert (_problem_run(problem, 200, 2000, domain=None) > 1).mean() == pytest.approx(
        0.47, abs=0.056
    )  # 5 errors
    assert _problem_run(problem, 200, 2000).max() <= 1


@pytest.mark.parametrize(
    ("p", "width", "n", "rate"), [(0.0102, 0.04, 36_000, 3.53e-5), (0.03, 0.08, 14_400, 2e-5)]
)
def test_one_stalling_sub_process_fails_far_more_often_than_3_delta(p, width, n, rate):
    """A lower limit on its failure rate: every block with no gradient or one, and late pairs."""
    problem, k = stalling(p, width), schedule(1e-6)[0]
    m, settings = n // (2 * k), {"n": n, "p": p, "width": width}
    bound = run("stalling", settings=settings, trials=1).values["bound"]
    blocks = [(), *((i,) for i in range(m)), *itertools.combinations(range(m - 100, m), 2)]
    z = np.zeros((len(blocks), m, 1))
    for row, places in zip(z, blocks, strict=True):
        row[list(places)] = 1 / p
    w = sgd(
        z, w0=problem.w0, loss=problem.loss, domain=problem.domain, step=step_size(n, k, **problem.constants)
    )
    counts = np.array([len(places) for places in blocks])
    assert (p**counts * (1 - p) ** (m - counts)) @ (problem.excess(w) > bound) >= rate


def test_replacements_that_take_one_sample_give_the_same_result():
    calls = dict.fromkeys(["algorithm", "valid", "sgd", "boost"], 0)

    def count(role, sample, axes):
        assert sample.ndim == axes
        calls[role] += 1

    def algorithm(z, *, w0, loss, domain, delta, sigma, smoothness, sigma_g):
        count("algorithm", z, 2)
        return rv_sgd(
            z,
            w0=w0,
            loss=loss,
            domain=domain,
            delta=delta,
            sigma=sigma,
            smoothness=smoothness,
            sigma_g=sigma_g,
        )

    def valid(x, *, sigma, delta):
        count("valid", x, 1)
        return catoni(x, sigma=sigma, delta=delta)

    def learner(z, *, w0, loss, domain, step):
        count("sgd", z, 2)
        return sgd(z, w0=w0, loss=loss, domain=domain, step=step)

    def booster(train, holdout, *, learn, losses, valid, k):
        count("boost", train, 2)
        return boost(train, holdout, learn=learn, losses=losses, valid=valid, k=k)

    options = {"instance": "noisy-quadratic", "settings": {"n": 107}, "trials": 8}
    expected = run(**options).values["slack"]
    parts = {"valid": valid, "sgd": learner, "boost": booster}
    for impl in [{"algorithm": algorithm}, *({role: part} for role, part in parts.items()), parts]:
        calls.update(dict.fromkeys(calls, 0))
        assert run(**options, impl=impl).values["slack"] == pytest.approx(expected, rel=1e-9)
        # A few more trials are made to time the code. In each, k = 5 candidates are trained and scored.
        each = {"algorithm": 1, "valid": 5, "sgd": 5, "boost": 1}
        (trials,) = {calls[role] / each[role] for role in impl}
        assert trials >= 8 and not any(calls[role] for role in calls.keys() - impl.keys())


def test_an_output_outside_the_domain_refutes_even_with_a_small_risk():
    claim = theorem1.restate(name="alone", steps=())
    result = run("near-edge", claim, impl={"algorithm": lambda z: [1.0001]})
    assert result.verdict == "refuted"
    assert "outside W" in result.detail


def test_an_output_of_the_wrong_shape_is_bad_usage():
    with pytest.raises(ValueError, match="vector like w0"):
        run("noisy-quadratic", impl={"algorithm": lambda z: 0.0}, trials=1)


def test_the_figure_draws_the_bound_against_n():
    results, figure = rv.run(theorem1, trials=2, store=None), Figure()
    theorem1.figure(figure, list(results))
    sizes, bounds = figure.axes[0].lines[1].get_data()
    assert dict(zip(sizes, bounds, strict=True))[1000] == pytest.approx(0.07246, abs=5e-6)


def table(x, y):
    return rv.Table(x, y, tuple(map(str, range(x.shape[1]))), "y")


def _awkward():
    rng = np.random.default_rng(0)
    x = rng.lognormal(size=(60, 2))
    return np.column_stack([x, x.sum(axis=1), np.full(60, 0.1), x[:, 0] + rng.standard_t(3, 60)])


TABLES = {
    "diabetes": lambda: standardised(np.column_stack(load_diabetes(return_X_y=True))),
    "raw": lambda: np.column_stack(load_diabetes(return_X_y=True, scaled=False)),
    "collinear and constant": lambda: standardised(_awkward()),
    "collinear and raw": _awkward,
    "wide": lambda: standardised(np.random.default_rng(0).normal(size=(8, 50))),
}


@pytest.mark.parametrize("name", TABLES)
def test_a_tables_constants_against_its_rows(name):
    rows, rng = TABLES[name](), np.random.default_rng(1)
    problem = least_squares(rows)
    ball = problem.domain
    w = np.vstack(
        [problem.w0, ball.project(ball.centre + ball.radius * rng.normal(size=(300, len(problem.w0))))]
    )
    losses, gradients = SQUARE.table(w, rows), SQUARE.gradient(w[:, None], rows)
    np.testing.assert_allclose(losses.mean(axis=1), problem.least + problem.excess(w), rtol=1e-9)
    assert problem.excess(w).max() == pytest.approx(problem.worst)
    assert problem.smoothness == pytest.approx(np.linalg.norm(rows[:, :-1], 2) ** 2 / len(rows))
    # Each is an upper bound, and within a factor 2.5 of what these points reach.
    assert 1 <= problem.sigma / losses.std(axis=1).max() < 2.5
    assert 1 <= problem.sigma_g / np.sqrt(gradients.var(axis=1).sum(axis=1).max()) < 2.5


def test_standardising_ignores_units_and_zeroes_a_constant_column():
    rows = _awkward()
    expected = np.insert(stats.zscore(np.delete(rows, 3, axis=1)), 3, 0, axis=1)
    np.testing.assert_allclose(standardised(rows * [1e200, 1e-200, 1, 7, 1]), expected, atol=1e-12)


def test_diabetes_is_supported_and_its_start_is_refuted():
    data = table(*load_diabetes(return_X_y=True, scaled=False))
    result = run(table=data)
    assert result.verdict == "supported"
    assert any("standardised" in note for note in result.notes)
    claim = theorem1.restate(name="alone", steps=())
    assert run(claim=claim, table=data, impl={"algorithm": lambda z, w0: w0}).verdict == "refuted"


@pytest.mark.parametrize("y", [[1.0, -1.0], [3.0, 3.0]], ids=["perfect fit", "constant target"])
def test_a_table_without_noise_is_supported(y):
    assert run(table=table(np.array([[1.0], [-1.0]]), np.array(y))).verdict == "supported"


def test_a_table_too_costly_to_bite_says_from_which_n_it_would():
    x = np.eye(300, 100)
    result = run(table=table(x, x[:, 0]))
    assert result.verdict == "vacuous"
    assert result.values["bites_from"] > result.values["n"]


def test_a_table_of_constant_features_is_refused():
    with pytest.raises(ValueError, match="constant"):
        run(table=table(np.ones((5, 2)), np.arange(5.0)))
