"""Two ways in which values reach a function, that suit most functions and silently change some.

A symbol of `where` that happens to be whole, as 1/L is at L = 1, arrives as an int. `range(n / 2)` needs
that, but NumPy then makes arrays of integers, which truncate and wrap around. And an empty container is
shared among the calls, which suits a cache or a record, but not an optimiser's state.
"""

import copy
from collections.abc import Callable, Mapping
from dataclasses import replace
from numbers import Integral
from typing import Any

import numpy as np
import sympy as sp

from rvtheory._base import formula
from rvtheory._base.errors import Failed, UsageError
from rvtheory._model.case import Case
from rvtheory._model.signatures import keywords
from rvtheory._sampling.copies import is_empty
from rvtheory._sampling.global_generators import borrowed_globals, seed_globals
from rvtheory._sampling.prepare import is_our_function
from rvtheory._sampling.trials import Trial, as_table, chunks, generator
from rvtheory._workers.bench import Bench

KEEP_WHOLE = (sp.Add, sp.Mul, sp.Max, sp.Min, sp.Abs, sp.Mod, sp.factorial, sp.binomial)
# An answer that comes back this often is taken to be repeatable.
REPEATS = 12

# The function's numbers. It is given what makes, for each call, the arguments to change.
Answer = Callable[[Callable[[], Mapping[str, Any]]], Any]


def whole_by_chance(case: Case) -> dict[str, float]:
    """Those that the function takes, as floats. This package's own functions are spared the extra calls."""
    function, where = case.claim.function, case.definitions
    return {
        symbol.name: float(value)
        for symbol in where
        if type(value := case.values.get(symbol.name)) is int and abs(value) < 2**53
        if symbol.name in keywords(function) and not (symbol.is_integer or is_our_function(function))
        if not _is_whole(formula.expand(symbol, where), case.values)
    }


def _is_whole(node: Any, values: Mapping[str, Any]) -> bool:
    """Whether Python's own arithmetic would give an int too."""
    if node.is_Symbol:
        return isinstance(values.get(node.name), Integral)
    if node.is_Integer or node.func in (sp.ceiling, sp.floor):
        return True
    keeps = node.func in KEEP_WHOLE or (node.is_Pow and not node.exp.is_negative)
    return keeps and all(_is_whole(part, values) for part in node.args)


def try_given_values(case: Case, answer: Answer) -> None:
    """Refuse a function whose answer turns on either."""
    _try(case.title, whole_by_chance(case), _empty(case), answer)


def _empty(case: Case) -> dict[str, Any]:
    empty = {name: value for name, value in case.values.items() if is_empty(value)}
    asked = keywords(case.claim.function) if empty and not is_our_function(case.claim.function) else {}
    return {name: value for name, value in empty.items() if name in asked}


def _try(title: str, floats: Mapping[str, float], empty: Mapping[str, Any], answer: Answer) -> None:
    if floats and _differ(lambda: answer(dict), lambda: answer(lambda: floats)):
        whole = ", ".join(f"{name} = {value:.0f}" for name, value in sorted(floats.items()))
        raise UsageError(
            f"{title}: {whole} came out whole, and the function answers differently for an int and a float, "
            f"as numpy.full does; write float({min(floats)}) or int({min(floats)}) in it"
        )

    def fresh() -> dict[str, Any]:
        return {name: copy.copy(value) for name, value in empty.items()}

    def second_call() -> Any:
        shared = fresh()
        return [answer(lambda: shared) for _ in range(2)][1]

    if empty and _differ(lambda: answer(fresh), second_call):
        raise UsageError(
            f"{title}: the function's answer depends on what earlier calls left in {min(empty)}, which is "
            "shared because it starts empty; make it inside the function"
        )


def _differ(usual: Callable[[], Any], other: Callable[[], Any]) -> bool:
    """Whether the `usual` numbers repeat, and the `other` are not the same. That call may be refused."""

    def agree(second: Any) -> bool:
        return first.shape == second.shape and np.allclose(first, second, 1e-6, 1e-12, equal_nan=True)

    first = usual()
    try:
        return not agree(other()) and all(agree(usual()) for _ in range(REPEATS))
    except (Failed, UsageError):
        return False


def try_on_trials(case: Case, trial: Trial, bench: Bench) -> None:
    floats, empty = whole_by_chance(case), _empty(case)
    if floats or empty:
        bench.call(_on_trials, trial, case.title, floats, list(empty))


def _on_trials(trial: Trial, floats: Mapping[str, float], empty: list[str]) -> None:
    """A task."""

    def answer(changed: Callable[[], Mapping[str, Any]]) -> Any:
        seed_globals(*trial.key, 0)
        rng, size = generator(trial.key, 0), next(chunks(32, trial.cost))
        other = replace(trial, function=lambda **arguments: trial.function(**arguments | dict(changed())))
        return as_table(other.on_copies().call(trial.draw(rng, size), range(size), rng))

    with borrowed_globals():
        _try(trial.title, floats, {name: trial.arguments[name] for name in empty}, answer)
