"""A kind of claim is one object in one file. This file adds one."""

import pytest
import sympy as sp

import rvtheory as rv
from rvtheory._kinds.kind import Kind


class Divisible(Kind):
    name = "divisible"

    def check(self, case, bench):
        number = case.claim.function(**case.arguments(case.claim.function))
        remainder = number % case.number("bound", case.claim.bound)
        verdict = rv.Verdict.REFUTED if remainder else rv.Verdict.SUPPORTED
        return [case.result(verdict, "exact", {"remainder": remainder}, detail=f"{remainder:g} is left over")]

    def statements(self, claim):
        return {"": sp.Eq(sp.Function("rest")(claim.quantity, claim.bound), 0, evaluate=False)}

    def power(self, case):
        return "detects any remainder"


@pytest.fixture
def claims(project):
    project.write(
        "claims.py",
        """
        import rvtheory as rv

        both = [rv.Instance("square", k=6), rv.Instance("odd", k=5)]
        squares = rv.Claim("divisible", lambda k: k * k, name="squares", bound=4, instances=both)
        """,
    )


def test_it_runs():
    claim = Divisible.decorator({"instances": [rv.Instance("i", k=6)]}, bound=4)(lambda k: k * k)
    assert claim.kind == "divisible"
    assert [result.verdict for result in rv.run(claim, store=None)] == ["supported"]
    assert rv.run(claim, settings={"k": 5}, store=None).status == 1


def test_it_explains_itself(project, claims):
    out = project.check("claims.py --explain").out
    assert "rest(quantity, 4)" in out and "detects any remainder" in out


def test_it_appears_in_the_report(project, claims, tmp_path):
    rv.run("claims.py").report("out.html")
    page = (tmp_path / "out.html").read_text()
    assert "<mi>rest</mi>" in page and "1 is left over" in page and "--replay" in page


def test_a_kind_that_nobody_added_is_bad_usage():
    with pytest.raises(rv.UsageError, match="unknown kind of claim"):
        rv.Claim("nonsense", print, instances=[rv.Instance("i")])
