"""What the derivations assume of the solvers and the losses, evaluated on their runs."""

from typing import Any

import numpy as np
from hypothesis import strategies as st

import rvtheory as rv
from rvtheory.algorithms import glm
from rvtheory.properties.gonen.problems.samples import SEEDS, Data, build, dense, erm, small, source

__all__: list[str] = []

ROOM = 1e-7  # a solver may overstep a constraint by 1e-8 of its bound, and the data here is of order 1


def strongly_convex(at_u: Any, at_v: Any, slope: Any, change: Any, alpha: Any) -> Any:
    """A2, from the losses at u and v, φ′ at u and the change in the prediction: it is not negative."""
    return at_v - at_u - slope * change - alpha * change**2 / 2


def lipschitz(slope: Any, K: Any, alpha: Any) -> Any:
    """A1, with ρ² = Kα: it is not negative."""
    return K * alpha - slope**2


def _size(domain: glm.Domain, w: Any) -> Any:
    """At most 1 for each row of w that lies in W."""
    return (
        np.linalg.norm(w @ domain.rows.T, np.inf if isinstance(domain, glm.Polytope) else 2, axis=-1)
        / domain.bound
    )


def _points(domain: glm.Domain, seed: int) -> Any:
    """Points on the boundary of W."""
    w = np.random.default_rng(seed).normal(size=(30, len(domain.rows))) @ domain.rows
    return w / np.maximum(_size(domain, w), 1e-300)[:, None]


_BOUNDED = small(["polytope", "ellipsoid"])


@rv.for_all(
    name="gonen.premises.fits",
    source=source("A1, A2 and the optimality of ERM"),
    instances=[rv.Instance("random", problem=_BOUNDED, seed=SEEDS)],
    examples=25,
)
def fits(problem: Data, seed: int) -> None:
    """Each fit lies in W, is optimal there and has not seen the point left out. The loss meets A1 and A2."""
    built = build(problem)
    x, y, loss, domain, found = built.x, built.y, built.loss, built.domain, built.solve()
    assert domain
    own = np.vstack([found.without, found.w])  # row i leaves out point i, and the last leaves out none
    assert (_size(domain, own) <= 1 + ROOM).all(), "each fit lies in W: one does not"
    z = np.vstack([own, _points(domain, seed)]) @ x.T
    rho, alpha = loss.constants(np.abs(z).max(), y)
    room = ROOM * len(y) * (1 + rho) * (1 + np.abs(z).max())
    assert lipschitz(loss.slope(z, y), rho**2 / alpha, alpha).min() >= -room, "A1: a slope exceeds ρ"
    for i, at in enumerate(z[: len(own)]):
        who, kept = f"the fit without row {i + 1}" if i < len(y) else "the fit", np.arange(len(y)) != i
        slope, change = loss.slope(at, y), z - at
        slack = strongly_convex(loss.value(at, y), loss.value(z, y), slope, change, alpha).min()
        assert slack >= -room, f"A2: broken by {-slack:.3g} at {who}"
        slack = (change @ (slope * kept)).min()
        assert slack >= -room, f"first-order optimality: broken by {-slack:.3g} at {who}"
        if kept.any():
            alone = x @ erm(x[kept], y[kept], loss=loss, domain=domain)
            assert np.abs(alone - at).max() <= room, f"{who} is not the learner's output on its points"


@rv.for_all(
    name="gonen.premises.coordinates",
    source=source("the change of coordinates in Theorem 1"),
    instances=[rv.Instance("random", problem=_BOUNDED, seed=SEEDS, condition=st.sampled_from([10.0, 1e4]))],
    examples=20,
)
def coordinates(problem: Data, seed: int, condition: float) -> None:
    """The features and the rows of W change by one map T, so w in W and T⁻ᵀw in V predict alike."""
    old = build(problem)
    p = dense(old.x.shape[1], condition, seed)
    new, (values, vectors) = old.preconditioned(p), np.linalg.eigh(p)
    assert old.domain and new.domain
    w = np.random.default_rng(seed).normal(size=(10, len(p)))
    pushed = w @ (vectors * np.sqrt(values) @ vectors.T)
    assert np.allclose(pushed @ new.x.T, w @ old.x.T, atol=ROOM), "predictions are kept: one has moved"
    assert np.allclose(pushed @ new.domain.rows.T, w @ old.domain.rows.T, atol=ROOM), (
        "the rows of W move with x: not so"
    )
    assert np.allclose(_size(new.domain, pushed), _size(old.domain, w), atol=ROOM), (
        "V is T⁻ᵀW: it is another set"
    )
