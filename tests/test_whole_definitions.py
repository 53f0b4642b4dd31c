"""A definition that happens to be whole is passed as an int, and that changes no verdict in silence."""

import numpy as np
import pytest
import sympy as sp
from hypothesis import strategies as st
from scipy import stats

import rvtheory as rv

eta, k, n, L = sp.symbols("eta k n L")


def halved(eta):
    w = np.full(2, eta)
    w[:] = w / 2
    return w[0]


def asserts(eta):
    assert halved(eta) > 0


def drawn(function, **keywords):
    instances = [rv.Instance("i", L=st.floats(0.5, 2) | st.just(1.0))]
    return rv.for_all(where={eta: 1 / L}, instances=instances, **keywords)(function)


def sampled(function, law, where, **keywords):
    instances = [rv.Instance("i", law, n=4, L=1, delta=0.1)]
    return rv.high_probability(bound=0.25, where=where, instances=instances, **keywords)(function)


@pytest.mark.parametrize(
    "claim",
    [
        drawn(asserts),
        drawn(lambda eta: bool(halved(eta) > 0)),
        drawn(lambda eta: abs(halved(eta) - eta / 2), bound=0),
        sampled(lambda x, eta: halved(eta) * x[0], stats.uniform(), {eta: 1 / L}),
        sampled(lambda x, eta: halved(eta) * x[:, 0], [0, 1], {eta: sp.sqrt(L)}, batched=True),
        sampled(lambda x, eta: np.power(eta, 70) * x[0], stats.uniform(), {k: n / 2, eta: k}),
    ],
)
def test_a_function_that_tells_it_from_the_float_is_refused(claim):
    with pytest.raises(rv.UsageError, match=r"float\(eta\) or int\(eta\)"):
        rv.run(claim, store=None)


@pytest.mark.parametrize(
    ("claim", "verdict"),
    [
        (drawn(lambda eta: bool(halved(float(eta)) > 0)), "supported"),
        (drawn(lambda eta: eta, bound=1), "refuted"),
        (rv.rate(order=n**-0.5, over={"n": [16, 4096]}, where={k: sp.sqrt(n)})(lambda k: 1 / k), "supported"),
        (sampled(lambda x, k: sum(x[i] for i in range(k)), stats.uniform(), {k: n / 2}), "refuted"),
        (sampled(lambda x, k: halved(k) - 1, stats.uniform(), {k: sp.ceiling(3 * n / 4)}), "supported"),
        (sampled(lambda eta: np.random.default_rng().random() * eta, None, {eta: 1 / L}), "refuted"),
    ],
)
def test_any_other_keeps_its_verdict(claim, verdict):
    assert rv.run(claim, store=None)[0].verdict == verdict
