"""Apply stored edits to a copy of algorithms/, one at a time, and score the gate on them.

    python tests/quality/edits.py FILE.toml [--only NAME ...] [--checks FILE] [--mutants] [--tests]
        [--dry-run]

An edit file is TOML. Each edit has a name, says whether it is `correct`, and makes one or more changes. A
change replaces `old`, which must occur exactly once in that file of algorithms/, by `new`; without `old`
it appends `new` to the file, which it makes if need be.

    [[edit]]
    name = "the last block loses a row when k > 20"
    correct = false
    why = "optional: where it shows, or why it changes no result"

    [[edit.change]]
    file = "descent.py"    # or "glm/_newton.py"
    old = '''the text as it is'''
    new = '''the text as it becomes'''

An edit is caught when a check of the gate ends otherwise than on the true code, at seed 0. Only the checks
that reach a changed file are run (for fast.py, those of the numba backend): first those that reach a changed
line, cheapest first, and up to the first that changes. A correct edit should pass them all; --mutants and
--tests then run `--mutants` and tests/algorithms on it too. An edit whose `old` no longer fits is listed as
stale and not scored. --dry-run only tries the texts, and runs no claim.

Finding what each check reaches takes one slow run of the gate. --checks keeps that in a file, which serves
until algorithms/ or a claim changes. The exit status is 1 if a wrong edit passes or a correct one does not.
"""

import argparse
import collections
import json
import os
import shutil
import subprocess
import sys
import tempfile
import tomllib
from pathlib import Path

from gate_checks import ROOT, SOURCE, Check, gate

HANG = 900  # seconds for one edit


class Stale(Exception):
    pass


def copy_project(folder):
    """A copy that Python takes for the package, when it runs in `folder`."""
    for name in ("rvtheory", "tests/algorithms"):
        shutil.copytree(ROOT / name, folder / name, ignore=shutil.ignore_patterns("__pycache__"))
    shutil.copy(ROOT / "pyproject.toml", folder)
    return folder / "rvtheory" / "algorithms"


def python(folder, *arguments, **options):
    environment = os.environ | {"PYTHONPATH": str(folder), "OPENBLAS_NUM_THREADS": "1"}
    line = [sys.executable, *arguments]
    return subprocess.run(line, cwd=folder, env=environment, capture_output=True, text=True, **options)


def apply(edit, source):
    """Make the changes, and return the lines of the true code that they touch, by file."""
    touched = collections.defaultdict(set)
    for change in edit["change"]:
        file, old, path = change["file"], change.get("old"), source / change["file"]
        if not path.resolve().is_relative_to(source.resolve()):
            raise Stale(f"{file} is not in algorithms/")
        text = path.read_text("utf-8") if path.exists() else ""
        if old is not None and text.count(old) != 1:
            raise Stale(f"{old[:40]!r} occurs {text.count(old)} times in {file}")
        path.write_text(text + change["new"] if old is None else text.replace(old, change["new"]), "utf-8")
        true = (SOURCE / file).read_text("utf-8") if (SOURCE / file).exists() else ""
        first = true.partition(old)[0].count("\n") + 1 if old else 0
        touched[file] |= set(range(first, first + (old or "").count("\n") + 1))
    return touched


def relevant(checks, touched):
    """A file that no check enters, such as __init__.py, can affect any of them."""
    entered = {file for check in checks for file in check.reaches}
    chosen = [
        check
        for check in checks
        if touched.keys() & check.reaches.keys() or (touched.keys() - entered and check.backend == "numpy")
    ]
    return sorted(
        chosen,
        key=lambda c: (not any(lines & {*c.reaches.get(f, ())} for f, lines in touched.items()), c.seconds),
    )


def first_change():
    """In the copy: print the first of the checks on stdin that ends otherwise than on the true code."""
    for check in (Check(*fields) for fields in json.load(sys.stdin)):
        if change := check.changed():
            sys.exit(f"{check.claim} ({check.category}), instance {check.instance}: {change}")


def objection(folder, checks, more):
    """What turns red in the copy, or None."""
    child = f"import sys; sys.path.append({str(Path(__file__).parent)!r}); import edits; edits.first_change()"
    for arguments in [("-c", child), *more]:
        try:
            done = python(folder, *arguments, input=json.dumps(checks), timeout=HANG)
        except subprocess.TimeoutExpired:
            return "a hang"
        if done.returncode:
            said = (done.stderr if arguments[0] == "-c" else done.stdout or done.stderr).strip()
            return said.rpartition("\n")[2] or f"exit status {done.returncode}"
    return None


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("file", type=Path)
    parser.add_argument("--only", nargs="+", metavar="NAME")
    parser.add_argument("--claims", nargs="+", default=[], help="use these claims, not the whole gate")
    parser.add_argument("--checks", type=Path)
    for flag in ("--mutants", "--tests", "--dry-run"):
        parser.add_argument(flag, action="store_true")
    args = parser.parse_args()
    sys.path.insert(0, str(ROOT))
    edits = tomllib.loads(args.file.read_text("utf-8"))["edit"]
    checks = [] if args.dry_run else gate(args.claims, args.checks)
    more = [("-m", "rvtheory.check", "--mutants", "--jobs=1")] * args.mutants
    more += [("-m", "pytest", "-qx", "tests/algorithms")] * args.tests
    tally = collections.Counter()
    for edit in (edit for edit in edits if not args.only or edit["name"] in args.only):
        kind = "correct" if edit["correct"] else "wrong"
        with tempfile.TemporaryDirectory() as scratch:
            try:
                touched = apply(edit, copy_project(Path(scratch)))
            except Stale as error:
                fate, said = "stale", str(error)
            else:
                if args.dry_run:
                    fate, said = "fits", None
                else:
                    said = objection(Path(scratch), relevant(checks, touched), more * edit["correct"])
                    fate = "caught" if said else "passed"
        tally[kind, fate] += 1
        print(f"{kind:8}{fate:8}{edit['name']}{f' [{said}]' if said else ''}", flush=True)
    for kind, right in () if args.dry_run else (("wrong", "caught"), ("correct", "passed")):
        print(
            f"{kind} edits {right}: {tally[kind, right]} of {tally[kind, 'caught'] + tally[kind, 'passed']}"
        )
    return int(bool(tally["wrong", "passed"] or tally["correct", "caught"]))


if __name__ == "__main__":
    sys.exit(main())
