"""Candidates that are easier to check on paper than a given one, the boldest change first."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from rvtheory._engine.search.moves import with_short_weights
from rvtheory._engine.search.space import Candidate, Range, Space
from rvtheory._model.laws import Finite
from rvtheory._model.names import LEVEL, SIZE

ROUND = (0.5, 0.25, 0.1, 0.05, 0.01, 0.001)


def fair_coins(candidate: Candidate, space: Space) -> Iterator[Candidate]:
    """One or two fair coins, with a round parameter: where single changes often cannot lead."""
    parameters = candidate.parameters
    if candidate.law is None or not _admits(space, [0, 1]) or SIZE not in parameters:
        return
    changes = [
        {name: value}
        for name, span in space.ranges.items()
        for value in ROUND
        if not span.whole and value in span
    ]
    for n in (n for n in (1, 2) if space.ranges[SIZE].low <= n <= parameters[SIZE]):
        for change in changes or [{}]:
            yield Candidate(candidate.space, parameters | change | {SIZE: n}, Finite([0, 1]))


def simplifications(candidate: Candidate, space: Space) -> Iterator[Candidate]:
    law, parameters = candidate.law, candidate.parameters
    rare = float(f"{1 - law.weights.max():.9g}") if law is not None else 0

    def moved(name: str, value: float, *masses: float) -> Iterator[Candidate]:
        """With the law as it is, and then with each of these masses on its outliers."""
        changed = replace(candidate, parameters=parameters | {name: value})
        yield changed
        if law is not None and rare:
            yield from (replace(changed, law=_with_outliers(law, float(f"{p:.2g}"))) for p in masses)

    if law is not None:
        yield from (replace(candidate, law=plainer) for plainer in _plainer(law, rare, space))
    # A larger δ admits a smaller n, but the failure may survive only if outliers become likelier too.
    for level in ROUND if LEVEL in parameters else ():
        if parameters[LEVEL] < level and level in space.ranges[LEVEL]:
            masses = rare * level / parameters[LEVEL], 1.25 * level / parameters.get(SIZE, 1)
            yield from moved(LEVEL, level, *masses)
    for name, value in parameters.items():
        for option in _shorter(value, space.ranges[name]):  # a smaller n is also tried with as many outliers
            yield from moved(name, option, *([rare * value / option] if name == SIZE and option else []))
    if law is not None and rare:
        yield from (
            replace(candidate, law=_with_outliers(law, p)) for p in _shorter(rare, Range(0, 0.5, False))
        )


def _plainer(law: Finite, rare: float, space: Space) -> Iterator[Finite]:
    count = len(law.atoms)
    for keep in ([0, 1], [-2, -1], [0, -1]) if count > 2 else ():
        pair = with_short_weights(law.atoms[keep], law.weights[keep])
        yield from (pair, _with_outliers(pair, rare))
    plain = {2: [0.0, 1.0], 3: [-1.0, 0.0, 1.0]}.get(count)
    if plain and _admits(space, plain) and law.atoms.tolist() != plain:
        yield Finite(plain, law.weights)


def _admits(space: Space, atoms: list[float]) -> bool:
    return space.point == () and all(atom in space.atoms for atom in atoms)


def _with_outliers(law: Finite, p: float) -> Finite:
    """The law with mass p, at most 1/2, shared among all but its heaviest atom."""
    light, p = np.arange(len(law.atoms)) != np.argmax(law.weights), min(p, 0.5)
    return Finite(law.atoms, np.where(light, p / light.sum(), 1 - p))


def _shorter(value: float, span: Range) -> list[float]:
    """Whole numbers that are smaller than `value`, or others that are shorter to write."""
    if span.whole:
        whole = {span.low, 1, 2, 3, 5, 10, 20, 50, 100, value // 2, round(value, -1), value - 1}
        return sorted(option for option in whole if option in span and abs(option) < abs(value))

    def length(number: float) -> int:
        return len(np.format_float_positional(number))

    options = dict.fromkeys([*ROUND, float(f"{value:.1g}"), float(f"{value:.2g}")])
    return [option for option in options if length(option) < length(value) and option in span]
