"""A √T regret bound that AMSGrad meets and Adam does not.

After Reddi, Kale and Kumar, "On the convergence of Adam and beyond" (2018). The losses are g·x on [−1, 1],
with β₁ = 0 and no bias correction, so the step is α/√(t·v). If that never grows, the usual telescoping sum
bounds the regret by D²√(T·v)/2α + (α/2)·Σ g²/√(t·v). Now (1 − β₂)g² ≤ v ≤ G² and Σ 1/√t ≤ 2√T give the bound
below. Adam's step can grow: it forgets a rare large gradient, and drifts to the worst point. Its average
regret tends to 2/3, so no other constant would save it.
"""

import math
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import sympy as sp
from hypothesis import strategies as st

import rvtheory as rv

T, D, G, alpha, beta2 = sp.symbols("T D G alpha beta2")
SETTING: dict[str, Any] = {"D": 2, "G": 3, "alpha": 0.5, "beta2": 0.1}
CYCLES = st.lists(st.sampled_from([-3, -2, -1, 1, 2, 3]), min_size=1, max_size=6)


def iterates(
    gradients: np.ndarray, alpha: float, beta2: float, memory: Callable[[float, float], float]
) -> np.ndarray:
    x, average, v, played = 1.0, 0.0, 0.0, []
    for t, g in enumerate(gradients.tolist(), start=1):
        played.append(x)
        average = beta2 * average + (1 - beta2) * g**2
        v = memory(v, average)
        x = min(1.0, max(-1.0, x - alpha * g / math.sqrt(t * v)))
    return np.array(played)


amsgrad = partial(iterates, memory=max)
adam = partial(iterates, memory=lambda _, average: average)


@rv.for_all(
    bound=(D**2 * G / (2 * alpha) + alpha * G / sp.sqrt(1 - beta2)) / sp.sqrt(T),
    subjects={"optimiser": amsgrad},
    instances=[
        rv.Instance("rare-large-gradient", cycle=[3, -1, -1], T=30_000, **SETTING),
        rv.Instance("any-cycle", cycle=CYCLES, T=3000, **SETTING),
    ],
)
def regret(optimiser: rv.Subject, cycle: list[int], T: int, alpha: float, beta2: float) -> float:
    """On any gradients up to G in size, the average regret is at most (D²G/2α + αG/√(1 − β₂))/√T."""
    gradients = np.resize(cycle, T)
    return (gradients @ optimiser(gradients, alpha=alpha, beta2=beta2) + abs(gradients.sum())) / T


adam_regret = regret.restate(name="regret.adam", subjects={"optimiser": adam}, holds=False)
