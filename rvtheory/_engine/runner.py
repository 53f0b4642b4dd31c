"""Running a plan: its checks side by side, then searches, witnesses and the diagnosis of what failed."""

import math
import time
from collections.abc import Callable, Hashable, Sequence
from concurrent.futures import FIRST_EXCEPTION, ThreadPoolExecutor, wait
from dataclasses import dataclass, replace
from functools import partial

from rvtheory._base import formula
from rvtheory._base.errors import OutOfTime, Stopped
from rvtheory._base.options import FALSE_ALARM, versions
from rvtheory._engine.checker import check_case, why_vacuous
from rvtheory._engine.plan import Request, by_claim, for_steps, instances, premises
from rvtheory._engine.scope import Scope
from rvtheory._engine.search_job import SEARCH_SHARES, describe_find, search_job
from rvtheory._engine.witness import Store
from rvtheory._engine.worth import known_mistakes
from rvtheory._kinds.kind import kind_of
from rvtheory._model.case import Case, bind
from rvtheory._model.claim import Claim
from rvtheory._model.recipe import Recipe
from rvtheory._model.result import Result, Results, Run, Verdict
from rvtheory._model.subject import name_of
from rvtheory._workers.bench import Bench


@dataclass(frozen=True)
class Job:
    case: Case
    work: Callable[[], list[Result]]


@dataclass
class Runner:
    scope: Scope
    request: Request
    bench: Bench
    store: Store | None
    stopped: str | None = None

    def run(self, cases: Sequence[Case], needed: Sequence[Claim] | None, diagnose: bool) -> Results:
        claims = list(by_claim(cases))
        whole = needed is None  # the run is all that was asked for, and no single test or replay
        needed = premises(self.scope, claims, self.request) if needed is None else needed
        steps = self._step_cases(needed)
        shares = len(cases) + len(steps) + SEARCH_SHARES * sum(bool(claim.search) for claim in claims)
        found = self._perform(
            self._jobs(cases, FALSE_ALARM / shares) + self._step_jobs(steps, FALSE_ALARM / shares)
        )
        failed = {r.claim for r in found if r.holds and r.verdict == Verdict.REFUTED and not r.advisory}
        if diagnose and self.stopped is None:
            done = {*claims, *needed}
            others = [
                step for step in self.scope.steps(c for c in claims if c.name in failed) if step not in done
            ]
            found += self._perform(self._step_jobs(self._step_cases(others), FALSE_ALARM / shares))
        options = self.request.options
        impl = {role: name_of(subject) for role, subject in self.request.impl.items()}
        mistakes = known_mistakes(self.scope, self.request, found) if impl and not failed and whole else None
        return Results(
            [result for result in found if result.origin != "step"],
            seed=options.seed,
            steps=[result for result in found if result.origin == "step"],
            complete=not self.stopped,
            _claims={claim.name: claim for claim in (*self.scope.steps(claims), *claims)},
            _run=Run(options.profile, options.backend, versions(), impl, mistakes, self.stopped),
        )

    def _jobs(self, cases: Sequence[Case], alpha: float) -> list[Job]:
        self._share_trials(cases)
        jobs = []
        for claim, own in by_claim(_at_level(case, alpha) for case in cases).items():
            saved = self.store.saved(own[0].recipe) if self.store and claim.holds else []
            if search := search_job(own, saved, self.request, self.bench, self._results, self._keep):
                jobs.append(Job(*search))
            for case in own:
                examples = [e for w in saved if w.instance == case.recipe.instance.name for e in w.choices]
                primed = _with_examples(case, examples) if examples else case
                jobs.append(Job(primed, partial(self._check, primed)))
        return jobs

    def _step_cases(self, claims: Sequence[Claim]) -> list[Case]:
        request = for_steps(self.request)
        pairs = ((claim, instance) for claim in claims for instance in instances(claim, request))
        return [bind(request.recipe(*pair, origin="step")) for pair in pairs]

    def _step_jobs(self, cases: list[Case], alpha: float) -> list[Job]:
        self._share_trials(cases)
        return [Job(case, partial(self._check, _at_level(case, alpha))) for case in cases]

    def _is_advisory(self, case: Case) -> bool:
        """Other code may meet a bound honestly, so a definition binds it only where the user says so."""
        binding = self.request.conform or case.claim.name in self.scope.named or not case.claim.holds
        replaced = any(subject.replaced for subject in case.subjects.values())
        return case.claim.category == "definition" and replaced and not binding

    def _share_trials(self, cases: Sequence[Case]) -> None:
        """Find the cases that speak of the very same trials. Oversized ones are refused."""
        groups: dict[Hashable, list[str]] = {}
        for case in cases:
            claim, recipe = case.claim, case.recipe
            sampled = not case.broken and (case.options.trials or not why_vacuous(case))
            if sampled and (trial := kind_of(claim).trial(case)):
                numbers = {name: value for name, value in trial.arguments.items() if formula.is_number(value)}
                inputs = repr(
                    (recipe.identity | {"claim": None}, numbers, trial.batched, trial.n, trial.cost)
                )
                subjects = tuple((role, id(subject)) for role, subject in claim.subjects.items())
                source = claim.from_table if recipe.data else recipe.instance
                groups.setdefault((trial.function, source, subjects, inputs), []).append(recipe.key)
        self.bench.sharing |= {key: group for group, keys in groups.items() if len(keys) > 1 for key in keys}

    def _check(self, case: Case) -> list[Result]:
        return [self._keep(case.recipe, result) for result in self._results(case)]

    def _keep(self, recipe: Recipe, result: Result) -> Result:
        binding = result.verdict == Verdict.REFUTED and not result.advisory
        return self.store.save(recipe, result) if self.store is not None and binding else result

    def _results(self, case: Case) -> list[Result]:
        results = check_case(case, self.bench)
        if self._is_advisory(case):
            results = [replace(result, advisory=True) for result in results]
        if case.recipe.law is not None or case.recipe.found:
            results = [replace(r, notes=(describe_find(case), *r.notes)) for r in results]
        if self.request.table is not None and case.recipe.origin != "step":
            results = [
                replace(r, notes=tuple(dict.fromkeys([*self.request.table.notes, *r.notes]))) for r in results
            ]
        return results

    def _perform(self, jobs: list[Job]) -> list[Result]:
        """Results in the order of the jobs. After an interruption, the unfinished ones are inconclusive."""
        bench, finished = self.bench, self.bench.checkpoint.finished
        waiting = [job for job in jobs if job.case.recipe.key not in finished]
        left = set(range(len(waiting)))

        def work(index: int) -> None:
            case = waiting[index].case
            bench.running = min(bench.pool.size, len(left))
            bench.progress("", len(jobs) - len(left), len(jobs))
            with bench.checking(case.recipe.key, case.title):
                bench.checkpoint.finish(case.recipe.key, waiting[index].work())
            left.discard(index)
            bench.running = min(bench.pool.size, len(left))
            bench.progress(case.title, None, 0)

        try:
            side_by_side(bench, [partial(work, index) for index in range(len(waiting))])
        except (KeyboardInterrupt, Stopped) as error:
            self.stopped = str(error) or "the run was interrupted"
            bench.checkpoint.save()
        return [
            result
            for job in jobs
            for result in finished.get(job.case.recipe.key) or self._unfinished(job.case)
        ]

    def _unfinished(self, case: Case) -> list[Result]:
        if case.recipe.key in self.bench.checkpoint.finished:
            return []
        trials = self.bench.checkpoint.tallies.get(case.recipe.key, {}).get("trials", 0)
        return [
            case.result(
                Verdict.INCONCLUSIVE,
                kind_of(case.claim).method(case),
                trials=trials,
                detail=f"unfinished: {self.stopped}",
            )
        ]


def side_by_side(bench: Bench, calls: Sequence[Callable[[], object]]) -> None:
    """Make the calls, as many at a time as there are workers. The first error stops the pool."""
    if bench.pool.inline:
        for call in calls:
            call()
        return
    with ThreadPoolExecutor(bench.pool.size) as threads:
        futures = [threads.submit(call) for call in calls]
        try:
            left = bench.pool.deadline - time.monotonic()
            done, waiting = wait(futures, None if math.isinf(left) else max(left, 0), FIRST_EXCEPTION)
            for future in done:
                future.result()
            if waiting:
                raise OutOfTime
        except BaseException:
            for future in futures:
                future.cancel()
            bench.pool.close(kill=True)
            raise


def _with_examples(case: Case, examples: Sequence[object]) -> Case:
    return replace(case, recipe=replace(case.recipe, examples=(*case.recipe.examples, *examples)))


def _at_level(case: Case, alpha: float) -> Case:
    options = replace(case.options, alpha=min(alpha, case.options.alpha))
    return replace(case, recipe=replace(case.recipe, options=options))
