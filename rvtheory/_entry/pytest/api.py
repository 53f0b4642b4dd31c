"""`as_tests`: the line that makes claims into pytest tests."""

import os
import sys
from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace
from typing import Any, Literal

from rvtheory._base.errors import UsageError
from rvtheory._base.options import PROFILES, Options, require_whole
from rvtheory._engine.catalogue import claims_in
from rvtheory._engine.plan import Request, deadline_in, instances, plan, premises, with_roles
from rvtheory._engine.scope import Scope, Selector, select
from rvtheory._engine.witness import STORE
from rvtheory._model.claim import Claim
from rvtheory._tables.table import as_table


def as_tests(
    *claims: Selector,
    impl: Mapping[str, Any] | None = None,
    instance: str | None = None,
    settings: Mapping[str, Any] | None = None,
    table: Any = None,
    target: str | int | None = None,
    seed: int | None = None,
    profile: str | None = None,
    trials: int | None = None,
    search: bool | Literal["laws"] | None = None,
    conform: bool = False,
    jobs: int = 1,
    isolate: bool = False,
    backend: str = "numpy",
    timeout: float = 10,
    max_seconds: float | None = None,
    store: str | os.PathLike[str] | None = STORE,
    undecided: Literal["fail", "xfail"] = "fail",
) -> Callable[..., None]:
    """One pytest test for each claim: `test_theory = as_tests("bound3", impl={"valid": my_estimator})`.

    The claims and keywords are those of `run`; `__file__` means the claims defined above in the test file.
    `--rvtheory-seed` and `--rvtheory-profile` override `seed` and `profile`. `isolate` runs the checks in a
    worker process, so that a crash or a hang in compiled code fails one test alone. A claim that ends
    undecided fails, or with `undecided="xfail"` is reported as an expected failure. With `impl`, a test also
    checks the premises of its claim's proof. `max_seconds` is the time for each test.
    """
    import pytest  # it is not a dependency of the package

    if not hasattr(pytest, "StashKey"):
        raise UsageError(f"as_tests needs pytest 7 or later, not {pytest.__version__}; upgrade pytest")
    from rvtheory._entry.pytest.tests import Check, parametrised

    __tracebackhide__ = True
    if undecided not in ("fail", "xfail"):
        raise UsageError(f"undecided must be 'fail' or 'xfail', got {undecided!r}")
    require_whole("jobs", jobs, 1)
    selectors = list(_without_own_file(claims, sys._getframe(1).f_globals))
    scope = select(selectors)
    fixed: dict[str, Any] = {k: v for k, v in {"seed": seed, "profile": profile}.items() if v is not None}
    options = Options(trials=trials, backend=backend, timeout=timeout, **fixed)
    request = Request(options, impl or {}, instance, settings or {}, as_table(table, target), search, conform)
    deadline_in(max_seconds)
    files = [os.path.abspath(source) if source.endswith(".py") else source for source in scope.sources]
    tested = _runnable(scope, request)
    waiting = premises(scope, tested, request)
    checks = []
    for claim in tested:  # a premise runs once, with the first claim that rests on it
        steps = scope.steps([claim]) if waiting else []
        own, waiting = [p for p in waiting if p in steps], [p for p in waiting if p not in steps]
        checks.append(Check(claim, scope, request, fixed, files, jobs, isolate, store, max_seconds, own))
    return parametrised(checks, undecided)


def _without_own_file(selectors: tuple[Selector, ...], caller: dict[str, Any]) -> Iterator[Selector]:
    """Loading the caller's file as a file of claims would never end, so its claims are taken as they are."""
    own = os.path.abspath(caller.get("__file__", ""))
    for selector in selectors:
        if isinstance(selector, str | os.PathLike) and os.path.abspath(selector) == own:
            if not (claims := claims_in(caller)):
                raise UsageError(f"{selector} defines no claim above as_tests; move that line to the end")
            yield from claims
        else:
            yield selector


def _runnable(scope: Scope, request: Request) -> list[Claim]:
    """The claims that have an instance under some profile: options are not known when a file is imported."""
    requests = [replace(request, options=replace(request.options, profile=name)) for name in PROFILES]
    claims = [c for c in with_roles(scope, request) if any(instances(c, each) for each in requests)]
    if claims and not request.settings and request.table is None:
        return claims
    planned = {case.claim for case in plan(scope, request)}  # raises on bad usage
    return [claim for claim in claims if claim in planned or not instances(claim, request)]
