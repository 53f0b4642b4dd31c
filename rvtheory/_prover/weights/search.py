"""Two walks over the cells: to the worst law, and to a proof."""

import heapq
import itertools
from dataclasses import dataclass
from fractions import Fraction
from typing import Any

import numpy as np

from rvtheory._certificates.cells import Cell, Weights
from rvtheory._certificates.terms import Undecided
from rvtheory._prover.weights.floats import Floats, Landscape
from rvtheory._prover.weights.tree import NEGLIGIBLE, Node, Samples

ACCURACY = 5e-8
# The worst failure is often a limit, approached as a sample starts to fail. This far inside a cell, it does.
INSET = 3e-12
# The floats' bound stays this share below what is allowed, to cover their own rounding.
HEADROOM = 1e-10
ON_ROUNDING = (
    "it turns on rounding, or on a formula that is undefined; for rounding, add the error that is allowed to "
    "the bound"
)


@dataclass(frozen=True)
class Worst:
    """The worst law seen, if any met the assumptions, and a bound on what the others can reach."""

    weights: Weights | None
    failure: float
    upper: float


def worst_law(root: Node, most_cells: int) -> Worst:
    """Halve the cell with the highest bound, until no cell can hold a law much worse than the worst seen."""
    land, order = root.land, itertools.count()
    heap = [(-root.bound, next(order), root)]
    weights, failure, narrow = None, -1.0, 0.0
    accuracy = min(ACCURACY, 1e-4 * land.allowed) or ACCURACY
    for _ in range(most_cells // 2):
        if not heap or min(-heap[0][0], 1) <= failure + accuracy:
            break
        node = heapq.heappop(heap)[2]
        laws = _laws_to_try(node.corners)
        failures = (land.masses(laws) * land.failing(laws)).sum(axis=1)
        failures[~land.admitted(laws).all(axis=0)] = -1
        if failures[best := int(np.argmax(failures))] > failure:
            failure = float(failures[best])
            weights = node.cell.corners[best] if best < len(node.corners) else _exact(laws[best])
        if not node.divisible:
            narrow = max(narrow, node.bound)
            continue
        for half in node.halves:
            if half.outside is None:
                heapq.heappush(heap, (-half.bound, next(order), half))
    return Worst(weights, min(failure, 1), min(max(failure, narrow, -heap[0][0] if heap else 0), 1))


def _laws_to_try(corners: Floats) -> Floats:
    centre = corners.mean(axis=0)
    inwards = min(0.5, INSET / np.ptp(corners, axis=0).max())
    return np.vstack([corners, centre, corners + inwards * (centre - corners)])


def _exact(law: Floats) -> Weights:
    """The decimals that print as these weights; the heaviest makes them sum to 1."""
    weights = [Fraction(repr(weight)) for weight in law.tolist()]
    weights[int(np.argmax(law))] += 1 - sum(weights)
    return tuple(weights)


def failing_samples(land: Landscape, weights: Weights) -> list[int]:
    """The likely samples that exact arithmetic shows to fail under this law."""
    statement, row = land.statement, np.array([weights], dtype=float)
    law = Cell(statement.atoms, [weights])
    likely = land.masses(row)[0] > NEGLIGIBLE * land.allowed
    suspects = np.flatnonzero(likely & land.failing(row)[0]).tolist()
    return [s for s in suspects if law.breaks(statement.safe, statement.values(statement.rungs(law)[0], s))]


def proof(root: Node, most_cells: int) -> list[dict[str, Any]]:
    """The steps of a certificate. A sample that a cell needs is called safe on the largest one possible."""
    steps: list[dict[str, Any]] = []
    waiting = [(root, np.full(len(root.clear), -1))]
    while waiting:
        node, owner = waiting.pop()  # for each sample, the step that can call it safe
        if node.outside is not None:
            steps.append({"outside": node.outside})
            continue
        owner = np.where((owner < 0) & node.clear, len(steps), owner)
        steps.append({"safe": set()})
        if (needed := _needed(node)) is not None:
            for sample, step in zip(np.flatnonzero(needed).tolist(), owner[needed].tolist(), strict=True):
                steps[step]["safe"].add(sample)
            continue
        if len(steps) > most_cells or not node.divisible:
            where = ", ".join(f"{weight:.9g}" for weight in node.corners.mean(axis=0))
            if node.divisible:
                raise Undecided(f"{most_cells:,} cells were too few (--profile deep allows more)")
            raise Undecided(f"near the weights {where} {ON_ROUNDING}")
        i, j, share = node.cut
        steps[-1]["cut"] = [i, j, str(share)]
        waiting += [(half, owner) for half in reversed(node.halves)]
    return [step | {"safe": sorted(step["safe"])} if "safe" in step else step for step in steps]


def _needed(node: Node) -> Samples | None:
    """Safe samples that bring the cell's bound within what is allowed; None if there are too few."""
    land = node.land
    allowed, close = land.allowed * (1 - HEADROOM), node.close
    if node.bound > allowed and not (land.strict and close.any()):
        return None
    masses, safe = land.raised_masses(node.corners), node.clear
    heaviest = masses.max(axis=0)
    if (masses @ ~safe).max() > allowed:
        safe = safe | node.confirmed(close & (heaviest > NEGLIGIBLE * allowed))
    spare = allowed - (masses @ ~safe).max()
    # The checker subtracts from the total mass, which it can only do while that is moderate.
    if spare < 0 or (masses.sum(axis=1).max() > 1e6 and not safe.all()):
        return None
    lightest = np.flatnonzero(safe)[np.argsort(heaviest[safe], kind="stable")]
    safe[lightest[np.cumsum(heaviest[lightest]) < spare * (masses.sum(axis=1).max() <= 1e6)]] = False
    return safe
