"""Quantities in normal form: sums of products of atoms, with rational coefficients.

Inner products and finite sums are expanded by linearity, so an identity between them holds in every
dimension and for every length when both sides have the same form. The form takes x/x to be 1: `Context`
shows that each quotient, root and logarithm is defined before it is built.
"""

from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from fractions import Fraction
from functools import cached_property

# Functions that the scalar checker knows, with their numbers of arguments. `inv` is 1/x.
BUILT_IN = dict.fromkeys(("exp", "log", "sqrt", "inv", "abs", "floor", "ceiling", "atan", "tanh"), 1)
BUILT_IN |= {"max": 2, "min": 2, "pi": 0}
MOST_TERMS, LONGEST_TEXT, HIGHEST_POWER, MOST_BITS = 400, 40_000, 64, 2000


class Refused(Exception):
    """A rule does not apply. The message says which condition is not met."""


@dataclass(frozen=True, order=True)
class Atom:
    """A name, or a function of quantities. A sum is `sum(count, index, summand)`, over 0 ≤ index < count."""

    text: str
    head: str = field(compare=False)
    arguments: tuple["Quantity", ...] = field(compare=False)
    vector: bool = field(compare=False)


Product = tuple[tuple[Atom, int], ...]  # atoms and their powers, sorted


@dataclass(frozen=True)
class Quantity:
    """A number or a vector. Each product of a vector has exactly one vector among its atoms."""

    terms: tuple[tuple[Product, Fraction], ...] = ()

    def __add__(self, other: "Quantity") -> "Quantity":
        if self.terms and other.terms and self.vector != other.vector:
            raise Refused(f"a number cannot be added to a vector, in ({self}) + ({other})")
        return _collect(self.terms + other.terms)

    def __neg__(self) -> "Quantity":
        return Quantity(tuple((product, -weight) for product, weight in self.terms))

    def __sub__(self, other: "Quantity") -> "Quantity":
        return self + -other

    def __mul__(self, other: "Quantity") -> "Quantity":
        if self.vector and other.vector:
            raise Refused(f"the vectors {self} and {other} can only be multiplied by dot()")
        if len(self.terms) * len(other.terms) > 10 * MOST_TERMS:
            raise Refused("a product is too large to expand; name its parts with let()")
        return _collect((_times(p, q), a * b) for p, a in self.terms for q, b in other.terms)

    def __pow__(self, power: int) -> "Quantity":
        if abs(power) > HIGHEST_POWER or (self.vector and power != 1):
            raise Refused(f"{self} cannot be raised to the power {power}")
        base, result = self if power >= 0 else apply("inv", self), ONE
        for _ in range(abs(power)):
            result *= base
        return result

    @property
    def vector(self) -> bool:
        return bool(self.terms) and any(atom.vector for atom, _ in self.terms[0][0])

    @property
    def constant(self) -> Fraction | None:
        """Its value, if it is a rational number."""
        if any(product for product, _ in self.terms):
            return None
        return self.terms[0][1] if self.terms else Fraction(0)

    @property
    def atom(self) -> Atom | None:
        """The atom that it is, if it is just one."""
        match self.terms:
            case ((((atom, 1),), 1),):
                return atom
        return None

    def factors(self) -> Iterator[Atom]:
        return (atom for product, _ in self.terms for atom, _ in product)

    @cached_property
    def names(self) -> frozenset[str]:
        """Every name in it, at any depth."""
        inside = (argument.names for atom in self.factors() for argument in atom.arguments)
        return frozenset(atom.head for atom in self.factors()).union(*inside)

    def __str__(self) -> str:
        def show(product: Product, weight: Fraction) -> str:
            powers = [atom.text if power == 1 else f"{atom.text}^{power}" for atom, power in product]
            size = [] if abs(weight) == 1 and powers else [str(abs(weight))]
            return (" - " if weight < 0 else " + ") + "*".join(size + powers)

        return "".join(show(*term) for term in self.terms).removeprefix(" + ").lstrip() or "0"


def number(value: Fraction | int) -> Quantity:
    return _collect([((), Fraction(value))])


def named(head: str, *arguments: Quantity, vector: bool = False) -> Quantity:
    text = f"{head}({', '.join(map(str, arguments))})" if arguments else head
    if len(text) > LONGEST_TEXT:
        raise Refused("a quantity is too large; name its parts with let()")
    return _of([(Atom(text, head, arguments, vector), 1)])


def apply(head: str, *arguments: Quantity) -> Quantity:
    """A built-in function of numbers, where it is defined."""
    if len(arguments) != BUILT_IN[head] or any(argument.vector for argument in arguments):
        raise Refused(f"{head} takes {BUILT_IN[head]} numbers")
    if head == "inv" and not arguments[0].terms:
        raise Refused("a division by zero")
    if head == "inv" and len(arguments[0].terms) == 1:
        [(product, weight)] = arguments[0].terms
        return _of([(atom, -power) for atom, power in product], 1 / weight)
    match head, arguments and arguments[0].terms:
        case "log", ((((inner, power),), 1),) if inner.head == "exp":
            return number(power) * inner.arguments[0]
        case "exp", (((), -1),):
            return named("exp", ONE) ** -1
    return named(head, *arguments)


def dot(left: Quantity, right: Quantity) -> Quantity:
    """The inner product, by bilinearity and symmetry."""
    if any(side.terms and not side.vector for side in (left, right)):
        raise Refused(f"dot() takes two vectors, not {left} and {right}")
    result = ZERO
    for a, u in _split(left, lambda atom: atom.vector):
        for b, v in _split(right, lambda atom: atom.vector):
            result += a * b * named("dot", *sorted((u, v), key=str))
    return result


def total(summand: Quantity, index: str, count: Quantity) -> Quantity:
    """The sum over 0 ≤ index < count, for a count that is positive. Factors without the index come out."""
    if summand.vector:
        raise Refused("only numbers can be summed; take the inner product with a variable vector first")
    result = ZERO
    for outside, inside in _split(summand, lambda atom: index in _of([(atom, 1)]).names):
        if inside == ONE:
            result += outside * count
        else:
            # The bound index is named for the depth of the sum, so that equal sums are written alike.
            bound = named(f"#{1 + _depth(inside)}")
            result += outside * named("sum", count, bound, substitute(inside, {index: bound}))
    return result


def substitute(quantity: Quantity, values: Mapping[str, Quantity]) -> Quantity:
    """Replace variables, all at once."""
    if quantity.names.isdisjoint(values):
        return quantity
    result = ZERO
    for product, weight in quantity.terms:
        term = number(weight)
        for atom, power in product:
            term *= _substitute_atom(atom, values) ** power
        result += term
    return result


def _substitute_atom(atom: Atom, values: Mapping[str, Quantity]) -> Quantity:
    if atom.head in values:
        return values[atom.head]
    if atom.head == "sum":
        count, bound, summand = atom.arguments
        # The index is opened under a name that no value has, so that none is captured.
        taken = summand.names.union(values, *(value.names for value in values.values()))
        opened = next(name for i in range(len(taken) + 1) if (name := f"#open{i}") not in taken)
        summand = substitute(summand, {**values, str(bound): named(opened)})
        return total(summand, opened, substitute(count, values))
    arguments = [substitute(argument, values) for argument in atom.arguments]
    if atom.head == "dot":
        return dot(*arguments)
    if atom.head in BUILT_IN:
        return apply(atom.head, *arguments)
    return named(atom.head, *arguments, vector=atom.vector)


def _depth(quantity: Quantity) -> int:
    """How deeply its sums are nested."""
    depths = [(atom.head == "sum") + _depth(part) for atom in quantity.factors() for part in atom.arguments]
    return max(depths, default=0)


def _split(quantity: Quantity, chosen: Callable[[Atom], bool]) -> Iterator[tuple[Quantity, Quantity]]:
    """Each term as (all the rest, the product of its chosen atoms)."""
    for product, weight in quantity.terms:
        yield _of([f for f in product if not chosen(f[0])], weight), _of([f for f in product if chosen(f[0])])


def _of(factors: Iterable[tuple[Atom, int]], weight: Fraction = Fraction(1)) -> Quantity:
    return Quantity(((tuple(factors), weight),))


def _times(left: Product, right: Product) -> Product:
    powers = dict(left)
    for atom, power in right:
        powers[atom] = powers.get(atom, 0) + power
    return tuple(sorted((atom, power) for atom, power in powers.items() if power))


def _collect(terms: Iterable[tuple[Product, Fraction]]) -> Quantity:
    weights: dict[Product, Fraction] = {}
    for product, weight in terms:
        weights[product] = weights[product] + weight if product in weights else weight
    bits = (
        max(weight.numerator.bit_length(), weight.denominator.bit_length()) for weight in weights.values()
    )
    if len(weights) > MOST_TERMS or max(bits, default=0) > MOST_BITS:
        raise Refused("a quantity is too large; name its parts with let()")
    return Quantity(tuple(sorted((product, weight) for product, weight in weights.items() if weight)))


ZERO, ONE = number(0), number(1)
