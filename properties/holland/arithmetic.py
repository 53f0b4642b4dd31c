"""The arithmetic that takes Lemma 2 to Theorem 1, proved for every δ rather than sampled.

Statements are in L = ln(1/δ), where the ceilings jump at exact points.
"""

import functools
import math
from collections.abc import Callable, Sequence

import mpmath
import sympy as sp
from hypothesis import strategies as st

import rvtheory as rv
from rvtheory.algorithms import schedule
from rvtheory.properties.holland.formulas import (
    SCHEDULE,
    THEOREM1,
    THEOREM1_SHARP,
    c,
    catoni_points,
    delta,
    delta0,
    diameter,
    k,
    m,
    n,
    radius,
    sgd_error,
    sigma,
    sigma_g,
    smoothness,
)

__all__: list[str] = []

L, M = sp.symbols("L M")
IN_L = {delta: sp.exp(-L)}
SOURCE = "Holland (2021), proof sketch of Theorem 1"

# The chance that Lemma 2's good event fails, and the middle line of the paper's bound on 1 − kδ₀.
FAILURE = k * delta0 + sp.exp(-k)
LINE2 = 1 - ((sp.ceiling(sp.log(2)) + sp.ceiling(sp.log(L))) / sp.ceiling(L) + 1) * delta / 2


@rv.symbolic(
    name="holland.arithmetic.chain",
    source=SOURCE,
    assumptions={"δ ≤ 1/3": sp.log(3) <= L},
    where=IN_L | SCHEDULE,
)
def chain() -> dict[str, sp.Basic]:
    """Every printed line that leads from 1 − kδ₀ − e⁻ᵏ to 1 − 3δ is true for δ in (0, 1/3]."""
    printed_k = sp.ceiling(sp.log(2 * sp.ceiling(L) / delta))
    return {
        "δ₀ < δ": delta0 < delta,
        "line 1": sp.Eq(1 - k * delta0, 1 - printed_k * delta / (2 * sp.ceiling(L))),
        "line 2": 1 - k * delta0 >= LINE2,
        "line 3": 1 - 3 * delta / 2 <= LINE2,
        "line 4": 1 - 3 * delta / 2 >= 1 - 2 * delta,
        "e⁻ᵏ ≤ δ₀": sp.exp(-k) <= delta0,
        "1 − 3δ": 1 - 3 * delta <= 1 - FAILURE,
    }


@rv.symbolic(
    name="holland.arithmetic.sharp",
    source=SOURCE,
    note="Sharper than printed: the paper has 2δ and 3δ.",
    assumptions=chain.assumptions,
    where=chain.where,
)
def sharp() -> dict[str, sp.Basic]:
    """The failure probability kδ₀ + e⁻ᵏ is at most (1 + e⁻²)δ < 1.136δ for δ in (0, 1/3]."""
    return {
        "kδ₀ ≤ δ": k * delta0 <= delta,
        "(1 + e⁻²)δ": (1 + sp.exp(-2)) * delta >= FAILURE,
        "1.136δ": sp.Rational("1.136") * delta >= FAILURE,
    }


@rv.symbolic(
    name="holland.arithmetic.attained", source=SOURCE, assumptions={"δ = e⁻²": sp.Eq(L, 2)}, where=chain.where
)
def attained() -> sp.Basic:
    """The constant 1 + e⁻² is attained, at δ = e⁻², and so is the supremum."""
    return sp.Eq(FAILURE, (1 + sp.exp(-2)) * delta)


@rv.symbolic(
    name="holland.arithmetic.too-sharp",
    source=SOURCE,
    note="Not in the paper: a control, which shows that the prover refuses a constant just too small.",
    assumptions=chain.assumptions,
    where=chain.where,
    holds=False,
)
def too_sharp() -> sp.Basic:
    """The failure probability kδ₀ + e⁻ᵏ is at most 1.13δ for δ in (0, 1/3]."""
    return sp.Rational("1.13") * delta >= FAILURE


@rv.symbolic(
    name="holland.arithmetic.line2",
    source=SOURCE,
    note="Closes a gap: the paper's argument gives ⌈ln⌈L⌉⌉, but the line has ⌈ln L⌉, which can be less.",
    assumptions={"δ < e^(−1/e)": sp.exp(-1) < L},
    where=chain.where,
)
def line2() -> sp.Basic:
    """Line 2 of the chain is true well beyond 1/3: for every δ below e^(−1/e) = 0.692."""
    return 1 - k * delta0 >= LINE2


line2_beyond = line2.restate(
    name="holland.arithmetic.line2-beyond",
    statement="Line 2 of the chain is true up to and including δ = e^(−1/e).",
    note="False at that one point, which is outside the range of δ that Theorem 1 claims.",
    assumptions={"δ ≤ e^(−1/e)": sp.exp(-1) <= L},
    holds=False,
)

CONSTANTS = {
    "constants are not negative": sp.And(*(s >= 0 for s in (c, sigma, sigma_g, smoothness, diameter))),
    "δ₀ in (0, 1)": sp.And(delta0 > 0, delta0 < 1),
    "k ≥ 1": k >= 1,
}


@rv.symbolic(
    name="holland.arithmetic.bound",
    source="Holland (2021), Theorem 1 and Lemma 2",
    assumptions=CONSTANTS | {"n ≥ 2k": n >= 2 * k},
)
def bound() -> sp.Basic:
    """Theorem 1's bound is Lemma 2's on n/2 points with the SGD bound ε, but 3ε(n/2k) for e·ε(⌊n/2k⌋)."""
    return sp.Eq(THEOREM1, 2 * radius(n / 2, delta0) + 3 * sgd_error(n / (2 * k)))


@rv.symbolic(
    name="holland.arithmetic.rounding",
    source="Holland (2021), Theorem 1 and Lemma 2",
    note="m stands for ⌊M⌋, the steps that each sub-process really takes, and M for n/2k.",
    assumptions=CONSTANTS | {"m ≥ 10": m >= 10, "m ≤ M < m + 1": sp.And(m <= M, m + 1 > M)},
    where={n: 2 * k * M},
)
def rounding() -> dict[str, sp.Basic]:
    """From 10 steps a sub-process, the 3 pays for the floor: Lemma 2's bound is within Theorem 1's."""
    return {
        "e·ε(m) ≤ 3ε(M)": sp.E * sgd_error(m) <= 3 * sgd_error(M),
        "whole bound": THEOREM1_SHARP <= THEOREM1,
    }


@rv.symbolic(
    name="holland.arithmetic.rounding-short",
    source="Holland (2021), Theorem 1 and Lemma 2",
    note="A gap in the proof as sketched, not a counterexample to Theorem 1.",
    assumptions=CONSTANTS | {"m = 9": sp.Eq(m, 9), "m ≤ M < m + 1": sp.And(m <= M, m + 1 > M)},
    holds=False,
)
def rounding_short() -> sp.Basic:
    """The 3 pays for the floor at 9 steps a sub-process too."""
    return sp.E * sgd_error(m) <= 3 * sgd_error(M)


@rv.symbolic(
    name="holland.arithmetic.sample-size",
    source="Holland (2021), Algorithm 2 and eq. (3)",
    note="Our repair of the printed n ≥ 4 ln(1/δ). Algorithm 2's q bounds its deviation.",
    assumptions={"δ < 1": L > 0, "σ > 0": sigma > 0, "n ≥ 4 ln(2/δ)": n >= catoni_points(delta)},
    where=IN_L | {c: 2},
)
def sample_size() -> sp.Basic:
    """From n ≥ 4 ln(2/δ), Algorithm 2's q is within the radius of bound (3) with c = 2."""
    ell = sp.log(2 / delta)
    return sp.sqrt(2 * sigma**2 * ell / (n - 2 * ell)) <= radius(n, delta)


sample_size_printed = sample_size.restate(
    name="holland.arithmetic.sample-size-printed",
    statement="From n ≥ 4 ln(1/δ), Algorithm 2's q is within bound (3) with c = 2, for δ < 1/2.",
    note="A gap in the proof: q is only an upper bound on the deviation, so bound (3) itself is not refuted.",
    assumptions={
        "δ < 1/2": sp.log(2) < L,
        "σ > 0": sigma > 0,
        "n ≥ 4 ln(1/δ)": n >= 4 * L,
    },
    where={**sample_size.where, n: sp.Symbol("points", integer=True)},
    holds=False,
)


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
