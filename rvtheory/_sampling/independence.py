"""Signs that the trials are not independent, on which every confidence limit rests."""

import math
from collections import Counter

import numpy as np

from rvtheory._model import names
from rvtheory._model.case import Case
from rvtheory._sampling.global_generators import borrowed_globals
from rvtheory._sampling.global_use import Use, use_of_globals
from rvtheory._sampling.measure import Floats
from rvtheory._sampling.trials import Trial, generator
from rvtheory._workers.bench import Bench

# Independent trials set off each of the three tests with at most this chance. That withholds a verdict.
LOG_ERROR = math.log(1e-6 / 3)


def why_dependent(
    case: Case, bench: Bench, trial: Trial, early: list[Floats], *, may_be_fixed: bool = False
) -> str | None:
    """Why no verdict can rest on these trials, judged by the quantities of their first chunks.

    `may_be_fixed`: the claim can be about code that has no randomness at all.
    """
    early = [np.where(np.isnan(chunk), np.inf, chunk) for chunk in early]
    own = not trial.asks & {names.SAMPLE, names.RNG}
    if _repeats(early) or (own and _frozen(early)):
        sign = "they repeat themselves; draw every random number from rng, and do not reseed it"
    elif (
        own
        and not may_be_fixed
        and _is_one_draw(early)
        and bench.call(_returns_a_long_number, trial, case.title)
    ):
        sign = "they all give one value; draw every random number from rng, or use for_all if there is none"
    elif _clusters(early):
        sign = (
            "their outcomes depend on their place in the run; keep no state between calls or across a batch"
        )
    elif case.subjects and use_of_globals(case, bench, trial) is Use.FROZEN:
        sign = f"{Use.FROZEN.value}; give that subject a generator of its own"
    else:
        return None
    return f"the trials are not independent: {sign}"


def _repeats(early: list[Floats]) -> bool:
    """Whether two chunks start with the same values in the same order, of too many orders for chance."""
    starts = Counter(tuple(chunk[:32].tolist()) for chunk in early)
    pairs = len(early) ** 2
    return any(
        times > 1 and math.log(pairs) - _log_orders(*Counter(start).values()) < LOG_ERROR
        for start, times in starts.items()
    )


def _frozen(early: list[Floats]) -> bool:
    """The mark of a generator that every call reseeds: the values are all alike, but for a chunk's first."""
    later = np.concatenate([chunk[1:] for chunk in early]).tolist()
    return len(later) > 16 and len(set(later)) == 1 and later[0] != early[0][0] and not later[0].is_integer()


def _is_one_draw(early: list[Floats]) -> bool:
    """The mark of a generator made anew from a fixed seed: a single value, which fills all its digits."""
    values = np.concatenate(early)
    return len(values) > 16 and bool((values == values[0]).all()) and _is_long(values[0])


def _is_long(value: float) -> bool:
    return float(f"{value:.12g}") != value


def _returns_a_long_number(trial: Trial) -> bool:
    """A task: whether those digits come from the function, and not from the formula for the quantity."""
    with borrowed_globals():
        outputs = trial.on_copies().call(None, range(1), generator(trial.key, 0), global_seed=(*trial.key, 0))
    return any(_is_long(value) for column in outputs.values() for value in column.ravel().tolist())


def _clusters(early: list[Floats]) -> bool:
    """Whether the higher half of the values has too few or too many runs, or favours some chunk."""
    values = np.concatenate(early)
    middle = np.sort(values)[len(values) // 2]
    high = max(values > middle, values >= middle, key=lambda flags: min(flags.sum(), (~flags).sum()))
    size, highs = len(values), int(high.sum())
    if not 0 < highs < size:
        return False
    # An outcome this unlikely, among this many possible ones, is that rare as a tail too.
    runs = 1 + int((high[1:] != high[:-1]).sum())
    ways = [
        _log_choose(highs - 1, k - 1) + _log_choose(size - highs - 1, runs - k - 1)
        for k in (runs // 2, runs - runs // 2)
    ]
    least = [np.logaddexp(ways[0], ways[1]) + math.log(size)]
    for part in np.split(high, np.cumsum([len(chunk) for chunk in early])[:-1]):
        inside = int(part.sum())
        ways_in = _log_choose(len(part), inside) + _log_choose(size - len(part), highs - inside)
        least.append(ways_in + math.log(size + len(early)))
    return bool(min(least) - _log_choose(size, highs) < LOG_ERROR)


def _log_orders(*counts: int) -> float:
    return math.lgamma(sum(counts) + 1) - sum(math.lgamma(count + 1) for count in counts)


def _log_choose(n: int, k: int) -> float:
    return _log_orders(k, n - k) if 0 <= k <= n else -math.inf
