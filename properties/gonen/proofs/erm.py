"""What the derivations assume of the loss, and of the fits with and without a point."""

from collections.abc import Callable
from typing import Any

import sympy as sp

import rvtheory as rv
from rvtheory.properties.gonen.proofs import premises

__all__: list[str] = []

K = sp.Symbol("K")


class Sample:
    """The points z(j), for j below `size`. Point j has features x(j), and the loss φ(z(j), prediction).

    u and v range over the convex set W, and i over the points, as j does.
    """

    def __init__(self, p: rv.Derivation, size: Any, *, random: bool) -> None:
        self.p, self.size, self.W = p, size, p.set("W")
        self.i, self.j = p.index("i", size), p.index("j", size)
        self.u, self.v, self.y = p.variable("u", self.W), p.variable("v", self.W), p.variable("y", "vector")
        self.z = z = (p.source if random else p.function)("z", self.j, sort="vector")
        features = p.function("x", self.y, sort="vector")
        self.a = a = p.variable("a")
        self.x = lambda j: features(z(j))
        self.phi, self.slope = p.function("phi", self.y, a), p.function("slope", self.y, a)
        self.alpha = p.function("alpha", sort="positive")
        u, v, j = self.u, self.v, self.j
        slack = premises.strongly_convex(
            self.loss(u, j), self.loss(v, j), self.pull(u, j), p.dot(self.x(j), v - u), self.alpha
        )
        self.convex = p.assume("A2: the loss is α-strongly convex", slack >= 0, checked_by=premises.fits)

    def loss(self, w: Any, j: Any) -> Any:
        return self.phi(self.z(j), self.p.dot(self.x(j), w))

    def pull(self, w: Any, j: Any) -> Any:
        """φ′ at point j."""
        return self.slope(self.z(j), self.p.dot(self.x(j), w))

    def total(self, term: Callable[[Any], Any], without: Any = None) -> Any:
        """The sum over all points, or over all but one."""
        return self.p.sum(term(self.j), self.j) - (0 if without is None else term(without))

    def assume_optimal(self, w: Any, v: Any, without: Any = None, x: Any = None, name: str = "") -> rv.Fact:
        """The first-order condition for w to minimise the loss over the set that v ranges over."""
        x, dot = x or self.x, self.p.dot
        gain = self.total(lambda j: self.slope(self.z(j), dot(x(j), w)) * dot(x(j), v - w), without)
        text = "the fit is optimal" if without is None else "the fit without point i is optimal for the rest"
        return self.p.assume(text + name, gain >= 0, checked_by=premises.fits)

    def growth(self, w: Any, optimal: rv.Fact, v: Any, without: Any = None) -> Any:
        """From the fit w to v, the total loss rises by α/2 times the squared changes of prediction."""
        return self.p.add_up(self.convex.at(u=w, v=v), self.j, without=without) + optimal.at(v=v)
