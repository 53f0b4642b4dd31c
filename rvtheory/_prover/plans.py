"""What the search's moves are made of: a task seen through samples, and a plan of steps."""

import contextlib
import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from fractions import Fraction
from typing import Any, NamedTuple

from rvtheory._certificates.algebra import normal
from rvtheory._certificates.context import Context
from rvtheory._certificates.tasks import Task
from rvtheory._certificates.terms import SIGNS, Fact, Signs, Term, Undecided, subterms, variable
from rvtheory._prover.polynomials import bases, linear
from rvtheory._prover.samples import Sample, fails, signs_seen, value

Steps = list[tuple[Any, ...]]  # a proof, before it is written as JSON


class Plan(NamedTuple):
    """A rule to apply, and what to do with the last few tasks that it leaves. The rest are searched."""

    rule: str
    args: tuple[Any, ...]
    then: tuple["Plan | Callable[[Task], Steps | None] | None", ...] = ()


Move = tuple[int, Plan]  # with how much of the search's depth it uses


def by_form(form: Term, lemmas: Sequence[Fact] = (), laws: Sequence[tuple[Any, ...]] = ()) -> Plan:
    """Show the lemmas and cite the laws; then the goal's term is this form, whose sign is evident."""
    plan = Plan("identity", (form,))
    for cited in laws:
        plan = Plan("law", cited, (plan,))
    return Plan("have", (list(lemmas),), (plan,)) if lemmas else plan


def by_law(name: str, terms: list[Term], old: Term, new: Term) -> Plan:
    """Replace a term by what a law says it equals."""
    return Plan("law", (name, terms), (Plan("replace", (old, new)),))


def keeping(context: Context, wanted: Callable[[Fact], bool], then: Any = None) -> Plan:
    """Forget the other facts."""
    return Plan("forget", ([j for j, fact in enumerate(context.facts) if not wanted(fact)],), (then,))


def guarded(moves: Iterable[Any]) -> Iterator[Any]:
    """The moves, until one runs into a term that is too large or undefined."""
    with contextlib.suppress(Undecided):
        yield from moves


class Scene:
    """A task, with samples of its context from which to guess what is true there."""

    def __init__(self, task: Task, samples: Sequence[Sample]) -> None:
        self.task, self.samples = task, samples
        self.context: Context = task.context
        self.work = 0  # the total length of the terms evaluated since the search last charged for them
        self.term, self.relation = task.goal
        self.bases = [base for base in bases(self.term) if base.names]
        self.nodes = list(dict.fromkeys(node for node in subterms(self.term) if node.names))
        self.variables = sorted(node for node in self.nodes if node.op == "var")
        self.facts = [f for f in self.context.facts if f.relation in SIGNS and f.term.names & self.term.names]

    def guess(self, term: Term) -> Signs:
        self.work += len(term.key)
        return signs_seen(term, self.samples)

    def side(self, term: Term) -> int:
        """1 or −1 if the term seems never to cross zero, and 0 otherwise."""
        seen = self.guess(term) - {0}
        return 0 if len(seen) > 1 else min(seen, default=1)

    def may(self, term: Term, relation: str = ">=") -> bool:
        """Whether no sample speaks against it."""
        self.work += len(term.key)
        # A sum has no enclosure to tell rounding from failure, so what cancels has to cancel beforehand.
        fact = Fact(normal(term) if "sum(" in term.key else term, relation)
        return not any(fails(fact, sample) for sample in self.samples)

    def values(self, term: Term) -> list[float]:
        self.work += len(term.key)
        return sorted({v for sample in self.samples if math.isfinite(v := value(term, sample))})

    def ends(self, x: Term, side: int) -> list[Term]:
        """The lower (1) or upper (−1) bounds that linear facts put on the variable, tightest first."""
        found = []
        for term, relation in self.facts:
            parts = linear(term, x) if relation != "!=" else None
            if parts and all(x.name not in part.names for part in parts) and self.guess(parts[0]) == {side}:
                found.append(normal(-parts[1] / parts[0]))
        return sorted(
            dict.fromkeys(found), key=lambda end: min(self.values(side * (x - end)), default=math.inf)
        )

    def fresh(self) -> Term:
        taken = self.context.names | self.term.names
        return variable(next(name for j in range(len(taken) + 1) if (name := f"~{j}") not in taken))


def simplest(low: Fraction, high: Fraction) -> Fraction:
    """The simplest fraction from low to high, since that is where curves tend to touch."""
    if math.ceil(low) <= high:
        return Fraction(min(max(0, math.ceil(low)), math.floor(high)))
    whole = math.floor(low)
    return whole + 1 / simplest(1 / (high - whole), 1 / (low - whole))
