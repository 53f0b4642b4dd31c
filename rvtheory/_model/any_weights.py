"""Every law on some atoms, as one instance's law."""

from typing import Any, NoReturn

import numpy as np
from numpy.typing import ArrayLike, NDArray

from rvtheory._base.errors import UsageError
from rvtheory._model.laws import Finite, Sampler

RUNG = "rung"


def _refuse(*_: Any) -> NoReturn:
    raise UsageError("AnyWeights is every law at once, so only a high_probability claim can use it")


class AnyWeights(Sampler):
    """Every law on these `atoms`. A high-probability claim on it can be proved.

    The function must be deterministic and ignore the order of `x`. It never sees the law: it returns named
    outputs, which `quantity` and `bound` relate to `mean`, `variance` and `sigma`. Code that must be told σ
    is told `rung`, the least number of the `ladder` that is at least σ.
    """

    stands_for_many = True
    atoms: NDArray[np.float64]
    ladder: NDArray[np.float64] | None

    def __init__(self, atoms: ArrayLike, *, ladder: ArrayLike | None = None) -> None:
        points = np.unique(Finite(atoms).atoms, axis=0)
        if points.ndim != 1 or len(points) < 2:
            raise UsageError("AnyWeights needs a list of at least two different numbers, as in [0, 1]")
        rungs = None if ladder is None else np.unique(Finite(ladder).atoms)
        largest = (points[-1] - points[0]) / 2
        if rungs is not None and not (rungs[0] >= 0 and rungs[-1] >= largest):
            raise UsageError(
                f"the ladder runs from {rungs[0]:g} to {rungs[-1]:g}; it must not be negative, and must "
                f"reach {largest:g}, the largest σ on these atoms"
            )
        super().__init__(_refuse, low=points[0], high=points[-1])
        vars(self).update(atoms=points, ladder=rungs)

    def __repr__(self) -> str:
        ladder = "" if self.ladder is None else f", ladder=<{len(self.ladder)} rungs>"
        return f"AnyWeights({self.atoms.tolist()}{ladder})"
