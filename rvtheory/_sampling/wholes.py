"""A symbol of `where` that happens to be whole, as 1/L is at L = 1, reaches the function as an int.

`range(n / 2)` needs that. But NumPy then makes arrays of integers, which truncate and wrap around.
"""

from collections.abc import Callable, Mapping
from dataclasses import replace
from numbers import Integral
from typing import Any

import numpy as np
import sympy as sp

from rvtheory._base import formula
from rvtheory._base.errors import Failed, UsageError
from rvtheory._model.case import Case
from rvtheory._model.subject import keywords
from rvtheory._sampling.global_generators import borrowed_globals, seed_globals
from rvtheory._sampling.prepare import is_our_function
from rvtheory._sampling.trials import Trial, as_table, chunks, generator
from rvtheory._workers.bench import Bench

KEEP_WHOLE = (sp.Add, sp.Mul, sp.Max, sp.Min, sp.Abs, sp.Mod, sp.factorial, sp.binomial)
# An answer that comes back this often is taken to be repeatable.
REPEATS = 12


def whole_by_chance(case: Case) -> dict[str, float]:
    """Those that the function takes, as floats. This package's own functions are spared the extra calls."""
    function, given = case.claim.function, case.recipe.instance.parameters
    where = {symbol: value for symbol, value in case.claim.where.items() if symbol.name not in given}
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


def require_same_answer(title: str, floats: Mapping[str, float], answer: Callable[[Any], Any]) -> None:
    """`answer(changed arguments)` gives an array of numbers. It may refuse the floats."""

    def agree(first: Any, second: Any) -> bool:
        return first.shape == second.shape and np.allclose(first, second, 1e-6, 1e-12, equal_nan=True)

    as_ints = answer({})
    try:
        if agree(as_ints, answer(floats)) or not all(agree(as_ints, answer({})) for _ in range(REPEATS)):
            return
    except (Failed, UsageError):
        return
    name = min(floats)
    raise UsageError(
        f"{title}: {', '.join(f'{key} = {value:.0f}' for key, value in sorted(floats.items()))} came out "
        "whole, and the function answers differently for an int and a float, as numpy.full does; write "
        f"float({name}) or int({name}) in it"
    )


def try_on_trials(case: Case, trial: Trial, bench: Bench) -> None:
    if floats := whole_by_chance(case):
        bench.call(_on_trials, trial, case.title, floats)


def _on_trials(trial: Trial, floats: Mapping[str, float]) -> None:
    """A task."""

    def answer(changed: Mapping[str, float]) -> Any:
        seed_globals(*trial.key, 0)
        rng, size = generator(trial.key, 0), next(chunks(32, trial.cost))
        other = replace(trial, arguments={**trial.arguments, **changed}).on_copies()
        return as_table(other.call(trial.draw(rng, size), range(size), rng))

    with borrowed_globals():
        require_same_answer(trial.title, floats, answer)
