"""The documentation's code runs, its quotations are true, and it covers the public names.

A page's Python blocks share a namespace and an empty folder; one that starts with `# NAME.py` is saved
there too. A shell line that ends in `# exits with N` is run, and a text block straight after it must be part
of its output.
"""

import dataclasses
import importlib
import inspect
import re
import shlex
import subprocess
import sys
from pathlib import Path

import pytest

import rvtheory as rv

ROOT = Path(__file__).parent.parent
PAGES = {path.name: path.read_text("utf-8") for path in [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]}
BLOCK = re.compile(r"^(?:<!-- quotes (\S+) -->\n)?```(\w*)\n(.*?)^```$", re.MULTILINE | re.DOTALL)
FILE_NAME = re.compile(r"\A# (\w+\.py)\n")
COMMAND = re.compile(r"^python (.*?) +# exits with (\d)$", re.MULTILINE)


def follow(page, commands):
    namespace, output = {"__name__": "__main__"}, None
    for _, language, code in BLOCK.findall(PAGES[page]):
        if language == "python":
            if named := FILE_NAME.match(code):
                Path(named[1]).write_text(code, "utf-8")
            exec(compile(code, page, "exec"), namespace)
        elif language == "text" and output is not None:
            assert [line for line in code.splitlines() if line not in output] == []
        output = None
        for words, status in COMMAND.findall(code) if commands and language == "sh" else ():
            done = subprocess.run([sys.executable, *shlex.split(words)], capture_output=True, text=True)
            assert done.returncode == int(status), done.stdout + done.stderr
            output = done.stdout


@pytest.fixture
def folder(project, monkeypatch):
    monkeypatch.syspath_prepend(Path.cwd())
    yield
    for path in Path.cwd().glob("*.py"):
        sys.modules.pop(path.stem, None)


@pytest.mark.parametrize("page", [page for page, text in PAGES.items() if "```python" in text])
def test_python_blocks_run(page, folder):
    follow(page, commands=False)


@pytest.mark.nightly
@pytest.mark.parametrize("page", [page for page, text in PAGES.items() if COMMAND.search(text)])
def test_commands_end_as_the_page_says(page, folder):
    follow(page, commands=True)


def test_quotations_match_the_examples():
    quoted = [(source, code) for text in PAGES.values() for source, _, code in BLOCK.findall(text) if source]
    assert quoted
    for source, code in quoted:
        assert FILE_NAME.sub("", code) in (ROOT / source).read_text("utf-8")


def test_the_tutorial_lists_every_example():
    listed = re.findall(r"^\| `(\w+\.py)`", PAGES["tutorial.md"], re.MULTILINE)
    assert sorted(listed) == sorted(path.name for path in ROOT.glob("examples/*.py"))


def words_in_code(text):
    return set(re.findall(r"\w+", " ".join(re.findall(r"```.*?```|`[^`]+`", text, re.DOTALL))))


@pytest.mark.parametrize(
    ("module", "page"),
    [
        ("rvtheory.algorithms", "algorithms.md"),
        ("rvtheory.algorithms.glm", "stability.md"),
        ("rvtheory.algorithms.baselines", "experiments.md"),
    ],
)
def test_every_algorithm_is_documented(module, page):
    assert set(importlib.import_module(module).__all__) - words_in_code(PAGES[page]) == set()


def members(item):
    """The keywords of a function; or a class's arguments, methods and members."""
    if inspect.isfunction(item):
        return set(inspect.signature(item).parameters) - {"shared"}
    if issubclass(item, Exception):
        return set()
    if item is rv.Verdict:
        return set(item.__members__)
    if item is rv.Claim:  # the keywords of one kind are under that kind's decorator
        kinds = (rv.high_probability, rv.expectation, rv.for_all, rv.comparison, rv.rate, rv.derivation)
        return {"restate", *(f.name for f in dataclasses.fields(item))}.difference(*map(members, kinds))
    return {*inspect.signature(item).parameters, *vars(item)}


@pytest.mark.parametrize("name", rv.__all__)
def test_the_reference_has_every_name_and_keyword(name):
    sections = dict(re.findall(r"^### (\w+)\n(.*?)(?=^##|\Z)", PAGES["api.md"], re.MULTILINE | re.DOTALL))
    public = {member for member in members(getattr(rv, name)) if not member.startswith("_")}
    assert public - words_in_code(sections[name]) == set()
