"""Mistakes that the proof for every law must not survive."""

import rvtheory as rv
from rvtheory.algorithms import catoni
from rvtheory.properties.holland.formulas import delta, n, radius

__all__: list[str] = []

MUTANTS = [
    rv.Mutant(
        "Catoni is told the root of σ",
        claims=["holland.every-law"],
        wrap=(catoni, lambda right, x, *, sigma, **options: right(x, sigma=sigma**0.5, **options)),
    ),
    rv.Mutant(
        "bound (3) for every law, with half its radius",
        claims=["holland.every-law"],
        statement={"bound": radius(n, delta) / 2},
    ),
]
