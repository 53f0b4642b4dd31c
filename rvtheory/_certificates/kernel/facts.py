"""What the rules make."""

from collections.abc import Hashable, Iterable
from dataclasses import dataclass

from rvtheory._certificates.kernel.algebra import ZERO, Quantity
from rvtheory._certificates.kernel.theory import EVERYTHING, Draws, Relation


@dataclass(frozen=True)
class Event:
    """Bad luck. It has at most this `probability` over the draws `over`, whatever the other draws are.

    It may be a different event for each value of its `variables`, but no others. Two facts that fail on
    an event of the same `origin` pay for it once.
    """

    origin: Hashable
    probability: Quantity
    over: Draws
    variables: frozenset[str]


@dataclass(frozen=True)
class Fact:
    """For all values of its variables at which the conditions `when` hold, `term` is `sign` zero:

    - surely, if it has no events and no mean;
    - outside its `events`; or
    - in the `mean` over some draws, whatever the other draws are. The term's negative part then has a
      finite mean, so facts can be added. Its mean may be +∞, unless the sign is "=".
    """

    term: Quantity
    sign: str = ">="
    when: tuple[Relation, ...] = ()
    events: frozenset[Event] = frozenset()
    mean: Draws | None = None

    @property
    def relation(self) -> Relation:
        return Relation(self.term, self.sign)

    @property
    def sure(self) -> bool:
        return not self.events and self.mean is None

    @property
    def probability(self) -> Quantity:
        """The most that its chance of failing can be: the union bound over its events."""
        return sum((event.probability for event in self.events), ZERO)

    @property
    def names(self) -> frozenset[str]:
        parts = [condition.term.names for condition in self.when] + [e.variables for e in self.events]
        return self.term.names.union(*parts, self.mean.names if self.mean else ())


def common_draws(events: Iterable[Event]) -> Draws:
    """Draws over which all of these events have their probabilities."""
    overs = {event.over for event in events}
    return overs.pop() if len(overs) == 1 else EVERYTHING
