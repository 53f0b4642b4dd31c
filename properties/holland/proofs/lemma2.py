"""Lemma 2: one good candidate among k is enough, if all k are validated well."""

from typing import Any

import sympy as sp

import rvtheory as rv
from rvtheory.properties.holland.formulas import c, delta, k, n, sigma
from rvtheory.properties.holland.lemma2 import epsilon, epsilon_longer, lemma2
from rvtheory.properties.holland.proofs.selection_premises import selection
from rvtheory.properties.holland.proofs.sgd import Risk, any_risk

__all__: list[str] = []


def assume_bound3(p: rv.Derivation, risk: Risk, valid: Any, holdout: Any, radius: Any, level: Any) -> rv.Fact:
    close = sp.Abs(valid(risk.u) - risk.R(risk.u)) <= radius
    return p.assume(
        "Valid meets bound (3)", close, over=holdout, probability=level, checked_by="holland.bound3"
    )


def select(
    p: rv.Derivation,
    risk: Risk,
    j: Any,
    candidate: Any,
    valid: Any,
    *,
    reads: Any,
    good: rv.Fact,
    close: rv.Fact,
) -> tuple[Any, Any]:
    """The chosen candidate's excess risk, and facts that add up to a bound on it.

    `good` bounds the excess risk of candidate j, and `close` the error of valid(u).
    """
    star = p.function("star", sort=j, reads=reads)
    chosen = p.assume(
        "the chosen candidate has the least score",
        valid(candidate(star)) <= valid(candidate(j)),
        checked_by=selection,
    )
    luck, lucky = p.some(good, j, "luck")
    lucky.called("Some candidate is good, except with probability e⁻ᵏ")
    scores = p.union(close.at(u=candidate(j)), j).called("All k scores are close to their risks at once")
    return risk.excess(candidate(star)), lucky + chosen.at(j=luck) + scores.at(j=star) + scores.at(j=luck)


@rv.derivation(
    of=lemma2,
    numbers={"n": "count", "k": "count", "delta": "probability", "sigma": "nonnegative"},
    note="For any learner and validator. A draw of `block` is its rows and its learner's own randomness.",
    steps=[selection, "holland.bound3"],
)
def proof(p: rv.Derivation) -> Any:
    """Lemma 2 holds for every k, n, δ and distribution, if a longer block does no harm."""
    risk, j, level = any_risk(p), p.index("j", k), p.variable("level", "probability")
    block, holdout = p.source("block", j, sort="vector"), p.source("holdout", p.index("i", n), sort="vector")
    candidate = p.function(
        "candidate",
        j,
        sort=risk.W,
        reads=block[j],
        text="each candidate has seen its own block, and nothing else",
        checked_by=selection,
    )
    valid, error = p.function("Valid", risk.u, reads=holdout), p.function("error", j)
    excess = risk.excess(candidate(j))
    learns = p.assume("the learner's guarantee", excess <= error(j) / level, over=block[j], probability=level)
    sized = p.assume(
        "a block has ⌊n/k⌋ rows or more, and more than ⌈n/k⌉ do no harm",
        error(j) <= sp.Max(epsilon, epsilon_longer),
        checked_by=selection,
    )
    good = p.show(excess <= sp.E * epsilon, learns.at(level=1 / sp.E) + sp.E * sized)
    good.called("A candidate is within e·ε, except with probability 1/e")
    radius = c * sigma * sp.sqrt((1 + sp.log(1 / delta)) / n)
    close = assume_bound3(p, risk, valid, holdout, radius, delta)
    chosen, parts = select(p, risk, j, candidate, valid, reads=[block, holdout], good=good, close=close)
    return p.conclude(p.show(chosen <= 2 * radius + sp.E * epsilon, parts), excess=chosen)
