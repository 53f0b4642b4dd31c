"""Rates and grids."""

import math

import numpy as np
import pytest
import sympy as sp
from scipy import stats

import rvtheory as rv
from rvtheory._kinds.rate import LOOKS, _ranks

n, power, t = sp.symbols("n power t")
SIZES = {"n": [10, 40, 1000]}


@rv.rate(order=n**-0.5, over=SIZES, instances=[rv.Instance("half", power=-0.5)], batched=True)
def decays(rng, trials, n, power):
    """Heavy tails, and no mean; every quantile has the exponent `power`."""
    return np.abs(rng.standard_cauchy(trials)) * n**power


def run(claim, **keywords):
    [result] = rv.run(claim, store=None, **keywords)
    return result


@pytest.mark.parametrize(("true", "verdict"), [(-1, "supported"), (-0.5, "supported"), (-0.3, "refuted")])
def test_the_limits_hold_the_exponent(true, verdict):
    result = run(decays, settings={"power": true})
    assert result.verdict == verdict
    assert result.values["lower"] < true < result.values["upper"]
    assert result.values["allowed"] == pytest.approx(-0.4)


def test_an_exponent_at_its_limit_is_undecided():
    assert run(decays, settings={"power": -0.4}, profile="quick").verdict == "inconclusive"


@pytest.mark.parametrize(("trials", "quantile"), [(64, 0.5), (1000, 0.9), (10, 0.5), (5000, 0.01)])
def test_the_ranks_against_the_law_of_order_statistics(trials, quantile):
    level = 1e-6
    low, high = _ranks(trials, quantile, level * LOOKS)

    def above(rank):
        return stats.beta.sf(quantile, rank, trials + 1 - rank) if rank else 0

    def below(rank):
        return stats.beta.cdf(quantile, rank, trials + 1 - rank) if rank <= trials else 0

    assert above(low) <= level < above(low + 1) and below(high) <= level < below(high - 1)


def test_the_quantile_matters():
    """One time in five the error does not fall at all."""

    @rv.rate(order=1 / n, over=SIZES, instances=[rv.Instance("u", stats.uniform())])
    def sometimes(x):
        return 1.0 if x[0] < 0.2 else x.min()

    assert run(sometimes).verdict == "supported"
    assert run(sometimes.restate(name="tail", quantile=0.9)).verdict == "refuted"


def test_an_order_with_a_logarithm_is_fitted_on_the_same_sizes():
    result = run(decays.restate(name="log", order=sp.log(n) / n), settings={"power": -1})
    sizes = np.array(SIZES["n"])
    assert result.values["exponent_order"] == pytest.approx(
        np.polyfit(np.log(sizes), np.log(np.log(sizes) / sizes), 1)[0]
    )


def test_a_deterministic_method_has_a_rate():
    assert run(rv.rate(order=1 / n, over=SIZES)(lambda n: 3 / (n + 1))).verdict == "supported"


def test_trials_that_would_share_a_draw_each_get_their_own():
    claim = rv.rate(order=1 / n, over=SIZES, batched=True)(
        lambda rng, trials, n: np.full(trials, rng.random() / n)
    )
    assert run(claim).verdict == "supported"
    assert run(claim.restate(name="faster", order=1 / n**2)).verdict == "refuted"


def test_an_assumption_must_hold_at_every_size():
    assert run(decays.restate(name="large", assumptions=[n >= 20])).verdict == "inapplicable"


def test_a_quantile_of_zero_has_no_exponent():
    claim = rv.rate(order=1 / n, over=SIZES)(lambda rng, n: 0.0 * rng.random())
    assert run(claim, trials=200).verdict == "inconclusive"


@pytest.mark.parametrize(
    ("errors", "verdict"),
    [
        ([0, 1e-2, 1e-3], "inconclusive"),
        ([math.inf, 1, 1], "inconclusive"),
        ([1, math.inf, 1e-2], "inconclusive"),
        ([1, 10, 0, 1000], "inconclusive"),
        ([1, 0, 0], "supported"),
        ([1, 0.1, math.inf], "refuted"),
    ],
)
def test_a_quantile_of_zero_or_infinity_decides_only_at_the_end_of_the_range(errors, verdict):
    table = {10 ** (i + 1): error for i, error in enumerate(errors)}
    claim = rv.rate(order=1 / n, over={"n": list(table)})(lambda n: table[n])
    assert run(claim, trials=100).verdict == verdict


def test_a_rare_law_whose_small_samples_have_no_error_does_not_refute_the_root_n_rate():
    rare = [rv.Instance("rare", rv.Finite([-1, 0, 1], [0.01, 0.98, 0.01]))]
    claim = rv.rate(order=n**-0.5, over=SIZES, instances=rare)(lambda x: abs(x.mean()))
    assert run(claim, trials=500).verdict == "inconclusive"


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"over": {"n": [10, 10]}}, "two different"),
        ({"over": {"n": [0, 10]}}, "positive sizes"),
        ({"over": {"n": [1, 2], "d": [1, 2]}}, "one parameter"),
        ({"over": {"m": [1, 2]}}, "'m'"),
        ({"order": None}, "needs order"),
        ({"order": sp.log(n / 40)}, "positive at every size"),
        ({"quantile": 1}, "between 0 and 1"),
        ({"quantity": -sp.Symbol("value")}, "absolute value"),
    ],
)
def test_mistakes_are_named(changes, message):
    with pytest.raises(rv.UsageError, match=message):
        run(decays.restate(name="mistaken", **changes))


def test_a_rate_is_explained_replayed_and_drawn(project, tmp_path):
    project.write(
        "claims.py",
        """
        import rvtheory as rv, sympy as sp

        @rv.rate(order=1 / sp.Symbol("T"), over={"T": [10, 1000]})
        def slow(rng, T):
            return rng.random() / T**0.5
        """,
    )
    assert "exponent in T above -0.9" in project.check("claims.py --explain").out
    [found] = project.check("claims.py --json - --report out.html").results
    assert project.check(f"claims.py --replay {found['witness']}").status == 1
    page = (tmp_path / "out.html").read_text()
    assert "Dashed: the claimed order" in page and "could not be" not in page


def test_a_grid_crosses_lists_alone():
    instances = rv.grid({"coin": [0, 1], "die": range(6)}, n=[1, 2], t=0.5, shape=(2, 3), k=range(1))
    assert [i.name for i in instances] == [
        f"law={law},n={size},k=0" for law in ("coin", "die") for size in (1, 2)
    ]
    assert instances[3].parameters == {"n": 2, "t": 0.5, "shape": (2, 3), "k": 0}
    assert len(instances[3].law.atoms) == 6
    assert len(rv.grid([0, 1, 1], n=5)) == 1 and len(rv.grid([stats.norm(), rv.Finite([0, 1])], n=5)) == 2


@pytest.mark.parametrize(("values", "message"), [([], "no value for n"), ([1, 1.0], "twice")])
def test_a_bad_grid_is_refused(values, message):
    with pytest.raises(rv.UsageError, match=message):
        rv.grid(n=values)


def test_a_grid_is_shown_as_a_table(tmp_path):
    instances = rv.grid(rv.Finite([0, 1]), name="<b>[red]", n=[1, 3], t=[0.2, 0.6])
    claim = rv.high_probability(bound=t, probability=0.3, instances=instances)(lambda x: abs(x.mean() - 0.5))
    results = rv.run(claim, store=None)
    lines = [" ".join(line.split()) for line in str(results).splitlines()]
    at = lines.index("n t = 0.2 t = 0.6")
    assert lines[at + 1 : at + 3] == [
        "1 refuted 1 / 0.3 supported 0 / 0.3",
        f"3 supported {2 / math.pow(2, 3)} / 0.3 supported 0 / 0.3",
    ]
    assert "<b>[red]" in lines[at - 1]
    results.report(tmp_path / "out.html")
    page = (tmp_path / "out.html").read_text()
    assert ">t = 0.6</th>" in page and "<b>[red]" not in page


test_under_pytest = rv.as_tests(decays, store=None)


@pytest.mark.parametrize(("base", "verdict"), [(0.95, "inconclusive"), (0.85, "supported")])
def test_an_underflow_at_the_last_size_does_not_earn_support(base, verdict):
    claim = rv.rate(order=0.9 ** sp.Symbol("T"), over={"T": [100, 1000, 20_000]})(lambda T: base**T)
    [result] = rv.run(claim, store=None)
    assert result.verdict == verdict and "20,000" in result.detail


@pytest.mark.parametrize("sizes", [[10, 100, 300], [20, 60], [40, 400]])
def test_a_fall_to_zero_at_the_second_size_supports_no_geometric_rate(sizes):
    halves = rv.rate(order=10**-n, over={"n": sizes})(lambda n: abs(1 - (1 - 0.5**n)))
    assert run(halves).verdict == "inconclusive"
    assert run(halves.restate(name="slow", order=1 / n, over={"n": [10, 100]})).verdict == "supported"


@pytest.mark.parametrize("power", [1, 2])
def test_a_low_quantile_that_is_left_of_zero_refutes_nothing(power):
    claim = rv.rate(order=n ** (-power / 2), over={"n": [3, 30, 300]}, quantile=0.2)(
        lambda x, mean: abs(x.mean() - mean) ** power
    )
    tenths = claim.restate(name="tenths", instances=[rv.Instance("i", [0.1, 0.2, 0.3])])
    assert run(tenths).verdict == "inconclusive"
