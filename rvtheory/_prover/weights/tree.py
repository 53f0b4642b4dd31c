"""The simplex of laws, cut into ever smaller cells, each with a bound on its failure probability."""

import itertools
from fractions import Fraction
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from rvtheory._certificates.cells import HALF, Cell
from rvtheory._certificates.terms import Undecided
from rvtheory._prover.weights.floats import Landscape

Samples = NDArray[np.bool_]
# Samples this much less likely than the allowed failure are not worth exact arithmetic, or a cut.
NEGLIGIBLE = 1e-14
# Floats cannot tell the laws in a narrower cell apart.
NARROWEST = 1e-12


class Node:
    """`clear` samples are safe on the cell by more than rounding, and `close` ones by floats only just."""

    def __init__(self, land: Landscape, cell: Cell, inherited: Samples | None = None) -> None:
        self.land, self.cell = land, cell
        self.corners = np.array(cell.corners, dtype=float)
        self.outside = self._broken_assumption()
        masses = land.raised_masses(self.corners)
        least = land.margins(self.corners, land.rungs(self.corners)).min(axis=(0, 1))
        clear, safe = least > land.rounding, least >= -land.rounding
        inherited = np.zeros_like(clear) if inherited is None else inherited
        if not land.concave:  # the corners say nothing of the inside
            likely = masses.max(axis=0) > NEGLIGIBLE * land.allowed
            clear = safe = self.confirmed(safe & likely & ~inherited)
        clear, safe = clear | inherited, safe | inherited
        self._masks = np.packbits([clear, safe & ~clear], axis=1)
        self.bound = (
            0.0 if self.outside is not None else float((masses @ ~(clear if land.strict else safe)).max())
        )

    @property
    def clear(self) -> Samples:
        return np.unpackbits(self._masks[0], count=len(self.land.rounding)).view(bool)

    @property
    def close(self) -> Samples:
        return np.unpackbits(self._masks[1], count=len(self.land.rounding)).view(bool)

    @property
    def divisible(self) -> bool:
        return bool(np.ptp(self.corners, axis=0).max() > NARROWEST)

    def confirmed(self, samples: Samples) -> Samples:
        """Those of the samples that exact arithmetic shows to be safe."""
        statement, found = self.land.statement, samples.copy()
        rungs = statement.rungs(self.cell)
        found[samples] = [
            statement.is_safe(self.cell, sample, rungs) for sample in np.flatnonzero(samples).tolist()
        ]
        return found

    @cached_property
    def cut(self) -> tuple[int, int, Fraction]:
        """Exactly where a sample starts to fail, as halving never parts two that tie; or the middle."""
        if exact := self._breakpoint():
            return exact
        roots = np.sqrt(self.corners)  # in these coordinates a step changes the law about equally everywhere
        edges = itertools.combinations(range(len(roots)), 2)
        return *max(edges, key=lambda edge: ((roots[edge[0]] - roots[edge[1]]) ** 2).sum()), HALF

    @cached_property
    def halves(self) -> list["Node"]:
        return [Node(self.land, half, self.clear) for half in self.cell.halves(*self.cut)]

    def _breakpoint(self) -> tuple[int, int, Fraction] | None:
        """Where a margin that is linear in the mean changes sign, as near the middle as may be."""
        land, statement, only = self.land, self.land.statement, slice(0, 1)
        if statement.ladder or statement.safe.term.names & {"variance", "sigma"}:
            return None
        means = self.corners @ land.atoms
        i, j = sorted([int(np.argmin(means)), int(np.argmax(means))])
        ends = land.margins(self.corners[[i, j]], only)[0]
        likely = land.raised_masses(self.corners).max(axis=0) > NEGLIGIBLE * land.allowed
        crossing = (ends.min(axis=0) < -land.rounding) & (ends.max(axis=0) > land.rounding)
        samples = np.flatnonzero(likely & crossing)
        shares = ends[0, samples] / (ends[0, samples] - ends[1, samples])
        # On more than two atoms each such cut adds digits to the corners, so it waits until one is left.
        if not len(samples) or (len(self.corners) > 2 and np.ptp(shares) > 1e-6):
            return None
        nearest = np.argmin(np.abs(shares - 0.5))
        sample = int(samples[nearest])
        law = self.corners[i] + shares[nearest] * (self.corners[j] - self.corners[i])
        if not abs(land.margins(law[None], only)[0, 0, sample]) <= land.rounding[sample]:
            return None
        try:
            lows = self.cell.bounds(statement.safe.term, statement.values(0, sample)).low
        except Undecided:
            return None
        return (i, j, lows[i] / (lows[i] - lows[j])) if len(lows) > 1 and lows[i] * lows[j] < 0 else None

    def _broken_assumption(self) -> int | None:
        facts = self.land.statement.assumptions
        unmet = np.flatnonzero(~self.land.admitted(self.corners).any(axis=1)).tolist() if facts else []
        return next((index for index in unmet if self.cell.breaks(facts[index])), None)
