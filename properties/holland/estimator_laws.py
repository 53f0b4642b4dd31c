"""Laws that every sound mean estimator obeys, whatever its formula."""

import math
from functools import cache
from typing import Any

import numpy as np
from hypothesis import strategies as st

import rvtheory as rv
from rvtheory.properties.drawing import pick
from rvtheory.properties.holland.bound3 import OTHERS
from rvtheory.properties.holland.roles import VALID, score

# Other people's solvers stop early and round in their own way. An error of a thousandth of the spread is far
# inside bound (3) at these sizes, and single precision loses up to a millionth of the magnitude.
SPREAD_SHARE, MAGNITUDE_SHARE = 1e-3, 1e-6


@cache
def _outliers(n: int) -> st.SearchStrategy[list[tuple[int, int]]]:
    return st.lists(st.tuples(st.integers(0, n - 1), st.integers(-1000, 1000)), max_size=3)


@st.composite
def samples(draw: st.DrawFn) -> dict[str, Any]:
    """Whole numbers, so that shifts are exact: ties, a ramp or skewed noise, with a few outliers.

    The size meets the usual conditions of Catoni's estimator, the truncated mean and the median of
    8 ln(1/δ) means, so that no sound estimator is called outside its domain.
    """
    delta = pick(draw, [0.25, 0.05, 0.01, 1e-3, 1e-6, 1e-9])
    n = math.ceil(max(16 / 3 * math.log(8 / delta), 8 * math.log(1 / delta))) + draw(st.integers(0, 60))
    shape = pick(draw, ["ties", "ramp", "levels", "skewed"])
    x = np.arange(n, dtype=float) if shape == "ramp" else np.zeros(n)
    if shape in ("levels", "skewed"):
        rng = np.random.default_rng(draw(st.integers(0, 999)))
        x = (
            rng.choice([0.0, 1.0, 5.0], n, p=[0.6, 0.3, 0.1])
            if shape == "levels"
            else np.round(rng.lognormal(2, 1, n))
        )
    for place, value in draw(_outliers(n)):
        x[place] = value
    # σ belongs to the law, not the sample: an outlier can lie far beyond it.
    sigma = float(f"{max(1.0, x.std()) * pick(draw, [1, 2, 0.25]):.2g}")
    return {"x": x, "sigma": sigma, "delta": delta}


def estimate(valid: rv.Subject, x: Any, sigma: float, delta: float) -> float:
    """Every call gets an equal generator, so a subject that draws from it can obey the laws too."""
    try:
        return float(score(valid, np.array(x), sigma=sigma, delta=delta, rng=np.random.default_rng(0)))
    except rv.Violation as failure:
        raise rv.Violation(f"no estimate at all on {len(x)} values, which fails any law: {failure}") from None


def agree(law: str, valid: rv.Subject, x: Any, sigma: float, delta: float, expected: float | None) -> None:
    """The estimate on x is `expected`; for None, it is anywhere within the range of x."""
    got = estimate(valid, x, sigma, delta)
    expected = float(np.clip(got, x.min(), x.max())) if expected is None else expected
    tolerance = SPREAD_SHARE * max(float(x.std()), sigma) + MAGNITUDE_SHARE * float(np.abs(x).max())
    if not abs(got - expected) <= tolerance:
        raise rv.Violation(f"{law}: got {got:.9g}, expected {expected:.9g}")


def law(name: str, examples: int = 40, *more: rv.Instance, **drawn: Any) -> Any:
    """The claim's own validator is checked in full, and our other two on the same inputs."""
    pinned = [rv.Instance(key, sample=samples(), valid=own["valid"], **drawn) for key, own in OTHERS.items()]
    return rv.for_all(
        name=f"holland.estimator-laws.{name}",
        category="law",
        source="Ours: what the proof of bound (3) takes for granted of a validator",
        subjects={"valid": VALID},
        instances=[rv.Instance("samples", sample=samples(), **drawn), *pinned, *more],
        examples=examples,
    )


@law("shift", 60, by=st.sampled_from([1.0, -10.0, 1000.0, -1e5]))
def shift(valid: rv.Subject, sample: dict[str, Any], by: float) -> None:
    """Adding a number to every value adds it to the estimate."""
    x, sigma, delta = sample.values()
    expected = estimate(valid, x, sigma, delta) + by
    agree(f"shift equivariance: on x + {by:g}", valid, x + by, sigma, delta, expected)


ANY_SCALE = rv.Instance("any-scale", only="deep", sample=samples(), powers=(-200, 200), forgiven=0)


# A tolerance does most harm where a solver's steps are about its size, so the small units lie close together.
@law("scale", 50, ANY_SCALE, powers=(-27, -30, -33, -24, -17, 27), forgiven=5e-12)
def scale(valid: rv.Subject, sample: dict[str, Any], powers: tuple[int, ...], forgiven: float) -> None:
    """A change of unit, by a factor from 1e-10 to 1e8, changes the estimate alike.

    An absolute error of `forgiven` passes, as scipy's root finders make one by default. The instance
    `any-scale` forgives none.
    """
    x, sigma, delta = sample.values()
    plain, size = estimate(valid, x, sigma, delta), max(np.abs(x).max(), sigma)
    # Powers of two scale without rounding, so a solver takes the same steps unless it minds the unit.
    for factor in (2.0**power for power in powers):
        got, expected = estimate(valid, x * factor, sigma * factor, delta), plain * factor
        if not abs(got - expected) <= forgiven + 10 * MAGNITUDE_SHARE * factor * size:
            raise rv.Violation(
                f"scale equivariance: on x times {factor:.3g}: got {got:.9g}, expected {expected:.9g}"
            )


@law("sign")
def sign(valid: rv.Subject, sample: dict[str, Any]) -> None:
    """Negating the values negates the estimate."""
    x, sigma, delta = sample.values()
    agree("sign equivariance", valid, -x, sigma, delta, -estimate(valid, x, sigma, delta))


@law("range", 60, start=st.sampled_from([0.0, 1000.0, -1e5]))
def within_range(valid: rv.Subject, sample: dict[str, Any], start: float) -> None:
    """The estimate lies between the least and the greatest value."""
    x, sigma, delta = sample.values()
    agree(f"range: on x + {start:g}", valid, x + start, sigma, delta, None)


@law("constant", 25, value=st.sampled_from([0.0, 1.0, -0.1, 1000.0]))
def constant(valid: rv.Subject, sample: dict[str, Any], value: float) -> None:
    """On a sample whose values are all equal, the estimate is that value."""
    x, sigma, delta = np.full_like(sample["x"], value), sample["sigma"], sample["delta"]
    agree(f"constant sample: on {len(x)} × {value:g}", valid, x, sigma, delta, value)


@law("ties")
def ties(valid: rv.Subject, sample: dict[str, Any]) -> None:
    """Equal values count as often as they occur: parting them by a hair moves the estimate by a hair."""
    x, sigma, delta = sample.values()
    parted = x + 1e-9 * np.arange(len(x))
    agree("ties count in full", valid, x, sigma, delta, estimate(valid, parted, sigma, delta))


@law("zero-residual", 25)
def zero_residual(valid: rv.Subject, sample: dict[str, Any]) -> None:
    """A sample whose mean and median are one of its own values has an estimate within its range."""
    x, sigma, delta = sample.values()
    half = x[: len(x) // 2 + 1]
    agree("zero residual", valid, np.concatenate([half, [0], -half[::-1]]), sigma, delta, None)


@law("untouched", 25)
def untouched(valid: rv.Subject, sample: dict[str, Any]) -> None:
    """The caller's array is left as it was."""
    x, sigma, delta = sample.values()
    given = x.copy()
    valid(given, sigma=sigma, delta=delta, rng=np.random.default_rng(0))
    if not np.array_equal(given, x):
        raise rv.Violation("untouched input: the caller's array was changed")


@law("repeatable", 25)
def repeatable(valid: rv.Subject, sample: dict[str, Any]) -> None:
    """Equal calls give equal estimates; any randomness comes from `rng`."""
    first, *others = (estimate(valid, *sample.values()) for _ in range(4))
    for other in others:
        # Threads may sum in another order from call to call.
        if not abs(other - first) <= 1e-12 * np.abs(sample["x"]).max():
            raise rv.Violation("repeatable: equal calls gave different estimates, so there is hidden state")
