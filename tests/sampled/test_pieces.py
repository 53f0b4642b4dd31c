"""However a check is cut into pieces or interrupted, its result depends on the seed alone."""
# ruff: noqa: NPY002

import itertools

import numpy as np
import pytest
from scipy import stats

import rvtheory as rv
from rvtheory._base.options import Options
from rvtheory._kinds.kind import kind_of
from rvtheory._model.case import bind
from rvtheory._model.recipe import Recipe
from rvtheory._sampling import pieces
from rvtheory._workers.bench import Bench
from rvtheory._workers.checkpoint import Checkpoint
from rvtheory._workers.pool import Pool


def claim_of(function, law, n, **keywords):
    instances = [rv.Instance("i", law, n=n)]
    return rv.high_probability(bound=0.9, probability=0.3, instances=instances, **keywords)(function)


def outcome(claim, **keywords):
    [result] = rv.run(claim, store=None, **keywords)
    return result.verdict, result.trials, result.failures, dict(result.values)


def noisy(x, rng):
    return x[0] * rng.random(dtype=np.float32) + rng.spawn(1)[0].random() * np.random.random()


def test_a_piece_for_every_trial_gives_the_same(monkeypatch):
    claim = claim_of(noisy, stats.uniform(), 2)
    whole = outcome(claim, trials=300)
    monkeypatch.setattr(pieces, "PIECE_SECONDS", 0)
    assert outcome(claim, trials=300) == whole
    monkeypatch.setattr(Pool, "inline", False)  # so that chunks are started ahead, as by three workers
    monkeypatch.setattr(Pool, "size", 3)
    case = bind(Recipe(claim, claim.instances[0], Options(trials=300)))
    [ahead] = kind_of(claim).check(case, Bench(Pool()))
    assert dict(ahead.values) == whole[-1]


@pytest.mark.parametrize(("law", "stop"), [([0, 1], 100), ([0, 1], 270), (stats.uniform(), 50)])
def test_an_interruption_loses_only_the_piece_in_hand(tmp_path, monkeypatch, law, stop):
    calls, shown = [], []

    def counted(x):
        calls.append(None)
        if len(calls) == stop and interrupting:
            raise KeyboardInterrupt
        return x[0] * x[1]

    def check(checkpoint):
        bench = Bench(Pool(), checkpoint, lambda title, done, *_: shown.append(done))
        [result] = kind_of(claim).check(bind(Recipe(claim, claim.instances[0], Options())), bench)
        return result.verdict, result.trials, result.failures, dict(result.values)

    claim, interrupting = claim_of(counted, law, 8), False
    whole, needed = check(Checkpoint()), len(calls)
    monkeypatch.setattr(pieces, "PIECE_SECONDS", 0)
    calls.clear(), shown.clear()
    interrupting, first, second = True, Checkpoint(tmp_path), Checkpoint(tmp_path)
    with pytest.raises(KeyboardInterrupt):
        check(first)
    assert shown[:3] == [0, 1, 2]
    first.save()
    second.resume()
    assert check(second) == whole
    assert len(calls) == needed + 1


def test_a_wide_point_counts_toward_the_size_of_a_trial():
    shapes = []

    def wide(rng, shape):
        shapes.append(shape)
        return np.zeros((*shape, 10**5))

    with pytest.raises(rv.UsageError, match="one trial would hold"):
        outcome(claim_of(lambda x: x.mean(), wide, 10**4))
    assert set(itertools.chain(*shapes)) <= {1, 2}


@pytest.mark.parametrize(
    ("instance", "verdict", "reason"),
    [
        ("two-point", "supported", ""),
        ("normal", "inconclusive", "only the samples x of a finite law"),
        ("median-of-means/two-point", "inconclusive", "may mind their order"),
    ],
)
def test_a_probability_out_of_all_reach_gets_a_verdict_or_the_reason(instance, verdict, reason):
    [result] = rv.run("bound3", instance=instance, settings={"delta": 1e-300, "n": 3000}, store=None)
    assert result.verdict == verdict and reason in result.detail
