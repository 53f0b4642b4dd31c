"""Finished work, kept on disk while a run lasts so that `--resume` can take it up."""

import hashlib
import inspect
import json
import os
import sys
import threading
import time
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from rvtheory._base import codec
from rvtheory._base.errors import UsageError, describe
from rvtheory._base.siblings import is_installed
from rvtheory._model.result import Result, from_data, to_data

SAVE_SECONDS = 2
FIELDS = {"run": dict, "command": str, "finished": dict, "tallies": dict, "code": dict}


class Checkpoint:
    """The results of finished checks and the tallies of running ones. Without a folder it keeps no file.

    `run` identifies the run: a checkpoint is taken up only by a run with an equal one, and only while
    every file of code that the run had loaded, here or in its workers (`code`), is unchanged.
    """

    def __init__(
        self, folder: Path | None = None, run: Mapping[str, Any] | None = None, command: str = ""
    ) -> None:
        self.finished: dict[str, list[Result]] = {}
        self.tallies: dict[str, dict[str, Any]] = {}
        self._run, self._command = codec.encode(dict(run or {})), command
        digest = hashlib.sha256(codec.dumps(self._run).encode()).hexdigest()[:16]
        self._path = None if folder is None else folder / "resume" / f"{digest}.checkpoint"
        self.code: dict[str, str] = {}
        self.problem: str | None = None  # why the last save failed
        self._loaded = LoadedCode()
        self._own = self._loaded.news() if folder else {}
        self._due = time.monotonic() + SAVE_SECONDS
        self._lock, self._changing = threading.Lock(), threading.Lock()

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
        if changed := [file for file, mark in data["code"].items() if _mark(file) != mark]:
            raise UsageError(
                f"cannot resume: the source code in {changed[0]} has changed since the interruption; restore "
                "it, or start afresh without --resume"
            )
        self._own |= data["code"]
        try:
            self.finished = {key: list(map(from_data, items)) for key, items in data["finished"].items()}
            self.tallies = codec.decode(data["tallies"])
        except (KeyError, TypeError, ValueError, codec.Opaque) as error:
            raise codec.damaged(self._path, "checkpoint", describe(error)) from None
        return True

    def advance(self, key: str, tally: dict[str, Any]) -> None:
        with self._changing:
            self.tallies[key] = self.tallies.get(key, {}) | tally
        self._save_if_due()

    def note(self, key: str, steps: dict[str, Any], **tally: Any) -> None:
        """Add to the journal of a check."""
        with self._changing:
            old = self.tallies.get(key, {})
            steps = {name: step for name, step in (old.get("steps", {}) | steps).items() if step is not None}
            self.tallies[key] = old | tally | {"steps": steps}
        self._save_if_due()

    def extent(self) -> Any:
        """It changes whenever more work is kept."""
        kept = {key: (tally.get("stages"), tally.get("steps")) for key, tally in self.tallies.items()}
        return len(self.finished), codec.encode(kept)

    def finish(self, key: str, results: list[Result]) -> None:
        self.finished[key] = results
        self.tallies.pop(key, None)
        self._save_if_due()

    def save(self) -> None:
        if self._path is None:
            return
        with self._lock:
            start = time.monotonic()
            self._own = self._loaded.news() | self._own
            # A cluster's workers load files that this machine may not have.
            shared = {file: mark for file, mark in dict(self.code).items() if os.path.exists(file)}
            data = {"format": codec.FORMAT, "run": self._run, "command": self._command}
            data["tallies"] = codec.encode(dict(self.tallies))
            data["finished"] = {key: list(map(to_data, found)) for key, found in dict(self.finished).items()}
            try:
                codec.write(self._path, json.dumps(data | {"code": shared | self._own}))
                self.problem = None
            except OSError as error:  # a folder that cannot be written must not end the run
                self.problem = f"{self._path.parent} cannot be written ({error.strerror})"
            # However large the run, saving takes a tenth of its time at most.
            self._due = time.monotonic() + max(SAVE_SECONDS, 10 * (time.monotonic() - start))

    def discard(self) -> None:
        if self._path is not None:
            with suppress(OSError):
                self._path.unlink()
                self._path.parent.rmdir()
                self._path.parent.parent.rmdir()

    def _save_if_due(self) -> None:
        if time.monotonic() > self._due and not self._lock.locked():
            self.save()


class LoadedCode:
    """Marks of the files that this process has imported, each taken when the file is first seen."""

    def __init__(self) -> None:
        self._seen: set[str] = set()

    def news(self) -> dict[str, str]:
        """By path, for modules not reported before. An installed package is known by its first file alone."""
        if len(sys.modules) == len(self._seen):
            return {}
        modules = dict(sys.modules)
        names, self._seen = modules.keys() - self._seen, set(modules)
        files = {name: inspect.getattr_static(modules[name], "__file__", None) for name in names}
        return {
            file: _mark(file)
            for name, file in files.items()
            if isinstance(file, str) and not ("." in name and is_installed(file) and "rvtheory" not in name)
        }


def _mark(file: str) -> str:
    """What changes when the file does. It is empty if there is no such file here."""
    try:
        if is_installed(file):
            return f"{os.path.getsize(file)} {os.path.getmtime(file)}"
        return hashlib.sha256(Path(file).read_bytes()).hexdigest()
    except OSError:
        return ""
