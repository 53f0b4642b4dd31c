import json
import shlex
import shutil
from fractions import Fraction
from pathlib import Path

import numpy as np
import pytest

import rvtheory as rv
from rvtheory._base import codec

STORED = Path(__file__).parent / "stored"
MEAN = "import numpy\ndef f(x): return numpy.mean(x)"
SORTS = "def f(x):\n    x.sort()\n    return x[0]"
MENDED = """
from rvtheory.algorithms import catoni
def f(x, sigma, delta): return catoni(x, sigma=sigma, delta=delta)
"""


@pytest.mark.parametrize(
    ("claim", "source"),
    [
        ("bound3 --instance three-point", MEAN),
        ("holland.bound3.upper-scale", "def f(x): raise KeyError"),
        ("holland.estimator-laws.untouched", SORTS),
    ],
)
def test_the_printed_replay_fails_until_the_fault_is_mended(project, claim, source):
    project.write("mine.py", source)
    [result] = project.check(f"{claim} --impl valid=mine.py:f --json -").results
    replay = " ".join(shlex.split(result["replay"])[3:])
    assert project.check(replay).status == 1
    project.write("mine.py", MENDED)
    assert project.check(replay).status == 0


def test_a_find_of_the_search_is_replayed_and_tried_first(project):
    found = project.check("bound3 --impl valid=numpy:mean --json -").results[0]
    assert (found["instance"], found["verdict"]) == ("search", "refuted")
    assert project.check(f"--replay {found['witness']} --impl valid=numpy:mean").status == 1
    assert project.check(f"--replay {found['witness']}").status == 0
    again = rv.run("bound3", impl={"valid": np.mean}, search=False, seed=9)[0]
    assert (again.instance, again.values["n"]) == ("search", found["values"]["n"])


def test_a_saved_example_is_tried_first(project):
    project.write("mine.py", SORTS)
    line = "holland.estimator-laws.untouched --impl valid=mine.py:f --json -"
    [first], [second] = project.check(line).results, project.check(f"{line} --seed 3").results
    assert first["trials"] > second["trials"] == 1


def test_a_witness_of_other_settings_does_not_turn_the_gate_red(project):
    assert project.check("bound3 --set c=0.1 --search --profile quick").status == 1
    assert project.check("bound3").status == 0


def test_replay_imports_only_what_impl_names(project):
    project.write("mine.py", f"open('imported', 'w').close()\n{MEAN}")
    [result] = project.check("bound3 --instance three-point --impl valid=mine.py:f --json -").results
    Path("imported").unlink()
    outcome = project.finish(project.start(f"--replay {result['witness']}"))
    assert outcome.status == 0
    assert "without --impl" in outcome.err
    assert not Path("imported").exists()


@pytest.mark.parametrize(
    ("damage", "words"),
    [
        (lambda data: json.dumps(data)[:-9], "damaged"),
        (lambda data: "[]", "no format version"),
        (lambda data: json.dumps(data | {"format": 2}), "upgrade"),
        (lambda data: json.dumps(data | {"seed": "x"}), "'seed'"),
        (lambda data: json.dumps(data | {"law": {"atoms": [1]}}), "damaged"),
        (lambda data: json.dumps(data | {"claim": "gone"}), "unknown claim"),
        (lambda data: json.dumps(data | {"claim": "mine.py"}), "unknown claim"),
        (lambda data: json.dumps(data | {"instance": "gone"}), "no instance"),
    ],
)
def test_a_damaged_or_newer_witness_gets_a_clear_error(project, damage, words):
    project.write("mine.py", "open('imported', 'w').close()")
    path = Path(rv.run("holland.bound3.estimated-scale")[0].witness)
    path.write_text(damage(json.loads(path.read_text())))
    outcome = project.check(f"--replay {path}")
    assert (outcome.status, len(outcome.err.splitlines())) == (2, 1)
    assert words in outcome.err
    assert not Path("imported").exists()


def test_a_damaged_witness_in_the_store_is_named_and_passed_over(project):
    Path(".rvtheory").mkdir()
    Path(".rvtheory/holland.bound3-0123456789.json").write_text("{")
    outcome = project.check("bound3 --instance three-point")
    assert outcome.status == 0
    assert "holland.bound3-0123456789.json" in outcome.err


def test_a_failed_write_leaves_the_old_file(tmp_path, monkeypatch):
    path = tmp_path / "file.json"
    path.write_text("old")
    monkeypatch.setattr("os.replace", lambda *_: 1 / 0)
    with pytest.raises(ZeroDivisionError):
        codec.write(path, "new")
    assert [(p.name, p.read_text()) for p in tmp_path.iterdir()] == [("file.json", "old")]


def test_plain_data_survives_the_file():
    value = {"a": (1, [-0.0, np.inf], Fraction(1, 3)), "$b": {2: None}, "c": np.arange(6.0).reshape(2, 3) / 7}
    assert repr(codec.decode(json.loads(codec.dumps(codec.encode(value))))) == repr(value)


@pytest.mark.parametrize(
    "path", sorted(STORED.glob("*/witness-*.json")), ids=lambda p: f"{p.parent.name}-{p.stem}"
)
def test_witnesses_of_every_format_still_replay(project, path):
    project.write("mine.py", SORTS)
    shutil.copy(path, "old.json")
    assert (
        project.check(
            f"--replay old.json --impl valid={json.loads(path.read_text())['impl']['valid']}"
        ).status
        == 1
    )
    assert project.check("--replay old.json").status == 0


@pytest.mark.parametrize("path", sorted(STORED.glob("*/results.json")), ids=lambda p: p.parent.name)
def test_results_of_every_format_still_open_whole(path):
    stored, opened = json.loads(path.read_text()), json.loads(rv.Results.load(path).to_json())
    assert len(opened["results"]) == len(stored["results"]) > 0
    for old, new in zip(stored["results"], opened["results"], strict=True):
        assert old.items() <= new.items()
