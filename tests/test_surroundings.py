"""Pauses, pipes, folders and neighbouring files change no verdict, and exit 1 means refuted alone."""

import os
import shlex
import signal
import stat
import subprocess
import sys
import time
from pathlib import Path

import pytest

import rvtheory as rv
from rvtheory._views.progress import Forecast

COMMAND = [sys.executable, "-m", "rvtheory.check"]
CLAIM = """
import os, time
import rvtheory as rv
{head}

def subject():
    with open("calls", "a") as log:
        print(os.getpid(), file=log)
    {body}

@rv.for_all(name={name!r}, subjects=dict(f=subject), instances=[rv.Instance("i")])
def claim(f):
    return f()
"""


def write_claim(project, body, path="claims.py", head="", name="claim"):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    project.write(path, CLAIM.format(body=body, head=head, name=name))


def first_caller(process):
    while not (Path("calls").exists() and Path("calls").read_text()):
        assert process.poll() is None, process.communicate()
        time.sleep(0.02)
    return int(Path("calls").read_text().split()[0])


def verdicts(outcome):
    return [result["verdict"] for result in outcome.results]


@pytest.mark.parametrize("paused", ["both", "the worker alone"])
def test_a_pause_is_no_hang(project, paused):
    write_claim(project, "time.sleep(0.3); return True")
    process = project.start("claims.py --timeout 1 --jobs 1 --json -")
    pids = [first_caller(process), *[process.pid] * (paused == "both")]
    for pid in pids:
        os.kill(pid, signal.SIGSTOP)
    time.sleep(4)
    subprocess.run(["kill", "-CONT", *map(str, pids)], capture_output=True)
    assert verdicts(project.finish(process)) == ["supported"]


def test_no_worker_outlives_a_killed_command(project):
    write_claim(project, "return 10**10**10")  # it holds the GIL
    process = project.start("claims.py --timeout 1000")
    worker = first_caller(process)
    process.kill()
    project.finish(process)
    for _ in range(200):
        state = subprocess.run(
            ["ps", "-o", "stat=", "-p", str(worker)], capture_output=True, text=True
        ).stdout
        if not state.strip() or state.strip().startswith("Z"):
            return
        time.sleep(0.05)
    os.kill(worker, signal.SIGKILL)
    pytest.fail("the worker ran on")


@pytest.mark.parametrize(
    "imports", ["import helper", "from helper import inner", "import tools.helper as helper"]
)
def test_each_file_gets_its_own_siblings(project, imports):
    for folder, answer in ((".", None), ("a", True), ("b", False)):
        Path(folder, "tools").mkdir(parents=True)
        for name, source in {
            "helper": "import inner",
            "tools/helper": "import inner",
            "tools/__init__": "",
        }.items():
            project.write(f"{folder}/{name}.py", source)
        project.write(f"{folder}/inner.py", f"ANSWER = {answer}")
        body = f"{imports}; return {'inner' if 'inner' in imports else 'helper.inner'}.ANSWER is not False"
        write_claim(project, body, f"{folder}/claims.py")
    outcome = project.finish(project.start("a/claims.py b/claims.py --jobs 1 --json -"))
    assert verdicts(outcome) == ["supported", "refuted"]


@pytest.mark.parametrize("word", ["pack/inner/claims.py", "pack.inner.claims"])
def test_claims_inside_a_package(project, word):
    write_claim(project, "return ANSWER", "pack/inner/claims.py", "from ..truth import ANSWER")
    for name, source in {"__init__": "", "inner/__init__": "", "truth": "ANSWER = False"}.items():
        project.write(f"pack/{name}.py", source)
    [result] = project.finish(project.start(f"{word} --json -")).results
    assert result["verdict"] == "refuted" and paste(result["replay"]).returncode == 1


def test_assertions_stay_on(project, monkeypatch):
    monkeypatch.setenv("PYTHONOPTIMIZE", "1")
    project.write("helper.py", "def check(): assert 1 == 2")
    write_claim(project, "helper.check()", head="import helper")
    assert project.finish(project.start("claims.py")).status == 1


@pytest.mark.parametrize(
    ("ending", "status"),
    [("| true", 0), ("--json - | true", 0), ("> /dev/full", 2), (">&-", 0), ("2> /dev/full", 0)],
)
def test_lost_output_refutes_nothing(project, ending, status):
    write_claim(project, "return True", head="import warnings; warnings.warn('hello')")
    line = f"set -o pipefail; {shlex.join(COMMAND)} claims.py {ending}"
    assert subprocess.run(["bash", "-c", line], capture_output=True).returncode == status


@pytest.mark.parametrize("error", ["SystemExit(1)", "GeneratorExit"])
def test_an_unexpected_error_refutes_nothing(project, monkeypatch, error):
    def fail(*_):
        raise eval(error)

    monkeypatch.setattr("rvtheory._entry.command.plan", fail)
    assert project.check("bound3").status == 3


def paste(command, **environment):
    environment = {**os.environ, **environment, "PATH": f"{Path(sys.executable).parent}:{os.environ['PATH']}"}
    return subprocess.run(command, shell=True, capture_output=True, env=environment)


def test_the_printed_replay_works_with_any_names(project):
    write_claim(project, "return False", "δ it's/claims.py", name="定理" * 45)
    Path(".rvtheory").mkdir()
    Path(".rvtheory", f"{'_' * 90}-0123456789.json").symlink_to("nowhere")
    out = paste(shlex.join([*COMMAND, "δ it's/claims.py"]), PYTHONIOENCODING="cp1252").stdout.decode("cp1252")
    [command] = [line.partition("replay: ")[2] for line in out.splitlines() if "replay: " in line]
    assert paste(command).returncode == 1


def test_code_without_a_name_replays_from_a_copy(project):
    project.write(
        "script.py",
        """
        import rvtheory as rv
        def make():
            return rv.for_all(subjects={"f": lambda: 1}, instances=[rv.Instance("i")])(lambda f: f() > 0)
        print(rv.run(make(), impl={"f": lambda: -1})[0].replay)
        """,
    )
    assert paste(paste("python script.py").stdout.decode()).returncode == 1


def test_an_overwritten_file_keeps_its_mode(project):
    Path("out.json").touch(0o600)
    project.check("holland.arithmetic.too-sharp --json out.json")
    assert stat.S_IMODE(Path("out.json").stat().st_mode) == 0o600 and Path("out.json").read_text()


def test_one_output_that_fails_costs_no_other(project):
    outcome = project.check("holland.arithmetic.too-sharp --json /dev/full --report out.html")
    assert outcome.status == 2 and "/dev/full" in outcome.err and Path("out.html").exists()


def test_max_seconds_ends_a_claim_that_hangs(project):
    claim = rv.for_all(instances=[rv.Instance("i")])(lambda: time.sleep(600))
    for jobs in (1, 2):
        results = rv.run(claim, max_seconds=0.5, jobs=jobs, store=None)
        assert (results.status, results.complete, results[0].verdict) == (3, False, "inconclusive")


def test_a_run_that_cannot_be_saved_says_so(project):
    write_claim(project, "time.sleep(600)")
    Path(".rvtheory").touch()
    outcome = project.check("claims.py --max-seconds 0.5")
    assert outcome.status == 3 and "cannot be resumed" in outcome.err and "saved" not in outcome.err


TWO_CLAIMS = """
import os, time
import rvtheory as rv

def subject():
    import late
    return late.ANSWER

first = rv.for_all(name="first", subjects={"f": subject}, instances=[rv.Instance("i")])(lambda f: f())

@rv.for_all(instances=[rv.Instance("i")])
def second():
    print(os.getpid(), file=open("calls", "a"), flush=True)
    while os.path.exists("hold"):
        time.sleep(0.05)
"""


def test_resuming_needs_the_same_code_and_timeout(project):
    project.write("claims.py", TWO_CLAIMS)
    project.write("late.py", "ANSWER = True")
    Path("hold").touch()
    first_caller(process := project.start("claims.py --jobs 1"))
    process.terminate()
    assert project.finish(process).status == 3
    Path("hold").unlink()
    assert "timeout" in project.check("claims.py --resume --timeout 60").err
    project.write("late.py", "ANSWER = False")
    refused = project.check("claims.py --resume")
    assert refused.status == 2 and "late.py" in refused.err
    project.write("late.py", "ANSWER = True")
    assert project.check("claims.py --resume").status == 0


def test_a_long_check_is_forecast_once_a_minute():
    said, times = [], iter([0, 1, 2, 5, 6, 70])
    forecast = Forecast(said.append, lambda: next(times))
    for done in (0, 10, 20, 50, 60, 700):
        forecast("slow", done, 18_050)
    assert len(said) == 2 and "50 of at most 18,050 trials, so up to 30 min more" in said[0]


@pytest.mark.parametrize(
    ("title", "counts", "expected"),
    [
        ("slow", (300_000, 1260), "up to 83 h more; if none fails, about 20 min"),
        ("search", (0,), "60 trials so far, and each 10,000 more take 3 h"),
        ("", (660,), "60 of 660 checks are done after 60 s"),
    ],
)
def test_forecasts_at_one_step_a_second(title, counts, expected):
    said, times = [], iter([0, 60])
    forecast = Forecast(said.append, lambda: next(times))
    forecast(title, 0, *counts)
    forecast(title, 60, *counts)
    assert expected in said[0]


def test_the_version(project):
    assert paste("python -m rvtheory.check --version").stdout.decode().split() == ["rvtheory", rv.__version__]


def test_very_slow_first_trials_are_forecast_at_once():
    said, times = [], iter([0, 16])
    forecast = Forecast(said.append, lambda: next(times))
    forecast("slow", 0, 256)
    forecast("slow", 16, 256)
    assert "up to 4 min more" in said[0]
