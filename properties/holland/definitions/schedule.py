"""The code's k and δ₀ are the ones that the arithmetic is proved for."""

import functools
import math
from collections.abc import Callable, Sequence

import mpmath
import sympy as sp
from hypothesis import strategies as st

import rvtheory as rv
from rvtheory.algorithms import schedule
from rvtheory.properties.holland.formulas import SCHEDULE, delta, delta0, k


def _beside_jumps() -> dict[str, list[float]]:
    """The floats nearest to where ⌈L⌉ jumps, at e⁻ʲ, and to where k does, at 2j·e^(−k)."""
    jumps = [math.exp(-j) for j in range(2, 60)]
    jumps += [2 * j * math.exp(-j - math.floor(math.log(2 * j))) for j in range(2, 60)]
    return {"deltas": [jump + steps * math.ulp(jump) for jump in jumps for steps in range(-3, 4)]}


@functools.cache
def _symbolic_schedule() -> Callable[[mpmath.mpf], tuple[mpmath.mpf, mpmath.mpf]]:
    return sp.lambdify(delta, (SCHEDULE[k].subs(SCHEDULE), SCHEDULE[delta0]), "mpmath")


@rv.for_all(
    name="holland.arithmetic.schedule",
    category="definition",
    source="Holland (2021), Theorem 1",
    subjects={"schedule": schedule},
    instances=[
        rv.Instance("beside the jumps", derive=_beside_jumps),
        rv.Instance("any level", deltas=st.tuples(st.floats(1e-300, 1 / 3) | st.floats(1e-3, 1 / 3))),
    ],
)
def same_schedule(deltas: Sequence[float], schedule: rv.Subject) -> None:
    """The code's k and δ₀ are the ones that the proofs are about, even one float away from a jump."""
    for level in deltas:
        got_k, got_delta0 = schedule(level)
        with mpmath.workdps(80):  # far more digits than separate a float from a jump
            true_k, true_delta0 = _symbolic_schedule()(mpmath.mpf(level))
            # δ₀ may be off by its rounding to a float; k may not be off at all.
            if got_k != true_k or not abs(got_delta0 - true_delta0) <= math.ulp(float(true_delta0)):
                expected = int(true_k), float(true_delta0)
                raise rv.Violation(f"at δ = {level!r}, (k, δ₀) is ({got_k}, {got_delta0}), not {expected}")
