"""The steps of a derivation as they are made, and the handles by which its author refers to their facts."""

import copy
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any

import sympy as sp

from rvtheory._certificates import envelope
from rvtheory._certificates.kernel import scalar
from rvtheory._certificates.kernel.algebra import Atom, Refused
from rvtheory._certificates.kernel.steps import RULES, STATEMENT, Kernel
from rvtheory._certificates.kernel.theory import EVERYTHING, Relation
from rvtheory._prover import written
from rvtheory._prover.prove import find_proof


@lru_cache(maxsize=2048)
def _search(condition: scalar.Condition) -> Any:
    """Variants of one derivation share most of their side conditions."""
    return find_proof(condition.goal, condition.assumptions)


@dataclass
class Record:
    """`texts` and `checks` are by step: what it says in words, and the claim that checks it on the code."""

    steps: list[dict[str, Any]] = field(default_factory=list)
    when: list[Any] = field(default_factory=list)
    texts: dict[int, str] = field(default_factory=dict)
    checks: dict[int, str] = field(default_factory=dict)
    conditions: dict[str, Any] = field(default_factory=dict)

    def __post_init__(self) -> None:
        self.kernel = Kernel(self._decide)

    @property
    def statement(self) -> list[dict[str, Any]]:
        return [step for step in self.steps if step["rule"] in STATEMENT]

    def certificate(self) -> dict[str, Any]:
        """It is replayed from the start, as a file would be."""
        proof = {
            "steps": [step for step in self.steps if step["rule"] in RULES],
            "conditions": self.conditions,
        }
        return envelope.seal("derivation", self.statement, proof)

    def _decide(self, goal: Relation, known: Sequence[Relation], integers: set[Atom]) -> None:
        condition = scalar.condition(goal, known, integers)
        if (key := condition.key) not in self.conditions:
            if (proof := _search(condition)) is None:
                raise Refused("check the weights, or give the facts that it follows from")
            self.conditions[key] = copy.deepcopy(proof)

    def step(self, rule: str, *premises: "Fact", given: Sequence["Fact"] = (), **arguments: Any) -> "Fact":
        for fact in (*premises, *given):
            if not isinstance(fact, Fact) or fact._record is not self:
                raise Refused(f"{fact!r} is not a fact of this derivation; only its rules make those")
        step = {
            "id": len(self.steps),
            "rule": rule,
            "premises": [fact._step for fact in premises],
            "given": [fact._step for fact in given],
            "when": list(self.when),
            "arguments": arguments,
        }
        try:
            self.kernel.apply(step, STATEMENT | RULES)
        except Refused as error:
            raise Refused(f"{rule}: {error}") from None
        self.steps.append(step)
        return Fact(self, len(self.steps) - 1)


class Weighted:
    """Facts with weights, as in `smooth + 2 * convex - step * equation`, for `show` to add up."""

    def __init__(self, parts: Sequence[tuple[Any, "Fact"]]) -> None:
        self._parts = parts

    def __add__(self, other: "Weighted") -> "Weighted":
        return Weighted([*self._parts, *other._parts]) if isinstance(other, Weighted) else NotImplemented

    def __mul__(self, weight: Any) -> "Weighted":
        return Weighted([(own * weight, fact) for own, fact in self._parts])

    def __truediv__(self, divisor: Any) -> "Weighted":
        return self * (sp.S.One / divisor)

    def __neg__(self) -> "Weighted":
        return self * -1

    def __sub__(self, other: "Weighted") -> "Weighted":
        return self + -other

    __rmul__ = __mul__


class Fact(Weighted):
    """What a rule has established. It is only a step's number: the kernel holds the fact itself."""

    def __init__(self, record: Record, step: int) -> None:
        super().__init__([(sp.S.One, self)])
        self._record, self._step = record, step

    def at(self, *given: "Fact", **values: Any) -> "Fact":
        """The fact with values for its variables, by name. Sure facts may be `given`, to show they fit."""
        chosen = {name: written.quantity(value) for name, value in values.items()}
        return self._record.step("at", self, given=given, values=chosen)

    def called(self, text: str) -> "Fact":
        """Make it a lemma, with a node of its own in the proof's tree."""
        self._record.texts[self._step] = str(text)
        return self

    def __repr__(self) -> str:
        fact = self._record.kernel.fact(self._step)
        how = f", except with probability {fact.probability}" if fact.events else ""
        if fact.mean:
            how = ", in the mean" + ("" if fact.mean == EVERYTHING else f" over draws of {fact.mean.source}")
        return f"<{''.join(f'if {condition}: ' for condition in fact.when)}{fact.relation}{how}>"
