"""The files that a command writes. One that cannot be written does not cost the others."""

import hashlib
import os
import re
import sys
from argparse import Namespace
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial
from importlib.util import find_spec
from pathlib import Path

from rvtheory._base import codec
from rvtheory._base.errors import UsageError
from rvtheory._entry.console import say
from rvtheory._model.result import Results
from rvtheory._views.html.page import page
from rvtheory._views.markdown import job_summary


def check_places(args: Namespace) -> None:
    """Refuse, before any work, an output that cannot be written or that would overwrite an input."""
    taken = [
        Path(name).resolve()
        for name in (args.data, args.replay, *args.claims)
        if name and os.path.isfile(name)
    ]
    for flag, what in (("json", "file"), ("report", "file"), ("certificates", "folder")):
        if (name := getattr(args, flag)) in (None, "-"):
            continue
        path = Path(os.path.realpath(name))
        nearest = next(place for place in (path, *path.parents) if os.path.exists(place))
        fits = nearest.is_dir() == (nearest != path or what == "folder")
        if not (fits and os.access(nearest, os.W_OK)):
            raise UsageError(f"--{flag} cannot write to {name}; name a {what} in a place that can be written")
        if path in taken or path.suffix == ".py":
            raise UsageError(f"--{flag} would overwrite {name}; name another {what}")
        taken.append(path)


def write_all(args: Namespace, results: Results | None, show: Callable[[], None]) -> None:
    problems = []
    files = [] if results is None else _outputs(args, results)
    for name, write in [*files, ("the output", show)]:
        try:
            with suppress(BrokenPipeError):  # the reader, such as `head`, has had enough
                write()
        except OSError as error:
            problems.append(f"{name} ({error.strerror})")
    if problems:
        raise UsageError(f"cannot write {', '.join(problems)}; choose another place")


def _outputs(args: Namespace, results: Results) -> Iterator[tuple[str, Callable[[], object]]]:
    if args.json == "-":
        yield "the JSON to stdout", partial(print, results.to_json(), end="", file=sys.stdout, flush=True)
    elif args.json:
        yield args.json, partial(codec.write, Path(args.json), results.to_json())
    if args.report:
        if find_spec("matplotlib") is None:
            say("the report has no figures; install rvtheory's `plot` extra (matplotlib) to get them")
        yield args.report, partial(codec.write, Path(args.report), page(results))
    proofs = [result for result in (*results, *results.steps) if args.certificates and result.certificate]
    if args.certificates and not proofs:
        say("nothing was proved, so no certificate was written")
    for result in proofs:
        path = Path(args.certificates, _file_name(result.claim, result.instance))
        yield str(path), partial(codec.write, path, codec.dumps(result.certificate, indent=None))
    if summary := os.environ.get("GITHUB_STEP_SUMMARY"):
        yield summary, partial(_append, summary, job_summary(results))


def _file_name(*names: str) -> str:
    plain = re.sub(r"[^A-Za-z0-9.]+", "-", " ".join(names))[:120].strip(".-")
    return f"{plain}-{hashlib.sha256(ascii(names).encode()).hexdigest()[:8]}.json"


def _append(path: str, text: str) -> None:
    with open(path, "a", encoding="utf-8") as file:
        file.write(text)
