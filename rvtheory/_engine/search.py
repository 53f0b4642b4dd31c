"""Hunting for the instance that breaks a claim, over finite laws and parameters inside the assumptions.

The score used here is a quick guess (one ordering of each likely stratum). It only proposes: every verdict
comes from a full check of the proposal on a random stream of its own.
"""

import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from itertools import chain
from typing import Any

import numpy as np

from rvtheory._base import formula
from rvtheory._base.errors import Failed, UsageError
from rvtheory._engine.checker import why_vacuous
from rvtheory._kinds.kind import kind_of
from rvtheory._model import names
from rvtheory._model.case import Case, bind
from rvtheory._model.laws import Finite
from rvtheory._model.recipe import Recipe
from rvtheory._model.subject import keywords
from rvtheory._sampling.loops import strata_of
from rvtheory._sampling.measure import fixed_bound, measure, trial_of
from rvtheory._sampling.trials import generator, on_rows, stream_key

RANGES = {"n": (1, 1000), "delta": (1e-5, 0.5)}
MOST_STRATA = 48
# A find is shrunk only while it stays this far past the limit, so that sampling can still confirm it.
MARGIN = 1.15
ROUND = (0.5, 0.25, 0.1, 0.05, 0.01, 0.001)


@dataclass(frozen=True)
class Candidate:
    parameters: dict[str, Any]
    law: Finite | None
    score: float = -math.inf  # above 1: the claim seems to fail


def base_of(cases: list[Case]) -> Case | None:
    """The case to search from: one whose law can be swapped, or else one that derives a finite law."""
    usable = [
        case
        for case in cases
        if case.claim.search
        and "x" in keywords(case.claim.function)
        and not case.unspecified
        and not case.claim.subjects.keys() & case.recipe.instance.parameters.keys()
        and "law" in case.values
        and np.ndim(case.values["law"].draw(np.random.default_rng(0), (1, 1))) == 2
    ]
    swappable = [case for case in usable if _can_swap(case)]
    return next(iter(swappable + [case for case in usable if isinstance(case.values["law"], Finite)]), None)


def _can_swap(case: Case) -> bool:
    """A claim that uses nothing of its law has that law's constants built in, so it speaks of no other."""
    claim = case.claim
    parts = (claim.quantity, claim.bound, *claim.where.values(), *claim.assumptions.values(), claim.function)
    used = {name for p in parts for name in (formula.names(p) if hasattr(p, "free_symbols") else keywords(p))}
    return case.recipe.instance.law is not None and bool(used & {names.LAW, *names.LAW_CONSTANTS})


def propose(recipe: Recipe, effort: int) -> list[Candidate]:
    """A task: candidates to check in turn. A shrunk find comes first, and the tightest instance last."""
    return _Search(recipe, effort).run()


class _Search:
    def __init__(self, recipe: Recipe, effort: int) -> None:
        self.recipe = replace(recipe, options=replace(recipe.options, trials=None))
        self.effort = effort
        self.base = bind(recipe)
        self.rng = generator(stream_key(recipe.options.seed, recipe.claim.name, "search"), 0)
        extra = recipe.claim.search if isinstance(recipe.claim.search, Mapping) else {}
        if unknown := extra.keys() - recipe.instance.parameters.keys():
            raise self.base.missing(min(unknown))
        self.ranges = {
            name: limits
            for name, limits in {**RANGES, **extra}.items()
            if name in recipe.instance.parameters and name not in recipe.settings
        }
        self.hung = False

    def run(self) -> list[Candidate]:
        scored: list[Candidate] = []
        for _ in range(8 * self.effort):
            best = max(scored, key=lambda candidate: candidate.score, default=None)
            if len(scored) >= self.effort or (best and best.score > 1.5):
                break
            climb = best is not None and len(scored) > self.effort / 2
            candidate = self.score(self.nudged(best) if best and climb else self.fresh())
            scored += [candidate] if candidate.score > -math.inf else []
        scored.sort(key=lambda candidate: -candidate.score)
        tightest = [candidate for candidate in scored if candidate.score <= 1][:1]
        if not scored or scored[0].score <= 1:
            return tightest
        return [self.shrunk(scored[0]), scored[0], *tightest]

    def score(self, candidate: Candidate) -> Candidate:
        try:
            case = bind(replace(self.recipe, found=candidate.parameters, law=candidate.law))
            if self.hung or case.broken or why_vacuous(case):
                return replace(candidate, score=-math.inf)
            return replace(candidate, score=self.guess(case))
        except UsageError:  # outside what the instance accepts
            return replace(candidate, score=-math.inf)
        except Failed as failed:
            self.hung = failed.hung
            return replace(candidate, score=math.inf)

    def guess(self, case: Case) -> float:
        trial, probability = trial_of(case), case.claim.probability
        allowed = 1 if probability is None else case.number("probability", probability)
        strata = strata_of(case, trial, allowed * 1e-3)
        if strata is None or not len(strata) or strata.mass[:MOST_STRATA].sum() < 0.999:
            return -math.inf
        strata = strata[:MOST_STRATA]
        quantity, bound = measure(
            case, on_rows(trial, 0, strata.shuffled(self.rng), False), fixed_bound(case)
        )
        return kind_of(case.claim).score(case, quantity, bound, strata.mass)

    def log_uniform(self, low: float, high: float) -> float:
        return float(np.exp(self.rng.uniform(np.log(low), np.log(high))))

    def parameter(self, name: str, value: float) -> float:
        low, high = self.ranges[name]
        value = min(max(value, low), high)
        whole = isinstance(self.base.values[name], int) and isinstance(low, int) and isinstance(high, int)
        return round(value) if whole else float(f"{value:.3g}")

    def fresh(self) -> Candidate:
        rng = self.rng
        parameters = {
            name: self.parameter(name, self.log_uniform(low, high) if low > 0 else rng.uniform(low, high))
            for name, (low, high) in self.ranges.items()
        }
        if not _can_swap(self.base):
            return Candidate(parameters, None)
        values = self.base.values | parameters
        n, delta = values["n"], values["delta"] if formula.is_number(values.get("delta")) else 0.05
        # The classical worst cases have an outlier about as likely as the failure that is allowed.
        rare = [
            delta * self.log_uniform(1, 5) / n,
            self.log_uniform(0.3, 10) / n,
            rng.uniform(0.02, 0.5),
            0.5,
        ]
        p = min(0.5, rare[rng.choice(4, p=[0.35, 0.3, 0.2, 0.15])])
        ends = [values[end] for end in ("low", "high")]
        low, high = ends if math.isfinite(ends[1] - ends[0]) and ends[0] < ends[1] else (0, 1)
        if rng.random() < 0.3:
            shift, scale = rng.choice([-1, 0, 1]) * 10.0 ** rng.integers(0, 4), 10.0 ** rng.integers(-6, 7)
            low, high = scale * (low + shift), scale * (high + shift)
        if rng.random() < 0.25:
            middle = low + (high - low) * rng.choice([0.5, round(rng.random(), 2)])
            return Candidate(parameters, Finite(np.array([low, middle, high]), [p / 2, 1 - p, p / 2]))
        return Candidate(parameters, Finite([low, high], [1 - p, p] if rng.random() < 0.7 else [p, 1 - p]))

    def nudged(self, candidate: Candidate) -> Candidate:
        def factor() -> float:
            return float(np.exp(self.rng.normal(0, 0.3) * (self.rng.random() < 0.7)))

        parameters = {
            name: self.parameter(name, value * factor()) for name, value in candidate.parameters.items()
        }
        if candidate.law is None:
            return Candidate(parameters, None)
        weights = candidate.law.weights * [factor() for _ in candidate.law.weights]
        return Candidate(parameters, _rounded(candidate.law.atoms, weights / weights.sum(), 3))

    def shrunk(self, candidate: Candidate) -> Candidate:
        """Take each simplification that keeps the failure, until none does."""
        for step in range(30):
            floor = min(MARGIN, candidate.score)
            options = chain(self.coins(candidate) if step == 0 else (), self.simplifications(candidate))
            simpler = map(self.score, options)
            better = next((option for option in simpler if option.score >= floor), None)
            if better is None:
                break
            candidate = better
        return candidate

    def coins(self, candidate: Candidate) -> Iterator[Candidate]:
        """One or two fair coins, with a round parameter: where single changes often cannot lead."""
        parameters = candidate.parameters
        if candidate.law is None or "n" not in parameters:
            return
        changes = [
            {name: value}
            for name, (low, high) in self.ranges.items()
            for value in ROUND
            if isinstance(parameters[name], float) and low <= value <= high
        ]
        for n in (n for n in (1, 2) if self.ranges["n"][0] <= n <= parameters["n"]):
            for change in changes or [{}]:
                yield Candidate(parameters | change | {"n": n}, Finite([0, 1]))

    def simplifications(self, candidate: Candidate) -> Iterator[Candidate]:
        """Simpler candidates, the boldest first."""
        law, parameters = candidate.law, candidate.parameters
        if law is not None and len(law.atoms) > 1:
            rare = float(f"{1 - law.weights.max():.9g}")
            for keep in ([0, 1], [1, 2]) if len(law.atoms) > 2 else ():
                pair = _rounded(law.atoms[keep], law.weights[keep] / law.weights[keep].sum(), 3)
                yield from (Candidate(parameters, pair), Candidate(parameters, _with_outliers(pair, rare)))
            plain = [0.0, 1.0] if len(law.atoms) == 2 else [-1.0, 0.0, 1.0]
            if law.atoms.tolist() != plain:
                yield Candidate(parameters, Finite(plain, law.weights))
        else:
            rare = 0

        def moved(name: str, value: float, *masses: float) -> Iterator[Candidate]:
            """With the law as it is, and then with each of these masses on its outliers."""
            yield Candidate(parameters | {name: value}, law)
            for p in masses if rare else ():
                yield Candidate(parameters | {name: value}, _with_outliers(law, float(f"{p:.2g}")))

        n = parameters.get("n", self.base.values["n"])
        # A larger δ admits a smaller n, but the failure may survive only if outliers become likelier too.
        for level in ROUND if "delta" in parameters else ():
            if parameters["delta"] < level <= self.ranges["delta"][1]:
                yield from moved("delta", level, rare * level / parameters["delta"], 1.25 * level / n)
        for name, value in parameters.items():
            if isinstance(value, int):
                options: list[float] = [1, 2, 3, 5, 10, 20, 50, 100, value // 2, round(value, -1), value - 1]
                options = sorted({option for option in options if self.ranges[name][0] <= option < value})
            else:
                options = _simpler(value, self.ranges[name])
            for option in options:  # a smaller n is also tried with as many outliers as before
                yield from moved(name, option, *([rare * n / option] if name == "n" else []))
        for p in _simpler(rare, (0, 0.5)) if rare else ():
            yield Candidate(parameters, _with_outliers(law, p))


def _with_outliers(law: Any, p: float) -> Finite:
    """The law with mass p, at most 1/2, shared among all but its heaviest atom."""
    light, p = np.arange(len(law.atoms)) != np.argmax(law.weights), min(p, 0.5)
    return Finite(law.atoms, np.where(light, p / light.sum(), 1 - p))


def _simpler(value: float, limits: tuple[float, float]) -> list[float]:
    """Numbers that are shorter to write than `value`."""
    options = [*ROUND, float(f"{value:.1g}"), float(f"{value:.2g}")]

    def length(number: float) -> int:
        return len(np.format_float_positional(number))

    return [x for x in dict.fromkeys(options) if length(x) < length(value) and limits[0] <= x <= limits[1]]


def _rounded(atoms: Any, weights: Any, digits: int) -> Finite:
    """The law with short weights; the heaviest atom takes up the difference."""
    short = np.array([float(f"{weight:.{digits}g}") for weight in weights])
    short[np.argmax(weights)] += 1 - short.sum()
    return Finite(atoms, short)
