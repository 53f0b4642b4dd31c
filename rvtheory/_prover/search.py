"""Proposes points of a domain, and counterexamples. Floats only steer: the caller confirms exactly."""

import itertools
import math
import random
from collections.abc import Callable, Iterator
from fractions import Fraction

import sympy as sp

from rvtheory._prover.domain import Chart
from rvtheory._prover.numbers import ZERO, Constraint, Point, Signs

__all__: list[str] = []

_SIMPLE = [
    Fraction(v) for v in ["1", "0", "2", "1/2", "3", "1/3", "10", "1/10", "5", "100", "1/100", "1e4", "1e-4"]
]
_NOISE = 1e-11  # a relative margin within this may be rounding error
Draw = tuple[Fraction, ...]


def _margin(symbols: list[sp.Symbol], e: sp.Expr, signs: Signs) -> Callable[[Draw], float]:
    """How well the sign is met, from −1 to 1 relative to the size of the terms; NaN where undefined."""
    if e.has(sp.zoo, sp.nan):
        return lambda draw: math.nan
    plain = [sp.Symbol(f"x{j}") for j in range(len(symbols))]
    terms = [term.xreplace(dict(zip(symbols, plain, strict=True))) for term in sp.Add.make_args(e)]
    rounding = {"floor": lambda v: v // 1, "ceil": lambda v: -(-v // 1)}  # floats, so that powers overflow
    function = sp.lambdify(plain, terms, [rounding, "math"], docstring_limit=0)

    def margin(draw: Draw) -> float:
        try:
            values = function(*map(float, draw))
            ratio = math.fsum(values) / (math.fsum(map(abs, values)) or 1)
        except (ArithmeticError, ValueError, TypeError, NameError):
            return math.nan
        return -abs(ratio) if signs == ZERO else abs(ratio) if -1 in signs else ratio

    return margin


class Search:
    """Draws a chart's parameters, simple values first."""

    def __init__(self, chart: Chart) -> None:
        self.values = chart.values
        self.symbols = list(sp.ordered(set().union(*(v.free_symbols for v in chart.values.values()))))
        self.facts = [_margin(self.symbols, *fact) for fact in chart.facts]
        self.random = random.Random(0)
        pools = [
            [s * v for v in _SIMPLE for s in (1, -1) if s > 0 or (v and not x.is_nonnegative)]
            for x in self.symbols
        ]
        width = max(2, int(200 ** (1 / max(len(pools), 1))))
        grid = itertools.islice(itertools.product(*(pool[:width] for pool in pools)), 200)
        scattered = (tuple(self._scatter(pool) for pool in pools) for _ in range(300))
        self.draws = [draw for draw in dict.fromkeys(itertools.chain(grid, scattered)) if self._allowed(draw)]

    def _scatter(self, pool: list[Fraction]) -> Fraction:
        simple = self.random.choice(pool)
        return simple if self.random.random() < 0.5 else simple * Fraction(self.random.randint(1, 40), 10)

    def _allowed(self, draw: Draw) -> bool:
        return all(
            v > 0 or not (x.is_nonnegative if v else x.is_positive)
            for x, v in zip(self.symbols, draw, strict=True)
        ) and all(fact(draw) >= -_NOISE for fact in self.facts)

    def _point(self, draw: Draw) -> Point:
        parameters = dict(zip(self.symbols, map(sp.Rational, draw), strict=True))
        return {x: v.xreplace(parameters) for x, v in self.values.items()}

    def points(self) -> Iterator[Point]:
        return map(self._point, self.draws[:60])

    def _scored(self, goal: Constraint) -> tuple[Callable[[Draw], float], list[tuple[float, Draw]]]:
        margin = _margin(self.symbols, goal[0].xreplace(self.values), goal[1])
        return margin, [(score, draw) for draw in self.draws if not math.isnan(score := margin(draw))]

    def against(self, goal: Constraint) -> Iterator[Point]:
        """The draws at which the goal seems to fail, then some ties."""
        _, scored = self._scored(goal)
        failures = [draw for score, draw in scored if score < -_NOISE]
        ties = [draw for score, draw in scored if abs(score) <= _NOISE]
        yield from map(self._point, failures[:20] + ties[: 2 if 0 in goal[1] else 10])

    def descend(self, goal: Constraint) -> Iterator[Point]:
        """Where descents from the closest calls end, to ever more digits."""
        from scipy.optimize import minimize

        margin, scored = self._scored(goal)

        def objective(v: Draw) -> float:
            return score if self._allowed(v) and not math.isnan(score := margin(v)) else 2

        starts = [draw for score, draw in sorted(scored) if score > _NOISE and draw]
        for start in starts[:2] + starts[2 :: max(len(starts) // 3, 1)]:
            end = minimize(objective, list(map(float, start)), method="Nelder-Mead", options={"maxfev": 400})
            for digits in (2, 4, 8) if end.fun < _NOISE**0.5 else ():
                yield self._point(tuple(Fraction(f"{v:.{digits}g}") for v in end.x))
