"""The arithmetic that takes Lemma 2 to Theorem 1, proved for every δ rather than sampled.

Statements are in L = ln(1/δ), where the ceilings jump at exact points.
"""

from functools import partial

import sympy as sp

import rvtheory as rv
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
    mistuned_error,
    n,
    radius,
    sgd_error,
    sigma,
    sigma_g,
    smoothness,
)

L, M = sp.symbols("L M")
IN_L = {delta: sp.exp(-L)}
in_the_chain = partial(
    rv.symbolic,
    source="Holland (2021), proof sketch of Theorem 1",
    assumptions={"δ ≤ 1/3": sp.log(3) <= L},
    where=IN_L | SCHEDULE,
)

# The chance that Lemma 2's good event fails, and the middle line of the paper's bound on 1 − kδ₀.
FAILURE = k * delta0 + sp.exp(-k)
LINE2 = 1 - ((sp.ceiling(sp.log(2)) + sp.ceiling(sp.log(L))) / sp.ceiling(L) + 1) * delta / 2


@in_the_chain(name="holland.arithmetic.chain")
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


@in_the_chain(name="holland.arithmetic.sharp", note="Sharper than printed: the paper has 2δ and 3δ.")
def sharp() -> dict[str, sp.Basic]:
    """The failure probability kδ₀ + e⁻ᵏ is at most (1 + e⁻²)δ < 1.136δ for δ in (0, 1/3]."""
    return {
        "kδ₀ ≤ δ": k * delta0 <= delta,
        "(1 + e⁻²)δ": (1 + sp.exp(-2)) * delta >= FAILURE,
        "1.136δ": sp.Rational("1.136") * delta >= FAILURE,
    }


@in_the_chain(name="holland.arithmetic.attained", assumptions={"δ = e⁻²": sp.Eq(L, 2)})
def attained() -> sp.Basic:
    """The constant 1 + e⁻² is attained, at δ = e⁻², and so is the supremum."""
    return sp.Eq(FAILURE, (1 + sp.exp(-2)) * delta)


@in_the_chain(
    name="holland.arithmetic.too-sharp",
    note="Not in the paper: a control, which shows that the prover refuses a constant just too small.",
    holds=False,
)
def too_sharp() -> sp.Basic:
    """The failure probability kδ₀ + e⁻ᵏ is at most 1.13δ for δ in (0, 1/3]."""
    return sp.Rational("1.13") * delta >= FAILURE


@in_the_chain(
    name="holland.arithmetic.line2",
    note="Closes a gap: the paper's argument gives ⌈ln⌈L⌉⌉, but the line has ⌈ln L⌉, which can be less.",
    assumptions={"δ < e^(−1/e)": sp.exp(-1) < L},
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
    note="m stands for ⌊M⌋, the steps that each sub-process really takes, and M for n/2k. The step is "
    "tuned to M, so the error after m steps is a little above ε(m), and that is what is bounded.",
    assumptions=CONSTANTS | {"m ≥ 10": m >= 10, "m ≤ M < m + 1": sp.And(m <= M, m + 1 > M)},
    where={n: 2 * k * M},
)
def rounding() -> dict[str, sp.Basic]:
    """From 10 steps a sub-process, the 3 pays for the floor, and for a step that is not tuned to it."""
    return {
        "e·ε(m) ≤ 3ε(M)": sp.E * mistuned_error(m, M) <= 3 * sgd_error(M),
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
    return sp.E * mistuned_error(m, M) <= 3 * sgd_error(M)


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
