"""Generated claims about code. The oracles are enumeration in fractions, closed forms and construction."""

import asyncio
import collections
import dataclasses
import itertools
import math
import random
from fractions import Fraction

import numpy as np
import pytest
import sympy as sp
from hypothesis import strategies as st
from scipy import stats

import rvtheory as rv

q, n = sp.symbols("q n")


def outcomes(true):
    return {"proved", "supported"} if true else {"refuted"}


STATISTICS = {
    "deviation": lambda x, mean: sum(x) / len(x) - mean,
    "distance": lambda x, mean: abs(sum(x) / len(x) - mean),
    "range": lambda x, mean: max(x) - min(x),
    "first less last": lambda x, mean: x[0] - x[-1],
}


def small_experiment(rng):
    """A statistic of a few draws, at any scale and offset, with its exact law."""
    scale = Fraction(10) ** rng.choice([-12, -6, -1, -1, 0, 0, 3, 10])
    offset, counts = rng.choice([0, 0, -5, 1000]), [rng.randint(1, 5) for _ in range(rng.randint(2, 3))]
    atoms, size = [(offset + i) * scale for i in rng.sample(range(10), len(counts))], rng.randint(1, 3)
    weights, name = [Fraction(count, sum(counts)) for count in counts], rng.choice(list(STATISTICS))
    mean, law = sum(map(Fraction.__mul__, atoms, weights)), collections.Counter()
    for sample in itertools.product(zip(atoms, weights, strict=True), repeat=size):
        points, chances = zip(*sample, strict=True)
        law[STATISTICS[name](points, mean)] += math.prod(chances)
    finite = rv.Finite([float(atom) for atom in atoms], [float(weight) for weight in weights])
    about = {"statement": f"{name} of {size} from {finite}", "instances": [rv.Instance("i", finite, n=size)]}
    return STATISTICS[name], law, scale, about


def tail_at_a_tie(rng):
    statistic, law, _, about = small_experiment(rng)
    bound, strict = rng.choice(sorted(law)), rng.random() < 0.5
    tail = sum(mass for value, mass in law.items() if value > bound or (strict and value == bound))
    margin = rng.choice([-1, 0, 1]) * min(tail, 1 - tail) / 10 ** rng.randint(1, 6)
    allowed = min(tail + margin, 1 - Fraction(1, 10 ** rng.randint(4, 12)))
    about["statement"] += f" passes {bound} (strict: {strict}) with probability {tail} <= {allowed}"
    stated = {"bound": sp.Rational(bound), "probability": sp.Rational(allowed), "strict": strict}
    return rv.high_probability(**stated, **about)(statistic), outcomes(tail <= allowed)


def mean_at_a_tie(rng):
    statistic, law, scale, about = small_experiment(rng)
    mean = sum(value * mass for value, mass in law.items())
    bound = mean + rng.choice([-1, 0, 1]) * scale / 10 ** rng.randint(0, 6)
    about["statement"] += f" has mean {mean} <= {bound}"
    return rv.expectation(bound=sp.Rational(bound), **about)(statistic), outcomes(mean <= bound)


def sampled_tail(rng):
    """One draw is more than `far` above the law's own mean, with a probability known in closed form."""
    shift, scale = rng.choice([0, -0.5, 0.3, 1e6]), 10.0 ** rng.randint(-3, 6)
    law, far, tail = rng.choice(
        [
            (stats.norm(shift, scale), scale, math.erfc(0.5**0.5) / 2),
            (stats.Normal(mu=shift, sigma=scale), scale, math.erfc(0.5**0.5) / 2),
            (stats.expon(shift, scale), scale, math.exp(-2)),
            (stats.uniform(shift, scale), scale / 4, 1 / 4),
            (stats.pareto(3, shift, scale), scale / 2, 1 / 8),
            (stats.poisson(0.5, loc=shift), 0.25, 1 - math.exp(-0.5)),
            (stats.geom(0.5, shift), 0.5, 1 / 4),
            (stats.binom(2, 0.5, loc=shift), 0.5, 1 / 4),
        ]
    )
    true, kind = rng.random() < 0.5, rng.choice([rv.high_probability, rv.comparison, rv.expectation])
    allowed = tail * (1.8 if true else 0.5)
    sizes = {"n": 1, "trials": 4000} if kind is rv.comparison else {"n": 1}
    about = {"statement": f"{kind.__name__}: {tail} <= {allowed}", "batched": True}
    about["instances"] = [rv.Instance("i", law, **sizes)]
    if kind is rv.expectation:
        claim = kind(bound=allowed, within=(0, 1), **about)(lambda x, mean: 1.0 * (x[:, 0] - mean > far))
    else:
        claim = kind(bound=far, probability=allowed, **about)(lambda x, mean: x[:, 0] - mean)
    return claim, outcomes(true)


def hidden_state(rng):
    """The subject fails at a known rate, by a generator or a counter that the checker cannot see."""
    period, own, calls = rng.choice([4, 7, 13]), random.Random(rng.random()), itertools.count(1)
    name, subject = rng.choice(
        [
            ("a generator", lambda: float(own.random() * period < 1)),
            ("a counter", lambda: float(next(calls) % period == 0)),
        ]
    )
    true, instance = rng.random() < 0.5, rv.Instance("i", [0, 1], n=rng.randint(1, 3))
    allowed = (2.5 if true else 0.3) / period
    about = {
        "statement": f"{name}: 1/{period} <= {allowed}",
        "instances": [instance],
        "subjects": {"f": subject},
    }
    if rng.random() < 0.5:
        return rv.expectation(bound=allowed, within=(0, 1), **about)(lambda x, f: f()), outcomes(true)
    return rv.high_probability(bound=0.5, probability=allowed, **about)(lambda x, f: f()), outcomes(true)


def worst_law(rng):
    """Only n ones can exceed the mean p by `far`, and only where p < 1 − far: at worst with (1 − far)ⁿ."""
    size, true = rng.randint(1, 4), rng.random() < 0.5
    far = 1 - Fraction(rng.randint(1, 9), 10 * size)
    allowed = (1 - far) ** size * (1 + Fraction(1 if true else -1, 10 ** rng.randint(1, 4)))
    claim = rv.high_probability(
        quantity=q - sp.Symbol("mean"),
        bound=sp.Rational(far),
        probability=sp.Rational(allowed),
        statement=f"{size} draws pass {far} with probability {allowed}",
        instances=[rv.Instance("i", rv.AnyWeights([0, 1]), n=size)],
    )
    return claim(lambda x: {"q": x.mean()}), outcomes(true)


def power_law(rng):
    """The median of a positive draw times a power of n goes as that power."""
    power, true, scale = rng.choice([-2, -1, -0.5, 0, 1]), rng.random() < 0.5, 10.0 ** rng.randint(-12, 12)
    order = n ** (power + (rng.choice([0, 0.5]) if true else -0.3))
    claim = rv.rate(order=order, over={"n": [10, 100, 1000]}, batched=True, statement=f"{power}: {order}")
    return claim(lambda rng, n, trials: scale * rng.uniform(1, 2, trials) * float(n) ** power), outcomes(true)


Pair = dataclasses.make_dataclass("Pair", ["low", "high"])
CONTAINERS = [
    lambda v: (0.0, v),
    lambda v: [v, 1],
    lambda v: {"end": v},
    lambda v: Pair(0, v),
    lambda v: np.array([v, None]),
    lambda v: np.ma.array([v, 0.0]),
    lambda v: {v},
]
NANS = [math.nan, np.float32("nan"), complex(0, math.nan), np.ma.masked, np.array([1, math.nan])]


def any_kind(rng, function, **shared):
    instance = rv.Instance("i", [0, 1], n=2, delta=0.5, trials=64)
    kind = rng.choice([rv.for_all, rv.high_probability, rv.expectation, rv.comparison])
    shared |= {"within": (0, 2)} if kind is rv.expectation else {}
    return kind(bound=1, instances=[instance], **shared)(function)


def nan_in_a_container(rng):
    """The claim never looks at what its subject returns, so only the gate can see the NaN."""
    sound, free = rng.random() < 0.3, rng.random() < 0.2
    answer = 1.5 if sound else rng.choice(NANS)
    for _ in range(rng.randint(0, 3)):
        plain = type(answer) is float
        answer = rng.choice(CONTAINERS if plain else CONTAINERS[:4])(answer)
    subject = rv.Subject(lambda: answer, may_return_nan=free)
    claim = any_kind(rng, lambda f: [f(), 0.0][1], subjects={"f": subject}, statement=repr(answer))
    return claim, outcomes(sound or free)


NUMBERS = [float, int, np.float32, np.int8, Fraction, np.array, sp.Integer, np.ma.array, np.longdouble]
NOT_NUMBERS = [str, complex, np.complex64, lambda v: None, lambda v: [v, v], lambda v: (i for i in [v])]
NOT_NUMBERS += [lambda v: np.ma.masked, lambda v: asyncio.sleep(0, v), lambda v: {v}, lambda v: b"%d" % v]
NOT_NUMBERS += [lambda v: np.timedelta64(v, "s"), lambda v: sp.Symbol("z"), lambda v: {"inner": v}]


def odd_return(rng):
    value, number, named = rng.choice([0, 2]), rng.random() < 0.5, rng.random() < 0.5
    form = rng.choice(NUMBERS if number else NOT_NUMBERS + [bool, np.bool_] * (not named))
    shared = {"statement": f"{form} of {value}"} | ({"quantity": q} if named else {})
    claim = any_kind(rng, lambda: {"q": form(value)} if named else form(value), **shared)
    return claim, outcomes(value <= 1) if number else {"usage error"}


def property_on_a_small_domain(rng):
    """The domain is small enough for Hypothesis to try all of it."""
    c, low = [rng.randint(-3, 3) for _ in range(3)], rng.randint(-4, 4)

    def value(v):
        return c[0] * v * v + c[1] * v + c[2]

    def asserting(v):
        assert value(v) <= bound

    bound, domain = max(map(value, range(low, low + 5))) - rng.randint(0, 1), st.integers(low, low + 4)
    function, given, stated = rng.choice(
        [
            (asserting, domain, {}),
            (value, domain, {"bound": bound}),
            (lambda v: value(v) <= bound, domain, {}),
            (lambda v: {"trivial": True, "low": value(v) <= bound}, domain, {}),
            (lambda v: value(v.draw(domain)) <= bound, st.data(), {}),
            (value, st.integers(low - 2, low + 4), {"bound": bound, "assumptions": [sp.Symbol("v") >= low]}),
        ]
    )
    claim = rv.for_all(statement=f"{c} from {low}", instances=[rv.Instance("i", v=given)], **stated)(function)
    return claim, outcomes(all(value(v) <= bound for v in range(low, low + 5)))


IDENTITIES = [
    lambda a, b: (a + b) - a - b,
    lambda a, b: (a / 3 + b / 3) * 3 - (a + b),
    lambda a, b: math.sqrt(a) ** 2 - a,
    lambda a, b: math.exp(math.log(a + b)) - a - b,
    lambda a, b: np.mean([a, b, a]) - (2 * a + b) / 3,
]


def identity_with_rounding(rng):
    """It is 0 but for rounding, and a false one adds a share of the inputs' size."""
    a, b = (rng.uniform(1, 10) * 10.0 ** rng.randint(-15, 12) for _ in range(2))
    index, true = rng.randrange(len(IDENTITIES)), rng.random() < 0.5
    error = 0 if true else max(a, b) / 10 ** rng.randint(0, 9)
    claim = rv.for_all(
        bound=0, statement=f"{index}: {a}, {b}, {error}", instances=[rv.Instance("i", a=a, b=b)]
    )
    return claim(lambda a, b: abs(IDENTITIES[index](a, b)) + error), outcomes(true)


@pytest.mark.parametrize(
    ("generate", "count"),
    [
        (tail_at_a_tie, 1500),
        (mean_at_a_tie, 1500),
        (sampled_tail, 300),
        (hidden_state, 200),
        (worst_law, 250),
        (power_law, 100),
        (nan_in_a_container, 1000),
        (odd_return, 1500),
        (property_on_a_small_domain, 500),
        (identity_with_rounding, 1500),
    ],
)
def test_no_wrong_verdict(hold_to_oracle, generate, count):
    hold_to_oracle(generate, count)
