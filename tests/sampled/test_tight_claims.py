"""Guarantees that sit at their limit, identities, lower bounds and rare events."""

import math

import numpy as np
import pytest
import sympy as sp
from scipy import stats

import rvtheory as rv

n, t, w, delta = sp.symbols("n t w delta")


def check(kind, function, law=None, values=None, **keywords):
    claim = kind(instances=[rv.Instance("i", law, **{"n": 1} | (values or {}))], batched=True, **keywords)
    return rv.run(claim(function), store=None)[0]


def first(x):
    return x[:, 0]


def conformal(scores, extra, **keywords):
    def miss(x):
        rank = math.ceil((scores + extra) * 9 / 10)
        return x[:, -1] - np.sort(x[:, :-1])[:, rank - 1]

    values = {"n": scores + 1, "delta": 0.1}
    return check(rv.high_probability, miss, stats.uniform(), values, bound=0, **keywords)


@pytest.mark.parametrize("scores", [19, 99, 100])
def test_split_conformal_prediction_is_supported_with_a_margin(scores):
    result = conformal(scores, 1, margin=0.05)
    assert result.verdict == "supported" and "to within 0.05" in result.detail
    assert (
        result.values["lower"] < 1 - math.ceil((scores + 1) * 9 / 10) / (scores + 1) < result.values["upper"]
    )


@pytest.mark.parametrize("scores", [20, 100])
def test_without_its_extra_point_it_is_refuted(scores):
    assert conformal(scores, 0, margin=0.05).verdict == "refuted"


def test_a_rate_at_its_limit_names_the_margin_and_no_number_of_trials():
    result = conformal(19, 1)
    assert result.verdict == "inconclusive" and "tight" in result.detail and "margin=" in result.detail
    assert "trials_needed" not in result.values


def test_a_margin_forgives_nothing_that_is_shown():
    assert (
        check(rv.high_probability, first, [0, 1], bound=0, probability=0.49, margin=0.5).verdict == "refuted"
    )
    assert check(rv.expectation, first, [0, 1], equals=0.49, margin=0.5).verdict == "refuted"


@pytest.mark.parametrize(
    ("claimed", "margin", "verdict"),
    [
        (3 / 40, 0.05, "supported"),
        (3 / 40, None, "inconclusive"),
        (2 / 40, 0.05, "refuted"),
        (0.1, 0.05, "refuted"),
    ],
)
def test_the_risk_of_least_squares_on_a_fixed_design(claimed, margin, verdict):
    basis = np.linalg.qr(np.vander(np.linspace(0, 1, 40), 3))[0]
    keywords = {"equals": claimed, "margin": margin, "variance": 2 * 3 / 40**2}
    result = check(
        rv.expectation, lambda x: ((x @ basis) ** 2).sum(axis=1) / 40, stats.norm(), {"n": 40}, **keywords
    )
    assert result.verdict == verdict
    assert result.values["lower"] < 3 / 40 < result.values["upper"]


@pytest.mark.parametrize(
    ("bound", "p", "verdict"),
    [
        (1, 0.1, "supported"),
        (1, 0.2, "refuted"),
        (-2, 0.96, "supported"),
        (-2, 0.99, "refuted"),
        (0, 0, "vacuous"),
    ],
)
def test_a_lower_bound_on_the_normal_tail(bound, p, verdict):
    result = check(rv.high_probability, first, stats.norm(), bound=bound, at_least=p)
    assert result.verdict == verdict
    assert result.values.get("lower", 0) < stats.norm.sf(bound) < result.values.get("upper", 1)


@pytest.mark.parametrize(("factor", "verdict"), [(1, "supported"), (1 + sp.Rational(1, 10**9), "refuted")])
def test_a_lower_bound_is_computed_on_its_small_tail(factor, verdict):
    keywords = {"bound": 0, "at_least": factor / 2**n, "ignores_order": True}
    assert (
        check(rv.high_probability, lambda x: x.min(axis=1), [0, 1], {"n": 100}, **keywords).verdict == verdict
    )


@pytest.mark.parametrize(
    ("sign", "within", "bound", "verdict"),
    [
        (1, (0, sp.oo), 2, "refuted"),
        (1, (0, sp.oo), 3.01, "inconclusive"),
        (-1, (-sp.oo, 0), -2, "supported"),
        (-1, (-sp.oo, 0), -5, "inconclusive"),
        (1, None, 2, "inconclusive"),
    ],
)
def test_one_end_of_a_range_decides_in_one_direction(sign, within, bound, verdict):
    result = check(rv.expectation, lambda x: sign * x[:, 0], stats.pareto(1.5), bound=bound, within=within)
    assert result.verdict == verdict
    assert 2 < sign * result.values["estimate"] < 6
    assert verdict != "inconclusive" or "variance=" in result.detail


def tilted(function=lambda x: x.mean(axis=1), factor=2, **keywords):
    """The mean of 4 normals passes 3 with probability 9.9e-10. The ceiling is Chernoff's bound."""
    given = {"proposal": lambda t: stats.norm(t), "weight_ceiling": sp.exp(-n * t**2 / 2)} | keywords
    given |= {} if "at_least" in given else {"probability": factor * stats.norm.sf(6)}
    return check(rv.high_probability, function, stats.norm(), {"n": 4, "t": 3.0}, bound=t, **given)


@pytest.mark.parametrize(("factor", "verdict"), [(0.7, "refuted"), (1.3, "supported")])
def test_a_billionth_on_a_continuous_law(factor, verdict):
    result = tilted(factor=factor)
    assert result.verdict == verdict
    assert result.values["lower"] < stats.norm.sf(6) < result.values["upper"]
    assert ("assumes" in str(result.notes)) == (verdict == "supported")
    assert verdict == "supported" or result.evidence["sample"].mean() > 3


@pytest.mark.parametrize("weight", [w, "w"])
def test_weights_that_the_function_works_out_itself(weight):
    def shifted(rng, trials):
        z = rng.normal(6, size=trials)
        return {"value": z / 2, "w": np.exp(18 - 6 * z)}

    assert [tilted(shifted, f, proposal=None, weight=weight).verdict for f in (0.7, 1.3)] == [
        "refuted",
        "supported",
    ]


def test_a_lower_bound_needs_no_ceiling():
    assert tilted(at_least=5e-10, weight_ceiling=None).verdict == "supported"
    assert tilted(at_least=2e-9).verdict == "refuted"


@pytest.mark.parametrize(
    "keywords", [{"weight_ceiling": None}, {"weight_ceiling": 1e-12}, {"proposal": stats.norm(-3)}]
)
def test_no_support_without_a_ceiling_that_the_trials_bear_out(keywords):
    result = tilted(**keywords)
    assert result.verdict == "inconclusive" and "weight_ceiling" in result.detail


def test_a_fault_where_the_proposal_never_goes_is_found():
    assert tilted(lambda x: np.where(x.mean(axis=1) < -1, 9, x.mean(axis=1))).verdict == "refuted"


@pytest.mark.parametrize(
    ("keywords", "words"),
    [
        ({"proposal": stats.poisson(3)}, "both discrete"),
        ({"proposal": lambda: rv.Sampler(lambda rng, shape: rng.normal(size=shape))}, "density"),
        ({"margin": 0}, "margin="),
        ({"weight": w}, "not both"),
    ],
)
def test_mistakes_are_named(keywords, words):
    with pytest.raises(rv.UsageError, match=words):
        tilted(**keywords)


def test_each_form_is_explained_reported_and_replayed(project, tmp_path):
    project.write(
        "claims.py",
        """
        import sympy as sp
        from scipy import stats
        import rvtheory as rv

        given = {"instances": [rv.Instance("normal", stats.norm(), n=1)], "batched": True}
        def first(x): return x[:, 0]
        low = rv.high_probability(name="low", bound=1, at_least=0.5, margin=0.1, **given)(first)
        same = rv.expectation(name="same", equals=1, variance=1, **given)(first)
        given["proposal"] = stats.norm(6)
        rare = rv.high_probability(name="rare", bound=6, probability=1e-10, **given)(first)
        """,
    )
    out = " ".join(project.check("claims.py --explain").out.split())
    assert all(words in out for words in ("to within 0.1", ">= 0.5", "from its value", "weight_ceiling="))
    results = rv.run("claims.py")
    results.report("out.html")
    assert "to within 0.1" in (tmp_path / "out.html").read_text()
    assert [project.check(f"claims.py --replay {result.witness}").status for result in results] == [1, 1, 1]


@pytest.mark.parametrize(
    ("function", "law", "proposal", "size", "bound", "ceiling", "chance"),
    [
        (first, stats.expon(), stats.expon(11), 1, 10, math.exp(-11), math.exp(-10)),
        (lambda x: abs(x.mean(1)), stats.norm(), stats.norm(3), 4, 3, math.exp(-18), 2 * stats.norm.sf(6)),
        (
            lambda x: abs(x.sum(1) - 20),
            stats.bernoulli(0.5),
            stats.bernoulli(0.9),
            40,
            15.5,
            2**-40 / (0.9**36 * 0.1**4),
            2 * stats.binom.sf(35, 40, 0.5),
        ),
    ],
)
def test_a_proposal_that_misses_part_of_the_event_supports_nothing(
    function, law, proposal, size, bound, ceiling, chance
):
    weighted = {"bound": bound, "proposal": proposal, "weight_ceiling": ceiling}
    result = check(rv.high_probability, function, law, {"n": size}, probability=0.8 * chance, **weighted)
    assert result.verdict != "supported"


def test_a_proposal_that_covers_just_the_event_is_enough():
    weighted = {"bound": 10, "proposal": stats.expon(10), "weight_ceiling": math.exp(-10)}
    assert (
        check(rv.high_probability, first, stats.expon(), probability=6e-5, **weighted).verdict == "supported"
    )
