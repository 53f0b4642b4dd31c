"""Finding a quantity's expectation: by enumeration, or by a confidence sequence."""

import math
import sys
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

import numpy as np
import sympy as sp

from rvtheory._base.doubles import out_of_range
from rvtheory._base.errors import Failed
from rvtheory._base.options import FALSE_SUPPORT
from rvtheory._model.case import Case
from rvtheory._model.laws import LIGHT_ATOMS, is_partial
from rvtheory._sampling import rounding
from rvtheory._sampling.confidence import GROUPS, trials_needed
from rvtheory._sampling.enumeration import (
    ERROR_SHARES,
    Enumerated,
    NotRepeatable,
    confirm,
    enumerate_samples,
    in_chunks,
    order_matters,
    strata_of,
)
from rvtheory._sampling.evidence import failing_input, place_of
from rvtheory._sampling.loops import Batch, Tally, accumulate
from rvtheory._sampling.means import Spread
from rvtheory._sampling.measure import BEYOND_DOUBLES, Floats
from rvtheory._sampling.slips import why_unsound
from rvtheory._sampling.strata import Strata, mass_rounding
from rvtheory._sampling.trials import Trial
from rvtheory._workers.bench import Bench

Interval = tuple[float, float]
# The trials on which a constant is fitted, or a mean estimated that has no limits.
FIT_TRIALS = 20_000
ESTIMATE_TRIALS = 1024
# A stated variance is tried on this many before a verdict rests on it.
VARIANCE_TRIALS = 4096
# The rounding error of a mean is measured on this many of its trials.
MEASURED = 32
LAST_DIGITS = 4 * sys.float_info.epsilon
DECLINED = "a subject gave no answer on some trial; return the number that such a trial should count as"


@dataclass(frozen=True)
class Average:
    """The evidence on an expectation, in units of exp(`log_unit`), against the values that are `allowed`.

    The interval `to_refute` is at the level of a refutation, and `to_support` at that of support.
    """

    allowed: Interval
    margin: float
    centre: float = math.nan
    to_refute: Interval = (-math.inf, math.inf)
    to_support: Interval = (-math.inf, math.inf)
    rounding: float = 0.0
    log_unit: int = 0
    exact: bool = False
    trials: int = 0
    needed: float | None = None
    values: dict[str, float] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)
    doubt: str | None = None  # why no verdict can be given

    @property
    def excess(self) -> float:
        """How far the expectation is shown to lie outside what is allowed."""
        return max(_minus(self.to_refute[0], self.allowed[1]), _minus(self.allowed[0], self.to_refute[1]))

    def room(self, margin: bool = True) -> float:
        """How far it is shown to lie inside."""
        (least, most), extra = (
            self.allowed,
            self.margin * abs(self.allowed[1]) if margin and self.margin else 0,
        )
        above = math.inf if least == -math.inf else self.to_support[0] - least
        return min(above, _minus(most, self.to_support[1])) + extra

    def refuted(self) -> bool:
        return self.excess > self.rounding

    def supported(self, margin: bool = True) -> bool:
        return not self.refuted() and self.room(margin) >= -self.rounding


def allowed_values(case: Case, log_unit: int = 0) -> Interval:
    claim = case.claim
    scaled = sp.Mul(claim.bound, sp.exp(-log_unit), evaluate=False) if log_unit else claim.bound
    bound = case.number("bound", scaled)
    return bound if claim.equals is not None else -bound if claim.two_sided else -math.inf, bound


def enumerable(case: Case, trial: Trial) -> Strata | None:
    """All the strata, if there are few enough samples in them."""
    strata = strata_of(case, trial, -math.inf)
    if strata is None or strata.sizes(order_matters(case)).sum() > case.options.budget(trial.cost) / 10:
        return None
    return strata


def find_average(case: Case, bench: Bench, trial: Trial, spread: Spread, budget: int) -> Average:
    inspect = partial(_hold_to_range, bench, spread)
    if (strata := enumerable(case, trial)) is None:
        return _sampled(case, bench, trial, spread, budget, inspect, 1)
    try:
        return _enumerated(case, bench, trial, spread, enumerate_samples(case, bench, trial, strata, inspect))
    except NotRepeatable as error:
        found = _sampled(case, bench, trial, spread, budget, inspect, ERROR_SHARES)
        return replace(found, notes=[*error.notes, *found.notes])


def _hold_to_range(bench: Bench, spread: Spread, batch: Batch) -> None:
    quantity, slack = batch.quantity, 1e-9 * (spread.high - spread.low if math.isfinite(spread.width) else 0)
    nearest = np.clip(quantity, spread.low, spread.high)
    with np.errstate(invalid="ignore"):
        gap = np.where(np.abs(quantity - nearest) > slack, np.abs(quantity - nearest), 0)
    if (outside := (gap > 0) & ~rounding.is_rounding(batch, gap, nearest)).any():
        row = int(np.argmax(outside))
        shown = failing_input(batch.case, bench, batch.trial, place_of(batch, outside))
        message = f"the quantity was {quantity[row].item()!r}, outside ({spread.low:g}, {spread.high:g})"
        raise Failed(message, shown, trials=row + 1)


def _why_unusable(quantity: Floats, bound: float) -> str | None:
    if np.isnan(quantity).any():
        return DECLINED
    return BEYOND_DOUBLES if out_of_range(np.abs(quantity), abs(bound)).any() else None


def _enumerated(case: Case, bench: Bench, trial: Trial, spread: Spread, found: Enumerated) -> Average:
    """An infinite value may be an overflow, so all that is known of it is that it is beyond every double."""
    size, margin, most = len(found.log_mass), case.claim.margin or 0.0, sys.float_info.max / 2
    if unusable := _why_unusable(found.quantity, allowed_values(case)[1]):
        return Average(allowed_values(case), margin, exact=True, trials=size, doubt=unusable)
    if is_partial(trial.law) and np.abs(found.quantity).max() > 1e200:
        return Average(allowed_values(case), margin, exact=True, trials=size, doubt=LIGHT_ATOMS)
    quantity = np.clip(found.quantity, -most, most)
    with np.errstate(divide="ignore"):
        logs = found.log_mass + np.log(np.abs(quantity))
    unit = math.floor(logs.max()) if -math.inf < logs.max() < -600 else 0
    light = (found.log_mass < -600) | bool(unit)
    terms = np.where(light, np.sign(quantity) * np.exp(logs - unit), np.exp(found.log_mass) * quantity)
    mean, error = _sum_about_the_median(trial, found, terms, quantity, unit)
    limits = (
        -math.inf if (found.quantity < -most).any() else mean,
        math.inf if (found.quantity > most).any() else mean,
    )
    centre = mean if limits[0] == limits[1] else sum(limits)
    average = Average(allowed_values(case, unit), margin, centre, limits, limits, error, unit, True, size)
    # Rare large values, as of an exponential, can put the mean far above the usual value.
    scale, shown = max(rounding.scale(trial, quantity), abs(mean)), True
    if average.refuted() and not unit and average.excess <= rounding.reach(scale, mean):
        # The samples that add most to the mean stand for all.
        top = np.sort(np.argsort(-np.abs(terms), kind="stable")[:MEASURED])
        rows = in_chunks(trial, len(top), iter(found.rows(top)))
        gaps = average.excess * np.abs(quantity[top]) / (np.abs(terms).sum() or 1)
        each, shown = _measured_rounding(case, bench, trial, len(top), gaps, rows)
        share = np.abs(terms[top]).sum() / np.abs(terms).sum() if terms.any() else 1
        average = replace(average, rounding=error + float(np.exp(found.log_mass[top]) @ each) / share)
    average = replace(average, doubt=None if unit else _rounding_doubt(average, scale, shown))
    # Where large terms cancel, the most that the masses may be off can be all of the mean.
    visible = max(rounding.PLAIN, rounding.CLOSE * abs(mean), LAST_DIGITS * np.abs(terms).sum())
    if visible < average.excess <= error and not unit:
        average = replace(average, doubt=rounding.doubt(average.excess))
    if not (average.refuted() or average.supported()):
        doubt = "the quantity is infinite on some sample, which may be an overflow; return it in a safer form"
        average = replace(average, doubt=doubt)
    # Within a range, one sample moves the mean by at most its width. Without one, the large terms matter.
    bounded = math.isfinite(spread.width) and not unit
    spare = (average.excess if average.refuted() else average.room()) / spread.width if bounded else 0
    log_weights = found.log_mass if bounded else np.logaddexp(logs - logs.max(initial=-1e300), found.log_mass)
    level = (case.options.alpha if average.refuted() else FALSE_SUPPORT) / ERROR_SHARES
    repeats, notes = confirm(case, bench, trial, found, log_weights, spare, level)
    return replace(average, values={"repeats": repeats}, notes=notes)


def _sum_about_the_median(
    trial: Trial, found: Enumerated, terms: Floats, quantity: Floats, unit: int
) -> tuple[float, float]:
    """The mean and its rounding error. The masses sum to 1, so their errors need not touch an offset."""
    shares, mass = mass_rounding(trial.law, trial.n, found.log_mass + unit), np.exp(found.log_mass)
    median = 0.0 if unit else float(np.quantile(quantity, 0.5, weights=mass, method="inverted_cdf"))
    about = terms - mass * median
    error = shares @ np.abs(about) + LAST_DIGITS * abs(median)
    return math.fsum([median, *about]), float(error)


def _sampled(
    case: Case,
    bench: Bench,
    trial: Trial,
    spread: Spread,
    budget: int,
    inspect: Callable[[Batch], None],
    error_shares: int,
) -> Average:
    start = Average(allowed_values(case), case.claim.margin or 0.0)
    alpha, beta = case.options.alpha / error_shares, FALSE_SUPPORT / error_shares
    sides = 1 if start.allowed[0] == -math.inf else 2
    limitless = math.isinf(spread.width) and spread.end is None and not spread.by_variance

    def add(tally: Tally, batch: Batch) -> Tally:
        inspect(batch)
        if np.isinf(batch.quantity).any():
            row = int(np.argmax(np.isinf(batch.quantity)))
            return {"doubt": f"the quantity was {batch.quantity[row]:g} on a trial, which may be an overflow"}
        if unusable := _why_unusable(batch.quantity, start.allowed[1]):
            return {"doubt": unusable}
        return spread.add(tally, batch.quantity) | {"size_of_x": max(tally["size_of_x"], batch.size_of_x)}

    def so_far(tally: Tally, scale: float = 1) -> Average:
        centre = spread.centre(tally)
        to_refute, to_support = (spread.interval(tally, e, sides, scale) for e in (alpha, beta))
        error = rounding.SAFETY * rounding.relative_error(tally["trials"] // GROUPS) * abs(centre)
        return Average(
            start.allowed, start.margin, centre, to_refute, to_support, error, trials=tally["trials"]
        )

    def decided(tally: Tally, scale: float = 1) -> bool:
        average = so_far(tally, scale)
        return average.refuted() or average.supported()

    def settled(tally: Tally) -> bool:
        if tally["doubt"] or case.options.trials is not None or case.unspecified:
            return bool(tally["doubt"])
        if spread.by_variance and tally["trials"] < VARIANCE_TRIALS:
            return False
        # With only a least value it can never be supported, so it goes on only while it looks false.
        hopeless = (
            spread.end == spread.low
            and tally["trials"] >= FIT_TRIALS
            and spread.centre(tally) <= spread.target
        )
        # A margin is relative, so it earns no more trials for a mean of 0.
        tight = start.allowed == (0, 0) and tally["trials"] >= case.options.budget(trial.cost)
        return decided(tally) or (hopeless and sides == 1) or tight

    budget = min(budget, ESTIMATE_TRIALS if limitless else FIT_TRIALS if case.unspecified else budget)
    first = spread.start() | {"doubt": None, "size_of_x": 0.0}
    tally = accumulate(case, bench, trial, case.options.trials or budget, first, add, settled)
    if tally["doubt"]:
        return replace(start, trials=tally["trials"], doubt=tally["doubt"])
    average, doubt = so_far(tally), why_unsound(case, bench, trial, tally["early"])
    if (least := spread.least_variance(tally, alpha)) > spread.variance:
        doubt = (
            f"the quantity's variance is at least {least:.4g}, not {spread.variance:.4g}; correct variance="
        )
    size = rounding.scale(trial, np.concatenate(tally["early"]), tally["size_of_x"])
    varies = np.ptp(np.concatenate(tally["early"])) > 2 * rounding.SAFETY * average.rounding
    if average.supported() and average.room() < 0 and varies:  # the sums lose what single values still show
        doubt = doubt or rounding.doubt(-average.room())
    shown = True
    if average.refuted() and average.excess <= rounding.reach(size, average.centre):
        each, shown = _measured_rounding(
            case, bench, trial, MEASURED, np.full(MEASURED, average.excess), None
        )
        average = replace(average, rounding=average.rounding + float(each.mean()))
    needed = None if decided(tally) else trials_needed(lambda n: decided(tally, n / tally["trials"]))
    notes = [f"assumes that the variance is at most {spread.variance:.4g}"] if spread.by_variance else []
    return replace(average, needed=needed, notes=notes, doubt=doubt or _rounding_doubt(average, size, shown))


def _rounding_doubt(average: Average, size: float, shown: bool) -> str | None:
    """Support is withheld if it needs more rounding than is plausible, or any that could not be `shown`."""
    gap = max(average.excess, -average.room())
    if not average.supported() or gap <= 0:
        return None
    visible = gap > max(rounding.PLAIN, rounding.ORDINARY * size)  # as a bias would be
    plausible = shown and not visible and rounding.is_plausible(average.allowed[1], gap, size)
    return None if plausible else rounding.doubt(gap)


def _measured_rounding(
    case: Case, bench: Bench, trial: Trial, total: int, gaps: Floats, rows: Any
) -> tuple[Floats, bool]:
    """The most that each trial's error may be, and whether any of it is shown."""

    def add(tally: Tally, batch: Batch) -> Tally:
        trials = np.arange(batch.chunk.size)
        each, sure, _ = rounding.allowance(batch, trials, gaps[tally["trials"] + trials], 0)
        return {"each": np.concatenate([tally["each"], each]), "shown": tally["shown"] or bool(sure.any())}

    start = {"each": np.zeros(0), "shown": False}
    tally = accumulate(case, bench, trial, total, start, add, stage="rounding", rows=rows)
    return np.asarray(tally["each"]), tally["shown"]


def _minus(a: float, b: float) -> float:
    return 0.0 if a == b else a - b
