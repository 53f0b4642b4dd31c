"""A statement, its assumptions and its instances."""

import inspect
import math
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field, fields, replace
from typing import Any, Protocol

import sympy as sp

from rvtheory._base import formula
from rvtheory._base.errors import UsageError, suggest
from rvtheory._base.options import require_whole
from rvtheory._base.slips_in_keywords import assumed_symbols, refuse_slips
from rvtheory._model import names
from rvtheory._model.instance import Instance

CATEGORIES = ("theorem", "law", "definition", "contract")
EXPRESSIONS = (
    *("quantity", "bound", "constant", "probability", "ceiling", "variance"),
    *("at_least", "equals", "weight", "weight_ceiling", "order"),
)
# These keywords turn the statement around, and their value is held in the usual field too.
STANDS_FOR = {"at_least": "probability", "equals": "bound"}


class KindTraits(Protocol):
    """What a claim must know of its kind. `_kinds.kind.Kind` has the rest."""

    on_domain: bool

    def instances(self, claim: "Claim") -> Sequence[Instance]: ...


KINDS: dict[str, KindTraits] = {}


@dataclass(frozen=True, eq=False, repr=False)
class Claim:
    """What the decorators `high_probability`, `expectation`, `for_all`, `symbolic` and `comparison` make.

    Every keyword of a decorator is an attribute of the same name. Those that all kinds share:

    name: the id; the function's name by default. Dots make families: `a.b` also selects `a.b.c`.
    statement: the claim in words; the function's docstring by default.
    category: what it is. A "theorem" is a guarantee or a step of its proof; a "law" is a property that any
        sound code has; a "definition" compares code with its description; a "contract" tests the interface.
    source, note: where it comes from; what is known about it.
    measures: what the returned number is, in a word or two, such as "excess risk"; reports show it.
    assumptions: sympy relations, or {description: relation, or predicate taking values by name}.
    where: {symbol: expression}, definitions that are evaluated in order.
    quantity: what is held to the bound, as an expression in the names that the function returns.
    constant: a symbol to fit. Where it has no value, the claim is fitted and cannot be refuted.
    subjects: {role: callable or Subject}, the code under test, which `--impl` replaces.
    instances: where to check it.
    steps: the claims that its proof rests on, or their ids; they are run when it is refuted.
    holds: False for a statement that is expected to be refuted.
    from_table: makes an Instance from a Table, for `--data`.
    figure: draws `(matplotlib Figure, this claim's results)` in the report.
    """

    kind: str
    function: Callable[..., Any]
    _: KW_ONLY
    name: str = ""
    statement: str = ""
    category: str = "theorem"
    source: str = ""
    note: str = ""
    measures: str = ""
    assumptions: Any = ()
    where: Mapping[sp.Symbol, Any] = field(default_factory=dict)
    quantity: Any = sp.Symbol(names.VALUE)  # noqa: RUF009
    bound: Any = None
    constant: Any = None
    subjects: Mapping[str, Any] = field(default_factory=dict)
    instances: Sequence[Instance] = ()
    steps: Sequence["str | Claim"] = ()
    holds: bool = True
    from_table: Callable[[Any], Instance] | None = None
    figure: Callable[[Any, Any], None] | None = None
    probability: Any = None
    ceiling: Any = None
    strict: bool = False
    at_least: Any = None
    equals: Any = None
    margin: float | None = None
    proposal: Any = None
    weight: Any = None
    weight_ceiling: Any = None
    order: Any = None
    over: Mapping[str, Sequence[float]] | None = None
    quantile: float = 0.5
    distribution_free: bool = False
    within: tuple[Any, Any] | None = None
    variance: Any = None
    two_sided: bool = False
    batched: bool = False
    ignores_order: bool = False
    search: bool | Mapping[str, tuple[float, float]] = False
    examples: int = 100
    summary: Callable[[Any], Mapping[str, float]] | None = None
    of: Any = None  # for a derivation: the claim that it proves
    numbers: Mapping[str, str] = field(default_factory=dict)  # for a derivation: the sort of each number
    _assumed: Any = ()  # the flagged symbols that its assumptions were written with
    _kind: Any = field(init=False)

    def __post_init__(self) -> None:
        def put(key: str, value: Any) -> None:
            object.__setattr__(self, key, value)

        if not callable(self.function):
            raise UsageError(f"a claim decorates a function, not {self.function!r}")
        if self.kind not in KINDS:
            raise UsageError(f"unknown kind of claim {self.kind!r}; {suggest(str(self.kind), KINDS)}")
        put("_kind", KINDS[self.kind])
        if self.category not in CATEGORIES:
            raise UsageError(f"unknown category {self.category!r}; {suggest(str(self.category), CATEGORIES)}")
        put("name", self.name or getattr(self.function, "__name__", "claim"))
        put("statement", inspect.cleandoc(self.statement or self.function.__doc__ or ""))
        if isinstance(self.weight, str) and self.weight.isidentifier():
            put("weight", sp.Symbol(self.weight))
        for key in EXPRESSIONS:
            if getattr(self, key) is not None:
                put(key, self._expression(key, getattr(self, key)))
        for key, replaced in STANDS_FOR.items():
            if getattr(self, key) is not None:
                put(replaced, getattr(self, key))
        if self.margin is not None and not (formula.is_number(self.margin) and 0 < self.margin < math.inf):
            raise UsageError(f"{self.name}: margin= takes a number above 0, like 0.05, not {self.margin!r}")
        put("margin", self.margin and float(self.margin))
        if self.constant is not None and not self.constant.is_Symbol:
            raise UsageError(f"{self.name}: constant= takes the symbol to fit, not {self.constant}")
        if self.within is not None:
            if not isinstance(self.within, tuple | list) or len(self.within) != 2:
                raise UsageError(f"{self.name}: within= takes the pair (least value, greatest value)")
            put("within", tuple(self._expression("within", end) for end in self.within))
        if not isinstance(self.where, Mapping):
            raise UsageError(f"{self.name}: where= takes a dict, as in {{k: sympy.ceiling(1 / delta)}}")
        require_whole(f"{self.name}: examples", self.examples, 1)
        where = {sp.Symbol(s) if isinstance(s, str) else s: e for s, e in self.where.items()}
        put("where", {symbol: self._expression("where", value) for symbol, value in where.items()})
        put("assumptions", self._assumptions())
        put("instances", self._instances())
        put("instances", self._kind.instances(self))
        put("steps", (self.steps,) if isinstance(self.steps, str | Claim) else tuple(self.steps))
        if not isinstance(self.subjects, Mapping):
            raise UsageError(f"{self.name}: subjects= takes a dict, as in {{'estimator': numpy.mean}}")

    def restate(self, *, name: str, **changes: Any) -> "Claim":
        """A variant under a new name, with any keywords changed: a sharper form, a misreading, a repair."""
        caller = getattr(inspect.currentframe(), "f_back", None)
        refuse_slips(caller, changes.get("where", self.where))
        check_keywords(changes, [item.name for item in fields(self) if not item.name.startswith("_")])
        changes |= {"_assumed": sp.Tuple(*assumed_symbols(caller))} if "assumptions" in changes else {}
        dropped: dict[str, Any] = {key: None for key, replaced in STANDS_FOR.items() if replaced in changes}
        return replace(self, name=name, **dropped | changes)

    def __repr__(self) -> str:
        return f"<{self.kind} claim {self.name}>"

    def _expression(self, key: str, value: Any) -> sp.Expr:
        try:
            expression = sp.sympify(value, strict=True)
        except sp.SympifyError:
            expression = None
        if not isinstance(expression, sp.Expr):
            raise UsageError(
                f"{self.name}: {key}= takes a number or a sympy expression, not a {type(value).__name__}; "
                "build it from sympy.symbols"
            )
        return expression

    def _assumptions(self) -> dict[str, Any]:
        given = self.assumptions
        if not isinstance(given, Mapping):
            items = given if isinstance(given, list | tuple) else [given]
            given = {}
            for item in items:
                label = _label(item)
                given[f"{label} ({len(given) + 1})" if given.get(label, item) != item else label] = item
        for label, item in given.items():
            if isinstance(item, sp.Symbol) or not (
                callable(item) or isinstance(item, sp.logic.boolalg.Boolean)
            ):
                raise UsageError(
                    f"{self.name}: the assumption {label!r} is not a sympy relation or a function; "
                    "write a <= b, or sympy.Eq(a, b) in place of a == b"
                )
        return dict(given)

    def _instances(self) -> tuple[Instance, ...]:
        given = self.instances
        items = tuple(given) if hasattr(given, "__iter__") else (given,)
        if not items and self._kind.on_domain:
            return (Instance("whole domain"),)
        if not items and self.from_table is None:
            raise UsageError(
                f"{self.name} has no instances; add instances=[rvtheory.Instance('name', law, n=...)]"
            )
        instances = [item for item in items if isinstance(item, Instance)]
        if len(instances) < len(items):
            raise UsageError(f"{self.name}: wrap each of instances= in rvtheory.Instance('name', law, n=...)")
        counts = Counter(instance.name for instance in instances)
        if repeated := [name for name, count in counts.items() if count > 1]:
            raise UsageError(f"{self.name} has two instances named {repeated[0]!r}; rename one")
        return tuple(instances)


def _label(assumption: Any) -> str:
    if isinstance(assumption, sp.Basic) or not callable(assumption):
        return str(assumption)
    return assumption.__doc__ or getattr(assumption, "__name__", "a predicate")


def fitted_constant(claim: Claim) -> str | None:
    """The name of the constant to fit: the claim's own choice, or else a `c` in its bound."""
    if claim.constant is not None:
        return str(claim.constant.name)
    return (
        names.CONSTANT if claim.bound is not None and names.CONSTANT in formula.names(claim.bound) else None
    )


def check_keywords(given: Mapping[str, Any], known: Sequence[str]) -> None:
    for key in given:
        if key not in known:
            raise UsageError(f"a claim of this kind has no keyword {key!r}; {suggest(key, known)}")
