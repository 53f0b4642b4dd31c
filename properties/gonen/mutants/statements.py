"""Wrong statements of this paper's results."""

from typing import Any

import sympy as sp

import rvtheory as rv
from rvtheory.properties.mutating import mutant

K, L, Y, alpha, d, h, n, r, share, size, kappa = sp.symbols("K L Y alpha d h n r share size condition_number")


def _bound(name: str, claims: str, bound: Any) -> rv.Mutant:
    return mutant("gonen", name, claims, statement={"bound": bound})


IN_STATEMENTS = [
    _bound("Lemma 3 without the condition number", "lemma3 lemma3.preconditioned", 2 * K / n),
    _bound("Lemma 3 at the rate 1/n²", "lemma3", 2 * K * kappa / n**2),
    _bound("equation (9) with a quarter of its constant", "lemma3.pointwise", K * share / (2 * n)),
    _bound("equation (11) with ρ = Y", "lemma3.regression", 2 * Y**2 * kappa / n),
    _bound("the sharp form without its half", "lemma3.sharp", K * (r / n) * (1 - r / n)),
    _bound("the sharp form as h(1 - h)", "lemma3.sharp.pointwise", K * h * (1 - h)),
    _bound("Corollary 1 at the rate 1/n²", "corollary1 corollary1.sharp", 2 * K * d / (n + 1) ** 2),
    _bound("Corollary 2 at the rate 1/n²", "corollary2", 8 * Y**2 * d / (n + 1) ** 2),
    _bound("approximate ERM at no cost", "approximate", 2 * K * r / n),
    _bound("SGD's bound without its 2", "sgd sgd.cited", L**2 / (size * alpha * sp.Symbol("lambda_min"))),
]
