"""`--impl` on code written from the paper alone: the right passes, and each wrong one is told why not."""

import math
from functools import partial

import numpy as np
import pytest
from scipy import optimize

import rvtheory as rv
from rvtheory.algorithms import Selection, baselines, median_of_means, rv_sgd, sgd

PSI = {
    "widest": lambda u: np.sign(u) * np.log1p(abs(u) + u * u / 2),
    "gudermannian": lambda u: 2 * np.arctan(np.tanh(u / 2)),
    "huber": lambda u: np.clip(u, -1, 1),
}


def m_estimate(x, *, sigma, delta, psi="widest", numerator=2):
    n, ell = len(x), math.log(numerator / delta)
    s = math.sqrt(n * (sigma**2 + 2 * sigma**2 * ell / (n - 2 * ell)) / (2 * ell))
    return optimize.brentq(lambda t: PSI[psi]((x - t) / s).sum(), min(x) - s, max(x) + s, xtol=1e-14)


def descend(z, *, w0, domain, step, keep=slice(1, None)):
    """Least squares, with no `loss`."""
    path = [w0]
    for row in z:
        path.append(domain.project(path[-1] - step * (path[-1] @ row[:-1] - row[-1]) * row[:-1]))
    return np.mean(path[keep], axis=0)


def algorithm1(
    *,
    arrange=lambda z, rng: z,
    split=np.array_split,
    blocks=None,
    start=lambda w0: w0,
    stretch=1,
    learn=descend,
    valid=m_estimate,
    level=lambda delta, delta0: delta0,
    scored_on=lambda train, holdout: holdout,
    pick=np.argmin,
):
    def algorithm(z, *, w0, domain, delta, sigma, smoothness, sigma_g, rng):
        z, delta0 = arrange(z, rng), delta / (2 * math.ceil(math.log(1 / delta)))
        n, k = len(z), blocks or math.ceil(math.log(1 / delta0))
        step = stretch / (smoothness + math.sqrt(n * sigma_g**2 / (2 * k)) / domain.diameter(len(w0)))
        found = [learn(block, w0=start(w0), domain=domain, step=step) for block in split(z[: n // 2], k)]
        rows = scored_on(z[: n // 2], z[n // 2 :])
        losses = [(rows[:, :-1] @ w - rows[:, -1]) ** 2 / 2 for w in found]
        return found[pick([valid(x, sigma=sigma, delta=level(delta, delta0)) for x in losses])]

    return algorithm


def unseeded(z, rng):
    return np.random.default_rng().permutation(z)


def last_takes_the_rest(z, k):
    return np.split(z, np.arange(1, k) * (len(z) // k))


def mean(x, **_):
    return np.mean(x)


RIGHT = {
    "as printed": algorithm1(),
    "backwards, and the last of a tie": algorithm1(
        arrange=lambda z, rng: z[::-1], pick=lambda s: len(s) - 1 - np.argmin(s[::-1])
    ),
    "shuffled": algorithm1(arrange=lambda z, rng: rng.permutation(z), split=last_takes_the_rest),
    "unseeded": algorithm1(arrange=unseeded),
    "interleaved, with another psi": algorithm1(
        arrange=lambda z, rng: np.vstack([z[::2], z[1::2]]),
        split=lambda z, k: [z[j::k] for j in range(k)],
        valid=partial(m_estimate, psi="gudermannian"),
    ),
}
# name: (the code, the premise that it breaks if any, how the first difference is named)
WRONG = {
    "worst": (algorithm1(pick=np.argmax), "choice", "choice: it returns the worst candidate"),
    "worst, unseeded": (
        algorithm1(pick=np.argmax, arrange=unseeded),
        "choice",
        "choice: it returns the worst",
    ),
    "first": (algorithm1(pick=lambda s: 0), "choice", "choice: it returns the first candidate"),
    "last": (algorithm1(pick=lambda s: -1), "choice", "choice: it returns a fixed candidate"),
    "first, unseeded": (
        algorithm1(pick=lambda s: 0, arrange=unseeded),
        "choice",
        "choice: it does not go by",
    ),
    "k = 1": (algorithm1(blocks=1), "blocks", "halves or blocks"),
    "half the rows": (algorithm1(arrange=lambda z, rng: z[: len(z) // 2]), "blocks", "halves or blocks"),
    "mean": (algorithm1(valid=mean), "validator", "validator: it is the plain mean"),
    "mean, as a default": (partial(rv_sgd, valid=lambda x, **_: x.mean(-1)), "validator", "validator"),
    "training rows": (algorithm1(scored_on=lambda a, b: a), "held-out", "halves"),
    "all rows": (algorithm1(scored_on=lambda a, b: np.vstack([a, b])), "held-out", "halves"),
    "one block k times": (algorithm1(split=lambda z, k: [z[: len(z) // k]] * k), "choice", "choice"),
    "spare rows dropped": (algorithm1(split=lambda z, k: np.split(z[len(z) % k :], k)), None, "blocks"),
    "half the held-out rows": (algorithm1(scored_on=lambda a, b: b[len(b) // 4 :]), None, "validator"),
    "from the origin": (algorithm1(start=np.zeros_like), None, "start"),
    "a longer step": (algorithm1(stretch=1.01), None, "step"),
    "last iterate": (algorithm1(learn=partial(descend, keep=slice(-1, None))), None, "averaging"),
    "w0 averaged": (algorithm1(learn=partial(descend, keep=slice(None))), None, "averaging"),
    "delta for delta0": (algorithm1(level=lambda delta, delta0: delta), None, "level"),
    "median of means": (
        algorithm1(valid=lambda x, delta, **_: median_of_means(x, delta=delta)),
        None,
        "valid",
    ),
}


PROBES = [f"holland.premises.{name}" for name in ("blocks", "choice", "held-out", "validator")]
PROBES += ["holland.procedure"]


def refuted(*claims, **impl):
    results = rv.run(*claims, impl=impl, store=None)
    assert all(r.verdict in ("proved", "supported", "refuted", "inapplicable") for r in results)
    return {r.claim.rpartition(".")[2]: r.detail for r in results if r.verdict == "refuted"}


@pytest.mark.parametrize("name", RIGHT)
def test_what_the_paper_leaves_free_passes(name):
    results = rv.run(*PROBES, impl={"algorithm": RIGHT[name]}, store=None)
    assert [r.verdict for r in results] == ["supported"] * 5


@pytest.mark.parametrize("name", WRONG)
def test_a_wrong_algorithm_is_told_its_premise_and_its_difference(name):
    code, premise, difference = WRONG[name]
    found = refuted(*PROBES, algorithm=code)
    assert found.pop("procedure").startswith(difference)
    assert list(found) == [premise] * bool(premise)  # no part that is right is blamed


@pytest.mark.parametrize(
    "name",
    [
        "erm_gd",
        "rgd_lec",
        "sgd_ave",
        "clipped_sgd",
        "median_sgd_ave",
        "ball_sgd_ave",
        "rv_sgd",
        "rv_sgd_ave_cv",
    ],
)
def test_another_algorithm_breaks_no_premise(name):
    assert refuted(*PROBES, algorithm=getattr(baselines, name)).keys() == {"procedure"}


@pytest.mark.parametrize(
    ("pick", "instance"),
    [(np.argmax, "first-block"), (lambda s: 0, "first-block"), (lambda s: -1, "last-block")],
)
def test_a_wrong_choice_breaks_the_bound_itself(pick, instance):
    alone = rv.claims("holland.theorem1.stalled")[0].restate(name="alone", steps=())
    [result] = rv.run(alone, instance=instance, impl={"algorithm": algorithm1(pick=pick)}, store=None)
    assert result.verdict == "refuted"
    # A stalled block returns its start, so the theorem fails at least as often as five rows are silent.
    assert result.values["allowed"] == pytest.approx(3e-12 / 0.006**5)
    assert result.values["bound"] < 0.994 / 2


SOUND_SGD = {
    "no loss": descend,
    "backwards": lambda z, *, w0, loss, domain, step: sgd(
        z[::-1], w0=w0, loss=loss, domain=domain, step=step
    ),
    "shuffled": lambda z, *, w0, domain, step, rng: descend(
        rng.permutation(z), w0=w0, domain=domain, step=step
    ),
}


@pytest.mark.parametrize("name", SOUND_SGD)
def test_a_sound_sgd_is_not_blamed(name):
    assert refuted("holland.sgd", sgd=SOUND_SGD[name]) == {}


def test_a_problem_with_another_loss_is_left_out_with_the_reason():
    [result] = rv.run(rv.claims("holland.sgd")[0], instance="stalling", impl={"sgd": descend}, store=None)
    assert result.verdict == "inapplicable"
    assert "loss" in result.detail


@pytest.mark.parametrize(
    ("code", "difference"),
    [
        (partial(sgd, average=False), "averaging"),
        (partial(sgd, passes=2), "step or averaging"),
        (partial(descend, keep=slice(None)), "averaging"),
        (lambda z, *, w0, domain, step: descend(z[::2], w0=w0, domain=domain, step=step), "rows"),
        (lambda z, *, w0, domain, step: descend(z, w0=w0, domain=domain, step=step / 2), "step"),
        (
            lambda z, *, w0, loss, domain, step: domain.project(
                sgd(z, w0=w0, loss=loss, domain=None, step=step)
            ),
            "projection",
        ),
    ],
)
def test_a_wrong_sgd_is_told_its_difference(code, difference):
    assert refuted("holland.sgd.steps", sgd=code)["steps"].startswith(difference)


@pytest.mark.parametrize(
    ("code", "difference"),
    [
        (m_estimate, None),
        (partial(m_estimate, psi="gudermannian"), None),
        (partial(m_estimate, numerator=1), "level"),
        (lambda x, *, sigma, delta: m_estimate(x, sigma=2 * sigma, delta=delta), "level"),
        (partial(m_estimate, psi="huber"), "validator: it is not"),
        (np.median, "validator: it is not"),
        (np.mean, "validator: it is the plain mean"),
    ],
)
def test_a_validator_is_compared_with_algorithm_2(code, difference):
    found = refuted("holland.algorithm2", valid=code)
    assert found["algorithm2"].startswith(difference) if difference else not found


def booster(split=np.array_split, scored_on=lambda a, b: b, score=None, pick=np.argmin):
    def boost(train, holdout, *, learn, losses, valid, k, rng):
        found = np.array([learn(block, rng) for block in split(train, k)])
        scores = (score or valid)(losses(found, scored_on(train, holdout)))
        return Selection(found[pick(scores)], pick(scores), found, scores)

    return boost


BOOSTERS = {
    "right": (booster(), None),
    "right, backwards": (booster(split=lambda z, k: last_takes_the_rest(z[::-1], k)), None),
    "worst": (booster(pick=np.argmax), "choice"),
    "first": (booster(pick=lambda s: 0), "choice"),
    "k = 1": (booster(split=lambda z, k: [z]), "blocks"),
    "mean": (booster(score=partial(np.mean, axis=-1)), "validator"),
    "training rows": (booster(scored_on=lambda a, b: a), "validator"),
    "half the rows": (booster(split=lambda z, k: np.array_split(z[: max(k, len(z) // 2)], k)), "blocks"),
}


@pytest.mark.parametrize("name", BOOSTERS)
def test_a_booster_is_told_its_difference(name):
    code, difference = BOOSTERS[name]
    found = refuted("holland.boost", boost=code)
    assert found["boost"].startswith(difference) if difference else not found


def status(claim, **options):
    """The exit status without `conform`, and with it."""
    return [rv.run(claim, store=None, conform=conform, **options).status for conform in (False, True)]


def test_a_premise_fails_the_run_and_a_difference_only_under_conform():
    claim = rv.claims("holland.theorem1")[0]
    claim = claim.restate(name="short", instances=[i for i in claim.instances if i.name == "short-blocks"])
    assert status(claim, impl={"algorithm": WRONG["mean"][0]}) == [1, 1]
    assert status(claim, impl={"algorithm": WRONG["delta for delta0"][0]}) == [0, 1]


def test_a_wrong_choice_is_told_in_a_screenful(project):
    project.write(
        "mine.py",
        "from rvtheory.algorithms import catoni, rv_sgd\n"
        "def worst(z, *, w0, loss, domain, delta, sigma, smoothness, sigma_g, rng):\n"
        "    return rv_sgd(**locals(), valid=lambda x, **given: -catoni(x, **given))\n"
        "worst.batched = True\n",
    )
    done = project.check("theorem1 --impl algorithm=mine.py:worst")
    *_, cause, _ = lines = done.out.splitlines()
    assert done.status == 1 and len(lines) <= 40
    assert "the bound broke" in cause and "it returns the worst candidate" in cause
    assert "premises.validator" not in done.out


NAMED = ["worst", "first", "k = 1", "mean", "training rows", "half the rows"]


@pytest.mark.nightly
@pytest.mark.parametrize(
    ("claim", "role", "code", "expected"),
    [
        *(("theorem1", "algorithm", WRONG[name][0], [1, 1]) for name in NAMED),
        *((claim, "boost", BOOSTERS[name][0], [1, 1]) for name in NAMED for claim in ("theorem1", "lemma2")),
        *((claim, "valid", np.mean, [1, 1]) for claim in ("theorem1", "lemma2", "bound3")),
        *(("theorem1", "algorithm", RIGHT[name], [0, 0]) for name in ("as printed", "unseeded")),
        *(("theorem1", "sgd", SOUND_SGD[name], [0, 0]) for name in ("no loss", "backwards")),
        ("lemma2", "boost", BOOSTERS["right, backwards"][0], [0, 0]),
        ("bound3", "valid", m_estimate, [0, 0]),
        *(("theorem1", "algorithm", code, [0, 1]) for code in (baselines.erm_gd, baselines.sgd_ave)),
    ],
)
def test_exit_statuses(claim, role, code, expected):
    assert status(claim, impl={role: code}) == expected
