"""One claim's test. It also runs where the plugin is not loaded, without its options and summary."""

import os
import sys
import traceback
import warnings
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, replace
from types import ModuleType, SimpleNamespace
from typing import Any

import pytest

from rvtheory._base import codec
from rvtheory._base.errors import UsageError
from rvtheory._base.options import FALSE_ALARM, SHARES, Options
from rvtheory._base.text import printable
from rvtheory._engine.plan import Request, deadline_in, instances, plan
from rvtheory._engine.scope import Scope
from rvtheory._engine.search_job import SEARCH_SHARES
from rvtheory._engine.session import Session
from rvtheory._engine.witness import Store
from rvtheory._entry.pytest import plugin
from rvtheory._entry.pytest.failure import failure_text
from rvtheory._model.case import settable
from rvtheory._model.claim import Claim
from rvtheory._model.result import Results, Verdict, to_data
from rvtheory._views import conclusions, wording

ALPHA = pytest.StashKey[float]()


@dataclass(frozen=True, repr=False)
class Check:
    """One claim's test. `fixed` holds the seed and the profile, where `as_tests` was given them."""

    claim: Claim
    scope: Scope
    request: Request
    fixed: Mapping[str, Any]
    files: list[str]
    jobs: int
    isolate: bool
    store: str | os.PathLike[str] | None
    max_seconds: float | None
    premises: list[Claim]

    def __repr__(self) -> str:
        return repr(self.claim)

    def under(self, config: pytest.Config) -> Request:
        """The request, with the command line before the keywords, and those before the ini file."""
        chosen = dict(self.fixed)
        for name in plugin.SETTINGS if config.pluginmanager.has_plugin(plugin.SUMMARY) else ():
            flag, ini = plugin.given(config, name)
            if (text := flag or (None if name in chosen else ini)) is not None:
                chosen[name] = int(text) if name == "seed" else text
        return _with_options(self.request, **chosen)


def parametrised(checks: list[Check], undecided: str) -> Callable[..., None]:
    @pytest.mark.parametrize("check", checks, ids=[check.claim.name for check in checks])
    def test(request: pytest.FixtureRequest, check: Check) -> None:
        _test(request.node, check, undecided)

    # This gives every subject a name that a replay command can use, be it a lambda.
    vars(test)["impl"] = SimpleNamespace(**checks[0].request.impl)
    return test


def _with_options(request: Request, **changes: Any) -> Request:
    return replace(request, options=replace(request.options, **changes))


def _alpha(session: pytest.Session) -> float:
    """Each check's share of the false alarms. Every xdist worker collects the whole session, so all agree."""
    if ALPHA not in session.stash:
        specs = [item.callspec.params.get("check") for item in session.items if hasattr(item, "callspec")]
        shares = sum(
            len(instances(check.claim, check.under(session.config)))
            + SEARCH_SHARES * bool(check.claim.search)
            for check in specs
            if isinstance(check, Check)
        )
        session.stash[ALPHA] = FALSE_ALARM / max(SHARES, shares)
    return session.stash[ALPHA]


def _test(item: pytest.Function, check: Check, undecided: str) -> None:
    __tracebackhide__ = True
    request = _with_options(check.under(item.config), alpha=_alpha(item.session))
    if not instances(check.claim, request):
        pytest.skip(f"{check.claim.name} has no instance under the profile {request.options.profile}")
    mistake = None
    try:
        results = _run(item, check, request)
    except UsageError as error:
        cause = getattr(error, "__notes__", [])  # where a worker leaves the traceback
        cause = traceback.format_exception(error.__cause__, limit=-3) if error.__cause__ else cause
        mistake = "".join([f"{error}\n", *cause])
    if mistake is not None:
        pytest.fail(printable(mistake), pytrace=False)
    _record(item, results, request.options)
    if results.status == 3 and results.complete and undecided == "xfail":
        pytest.xfail("; ".join(conclusions.surprises(results)))
    if results.status:
        pytest.fail(failure_text(item, check.claim, check.files, request, results), pytrace=False)


def _run(item: pytest.Function, check: Check, request: Request) -> Results:
    claim, scope = check.claim, replace(check.scope, claims=[check.claim])
    keys = {key for instance in instances(claim, request) for key in settable(claim, instance)}
    impl = {role: subject for role, subject in request.impl.items() if role in claim.subjects}
    settings = {key: value for key, value in request.settings.items() if key in keys}
    cases = plan(scope, replace(request, impl=impl, settings=settings, conform=False))
    request = replace(request, settings=settings, deadline=deadline_in(check.max_seconds))
    store = None if check.store is None else Store(item.config.rootpath / check.store)
    with _sent_whole(item.module):
        results = Session(scope, request, store, check.jobs, None, check.isolate).check(
            cases, premises=check.premises
        )
    if "interrupted" in (results._run.stopped or ""):
        raise KeyboardInterrupt
    return results


@contextmanager
def _sent_whole(module: ModuleType) -> Iterator[None]:
    """A worker may be unable to import a test file, so its functions travel by value."""
    import cloudpickle

    if module.__name__ not in sys.modules.keys() - cloudpickle.list_registry_pickle_by_value():
        yield
        return
    cloudpickle.register_pickle_by_value(module)
    try:
        yield
    finally:
        cloudpickle.unregister_pickle_by_value(module)


def _record(item: pytest.Function, results: Results, options: Options) -> None:
    """Leave what the summary needs: every result that is neither support nor a known refutation is listed."""
    remarks = [
        printable(f"{result.instance}: {wording.verdict_text(result)}: {result.detail}")
        for result in (*results, *(step for step in results.steps if step.advisory))
        if result.verdict not in (Verdict.PROVED, Verdict.SUPPORTED)
        and (result.holds or result.verdict != Verdict.REFUTED)
    ]
    if results.status == 1 and not results[0].holds:
        remarks += conclusions.surprises(results)
    if not item.config.pluginmanager.has_plugin(plugin.SUMMARY):
        for remark in remarks if results.status == 0 else ():
            warnings.warn(f"{results[0].claim} on {remark}", stacklevel=1)
        return
    findings = {
        "remarks": remarks,
        "verdicts": list(map(wording.verdict_text, results)),
        "options": f"seed {options.seed}, profile {options.profile}, level {options.alpha:.3g} a check",
        "seed": options.seed,
        "results": [to_data(replace(result, records={}, evidence={}, replay=None)) for result in results],
    }
    setattr(item, plugin.FINDINGS, codec.dumps(findings))
