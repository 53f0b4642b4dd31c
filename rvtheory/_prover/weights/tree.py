"""The simplex of laws, cut into ever smaller cells, each with a bound on its failure probability."""

import itertools
from fractions import Fraction
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from rvtheory._certificates.cells import HALF, Cell
from rvtheory._certificates.terms import Undecided
from rvtheory._prover.weights.floats import Floats, Landscape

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
        roots = np.sqrt(self.corners)
        edges = sorted(
            itertools.combinations(range(len(roots)), 2),
            key=lambda e: -((roots[e[0]] - roots[e[1]]) ** 2).sum(),
        )
        rungs = self.land.rungs(self.corners)
        if len(self.land.squares) == 1 and not self.land.statement.safe.term.names & {"variance", "sigma"}:
            margins = self.land.margins(self.corners, rungs)[0]
            likely = self.land.raised_masses(self.corners).max(axis=0) > NEGLIGIBLE * self.land.allowed
            crossing = (
                likely
                & (margins.min(axis=0) < -self.land.rounding)
                & (margins.max(axis=0) > self.land.rounding)
            )
            for i, j in edges if crossing.any() else ():
                if share := self._breakpoint(i, j, rungs, np.where(crossing, margins, 0)):
                    return i, j, share
        return *edges[0], HALF

    @cached_property
    def halves(self) -> list["Node"]:
        return [Node(self.land, half, self.clear) for half in self.cell.halves(*self.cut)]

    def _breakpoint(self, i: int, j: int, rungs: slice, margins: Floats) -> Fraction | None:
        """The place nearest the middle of an edge where a margin that is linear along it changes sign."""
        land, statement = self.land, self.land.statement
        ends = margins[[i, j]]
        samples = np.flatnonzero((ends.min(axis=0) < -land.rounding) & (ends.max(axis=0) > land.rounding))
        shares = ends[0, samples] / (ends[0, samples] - ends[1, samples])
        # On more than two atoms each such cut adds digits to the corners, so it waits until few are left.
        if not len(samples) or (len(self.corners) > 2 and len(np.unique(shares.round(6))) > 1):
            return None
        nearest = np.argmin(np.abs(shares - 0.5))
        sample, law = (
            int(samples[nearest]),
            self.corners[i] + shares[nearest] * (self.corners[j] - self.corners[i]),
        )
        if not abs(land.margins(law[None], rungs)[0, 0, sample]) <= land.rounding[sample]:
            return None
        try:
            lows = self.cell.bounds(statement.safe.term, statement.values(rungs.start, sample)).low
        except Undecided:
            return None
        return lows[i] / (lows[i] - lows[j]) if len(lows) > 1 and lows[i] * lows[j] < 0 else None

    def _broken_assumption(self) -> int | None:
        facts = self.land.statement.assumptions
        unmet = np.flatnonzero(~self.land.admitted(self.corners).any(axis=1)).tolist() if facts else []
        return next((index for index in unmet if self.cell.breaks(facts[index])), None)
