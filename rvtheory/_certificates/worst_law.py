"""One law on given atoms under which code, whose outputs are listed, fails too often."""

from typing import Any

from rvtheory._certificates.any_weights import Statement
from rvtheory._certificates.cells import Cell
from rvtheory._certificates.terms import Rejected, read_term
from rvtheory._certificates.text import show, show_fact


def states(data: Any) -> list[str]:
    statement = Statement.read(data)
    weights = ", ".join(show(read_term(weight)) for weight in data["weights"])
    fails = f"{show_fact(statement.safe)} fails with probability above {show(statement.probability)}"
    return [*statement.describe(), f"with the weights {weights}, {fails}"]


def confirm(data: Any, proof: Any) -> None:
    """The proof lists samples that fail."""
    statement, terms = Statement.read(data), list(map(read_term, data["weights"]))
    weights = tuple(term.value for term in terms)
    numbers = all(term.op == "number" for term in terms)
    if not (numbers and len(weights) == len(statement.atoms) and min(weights) >= 0 and sum(weights) == 1):
        raise Rejected("the weights are not those of a law on the atoms")
    law = Cell(statement.atoms, [weights])
    if not all(map(law.meets, statement.assumptions)):
        raise Rejected("the law may not meet the assumptions")
    [rung] = statement.rungs(law)
    if not all(law.breaks(statement.safe, statement.values(rung, sample)) for sample in proof):
        raise Rejected("a sample that is said to fail may be safe")
    if statement.mass_at_least(weights, set(proof)) <= statement.allowed[1]:
        raise Rejected("the failing samples are not likely enough")
