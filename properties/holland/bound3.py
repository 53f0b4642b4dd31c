"""Bound (3): a validator is close to the mean with high probability."""

import math
from functools import partial
from typing import Any

import numpy as np
import sympy as sp

import rvtheory as rv
from rvtheory.algorithms import catoni, median_of_means, truncated_mean
from rvtheory.properties.holland.formulas import c, delta, n, radius, sigma
from rvtheory.properties.holland.problems.laws import LAWS, three_point, two_point
from rvtheory.properties.holland.roles import VALID, score

# Each validator's sample-size condition is n ≥ n_factor·ln(n_offset/δ).
n_factor, n_offset = sp.symbols("n_factor n_offset")


def _catoni(psi: str) -> rv.Subject:
    return rv.Subject(partial(catoni, psi=psi), batched=True, ignores_order=True)


CATONI: dict[str, Any] = {"c": 2, "n_factor": 4, "n_offset": 2}
OTHERS: dict[str, dict[str, Any]] = {
    "median-of-means": {
        "valid": rv.Subject(median_of_means, batched=True),
        **{"c": 2 * math.sqrt(2) * math.e, "n_factor": 2, "n_offset": math.e},
    },
    "truncated-mean": {
        "valid": rv.Subject(truncated_mean, batched=True),
        **{"c": 9 * math.sqrt(2 * math.log(8)), "n_factor": 16 / 3, "n_offset": 8},
    },
}
PSI = {psi: CATONI | {"valid": _catoni(psi)} for psi in ("narrowest", "gudermannian", "cubic")}


def _instances(prefix: str, own: dict[str, Any], level: float) -> list[rv.Instance]:
    """By Chebyshev's inequality nothing exposes the plain mean at δ ≥ 0.068, so δ is small."""
    return [
        rv.Instance(f"{prefix}three-point", derive=three_point, n=100, delta=level, p=None, **own),
        rv.Instance(f"{prefix}two-point", derive=two_point, n=100, delta=level, p=None, **own),
        *(rv.Instance(prefix + name, law, n=100, delta=0.01, **own) for name, law in LAWS.items()),
    ]


@rv.high_probability(
    name="holland.bound3",
    source="Holland (2021), eq. (3) and Algorithm 2",
    note="The paper asks only n ≥ 4 ln(1/δ) of Algorithm 2; holland.bound3.as-printed refutes that. "
    "Your validator is held to Catoni's c = 2 and n ≥ 4 ln(2/δ), unless you set c, n_factor and n_offset.",
    measures="deviation",
    bound=radius(n, delta),
    constant=c,
    assumptions={"finite variance": sigma < sp.oo, "enough points": n >= n_factor * sp.log(n_offset / delta)},
    subjects={"valid": VALID},
    instances=[
        *_instances("", CATONI, 1e-3),
        # A bias that does not vanish with n shows once the radius is below it.
        rv.Instance("skewed-large-n", rv.Finite([0, 1], [0.98, 0.02]), n=5000, delta=0.05, **CATONI),
        rv.Instance("rare-spike", rv.Finite([0, 1], [0.9997, 0.0003]), n=200_000, delta=0.25, **CATONI),
        *(instance for psi, own in PSI.items() for instance in _instances(f"{psi}/", own, 1e-3)[:2]),
        *_instances("median-of-means/", OTHERS["median-of-means"], 1e-4),
        *_instances("truncated-mean/", OTHERS["truncated-mean"], 1e-5),
    ],
    steps=["holland.algorithm2"],
    batched=True,
    ignores_order=True,
)
def bound3(x: Any, valid: rv.Subject, mean: float, sigma: float, delta: float, rng: Any) -> Any:
    """With probability 1 − δ, a validator is within c·σ·√((1 + ln(1/δ))/n) of the mean."""
    return np.abs(score(valid, x, sigma=sigma, delta=delta, rng=rng) - mean)


as_printed = bound3.restate(
    name="holland.bound3.as-printed",
    statement="Algorithm 2 meets bound (3) with c = 2 whenever n ≥ 4 ln(1/δ).",
    note="False as printed: at δ = 0.7 it admits n = 2, where q² is negative and the estimator is undefined. "
    "For δ < 1/2 we know only of a gap in the proof. holland.bound3 is the repair, n ≥ 4 ln(2/δ).",
    instances=[rv.Instance("two-points", rv.Finite([-1, 1]), n=2, delta=0.7, c=2, n_factor=4, n_offset=1)],
    steps=(),
    holds=False,
    search=False,
)


def _plug_in(x: Any, *, delta: float) -> Any:
    return catoni(x, sigma="sample", delta=delta)


estimated_scale = bound3.restate(
    name="holland.bound3.estimated-scale",
    statement="Algorithm 2 still meets bound (3) when σ is replaced by the sample standard deviation.",
    note="A false reading, not a claim of the paper. holland.bound3.upper-scale is the repair.",
    subjects={"valid": rv.Subject(_plug_in, batched=True, ignores_order=True)},
    instances=[rv.Instance("lone-outlier", derive=three_point, n=100, delta=1e-3, p=1e-4, **CATONI)],
    steps=(),
    holds=False,
    search=False,
)

upper_scale = bound3.restate(
    name="holland.bound3.upper-scale",
    statement="Given any upper bound on σ, a validator meets bound (3) with that upper bound in its radius.",
    note="This is all that Theorem 1 needs of it.",
    assumptions={**bound3.assumptions, "sigma is an upper bound": sigma**2 >= sp.Symbol("variance")},
    # The true σ is 0.01, and one outlier moves the mean by 1.19 times the radius.
    instances=[
        rv.Instance("overstated", derive=three_point, n=100, delta=1e-3, p=1e-4, sigma=0.015, **CATONI)
    ],
    search=False,
)
