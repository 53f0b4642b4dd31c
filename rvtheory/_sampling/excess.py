"""Whether a for-all claim's excess over its bound is rounding error. See docs/exactness.md."""

import math
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from enum import Enum, auto
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from rvtheory._sampling.jitter import OF_CONSTANTS, PATTERNS, Pattern
from rvtheory._sampling.last_digits import EPSILON, floats_in, last_digit, moved, size_of, with_floats
from rvtheory._sampling.rounding import (
    FAINT,
    FAINTEST,
    ORDINARY,
    PLAIN,
    SAFETY,
    UNSEEN,
    is_scattered,
    is_short,
)

# An excess within this share of the bound is in its last digit. One within the next share may be lost there.
LAST_DIGIT, OF_THE_BOUND = 16 * EPSILON, 1e-9
# One above this share is no slip in the bound's digits, but a miss.
NEAR_THE_BOUND = 1e-3
# Inputs move in their last digit, and then further, as errors may cancel all around one point.
NUDGES = tuple(sign * ulps * EPSILON for ulps in (4, 6, 8) for sign in (1, -1))
FURTHER = tuple(-(2.0**-power) for power in range(10, 40, 3))
# Tiny inputs are also made this large, as two that a larger number absorbs whole leave no trace.
LIFTS = (2.0**-49, 2.0**-38, 2.0**-27)
# A power of an input below this may underflow inside a library, which does not report it.
MAY_UNDERFLOW = 1e-30
# Two inputs within this share of each other nearly tie. Moving each by one of the next shares parts them.
CLOSE, APART = 1e-5, (-(2.0**-5), -(2.0**-6))
# What is visible, at this size, is forgiven only if it looks like what a subtraction leaves.
VISIBLE = 0.1
# A change this many times the excess is of another kind.
JUMP = 1e4
# Below this condition number, a matrix magnifies no error beyond what is ordinary.
ILL_CONDITIONED = 100

Point = tuple[float, float, tuple[Pattern, ...]]  # how far the inputs move and are lifted; the roundings


class Finding(Enum):
    DECIMALS = auto()  # it comes only of reading floats as decimals
    ROUNDING = auto()
    DOUBT = auto()
    UNSTABLE = auto()  # it is rounding error, of a subject that should not make so much
    REAL = auto()


class Run(NamedTuple):
    quantity: float
    gap: float


@dataclass
class Excess:
    """`run` calls the function on what `change` makes of its arguments. It gives None if that fails."""

    amount: float
    bound: float
    inputs: Any
    run: Callable[[Callable[[Any], Any], Pattern | None], Run | None]
    has_unstable_subject: Callable[[bool], bool]  # given whether to be strict
    moved_gaps: dict[float, float] = field(default_factory=dict)  # the gap at each step, rounded as usual
    nearby: list[float] = field(default_factory=list)  # the gap on every run within the last digit
    noise: float = 0.0  # the most that the direction of rounding has moved the gap

    def __post_init__(self) -> None:
        self.size = size_of(floats_in(self.inputs))
        # What ordinary arithmetic may lose. With powers it is more, and whole numbers may have gone in too.
        self.ordinary = ORDINARY * max(self.size, 1) + OF_THE_BOUND * abs(self.bound)
        self.in_the_inputs = SAFETY * last_digit(self.inputs) * self.size
        of_whole_numbers = min(ORDINARY * size_of(self.inputs), FAINT)
        self.of_powers = max(ORDINARY * math.prod([max(self.size, 1)] * 4), of_whole_numbers)
        self.faint = self.amount <= max(
            self.ordinary, FAINT * max(self.size, 1e-3, abs(self.bound)), SAFETY * self.in_the_inputs
        )
        self.jump = max(JUMP * self.amount, FAINT * max(self.size, abs(self.bound), 1))
        # Iterations, as in an SVD, stop some tens of units short, whichever way they round.
        self.of_identity = self.amount <= FAINT * abs(self.bound) if self.bound else self.faint

    def find(self, drawn: bool, shrinking: bool) -> Finding:
        """A large excess takes fewer calls on a fixed input, and fewest once a refutation stands."""
        if (first := self.run(_unchanged, None)) is None or first.gap != self.amount:
            # Code with randomness of its own cannot be measured, so only the size of its excess can tell.
            unclear = FAINTEST < self.amount <= self.ordinary or self.amount <= ORDINARY * self.size
            return Finding.DOUBT if unclear else Finding.REAL
        explained = False
        points: Iterable[Point] = self._points()
        if self.amount > self.ordinary and (shrinking or not (drawn or self.faint)):
            points = [(0, 0, PATTERNS[:3] if shrinking else PATTERNS)]
        for is_fine in self._explanations(first, points):
            # A little is forgiven a subject too, unless it misses a bound other than 0 twice over.
            twice_over = 0 < abs(self.bound) < self.amount
            little = self.amount <= max(self.ordinary, SAFETY**2 * self.in_the_inputs) and not twice_over
            if not (little or explained) and self.has_unstable_subject(twice_over):
                return Finding.UNSTABLE
            explained = True
            if self.amount > max(self.ordinary, VISIBLE, FAINT * abs(self.bound)) and not is_short(
                np.array(self.amount)
            ):
                break
            if is_fine and (self.faint or (self.amount <= self.of_powers and self._is_noise())):
                return Finding.ROUNDING
            if self.amount > self.of_powers:
                break
        if explained:
            return Finding.DOUBT
        if self.faint and self._comes_of_a_constant():
            return Finding.ROUNDING if self.amount <= self.ordinary else Finding.DOUBT
        return self._unexplained(first)

    def is_ill_conditioned(self) -> bool:
        """Whether a matrix among the inputs magnifies that far the last digits that an SVD leaves.

        An iteration stops as short whichever way it rounds, so no noise shows.
        """
        for matrix in floats_in(self.inputs):
            if np.ndim(matrix) == 2 and 0 < np.size(matrix) <= 10**6 and np.isfinite(matrix).all():
                values = np.linalg.svd(np.asarray(matrix, float), compute_uv=False)
                kept = values[values > SAFETY * EPSILON * values[0]]
                condition = kept[0] / kept[-1] if len(kept) else 1
                most = SAFETY**3 * EPSILON * condition * (abs(self.bound) or 1)
                if condition > ILL_CONDITIONED and self.amount <= most:
                    return True
        return False

    def is_zero_until_lifted(self) -> bool:
        """Whether a side is 0 at a tiny input, and the excess ends at a larger one, as after an underflow."""
        sizes = np.abs(_flat(self.inputs))
        if not ((sizes > 0) & (sizes < MAY_UNDERFLOW)).any() or self.bound not in (0, -self.amount):
            return False
        run = self.run(partial(moved, step=NUDGES[0], least=LIFTS[-1]), None)
        return run is not None and run.gap <= OF_THE_BOUND * abs(run.quantity)

    def _explanations(self, first: Run, points: Iterable[Point]) -> Iterator[bool]:
        """It yields at each input on which the direction of rounding moves the gap far enough.

        It yields False if that takes a jump, as in a ceiling, which says nothing of a far smaller excess.
        """
        share = SAFETY**2 if self.of_identity else SAFETY
        for step, least, patterns in points:
            change = partial(moved, step=step, least=least)
            if (usual := self.run(change, None) if step else first) is None:
                continue
            runs = [usual, *filter(None, (self.run(change, pattern) for pattern in patterns))]
            gaps = [run.gap for run in runs]
            if not least:
                self.moved_gaps[step] = usual.gap
                self.nearby += gaps if step not in FURTHER else []
            noise = max(gaps) - min(gaps)
            # An input that was lifted brings errors of its own, which are no sign of absorption.
            if least and noise < max(1e-8 * abs(usual.quantity), 1e-4 * least * least):
                continue
            # Nor do they explain an excess that grew with the input, and still stands clear of them.
            if least and min(gaps) > SAFETY**2 * noise:
                continue
            self.noise = max(self.noise, noise)
            if self.amount <= share * noise:
                nearby = [gap for gap in gaps if abs(gap - usual.gap) <= self.jump]
                yield self.amount <= share * np.ptp(nearby)

    def _comes_of_a_constant(self) -> bool:
        runs = filter(None, (self.run(_unchanged, pattern) for pattern in OF_CONSTANTS))
        moves = (abs(run.gap - self.amount) for run in runs)
        return any(self.amount <= SAFETY * move and move <= self.jump for move in moves)

    def _is_below_its_grain(self, run: Run) -> bool:
        """Whether the quantity is a difference of larger numbers, in whose last digit the excess lies."""
        numerator, denominator = run.quantity.as_integer_ratio()
        grain = 1 / denominator
        return abs(numerator) > 2**10 and self.amount <= 2 * grain <= LAST_DIGIT * max(self.size, 1)

    def _points(self) -> Iterator[Point]:
        yield 0, 0, PATTERNS
        sizes = np.abs(_flat(self.inputs))
        smallest = np.min(sizes, where=sizes > 0, initial=math.inf)
        lifts = [least for least in dict.fromkeys((*LIFTS, LIFTS[0] * self.size)) if least > smallest]
        points = [(step, 0.0) for step in (*NUDGES, *FURTHER)]
        points += [(step, least) for step in NUDGES for least in lifts]
        for index, (step, least) in enumerate(points):
            yield step, least, (*PATTERNS[:2], PATTERNS[2 + index % len(PATTERNS[2:])])

    def _is_noise(self) -> bool:
        """Whether the gap vanishes or scatters. A tie in a count makes it jump between two values."""
        return bool(min(self.nearby) <= 0 or is_scattered(np.array(self.nearby)))

    def _unexplained(self, first: Run) -> Finding:
        """A real excess ignores the direction of rounding. So do other threads, caches and constants."""
        amount, bound, gaps = self.amount, abs(self.bound), self.moved_gaps
        # Spreads are taken among inputs that moved the same way, so that a jump at the input is not counted.
        sides = [[gaps[step] for step in NUDGES if step in gaps and step * sign > 0] for sign in (1, -1)]
        moves = amount <= SAFETY * max((np.ptp(side) for side in sides if side), default=0)
        # A subtraction leaves a few binary digits, some way below the numbers that went in.
        # Among the largest doubles, even a slip in the last digit is a whole number.
        whole = amount.is_integer() and not 1 < math.ulp(self.size) <= 16 * amount
        left_over = is_short(np.array(amount)) and not whole and amount > FAINTEST * min(self.size or 1, 1)
        in_last_digits = amount <= min(SAFETY * LAST_DIGIT * self.size + OF_THE_BOUND * bound, PLAIN)
        if in_last_digits and (moves or (left_over and min(gaps.values()) <= 0)):
            return Finding.ROUNDING
        unclear = (
            amount <= ORDINARY * bound
            or amount <= min(self.in_the_inputs, NEAR_THE_BOUND * bound)
            or (self.of_identity and amount <= SAFETY**4 * self.noise)
            or (amount <= SAFETY**2 * self.noise and is_scattered(np.array(self.nearby)))
            or (moves and amount <= (self.of_powers if left_over else self.ordinary))
            or (left_over and not bound and amount <= self._most_left_of_zero())
            or self._is_below_its_grain(first)
        )
        return (
            Finding.DOUBT
            if unclear or self._hangs_on_a_near_tie() or self._needs_more_digits()
            else Finding.REAL
        )

    def _most_left_of_zero(self) -> float:
        """With no float in sight, the function may still make large ones, or find them in an object."""
        if self.amount <= FAINTEST:
            return ORDINARY * self.size
        return max(self.ordinary, self.in_the_inputs, 0 if self.size else UNSEEN)

    def _ends_after(self, change: Callable[[Any], Any]) -> bool:
        return (run := self.run(change, None)) is not None and run.gap <= self.amount / 100

    def _needs_more_digits(self) -> bool:
        """Whether the excess ends in doubles. NumPy rounds half precision itself, so no noise shows."""
        return last_digit(self.inputs) > FAINT and self._ends_after(partial(with_floats, np.float64))

    def _hangs_on_a_near_tie(self) -> bool:
        """Whether two inputs are too close for their difference to be known, and parting them ends it.

        The mean of two neighbouring doubles is as far off whichever way it rounds, so no noise shows.
        """
        floats = np.unique(_flat(self.inputs))
        with np.errstate(all="ignore"):
            closest = np.fmin.reduce(np.diff(floats) / np.abs(floats[1:]), initial=1)
        if self.amount > SAFETY**2 * last_digit(self.inputs) / closest * max(1, abs(self.bound)):
            return False
        return closest < CLOSE and all(self._ends_after(partial(moved, step=step)) for step in APART)


def _flat(inputs: Any) -> Any:
    return np.concatenate([np.ravel(numbers) for numbers in [0.0, *floats_in(inputs)]])


def _unchanged(arguments: Any) -> Any:
    return arguments
