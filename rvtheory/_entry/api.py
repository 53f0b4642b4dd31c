"""Running checks from Python."""

import hashlib
import os
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from rvtheory._base.options import Options, require_whole
from rvtheory._engine.catalogue import is_published
from rvtheory._engine.plan import Request, Selector, plan, select
from rvtheory._engine.runner import Runner
from rvtheory._engine.witness import Store, name_of
from rvtheory._model.claim import Claim
from rvtheory._model.result import Results
from rvtheory._workers.bench import Bench
from rvtheory._workers.pool import Pool, Workers

STORE = ".rvtheory"


def claims(*selectors: Selector) -> list[Claim]:
    """The claims that these ids, short names or files stand for; with none, those of the gate."""
    return select(selectors).claims


def run(
    *claims: Selector,
    impl: Mapping[str, Any] | None = None,
    instance: str | None = None,
    settings: Mapping[str, Any] | None = None,
    table: Any = None,
    seed: int = 0,
    profile: str = "ci",
    trials: int | None = None,
    search: bool | None = None,
    jobs: int = 1,
    backend: str = "numpy",
    scheduler: str | None = None,
    timeout: float = 10,
    store: str | os.PathLike[str] | None = STORE,
) -> Results:
    """Check claims, given as objects, ids or files; with none, the whole gate.

    The keywords are the command line's flags: `impl` is {role: callable or name}, `settings` is `--set`, and
    `table` is a Table from `read_table`. `search=None` searches briefly where a subject is replaced. `store`
    is the folder of witnesses, or None to keep none. With `jobs=1` everything runs in this process.
    Bad input raises UsageError, which is a ValueError. An interrupted run returns what it has, as incomplete.
    """
    selection = select(claims)
    options = Options(seed, profile, trials, backend, timeout)
    request = Request(options, impl or {}, instance, settings or {}, table, search)
    cases = plan(selection, request)
    words = replay_words([*selection.claims, *claims], request.impl)
    witnesses = None if store is None else Store(Path(store), words, table_digest(table))
    with open_pool(jobs, timeout, scheduler, isolate=False) as pool:
        return Runner(selection, request, Bench(pool), witnesses).run(cases)


@contextmanager
def open_pool(jobs: int, timeout: float, scheduler: str | None, *, isolate: bool) -> Iterator[Pool]:
    require_whole("jobs", jobs, 1)
    if scheduler is not None:
        from rvtheory._workers.cluster import Cluster

        pool: Pool = Cluster(scheduler)
    else:
        pool = Workers(min(jobs, 4 * (os.cpu_count() or 1)), timeout) if jobs > 1 or isolate else Pool()
    try:
        yield pool
    finally:
        pool.close(kill=False)


def replay_words(selectors: list[Any], impl: Mapping[str, Any]) -> list[str]:
    """The arguments that tell a later command where these claims and subjects are."""
    files = [
        os.fspath(s) for s in selectors if isinstance(s, str | os.PathLike) and os.fspath(s).endswith(".py")
    ]
    own = [s.function for s in selectors if isinstance(s, Claim) and not is_published(s)]
    files = files or [file for function in own if (file := _file_of(function))]
    words = list(dict.fromkeys(files))
    for role, subject in impl.items():
        function = getattr(subject, "function", subject)
        file = None if isinstance(subject, str) else _file_of(function)
        words += ["--impl", f"{role}={f'{file}:{function.__qualname__}' if file else name_of(subject)}"]
    return words


def _file_of(function: Any) -> str | None:
    """The function's file, if that is not part of an installed package."""
    file = Path(getattr(getattr(function, "__code__", None), "co_filename", ""))
    if file.suffix == ".py" and file.is_file() and "site-packages" not in file.parts:
        return os.path.relpath(file)
    return None


def table_digest(table: Any) -> str | None:
    return None if table is None else hashlib.sha256(table.x.tobytes() + table.y.tobytes()).hexdigest()
