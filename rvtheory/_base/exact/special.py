"""The functions beyond the elementary ones: where they are exact, and what mpmath calls them."""

import math
from collections.abc import Callable, Sequence
from fractions import Fraction
from functools import lru_cache
from typing import Any

import sympy as sp

from rvtheory._base.errors import UsageError
from rvtheory._base.exact.reals import Real, Reals, Undefined

_SAME_NAME = """tan cot sec csc asin acos atan acot atan2 sinc sinh cosh tanh coth sech csch asinh acosh atanh
    acoth erf erfc erfi erfinv factorial gamma loggamma digamma polygamma beta binomial harmonic zeta polylog
    besseli besselj besselk bessely expint li fibonacci"""
_OTHERS: dict[str, Callable[..., Any]] = {
    "LambertW": lambda mp, x, branch=0: mp.lambertw(x, int(branch)),
    "erfcinv": lambda mp, x: mp.erfinv(mp.fsub(1, x, exact=True)),
    "uppergamma": lambda mp, s, x: mp.gammainc(s, x),
    "lowergamma": lambda mp, s, x: mp.gammainc(s, 0, x),
    "betainc": lambda mp, *arguments: mp.betainc(*arguments),
    "betainc_regularized": lambda mp, *arguments: mp.betainc(*arguments, regularized=True),
    "RisingFactorial": lambda mp, x, k: mp.rf(x, k),
    "FallingFactorial": lambda mp, x, k: mp.ff(x, k),
    "factorial2": lambda mp, x: mp.fac2(x),
    "harmonic": lambda mp, n, s=1: mp.harmonic(n) if s == 1 else mp.zeta(s) - mp.zeta(s, n + 1),
    "catalan": lambda mp, n: mp.binomial(2 * n, n) / (n + 1),
    "Ei": lambda mp, x: mp.ei(x),
    "Si": lambda mp, x: mp.si(x),
    "EulerGamma": lambda mp: +mp.euler,
    "GoldenRatio": lambda mp: +mp.phi,
    "Catalan": lambda mp: +mp.catalan,
}
_WHOLE: dict[str, Callable[..., Any]] = {
    "factorial": math.factorial,
    "gamma": lambda n: math.factorial(n - 1),
    "binomial": math.comb,
    "FallingFactorial": math.perm,
    "harmonic": lambda n, s=1: sum(Fraction(1, k**s) for k in range(1, n + 1)),
    "fibonacci": lambda n: int(sp.fibonacci(n)),
}
# mpmath takes seconds over special functions beyond this precision.
MOST_BITS = 1280


def value_of(name: str, arguments: Sequence[Real], reals: Reals) -> Real:
    whole = [int(a) for a in arguments if type(a) is Fraction and a.denominator == 1 and a >= 0]
    if name in _WHOLE and len(whole) == len(arguments):
        if name == "binomial" and whole[1] > whole[0]:
            return Fraction(0)
        if name == "gamma" and not whole[0]:
            raise Undefined
        factors = min(whole[1], whole[0] - whole[1]) if name == "binomial" else max(whole)
        if factors * whole[0].bit_length() <= reals.longest and (name != "harmonic" or whole[-1] < 999):
            return Fraction(_WHOLE[name](*whole))
    if name in _OTHERS:
        return reals.special(lambda *point: _OTHERS[name](reals.points, *point), arguments)
    if name in _SAME_NAME.split():
        return reals.special(getattr(reals.points, name), arguments)
    raise UsageError(
        f"{name} cannot be evaluated exactly; compute it in the instance's derive= and give it a name"
    )


@lru_cache(maxsize=256)
def closed_form(node: Any) -> Any:
    """An integral or a long sum in closed form. sympy proposes it, and its numerical method must agree."""
    try:
        closed = node.doit()
        agree = not closed.has(sp.Sum, sp.Product, sp.Integral) and (
            closed in (sp.oo, -sp.oo) or math.isclose(closed.evalf(20), node.evalf(12), rel_tol=1e-8)
        )
    except (ArithmeticError, TypeError, ValueError, NotImplementedError):
        agree = False
    if not agree:
        raise UsageError(
            f"{node} has no closed form that could be confirmed; compute it in the instance's derive= and "
            "give it a name"
        )
    return closed
