"""Broken code is refuted, and sound code by other hands is not."""

import math
import secrets
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from scipy import optimize, stats

import rvtheory as rv
from rvtheory.properties.holland.mutants import validators as faults

ROOT = Path(__file__).parents[2]


def catoni_by_brentq(x, sigma, delta):
    n, log = len(x), math.log(2 / delta)
    s = sigma * math.sqrt(n * n / (2 * log * (n - 2 * log)))

    def total(theta):
        u = (x - theta) / s
        return np.sum(np.sign(u) * np.log(1 + np.abs(u) + u * u / 2))

    return optimize.brentq(total, x.min() - s, x.max() + s)


def shuffled_median_of_means(x, delta, rng):
    return np.median(
        [block.mean() for block in np.array_split(rng.permutation(x), math.ceil(-math.log(delta)))]
    )


@pytest.mark.parametrize(
    ("valid", "settings"),
    [(catoni_by_brentq, {}), (shuffled_median_of_means, {"c": 2 * math.sqrt(2) * math.e})],
)
def test_sound_estimators_pass(valid, settings):
    results = rv.run("bound3", "estimator-laws", impl={"valid": valid}, settings=settings, store=None)
    assert results.status == 0, results


@pytest.mark.parametrize(
    "valid", [np.mean, np.median, lambda x: np.float32(x).mean(), lambda x: stats.trim_mean(x, 0.1)]
)
def test_plain_estimators_obey_the_laws_and_break_the_bound(valid):
    assert rv.run("estimator-laws", impl={"valid": valid}, store=None).status == 0
    assert rv.run("bound3", impl={"valid": valid}, search=False, store=None).status == 1


@pytest.mark.parametrize("fault", faults.FAULTS, ids=lambda fault: fault.name)
def test_each_kind_of_fault_is_refuted_by_its_law_with_a_small_witness(fault):
    results = rv.run(fault.claims[0], impl=fault.subjects, store=None)
    refuted = [result.evidence for result in results if result.verdict == "refuted"]
    # A bias needs many points to show, so what is small there is the law.
    sizes = [len(e["example"]["sample"]["x"]) for e in refuted if "example" in e]
    assert min(sizes) <= 100 if sizes else any(e.get("law", "").startswith("Finite([") for e in refuted)


@pytest.mark.parametrize(
    ("valid", "verdict"), [(None, "supported"), (catoni_by_brentq, "supported"), (np.mean, "refuted")]
)
def test_a_billionth_is_within_reach(valid, verdict):
    impl = {"valid": valid} if valid else {}
    [result] = rv.run("bound3", instance="three-point", settings={"delta": 1e-9}, impl=impl, store=None)
    assert result.verdict == verdict


def test_the_search_reports_the_tightest_instance_when_it_finds_nothing():
    searched, *others = rv.run("bound3", search=True, profile="quick", store=None)
    assert (searched.instance, searched.verdict) == ("search", "supported")
    assert (
        max(r.values["slack"] for r in others if r.holds and r.method == "exact")
        < searched.values["slack"]
        <= 1
    )


WRONG_SCALE = """
_right = catoni
def catoni(x, *, sigma, delta, psi="widest"):
    return _right(x, sigma=sigma / 30, delta=delta, psi=psi)
"""


def test_a_fault_in_the_source_turns_pytest_red(tmp_path):
    claim = "holland.bound3"
    shutil.copytree(ROOT / "rvtheory", tmp_path / "rvtheory", ignore=shutil.ignore_patterns("__pycache__"))
    shutil.copy(ROOT / "tests" / "test_catalogue.py", tmp_path)
    with (tmp_path / "rvtheory" / "algorithms" / "__init__.py").open("a") as file:
        file.write(WRONG_SCALE)
    done = subprocess.run(
        [sys.executable, "-m", "pytest", "-x", "-k", claim], cwd=tmp_path, capture_output=True, text=True
    )
    assert done.returncode == 1, done.stdout
    assert f"{claim} is refuted" in done.stdout


@pytest.mark.nightly
@pytest.mark.parametrize("draw", range(30))
def test_the_gate_is_green_on_a_seed_that_nobody_chose(draw):
    results = rv.run(seed=secrets.randbits(32), store=None)
    assert results.status == 0, results


@pytest.mark.nightly
def test_the_experiments_end_as_recorded():
    results = rv.run(
        *(f"holland.{name}" for name in ("e1", "e2", "e3", "e4", "table1")),
        seed=secrets.randbits(32),
        store=None,
    )
    assert results.status == 0, results
