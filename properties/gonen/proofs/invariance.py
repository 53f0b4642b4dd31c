"""Theorem 1: a change of coordinates moves no prediction of any fit, in any dimension."""

from typing import Any

import sympy as sp

import rvtheory as rv
from rvtheory.properties.gonen.invariance import allowed, invariance
from rvtheory.properties.gonen.proofs import premises
from rvtheory.properties.gonen.proofs.erm import Sample

__all__: list[str] = []

n = sp.Symbol("n")
NEW = " in the new coordinates"


class Coordinates:
    """The features become T(x) and the set becomes V = T⁻ᵀW. `push` and `back` map W and V to each other."""

    def __init__(self, sample: Sample) -> None:
        p, u, y, dot = sample.p, sample.u, sample.y, sample.p.dot
        self.p, self.sample, self.V = p, sample, p.set("V")
        self.w, self.T = w, T = p.variable("w", self.V), p.function("T", y, sort="vector")
        self.push, self.back = p.function("push", u, sort=self.V), p.function("back", w, sort=sample.W)
        checked: dict[str, Any] = {"checked_by": premises.coordinates}
        self.pushed = p.assume("V contains T⁻ᵀW", sp.Eq(dot(T(y), self.push(u)), dot(y, u)), **checked)
        self.brought = p.assume("W contains TᵀV", sp.Eq(dot(T(y), w), dot(y, self.back(w))), **checked)

    def x(self, j: Any) -> Any:
        return self.T(self.sample.x(j))

    def same(
        self, function: Any, j: Any, new: Any, old: Any = None, unmoved: rv.Fact | None = None
    ) -> rv.Fact:
        """A function of point j's prediction is the same at `new` as at back(new), or at `old` if unmoved."""
        p, x = self.p, self.sample.x(j)
        equal = self.brought.at(y=x, w=new)
        if unmoved is not None:
            equal = p.show(sp.Eq(p.dot(self.x(j), new), p.dot(x, old)), equal + unmoved)
        return p.rewrite(function(self.sample.z(j), p.dot(self.x(j), new)), equal)

    def agree(self, old: Any, new: Any, without: Any = None) -> rv.Fact:
        """The two fits predict alike on the points that they were fitted to."""
        p, sample, back = self.p, self.sample, self.back(new)
        j, v, x, dot = sample.j, sample.v, sample.x, p.dot
        optimal = sample.assume_optimal(old, v, without)
        optimal_new = sample.assume_optimal(new, self.w, without, self.x, NEW)
        slope, change = sample.slope(sample.z(j), dot(self.x(j), new)), dot(x(j), v - back)
        term = p.show(
            sp.Eq(sample.pull(back, j) * change, slope * dot(self.x(j), self.push(v) - new)),
            slope * (self.brought.at(y=x(j), w=new) - self.pushed.at(y=x(j), u=v))
            - change * self.same(sample.slope, j, new),
        )
        optimal_back = p.show(
            sample.total(lambda j: sample.pull(back, j) * dot(x(j), v - back), without) >= 0,
            optimal_new.at(w=self.push(v)) + p.add_up(term, j, without=without),
        )
        both = sample.growth(old, optimal, back, without) + sample.growth(back, optimal_back, old, without)
        return p.show(sample.total(lambda j: dot(x(j), back - old) ** 2, without) <= 0, both / sample.alpha)


def _tie(change: Coordinates, old: Any, new: Any, agree: rv.Fact) -> rv.Fact:
    """Among minimisers, which predict alike on the points kept, the least Σ⟨row, w⟩² is the same in both."""
    p, sample, T, w, back, push = (
        change.p,
        change.sample,
        change.T,
        change.w,
        change.back(new),
        change.push(old),
    )
    i, j, v, x, dot = sample.i, sample.j, sample.v, sample.x, p.dot
    k = p.index("k", p.function("rows", sort="count"))
    row, span = p.function("row", k, sort="vector")(k), p.function("span", sort="positive")
    spans = p.assume(
        "the rows span the features", dot(x(i), sample.y) ** 2 <= span * p.sum(dot(row, sample.y) ** 2, k)
    )
    text, checked = "ties go to the least Σ⟨row, w⟩²", "gonen.erm.optimality"
    with p.case(sample.total(lambda j: dot(x(j), v - old) ** 2, i) <= 0):
        shortest = p.assume(text, p.sum(dot(row, old) * dot(row, v - old), k) >= 0, checked_by=checked)
    with p.case(sample.total(lambda j: dot(change.x(j), w - new) ** 2, i) <= 0):
        turned = p.sum(dot(T(row), new) * dot(T(row), w - new), k)
        shortest_new = p.assume(text + NEW, turned >= 0, checked_by=checked)

    def moved(y: Any) -> Any:
        return change.pushed.at(y=y, u=old) - change.brought.at(y=y, w=new)

    before, after = dot(x(j), old - back), dot(change.x(j), push - new)
    squares = p.add_up(p.show(sp.Eq(after**2, before**2), (after + before) * moved(x(j))), j, without=i)
    agree_new = p.show(sample.total(lambda j: dot(change.x(j), push - new) ** 2, i) <= 0, agree - squares)
    term = p.show(
        sp.Eq(dot(T(row), new) * dot(T(row), push - new), dot(row, back) * dot(row, old - back)),
        dot(T(row), new) * moved(row) + dot(row, old - back) * change.brought.at(y=row, w=new),
    )
    both = shortest.at(agree, v=back) + shortest_new.at(agree_new, w=push) - p.add_up(term, k)
    return p.show(dot(x(i), back - old) ** 2 <= 0, spans.at(y=back - old) + span * both)


@rv.derivation(
    of=invariance,
    numbers={"n": "count", "allowed": "nonnegative"},
    note="For ERM and any invertible T, such as P^(−1/2). It is exact: `allowed` may be 0.",
    steps=[premises.fits, premises.coordinates, "gonen.erm.optimality"],
)
def proof(p: rv.Derivation) -> Any:
    """The average stability of ERM is the same in all coordinates, in every dimension and at every rank."""
    sample = Sample(p, n, random=False)
    change, i, j, dot = Coordinates(sample), sample.i, sample.j, p.dot
    fit, without = p.function("fit", sort=sample.W), p.function("fit_without", i, sort=sample.W)(i)
    new_fit, new_without = (
        p.function("new_fit", sort=change.V),
        p.function("new_without", i, sort=change.V)(i),
    )

    others = p.add_up(p.square(dot(sample.x(j), change.back(new_fit) - fit)), j, without=i)
    whole = p.show(
        dot(sample.x(i), change.back(new_fit) - fit) ** 2 <= 0, change.agree(fit, new_fit) + others
    )
    whole.called("The fits to the whole sample predict alike")
    kept = change.agree(without, new_without, i).called("The fits without point i predict alike on the rest")
    left_out = _tie(change, without, new_without, kept).called(
        "The tie-break makes them agree on point i too"
    )

    with p.case(sample.a**2 <= 0):
        zero = p.show(sp.Eq(sample.a, 0))

    def same_loss(old: Any, new: Any, square: rv.Fact) -> rv.Fact:
        unmoved = zero.at(square, a=dot(sample.x(i), change.back(new) - old))
        return change.same(sample.phi, i, new, old, unmoved)

    def new_loss(w: Any) -> Any:
        return sample.phi(sample.z(i), dot(change.x(i), w))

    rise, new_rise = sample.loss(without, i) - sample.loss(fit, i), new_loss(new_without) - new_loss(new_fit)
    each = p.show(
        sp.Eq(new_rise, rise), same_loss(without, new_without, left_out) - same_loss(fit, new_fit, whole)
    )
    before, after = p.sum(rise, i) / n, p.sum(new_rise, i) / n
    equal = p.show(sp.Eq(after, before), p.add_up(each, i) / n).called("Δ is the same in both coordinates")
    fact = p.show(sp.Abs(before - after) <= allowed, given=[equal])
    return p.conclude(fact, average_stability=before, preconditioned_stability=after)
