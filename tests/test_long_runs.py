"""Interruption, lost workers and clusters all end in the result of an unbroken run."""

import os
import signal
import socket
import time
import tracemalloc
from contextlib import nullcontext
from pathlib import Path

import pytest

import rvtheory as rv

# It reports its process after its 30th chunk, and waits there for as long as the file "hold" exists.
CLAIMS = """
import os, time
import rvtheory as rv

@rv.high_probability(bound=0.5, probability=0.2, batched=True,
                     instances=[rv.Instance("normal", lambda rng, shape: rng.normal(size=shape), n=10)])
def slow(x):
    with open("{folder}/chunks", "a") as log:
        print(os.getpid(), file=log)
    while os.path.exists("{folder}/hold") and len(open("{folder}/chunks").readlines()) > 30:
        time.sleep(0.05)
    return abs(x.mean(axis=1))
"""
LINE = "claims.py --trials 60000 --json -"


@pytest.fixture
def unbroken(project):
    project.write("claims.py", CLAIMS.format(folder=os.getcwd()))
    findings = project.check(f"{LINE} --jobs 1").findings
    Path("chunks").rename("unbroken")
    return findings


def start_and_hold(project, line):
    """The running command, and a worker that is in the middle of a chunk."""
    Path("hold").touch()
    process = project.start(line)
    while not Path("chunks").exists() or len(pids := Path("chunks").read_text().split()) <= 30:
        assert process.poll() is None, process.communicate()
        time.sleep(0.05)
    return process, int(pids[-1])


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM])
def test_an_interrupted_run_resumes_to_the_unbroken_result(project, unbroken, stop):
    process, _ = start_and_hold(project, f"{LINE} --jobs 1")
    os.killpg(process.pid, stop) if stop == signal.SIGINT else process.send_signal(stop)
    partial = project.finish(process)
    assert (partial.status, partial.results[0]["verdict"]) == (3, "inconclusive")
    assert 0 < partial.results[0]["trials"] < 60000
    assert "Traceback" not in partial.err
    Path("hold").unlink()
    Path("chunks").unlink()

    refused = project.check(f"{LINE} --resume --seed 1")
    assert (refused.status, "seed" in refused.err) == (2, True)
    source = Path("claims.py").read_text()
    Path("claims.py").write_text(source.replace("abs(x", "abs(2 * x"))
    refused = project.finish(project.start(f"{LINE} --resume"))
    assert (refused.status, "source code" in refused.err) == (2, True)
    Path("claims.py").write_text(source)

    assert project.finish(project.start(f"{LINE} --resume --jobs 2")).findings == unbroken
    resumed, whole = (len(Path(log).read_text().split()) for log in ("chunks", "unbroken"))
    assert resumed < whole - 25  # 30 calls came before the hold, and a few of those only timed it
    assert not list(Path().glob(".rvtheory/resume/*"))


def test_a_killed_worker_changes_nothing(project, unbroken):
    process, worker = start_and_hold(project, f"{LINE} --jobs 2")
    os.kill(worker, signal.SIGKILL)
    Path("hold").unlink()
    assert project.finish(process).findings == unbroken


def test_workers_that_keep_dying_leave_a_partial_result(project):
    source = CLAIMS.format(folder=os.getcwd()).replace("time.sleep(0.05)", "os._exit(1)")
    project.write("claims.py", source)
    Path("hold").touch()
    partial = project.finish(project.start(f"{LINE} --jobs 1"))
    assert (partial.status, partial.results[0]["verdict"]) == (3, "inconclusive")
    Path("hold").unlink()
    assert project.finish(project.start(f"{LINE} --resume")).findings == project.check(LINE).findings


@pytest.mark.filterwarnings("ignore")
def test_a_cluster_gives_the_same_results_though_a_worker_is_killed(project, unbroken):
    from distributed import LocalCluster

    local = {"processes": True, "host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"}
    with LocalCluster(n_workers=2, threads_per_worker=1, **local) as cluster:
        flag = f"--scheduler {cluster.scheduler_address}"
        process, worker = start_and_hold(project, f"{LINE} {flag}")
        os.kill(worker, signal.SIGKILL)
        Path("hold").unlink()
        assert project.finish(process).findings == unbroken
        line = "bound3 holland.estimator-laws.sign holland.arithmetic.too-sharp --json -"
        assert project.finish(project.start(f"{line} {flag}")).findings == project.check(line).findings


# Its 31st call waits for as long as the file "hold" exists. The calls before it outlast a journal's interval.
EXAMPLES = """
import os, time
from hypothesis import strategies as st
import rvtheory as rv

@rv.for_all(bound=2, examples=40, instances=[rv.Instance("i", a=st.floats(0, 1))])
def slow(a):
    import late
    with open("{folder}/chunks", "a") as log:
        print(os.getpid(), file=log)
    time.sleep(0.05)
    while os.path.exists("{folder}/hold") and len(open("{folder}/chunks").readlines()) > 30:
        time.sleep(0.05)
    return a
"""


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("cluster", [False, True])
def test_a_for_all_claim_resumes_after_its_last_examples(project, monkeypatch, cluster):
    from distributed import LocalCluster

    project.write("claims.py", EXAMPLES.format(folder=os.getcwd()))
    project.write("late.py", "")
    monkeypatch.setenv("PYTHONPATH", os.getcwd(), prepend=os.pathsep)
    unbroken = project.check(line := "claims.py --json -").findings
    Path("chunks").unlink()
    local = {"processes": True, "host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"}
    with LocalCluster(n_workers=1, threads_per_worker=1, **local) if cluster else nullcontext() as running:
        process, _ = start_and_hold(
            project, line + (f" --scheduler {running.scheduler_address}" if running else "")
        )
        process.send_signal(signal.SIGTERM)
        kept = project.finish(process).results[0]["trials"]
    assert 0 < kept <= 30

    project.write("late.py", "CHANGED = True")
    assert "late.py has changed" in project.finish(project.start(f"{line} --resume")).err
    project.write("late.py", "")
    stuck = project.finish(project.start(f"{line} --resume --max-seconds 0.01"))
    assert stuck.status == 3 and "no further" in stuck.err and "--max-seconds" in stuck.err
    Path("hold").unlink()
    Path("chunks").unlink()
    assert project.finish(project.start(f"{line} --resume")).findings == unbroken
    assert len(Path("chunks").read_text().split()) == 40 - kept


def test_an_unreachable_scheduler_gets_one_line(project):
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        outcome = project.finish(
            project.start(f"bound3 --scheduler tcp://127.0.0.1:{unused.getsockname()[1]}")
        )
    assert (outcome.status, len(outcome.err.splitlines())) == (2, 1)
    assert "cannot reach" in outcome.err


def test_memory_does_not_grow_with_the_trials():
    law = rv.Instance("uniform", lambda rng, shape: rng.random(shape), n=2, delta=0.5)
    claim = rv.high_probability(bound=0.9, batched=True, instances=[law])(lambda x: x.mean(axis=1))

    def peak(trials):
        tracemalloc.start()
        rv.run(claim, trials=trials, store=None)
        return tracemalloc.get_traced_memory()[1], tracemalloc.stop()

    peak(10)
    # Keeping so much as one byte a trial would add a megabyte.
    assert peak(1_100_000)[0] < peak(100_000)[0] + 500_000


@pytest.mark.filterwarnings("ignore")
def test_a_cluster_of_threads_runs_subjects_as_one_process_does(project):
    from distributed import LocalCluster

    project.write("mine.py", "import os\ndef f(x): os._exit(0)")
    local = {"processes": True, "host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"}
    with LocalCluster(n_workers=1, threads_per_worker=3, **local) as cluster:
        flag, workers = f"--scheduler {cluster.scheduler_address}", set(cluster.scheduler_info["workers"])
        line = "holland.sgd.losses holland.estimator-laws.sign --json -"
        assert project.finish(project.start(f"{line} {flag}")).findings == project.check(line).findings
        crash = project.finish(
            project.start(f"bound3 --instance normal --impl valid=mine.py:f --json - {flag}")
        )
        assert crash.status == 1 and "ended its process" in crash.results[0]["detail"]
        assert set(cluster.scheduler_info["workers"]) == workers
