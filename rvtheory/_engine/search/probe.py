"""A running guess at how near one candidate comes to breaking its claim. It is never a verdict."""

import math
from typing import cast

import numpy as np

from rvtheory._kinds.kind import kind_of
from rvtheory._kinds.sampled import Sampled
from rvtheory._model.case import Case
from rvtheory._model.laws import Finite
from rvtheory._sampling.enumeration import strata_of
from rvtheory._sampling.measure import fixed_bound, measure
from rvtheory._sampling.pieces import on_draws, on_rows
from rvtheory._sampling.strata import Strata
from rvtheory._sampling.trials import CHUNK_NUMBERS, Trial

MOST_STRATA = 64
# A trial of more numbers than this counts as several.
NUMBERS_PER_TRIAL = 1000
# Outcomes are taken to vary by at least this share of the limit, so that exact ones can be ranked too.
LEAST_SPREAD = 0.1
# Outcomes that have not varied within their strata in this many trials are taken to be exact.
TRIALS_TO_SETTLE = 256
TINY = 1e-300


class Probe:
    """The trials made so far on a case. A law with few likely samples is stratified."""

    def __init__(self, case: Case) -> None:
        self.kind = cast(Sampled, kind_of(case.claim))
        self.trial = cast(Trial, self.kind.trial(case))
        self.case, self.bound = case, fixed_bound(case)
        self.strata = _few_strata(case, self.trial)
        self.mass = np.ones(1) if self.strata is None else self.strata.mass / self.strata.mass.sum()
        self.counts, self.sums, self.squares, self.first = np.zeros((4, len(self.mass)))
        self.weight = max(1.0, self.trial.cost / NUMBERS_PER_TRIAL)
        self.trials = 0
        self.limits = (-math.inf, math.inf)
        self.guide = 0.0  # the kind's own score, which tells candidates apart before any of them fails
        self.failed = False  # outright, as when the subject raises

    def run(self, trials: int, rng: np.random.Generator) -> None:
        """Make about this many more trials, on random numbers that no other call uses."""
        shares = np.sqrt(self.mass) / np.sqrt(self.mass).sum()
        counts = np.ceil(trials * shares).astype(int)
        stratum = np.repeat(np.arange(len(counts)), counts)
        parts = []
        for part in np.array_split(
            stratum, min(len(stratum), 1 + len(stratum) * self.trial.cost // CHUNK_NUMBERS)
        ):
            chunk = int(rng.integers(2**32, 2**62))
            if self.strata is None:
                [outputs] = on_draws(self.trial, (chunk, len(part)))
            else:
                outputs = on_rows(self.trial, chunk, self.strata[part].shuffled(rng))
            terms, *limits = self.kind.as_mean(self.case, outputs)
            parts.append((terms, *measure(self.case, outputs, self.bound)))
        terms, quantity, bound = map(np.concatenate, zip(*parts, strict=True))
        terms = np.clip(terms, -1e100, 1e100)
        if not self.trials:
            self.first = terms[np.cumsum(counts) - 1]
        centred = terms - self.first[stratum]  # so that equal outcomes have a variance of exactly 0
        self.counts += counts
        self.sums += np.bincount(stratum, centred)
        self.squares += np.bincount(stratum, centred**2)
        self.limits = (limits[0], limits[1])
        self.trials += len(stratum)
        score = self.kind.score(self.case, quantity, bound, (self.mass / counts)[stratum])
        self.guide += (min(score, 1.0) - self.guide) * len(stratum) / self.trials

    def _excess(self) -> tuple[float, float, float]:
        """How far the mean is beyond its nearer limit, that limit's size, and one trial's spread."""
        means = self.sums / self.counts
        mean = float(self.mass @ (self.first + means))
        variances = np.maximum(self.squares / self.counts - means**2, 0)
        spread = math.sqrt(self.trials * float(self.mass**2 @ (variances / self.counts)))
        low, high = self.limits
        excess, limit = max((mean - high, high), (low - mean, low))
        return excess, max(abs(limit) or max(spread, abs(excess)), TINY), spread

    @property
    def effect(self) -> float:
        """The excess in units of one trial's spread. A check needs about 50 / effect² trials to refute."""
        if self.failed:
            return math.inf
        excess, limit, spread = self._excess()
        return excess / max(spread, LEAST_SPREAD * limit)

    @property
    def exact(self) -> bool:
        """Whether more trials would teach nothing."""
        if self.failed or self.strata is None or self.trials < TRIALS_TO_SETTLE:
            return self.failed
        _, limit, spread = self._excess()
        return spread <= 1e-9 * limit

    @property
    def standard_errors(self) -> float:
        """By how many the claim seems to fail. A hair's breadth may be the strata that were left out."""
        return math.inf if self.exact and self.effect > 0.1 else self.effect * math.sqrt(self.trials)

    @property
    def promise(self) -> float:
        """Up to 1, how near it comes to failing; beyond, how easily the failure would be shown."""
        if self.effect > 1e-6:
            return 1 + self.effect
        excess, limit, _ = self._excess()
        return ((1 + excess / limit if limit > TINY else 0) + self.guide) / 2


def _few_strata(case: Case, trial: Trial) -> Strata | None:
    if not isinstance(trial.law, Finite):
        return None
    deviations = np.sqrt(trial.n * np.sort(trial.law.weights)[:-1])
    if np.log1p(6 * deviations).sum() > math.log(2 * MOST_STRATA):  # too many to be worth listing
        return None
    probability = case.claim.probability
    allowed = 1e-3 if probability is None else case.number("probability", probability)
    strata = strata_of(case, trial, math.log(max(allowed, TINY) * 1e-3))
    return strata[:MOST_STRATA] if strata is not None and strata.mass[:MOST_STRATA].sum() > 0.999 else None
