"""Every law at once: worst laws against brute force, and certificates that are tampered with."""

import copy
import itertools
import math
import random
from fractions import Fraction
from pathlib import Path

import numpy as np
import pytest
import sympy as sp
from scipy import stats

import rvtheory as rv
from rvtheory import verify
from rvtheory._certificates.any_weights import Statement
from rvtheory._certificates.cells import Cell
from rvtheory._certificates.envelope import confirm, states
from rvtheory._certificates.terms import Rejected, Term, number, variable

n, delta, value, mean, sigma, variance = sp.symbols("n delta value mean sigma variance")
ERROR = abs(value - mean)
TINY = Fraction(1, 10**11)
HOEFFDING = sp.sqrt(sp.log(2 / delta) / (2 * n))


def claim(function=lambda x: x.mean(), atoms=(0, 1), size=20, ladder=None, **keywords):
    instance = rv.Instance("all", rv.AnyWeights(atoms, ladder=ladder), n=size, delta=0.05)
    return rv.high_probability(**{"quantity": ERROR, "bound": HOEFFDING, "instances": [instance]} | keywords)(
        function
    )


def run(*arguments, **keywords):
    [result] = rv.run(claim(*arguments, **keywords), store=None)
    return result


def worst_coin(size, fails, ends=()):
    """The worst of a fine grid, and of both sides of the given ends."""
    p = np.clip(
        np.concatenate([np.linspace(0, 1, 20_001), *(np.add(ends, e) for e in (-1e-11, 1e-11))]), 0, 1
    )[:, None]
    k = np.arange(size + 1)
    return (stats.binom.pmf(k, size, p) * fails(k / size, p)).sum(axis=1).max()


def test_hoeffding_is_proved_with_its_worst_failure():
    result, radius, means = run(size=100), math.sqrt(math.log(40) / 200), np.arange(101) / 100
    expected = worst_coin(100, lambda m, p: abs(m - p) > radius, [*(means - radius), *(means + radius)])
    assert result.verdict == "proved" and result.values["estimate"] == pytest.approx(expected, abs=1e-7)
    assert "deterministic" in result.detail and "order" in result.detail
    assert "deterministic" in " ".join(states(result.certificate))


def test_two_samples_that_tie_are_parted():
    """One sample starts to fail exactly where another stops."""
    offset = sp.Rational(1, 300)
    result = run(lambda x: x.sum(), quantity=abs(value / 20 + offset - mean), bound=0.25, probability=0.03)
    expected = worst_coin(20, lambda m, p: abs(m + 1 / 300 - p) > 0.25, np.arange(-5, 26) / 20 + 1 / 300)
    assert result.verdict == "proved" and result.values["estimate"] == pytest.approx(expected, abs=1e-7)


def test_a_strict_bound_fails_at_the_tie_itself():
    """Only the fair coin is off by 1/2 on both HH and TT."""
    keywords = {"size": 2, "bound": 0.5, "probability": 0.3}
    assert run(**keywords).verdict == "proved"
    result = run(strict=True, **keywords)
    assert (result.verdict, result.evidence["weights"]) == ("refuted", [0.5, 0.5])


@pytest.mark.parametrize(
    ("quantity", "bound"),
    [(ERROR, sigma / sp.sqrt(n * delta)), ((value - mean) ** 2, variance / (n * delta))],
)
def test_chebyshev_is_proved_although_both_sides_vanish_at_the_ends(quantity, bound):
    assert run(quantity=quantity, bound=bound).verdict == "proved"
    assert run(quantity=quantity, bound=bound, probability=0.04).verdict == "refuted"


def test_a_failure_inside_a_cell_is_not_missed():
    """The bound dips below the quantity only for means near 0.3."""
    result = run(quantity=0 * value + 0.001, bound=abs(mean - 0.3) + 0 * value)
    assert result.verdict == "refuted" and abs(result.values["worst_mean"] - 0.3) < 0.001
    assert run(quantity=abs(value * (1 - value) - variance), bound=0.2).verdict == "proved"


def test_assumptions_narrow_the_laws():
    normal = 2.5 * sigma / sp.sqrt(n)
    assert run(bound=normal).verdict == "refuted"
    result = run(bound=normal, assumptions=[mean >= 0.2, mean <= 0.8])
    assert result.verdict == "proved" and 0.2 <= result.values["worst_mean"] <= 0.8
    assert run(assumptions=[mean > 2]).verdict == "inconclusive"


def test_three_atoms_against_a_grid_of_laws():
    result = run(atoms=[-1, 0, 1], size=6, bound=2 * sigma / sp.sqrt(n))
    counts = np.array([c for c in itertools.product(range(7), repeat=3) if sum(c) == 6])

    def failure(w):
        centre = w[2] - w[0]
        far = abs((counts[:, 2] - counts[:, 0]) / 6 - centre) > 2 * math.sqrt(
            max(w[0] + w[2] - centre**2, 0) / 6
        )
        return stats.multinomial.pmf(counts[far], 6, w).sum() if far.any() else 0

    assert result.verdict == "refuted"
    assert result.values["estimate"] == pytest.approx(failure(result.evidence["weights"]), abs=1e-7)
    assert result.values["estimate"] >= max(map(failure, np.random.default_rng(0).dirichlet([0.3] * 3, 500)))


def test_the_code_is_told_the_rung_above_sigma():
    told = {"function": lambda x, rung: {"told": rung}, "ladder": [0.1, 0.3, 0.5], "size": 1}
    rung = sp.Symbol("told")
    assert run(quantity=sigma - rung, bound=0.2, **told).verdict == "proved"
    result = run(quantity=rung - sigma, bound=0.15, **told)
    assert result.verdict == "refuted"
    assert 0.1 < result.values["worst_sigma"] < 0.15 or 0.3 < result.values["worst_sigma"] < 0.35


@pytest.mark.parametrize(
    ("function", "why"),
    [
        (lambda x: x[1:].mean(), "order"),
        (lambda x, rng: x.mean() + 0 * rng.random(), "random"),
        (lambda x: x.mean() + 1e-3 * np.random.default_rng().random(), "not deterministic"),
    ],
)
def test_code_that_breaks_a_hypothesis_is_not_proved(function, why):
    result = run(function)
    assert result.verdict == "inconclusive" and why in result.detail and result.certificate is None


@pytest.mark.parametrize("rungs", [32, 64, 128])
def test_order_is_tried_on_mixed_samples_whatever_the_length_of_the_ladder(rungs):
    def sorted_only(x, rung):
        return x.mean() if (np.diff(x) >= 0).all() else 9.0

    result = run(sorted_only, size=10, ladder=np.linspace(0.01, 0.5, rungs))
    assert result.verdict == "inconclusive" and "order" in result.detail


@pytest.mark.parametrize("pattern", [[0, 1, 0], [1, 0, 1], [0, 0, 1, 0], [1, 0, 1, 1]])
def test_a_small_sample_is_tried_in_many_orders(pattern):
    result = run(lambda x: 9.0 if x.tolist() == pattern else x.mean(), size=len(pattern))
    assert result.verdict == "inconclusive" and "order" in result.detail


def test_no_law_refutes_a_claim_whose_flags_it_breaks():
    """A coin whose mean is whole always lands one way."""
    whole = abs(value - sp.Symbol("mean", integer=True))
    assert run(quantity=whole, bound=0.01, size=3).verdict != "refuted"
    assert run(quantity=whole, bound=0.01, size=3, atoms=(0, 2)).verdict != "proved"
    result = run(quantity=abs(value - sp.Symbol("mean", rational=True)), bound=0.01, size=3)
    assert result.verdict == "inconclusive" and "rational=True" in result.detail


def test_a_failure_by_rounding_alone_is_undecided():
    result = run(lambda x: x.mean() + 1e-17, bound=sigma)
    assert result.verdict == "inconclusive" and "rounding" in result.detail


@pytest.mark.parametrize(
    ("keywords", "message"),
    [
        ({"function": lambda x, mean: x.mean() - mean}, "cannot ask for 'mean'"),
        ({"function": lambda x: {"mean": x.mean(), "value": 0.0}}, "another name"),
        ({"function": lambda x: {"estimate": x.mean()}}, "quantity="),
        ({"function": lambda x: math.inf}, "infinite"),
        ({"atoms": range(6), "size": 200}, "fewer atoms"),
        ({"atoms": [1, 1]}, "two different"),
        ({"ladder": [0.1, 0.2]}, "must reach 0.5"),
        ({"probability": variance}, "cannot depend on the law"),
    ],
)
def test_mistakes_are_named(keywords, message):
    with pytest.raises(rv.UsageError, match=message):
        run(**keywords)


def test_only_a_probability_can_be_checked_on_it():
    instances = [rv.Instance("all", rv.AnyWeights([0, 1]), n=3)]
    with pytest.raises(rv.UsageError, match="only a high_probability"):
        rv.run(rv.expectation(bound=0.5, within=(0, 1), instances=instances)(lambda x: x.mean()), store=None)


def _other_output(certificate):
    certificate["statement"]["outputs"]["value"][0][10] = 5.0


TAMPERING = {
    "a smaller probability": lambda c: c["statement"].update(probability="1/1000"),
    "another output": _other_output,
    "other atoms": lambda c: c["statement"].update(atoms=[0.0, 2.0]),
    "a cell left out": lambda c: c["proof"].pop(),
    "no cells": lambda c: c["proof"].clear(),
    "all called safe": lambda c: c.update(proof=[{"safe": list(range(21))}]),
    "none called safe": lambda c: c.update(proof=[{"safe": []}]),
    "a sample counted twice": lambda c: c["proof"][-1]["safe"].append(-21),
    "an excuse": lambda c: c.update(proof=[{"outside": 0}]),
    "a cut outside": lambda c: c["proof"][0].update(cut=[0, 1, "3/2"]),
}


@pytest.mark.parametrize("change", TAMPERING)
def test_a_changed_proof_is_rejected(change):
    certificate = copy.deepcopy(run().certificate)
    confirm(certificate)
    TAMPERING[change](certificate)
    with pytest.raises(Rejected):
        confirm(certificate)


@pytest.mark.parametrize(
    "change", [{"probability": "9/10"}, {"weights": ["1", "0"]}, {"weights": ["1", "1"]}]
)
def test_a_changed_worst_law_is_rejected(change):
    certificate = run(bound=0.1).certificate
    confirm(certificate)
    with pytest.raises(Rejected):
        confirm(certificate | {"statement": certificate["statement"] | change})


def test_the_checkers_bounds_hold_at_random_laws_of_random_cells():
    rng = np.random.default_rng(0)
    m, v, s = map(variable, ("mean", "variance", "sigma"))
    terms = {
        Term("abs", m - Fraction(1, 3)) - 2 * s: lambda m, v: abs(m - 1 / 3) - 2 * v**0.5,
        Term("min", m * v, -m, number(0)) + (m - 1) ** 3: lambda m, v: min(m * v, -m, 0) + (m - 1) ** 3,
        Term("max", s, m**2) * (m - 2) ** -1: lambda m, v: max(v**0.5, m**2) / (m - 2),
        Term("log", 1 + v) * -s + Term("floor", 3 * m): lambda m, v: (
            -math.log1p(v) * v**0.5 + math.floor(3 * m)
        ),
    }
    statement = Statement.read(run(atoms=[-1, 0, 1], size=4, bound=0.1).certificate["statement"])
    for _ in range(40):
        cell = Cell.whole(statement.atoms)
        for _ in range(rng.integers(10)):
            i, j = sorted(rng.choice(3, 2, replace=False).tolist())
            cell = cell.halves(i, j, Fraction(int(rng.integers(1, 9)), 9))[rng.integers(2)]
        safe = set(np.flatnonzero(rng.random(15) < 0.8).tolist())
        unsafe = [counts for index, counts in enumerate(statement.counts) if index not in safe]
        for mixture in rng.dirichlet([0.5] * 3, 5):
            w = mixture @ np.array(cell.corners, dtype=float)
            assert (
                sum(stats.multinomial.pmf(c, 4, w) for c in unsafe)
                <= statement.failure_at_most(cell, safe) + 1e-12
            )
            for term, function in terms.items():
                low, high = ((mixture * np.array(side, dtype=float)).sum() for side in cell.bounds(term))
                assert low - 1e-9 <= function(w[2] - w[0], w[0] + w[2] - (w[2] - w[0]) ** 2) <= high + 1e-9


def test_it_is_explained_replayed_and_reported(project, tmp_path):
    project.write(
        "claims.py",
        """
        import rvtheory as rv, sympy as sp

        coins = [rv.Instance("coins", rv.AnyWeights([0, 1]), n=10, delta=0.05)]

        @rv.high_probability(quantity=abs(sp.Symbol("value") - sp.Symbol("mean")), bound=0.1, instances=coins)
        def near(x):
            return x.mean()
        """,
    )
    assert "every law" in project.check("claims.py --explain").out
    [found] = project.check("claims.py --search --json - --report out.html").results
    assert "already cover every law" in " ".join(found["notes"])
    assert project.check(f"claims.py --replay {found['witness']}").status == 1
    assert "Finite([0.0, 1.0]" in (tmp_path / "out.html").read_text()


@pytest.mark.nightly
def test_catoni_is_proved_on_three_atoms():
    [result] = rv.run("holland.every-law", instance="three-atoms", store=None)[:1]
    assert result.verdict == "proved" and result.values["upper"] - result.values["estimate"] < 1e-7


def test_workers_agree_and_the_certificate_verifies(project):
    project.write(
        "claims.py",
        """
        import rvtheory as rv, sympy as sp

        coins = [rv.Instance("coins", rv.AnyWeights([0, 1], ladder=[0.5]), n=10, delta=0.05)]
        stated = {"quantity": abs(sp.Symbol("value") - sp.Symbol("mean")), "bound": 0.5, "instances": coins}
        steady = rv.high_probability(name="steady", **stated)(lambda x: x.mean())
        ordered = rv.high_probability(name="ordered", **stated)(lambda x: x[0])
        """,
    )
    found = project.check("claims.py --jobs 2 --json - --certificates out").results
    assert {r["claim"]: r["verdict"] for r in found} == {"steady": "proved", "ordered": "inconclusive"}
    [file] = Path("out").glob("*.json")
    assert verify.main([str(file)]) == 0


test_under_pytest = rv.as_tests(claim(name="hoeffding"), store=None)


@pytest.mark.parametrize("atoms", [(98.6, 98.7), (1000.1, 1000.7), (0.999, 0.9991), (1e9 + 0.1, 1e9 + 0.7)])
def test_the_rounding_of_atoms_far_from_zero_refutes_nothing(atoms):
    """At a point mass σ is 0, and the mean of seven equal doubles may be another double."""
    chebyshev = sigma / sp.sqrt(n * delta)
    assert run(atoms=atoms, size=7, bound=chebyshev).verdict != "refuted"
    assert run(atoms=atoms, size=7, bound=chebyshev / 4).verdict == "refuted"


def test_an_allowance_in_the_bound_lets_chebyshev_be_proved_on_decimals():
    assert run(atoms=(98.6, 98.7), size=7, bound=sigma / sp.sqrt(n * delta) + 1e-9).verdict == "proved"


TIED = {  # what the function returns for k of `size`, the quantity, and that quantity in fractions
    "rate": (lambda x: x.mean(), value, lambda rate, p: rate),
    "error rate": (lambda x: 1 - x.mean(), value, lambda rate, p: 1 - rate),
    "less a constant": (lambda x: x.mean() - 0.3, value, lambda rate, p: rate - Fraction(3, 10)),
    "deviation": (lambda x: x.mean(), value - mean, lambda rate, p: rate - p),
    "distance": (lambda x: x.mean(), ERROR, lambda rate, p: abs(rate - p)),
}


def tied_verdict(seed):
    """The verdict on a claim whose bound some sample meets exactly, and the one that fractions give."""
    rng = random.Random(seed)
    function, quantity, exactly = TIED[rng.choice(sorted(TIED))]
    size, strict, at_least = rng.choice([5, 6, 10, 15, 20, 30]), rng.random() < 0.5, rng.random() < 0.3
    bound = Fraction(rng.randrange(size), size)
    low, high = sorted(Fraction(k, size) for k in rng.sample(range(size + 1), 2))

    def chance(p):
        gaps = [exactly(Fraction(k, size), p) - bound for k in range(size + 1)]
        counts = [k for k, gap in enumerate(gaps) if (gap >= 0 if strict else gap > 0) != at_least]
        return stats.binom.pmf(counts, size, float(p)).sum()

    steps = (Fraction(k, 20 * size) + side for k in range(20 * size + 1) for side in (0, -TINY, TINY))
    worst, true = max(chance(p) for p in steps if low <= p <= high), rng.random() < 0.5
    allowed = worst * (1.05 if true else 0.95)
    if not 1e-6 < allowed < 0.999:
        return None
    level = {"at_least": 1 - allowed} if at_least else {"probability": allowed}
    keywords = {"quantity": quantity, "bound": sp.Rational(bound), "strict": strict, **level}
    result = run(function, size=size, assumptions=[mean >= low, mean <= high], **keywords)
    return result.verdict, "proved" if true else "refuted"


def test_a_sample_that_meets_its_bound_exactly_gives_no_wrong_verdict():
    verdicts = list(filter(None, map(tied_verdict, range(40))))
    assert all(verdict in (right, "inconclusive") for verdict, right in verdicts)
    assert sum(verdict == right for verdict, right in verdicts) > 0.7 * len(verdicts)


def test_a_level_that_only_the_last_digit_keeps_is_refuted():
    """P(Bin(20, 1/2) ≥ 14) = 0.0577, and the double 14/20 is just below 7/10."""
    result = run(quantity=value, bound=0.7, strict=True, assumptions=[mean <= 0.5])
    assert result.verdict == "refuted" and "taken to equal it" in str(result.notes)


def test_a_subject_that_may_give_no_answer_is_not_refuted_for_that():
    subject = rv.Subject(lambda x: x.mean() if x.any() else math.nan, may_return_nan=True)
    result = run(lambda x, f: f(x), subjects={"f": subject}, assumptions=[mean >= 0.4])
    assert result.verdict == "inconclusive" and "no answer" in result.detail
