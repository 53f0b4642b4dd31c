"""What Catoni's argument needs of ψ: it lies in an envelope, and never falls. Each ψ that we ship does."""

from typing import Any, NamedTuple

import sympy as sp

import rvtheory as rv
from rvtheory.properties.holland.proofs.validator_premises import SHAPES, ceiling, envelope, root

__all__: list[str] = []

a, b = sp.symbols("a b")


class Influence(NamedTuple):
    """For all a and b: `within[side]` is side·ψ(a) ≤ ceiling(side·a); `rising` is ψ(a) ≤ ψ(b) if a ≤ b."""

    psi: Any
    within: dict[int, rv.Fact]
    rising: rv.Fact
    checked_by: rv.Claim


def influence(p: rv.Derivation, name: str | None) -> Influence:
    """One of SHAPES, or with None any ψ that is assumed to do."""
    psi = p.function("psi", p.variable("a"))
    p.variable("b")
    if name is not None:
        return _shipped(p, psi, *SHAPES[name])
    within = {
        side: p.assume(f"ψ is {word} its envelope", side * psi(a) <= ceiling(side * a), checked_by=envelope)
        for side, word in ((1, "under the top of"), (-1, "over the bottom of"))
    }
    with p.case(a <= b):
        return Influence(psi, within, p.assume("ψ never falls", psi(a) <= psi(b)), envelope)


def _shipped(p: rv.Derivation, psi: Any, f: Any, knee: Any) -> Influence:
    """ψ is odd, follows f from 0 to the knee, and is constant from there."""
    odd = p.assume("ψ is odd", sp.Eq(psi(a) + psi(-a), 0), checked_by=root)
    with p.case(a >= 0):
        shape = p.assume("ψ is as defined", sp.Eq(psi(a), f(sp.Min(a, knee))), checked_by=root)
        right = {side: p.show(side * psi(a) <= ceiling(side * a), -side * shape) for side in (1, -1)}
    within = {}
    for side, word in ((1, "under the top"), (-1, "over the bottom")):
        with p.case(a < 0):
            left = p.show(side * psi(a) <= ceiling(side * a), right[-side].at(a=-a) - side * odd)
        within[side] = p.cases(a >= 0, right[side], left).called(f"ψ is {word} of its envelope")

    with p.case(a >= 0, a <= b, *([b <= knee] if knee.is_finite else [])):
        # A polynomial lies under its tangent at b, which is quicker to show than that it rises.
        tangent = (b - a) * p.show(f(b).diff(b) >= 0) if f(b).is_polynomial(b) else None
        curve = p.show(f(a) <= f(b), tangent)
    with p.case(a <= b):
        goal = psi(a) <= psi(b)
        with p.case(a >= 0):
            above = p.show(goal, curve.at(a=sp.Min(a, knee), b=sp.Min(b, knee)) + shape.at(a=b) - shape)
        with p.case(a < 0, b >= 0):
            across = p.show(goal, above.at(a=0) + above.at(a=0, b=-a) + odd.at(a=0) - odd)
        with p.case(a < 0, b < 0):
            below = p.show(goal, above.at(a=-b, b=-a) + odd.at(a=b) - odd)
        with p.case(a < 0):
            negative = p.cases(b >= 0, across, below)
        return Influence(psi, within, p.cases(a >= 0, above, negative).called("ψ never falls"), root)
