"""Linear consequences, each product of bases counting as one unknown, by Fourier–Motzkin elimination."""

from collections.abc import Iterator
from fractions import Fraction
from typing import NamedTuple

from rvtheory._certificates.algebra import Monomial, Polynomial, expand, gather, normal, plus, scaled
from rvtheory._certificates.terms import Term, add
from rvtheory._prover.algebraic import Known, known, short_bound
from rvtheory._prover.plans import Move, Scene, by_form

MAX_ROWS = 150


class _Row(NamedTuple):
    """A combination of the sources, with these weights, that is not negative; or is positive, if strict."""

    p: Polynomial
    strict: bool
    weights: dict[int, Fraction]


def _sources(scene: Scene) -> list[Known]:
    sources = [source for source in known(scene, everything=True) if not source.lemmas]
    sources += [source._replace(term=normal(-source.term)) for source in sources if source.relation == "=="]
    for monomial in sorted(
        {m for term in (scene.term, *(s.term for s in sources)) for m in expand(term) if m}
    ):
        y = gather({monomial: Fraction(1)})
        for side in (1, -1):
            if (end := short_bound(scene, y, side)) is not None:
                gap = normal(side * (y - end))
                sources.append(Known(gap, ">=" if 0 in scene.context.signs(gap) else ">"))
    return sources


def _pivot(rows: list[_Row]) -> tuple[int, Monomial] | None:
    """The unknown whose elimination makes the fewest new rows, and their number."""
    counts: dict[Monomial, list[int]] = {}
    for row in rows:
        for monomial, c in row.p.items():
            counts.setdefault(monomial, [0, 0])[c > 0] += 1
    return min(
        ((below * above, monomial) for monomial, (below, above) in counts.items() if monomial), default=None
    )


def _contradiction(rows: list[_Row]) -> dict[int, Fraction] | None:
    """Weights that turn the rows into a false statement about a number. Row 0 takes part."""
    while (
        (pivot := _pivot(rows)) and pivot[0] + len(rows) < MAX_ROWS and any(0 in row.weights for row in rows)
    ):
        unknown = pivot[1]
        above, below = ([row for row in rows if side * row.p.get(unknown, 0) > 0] for side in (1, -1))
        kept = {(tuple(sorted(row.p.items())), row.strict): row for row in rows if unknown not in row.p}
        for a in above:
            for b in below:
                k = -a.p[unknown] / b.p[unknown]
                weights = {j: a.weights.get(j, 0) + k * b.weights.get(j, 0) for j in a.weights | b.weights}
                row = _Row(plus([a.p, scaled(b.p, k)]), a.strict or b.strict, weights)
                if any(row.p):
                    kept.setdefault((tuple(sorted(row.p.items())), row.strict), row)
                elif 0 in weights and (row.p.get((), 0) < 0 or (row.strict and not row.p)):
                    return weights
        rows = list(kept.values())
    return None


def linear_combination(scene: Scene) -> Iterator[Move]:
    sources = _sources(scene)
    rows = [_Row(scaled(expand(scene.term), -1), scene.relation == ">=", {0: Fraction(1)})]
    rows += [_Row(expand(s.term), s.relation == ">", {j: Fraction(1)}) for j, s in enumerate(sources, 1)]
    if weights := _contradiction(rows):
        used = [(weight / weights[0], sources[j - 1]) for j, weight in sorted(weights.items()) if j]
        total: Term = add(weight * source.term for weight, source in used)
        yield 0, by_form(total + normal(scene.term - total), laws=[law for _, s in used for law in s.laws])
