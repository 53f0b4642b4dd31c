"""The role `learner`: a function of (x, y), or an estimator with `fit` and `predict`."""

import copy
from collections.abc import Callable, Iterator
from functools import lru_cache, partial
from typing import Any

import numpy as np
from hypothesis import strategies as st

import rvtheory as rv
from rvtheory.algorithms import glm
from rvtheory.properties.drawing import pick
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
LOOSEST = 1e-2  # scikit-learn's default penalties move Δ by several times this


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
            predict = getattr(model, method)
            try:
                predict(x.copy())
            except Exception as failure:
                if np.size(getattr(model, "params", ())) == d + 1:  # statsmodels, after add_constant
                    break
                raise rv.UsageError(
                    f"the learner's {type(model).__name__} cannot predict on the {d} columns that it was "
                    f"given ({failure}); return a function from such rows to predictions, or the weights"
                ) from None
            return rv.Subject(predict)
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
        w = np.hstack([np.ravel(part) for part in getattr(model, "params", model)]).astype(float)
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


def fitter(learner: rv.Subject, problem: Problem) -> Callable[[np.ndarray, np.ndarray], Any]:
    """The learner as a function of (x, y). Every fit gets the same random numbers."""
    return lambda x, y: learner(x, y, loss=problem.loss, domain=problem.domain, rng=np.random.default_rng(0))


def predictions(learner: rv.Subject, problem: Problem) -> np.ndarray:
    """What the learner predicts on the rows that it was fitted to."""
    return np.ravel(predictor(fitter(learner, problem), problem.x, problem.y)(problem.x.copy()))


def own_accuracy(learner: rv.Subject, problem: Problem) -> float:
    """ACCURACY, unless the fitted model says that it iterated until a tolerance, as scikit-learn's do.

    That tolerance is on a gradient. The error in the weights is that over a curvature, which the
    preconditioner divides by up to CONDITION.
    """
    model = fitter(learner, problem)(problem.x.copy(), problem.y.copy())
    stops_at = getattr(model, "tol", None) if getattr(model, "n_iter_", None) is not None else None
    return float(np.clip((stops_at or 0) * CONDITION, ACCURACY, LOOSEST))


def stability(learner: rv.Subject, problem: Problem, points: Any = None) -> float:
    """The learner's Δ, by refitting."""
    fit = fitter(learner, problem)
    value = glm.average_stability(
        problem.x, problem.y, loss=problem.loss, learner=lambda x, y: predictor(fit, x, y), points=points
    )
    if not np.isfinite(value):
        raise rv.Violation("the learner's predictions are not finite")
    return value


def compare(
    learner: rv.Subject, before: Problem, after: Problem, accuracy: float | None, points: Any = None
) -> Data:
    """Δ in both coordinates. `accuracy` is what the learner's solver is good to, relative to the losses."""
    accuracy = accuracy or own_accuracy(learner, before)
    first, second = stability(learner, before, points), stability(learner, after, points)
    return {
        "average_stability": first,
        "preconditioned_stability": second,
        "condition_number": glm.condition_number(before.x),
        "allowed": accuracy * (abs(first) + before.y.var()) + 1e-12 * np.mean(before.y**2),
    }


def _axes(d: int) -> list[list[int]]:
    """Each of ±3eⱼ twice: any removal leaves full rank, with an intercept too."""
    return np.repeat(np.vstack([3 * np.eye(d, dtype=int), -3 * np.eye(d, dtype=int)]), 2, axis=0).tolist()


@st.composite
def regular(draw: st.DrawFn) -> Data:
    """The axes and three drawn rows."""
    d = draw(st.integers(2, 3))
    x = _axes(d) + draw(integers(3, d))
    return {
        "x": x,
        "y": draw(integers(1, len(x)))[0],
        "domain_if_asked_for": pick(draw, list(SHAPES)),
        "condition": pick(draw, [CONDITION, 10]),
        "seed": draw(SEEDS),
    }


def fixed_cases() -> Iterator[Data]:
    """Twelve cases like `regular`'s, the same in every run."""
    for seed in range(12):
        rng, d = np.random.default_rng(seed), 2 + seed % 2
        x = _axes(d) + rng.integers(-3, 4, (3, d)).tolist()
        y, shape = rng.integers(-3, 4, len(x)).tolist(), list(SHAPES)[seed // 6]
        yield {"x": x, "y": y, "domain_if_asked_for": shape, "condition": CONDITION, "seed": seed}


def both_problems(case: Data, learner: rv.Subject, loss: str | None) -> tuple[Problem, Problem]:
    """The case before and after its preconditioner. A classifier gets labels ±1 unless told otherwise."""
    classifies = hasattr(getattr(learner.function, "template", None), "decision_function")
    loss, y = loss or ("logistic" if classifies else "square"), case["y"]
    if loss == "logistic":  # twins get opposite labels, so no removal separates the classes
        y = [1, -1] * (len(y[:-3]) // 2) + [1 if label >= 0 else -1 for label in y[-3:]]
    before = build(data(case["x"], y, loss=loss, shape=case["domain_if_asked_for"]))
    return before, before.preconditioned(dense(before.x.shape[1], case["condition"], case["seed"]))


@lru_cache(maxsize=8)
def _accuracy_needed(learner: rv.Subject, loss: str | None) -> float:
    """The least that the fixed cases allow."""
    found = (compare(learner, *both_problems(case, learner, loss), 1) for case in fixed_cases())
    return max(map(_share, found))


def _share(values: Data) -> float:
    return abs(values["average_stability"] - values["preconditioned_stability"]) / (values["allowed"] or 1)


def on_regular(case: Data, learner: rv.Subject, *, loss: str | None, accuracy: float | None) -> Data:
    """Δ in both coordinates. A learner that misses only by a little is told which accuracy would do."""
    problems = both_problems(case, learner, loss)
    accuracy = accuracy or own_accuracy(learner, problems[0])
    values = compare(learner, *problems, accuracy)
    if _share(values) > 1:
        usual = _accuracy_needed(learner, loss)
        enough = 10 ** np.ceil(np.log10(max(_share(values) * accuracy, 10 * usual)))
        if usual < LOOSEST and enough < 1:
            raise rv.Violation(
                f"Δ moves by {_share(values) * accuracy:.2g} of the losses' size, where accuracy is "
                f"{accuracy:g}; if that is the solver's tolerance, --set accuracy={enough:g} allows for it"
            )
    return values


def instance(name: str, **parameters: Any) -> rv.Instance:
    """One that takes the settings `loss` and `accuracy`, where None means what suits the learner."""

    def derive(loss: str | None, accuracy: float | None) -> Data:
        check_settings(loss, accuracy)
        chosen: Data = {"loss": loss, "accuracy": accuracy}
        return {"chosen": chosen, "compare": partial(on_regular, **chosen), "accuracy": accuracy or ACCURACY}

    return rv.Instance(name, derive=derive, loss=None, accuracy=None, **parameters)


def check_settings(loss: Any, accuracy: Any = None) -> None:
    if loss is not None and loss not in LOSSES:
        raise ValueError(f"loss is {loss!r}; choose square or logistic")
    if accuracy is not None and not (isinstance(accuracy, int | float) and 0 < accuracy < 1):
        raise ValueError(f"accuracy is {accuracy!r}; give a number between 0 and 1, such as 1e-4")
