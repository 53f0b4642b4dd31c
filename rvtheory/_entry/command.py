"""Carrying out a parsed command line."""

import codecs
import os
import shlex
import signal
import sys
import threading
import warnings
from argparse import Namespace
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stdout
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from rich.console import Console

from rvtheory._base import codec
from rvtheory._base.errors import UsageError
from rvtheory._base.loading import resolve
from rvtheory._base.options import Options
from rvtheory._base.text import printable
from rvtheory._engine import replay
from rvtheory._engine import witness as witnesses
from rvtheory._engine.commands import replay_words
from rvtheory._engine.plan import Request, Scope, plan, select
from rvtheory._engine.session import Session
from rvtheory._model.result import Results
from rvtheory._views import terminal
from rvtheory._views.explain import explain, list_claims
from rvtheory._views.html.page import page
from rvtheory._views.markdown import job_summary

TABLE_FLAGS = ("data", "target", "features", "decimal", "encoding")
# Flags that a mode would silently ignore.
CONFLICTS = {
    "replay": ("instance", "set", "search", "trials", "resume"),
    "mutants": ("impl", "instance", "set", "search", "data", "trials", "resume"),
    "list": ("json", "report"),
    "explain": ("json", "report"),
    "data": ("instance",),
}


def execute(args: Namespace, words: list[str]) -> int:
    _check_flags(args)
    codecs.register_error("rvtheory.spell", terminal.spell)
    for output in (sys.stdout, sys.stderr):
        getattr(output, "reconfigure", lambda **_: None)(errors="rvtheory.spell")
    console = Console(stderr=args.json == "-", highlight=False)
    console.width = console.width if console.is_terminal else max(console.width, 120)
    with _stdout_protected(), warnings.catch_warnings():
        warnings.showwarning = lambda message, *_, **__: _say(str(message))
        request = _request(args)
        files = [word for word in args.claims if word.endswith(".py")]
        witness = witnesses.load(Path(args.replay)) if args.replay else None
        scope = replay.select_claim(witness, files) if witness else select(args.claims, experiments=args.list)
        if not (args.list or args.explain):
            results = _run(args, words, scope, request, witness)
    if args.list or args.explain:
        list_claims(console, scope) if args.list else explain(console, scope, request)
        return 0
    try:
        _write(args, results)
    finally:
        terminal.show(console, results, values=args.data is not None)
    return results.status


def _run(args: Namespace, words: list[str], scope: Scope, request: Request, witness: Any) -> Results:
    files = [word for word in args.claims if word.endswith(".py")]
    table_words = [
        word for flag in TABLE_FLAGS if getattr(args, flag) for word in (f"--{flag}", _text(args, flag))
    ]
    store = witnesses.Store(Path(witnesses.STORE), replay_words(files, request.impl) + table_words)
    jobs = min(8, _cores()) if args.jobs is None else args.jobs
    with terminal.progress_bars(Console(stderr=True)) as progress, _terminate_as_interrupt():
        session = Session(scope, request, store, jobs, args.scheduler, bool(request.impl or files), progress)
        if args.mutants:
            return session.try_mutants()
        if witness is not None:
            chosen = {flag: getattr(args, flag) for flag in ("seed", "profile", "backend")}
            return replay.again(
                witness, args.replay, session, {k: v for k, v in chosen.items() if v is not None}
            )
        cases = plan(scope, request)
        command = f"{witnesses.COMMAND} {shlex.join(word for word in words if word != '--resume')}"
        checkpoint = session.checkpoint(cases, command)
        if args.resume and not checkpoint.resume():
            _say("no interrupted run was found here, so this one starts from the beginning")
        results = session.check(cases, checkpoint)
    if not results.complete:
        _say(f"{results._run.stopped}; finished work is saved. Go on with: {command} --resume")
    return results


def _check_flags(args: Namespace) -> None:
    for mode, others in CONFLICTS.items():
        for other in others:
            if getattr(args, mode) and getattr(args, other):
                raise UsageError(f"--{mode} does not go with --{other}; leave one out")
    if args.data is None and (given := [flag for flag in TABLE_FLAGS if getattr(args, flag)]):
        raise UsageError(f"--{given[0]} needs a table; add --data FILE")
    if args.data is not None and args.target is None:
        raise UsageError("--data needs the column to predict; add --target COLUMN")
    if args.backend == "numba" and find_spec("numba") is None:
        raise UsageError("--backend numba needs numba; install rvtheory's `fast` extra")
    inputs = [
        Path(name).resolve()
        for name in (args.data, args.replay, *args.claims)
        if name and os.path.isfile(name)
    ]
    for flag in ("json", "report"):
        if (name := getattr(args, flag)) not in (None, "-"):
            path = Path(name).resolve()
            folder = next(parent for parent in path.parents if parent.exists())
            if (
                path.is_dir()
                or not folder.is_dir()
                or not os.access(path if path.exists() else folder, os.W_OK)
            ):
                raise UsageError(
                    f"--{flag} cannot write to {name}; name a file in a folder that can be written"
                )
            if path in inputs or path.suffix == ".py":
                raise UsageError(f"--{flag} would overwrite {name}; name another file")
            inputs.append(path)


def _request(args: Namespace) -> Request:
    table = None
    if args.data is not None:
        from rvtheory._tables.table import read_table

        features = _text(args, "features").split(",") if args.features else None
        table = read_table(args.data, args.target, features, decimal=args.decimal, encoding=args.encoding)
    impl = _pairs(args.impl, "--impl", "ROLE=pkg.mod:function or ROLE=file.py:function")
    for spec in impl.values():
        resolve(spec)
    options = Options(
        args.seed or 0, args.profile or "ci", args.trials, args.backend or "numpy", args.timeout
    )
    return Request(options, impl, args.instance, _pairs(args.set, "--set", "KEY=VALUE"), table, args.search)


def _text(args: Namespace, flag: str) -> str:
    value = getattr(args, flag)
    return ",".join(value) if isinstance(value, list) else str(value)


def _pairs(items: list[str], flag: str, form: str) -> dict[str, str]:
    pairs: dict[str, str] = {}
    for item in items:
        key, _, value = (part.strip() for part in item.partition("="))
        if not key or not value:
            raise UsageError(f"{flag} takes {form}, got {item!r}")
        if pairs.setdefault(key, value) != value:
            raise UsageError(f"{flag} gives {key} twice; keep one")
    return pairs


def _write(args: Namespace, results: Results) -> None:
    try:
        if args.json == "-":
            sys.stdout.write(results.to_json())
            sys.stdout.flush()
        elif args.json:
            codec.write(Path(args.json), results.to_json())
        if args.report:
            if find_spec("matplotlib") is None:
                _say("the report has no figures; install rvtheory's `plot` extra (matplotlib) to get them")
            codec.write(Path(args.report), page(results))
        if summary := os.environ.get("GITHUB_STEP_SUMMARY"):
            with open(summary, "a", encoding="utf-8") as file:
                file.write(job_summary(results))
    except BrokenPipeError:
        raise
    except OSError as error:
        raise UsageError(f"cannot write {error.filename}: {error.strerror}; choose another place") from None


def _cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def _say(message: str) -> None:
    print(f"rvtheory: {printable(message)}", file=sys.stderr)


@contextmanager
def _stdout_protected() -> Iterator[None]:
    """Whatever foreign code prints, from Python or from C, goes to stderr."""
    sys.stdout.flush()
    saved = os.dup(1)
    os.dup2(2, 1)
    try:
        with redirect_stdout(sys.stderr):
            yield
    finally:
        sys.stdout.flush()
        os.dup2(saved, 1)
        os.close(saved)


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
