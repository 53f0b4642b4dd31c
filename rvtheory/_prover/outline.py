"""A derivation for a reader: its hypotheses, the rules that it trusts, and its lemmas as a tree."""

from typing import Any

from rvtheory._certificates.kernel.steps import RULES, rule_statement
from rvtheory._certificates.kernel.words import sentences
from rvtheory._prover.record import Record

# These are in nearly every lemma. They are listed with the rules, but are not nodes of the tree.
_ROUTINE = {"show", "at", "square", "add_up", "divide", "rewrite", "cases", "allow"}


def hypotheses(record: Record) -> list[str]:
    """The theorem's statement, but for its conclusion and the names of which it says nothing."""

    def says_something(step: dict[str, Any]) -> bool:
        what = step["arguments"]
        return step["rule"] != "function" or bool(what["reads"]) or what["sort"] not in ("real", "vector")

    lines, stated = _lines(record), list(filter(says_something, record.statement[:-1]))
    ranges = [lines[step["id"]] for step in stated if step["rule"] in ("variable", "index")]
    rest = [lines[step["id"]] for step in stated if step["rule"] not in ("variable", "index")]
    every = ", ".join(line.replace(" is a variable, ", " (") + ")" for line in ranges)
    return [*rest, f"each holds for every {every}"] if ranges else rest


def rules(record: Record) -> list[str]:
    used = {step["rule"] for step in record.steps}
    return [rule_statement(rule) for rule in RULES if rule in used]


def _lines(record: Record) -> dict[int, str]:
    """The statement by step, with what its author calls each hypothesis."""
    lines = zip((step["id"] for step in record.statement), sentences(record.statement), strict=True)
    return {i: f"{record.texts[i]}: {line}" if i in record.texts else line for i, line in lines}


def tree(record: Record) -> dict[str, Any]:
    """Each lemma has beneath it what it rests on. What several rest on appears once, under the first."""
    lines = _lines(record)
    seen: set[int | str] = set()

    def leaf(number: int) -> dict[str, Any]:
        node = {"text": lines[number], "status": "trusted", "children": []}
        return node | (
            {"status": "checked", "claim": record.checks[number]} if number in record.checks else {}
        )

    def nodes(number: int) -> list[dict[str, Any]]:
        if number in seen:
            return []
        seen.add(number)
        step, rule = record.steps[number], record.steps[number]["rule"]
        if rule == "hypothesis":
            return [leaf(number)]
        below = [node for earlier in sorted(step["premises"] + step["given"]) for node in nodes(earlier)]
        if rule in RULES and rule not in _ROUTINE and rule not in seen:
            seen.add(rule)
            below.append({"text": rule_statement(rule), "status": "trusted", "children": []})
        if number not in record.texts:
            return below
        return [{"text": record.texts[number], "status": "proved", "children": below}]

    declared = [
        leaf(step["id"])
        for step in record.steps
        if step["rule"] in ("source", "function") and step["id"] in record.texts
    ]
    return {
        "text": lines[len(record.steps) - 1],
        "status": "proved",
        "children": declared + nodes(len(record.steps) - 1),
    }
