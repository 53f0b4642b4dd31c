"""Mistakes in SGD, the booster and Algorithm 1, and wrong statements of their guarantees."""

from typing import Any

import numpy as np
import sympy as sp

import rvtheory as rv
from rvtheory.algorithms import (
    Ball,
    Box,
    Loss,
    _subprocesses,
    boost,
    boosting,
    catoni,
    descent,
    huber,
    partition,
    rv_sgd,
    schedule,
    sgd,
    step_size,
)
from rvtheory.properties.holland.formulas import (
    THEOREM1,
    delta,
    diameter,
    k,
    n,
    radius,
    sgd_error,
    sigma_g,
    smoothness,
)
from rvtheory.properties.holland.lemma2 import epsilon, error

__all__: list[str] = []


def _mutant(name: str, claims: str, **mistake: Any) -> rv.Mutant:
    return rv.Mutant(name, claims=[f"holland.{claim}" for claim in claims.split()], **mistake)


def _edit(name: str, claims: str, function: Any, old: str, new: str, **more: Any) -> rv.Mutant:
    return _mutant(name, claims, edit=(function, old, new), **more)


_CHOICE = "np.argmin(scores, axis=-1)"
_FIRST, _WORST = f"0 * {_CHOICE}", "np.argmax(scores, axis=-1)"
_STEP = "step * gradient(w, row)"
_DEEP = {"profile": "deep", "instance": "stalling"}

ALGORITHM = [
    _mutant(
        "Algorithm 1 returns its start", "theorem1 theorem1.sharp", subjects={"algorithm": lambda z, w0: w0}
    ),
    _edit("the step is ten times too long", "theorem1 step-size", step_size, "return 1 /", "return 10 /"),
    _edit("the step is tuned to n, not n/2k", "step-size algorithm1", step_size, "n / (2 * k)", "n"),
    _edit("σ_G² for σ_G in the step", "step-size", step_size, "sigma_g * math", "sigma_g**2 * math"),
    _edit("validation at δ, not δ₀", "algorithm1", rv_sgd, "delta=delta0", "delta=delta"),
    _edit(
        "the halves overlap",
        "algorithm1",
        rv_sgd,
        "(train, holdout,",
        "(train, z[..., z.shape[-2] // 2 - 1 :, :],",
    ),
    _edit("rv_sgd drops `average`", "algorithm1", rv_sgd, "average=average", "average=True"),
    _edit("n = 2k is refused", "algorithm1.refusals", boosting.halves, "< 2 * k", "<= 2 * k"),
]
BOOSTER = [
    _edit("the booster picks candidate 0", "lemma2 lemma2.regret", boost, _CHOICE, _FIRST),
    _edit(
        "the booster picks the worst score", "lemma2 lemma2.regret lemma2.selection", boost, _CHOICE, _WORST
    ),
    _edit("Algorithm 1 picks candidate 0", "theorem1", boost, _CHOICE, _FIRST, **_DEEP),
    _edit("Algorithm 1 picks the worst score", "theorem1", boost, _CHOICE, _WORST, **_DEEP),
    _mutant(
        "the booster validates by the mean", "lemma2.selection lemma2.validation", subjects={"valid": np.mean}
    ),
    _edit(
        "the booster validates on its training data",
        "lemma2.selection lemma2.validation",
        boost,
        "valid(losses(candidates, holdout))",
        "valid(losses(candidates, train))",
        instance="memoriser",
    ),
    _edit("the blocks overlap", "partition lemma2.good-candidate", partition, "slice(a, b)", "slice(0, b)"),
    _edit("the spare points are dropped", "partition algorithm1", partition, " + min(j, spare)", ""),
    _edit(
        "the sub-processes share one random stream",
        "workers lemma2 lemma2.good-candidate",
        _subprocesses.train_each,
        "np.random.default_rng(rng).spawn(len(blocks))",
        "[np.random.default_rng(s) for s in [np.random.default_rng(rng).integers(2**32)] * len(blocks)]",
    ),
]
DESCENT = [
    _edit(
        "no projection", "sgd.feasible theorem1", descent.descend, "else domain.project", "else np.asarray"
    ),
    _edit("no averaging", "sgd.identity sgd.known", descent.descend, "if average else w", "if False else w"),
    _edit(
        "the last iterate is averaged",
        "sgd.identity sgd.recursion",
        descent.descend,
        "if average else w",
        "if True else w",
    ),
    _edit("the sum includes w₀", "sgd.known sgd.identity", descent.descend, "np.zeros_like(w)", "w.copy()"),
    _edit(
        "the average is over one pass",
        "sgd.passes sgd.known",
        sgd,
        ")[0]",
        ")[0] * (passes if average else 1)",
    ),
    _edit("SGD climbs", "sgd lemma2", descent.descend, _STEP, f"-{_STEP}"),
    _edit("SGD takes half steps", "sgd sgd.recursion", descent.descend, _STEP, f"0.5 * {_STEP}"),
    _edit("the passes ignore the seed", "sgd.passes", sgd, "[-1], rng)", "[-1], 0)"),
    _edit("Huber's loss has a jump", "sgd.losses", huber, "slope(p, y) / 2", "(p - y) / 2"),
    _edit(
        "a user's loss is tabled in reverse",
        "sgd.losses",
        Loss.table,
        "w[..., :, None, :]",
        "w[..., ::-1, None, :]",
    ),
]
DOMAINS = [
    _edit("radius for diameter", "projection.diameter algorithm1", Ball.diameter, "2 * float", "float"),
    _edit(
        "a box's longest side for its diameter",
        "projection.diameter",
        Box.diameter,
        "math.hypot(*",
        "max(0, *",
    ),
    _edit(
        "the ball forgets its centre",
        "projection.laws projection.nearest",
        Ball.project,
        "centre + nearest",
        "nearest",
    ),
    _edit(
        "the box has no lower side", "projection.laws projection.nearest", Box.project, "self.low", "-np.inf"
    ),
]
STATEMENTS = [
    _mutant(
        "Theorem 1 without its SGD error",
        "theorem1",
        statement={"bound": THEOREM1.subs({diameter: 0})},
        instance="stalling",
    ),
    _mutant("Lemma 2 with 2ε for e·ε", "lemma2", statement={"bound": 2 * radius(n, delta) + 2 * epsilon}),
    _mutant("Lemma 2 with e⁻²ᵏ for its probability", "lemma2", statement={"probability": sp.exp(-2 * k)}),
    _mutant(
        "a good candidate with probability 1 − 3⁻ᵏ", "lemma2.good-candidate", statement={"probability": 3**-k}
    ),
    _mutant("regret at most one error", "lemma2.regret", statement={"bound": error}),
    _mutant("validation within b/8", "lemma2.validation", statement={"bound": radius(n, delta) / 8}),
    _mutant(
        "the SGD bound for the radius", "sgd", statement={"bound": sgd_error(n).subs(diameter, diameter / 2)}
    ),
    _mutant("the SGD bound without its noise", "sgd", statement={"bound": sgd_error(n).subs(sigma_g, 0)}),
    _mutant(
        "the SGD bound without its smoothness", "sgd", statement={"bound": sgd_error(n).subs(smoothness, 0)}
    ),
]

SCHEDULE = [
    rv.Mutant(f"schedule: {name}", claims=["holland.arithmetic.schedule"], edit=(schedule, old, new))
    for name, old, new in [
        ("k rounded down", "math.ceil(-delta0.ln())", "math.floor(-delta0.ln())"),
        ("k from δ, not δ₀", "-delta0.ln()", "-exact.ln()"),
        ("δ₀ without its 2", "2 * math.ceil", "math.ceil"),
        ("⌈L⌉ in floats", "-exact.ln()", "-math.log(delta)"),
        ("k in floats", "-delta0.ln()", "-math.log(delta0)"),
    ]
]

BACKENDS = [
    rv.Mutant(
        "the backends' scales differ by a millionth",
        claims=["holland.backend.catoni"],
        edit=(catoni, "solve(x, s,", "solve(x, 1.000001 * s,"),
        profile="numba",
    ),
    rv.Mutant(
        "the backends' steps differ by a millionth",
        claims=["holland.backend.rv-sgd"],
        edit=(sgd, "domain, step, stops", "domain, 1.000001 * step, stops"),
        profile="numba",
    ),
]

EDGE = rv.Mutant(
    "a box's sides wrap around in small integers",
    claims=["holland.algorithm1.edges"],
    edit=(Box.diameter, ", dtype=float", ""),
)
