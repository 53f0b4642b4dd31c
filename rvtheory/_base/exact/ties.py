"""Showing that two numbers are equal, which no precision can.

Each logarithm, exponential and special value becomes a symbol, after the laws of logarithms and powers have
been applied. What is left is polynomial arithmetic, so sympy has no number whose size it could misjudge.
"""

from collections.abc import Callable
from fractions import Fraction
from typing import Any

import sympy as sp

# Powers and expressions beyond these sizes are not multiplied out.
LARGEST_POWER, MOST_NODES = 64, 400


class Normaliser:
    """`plain(node)` gives a node's value if that is rational, or else the node with its kink resolved."""

    def __init__(self, plain: Callable[[Any], Any], sign: Callable[[Any], int]) -> None:
        self.plain, self.sign = plain, sign
        self.symbols: dict[Any, sp.Dummy] = {}
        self.logarithms: dict[Any, Any] = {}  # the symbol of a logarithm, and what it is the logarithm of
        self.exponents: dict[Any, Any] = {}  # the same for exponentials

    def is_zero(self, node: Any) -> bool:
        if sum(1 for _ in sp.preorder_traversal(node)) > MOST_NODES:
            return False
        numerator, _ = self.form(node).as_numer_denom()
        return sp.expand(numerator) is sp.S.Zero

    def symbol(self, *key: Any, **flags: bool) -> sp.Dummy:
        return self.symbols.setdefault(key, sp.Dummy(**flags))

    def form(self, node: Any) -> Any:
        plain = self.plain(node)
        if isinstance(plain, Fraction):
            return sp.Rational(plain)
        if plain is not node:
            return self.form(plain)
        if node is sp.E:
            return self.exp(sp.S.One)
        if node.is_Add or node.is_Mul:
            return node.func(*map(self.form, node.args))
        if node.is_Pow:
            return self.power(node.base, self.form(node.exp))
        if node.func is sp.exp:
            return self.exp(self.form(node.args[0]))
        if node.func is sp.log:
            return self.log(self.form(node.args[0]))
        if node is sp.pi:
            return self.symbol(node, positive=True)
        if not isinstance(node, sp.Function):
            return self.symbol(node)
        return self.function(node.func, [sp.expand(self.form(argument)) for argument in node.args])

    def function(self, function: Any, arguments: list[Any]) -> Any:
        """sympy's table of special values is used at small rational numbers and multiples of π."""
        pi = self.symbol(sp.pi, positive=True)
        multiples = [argument.xreplace({pi: sp.S.One}) for argument in arguments]
        if all(multiple.is_Rational and max(abs(multiple.p), multiple.q) <= 1000 for multiple in multiples):
            known = function(*(argument.xreplace({pi: sp.pi}) for argument in arguments))
            if not known.has(sp.Function):
                return self.form(known)
        return self.symbol(function, *arguments)

    def power(self, base: Any, exponent: Any) -> Any:
        form = self.form(base)
        if exponent.is_Rational and max(abs(exponent.p), exponent.q) <= LARGEST_POWER:
            return form**exponent
        if self.sign(base) < 0:  # so the exponent is whole
            return (-1) ** (exponent % 2) * self.exp(exponent * self.log(-form))
        return self.exp(exponent * self.log(form))

    def log(self, form: Any) -> Any:
        """Of a positive number."""
        if form in self.exponents:
            return self.exponents[form]
        if form.is_Rational and form.p.bit_length() + form.q.bit_length() < 4000:
            primes = sp.factorrat(form, limit=1000, use_rho=False, use_pm1=False)
            return sp.Add(*(times * self.named_log(sp.Integer(prime)) for prime, times in primes.items()))
        if form.is_Mul and all(factor.is_positive for factor in form.args):
            return sp.Add(*map(self.log, form.args))
        if form.is_Pow and form.base.is_positive:
            return form.exp * self.log(form.base)
        return self.named_log(sp.expand(form))

    def named_log(self, form: Any) -> sp.Dummy:
        symbol = self.symbol(sp.log, form, real=True)
        self.logarithms[symbol] = form
        return symbol

    def exp(self, form: Any) -> Any:
        factors = []
        for term in sp.Add.make_args(sp.expand(form)) if form != 0 else ():
            times, rest = term.as_coeff_Mul()
            base = self.logarithms.get(rest)
            if base is not None and max(abs(times.p), times.q) <= LARGEST_POWER * (1 + 60 * base.is_Rational):
                factors.append(base**times)
            else:
                symbol = self.symbol(sp.exp, rest, positive=True)
                self.exponents[symbol] = rest
                factors.append(symbol**times)
        return sp.Mul(*factors)
