"""Corollary 1: stability on n + 1 points bounds the expected excess risk of ERM on n."""

from typing import Any

import sympy as sp

import rvtheory as rv
from rvtheory.properties.gonen.corollaries import corollary1
from rvtheory.properties.gonen.proofs import premises
from rvtheory.properties.gonen.proofs.erm import K, Sample
from rvtheory.properties.gonen.proofs.lemma3 import Stability

__all__: list[str] = []

n, d = sp.symbols("n d")


@rv.derivation(of=corollary1, numbers={"n": "count", "d": "count", "K": "nonnegative"}, steps=[premises.fits])
def proof(p: rv.Derivation) -> Any:
    """Corollary 1 holds for every n, d and distribution, if ties are broken without the point left out."""
    sample = Sample(p, n + 1, random=True)
    i, j, u, z, W, alpha, loss = sample.i, sample.j, sample.u, sample.z, sample.W, sample.alpha, sample.loss
    text = "the fit without point i is the learner's output on the other n"
    without = p.function("fit_without", i, sort=W, reads=z.without(i), text=text, checked_by=premises.fits)
    fit, best, R = p.function("fit", sort=W, reads=z), p.function("best", sort=W), p.function("R", u)
    risk = p.assume("R is the mean loss", sp.Eq(loss(u, i), R(u)), over=z[i])
    least = p.assume("R is least at best", R(u) >= R(best))
    fits = Stability(sample, fit, without(i), reads=z)
    rank = p.assume("the trace of A⁺A is a rank, so at most d", p.sum(fits.h, i) <= d)

    each = p.show(fits.rise <= K * fits.h, fits.pointwise())
    stable = p.show(p.sum(fits.rise, i) <= K * d, p.add_up(each, i) + K * rank).called("ΣΔᵢ ≤ Kd")
    moves = p.add_up(p.square(p.dot(sample.x(j), best - fit)), j)
    minimal = p.show(
        p.sum(loss(fit, j) - loss(best, j), j) <= 0,
        sample.growth(fit, fits.optimal, best) + alpha * moves / 2,
    ).called("On the sample, the fit does no worse than best")

    excess, regret = R(without(i)) - R(best), loss(without(i), i) - loss(best, i)
    pull, t = sample.pull(without(i), i), p.dot(sample.x(i), best - without(i))
    nonnegative = least.at(u=without(i))
    bounded = p.show(
        regret - excess <= K / 2,
        sample.convex.at(u=without(i), v=best, j=i)
        + (p.square(pull + alpha * t) + fits.lipschitz.at(u=without(i), j=i)) / (2 * alpha)
        + nonnegative,
    )
    fresh = p.tower(p.show(excess <= regret, risk.at(u=without(i)) - risk.at(u=best)), bounded)
    fresh.called("Point i is fresh to the fit without it, so its loss there has the true risk as its mean")
    total = p.show(p.sum(excess, i) <= K * d, p.add_up(fresh, i) + stable + minimal)
    last = p.exchange(total, nonnegative, i, n).called("The mean excess risk is at most Kd/(n + 1)")
    value = R(without(n)) - R(best)
    return p.conclude(p.show(value <= 2 * K * d / (n + 1), last / (n + 1)), value=value)
