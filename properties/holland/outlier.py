"""One wild label: which baselines it can carry away."""

import numpy as np
import sympy as sp
from hypothesis import strategies as st

import rvtheory as rv
from rvtheory.algorithms import SQUARE, baselines
from rvtheory.properties.holland.problems.baselines import METHODS

N = 100
leak, size = sp.symbols("leak size")
ROBUST = ("RGD-MoM", "RGD-Lec", "Clipped-SGD", "RV-SGD", "RV-SGDAve", "Median-SGDAve", "Ball-SGDAve")


def instance(label: str, leak: float = 0) -> rv.Instance:
    rows, powers = st.integers(0, N - 1), st.integers(0, 9).map(lambda j: 9 - j)
    return rv.Instance(label, method=METHODS[label], leak=leak, row=rows, power=powers)


@rv.for_all(
    name="holland.baselines.outlier",
    category="law",
    measures="distance to w*",
    bound=0.5 + leak * 2 * size / N,
    examples=8,
    note="RGD-M only damps an outlier: its scale is a dispersion about the mean, which grows with the label.",
    subjects={"method": baselines.rgd_mom},
    instances=[*map(instance, ROBUST), instance("RGD-M", leak=0.5)],
)
def outlier(method: rv.Subject, row: int, power: int) -> dict[str, float]:
    """One wrong label in a noiseless sample cannot stop a robust method from halving its distance to w*.

    The label is off by `size`, which moves least squares by 2·size/n. A method lets through `leak` of that.
    """
    z = np.tile([[1.0, 1, 0], [1, -1, 0]], (N // 2, 1)) / 2**0.5
    z[row, -1] = 10.0**power
    w = method(z, w0=[1.0, 0], loss=SQUARE, domain=None, step=1.0, k=5, clip=1.0, budget=2 * N, rng=row)
    return {"value": float(np.hypot(*w)), "size": 10.0**power, "tolerance": 0}


naive = outlier.restate(
    name="holland.baselines.outlier.naive",
    statement="ERM-GD and SGD-Ave withstand one wrong label as well as RGD-M does.",
    note="False, as it should be: it shows that the outlier is wild enough to matter.",
    holds=False,
    instances=[instance("ERM-GD", leak=0.5), instance("SGD-Ave", leak=0.5)],
)
