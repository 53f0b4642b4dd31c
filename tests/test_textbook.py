"""Steps from books on concentration and optimisation, as printed, and their twins that are false by 1e-9."""

import pytest
import sympy as sp
from sympy import E, Rational, atan, cosh, erfc, exp, log, pi, sqrt, tanh

from rvtheory._base.translate import Translator
from rvtheory._certificates import envelope
from rvtheory._certificates.tasks import start
from rvtheory._certificates.terms import Rejected, read_fact, write_fact
from rvtheory._prover import plans, search
from rvtheory._prover.prove import prove

x, y, s, gap = sp.symbols("x y s gap")
p, q, u, eta, G, L, mu = sp.symbols("p q u eta G L mu", positive=True)
n, T, d = sp.symbols("n T d", integer=True, positive=True)
t = sp.Symbol("t", integer=True)
w, g, best = (sp.MatrixSymbol(name, d, 1) for name in ("w", "g", "best"))
SHIFT = Rational(1, 10**9)


def dot(a, b):
    return sp.Trace(a.T * b)


def square(a):
    return dot(a, a)


# Each has the infimum of its slack, worked out by hand: the twin asks for 1e-9 more than that.
STEPS = {
    "Pinsker": (p * log(p / q) + (1 - p) * log((1 - p) / (1 - q)) >= 2 * (p - q) ** 2, [p < 1, q < 1], 0),
    "Hoeffding's lemma": (1 - x + x * exp(s) <= exp(s * x + s**2 / 8), [x >= 0, x <= 1], 0),
    "Rademacher": (cosh(x) <= exp(x**2 / 2), [], 0),
    "compound interest": ((1 + x / n) ** n <= exp(x), [x >= -n], 0),
    "step sizes": (sp.Sum(1 / sqrt(t), (t, 1, T)) <= 2 * sqrt(T), [], 1),
    "harmonic sum": (sp.Sum(1 / t, (t, 1, T)) <= 1 + log(T), [], 0),
    "geometric sum": (sp.Sum(p**t, (t, 0, T)) <= 1 / (1 - p), [p < 1], 0),
    "Catoni's cubic": (x - x**3 / 6 <= log(1 + x + x**2 / 2), [x**2 <= 2], 0),
    "Gudermannian": (2 * atan(tanh(x / 2)) <= log(1 + x + x**2 / 2), [x >= 0], 0),
    "SGD step": (
        square(w - eta * g - best) <= square(w - best) - 2 * eta * gap + eta**2 * G**2,
        [dot(g, w - best) >= gap, square(g) <= G**2],
        0,
    ),
    "triangle": (sqrt(square(w + g)) <= sqrt(square(w)) + sqrt(square(g)), [], 0),
    "Bennett to Bernstein": ((1 + x) * log(1 + x) - x >= x**2 / (2 + 2 * x / 3), [x >= 0], 0),
    "Chernoff's upper tail": (exp(u) / (1 + u) ** (1 + u) <= exp(-(u**2) / 3), [u <= 1], 0),
    "Bernstein's condition": (exp(x) - 1 - x <= x**2 / (2 * (1 - abs(x) / 3)), [abs(x) < 3], 0),
    "chi-squared": (exp(-s) / sqrt(1 - 2 * s) <= exp(2 * s**2), [abs(s) <= Rational(1, 4)], 0),
    "Mills' ratio": (erfc(u / sqrt(2)) / 2 <= exp(-(u**2) / 2) / (u * sqrt(2 * pi)), [], 0),
    "Stirling": (sp.factorial(n) >= (n / E) ** n, [], 1 - 1 / E),
    "Fenchel": (x * p <= exp(x) + p * log(p) - p, [], 0),
    "smooth logistic loss": (
        log(1 + exp(y)) <= log(1 + exp(x)) + (y - x) / (1 + exp(-x)) + (y - x) ** 2 / 8,
        [],
        0,
    ),
    "contraction": ((1 - eta * mu) ** 2 <= 1 - eta * mu, [eta <= 1 / L, mu <= L], 0),
}


@pytest.mark.parametrize("name", STEPS)
def test_a_step_is_proved_and_its_twin_is_not(name, monkeypatch):
    relation, assumptions, slack = STEPS[name]
    proof = prove(relation, assumptions)
    assert proof.status == "proved", proof.detail

    # The same steps do not prove the twin.
    statement = proof.certificate["statement"]
    (goal,) = map(read_fact, statement["goals"])
    less = Translator().term(slack + SHIFT)
    twin = goal._replace(term=goal.term - less)
    with pytest.raises(Rejected):
        envelope.confirm(proof.certificate | {"statement": statement | {"goals": [write_fact(twin)]}})

    # Nor does a search that no sample warns, so that only the checker's rules stand in its way.
    for module in (plans, search):
        monkeypatch.setattr(module, "fails", lambda goal, sample: False)
    assert not _blind(twin, list(map(read_fact, statement["assumptions"])), 80)


def _blind(goal, assumptions, budget):
    return all(search.Search(budget).prove(task) for task in start(goal, assumptions)[::-1])


@pytest.mark.nightly
@pytest.mark.parametrize("name", STEPS)
def test_no_twin_is_proved_with_the_whole_budget(name):
    relation, assumptions, slack = STEPS[name]
    assert prove(relation.gts >= relation.lts + slack + SHIFT, assumptions).status != "proved"
