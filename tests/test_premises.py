"""Replaced code meets a theorem's bound, its proof's premises and the paper's definition."""

import subprocess
import sys
from pathlib import Path

import pytest

import rvtheory as rv

CLAIMS = """
import rvtheory as rv

def paper(a, b): return min(a, b)
def claim(function, **more):
    pairs = [rv.Instance("pair", a=1, b=3), rv.Instance("tie", a=2, b=2)]
    return rv.for_all(subjects={"pick": paper}, instances=pairs, **more)(function)

_premise = claim(lambda pick, a, b: pick(a, b) <= (a + b) / 2, name="premise")
_definition = claim(lambda pick, a, b: pick(a, b) == min(a, b), name="definition", category="definition")
theorem = claim(lambda pick, a, b: pick(a, b), name="theorem", bound=5, steps=[_premise, _definition])
steps = [_premise, _definition]
unrelated = claim(lambda pick: pick(-1, -1) == -1, name="unrelated")

def mean(a, b): return (a + b) / 2
def worst(a, b): return max(a, b)
def total(a, b): return a + b + 2
def same(a, b): return sorted([a, b])[0]

mistakes = [
    rv.Mutant("takes the worst", subjects={"pick": worst}, claims=["premise"]),
    rv.Mutant("takes the mean", subjects={"pick": mean}, claims=["definition"]),
    rv.Mutant("drops the sign", subjects={"pick": lambda a, b: abs(min(a, b))}, claims=["unrelated"]),
]
"""


@pytest.fixture
def check(project):
    project.write("claims.py", CLAIMS)
    return lambda words: project.check(f"claims.py theorem --impl pick=claims.py:{words}")


def test_a_broken_bound_is_told_from_a_broken_premise(check):
    bound, premise = check("total"), check("worst --json out.json")
    assert bound.status == premise.status == rv.Results.load("out.json").status == 1
    assert "the bound broke" in bound.out and "the bound held" not in bound.out
    assert "the bound held here, but the proof does not cover this code" in premise.out
    assert "premise is refuted on pair" in premise.out and "the bound broke" not in premise.out


def test_a_difference_fails_only_under_conform(check):
    plain = check("mean")
    assert plain.status == 0 and "differs from the paper's definition" in plain.out
    assert check("mean --conform").status == 1
    assert check("same").status == check("same --conform").status == 0


def test_a_pass_says_what_it_is_worth(check):
    out = " ".join(check("same").out.split())
    assert "catch 1 of 3 known mistakes in pick" in out
    assert "difference, and pass: takes the mean." in out and "also have passed: drops the sign." in out
    assert "catch 2 of 3" in " ".join(check("same --conform").out.split())
    assert "catch 0 of 3" in " ".join(check("same --instance tie").out.split())


@pytest.mark.parametrize(
    ("pick", "conform", "failed"), [("worst", False, 1), ("mean", False, 0), ("mean", True, 1)]
)
def test_under_pytest_a_claim_answers_for_its_premises(project, check, pick, conform, failed):
    line = f'rv.as_tests("claims.py", "theorem", impl={{"pick": "claims.py:{pick}"}}, conform={conform})'
    Path("test_it.py").write_text(f"import rvtheory as rv\ntest_theory = {line}")
    out = subprocess.run([sys.executable, "-m", "pytest", "-q"], capture_output=True, text=True).stdout
    assert ("1 failed" if failed else "1 passed") in out
    assert ("does not cover this code" if failed else "differs") in out
