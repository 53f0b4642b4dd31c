"""What a derivation talks about: its names, what each one ranges over, and which draws it depends on.

All randomness comes from sources. A source is an infinite array of independent draws with one law, and
different sources are independent. A variable is never random: a fact holds for each of its values.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field

from rvtheory._certificates.kernel.algebra import (
    BUILT_IN,
    ONE,
    ZERO,
    Atom,
    Quantity,
    Refused,
    named,
)

NUMBERS = ("real", "nonnegative", "positive", "probability", "integer", "count")
RESERVED = {*BUILT_IN, *NUMBERS, "vector", "dot", "sum"}


@dataclass(frozen=True)
class Relation:
    """`term` is ">=", ">" or "=" zero."""

    term: Quantity
    sign: str = ">="

    def __str__(self) -> str:
        return f"{self.term} {self.sign} 0"


@dataclass(frozen=True)
class Draws:
    """Some draws of a source. On each axis, those "at", "before" or "without" an index, or "all"."""

    source: str
    axes: tuple[tuple[str, Quantity], ...] = ()

    @property
    def names(self) -> frozenset[str]:
        return frozenset().union(*(index.names for _, index in self.axes))


EVERYTHING = Draws("")
ALL = ("all", ZERO)


@dataclass(frozen=True)
class Symbol:
    """A declared name.

    role: "set", "variable", "source", "function", or "witness" for an index that a rule has shown to exist.
        A constant is a function without arguments.
    sort: what its values are: one of NUMBERS, "vector", a set's name, or an index variable's, for its range.
    arguments: for a source or a function, variables that stand for its arguments.
    count: for an index variable, the length of its range, which starts at 0.
    reads: for a function, the only draws that it depends on, in terms of `arguments`.
    """

    role: str
    sort: str = "vector"
    arguments: tuple[str, ...] = ()
    count: Quantity | None = None
    reads: tuple[Draws, ...] = ()


# Raises Refused unless the goal follows from the assumptions. The atoms in the set are integers.
Decide = Callable[[Relation, Sequence[Relation], set[Atom]], None]


@dataclass
class Theory:
    decide: Decide
    symbols: dict[str, Symbol] = field(default_factory=dict)
    assumptions: list[Relation] = field(default_factory=list)

    def declare(self, name: str, symbol: Symbol) -> None:
        if not isinstance(name, str) or not name.isidentifier() or name in RESERVED:
            raise Refused(f"{name!r} cannot be declared; use a word that names nothing built in")
        if name in self.symbols:
            raise Refused(f"the name {name} is taken; each declaration needs a fresh one")
        self.symbols[name] = symbol

    def symbol(self, name: str, *roles: str) -> Symbol:
        if "'" in name or name not in self.symbols or self.symbols[name].role not in roles:
            raise Refused(f"{name} has not been declared" + f" as a {roles[0]}" * (len(roles) == 1))
        return self.symbols[name]

    def count(self, index: str) -> Quantity:
        if (count := self.symbol(index, "variable").count) is None:
            raise Refused(f"{index} has no range; declare it with index()")
        return count

    def is_vector(self, sort: str) -> bool:
        return sort == "vector" or (sort in self.symbols and self.symbols[sort].role == "set")

    def is_whole(self, sort: str) -> bool:
        return sort in ("integer", "count") or (sort not in NUMBERS and not self.is_vector(sort))

    def sort(self, atom: Atom) -> str:
        if atom.head in self.symbols:
            return self.symbols[atom.head].sort
        return "integer" if atom.head in ("floor", "ceiling") else "real"

    def is_integer(self, quantity: Quantity) -> bool:
        return all(
            weight.denominator == 1 and all(self.is_whole(self.sort(a)) and power > 0 for a, power in product)
            for product, weight in quantity.terms
        )

    def limits(self, value: Quantity, sort: str) -> list[Relation]:
        """The inequalities that a value of this sort meets."""
        if sort in self.symbols and (count := self.symbols[sort].count) is not None:
            return [Relation(value), Relation(count - ONE - value)]
        if sort == "probability":
            return [Relation(value, ">"), Relation(ONE - value, ">")]
        if sort == "count":
            return [Relation(value - ONE)]
        return {"nonnegative": [Relation(value)], "positive": [Relation(value, ">")]}.get(sort, [])

    def variables(self, names: frozenset[str]) -> frozenset[str]:
        """The variables among these names, and those that their ranges depend on."""
        found = {name for name in names if name in self.symbols and self.symbols[name].role == "variable"}
        counts = (self.symbols[name].count for name in found)
        return frozenset(found).union(*(self.variables(count.names) for count in counts if count))

    def reads(self, quantity: Quantity) -> Iterator[Draws]:
        """Draws that together determine the quantity."""
        for atom in quantity.factors():
            for argument in atom.arguments:
                yield from self.reads(argument)
            if symbol := self.symbols.get(atom.head):
                given = dict(zip(map(named, symbol.arguments), atom.arguments, strict=True))
                for draws in symbol.reads:
                    axes = [(how, given.get(index, index)) for how, index in draws.axes]
                    yield Draws(draws.source, tuple(axis if self._fixed(axis[1]) else ALL for axis in axes))

    def _fixed(self, index: Quantity) -> bool:
        """An index that is random, or that a sum runs over, can be any."""
        return not self.is_random(index) and not any(name.startswith("#") for name in index.names)

    def is_random(self, quantity: Quantity) -> bool:
        return any(self.symbols[name].reads for name in quantity.names if name in self.symbols)

    def depends(self, quantity: Quantity, over: Draws) -> bool:
        """Whether the quantity may change with the draws `over`, whose axes are "at" an index or "all"."""
        return any(over == EVERYTHING or _overlap(read, over) for read in self.reads(quantity))


def _overlap(read: Draws, over: Draws) -> bool:
    if read.source != over.source:
        return False
    for (how, index), (chosen, place) in zip(read.axes, over.axes, strict=True):
        if chosen == "at" and (gap := (place - index).constant) is not None:
            apart = {"at": gap != 0, "before": gap >= 0, "without": gap == 0, "all": False}
            if apart[how]:
                return False
    return True
