"""What a search may vary in a claim, or why it can vary nothing."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from numbers import Integral
from typing import Any

import numpy as np

from rvtheory._base import formula
from rvtheory._base.errors import UsageError, suggest
from rvtheory._base.text import numeral
from rvtheory._kinds.kind import kind_of
from rvtheory._kinds.sampled import Sampled
from rvtheory._model import names
from rvtheory._model.case import Case, settable
from rvtheory._model.claim import Claim
from rvtheory._model.laws import Finite
from rvtheory._model.signatures import keywords
from rvtheory._sampling.trials import evaluating

SIZES, LEVELS = (1, 1000), (1e-5, 0.5)
ADD_A_RANGE = "name a parameter and its range, as in search={'t': (0.1, 5)}"


@dataclass(frozen=True)
class Range:
    low: float
    high: float
    whole: bool

    def nearest(self, value: float) -> float:
        """A short number in the range, near `value`. Beside an end it keeps the digits that part them."""
        value = min(max(value, self.low), self.high)
        if self.whole:
            return round(value)
        if not (room := min(value - self.low, self.high - value, abs(value))):
            return float(value)
        return round(float(value), 2 - math.floor(math.log10(room)))

    def __contains__(self, value: float) -> bool:
        return self.low <= value <= self.high


@dataclass(frozen=True)
class Space:
    """The instances that can be reached from one of the claim's own."""

    ranges: dict[str, Range]
    start: dict[str, float]  # the instance's own values, moved into the ranges
    point: tuple[int, ...] | None  # the shape of one draw, if the law may be swapped
    atoms: Range  # where other laws may lie: within the instance's, if the claim cannot see their range

    def __str__(self) -> str:
        parts = [
            f"{'whole ' * (span.whole and name != names.SIZE)}{name} from {numeral(span.low, 6)} to "
            f"{numeral(span.high, 6)}"
            for name, span in self.ranges.items()
        ]
        return ", ".join(["the law"] * (self.point is not None) + parts)


@dataclass(frozen=True)
class Candidate:
    """A point of a space: its index among the claim's, the parameters, and a law if that is swapped."""

    space: int
    parameters: dict[str, Any]
    law: Finite | None = None

    @property
    def key(self) -> str:
        law = self.law and (self.law.atoms.tolist(), self.law.weights.tolist())
        return repr((self.space, self.parameters, law))


def check_ranges(claim: Claim) -> None:
    """Refuse a `search=` that names no parameter, or gives no range."""
    if isinstance(claim.search, bool):
        return
    if not isinstance(claim.search, Mapping):
        raise UsageError(f"{claim.name}: search= takes True, False or a dict; {ADD_A_RANGE}")
    known = {name for instance in claim.instances for name in settable(claim, instance)}
    known |= {name for name, p in keywords(claim.function).items() if formula.is_number(p.default)}
    for name, ends in claim.search.items():
        if str(name) not in known and claim.instances:
            remedy = suggest(str(name), known)
            if str(name) == names.LAW:
                remedy = "to vary the law, write distribution_free=True"
            raise UsageError(
                f"{claim.name}: search= names {str(name)!r}, which is no parameter of its instances; {remedy}"
            )
        pair = isinstance(ends, Sequence) and len(ends) == 2
        if not (pair and all(formula.is_number(e) and math.isfinite(e) for e in ends) and ends[0] <= ends[1]):
            raise UsageError(
                f"{claim.name}: search= needs two finite numbers (low, high) for {name}, not {ends!r:.60}"
            )


def spaces_of(cases: list[Case], *, any_law: bool, asked: bool) -> list[tuple[Case, Space]] | str:
    """The cases to search from, each with its space; or else the reason that there is none.

    A search that nobody `asked` for needs a law that it can enumerate, or the claim's own invitation.
    """
    claim = cases[0].claim
    if not isinstance(kind_of(claim), Sampled):
        return f"a {claim.kind} claim is checked over the range that it states, and has no other to search"
    if not claim.search:
        return f"the claim has search=False; {ADD_A_RANGE}"
    any_law |= claim.distribution_free
    found = [(case, _space(case, any_law)) for case in cases if not _stands_for_many(case)]
    if not found:
        return "its instances already cover every law on their atoms"
    found = [
        (case, space) for case, space in found if not case.unspecified or claim.constant.name in space.ranges
    ]
    if not found:
        return f"nothing can refute it while {claim.constant} is unspecified; --set {claim.constant}=..."
    invited = asked or any_law or isinstance(claim.search, Mapping)
    found = [
        (case, space)
        for case, space in found
        if space.point is not None
        or (space.ranges and (invited or isinstance(case.values.get(names.LAW), Finite)))
    ]
    if not found:
        swappable = not any_law and cases[0].recipe.instance.law is not None
        hint = ", or vary its law with distribution_free=True or --search-laws" * swappable
        return f"it leaves nothing open to vary; {ADD_A_RANGE}{hint}"
    # An instance that fixes a subject speaks of other code; one whose law can be swapped reaches further.
    found = [
        pair for pair in found if not claim.subjects.keys() & pair[0].recipe.instance.parameters
    ] or found
    return [pair for pair in found if pair[1].point is not None] or found


def reaches(case: Case, parameters: Mapping[str, Any], law: Finite | None, *, any_law: bool) -> bool:
    """Whether a search of the claim, as it is written now, could come to this point."""
    if not isinstance(kind_of(case.claim), Sampled) or _stands_for_many(case):
        return False
    space = _space(case, any_law or case.claim.distribution_free)
    if law is not None and not (
        law.atoms.shape[1:] == space.point and all(atom in space.atoms for atom in law.atoms.flat)
    ):
        return False
    return all(name in space.ranges and value in space.ranges[name] for name, value in parameters.items())


def _stands_for_many(case: Case) -> bool:
    return getattr(case.values.get(names.LAW), "stands_for_many", False)


def _space(case: Case, any_law: bool) -> Space:
    claim, given = case.claim, case.recipe.instance.parameters
    defaults = {name: p.default for name, p in keywords(claim.function).items() if p.default is not p.empty}
    values = defaults | case.values
    ends: dict[str, Any] = {}
    if names.SIZE in given and isinstance(values[names.SIZE], Integral):
        ends[names.SIZE] = SIZES
    if names.LEVEL in given and names.LEVEL in _names_in(claim, claim.probability):
        ends[names.LEVEL] = LEVELS
    if isinstance(claim.search, Mapping):
        known = settable(claim, case.recipe.instance) | defaults.keys()
        ends |= {str(name): pair for name, pair in claim.search.items() if str(name) in known}
    ranges, start = {}, {}
    for name, (low, high) in ends.items():
        if name not in case.recipe.settings:
            own = values[name] if formula.is_number(values.get(name)) else high
            whole = isinstance(own, Integral) and low == int(low) and high == int(high)
            ranges[name] = (
                Range(int(low), int(high), True) if whole else Range(float(low), float(high), False)
            )
            start[name] = (int if whole else float)(min(max(own, low), high))
    used = _names_used(claim)
    point, atoms = _point(case, used, any_law), Range(-math.inf, math.inf, False)
    if point is not None and not used & {names.LAW, *names.LAW_CONSTANTS}:
        atoms = Range(values["low"], values["high"], False)
    return Space(ranges, start, point, atoms)


def _point(case: Case, used: set[str], any_law: bool) -> tuple[int, ...] | None:
    """A claim that uses nothing of its law may have that law's constants built in, so it keeps its law."""
    law = case.recipe.instance.law
    if law is None or law is not case.values[names.LAW] or names.SAMPLE not in used:
        return None
    with evaluating(case.title):
        point = np.shape(law.draw(np.random.default_rng(0), (1, 1)))[2:]
    of_law, claim = {names.LAW, *names.LAW_CONSTANTS}, case.claim
    pinned = any(symbol.name in of_law and not _names_in(claim, symbol) & of_law for symbol in claim.where)
    return point if any_law or (not point and used & of_law and not pinned) else None


def _names_in(claim: Claim, expression: Any) -> set[str]:
    return set() if expression is None else set(formula.names(formula.expand(expression, claim.where)))


def _names_used(claim: Claim) -> set[str]:
    parts = (
        claim.quantity,
        claim.bound,
        claim.probability,
        *claim.where.values(),
        *claim.assumptions.values(),
    )
    return {
        name
        for part in (*parts, claim.function)
        if part is not None
        for name in (formula.names(part) if hasattr(part, "free_symbols") else keywords(part))
    }
