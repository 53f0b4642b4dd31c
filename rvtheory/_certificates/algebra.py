"""A normal form: a sum of rational multiples of products of bases, each to a rational power.

Wherever a term is defined, its normal form is defined and has the same value. So x/x is 1 and (√x)² is x, but
√(x²) and log(xy) stay as they are. A base is a variable, a function of normal forms, a number under a root,
or a sum or product that is under a root, in a denominator, or to too high a power to multiply out.
"""

import functools
import math
from collections.abc import Callable, Iterable
from fractions import Fraction

from rvtheory._certificates.intervals import enclose
from rvtheory._certificates.terms import (
    ANY,
    INDEX,
    MAX_BITS,
    PI,
    ZERO,
    Signs,
    Term,
    Undecided,
    Undefined,
    add,
    multiply,
    number,
    substitute,
)

Power = Fraction | int
Monomial = tuple[tuple[Term, Power], ...]
Polynomial = dict[Monomial, Fraction]  # never changed once made

DIGITS = (30, 120, 600)
MAX_DEGREE, MAX_PRODUCTS, MAX_SUMMANDS = 40, 40_000, 300


def is_compound(base: Term) -> bool:
    return base.op in ("add", "mul") or (base.op == "pow" and base.args[1].op == "number")


def constant(value: Power) -> Polynomial:
    return {(): Fraction(value)} if value else {}


def rational(p: Polynomial) -> Fraction | None:
    return None if any(p) else p.get((), Fraction(0))


def plus(parts: Iterable[Polynomial]) -> Polynomial:
    total: Polynomial = {}
    for part in parts:
        for monomial, c in part.items():
            total[monomial] = total[monomial] + c if monomial in total else c
    return {monomial: c for monomial, c in total.items() if c}


def scaled(p: Polynomial, factor: Power) -> Polynomial:
    return p if factor == 1 else {monomial: c * factor for monomial, c in p.items() if factor}


def times(p: Polynomial, q: Polynomial) -> Polynomial:
    if len(p) * len(q) > MAX_PRODUCTS or any(_bits(c) > MAX_BITS for c in (*p.values(), *q.values())):
        raise Undecided("the expression is too large to multiply out")
    return plus(scaled(product(m + n), a * b) for m, a in p.items() for n, b in q.items())


def _bits(value: Fraction) -> int:
    return max(value.numerator.bit_length(), value.denominator.bit_length())


@functools.lru_cache(2**16)
def product(factors: Monomial) -> Polynomial:
    """Gather the powers of each base, and multiply out the whole powers of numbers and of compound bases."""
    powers: dict[Term, Power] = {}
    for base, power in factors:
        powers[base] = powers.get(base, 0) + power
    outside = []
    for base, power in powers.items():
        whole = math.floor(power)
        if base.op == "number" and whole and abs(whole) * _bits(base.value) < MAX_BITS // 4:
            outside.append(constant(base.value**whole))
            powers[base] -= whole
        elif is_compound(base) and 0 < whole <= MAX_DEGREE:
            outside += [expand(base)] * whole
            powers[base] -= whole
    monomial = tuple(sorted((b, int(r) if r.denominator == 1 else r) for b, r in powers.items() if r))
    return functools.reduce(times, outside, {monomial: Fraction(1)})


def gather(p: Polynomial) -> Term:
    """The polynomial as a term."""
    return add(
        multiply([number(c)] * (c != 1) + [base if r == 1 else base**r for base, r in monomial])
        for monomial, c in sorted(p.items())
    )


@functools.lru_cache(2**14)
def normal(term: Term) -> Term:
    return gather(expand(term))


@functools.lru_cache(2**15)
def expand(term: Term) -> Polynomial:
    op = term.op
    if not term.args:
        return constant(term.value) if op == "number" else {((term, 1),): Fraction(1)}
    if op == "sum":
        return _sum(term.args[0], *map(normal, term.args[1:]))
    if op == "pow" and term.args[1] == number(-1):  # a denominator is not multiplied out
        below = term.args[0]
        if below.op == "mul":
            return expand(multiply(factor**-1 for factor in below.args))
        if below.op == "pow" and below.args[1].op == "number":
            return raised(expand(below.args[0]), -below.args[1].value)
    args = [expand(arg) for arg in term.args]
    if op == "add":
        return plus(args)
    if op == "mul":
        return functools.reduce(times, args)
    if op in ("max", "min"):  # (a + b ± |a − b|) / 2
        side = 1 if op == "max" else -1
        for b in args[1:]:
            gap = _kink("abs", plus([args[0], scaled(b, -1)]))
            args[0] = scaled(plus([args[0], b, scaled(gap, side)]), Fraction(1, 2))
        return args[0]
    if op == "ceiling":
        return scaled(_floor(scaled(args[0], -1)), -1)
    if op == "call":
        return _atom(op, *args, name=term.name)
    if op in ("abs", "step"):
        return _kink(op, *args)
    return _FUNCTIONS[op](*args) if op in _FUNCTIONS else _symmetric(op, *args)


def _atom(op: str, *args: Polynomial, name: str = "") -> Polynomial:
    return {((Term(op, *map(gather, args), name=name), 1),): Fraction(1)}


def content(p: Polynomial) -> Fraction:
    """The positive number that, divided out, leaves whole coefficients with no common factor."""
    return Fraction(
        math.gcd(*(c.numerator for c in p.values())), math.lcm(*(c.denominator for c in p.values()))
    )


def _primes(value: Fraction) -> list[tuple[Term, Power]]:
    """A positive number as powers of the primes below 100, and of what is left."""
    found: list[tuple[Term, Power]] = []
    for side, whole in ((1, value.numerator), (-1, value.denominator)):
        for prime in range(2, min(whole + 1, 100)):
            count = 0
            while whole % prime == 0:
                whole, count = whole // prime, count + 1
            found += [(number(prime), side * count)] if count else []
        root = math.isqrt(whole)
        found += (
            [] if whole == 1 else [(number(root), 2 * side) if root**2 == whole else (number(whole), side)]
        )
    return found


def _nonnegative_factors(p: Polynomial) -> list[tuple[Term, Power]]:
    """Given p ≥ 0, and p not the zero polynomial: powers of bases, none negative, whose product is p."""
    size = content(p)
    found, rest = _primes(size), scaled(p, 1 / size)
    if len(rest) == 1:
        ((monomial, sign),) = rest.items()
        found += [(base, r) for base, r in monomial if base.op in ("exp", "pi", "number")]
        others = tuple((base, r) for base, r in monomial if base.op not in ("exp", "pi", "number"))
        if sign == 1 and (not others or (len(others) == 1 and others[0][1] % 2 != 0)):
            return [*found, *others]
        rest = {others: sign}
    if rational(rest) is not None:
        raise Undefined("it takes a root or logarithm of a negative number")
    return [*found, (gather(rest), 1)]


def raised(p: Polynomial, r: Power) -> Polynomial:
    if not p or not r:
        if r < 0:
            raise Undefined("it divides by zero")
        return constant(int(r == 0))
    if r.denominator != 1:
        return product(tuple((base, power * r) for base, power in _nonnegative_factors(p)))
    size = content(p)
    outside = tuple((base, power * r) for base, power in _primes(size))
    if len(p) > 1:
        return product((*outside, (gather(scaled(p, 1 / size)), r)))
    ((monomial, c),) = p.items()
    return scaled(
        product((*outside, *((base, power * r) for base, power in monomial))), -1 if c < 0 and r % 2 else 1
    )


def _pow(base: Polynomial, power: Polynomial) -> Polynomial:
    if (r := rational(power)) is not None:
        return raised(base, r)
    if constant_signs(base) == {1} or (
        len(base) == 1 and all(_plainly_positive(*item) for item in base.items())
    ):
        return _exp(times(power, _log(base)))
    if not base and constant_signs(power) == {1}:
        return {}
    return _atom("pow", base, power)


def _plainly_positive(monomial: Monomial, c: Fraction) -> bool:
    return c > 0 and all(base.op in ("exp", "pi", "number") for base, _ in monomial)


def _exp(p: Polynomial) -> Polynomial:
    result = constant(1)
    for monomial, c in p.items():
        if len(monomial) == 1 and monomial[0][0].op == "log" and monomial[0][1] == 1:
            result = times(result, raised(expand(monomial[0][0].args[0]), c))
        else:
            result = times(result, product(((Term("exp", gather({monomial: Fraction(1)})), c),)))
    return result


def _log(p: Polynomial) -> Polynomial:
    if not p:
        raise Undefined("it takes the logarithm of zero")
    return plus(
        scaled(expand(base.args[0]) if base.op == "exp" else {((Term("log", base), 1),): Fraction(1)}, power)
        for base, power in _nonnegative_factors(p)
    )


def _symmetric(op: str, p: Polynomial) -> Polynomial:
    """sin, cos, atan and erf: their symmetries, and their values at 0 and at some simple angles."""
    quarters = 2 * p.get(((PI, 1),), Fraction(0))
    if op in ("sin", "cos") and quarters and quarters.denominator == 1:
        turn = (int(quarters) + (op == "cos")) % 4
        rest = {monomial: c for monomial, c in p.items() if monomial != ((PI, 1),)}
        return scaled(_symmetric("cos" if turn % 2 else "sin", rest), -1 if turn > 1 else 1)
    if not p:
        return constant(int(op == "cos"))
    if p[max(p)] < 0:
        return scaled(_symmetric(op, scaled(p, -1)), 1 if op == "cos" else -1)
    return expand(PI / 4) if (op, p) == ("atan", constant(1)) else _atom(op, p)


def _kink(op: str, p: Polynomial) -> Polynomial:
    if len(signs := constant_signs(p)) == 1:
        return scaled(p, min(signs)) if op == "abs" else constant(int(min(signs) >= 0))
    size = -content(p) if op == "abs" and p[max(p)] < 0 else content(p)
    return scaled(_atom(op, scaled(p, 1 / size)), abs(size) if op == "abs" else 1)


def is_whole(p: Polynomial, integers: frozenset[Term] = frozenset()) -> bool:
    """Whether it is plainly an integer, given that these variables are."""
    return all(c.denominator == 1 for c in p.values()) and all(
        (base.op in ("floor", "step") or base in integers) and r.denominator == 1 and r > 0
        for monomial in p
        for base, r in monomial
    )


def _floor(p: Polynomial) -> Polynomial:
    whole = {m: Fraction(math.floor(c)) for m, c in p.items() if is_whole({m: c}) or not m}
    rest = plus([p, scaled(whole, -1)])
    term = gather(rest)
    for digits in () if term.names else DIGITS:
        low, high = enclose(Term("floor", term), digits)
        if -(10**digits) < low <= high < 10**digits and int(high) - int(low) <= 1:
            signs = constant_signs(plus([rest, constant(-int(high))]))
            if signs == {-1} or -1 not in signs:
                return plus([whole, constant(int(high) - (-1 in signs))])
    return plus([whole, _atom("floor", rest)])


def _sum(body: Term, low: Term, high: Term) -> Polynomial:
    """A short sum is written out. From any other, the factors without the index are taken outside."""
    if low.op == high.op == "number" and high.value - low.value < MAX_SUMMANDS:
        indices = range(math.ceil(low.value), math.floor(high.value) + 1)
        return plus(expand(substitute(body, {INDEX: number(j)})) for j in indices)
    parts = []
    for monomial, c in expand(body).items():
        inside = gather({tuple(f for f in monomial if "#" in f[0].names): Fraction(1)})
        outside = tuple(f for f in monomial if "#" not in f[0].names)
        parts.append(scaled(product((*outside, (Term("sum", inside, low, high), 1))), c))
    return plus(parts)


_FUNCTIONS: dict[str, Callable[..., Polynomial]] = {"pow": _pow, "exp": _exp, "log": _log, "floor": _floor}


def is_zero(p: Polynomial) -> bool:
    """Whether it vanishes once its denominators are cleared, outermost first."""
    for _ in range(MAX_DEGREE):
        below = [(b.depth, b, -r) for monomial in p for b, r in monomial if r < 0 and is_compound(b)]
        if not below:
            break
        _, base, power = max(below)
        p = plus(scaled(product((*m, (base, math.ceil(power)))), c) for m, c in p.items())
    return not p


def constant_signs(p: Polynomial) -> Signs:
    """The sign of a constant, or the signs that could not be excluded. All three if it has a variable."""
    if (value := rational(p)) is not None:
        return frozenset([(value > 0) - (value < 0)])
    if any(base.names for monomial in p for base, _ in monomial):
        return ANY
    for side in (1, -1):
        if all(_plainly_positive(monomial, side * c) for monomial, c in p.items()):
            return frozenset([side])
    for digits in DIGITS:
        if len(signs := enclose(gather(p), digits).signs) == 1:
            break
        if digits == DIGITS[0] and is_zero(p):
            return ZERO
    return signs
