"""Mutate algorithms/ with mutmut's operators, and count what the claims alone catch. No unit test is run.

    python tests/quality/source_mutation.py [FILE ...] [--sample N] [--seconds S] [--jobs N] [--log FILE]

mutmut's own runner starts pytest for each mutant. Here a forked process imports the mutated file and runs
the checks that reach the mutated statement, cheapest first, up to the first that ends otherwise than it did
on the true code. The working tree is never changed. With --log, mutants already killed there are not rerun.
Those listed in equivalent_mutants.json are run only with --equivalent, which tests the list.
"""

import argparse
import ast
import collections
import functools
import gc
import importlib
import importlib.machinery
import json
import math
import os
import pickle
import random
import resource
import select
import signal
import sys
import time
from dataclasses import dataclass
from pathlib import Path

os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")

ROOT = Path(__file__).resolve().parents[2]
sys.path.insert(0, str(ROOT))
SOURCE = ROOT / "algorithms"
EQUIVALENT = Path(__file__).with_name("equivalent_mutants.json")
TARGET = 0.9


@dataclass(frozen=True)
class Mutation:
    file: str
    function: str
    lines: range  # the lines that a check must reach
    name: str
    source: str


def mutations(path):
    """Every mutant of the file, but for those in annotations, docstrings, `__all__` and error messages."""
    import libcst as cst
    from mutmut.mutation.mutators import mutation_operators

    text, file = path.read_text(), path.relative_to(SOURCE).as_posix()
    wrapper = cst.MetadataWrapper(cst.parse_module(text))
    positions, module, found = wrapper.resolve(cst.metadata.PositionProvider), wrapper.module, []
    seen = collections.Counter()

    @functools.cache
    def around(top):
        marker = cst.SimpleStatementLine([cst.Expr(cst.Name("MUTATED"))])
        return module.deep_replace(top, marker).code.split("MUTATED\n")

    def replaced(node, changed, top):
        return module.code_for_node(top.deep_replace(node, changed)).join(around(top))

    def visit(node, function, reach, top):
        docstring = isinstance(node, cst.Expr) and isinstance(node.value, cst.SimpleString)
        statement = isinstance(node, cst.SimpleStatementLine | cst.BaseCompoundStatement)
        exports = statement and module.code_for_node(node).lstrip().startswith("__all__")
        if docstring or exports or isinstance(node, cst.Annotation | cst.Raise | cst.Import | cst.ImportFrom):
            return
        if isinstance(node, cst.FunctionDef):
            function = f"{function}.{node.name.value}".lstrip(".")
        if statement and function:
            reach = range(positions[node].start.line, positions[node].end.line + 1)
        for kind, _, operator in mutation_operators:
            for changed in operator(node) if isinstance(node, kind) else ():
                source = replaced(node, changed, top)
                name = f"{file} {function}: {_difference(text, source)}"
                seen[name] += 1
                name += f" #{seen[name]}" if seen[name] > 1 else ""
                found.append(Mutation(file, function, reach, name, source))
        for child in node.children:
            visit(child, function, reach, top)

    for top in module.body:
        visit(top, "", range(1, text.count("\n") + 2), top)
    return [mutation for mutation in found if _compiles(mutation.source)]


def _difference(old, new):
    """The changed lines, which name a mutant wherever it moves in its function."""
    before, after = old.splitlines(), new.splitlines()
    while before and after and before[0] == after[0]:
        before, after = before[1:], after[1:]
    while before and after and before[-1] == after[-1]:
        before, after = before[:-1], after[:-1]
    return " => ".join(
        " ".join(line.partition("  # ")[0].strip() for line in side) for side in (before, after)
    )


def _compiles(source):
    try:
        ast.parse(source)
    except SyntaxError:
        return False
    return True


def in_child(work, *args):
    """Start `work` in a forked process."""
    read, write = os.pipe()
    if pid := os.fork():
        os.close(write)
        return pid, os.fdopen(read, "rb")
    try:
        os.setpgid(0, 0)  # a new session would escape the caller's `nice`
        resource.setrlimit(resource.RLIMIT_DATA, (2**33, 2**33))
        with os.fdopen(write, "wb") as pipe:
            pickle.dump(work(*args), pipe)
    finally:
        os._exit(0)


def collect(pid, pipe):
    try:
        with pipe:
            return pickle.load(pipe)
    except EOFError:
        return None
    finally:
        os.killpg(pid, signal.SIGKILL)
        os.waitpid(pid, 0)


def verdicts(claim, index):
    from rvtheory._base.options import Options
    from rvtheory._engine.checker import check_case
    from rvtheory._model.case import Recipe, bind
    from rvtheory._workers.bench import Bench
    from rvtheory._workers.pool import Pool

    case = bind(Recipe(claim, claim.instances[index], Options(shrink=False)))
    return [str(result.verdict) for result in check_case(case, Bench(Pool()))]


def baseline(names):
    """For each check of the gate: where its claim lives, its verdicts, its cost and the lines it reaches."""
    import rvtheory as rv
    from rvtheory._engine.catalogue import _homes

    files, checks = {}, []

    def trace(frame, event, _):
        name = frame.f_code.co_filename
        if name not in files:
            path = Path(name).resolve()
            files[name] = path.relative_to(SOURCE).as_posix() if path.is_relative_to(SOURCE) else None
        if files[name]:
            reached.add((files[name], frame.f_lineno))
            return trace

    for claim in rv.claims(*names):
        for index, instance in enumerate(claim.instances if claim.kind != "symbolic" else ()):
            if instance.only is None:
                reached, start = set(), time.process_time()
                sys.settrace(trace)
                outcome = verdicts(claim, index)
                sys.settrace(None)
                assert not claim.holds or "refuted" not in outcome, f"{claim.name} fails on the true code"
                checks.append(
                    ((_homes[claim][0], claim.name, index), outcome, time.process_time() - start, reached)
                )
    return checks


def warm_up():
    """Load and compile everything once, then forget the code under test and the claims that hold it."""
    import rvtheory as rv

    loader = importlib.machinery.SourceFileLoader
    loader.get_code = functools.cache(loader.get_code)
    for name in ("scipy.linalg", "scipy.optimize", "scipy.special", "joblib"):
        importlib.import_module(name)
    rv.claims()
    verdicts(rv.claims("holland.validators.median-of-means")[0], 0)
    for name in list(sys.modules):
        if name.startswith(("rvtheory.algorithms", "rvtheory.properties")):
            del sys.modules[name]
    del rv.algorithms, rv.properties
    gc.freeze()


def attempt(mutation, checks):
    """The check that kills the mutant, or "" if none does. Ten times a check's true cost counts as a hang."""
    import rvtheory as rv
    from rvtheory._engine.catalogue import _at_home

    path, load = SOURCE / mutation.file, importlib.machinery.SourceFileLoader.get_code

    def get_code(loader, name):
        if Path(loader.path).resolve() == path:
            return compile(mutation.source, loader.path, "exec")
        return load(loader, name)

    importlib.machinery.SourceFileLoader.get_code = get_code
    os.dup2(os.open(os.devnull, os.O_WRONLY), 2)
    for (module, name, instance), outcome, seconds, _ in checks:
        signal.setitimer(signal.ITIMER_PROF, 2 + 10 * seconds)
        try:
            if verdicts(_at_home(module, rv.Claim, name, None), instance) != outcome:
                return f"{name} {instance}"
        except Exception:
            return f"{name} {instance}"
    return ""


def _label(check):
    return "{1} {2}".format(*check[0])


def reaching(m, checks):
    """The checks that reach the mutated lines or, for lines that run only at import, their file."""
    found = [check for check in checks if any((m.file, line) in check[3] for line in m.lines)]
    return found or [check for check in checks if any(file == m.file for file, _ in check[3])]


def plan(m, checks, kills, seconds):
    """The checks that fit in `seconds`, by kills nearby for their cost."""

    def promise(check):
        name = _label(check)
        near = kills[m.file, m.lines, name] + kills[m.file, m.function, name] / 3 + kills[m.file, name] / 10
        return (0.1 + near**0.5) / (check[2] + 0.02)

    chosen = []
    for check in sorted(checks, key=promise, reverse=True):
        if check[2] <= seconds:
            chosen.append(check)
            seconds -= check[2]
    return chosen


def run(chosen, checks, jobs, log, seconds, skip, again):
    """{mutant's name: the check that killed it, "hang or crash", or ""}."""
    known = dict(map(json.loads, log.read_text().splitlines())) if log and log.exists() else {}
    outcomes, kills = {}, collections.Counter()

    def record(m, killer):
        outcomes[m.name] = killer
        kills.update([(m.file, m.lines, killer), (m.file, m.function, killer), (m.file, killer)])

    for m in chosen:
        record(m, known.get(m.name, ""))
    waiting = [m for m in reversed(chosen) if (again or not outcomes[m.name]) and m.name not in skip]
    outcomes |= dict.fromkeys(skip, "")
    running = {}
    while waiting or running:
        while waiting and len(running) < jobs:
            m = waiting.pop()
            near = reaching(m, checks)
            last = [check for check in near if _label(check) == outcomes[m.name]]
            pid, pipe = in_child(attempt, m, last + plan(m, near, kills, seconds))
            running[pipe] = (pid, m)
        for pipe in select.select(list(running), [], [])[0]:
            pid, m = running.pop(pipe)
            killer = collect(pid, pipe)
            record(m, "hang or crash" if killer is None else killer)
            if log:
                with log.open("a") as file:
                    print(json.dumps([m.name, outcomes[m.name]]), file=file)
    return outcomes


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("files", nargs="*", type=Path)
    parser.add_argument("--claims", nargs="+", default=[], help="use these claims, not the whole gate")
    parser.add_argument("--sample", type=int, help="a fixed random sample of this many mutants")
    parser.add_argument("--seconds", type=float, default=math.inf, help="CPU time of checks for each mutant")
    parser.add_argument("--equivalent", action="store_true", help="run the equivalent mutants too")
    parser.add_argument("--jobs", type=int, default=os.cpu_count())
    parser.add_argument("--log", type=Path)
    parser.add_argument("--again", action="store_true", help="rerun the log's kills too, their killer first")
    args = parser.parse_args()
    # fast.py is the opt-in backend, which the default gate does not run.
    paths = [path.resolve() for path in args.files] or sorted(
        set(SOURCE.rglob("*.py")) - {SOURCE / "fast.py"}
    )
    chosen = collect(*in_child(lambda: [mutation for path in paths for mutation in mutations(path)]))
    if args.sample:
        chosen = sorted(chosen, key=lambda m: random.Random(m.name).random())[: args.sample]
    checks = collect(*in_child(baseline, args.claims))
    if chosen is None or checks is None:
        sys.exit("the gate must pass on the true code, and mutmut must be installed (the `mutation` extra)")
    warm_up()
    control = Mutation("__init__.py", "", range(0), "no change", (SOURCE / "__init__.py").read_text())
    if (killer := collect(*in_child(attempt, control, checks))) != "":
        sys.exit(f"the unchanged code was killed by {killer or 'a hang or crash'}, so no kill can be trusted")
    excused = {name for names in json.loads(EQUIVALENT.read_text()).values() for name in names}
    skip = () if args.equivalent else excused
    outcomes = run(chosen, checks, args.jobs, args.log, args.seconds, skip, args.again)
    if not (args.files or args.sample):
        for name in sorted(excused - {m.name for m in chosen}):
            print("listed as equivalent, but no longer a mutant:", name)
    rows = collections.defaultdict(collections.Counter)
    for m in chosen:
        fate = "killed" if outcomes[m.name] else "equivalent" if m.name in excused else "survived"
        for row in (m.file, "total"):
            rows[row][fate] += 1
        if fate == "survived":
            print("survived:", m.name)
        if fate == "killed" and m.name in excused:
            print("killed, so not equivalent:", m.name)
    for row, counts in sorted(rows.items(), key=lambda item: (item[0] == "total", item[0])):
        share = counts["killed"] / max(1, counts["killed"] + counts["survived"])
        print(
            f"{row:26} {counts['killed']:5} killed {counts['survived']:4} survived "
            f"{counts['equivalent']:4} equivalent {share:7.1%}"
        )
    return 0 if share >= TARGET else 1


if __name__ == "__main__":
    sys.exit(main())
