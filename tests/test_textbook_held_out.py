"""Textbook inequalities that were chosen after the prover was finished. Do not tune it to them."""

import pytest
import sympy as sp
from sympy import Rational, erfc, exp, log, pi, sqrt

import rvtheory as rv

x, a, b, p, q, u, L, mu = sp.symbols("x a b p q u L mu")
t, T, d = sp.symbols("t T d", integer=True, positive=True)
v, w = sp.MatrixSymbol("v", d, 1), sp.MatrixSymbol("w", d, 1)
HALF = Rational(1, 2)


def square(vector):
    return sp.Trace(vector.T * vector)


# The smaller side, the larger side and the assumptions. The sides touch, or do in the limit.
STEPS = {
    "sub-gamma tails": (u**2 / (2 * (1 + u)), 1 + u - sqrt(1 + 2 * u), [u >= 0]),
    "gamma cumulant": (-log(1 - u) - u, u**2 / (2 * (1 - u)), [u > 0, u < 1]),
    "Chernoff's lower tail": (exp(-u) / (1 - u) ** (1 - u), exp(-(u**2) / 2), [u > 0, u < 1]),
    "sub-Gaussian moments": (exp(x), x + exp(x**2), []),
    "Gaussian tail": (erfc(x / sqrt(2)) / 2, exp(-(x**2) / 2) / 2, [x >= 0]),
    "Mills' ratio from below": (
        (1 / x - 1 / x**3) * exp(-(x**2) / 2) / sqrt(2 * pi),
        erfc(x / sqrt(2)) / 2,
        [x > 0],
    ),
    "KL below chi-squared": (
        p * log(p / q) + (1 - p) * log((1 - p) / (1 - q)),
        (p - q) ** 2 / (q * (1 - q)),
        [p > 0, p < 1, q > 0, q < 1],
    ),
    "binary entropy": (4 * p * (1 - p), -(p * log(p) + (1 - p) * log(1 - p)) / log(2), [p > 0, p < 1]),
    "Prod": (x - x**2, log(1 + x), [x >= -HALF]),
    "Hedge": (b**x, 1 - (1 - b) * x, [b > 0, b <= 1, x >= 0, x <= 1]),
    "self-concordance": (u**2 / (2 * (1 + u)), u - log(1 + u), [u >= 0]),
    "Nesterov's momentum": (a + HALF, (1 + sqrt(1 + 4 * a**2)) / 2, [a >= 0]),
    "gradient descent": (((L / mu - 1) / (L / mu + 1)) ** 2, exp(-4 / (L / mu + 1)), [mu > 0, mu <= L]),
    "inverse squares": (sp.Sum(1 / t**2, (t, 1, T)), 2 - 1 / T, []),
    "relaxed triangle": (square(v + w), (1 + a) * square(v) + (1 + 1 / a) * square(w), [a > 0]),
    "AdaGrad": (b / sqrt(a + b), 2 * (sqrt(a + b) - sqrt(a)), [a >= 0, b > 0]),
    "Chernoff for any excess": (exp(u) / (1 + u) ** (1 + u), exp(-(u**2) / (2 + u)), [u >= 0]),
    "Bretagnolle-Huber": (sqrt(1 - exp(-x)), 1 - exp(-x) / 2, [x >= 0]),
    "Frank-Wolfe": ((1 - 2 / (T + 1)) * 2 / (T + 1) + 2 / (T + 1) ** 2, 2 / (T + 2), []),
    "log-Sobolev on two points": (
        a**2 * log(a**2) / 2 + b**2 * log(b**2) / 2 - (a**2 + b**2) / 2 * log((a**2 + b**2) / 2),
        (a - b) ** 2 / 2,
        [a > 0, b > 0],
    ),
}
SLOW = ("log-Sobolev on two points", "Nesterov's momentum")
NAMES = [pytest.param(name, marks=[pytest.mark.nightly] * (name in SLOW)) for name in STEPS]


def verdict(name, shift):
    smaller, larger, assumptions = STEPS[name]
    claim = rv.symbolic(name="step", assumptions=assumptions)(lambda: smaller + shift <= larger)
    return rv.run(claim, store=None)[0].verdict


@pytest.mark.parametrize("name", NAMES)
def test_a_step_is_proved(name):
    assert verdict(name, 0) == "proved"


@pytest.mark.parametrize("name", NAMES)
def test_a_twin_that_is_false_by_a_billionth_is_refuted(name):
    assert verdict(name, Rational(1, 10**9)) == "refuted"
