"""Hoeffding's inequality, derived for every n, t and distribution on [0, 1]."""

import numpy as np
import sympy as sp

import rvtheory as rv

n, t, low, high = sp.symbols("n t low high")


@rv.high_probability(
    bound=t,
    strict=True,
    probability=2 * sp.exp(-2 * n * t**2),
    assumptions=[t > 0, low >= 0, high <= 1],
    instances=[rv.Instance("two-coins", rv.Finite([0, 1]), n=2, t=0.5)],
)
def deviation(x: np.ndarray, mean: float) -> float:
    """The mean of n draws from [0, 1] is off by t or more with probability at most 2·exp(−2nt²)."""
    return abs(x.mean() - mean)


@rv.derivation(of=deviation, numbers={"n": "count"})
def proof(p: rv.Derivation) -> object:
    """Chernoff's method with Hoeffding's lemma, once for each tail."""
    i, mean = p.index("i", n), p.function("mean")
    x = p.source("x", i)
    centred = p.assume("the mean of a draw", sp.Eq(x(i), mean), over=x[i])
    limits = [p.assume("the range", end) for y in (x(i), mean) for end in (y >= low, y <= high)]

    s, y = p.variable("s"), p.variable("y")
    with p.case(y >= 0, y <= 1):
        chord = p.show(sp.exp(s * y) <= 1 + (sp.exp(s) - 1) * y)
        coin = p.show(1 + (sp.exp(s) - 1) * y <= sp.exp(s * y + s**2 / 8))
    moment = p.show(
        sp.exp(s * x(i)) <= sp.exp(s * mean + s**2 / 8),
        chord.at(*limits, y=x(i)) + (1 - sp.exp(s)) * centred + coin.at(*limits, y=mean),
    ).called("Hoeffding's lemma")

    error, tails = p.sum(x(i), i) / n - mean, []
    for sign in (1, -1):
        tail = p.chernoff(moment.at(s=4 * sign * t), 4 * sign * t * x(i), i, sp.exp(-2 * n * t**2))
        tails.append(p.show(sign * error < t, tail / (4 * n * t)).called("One tail"))
    return p.conclude(p.show(abs(error) < t, given=tails), value=abs(error))
