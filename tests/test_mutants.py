"""Mutants by wrapping and by editing, on code of the test's own."""

import functools
import inspect
import json
import subprocess
import sys

import pytest

import rvtheory as rv
from rvtheory._engine.catalogue import installed
from rvtheory._model.mutant import applied


def plain(x, factor=2, *, shift=1):
    return factor * x + shift


def closure(factor):
    def scaled(x):
        return factor * x + 1

    return scaled


class Holder:
    @property
    def value(self):
        return 7

    def method(self, x):
        return 2 * x + 1


@pytest.mark.parametrize(
    ("target", "call"),
    [
        (plain, functools.partial(plain, x=3)),
        (scaled := closure(2), lambda: scaled(3)),
        (cached := functools.cache(closure(2)), lambda: cached(3)),
        (Holder.value, lambda: Holder().value),
        (Holder.method, functools.partial(Holder().method, 3)),
        (double := lambda x: 2 * x + 1, lambda: double(3)),
    ],
)
def test_every_reference_sees_a_wrapped_function_until_it_is_put_back(target, call):
    assert call() == 7
    with applied(rv.Mutant("negated", claims=["any"], wrap=(target, lambda right, *a, **k: -right(*a, **k)))):
        assert call() == -7
    assert call() == 7


def test_the_wrong_function_gets_the_defaults_and_the_signature_stays():
    before = inspect.signature(plain)
    with applied(rv.Mutant("shows", claims=["any"], wrap=(plain, lambda _, *a, **k: (a, k)))):
        assert plain(x=3) == ((3, 2), {"shift": 1})
        assert inspect.signature(plain) == before
    assert vars(plain) == {}


@pytest.mark.parametrize(("old", "new", "expected"), [("+ 1", "- 1", 5), ("factor * ", "", 4)])
def test_an_edit_keeps_a_closure(old, new, expected):
    function = closure(2)
    with applied(rv.Mutant("edited", claims=["any"], edit=(function, old, new))):
        assert function(3) == expected


@pytest.mark.parametrize(
    "mistake",
    [
        {"wrap": plain},
        {"wrap": (plain, 3)},
        {"edit": (plain, "x")},
        {"wrap": (plain, plain), "edit": (plain, "a", "b")},
    ],
)
def test_a_malformed_mutant_is_refused(mistake):
    with pytest.raises(rv.UsageError, match=r"wrap|edit"):
        rv.Mutant("bad", claims=["any"], **mistake)


CLAIM = """import rvtheory as rv
def double(x):
    return 2 * x
@rv.for_all(name="doubles", category="definition", instances=[rv.Instance("once")])
def doubles():
    return double(2) == 4
def edit(name, old, new):
    return rv.Mutant(name, claims=["doubles"], edit=(double, old, new))
FRESH = edit("triples", "2 *", "3 *")
"""


def mutants(tmp_path, text):
    (tmp_path / "mine.py").write_text(text)
    line = [sys.executable, "-m", "rvtheory.check", "mine.py", "--mutants", "--jobs=1", "--json=-"]
    return subprocess.run(line, cwd=tmp_path, capture_output=True, text=True)


def test_a_row_names_the_categories_that_killed_it(tmp_path):
    (row,) = json.loads(mutants(tmp_path, CLAIM).stdout)["mutants"]
    assert (row["killed_by"], row["categories"]) == (["doubles"], ["definition"])


def test_all_stale_edits_are_listed_with_file_and_line(tmp_path):
    stale = (
        'A = edit("renamed", "2 * y", "y")\nB = edit("twice", "x", "y")\nC = edit("broken", "2 *", "2 * *")\n'
    )
    done = mutants(tmp_path, CLAIM + stale)
    assert done.returncode == 2
    for words in ("mine.py:10: 'renamed'", "mine.py:11: 'twice'", "mine.py:12: 'broken'", "mine.py:2)"):
        assert words in done.stderr
    assert "triples" not in done.stderr


def test_none_of_our_mutants_reads_source_text():
    assert [mutant.name for mutant in installed().mutants if mutant.edit] == []
