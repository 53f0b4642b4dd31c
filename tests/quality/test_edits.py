"""Correct edits to algorithms/ keep the gate green, and the harness scores stored edits."""

import ast
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]


def rename(tree, names):
    for node in ast.walk(tree):
        if isinstance(node, ast.Name) and node.id in names:
            node.id += "_renamed"
        elif isinstance(node, ast.FunctionDef) and node.name in names:
            node.name += "_renamed"


def disguised(source):
    """The module laid out afresh, with every local variable and every private function renamed."""
    tree = ast.parse(source)
    tops = [node for top in tree.body for node in (top.body if isinstance(top, ast.ClassDef) else [top])]
    for function in (node for node in tops if isinstance(node, ast.FunctionDef)):
        inside = [node for node in ast.walk(function) if node is not function]
        names = {node.id for node in inside if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store)}
        names |= {node.name for node in inside if isinstance(node, ast.FunctionDef)}
        for statement in function.body:
            rename(statement, names - {node.arg for node in inside if isinstance(node, ast.arg)})
    rename(tree, {top.name for top in tree.body if isinstance(top, ast.FunctionDef) and top.name[0] == "_"})
    return ast.unparse(tree)


def test_the_disguise_renames_locals_and_private_functions():
    source = "def _f(a):\n    b = [c for c in a]  # copy\n    return b\ndef g(): return _f('x')"
    assert disguised(source).replace("_renamed", "2").split("\n") == [
        *["def _f2(a):", "    b2 = [c2 for c2 in a]", "    return b2", ""],
        *["def g():", "    return _f2('x')"],
    ]


@pytest.mark.nightly
@pytest.mark.parametrize("flags", [[], ["--mutants"]], ids=["gate", "mutants"])
def test_reformatting_and_renaming_keep_it_green(tmp_path, monkeypatch, flags):
    shutil.copytree(ROOT / "rvtheory", tmp_path / "rvtheory", ignore=shutil.ignore_patterns("__pycache__"))
    shutil.copy(ROOT / "pyproject.toml", tmp_path)
    for path in (tmp_path / "rvtheory" / "algorithms").rglob("*.py"):
        path.write_text(disguised(path.read_text("utf-8")), "utf-8")
    monkeypatch.setenv("PYTHONPATH", str(tmp_path))
    probe = "import inspect, rvtheory.algorithms as a; assert '_renamed' in inspect.getsource(a.boost)"
    for arguments in (["-c", probe], ["-m", "rvtheory.check", "--jobs=1", *flags]):
        done = subprocess.run([sys.executable, *arguments], cwd=tmp_path, capture_output=True, text=True)
        assert done.returncode == 0, done.stdout + done.stderr


EDITS = """
[[edit]]
name = "doubled"
correct = false
change = [{file = "__init__.py", new = "_s = step_size\\nstep_size = lambda *a, **k: 2 * _s(*a, **k)"}]
[[edit]]
name = "a comment"
correct = true
change = [{file = "__init__.py", new = "# nothing"}]
[[edit]]
name = "outdated"
correct = true
change = [{file = "__init__.py", old = "no such text", new = ""}]
"""


def test_the_harness_scores_wrong_correct_and_stale_edits(tmp_path):
    (tmp_path / "edits.toml").write_text(EDITS)
    script = Path(__file__).with_name("edits.py")
    line = [sys.executable, script, tmp_path / "edits.toml", "--claims", "holland.step-size"]
    done = subprocess.run(line, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    rows = done.stdout.splitlines()
    assert [row.split()[1] for row in rows[:3]] == ["caught", "passed", "stale"]
    assert "holland.step-size (definition)" in rows[0] and "refuted" in rows[0]
    assert rows[3:] == ["wrong edits caught: 1 of 1", "correct edits passed: 1 of 1"]
