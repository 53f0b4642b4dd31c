"""What the prover knows about numbers: rigorous enclosures, exact values and exact signs."""

import functools
import math
from collections.abc import Iterator, Mapping
from typing import Any

import sympy as sp
from mpmath.ctx_iv import MPIntervalContext

__all__: list[str] = []

# The signs that an expression may take, or is asked to take.
Signs = frozenset[int]
POSITIVE, NONNEGATIVE, ZERO, NONZERO, ANY = map(frozenset, ([1], [0, 1], [0], [-1, 1], [-1, 0, 1]))
Constraint = tuple[sp.Expr, Signs]
Point = dict[sp.Symbol, sp.Expr]
Box = Mapping[sp.Symbol, Any]

ROUNDING, KINKS = (sp.floor, sp.ceiling), (sp.Abs, sp.Max, sp.Min)

iv = MPIntervalContext()
iv.prec = 256
# mpmath rounds its transcendental functions outward from an approximation; this covers that error.
_SLACK = 1 + iv.mpf([-1, 1]) / 2**240
_HUGE = 10**5  # exponents beyond this are not worth their digits


class Undecided(Exception):
    """The value is undefined, or could not be established."""


def needs(e: sp.Expr, *, smooth: bool = False) -> Iterator[Constraint]:
    """What makes `e` real and finite (or differentiable), innermost first."""
    for node in sp.postorder_traversal(e):
        yield from _needs(node.func, node.args, smooth)


def _needs(func: type, args: tuple[sp.Expr, ...], smooth: bool = False) -> Iterator[Constraint]:
    if func is sp.log:
        yield args[0], POSITIVE
    elif func is sp.Pow:
        base, power = args[0], sp.Rational(str(args[1])) if args[1].is_Float else args[1]
        if not power.is_Integer:
            yield base, NONNEGATIVE if power.is_Rational and power > 0 and not smooth else POSITIVE
        elif power < 0:
            yield base, NONZERO


def hull(low: sp.Expr, high: sp.Expr) -> Any:
    """An interval that holds [low, high]; the ends may be infinite."""
    return iv.mpf(
        ["-inf" if low == -sp.oo else enclose(low, {}).a, "inf" if high == sp.oo else enclose(high, {}).b]
    )


def signs_within(v: Any) -> Signs:
    return frozenset(s for s, met in ((-1, v.a < 0), (0, v.a <= 0 <= v.b), (1, v.b > 0)) if met)


def enclose(e: sp.Expr, box: Box) -> Any:
    """An interval that holds `e` at every point of the box where `e` is defined."""
    return _enclose(e, tuple((x, v._mpi_) for x, v in box.items()))


@functools.lru_cache(maxsize=2**14)
def _enclose(e: sp.Expr, box: tuple[tuple[sp.Symbol, Any], ...]) -> Any:
    if e.is_Rational:
        return iv.mpf(e.p) / e.q
    if e.is_Symbol and e in dict(box):
        return iv.make_mpf(dict(box)[e])
    if e in (sp.E, sp.pi):
        return (iv.e if e == sp.E else iv.pi) * _SLACK
    args = [_enclose(arg, () if arg.is_Number else box) for arg in e.args]
    if e.is_Add:
        return sum(args)
    if e.is_Mul:
        return math.prod(args)
    if e.is_Pow and e.exp.is_Integer and abs(e.exp) < _HUGE:
        power = args[0] ** abs(int(e.exp))
        if e.exp > 0:
            return power
        if power.a != 0 or power.b != 0:
            return 1 / power
    elif e.is_Pow and args[0].b > 0 and (args[0].a >= 0 or (e.exp.is_Rational and not e.exp.is_Integer)):
        return _exp(args[1] * _log(args[0]))
    elif e.func is sp.exp:
        return _exp(args[0])
    elif e.func is sp.log and args[0].b > 0:
        return _log(args[0])
    elif e.func in (sp.sin, sp.cos):
        small = abs(args[0]).b < _HUGE
        return getattr(iv, e.func.__name__)(args[0]) * _SLACK if small else iv.mpf([-1, 1])
    elif e.func in (sp.floor, sp.ceiling):
        side = -1 if e.func is sp.ceiling else 1
        v = side * args[0]
        return side * iv.mpf([_floor(v.a).a, _floor(v.b).b])
    return iv.mpf(["-inf", "inf"])


def _exp(v: Any) -> Any:
    low = "-inf" if v.a < -_HUGE else min(v.a, _HUGE)
    high = "inf" if v.b > _HUGE else max(v.b, -_HUGE)
    wide = iv.exp(iv.mpf([low, high])) * _SLACK
    return iv.mpf([max(wide.a, int(v.a >= 0)), min(wide.b, 1) if v.b <= 0 else wide.b])  # exp 0 is exact


def _log(v: Any) -> Any:
    return iv.log(iv.mpf([max(v.a, 0), v.b])) * _SLACK


def _floor(end: Any) -> Any:
    if abs(end) > 2**200:
        return end - iv.mpf([0, 1])
    return iv.mpf(int(end) - (end < int(end)))


def split_logs(e: sp.Expr) -> sp.Expr:
    """Logarithms of products as sums, and of small rationals as sums over their primes."""
    return sp.expand_log(e).replace(
        lambda node: node.func is sp.log and node.args[0].is_Rational and node.args[0] > 0,
        lambda node: sp.Add(*(m * sp.log(p) for p, m in sp.factorrat(node.args[0], limit=100).items())),
    )


@functools.lru_cache(maxsize=4096)
def sign(number: sp.Expr) -> int:
    """The sign of a constant: by intervals if it is not zero, by algebra if it is."""
    if number.is_Rational:
        return (number.p > 0) - (number.p < 0)
    if len(signs := signs_within(enclose(number, {}))) == 1:
        return min(signs)
    if (plain := sp.expand(split_logs(number))).is_Rational:
        return sign(plain)
    if sp.count_ops(plain) < 100 and sp.simplify(plain) == 0:
        return 0
    raise Undecided


def _compare(a: sp.Expr, b: sp.Expr) -> int:
    return sign(a - b)


by_size = functools.cmp_to_key(_compare)


def floor(number: sp.Expr) -> sp.Integer:
    v = enclose(number, {})
    if not (v.delta < 0.5 and abs(v).b < 2**200):
        raise Undecided
    guess = int(_floor(v.b))
    return sp.Integer(guess - (sign(number - guess) < 0))


def value(e: sp.Expr, point: Point) -> sp.Expr:
    """`e` at the point, exactly, with each partial result shown to be real and finite."""
    if not e.args:
        return point.get(e, e)
    args = tuple(value(arg, point) for arg in e.args)
    if any(sign(arg) not in signs for arg, signs in _needs(e.func, args)):
        raise Undecided
    if e.func in (sp.Pow, sp.exp) and abs(enclose(args[-1], {})).b > _HUGE:
        raise Undecided
    if e.func is sp.floor:
        return floor(args[0])
    if e.func is sp.ceiling:
        return -floor(-args[0])
    if e.func is sp.Abs:
        return sign(args[0]) * args[0]
    if e.func in (sp.Max, sp.Min):
        return (max if e.func is sp.Max else min)(args, key=by_size)
    return e.func(*args)
