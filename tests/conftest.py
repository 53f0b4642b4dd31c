import json
import os
import signal
import subprocess
import sys
import textwrap
from dataclasses import dataclass
from pathlib import Path

import pytest

from rvtheory.check import main

COMMAND = [sys.executable, "-m", "rvtheory.check"]


@dataclass
class Outcome:
    status: int
    out: str
    err: str

    @property
    def results(self):
        def refuse(constant):
            raise AssertionError(f"{constant} is not strict JSON")

        return json.loads(self.out, parse_constant=refuse)["results"]

    @property
    def findings(self):
        """The results without their timings."""
        return [{key: value for key, value in result.items() if key != "seconds"} for result in self.results]


class Project:
    """A user's empty folder, as the working directory."""

    def __init__(self, capfd):
        self.capfd = capfd

    def write(self, name, source):
        Path(name).write_text(textwrap.dedent(source))

    def check(self, line):
        """The command line, in this process."""
        self.capfd.readouterr()
        status = main(["--jobs", "1", *line.split()])
        return Outcome(status, *self.capfd.readouterr())

    def start(self, line):
        """The command line, in a process group of its own."""
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
        return subprocess.Popen([*COMMAND, *line.split()], text=True, start_new_session=True, **pipes)

    def finish(self, process):
        try:
            out, err = process.communicate(timeout=300)
        except subprocess.TimeoutExpired:
            os.killpg(process.pid, 9)
            raise
        return Outcome(process.returncode, out, err)


@pytest.fixture(autouse=True, scope="session")
def _hear_ctrl_c():
    """A shell's background job ignores Ctrl-C, and so would the commands that the tests interrupt."""
    signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.fixture
def project(tmp_path, monkeypatch, capfd):
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("GITHUB_STEP_SUMMARY", raising=False)
    monkeypatch.setattr(sys, "path", list(sys.path))
    return Project(capfd)
