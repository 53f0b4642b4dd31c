"""Algorithm 2 meets bound (3) with c = 2: Catoni's argument."""

from typing import Any, NamedTuple

import sympy as sp

import rvtheory as rv
from rvtheory.properties.holland.bound3 import CATONI, bound3
from rvtheory.properties.holland.formulas import delta, n, sigma
from rvtheory.properties.holland.proofs import validator_premises as premises
from rvtheory.properties.holland.proofs.influence import Influence, a, b, influence

__all__: list[str] = []


class Sample(NamedTuple):
    """`x` is a function of the `draw` at the index i < size, and `estimate` is Algorithm 2's output."""

    x: Any
    draw: Any
    i: Any
    size: Any
    mean: Any
    estimate: Any


class Catoni:
    """Algorithm 2 at a `level`. The claim assumes 4 ln(2/level) points, and the sample may have `more`."""

    def __init__(
        self, p: rv.Derivation, sample: Sample, psi: Influence, level: Any, more: list[rv.Fact]
    ) -> None:
        self.p, self.sample, self.psi, self.level, self.more = p, sample, psi, level, more
        x, draw, _, size, mean, _ = sample
        self.centred = p.assume("the mean of a loss", sp.Eq(x, mean), over=draw)
        self.spread = p.assume("a loss has variance σ²", (x - mean) ** 2 <= sigma**2, over=draw)
        self.ell = ell = p.let("ell", sp.log(2 / level), "positive")
        spare = p.let("spare", size - 2 * ell, "positive", given=[p.definition(ell), *more])
        self.q = q = p.let("q", premises.deviation(spare, sigma, ell), "nonnegative")
        self.s = s = p.let("s", premises.scale(size, sigma, ell, q), "nonnegative")
        self.q_squared = p.show(
            sp.Eq(q**2 * (size - 2 * ell), 2 * sigma**2 * ell),
            -(q**2) * p.definition(spare),
            given=[p.definition(q)],
        )
        self.s_squared = p.show(sp.Eq(2 * ell * s**2, size * (sigma**2 + q**2)), given=[p.definition(s)])

    def within(self, points: Any) -> rv.Fact:
        """Bound (3), with `points` in its radius."""
        p, q, ell, error = self.p, self.q, self.ell, sp.Abs(self.sample.estimate - self.sample.mean)
        with p.case(self.s > 0):
            spread_out = p.allow(
                p.show(error <= q, given=self._tails()), self.level, given=[p.definition(ell)]
            )
        with p.case(self.s <= 0):
            constant = p.show(error <= q, self._constant()).called("At σ = 0, the estimate is the mean")
        close = p.cases(self.s > 0, spread_out, constant).called("The estimate is within q of the mean")
        enough = sum((2 * fact for fact in self.more), -4 * p.definition(ell))
        room = p.show(2 * (self.sample.size - 2 * ell) >= points, enough)
        square = p.show(q**2 * points <= 4 * sigma**2 * ell, q**2 * room - 2 * self.q_squared)
        radius = 2 * sigma * sp.sqrt((1 + sp.log(1 / self.level)) / points)
        short = p.show(q <= radius, given=[square, p.definition(ell)]).called(
            "With enough points, q is within c = 2"
        )
        return p.show(error <= radius, close + short).called("Bound (3) holds for Algorithm 2")

    def _tails(self) -> list[rv.Fact]:
        p, q, s, ell, (psi, within, rising, checked_by) = self.p, self.q, self.s, self.ell, self.psi
        x, _, i, size, mean, estimate = self.sample
        root = sp.Eq(p.sum(psi((x - estimate) / s), i), 0)
        root = p.assume("the estimate is a root of the score", root, checked_by=checked_by)
        squares = p.show(
            sp.Eq((size * q) ** 2, (2 * ell * s) ** 2), size * self.q_squared - 2 * ell * self.s_squared
        )
        ratio = p.divide(sp.Eq(size * q, 2 * ell * s), squares, p.show(size * q + 2 * ell * s > 0))
        tuned = ratio / (size * s) + self.s_squared / (2 * size * s**2)
        together = (psi(b) - psi(a)) * (b - a) >= 0
        with p.case(a <= b):
            forwards = p.show(together, (b - a) * rising)
        with p.case(a > b):
            backwards = p.show(together, (a - b) * rising.at(a=b, b=a))
        monotone, tails = p.cases(a <= b, forwards, backwards), []
        exponential = p.show(1 + a <= sp.exp(a))
        for side, word in ((1, "above"), (-1, "below")):
            y, gap = (x - mean - side * q) / s, mean + side * q - estimate
            envelope = p.show(sp.exp(side * psi(a)) <= 1 + side * a + a**2 / 2, given=[within[side]])
            moment = p.show(
                sp.exp(side * psi(y)) <= sp.exp(-ell / size),
                envelope.at(a=y)
                + self.spread / (2 * s**2)
                - side * (s - q) / s**2 * self.centred
                + tuned
                + exponential.at(a=-ell / size),
            )
            score = p.chernoff(moment, side * psi(y), i, sp.exp(-ell))
            falls = p.add_up(monotone.at(a=y, b=(x - estimate) / s), i)
            product = p.show(-p.sum(psi(y), i) * gap >= 0, s * falls - gap * root)
            tail = p.divide(side * gap >= 0, product, score)
            tails.append(
                tail.called(f"The root is over q {word} the mean with a chance of half the level at most")
            )
        return tails

    def _constant(self) -> rv.Fact:
        p, (x, _, i, size, mean, estimate) = self.p, self.sample
        inside = p.assume(
            "at scale 0, the estimate is no further from any number than the sample is",
            premises.inside(lambda term: p.sum(term, i), x, estimate, a) >= 0,
            checked_by=self.psi.checked_by,
        )
        exact = p.show(sigma**2 <= 0, self.s_squared / size, given=[p.show(sp.Eq(self.s, 0))])
        each = p.union(p.markov(self.spread, p.square(x - mean), self.level / size), i)
        square = p.show(
            (estimate - mean) ** 2 <= 0, inside.at(a=mean) + p.add_up(each, i) + size**2 / self.level * exact
        )
        small = p.variable("small", "positive")
        parabola = p.show(abs(a) <= small + a**2 / (4 * small), p.square(abs(a) - 2 * small) / (4 * small))
        return p.limit(
            p.show(abs(estimate - mean) <= small, parabola.at(a=estimate - mean) + square / (4 * small)),
            small,
        )


@rv.derivation(
    of=bound3,
    numbers={"n": "count", "delta": "probability", "sigma": "nonnegative"},
    note="For Algorithm 2. The median of means and the truncated mean are only tested.",
    instances=[
        *(rv.Instance(name, psi=name, **CATONI) for name in premises.SHAPES),
        rv.Instance("any ψ in the envelope", psi=None, **CATONI),
    ],
    steps=[premises.root, premises.envelope],
)
def proof(p: rv.Derivation, psi: str | None) -> Any:
    """Algorithm 2 meets bound (3) with c = 2 from n = 4 ln(2/δ), for every distribution of variance ≤ σ²."""
    i = p.index("i", n)
    x = p.source("x", i)
    sample = Sample(x(i), x[i], i, n, p.function("mean"), p.function("estimate", reads=x))
    fact = Catoni(p, sample, influence(p, psi), delta, []).within(n)
    return p.conclude(fact, value=sp.Abs(sample.estimate - sample.mean))
