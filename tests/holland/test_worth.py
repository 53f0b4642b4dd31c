"""What a run says that a pass is worth is what happens when the known mistakes are run."""

import pytest

import rvtheory as rv
from rvtheory._engine.catalogue import installed
from rvtheory.algorithms import catoni, glm

MISTAKES = {mutant.name: mutant for mutant in installed().mutants if mutant.subjects}
OURS = {"valid": rv.Subject(catoni, batched=True, ignores_order=True)}


@pytest.mark.filterwarnings("ignore::RuntimeWarning")  # some of the mistakes divide by 0
@pytest.mark.parametrize(
    "name",
    [
        pytest.param(name, marks=[pytest.mark.nightly] * ("valid" in mistake.subjects))
        for name, mistake in MISTAKES.items()
    ],
)
def test_a_known_mistake_lists_exactly_the_claims_that_catch_it(name):
    mistake = MISTAKES[name]
    entered = [
        claim.restate(name=claim.name, steps=())
        for claim in rv.claims()
        if claim.holds and claim.subjects.keys() & mistake.subjects.keys()
    ]
    results = rv.run(*entered, impl=mistake.subjects, store=None)
    assert {result.claim for result in results if result.verdict == "refuted"} == set(mistake.claims)


@pytest.mark.parametrize("claim", ["gonen.invariance", "gonen.invariance.predictions", "gonen.erm.learner"])
def test_each_mistake_ends_as_the_pass_foretells(claim):
    fates = rv.run(claim, impl={"learner": glm.erm}, store=None)._run.mistakes["learner"]
    assert fates["caught"] and not fates["untried"]
    for fate, names in fates.items():
        for name in names:
            results = rv.run(claim, impl=MISTAKES[name].subjects, store=None)
            assert results.status == (fate == "caught"), name
            assert fate != "differ" or any(
                step.advisory and step.verdict == "refuted" for step in results.steps
            )


@pytest.mark.parametrize("options", [{}, {"settings": {"delta": 1e-4}}, {"trials": 64}])
def test_one_instance_is_not_said_to_pass_a_mistake_that_it_refutes(options):
    options = {"instance": "three-point", "store": None, **options}
    mean = "validator: the plain mean"
    assert rv.run("bound3", impl=MISTAKES[mean].subjects, **options | {"trials": None}).status == 1
    assert mean in rv.run("bound3", impl=OURS, **options)._run.mistakes["valid"]["untried"]


def test_one_instance_says_that_the_premises_did_not_run(project):
    words = "theorem1 --instance short-blocks --impl algorithm=rvtheory.algorithms:rv_sgd"
    assert "steps of the proof that this code enters did not run" in project.check(words).out
    assert "did not run" not in project.check(f"{words} --conform").out
