"""What a failed test says, with commands that work when pasted where pytest was started."""

import subprocess
import sys
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from functools import cache
from pathlib import Path

import pytest

from rvtheory._base.loading import IMPORT_SECONDS
from rvtheory._base.options import Options
from rvtheory._base.text import printable
from rvtheory._engine.catalogue import claims_in, is_published
from rvtheory._engine.commands import COMMAND, join, relative, subject_name
from rvtheory._engine.plan import Request
from rvtheory._entry.pytest import plugin
from rvtheory._model.claim import Claim
from rvtheory._model.result import Result, Results
from rvtheory._views import conclusions
from rvtheory._views.terminal import plain_text

UNNAMED = (
    "The checker's own command cannot name this claim, subject or table from outside pytest, so the replay "
    "goes through pytest."
)
UNDECIDED = (
    "An undecided claim fails. Give it an instance where the bound bites, or more trials "
    "(--rvtheory-profile deep), or accept it with as_tests(..., undecided='xfail')."
)


def failure_text(
    item: pytest.Function, claim: Claim, files: list[str], request: Request, results: Results
) -> str:
    here = item.config.invocation_params.dir
    rerun = _rerun(item, request.options)
    witnessed = any(result.witness for result in results)
    commands = _commands(item, claim, files, request) if witnessed and request.table is None else ()
    words = next((words for words in commands if _loads(here, (*words, claim.name))), None)

    def with_replay(result: Result) -> Result:
        if result.witness is None:
            return result
        path = relative(result.witness, here)
        replay = rerun if words is None else f"{COMMAND} {join([*words, '--replay', path])}"
        return replace(result, witness=path, replay=replay)

    shown = [with_replay(result) for result in results]
    steps = [replace(step, replay=None) for step in results.steps]  # the words above name this claim alone
    lines = [
        *(
            conclusions.surprises(results)
            or [f"{claim.name} was not checked to the end: {results._run.stopped}"]
        ),
        *claim.statement.splitlines()[:1],
        "",
        plain_text(replace(results, _results=shown, steps=steps), summary=False),
        "",
        *(f"witness: {result.witness}" for result in shown if result.witness),
        *([UNNAMED] if witnessed and words is None else []),
        *([UNDECIDED] if results.status == 3 and results.complete else []),
        f"rerun: {rerun}",
    ]
    return printable("\n".join(lines))


def _rerun(item: pytest.Function, options: Options) -> str:
    words = [f"{relative(item.path, item.config.invocation_params.dir)}::{item.name}"]
    if item.config.pluginmanager.has_plugin(plugin.SUMMARY):
        words += [f"--rvtheory-{name}={getattr(options, name)}" for name in plugin.SETTINGS]
    return f"python -m pytest {join(words)}"


def _commands(item: pytest.Function, claim: Claim, files: list[str], request: Request) -> Iterator[list[str]]:
    """Arguments that may tell the checker where the claim and its subjects are, the plainest first."""
    here = item.config.invocation_params.dir
    modules = (sys.modules.get(getattr(claim.function, "__module__", "")), item.module)
    homes = [m.__file__ for m in modules if m and m.__file__ and claim in claims_in(vars(m))]
    timeout = (
        [] if request.options.timeout == Options.timeout else ["--timeout", str(request.options.timeout)]
    )
    impl = {role: subject for role, subject in request.impl.items() if role in claim.subjects}
    for sources in [[]] if is_published(claim) else [[home] for home in dict.fromkeys(homes + files)]:
        for plain in (True, False):
            words = [relative(source, here) if source.endswith(".py") else source for source in sources]
            for role, subject in impl.items():
                held = f"{relative(item.path, here)}:{item.originalname}.impl.{role}"
                words += ["--impl", f"{role}={(plain and subject_name(subject, here)) or held}"]
            yield words + timeout


@cache
def _loads(folder: Path, words: tuple[str, ...]) -> bool:
    """Whether a fresh process finds all that is named: pytest may import what plain Python cannot."""
    if len(words) == 1:
        return True
    command = [sys.executable, "-m", "rvtheory.check", *words, "--list"]
    with suppress(OSError, subprocess.TimeoutExpired):
        done = subprocess.run(
            command, cwd=folder, stdin=subprocess.DEVNULL, capture_output=True, timeout=IMPORT_SECONDS
        )
        return done.returncode == 0
    return False
