"""The generators of `numpy.random` and `random`, which code may draw from and may reseed.

Code that touches one gets it seeded afresh before every call. Its results then follow the run's seed, and a
subject that reseeds it cannot make one trial a copy of the last.
"""
# ruff: noqa: NPY002

import hashlib
import pickle
import random
from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np


def seed_globals(*labels: int) -> None:
    digest = hashlib.sha256(repr(labels).encode()).digest()
    np.random.seed(np.frombuffer(digest[:16], np.uint32))
    random.seed(int.from_bytes(digest[16:]))


def global_state() -> tuple[object, object]:
    """Equal before and after a call just if the call left both generators alone."""
    return pickle.dumps(np.random.get_state(legacy=False)), random.getstate()


@contextmanager
def borrowed_globals() -> Iterator[None]:
    """Leave both generators as they were found."""
    of_numpy, of_python = np.random.get_state(legacy=False), random.getstate()
    try:
        yield
    finally:
        np.random.set_state(of_numpy)
        random.setstate(of_python)
