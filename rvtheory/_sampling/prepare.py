"""From a case to its trial. Sizes past a limit are refused here, before any memory is taken."""

from contextlib import suppress
from numbers import Integral
from typing import Any

import numpy as np

from rvtheory._base import formula
from rvtheory._base.errors import UsageError
from rvtheory._model import names
from rvtheory._model.case import Case
from rvtheory._model.laws import Finite
from rvtheory._model.signatures import keywords
from rvtheory._sampling.global_generators import borrowed_globals
from rvtheory._sampling.trials import LARGEST_CHUNK, Trial, stream_key

MOST_PER_TRIAL = 1e8
MOST_IN_ALL = 1e13
# A point of up to this many numbers costs about as much as one number.
FREE_WIDTH = 16
# A large batch gains nothing from subjects that take one sample at a time, and cannot always be cut.
SMALL_BATCH = 16


def trial_of(case: Case) -> Trial:
    claim, recipe, values = case.claim, case.recipe, case.values
    asks = frozenset(keywords(claim.function).keys() & names.DRAWN)
    if names.TRIALS in asks & values.keys() and not claim.batched:
        asks -= {names.TRIALS}  # it is then a parameter like any other
    if names.SAMPLE in asks and names.LAW not in values:
        raise UsageError(f"{case.title}: the function takes x, so it needs a law: Instance(name, law, n=...)")
    if names.SAMPLE in asks and not formula.is_number(values.get(names.SIZE)):
        raise case.missing(names.SIZE)
    size = values.get(names.SIZE)
    n = int(size) if isinstance(size, Integral) and int(size) > 0 else 1
    drawn = n * _width(values[names.LAW]) if names.SAMPLE in asks else 0
    cost = max(1, int(values.get(names.COST) or n), drawn // FREE_WIDTH)
    _refuse_oversized(case, max(cost, drawn), cost)
    # The stream follows the function, not the claim, so that restated claims can share their trials.
    name = getattr(claim.function, "__qualname__", "")
    key = stream_key(case.options.seed, name, recipe.instance.name, recipe.stream)
    arguments = case.arguments(claim.function, *asks | {names.SAMPLE, names.RNG})
    singly = [
        subject.replaced and not (subject.batched or getattr(subject.function, "batched", False) is True)
        for subject in case.subjects.values()
    ]
    batch = 1 if recipe.calls_singly else SMALL_BATCH if singly and all(singly) else LARGEST_CHUNK
    law = values.get(names.LAW)
    slow = claim.batched and not is_ours(case)
    apart = recipe.draws_singly
    return Trial(
        case.title, claim.function, arguments, asks, claim.batched, law, n, cost, key, batch, slow, apart
    )


def is_ours(case: Case) -> bool:
    """Whether all the code that runs is this package's, whose own tests hold it to be repeatable."""
    functions = [case.claim.function, *(subject.function for subject in case.subjects.values())]
    replaced = any(subject.replaced for subject in case.subjects.values())
    return not replaced and all(map(is_our_function, functions))


def is_our_function(function: Any) -> bool:
    return str(getattr(getattr(function, "func", function), "__module__", "")).startswith("rvtheory.")


def _width(law: Any) -> int:
    """How many numbers one point of the law holds."""
    if isinstance(law, Finite):
        return int(np.size(law.atoms[0]))
    with borrowed_globals(), suppress(Exception):  # a sampler that fails is reported when it is used
        return max(1, int(np.size(law.draw(np.random.default_rng(0), (1, 1)))))
    return 1


def _refuse_oversized(case: Case, held: int, cost: int) -> None:
    trials = case.options.trials or 1
    if held > MOST_PER_TRIAL:
        unused = (
            "" if names.LAW in case.values else ", or give cost=1 in the instance if it holds no such array"
        )
        raise UsageError(
            f"{case.title}: one trial would hold {held:.3g} numbers ({held * 8 / 2**30:.3g} GiB), and "
            f"the limit is {MOST_PER_TRIAL:.0e}; lower n or d{unused}"
        )
    if (total := cost * trials) > MOST_IN_ALL or trials > 1e10:
        raise UsageError(
            f"{case.title}: {trials:.3g} trials would draw {total:.3g} numbers (about "
            f"{total / 1e8 / 3600:.3g} core hours), and the limits are 1e+10 trials and {MOST_IN_ALL:.0e} "
            "numbers; lower --trials"
        )
