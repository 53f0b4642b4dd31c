"""A theorem's statement as a reader would write it, made from the very steps that are replayed."""

from collections.abc import Sequence
from typing import Any

from rvtheory._certificates.kernel.steps import Step

_SUM, _PRODUCT, _POWER, _ATOM = range(4)
_SIGNS = {">=": "≥", "<=": "≤", ">": ">", "<": "<", "=": "="}
_SORTS = {
    "real": "a real number",
    "nonnegative": "a number ≥ 0",
    "positive": "a number > 0",
    "probability": "in (0, 1)",
    "integer": "an integer",
    "count": "an integer ≥ 1",
    "vector": "a vector",
}


def formula(written: Any, level: int = _SUM) -> str:
    """A quantity or a relation, in brackets if it binds less tightly than `level`."""
    match written:
        case str():
            text, own = written, _SUM if "-" in written else _PRODUCT if "/" in written else _ATOM
        case [sign, left, right] if sign in _SIGNS:
            text, own = f"{formula(left)} {_SIGNS[sign]} {formula(right)}", _SUM
        case ["+", *parts]:
            texts = sorted(map(formula, parts), key=lambda text: text.startswith("-"))
            text, own = " + ".join(texts).replace("+ -", "- ") or "0", _SUM
        case ["*", str(first), *parts] if first.startswith("-"):
            text, own = "-" + formula(["*", first[1:], *parts], _PRODUCT), _SUM
        case ["*", *parts]:
            text, own = _fraction(parts), _PRODUCT
        case ["^", _, str(power)] if power.startswith("-"):
            text, own = _fraction([written]), _PRODUCT
        case ["^", base, "1/2"]:
            text, own = f"√{formula(base, _ATOM)}", _POWER
        case ["^", base, power]:
            text, own = formula(base, _ATOM) + ("²" if power == "2" else f"^{formula(power, _ATOM)}"), _POWER
        case ["dot", left, right]:
            text, own = (
                f"‖{formula(left)}‖²" if left == right else f"⟨{formula(left)}, {formula(right)}⟩",
                _POWER,
            )
            own = own if left == right else _ATOM
        case ["sum", index, summand]:
            text, own = f"Σ_{index}[{formula(summand)}]", _ATOM
        case _:
            head, *parts = written
            text, own = head + (f"({', '.join(map(formula, parts))})" if parts else ""), _ATOM
    return f"({text})" if own < level else text


def _fraction(factors: list[Any]) -> str:
    above: list[Any] = []
    below: list[Any] = []
    for factor in factors:
        match factor:
            case str():
                numerator, _, denominator = factor.partition("/")
                above += [numerator] * (numerator != "1")
                below += [denominator] * bool(denominator)
            case ["^", base, str(power)] if power.startswith("-"):
                below.append(base if power == "-1" else ["^", base, power[1:]])
            case _:
                above.append(factor)
    top, bottom = ("·".join(formula(part, _POWER) for part in side) for side in (above, below))
    return (top or "1") + (f"/({bottom})" if len(below) > 1 else f"/{bottom}" if below else "")


def _draws(written: Any) -> str:
    source, *axes = written
    shapes = {"all": ":", "at": "{}", "before": ":{}", "without": "all but {}"}
    return f"{source}[{', '.join(shapes[how].format(*map(formula, index)) for how, *index in axes)}]"


def _judgement(relation: Any, over: Any = None, probability: Any = None, mean: bool = False) -> str:
    draws = f" over {_draws(over)}" if over else ""
    if probability is not None:
        return f"{formula(relation)}, except with probability {formula(probability)}{draws}"
    return formula(relation) + (f", in the mean{draws}" if mean or over is not None else "")


def sentences(statement: Sequence[Step]) -> list[str]:
    """One for each step of a statement."""
    sets = {step["arguments"]["name"] for step in statement if step["rule"] == "set"}
    return [_sentence(step, _SORTS | {name: f"in {name}" for name in sets}) for step in statement]


def _sentence(step: Step, sorts: dict[str, str]) -> str:
    given = step["arguments"]
    name, arguments = given.get("name"), ", ".join(given.get("arguments", ()))
    applied = f"{name}({arguments})" if arguments else name
    sort = sorts.get(given.get("sort"), f"in the range of {given.get('sort')}")
    match step["rule"]:
        case "set":
            return f"{name} is a set of vectors that is not empty"
        case "variable":
            return f"{name} is a variable, {sort}"
        case "index":
            return f"{name} is a variable, an integer with 0 ≤ {name} < {formula(given['count'])}"
        case "source":
            return f"{applied} are independent draws with one law, each {sort}"
        case "function":
            reads = " and ".join(map(_draws, given["reads"]))
            alike = ", in the same way for each" * ("all but" in reads)
            return f"{applied} is {sort}" + (f", and depends on {reads} only{alike}" if reads else "")
        case "let":
            return f"{name} = {formula(given['value'])}"
    when = " and ".join(map(formula, step["when"]))
    return (f"if {when}: " if when else "") + _judgement(**given)
