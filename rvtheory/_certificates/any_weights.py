"""A failure probability under every law on given atoms, for code whose outputs are listed.

The proof cuts the simplex of laws into cells, and names the samples that are safe throughout each. On a cell
with centre c, the inequality w ≤ c·exp(w/c − 1) bounds the probability of every other sample by a convex
function of the weights w. So their total is bounded by its values at the corners.
"""

import decimal
import itertools
import math
import operator
from bisect import bisect_left
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from decimal import Decimal
from fractions import Fraction
from functools import cached_property
from typing import Any

from rvtheory._certificates.cells import MOMENTS, ZERO, Cell, Weights
from rvtheory._certificates.terms import SIGNS, Fact, Rejected, Term, read_fact, read_term
from rvtheory._certificates.text import show, show_fact

# Code that is tight by design misses by its rounding, so the probability may be exceeded by this share.
ALLOWANCE = Fraction(1, 10**9)
MOST_ATOMS, MOST_SAMPLES = 8, 1_000_000
# Each decimal operation is off by under a unit in its last place. A sum of at most MOST_SAMPLES terms, of
# degree below MOST_SAMPLES, therefore loses fewer digits than LOST_DIGITS.
DIGITS, LOST_DIGITS = 32, 12


def count_vectors(n: int, atoms: int) -> Iterator[tuple[int, ...]]:
    """How often each atom occurs, for every sample of n up to order; in lexicographic order."""
    for bars in itertools.combinations(range(n + atoms - 1), atoms - 1):
        yield tuple(b - a - 1 for a, b in itertools.pairwise((-1, *bars, n + atoms - 1)))


@dataclass(frozen=True)
class Statement:
    """`outputs[name][rung][sample]` is what the code returned. Without a ladder there is one rung."""

    atoms: list[Fraction]
    n: int
    ladder: list[Fraction]
    outputs: Mapping[str, Sequence[Sequence[float]]]
    safe: Fact
    assumptions: list[Fact]
    probability: Term

    @classmethod
    def read(cls, data: Any) -> "Statement":
        atoms, ladder = (list(map(Fraction.from_float, data[key])) for key in ("atoms", "ladder"))
        safe, *assumptions = map(read_fact, [data["safe"], *data["assumptions"]])
        n, outputs, probability = operator.index(data["n"]), data["outputs"], read_term(data["probability"])
        if not (2 <= len(atoms) <= MOST_ATOMS and 1 <= n < MOST_SAMPLES):
            raise ValueError("the sizes are out of range")
        samples = math.comb(n + len(atoms) - 1, n)
        if not (
            samples <= MOST_SAMPLES
            and ladder == sorted(set(ladder))
            and (not ladder or (ladder[0] >= 0 and 2 * ladder[-1] >= max(atoms) - min(atoms)))
            and all(list(map(len, rows)) == [samples] * max(len(ladder), 1) for rows in outputs.values())
            and not (MOMENTS & outputs.keys() or probability.names)
            and safe.relation in (">", ">=")
            and safe.term.names <= MOMENTS | outputs.keys()
            and all(fact.term.names <= MOMENTS and fact.relation in SIGNS for fact in assumptions)
        ):
            raise ValueError("the parts do not fit together")
        return cls(atoms, n, ladder, outputs, safe, assumptions, probability)

    @cached_property
    def counts(self) -> list[tuple[int, ...]]:
        return list(count_vectors(self.n, len(self.atoms)))

    @cached_property
    def allowed(self) -> tuple[Fraction, Fraction]:
        """The probability with its allowance, from below and from above."""
        (low,), (high,) = Cell.whole(self.atoms).bounds(self.probability).flat
        return low * (1 + ALLOWANCE), high * (1 + ALLOWANCE)

    def rungs(self, cell: Cell) -> range:
        """Those to which the σ of some law in the cell may be rounded up."""
        if not self.ladder:
            return range(1)
        first, last = (
            bisect_left(self._squares, end, hi=len(self.ladder) - 1) for (end,) in cell.variance.flat
        )
        return range(first, last + 1)

    def values(self, rung: int, sample: int) -> dict[str, Fraction]:
        if not 0 <= sample < len(self.counts):
            raise Rejected("it names a sample that does not exist")
        return {name: Fraction.from_float(rows[rung][sample]) for name, rows in self.outputs.items()}

    def is_safe(self, cell: Cell, sample: int, rungs: range) -> bool:
        return all(cell.meets(self.safe, self.values(rung, sample)) for rung in rungs)

    def failure_at_most(self, cell: Cell, safe: Collection[int]) -> Fraction:
        """A bound on the probability of the samples that are not `safe`, under every law in the cell."""
        if len(safe) == len(self.counts):
            return ZERO
        centre = [sum(column, ZERO) / len(cell.corners) for column in zip(*cell.corners, strict=True)]
        with decimal.localcontext(self._context):
            bounds = []
            for corner in cell.corners:
                raised = [
                    _decimal(c) * _decimal(w / c - 1).exp() for w, c in zip(corner, centre, strict=True)
                ]
                total = sum(raised, Decimal(0)) ** self.n
                bounds.append(
                    total - self._mass(raised, safe) + total.scaleb(LOST_DIGITS - self._context.prec)
                )
            return Fraction(min(max(bounds), Decimal(1)))

    def mass_at_least(self, weights: Weights, samples: Collection[int]) -> Fraction:
        with decimal.localcontext(self._context):
            mass = self._mass(list(map(_decimal, weights)), samples)
            return Fraction(max(mass - Decimal(1).scaleb(LOST_DIGITS - self._context.prec), Decimal(0)))

    def _mass(self, weights: list[Decimal], samples: Collection[int]) -> Decimal:
        terms = [self._orderings[sample] for sample in samples]
        for weight, counts in zip(
            weights, zip(*(self.counts[s] for s in samples), strict=True), strict=False
        ):
            least = min(counts)
            factors = [weight**least if least else Decimal(1), *[weight] * (max(counts) - least)]
            powers = list(itertools.accumulate(factors, operator.mul))
            terms = [term * powers[count - least] for term, count in zip(terms, counts, strict=True)]
        return sum(terms, Decimal(0))

    @cached_property
    def _squares(self) -> list[Fraction]:
        return [rung * rung for rung in self.ladder]

    @cached_property
    def _context(self) -> decimal.Context:
        """With more digits for a smaller probability, since the bound is a difference."""
        digits = DIGITS + len(str(int(1 / max(self.allowed[0], Fraction(1, 10**300)))))
        return decimal.Context(digits, Emin=decimal.MIN_EMIN, Emax=decimal.MAX_EMAX)

    @cached_property
    def _orderings(self) -> list[Decimal]:
        with decimal.localcontext(self._context):
            factorial = list(itertools.accumulate(map(Decimal, [1, *range(1, self.n + 1)]), operator.mul))
            return [factorial[-1] / math.prod(factorial[count] for count in counts) for counts in self.counts]

    def describe(self) -> list[str]:
        """The setting, in words."""
        atoms, ladder = (", ".join(repr(float(x)) for x in numbers) for numbers in (self.atoms, self.ladder))
        return [
            f"the sample is {self.n} independent draws from a law on the atoms {atoms}",
            *(f"the law has {show_fact(fact)}" for fact in self.assumptions),
            f"the code's outputs ({', '.join(map(ascii, self.outputs))}) are listed for each sorted sample",
            *([f"the code is told sigma, rounded up to one of {ladder}"] if ladder else []),
            "hypotheses, not checked here: the code is deterministic, and ignores the order of its sample",
        ]


def _decimal(value: Fraction) -> Decimal:
    return Decimal(value.numerator) / value.denominator


def states(data: Any) -> list[str]:
    statement = Statement.read(data)
    limit = f"{show(statement.probability)} (to within a share of {float(ALLOWANCE):g})"
    fails = f"{show_fact(statement.safe)} fails with probability at most {limit}"
    return [*statement.describe(), f"under every such law, {fails}"]


def confirm(data: Any, proof: Any) -> None:
    """The proof lists the cells, each before its halves.

    A cell is `outside` an assumption; or it lists the samples that are `safe` on it, besides those that are
    safe on the cell around it, and then either has a `cut` or meets the bound.
    """
    statement = Statement.read(data)
    waiting = [(Cell.whole(statement.atoms), frozenset[int]())]
    for step in proof:
        cell, safe = waiting.pop()
        if "outside" in step:
            if not cell.breaks(statement.assumptions[step["outside"]]):
                raise Rejected("a cell that is passed over may meet the assumptions")
            continue
        rungs = statement.rungs(cell)
        if not all(statement.is_safe(cell, sample, rungs) for sample in step["safe"]):
            raise Rejected("a sample that is called safe may fail")
        safe |= frozenset(step["safe"])
        if "cut" in step:
            i, j, share = step["cut"]
            waiting += [(half, safe) for half in reversed(cell.halves(i, j, read_term(share).value))]
        elif statement.failure_at_most(cell, safe) > statement.allowed[0]:
            raise Rejected("on some cell the bound is above the probability")
    if waiting:
        raise Rejected("some laws are not covered")
