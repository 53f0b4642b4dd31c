"""Checking a symbolic claim: each relation goes to the prover."""

import contextlib
import functools
import math
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import replace
from fractions import Fraction
from typing import Any

import numpy as np
import sympy as sp
from sympy.logic.boolalg import Boolean, BooleanAtom

from rvtheory._base import formula
from rvtheory._base.errors import UsageError
from rvtheory._base.options import Options
from rvtheory._base.translate import Translator
from rvtheory._certificates.algebra import normal
from rvtheory._certificates.points import at, needs, require_defined, to_float
from rvtheory._certificates.terms import Fact, Term, Undecided
from rvtheory._certificates.text import show
from rvtheory._kinds.kind import Decorator, Kind, keywords_only
from rvtheory._kinds.remarks import noted
from rvtheory._model import law_digits, laws, names
from rvtheory._model.assumptions import indexed, refuse_shadowed
from rvtheory._model.case import Case, bind
from rvtheory._model.claim import Claim
from rvtheory._model.recipe import Recipe
from rvtheory._model.result import Result, Verdict
from rvtheory._prover.as_written import as_written, with_decimals
from rvtheory._prover.folded import FOLDED, ROUNDED, folded_floats, how_to_write, long_floats, turns_on
from rvtheory._prover.indices import broken_elsewhere
from rvtheory._prover.misuse import why_misbuilt
from rvtheory._prover.prove import Proof, decide
from rvtheory._sampling.trials import evaluating
from rvtheory._workers.bench import Bench

DECIDED_BY_SYMPY = (
    "sympy turned it into True or False before the prover saw it; write it as in "
    "sympy.Le(a, b, evaluate=False), inside the claim's function"
)
BUILD_WITH_SYMPY = (
    "write sympy.Max, Min, And and Piecewise for Python's `max`, `min`, `and` and `if`; if sympy fails to "
    "compare the two sides, sympy.Le(a, b, evaluate=False)"
)
ONE_INDEX = (
    "it is false if an assumption holds at one value of {0} and not at every {0}, which the prover cannot "
    "use; state one step of the sum or the induction, with a plain symbol for each entry"
)
NOT_FREE = (
    "it is false for some {0}, but the prover could not use the value that {0} is given; write that value "
    "into the relation, or define it in where= before it is used"
)
APPROXIMATE = (
    "it may turn on the last digits of the law's {0}, which is worked out in doubles; give the exact value "
    "in the instance, as {0}=..."
)
LONGEST_VALUE = 80  # the evidence has a longer one in full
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
        return {
            label: written if isinstance(evaluated, BooleanAtom) else evaluated
            for case in cases
            for label, (evaluated, written) in relations(case).items()
        }


def relations(case: Case) -> dict[str, tuple[Any, Any]]:
    """What the claim asserts, by label: as sympy evaluated it, and as written where that can be had."""
    build = _builder(case)
    with evaluating(case.title, BUILD_WITH_SYMPY):
        evaluated = _labelled(case, build())
        written = _labelled(case, as_written(build))
    if not evaluated or not all(isinstance(relation, Boolean) for relation in evaluated.values()):
        raise UsageError(
            f"{case.title}: the function must return a sympy relation, or a dict of them; "
            "write a <= b, or sympy.Eq(a, b) in place of a == b"
        )
    return {
        label: (relation, written[label] if isinstance(written.get(label), Boolean) else relation)
        for label, relation in evaluated.items()
    }


def _builder(case: Case) -> Callable[[], Any]:
    return functools.partial(case.claim.function, **case.arguments(case.claim.function))


def _labelled(case: Case, answer: Any) -> dict[str, Any]:
    name = case.recipe.instance.name
    if not isinstance(answer, Mapping):
        return {name: answer}
    prefix = f"{name}: " if len(case.claim.instances) > 1 else ""
    return {f"{prefix}{label}": relation for label, relation in answer.items()}


def _check(recipe: Recipe) -> list[Result]:
    case = bind(recipe)
    if any(map(callable, case.claim.assumptions.values())):
        raise UsageError(
            f"{case.title}: a proof cannot use a function as an assumption; give sympy relations"
        )
    stated, reason = relations(case), why_misbuilt(_builder(case), case.definitions)
    refuse_shadowed(case, indexed([written for _, written in stated.values()], case.claim))
    return [
        replace(
            _reported(case, Proof("unknown", reason), {}) if reason else _unrounded(case, label, *forms),
            instance=label,
        )
        for label, forms in stated.items()
    ]


def _unrounded(case: Case, label: str, evaluated: Any, written: Any) -> Result:
    """If the written form is lost, sympy may have rounded the floats in the other, so it is built again."""
    exact = None
    if written is evaluated and evaluated.has(sp.Float):
        exact = _labelled(case, with_decimals(_builder(case))).get(label)
    if not isinstance(exact, Boolean):
        return _result(case, evaluated, written)
    if isinstance(exact, BooleanAtom):  # sympy's word decides nothing, but the rounded form must not defy it
        result = _result(case, evaluated, written)
        if result.verdict == (Verdict.PROVED if exact else Verdict.REFUTED):
            return result
    return _result(case, exact, exact)


def _result(case: Case, evaluated: Any, written: Any) -> Result:
    reason, on_floats = DECIDED_BY_SYMPY, [*_on_floats(case, written), *_on_constants(case, written)]
    for relation in (form for form in (written, evaluated) if not isinstance(form, BooleanAtom)):
        try:
            goals, assumptions, defined = _statement(case, relation, written)
        except Undecided as error:
            reason = str(error)
        except RecursionError:
            reason = "the expression is nested too deeply"
        else:
            proof = decide(goals, assumptions)
            if proof.counterexample and (loose := broken_elsewhere(goals, assumptions, proof.counterexample)):
                proof = Proof("unknown", ONE_INDEX.format(min(loose)))
            elif proof.status != "unknown" and (name := _hangs_on_a_constant(case, relation, written, proof)):
                proof = Proof("unknown", APPROXIMATE.format(name))
            elif proof.status != "unknown" and (why := _hangs_on_a_float(case, relation, written, proof)):
                proof = Proof("unknown", why)
            elif taken := _already_given(case, proof.counterexample or {}):
                proof = Proof("unknown", NOT_FREE.format(min(taken)))
            notes = {"refuted": on_floats, "proved": [*on_floats, *_on_counts(written)]}
            return noted(_reported(case, proof, defined), notes.get(proof.status, []))
    return _reported(case, Proof("unknown", reason), {})


def _hangs_on_a_constant(case: Case, relation: Any, written: Any, proof: Proof) -> str | None:
    """A constant of the law that is known only in doubles, if the verdict may turn on its last digits."""
    parts = (relation, *case.claim.assumptions.values(), *case.claim.where.values())
    used = frozenset().union(*map(formula.names, parts)) - case.recipe.instance.parameters.keys()
    errors = law_digits.errors(case.values.get(names.LAW))
    for name in sorted(name for name in used & errors.keys() if errors[name].doubted):
        value, spread = case.values[name], case.values.get("sigma", 0) if name == "mean" else 0
        error = errors[name].doubted * (abs(value) + (spread if spread < math.inf else 0))
        for shift in (-error, error):
            moved = replace(case, values=case.values | {name: value + shift})
            if (
                relation.has(sp.Eq, sp.Ne)
                or decide(*_statement(moved, relation, written)[:2]).status != proof.status
            ):
                return name
    return None


def _hangs_on_a_float(case: Case, relation: Any, written: Any, proof: Proof) -> str | None:
    """Why the verdict is withheld, if it may turn on how a float was rounded before the prover saw it."""
    outside = (*case.claim.assumptions.values(), *case.definitions.values())
    suspects = folded_floats(*outside)
    if inside := folded_floats(relation):  # Python's floats become fractions here, and sympy's own remain
        build = _builder(case)
        forms = (with_decimals(lambda: as_written(build)), with_decimals(build))
        again = [part for form in forms for part in _labelled(case, form).values()]
        suspects |= inside & folded_floats(*(part for part in again if isinstance(part, sp.Basic)))
    statement = functools.partial(_statement, case, relation, written)
    refuted = proof.status == "refuted"
    # A strict inequality may be a tie that the last digit has broken.
    at_stake = refuted or relation.has(sp.Lt, sp.Gt, sp.Ne)
    for number in sorted(long_floats(relation, *outside) if at_stake else suspects):
        if turns_on(number, statement, proof):
            x = float(number)
            rounded = ROUNDED.format("false" if refuted else "true", x, how_to_write(x))
            return FOLDED.format(x) if number in suspects else rounded
    return None


def _on_constants(case: Case, relation: Any) -> list[str]:
    """A note on scipy's moments, which are read as the simple numbers that they nearly are."""
    used = formula.names(formula.expand(relation, case.claim.where)) - case.recipe.instance.parameters.keys()
    moments = sorted(used & {*names.MOMENTS}) if laws.family(case.values.get(names.LAW)) else []
    return [f"takes scipy's {', '.join(moments)} for exact, though only about 14 digits are known"] * bool(
        moments
    )


def _on_counts(relation: Any) -> list[str]:
    """A note on the ends of sums, which are taken to be integers whether or not their symbols say so."""
    ends = (end for total in relation.atoms(sp.Sum, sp.Product) for _, *pair in total.limits for end in pair)
    counts = sorted({symbol.name for end in ends for symbol in end.free_symbols if not symbol.is_integer})
    return [f"for whole {', '.join(counts)}, as the end of a sum or product"] if counts else []


def _on_floats(case: Case, relation: Any) -> list[str]:
    """A note on floats that were worked out, such as 1/3. Their last digit may be all that is false."""
    parts = (relation, *case.claim.assumptions.values(), *case.claim.where.values())
    floats = {float(number) for part in parts for number in part.atoms(sp.Float)}
    floats |= {float(r) for r in relation.atoms(sp.Rational) if r.q > 10**12 and 10**20 % r.q == 0}
    given = (case.values.get(name) for part in parts for name in formula.names(part))
    floats |= {float(value) for value in given if isinstance(value, float | np.floating)}
    return [f"{x!r} is read as that decimal; {how_to_write(x)}" for x in sorted(floats) if len(repr(x)) > 15]


def _already_given(case: Case, chosen: Iterable[str]) -> set[str]:
    """Names that a counterexample may not choose: given lists and functions, law constants, definitions."""
    unread = {
        name for name, value in case.values.items() if value is not None and formula.read(value) is None
    }
    unread |= set(names.LAW_CONSTANTS) if names.LAW in case.values else set()
    return unread.union(symbol.name for symbol in case.claim.where).intersection(chosen)


def _parts(walk: Translator, node: Any) -> Iterator[Term]:
    """The largest parts of an expression that can be translated, and that must be defined if it is."""
    try:
        yield walk.term(node)
    except Undecided:
        for arg in () if isinstance(node, sp.Sum | sp.Product | sp.Piecewise) else node.args:
            yield from _parts(walk, arg)


def _statement(
    case: Case, relation: Any, written: Any, scaled: Mapping[sp.Float, Fraction] = {}
) -> tuple[list[Fact], list[Fact], dict[str, Term]]:
    """The goals, the assumptions and the definitions, with all values put in by the checker's own terms."""
    claim, walk, where = case.claim, Translator(scaled=scaled), case.definitions
    formulas = (relation, written, *claim.assumptions.values(), *where.values())
    if reason := next(filter(None, map(formula.why_misnested, formulas)), None):
        raise Undecided(reason)
    vectors = (vector for part in formulas for vector in part.atoms(sp.MatrixSymbol))
    lengths = [length for vector in vectors for length in vector.shape]  # sympy does not count these as free
    used = {symbol.name for part in (*formulas, *lengths) for symbol in part.free_symbols}
    for name in sorted(used - {symbol.name for symbol in where}):
        if formula.read(case.values.get(name)) is not None:
            walk.values[name] = walk.term(formula.exact(case.values[name]))
    defined = {}
    for symbol, definition in where.items():
        walk.values[symbol.name] = walk.term(definition)
        defined[symbol.name] = walk.term(symbol)  # this notes its flags
    assumptions = [fact for assumption in claim.assumptions.values() for fact in walk.facts(assumption)]
    goals = walk.facts(relation)
    defined = {name: term for name, term in defined.items() if name not in walk.indexed}
    # sympy may have cancelled a defined symbol, or a part of what was written, and its poles with it.
    parts = [*defined.values(), *(() if relation is written else _parts(walk, written))]
    lost = [t for t in parts if needs(t) and not any(t.key in goal.term.key for goal in goals)]
    return goals + [Fact(0 * term, "==") for term in lost], [*walk.flagged, *assumptions], defined


def _reported(case: Case, proof: Proof, defined: Mapping[str, Term]) -> Result:
    point = dict(proof.counterexample or {})
    for name, term in defined.items() if point else ():
        with contextlib.suppress(Undecided):
            require_defined(value := at(term, proof.counterexample or {}))
            point[name] = normal(value)
    values, shown = {}, []
    for name, value in point.items():
        text = show(value)
        with contextlib.suppress(Undecided):
            values[name] = to_float(value)
            short = f"{values[name]:.9g}"
            text = short if len(short) > 8 or short == text else text  # few digits would pass for exact
            text = (
                short
                if value.op == "number" and "inf" not in short and Fraction(short) == value.value
                else text
            )
            text = text if len(text) <= LONGEST_VALUE else f"about {values[name]!r}"
        shown.append(f"{name} = {text}")
    result = case.result(
        VERDICTS[proof.status],
        "symbolic",
        values,
        failures=int(proof.status == "refuted"),
        detail=f"false at {', '.join(shown)}" if shown else proof.detail,
        evidence={"point": {name: show(value) for name, value in point.items()}} if point else {},
    )
    notes = [
        f"assumes that {definition} is {flag}, as the symbol {symbol} is flagged so"
        for symbol, definition in case.claim.where.items()
        if proof.status == "proved" and (flag := _not_evident(symbol, definition))
    ]
    return replace(result, certificate=proof.certificate, notes=(*result.notes, *notes))


def _not_evident(symbol: sp.Symbol, definition: sp.Expr) -> str | None:
    """The plainest flag of a defined symbol, unless its definition plainly has it. It narrows the domain."""
    flags = ("positive", "negative", "nonnegative", "nonpositive", "nonzero", "even", "odd", "integer")
    return next((f for f in flags if getattr(symbol, f"is_{f}") and not getattr(definition, f"is_{f}")), None)
