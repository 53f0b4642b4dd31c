"""Averaged SGD on a smooth convex risk, in any dimension."""

from typing import Any, NamedTuple

import sympy as sp

import rvtheory as rv
from rvtheory.properties.holland.formulas import diameter, n, sigma_g, smoothness
from rvtheory.properties.holland.proofs.descent_premises import descent, projection
from rvtheory.properties.holland.sgd import averaged

__all__: list[str] = []

NUMBERS = {"n": "count", "diameter": "positive", "smoothness": "nonnegative", "sigma_g": "nonnegative"}


class Risk(NamedTuple):
    """A risk R on a set W, with its minimiser `best`. The variable u ranges over W."""

    W: str
    u: Any
    R: Any
    best: Any
    least: rv.Fact

    def excess(self, w: Any) -> Any:
        return self.R(w) - self.R(self.best)


def any_risk(p: rv.Derivation) -> Risk:
    W = p.set("W")
    u = p.variable("u", W)
    R, best = p.function("R", u), p.function("best", sort=W)
    return Risk(W, u, R, best, p.assume("R is least at best", R(u) >= R(best)))


class Descent:
    """One run, over the rows z(…, t). The step is tuned to M steps, whatever their number b is.

    Λ = λΔ²/2M and U = Δσ_G/√M are the two terms of the bound, and the step is 1/(λ + γ). The variable g
    stands for any number above γ, so that nothing is divided by σ_G, which may be 0.
    """

    def __init__(
        self, p: rv.Derivation, risk: Risk, z: Any, indices: tuple[Any, ...], b: Any, M: Any
    ) -> None:
        self.p, self.risk, self.t, self.b, self.M = p, risk, indices[-1], b, M
        self.Lambda = p.let("Lambda", smoothness * diameter**2 / (2 * M), "nonnegative")
        self.U = p.let("U", diameter * sigma_g / sp.sqrt(M), "nonnegative")
        self.gamma = p.let("gamma", sigma_g * sp.sqrt(M) / diameter, "nonnegative")
        self.g, self.epsilon = p.variable("g", "positive"), p.variable("eps", "positive")
        self._assume_problem(z, indices)
        self._assume_algorithm(z, indices[:-1])
        with p.case(self.g >= self.gamma):
            self._follow_path()
            self._take_means()

    def _assume_problem(self, z: Any, indices: tuple[Any, ...]) -> None:
        p, (W, u, R, *_), dot = self.p, self.risk, self.p.dot
        self.v, self.y = v, y = p.variable("v", W), p.variable("y", "vector")
        self.grad = grad = p.function("grad", u, sort="vector")
        oracle = p.function("G", u, y, sort="vector")
        self.G = lambda w: oracle(w, z(*indices))
        tangent, noise = R(u) + dot(grad(u), v - u), self.G(u) - grad(u)
        self.convex = p.assume("R is convex", R(v) >= tangent)
        self.smooth = p.assume("R is smooth", R(v) <= tangent + smoothness * dot(v - u) / 2)
        self.narrow = p.assume("W has diameter Δ", dot(v - u) <= diameter**2)
        self.unbiased = p.assume("G is unbiased", sp.Eq(dot(noise, y), 0), over=z[indices])
        self.variance = p.assume("G has variance σ_G²", dot(noise) <= sigma_g**2, over=z[indices])

    def _assume_algorithm(self, z: Any, run: tuple[Any, ...]) -> None:
        p, t, W, dot = self.p, self.t, self.risk.W, self.p.dot
        checked: dict[str, Any] = {"checked_by": descent}
        earlier, text = z[(*run, slice(t))], "each iterate lies in W, and has seen only the earlier rows"
        iterate = p.function("w", *run, t, sort=W, reads=earlier, text=text, **checked)
        self.w = w = lambda t: iterate(*run, t)
        self.output = p.function("average", *run, sort=W, reads=z[(*run, slice(None))])
        self.average = self.output(*run) if run else self.output
        slack = projection(dot, w(t), w(t + 1), self.G(w(t)), smoothness + self.gamma, self.v)
        self.projected = p.assume("each step is projected on W", slack >= 0, **checked)
        summed = sp.Eq(self.b * dot(self.average, self.y), p.sum(dot(w(t + 1), self.y), t))
        self.averaged = p.assume("the output is the average of w₁, …, w_b", summed, **checked)

    def _follow_path(self) -> None:
        p, t, b, g, w, dot, best = self.p, self.t, self.b, self.g, self.w, self.p.dot, self.risk.best
        eta, spare, excess = smoothness + self.gamma, (g - self.gamma) / 2, self.risk.excess
        self.noise, self.offset = noise, offset = self.G(w(t)) - self.grad(w(t)), w(t) - best
        gain = eta * (dot(offset) - dot(w(t + 1) - best)) / 2
        step = p.show(
            excess(w(t + 1)) <= gain + spare * diameter**2 + dot(noise) / (2 * g) - dot(noise, offset),
            self.smooth.at(u=w(t), v=w(t + 1))
            + self.convex.at(u=w(t), v=best)
            + self.projected.at(v=best)
            + spare * self.narrow.at(u=w(t), v=w(t + 1))
            + p.square(noise + g * (w(t + 1) - w(t))) / (2 * g),
        ).called("One step gains in distance what it has in excess risk, but for noise")
        tangents = p.add_up(self.convex.at(u=self.average, v=w(t + 1)), t)
        jensen = p.show(
            b * excess(self.average) <= p.sum(excess(w(t + 1)), t),
            tangents - self.averaged.at(y=self.grad(self.average)),
        ).called("Jensen: the average does no worse than the iterates")
        ends = p.telescope(dot(offset), t) + self.narrow.at(u=w(0), v=best) + p.square(w(b) - best)
        self.start = self.M * (self.Lambda + self.U / 2) / b
        named = self.M * (2 * p.definition(self.Lambda) + p.definition(self.U)) - diameter**2 * p.definition(
            self.gamma
        )
        first = p.show(eta * diameter**2 / (2 * b) <= self.start, named / (2 * b))
        self.N, self.Z = p.sum(dot(noise), t) / (2 * g * b), -p.sum(dot(noise, offset), t) / b
        self.path = p.show(
            excess(self.average) <= self.start + spare * diameter**2 + self.N + self.Z,
            (p.add_up(step, t) + jensen + eta * ends / 2) / b + first,
        ).called(
            "On every path, the excess risk is within a start-up term, a noise term N and a martingale Z"
        )

    def _take_means(self) -> None:
        p, t, b, g, U, dot = self.p, self.t, self.b, self.g, self.U, self.p.dot
        noise, offset = self.noise, self.offset
        self.near = self.narrow.at(u=self.w(t), v=self.risk.best)
        self.second = p.tower(self.variance.at(u=self.w(t)), p.square(noise))
        self.centred = self.unbiased.at(u=self.w(t), y=offset)
        finite = p.show(
            dot(noise, offset) <= (sigma_g**2 + diameter**2) / 2,
            (self.second + self.near + p.square(noise - offset)) / 2,
        )
        self.drift = p.show(self.Z <= 0, p.add_up(p.tower(self.centred, finite), t) / b).called("E Z ≤ 0")
        named = U * p.definition(self.gamma) + sigma_g * sp.sqrt(self.M) / diameter * p.definition(U)
        balanced = p.show(sp.Eq(self.gamma * U, sigma_g**2), named)
        self.small = p.show(self.N <= U / 2, (p.add_up(self.second, t) / b + balanced) / (2 * g)).called(
            "E N ≤ U/2"
        )

    def in_the_mean(self) -> rv.Fact:
        p, excess, bound = self.p, self.risk.excess(self.average), self.start + self.U / 2
        with p.case(self.g >= self.gamma):
            nearly = p.show(
                excess <= bound + (self.g - self.gamma) * diameter**2 / 2, self.path + self.small + self.drift
            )
        mean = p.limit(nearly.at(g=self.gamma + 2 * self.epsilon / diameter**2), self.epsilon)
        return mean.called("The mean excess risk after b steps is at most (M/b)(Λ + U/2) + U/2")


@rv.derivation(of=averaged, numbers=NUMBERS, steps=[descent])
def proof(p: rv.Derivation) -> Any:
    """Averaged SGD meets its bound in expectation, for every n, dimension and distribution."""
    risk, t = any_risk(p), p.index("t", n)
    run = Descent(p, risk, p.source("z", t, sort="vector"), (t,), n, n)
    excess = risk.excess(run.average)
    bound = smoothness * diameter**2 / (2 * n) + diameter * sigma_g / sp.sqrt(n)
    fact = p.show(excess <= bound, run.in_the_mean() - p.definition(run.Lambda) - p.definition(run.U))
    return p.conclude(fact, value=excess)
