"""The examples: their verdicts, and their figures against values worked out elsewhere."""

import ast
import math
import re
import runpy
from fractions import Fraction
from functools import cache
from pathlib import Path

import mpmath
import numpy as np
import pytest
from scipy import integrate, stats
from statsmodels.stats.proportion import proportion_confint

import rvtheory as rv
from rvtheory.check import main

FOLDER = Path(__file__).parent.parent / "examples"
FILES = sorted(path.stem for path in FOLDER.glob("*.py"))
# Enumerated probabilities are sums of exponentials of log-factorials, good to about nine digits.
EXACT = 1e-9


def path(stem):
    return str(FOLDER / f"{stem}.py")


@cache
def results(stem):
    return rv.run(path(stem), store=None)


def result(stem, claim, instance):
    [found] = [r for r in results(stem) if (r.claim, r.instance) == (claim, instance)]
    return found


def claim_named(stem, name):
    return rv.claims(path(stem), name)[0]


@pytest.mark.parametrize("stem", FILES)
def test_ends_as_expected(stem):
    assert results(stem).status == (3 if stem == "unspecified_constant" else 0)


@pytest.mark.parametrize("stem", FILES)
def test_claims_are_short_and_use_public_names(stem):
    source = Path(path(stem)).read_text("utf-8")
    spans = [
        node.end_lineno - min(part.lineno for part in [node, *getattr(node, "decorator_list", [])]) + 1
        for node in ast.parse(source).body
        if re.match(r"@rv\.|\w+ = .*\.restate\(", ast.unparse(node))
    ]
    assert len(spans) == len(rv.claims(path(stem)))
    assert max(spans) <= (25 if stem == "hoeffding_proof" else 15)
    assert set(re.findall(r"\brv\.(\w+)", source)) <= set(rv.__all__)
    assert not re.search(r"\._[a-z]|rvtheory\.properties", source)


@pytest.mark.parametrize("stem", sorted(set(FILES) - {"unspecified_constant", "hoeffding_proof"}))
def test_every_true_claim_has_a_false_twin_or_kills_mutants(stem, project):
    refuted = {r.claim for r in results(stem) if r.verdict == "refuted"}
    for claim in rv.claims(path(stem)):
        twins = [name for name in refuted if name.rpartition(".")[0] == claim.name]
        if claim.holds and not twins:
            assert main([path(stem), claim.name, "--mutants", "--jobs", "1"]) == 0


def test_the_derivation_proves_its_claim_and_no_stronger_one(tmp_path):
    assert [r.verdict for r in results("hoeffding_proof") if r.claim == "deviation.proof"] == ["proved"]
    source = Path(path("hoeffding_proof")).read_text("utf-8")
    (tmp_path / "stronger.py").write_text(source.replace("probability=2 * ", "probability="), "utf-8")
    assert not {r.verdict for r in rv.run(tmp_path / "stronger.py", store=None)} & {"proved", "supported"}


def test_two_coins_against_counting():
    values = result("hoeffding", "hoeffding.without-factor-2", "two-coins").values
    assert values["estimate"] == pytest.approx(2 / 4, EXACT)  # HH and TT
    assert values["allowed"] == pytest.approx(1 / math.e, EXACT)
    assert round(values["allowed"], 3) == 0.368


def test_bernstein_without_its_last_term_against_the_binomial_law():
    claim = claim_named("empirical_bernstein", "bernstein.leading-term-alone")
    [one_sided] = rv.run(claim, store=None)
    assert one_sided.values["estimate"] == pytest.approx(float(Fraction(19, 20) ** 20), EXACT)
    assert one_sided.evidence["sample"].tolist() == [0] * 20
    # Read as two-sided, it also fails on seven or more ones.
    [two_sided] = rv.run(claim.restate(name="two-sided", quantity=abs(claim.quantity)), store=None)
    expected = 0.95**20 + stats.binom.sf(6, 20, 0.05)
    assert two_sided.values["estimate"] == pytest.approx(expected, EXACT)
    assert round(expected, 3) == 0.359


def wald_coverage(n, p, delta):
    """The Wald interval holds p just where (n + z²)k² − n(2np + z²)k + n³p² ≤ 0."""
    z2 = 2 * float(mpmath.erfinv(1 - delta)) ** 2
    covering = [k for k in range(n + 1) if (n + z2) * k**2 - n * (2 * n * p + z2) * k + n**3 * p**2 <= 0]
    return float(sum(math.comb(n, k) * Fraction(p) ** k * (1 - Fraction(p)) ** (n - k) for k in covering))


@pytest.mark.parametrize(("n", "quoted"), [(592, "0.7922"), (591, "0.945")])
def test_wald_coverage_against_its_quadratic(n, quoted):
    [found] = rv.run(claim_named("wald_interval", "coverage.wald"), settings={"n": n}, store=None)
    expected = wald_coverage(n, 0.005, 0.05)
    assert 1 - found.values["estimate"] == pytest.approx(expected, EXACT)
    assert f"{expected:.{len(quoted) - 2}f}" == quoted


def test_adam_against_its_closed_form():
    """Adam starts each cycle at 1, is thrown back by the 3, and regains 1 with the two small gradients."""
    regret, v = 0.0, 0.0
    for t in range(1, 30_000, 3):
        first, second = 0.1 * v + 8.1, 0.01 * v + 1.71
        down, up = 1.5 / math.sqrt(t * first), 0.5 / math.sqrt((t + 1) * second)
        v = 0.1 * second + 0.9
        assert up < down
        if t > 10:  # before that, the steps shrink too fast for it to get all the way back
            assert up + 0.5 / math.sqrt((t + 2) * v) > down
        regret += 3 - (1 - down) - (1 - down + up) + 1
    estimate = result("adam", "regret.adam", "rare-large-gradient").values["estimate"]
    # The first few cycles start a little below 1, which moves the total by less than 1.
    assert estimate == pytest.approx(regret / 30_000, abs=1 / 30_000)
    assert round(estimate, 3) == 0.669


def test_amsgrad_against_lindleys_recursion():
    """AMSGrad's v is the running maximum of a filter, and its x is a walk that is held above −1."""
    from scipy.signal import lfilter

    g = np.resize([3.0, -1, -1], 30_000)
    v = np.maximum.accumulate(lfilter([0.9], [1, -0.1], g**2))
    free = np.concatenate([[1], 1 - np.cumsum(0.5 * g / np.sqrt(np.arange(1, 30_001) * v))[:-1]])
    x = free + np.maximum.accumulate(np.maximum(-1 - free, 0))
    assert x.max() <= 1
    estimate = result("adam", "regret", "rare-large-gradient").values["estimate"]
    assert estimate == pytest.approx(g @ (x + 1) / 30_000, EXACT)
    assert round(estimate, 3) == 0.005


def test_dkw_against_kolmogorovs_distribution():
    values, exact = result("dkw", "dkw", "uniform").values, stats.kstwo.sf(0.1, 100)
    assert values["lower"] < exact < values["upper"]
    assert values["smallest_constant_lower"] < exact * math.e**2 < values["smallest_constant_upper"] <= 2
    assert round(exact * math.e**2, 3) == 1.867
    x = np.random.default_rng(0).random((5, 100))
    expected = [stats.kstest(row, "uniform").statistic for row in x]
    assert claim_named("dkw", "dkw").function(x, 100) == pytest.approx(expected, EXACT)


def test_minskers_constant_covers_its_derivation():
    psi = runpy.run_path(path("geometric_median_of_means"))["PSI"]
    assert psi == pytest.approx(stats.entropy([7 / 18, 11 / 18], [0.1, 0.9]), EXACT)
    assert psi < math.log(1.4)
    assert round(11 / 18 / math.sqrt(2 / 9) * math.sqrt(20 / psi), 2) == 10.74


def test_expected_maximum_against_quadrature():
    exact, _ = integrate.quad(lambda x: 100 * x * stats.norm.pdf(x) * stats.norm.cdf(x) ** 99, -5, 10)
    values = result("expected_maximum", "maximum", "normal").values
    assert values["lower"] < exact < values["upper"]
    assert round(exact, 3) == 2.508


def test_fitted_constant_against_the_law_of_the_median():
    exact = stats.norm.ppf(stats.beta.ppf(0.975, 51, 51)) / math.sqrt(math.log(40) / 101)
    values = result("unspecified_constant", "median", "normal").values
    assert 1 < values["smallest_constant_lower"] < exact < values["smallest_constant_upper"] < 1.5
    runs = [rv.run(path("unspecified_constant"), settings={"C": C}, store=None) for C in (1, 1.5)]
    assert [run[0].verdict for run in runs] == ["refuted", "supported"]


def test_trim_mean_fails_by_its_bias():
    """With at most 100 ones among 1000 draws, all are cut, and the error is the whole mean."""
    assert result("scipy_trim_mean", "trim-mean", "symmetric").verdict == "supported"
    values = result("scipy_trim_mean", "trim-mean", "skewed").values
    assert values["estimate"] == pytest.approx(stats.binom.cdf(100, 1000, 0.05), EXACT)
    radius = 2 * math.sqrt(0.05 * 0.95 * (1 + math.log(20)) / 1000)
    assert values["slack"] == pytest.approx(0.05 / radius, EXACT)


def test_scikit_learns_average_against_fractions():
    """Steps that halve w₀ = 1 give 1/2, 1/4 and 1/8, so the wrapper runs the SGD that ε is about."""
    learner = runpy.run_path(path("sklearn_sgd"))["averaged_sgd"]
    assert learner(np.array([[1.0, 0]] * 3), w0=np.ones(1), step=0.5) == pytest.approx([7 / 24], EXACT)
    assert rv.run("holland.sgd.identity", impl={"sgd": learner}, store=None)[0].verdict == "supported"


def least_coverage(n, method):
    """Coverage is least just outside an end of some interval."""
    k = np.arange(n + 1)
    low, high = proportion_confint(k, n, method=method)
    p = np.concatenate([low - 1e-12, high + 1e-12])
    p = p[(p > 1e-9) & (p < 1 - 1e-9), None]
    return (stats.binom.pmf(k, n, p) * ((low <= p) & (p <= high))).sum(axis=1).min()


@pytest.mark.parametrize(
    ("name", "method", "verdict", "quoted"),
    [
        pytest.param("covers", "beta", "proved", 0.9500065, marks=pytest.mark.nightly),
        ("covers.statsmodels", "beta", "proved", 0.9500065),
        ("covers.wilson", "wilson", "refuted", 0.8381252),
    ],
)
def test_least_coverage_against_the_ends_of_the_intervals(name, method, verdict, quoted):
    [found] = rv.run(claim_named("interval_coverage", name), settings={"n": 592}, store=None)
    assert found.verdict == verdict
    assert 1 - found.values["estimate"] == pytest.approx(least_coverage(592, method), abs=1e-7)
    assert round(1 - found.values["estimate"], 7) == quoted


def test_conformal_misses_against_the_ranks():
    """The new score is as likely to have any rank, so a threshold of rank r is missed with chance 1 − r/n."""
    ranks = {"conformal": {20: 18, 100: 90, 101: 91}, "conformal.without-n-plus-1": {21: 18, 101: 90}}
    for name, by_size in ranks.items():
        for n, rank in by_size.items():
            found = result("conformal", name, f"n={n}")
            assert found.verdict == ("supported" if name == "conformal" else "refuted")
            assert found.values["lower"] < 1 - rank / n < found.values["upper"]


@pytest.mark.parametrize("nulls", [10, 20])
def test_the_false_discovery_rate_is_the_share_of_nulls_times_q(nulls):
    values = result("p_values", "fdr", f"nulls={nulls}").values
    assert values["lower"] < 0.1 * nulls / 20 < values["upper"]


@pytest.mark.parametrize(("name", "scale"), [("private", 2), ("private.wrong-sensitivity", 1)])
def test_the_guess_at_a_record_against_laplaces_law(name, scale):
    values = result("privacy", name, "epsilon=1").values
    assert values["lower"] < stats.laplace.cdf(1, scale=scale) < values["upper"]


def test_peeking_against_a_recursion_over_paths():
    alive = np.ones(1)
    for t in range(1, 301):
        k = np.arange(t + 1)
        inside = stats.binom.cdf(np.minimum(k, t - k), t, 0.5) >= 0.025
        alive = np.convolve(alive, [0.5, 0.5]) * inside
    values = result("confidence_sequence", "anytime.peeking", "fair-coin").values
    assert 0.05 < values["lower"] < 1 - alive.sum() < values["upper"]


@pytest.mark.parametrize(
    ("name", "power", "verdict"), [("excess", 1, "supported"), ("excess.larger-steps", 0.5, "refuted")]
)
def test_sgds_exponent_against_the_variance_of_its_iterate(name, power, verdict):
    """The first step forgets the start, so the iterate is normal, and each quantile follows its variance."""
    variances = [0.0]
    for t in range(1, 3001):
        variances.append((1 - t**-power) ** 2 * variances[-1] + t ** (-2 * power))
    sizes = [30, 100, 300, 1000, 3000]
    found = result("sgd_rate", name, "range")
    assert found.verdict == verdict
    exponent = np.polyfit(np.log(sizes), np.log(np.take(variances, sizes)), 1)[0]
    assert found.values["lower"] < exponent < found.values["upper"]


def hoeffding_fails(k, n, p, values):
    return abs(k / n - p) >= values["t"] - 1e-12


def bernstein_fails(k, n, p, values):
    return p - k / n > math.sqrt(2 * k * (n - k) / (n * (n - 1)) * math.log(2 / values["delta"]) / n)


def wald_fails(k, n, p, values):
    return abs(k / n - p) > stats.norm.isf(values["delta"] / 2) * math.sqrt(k * (n - k) / n**3)


HARMLESS = {
    "hoeffding": (hoeffding_fails, rv.Instance("easy", stats.uniform(), n=50, t=0.15)),
    "empirical_bernstein": (bernstein_fails, rv.Instance("easy", stats.beta(2, 5), n=100, delta=0.05)),
    "wald_interval": (wald_fails, rv.Instance("easy", stats.bernoulli(0.5), n=17, delta=0.05)),
}


@pytest.mark.parametrize(
    "seed", [0, 1, 2, *(pytest.param(s, marks=pytest.mark.nightly) for s in range(3, 20))]
)
@pytest.mark.parametrize("stem", HARMLESS)
def test_the_search_finds_a_witness_unaided(stem, seed, tmp_path):
    fails, easy = HARMLESS[stem]
    false = next(claim for claim in rv.claims(path(stem)) if not claim.holds)
    found, given = rv.run(
        false.restate(name="believed", holds=True, instances=[easy]), search=True, seed=seed, store=tmp_path
    )
    assert (given.verdict, found.verdict, found.origin) == ("supported", "refuted", "search")
    assert Path(found.witness).is_file()
    n, p = found.values["n"], found.values["mean"]
    assert (found.values["low"], found.values["high"], n <= 20) == (0, 1, True)
    assert found.values["variance"] == pytest.approx(p * (1 - p))  # so the law is a coin
    rate = sum(stats.binom.pmf(k, n, p) for k in range(n + 1) if fails(k, n, p, found.values))
    assert rate > found.values["allowed"]


@pytest.mark.nightly
def test_the_search_shrinks_delta_and_n_together():
    """The plain mean breaks bound (3) on 22 points at δ = 0.01; the finds start from hundreds."""
    for seed in range(6):
        found = rv.run("holland.bound3", impl={"valid": np.mean}, seed=seed, store=None)[0]
        assert (found.origin, found.verdict) == ("search", "refuted")
        assert found.values["n"] <= 22
