"""Which trials exceed their bound, and by what share."""

import math
from dataclasses import dataclass

import numpy as np

from rvtheory._model.claim import Claim
from rvtheory._sampling.loops import Batch
from rvtheory._sampling.measure import Floats
from rvtheory._sampling.rounding import Flags, ties


@dataclass(frozen=True)
class Outcomes:
    """For each trial, whether it exceeds its bound: with rounding error allowed for, and as computed.

    `wary` allows only for what is clearly rounding. A verdict stands if it holds that way too.
    """

    exceeds: Flags
    wary: Flags
    as_computed: Flags
    forgiven: float  # the largest difference that was put down to rounding


def exceeds(claim: Claim, quantity: Floats, bound: Floats) -> Flags:
    """As computed. A trial with no answer counts against the claim."""
    above = quantity >= bound if claim.strict else quantity > bound
    return np.where(np.isnan(quantity) | np.isnan(bound), claim.at_least is None, above)


def outcomes(batch: Batch, among: Flags | bool = True) -> Outcomes:
    """A quantity that may equal its bound but for rounding does equal it. Only trials `among` are asked."""
    claim = batch.case.claim
    computed = exceeds(claim, batch.quantity, batch.bound)
    with np.errstate(all="ignore"):
        gap = np.where(among, (batch.quantity - batch.bound) * (-1 if claim.strict else 1), 0)
    tied, clear = ties(batch, gap, batch.bound)
    return Outcomes(computed ^ tied, computed ^ clear, computed, float(gap[tied].max(initial=0)))


def shares(quantity: Floats, bound: Floats, over: Flags) -> Floats:
    """The share of the bound that each trial used: above 1 just where it is `over`; 0 or ∞ if it has none."""
    with np.errstate(all="ignore"):
        usable = (bound > 0) & np.isfinite(bound) & ~np.isnan(quantity)
        share = np.where(usable, quantity / bound, np.where(over, math.inf, 0))
    return np.where(over, np.maximum(share, np.nextafter(1, 2)), np.clip(share, 0, 1))
