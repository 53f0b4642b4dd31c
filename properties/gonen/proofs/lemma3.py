"""Lemma 3, by way of its sharp form, in any dimension and for any convex W, rank and tie-break."""

from typing import Any

import sympy as sp

import rvtheory as rv
from rvtheory.properties.gonen.lemma3 import lemma3
from rvtheory.properties.gonen.lemma3_sharp import sharp
from rvtheory.properties.gonen.proofs import premises
from rvtheory.properties.gonen.proofs.erm import K, Sample

__all__: list[str] = []

n, r, kappa = sp.symbols("n r condition_number")
NUMBERS = {"n": "count", "K": "nonnegative", "r": "nonnegative"}


class Stability:
    """Δᵢ = `rise`, and the leverage h = ⟨xᵢ, yᵢ⟩ with yᵢ = A⁺xᵢ, where A = Σxⱼxⱼᵀ."""

    def __init__(self, sample: Sample, fit: Any, without: Any, reads: Any = ()) -> None:
        p, i, x, dot = sample.p, sample.i, sample.x, sample.p.dot
        self.p, self.sample, self.fit, self.without = p, sample, fit, without
        slack = premises.lipschitz(sample.pull(sample.u, sample.j), K, sample.alpha)
        self.lipschitz = p.assume("A1: the slope is at most ρ = √(Kα)", slack >= 0, checked_by=premises.fits)
        self.optimal = sample.assume_optimal(fit, sample.v)
        self.optimal_without = sample.assume_optimal(without, sample.v, i)
        self.y = y = p.function("solved", i, sort="vector", reads=reads)(i)
        through = sample.total(lambda j: dot(x(j), y) * dot(x(j), sample.y))
        self.solves = p.assume("solved(i) is A⁺xᵢ", sp.Eq(through, dot(x(i), sample.y)))
        self.h, self.rise = dot(x(i), y), sample.loss(without, i) - sample.loss(fit, i)
        others = p.add_up(p.square(dot(x(sample.j), y)), sample.j, without=i)
        self.leverage = p.show(self.h**2 <= self.h, others - self.solves.at(y=y))

    def pointwise(self) -> rv.Fact:
        p, sample, h, y, fit, without = self.p, self.sample, self.h, self.y, self.fit, self.without
        i, j, x, alpha, dot = sample.i, sample.j, sample.x, sample.alpha, p.dot
        move, pull = without - fit, sample.pull(without, i)
        t, N = dot(x(i), move), sample.total(lambda j: dot(x(j), move) ** 2)
        lower = p.show(
            self.rise >= alpha * N - alpha * t**2 / 2,
            sample.growth(fit, self.optimal, without) + sample.growth(without, self.optimal_without, fit, i),
        ).called("Both fits are optimal, so Δᵢ is at least what all the predictions move")
        upper = p.show(self.rise <= pull * t - alpha * t**2 / 2, sample.convex.at(u=without, v=fit, j=i))
        upper.called("Δᵢ is at most what its own prediction moves")
        ratio = pull / alpha
        norm = p.show(
            N - 2 * ratio * t + ratio**2 * h >= 0,
            p.add_up(p.square(dot(x(j), move - ratio * y)), j)
            + 2 * ratio * self.solves.at(y=move)
            - ratio**2 * self.solves.at(y=y),
        )
        ends = [p.show(end, given=[self.leverage]) for end in (h >= 0, h <= 1)]
        ends[1].called("A leverage lies in [0, 1]")
        return p.show(
            self.rise <= K * h * (1 - h / 2),
            (2 - h) * upper
            + (1 - h) * (lower + alpha * norm)
            + alpha * p.square(t - ratio * h) / 2
            + h * (1 - h / 2) / alpha * self.lipschitz.at(u=without, j=i),
            given=ends,
        ).called("Δᵢ ≤ K hᵢ(1 − hᵢ/2)")


def _sharp(p: rv.Derivation) -> tuple[Stability, rv.Fact, rv.Fact]:
    """On one sample: that the leverages add up to the rank, and the sharp form."""
    sample = Sample(p, n, random=False)
    i, W = sample.i, sample.W
    fits = Stability(sample, p.function("fit", sort=W), p.function("fit_without", i, sort=W)(i))
    trace = p.assume("r is the rank of A, and so the trace of A⁺A", sp.Eq(p.sum(fits.h, i), r))
    spread = p.add_up(p.square(fits.h - r / n), i)
    fact = p.show(
        p.sum(fits.rise, i) / n <= K * (r / n) * (1 - r / (2 * n)),
        (p.add_up(fits.pointwise(), i) + K * spread / 2 - K * (1 - r / n) * trace) / n,
    )
    return fits, trace, fact.called("The sharp form: Δ ≤ K(r/n)(1 − r/2n)")


@rv.derivation(of=sharp, numbers=NUMBERS, steps=[premises.fits])
def sharp_proof(p: rv.Derivation) -> Any:
    """The sharp form of Lemma 3 holds on every sample."""
    fits, _, fact = _sharp(p)
    return p.conclude(fact, average_stability=p.sum(fits.rise, fits.sample.i) / n)


@rv.derivation(of=lemma3, numbers=NUMBERS, steps=[premises.fits])
def proof(p: rv.Derivation) -> Any:
    """Lemma 3 holds on every sample, as its sharp form does."""
    fits, trace, fact = _sharp(p)
    i, x, least = fits.sample.i, fits.sample.x(fits.sample.i), p.function("least", sort="positive")
    eigenvalue = p.assume("no eigenvalue of C but 0 is below `least`", fits.h >= n * least * p.dot(fits.y))
    condition = p.assume("κ is the trace of C over `least`", sp.Eq(kappa * least, p.sum(p.dot(x), i) / n))
    each = p.show(n * least * fits.h <= p.dot(x), p.square(x - n * least * fits.y) + n * least * eigenvalue)
    rank = p.show(r <= kappa, p.add_up(each, i) / (n * least) + trace + condition / least).called("r ≤ κ")
    stability = p.sum(fits.rise, i) / n
    fact = p.show(stability <= 2 * K * kappa / n, fact + 2 * K / n * rank)
    return p.conclude(fact, average_stability=stability)
