"""The pytest plugin, driven through small projects as a user would write them."""

import re
import shlex
import subprocess
import sys

import pytest

# A session inside this process unloads whatever it was the first to import, which numpy does not survive.
import rvtheory._entry.pytest.tests  # noqa: F401

pytest_plugins = ["pytester"]

# Chebyshev's inequality. Of four fair coins, all agree with probability 1/8, and only then is the error 1/2.
CLAIM = """
import numpy as np
import sympy as sp
import rvtheory as rv

n, delta, sigma = sp.symbols("n delta sigma")
coins = rv.Instance("coins", rv.Finite([0, 1]), n=4, delta=0.5)

@rv.high_probability(
    bound=sigma / sp.sqrt(n * delta), ceiling=1, assumptions=[n >= 2], subjects={"estimator": np.mean},
    instances=[coins], search=False,
)
def chebyshev(x, mean, estimator):
    "The sample mean is near the mean."
    return abs(estimator(x) - mean)
"""
UNDECIDED = """
loose = rv.Instance("loose", rv.Finite([0, 1]), n=4, delta=0.01)
single = rv.Instance("single", rv.Finite([0, 1]), n=1, delta=0.5)
partly = chebyshev.restate(name="partly", instances=[coins, loose, single])
empty = chebyshev.restate(name="empty", instances=[loose])
"""


@pytest.fixture
def run_tests(pytester, monkeypatch):
    monkeypatch.delenv("GITHUB_STEP_SUMMARY", raising=False)
    monkeypatch.setenv("COLUMNS", "200")

    def run(text, *flags, fresh=False):
        pytester.makepyfile(test_it=CLAIM + text)
        start = pytester.runpytest_subprocess if fresh else pytester.runpytest_inprocess
        return start("-p", "no:hypothesispytest", *flags)

    return run


def commands(result, label="replay"):
    return list(dict.fromkeys(re.findall(rf"^ *{label}: (.*)$", result.stdout.str(), re.MULTILINE)))


def paste(command):
    python, *words = shlex.split(command)
    assert python == "python"
    return subprocess.run([sys.executable, *words], capture_output=True, text=True)


def test_costs_nothing_where_unused(pytester):
    pytester.makepyfile("""
        import sys

        def test_light(pytestconfig):
            assert pytestconfig.pluginmanager.has_plugin("rvtheory")
            assert not {"numpy", "sympy", "hypothesis", "rich"} & sys.modules.keys()
    """)
    result = pytester.runpytest_subprocess("-q", "-p", "no:hypothesispytest")
    result.assert_outcomes(passed=1)
    assert "rvtheory" not in result.stdout.str() + result.stderr.str()


def test_one_readable_test_a_claim(run_tests):
    text = """
known = chebyshev.restate(name="known", bound=0.1, holds=False)
mended = chebyshev.restate(name="mended", holds=False)
test_theory = rv.as_tests(__file__)
"""
    result = run_tests(text, "-v")
    result.stdout.fnmatch_lines(
        [
            "*test_theory[[]chebyshev[]]* PASSED*",
            "*test_theory[[]known[]]* PASSED*",
            "*test_theory[[]mended[]]* FAILED*",
            "mended is known to be false, but was not refuted",
            "3 claims: 2 supported, 1 refuted (known) (seed 0, profile ci, level 1e-09 a check)",
        ]
    )


def test_nothing_undecided_passes_silently(run_tests):
    text = """
from scipy import stats
unbounded = rv.expectation(name="unbounded", bound=1, instances=[rv.Instance("normal", stats.norm(), n=1)])(
    lambda x: x[0]
)
test_strict = rv.as_tests(partly, empty, unbounded)
test_lenient = rv.as_tests(empty, unbounded, chebyshev.restate(name="false", bound=0.1), undecided="xfail")
"""
    import scipy.stats  # noqa: F401

    result = run_tests(UNDECIDED + text)
    result.assert_outcomes(passed=1, failed=3, xfailed=2)
    result.stdout.fnmatch_lines(["empty is undecided: vacuous", "*undecided='xfail'*"])
    result.stdout.fnmatch_lines(["unbounded is undecided: inconclusive"])
    listed = [
        "test_it.py::test_strict[[]partly[]]",
        "  loose: vacuous: *",
        "  single: inapplicable: *n >= 2*",
    ]
    result.stdout.fnmatch_lines(listed, consecutive=True)


def test_runs_without_the_plugin(run_tests):
    result = run_tests(UNDECIDED + "test_theory = rv.as_tests(partly, empty)", "-p", "no:rvtheory")
    result.assert_outcomes(passed=1, failed=1, warnings=2)
    assert commands(result, "rerun") == ["python -m pytest 'test_it.py::test_theory[empty]'"]


@pytest.mark.parametrize(
    ("keywords", "flags", "expected"),
    [
        ("", [], "seed 3, profile quick"),
        ("seed=0, profile='ci'", [], "seed 0, profile ci"),
        ("seed=4, profile='ci'", ["--rvtheory-seed=0", "--rvtheory-profile=deep"], "seed 0, profile deep"),
    ],
)
def test_flags_beat_keywords_and_keywords_beat_the_ini_file(run_tests, pytester, keywords, flags, expected):
    pytester.makeini("[pytest]\nrvtheory_seed = 3\nrvtheory_profile = quick")
    text = f"""
deep = chebyshev.restate(name="deep", instances=[rv.Instance("d", [0, 1], n=4, delta=0.5, only="deep")])
test_theory = rv.as_tests(chebyshev, deep, {keywords})
"""
    result = run_tests(text, *flags)
    result.assert_outcomes(passed=2 if flags else 1, skipped=0 if flags else 1)
    assert expected in result.stdout.str()


@pytest.mark.parametrize("table", ["tool.pytest.ini_options", "tool.pytest"][: pytest.version_tuple[0] - 7])
def test_options_in_pyproject(run_tests, pytester, table):
    pytester.makepyprojecttoml(f"[{table}]\nrvtheory_seed = 7")
    assert "seed 7" in run_tests("test_theory = rv.as_tests(chebyshev)").stdout.str()


@pytest.mark.parametrize(
    ("call", "flag", "message"),
    [
        ("chebyshev", "--rvtheory-seed=-1", "seed must be a whole number"),
        ("chebyshev", "--rvtheory-profile=quik", "did you mean 'quick'"),
        ("chebyshev, impl={'estimater': max}", "-q", "did you mean 'estimator'"),
        ("chebyshev, settings={'delt': 0.1}", "-q", "did you mean 'delta'"),
        ("chebyshev, instance='coin'", "-q", "did you mean 'coins'"),
        ("chebyshev, undecided='skip'", "-q", "'fail' or 'xfail'"),
        ("chebyshev, impl={'estimator': lambda x, y: 0}", "-q", "does not fit the role"),
    ],
)
def test_bad_usage_says_what_to_change(run_tests, call, flag, message):
    result = run_tests(f"test_theory = rv.as_tests({call})", flag)
    assert result.ret != 0
    assert message in result.stdout.str() + result.stderr.str()


def test_settings_reach_only_the_claims_that_take_them(run_tests):
    text = """
other = rv.high_probability(name="other", bound=1, probability=0, instances=[rv.Instance("one", [0], n=1)])(
    lambda x: x[0]
)
test_theory = rv.as_tests(chebyshev, other, settings={"delta": 0.01})
"""
    result = run_tests(text)
    result.assert_outcomes(passed=1, failed=1)
    result.stdout.fnmatch_lines(["chebyshev is undecided: vacuous"])


def test_a_subject_that_exits_or_hangs_fails_its_own_test(run_tests):
    text = """
import sys, time
test_exit = rv.as_tests(chebyshev, impl={"estimator": lambda x: sys.exit(0)}, store=None)
test_hang = rv.as_tests(chebyshev, impl={"estimator": lambda x: time.sleep(600)}, timeout=0.2, store=None)
test_after = rv.as_tests(chebyshev)
"""
    result = run_tests(text)
    result.assert_outcomes(failed=2, passed=1)
    result.stdout.fnmatch_lines(["*estimator raised SystemExit*", "*did not return within 0.2 s*"])


@pytest.mark.nightly
def test_isolation_survives_a_subject_that_ends_its_process(run_tests):
    text = """
import os
def crash(x):
    os._exit(1)
test_crash = rv.as_tests(chebyshev, impl={"estimator": crash}, isolate=True, store=None)
test_after = rv.as_tests(chebyshev, jobs=2)
"""
    result = run_tests(text, "--import-mode=importlib", fresh=True)
    result.assert_outcomes(failed=1, passed=1)
    result.stdout.fnmatch_lines(["*ended its process*"])


def test_ctrl_c_stops_the_session(pytester):
    text = """
import signal
test_stop = rv.as_tests(chebyshev, impl={"estimator": lambda x: signal.raise_signal(signal.SIGINT)})
test_after = rv.as_tests(chebyshev)
"""
    run = pytester.inline_run(pytester.makepyfile(CLAIM + text), no_reraise_ctrlc=True)
    assert run.ret == pytest.ExitCode.INTERRUPTED
    assert run.countoutcomes() == [0, 0, 0]


def test_a_failure_has_a_proof_tree_and_a_replay_that_names_a_lambda(run_tests, pytester):
    text = """
whole = chebyshev.restate(name="whole", steps=[chebyshev])
test_theory = rv.as_tests(whole, impl={"estimator": lambda x: x.max()})
"""
    result = run_tests(text)
    result.stdout.fnmatch_lines(
        [
            "whole is refuted on coins",
            "The sample mean is near the mean.",
            "*coins*refuted*exact*",
            "*a failing sample: *",
            "*─ chebyshev  refuted*",
            "witness: .rvtheory/whole-*.json",
        ]
    )
    [replay] = commands(result)
    assert replay.startswith("python -m rvtheory.check test_it.py --impl ")
    assert paste(replay).returncode == 1
    pytester.makepyfile(test_it=CLAIM + text.replace("x.max()", "x.mean()"))
    assert paste(replay).returncode == 0


@pytest.mark.nightly
def test_what_cannot_be_named_is_replayed_through_pytest(run_tests):
    text = "test_theory = rv.as_tests(chebyshev.restate(name='unbound', bound=0.1))"
    result = run_tests(text, "--rvtheory-seed=5")
    result.stdout.fnmatch_lines(["*cannot name this claim*"])
    [replay] = commands(result)
    assert "--rvtheory-seed=5" in replay
    assert "unbound is refuted on coins" in paste(replay).stdout


@pytest.mark.nightly
@pytest.mark.parametrize("source", ["", "src"])
def test_replay_of_a_claim_and_a_subject_in_the_users_package(pytester, monkeypatch, source):
    """The claim's file has a relative import; under src/, only pytest can import the package at all."""
    monkeypatch.delenv("GITHUB_STEP_SUMMARY", raising=False)
    pytester.makeini(f"[pytest]\npythonpath = ./{source}")
    pytester.makepyfile(
        **{
            f"./{source}/mine/__init__": "",
            f"./{source}/mine/code": "def largest(x): return x.max()",
            f"./{source}/mine/theory": "from . import code" + CLAIM,
            "tests/test_it": """
                import rvtheory as rv
                from mine.code import largest
                from mine.theory import chebyshev
                test_theory = rv.as_tests(chebyshev, impl={"estimator": largest})
            """,
        }
    )
    [replay] = commands(pytester.runpytest_subprocess())
    assert ("-m pytest" if source else "--impl estimator=mine.code:largest") in replay
    done = paste(replay)
    assert done.returncode == 1
    assert "the bound fails with probability 1," in done.stdout


def test_a_published_claim_on_the_users_code(run_tests):
    result = run_tests(
        'test_theory = rv.as_tests("bound3", impl={"valid": np.mean}, instance="two-point")', fresh=True
    )
    result.stdout.fnmatch_lines(["FAILED test_it.py::test_theory[[]holland.bound3[]]*"])
    [replay] = commands(result)
    assert replay.startswith("python -m rvtheory.check --impl valid=numpy:mean --replay .rvtheory/")


def test_xdist_workers_share_one_budget_and_one_summary(run_tests, pytester, monkeypatch):
    """Two workers run 3 + 1997 checks between them, so each check gets 1e-6 / 2000."""
    monkeypatch.setenv("GITHUB_STEP_SUMMARY", str(pytester.path / "summary.md"))
    text = """
many = rv.for_all(name="many", instances=[rv.Instance(str(i), i=i) for i in range(1997)])(lambda i: i >= 0)
test_theory = rv.as_tests(partly, many, store=None)
"""
    result = run_tests(UNDECIDED + text, "-n2", fresh=True)
    result.assert_outcomes(passed=2)
    result.stdout.fnmatch_lines(
        [
            "  loose: vacuous: *",
            "2 claims: 1998 supported, 1 vacuous, 1 inapplicable (seed 0, profile ci, level 5e-10 a check)",
        ]
    )
    assert (pytester.path / "summary.md").read_text().count("1998 supported") == 1
