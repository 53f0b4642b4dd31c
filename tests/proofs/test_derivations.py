"""The papers' derivations hold, their certificates stand alone, and wrong ones are rejected."""

# ruff: noqa: E501 (one wrong derivation a line)

import copy
import importlib
import inspect
import json
import random
import subprocess
import sys
import types

import pytest
import sympy as sp

import rvtheory as rv
from rvtheory._certificates import envelope
from rvtheory._certificates.terms import Rejected, Unreadable
from rvtheory.properties.gonen.proofs import corollary1, invariance, lemma3
from rvtheory.properties.holland.formulas import THEOREM1, delta, k, n, radius, sigma_g
from rvtheory.properties.holland.proofs import bound3, lemma2, sgd, theorem1

PROOFS = [module.proof for module in (bound3, sgd, lemma2, theorem1, lemma3, invariance, corollary1)]
# Each after those that it imports.
MODULES = {
    "holland": ["validator_premises", "influence", "bound3", "sgd", "lemma2", "theorem1"],
    "gonen": ["erm", "lemma3", "invariance", "corollary1"],
}


def check(claim):
    return rv.run(claim.restate(name="variant", instances=claim.instances[:1], steps=claim.steps), jobs=1)[0]


@pytest.fixture(scope="module")
def results():
    return rv.run(*PROOFS, lemma3.sharp_proof, jobs=1)


def certificate(results, claim):
    return next(result.certificate for result in results if result.claim == claim)


def nodes(tree):
    return [tree, *(node for child in tree["children"] for node in nodes(child))]


def test_the_certificates_verify_without_sympy_mpmath_or_numpy(results, tmp_path):
    assert {result.verdict for result in results} == {"proved"}
    files = [tmp_path / f"{number}.json" for number in range(len(results))]
    for file, result in zip(files, results, strict=True):
        file.write_text(json.dumps(result.certificate))
    program = (
        "import runpy, sys; sys.modules.update(sympy=None, mpmath=None, numpy=None); "
        "runpy.run_module('rvtheory.verify', run_name='__main__')"
    )
    done = subprocess.run(
        [sys.executable, "-c", program, *files], capture_output=True, text=True, timeout=300
    )
    assert done.returncode == 0, done.stdout + done.stderr
    assert "except with probability 3·delta" in done.stdout


def test_theorem1_is_a_tree_whose_checked_nodes_name_claims_that_run(results):
    tree = nodes(next(r for r in results if r.claim == "holland.theorem1.proof").evidence["tree"])
    assert {node["status"] for node in tree} == {"proved", "trusted", "checked"}
    named = {node["claim"] for node in tree if node["status"] == "checked"}
    assert {"holland.premises.descent", "holland.premises.envelope"} <= named
    assert named <= {getattr(step, "name", step) for step in theorem1.proof.steps}


def without(claim, assumption):
    return {"assumptions": {text: item for text, item in claim.assumptions.items() if assumption not in text}}


CHANGED = {
    "2.9 for 3": (theorem1, lambda c: {"bound": THEOREM1.xreplace({3: sp.Rational("2.9")})}),
    "3.1 for 3, which is true but another bound": (sgd, lambda c: {"bound": c.bound * sp.Rational(31, 30)}),
    "δ for 3δ": (theorem1, lambda c: {"probability": delta}),
    "no points to validate": (theorem1, lambda c: without(c, "enough points")),
    "k = 1": (theorem1, lambda c: {"where": {**c.where, k: sp.S.One}}),
    "2.7 for e": (lemma2, lambda c: {"bound": c.bound.subs(sp.E, sp.Rational("2.7"))}),
    "no union over candidates": (lemma2, lambda c: {"probability": delta + sp.exp(-k)}),
    "longer blocks may be worse": (lemma2, lambda c: without(c, "longer block")),
    "c = 1.9": (bound3, lambda c: {"bound": radius(n, delta) * sp.Rational("0.95")}),
    "the claim runs at c = 1.9": (
        bound3,
        lambda c: {"instances": [rv.Instance("x", c=1.9, n_factor=4, n_offset=2)]},
    ),
    "n ≥ 4 ln(1/δ)": (bound3, lambda c: {"assumptions": [n >= 4 * sp.log(1 / delta)]}),
    "half the noise": (sgd, lambda c: {"bound": c.bound.subs(sigma_g, sigma_g / 2)}),
    "d − 1 for d": (corollary1, lambda c: {"bound": c.bound.subs("d", sp.Symbol("d") - 1)}),
}


@pytest.mark.parametrize("name", CHANGED)
def test_a_proof_fails_when_its_claim_is_changed(name):
    module, change = CHANGED[name]
    target = module.proof.of
    result = check(module.proof.restate(name="variant", of=target.restate(name="changed", **change(target))))
    assert (result.verdict, result.certificate) == ("inconclusive", None)


# The proof to run, the module to edit, the text and its replacement, and the rule that must refuse.
WRONG = {
    "2.7 for e": ("holland.lemma2", "lemma2", "<= sp.E * epsilon,", "<= 2.7 * epsilon,", "show"),
    "shared blocks": ("holland.lemma2", "lemma2", "reads=block[j]", "reads=block", "not independent"),
    "candidates see the held-out rows": ("holland.lemma2", "lemma2", "reads=block[j]", "reads=[block[j], holdout]", "independent"),
    "no union bound": ("holland.lemma2", "lemma2", "p.union(close.at(u=candidate(j)), j)", "close.at(u=candidate(j))", "independent"),
    "luck is the chosen one": ("holland.lemma2", "lemma2", '"luck"', '"star"', "fresh"),
    "validation on training data": ("holland.lemma2", "lemma2", "valid, holdout, radius, delta", "valid, block, radius, delta", "independent"),
    "c = 1.9": ("holland.bound3", "bound3", "radius = 2 *", "radius = 1.9 *", "show"),
    "one tail's δ for both": ("holland.bound3", "bound3", "sp.log(2 / level)", "sp.log(1 / level)", "allow"),
    "a scale without √n": ("holland.bound3", "validator_premises", "sp.sqrt(size * (sigma", "sp.sqrt((sigma", "show"),
    "Huber's ψ": ("holland.bound3", "validator_premises", "(ceiling, sp.oo)", "(lambda a: a, sp.S.One)", "show"),
    "iterates see the whole block": ("holland.sgd", "sgd", "slice(t)", "slice(None)", "independent"),
    "a step twice as long": ("holland.sgd", "sgd", "self.G(w(t)), smoothness + self.gamma", "self.G(w(t)), (smoothness + self.gamma) / 2", "show"),
    "w₀ in the average": ("holland.sgd", "sgd", "p.sum(dot(w(t + 1), self.y), t)", "p.sum(dot(w(t), self.y), t)", "show"),
    "δ for δ₀": ("holland.theorem1", "theorem1", "None), delta0, [half]", "None), delta, [half]", ""),
    "2.9 for 3": ("holland.theorem1", "theorem1", "<= 3 * (Lambda + U)", "<= 2.9 * (Lambda + U)", "show"),
    "a minimiser on the boundary": ("holland.theorem1", "theorem1", "- interior", "", "show"),
    "a case left out": ("holland.theorem1", "theorem1", "p.case(M < 3)", "p.case(M < 2)", "cases"),
    "ties that see the point": ("gonen.corollary1", "corollary1", "reads=z.without(i)", "reads=z", "independent"),
    "the fit to all n + 1": ("gonen.corollary1", "corollary1", "risk.at(u=without(i))", "risk.at(u=fit)", "independent"),
    "h/1.9 for h/2": ("gonen.lemma3", "lemma3", "<= K * h * (1 - h / 2)", "<= K * h * (1 - h / 1.9)", "show"),
    "W left alone": ("gonen.invariance", "invariance", "sp.Eq(dot(T(y), w), dot", "sp.Eq(dot(y, w), dot", "show"),
}  # fmt: skip


@pytest.mark.parametrize("name", WRONG)
def test_a_wrong_derivation_is_rejected(name, monkeypatch):
    proof, edited, old, new, reason = WRONG[name]
    paper, last = proof.split(".")
    for short in MODULES[paper][: MODULES[paper].index(last) + 1]:
        path = f"rvtheory.properties.{paper}.proofs.{short}"
        source = inspect.getsource(importlib.import_module(path))
        assert short != edited or source.count(old) == 1
        module = types.ModuleType(path)
        monkeypatch.setitem(sys.modules, path, module)
        monkeypatch.setattr(sys.modules[path.rpartition(".")[0]], short, module)
        exec(source.replace(old, new) if short == edited else source, vars(module))
    result = check(module.proof)
    assert result.verdict == "inconclusive"
    assert reason in result.detail


def places(data, path=()):
    if isinstance(data, dict | list):
        for key in data if isinstance(data, dict) else range(len(data)):
            yield (*path, key)
            yield from places(data[key], (*path, key))


def changed(data, path, change):
    inner = data = copy.deepcopy(data)
    for key in path[:-1]:
        inner = inner[key]
    inner[path[-1]] = change(inner[path[-1]])
    return data


def test_every_altered_hypothesis_and_conclusion_is_rejected(results):
    good = certificate(results, "holland.lemma2.proof")
    stated = [i for i, step in enumerate(good["statement"]) if step["rule"] in ("hypothesis", "conclusion")]
    assert len(stated) == 6
    for i in stated[1:]:  # the first says that R is least at best, which this lemma does not need
        flipped = changed(good, ("statement", i, "arguments", "relation"), lambda r: [r[0], r[2], r[1]])
        with pytest.raises(Rejected):
            envelope.confirm(flipped)


def test_a_hypothesis_cannot_hide_among_the_steps(results):
    hidden = copy.deepcopy(certificate(results, "holland.lemma2.proof"))
    hidden["proof"]["steps"].insert(0, hidden["statement"].pop(-2))
    with pytest.raises(Rejected, match="may be used there"):
        envelope.confirm(hidden)


def test_every_step_is_needed_or_checked(results):
    good = certificate(results, "holland.lemma2.proof")
    for i in range(len(good["proof"]["steps"])):
        with pytest.raises(Rejected):
            envelope.confirm(changed(good, ("proof", "steps"), lambda steps, i=i: steps[:i] + steps[i + 1 :]))


def test_damage_anywhere_is_reported_and_never_crashes(results):
    good, rng = certificate(results, "holland.lemma2.proof"), random.Random(0)
    rejected, paths = 0, [path for path in places(good) if "conditions" not in path]
    for path in rng.sample(paths, 60):
        damaged = changed(
            good, path, lambda _: rng.choice([None, 7, "x", [], {}, [[]], "1e999", ["^", "9", "99999"]])
        )
        try:
            envelope.states(damaged), envelope.confirm(damaged)
        except (Rejected, Unreadable):
            rejected += 1
    assert rejected > 45  # the rest leave an empty list empty, or touch what the proof does not use
