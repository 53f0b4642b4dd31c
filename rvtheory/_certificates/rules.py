"""The rules of proof. Each takes a task and gives the tasks that, between them, settle it.

A task says: at each point of the context where the goal's term is defined, the goal is true. A rule that
brings in a new term adds the tasks that show it to be defined. A proof lists its steps depth first.
"""

from collections.abc import Callable, Iterable, Sequence
from fractions import Fraction
from typing import Any, NamedTuple

from rvtheory._certificates.algebra import expand, is_zero, normal
from rvtheory._certificates.calculus import derivative, limit
from rvtheory._certificates.context import Context, context_of, negation, sum_signs
from rvtheory._certificates.laws import LAWS
from rvtheory._certificates.points import Need, needs
from rvtheory._certificates.terms import (
    INDEX,
    SIGNS,
    Fact,
    Rejected,
    Term,
    Unreadable,
    add,
    multiply,
    read_fact,
    read_term,
    rewrite,
    substitute,
    subterms,
    variable,
)
from rvtheory._certificates.text import show_fact


class Task(NamedTuple):
    context: Context
    goal: Fact


def _require(condition: bool, reason: str) -> None:
    if not condition:
        raise Rejected(reason)


def _task(context: Context, term: Term, relation: str) -> Task:
    return Task(context, Fact(normal(term), relation))


def _at_each_index(context: Context, fact: Fact, low: Term, high: Term) -> Task:
    taken = context.names | fact.term.names | low.names | high.names
    j = variable(next(name for i in range(len(taken) + 1) if (name := f"j{i}") not in taken))
    inside = context.given(Fact(j, "integer"), Fact(j - low, ">="), Fact(high - j, ">="))
    return _task(inside, substitute(fact.term, {INDEX: j}), fact.relation)


def _met(context: Context, conditions: Iterable[Need]) -> tuple[list[Task], Context]:
    """Tasks for the needs that are not evident, and the context once they are done."""
    tasks = []
    for fact, _, over in conditions:
        task = _at_each_index(context, fact, *over) if over else _task(context, *fact)
        if not task.context.evident(task.goal):
            tasks.append(task)
            context = context if over or fact.term.op == "max" else context.given(fact)
    return tasks, context


def _defined(context: Context, *terms: Term) -> tuple[list[Task], Context]:
    _require(all("#" not in term.names for term in terms), "an index stands outside its sum")
    return _met(context, (need for term in terms for need in needs(term)))


def _shown(context: Context, fact: Fact) -> list[Task]:
    """Tasks that show the fact to be defined and true."""
    tasks, context = _defined(context, fact.term)
    return [*tasks, _task(context, *fact)]


def _same(goal: Fact, term: Term) -> None:
    _require(is_zero(expand(goal.term - term)), "the two sides of an identity differ")


def _changed(context: Context, goal: Fact, change: Callable[[Term], Term]) -> Task:
    facts = tuple(Fact(change(term), relation) for term, relation in context.facts)
    return _task(context_of(facts), change(goal.term), goal.relation)


def start(goal: Fact, assumptions: Sequence[Fact]) -> list[Task]:
    """The tasks that show the goal to be defined and true wherever the assumptions are."""
    _require(all("#" not in fact.term.names for fact in assumptions), "an index stands outside its sum")
    implied = [need.fact for fact in assumptions for need in needs(fact.term) if need.necessary]
    # No assumption may rule a point out merely because a sum in it runs backwards there.
    sums = [node for fact in assumptions for node in subterms(fact.term) if node.op == "sum"]
    others = (fact for fact in (*implied, *assumptions) if set(sums).isdisjoint(subterms(fact.term)))
    tasks = _defined(context_of(tuple(others)), *sums)[0] if sums else []
    return tasks + _shown(context_of((*implied, *assumptions)), goal)


def evident(context: Context, goal: Fact) -> list[Task]:
    _require(context.evident(goal), f"{show_fact(goal)[:200]} is not evident")
    return []


def identity(context: Context, goal: Fact, form: Term) -> list[Task]:
    """The goal's term equals a form whose sign is plain, such as a sum of squares."""
    tasks, context = _defined(context, form)
    _same(goal, form)
    _require(context.signs(form) <= SIGNS[goal.relation], "the sign of a form is not evident")
    return tasks


def have(context: Context, goal: Fact, lemmas: list[Fact]) -> list[Task]:
    return [
        *(task for lemma in lemmas for task in _shown(context, lemma)),
        Task(context.given(*lemmas), goal),
    ]


def law(context: Context, goal: Fact, name: str, terms: list[Term]) -> list[Task]:
    premises, conclusions = LAWS[name](*terms)
    tasks, context = _defined(context, *(fact.term for fact in premises + conclusions))
    return [*tasks, *(_task(context, *fact) for fact in premises), Task(context.given(*conclusions), goal)]


def cases(context: Context, goal: Fact, fact: Fact) -> list[Task]:
    tasks, context = _defined(context, fact.term)
    return [*tasks, Task(context.given(negation(fact)), goal), Task(context.given(fact), goal)]


def absurd(context: Context, goal: Fact, fact: Fact) -> list[Task]:
    """The context has no point, since its other facts contradict this one."""
    _require(fact in context.facts, "the fact to contradict is not among those known")
    return [_task(context_of(tuple(other for other in context.facts if other != fact)), *negation(fact))]


def forget(context: Context, goal: Fact, positions: list[int]) -> list[Task]:
    kept = tuple(fact for j, fact in enumerate(context.facts) if j not in positions)
    return [Task(context_of(kept), goal)]


def replace(context: Context, goal: Fact, old: Term, new: Term) -> list[Task]:
    tasks = _shown(context, Fact(old - new, "=="))
    return [*tasks, _changed(context, goal, lambda term: substitute(term, {old: new}))]


def change(context: Context, goal: Fact, old: Term, new: Term, u: Term, meaning: Term) -> list[Task]:
    """Replace `old` by `new`, which is a term in a fresh variable u that stands for `meaning`."""
    taken = context.names | goal.term.names | old.names | meaning.names
    _require(u.op == "var" and u.name not in taken, "a variable is not fresh")
    tasks = _defined(context, meaning)[0] + _shown(context, Fact(old - substitute(new, {u: meaning}), "=="))
    return [*tasks, _changed(context, goal, lambda term: substitute(term, {old: new}))]


def split(
    context: Context, goal: Fact, whole: Term, factors: list[Term], powers: list[Fraction], relation: str
) -> list[Task]:
    """Take the logarithm and powers of `whole` factor by factor; only its roots, if a factor may be 0."""
    pairs = list(zip(factors, powers, strict=True))
    _require(relation in (">", ">="), "a factor may be negative")
    lemmas = [Fact(factor, relation if k > 0 else ">") for factor, k in pairs]
    logarithm = add(k * Term("log", factor) for factor, k in pairs)

    def apart(node: Term) -> Term:
        if node.op not in ("log", "pow") or node.args[0] != whole:
            return node
        if node.op == "pow" and (r := node.args[1]).op == "number":
            return multiply(f ** (k * r.value) for f, k in pairs) if r.value.denominator != 1 else node
        if relation != ">":
            return node
        return logarithm if node.op == "log" else Term("exp", node.args[1] * logarithm)

    *tasks, rest = have(context, goal, lemmas)
    tasks += _shown(rest.context, Fact(whole - multiply(factor**k for factor, k in pairs), "=="))
    return [*tasks, _changed(*rest, lambda term: rewrite(term, apart))]


def compare(context: Context, goal: Fact, left: Term, right: Term, function: str) -> list[Task]:
    """The goal's term is left − right: apply exp, log or a positive power to both."""
    _require(goal.relation in SIGNS, "only signs can be compared")
    tasks, context = _defined(context, left, right)
    _same(goal, left - right)
    if function in ("exp", "log"):
        return tasks + _shown(context, Fact(Term(function, left) - Term(function, right), goal.relation))
    r = _ratio(function)
    _require(r > 0, "a power is not positive")
    sides = [left] if r == 2 and goal.relation in (">", ">=") else [left, right]  # left ≥ |right| suffices
    return [
        *tasks,
        *(_task(context, side, ">=") for side in sides),
        _task(context, left**r - right**r, goal.relation),
    ]


def _slope(context: Context, term: Term, x: Term, side: int, relation: str, ends: list[Fact]) -> list[Task]:
    """The term is differentiable in x between the ends, and its slope towards `side` has this sign."""
    _require(x.op == "var" and side in (1, -1), "a derivative needs a variable and a side")
    smooth = (need for need in needs(term, True) if x.name in need.fact.term.names)
    tasks, between = _met(context.without(x.name).given(*ends), smooth)
    return tasks + _shown(between, Fact(side * derivative(term, x), relation))


def _adds_up(goal: Fact, first: str, slope: str) -> None:
    _require(
        sum_signs(SIGNS[first], SIGNS[slope]) <= SIGNS[goal.relation], "the signs do not give the goal's"
    )
    _require(slope != "!=", "a slope needs one sign")


def monotone(
    context: Context, goal: Fact, x: Term, anchor: Term, side: int, far: list[Term], first: str, slope: str
) -> list[Task]:
    """The mean value theorem, from the anchor to x, which lies on that side of it and not beyond `far`."""
    _adds_up(goal, first, slope)
    _require(all(x.name not in end.names for end in (anchor, *far)), "an end depends on the variable")
    tasks, context = _defined(context, goal.term, anchor, *far)
    gaps = [side * (x - anchor), *(side * (end - x) for end in far)]
    tasks += [_task(context, gap, ">" if slope == ">" and gap is gaps[0] else ">=") for gap in gaps]
    tasks += _shown(context, Fact(substitute(goal.term, {x: anchor}), first))
    return tasks + _slope(context, goal.term, x, side, slope, [Fact(gap, ">") for gap in gaps])


def from_infinity(
    context: Context, goal: Fact, form: Term, x: Term, side: int, far: list[Term], first: str, slope: str
) -> list[Task]:
    """The same, from the limit of the goal's term, written as `form`, at −side·∞."""
    _adds_up(goal, first, slope)
    _require(all(x.name not in end.names for end in far), "an end depends on the variable")
    tasks, context = _defined(context, form, *far)
    _same(goal, form)
    value = limit(form, x, -side, lambda part: context.signs(part) if _plain(context, part) else frozenset())
    if not isinstance(value, Term):
        raise Rejected("a limit is infinite")
    gaps = [side * (end - x) for end in far]
    tasks += [*(_task(context, gap, ">=") for gap in gaps), *_shown(context, Fact(value, first))]
    return tasks + _slope(context, form, x, side, slope, [Fact(gap, ">") for gap in gaps])


def _plain(context: Context, term: Term) -> bool:
    return not _defined(context, term)[0]


def induction(context: Context, goal: Fact, n: Term, base: Term) -> list[Task]:
    _require(
        n.op == "var" and base.op == "number" and base.value.denominator == 1,
        "induction starts at an integer",
    )
    others = context.without(n.name)
    first, before = (Fact(substitute(goal.term, {n: value}), goal.relation) for value in (base, n - 1))
    later = others.given(Fact(n, "integer"), Fact(n - base - 1, ">="), before)
    tasks = [_task(context, n, "integer"), _task(context, n - base, ">=")]
    return tasks + _shown(others, first) + _shown(later, goal)


def termwise(context: Context, goal: Fact, body: Term, low: Term, high: Term) -> list[Task]:
    """The goal's term is a sum whose summands are all zero, or none of them negative."""
    _require(goal.relation in (">=", "=="), "a sum may be empty")
    tasks, context = _defined(context, total := Term("sum", body, low, high))
    _same(goal, total)
    return [*tasks, _at_each_index(context, Fact(body, goal.relation), low, high)]


def _ratio(data: Any) -> Fraction:
    term = read_term(data)
    _require(term.op == "number", "a power is not a number")
    return term.value


def _each(read: Callable[[Any], Any]) -> Callable[[Any], list[Any]]:
    return lambda items: [read(item) for item in items]


_T, _TS = read_term, _each(read_term)
# Each rule, with the readers of its arguments.
RULES: dict[str, tuple[Callable[..., list[Task]], tuple[Callable[[Any], Any], ...]]] = {
    "evident": (evident, ()),
    "identity": (identity, (_T,)),
    "have": (have, (_each(read_fact),)),
    "law": (law, (str, _TS)),
    "cases": (cases, (read_fact,)),
    "absurd": (absurd, (read_fact,)),
    "forget": (forget, (_each(int),)),
    "replace": (replace, (_T, _T)),
    "change": (change, (_T, _T, _T, _T)),
    "split": (split, (_T, _TS, _each(_ratio), str)),
    "compare": (compare, (_T, _T, str)),
    "monotone": (monotone, (_T, _T, int, _TS, str, str)),
    "from_infinity": (from_infinity, (_T, _T, int, _TS, str, str)),
    "induction": (induction, (_T, _T)),
    "termwise": (termwise, (_T, _T, _T)),
}


def check(goal: Fact, assumptions: Sequence[Fact], proof: Any) -> None:
    """Return only if the proof shows the goal to be defined and true wherever the assumptions are."""
    tasks = start(goal, assumptions)[::-1]
    for position, (name, *data) in enumerate(proof, 1):
        _require(bool(tasks), "the proof goes on after its end")
        rule, readers = RULES[name]
        try:
            args = [read(item) for read, item in zip(readers, data, strict=True)]
            tasks += rule(*tasks.pop(), *args)[::-1]
        except (Rejected, Unreadable) as error:
            raise Rejected(f"step {position} ({name}): {error}") from error
    _require(not tasks, "the proof stops before its end")
