"""Theorem 1: the excess risk of RV-SGDAve."""

import math
from typing import Any

import sympy as sp

import rvtheory as rv
from rvtheory.properties.holland.figures import slack_against_n
from rvtheory.properties.holland.formulas import (
    SCHEDULE,
    THEOREM1,
    THEOREM1_SHARP,
    c,
    catoni_points,
    delta,
    delta0,
    k,
    m,
    n,
    sigma,
    sigma_g,
)
from rvtheory.properties.holland.problems.convex import Problem, interval, mostly_informative, stalling
from rvtheory.properties.holland.problems.least_squares import from_table
from rvtheory.properties.holland.problems.quadratic import Quadratic, on_ball
from rvtheory.properties.holland.roles import ALGORITHM, EXACT, ROLES, output
from rvtheory.properties.holland.sgd import averaged


def _interval(name: str, n: int, *, optimum: float = 0.5, spread: float = 0.01, start: float = -1.0) -> Any:
    def derive(n: int, optimum: float, spread: float, start: float) -> dict[str, Any]:
        return interval(optimum, spread, start).values(n)

    return rv.Instance(name, derive=derive, n=n, delta=0.05, c=2, optimum=optimum, spread=spread, start=start)


def _paper(noise: str, parameter: float) -> rv.Instance:
    def derive(n: int) -> dict[str, Any]:
        return Quadratic(2, noise, parameter, radius=5 * math.sqrt(2)).problem().values(n)

    return rv.Instance(f"paper/{noise}", derive=derive, n=500, delta=0.05, c=2)


INSTANCES = [
    # Little noise and a distant start: the bound is 6% of the start's excess risk.
    _interval("far-start", 1000),
    _interval("far-start/251", 251),
    _interval("far-start/2506", 2506),
    # Blocks of 7 or 8 rows, too short for the rounding in the paper's proof.
    _interval("short-blocks", 78),
    # Without the projection, the output often leaves W.
    _interval("near-edge", 1000, optimum=0.99, spread=1.0, start=1.0),
    rv.Instance(
        "noisy-quadratic",
        derive=on_ball,
        n=6000,
        delta=0.05,
        c=2,
        d=2,
        noise="lognormal",
        parameter=None,
        flat=0,
        mu=1e-4,
        radius=5 * math.sqrt(2),
        offset=0.5,
    ),
    _paper("normal", 2.2),
    _paper("lognormal", 1.75),
    # One sub-process alone breaks the bound ten times more often than 3δ.
    rv.Instance(
        "stalling",
        derive=lambda n, p, width: stalling(p, width, sparse=True).values(n),
        only="deep",
        n=14_400,
        delta=1e-6,
        c=2,
        p=0.03,
        width=0.08,
        valid=EXACT,
    ),
]
PRINTED = {
    "delta at most 1/3": delta <= sp.Rational(1, 3),
    "a positive constant": c > 0,
    "finite loss variance": sigma < sp.oo,
    "finite gradient variance": sigma_g < sp.oo,
    "a point for each block": n >= 2 * k,
}


@rv.high_probability(
    name="holland.theorem1",
    source="Holland (2021), Theorem 1",
    note="The paper leaves it implicit that the validator has enough points: see holland.theorem1.small-n.",
    measures="excess risk",
    bound=THEOREM1,
    probability=3 * delta,
    ceiling=sp.Symbol("worst"),
    where=SCHEDULE,
    assumptions={
        **PRINTED,
        "enough points to validate": n / 2 >= catoni_points(delta0),
        "the code takes this problem's loss": lambda problem, algorithm, sgd: problem.suits(algorithm, sgd),
    },
    subjects={"algorithm": ALGORITHM, **ROLES},
    instances=INSTANCES,
    from_table=from_table,
    steps=[
        "holland.lemma2",
        averaged,
        "holland.bound3",
        "holland.arithmetic",
        "holland.premises",
        "holland.procedure",
    ],
    figure=slack_against_n,
    batched=True,
    search=False,
)
def theorem1(
    x: Any,
    problem: Problem,
    delta: float,
    algorithm: rv.Subject,
    valid: rv.Subject,
    sgd: rv.Subject,
    boost: rv.Subject,
    rng: Any,
) -> Any:
    """With probability 1 − 3δ, RV-SGDAve's excess risk is within the validation and SGD errors."""
    w = output(algorithm, x, **problem.arguments, delta=delta, valid=valid, sgd=sgd, boost=boost, rng=rng)
    return problem.excess(problem.inside(w))


def _ours_if_long(instance: rv.Instance) -> rv.Instance:
    """The sharper form needs four times the trials, so a replacement meets it only on short samples."""
    if instance.parameters["n"] < 1000:
        return instance
    fixed: dict[str, Any] = {**instance.parameters, "algorithm": ALGORITHM, **ROLES}
    return rv.Instance(instance.name, derive=instance.derive, **fixed)


sharp = theorem1.restate(
    name="holland.theorem1.sharp",
    statement="Theorem 1 holds with e in place of 3, and with probability 1 − (1 + e⁻²)δ.",
    note="Our sharper form: what the paper's proof gives before it rounds. Its SGD error "
    "allows for a step that is tuned to n/2k rather than to m = ⌊n/2k⌋.",
    bound=THEOREM1_SHARP,
    probability=(1 + sp.exp(-2)) * delta,
    where=SCHEDULE | {m: sp.floor(n / (2 * k))},
    instances=[_ours_if_long(instance) for instance in INSTANCES if instance.only is None],
)


def _stalled(name: str, first: int) -> rv.Instance:
    """Samples given that the five rows from `first` on are silent. A block has five rows, and k = 32."""
    rows, silent = 320, 0.006
    problem = mostly_informative(silent)

    def draw(rng: Any, shape: tuple[int, ...]) -> Any:
        z = problem.law.draw(rng, shape)
        z[..., first : first + 5, :] = 0
        return z

    given = {"law": rv.Sampler(draw), "n": rows, "delta": 1e-12, "c": 2, "chance": silent**5}
    return rv.Instance(name, derive=lambda: problem.values(rows) | given)


stalled = theorem1.restate(
    name="holland.theorem1.stalled",
    statement="Given an event of probability `chance`, Theorem 1's bound fails with at most 3δ/chance.",
    note="A consequence of the theorem, so a refutation is a counterexample to it. The event is that one "
    "block teaches nothing: only the choice among candidates can then save the result.",
    probability=3 * delta / sp.Symbol("chance"),
    instances=[_stalled("first-block", 0), _stalled("last-block", 155)],
    from_table=None,
    figure=None,
)

small_n = theorem1.restate(
    name="holland.theorem1.small-n",
    statement="Theorem 1's n ≥ 2k gives Algorithm 2 enough points to validate.",
    note="A condition left implicit, not an error: the theorem assumes a validator that meets bound (3). At "
    "δ = 0.05 it admits n = 10, but Algorithm 2 is undefined below n = 22, and c = 2 needs about twice that. "
    "holland.theorem1 states the condition, n/2 ≥ 4 ln(2/δ₀).",
    assumptions=PRINTED,
    instances=[_interval("ten-points", 10)],
    ceiling=None,
    from_table=None,
    figure=None,
    steps=(),
    holds=False,
)
