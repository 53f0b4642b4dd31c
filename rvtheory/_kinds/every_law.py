"""A high-probability claim on `AnyWeights`: a proof for every law on the atoms, or the worst law."""

import math
from contextlib import suppress
from dataclasses import replace
from fractions import Fraction
from typing import Any

import numpy as np

from rvtheory._base import formula
from rvtheory._base.errors import Failed, UsageError
from rvtheory._base.spellings import flags
from rvtheory._base.translate import Translator, exact
from rvtheory._certificates.any_weights import MOST_ATOMS, MOST_SAMPLES, Statement, count_vectors
from rvtheory._certificates.cells import MOMENTS, Cell
from rvtheory._certificates.envelope import seal
from rvtheory._certificates.terms import SIGNS, Fact, Rejected, Term, Undecided, write_fact, write_term
from rvtheory._kinds.remarks import noted
from rvtheory._model import names
from rvtheory._model.any_weights import RUNG, AnyWeights
from rvtheory._model.assumptions import facts_of
from rvtheory._model.case import Case
from rvtheory._model.result import Result, Verdict
from rvtheory._prover.weights.floats import Landscape
from rvtheory._prover.weights.search import ACCURACY, ON_ROUNDING, Worst, failing_samples, proof, worst_law
from rvtheory._prover.weights.tree import Node
from rvtheory._sampling.every_sample import HypothesisBroken, tabulate, trial_at
from rvtheory._sampling.measure import check_flags
from rvtheory._sampling.trials import Outputs
from rvtheory._workers.bench import Bench

CELLS = {"quick": 20_000, "ci": 60_000, "deep": 600_000}
# Where a verdict turns on rounding, a quantity within this share of its bound is taken to equal it.
TIE = Fraction(1, 10**14)
AS_ATOMS = f"an output within a share of {float(TIE):g} of an atom is taken to equal it"
AS_DECIMALS = "an output that misses a short decimal by the atoms' last digit is taken to equal it"
HYPOTHESES = "if the code is deterministic and ignores the order of its sample"


def applies(case: Case) -> bool:
    """Whether the case's law is AnyWeights. A claim that cannot be checked on it is refused."""
    claim = case.claim
    if not isinstance(case.values.get(names.LAW), AnyWeights):
        return False
    if formula.names(formula.expand(claim.probability, claim.where)) & MOMENTS - case.values.keys():
        raise UsageError(
            f"{case.title}: under AnyWeights the probability cannot depend on the law; solve for the bound"
        )
    if claim.proposal is not None or claim.weight is not None:
        raise UsageError(f"{case.title}: under AnyWeights nothing is drawn, so remove proposal= and weight=")
    return True


def power(case: Case) -> str:
    return (
        f"proves it for every law on the atoms, {HYPOTHESES}, or finds the worst law: {_calls(case):,} calls"
    )


def check(case: Case, bench: Bench) -> Result:
    law, calls = case.values[names.LAW], _calls(case)
    counts = list(count_vectors(case.values[names.SIZE], len(law.atoms)))
    try:
        outputs, cells = tabulate(case, bench, counts), CELLS[case.options.profile]
        outputs, remarks = _without_lost_digits(outputs, law.atoms)
        data = _statement(case, outputs, Fraction(0))
        worst, verdict, certificate, why = bench.call(_decide, data, case.title, cells)
        if (
            verdict == Verdict.INCONCLUSIVE
            and (read := _statement(case, _as_atoms(outputs, law.atoms), Fraction(0))) != data
        ):
            again = bench.call(_decide, read, case.title, cells)
            if again[1] == Verdict.PROVED:
                (worst, verdict, certificate, why), remarks = again, [*remarks, AS_ATOMS]
        if why.endswith(ON_ROUNDING) and (tied := _statement(case, outputs, TIE)) != data:
            worst, verdict, certificate, why = bench.call(_decide, tied, case.title, cells)
            remarks += [f"a quantity within a share of {float(TIE):g} of its bound is taken to equal it"]
    except HypothesisBroken as broken:
        detail = f"the code {broken}, so its outputs settle nothing about every law; check it on Finite laws"
        return case.result(Verdict.INCONCLUSIVE, "exact", detail=detail)
    except Undecided as error:
        return case.result(Verdict.INCONCLUSIVE, "exact", trials=calls, detail=str(error))
    if worst.weights is None:
        detail = "no law on these atoms was found that meets the assumptions"
        return case.result(Verdict.INCONCLUSIVE, "exact", trials=calls, detail=detail)
    return noted(_result(case, worst, verdict, why, trials=calls, certificate=certificate), remarks)


def _without_lost_digits(outputs: Outputs, atoms: Any) -> tuple[Outputs, list[str]]:
    """100.01 − 100 misses 0.01 by the atoms' last digit, which is far more than its own."""
    if not (size := float(np.abs(atoms).max())):
        return outputs, []
    read: Outputs = {}
    for name, values in outputs.items():
        with np.errstate(all="ignore"):
            short = np.round(values, 7 - math.floor(math.log10(size)))
            miss = np.abs(values - short)
        lost = (short != 0) & (miss > float(TIE) * np.abs(short)) & (miss <= 4 * math.ulp(size))
        read |= {name: np.where(lost, short, values)} if lost.any() else {}
    return outputs | read, [AS_DECIMALS] * bool(read)


def _as_atoms(outputs: Outputs, atoms: Any) -> Outputs:
    """The mean of six times 0.1 is not 0.1, which breaks a bound in σ on the laws next to that atom."""
    for atom in atoms:
        outputs = {k: np.where(np.isclose(v, atom, float(TIE), 0), atom, v) for k, v in outputs.items()}
    return outputs


def _result(case: Case, worst: Worst, verdict: Verdict, why: str, **fields: Any) -> Result:
    law, weights = case.values[names.LAW], np.array(worst.weights, dtype=float)
    allowed, least, most = case.number("probability", case.claim.probability), worst.failure, worst.upper
    allowed = allowed if case.claim.at_least is None else 1 - allowed
    mean = float(weights @ law.atoms)
    values = {"allowed": allowed, "estimate": least, "lower": least, "upper": most}
    values |= {"slack": least / allowed if allowed else math.nan, "worst_mean": mean}
    values["worst_sigma"] = math.sqrt(weights @ (law.atoms - mean) ** 2)
    rate = f"{least:.7g}" if most - least <= 2 * ACCURACY else f"between {least:.7g} and {most:.7g}"
    detail = f"under the worst law it fails with probability {rate}, where {allowed:.4g} is allowed"
    ladder = "" if law.ladder is None else f", and is told σ rounded up a ladder of {len(law.ladder)} rungs"
    scope = f"every law on {law.atoms.tolist()}, {HYPOTHESES}{ladder}"
    notes = [f"checked for {scope}"]
    if verdict == Verdict.PROVED:
        detail = f"for {scope}; {detail}"
    elif verdict == Verdict.REFUTED:
        notes = [f"Finite({law.atoms.tolist()}, {weights.tolist()}), n = {case.values[names.SIZE]}"]
        fields["evidence"] = {"weights": weights.tolist()}
    else:
        detail += f", but no proof was found: {why}"
    result = case.result(verdict, "exact", values, detail=detail, **fields)
    return replace(result, notes=(*result.notes, *notes))


def _calls(case: Case) -> int:
    """How often the function is run. A case that cannot be checked is refused here."""
    law = case.values[names.LAW]
    n, atoms = trial_at(case, None if law.ladder is None else 1.0).n, len(law.atoms)
    calls = math.comb(n + atoms - 1, n) * (1 if law.ladder is None else len(law.ladder))
    if atoms > MOST_ATOMS or calls > MOST_SAMPLES or calls * n > 1000 * MOST_SAMPLES:
        raise UsageError(
            f"{case.title}: every law on {atoms} atoms at n = {n:,} takes {calls:,} calls, and the limits "
            f"are {MOST_ATOMS} atoms, {MOST_SAMPLES:,} calls and 1e9 numbers; use fewer atoms, or lower n"
        )
    if case.unspecified:
        raise UsageError(f"{case.title}: AnyWeights fits no constant; give {case.claim.constant} a value")
    return calls


def _statement(case: Case, outputs: Outputs, tie: Fraction) -> dict[str, Any]:
    """The claim as a certificate states it, with its parameters put in. A `tie` moves the bound."""
    claim, law = case.claim, case.values[names.LAW]
    numbers = {name: value for name, value in case.values.items() if formula.is_number(value)}
    # A definition is written out, so that it is not rounded, unless the instance gives its own value.
    where = {
        symbol: expression
        for symbol, expression in claim.where.items()
        if symbol.name not in numbers or formula.number(expression, numbers) == numbers[symbol.name]
    }
    used = formula.names(formula.expand(claim.quantity, where)) | formula.names(
        formula.expand(claim.bound, where)
    )
    if shared := used & outputs.keys() & (numbers.keys() | MOMENTS):
        raise UsageError(
            f"{case.title}: {min(shared)!r} is both returned by the function and a value of the instance "
            "or its law; return it under another name"
        )
    check_flags(case, outputs)
    if law.ladder is not None:
        outputs = outputs | {
            RUNG: np.broadcast_to(law.ladder[:, None], next(iter(outputs.values())).shape[:2])
        }
    translator = Translator({name: exact(value) for name, value in numbers.items() if math.isfinite(value)})

    def term(expression: Any) -> Term:
        return translator.term(formula.expand(expression, where))

    bound = term(claim.bound)
    if tie and not bound.names & MOMENTS:
        bound += exact(-tie if claim.strict else tie) * Term("abs", bound)
    margin, probability = bound - term(claim.quantity), term(claim.probability)
    safe = Fact(margin, ">" if claim.strict else ">=")
    if claim.at_least is not None:
        safe, probability = Fact(-margin, ">=" if claim.strict else ">"), 1 - probability
    if unknown := margin.names - MOMENTS - outputs.keys():
        if names.VALUE in unknown:
            raise UsageError(
                f"{case.title}: the function returns a dict; say which is bounded with quantity="
            )
        raise case.missing(min(unknown), *outputs)
    open_assumptions = [claim.assumptions[label] for label, met in case.assumptions.items() if met is None]
    facts = [fact for item in open_assumptions for fact in translator.facts(formula.expand(item, where))]
    for symbol in facts_of(claim).flagged:  # a defined one is written out, and would lose its flags
        if formula.names(formula.expand(symbol, where)) & MOMENTS:
            translator.flagged |= dict.fromkeys(flags(symbol, term(symbol)))
    facts += [fact for fact in translator.flagged if fact.term.names and fact.term.names <= MOMENTS]
    return {
        "atoms": law.atoms.tolist(),
        "n": case.values[names.SIZE],
        "ladder": [] if law.ladder is None else law.ladder.tolist(),
        "outputs": {name: _listed(case, name, outputs[name]) for name in sorted(margin.names - MOMENTS)},
        "safe": write_fact(safe),
        "assumptions": [write_fact(_as_sign(fact)) for fact in facts],
        "probability": write_term(probability),
    }


def _as_sign(fact: Fact) -> Fact:
    """A certificate speaks only of signs, and an integer is a number that equals its floor."""
    if fact.relation == "integer":
        return Fact(fact.term - Term("floor", fact.term), "==")
    if fact.relation not in SIGNS:
        raise Undecided(f"the flag {fact.relation}=True cannot narrow the laws; remove it from the symbol")
    return fact


def _listed(case: Case, name: str, values: Any) -> Any:
    if values.ndim > 2:
        raise UsageError(f"{case.title}: under AnyWeights, the output {name!r} must be one number a sample")
    if np.isnan(values).any() and case.may_decline:
        raise Undecided(
            "a subject gave no answer on some sample; under AnyWeights, have the function return an output "
            "there that misses the bound"
        )
    if np.isnan(values).any():
        raise Failed(f"the output {name!r} came out as NaN")
    if np.isinf(values).any():
        raise UsageError(
            f"{case.title}: the output {name!r} is infinite on some sample; clip it, with numpy.clip"
        )
    return values.tolist()


def _decide(data: dict[str, Any], most_cells: int) -> tuple[Worst, Verdict, Any, str]:
    """A task: the worst law, the verdict, the certificate that earns it, and otherwise the reason."""
    with np.errstate(all="ignore"):
        statement = Statement.read(data)
        root = Node(land := Landscape(statement), Cell.whole(statement.atoms))
        worst = worst_law(root, most_cells)
        if worst.weights is not None and worst.failure > land.allowed:
            law = data | {"weights": list(map(str, worst.weights))}
            with suppress(Rejected):
                certificate = seal("worst-law", law, failing_samples(land, worst.weights))
                return worst, Verdict.REFUTED, certificate, ""
            return worst, Verdict.INCONCLUSIVE, None, ON_ROUNDING  # a proof would rest on the last digits
        try:
            return worst, Verdict.PROVED, seal("any-weights", data, proof(root, most_cells)), ""
        except (Undecided, Rejected) as error:
            return worst, Verdict.INCONCLUSIVE, None, str(error)
