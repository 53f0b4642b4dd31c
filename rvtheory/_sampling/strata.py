"""The samples of a finite law, grouped by how often each atom occurs.

Probabilities are held as logarithms, so that no stratum vanishes by underflow.
"""

import itertools
import math
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from rvtheory._model.laws import Finite

# A law with more atoms than the first number is listed only if all its strata fit in the cells.
FEW_ATOMS, MOST_ATOMS = 32, 256
MOST_CELLS = 4_000_000

Rows = NDArray[np.uint8]  # each row a sample, as indices of atoms


@dataclass(frozen=True)
class Strata:
    """Count vectors with their probabilities and numbers of orderings. The rest of the mass was dropped."""

    counts: NDArray[np.int64]
    log_mass: NDArray[np.float64]
    log_orderings: NDArray[np.float64]
    log_dropped: float

    def __len__(self) -> int:
        return len(self.log_mass)

    def __getitem__(self, index: slice | NDArray[np.intp]) -> "Strata":
        return Strata(self.counts[index], self.log_mass[index], self.log_orderings[index], self.log_dropped)

    @property
    def mass(self) -> NDArray[np.float64]:
        return np.exp(self.log_mass)

    def sizes(self, every_order: bool) -> NDArray[np.float64]:
        """How many samples stand for each stratum: all its orderings, or one."""
        return np.rint(np.exp(np.minimum(self.log_orderings, 200))) if every_order else np.ones(len(self))

    def log_masses(self, every_order: bool) -> NDArray[np.float64]:
        """Of each of those samples."""
        each = self.log_mass - self.log_orderings * every_order
        return np.repeat(each, self.sizes(every_order).astype(np.int64))

    def samples(self, every_order: bool, times: NDArray[np.int64] | None = None) -> Iterator[Rows]:
        """Those samples in turn, each once or else its number of `times`."""
        ends = np.cumsum(self.sizes(every_order)).astype(np.int64).tolist()
        for counts, (start, end) in zip(self.counts, itertools.pairwise([0, *ends]), strict=True):
            if times is None or times[start:end].any():
                rows = _orderings(counts) if every_order else iter([_sorted(counts)])
                for index, row in enumerate(rows, start):
                    yield from itertools.repeat(row, 1 if times is None else times[index])

    def draw(self, rng: np.random.Generator, size: int) -> Rows:
        """Samples from the law, given that they fall in these strata."""
        return self[rng.choice(len(self), size, p=normalised(self.log_mass))].shuffled(rng)

    def shuffled(self, rng: np.random.Generator) -> Rows:
        """One sample of each stratum, in a random order."""
        return rng.permuted(np.array([_sorted(counts) for counts in self.counts]), axis=1)


def log_sum(logs: Any) -> float:
    top = float(np.max(logs, initial=-math.inf))
    return top + math.log(np.exp(logs - top).sum()) if math.isfinite(top) else top


def normalised(logs: NDArray[np.float64]) -> NDArray[np.float64]:
    weights = np.exp(logs - logs.max())
    return weights / weights.sum()


def mass_rounding(law: Finite, n: int, log_mass: Any) -> Any:
    """The relative error of a computed probability of this size.

    It is a sum of logarithms, each good to its last digits. And a weight that was not typed as a short
    decimal may have come from a subtraction such as 1 - p, which costs a small weight some of its digits.
    """
    epsilon = sys.float_info.epsilon
    computed = [weight for weight in law.weights.tolist() if float(f"{weight:.12g}") != weight]
    of_weights = min(n, 16) * min(epsilon / min(computed, default=math.inf), 1e-10)
    return 8 * epsilon * (math.lgamma(n + 1) + n + 32 + np.abs(log_mass)) + of_weights


def stratify(law: Finite, n: int, log_negligible: float) -> Strata | None:
    """All strata with more than a negligible mass, heaviest first; None if they are too many to list."""
    size = len(law.weights)
    if size > MOST_ATOMS or n >= MOST_CELLS:
        return None
    if size > FEW_ATOMS and size * math.comb(n + size - 1, n) > MOST_CELLS:
        return None
    log_factorial = np.fromiter(map(math.lgamma, range(1, n + 2)), float)
    counts, log_mass, log_dropped = np.zeros((1, 0), np.int64), np.zeros(1), -math.inf
    take = np.arange(n + 1)
    for atom, weight in enumerate(law.weights[:-1].tolist()):  # its count is binomial, given the earlier ones
        if len(counts) * (n + 1) > MOST_CELLS:
            return None
        later = float(law.weights[atom + 1 :].sum())
        left = n - counts.sum(axis=1, keepdims=True)
        rest = np.maximum(left - take, 0)
        log = log_mass[:, None] + log_factorial[left] - log_factorial[take] - log_factorial[rest]
        log += take * _log_share(weight, later) + rest * _log_share(later, weight)
        log = np.where(take <= left, np.minimum(log, 0), -math.inf)
        log_dropped = float(np.logaddexp(log_dropped, log_sum(log[log <= log_negligible])))
        parent, count = np.nonzero(log > log_negligible)
        if len(parent) * (atom + 2) > 4 * MOST_CELLS:
            return None
        counts, log_mass = np.column_stack([counts[parent], count]), log[parent, count]
    counts = np.column_stack([counts, n - counts.sum(axis=1)])
    log_orderings = log_factorial[n] - log_factorial[counts].sum(axis=1)
    return Strata(counts, log_mass, log_orderings, log_dropped)[np.argsort(-log_mass, kind="stable")]


def _log_share(part: float, other: float) -> float:
    """log(part / (part + other)), to its last digits."""
    return -math.log1p(other / part) if other < part else math.log(part) - math.log(part + other)


def _sorted(counts: NDArray[np.int64]) -> Rows:
    return np.repeat(np.arange(len(counts), dtype=np.uint8), counts)


def _orderings(counts: NDArray[np.int64]) -> Iterator[Rows]:
    common, *rare = np.argsort(-counts, kind="stable")

    def place(row: Rows, atoms: list[int]) -> Iterator[Rows]:
        if not atoms:
            yield row
            return
        for places in itertools.combinations(np.flatnonzero(row == common).tolist(), counts[atoms[0]]):
            filled = row.copy()
            filled[list(places)] = atoms[0]
            yield from place(filled, atoms[1:])

    return place(np.full(counts.sum(), common, np.uint8), [atom for atom in rare if counts[atom]])
