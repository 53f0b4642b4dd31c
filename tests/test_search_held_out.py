"""Five false claims and their true twins, written from the manual once the search was finished."""

import numpy as np
import pytest
import sympy as sp
from scipy import stats

import rvtheory as rv

n, delta, sigma, low, high, arms, k, eps = sp.symbols("n delta sigma low high arms k eps")


@rv.high_probability(
    bound=sp.sqrt(sp.log(1 / delta) / (2 * n)),
    search={"arms": (1, 50)},
    instances=[rv.Instance("one-arm", n=50, delta=0.05, arms=1)],
)
def best_arm(rng, n, arms):
    """Hoeffding's radius holds for the arm that looks best, with no union bound."""
    return rng.binomial(n, 0.5, arms).max() / n - 0.5


@rv.high_probability(
    bound=sigma * sp.sqrt(2 * sp.log(2 / delta) / n),
    instances=[rv.Instance("die", [1, 2, 3, 4, 5, 6], n=40, delta=0.05)],
)
def bernstein(x, mean):
    """Bernstein's inequality for bounded data holds without its range term."""
    return abs(x.mean() - mean)


@rv.expectation(
    bound=sp.sqrt(2 * sp.log(k)),
    variance=1,
    search={"k": (1, 1000)},
    instances=[rv.Instance("hundred", k=100)],
)
def largest_normal(rng, k):
    """The largest of k standard Normals in absolute value has mean at most √(2 ln k)."""
    return np.abs(rng.normal(size=k)).max()


def pooled(a, b, level):
    df = len(a) + len(b) - 2
    spread = (len(a) * a.var() + len(b) * b.var()) / df * (1 / len(a) + 1 / len(b))
    return stats.t.isf(level / 2, df) * np.sqrt(spread)


def hsu(a, b, level):
    spread = a.var(ddof=1) / len(a) + b.var(ddof=1) / len(b)
    return stats.t.isf(level / 2, min(len(a), len(b)) - 1) * np.sqrt(spread)


@rv.high_probability(
    bound=0,
    subjects={"radius": pooled},
    search={"first": (3, 60), "second": (3, 60), "ratio": (0.25, 4.0)},
    instances=[rv.Instance("larger-is-noisier", first=10, second=30, ratio=2.0, delta=0.05)],
)
def t_test(rng, radius, first, second, ratio, delta):
    """The pooled t-test keeps its level whatever the two variances."""
    a, b = rng.normal(size=first), ratio * rng.normal(size=second)
    return abs(a.mean() - b.mean()) - radius(a, b, delta)


@rv.high_probability(
    bound=1 + eps,
    probability=sp.exp(-k * eps**2 / 4),
    search={"k": (1, 200), "eps": (0.05, 3.0)},
    instances=[rv.Instance("small-distortion", k=50, eps=0.3)],
)
def projection(rng, k):
    """A Gaussian projection to k dimensions stretches a squared length by 1 + ε with chance exp(−kε²/4)."""
    return np.mean(rng.normal(size=k) ** 2)


FALSE = [best_arm, bernstein, largest_normal, t_test, projection]
TRUE = [
    best_arm.restate(name="union", bound=sp.sqrt(sp.log(arms / delta) / (2 * n))),
    bernstein.restate(name="range", bound=bernstein.bound + 2 * (high - low) * sp.log(2 / delta) / (3 * n)),
    largest_normal.restate(name="both-signs", bound=sp.sqrt(2 * sp.log(2 * k))),
    t_test.restate(name="hsu", subjects={"radius": hsu}),
    projection.restate(name="chernoff", probability=sp.exp(-k * (eps - sp.log(1 + eps)) / 2)),
]


@pytest.mark.nightly
@pytest.mark.parametrize("claim", FALSE, ids=lambda claim: claim.name)
def test_a_false_claim_is_refuted_from_an_instance_where_it_holds(claim):
    results = rv.run(claim, search=True, store=None)
    assert {r.origin: r.verdict for r in results} == {"instance": "supported", "search": "refuted"}


@pytest.mark.nightly
@pytest.mark.parametrize("claim", TRUE, ids=lambda claim: claim.name)
def test_its_true_twin_is_searched_and_stands(claim):
    results = rv.run(claim, search=True, profile="quick", store=None)
    assert {r.origin for r in results} == {"instance", "search"}
    assert "refuted" not in [r.verdict for r in results]
