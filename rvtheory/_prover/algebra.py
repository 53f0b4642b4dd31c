"""Expressions as rational functions of their symbols, logarithms, exponentials and roots."""

import functools
import math

import sympy as sp
from sympy.polys.rings import PolyElement

from rvtheory._prover.numbers import ROUNDING

__all__: list[str] = []

DEGREE = 40  # higher powers are not multiplied out or factored


def innermost(e: sp.Expr, kinds: tuple[type, ...]) -> sp.Expr | None:
    return next((node for node in sp.postorder_traversal(e) if isinstance(node, kinds)), None)


def whole_multiple(e: sp.Expr) -> sp.Expr | None:
    """A positive multiple of `e` that only takes integer values, if one is in sight."""
    multiple = e.as_content_primitive()[1]
    steps = {step: sp.Dummy(integer=True) for step in multiple.atoms(*ROUNDING)}
    return multiple if multiple.xreplace(steps).is_integer else None


def fraction(e: sp.Expr) -> tuple[sp.Expr, sp.Expr, dict[sp.Symbol, sp.Expr]]:
    """Numerator and denominator as polynomials, and what their new symbols stand for.

    The denominator is not zero where `e` is defined. Nothing inside a function or a root is rewritten.
    """
    names: dict[sp.Expr, sp.Symbol] = {}
    exponents = [term.as_coeff_Mul() for node in e.atoms(sp.exp) for term in sp.Add.make_args(node.exp)]

    def exponential(term: sp.Expr) -> sp.Expr:
        c, u = term.as_coeff_Mul()
        q = math.lcm(*(other.q for other, v in exponents if v == u))
        return name(sp.exp(u / q)) ** (c * q) if abs(c * q) < 20 else name(sp.exp(term))

    def name(atom: sp.Expr) -> sp.Symbol:
        return names.setdefault(atom, _placeholder(len(names)))

    def mask(node: sp.Expr) -> sp.Expr:
        if node.is_Rational or node.is_Symbol:
            return node
        if node.is_Add or node.is_Mul or (node.is_Pow and node.exp.is_Integer and abs(node.exp) <= DEGREE):
            return node.func(*map(mask, node.args))
        if node.func is sp.exp:
            return sp.Mul(*map(exponential, sp.Add.make_args(node.exp)))
        if node.is_Pow and node.exp.is_Rational and node.exp < 0:
            return 1 / name(node.base**-node.exp)
        return name(node)

    top, bottom = sp.together(mask(e)).as_numer_denom()
    return top, bottom, {symbol: atom for atom, symbol in names.items()}


@functools.cache
def _placeholder(j: int) -> sp.Symbol:
    return sp.Dummy(f"u{j}")


def _sparse(polynomial: sp.Expr) -> PolyElement:
    """Sparse rings multiply out and factor far faster than expressions do."""
    return sp.ring(list(sp.ordered(polynomial.free_symbols)), sp.QQ)[0](polynomial)


def expanded(polynomial: sp.Expr) -> sp.Expr:
    return _sparse(polynomial).as_expr() if polynomial.free_symbols else polynomial


@functools.lru_cache(maxsize=1024)
def factors(e: sp.Expr) -> tuple[tuple[sp.Expr, int], ...]:
    """Pairs (factor, power) whose product is `e` wherever it is defined; each factor is expanded."""
    top, bottom, atoms = fraction(e)
    found = []
    for side, part in ((1, top), (-1, bottom)):
        for base, power in (f.args if f.is_Pow else (f, 1) for f in sp.Mul.make_args(part)):
            pieces = _irreducible(base) if base.is_Add else [(base, 1)]
            found += [(f.xreplace(atoms), side * int(m * power)) for f, m in pieces if f != 1]
    return tuple(found)


@functools.lru_cache(maxsize=1024)
def _irreducible(polynomial: sp.Expr) -> list[tuple[sp.Expr, int]]:
    p = _sparse(polynomial)
    if not 1 < len(p) < 200 or max(p.degrees()) > DEGREE:
        return [(p.as_expr(), 1)]
    constant, rest = p.factor_list()
    return [(sp.QQ.to_sympy(constant), 1), *((f.as_expr(), m) for f, m in rest)]


def coefficients(e: sp.Expr, atom: sp.Expr) -> dict[int, sp.Expr] | None:
    """{power: coefficient} of a sum of products; None unless it is a polynomial in `atom`."""
    found: dict[int, sp.Expr] = {}
    for term in sp.Add.make_args(e):
        degree, rest = 0, sp.S.One
        for factor in sp.Mul.make_args(term):
            if factor == atom:
                degree += 1
            elif factor.is_Pow and factor.base == atom and factor.exp.is_Integer and factor.exp > 0:
                degree += int(factor.exp)
            elif factor.has(atom):
                return None
            else:
                rest *= factor
        found[degree] = found.get(degree, 0) + rest
    return found


def zeros(e: sp.Expr, x: sp.Symbol) -> list[sp.Expr]:
    """Guesses at the exact zeros of `e`: places to split an interval. No proof rests on them."""
    found = []
    for factor in (factor for factor, power in factors(e) if power > 0 and factor.has(x)):
        if (terms := coefficients(factor, x)) and max(terms) <= 2:
            c, b, a = (terms.get(power, 0) for power in range(3))
            found += [(s * sp.sqrt(b**2 - 4 * a * c) - b) / (2 * a) for s in (-1, 1)] if a else [-c / b]
            continue
        shift, rest = factor.as_independent(x, as_Add=True)
        scale, inner = sp.factor_terms(rest).as_independent(x, as_Add=False)
        level = -shift / scale
        if inner.func is sp.log:
            found += zeros(inner.args[0] - sp.exp(level), x)
        elif not level.is_positive:
            continue
        elif inner.is_Pow and not inner.exp.has(x):
            found += zeros(inner.base - level ** (1 / inner.exp), x)
        elif inner.func is sp.exp or (inner.is_Pow and not inner.base.has(x)):
            found += zeros(inner.exp - sp.log(level) / sp.log(inner.base), x)
    return [root for root in found if root.is_real]
