"""The certificate of a derivation: the steps of its statement, and the rules' steps that prove it."""

from collections.abc import Sequence
from typing import Any

from rvtheory._certificates import rules
from rvtheory._certificates.kernel import scalar
from rvtheory._certificates.kernel.algebra import Atom, Refused
from rvtheory._certificates.kernel.steps import RULES, STATEMENT, Kernel
from rvtheory._certificates.kernel.theory import Relation
from rvtheory._certificates.kernel.words import sentences
from rvtheory._certificates.terms import Rejected, Undecided

MOST_STEPS = 5000


def states(statement: Any) -> list[str]:
    *hypotheses, conclusion = sentences(statement)
    return [
        "Suppose, for each value of the variables:",
        *(f"  {line}" for line in hypotheses),
        f"Then {conclusion}",
    ]


def confirm(statement: Any, proof: Any) -> None:
    """Replay it. The hypotheses come first, so that none can mention what only the proof brings in."""
    *hypotheses, conclusion = statement
    if [step["rule"] == "conclusion" for step in statement] != [False] * len(hypotheses) + [True]:
        raise Rejected("the statement must end in its one conclusion")
    if len(statement) + len(proof["steps"]) > MOST_STEPS:
        raise Rejected(f"it has more than {MOST_STEPS} steps")
    confirmed: set[scalar.Condition] = set()

    def decide(goal: Relation, known: Sequence[Relation], integers: set[Atom]) -> None:
        if (condition := scalar.condition(goal, known, integers)) in confirmed:
            return
        if condition.key not in proof["conditions"]:
            raise Refused("the certificate has no proof of it")
        try:
            rules.check(condition.goal, condition.assumptions, proof["conditions"][condition.key])
        except (Rejected, Undecided) as error:
            raise Refused(str(error)) from None
        confirmed.add(condition)

    kernel = Kernel(decide)
    for steps, allowed in ((hypotheses, STATEMENT), (proof["steps"], RULES), ([conclusion], STATEMENT)):
        for step in steps:
            try:
                kernel.apply(step, allowed)
            except Refused as error:
                raise Rejected(f"step {step['id']!r:.20}, {step['rule']!s:.20}: {error!s:.300}") from None
