"""Lemma 2's instances: learners with a known ε(m), and the losses that they are validated on.

Each learner sits in the role `sgd`. Only `least-squares` leaves that role open to a replacement.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import numpy as np

import rvtheory as rv
from rvtheory.algorithms import step_size
from rvtheory.properties.holland import formulas
from rvtheory.properties.holland.problems.quadratic import Quadratic
from rvtheory.properties.holland.roles import EXACT

LABELS = 10**6


@dataclass(frozen=True)
class Task:
    """`losses(candidates, holdout)`, and the risk `least + excess(w)`.

    The learner is offered `options`. With `train`, the training sample is that one and not drawn.
    """

    losses: Callable[[Any, Any], Any]
    excess: Callable[[Any], Any]
    least: float = 0
    options: dict[str, Any] = field(default_factory=lambda: {"w0": np.zeros(1)})
    train: Any = None


def _instance(name: str, derive: Any, learner: Any = None, **parameters: Any) -> rv.Instance:
    own: dict[str, Any] = {"sgd": rv.Subject(learner, batched=True)} if learner else {}
    return rv.Instance(name, derive=derive, c=2, **own, **parameters)


def _errors(epsilon: Callable[[int], float], n: int, k: int) -> dict[str, float]:
    """ε on the shorter and on the longer blocks."""
    if not (1 <= k <= n and k == int(k)):
        raise ValueError(f"k must be a whole number from 1 to n = {n}, not {k}")
    return {"epsilon": epsilon(n // k), "epsilon_longer": epsilon(-(-n // k))}


# The loss w² on [−1, 1], whatever the data.
NOISELESS = Task(lambda w, z: np.repeat(w**2, z.shape[-2], axis=-1), lambda w: w[..., 0] ** 2)


def _markov(n: int, k: int) -> dict[str, Any]:
    """The excess is 0.01/U, with U uniform and rounded up, so that P(excess > 0.01/δ) ≤ δ is nearly met.

    An atom just below 1/e makes a candidate bad with nearly the probability that Markov's inequality allows.
    """
    u = np.array([0.01, 0.36787, 0.45, 1])
    law = rv.Finite(u[:, None], np.diff(u, prepend=0))
    return {"task": NOISELESS, "law": law, "sigma": 0, "worst": 1} | _errors(lambda m: 0.01, n, k)


def _erratic(n: int, k: int) -> dict[str, Any]:
    """From one point the learner returns 1 with probability 0.3, and else 0; from more, always 1."""
    known = {"task": NOISELESS, "law": rv.Finite([[0], [1]], [0.7, 0.3]), "sigma": 0, "worst": 1}
    return known | _errors(lambda m: 0.3 if m == 1 else 1, n, k)


def _wells(w: Any) -> Any:
    return np.minimum((w - 1) ** 2, (w + 1) ** 2 + 2) / 2


def _descend_from_anywhere(z: Any, rng: np.random.Generator) -> Any:
    """The bottom of the well that holds a start drawn from [−1, 2]: the wrong one, with probability 1/6."""
    start = rng.uniform(-1, 2, (*z.shape[:-2], 1))
    return np.clip(np.where(start < -0.5, -1, 1) - z.mean(axis=-2), -2, 2)


def _double_well(n: int, k: int) -> dict[str, Any]:
    """The loss f(w) + wz on [−2, 2]: f has wells at 1 and, higher by 1, at −1, and z is a Student t₃."""
    spread = 0.3
    return {
        "task": Task(lambda w, z: _wells(w) + w * z.mT, lambda w: _wells(w[..., 0])),
        "law": rv.Sampler(lambda rng, shape: rng.standard_t(3, (*shape, 1)) * (spread / math.sqrt(3))),
        "sigma": 2 * spread,
        "worst": 1.5,
        "cost": n * k,
    } | _errors(lambda m: 1 / 6 + spread**2 / (2 * m), n, k)


def _least_squares(n: int, k: int, d: int, noise: str, parameter: Any) -> dict[str, Any]:
    problem = Quadratic(d, noise, parameter, radius=5 * math.sqrt(2), offset=0.5).problem()
    errors = _errors(lambda m: float(formulas.sgd_error(m).subs(problem.constants)), n, k)
    # With infinite variance there is no step, and the assumptions rule the instance out.
    step = step_size(2 * k * (n // k), k, **problem.constants) if problem.sigma_g < math.inf else 0
    options = {"w0": problem.w0, "loss": problem.loss, "domain": problem.domain, "step": step}
    task = Task(problem.loss.table, lambda w: problem.excess(problem.inside(w)), problem.least, options)
    return problem.values(2 * n) | errors | {"task": task}


def _rare_spike(n: int, p: float, gap: float) -> dict[str, Any]:
    """Candidates ±1 and the loss 2 + w(gap + z), z = p − Bernoulli(p). One spike reverses their means."""
    if not (0 < p < 1 and gap > 0):
        raise ValueError(f"need 0 < p < 1 and gap > 0, not p={p} and gap={gap}")
    train = np.where(np.arange(n) < (n + 1) // 2, 1.0, -1.0)[:, None]
    task = Task(lambda w, z: 2 + w * (gap + z.mT), lambda w: gap * (w[..., 0] + 1), 2 - gap, train=train)
    law = rv.Finite([[p], [p - 1]], [1 - p, p])
    return {"task": task, "law": law, "sigma": math.sqrt(p * (1 - p)), "k": 2}


def _memorise(z: Any, w0: Any, rng: np.random.Generator) -> Any:
    """By a coin, the rule that knows no label, or one that pays 0.3 to know those of its block."""
    labels = z[..., np.arange(len(w0) - 1) % z.shape[-2], 0]
    rule = np.concatenate([np.full_like(labels[..., :1], 0.3), labels], axis=-1)
    return np.where(rng.random((*z.shape[:-2], 1)) < 0.5, rule, w0)


def _memory_losses(w: Any, z: Any) -> Any:
    """A rule (price, known labels…) loses its price, and 1 more on a label that it does not know."""
    losses = np.empty((*w.shape[:-1], z.shape[-2]))
    for index in np.ndindex(w.shape[:-1]):
        losses[index] = w[index][0] + ~np.isin(z[index[:-1]][:, 0], w[index][1:])
    return losses


def _memory_risk(w: Any) -> Any:
    known = (np.diff(np.sort(w[..., 1:]), prepend=-1) > 0).sum(axis=-1)
    return w[..., 0] + 1 - known / LABELS


def _memoriser(n: int) -> dict[str, Any]:
    task = Task(_memory_losses, _memory_risk, options={"w0": np.append(0.0, np.full(n // 2, -1))})
    law = rv.Sampler(lambda rng, shape: rng.integers(LABELS, size=(*shape, 1)).astype(float))
    return {"task": task, "law": law, "sigma": 0.5, "k": 2, "cost": 4 * n}


MARKOV = _instance(
    "markov", _markov, lambda z: np.sqrt(0.01 / z[..., 0, :]), n=5, k=5, delta=0.002, valid=EXACT
)
ERRATIC = _instance(
    "erratic",
    _erratic,
    lambda z: np.maximum(z[..., 0, :], z.shape[-2] > 1),
    n=3,
    k=2,
    delta=0.01,
    valid=EXACT,
)
DOUBLE_WELL = _instance("double-well", _double_well, _descend_from_anywhere, n=301, k=3, delta=0.01)
LEAST_SQUARES = _instance(
    "least-squares", _least_squares, n=1000, k=2, delta=0.07, d=2, noise="lognormal", parameter=None
)
RARE_SPIKE = _instance(
    "rare-spike", _rare_spike, lambda z: z[..., 0, :], n=100, delta=1e-3, p=2.9e-4, gap=0.0096
)
MEMORISER = _instance("memoriser", _memoriser, _memorise, n=400, delta=0.01)
