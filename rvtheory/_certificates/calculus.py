"""Derivatives, and limits at infinity."""

from collections.abc import Callable
from fractions import Fraction

from rvtheory._certificates.terms import PI, Signs, Term, Undecided, add, multiply, number

_SLOPES: dict[str, Callable[[Term], Term]] = {
    "exp": lambda u: Term("exp", u),
    "log": lambda u: u**-1,
    "sin": lambda u: Term("cos", u),
    "cos": lambda u: -Term("sin", u),
    "atan": lambda u: (1 + u**2) ** -1,
    "erf": lambda u: 2 * PI ** Fraction(-1, 2) * Term("exp", -(u**2)),
}


def derivative(term: Term, x: Term) -> Term:
    """Right where `needs(term, smooth=True)` are met. Any function that could jump or bend is refused."""
    op, args = term.op, term.args
    if x.name not in term.names or term == x:
        return number(int(term == x))
    moving = [j for j, arg in enumerate(args) if x.name in arg.names]
    if op == "add":
        return add(derivative(args[j], x) for j in moving)
    if op == "mul":
        return add(multiply([*args[:j], derivative(args[j], x), *args[j + 1 :]]) for j in moving)
    if op == "pow" and moving == [0]:
        return args[1] * args[0] ** (args[1] - 1) * derivative(args[0], x)
    if op == "pow":
        return term * derivative(args[1] * Term("log", args[0]), x)
    if op not in _SLOPES:
        raise Undecided(f"{op} has no derivative here")
    return _SLOPES[op](args[0]) * derivative(args[0], x)


def limit(term: Term, x: Term, side: int, signs: Callable[[Term], Signs]) -> Term | int:
    """The limit of a differentiable term as x → side·∞: a term, if that is defined, or ±1 for ±∞.

    `signs` gives none for a term that may be undefined: such a part may be infinite too.
    """
    if x.name not in term.names:
        return term
    if term == x:
        return side
    op, args = term.op, [limit(arg, x, side, signs) for arg in term.args]
    finite, infinite = [a for a in args if isinstance(a, Term)], [a for a in args if isinstance(a, int)]
    if not infinite and op == "pow" and x.name in term.args[1].names:  # 0⁰ is 1, but is no limit
        return Term("exp", finite[1] * Term("log", finite[0]))
    if not infinite:
        return Term(op, *finite)
    if op == "add" and len(set(infinite)) == 1 and signs(add(finite)):
        return infinite[0]
    if op == "mul" and (rest := signs(multiply(finite))) in ({1}, {-1}):
        return min(rest) * (-1) ** infinite.count(-1)
    if op == "pow" and term.args[1].op == "number" and (r := term.args[1].value):
        return number(0) if r < 0 else infinite[0] if r % 2 else 1
    if op == "exp" or (op, infinite) == ("log", [1]):
        return 1 if infinite == [1] else number(0)
    if op in ("erf", "atan"):
        return infinite[0] * (number(1) if op == "erf" else PI / 2)
    raise Undecided("the limit is not plain")
