"""What every baseline promises: its budget, its domain, trajectories, batches, and refusal of bad input."""

from functools import partial
from typing import Any

import numpy as np
from hypothesis import strategies as st

import rvtheory as rv
from rvtheory.algorithms import SQUARE, Box, baselines
from rvtheory.properties.holland.problems.baselines import METHODS, SEEDS, Meter, problem
from rvtheory.properties.refusal import refuses
from rvtheory.properties.settings import whole_sizes

contract = partial(rv.for_all, category="contract", subjects={"method": baselines.erm_gd})


def each(**drawn: Any) -> list[rv.Instance]:
    return [
        rv.Instance(label, method=method, label=label, derive=whole_sizes, **drawn)
        for label, method in METHODS.items()
    ]


@contract(
    name="holland.baselines.budget",
    examples=6,
    instances=each(n=st.integers(11, 30), allowed=st.integers(0, 70).map(lambda j: 70 - j)),
)
def budget(method: rv.Subject, label: str, n: int, allowed: int) -> None:
    """No method takes more gradients than its budget, and none leaves enough for one more step."""
    z, options = problem(n, n, (2,))
    meter, k = Meter(SQUARE), 3
    method(z, **options | {"loss": meter}, k=k, budget=allowed, rng=0)
    spent = meter.counts["gradients"] / 2
    stride = n // k if label == "RGD-Lec" else n if "SGD" not in label else k
    assert allowed - stride < spent <= allowed, f"{spent:g} gradients on a budget of {allowed}"


@contract(name="holland.baselines.feasible", examples=4, instances=each(seed=SEEDS))
def feasible(method: rv.Subject, seed: int) -> bool:
    """The output lies in the domain, however long the steps."""
    z, options = problem(seed, 12, (8,))
    w = method(z, **options | {"domain": Box(-0.5, 0.75)}, step=10.0, k=3, budget=24, rng=seed)
    return bool(((w >= -0.5) & (w <= 0.75)).all())


@contract(
    name="holland.baselines.trajectory",
    measures="difference",
    bound=1e-9,  # sums are taken in another order, and the geometric median is solved to about 1e-12
    examples=3,
    instances=each(seed=SEEDS),
)
def trajectory(method: rv.Subject, label: str, seed: int) -> float:
    """A list of budgets gives what separate runs give, and a batch what its samples give alone."""
    z, options = problem(seed, 14, (2, 2))
    options |= {"k": 14 if label == "RGD-Lec" else 3, "rng": seed}
    path = method(z, budget=[30, 0, 14], **options)
    assert path.shape == (3, *options["w0"].shape), f"the trajectory has shape {path.shape}"
    separate = [method(z, budget=30, **options), options["w0"], method(z, budget=14, **options)]
    # Within one pass nothing is reshuffled, so a sample's result cannot depend on its place in the batch.
    one = 7 if "SGD" in label else 14
    alone = method(z[1, 0], budget=one, **options | {"w0": options["w0"][1, 0]})
    starts = method(z[1, 0], budget=one, **options)
    errors = [path - separate, method(z, budget=one, **options)[1, 0] - alone, starts[1, 0] - alone]
    return max(float(np.abs(error).max()) for error in errors)


@contract(name="holland.baselines.refusals", instances=each())
def refusals(method: rv.Subject, label: str) -> None:
    """Bad input raises a ValueError that names it, and input at the edge of what is allowed is taken."""
    z, options = problem(0, 12)
    options |= {"k": 3, "budget": 24}
    edge = options["domain"].project(options["w0"] + 9)
    bad: list[tuple[str, dict[str, Any]]] = [
        *[("budget", {"budget": value}) for value in (-1, 2.5, np.nan, 2**40 + 1, [], [[12]], [12, -1])],
        *[("step", {name: None}) for name in ("domain", "smoothness", "sigma_g") if label != "Clipped-SGD"],
        *[(name, {name: -1}) for name in ("step", "smoothness", "sigma_g", "delta", "k")],
        ("outside", {"w0": edge * (1 + 1e-6)}),
        ("outside", {"w0": 0 * edge - 5e-9, "domain": Box(0, 1)}),
        ("w0 has shape", {"domain": Box(np.zeros(7), 1)}),
        ("columns", {"w0": np.zeros(7)}),
        ("finite", {"domain": None, "step": 1e308, "clip": 1e308, "budget": 48}),
    ]
    if label == "Clipped-SGD":
        bad += [("clip", {"clip": -1}), ("clip", {"sigma_g": None, "step": 0.1})]
    if label.startswith("RV"):
        bad += [("valid", {"valid": lambda x, **_: x}), ("valid", {"valid": lambda x, **_: x[:, 0] * np.nan})]
        bad += [("raise k", {"k": 1}) if label.endswith("CV") else ("2k = 14", {"k": 7})]
    if label.startswith(("RGD-MoM", "RGD-Lec", "Median", "Ball")):
        bad += [("k=13", {"k": 13})]
    for word, change in bad:
        refuses(word, method.function, z, **options | change)
    for sample in (z[0], z[:0], np.where(z == z.max(), np.nan, z)):
        refuses("z has", method.function, sample, **options)
    method(z, **options | {"w0": edge * (1 + 1e-12), "k": 6, "budget": 1})
    assert method.function.batched is True  # type: ignore[attr-defined]
