"""The moves for a goal, in the order in which they are tried."""

import contextlib
import itertools
from collections.abc import Callable, Iterator

from rvtheory._certificates.terms import Undecided
from rvtheory._prover import algebraic, analytic
from rvtheory._prover.plans import Move, Plan, Scene, guarded
from rvtheory._prover.polynomials import bases, linear

# Moves that may need a factor or a denominator that factoring takes away.
_BESIDE_FACTORS = (algebraic.less_a_fact, analytic.contacts, analytic.inductions, analytic.estimates)
PAUSE = Plan("", ())  # the moves after it wait for a search at least as deep as its cost


def moves_for(scene: Scene) -> Iterator[Move]:
    kinds: list[Callable[[Scene], Iterator[Move]]]
    if scene.relation == "!=":
        kinds = [algebraic.signs_apart]
    elif scene.relation == "==":
        kinds = [analytic.term_by_term, algebraic.less_a_fact, analytic.inductions, algebraic.signs_apart]
        kinds += [analytic.contacts]
    else:
        kinds = [algebraic.whole_numbers, analytic.term_by_term, analytic.logarithms, algebraic.roots]
        kinds += [analytic.inductions, analytic.estimates, analytic.concavity]
        kinds += [algebraic.about_bounds, algebraic.quadratics, algebraic.less_a_fact, analytic.exponentials]
        kinds += [analytic.contacts, analytic.case_splits]
    totals = [base for base in scene.bases if base.op == "sum" and "call" not in base.key]
    summed = scene.relation != "!=" and bool(totals) and all(linear(scene.term, total) for total in totals)
    if summed:  # rearranging would only bury the sum, so it is dealt with first
        assumed = any(total in bases(fact.term) for total in totals for fact in scene.facts)
        first = [algebraic.less_a_fact] if assumed else [analytic.inductions, analytic.estimates]
        for early in (analytic.term_by_term, *first):
            yield from guarded(early(scene))
            kinds = [other for other in kinds if other is not early]
        yield 3, PAUSE
    with contextlib.suppress(Undecided):
        if plan := algebraic.factored(scene):
            if any(base.op == "add" and "exp" in base.key for base in scene.bases):
                yield from analytic.contacts(scene)  # clearing such a denominator would bury the contact
            yield 0, plan
            kinds = [kind for kind in kinds if kind in _BESIDE_FACTORS]
    dearer = scene.relation in (">", ">=") and any(node.op == "floor" for node in scene.nodes)
    if dearer and algebraic.whole_numbers in kinds:
        if whole := list(algebraic.whole_numbers(scene)):
            yield from whole
            return
        yield from guarded(itertools.chain(analytic.relaxed(scene), analytic.floor_cuts(scene)))
    if dearer:
        yield 2, PAUSE
    for kind in kinds:
        if kind in (algebraic.about_bounds, algebraic.less_a_fact):
            yield 1 + 2 * dearer, PAUSE
        yield from ((cost + 2 * dearer, plan) for cost, plan in guarded(kind(scene)))
