"""Theorem 1 as printed, for every block size.

From 10 steps a block, Markov's inequality on the excess risk leaves room for the floor in ⌊n/2k⌋. Shorter
blocks need the paper's assumption that the minimiser is interior: then either no point of W breaks the bound,
or the start-up term is large enough that Markov's inequality on the noise alone will do.
"""

from typing import Any

import sympy as sp

import rvtheory as rv
from rvtheory.properties.holland.formulas import c, delta, delta0, diameter, k, n, sigma, sigma_g, smoothness
from rvtheory.properties.holland.proofs.bound3 import Catoni, Sample
from rvtheory.properties.holland.proofs.descent_premises import descent
from rvtheory.properties.holland.proofs.influence import influence
from rvtheory.properties.holland.proofs.lemma2 import assume_bound3, select
from rvtheory.properties.holland.proofs.selection_premises import selection, split
from rvtheory.properties.holland.proofs.sgd import NUMBERS, Descent, any_risk
from rvtheory.properties.holland.proofs.validator_premises import envelope
from rvtheory.properties.holland.theorem1 import theorem1

__all__: list[str] = []

# ruff: noqa: SIM300 (M and U are symbols, not constants)

CHANCE = 1 / sp.E  # that one candidate is not good


def good_candidate(p: rv.Derivation, run: Descent, blocks: rv.Fact) -> rv.Fact:
    M, Lambda, U, (_, u, _, best, least) = run.M, run.Lambda, run.U, run.risk
    goal = run.risk.excess(run.average) <= 3 * (Lambda + U)
    interior = p.assume("the minimiser is interior", sp.Eq(p.dot(run.grad(best), u - best), 0))
    worst = p.show(
        run.risk.excess(u) <= M * Lambda,
        run.smooth.at(u=best, v=u)
        - interior
        + smoothness * run.narrow.at(u=best, v=u) / 2
        + M * p.definition(Lambda),
    ).called("No point of W has an excess risk above MΛ")
    mean = run.in_the_mean()
    with p.case(M >= 10):
        ratio = p.show(10 * M <= 11 * run.b, given=[blocks])
        markov = p.markov(mean, least.at(u=run.average), CHANCE)
        long = p.show(goal, markov + sp.E * (Lambda + U / 2) / (10 * run.b) * ratio)
        long.called("Blocks of 10 steps or more: Markov's inequality on the excess risk")
    with p.case(M < 3):
        tiny = p.allow(p.show(goal, worst.at(u=run.average)), CHANCE)
    with p.case(M >= 3, M < 10, 7 * Lambda < 3 * U):
        noisy = p.allow(p.show(goal, worst.at(u=run.average) + Lambda * p.show(M <= 10)), CHANCE)
    with p.case(M >= 3, 7 * Lambda >= 3 * U):
        quiet = p.show(goal, _noise_alone(p, run, blocks))
        quiet.called(
            "Blocks of 3 to 9 steps, where the bound says anything: Markov's inequality on the noise"
        )
    with p.case(M >= 3, M < 10):
        short = p.cases(7 * Lambda >= 3 * U, quiet, noisy)
    with p.case(M < 10):
        rest = p.cases(M >= 3, short, tiny)
    return p.cases(M >= 10, long, rest).called("A candidate is within 3(Λ + U), except with probability 1/e")


def _noise_alone(p: rv.Derivation, run: Descent, blocks: rv.Fact) -> rv.Fact:
    """For M ≥ 3, so that M/b ≤ 4/3. Z lies under the parabola (Z + h)²/4h, whose mean is at most h/2."""
    M, U, b, t, N, Z, g, dot = run.M, run.U, run.b, run.t, run.N, run.Z, run.g, p.dot
    h, excess = p.variable("h", "positive"), run.risk.excess(run.average)
    ratio, start = p.show(3 * M <= 4 * b, given=[blocks]), 4 * (run.Lambda + U / 2) / 3
    with p.case(g >= run.gamma, 6 * h >= 7 * U):
        step = p.show(
            dot(run.noise, run.offset) ** 2 <= (sigma_g * diameter) ** 2,
            p.cauchy_schwarz(run.noise, run.offset) + dot(run.noise) * run.near + diameter**2 * run.second,
            given=[p.square(run.noise)],
        )
        size = p.show(
            (sigma_g * diameter) ** 2 <= M * U**2, M * (U + sigma_g * diameter / sp.sqrt(M)) * p.definition(U)
        )
        variance = p.show(
            Z**2 <= h**2, p.orthogonal(run.centred, step, t) / b**2 + (U**2 * ratio / 3 + size) / b
        )
        variance.called("E Z² ≤ (7U/6)²")
        noise = N + (Z + h) ** 2 / (4 * h)
        mean = p.show(noise <= (U + h) / 2, run.small + run.drift / 2 + variance / (4 * h))
        positive = p.show(
            noise >= 0, p.add_up(p.square(run.noise), t) / (2 * g * b) + p.square(Z + h) / (4 * h)
        )
        nearly = p.show(
            excess <= start + (g - run.gamma) * diameter**2 / 2 + sp.E * (U + h) / 2,
            run.path + p.markov(mean, positive, CHANCE) + p.square(Z - h) / (4 * h) + start / (4 * b) * ratio,
        )
    return p.limit(
        nearly.at(g=run.gamma + run.epsilon / diameter**2, h=7 * U / 6 + run.epsilon / sp.E), run.epsilon
    )


def _chance(p: rv.Derivation) -> rv.Fact:
    """With J = ⌈ln(1/δ)⌉, δ₀ is δ/2J, and k ≤ 1 + ln(2J) + J ≤ 3J."""
    J, L0 = p.let("J", sp.ceiling(sp.log(1 / delta)), "count"), sp.log(1 / delta0)
    share = p.show(
        sp.Eq(2 * J * delta0, delta),
        2 * (delta0 * p.definition(J) + sp.ceiling(sp.log(1 / delta)) * p.definition(delta0)),
    )
    logarithm = p.show(L0 <= sp.log(2 * J) + sp.log(1 / delta), given=[share])
    above, below = (p.show(side, given=[p.definition(k)]) for side in (k <= L0 + 1, k >= L0))
    rounded = p.show(sp.log(1 / delta) <= J, given=[p.definition(J)])
    few = p.show(k <= 3 * J, above + logarithm + rounded + p.show(sp.log(2 * J) <= 2 * J - 1))
    rare = p.show(sp.exp(-k) <= delta0, given=[below])
    return p.show(k * delta0 + sp.exp(-k) <= 3 * delta, delta0 * few + rare - 3 * share).called(
        "kδ₀ + e⁻ᵏ ≤ 3δ"
    )


@rv.derivation(
    of=theorem1,
    numbers=NUMBERS | {"delta": "probability", "delta0": "probability", "k": "count", "sigma": "nonnegative"},
    note="The case of fewer than 10 steps a block is ours: the paper's sketch does not cover it.",
    instances=[rv.Instance("Algorithm 2", catoni=True, c=2), rv.Instance("any validator", catoni=False)],
    steps=[descent, selection, split, envelope, "holland.bound3"],
)
def proof(p: rv.Derivation, catoni: bool) -> Any:
    """Theorem 1 holds as printed for every n, d, δ and distribution, given enough points to validate."""
    risk, j, M = any_risk(p), p.index("j", k), p.let("M", n / (2 * k), "positive")
    rows, held = p.function("rows", j, sort="count"), p.function("held", sort="count")
    t, i = p.index("t", rows(j)), p.index("i", held)
    text = "the blocks and the held-out rows are all apart"
    train = p.source("train", j, t, sort="vector")
    holdout = p.source("holdout", i, sort="vector", text=text, checked_by=split)
    blocks = p.assume("a block has ⌊n/2k⌋ rows or more", rows(j) >= sp.floor(M), checked_by=split)
    run = Descent(p, risk, train, (j, t), rows(j), M)
    good = good_candidate(p, run, blocks)

    valid = p.function("Valid", risk.u, reads=holdout)
    constant = 2 if catoni else c
    radius = constant * sigma * sp.sqrt((1 + sp.log(1 / delta0)) / (n / 2))
    if catoni:
        half = p.assume("half the rows are held out", held >= n / 2, checked_by=split)
        loss = p.function("loss", risk.u, run.y)(risk.u, holdout(i))
        sample = Sample(loss, holdout[i], i, held, risk.R(risk.u), valid(risk.u))
        close = Catoni(p, sample, influence(p, None), delta0, [half]).within(n / 2)
    else:
        close = assume_bound3(p, risk, valid, holdout, radius, delta0)

    excess, parts = select(p, risk, j, run.output, valid, reads=[train, holdout], good=good, close=close)
    boosted = p.show(excess <= 2 * radius + 3 * (run.Lambda + run.U), parts)
    boosted.called("Lemma 2: the chosen candidate is good, except with probability kδ₀ + e⁻ᵏ")
    printed = k * diameter**2 * smoothness / n + diameter * sigma_g * sp.sqrt(2 * k / n)
    same = p.show(
        run.Lambda + run.U <= printed, given=[p.definition(name) for name in (run.Lambda, run.U, M)]
    )
    validation = 2 * constant * sigma * sp.sqrt(2 * (1 + sp.log(1 / delta0)) / n)
    fact = p.show(excess <= validation + 3 * printed, boosted + 3 * same)
    return p.conclude(p.allow(fact, 3 * delta, given=[_chance(p)]), value=excess)
