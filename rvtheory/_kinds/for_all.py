"""Claims that hold on every input."""

import math
from typing import Any

from rvtheory._base.options import PROFILES
from rvtheory._kinds.kind import Decorator, Kind, keywords_only
from rvtheory._model.case import Case, bind
from rvtheory._model.recipe import Recipe
from rvtheory._model.result import Result
from rvtheory._sampling.examples import Examples, is_drawn
from rvtheory._workers.bench import Bench


@keywords_only
def for_all(*, bound: Any = None, examples: int = 100, **shared: Any) -> Decorator:
    """It holds on every input. Parameters that are Hypothesis strategies are drawn `examples` times.

    The function asserts, returns a bool or a dict of bools, or returns a quantity that is held to `bound`.
    The search is then steered to the largest quantity / bound. A returned `tolerance` is added to the bound,
    for rounding. A function that asks for `rng` gets another generator with each example.
    """
    return ForAll.decorator(shared, bound=bound, examples=examples)


class ForAll(Kind):
    name = "for-all"
    draws_strategies = True

    def check(self, case: Case, bench: Bench) -> list[Result]:
        return [bench.call(_check, case.recipe, case.title)]

    def method(self, case: Case) -> str:
        return "property" if is_drawn(case) else "exact"

    def power(self, case: Case) -> str:
        if self.method(case) == "exact":
            return "one fixed input: detects any violation on it"
        count = _count(case)
        share = 1 - 0.05 ** (1 / count)
        return f"{count} examples: detects, 19 times in 20, a fault that shows on {share:.1%} of them"


def _count(case: Case) -> int:
    return case.options.trials or math.ceil(case.claim.examples * PROFILES[case.options.profile].examples)


def _check(recipe: Recipe) -> Result:
    """A task. It binds the recipe itself, as strategies travel badly between processes."""
    case = bind(recipe)
    return Examples(case, _count(case)).run()
