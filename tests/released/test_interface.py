"""Programs written against version 0.1.0 (commit 03a4734) keep working. Additions are allowed.

interface.json is what this file prints when it is run as a script with that commit on the path.
examples/ has that commit's examples. Neither is ever edited to make a test pass.
"""

import contextlib
import dataclasses
import enum
import inspect
import io
import json
import re
import sys
import tempfile
from importlib import import_module
from pathlib import Path

import pytest

import rvtheory as rv
from rvtheory.check import main

HERE = Path(__file__).parent
MODULES = ["rvtheory", "rvtheory.check", "rvtheory.algorithms"]
MODULES += [f"rvtheory.algorithms.{name}" for name in ("baselines", "fast", "glm")]
SHORT_NAMES = "theorem1 lemma2 bound3 arithmetic estimator-laws invariance lemma3 holland gonen"
EXPERIMENTS = "holland.e1 holland.e2 holland.e3 holland.e4 holland.table1"
# Users are handed these and never build them, so only their members are held.
HANDED_OUT = (rv.Claim, rv.Results)
DUNDERS = ("__call__", "__getitem__", "__iter__", "__len__")
VARIADIC = ("VAR_POSITIONAL", "VAR_KEYWORD")
POSITIONAL = ("POSITIONAL_ONLY", "POSITIONAL_OR_KEYWORD")

CLAIMS = """
import numpy as np, sympy as sp, rvtheory as rv
from hypothesis import strategies as st
a, c = sp.symbols("a c")
coin = [rv.Instance("coin", [0, 1], n=4, delta=0.2, c=1)]

@rv.high_probability(bound=0.3 * c, instances=coin, subjects={"estimator": np.mean})
def exact(x, estimator): return abs(estimator(x) - 0.5)

@rv.high_probability(bound=0.5, instances=[rv.Instance("u", lambda rng, s: rng.random(s), n=1, delta=0.1)])
def sampled(x): return x[0]

@rv.expectation(bound=0.6, instances=coin)
def average(x): return x.mean()

@rv.for_all(instances=[rv.Instance("whole", k=st.integers(0, 9))])
def small(k): return k < 5

@rv.symbolic(assumptions=[a > 0])
def root(): return {"true": a**2 + 1 >= 2 * a, "false": a**2 >= a}

@rv.high_probability(bound=1, ceiling=1, instances=coin)
def empty(x): return x.mean()

@rv.expectation(bound=1, instances=coin, assumptions={"never": lambda n: False})
def outside(x): return x.mean()

@rv.expectation(bound=0.1, instances=coin, holds=False)
def known(x): return x.mean()

@rv.expectation(bound=0.6, instances=coin, holds=False)
def mended(x): return x.mean()

@rv.for_all(from_table=lambda table: rv.Instance("table", y=table.y))
def tabled(y): return y.sum() == 4

largest = rv.Mutant("largest", claims=["exact"], subjects={"estimator": np.max})
"""
COMMANDS = [
    "exact --seed 3 --profile quick --timeout 5 --backend numpy --instance coin --report page.html",
    "exact --set c=1/10",
    "exact --impl estimator=numpy:max --instance coin",
    "exact --mutants",
    "exact --set nothing=1",
    "sampled --trials 500",
    "average",
    "small",
    "root",
    "empty",
    "outside",
    "known",
    "mended",
    "absent",
    "tabled --data t.csv --target y --features a,b --decimal , --encoding utf-8",
]


def parameters(function):
    """[name, kind, default]; a default that is not plain data is only known to be there."""

    def default(value):
        if value is inspect.Parameter.empty:
            return "required"
        return repr(value) if isinstance(value, int | float | str | None) else "optional"

    found = inspect.signature(function).parameters.values()
    return [[p.name, p.kind.name, default(p.default)] for p in found if not p.name.startswith("_")]


def members(cls):
    names = (
        {*dir(cls), *(f.name for f in dataclasses.fields(cls))} if dataclasses.is_dataclass(cls) else dir(cls)
    )
    return sorted(name for name in names if not name.startswith("_") or name in DUNDERS)


def describe(thing):
    if not inspect.isclass(thing):
        return {"parameters": parameters(thing)} if callable(thing) else {}
    if issubclass(thing, enum.Enum):
        return {"values": {member.name: member.value for member in thing}}
    if issubclass(thing, Exception):
        return {"bases": {base.__name__: True for base in thing.__mro__}}
    methods = {name: getattr(thing, name, None) for name in members(thing)}
    found = {"members": {name: describe(m) if inspect.isroutine(m) else {} for name, m in methods.items()}}
    return found if thing in HANDED_OUT else found | {"parameters": parameters(thing)}


def exports(module):
    module = import_module(module)
    return {name: describe(getattr(module, name)) for name in module.__all__}


def attributes():
    """What objects carry beyond their classes' members."""
    things = [rv.Instance("a"), rv.Finite([0, 1]), rv.Sampler(print), rv.Subject(print)]
    return {type(t).__name__: {name: True for name in dir(t) if not name.startswith("_")} for t in things}


def catalogue():
    def entry(claim):
        names = {"instances": [instance.name for instance in claim.instances], "roles": claim.subjects}
        return {"kind": claim.kind, "holds": claim.holds} | {
            k: dict.fromkeys(v, True) for k, v in names.items()
        }

    return {claim.name: entry(claim) for claim in [*rv.claims(), *rv.claims(*EXPERIMENTS.split())]}


def selections():
    return {name: {claim.name: True for claim in rv.claims(name)} for name in SHORT_NAMES.split()}


def printed(*words):
    with contextlib.redirect_stdout(io.StringIO()) as out, contextlib.suppress(SystemExit):
        main(words)
    return out.getvalue()


def flags():
    return dict.fromkeys(re.findall(r"(?m)^  (--[a-z-]+)", printed("--help")), True)


def fields(value):
    """The shape of JSON: its keys and the types of its values. A null says only that the key is there."""
    if isinstance(value, dict):
        return {key: fields(item) for key, item in value.items()}
    if isinstance(value, list):
        return "list"
    return None if value is None else "number" if type(value) in (int, float) else type(value).__name__


def command(line):
    """The exit status, and the fields of what is written."""
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        Path("released_claims.py").write_text(CLAIMS)
        Path("t.csv").write_text("a;b;y\n1;2;1,5\n3;5;2,5\n")
        words = ["released_claims.py", "--jobs", "1", "--json", "out.json"]
        found = {"status": main([*words, *line.split()])}
        if found["status"] == 2:
            return found
        run = json.loads(Path("out.json").read_text("utf-8"))
        found["run"] = fields({**run, "versions": {}})
        found["mutants"] = {mutant["name"]: fields(mutant) for mutant in run.get("mutants", [])}
        for result in run["results"]:
            stated = {key: result[key] for key in ("claim", "verdict", "method", "origin", "holds")}
            found[f"result on {result['instance']}"] = fields(result) | stated
            if result["witness"] and "--mutants" not in line:
                found["witness"] = fields(json.loads(Path(result["witness"]).read_text("utf-8")))
                found["replay status"] = main([*words, "--replay", result["witness"]])
        return found


def example(name):
    results = rv.run(str(HERE / "examples" / name), store=None)
    return {"status": results.status} | {f"{r.claim} on {r.instance}": str(r.verdict) for r in results}


PARTS = {
    **{module: (exports, module) for module in MODULES},
    **{part.__name__: (part,) for part in (attributes, catalogue, selections, flags)},
    **{line: (command, line) for line in COMMANDS},
    **{path.name: (example, path.name) for path in sorted(HERE.glob("examples/*.py"))},
}


def observe(part):
    function, *arguments = PARTS[part]
    return function(*arguments)


def broken_calls(old, new):
    """Why a call that fitted the parameters `old` might not fit `new`, or might mean something else."""
    now = {name: (kind, default) for name, kind, default in new}
    order = [[name for name, kind, _ in each if kind in POSITIONAL] for each in (old, new)]
    if order[1][: len(order[0])] != order[0]:
        yield f"positional order {order[0]} became {order[1]}"
    kinds = {kind for _, kind, _ in new}
    for name, kind, default in old:
        if kind in VARIADIC:
            if kind not in kinds:
                yield f"*{name} is gone"
        elif name not in now or (now[name][0] == "POSITIONAL_ONLY" != kind):
            yield f"keyword {name} is gone"
        elif default not in ("required", now[name][1]):
            yield f"the default of {name} was {default} and is {now[name][1]}"
    for name in now.keys() - {name for name, _, _ in old}:
        if now[name][1] == "required" and now[name][0] not in VARIADIC:
            yield f"{name} is new and required"


def losses(old, new, path=""):
    """All that `old` has and `new` lacks or has changed."""
    if isinstance(old, list):
        yield from (f"{path}: {reason}" for reason in broken_calls(old, new))
    elif isinstance(old, dict) and isinstance(new, dict):
        for key in old:
            yield from (
                losses(old[key], new[key], f"{path}/{key}") if key in new else [f"{path}/{key} is gone"]
            )
    elif old is not None and old != new:
        yield f"{path} was {old!r} and is {new!r}"


@pytest.mark.parametrize("part", PARTS)
def test_nothing_released_is_lost(part, monkeypatch):
    monkeypatch.setattr(sys, "path", list(sys.path))
    monkeypatch.delenv("GITHUB_STEP_SUMMARY", raising=False)
    released = json.loads((HERE / "interface.json").read_text("utf-8"))[part]
    assert list(losses(released, observe(part))) == []


@pytest.mark.parametrize(
    ("changed", "breaks"),
    [
        (lambda a, b=1, d=0, *, c=2, e=3: 0, False),
        (lambda a=0, b=1, c=2: 0, False),
        (lambda b, a=1, *, c=2: 0, True),
        (lambda a, *, b=1, c=2: 0, True),
        (lambda a, /, b=1, *, c=2: 0, True),
        (lambda a, b=1, *, c=3: 0, True),
        (lambda a, b=1, *, c=2, d: 0, True),
        (lambda a, b=1: 0, True),
    ],
)
def test_a_break_is_told_from_an_addition(changed, breaks):
    assert bool(list(losses(describe(lambda a, b=1, *, c=2: 0), describe(changed)))) == breaks


if __name__ == "__main__":
    with contextlib.redirect_stdout(sys.stderr):
        lines = [f"{json.dumps(part)}: {json.dumps(observe(part))}" for part in PARTS]
    print("{", ",\n".join(lines), "}", sep="\n")
