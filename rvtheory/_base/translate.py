"""From sympy's trees to the checker's terms, by a plain walk: sympy evaluates nothing on the way."""

import math
from collections.abc import Callable, Mapping
from contextlib import suppress
from fractions import Fraction
from numbers import Integral, Rational
from typing import Any

import sympy as sp
from sympy.core.function import AppliedUndef
from sympy.matrices.expressions.matexpr import MatrixElement

from rvtheory._base.errors import UsageError
from rvtheory._base.spellings import SAME, SPELLED, exp, flags, log, step
from rvtheory._certificates.algebra import expand, is_whole, rational
from rvtheory._certificates.context import Context
from rvtheory._certificates.points import needs, shortest_decimal, sign
from rvtheory._certificates.terms import (
    INDEX,
    MAX_DEPTH,
    PI,
    Fact,
    Term,
    Undecided,
    add,
    multiply,
    number,
    rewrite,
    substitute,
    subterms,
    variable,
)

MAX_FACTORIAL = 1200
# Any flag that narrows a real function settles one of these, one way or the other.
FUNCTION_FLAGS = ("positive", "negative", "zero", "integer", "rational", "algebraic", "even", "odd", "prime")


def exact(value: Any) -> Term:
    """A Python or NumPy number as a term; a float is its shortest decimal."""
    if isinstance(value, Integral):
        return number(int(value))
    if isinstance(value, Rational):
        return number(Fraction(int(value.numerator), int(value.denominator)))
    if not math.isfinite(value):
        raise Undecided(f"{value} is not a real number")
    return shortest_decimal(value)


def _total(term: Term) -> bool:
    """Whether it is plainly defined everywhere."""
    return all(Context(()).evident(need.fact) for need in needs(term))


def _only_if(met: Term, term: Term) -> Term:
    """The term where `met` is 1. Where it is 0, the result is 0 whether or not the term is defined."""

    def guard(node: Term) -> Term:
        if node.op not in ("log", "pow") or _total(node):
            return node
        return Term(node.op, met * node.args[0] + (1 - met), *node.args[1:])

    return met * rewrite(term, guard)


class Translator:
    """Walks expressions and relations. Symbols of one name are one variable; each Dummy is its own.

    values: terms to put for names, such as an instance's values and the definitions in `where`.
    scaled: factors for some floats, to try what turns on their last digits.
    flagged: afterwards, the facts that the flags of the symbols met so far state.
    indexed: afterwards, the names whose values were put inside a sum over one of their own variables.
    """

    def __init__(self, values: Mapping[str, Term] = {}, scaled: Mapping[sp.Float, Fraction] = {}) -> None:
        self.values = dict(values)
        self.flagged: dict[Fact, None] = {}
        self.indexed: set[str] = set()
        self.scaled = scaled
        self._dummies: dict[Any, str] = {}
        self._sorts: dict[str, str] = {}
        self._bound: dict[str, Term] = {}
        self._depth = self._nodes = 0

    def term(self, node: Any) -> Term:
        self._nodes = self._nodes + 1 if self._depth else 0
        if self._depth >= MAX_DEPTH or self._nodes > 100_000:
            raise Undecided("the expression is too large, or nested too deeply")
        self._depth += 1
        try:
            return self._term(node) if isinstance(node, sp.Basic) else exact(node)
        finally:
            self._depth -= 1

    def _term(self, node: Any) -> Term:
        if node.is_Rational:
            return number(Fraction(node.p, node.q))
        if node.is_Float:  # one made from a double prints as that double does
            double = float(node)
            if math.isfinite(double) and sp.Float(double) == node:
                return shortest_decimal(double) * self.scaled[node] if node in self.scaled else exact(double)
            digits, _, power = str(node).partition("e")
            return number(Fraction(digits)) * number(10) ** int(power or 0)
        if node in (sp.E, sp.pi):
            return PI if node == sp.pi else exp(number(1))
        if isinstance(node, sp.Symbol):
            return self._symbol(node)
        if isinstance(node, AppliedUndef | sp.Indexed) and node.args:
            name, args = (node.base.name, node.indices) if node.is_Indexed else (node.name, node.args)
            self._note(name, "an indexed symbol" if node.is_Indexed else "a function")
            if any(getattr(node, f"is_{flag}") is not None for flag in FUNCTION_FLAGS):
                raise Undecided(f"the flags of {name} are not handled; state them as assumptions")
            return Term("call", *map(self.term, args), name=name)
        if isinstance(node, MatrixElement):
            places, sizes = [self.term(node.i), self.term(node.j)], map(self.term, node.parent.shape)
            gaps = [gap for k, size in zip(places, sizes, strict=True) for gap in (k, size - 1 - k)]
            inside = [0 * gap ** Fraction(1, 2) for gap in gaps]  # an entry is defined only in its matrix
            return add([self._entry(node.parent, *places), *(part for part in inside if not _total(part))])
        if isinstance(node, sp.Trace) or (node.is_Matrix and node.shape == (1, 1)):
            matrix = node.arg if isinstance(node, sp.Trace) else node
            return self._over(number(0), self._count(matrix.rows) - 1, lambda j: self._entry(matrix, j, j))
        if isinstance(node, sp.Sum):
            return self._sum(node.function, node.limits)
        if isinstance(node, sp.Piecewise) and node.args[-1].cond == sp.true:
            result = self.term(node.args[-1].expr)
            for piece, condition in reversed(node.args[:-1]):
                met = self._indicator(condition)
                result = _only_if(met, self.term(piece)) + _only_if(1 - met, result)
            return result
        if node.func is sp.log and len(node.args) == 2:
            return log(self.term(node.args[0])) / log(self.term(node.args[1]))
        if isinstance(node, sp.Product) and len(node.limits) == 1:
            return exp(self._sum(sp.log(node.function, evaluate=False), node.limits))
        if node.func in (sp.factorial, sp.gamma, sp.binomial, sp.harmonic):
            return self._counting(node.func, *map(self.term, node.args))
        if node.func is sp.Pow:
            return self._power(*map(self.term, node.args))
        if node.func in SAME:
            return Term(SAME[node.func], *map(self.term, node.args))
        if node.func in SPELLED:
            return SPELLED[node.func](*map(self.term, node.args))
        raise Undecided(f"the prover does not handle {node.func.__name__ if node.args else node}")

    def _note(self, name: str, sort: str) -> None:
        """All three sorts become calls of their name."""
        if (other := self._sorts.setdefault(name, sort)) != sort:
            raise Undecided(f"{name} is both {other} and {sort}; rename one")

    def _power(self, base: Term, exponent: Term) -> Term:
        """The checker's power with a variable exponent has no negative base, so (−2)ⁿ is 2ⁿ with a sign."""
        with suppress(Undecided):
            if exponent.names and not base.names and sign(base) < 0 and self._is_whole(exponent):
                return (-base) ** exponent * (1 - 2 * SPELLED[sp.Mod](exponent, number(2)))
        return Term("pow", base, exponent)

    def _is_whole(self, term: Term) -> bool:
        integers = {fact.term for fact in self.flagged if fact.relation == "integer"}
        return is_whole(expand(term), frozenset({*integers, *self._bound.values()}))

    def _counting(self, function: Any, n: Term, k: Term | None = None) -> Term:
        if function is sp.harmonic:
            return self._over(number(1), n, lambda j: j ** -(k or number(1)))
        if k is None:
            return self._factorial(n - 1 if function is sp.gamma else n)
        if rational(expand(k)) in range(MAX_FACTORIAL):
            return multiply((n - j) / (j + 1) for j in range(int(rational(expand(k)) or 0))) + 0 * (n + k)
        return self._factorial(n) / self._factorial(k) / self._factorial(n - k)

    def _factorial(self, n: Term) -> Term:
        if (count := rational(expand(n))) in range(MAX_FACTORIAL):
            return math.factorial(int(count or 0)) + 0 * n  # keeps its poles
        return exp(self._over(number(1), n, log))

    def _name(self, symbol: Any) -> str:
        if symbol.is_Dummy:
            return self._dummies.setdefault(symbol, f"{symbol.name}'{len(self._dummies)}")
        return symbol.name

    def _symbol(self, symbol: Any) -> Term:
        if (name := self._name(symbol)) in self._bound:
            return self._bound[name]
        if "#" in name or not name:
            raise Undecided(f"rename the symbol {name!r}")
        term = self.values.get(name) or variable(name)
        if name in self.values and (inside := {variable(s): j for s, j in self._bound.items()}):
            self.indexed |= {name} if any(index.name in term.names for index in inside) else set()
            if name in self.indexed:
                if flags(symbol, term):
                    raise Undecided(f"{name} depends on the index of a sum; define it without flags")
                return substitute(term, inside)
        self.flagged |= dict.fromkeys(flags(symbol, term))
        return term

    def _sum(self, body: Any, limits: Any) -> Term:
        if not limits:
            return self.term(body)
        (*inner, (index, low, high)), outer = limits, self._bound

        def summand(j: Term) -> Term:
            self._bound = outer | {self._name(index): j}
            try:
                return self._sum(body, inner)
            finally:
                self._bound = outer

        return self._over(self._count(low), self._count(high), summand)

    def _count(self, node: Any) -> Term:
        """An end of a sum, or a length. A symbol there, give or take an integer, is an integer."""
        term = self.term(node)
        if len(term.names) == 1 and rational(expand(term - (n := variable(min(term.names))))) in range(
            -9, 10
        ):
            self.flagged[Fact(n, "integer")] = None
        return term

    def _over(self, low: Term, high: Term, summand: Callable[[Term], Term]) -> Term:
        if low == number(0) and high == number(1) - 1:  # a matrix has one row
            return summand(low)
        if not (self._is_whole(low) and self._is_whole(high)):
            raise Undecided(
                "a sum, a vector, a factorial or gamma needs an integer count; if it is one, use integer=True"
            )
        index = variable(f"#{self._depth}.{self._nodes}")
        self._nodes += 1
        body = summand(index)
        outer = any(name.startswith("#") for name in (body.names | low.names | high.names) - {index.name})
        # A definition or a condition may have carried this index into a sum that was already made.
        if outer or any(part.op == "sum" and index.name in part.args[0].names for part in subterms(body)):
            raise Undecided("the prover does not handle a sum that depends on the index of another")
        return Term("sum", substitute(body, {index: INDEX}), low, high)

    def _entry(self, matrix: Any, i: Term, j: Term) -> Term:
        """An entry of a matrix expression. A vector of any length is a function of its index."""
        if isinstance(matrix, sp.MatrixSymbol):
            self._note(matrix.name, "a matrix")
            indices = [k for k, size in zip((i, j), matrix.shape, strict=True) if size != 1]
            return Term("call", *(indices or [number(0)]), name=matrix.name)
        if isinstance(matrix, sp.Transpose):
            return self._entry(matrix.arg, j, i)
        if isinstance(matrix, sp.ZeroMatrix):
            return number(0)
        if isinstance(matrix, sp.MatAdd):
            return add(self._entry(part, i, j) for part in matrix.args)
        if isinstance(matrix, sp.MatMul):
            scalars = [self.term(part) for part in matrix.args if not part.is_Matrix]
            return multiply([*scalars, self._chain([part for part in matrix.args if part.is_Matrix], i, j)])
        raise Undecided(f"the prover does not handle {type(matrix).__name__} here")

    def _chain(self, matrices: list[Any], i: Term, j: Term) -> Term:
        first, *rest = matrices
        if not rest:
            return self._entry(first, i, j)
        last = self._count(first.cols) - 1
        return self._over(number(0), last, lambda k: self._entry(first, i, k) * self._chain(rest, k, j))

    def facts(self, statement: Any) -> list[Fact]:
        """Facts that together say what the relation says."""
        if isinstance(statement, bool | sp.logic.boolalg.BooleanAtom):
            return [Fact(number(0), "==" if statement else ">")]
        if isinstance(statement, sp.And):
            return [fact for part in statement.args for fact in self.facts(part)]
        if isinstance(statement, sp.Implies) and isinstance(statement.args[1], sp.Rel):
            met, [(gap, op), *others] = self._indicator(statement.args[0]), self.facts(statement.args[1])
            if _total(met) and not _total(gap) and not others:  # it need be defined only where it is claimed
                return [Fact(_only_if(met, gap) + (1 - met) * int(op != "=="), op)]
        if isinstance(statement, sp.logic.boolalg.BooleanFunction):
            if not _total(met := self._indicator(statement)):
                raise Undecided(f"a part of {statement.func} may be undefined; state each case by itself")
            return [Fact(met, ">")]
        if not isinstance(statement, sp.Rel):
            raise UsageError(f"{statement!r} is not a sympy relation; write sp.Eq(a, b), a <= b or a < b")
        left, op, right = statement.lhs, statement.rel_op, statement.rhs
        if op[0] == "<":
            left, op, right = right, op.replace("<", ">"), left
        if op[0] == ">" and (left == sp.oo) != (right == -sp.oo):  # true wherever the other side is defined
            return [Fact(0 * self.term(right if left == sp.oo else left), "==")]
        if isinstance(left, sp.MatrixBase) and isinstance(right, sp.MatrixBase):
            if left.shape != right.shape:
                raise UsageError(f"cannot compare matrices of shapes {left.shape} and {right.shape}")
            if op != "==":
                raise Undecided("matrices can only be compared with sp.Eq")
            return [Fact(self.term(a) - self.term(b), op) for a, b in zip(left, right, strict=True)]
        return [Fact(self.term(left) - self.term(right), op)]

    def _indicator(self, statement: Any) -> Term:
        """1 where it is true and 0 where it is false."""
        if isinstance(statement, sp.And):
            return multiply(map(self._indicator, statement.args))
        if isinstance(statement, sp.Or):
            return 1 - multiply(1 - self._indicator(part) for part in statement.args)
        if isinstance(statement, sp.Not):
            return 1 - self._indicator(statement.args[0])
        if isinstance(statement, sp.Implies):
            return 1 - self._indicator(statement.args[0]) * (1 - self._indicator(statement.args[1]))
        if isinstance(statement, sp.Xor):
            return (1 - multiply(1 - 2 * self._indicator(part) for part in statement.args)) / 2
        if isinstance(statement, sp.Equivalent):
            parts = [*map(self._indicator, statement.args)]
            return multiply(parts) + multiply(1 - part for part in parts)
        if isinstance(statement, sp.logic.boolalg.BooleanFunction):
            raise Undecided(f"the prover does not handle {statement.func}; state each case by itself")
        return multiply(
            {">=": step(u), ">": 1 - step(-u), "==": step(u) * step(-u), "!=": 1 - step(u) * step(-u)}[op]
            for u, op in self.facts(statement)
        )
