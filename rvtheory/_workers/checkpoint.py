"""Finished work, kept on disk while a run lasts so that `--resume` can take it up."""

import hashlib
import os
import sys
import threading
import time
from collections.abc import Iterable, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from rvtheory._base import codec
from rvtheory._base.errors import UsageError, describe
from rvtheory._model.result import Result, from_data, to_data

SAVE_SECONDS = 2
FIELDS = {"run": dict, "command": str, "finished": dict, "tallies": dict}


class Checkpoint:
    """The results of finished checks and the tallies of running ones. Without a folder it keeps no file.

    `run` identifies the run: a checkpoint is taken up only by a run with an equal one.
    """

    def __init__(
        self, folder: Path | None = None, run: Mapping[str, Any] | None = None, command: str = ""
    ) -> None:
        self.finished: dict[str, list[Result]] = {}
        self.tallies: dict[str, dict[str, Any]] = {}
        self._run, self._command = codec.encode(dict(run or {})), command
        digest = hashlib.sha256(codec.dumps(self._run).encode()).hexdigest()[:16]
        self._path = None if folder is None else folder / "resume" / f"{digest}.checkpoint"
        self._saved = time.monotonic()
        self._lock = threading.Lock()

    def resume(self) -> bool:
        """Take up this run's checkpoint. False if no run was interrupted; an error if only others were."""
        assert self._path is not None
        if not self._path.exists():
            others = sorted(self._path.parent.glob("*.checkpoint"), key=os.path.getmtime)
            if not others:
                return False
            other = codec.read(others[-1], "checkpoint", FIELDS)
            changed = [key for key, value in self._run.items() if other["run"].get(key) != value]
            raise UsageError(
                "cannot resume: this run differs from the interrupted one in its "
                f"{', '.join(changed)}; restore "
                f"that and run `{other['command']}` with --resume, or start afresh without --resume"
            )
        data = codec.read(self._path, "checkpoint", FIELDS)
        try:
            self.finished = {key: list(map(from_data, items)) for key, items in data["finished"].items()}
            self.tallies = codec.decode(data["tallies"])
        except (KeyError, TypeError, ValueError, codec.Opaque) as error:
            raise codec.damaged(self._path, "checkpoint", describe(error)) from None
        return True

    def advance(self, key: str, tally: dict[str, Any]) -> None:
        self.tallies[key] = tally
        self._save_if_due()

    def finish(self, key: str, results: list[Result]) -> None:
        self.finished[key] = results
        self.tallies.pop(key, None)
        self._save_if_due()

    def save(self) -> None:
        if self._path is None:
            return
        with self._lock, suppress(OSError):  # a folder that cannot be written must not end the run
            tallies = codec.encode(dict(self.tallies))
            finished = {key: list(map(to_data, results)) for key, results in dict(self.finished).items()}
            head = {"format": codec.FORMAT, "run": self._run, "command": self._command}
            codec.write(self._path, codec.dumps(head | {"finished": finished, "tallies": tallies}))
        self._saved = time.monotonic()

    def discard(self) -> None:
        if self._path is not None:
            with suppress(OSError):
                self._path.unlink()
                self._path.parent.rmdir()
                self._path.parent.parent.rmdir()

    def _save_if_due(self) -> None:
        if time.monotonic() - self._saved > SAVE_SECONDS:
            self.save()


def code_digest(modules: Iterable[str]) -> str:
    """A hash of rvtheory, of the named modules, and of every loaded module that is not an installed one."""
    package = Path(__file__).parents[1]
    files = {Path(folder, name) for folder, _, names in os.walk(package, followlinks=True) for name in names}
    files = {path for path in files if path.suffix == ".py"}
    named, installed = set(modules), (sys.prefix, sys.base_prefix)
    for name, module in list(sys.modules.items()):
        file = getattr(module, "__dict__", {}).get("__file__")
        if file and (name in named or not (file.startswith(installed) or "site-packages" in file)):
            files.add(Path(file))
    digest = hashlib.sha256()
    for path in sorted({path.resolve() for path in files if path.is_file()}):
        digest.update(path.read_bytes())
    return digest.hexdigest()
