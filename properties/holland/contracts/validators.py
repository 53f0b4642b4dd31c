"""Our validators treat a batch as its rows, and refuse bad input by name."""

import math
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

import rvtheory as rv
from rvtheory.properties.holland.definitions.validators import PSI, SUBJECTS, claim
from rvtheory.properties.refusal import refuses

# Six points a row, so that plain sums of the constant rows round upwards and downwards.
MIXED = np.array(
    [
        [[0.1] * 6, [0.7] * 6, [1.7e308, 1.6e308, 1.1e308, 1.2e308, 1.5e308, 1.0e308]],
        [[0, 1, 1, 1, 5, 1e300], [0, -1, -3, 2000, 2000, 2002], [1e-300, 2e-300, 7e-300, 0, 0, 0]],
    ]
)


@claim("batches", *SUBJECTS, category="contract", mixed={})
def batches(
    catoni: rv.Subject,
    m_estimate: rv.Subject,
    dispersion: rv.Subject,
    median_of_means: rv.Subject,
    truncated_mean: rv.Subject,
) -> None:
    """A row's estimate is the same alone as among rows of any other size, and a constant row gives itself."""
    estimators: list[Callable[[Any], Any]] = [
        *(partial(m_estimate, scale=1, psi=psi) for psi in PSI),
        *(partial(catoni, sigma=sigma, delta=0.5) for sigma in ("sample", "dispersion")),
        partial(median_of_means, delta=0.5),
        lambda x: truncated_mean(np.tile(x, 4), delta=0.5),
        dispersion,
    ]
    for estimate in estimators:
        together = estimate(MIXED)
        assert np.array_equal(together, np.apply_along_axis(estimate, -1, MIXED)), "the batch matters"
        expected = [0, 0] if estimate is dispersion else MIXED[0, :2, 0]
        assert np.array_equal(together[0, :2], expected), f"constant rows give {together[0, :2]}"


@claim("refusals", *SUBJECTS, category="contract", inputs={})
def refusals(
    catoni: rv.Subject,
    m_estimate: rv.Subject,
    dispersion: rv.Subject,
    median_of_means: rv.Subject,
    truncated_mean: rv.Subject,
) -> None:
    """Bad input raises a ValueError that names it, and the smallest allowed sample is taken."""
    log = math.log(100)
    needs: list[tuple[rv.Subject, dict[str, Any], int]] = [
        (catoni, {"sigma": 1}, math.floor(2 * (log + math.log(2))) + 1),
        (median_of_means, {}, math.ceil(2 * (1 + log))),
        (truncated_mean, {}, math.ceil(16 / 3 * (log + math.log(8)))),
    ]
    good = np.ones(60)
    for subject, options, least in needs:
        assert subject(np.ones(least), delta=0.01, **options) == 1, f"{least} points must be enough"
        who = "Catoni's estimator" if subject is catoni else subject.function.__name__
        words = f"{who} needs at least {least} points"
        refuses(words, subject.function, np.ones(least - 1), delta=0.01, **options)
        for delta in (0, 1, -0.1, math.nan, "0.1"):
            refuses("delta", subject.function, good, delta=delta, **options)
    others: list[tuple[rv.Subject, dict[str, Any]]] = [(m_estimate, {"scale": 1}), (dispersion, {})]
    for subject, given in [*((s, o | {"delta": 0.1}) for s, o, _ in needs), *others]:
        for word, x in (
            ("x has nan at index (60,)", [*good, math.nan]),
            ("inf", [math.inf, *good]),
            ("non-empty", []),
        ):
            refuses(word, subject.function, x, **given)
        for word, other in (("(..., n)", 1.0), ("real numbers", good + 1j), ("real numbers", ["a"] * 60)):
            refuses(word, subject.function, other, **given)
    for sigma in (-1, math.inf, math.nan, "mad", [1, 2]):
        refuses("sigma", catoni.function, good, sigma=sigma, delta=0.1)
    refuses("psi", catoni.function, good, sigma=1, delta=0.1, psi="huber")
    for scale in (-1, "wide"):
        refuses("scale", m_estimate.function, good, scale=scale)
