"""The rules of proof. Each takes a task and gives the tasks that, between them, settle it.

A rule that brings in a new term adds tasks that show it to be defined. A proof lists its steps depth first.
"""

from collections.abc import Callable, Sequence
from fractions import Fraction
from typing import Any

from rvtheory._certificates.calculus import derivative, limit
from rvtheory._certificates.context import Context, context_of, negation, sum_signs
from rvtheory._certificates.laws import LAWS
from rvtheory._certificates.points import needs
from rvtheory._certificates.tasks import (
    Task,
    at_each_index,
    changed,
    defined,
    met,
    require,
    same,
    shown,
    start,
    task_for,
)
from rvtheory._certificates.terms import (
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
)
from rvtheory._certificates.text import show_fact


def evident(context: Context, goal: Fact) -> list[Task]:
    require(context.evident(goal), f"{show_fact(goal)[:200]} is not evident")
    return []


def identity(context: Context, goal: Fact, form: Term) -> list[Task]:
    """The goal's term equals a form whose sign is plain, such as a sum of squares."""
    tasks, context = defined(context, form)
    same(goal, form)
    require(context.signs(form) <= SIGNS[goal.relation], "the sign of a form is not evident")
    return tasks


def have(context: Context, goal: Fact, lemmas: list[Fact]) -> list[Task]:
    return [
        *(task for lemma in lemmas for task in shown(context, lemma)),
        Task(context.given(*lemmas), goal),
    ]


def law(context: Context, goal: Fact, name: str, terms: list[Term]) -> list[Task]:
    premises, conclusions = LAWS[name](*terms)
    tasks, context = defined(context, *(fact.term for fact in premises + conclusions))
    return [*tasks, *(task_for(context, *fact) for fact in premises), Task(context.given(*conclusions), goal)]


def cases(context: Context, goal: Fact, fact: Fact) -> list[Task]:
    tasks, context = defined(context, fact.term)
    return [*tasks, Task(context.given(negation(fact)), goal), Task(context.given(fact), goal)]


def absurd(context: Context, goal: Fact, fact: Fact) -> list[Task]:
    """The context has no point, since its other facts contradict this one."""
    require(fact in context.facts, "the fact to contradict is not among those known")
    return [task_for(context_of(tuple(other for other in context.facts if other != fact)), *negation(fact))]


def forget(context: Context, goal: Fact, positions: list[int]) -> list[Task]:
    kept = tuple(fact for j, fact in enumerate(context.facts) if j not in positions)
    return [Task(context_of(kept), goal)]


def replace(context: Context, goal: Fact, old: Term, new: Term) -> list[Task]:
    tasks = shown(context, Fact(old - new, "=="))
    return [*tasks, changed(context, goal, lambda term: substitute(term, {old: new}))]


def change(context: Context, goal: Fact, old: Term, new: Term, u: Term, meaning: Term) -> list[Task]:
    """Replace `old` by `new`, which is a term in a fresh variable u that stands for `meaning`."""
    taken = context.names | goal.term.names | old.names | meaning.names
    require(u.op == "var" and u.name not in taken, "a variable is not fresh")
    tasks = defined(context, meaning)[0] + shown(context, Fact(old - substitute(new, {u: meaning}), "=="))
    return [*tasks, changed(context, goal, lambda term: substitute(term, {old: new}))]


def split(
    context: Context, goal: Fact, whole: Term, factors: list[Term], powers: list[Fraction], relation: str
) -> list[Task]:
    """Take the logarithm and powers of `whole` factor by factor; only its roots, if a factor may be 0."""
    pairs = list(zip(factors, powers, strict=True))
    require(relation in (">", ">="), "a factor may be negative")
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
    tasks += shown(rest.context, Fact(whole - multiply(factor**k for factor, k in pairs), "=="))
    return [*tasks, changed(*rest, lambda term: rewrite(term, apart))]


def compare(context: Context, goal: Fact, left: Term, right: Term, function: str) -> list[Task]:
    """The goal's term is left − right: apply exp, log or a positive power to both."""
    require(goal.relation in SIGNS, "only signs can be compared")
    tasks, context = defined(context, left, right)
    same(goal, left - right)
    if function in ("exp", "log"):
        return tasks + shown(context, Fact(Term(function, left) - Term(function, right), goal.relation))
    r = _ratio(function)
    require(r > 0, "a power is not positive")
    sides = [left] if r == 2 and goal.relation in (">", ">=") else [left, right]  # left ≥ |right| suffices
    return [
        *tasks,
        *(task_for(context, side, ">=") for side in sides),
        task_for(context, left**r - right**r, goal.relation),
    ]


def _slope(context: Context, term: Term, x: Term, side: int, relation: str, ends: list[Fact]) -> list[Task]:
    """The term is differentiable in x between the ends, and its slope towards `side` has this sign."""
    require(x.op == "var" and side in (1, -1), "a derivative needs a variable and a side")
    smooth = (need for need in needs(term, True) if x.name in need.fact.term.names)
    tasks, between = met(context.without(x.name).given(*ends), smooth)
    return tasks + shown(between, Fact(side * derivative(term, x), relation))


def _adds_up(goal: Fact, first: str, slope: str) -> None:
    require(sum_signs(SIGNS[first], SIGNS[slope]) <= SIGNS[goal.relation], "the signs do not give the goal's")
    require(slope != "!=", "a slope needs one sign")


def monotone(
    context: Context, goal: Fact, x: Term, anchor: Term, side: int, far: list[Term], first: str, slope: str
) -> list[Task]:
    """The mean value theorem, from the anchor to x, which lies on that side of it and not beyond `far`."""
    _adds_up(goal, first, slope)
    require(all(x.name not in end.names for end in (anchor, *far)), "an end depends on the variable")
    tasks, context = defined(context, goal.term, anchor, *far)
    gaps = [side * (x - anchor), *(side * (end - x) for end in far)]
    tasks += [task_for(context, gap, ">" if slope == ">" and gap is gaps[0] else ">=") for gap in gaps]
    tasks += shown(context, Fact(substitute(goal.term, {x: anchor}), first))
    return tasks + _slope(context, goal.term, x, side, slope, [Fact(gap, ">") for gap in gaps])


def concave(context: Context, goal: Fact, x: Term, low: Term, high: Term) -> list[Task]:
    """A term that is concave in x is least at an end."""
    require(goal.relation in (">", ">=") and x.op == "var", "concavity needs an inequality and a variable")
    require(x.name not in low.names | high.names, "an end depends on the variable")
    tasks, context = defined(context, goal.term, low, high)
    for end, gap in ((low, x - low), (high, high - x)):
        tasks += [
            task_for(context, gap, ">="),
            *shown(context, Fact(substitute(goal.term, {x: end}), goal.relation)),
        ]
    return tasks + _slope(
        context,
        derivative(goal.term, x) + 0 * goal.term,
        x,
        -1,
        ">=",
        [Fact(x - low, ">"), Fact(high - x, ">")],
    )


def from_infinity(
    context: Context, goal: Fact, form: Term, x: Term, side: int, far: list[Term], first: str, slope: str
) -> list[Task]:
    """The same, from the limit of the goal's term, written as `form`, at −side·∞."""
    _adds_up(goal, first, slope)
    require(all(x.name not in end.names for end in far), "an end depends on the variable")
    tasks, context = defined(context, form, *far)
    same(goal, form)
    value = limit(form, x, -side, lambda part: context.signs(part) if _plain(context, part) else frozenset())
    if not isinstance(value, Term):
        raise Rejected("a limit is infinite")
    gaps = [side * (end - x) for end in far]
    tasks += [*(task_for(context, gap, ">=") for gap in gaps), *shown(context, Fact(value, first))]
    return tasks + _slope(context, form, x, side, slope, [Fact(gap, ">") for gap in gaps])


def _plain(context: Context, term: Term) -> bool:
    return not defined(context, term)[0]


def induction(context: Context, goal: Fact, n: Term, base: Term) -> list[Task]:
    require(
        n.op == "var" and base.op == "number" and base.value.denominator == 1,
        "induction starts at an integer",
    )
    others = context.without(n.name)
    first, before = (Fact(substitute(goal.term, {n: value}), goal.relation) for value in (base, n - 1))
    later = others.given(Fact(n, "integer"), Fact(n - base - 1, ">="), before)
    tasks = [task_for(context, n, "integer"), task_for(context, n - base, ">=")]
    return tasks + shown(others, first) + shown(later, goal)


def termwise(context: Context, goal: Fact, body: Term, low: Term, high: Term) -> list[Task]:
    """The goal's term is a sum whose summands are all zero, or none of them negative."""
    require(goal.relation in (">=", "=="), "a sum may be empty")
    tasks, context = defined(context, total := Term("sum", body, low, high))
    same(goal, total)
    return [*tasks, at_each_index(context, Fact(body, goal.relation), low, high)]


def _ratio(data: Any) -> Fraction:
    term = read_term(data)
    require(term.op == "number", "a power is not a number")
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
    "concave": (concave, (_T, _T, _T)),
    "induction": (induction, (_T, _T)),
    "termwise": (termwise, (_T, _T, _T)),
}


def check(goal: Fact, assumptions: Sequence[Fact], proof: Any) -> None:
    """Return only if the proof shows the goal to be defined and true wherever the assumptions are."""
    tasks = start(goal, assumptions)[::-1]
    for position, (name, *data) in enumerate(proof, 1):
        require(bool(tasks), "the proof goes on after its end")
        rule, readers = RULES[name]
        try:
            args = [read(item) for read, item in zip(readers, data, strict=True)]
            tasks += rule(*tasks.pop(), *args)[::-1]
        except (Rejected, Unreadable) as error:
            raise Rejected(f"step {position} ({name}): {error}") from error
    require(not tasks, "the proof stops before its end")
