"""The search: false claims are found from instances on which they hold, and their true twins are not."""

import math

import numpy as np
import pytest
import sympy as sp
from scipy import stats

import rvtheory as rv

n, t, delta, low, high = sp.symbols("n t delta low high")
nightly = pytest.mark.nightly


def searched(claim, search=True, **keywords):
    """The search's row, after checking that the claim's own instance is harmless."""
    found, given = rv.run(claim, search=search, **{"store": None} | keywords)
    assert found.origin == "search" and given.verdict != "refuted"
    return found


@rv.high_probability(
    bound=t, probability=0.05, instances=[rv.Instance("wide", t=3.0)], search={"t": (0.1, 5)}
)
def normal(rng):
    return abs(rng.normal())


@rv.high_probability(
    bound=t,
    strict=True,
    probability=2 * sp.exp(-n * t**2),
    instances=[rv.Instance("large", n=500, t=0.101)],
    search={"t": (0.01, 1)},
    batched=True,
)
def two_sample(rng, trials, n):
    steps = rng.permuted(np.tile(np.repeat([1, -1], n), (trials, 1)), axis=1)
    return np.abs(steps.cumsum(axis=1)).max(axis=1) / n


@rv.high_probability(
    bound=sp.sqrt(sp.log(2 / delta) / 2),
    assumptions=[low >= 0, high <= 1],
    instances=[rv.Instance("uniform", stats.uniform(), n=100, delta=0.05)],
)
def watched(x, mean):
    return np.max(np.abs(np.cumsum(x - mean)) / np.sqrt(np.arange(1, len(x) + 1)))


def permutation_test(beats):
    @rv.high_probability(
        bound=-delta,
        strict=True,
        assumptions=[n >= 4],
        instances=[rv.Instance("normal", stats.norm(), n=40, delta=0.07)],
        search={"n": (4, 100)},
    )
    def p_value(x, rng):
        sums = rng.permuted(np.tile(x, (19, 1)), axis=1)[:, : len(x) // 2]
        sums = np.sort(np.vstack([x[: len(x) // 2], sums]), axis=1).sum(axis=1)
        return -(1 + beats(sums[1:], sums[0]).sum()) / 20

    return p_value


@rv.high_probability(
    bound=t * sp.sqrt(sp.Symbol("d")),
    probability=0.05,
    instances=[
        rv.Instance(
            "plane", d=2, t=2.5, derive=lambda d: {"law": stats.multivariate_normal(np.zeros(d))}, n=1
        )
    ],
    search={"n": (1, 1), "d": (2, 30), "t": (1.5, 3)},
)
def vectors(x):
    return np.linalg.norm(x[0])


@rv.expectation(
    bound=0.5, within=(0, 1), instances=[rv.Instance("flat", a=0.0)], search={"a": (-1, 1)}, batched=True
)
def bump(rng, trials, a):
    """False only for a between 0.57 and 0.63, which no corner is."""
    return 1.0 * (rng.random(trials) < 0.3 + 0.22 * math.exp(-(((a - 0.6) / 0.1) ** 2)) * 1.2)


FALSE = {
    "normal": (normal, True),
    "two-sample": (two_sample, True),
    "watched": (watched, True),
    "ties": (permutation_test(np.greater), "laws"),
    "vectors": (vectors, True),
    "bump": (bump, True),
}
TRUE = {
    "normal": (normal.restate(name="twin", probability=2 * sp.exp(-(t**2) / 2)), True),
    "two-sample": (two_sample.restate(name="twin", probability=sp.E * sp.exp(-n * t**2)), True),
    "watched": (watched.restate(name="twin", bound=sp.sqrt(sp.log(2 * n / delta) / 2)), True),
    "ties": (permutation_test(np.greater_equal), "laws"),
    "vectors": (vectors.restate(name="twin", search={"n": (1, 1), "d": (2, 30), "t": (1.74, 3)}), True),
    "bump": (bump.restate(name="twin", bound=0.565), True),
}


@pytest.mark.parametrize("seed", [0, *(pytest.param(seed, marks=nightly) for seed in range(1, 6))])
@pytest.mark.parametrize("name", FALSE)
def test_a_false_claim_is_found(name, seed):
    found = searched(*FALSE[name], seed=seed)
    assert found.verdict == "refuted"
    values = found.values
    if name == "normal":
        assert 2 * stats.norm.sf(values["t"]) > 0.05
    if name == "vectors":
        assert stats.chi2.sf(values["t"] ** 2 * values["d"], values["d"]) > 0.05
    if name == "two-sample":  # by Gnedenko and Korolyuk's formula
        size, k = values["n"], math.ceil(values["t"] * values["n"] - 1e-9)
        paths = 2 * sum((-1) ** (j + 1) * math.comb(2 * size, size - j * k) for j in range(1, size // k + 1))
        assert paths / math.comb(2 * size, size) > values["allowed"]


@pytest.mark.parametrize("profile", ["quick", pytest.param("ci", marks=nightly)])
@pytest.mark.parametrize("name", TRUE)
def test_its_true_twin_is_not(name, profile):
    found = searched(*TRUE[name], profile=profile)
    assert found.verdict != "refuted" and found.values["search_trials"] > 1000
    assert any(note.startswith("searched ") for note in found.notes)


def test_the_outcome_depends_on_the_seed_alone():
    def outcome(**keywords):
        found = searched(normal, **keywords)
        return found.values, found.notes

    assert outcome(seed=3) == outcome(seed=3, jobs=2) != outcome(seed=4)


def test_a_find_with_no_law_replays_and_is_tried_first(project):
    project.write(
        "claims.py",
        """
        import rvtheory as rv, sympy as sp

        instances = [rv.Instance("fixed", scale=0.1), rv.Instance("free", scale=0.1, shift=0.0)]

        @rv.high_probability(bound=3, probability=0.05, instances=instances, search={"shift": (0, 4)})
        def near(rng, scale, shift=0.0):
            return abs(rng.normal(shift, scale))
        """,
    )
    found = project.check("claims.py --search --json -").results[0]
    assert found["verdict"] == "refuted" and stats.norm.sf(3, found["values"]["shift"], 0.1) > 0.05
    assert project.check(f"claims.py --replay {found['witness']}").status == 1
    assert "from a saved witness" in project.check("claims.py").out


def test_a_law_that_the_claim_never_names_is_varied_only_on_request():
    claim = permutation_test(np.greater).restate(name="kept", search={"n": (40, 40), "delta": (0.07, 0.07)})
    found = searched(claim, profile="quick")
    assert found.verdict != "refuted" and any("--search-laws" in note for note in found.notes)
    assert searched(claim.restate(name="free", distribution_free=True), profile="quick").verdict == "refuted"


def test_other_laws_stay_within_the_range_of_one_that_is_never_named():
    @rv.high_probability(bound=3, probability=0.01, instances=[rv.Instance("u", stats.uniform(2, 1), n=5)])
    def largest(x):
        return np.abs(x - 2.5).max() + 2.5

    assert searched(largest, "laws", profile="quick").verdict != "refuted"


def test_the_law_of_vectors_is_varied():
    """The norm of a Gaussian mean obeys this bound, and Chebyshev's is all that other laws obey."""

    @rv.high_probability(
        bound=sp.Symbol("sigma") * (1 + sp.sqrt(2 * sp.log(1 / delta))) / sp.sqrt(n),
        instances=[
            rv.Instance(
                "normal",
                rv.Sampler(lambda rng, shape: rng.normal(size=(*shape, 3)), mean=np.zeros(3), variance=3),
                n=30,
                delta=0.05,
            )
        ],
        distribution_free=True,
    )
    def error(x, mean):
        return np.linalg.norm(x.mean(axis=0) - mean)

    assert searched(error).verdict == "refuted"


def test_nan_from_the_claim_itself_is_no_counterexample():
    @rv.high_probability(
        bound=13, probability=0.1, instances=[rv.Instance("normal", stats.norm(), n=5)], search={"n": (1, 5)}
    )
    def student(x):
        return abs(x.mean()) * len(x) ** 0.5 / np.sqrt(np.sum((x - x.mean()) ** 2) / np.float64(len(x) - 1))

    assert searched(student, profile="quick").verdict == "supported"


@pytest.mark.parametrize(
    ("changes", "why"),
    [
        ({"search": False}, "search=False"),
        ({"search": True}, "nothing open to vary"),
        ({"bound": sp.Symbol("C"), "constant": sp.Symbol("C")}, "C is unspecified"),
    ],
)
def test_it_says_why_it_did_not_search(changes, why):
    results = rv.run(normal.restate(name="idle", **changes), search=True, store=None)
    [note] = results[0].notes
    assert note.startswith("not searched:") and why in note
    assert "not searched" in str(results)


def test_it_says_so_when_no_candidate_is_inside_the_claim():
    found = searched(normal.restate(name="narrow", assumptions=[t >= 3], search={"t": (0.1, 2)}))
    assert found.verdict == "inapplicable" and "broke an assumption" in found.detail


@pytest.mark.parametrize("asked", [None, True])
@pytest.mark.parametrize(
    ("search", "message"),
    [
        ({"tt": (0, 1)}, "'tt'.*did you mean 't'"),
        ({"law": (0, 1)}, "distribution_free"),
        ({"t": (2, 1)}, "two finite numbers"),
        ({"t": (0, math.inf)}, "two finite numbers"),
        ({"t": 3}, "two finite numbers"),
        (["t"], "True, False or a dict"),
    ],
)
def test_a_mistake_in_search_is_an_error(search, message, asked):
    with pytest.raises(rv.UsageError, match=message):
        rv.run(normal.restate(name="mistaken", search=search), search=asked, store=None)


def test_a_find_that_says_nothing_against_the_replacement_is_not_saved(tmp_path):
    @rv.expectation(
        equals=sp.Symbol("variance"),
        subjects={"spread": lambda x: x.var(ddof=1) if len(x) > 1 else 0.0},
        instances=[rv.Instance("three", [1, 2, 4], n=3)],
    )
    def unbiased(x, spread):
        return spread(x)

    impl = {"spread": lambda x: np.sum((x - x.mean()) ** 2) / max(len(x) - 1, 1)}
    runs = [rv.run(unbiased, impl=given, store=tmp_path) for given in (impl, impl, None)]
    assert "its own subjects too" in runs[0][0].detail
    assert [results.status for results in runs] == [0, 0, 0]


def test_a_saved_find_counts_only_while_the_claim_still_reaches_it(tmp_path):
    assert searched(normal, profile="quick", store=tmp_path).verdict == "refuted"
    assert rv.run(normal, store=tmp_path).status == 1
    assert rv.run(normal.restate(name="normal", search={"t": (2.5, 5)}), store=tmp_path).status == 0
