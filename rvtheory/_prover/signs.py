"""Signs of expressions in several variables, by algebra.

Each rule holds point by point, wherever the expression is defined and the facts are true.
"""

import functools
import itertools
from collections.abc import Iterator, Sequence

import sympy as sp

from rvtheory._prover.algebra import DEGREE, coefficients, expanded, factors, fraction
from rvtheory._prover.line import Line
from rvtheory._prover.numbers import (
    ANY,
    NONNEGATIVE,
    POSITIVE,
    ZERO,
    Constraint,
    Signs,
    Undecided,
    sign,
    split_logs,
)

__all__: list[str] = []


def times(left: Signs, right: Signs) -> Signs:
    return frozenset(a * b for a in left for b in right)


def plus(left: Signs, right: Signs) -> Signs:
    return ANY if -1 in times(left, right) else frozenset(a or b for a in left for b in right)


def one_sided(signs: Signs) -> bool:
    return not {-1, 1} <= signs


class Algebra:
    """Finds the signs an expression can take, given its symbols' flags and some further facts."""

    def __init__(self, facts: Sequence[Constraint] = (), *, steps: int = 300, eager: bool = False) -> None:
        """An `eager` search goes on after "not negative", in the hope of "positive" or "zero"."""
        self.facts, self.steps, self.eager = facts, steps, eager
        self.known: dict[sp.Expr, Signs] = {}
        self.nonzero = {
            s * f for fact, signs in facts if 0 not in signs for f, _ in factors(fact) for s in (1, -1)
        }

    def signs(self, e: sp.Expr) -> Signs:
        if e not in self.known:
            self.known[e] = ANY  # a rule that leads back here learns nothing
            found = self._by_shape(e) - (ZERO if e in self.nonzero else set())
            if len(found) > 1 and (e.is_Add or self.facts) and self.steps > 0:
                self.steps -= 1
                for signs in self._by_rules(e):
                    found &= signs
                    if len(found) <= 1 or (one_sided(signs) and not self.eager):
                        break
            self.known[e] = found
        return self.known[e]

    def _by_shape(self, e: sp.Expr) -> Signs:
        if e.is_number:
            try:
                return frozenset([sign(e)])
            except Undecided:
                return ANY
        if e.is_Symbol:
            return POSITIVE if e.is_positive else NONNEGATIVE if e.is_nonnegative else ANY
        if e.is_Add or e.is_Mul:
            return functools.reduce(plus if e.is_Add else times, map(self.signs, e.args))
        if e.is_Pow:
            return self._power(e.base, e.exp)
        if e.func is sp.log:
            return self.signs(e.args[0] - 1)
        return POSITIVE if e.func is sp.exp else ANY

    def _power(self, base: sp.Expr, power: sp.Expr) -> Signs:
        signs = self.signs(base)
        if not sp.S(power).is_Rational:
            return POSITIVE if signs <= POSITIVE else ANY
        signs = (
            frozenset(s ** abs(int(power)) for s in signs)
            if sp.S(power).is_Integer
            else signs & NONNEGATIVE or ANY
        )
        return signs - ZERO if power < 0 else signs

    def _by_rules(self, e: sp.Expr) -> Iterator[Signs]:
        """Supersets of the signs of `e`, cheapest first."""
        if e.is_Add:
            parts = factors(e)
            if parts != ((e, 1),) and parts != ((-1, 1), (-e, 1)):
                yield functools.reduce(times, itertools.starmap(self._power, parts), POSITIVE)
            else:
                yield from self._by_terms(e)
                self.steps -= len(e.args) // 4
                for rule in (self._by_powers, self._by_roots, self._by_calculus):
                    yield from rule(e) if self.steps > 0 else ()
        yield from self._by_facts(e)

    def _by_terms(self, e: sp.Expr) -> Iterator[Signs]:
        """Gather like terms, whose coefficients may be irrational; in one variable, count the roots."""
        terms: dict[sp.Expr, sp.Expr] = {}
        for term in e.args:
            constant, rest = term.as_independent(*e.free_symbols, as_Add=False)
            terms[rest] = terms.get(rest, 0) + constant
        yield functools.reduce(plus, (times(self.signs(c), self.signs(rest)) for rest, c in terms.items()))
        if len(e.free_symbols) == 1 and e.is_polynomial() and all(p.exp <= DEGREE for p in e.atoms(sp.Pow)):
            p = sp.Poly(e, *e.free_symbols)
            if p.domain in (sp.ZZ, sp.QQ) and not p.count_roots(0 if p.gen.is_nonnegative else None):
                yield self.signs(p.eval(0))

    def _by_roots(self, e: sp.Expr) -> Iterator[Signs]:
        """a + b√r has the sign of whichever term has the larger square."""
        roots = [p for p in e.atoms(sp.Pow) if p.exp.is_Rational and p.exp.q == 2 and not p.is_number]
        if not roots:
            return
        radicand, r = list(sp.ordered(roots))[-1].base, sp.Dummy()
        hidden = e.xreplace({p: radicand ** (p.exp - sp.S.Half) * r for p in roots if p.base == radicand})
        terms = coefficients(hidden, r)
        if not terms or any(p.base == radicand and p.exp < 0 for p in roots):
            return
        a, b = (
            sp.Add(*(c * radicand ** (j // 2) for j, c in terms.items() if j % 2 == odd)) for odd in (0, 1)
        )
        first, second = self.signs(a), times(self.signs(b), self._power(radicand, sp.S.Half))
        yield plus(first, second)
        yield frozenset(
            u if d > 0 else v if d < 0 else (u + v) // 2
            for u, v, d in itertools.product(first, second, self.signs(a**2 - b**2 * radicand))
            if (u and v) or d == abs(u) - abs(v)
        )

    def _by_powers(self, e: sp.Expr) -> Iterator[Signs]:
        """As a polynomial in one symbol: by its coefficients, or as a quadratic by its discriminant."""
        for x in sp.ordered(e.free_symbols):
            terms = coefficients(e, x)
            if not terms or max(terms) == 0:
                continue
            half = max(terms) // 2
            if half and set(terms) <= {0, half, 2 * half}:
                c, b, a = (terms.get(j * half, sp.S.Zero) for j in range(3))
                lead = self.signs(a)
                if one_sided(lead) and (gap := self.signs(4 * a * c - b**2)) <= NONNEGATIVE:
                    yield (
                        lead - ZERO
                        if gap <= POSITIVE
                        else lead | ZERO | (self.signs(c) if 0 in lead else ZERO)
                    )
            total = ZERO
            for j, c in terms.items():
                total = total if total == ANY else plus(total, times(self.signs(x**j), self.signs(c)))
            yield total

    def _by_calculus(self, e: sp.Expr) -> Iterator[Signs]:
        """Merge or split logarithms, compare them and exponentials with tangents, or go to one variable."""
        curves = [f for f in sp.ordered(e.atoms(sp.log, sp.exp)) if not f.is_number]
        if e.has(sp.log):
            yield self.signs(
                split_logs(e.replace(sp.log, lambda a: sp.log(sp.Mul(*(f**m for f, m in factors(a))))))
            )
        if e.has(sp.sin, sp.cos) and sp.trigsimp(e) == 0:
            yield ZERO
        for f in curves:
            if not (terms := coefficients(e, f)) or max(terms) != 1:
                continue
            a, slope, rest = f.args[0], terms[1], terms.get(0, sp.S.Zero)
            if not one_sided(lean := self.signs(slope)):
                continue
            other = sp.exp(sp.expand_mul(-rest / slope))
            if f.func is sp.log and 0 not in lean and not other.has(sp.exp, sp.log):
                yield times(lean, self.signs(a - other))  # log a − b has the sign of a − exp b
            # Each pair is a tangent and the sign of f minus it.
            for tangent, side in [(1 + a, 1)] if f.func is sp.exp else [(1 - 1 / a, 1), (a - 1, -1)]:
                excess = times(lean, frozenset([side, 0]))
                yield plus(excess, self.signs(rest + slope * tangent))
        if len(e.free_symbols) == 1 and not e.is_polynomial() and self.steps > 50:
            self.steps -= 50
            (x,) = e.free_symbols
            low, closed = (sp.S.Zero, not x.is_positive) if x.is_nonnegative else (-sp.oo, False)
            line = Line(t := sp.Symbol("x", real=True), steps=100)
            for side, want in itertools.product((1, -1), (POSITIVE, NONNEGATIVE)):
                if line.shows(side * e.xreplace({x: t}), want, low, sp.oo, (closed, False)):
                    yield times(want, frozenset([side]))

    def _by_facts(self, e: sp.Expr) -> Iterator[Signs]:
        """Subtract a multiple of a fact, chosen to cancel a term."""
        mine = e.as_coefficients_dict()
        for fact, signs in self.facts if self.steps > 0 else ():
            plain = Algebra(steps=10)
            top, bottom, atoms = fraction(fact)
            top, signs = (
                expanded(top).xreplace(atoms),
                times(signs, plain.signs(bottom.xreplace(atoms)) - ZERO),
            )
            ratios = {mine[term] / c for term, c in top.as_coefficients_dict().items() if term in mine and c}
            for ratio in sorted(ratios):
                yield plus(times(plain.signs(ratio), signs), plain.signs(e - ratio * top))
            self.steps -= 10 - plain.steps
