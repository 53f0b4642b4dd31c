"""A statement about every law on some atoms, in floating point: fast, and not to be trusted."""

import functools
import math
from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from rvtheory._certificates.any_weights import Statement
from rvtheory._certificates.cells import MOMENTS
from rvtheory._certificates.terms import SIGNS, Term, Undecided

Floats = NDArray[np.float64]
# A margin within this share of its usual size may be the work of rounding; more, if the atoms lie far from 0.
ROUNDING = 1e-13
# A subtraction of ordinary numbers leaves nothing smaller than this, unless it leaves 0.
FAINTEST = 1e-19
CONVEX, CONCAVE = frozenset([1]), frozenset([-1])

_FOLDED: dict[str, Any] = {"add": np.add, "mul": np.multiply, "max": np.maximum, "min": np.minimum}
_FUNCTIONS: dict[str, Any] = {
    name: getattr(np, name) for name in ("exp", "log", "sin", "cos", "floor", "abs")
}
_FUNCTIONS |= {"pow": np.power, "atan": np.arctan, "ceiling": np.ceil, "erf": np.vectorize(math.erf)}
_FUNCTIONS |= {"step": lambda value: np.heaviside(value, 1), "pi": lambda: math.pi}


def evaluate(term: Term, values: Mapping[str, Any]) -> Any:
    if term.op == "var":
        return values[term.name]
    return _operate(term, values) if term.names else _constant(term)


@functools.lru_cache(4096)
def _constant(term: Term) -> float:
    return float(term.value if term.op == "number" else _operate(term, {}))


def _operate(term: Term, values: Mapping[str, Any]) -> Any:
    args = [evaluate(arg, values) for arg in term.args]
    if term.op in _FOLDED:
        return functools.reduce(_FOLDED[term.op], args)
    if term.op not in _FUNCTIONS:
        raise Undecided(f"the formulas use a {term.op}, which cannot be bounded over every law")
    return _FUNCTIONS[term.op](*args)


class Landscape:
    """Probabilities and margins of all samples at once. Laws are rows of weights."""

    def __init__(self, statement: Statement) -> None:
        self.statement = statement
        self.atoms = np.array(statement.atoms, dtype=float)
        self.squares = np.array(list(map(float, statement.ladder)) or [math.inf]) ** 2
        self.outputs = {name: np.array(rows) for name, rows in statement.outputs.items()}
        counts = np.array(statement.counts)
        log_factorial = np.array([math.lgamma(k + 1) for k in range(statement.n + 1)])
        self.log_orderings = log_factorial[-1] - log_factorial[counts].sum(axis=1)
        self.counts = counts.T.astype(float)
        self.allowed = float(statement.allowed[0])
        self.strict = statement.safe.relation == ">"
        # Then a sample that is safe at a cell's corners is safe throughout it.
        self.concave = self._curvature(statement.safe.term) >= CONCAVE
        corners = np.eye(len(self.atoms))
        laws = np.vstack([corners, corners.mean(axis=0)])
        share = ROUNDING * max(1, np.abs(self.atoms).max() / np.ptp(self.atoms))
        usual = share * np.abs(self.margins(laws, slice(-1, None))[0]) + self._error_of_outputs(laws)
        self.rounding = np.where(np.isfinite(usual), usual, 0).max(axis=0)

    def _error_of_outputs(self, laws: Floats) -> Any:
        """How far the margins move with the last digits of each output, or with what is left of a 0."""
        values = self.moments(laws) | {name: rows[-1:] for name, rows in self.outputs.items()}
        term, total = self.statement.safe.term, 0.0
        for name in self.outputs:
            size = np.abs(values[name])
            left_over = (size > FAINTEST) & (size < ROUNDING * np.median(size))
            moved = values[name] * np.where(left_over, -1, 1 + ROUNDING)
            total = total + np.abs(evaluate(term, values | {name: moved}) - evaluate(term, values))
        return total

    def moments(self, laws: Floats) -> dict[str, Floats]:
        mean = laws @ self.atoms
        variance = (laws * (self.atoms - mean[:, None]) ** 2).sum(axis=1)
        return {"mean": mean[:, None], "variance": variance[:, None], "sigma": np.sqrt(variance)[:, None]}

    def rung(self, variance: Any) -> Any:
        return np.searchsorted(self.squares[:-1], variance)

    def rungs(self, corners: Floats) -> slice:
        """Those that a cell may meet, erring towards more."""
        if len(self.squares) == 1:
            return slice(0, 1)
        moments = self.moments(corners)
        about_centre = moments["variance"] + (moments["mean"] - moments["mean"].mean()) ** 2
        return slice(
            self.rung(moments["variance"].min() * (1 - 1e-9)), self.rung(about_centre.max() * (1 + 1e-9)) + 1
        )

    def margins(self, laws: Floats, rungs: slice) -> Floats:
        """By how much each sample is safe, (rung, law, sample). NaN where that is undefined."""
        values = self.moments(laws) | {name: rows[rungs, None] for name, rows in self.outputs.items()}
        shape = len(self.squares[rungs]), len(laws), len(self.log_orderings)
        return np.broadcast_to(evaluate(self.statement.safe.term, values), shape)

    def masses(self, laws: Floats) -> Floats:
        """The probability of each sample, (law, sample). The weights need not sum to 1."""
        logs = np.log(np.maximum(laws, 1e-300)) @ self.counts + self.log_orderings
        return np.exp(np.clip(logs, -700, 50))

    def raised_masses(self, corners: Floats) -> Floats:
        """The terms of the certificate's bound at each corner of a cell."""
        centre = corners.mean(axis=0)
        return self.masses(centre * np.exp(corners / centre - 1))

    def failing(self, laws: Floats) -> NDArray[np.bool_]:
        """Which samples fail under each law, by more than rounding."""
        rung = self.rung(self.moments(laws)["variance"][:, 0])
        margins = self.margins(laws, slice(rung.min(), rung.max() + 1))[
            rung - rung.min(), np.arange(len(laws))
        ]
        return margins <= self.rounding if self.strict else margins < -self.rounding

    def admitted(self, laws: Floats) -> NDArray[np.bool_]:
        """Which laws meet each assumption, (assumption, law)."""
        facts, moments = self.statement.assumptions, self.moments(laws)
        met = [
            np.isin(np.sign(evaluate(term, moments))[:, 0], list(SIGNS[relation])) for term, relation in facts
        ]
        return np.array(met, dtype=bool).reshape(len(facts), len(laws))

    def _curvature(self, term: Term) -> frozenset[int]:
        """Whether it is plainly convex in the weights, or concave, or both."""
        if not term.names & MOMENTS or term.op == "var":
            return CONCAVE if term.name in ("variance", "sigma") else CONVEX | CONCAVE
        moving = [self._curvature(arg) for arg in term.args if arg.names & MOMENTS]
        shared = frozenset.intersection(*moving)
        if term.op in ("add", "max", "min"):
            return shared & {"max": CONVEX, "min": CONCAVE}.get(term.op, shared)
        if term.op == "mul" and len(moving) == 1:
            factor = math.prod(evaluate(arg, self.outputs) for arg in term.args if not arg.names & MOMENTS)
            sides = [side for side in (1, -1) if np.any(side * factor > 0)]
            return frozenset(way for way in (1, -1) if all(way * side in shared for side in sides))
        power = term.args[1].key if term.op == "pow" else ""
        if (term.op == "abs" or power == "2") and shared == CONVEX | CONCAVE:
            return CONVEX
        return shared & CONCAVE if power == "1/2" else frozenset()
