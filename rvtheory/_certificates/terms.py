"""Real-valued terms, facts about them, and their form in JSON. Nothing here simplifies anything."""

import functools
import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from fractions import Fraction
from typing import Any, NamedTuple

MAX_DEPTH, MAX_LENGTH, MAX_BITS = 100, 400_000, 14_000

# step(u) is 1 where u ≥ 0, and 0 elsewhere. sum(body, low, high) adds up the body for each whole value of
# `index` from low to high. A call applies a named function, which stands for any real function.
UNARY = ("exp", "log", "sin", "cos", "atan", "erf", "floor", "ceiling", "abs", "step")
ARITY = dict.fromkeys(UNARY, 1) | {"pi": 0, "index": 0, "pow": 2, "sum": 3}
VARIADIC = ("add", "mul", "max", "min", "call")

Signs = frozenset[int]
POSITIVE, NONNEGATIVE, ZERO, NONZERO, ANY = map(frozenset, ([1], [0, 1], [0], [-1, 1], [-1, 0, 1]))
SIGNS = {">": POSITIVE, ">=": NONNEGATIVE, "==": ZERO, "!=": NONZERO}
RELATIONS = (*SIGNS, "integer", "rational", "prime")


class Undecided(Exception):
    """It could not be established: the input is too large, too close to call, or not understood."""


class Undefined(Undecided):
    """A term has no real value."""


class Rejected(Exception):
    """A certificate does not establish what it states."""


class Unreadable(Exception):
    """The data is not a certificate that this version can read."""


class Term:
    """An operation on terms, a rational `value`, or a `name`. Equal terms have equal keys.

    `names` holds its variables and functions, and "#" if it has an `index` that no sum binds.
    """

    __slots__ = ("args", "depth", "key", "name", "names", "op", "value")

    def __init__(self, op: str, *args: "Term", name: str = "", value: Fraction = Fraction(0)) -> None:
        self.op, self.args, self.name, self.value = op, args, name, value
        self.depth: int = 1 + max([arg.depth for arg in args], default=0)
        if op == "number" and max(value.numerator.bit_length(), value.denominator.bit_length()) > MAX_BITS:
            raise Undecided("a number has too many digits")
        inside = ",".join([arg.key for arg in args])
        if self.depth > MAX_DEPTH or len(inside) > MAX_LENGTH:
            raise Undecided("the expression is too large, or nested too deeply")
        self.key: str = str(value) if op == "number" else f"{op}{repr(name) if name else ''}({inside})"
        inner = [arg.names for arg in args]
        if op == "sum":
            inner[0] -= {"#"}
            if "#" in inner[1] | inner[2]:
                raise Undecided("the range of a sum depends on the index of another")
        self.names: frozenset[str] = frozenset([name] if name else "#" if op == "index" else ()).union(*inner)

    def __hash__(self) -> int:
        return hash(self.key)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Term) and self.key == other.key

    def __lt__(self, other: "Term") -> bool:
        """An order of spelling, not of size."""
        return self.key < other.key

    def __repr__(self) -> str:
        return self.key

    def __add__(self, other: "Operand") -> "Term":
        return Term("add", self, as_term(other))

    def __mul__(self, other: "Operand") -> "Term":
        return Term("mul", self, as_term(other))

    def __pow__(self, other: "Operand") -> "Term":
        return Term("pow", self, as_term(other))

    def __neg__(self) -> "Term":
        return Term("mul", number(-1), self)

    def __sub__(self, other: "Operand") -> "Term":
        return self + -as_term(other)

    def __truediv__(self, other: "Operand") -> "Term":
        return self * as_term(other) ** -1

    def __rsub__(self, other: "Operand") -> "Term":
        return as_term(other) - self

    def __rtruediv__(self, other: "Operand") -> "Term":
        return as_term(other) / self

    __radd__, __rmul__ = __add__, __mul__


Operand = Term | Fraction | int


@functools.lru_cache(2**12)
def number(value: Fraction | int) -> Term:
    return Term("number", value=Fraction(value))


def variable(name: str) -> Term:
    return Term("var", name=name)


def as_term(value: Operand) -> Term:
    return value if isinstance(value, Term) else number(value)


def add(terms: Iterable[Term]) -> Term:
    args = list(terms)
    return Term("add", *args) if len(args) > 1 else args[0] if args else number(0)


def multiply(terms: Iterable[Term]) -> Term:
    args = list(terms)
    return Term("mul", *args) if len(args) > 1 else args[0] if args else number(1)


PI, INDEX = Term("pi"), Term("index")


class Fact(NamedTuple):
    """The term is defined, and stands in this relation to 0; or it is an integer, rational or prime."""

    term: Term
    relation: str


def subterms(term: Term) -> Iterator[Term]:
    """Innermost first, leaving out whatever is inside the body of a sum."""
    for arg in term.args[term.op == "sum" :]:
        yield from subterms(arg)
    yield term


def rewrite(term: Term, change: Callable[[Term], Term]) -> Term:
    """Apply the change to every node, innermost first."""
    args = tuple(rewrite(arg, change) for arg in term.args)
    return change(term if args == term.args else Term(term.op, *args, name=term.name))


def substitute(term: Term, values: Mapping[Term, Term]) -> Term:
    """Replace these subterms, all at once. A sum's body keeps its own `index`."""
    if term in values or not term.args:
        return values.get(term, term)
    inner = {old: new for old, new in values.items() if "#" not in old.names} if term.op == "sum" else values
    args = (substitute(term.args[0], inner), *(substitute(arg, values) for arg in term.args[1:]))
    return term if args == term.args else Term(term.op, *args, name=term.name)


def write_term(term: Term) -> Any:
    """A number is text, such as "-3/4". Anything else is [operation, name if it has one, *arguments]."""
    if term.op == "number":
        return term.key
    return [term.op, *([term.name] if term.name else []), *map(write_term, term.args)]


def read_term(data: Any, depth: int = 0) -> Term:
    if isinstance(data, str) and re.fullmatch(r"-?[0-9]{1,4250}(/[1-9][0-9]{0,4250})?", data):
        return number(Fraction(data))
    if depth < MAX_DEPTH and isinstance(data, list) and data and isinstance(op := data[0], str):
        name, args = (data[1], data[2:]) if op in ("var", "call") and len(data) > 1 else (None, data[1:])
        named = isinstance(name, str) and name not in ("", "#") if op in ("var", "call") else True
        if named and (len(args) > 0 if op in VARIADIC else len(args) == (ARITY | {"var": 0}).get(op)):
            return Term(op, *(read_term(arg, depth + 1) for arg in args), name=name or "")
    raise Unreadable("a term is malformed")


def write_fact(fact: Fact) -> Any:
    return [fact.relation, write_term(fact.term)]


def read_fact(data: Any) -> Fact:
    if not (isinstance(data, list) and len(data) == 2 and data[0] in RELATIONS):
        raise Unreadable("a fact is malformed")
    return Fact(read_term(data[1]), data[0])
