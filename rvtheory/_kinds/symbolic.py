"""Checking a symbolic claim: each relation goes to the prover."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import sympy as sp

from rvtheory._base import formula
from rvtheory._base.errors import UsageError
from rvtheory._base.options import Options
from rvtheory._kinds.kind import Decorator, Kind, keywords_only
from rvtheory._model.case import Case, bind
from rvtheory._model.claim import Claim
from rvtheory._model.recipe import Recipe
from rvtheory._model.result import Result, Verdict
from rvtheory._prover.numbers import NONNEGATIVE, NONZERO, POSITIVE, needs
from rvtheory._prover.prove import Proof, prove
from rvtheory._sampling.trials import evaluating
from rvtheory._workers.bench import Bench

RELATIONS = {POSITIVE: sp.Gt, NONNEGATIVE: sp.Ge, NONZERO: sp.Ne}
FLAGS = {"positive": lambda e: e > 0, "negative": lambda e: e < 0}
FLAGS |= {"nonnegative": lambda e: e >= 0, "nonpositive": lambda e: e <= 0}
VERDICTS = {"proved": Verdict.PROVED, "refuted": Verdict.REFUTED, "unknown": Verdict.INCONCLUSIVE}


@keywords_only
def symbolic(**shared: Any) -> Decorator:
    """The function returns a sympy relation, or {label: relation}, to prove under the assumptions."""
    return Symbolic.decorator(shared)


class Symbolic(Kind):
    name = "symbolic"
    on_domain, kills_mutants = True, False

    def check(self, case: Case, bench: Bench) -> list[Result]:
        return list(bench.call(_check, case.recipe, case.title))

    def method(self, case: Case) -> str:
        return "symbolic"

    def statements(self, claim: Claim) -> dict[str, Any]:
        cases = (bind(Recipe(claim, instance, Options())) for instance in claim.instances)
        return {str(label): relation for case in cases for label, relation in relations(case).items()}


def relations(case: Case) -> dict[str, Any]:
    """What the claim asserts, by label."""
    arguments = case.arguments(case.claim.function)
    with evaluating(case.title):
        answer = case.claim.function(**arguments)
    name = case.recipe.instance.name
    if not isinstance(answer, Mapping):
        answer = {name: answer}
    elif len(case.claim.instances) > 1:
        answer = {f"{name}: {label}": relation for label, relation in answer.items()}
    if not answer or not all(isinstance(relation, sp.logic.boolalg.Boolean) for relation in answer.values()):
        raise UsageError(
            f"{case.title}: the function must return a sympy relation, or a dict of them; "
            "write a <= b, or sympy.Eq(a, b) in place of a == b"
        )
    return dict(answer)


def _check(recipe: Recipe) -> list[Result]:
    case, claim = bind(recipe), recipe.claim
    if any(map(callable, claim.assumptions.values())):
        raise UsageError(
            f"{case.title}: a proof cannot use a function as an assumption; give sympy relations"
        )

    def written_out(expression: Any) -> Any:
        return formula.substitute(formula.expand(expression, claim.where), case.values)

    results = []
    assumptions = [written_out(assumption) for assumption in claim.assumptions.values()]
    # Writing a definition out loses its symbol's flags, and can cancel its poles.
    assumptions += [
        FLAGS[flag](written_out(s)) for s in claim.where for flag in FLAGS if s.assumptions0.get(flag)
    ]
    required = dict.fromkeys(
        RELATIONS[signs](e, 0) for s in claim.where for e, signs in needs(written_out(s))
    )
    unmet = next((need for need in required if prove(need, assumptions).status != "proved"), None)
    for label, relation in relations(case).items():
        proof = prove(written_out(relation), assumptions)
        if proof.status == "proved" and unmet is not None:
            proof = Proof("unknown", f"a definition in where= needs {unmet}; add that to the assumptions")
        point = dict(proof.counterexample or {})
        for symbol in claim.where if point else ():
            value = written_out(symbol)
            value = value.xreplace({s: point[s.name] for s in value.free_symbols if s.name in point})
            point |= {symbol.name: value} if value.is_number else {}
        values = {name: float(value) for name, value in point.items() if sp.sympify(value).is_extended_real}
        at = ", ".join(f"{name} = {value:.9g}" for name, value in values.items())
        result = case.result(
            VERDICTS[proof.status],
            "symbolic",
            values,
            failures=int(proof.status == "refuted"),
            detail=f"false at {at}" if at else proof.detail,
            evidence={"point": {name: str(value) for name, value in point.items()}} if point else {},
        )
        results.append(replace(result, instance=str(label)))
    return results
