"""Running a plan: its checks side by side, then searches, witnesses and the diagnosis of what failed."""

from collections.abc import Callable, Hashable, Sequence
from concurrent.futures import FIRST_EXCEPTION, ThreadPoolExecutor, wait
from dataclasses import dataclass, replace
from functools import partial

from rvtheory._base import formula
from rvtheory._base.errors import Stopped
from rvtheory._base.options import FALSE_ALARM, versions
from rvtheory._engine.checker import check_case, why_vacuous
from rvtheory._engine.plan import Request, Scope, instances
from rvtheory._engine.search_job import SEARCH_SHARES, search_job
from rvtheory._engine.witness import Store
from rvtheory._kinds.kind import kind_of
from rvtheory._model.case import Case, bind
from rvtheory._model.claim import Claim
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
    diagnose: bool = True
    stopped: str | None = None

    def run(self, cases: Sequence[Case]) -> Results:
        results = self._perform(self._jobs(cases))
        claims = {case.claim.name: case.claim for case in cases}
        failed = [claims[r.claim] for r in results if r.holds and r.verdict == Verdict.REFUTED]
        steps: list[Result] = []
        if self.diagnose and self.stopped is None:
            needed = [claim for claim in self.scope.steps(failed) if claim.name not in claims]
            steps = self._perform(self._step_jobs(needed))
        claims = {claim.name: claim for claim in self.scope.steps(claims.values())} | claims
        options = self.request.options
        impl = {role: name_of(subject) for role, subject in self.request.impl.items()}
        run = Run(options.profile, options.backend, versions(), impl, self.stopped)
        return Results(
            results, seed=options.seed, steps=steps, complete=not self.stopped, _claims=claims, _run=run
        )

    def _jobs(self, cases: Sequence[Case]) -> list[Job]:
        claims = list(dict.fromkeys(case.claim for case in cases))
        alpha = FALSE_ALARM / (len(cases) + SEARCH_SHARES * sum(bool(claim.search) for claim in claims))
        self._share_trials(cases)
        jobs = []
        for claim in claims:
            own = [_at_level(case, alpha) for case in cases if case.claim is claim]
            saved = self.store.saved(own[0].recipe) if self.store and claim.holds else []
            if search := search_job(own, saved, self.request, self.bench, self._check):
                jobs.append(Job(*search))
            for case in own:
                examples = [e for w in saved if w.instance == case.recipe.instance.name for e in w.examples]
                primed = replace(
                    case, recipe=replace(case.recipe, examples=(*case.recipe.examples, *examples))
                )
                jobs.append(Job(primed, partial(self._check, primed)))
        return jobs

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
        results = check_case(case, self.bench)
        if case.recipe.law is not None or case.recipe.found:
            found = [f"{name} = {value:g}" for name, value in case.recipe.found.items()]
            results = [
                replace(r, notes=(f"{case.values['law']!r}, {', '.join(found)}", *r.notes)) for r in results
            ]
        if self.request.table is not None and case.recipe.origin != "step":
            results = [
                replace(r, notes=tuple(dict.fromkeys([*self.request.table.notes, *r.notes]))) for r in results
            ]
        store = self.store
        return [store.save(case.recipe, r) if store and r.verdict == Verdict.REFUTED else r for r in results]

    def _step_jobs(self, claims: list[Claim]) -> list[Job]:
        profile = "ci" if self.request.options.profile == "deep" else self.request.options.profile
        request = Request(replace(self.request.options, trials=None, profile=profile), self.request.impl)
        cases = [
            bind(request.recipe(claim, instance, origin="step"))
            for claim in claims
            for instance in instances(claim, request)
        ]
        return [Job(case, partial(self._check, case)) for case in cases]

    def _perform(self, jobs: list[Job]) -> list[Result]:
        """Results in the order of the jobs. After an interruption, the unfinished ones are inconclusive."""
        bench, finished = self.bench, self.bench.checkpoint.finished
        waiting = [job for job in jobs if job.case.recipe.key not in finished]
        left = set(range(len(waiting)))

        def work(index: int) -> None:
            case = waiting[index].case
            bench.running = min(bench.pool.size, len(left))
            bench.progress("", len(jobs) - len(left), len(jobs))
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
                Verdict.INCONCLUSIVE, "monte-carlo", trials=trials, detail=f"unfinished: {self.stopped}"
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
            for future in wait(futures, return_when=FIRST_EXCEPTION).done:
                future.result()
        except BaseException:
            for future in futures:
                future.cancel()
            bench.pool.close(kill=True)
            raise


def _at_level(case: Case, alpha: float) -> Case:
    options = replace(case.options, alpha=min(alpha, case.options.alpha))
    return replace(case, recipe=replace(case.recipe, options=options))
