"""Running checks from Python."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any, Literal

from rvtheory._base.options import Options
from rvtheory._engine.commands import locator
from rvtheory._engine.plan import Request, deadline_in, plan
from rvtheory._engine.scope import Selector, select
from rvtheory._engine.session import Session
from rvtheory._engine.witness import STORE, Store
from rvtheory._model.claim import Claim
from rvtheory._model.result import Results
from rvtheory._tables.table import as_table


def claims(*selectors: Selector) -> list[Claim]:
    """The claims that these ids, short names or files stand for; with none, those of the gate."""
    return select(selectors).claims


def run(
    *claims: Selector,
    impl: Mapping[str, Any] | None = None,
    instance: str | None = None,
    settings: Mapping[str, Any] | None = None,
    table: Any = None,
    target: str | int | None = None,
    seed: int = 0,
    profile: str = "ci",
    trials: int | None = None,
    search: bool | Literal["laws"] | None = None,
    conform: bool = False,
    jobs: int = 1,
    backend: str = "numpy",
    scheduler: str | None = None,
    timeout: float = 10,
    max_seconds: float | None = None,
    store: str | os.PathLike[str] | None = STORE,
) -> Results:
    """Check claims, given as objects, ids or files; with none, the whole gate.

    The keywords are the command line's flags: `impl` is {role: callable or name}, `settings` is `--set`, and
    `table` is a Table, or a frame with its `target`.
    `search=None` searches briefly where a subject is replaced. `store`
    is the folder of witnesses, or None to keep none. With `jobs=1` everything runs in this process.
    Bad input raises UsageError, which is a ValueError. An interrupted run returns what it has, as incomplete.
    """
    deadline, scope = deadline_in(max_seconds), select(claims)
    options = Options(seed, profile, trials, backend, timeout)
    table = as_table(table, target)
    request = Request(options, impl or {}, instance, settings or {}, table, search, conform, deadline)
    witnesses = None if store is None else Store(Path(store), locator(Path(store), scope.sources))
    return Session(scope, request, witnesses, jobs, scheduler).check(plan(scope, request))
