"""A derivation is a list of steps. This applies them, one at a time."""

from collections.abc import Callable, Mapping
from typing import Any

from rvtheory._certificates.kernel import declarations, logic, probability
from rvtheory._certificates.kernel.algebra import Refused
from rvtheory._certificates.kernel.context import Context
from rvtheory._certificates.kernel.facts import Fact
from rvtheory._certificates.kernel.theory import Decide, Theory

Rule = Callable[..., Fact | None]
Step = Mapping[str, Any]

STATEMENT: dict[str, Rule] = {
    "set": declarations.declare_set,
    "variable": declarations.variable,
    "index": declarations.index,
    "source": declarations.source,
    "function": declarations.function,
    "let": declarations.let,
    "assumption": declarations.assumption,
    "hypothesis": declarations.hypothesis,
    "conclusion": declarations.conclusion,
}
RULES: dict[str, Rule] = {
    "show": logic.show,
    "at": logic.at,
    "square": logic.square,
    "cauchy_schwarz": logic.cauchy_schwarz,
    "add_up": logic.add_up,
    "telescope": logic.telescope,
    "divide": logic.divide,
    "rewrite": logic.rewrite,
    "cases": logic.cases,
    "limit": logic.limit,
    "tower": probability.tower,
    "orthogonal": probability.orthogonal,
    "markov": probability.markov,
    "chernoff": probability.chernoff,
    "allow": probability.allow,
    "union": probability.union,
    "some": probability.some,
    "exchange": probability.exchange,
}


class Kernel:
    """The only holder of facts. Steps refer to them by number, so nothing outside can make or alter one."""

    def __init__(self, decide: Decide) -> None:
        self._theory = Theory(decide)
        self._facts: dict[int, Fact | None] = {}

    def apply(self, step: Step, rules: Mapping[str, Rule]) -> None:
        """A step has an "id", a "rule" and its "arguments"; the ids of its "premises", and of the sure facts
        that are "given" to its side conditions; and the conditions "when" it is made.
        """
        if type(step["id"]) is not int or step["id"] in self._facts or step["rule"] not in rules:
            raise Refused("a step needs a number of its own, and a rule that may be used there")
        context = Context(self._theory, step["id"], step["when"], [self.fact(i) for i in step["given"]])
        premises = [self.fact(i) for i in step["premises"]]
        self._facts[step["id"]] = rules[step["rule"]](context, *premises, **step["arguments"])

    def fact(self, number: int) -> Fact:
        if (fact := self._facts.get(number)) is None:
            raise Refused(f"step {number!r:.20} has made no fact")
        return fact


def rule_statement(name: str) -> str:
    """The rule in a sentence."""
    return (RULES[name].__doc__ or name).splitlines()[0].removesuffix(".")
