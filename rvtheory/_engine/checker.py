"""One case to its verdict, by the method that suits its kind."""

import time
from dataclasses import replace

from rvtheory._base import codec
from rvtheory._engine.vacuity import bites_from, why_vacuous
from rvtheory._kinds.comparison import check_comparison
from rvtheory._kinds.expectation import check_expectation
from rvtheory._kinds.probability import check_probability
from rvtheory._model.case import Case, Recipe, bind, is_strategy, show_assumption
from rvtheory._model.result import Result, Verdict
from rvtheory._sampling.measure import fixed_bound
from rvtheory._sampling.trials import Failed
from rvtheory._workers.bench import Bench

SAMPLED = {
    "high-probability": check_probability,
    "expectation": check_expectation,
    "comparison": check_comparison,
}
LONGEST_EVIDENCE = 200_000


def check_case(case: Case, bench: Bench) -> list[Result]:
    start = time.perf_counter()
    replaced = {role for role, subject in case.subjects.items() if subject.replaced}
    if case.broken:
        broken = "; ".join(show_assumption(case, label) for label in case.broken)
        results = [case.result(Verdict.INAPPLICABLE, _method(case), detail=f"not met: {broken}")]
    elif stuck := replaced & bench.hung:
        detail = f"not run, because {min(stuck)} hung or ended its process in another check"
        results = [case.result(Verdict.INCONCLUSIVE, _method(case), detail=detail)]
    else:
        results = _evaluate(case, bench)
        bench.hung |= replaced if any(result.evidence.get("hung") for result in results) else set()
    seconds = (time.perf_counter() - start) / len(results)
    return [replace(result, seconds=round(seconds, 4)) for result in results]


def _evaluate(case: Case, bench: Bench) -> list[Result]:
    try:
        if case.claim.kind not in SAMPLED:
            return list(bench.call(_check_whole, case.recipe, case.where))
        if (reason := why_vacuous(case)) is None:
            return [SAMPLED[case.claim.kind](case, bench)]
        result = case.result(Verdict.VACUOUS, _method(case), {"bound": fixed_bound(case)})
        if case.options.trials is not None:
            result = SAMPLED[case.claim.kind](case, bench)
            if result.verdict == Verdict.REFUTED:  # so the stated ceiling is wrong
                return [result]
    except Failed as failed:
        message, inputs, hung = failed.args
        stored = codec.encode(inputs)
        evidence = (
            {"call": codec.decode(stored, lenient=True)}
            if inputs and len(str(stored)) < LONGEST_EVIDENCE
            else {}
        )
        evidence |= {"hung": True} if hung else {}
        return [
            case.result(
                Verdict.REFUTED, _method(case), trials=1, failures=1, detail=message, evidence=evidence
            )
        ]
    values = {key: value for key, value in result.values.items() if key != "trials_needed"}
    if (n := bites_from(case)) is not None:
        reason, values = f"{reason}; it bites from n = {n:,}", values | {"bites_from": n}
    return [replace(result, verdict=Verdict.VACUOUS, detail=reason, values=values)]


def _check_whole(recipe: Recipe) -> list[Result]:
    """A task. It binds the recipe itself, as strategies travel badly between processes."""
    if recipe.claim.kind == "symbolic":
        from rvtheory._kinds.symbolic import check_symbolic

        return check_symbolic(bind(recipe))
    from rvtheory._kinds.for_all import check_property

    return [check_property(bind(recipe))]


def _method(case: Case) -> str:
    if case.claim.kind == "for-all":
        return "property" if any(map(is_strategy, case.values.values())) else "exact"
    return "symbolic" if case.claim.kind == "symbolic" else "monte-carlo"
