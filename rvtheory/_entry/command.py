"""Carrying out a parsed command line."""

import codecs
import os
import signal
import sys
import threading
import warnings
from argparse import Namespace
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from rvtheory._base.errors import UsageError
from rvtheory._base.loading import resolve
from rvtheory._base.options import Options
from rvtheory._engine import commands, replay
from rvtheory._engine import witness as witnesses
from rvtheory._engine.plan import Request, deadline_in, plan
from rvtheory._engine.scope import Scope, select
from rvtheory._engine.session import Session
from rvtheory._entry import outputs
from rvtheory._entry.console import say, stdout_protected
from rvtheory._model.result import Results
from rvtheory._tables.flags import replay_words, table_from
from rvtheory._views import progress, terminal
from rvtheory._views.explain import explain, list_claims

# Flags that a mode would silently ignore.
CONFLICTS = {
    "replay": ("instance", "set", "search", "trials", "resume"),
    "mutants": ("impl", "instance", "set", "search", "data", "trials", "resume", "certificates"),
    "list": ("json", "report", "certificates"),
    "explain": ("json", "report", "certificates"),
    "data": ("instance",),
}
STUCK = (
    "got no further than the last one. Starting up and one step that cannot be cut short, such as a call of "
    "the code under test, take longer than it had; resume with a larger --max-seconds, or with none"
)


def execute(args: Namespace, words: list[str]) -> int:
    deadline = deadline_in(args.max_seconds)
    _check_flags(args)
    codecs.register_error("rvtheory.spell", terminal.spell)
    for output in (sys.stdout, sys.stderr):
        getattr(output, "reconfigure", lambda **_: None)(errors="rvtheory.spell")
    console = terminal.Terminal(stderr=args.json == "-")
    with stdout_protected(), warnings.catch_warnings():
        warnings.showwarning = lambda message, *_, **__: say(str(message))
        request = _request(args, deadline)
        witness = witnesses.load(Path(args.replay)) if args.replay else None
        scope = (
            replay.select_claim(witness, args.claims)
            if witness
            else select(args.claims, experiments=args.list)
        )
        results = None if args.list or args.explain else _run(args, words, scope, request, witness)
    if results is None:
        show = (
            partial(list_claims, console, scope) if args.list else partial(explain, console, scope, request)
        )
        outputs.write_all(args, None, show)
        return 0
    show = partial(terminal.show, console, results, values=args.data is not None, verbose=args.verbose)
    outputs.write_all(args, results, show)
    return results.status


def _run(args: Namespace, words: list[str], scope: Scope, request: Request, witness: Any) -> Results:
    folder = Path(witnesses.STORE)
    store = witnesses.Store(folder, commands.locator(folder, scope.sources, replay_words(args)))
    jobs = min(8, _cores()) if args.jobs is None else args.jobs
    isolate = bool(request.impl or scope.sources or args.max_seconds)  # a worker can always be stopped
    with progress.shown(say) as report, _terminate_as_interrupt():
        session = Session(scope, request, store, jobs, args.scheduler, isolate, report)
        if args.mutants:
            return session.try_mutants()
        if witness is not None:
            chosen = {flag: getattr(args, flag) for flag in ("seed", "profile", "backend")}
            return replay.again(
                witness, args.replay, session, {k: v for k, v in chosen.items() if v is not None}
            )
        cases = plan(scope, request)
        command = f"{commands.COMMAND} {commands.join(word for word in words if word != '--resume')}"
        checkpoint = session.checkpoint(cases, command)
        if args.resume and not checkpoint.resume():
            say("no interrupted run was found here, so this one starts from the beginning")
        before = checkpoint.extent()
        results = session.check(cases, checkpoint)
    if not results.complete and checkpoint.problem:
        say(f"{results._run.stopped}, and it cannot be resumed, because {checkpoint.problem}")
    elif not results.complete and args.resume and checkpoint.extent() == before:
        say(f"{results._run.stopped}, and this run {STUCK}")
    elif not results.complete:
        command = commands.spelled_for(command, sys.stderr.encoding)
        say(f"{results._run.stopped}; finished work is saved. Go on with: {command} --resume")
    return results


def _check_flags(args: Namespace) -> None:
    for mode, others in CONFLICTS.items():
        for other in others:
            if getattr(args, mode) and getattr(args, other):
                raise UsageError(f"--{mode} does not go with --{other}; leave one out")
    if args.backend == "numba" and find_spec("numba") is None:
        raise UsageError("--backend numba needs numba; install rvtheory's `fast` extra")
    outputs.check_places(args)


def _request(args: Namespace, deadline: float) -> Request:
    table = table_from(args)
    impl = _pairs(args.impl, "--impl", "ROLE=pkg.mod:function or ROLE=file.py:function")
    for spec in impl.values():
        resolve(spec)
    options = Options(
        args.seed or 0, args.profile or "ci", args.trials, args.backend or "numpy", args.timeout
    )
    settings = _pairs(args.set, "--set", "KEY=VALUE")
    return Request(options, impl, args.instance, settings, table, args.search, args.conform, deadline)


def _pairs(items: list[str], flag: str, form: str) -> dict[str, str]:
    pairs: dict[str, str] = {}
    for item in items:
        key, _, value = (part.strip() for part in item.partition("="))
        if not key or not value:
            raise UsageError(f"{flag} takes {form}, got {item!r}")
        if pairs.setdefault(key, value) != value:
            raise UsageError(f"{flag} gives {key} twice; keep one")
    return pairs


def _cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


@contextmanager
def _terminate_as_interrupt() -> Iterator[None]:
    """A job that is cancelled saves its work, as one stopped by Ctrl-C does."""
    if threading.current_thread() is not threading.main_thread():
        yield
        return
    before = signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        yield
    finally:
        signal.signal(signal.SIGTERM, before)
