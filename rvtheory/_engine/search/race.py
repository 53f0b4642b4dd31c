"""The search itself: heats of candidates, in which the best third goes on with three times the trials.

All budgets count candidates and trials, never seconds, so the outcome depends on the seed alone.
"""

import itertools
import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import NamedTuple

from rvtheory._base.errors import Failed, UsageError
from rvtheory._engine.checker import why_vacuous
from rvtheory._engine.search.moves import Moves
from rvtheory._engine.search.probe import TRIALS_TO_SETTLE, Probe
from rvtheory._engine.search.simpler import fair_coins, simplifications
from rvtheory._engine.search.space import Candidate, Space
from rvtheory._model.case import bind
from rvtheory._model.recipe import Recipe
from rvtheory._sampling.trials import generator, stream_key

# In standard errors: enough to stop looking, and enough to be worth a check at full length.
CONVINCING, SUSPECT = 4.5, 3.0
LEADERS = 4
# A find is shrunk while it keeps this share of its effect, or this much effect (15% past an exact limit).
KEPT_SHARE, AMPLE_EFFECT = 0.7, 1.5


class Effort(NamedTuple):
    entrants: int  # the new candidates in each heat
    heats: tuple[int, ...]  # the trials that each of them starts with
    shrinking: int  # the most trials spent on simplifying a find


@dataclass(frozen=True)
class Findings:
    suspects: list[Candidate]  # those that seem to fail, the simplest first
    tightest: Candidate | None
    candidates: int
    trials: int
    passed_over: int  # outside the assumptions, vacuous, or refused by the claim
    refusal: str  # the first refusal


def search(starts: list[tuple[Recipe, Space]], effort: Effort) -> Findings:
    """A task for a worker."""
    return _Race(starts, effort).run()


class _Race:
    def __init__(self, starts: list[tuple[Recipe, Space]], effort: Effort) -> None:
        self.recipes = [replace(r, options=replace(r.options, trials=None)) for r, _ in starts]
        self.effort = effort
        first = self.recipes[0]
        self.rng = generator(stream_key(first.options.seed, first.claim.name, "search"), 0)
        self.moves = [Moves(i, bind(recipe), space, self.rng) for i, (recipe, space) in enumerate(starts)]
        self.probes: dict[str, Probe | None] = {}  # by a candidate's key; None: passed over
        self.spent = 0.0
        self.trials = 0
        self.refusal = ""
        self.hung = False

    def run(self) -> Findings:
        leaders: list[Candidate] = []
        for trials in self.effort.heats:
            leaders = self.heat(leaders, trials)
            if leaders and self.convinces(leaders[0]):
                break
        suspects = [c for c in leaders if self.probe(c).standard_errors >= SUSPECT][:2]
        if leaders and self.convinces(leaders[0]):
            suspects = [self.shrunk(leaders[0]), leaders[0]]
        suspects = list({candidate.key: candidate for candidate in suspects}.values())
        others = [c for c in leaders if c.key not in {suspect.key for suspect in suspects}]
        passed_over = sum(probe is None for probe in self.probes.values())
        tried = len(self.probes) - passed_over
        return Findings(suspects, next(iter(others), None), tried, self.trials, passed_over, self.refusal)

    def heat(self, leaders: list[Candidate], trials: int) -> list[Candidate]:
        """The new leaders, best first. A convincing candidate ends the heat at once."""
        field: list[Candidate] = []
        for candidate in itertools.islice(self.newcomers(leaders), 8 * self.effort.entrants):
            if candidate.key not in self.probes and self.enter(candidate) and self.advance(candidate, trials):
                if self.convinces(candidate):
                    return [candidate, *leaders]
                field.append(candidate)
            if len(field) == self.effort.entrants:
                break
        # Where there are few candidates to be had, each gets the trials that the others would have had.
        trials *= max(1, self.effort.entrants // max(len(field) + len(leaders), 1) // 3)
        field, behind = field + leaders, list[Candidate]()
        while True:
            field = self.ranked(field)
            kept = math.ceil(len(field) / 3)
            field, behind, trials = field[:kept], field[kept:] + behind, 3 * trials
            for candidate in field:
                if self.advance(candidate, trials) and self.convinces(candidate):
                    return [candidate, *leaders]
            if kept <= 1:
                return self.ranked([*field, *behind[: LEADERS - 1]])

    def newcomers(self, leaders: list[Candidate]) -> Iterator[Candidate]:
        """Corners in the first heat, and after it the neighbours of the leaders; between them, fresh ones."""
        by_space = itertools.zip_longest(*(moves.corners() for moves in self.moves))
        corners = iter([] if leaders else filter(None, itertools.chain.from_iterable(by_space)))
        while True:
            if leaders:
                leader = leaders[min(self.rng.integers(len(leaders), size=2))]
                yield self.moves[leader.space].beside(leader)
            yield from itertools.islice(corners, 1)
            yield self.moves[self.rng.integers(len(self.moves))].fresh()

    def ranked(self, field: list[Candidate]) -> list[Candidate]:
        return sorted((c for c in field if self.probes[c.key]), key=lambda c: -self.probe(c).promise)

    def probe(self, candidate: Candidate) -> Probe:
        probe = self.probes[candidate.key]
        assert probe is not None
        return probe

    def enter(self, candidate: Candidate) -> bool:
        """Whether the claim says anything about this candidate."""
        if candidate.key not in self.probes and not self.hung:
            self.probes[candidate.key] = None
            try:
                case = bind(
                    replace(self.recipes[candidate.space], found=candidate.parameters, law=candidate.law)
                )
                if not (case.broken or why_vacuous(case)):
                    self.probes[candidate.key] = Probe(case)
            except UsageError as error:
                self.refusal = self.refusal or str(error)
        return self.probes.get(candidate.key) is not None

    def advance(self, candidate: Candidate, trials: float) -> bool:
        """Spend the cost of this many ordinary trials on it. False if the claim refuses it."""
        probe = self.probes[candidate.key]
        if probe is None or probe.exact or self.hung:
            return probe is not None
        before = probe.trials
        try:
            probe.run(math.ceil(trials / probe.weight), self.rng)
        except (UsageError, Failed) as error:
            # With no code under test to blame, NaN says that the statement has no meaning here.
            if isinstance(error, Failed) and (probe.case.subjects or "NaN" not in error.message):
                probe.failed, self.hung = True, error.hung
            else:
                self.refusal = self.refusal or getattr(error, "message", str(error))
                self.probes[candidate.key] = None
        self.trials += probe.trials - before
        self.spent += max(probe.trials - before, 1) * probe.weight
        return self.probes[candidate.key] is not None

    def convinces(self, candidate: Candidate) -> bool:
        """Whether it fails beyond doubt. One that seems to on a handful of trials is first given more."""
        probe = self.probe(candidate)
        if probe.standard_errors >= CONVINCING and (missing := TRIALS_TO_SETTLE - probe.trials) > 0:
            return self.advance(candidate, missing * probe.weight) and probe.standard_errors >= CONVINCING
        return probe.standard_errors >= CONVINCING

    def shrunk(self, candidate: Candidate) -> Candidate:
        """Take each simplification that keeps the failure easy to show, until none does."""
        floor = min(KEPT_SHARE * self.probe(candidate).effect, AMPLE_EFFECT)
        space, limit = self.moves[candidate.space].space, self.spent + self.effort.shrinking

        def still_fails(option: Candidate) -> bool:
            while self.spent < limit and not self.hung and self.enter(option):
                probe = self.probe(option)
                if probe.trials or probe.failed:
                    if probe.effect >= floor and self.convinces(option):
                        return True
                    doubt = 0 if probe.exact else 1 / math.sqrt(probe.trials)
                    if probe.effect + doubt < floor or doubt < floor / 8 or probe.promise < 0.25:
                        return False
                self.advance(option, max(probe.trials, 32) * probe.weight)
            return False

        bold = fair_coins(candidate, space)
        for _ in range(30):
            simpler = next(
                filter(still_fails, itertools.chain(bold, simplifications(candidate, space))), None
            )
            if simpler is None:
                break
            candidate, bold = simpler, iter(())
        return candidate
