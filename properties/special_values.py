"""Values that a random draw never gives, and that a shortcut or a test such as `if centre:` takes amiss.

Each set maps a description to a change of an argument. A vector lies along the last axis.
"""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

Changes = Mapping[str, Callable[[Any], Any]]


def _places(a: Any) -> Any:
    return np.arange(a.shape[-1])


ZERO: Changes = {"0": np.zeros_like}
ONE: Changes = {"1": np.ones_like}
ZEROS: Changes = {
    **ZERO,
    "0 in its first entry": lambda a: a * (_places(a) > 0),
    "0 in all but its first entry": lambda a: a * (_places(a) == 0),
}
# None of these makes a point more than √d times as long as its largest entry.
POINT: Changes = {
    **ZEROS,
    "with entries that sum to 0": lambda a: a[..., :1] * np.sign(_places(a) - _places(a).mean()),
    "with no positive entry": lambda a: -np.abs(a),
    "with its first and last entries equal": lambda a: a[..., _places(a) % (a.shape[-1] - 1)],
}
# Each keeps a matrix with a dominant diagonal invertible.
MATRIX: Changes = {
    "the identity": lambda a: np.eye(len(a)),
    "a permutation": lambda a: np.roll(np.eye(len(a)), 1, axis=0),
    "diagonal": lambda a: np.diag(np.diag(a)),
    "with a unit diagonal": lambda a: a / np.diag(a),
    "upper triangular": np.triu,
    "lower triangular": np.tril,
    "symmetric": lambda a: (a + a.T) / 2,
}
