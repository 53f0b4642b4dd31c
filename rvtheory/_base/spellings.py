"""sympy's functions, and the flags of its symbols, spelled in the checker's terms."""

import functools
from collections.abc import Callable
from fractions import Fraction
from typing import Any

import sympy as sp

from rvtheory._certificates.terms import PI, Fact, Term, Undecided

HALF = Fraction(1, 2)
SAME = {sp.Add: "add", sp.Mul: "mul", sp.Max: "max", sp.Min: "min", sp.Abs: "abs"}
SAME |= {f: f.__name__ for f in (sp.exp, sp.log, sp.sin, sp.cos, sp.atan, sp.erf, sp.floor, sp.ceiling)}
exp, log, step = (functools.partial(Term, op) for op in ("exp", "log", "step"))
SPELLED: dict[Any, Callable[..., Term]] = {
    sp.sinh: lambda u: (exp(u) - exp(-u)) / 2,
    sp.cosh: lambda u: (exp(u) + exp(-u)) / 2,
    sp.tanh: lambda u: 1 - 2 / (exp(2 * u) + 1),
    sp.asinh: lambda u: log(u + (u**2 + 1) ** HALF),
    sp.acosh: lambda u: log(u + (u**2 - 1) ** HALF),
    sp.atanh: lambda u: (log(1 + u) - log(1 - u)) / 2,
    sp.tan: lambda u: Term("sin", u) / Term("cos", u),
    sp.cot: lambda u: Term("cos", u) / Term("sin", u),
    sp.sec: lambda u: 1 / Term("cos", u),
    sp.csc: lambda u: 1 / Term("sin", u),
    sp.coth: lambda u: 1 / SPELLED[sp.tanh](u),
    sp.sech: lambda u: 1 / SPELLED[sp.cosh](u),
    sp.csch: lambda u: 1 / SPELLED[sp.sinh](u),
    sp.asin: lambda u: 2 * Term("atan", u / (1 + (1 - u**2) ** HALF)),
    sp.acos: lambda u: PI / 2 - SPELLED[sp.asin](u),
    sp.erfc: lambda u: 1 - Term("erf", u),
    sp.sign: lambda u: step(u) - step(-u),
    sp.Heaviside: lambda u, at_zero: 1 - step(-u) + at_zero * step(u) * step(-u),
    sp.frac: lambda u: u - Term("floor", u),
    sp.Mod: lambda u, v: u - v * Term("floor", u / v),
    sp.UnevaluatedExpr: lambda u: u,
    sp.re: lambda u: u,
    sp.conjugate: lambda u: u,
    sp.im: lambda u: 0 * u,
}
_FLAGS: dict[tuple[str, bool], Callable[[Term], Fact]] = {
    ("positive", True): lambda u: Fact(u, ">"),
    ("negative", True): lambda u: Fact(-u, ">"),
    ("zero", True): lambda u: Fact(u, "=="),
    ("negative", False): lambda u: Fact(u, ">="),
    ("positive", False): lambda u: Fact(-u, ">="),
    ("zero", False): lambda u: Fact(u, "!="),
    ("nonnegative", False): lambda u: Fact(-u, ">"),
    ("nonpositive", False): lambda u: Fact(u, ">"),
    ("nonzero", False): lambda u: Fact(u, "=="),
    ("integer", True): lambda u: Fact(u, "integer"),
    ("integer", False): lambda u: Fact(u - Term("floor", u), ">"),
    ("even", True): lambda u: Fact(u / 2, "integer"),
    ("odd", True): lambda u: Fact((u - 1) / 2, "integer"),
    ("rational", True): lambda u: Fact(u, "rational"),
    ("prime", True): lambda u: Fact(u, "prime"),
}


def flags(symbol: Any, term: Term) -> list[Fact]:
    """All that a symbol's flags (positive=True, ...) say, as facts about the term that stands for it."""
    known = symbol.assumptions0
    if (
        known.get("real") is False
        or (known.get("complex") and not known.get("real"))
        or not symbol.is_commutative
    ):
        raise Undecided(f"{symbol} is not a real number; use real symbols")
    for flag, value in known.items():  # those that the table lacks must follow from those that it has
        if (flag, value) not in _FLAGS and _implied(tuple(k for k in _FLAGS if k in known.items())).get(
            flag
        ) != value:
            raise Undecided(f"the flag {flag}={value} of {symbol} is not handled")
    facts: list[Fact] = []
    stated: tuple[tuple[str, bool], ...] = ()
    for flag, value in _FLAGS:
        if known.get(flag) is value and _implied(stated).get(flag) is not value:
            facts.append(_FLAGS[flag, value](term))
            stated += ((flag, value),)
    return facts


@functools.cache
def _implied(stated: tuple[tuple[str, bool], ...]) -> dict[str, bool]:
    return sp.Symbol("x", real=True, **dict(stated)).assumptions0
