"""What the author of a derivation calls. It only writes steps down: the kernel decides whether they apply."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any, NamedTuple

import sympy as sp

from rvtheory._certificates.kernel.algebra import Refused
from rvtheory._prover.record import Fact, Record, Weighted
from rvtheory._prover.written import DOT, SUM, Source, draws, name, quantity, relation


class Conclusion(NamedTuple):
    fact: Fact
    meanings: dict[str, Any]


class Derivation:
    """The declarations and rules of a proof. docs/proofs.md describes each.

    A `sort` is "real", "nonnegative", "positive", "probability", "integer", "count" (from 1), "vector", a
    set, or an index, for its range. `given` are sure facts that a rule's side conditions may use.
    """

    def __init__(self, record: Record) -> None:
        self._record, self._step = record, record.step
        self._definitions: dict[str, Fact] = {}
        self._sorts: dict[str, Any] = {}

    def dot(self, left: Any, right: Any = None) -> Any:
        """The inner product of two vectors, or of one with itself."""
        return DOT(left, left if right is None else right)

    def sum(self, summand: Any, index: Any) -> Any:
        """The sum over the whole range of the index."""
        return SUM(index, summand)

    def set(self, called: str) -> str:
        self._step("set", name=called)
        return called

    def variable(self, called: str, sort: Any = "real") -> Any:
        """A fact that mentions a variable holds for each of its values."""
        self._step("variable", name=called, sort=name(sort))
        self._sorts[called] = sort
        return sp.Symbol(called)

    def index(self, called: str, count: Any) -> Any:
        """A variable from 0 to count − 1."""
        self._step("index", name=called, count=quantity(count))
        return sp.Symbol(called)

    def source(
        self, called: str, *indices: Any, sort: Any = "real", text: str = "", checked_by: Any = None
    ) -> Source:
        """Independent draws with one law, which are independent of all other sources."""
        made = self._step("source", name=called, arguments=list(map(name, indices)), sort=name(sort))
        self._describe(made, text, checked_by)
        return Source(called, len(indices))

    def function(
        self,
        called: str,
        *variables: Any,
        sort: Any = "real",
        reads: Any = (),
        text: str = "",
        checked_by: Any = None,
    ) -> Any:
        """An unknown function, or a constant. It is random only in the draws that it `reads`."""
        chosen = list(map(draws, reads if isinstance(reads, list | tuple) else [reads]))
        made = self._step(
            "function", name=called, arguments=list(map(name, variables)), sort=name(sort), reads=chosen
        )
        self._describe(made, text, checked_by)
        return sp.Function(called) if variables else sp.Symbol(called)

    def let(self, called: str, value: Any, sort: str = "real", *, given: Sequence[Fact] = ()) -> Any:
        """A name for a number, whose sort is proved. Side conditions see only the sort, until given more."""
        self._definitions[called] = self._step(
            "let", given=given, name=called, sort=sort, value=quantity(value)
        )
        return sp.Symbol(called)

    def definition(self, symbol: Any) -> Fact:
        """The equation of a name from `let`, or from the claim's `where`."""
        if name(symbol) not in self._definitions:
            raise Refused(f"{symbol} is defined neither by let() nor in the claim's where=")
        return self._definitions[name(symbol)]

    def assume(
        self, text: str, stated: Any, *, over: Any = None, probability: Any = None, checked_by: Any = None
    ) -> Fact:
        """A hypothesis: sure; in the mean `over` some draws; or false with at most a `probability` over them.

        `checked_by` is the claim that evaluates it on runs of the code.
        """
        how = {} if over is None else {"over": draws(over)}
        how |= {} if probability is None else {"probability": quantity(probability)}
        return self._describe(self._step("hypothesis", relation=relation(stated), **how), text, checked_by)

    def _describe(self, made: Fact, text: str, checked_by: Any) -> Fact:
        if checked_by is not None:
            self._record.checks[made._step] = str(getattr(checked_by, "name", checked_by))
        return made.called(text) if text else made

    @contextmanager
    def case(self, *conditions: Any) -> Iterator[None]:
        """What is shown or assumed in this block holds only under the conditions, which are not random."""
        outer = self._record.when
        self._record.when = [*outer, *map(relation, conditions)]
        try:
            yield
        finally:
            self._record.when = outer

    def cases(self, condition: Any, holds: Fact, fails: Fact) -> Fact:
        return self._step("cases", holds, fails, relation=relation(condition))

    def show(self, goal: Any, by: Weighted | None = None, *, given: Sequence[Fact] = ()) -> Fact:
        """The goal is the weighted sum `by`, plus a remainder that is proved to be ≥ 0 from `given`."""
        if by is not None and not isinstance(by, Weighted):
            raise Refused(f"{by!r} is not a sum of facts; write show(goal, first + 2 * second)")
        parts = by._parts if by else ()
        unsure = [
            fact for fact in given if isinstance(fact, Fact) and not self._record.kernel.fact(fact._step).sure
        ]
        return self._step(
            "show",
            *(fact for _, fact in parts),
            *unsure,
            given=[fact for fact in given if fact not in unsure],
            relation=relation(goal),
            weights=[quantity(weight) for weight, _ in parts],
        )

    def square(self, value: Any) -> Fact:
        return self._step("square", value=quantity(value))

    def cauchy_schwarz(self, left: Any, right: Any) -> Fact:
        return self._step("cauchy_schwarz", left=quantity(left), right=quantity(right))

    def add_up(self, fact: Fact, index: Any, *, without: Any = None) -> Fact:
        return self._step(
            "add_up", fact, index=name(index), without=None if without is None else quantity(without)
        )

    def telescope(self, value: Any, index: Any) -> Fact:
        return self._step("telescope", value=quantity(value), index=name(index))

    def divide(self, goal: Any, fact: Fact, positive: Fact) -> Fact:
        return self._step("divide", fact, positive, relation=relation(goal))

    def rewrite(self, applied: Any, equation: Fact) -> Fact:
        """From x = y, the equation f(…, x) = f(…, y), for `applied` = f(…, x)."""
        function, *arguments = quantity(applied)
        return self._step("rewrite", equation, function=function, arguments=arguments)

    def limit(self, fact: Fact, variable: Any) -> Fact:
        return self._step("limit", fact, variable=name(variable))

    def tower(self, fact: Fact, finite: Fact) -> Fact:
        return self._step("tower", fact, finite)

    def jensen(
        self, concave: Any, variable: Any, stated: Any, fact: Fact, *, given: Sequence[Fact] = ()
    ) -> Fact:
        """From `fact`, which is `stated` as X <= b in the mean: f(X) <= f(b), for an increasing `concave` f.

        It is no rule of its own: the prover shows that f lies under its tangents, over the variable's sort.
        """
        if name(variable) not in self._sorts or not isinstance(stated, sp.Le | sp.Ge):
            raise Refused(
                "jensen takes f, the variable that f is written in, the relation X <= b, and its fact"
            )
        x, bound = stated.lts, stated.gts
        touch = self.variable(f"tangent{len(self._record.steps)}", self._sorts[name(variable)])
        slope = concave.diff(variable).subs(variable, touch)
        under = self.show(
            sp.Le(concave, concave.subs(variable, touch) + slope * (variable - touch), evaluate=False)
        )
        tangent = under.at(*given, **{name(variable): x, name(touch): bound})
        goal = sp.Le(concave.subs(variable, x), concave.subs(variable, bound), evaluate=False)
        return self.show(goal, tangent + slope.subs(touch, bound) * fact, given=given)

    def orthogonal(self, centred: Fact, second: Fact, index: Any) -> Fact:
        return self._step("orthogonal", centred, second, index=name(index))

    def markov(self, fact: Fact, nonnegative: Fact, probability: Any, *, given: Sequence[Fact] = ()) -> Fact:
        return self._step("markov", fact, nonnegative, given=given, probability=quantity(probability))

    def chernoff(
        self, fact: Fact, exponent: Any, index: Any, probability: Any, *, given: Sequence[Fact] = ()
    ) -> Fact:
        arguments = {
            "exponent": quantity(exponent),
            "index": name(index),
            "probability": quantity(probability),
        }
        return self._step("chernoff", fact, given=given, **arguments)

    def allow(self, fact: Fact, probability: Any, *, given: Sequence[Fact] = ()) -> Fact:
        return self._step("allow", fact, given=given, probability=quantity(probability))

    def union(self, fact: Fact, index: Any) -> Fact:
        return self._step("union", fact, index=name(index))

    def some(self, fact: Fact, index: Any, called: str) -> tuple[Any, Fact]:
        """A new random index, and the fact at that index."""
        return sp.Symbol(called), self._step("some", fact, index=name(index), name=called)

    def exchange(self, fact: Fact, nonnegative: Fact, index: Any, place: Any) -> Fact:
        return self._step("exchange", fact, nonnegative, index=name(index), place=quantity(place))

    def conclude(self, fact: Fact, **meanings: Any) -> Conclusion:
        """What a derivation returns: its last fact, and what each name in the claim's quantity stands for."""
        return Conclusion(fact, meanings)
