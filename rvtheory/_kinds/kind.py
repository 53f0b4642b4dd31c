"""The five kinds of claim, as decorators. `Claim` describes the keywords that they share.

A claim's function is given, by name, whatever it asks for among: the instance's parameters and derived
values, the symbols of `where`, the subjects, `law` and its `mean`, `variance`, `sigma`, `low` and `high`,
`x` (n draws from the law), `rng`, `profile`, `backend` and, when batched, `trials`. It returns a number, or
a dict of named numbers for `quantity` and `bound` to use.
"""

from collections.abc import Callable, Mapping
from functools import wraps
from typing import Any, ParamSpec

import sympy as sp

from rvtheory._base.errors import UsageError
from rvtheory._model.claim import Claim, Kind, check_keywords

P = ParamSpec("P")
Decorator = Callable[[Callable[..., Any]], Claim]
Search = bool | Mapping[str, tuple[float, float]]

SHARED = (
    *("name", "statement", "source", "note", "assumptions", "where", "quantity", "constant", "subjects"),
    *("category", "instances", "steps", "holds", "from_table", "figure"),
)
DELTA = sp.Symbol("delta")


def _keywords_only(kind: Callable[P, Decorator]) -> Callable[P, Decorator]:
    @wraps(kind)
    def checked(*args: P.args, **keywords: P.kwargs) -> Decorator:
        if args:
            raise UsageError(f"write @{kind.__name__}(...) with parentheses, and name each argument in them")
        return kind(*args, **keywords)

    return checked


def _decorator(kind: Kind, shared: dict[str, Any], **own: Any) -> Decorator:
    check_keywords(shared, [*SHARED, *own])
    if kind not in ("for-all", "symbolic") and own["bound"] is None:
        raise UsageError(f"a {kind} claim needs bound=, a number or a sympy expression")
    return lambda function: Claim(kind, function, **own, **shared)


@_keywords_only
def high_probability(
    *,
    bound: Any = None,
    probability: Any = DELTA,
    ceiling: Any = None,
    strict: bool = False,
    batched: bool = False,
    ignores_order: bool = False,
    search: Search = True,
    **shared: Any,
) -> Decorator:
    """The quantity exceeds `bound` with at most this `probability`, by default the symbol `delta`.

    ceiling: the most that the quantity can be; a bound at or above it is vacuous.
    strict: reaching the bound counts as a failure too.
    batched: `x` has a leading axis of trials, and the function returns one value a trial.
    ignores_order: the function gives the same for any order of `x`, if its subjects do.
    search: whether `--search` may vary the law, `n` and `delta`; or {parameter: (low, high)}, to vary
        those parameters as well.
    """
    own = {"ceiling": ceiling, "strict": strict, "batched": batched, "ignores_order": ignores_order}
    return _decorator("high-probability", shared, bound=bound, probability=probability, search=search, **own)


@_keywords_only
def expectation(
    *,
    bound: Any = None,
    within: tuple[Any, Any] | None = None,
    variance: Any = None,
    two_sided: bool = False,
    ceiling: Any = None,
    batched: bool = False,
    ignores_order: bool = False,
    search: Search = True,
    **shared: Any,
) -> Decorator:
    """The quantity's expectation is at most `bound`; with `two_sided`, its absolute value is.

    To be sampled, the quantity needs a range, `within=(low, high)`, or a bound on its `variance`. Without
    either it is inconclusive, unless the law can be enumerated. The rest is as in `high_probability`.
    """
    own = {"within": within, "variance": variance, "two_sided": two_sided, "ceiling": ceiling}
    return _decorator(
        "expectation", shared, bound=bound, batched=batched, ignores_order=ignores_order, search=search, **own
    )


@_keywords_only
def for_all(*, bound: Any = None, examples: int = 100, **shared: Any) -> Decorator:
    """It holds on every input. Parameters that are Hypothesis strategies are drawn `examples` times.

    The function asserts, returns a bool, or returns a quantity that is held to `bound`. The search is then
    steered to the largest quantity / bound. A returned `tolerance` is added to the bound, for rounding.
    """
    return _decorator("for-all", shared, bound=bound, examples=examples)


@_keywords_only
def symbolic(**shared: Any) -> Decorator:
    """The function returns a sympy relation, or {label: relation}, to prove under the assumptions."""
    return _decorator("symbolic", shared)


@_keywords_only
def comparison(
    *,
    bound: Any = None,
    probability: Any = 0.5,
    summary: Callable[[Any], Mapping[str, float]] | None = None,
    batched: bool = False,
    **shared: Any,
) -> Decorator:
    """An experiment: on paired trials, the quantity's median is at most `bound` (a sign test).

    It runs exactly the instance's `trials`, and only when it is named. All that the function returns is
    kept in `Result.records`, and `summary(records)` adds named numbers to the result.
    """
    return _decorator(
        "comparison", shared, bound=bound, probability=probability, summary=summary, batched=batched
    )
