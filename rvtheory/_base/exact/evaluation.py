"""The value of an expression as it was written: each part must be a real number, even one that cancels."""

import math
from collections.abc import Callable, Iterable, Iterator, Mapping
from fractions import Fraction
from typing import Any, TypeVar

import sympy as sp

from rvtheory._base.errors import UsageError
from rvtheory._base.exact import special, ties
from rvtheory._base.exact.reading import Definition, as_sympy, names, read
from rvtheory._base.exact.reals import ONE, ZERO, Imprecise, Real, Undefined, is_interval, reals

T = TypeVar("T")
PRECISIONS = (128, 320, 1280, 5120, 20480)
MOST_TERMS = 100_000
HOLDS_AT = {"<": (-1,), "<=": (-1, 0), "==": (0,), "!=": (-1, 1), ">=": (0, 1), ">": (1,)}


class Undecided(UsageError):
    """No precision settled it, and no algebra showed a tie."""


def settle(definition: Definition, ask: Callable[["Evaluation", Any], T]) -> T:
    """The answer to `ask`, at the first precision that gives one."""
    for bits in PRECISIONS:
        try:
            return ask(Evaluation(dict(definition.given), bits), definition.expression)
        except Imprecise:
            continue
    raise Undecided(
        f"{definition.expression} is too close to a tie, a step or a pole to be settled at these values; "
        "write it in a form that cancels less"
    )


def difference(left: Any, right: Any) -> sp.Expr:
    return sp.Add(left, sp.Mul(-1, right, evaluate=False), evaluate=False)


class Evaluation:
    """Expressions at given values and one precision. Any method may raise Undefined or Imprecise."""

    def __init__(self, given: Mapping[str, Any], bits: int) -> None:
        self.given, self.reals = given, reals(bits)
        self.known: dict[Any, Real] = {}

    def value(self, node: Any) -> Real:
        if node.is_Rational:
            return Fraction(node.p, node.q)
        if node not in self.known:
            self.known[node] = self._value(node)
        return self.known[node]

    def sign(self, node: Any) -> int:
        if (sign := self.reals.sign(self.value(node))) is not None:
            return sign
        if node.is_Add and (sign := self.reals.sign(self.reals.add(self._opened(node)))):
            return sign
        if self.reals.bits > PRECISIONS[0]:
            closed = Evaluation({}, self.reals.bits)
            if ties.is_zero(self._written(node), closed._plain):
                self.known[node] = ZERO
                return 0
        raise Imprecise

    def _opened(self, node: Any) -> list[Real]:
        """A sum's terms with its brackets opened, so that the 1s of (1 − tiny) − 1 cancel exactly."""
        if node.is_Add:
            return [term for part in node.args for term in self._opened(part)]
        if node.is_Mul and len(node.args) == 2 and node.args[0] is sp.S.NegativeOne:
            return [-term for term in self._opened(node.args[1])]
        return [self.value(node)]

    def order(self, left: Any, right: Any) -> int:
        """The sign of left − right. An infinity equals itself."""
        a, b = self.value(left), self.value(right)
        if not is_interval(a) and not is_interval(b):
            return int(a > b) - int(a < b)
        return self.sign(difference(left, right))

    def holds(self, node: Any) -> bool:
        if node is sp.true or node is sp.false:
            return bool(node)
        if node.is_Relational:
            return self.order(node.lhs, node.rhs) in HOLDS_AT[node.rel_op]
        if isinstance(node, sp.And | sp.Or):
            return self._any(node.args, True) if isinstance(node, sp.Or) else not self._any(node.args, False)
        if isinstance(node, sp.Implies):
            return not self.holds(node.args[0]) or self.holds(node.args[1])
        if isinstance(node, sp.Contains):
            member, among = node.args
            return self.holds(among.as_relational(member))
        if isinstance(node, sp.logic.boolalg.BooleanFunction):
            return bool(node.func(*map(self.holds, node.args)))
        raise UsageError(f"{node} cannot be evaluated; write it with <, <=, sympy.Eq, & and |")

    def _any(self, parts: Iterable[Any], wanted: bool) -> bool:
        """One part that settles it excuses the others from being defined."""
        errors: list[Exception] = []
        for part in parts:
            try:
                if self.holds(part) == wanted:
                    return True
            except (Undefined, Imprecise) as error:
                errors.append(error)
        if errors:
            raise max(errors, key=lambda error: isinstance(error, Imprecise))
        return False

    def _written(self, node: Any) -> Any:
        return as_sympy(Definition(node, tuple((name, self.given[name]) for name in names(node))))

    def _value(self, node: Any) -> Real:
        reals, kind = self.reals, type(node).__name__
        if node.is_Symbol or node.is_Float:
            reading = self.given[node.name] if node.is_Symbol else read(node)
            if isinstance(reading, Definition):
                return Evaluation(dict(reading.given), reals.bits).value(reading.expression)
            if reading != reading:
                raise Undefined
            return reading
        if node.is_Add:
            return reals.add([self.value(term) for term in node.args])
        if node.is_Mul:
            return self._product(node.args)
        if node.is_Pow:
            return self._power(node.base, node.exp)
        if kind in ("Infinity", "NegativeInfinity"):
            return float(node)
        if kind in ("NaN", "ComplexInfinity", "ImaginaryUnit"):
            raise Undefined
        if kind in ("Pi", "Exp1"):
            return reals.intervals.pi * reals.slack if node is sp.pi else reals.exp(ONE)
        if kind in ("Sum", "Product", "Integral"):
            return self._series(node)
        if kind in ("Piecewise", "Heaviside", "Mod", "frac", "UnevaluatedExpr", "re", "conjugate"):
            return self.value(self._resolved(node))
        return self._function(kind, node)

    def _function(self, kind: str, node: Any) -> Real:
        reals = self.reals
        arguments = [self.value(argument) for argument in node.args if isinstance(node, sp.Expr)]
        match kind, arguments:
            case "exp", [value]:
                return reals.exp(value)
            case "log", [value, *base]:
                if any(self.sign(argument) <= 0 for argument in node.args):
                    raise Undefined
                return self.value(self._resolved(node)) if base else reals.log(value)
            case "sin" | "cos", [value]:
                return reals.wave(kind, value)
            case "Abs", [value]:
                return abs(value)
            case "im", _:
                return ZERO
            case "sign", _:
                return Fraction(self.sign(node.args[0]))
            case "Max" | "Min", _:
                return reals.extreme(max if kind == "Max" else min, arguments)
            case "floor" | "ceiling", _:
                return self._whole(node.args[0], math.floor if kind == "floor" else math.ceil)
        if reals.bits > special.MOST_BITS:
            return Evaluation(self.given, special.MOST_BITS)._raised(node, self)
        return special.value_of(kind, arguments, reals)

    def _raised(self, node: Any, finer: "Evaluation") -> Real:
        """This evaluation's value, for use in a finer one."""
        value = self.value(node)
        return finer.reals.intervals.mpf(list(self.reals.ends(value))) if is_interval(value) else value

    def _product(self, factors: Iterable[Any]) -> Real:
        values = [self.value(factor) for factor in factors]
        if all(type(value) is not float for value in values):
            return self.reals.multiply(values)
        if not (sign := math.prod(map(self.sign, factors))):
            raise Undefined
        return sign * math.inf

    def _power(self, base: Any, exponent: Any) -> Real:
        b, e = self.value(base), self.value(exponent)
        whole = type(e) is Fraction and e.denominator == 1
        if whole and is_interval(b) and 0 < e <= 1000:
            return b ** int(e)
        if (sign := self.sign(base)) < 0:
            if type(e := self._rational(exponent)) is not Fraction or e.denominator != 1:
                raise Undefined
            b, sign = -b, -1 if e.numerator % 2 else 1
        if type(e) is float:
            if not (side := self.order(base, sp.S.One)) or (sign == 0 and e < 0):
                raise Undefined
            return math.inf if side * e > 0 else ZERO
        if sign == 0 or type(b) is float:
            if (direction := self.sign(exponent)) < 0 and sign == 0:
                raise Undefined
            return ONE if direction == 0 else sign * math.inf if sign and direction > 0 else ZERO
        return self.reals.power(b, e) if sign > 0 else -self.reals.power(b, e)

    def _whole(self, node: Any, to_whole: Callable[[Any], int]) -> Real:
        """The floor or the ceiling."""
        value = self._rational(node)
        if not is_interval(value):
            return Fraction(to_whole(value)) if type(value) is Fraction else value
        low, high = self.reals.ends(value)
        if min(abs(low), abs(high)) > 2 ** (self.reals.bits - 16):
            return value + self.reals.unit
        if high - low > 0.25:
            raise Imprecise
        nearest = int(self.reals.points.nint(low))
        return Fraction(to_whole(nearest + Fraction(self.order(node, sp.Integer(nearest)), 2)))

    def _rational(self, node: Any) -> Real:
        """The value, as a Fraction if it is a whole number."""
        if is_interval(value := self.value(node)):
            low, high = self.reals.ends(value)
            if max(abs(low), abs(high)) <= 2 ** (self.reals.bits - 16):
                if high - low > 0.25:
                    raise Imprecise
                if self.order(node, sp.Integer(nearest := int(self.reals.points.nint(low)))) == 0:
                    return Fraction(nearest)
        return value

    def _series(self, node: Any) -> Real:
        if (terms := self._terms(node)) is None:
            return self.value(special.closed_form(self._written(node)))
        values = [Evaluation(given, self.reals.bits).value(body) for body, given in terms]
        if isinstance(node, sp.Product) and any(type(value) is float for value in values):
            raise Undefined
        return self.reals.add(values) if isinstance(node, sp.Sum) else self.reals.multiply(values)

    def _terms(self, node: Any) -> Iterator[tuple[Any, Mapping[str, Any]]] | None:
        """Each term of a sum or a product, unless there are too many."""
        if isinstance(node, sp.Integral):
            return None
        *inner, (index, *ends) = node.limits
        first, last = map(self._rational, ends)
        if float in (type(first), type(last)):
            return None
        if any(is_interval(end) or end.denominator != 1 for end in (first, last)) or last < first - 1:
            raise Undefined
        body = node.func(node.function, *inner) if inner else node.function
        each = range(int(first), int(last) + 1)
        if last - first >= MOST_TERMS:
            return None
        return ((body, {**self.given, index.name: Fraction(k)}) for k in each)

    def _resolved(self, node: Any) -> Any:
        """A function that is defined by cases or by others, as what it is at these values."""
        arguments = node.args
        match type(node).__name__:
            case "Piecewise":
                return next((piece for piece, condition in arguments if self.holds(condition)), sp.nan)
            case "Heaviside":
                return (arguments[-1], sp.S.One, sp.S.Zero)[self.sign(arguments[0])]
            case "Mod" | "frac":
                top, unit = (*arguments, sp.S.One)[:2]
                times = sp.floor(_quotient(top, unit), evaluate=False)
                return difference(top, sp.Mul(unit, times, evaluate=False))
            case "log" if len(arguments) == 2:
                return _quotient(*(sp.log(argument, evaluate=False) for argument in arguments))
            case "Abs":
                return sp.Mul(self.sign(arguments[0]), arguments[0], evaluate=False)
            case "Max" | "Min" as kind:
                best, *others = arguments
                for other in others:
                    best = other if self.order(other, best) == (1 if kind == "Max" else -1) else best
                return best
            case "UnevaluatedExpr" | "re" | "conjugate":
                return arguments[0]
        return node

    def _plain(self, node: Any) -> Any:
        if names(node):  # inside a sum
            return node
        value = self.value(node)
        return value if type(value) is Fraction else self._resolved(node)


def _quotient(top: Any, bottom: Any) -> sp.Expr:
    return sp.Mul(top, sp.Pow(bottom, -1, evaluate=False), evaluate=False)
