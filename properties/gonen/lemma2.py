"""Lemma 2: expected stability is the expected generalisation error, and bounds the excess risk."""

from collections.abc import Callable
from functools import partial

import numpy as np
import sympy as sp

import rvtheory as rv
from rvtheory.algorithms import glm
from rvtheory.properties.gonen.problems import populations
from rvtheory.properties.gonen.problems.populations import COIN, LINE, PLANE, Population
from rvtheory.properties.gonen.problems.samples import Data, leave_one_out, source

stability, risk, smaller, training, best, margin = sp.symbols(
    "stability risk risk_without_one training_risk best_risk margin"
)
ROUNDING = 1e-12
instance = partial(populations.instance, method="erm")


def _fitter(population: Population, method: str) -> Callable[[np.ndarray], np.ndarray]:
    """The learner on sorted rows. Many samples leave the same rows, which are fitted once."""
    known: dict[bytes, np.ndarray] = {}

    def fit(rows: np.ndarray) -> np.ndarray:
        if (key := rows.tobytes()) not in known:
            known[key] = glm.ridge(rows[:, :-1], rows[:, -1]) if method == "ridge" else population.fit(rows)
        return known[key]

    return fit


def _measure(
    sample: np.ndarray, population: Population, method: str, fit: Callable[[np.ndarray], np.ndarray]
) -> list[float]:
    x, y, loss = sample[:, :-1], sample[:, -1], population.loss
    if method == "ridge":
        value = glm.average_stability(x, y, learner=glm.ridge)
    else:  # without a domain, ties are broken in the norm of the whole sample, point i included
        value = leave_one_out(
            x, y, loss=loss, domain=None if method == "peeking" else population.domain
        ).average
    w, (_, first, counts) = fit(sample), np.unique(sample, axis=0, return_index=True, return_counts=True)
    without = counts @ [population.risk(fit(np.delete(sample, i, axis=0))) for i in first] / len(y)
    return [value, population.risk(w), float(without), population.losses(w, sample).mean()]


@rv.expectation(
    name="gonen.lemma2",
    source=source("Lemma 2, equation (5)"),
    note="The true risk is that of a fit to n − 1 points, and the tie-break must not see the point left out.",
    assumptions={"a point can be left out": sp.Symbol("n") >= 2},
    quantity=stability - (smaller - training),
    bound=ROUNDING,
    two_sided=True,
    batched=True,
    ignores_order=True,
    search=False,
    instances=[
        instance("coin", COIN, n=2),
        instance("line", LINE, n=3),
        instance("plane", PLANE, n=3),
        instance("logistic", PLANE, n=4, loss="logistic"),
        instance("ball", PLANE, n=4, shape="ellipsoid", limit=0.5),
        instance("ridge", PLANE, n=3, method="ridge"),
    ],
)
def lemma2(x: np.ndarray, population: Population, method: str) -> Data:
    """E Δ at size n is the expected true risk at size n − 1, less the expected training risk at size n."""
    ordered = np.take_along_axis(x, np.lexsort(np.moveaxis(x, -1, 0))[..., None], axis=1)
    samples, which = np.unique(ordered, axis=0, return_inverse=True)
    fit = _fitter(population, method)
    values = np.array([_measure(sample, population, method, fit) for sample in samples])[which.ravel()]
    return {
        symbol.name: column
        for symbol, column in zip((stability, risk, smaller, training), values.T, strict=True)
    }


sampled = lemma2.restate(
    name="gonen.lemma2.sampled",
    statement="The identity of Lemma 2 by Monte Carlo, to within a margin: sampling cannot show an equality.",
    bound=margin,
    within=(-2, 4),  # each loss lies between 0 and 2
    instances=[instance("plane", PLANE, n=3, sampled=True, margin=0.05)],
)

one_size = lemma2.restate(
    name="gonen.lemma2.one-size",
    statement="E Δ equals the expected generalisation error, all at one sample size.",
    note="A false reading: E Δ = 3/4, and the error is 1/2 at size 2 and 1 at size 1. See gonen.lemma2.",
    holds=False,
    quantity=stability - (risk - training),
    instances=[instance("coin", COIN, n=2)],
)

peeking_ties = lemma2.restate(
    name="gonen.lemma2.peeking-ties",
    statement="The identity of Lemma 2 holds whichever minimiser is taken without point i.",
    note="A false reading: ties broken in the whole sample's norm give 1/4 for 1/100. See gonen.lemma2.",
    holds=False,
    instances=[
        instance("two-rays", ([[2, 1, 1], [1, 2, 1]], [1, 1]), n=2, method="peeking", shape="ellipsoid")
    ],
)

# All three labels can be fitted, by weights of norm √3, so the best risk is 0.
_FITTED = [[1, 0, 0, 1], [0, 1, 0, 1], [1, 1, 1, 1]], [1, 1, 1]
SKEW = instance("skew", _FITTED, n=2, shape="ellipsoid", limit=2, best_risk=0)

excess = lemma2.restate(
    name="gonen.lemma2.excess",
    statement="The expected excess risk of ERM at size n − 1 is at most E Δ at size n.",
    source=source("Lemma 2, equation (6)"),
    quantity=smaller - best - stability,
    bound=0,
    two_sided=False,
    instances=[SKEW, instance("coin", COIN, n=5, best_risk=0.5)],
    steps=["gonen.lemma2"],
)

excess_one_size = excess.restate(
    name="gonen.lemma2.excess-one-size",
    statement="The expected excess risk of ERM is at most E Δ, both at size n.",
    note="A false reading: 40/243 against 13/81. See gonen.lemma2.excess.",
    holds=False,
    quantity=risk - best - stability,
    instances=[SKEW],
    steps=[],
)
