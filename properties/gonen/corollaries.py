"""Corollaries 1 and 2: the excess risk of ERM is of order d/n, with no condition number."""

import math

import numpy as np
import sympy as sp

import rvtheory as rv
from rvtheory.properties.gonen.problems.populations import COIN, Population, instance
from rvtheory.properties.gonen.problems.samples import PAPER, source

K, Y, d, n = sp.symbols("K Y d n")

# The best weights predict the mean label at each x: 0 on the coin, and (0, 1) on the thin law.
THIN = [[1e3, 1e3, 1], [1e3, 1e3, -1], [1, 1.01, 1]], [1, 1, 1]
SQUARE = [instance("coin", COIN, n=40, best_risk=1 / 2), instance("thin", THIN, n=16, best_risk=1 / 3)]


@rv.expectation(
    name="gonen.corollary1",
    source=source("Corollary 1"),
    note="Lemma 2 bounds the risk of a fit to n points by the stability of n + 1.",
    measures="excess risk",
    bound=2 * K * d / (n + 1),
    ignores_order=True,
    search=False,
    instances=[*SQUARE, instance("logistic", COIN, loss="logistic", limit=0.5, n=60, best_risk=math.log(2))],
    steps=["gonen.lemma2.excess", "gonen.lemma3.preconditioned"],
)
def corollary1(x: np.ndarray, population: Population, best_risk: float) -> float:
    """The expected excess risk of ERM on n points is at most 2Kd/(n + 1)."""
    return population.risk(population.fit(x)) - best_risk


corollary2 = corollary1.restate(
    name="gonen.corollary2",
    statement="In Example 1, the expected excess risk of ERM on n points is at most 8Y²d/(n + 1).",
    source=source("Corollary 2"),
    note="The 8 comes from putting K = 4Y² in Corollary 1; gonen.corollary1.sharp gives 4.",
    bound=8 * Y**2 * d / (n + 1),
    instances=SQUARE,
    steps=["gonen.corollary1"],
)

sharp = corollary1.restate(
    name="gonen.corollary1.sharp",
    statement="The expected excess risk of ERM on n points is at most Kd/(n + 1); in Example 1, K = 4Y².",
    source=f"our sharpening of Corollary 1 in {PAPER}, itself reconstructed from the proofs",
    bound=K * d / (n + 1),
    steps=["gonen.lemma2.excess", "gonen.lemma3.sharp"],
)
