"""Facts that the checker takes on trust. Each maps any terms to (premises, conclusions)."""

from collections.abc import Callable

from rvtheory._certificates.terms import INDEX, Fact, Term, number, substitute

Law = tuple[list[Fact], list[Fact]]


def whole(u: Term) -> Law:
    """An integer above −1 is not negative."""
    return [Fact(u, "integer"), Fact(u + 1, ">")], [Fact(u, ">=")]


def floor(u: Term) -> Law:
    return [], [Fact(u - Term("floor", u), ">="), Fact(Term("floor", u) + 1 - u, ">")]


def floor_value(u: Term, j: Term) -> Law:
    return [Fact(j, "integer"), Fact(u - j, ">="), Fact(j + 1 - u, ">")], [Fact(Term("floor", u) - j, "==")]


def absolute(u: Term) -> Law:
    return [Fact(u, ">=")], [Fact(Term("abs", u) - u, "==")]


def step_up(u: Term) -> Law:
    return [Fact(u, ">=")], [Fact(Term("step", u) - 1, "==")]


def step_down(u: Term) -> Law:
    return [Fact(-u, ">")], [Fact(Term("step", u), "==")]


def power_of_zero(u: Term) -> Law:
    return [Fact(u, ">")], [Fact(number(0) ** u, "==")]


def tangent(u: Term) -> Law:
    return [], [Fact(Term("exp", u) - 1 - u, ">=")]


def quadratic(a: Term, b: Term, c: Term, u: Term) -> Law:
    premises = [Fact(a, ">="), Fact(c, ">="), Fact(4 * a * c - b**2, ">=")]
    return premises, [Fact(a * u**2 + b * u + c, ">=")]


def angles(u: Term, v: Term) -> Law:
    (su, sv, total), (cu, cv, cosine) = ([Term(op, w) for w in (u, v, u + v)] for op in ("sin", "cos"))
    return [], [Fact(total - su * cv - cu * sv, "=="), Fact(cosine - cu * cv + su * sv, "==")]


def last_summand(body: Term, low: Term, high: Term) -> Law:
    parts = Term("sum", body, low, high - 1) + substitute(body, {INDEX: high})
    return [Fact(high, "integer"), Fact(high - low, ">=")], [Fact(Term("sum", body, low, high) - parts, "==")]


def count(low: Term, high: Term) -> Law:
    total = Term("sum", number(1), low, high)
    return [Fact(low, "integer"), Fact(high, "integer")], [Fact(total - (high - low + 1), "==")]


def empty_sum(body: Term, low: Term, high: Term) -> Law:
    return [Fact(low - high, ">")], [Fact(Term("sum", body, low, high), "==")]


def cauchy_schwarz(u: Term, v: Term, low: Term, high: Term) -> Law:
    uu, vv, uv = (Term("sum", body, low, high) for body in (u * u, v * v, u * v))
    return [], [Fact(uu * vv - uv**2, ">=")]


_ALL: list[Callable[..., Law]] = [
    whole,
    floor,
    floor_value,
    absolute,
    step_up,
    step_down,
    power_of_zero,
    tangent,
]
_ALL += [quadratic, angles, last_summand, count, empty_sum, cauchy_schwarz]
LAWS = {law.__name__: law for law in _ALL}
