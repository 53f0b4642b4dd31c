"""The regimes leave out no public function, and are what the manual says."""

import math

import numpy as np
import pytest

import rvtheory as rv
from rvtheory import algorithms
from rvtheory._model.mutant import applied
from rvtheory.algorithms import baselines, glm
from rvtheory.properties.gonen import regimes as gonen
from rvtheory.properties.holland import regimes as holland
from rvtheory.properties.regimes import ODD, REGIMES


class Reached(Exception):
    pass


def reached(*_, **__):
    raise Reached


@pytest.mark.parametrize(("module", "paper"), [(algorithms, holland), (baselines, holland), (glm, gonen)])
def test_every_public_function_is_put_to_the_regimes(module, paper):
    rng, missed = np.random.default_rng(0), []
    calls = [(f, f.draw(*f.regimes(ODD), rng)) for f in paper.FUNCTIONS if f.only is None]
    for name in module.__all__:
        public = getattr(module, name)
        if callable(public) and not isinstance(public, type):
            try:
                with applied(rv.Mutant(name, claims=["none"], wrap=(public, reached))):
                    for function, arguments in sorted(calls, key=lambda call: name not in call[0].name):
                        function.call(**arguments)
                missed.append(name)
            except Reached:
                pass
    assert missed == []


def test_the_regimes_reach_the_sizes_that_they_promise():
    assert any(r.n > 2000 and r.d >= 100 and r.blocks >= 30 for r in REGIMES)
    assert max(r.n for r in REGIMES) > 2**17 and max(r.d for r in REGIMES) > 2**10
    assert min(r.delta for r in REGIMES) == 1e-300
    assert max(math.prod(r.batch) for r in REGIMES) > 2**12


@pytest.mark.nightly
@pytest.mark.parametrize("seed", range(1, 11))
def test_the_regimes_raise_no_false_alarm(seed):
    results = rv.run("holland.regimes", "gonen.regimes", settings={"seed": seed}, store=None)
    assert results.status == 0, results
