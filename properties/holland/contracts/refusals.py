"""Algorithm 1 and its parts refuse bad input by name, and take input at the very edge of what is allowed."""

import math
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

import rvtheory as rv
from rvtheory import algorithms
from rvtheory.algorithms import LOGISTIC, SQUARE, Ball, Box, Loss, huber, partition, step_size
from rvtheory.properties.refusal import refuses

Z, W = np.ones((60, 3)), np.zeros(2)
_RUN: dict[str, Any] = {"z": Z, "w0": W, "loss": SQUARE, "domain": Ball(1)}
sgd = partial(algorithms.sgd, **_RUN, step=0.1)
rv_sgd = partial(algorithms.rv_sgd, **_RUN, delta=0.05, sigma=1, smoothness=1, sigma_g=1)
step = partial(step_size, n=10, k=2, diameter=1, smoothness=1, sigma_g=1)
boost = partial(
    algorithms.boost,
    train=Z,
    holdout=Z,
    learn=lambda block, rng: block[0, :2],
    losses=SQUARE.table,
    valid=lambda losses: losses.mean(axis=-1),
    k=2,
)


def _with(value: float, row: int, column: int = 0) -> Any:
    z = Z.copy()
    z[row, column] = value
    return z


def _gradient(function: Callable[[Any], Any]) -> Loss:
    return Loss(SQUARE.value, lambda w, z: function(w))


_OWN = _gradient(np.ones_like)
# (the words that the message must hold, the call, its arguments)
REFUSED: list[tuple[str, Callable[..., Any], dict[str, Any]]] = [
    *(("z has nan", run, {"z": _with(math.nan, row)}) for run in (sgd, rv_sgd) for row in (0, 29, 59)),
    ("z has inf", sgd, {"z": _with(math.inf, 59)}),
    ("z has shape", _OWN.table, {"w": Z[:2, :2], "z": Z[:0]}),
    ("z has inf", rv_sgd, {"z": _with(math.inf, 59, -1)}),
    ("z has nan", rv_sgd, {"z": _with(math.nan, 59), "loss": _OWN}),
    *(("z has shape", run, {"z": z}) for run in (sgd, rv_sgd) for z in (Z[0], Z[:0], Z[:, :0])),
    ("real numbers", sgd, {"z": Z + 1j}),
    ("w0 has nan", sgd, {"w0": [0, math.nan]}),
    ("w0 has shape", sgd, {"w0": 0}),
    ("w0 has shape", sgd, {"z": np.ones((2, 5, 3)), "w0": np.zeros((3, 2))}),
    *(("w0 has shape", sgd, {"domain": Box(np.zeros(shape), 1)}) for shape in (3, (4, 2))),
    *(("columns", sgd, {"w0": np.zeros(d)}) for d in (1, 3)),
    ("columns", SQUARE.table, {"w": np.zeros((2, 3)), "z": Z}),
    ("w0 has shape", rv_sgd, {"domain": Box(np.zeros(3), 1)}),
    ("loss must be", sgd, {"loss": "square"}),
    ("domain must be", sgd, {"domain": 1}),
    *(("labels", sgd, {"loss": LOGISTIC, "z": _with(label, 5, -1)}) for label in (0, 2)),
    *(("gradient has shape", sgd, {"loss": _gradient(g)}) for g in (np.sum, lambda w: w[:1], np.diag)),
    ("loss has shape", Loss(lambda w, z: z, _OWN.gradient).table, {"w": Z[:2, :2], "z": Z}),
    *(("step must", run, {"step": bad}) for run in (sgd, rv_sgd) for bad in (-0.1, math.inf, math.nan, "1")),
    ("finite numbers", sgd, {"domain": None, "step": 1e20}),
    *(("passes", sgd, {"passes": bad}) for bad in (0, 1.5, "2")),
    *(("delta", rv_sgd, {"delta": bad}) for bad in (0, 1, math.nan)),
    *(("outside", rv_sgd, {"w0": w0}) for w0 in ([1 + 1e-8, 0], [0, -2])),
    ("outside", rv_sgd, {"w0": [1.5e-9, 0], "domain": Ball(0)}),
    ("2k = 10", rv_sgd, {"z": Z[:9]}),
    ("k must", rv_sgd, {"k": 0, "step": 0.1}),
    *(("give all three", rv_sgd, {key: None}) for key in ("domain", "smoothness", "sigma_g")),
    *((f"{key} must", step, {key: -1}) for key in ("n", "k", "diameter", "smoothness", "sigma_g")),
    ("both 0", step, {"smoothness": 0, "sigma_g": 0}),
    ("cannot split", partition, {"n": 3, "k": 4}),
    ("k must", partition, {"n": 3, "k": 0}),
    ("n must", partition, {"n": 3.5, "k": 1}),
    ("train has shape", boost, {"train": Z[0]}),
    ("valid gave shape", boost, {"valid": np.mean}),
    ("score of nan", boost, {"valid": lambda losses: [0, math.nan]}),
    *(("n_jobs", boost, {"n_jobs": bad}) for bad in (0, -2, 1.5)),
    *(("radius", Ball, {"radius": bad}) for bad in (-1, math.inf)),
    ("centre", Ball, {"radius": 1, "centre": [0, math.nan]}),
    ("empty", Box, {"low": [0, 2], "high": 1}),
    ("low", Box, {"low": -math.inf, "high": 1}),
    ("high", Box, {"low": 0, "high": math.nan}),
    *(("width", huber, {"width": bad}) for bad in (0, -1)),
]
TAKEN: list[tuple[Callable[..., Any], dict[str, Any]]] = [
    (sgd, {"step": 0, "z": Z[:1].tolist(), "w0": [5, 5]}),
    (sgd, {"loss": LOGISTIC, "z": _with(-1, 5, -1)}),
    (sgd, {"loss": _gradient(lambda w: np.ones(2)), "z": np.ones((3, 4, 1))}),
    (rv_sgd, {"z": Z[:10], "valid": lambda x, **_: x[..., 0]}),
    (rv_sgd, {"w0": [1 + 1e-10, 0]}),
    (rv_sgd, {"w0": [1e6 + 1e-4, 0], "domain": Ball(1e6)}),
    (rv_sgd, {"w0": [1e-10, 0], "domain": Ball(0)}),
    (boost, {"n_jobs": -1, "k": 1, "train": Z.tolist()}),
    (rv_sgd, {"n_jobs": -1, "k": 1}),
    (rv_sgd, {"z": np.ones((0, 60, 3))}),
    (huber, {"width": 1}),
]


def _message(call: Callable[..., Any], arguments: dict[str, Any]) -> str | None:
    try:
        call(**arguments)
    except ValueError as error:
        return str(error)
    return None


@rv.for_all(
    name="holland.algorithm1.refusals",
    category="contract",
    source="The contracts in docs/algorithms.md",
    subjects={"message": _message},
    instances=[rv.Instance("inputs")],
)
def refusals(message: rv.Subject) -> None:
    """Bad input raises a ValueError that names it, and input at the edge of the range is taken."""
    for words, call, arguments in REFUSED:
        refuses(words, call, **arguments)
    for call, arguments in TAKEN:
        said = message(call, arguments)
        assert said is None, f"good input was refused: {said}"
