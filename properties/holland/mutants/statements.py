"""Wrong statements of the guarantees of SGD, the booster and Algorithm 1."""

from functools import partial

import sympy as sp

from rvtheory.properties.holland.formulas import (
    THEOREM1,
    delta,
    diameter,
    k,
    n,
    radius,
    sgd_error,
    sigma_g,
    smoothness,
)
from rvtheory.properties.holland.lemma2 import epsilon, error
from rvtheory.properties.mutating import mutant

_mutant = partial(mutant, "holland")
STATEMENTS = [
    _mutant(
        "Theorem 1 without its SGD error",
        "theorem1",
        statement={"bound": THEOREM1.subs({diameter: 0})},
        instance="stalling",
    ),
    _mutant("Lemma 2 with 2ε for e·ε", "lemma2", statement={"bound": 2 * radius(n, delta) + 2 * epsilon}),
    _mutant("Lemma 2 with e⁻²ᵏ for its probability", "lemma2", statement={"probability": sp.exp(-2 * k)}),
    _mutant(
        "a good candidate with probability 1 − 3⁻ᵏ", "lemma2.good-candidate", statement={"probability": 3**-k}
    ),
    _mutant("regret at most one error", "lemma2.regret", statement={"bound": error}),
    _mutant("validation within b/8", "lemma2.validation", statement={"bound": radius(n, delta) / 8}),
    _mutant(
        "the SGD bound for the radius", "sgd", statement={"bound": sgd_error(n).subs(diameter, diameter / 2)}
    ),
    _mutant("the SGD bound without its noise", "sgd", statement={"bound": sgd_error(n).subs(sigma_g, 0)}),
    _mutant(
        "the SGD bound without its smoothness", "sgd", statement={"bound": sgd_error(n).subs(smoothness, 0)}
    ),
]
