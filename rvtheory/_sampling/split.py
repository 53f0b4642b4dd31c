"""Which strata of a finite law to enumerate, and which to sample."""

import math

import numpy as np

from rvtheory._model import names
from rvtheory._model.case import Case
from rvtheory._model.laws import Finite
from rvtheory._sampling.enumeration import order_matters, strata_of
from rvtheory._sampling.strata import Strata, log_sum
from rvtheory._sampling.tail import Limit
from rvtheory._sampling.trials import Trial

# With no failure, support takes about this many trials divided by the allowed rate.
SUPPORT_TRIALS = 17
# No budget allows this many trials.
OUT_OF_REACH = 1e18
# Strata lighter than this share of the limit are not listed. They count against support.
NEGLIGIBLE = 1e-14


def split_strata(case: Case, trial: Trial, limit: Limit) -> tuple[Strata, int] | None:
    """The strata, and how many of the first to enumerate; None where enumeration would not help.

    The split leaves the least work in all, but whatever is cheap is enumerated anyway. It is 0 where only
    enumerating them all would help.
    """
    strata = strata_of(case, trial, limit.log_rare + math.log(NEGLIGIBLE))
    if strata is None:
        return None
    ordered = order_matters(case)
    if ordered:
        strata = strata[np.argsort(strata.log_orderings - strata.log_mass, kind="stable")]
    work = np.concatenate([[0], np.cumsum(strata.sizes(ordered))])
    log_rest = np.logaddexp.accumulate(strata.log_mass[::-1])[::-1]
    sampling = SUPPORT_TRIALS * np.exp(np.minimum(log_rest - limit.log_rare, 700))
    total = np.where(work <= case.options.budget(trial.cost), work + np.append(sampling, 0), np.inf)
    best = int(np.argmin(total)) if total.min() < OUT_OF_REACH else 0
    cheap = min(1100 if ordered else 6000, 1e7 / trial.cost)
    split = max(best, int(np.searchsorted(work, cheap, side="right")) - 1)
    if split < len(strata) and log_rest[split] > math.log(0.99):
        return (strata, 0) if total[-1] < math.inf else None
    return strata, split


def why_not_enumerated(case: Case, trial: Trial, limit: Limit) -> str:
    """For a check that sampling could not decide."""
    if names.SAMPLE not in trial.asks or not isinstance(trial.law, Finite):
        return "only the samples x of a finite law can be enumerated"
    if case.options.trials is not None:
        return "without --trials it may be enumerated"
    if (strata := strata_of(case, trial, limit.log_rare + math.log(NEGLIGIBLE))) is None:
        return "the law has too many likely samples to enumerate"
    ordered, budget = order_matters(case), case.options.budget(trial.cost)
    if strata.sizes(ordered).sum() <= budget:
        return "code that is random cannot be enumerated"
    if not ordered:
        return f"to enumerate it takes {len(strata):,} samples, and this profile allows {budget:,}"
    return (
        f"to enumerate it takes about 1e{log_sum(strata.log_orderings) / math.log(10):.0f} samples, since "
        f"the code may mind their order ({len(strata):,} would do with ignores_order=True)"
    )
