"""One run, assembled the same way for Python, the command line and pytest."""

import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass

from rvtheory._base.errors import Stopped, UsageError
from rvtheory._base.options import require_whole
from rvtheory._engine.mutation import run_mutants
from rvtheory._engine.plan import Request
from rvtheory._engine.runner import Runner
from rvtheory._engine.scope import Scope
from rvtheory._engine.witness import Store
from rvtheory._model.case import Case
from rvtheory._model.claim import Claim
from rvtheory._model.result import Results
from rvtheory._workers.bench import Bench, Progress
from rvtheory._workers.checkpoint import Checkpoint
from rvtheory._workers.cluster import Cluster
from rvtheory._workers.pool import Pool, Workers


@dataclass(frozen=True)
class Session:
    """What to check, and where. With `isolate`, even one job runs where it cannot take the run down."""

    scope: Scope
    request: Request
    store: Store | None = None
    jobs: int = 1
    scheduler: str | None = None
    isolate: bool = False
    progress: Progress | None = None

    def check(
        self,
        cases: Sequence[Case],
        checkpoint: Checkpoint | None = None,
        *,
        premises: Sequence[Claim] | None = None,
        diagnose: bool = True,
    ) -> Results:
        """Steps run too: the `premises`, by default all that are due, and more to `diagnose` a fault."""
        with self._bench(checkpoint) as bench:
            results = Runner(self.scope, self.request, bench, self.store).run(cases, premises, diagnose)
        if results.complete:
            bench.checkpoint.discard()
        return results

    def try_mutants(self) -> Results:
        try:
            with self._bench() as bench:
                return run_mutants(self.scope, self.request.options, bench)
        except Stopped as error:
            raise UsageError(f"the mutants could not be run: {error}") from None

    def checkpoint(self, cases: Sequence[Case], command: str) -> Checkpoint:
        """A checkpoint that only the same checks of the same code take up. The workers may differ."""
        request = self.request
        identities = [case.recipe.identity for case in cases]
        run = {key: sorted({repr(identity[key]) for identity in identities}) for key in identities[0]}
        folder = self.store.folder if self.store else None
        return Checkpoint(
            folder,
            run | {"search": request.search, "conform": request.conform, "timeout": request.options.timeout},
            command,
        )

    @contextmanager
    def _bench(self, checkpoint: Checkpoint | None = None) -> Iterator[Bench]:
        require_whole("jobs", self.jobs, 1)
        deadline = self.request.deadline
        pool = Pool(deadline)
        if self.scheduler is not None:
            pool = Cluster(self.scheduler, deadline)
        elif self.jobs > 1 or self.isolate:
            pool = Workers(min(self.jobs, 4 * (os.cpu_count() or 1)), deadline)
        try:
            yield Bench(pool, checkpoint, self.progress)
        finally:
            pool.close(kill=False)
