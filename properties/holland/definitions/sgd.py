"""SGD and the losses compute what their definitions say. A risk bound is too loose to see a small slip."""

import itertools
import math
from collections.abc import Callable
from functools import partial
from typing import Any

import mpmath
import numpy as np
from hypothesis import strategies as st

import rvtheory as rv
from rvtheory.algorithms import LOGISTIC, SQUARE, Ball, Box, Loss, huber
from rvtheory.properties.holland.probes import unit_rows
from rvtheory.properties.holland.roles import SGD, fit
from rvtheory.properties.settings import whole_sizes

SEEDS = st.integers(0, 2**16)
# Vectors of up to 16 numbers are stored and summed in another way than longer ones.
DIMENSIONS = st.sampled_from([1, 2, 3, 16, 17])
claim = partial(rv.for_all, category="definition", subjects={"sgd": SGD})
# That of a few dozen steps that do not expand, on numbers of order 1.
ROUNDING: dict[str, Any] = {"rtol": 1e-10, "atol": 1e-12}
# The square loss as a user would give it.
PLAIN = Loss(
    lambda w, z: ((w * z[..., :-1]).sum(-1) - z[..., -1]) ** 2 / 2,
    lambda w, z: ((w * z[..., :-1]).sum(-1) - z[..., -1])[..., None] * z[..., :-1],
)
DOMAINS: dict[str, tuple[Any, Callable[[Any], Any]]] = {
    "ball": (Ball(0.5, 0.1), lambda w: 0.1 + (w - 0.1) / max(1.0, 2 * float(np.linalg.norm(w - 0.1)))),
    "box": (Box(-0.1, 0.3), lambda w: np.clip(w, -0.1, 0.3)),
    "none": (None, lambda w: w),
}


def plain_sgd(z: Any, w: Any, step: float, project: Callable[[Any], Any], average: bool = True) -> Any:
    """Eq. (4) for the square loss, on one sample."""
    iterates = []
    for row in z:
        w = project(w - step * (w @ row[:-1] - row[-1]) * row[:-1])
        iterates.append(w)
    return np.mean(iterates, axis=0) if average else w


def assert_equal(got: Any, expected: Any, what: str) -> None:
    assert np.shape(got) == np.shape(expected), f"{what} has shape {np.shape(got)}, not {np.shape(expected)}"
    got, expected = np.ravel(got), np.ravel(expected)
    wrong = ~np.isclose(got, expected, **ROUNDING)
    assert not wrong.any(), (
        f"{what} has {got[wrong][0]:.12g} where its definition has {expected[wrong][0]:.12g}"
    )


@claim(
    name="holland.sgd.known",
    source="Holland (2021), eq. (4) and Algorithm 1",
    instances=[
        rv.Instance("averaged", options={}, expected=7 / 24),
        rv.Instance("last-iterate", options={"average": False}, expected=1 / 8, sgd=SGD),
        rv.Instance("two-passes", options={"passes": 2}, expected=63 / 384, sgd=SGD),
    ],
    examples=1,
)
def known(sgd: rv.Subject, options: dict[str, Any], expected: float, rng: Any) -> None:
    """Steps that halve w₀ = 1 give 1/2, 1/4, 1/8: their average is 7/24, which leaves w₀ out."""
    z = np.array([[1.0, 0.0]] * 3)
    [w] = fit(sgd, z, w0=np.ones(1), loss=SQUARE, domain=Box(-1, 1), step=0.5, rng=rng, **options)
    assert math.isclose(w, expected, rel_tol=1e-12), f"it returned {w:.6g}, not {expected:.6g}"


_DRAWN: dict[str, Any] = {"seed": SEEDS, "d": DIMENSIONS, "own": st.booleans(), "derive": whole_sizes}
_SHORT: dict[str, Any] = {"m": st.integers(1, 5), **_DRAWN}  # few enough rows to try every order
_OURS: dict[str, Any] = {"m": st.integers(1, 40), "sgd": SGD, **_DRAWN}


def _orders(sgd: rv.Subject, m: int) -> Any:
    """The orders in which a pass may take its rows: any, or for a long one, that which unit rows show."""
    if m <= 5:
        return map(list, itertools.permutations(range(m)))
    z, w0 = unit_rows(m)
    return [np.argsort(-fit(sgd, z, w0=w0, loss=SQUARE, domain=None, step=0.5, rng=0)[:-1])]


@claim(
    name="holland.sgd.recursion",
    source="Holland (2021), eq. (4)",
    instances=[
        rv.Instance("ball", domain="ball", average=True, **_SHORT),
        rv.Instance("box", domain="box", average=True, **_SHORT),
        rv.Instance("last-iterate", domain="ball", average=False, **_OURS),
        rv.Instance("no-domain", domain="none", average=True, **_OURS),
    ],
    examples=15,
)
def recursion(sgd: rv.Subject, domain: str, average: bool, seed: int, d: int, m: int, own: bool) -> None:
    """SGD equals a plain loop over w ← Π(w − αG(w; z)), in some order of the rows, and leaves z alone."""
    if domain not in DOMAINS:
        raise rv.UsageError(f"domain must be one of {', '.join(DOMAINS)}, not {domain!r}")
    rng, (region, project), step = np.random.default_rng(seed), DOMAINS[domain], 1 / d
    z, w0 = rng.uniform(-1, 1, (2, 3, m, d + 1)), rng.uniform(0, 0.2, d)
    given = z.copy()
    got = fit(
        sgd, given, w0=w0, loss=PLAIN if own else SQUARE, domain=region, step=step, average=average, rng=rng
    )
    for sample, w in zip(z.reshape(6, m, d + 1), got.reshape(6, d), strict=True):
        possible = (plain_sgd(sample[order], w0, step, project, average) for order in _orders(sgd, m))
        assert any(np.allclose(w, other, **ROUNDING) for other in possible), (
            f"w is {w}, which no order of the rows gives; in order it is "
            f"{plain_sgd(sample, w0, step, project, average)}"
        )
    assert np.array_equal(given, z), "the sample was changed"


@claim(
    name="holland.sgd.passes",
    source="Holland (2021), section 4: several passes over reshuffled data",
    instances=[
        rv.Instance(
            name, streams=streams, seed=SEEDS, m=st.integers(20, 40), count=st.integers(2, 4), sgd=SGD
        )
        for name, streams in (("one-stream", False), ("a-stream-each", True))
    ],
    examples=10,
)
def passes(sgd: rv.Subject, streams: bool, seed: int, m: int, count: int) -> None:
    """Each pass takes every row, each later one in a fresh order, and the average runs over them all."""
    z = np.random.default_rng(seed).uniform(-1, 1, (2, 3, m, 3))
    seen: list[Any] = []

    def gradient(w: Any, row: Any) -> Any:
        seen.append(np.array(row))
        return PLAIN.gradient(w, row)

    def run(z: Any, seed: int) -> Any:
        rng = [np.random.default_rng([seed, j]) for j in range(z.shape[1])] if streams else seed
        loss = Loss(PLAIN.value, gradient)
        return sgd(z, w0=np.zeros(2), loss=loss, domain=None, step=0.5, passes=count, rng=rng)

    got = run(z, seed)
    assert len(seen) == count * m, f"{count} passes over {m} rows took {len(seen)} steps"
    visits = np.stack(seen, axis=-2).reshape(6, count, m, 3)
    orders = set()
    for sample, epochs, w in zip(z.reshape(6, m, 3), visits, got.reshape(6, 2), strict=True):
        for epoch in epochs:
            assert sorted(epoch.tolist()) == sorted(sample.tolist()), "a pass must take each row once"
            orders.add(tuple(np.argsort(epoch[:, 0])[np.argsort(np.argsort(sample[:, 0]))]))
        assert_equal(w, plain_sgd(epochs.reshape(-1, 3), np.zeros(2), 0.5, lambda w: w), "w")
    # Two of these orders agree by chance with probability below 200/20!, about 1e-16.
    assert len(orders) >= 1 + 6 * (count - 1), "an order was used twice"
    assert np.array_equal(run(z, seed), got), "the same seed gave another result"
    assert not np.array_equal(run(z, seed + 1), got), "the seed is ignored"
    if streams:
        assert np.array_equal(run(z[:, :2], seed), got[:, :2]), "a sample's order depends on the others"


def _huber(width: float) -> Callable[[Any, Any], Any]:
    return lambda p, y: (p - y) ** 2 / 2 if abs(p - y) <= width else width * (abs(p - y) - width / 2)


# Each loss by name, with its definition in terms of the prediction and the label.
_LOSSES: dict[str, tuple[Callable[[], Loss], Callable[[Any, Any], Any]]] = {
    "square": (lambda: SQUARE, lambda p, y: (p - y) ** 2 / 2),
    "logistic": (lambda: LOGISTIC, lambda p, y: mpmath.log1p(mpmath.exp(-y * p))),
    "huber": (lambda: huber(0.75), _huber(0.75)),
    "own": (lambda: PLAIN, lambda p, y: (p - y) ** 2 / 2),
}


def _evaluate(make: Callable[[], Loss], w: Any, z: Any) -> tuple[Any, Any, Any]:
    loss, pairs = make(), (w[..., :, None, :], z[..., None, :, :])
    return loss.value(*pairs), loss.gradient(*pairs), loss.table(w, z)


@claim(
    name="holland.sgd.losses",
    source="The definitions in docs/algorithms.md",
    subjects={"evaluate": _evaluate},
    instances=[
        rv.Instance(
            name, loss=loss, seed=SEEDS, d=DIMENSIONS, derive=whole_sizes, size=st.sampled_from([1, 2, 2000])
        )
        for name, loss in _LOSSES.items()
    ],
    examples=12,
)
def losses(evaluate: rv.Subject, loss: Any, seed: int, d: int, size: float) -> None:
    """Each loss has its defined value, its gradient is that value's derivative, and `table` agrees."""
    (make, definition), rng = loss, np.random.default_rng(seed)
    w, z = rng.normal(0, size / d**0.5, (2, 2, d)), rng.normal(size=(2, 3, d + 1))
    z[..., -1] = np.sign(z[..., -1])
    values, gradients, table = evaluate(make, w, z)
    assert_equal(table, values, "the table")
    for batch, j, i in np.ndindex(2, 2, 3):
        x, y = z[batch, i, :-1], z[batch, i, -1]
        p = mpmath.fdot(w[batch, j].tolist(), x.tolist())
        assert_equal(values[batch, j, i], float(definition(p, y)), "the loss")
        slope = mpmath.diff(lambda p, y=y: definition(p, y), p)
        assert_equal(gradients[batch, j, i], float(slope) * x, "the gradient")
