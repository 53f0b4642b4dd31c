"""The role `learner`: a function of (x, y), or an estimator with `fit` and `predict`."""

import copy
from collections.abc import Callable
from typing import Any

import numpy as np
from hypothesis import strategies as st

import rvtheory as rv
from rvtheory.algorithms import glm
from rvtheory.properties.gonen.problems.samples import (
    LOSSES,
    SEEDS,
    SHAPES,
    Data,
    Problem,
    build,
    data,
    dense,
    integers,
)

# Other people's solvers get problems they are built for. Some square the condition number, and
# scikit-learn's least squares drops singular values below 1e-6 of the largest.
CONDITION = 1e4
ACCURACY = 1e-6


class Estimator:
    """An estimator, or its class, as a function that fits a fresh copy."""

    def __init__(self, template: Any) -> None:
        try:
            self.template = template() if isinstance(template, type) else template
        except TypeError as error:
            raise rv.UsageError(
                f"cannot build {template.__name__} ({error}); name an instance of it"
            ) from None

    def __call__(self, x: np.ndarray, y: np.ndarray) -> Any:
        model = copy.deepcopy(self.template)
        model.fit(x, y)
        return model


LEARNER = rv.Subject(glm.erm, adapt=lambda named: Estimator(named) if hasattr(named, "fit") else named)


def predictor(fit: Callable[..., Any], x: np.ndarray, y: np.ndarray) -> Callable[[np.ndarray], Any]:
    """Fit, and turn what comes back into a function from rows to real predictions."""
    model, d = fit(x.copy(), y.copy()), x.shape[1]
    for method in ("decision_function", "predict", "__call__"):
        if hasattr(model, method):
            return rv.Subject(getattr(model, method))
    w = _weights(model, d)
    if len(w) == d:
        return lambda rows: rows @ w
    # The intercept comes first or last: it is the entry that keeps its sign when x changes sign.
    mirrored = _weights(fit(-x, y.copy()), d)
    odd = np.abs(w - mirrored) - np.abs(w + mirrored)
    at = 0 if odd[0] < odd[-1] else d
    return lambda rows: rows @ np.delete(w, at) + w[at]


def _weights(model: Any, d: int) -> np.ndarray:
    try:
        w = np.hstack([np.ravel(part) for part in model]).astype(float)
    except (TypeError, ValueError):
        w = np.empty(0)
    if len(w) not in (d, d + 1):
        raise rv.UsageError(
            f"the learner returned a {type(model).__name__} that is not {d} weights, with or without an "
            "intercept; return those, a function of rows, or an object with predict"
        )
    if not np.isfinite(w).all():
        raise rv.Violation("the learner returned weights that are not finite")
    return w


def stability(learner: rv.Subject, problem: Problem, points: Any = None) -> float:
    """The learner's Δ, by refitting. Every fit gets the same random numbers."""

    def fit(x: np.ndarray, y: np.ndarray) -> Any:
        return learner(x, y, loss=problem.loss, domain=problem.domain, rng=np.random.default_rng(0))

    value = glm.average_stability(
        problem.x, problem.y, loss=problem.loss, learner=lambda x, y: predictor(fit, x, y), points=points
    )
    if not np.isfinite(value):
        raise rv.Violation("the learner's predictions are not finite")
    return value


def compare(
    learner: rv.Subject, before: Problem, after: Problem, accuracy: float, points: Any = None
) -> Data:
    """Δ in both coordinates. `accuracy` is what the learner's solver is good to, relative to the losses."""
    first, second = stability(learner, before, points), stability(learner, after, points)
    return {
        "average_stability": first,
        "preconditioned_stability": second,
        "condition_number": glm.condition_number(before.x),
        "allowed": accuracy * (abs(first) + before.y.var()) + 1e-12 * np.mean(before.y**2),
    }


@st.composite
def regular(draw: st.DrawFn) -> Data:
    """Each of ±3eⱼ twice, and three drawn rows: any removal leaves full rank, with an intercept too."""
    d = draw(st.integers(2, 3))
    axes = np.repeat(np.vstack([3 * np.eye(d, dtype=int), -3 * np.eye(d, dtype=int)]), 2, axis=0)
    x = axes.tolist() + draw(integers(3, d))
    return {
        "x": x,
        "y": draw(integers(1, len(x)))[0],
        "domain_if_asked_for": draw(st.sampled_from(list(SHAPES))),
        "condition": draw(st.sampled_from([CONDITION, 10])),
        "seed": draw(SEEDS),
    }


def on_regular(case: Data, learner: rv.Subject, *, loss: str | None, accuracy: float) -> Data:
    classifies = hasattr(getattr(learner.function, "template", None), "decision_function")
    loss, y = loss or ("logistic" if classifies else "square"), case["y"]
    if loss == "logistic":  # twins get opposite labels, so no removal separates the classes
        y = [1, -1] * (len(y[:-3]) // 2) + [1 if label >= 0 else -1 for label in y[-3:]]
    before = build(data(case["x"], y, loss=loss, shape=case["domain_if_asked_for"]))
    after = before.preconditioned(dense(before.x.shape[1], case["condition"], case["seed"]))
    return compare(learner, before, after, accuracy)


def check_settings(loss: Any, accuracy: Any = ACCURACY) -> None:
    if loss is not None and loss not in LOSSES:
        raise ValueError(f"loss is {loss!r}; choose square or logistic")
    if not (isinstance(accuracy, int | float) and 0 < accuracy < 1):
        raise ValueError(f"accuracy is {accuracy!r}; give a number between 0 and 1, such as 1e-4")
