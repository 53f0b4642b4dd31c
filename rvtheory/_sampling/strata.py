"""The samples of a finite law, grouped by how often each atom occurs."""

import itertools
import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from rvtheory._model.laws import Finite

MOST_ATOMS = 32
MOST_CELLS = 4_000_000

Rows = NDArray[np.uint8]  # each row a sample, as indices of atoms


@dataclass(frozen=True)
class Strata:
    """Count vectors with their probabilities and numbers of orderings; `dropped` is the rest of the mass."""

    counts: NDArray[np.int64]
    mass: NDArray[np.float64]
    orderings: NDArray[np.float64]
    dropped: float

    def __len__(self) -> int:
        return len(self.mass)

    def __getitem__(self, index: slice | NDArray[np.intp]) -> "Strata":
        return Strata(self.counts[index], self.mass[index], self.orderings[index], self.dropped)

    def samples(self, every_order: bool) -> Iterator[tuple[Rows, float]]:
        """Each sample with its probability; or one sample for each stratum, with the stratum's."""
        for counts, mass, orderings in zip(self.counts, self.mass, self.orderings, strict=True):
            if every_order:
                yield from ((row, mass / orderings) for row in _orderings(counts))
            else:
                yield _sorted(counts), mass

    def draw(self, rng: np.random.Generator, size: int) -> Rows:
        """Samples from the law, given that they fall in these strata."""
        return self[rng.choice(len(self), size, p=self.mass / self.mass.sum())].shuffled(rng)

    def shuffled(self, rng: np.random.Generator) -> Rows:
        """One sample of each stratum, in a random order."""
        return rng.permuted(np.array([_sorted(counts) for counts in self.counts]), axis=1)


def mass_rounding(n: int) -> float:
    """The relative error of the strata's probabilities, which come from differences of log-factorials."""
    return max(1e-9, 8 * math.ulp(math.lgamma(n + 1)))


def stratify(law: Finite, n: int, negligible: float) -> Strata | None:
    """All strata with more than `negligible` mass, heaviest first; None if they are too many to list."""
    if len(law.weights) > MOST_ATOMS or n >= MOST_CELLS:
        return None
    log_factorial = np.fromiter(map(math.lgamma, range(1, n + 2)), float)
    counts, log_mass, dropped = np.zeros((1, 0), np.int64), np.zeros(1), 0.0
    take = np.arange(n + 1)
    for atom, weight in enumerate(law.weights[:-1]):  # its count is binomial, given the earlier ones
        if len(counts) * (n + 1) > MOST_CELLS:
            return None
        later = law.weights[atom + 1 :].sum()
        left = n - counts.sum(axis=1, keepdims=True)
        rest = np.maximum(left - take, 0)
        log = log_mass[:, None] + log_factorial[left] - log_factorial[take] - log_factorial[rest]
        log += -take * math.log1p(later / weight) - rest * math.log1p(weight / later)
        mass = np.where(take <= left, np.exp(np.minimum(log, 0)), 0)
        dropped += float(mass[mass <= negligible].sum())
        parent, count = np.nonzero(mass > negligible)
        counts, log_mass = np.column_stack([counts[parent], count]), log[parent, count]
    counts = np.column_stack([counts, n - counts.sum(axis=1)])
    orderings = np.rint(np.exp(np.minimum(log_factorial[n] - log_factorial[counts].sum(axis=1), 200)))
    return Strata(counts, np.exp(log_mass), orderings, dropped)[np.argsort(-log_mass, kind="stable")]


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
