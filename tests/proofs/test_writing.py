"""Derivations as a user writes them: what goes through, and what each mistake is told."""

import pytest
import sympy as sp

import rvtheory as rv

n, sigma, delta = sp.symbols("n sigma delta")
NUMBERS = {"n": "count", "sigma": "nonnegative", "delta": "probability"}
COIN = [rv.Instance("coin", rv.Finite([-1, 1]), n=4, delta=0.3)]


@rv.high_probability(bound=sigma**2 / (n * delta), instances=COIN)
def chebyshev(x):
    return x.mean() ** 2


def variance_of_the_mean(p):
    i = p.index("i", n)
    x = p.source("x", i)
    centred = p.assume("centred", sp.Eq(x(i), 0), over=x[i])
    second = p.assume("variance", x(i) ** 2 <= sigma**2, over=...)
    mean = p.sum(x(i), i) / n
    return mean, p.show(mean**2 <= sigma**2 / n, p.orthogonal(centred, second, i) / n**2)


def run(function, of=chebyshev, **keywords):
    return rv.run(rv.derivation(of=of, numbers=NUMBERS, **keywords)(function), jobs=1)[0]


def test_chebyshev():
    def proof(p):
        mean, small = variance_of_the_mean(p)
        return p.conclude(p.markov(small, p.square(mean), delta), value=mean**2)

    result = run(proof)
    assert (result.claim, result.verdict) == ("chebyshev.proof", "proved")
    assert "variance: x(i)² ≤ sigma², in the mean" in result.evidence["hypotheses"]
    assert any(rule.startswith("Markov") for rule in result.evidence["rules"])


def test_jensen():
    @rv.expectation(bound=sp.log(1 + sigma**2 / n), instances=COIN)
    def logarithm(x):
        return float(sp.log(1 + x.mean() ** 2))

    def proof(p):
        mean, small = variance_of_the_mean(p)
        a = p.variable("a", "nonnegative")
        fact = p.jensen(sp.log(1 + a), a, mean**2 <= sigma**2 / n, small)
        return p.conclude(fact, value=sp.log(1 + mean**2))

    assert run(proof, logarithm).verdict == "proved"


def test_a_mean_is_not_a_bound_with_high_probability():
    def proof(p):
        mean, small = variance_of_the_mean(p)
        return p.conclude(
            p.show(mean**2 / delta <= sigma**2 / (n * delta), small / delta), value=mean**2 / delta
        )

    result = run(proof)
    assert result.verdict == "inconclusive"
    assert "a mean that the claim does not have" in result.detail


@pytest.mark.parametrize(
    ("mistake", "told"),
    [
        (lambda p: p.show(sigma / sigma**2 >= 0), "a divisor needs sigma > 0"),
        (lambda p: p.show(sp.Symbol("nu") >= 0), "nu has not been declared"),
        (lambda p: p.variable("n"), "the name n is taken"),
        (lambda p: p.index("i", n - 1), "not empty"),
        (lambda p: p.index("i", n / 2), "integer"),
        (lambda p: p.show(n >= 1, n >= 1), "not a sum of facts"),
        (lambda p: p.allow(n >= 1, delta), "only its rules make those"),
        (lambda p: p.show(p.variable("v", "vector") >= 0), "must be a number"),
        (lambda p: p.show(sp.gamma(n) >= 0), "the rules do not know gamma(n)"),
        (lambda p: p.show(n == 1), "sympy.Eq"),
    ],
)
def test_a_refusal_names_its_cause_and_line(mistake, told):
    result = run(mistake)
    assert result.verdict == "inconclusive"
    assert told in result.detail
    assert "test_writing.py, line" in result.detail


def test_a_case_is_not_the_theorem():
    def proof(p):
        with p.case(n <= 0):
            anything = p.allow(p.show(sigma**2 / (n * delta) >= 1), delta)
        return p.conclude(anything, value=1)

    assert run(proof).verdict == "inconclusive"


def test_a_derivation_cannot_assume_more_of_the_numbers_than_its_claim_does():
    def proof(p):
        large = p.assume("σ is large", sigma**2 / (n * delta) >= 1)
        return p.conclude(p.allow(large, delta), value=1)

    assert "the claim's own numbers" in run(proof).detail
    narrowed = rv.derivation(of=chebyshev, numbers=NUMBERS | {"delta": "count"})(proof)
    assert "coin has delta = 0.3" in rv.run(narrowed, jobs=1)[0].detail


@pytest.mark.parametrize(("meaning", "verdict"), [(sigma, "proved"), (0, "inconclusive")])
def test_a_name_means_the_same_on_both_sides(meaning, verdict):
    """With σ read as 0 on the left only, 2σ ≤ σ would follow."""
    times = 1 if meaning == sigma else 2
    claim = rv.for_all(name="c", quantity=times * sigma, bound=sigma, instances=[rv.Instance("i", sigma=1)])

    def proof(p):
        return p.conclude(p.show(sp.Le(times * meaning, sigma, evaluate=False)), sigma=meaning)

    assert run(proof, claim(lambda: {})).verdict == verdict


def test_a_theorem_cannot_be_about_a_lucky_index():
    def proof(p):
        j = p.index("j", 1)
        x = p.source("x", j)
        luck, lucky = p.some(p.assume("small", x(j) <= sigma**2 / (n * delta), probability=delta), j, "luck")
        return p.conclude(p.allow(lucky, delta), value=x(luck))

    assert "only its proof brings in" in run(proof).detail


def test_a_fact_of_another_derivation_is_refused():
    kept = []
    run(lambda p: kept.append(p.assume("anything", sigma <= 0)) or p.show(n <= 0))
    assert "not a fact of this derivation" in run(lambda p: p.show(sigma <= 0, kept[0])).detail


def test_mistakes_in_the_form_are_usage_errors():
    with pytest.raises(rv.UsageError, match=r"conclude\(fact, value=\.\.\.\)"):
        run(lambda p: p.square(n))
    with pytest.raises(rv.UsageError, match="bounds a quantity from above"):
        rv.derivation(of=rv.symbolic(name="scalar")(lambda: n**2 >= 0))

    def unlisted(p):
        bound = p.assume(
            "all of it", p.function("q") <= sigma**2 / (n * delta), probability=delta, checked_by="mine"
        )
        return p.conclude(bound, value=sp.Symbol("q"))

    with pytest.raises(rv.UsageError, match="add it to steps="):
        run(unlisted)


@pytest.mark.parametrize(("given", "verdict"), [({"s": 0.5}, "proved"), ({}, "inconclusive")])
def test_a_bound_that_comes_from_the_sample_is_not_a_fixed_number(given, verdict):
    """The returned s has the value's mean, but is 0 whenever the value is 1: Markov's inequality fails."""
    s = sp.Symbol("s")

    @rv.high_probability(bound=s / delta, instances=[rv.Instance("coin", [0, 1], n=1, delta=0.3, **given)])
    def markov(x):
        return x[0] if given else {"value": x[0], "s": 1 - x[0]}

    def proof(p):
        x = p.source("x", sort="nonnegative")
        small = p.markov(p.assume("mean", x() <= s, over=...), p.show(x() >= 0), delta)
        return p.conclude(small, value=x())

    assert (rv.run(markov, store=None)[0].verdict == "refuted") == (not given)
    assert run(proof, markov).verdict == verdict
