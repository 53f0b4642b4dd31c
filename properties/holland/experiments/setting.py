"""The simulation that the experiments share, and the statistics that they report."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

import rvtheory as rv
from rvtheory.algorithms import SQUARE, dispersion, m_estimate
from rvtheory.properties.holland.problems.baselines import METHODS
from rvtheory.properties.holland.problems.quadratic import Quadratic

SOURCE = "Holland (2021), section 4"
LABELS = {method.__name__: label for label, method in METHODS.items()} | {
    "start": "the start",
    "sub_process": "one sub-process",
    "catoni_scale": "RV-SGDAve, Algorithm 2's scale",
    "mean_valid": "RV-SGDAve, mean validator",
}
NOISES = {"normal": "Normal noise", "lognormal": "Log-normal noise"}
PAPER: dict[str, Any] = {"n": 500, "d": 2, "k": 10, "passes": 40, "trials": None}
RGD = ("rgd_m", "rgd_mom", "rgd_lec")
BATCH = ("erm_gd", *RGD)


def dispersion_valid(x: Any, **_: Any) -> Any:
    """The validator of the author's simulations: an M-estimate at the scale of the losses' dispersion."""
    return m_estimate(x, scale=dispersion(x))


@dataclass(frozen=True)
class Task:
    """Trials of the noisy quadratic: samples z, starts w0, and the exact excess risk."""

    z: Any
    w0: Any
    excess: Callable[[Any], Any]
    rng: np.random.Generator
    k: int
    step: float
    batch_step: float

    def run(self, name: str, budget: Any, rows: Any = slice(None), **changes: Any) -> Any:
        """The excess risk of a method, (trials,) or, for a list of budgets, (trials, budgets)."""
        step = self.batch_step if name in BATCH else self.step
        options = {"loss": SQUARE, "domain": None, "step": step, "k": self.k, "valid": dispersion_valid}
        w = METHODS[LABELS[name]](
            self.z[:, rows], w0=self.w0, budget=budget, rng=self.rng, **options | changes
        )
        return self.excess(w).T


def task(
    rng: np.random.Generator,
    trials: int,
    n: int,
    d: int,
    noise: str,
    *,
    k: int = 10,
    mu: float = 1,
    step: float = 0.01,
    batch_step: float = 0.1,
) -> Task:
    """w* = (1, …, 1), starts within 5 of it in each coordinate, and half of the features of variance `mu`.

    Both steps are divided by √d.
    """
    quadratic = Quadratic(d, noise, 2.2 if noise == "normal" else 1.75, flat=d // 2, mu=mu)
    z, w0 = quadratic.draw(rng, (trials, n)), 1 + rng.uniform(-5, 5, (trials, d))
    return Task(z, w0, quadratic.excess, rng, k, step / math.sqrt(d), batch_step / math.sqrt(d))


def sizes(**both: tuple[Any, Any]) -> Callable[..., dict[str, Any]]:
    """A `derive` that fills each size left None: the first of its pair, or the second under `deep`."""

    def derive(
        profile: str, trials: Any = None, n: Any = None, d: Any = None, noise: str = "normal", mu: float = 1
    ) -> dict[str, Any]:
        if noise not in NOISES:
            raise ValueError(f"noise must be {' or '.join(NOISES)}, not {noise!r}")
        Quadratic(mu=mu)  # refuses a bad value before any trial
        given = {"trials": trials, "n": n, "d": d}
        found = {
            key: both[key][profile == "deep"] if v is None else v for key, v in given.items() if key in both
        }
        values = given | found
        return found | {"cost": (values["n"] or 1) * (values["d"] or 1)}

    return derive


def variant(parent: rv.Claim, suffix: str, statement: str, quantity: Any, **changes: Any) -> rv.Claim:
    """Another statement about the same trials. The figure, the summary and the note stay with the parent."""
    own = {"statement": statement, "quantity": quantity, "figure": None, "summary": None, "note": ""}
    return parent.restate(name=f"{parent.name}.{suffix}", **own | changes)


def spread(records: Mapping[str, Any]) -> dict[str, float]:
    """The mean, standard deviation and quantiles of each method's final excess risk."""
    found: dict[str, float] = {}
    for name in LABELS:
        if name in records:
            x = np.asarray(records[name])
            levels = dict(
                zip(("q10", "median", "q90", "q99"), np.quantile(x, [0.1, 0.5, 0.9, 0.99]), strict=True)
            )
            found |= {
                f"{name}.{key}": float(v) for key, v in {"mean": x.mean(), "sd": x.std(), **levels}.items()
            }
    return found
