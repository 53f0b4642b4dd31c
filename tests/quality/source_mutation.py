"""Mutate algorithms/ with mutmut's operators, and count what each category of claim catches by itself.

    python tests/quality/source_mutation.py [FILE ...] [--sample N] [--jobs N] [--log FILE] [--checks FILE]

No unit test is run. For each mutant and category, a forked process imports the mutated file and runs the
checks that reach the mutated statement, up to the first that ends otherwise than it did on the true code.
The working tree is never changed. Mutants are taken in an order that --seed shuffles, so the first N are a
random sample. Outcomes already in --log are not run again, so a sample can be extended. Mutants listed in
equivalent_mutants.json are run only with --equivalent, which tests the list.
"""

import argparse
import collections
import faulthandler
import functools
import gc
import importlib
import importlib.machinery
import json
import os
import pickle
import resource
import select
import signal
import sys
import traceback
from pathlib import Path

from gate_checks import ROOT, SOURCE, gate
from mutations import Mutation, sample

os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
sys.path.insert(0, str(ROOT))

EQUIVALENT = Path(__file__).with_name("equivalent_mutants.json")
CATEGORIES = ("theorem", "law", "definition", "contract")
TARGET = 0.9
WORKERS = "holland.workers"
ASLEEP = 300  # seconds on the clock for one check, for a hang that uses no CPU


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
    except Exception:
        traceback.print_exc()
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


def warm_up(checks):
    """Load and compile everything once, then forget the code under test and the claims that hold it."""
    import rvtheory as rv

    loader = importlib.machinery.SourceFileLoader
    loader.get_code = functools.cache(loader.get_code)
    for name in ("scipy.linalg", "scipy.optimize", "scipy.special", "joblib"):
        importlib.import_module(name)
    rv.claims()
    # A forked process would wait for ever on a pool of workers that was started here.
    quick = [check for check in checks if check.seconds < 0.2 and check.claim != WORKERS]
    for check in {check.module: check for check in quick}.values():
        check.changed()
    for name in list(sys.modules):
        if name.startswith(("rvtheory.algorithms", "rvtheory.properties")):
            del sys.modules[name]
    del rv.algorithms, rv.properties
    gc.freeze()


def attempt(mutation, checks):
    """The check that kills the mutant, or "" if none does. Ten times a check's true cost counts as a hang."""
    path, load = SOURCE / mutation.file, importlib.machinery.SourceFileLoader.get_code

    def get_code(loader, name):
        if Path(loader.path).resolve() == path:
            return compile(mutation.source, loader.path, "exec")
        return load(loader, name)

    importlib.machinery.SourceFileLoader.get_code = get_code
    os.dup2(os.open(os.devnull, os.O_WRONLY), 2)
    for check in checks:
        signal.setitimer(signal.ITIMER_PROF, 2 + 10 * check.seconds)
        faulthandler.dump_traceback_later(ASLEEP, exit=True)
        if check.changed():
            return _label(check)
    return ""


def _label(check):
    return f"{check.claim} {check.instance}"


def reaching(m, checks):
    """The checks that reach the mutated lines or, for lines that run only at import, their file."""
    found = [check for check in checks if any(line in m.lines for line in check.reaches.get(m.file, ()))]
    return found or [check for check in checks if m.file in check.reaches]


def run(chosen, checks, jobs, log):
    """{(mutant's name, category): the check that killed it, "hang or crash", or ""}."""
    lines = log.read_text().splitlines() if log and log.exists() else []
    outcomes = {(name, category): killer for name, category, killer in map(json.loads, lines)}
    waiting = [(m, c) for m in reversed(chosen) for c in CATEGORIES if (m.name, c) not in outcomes]
    running, kills = {}, collections.Counter()

    def promise(m, check):
        """Kills nearby, for the check's cost."""
        near = kills[m.file, m.function, _label(check)] + kills[m.file, _label(check)] / 3
        return (0.1 + near**0.5) / (check.seconds + 0.02)

    while waiting or running:
        while waiting and len(running) < jobs:
            m, category = waiting.pop()
            near = [check for check in reaching(m, checks) if check.category == category]
            pid, pipe = in_child(attempt, m, sorted(near, key=functools.partial(promise, m), reverse=True))
            running[pipe] = (pid, m, category)
        for pipe in select.select(list(running), [], [])[0]:
            pid, m, category = running.pop(pipe)
            killer = collect(pid, pipe)
            outcomes[m.name, category] = killer = "hang or crash" if killer is None else killer
            kills.update([(m.file, m.function, killer), (m.file, killer)])
            if log:
                with log.open("a") as file:
                    print(json.dumps([m.name, category, killer]), file=file)
    return outcomes


def report(chosen, outcomes, excused):
    """Print the survivors and the table. Return the share killed, of those not listed as equivalent."""
    from scipy.stats import binomtest

    killers = {m.name: {c for c in CATEGORIES if outcomes.get((m.name, c))} for m in chosen}
    scored = {name: found for name, found in killers.items() if found or name not in excused}
    for name, found in scored.items():
        if not found or name in excused:
            print("killed, so not equivalent:" if found else "survived:", name)
    print(f"{len(chosen)} mutants, of which {len(chosen) - len(scored)} are listed as equivalent")
    for label, categories in [*((c, {c}) for c in CATEGORIES), ("any", set(CATEGORIES))]:
        killed = sum(bool(found & categories) for found in scored.values())
        alone = sum(found == categories for found in scored.values()) if label != "any" else "-"
        low, high = binomtest(killed, len(scored)).proportion_ci(0.95)
        share = killed / len(scored)
        print(
            f"{label:11}{killed:5} killed {share:6.1%} (95%: {low:.0%} to {high:.0%}); by no other: {alone}"
        )
    return share


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("files", nargs="*", type=Path)
    parser.add_argument("--claims", nargs="+", default=[], help="use these claims, not the whole gate")
    parser.add_argument("--sample", type=int, default=300, help="take this many mutants (default 300)")
    parser.add_argument("--seed", type=int, default=0, help="of the sample")
    parser.add_argument("--equivalent", action="store_true", help="run the equivalent mutants too")
    parser.add_argument("--jobs", type=int, default=os.cpu_count())
    parser.add_argument("--log", type=Path)
    parser.add_argument("--checks", type=Path, help="keep what each check reaches in this file")
    args = parser.parse_args()
    # fast.py is the opt-in backend, which the default gate does not run.
    paths = [path.resolve() for path in args.files] or sorted(
        set(SOURCE.rglob("*.py")) - {SOURCE / "fast.py"}
    )
    found = collect(*in_child(sample, paths, args.sample, args.seed))
    checks = found and collect(*in_child(gate, args.claims, args.checks))
    if found is None or checks is None:
        sys.exit("the gate must pass on the true code, and mutmut must be installed (the `mutation` extra)")
    checks = [check for check in checks if check.backend == "numpy" and check.reaches]
    excused = {name for names in json.loads(EQUIVALENT.read_text()).values() for name in names}
    chosen, total = found
    if not args.files and args.sample >= total:
        for name in sorted(excused - {m.name for m in chosen}):
            print("listed as equivalent, but no longer a mutant:", name)
    print(f"taking {len(chosen)} of {total} mutants", flush=True)
    warm_up(checks)
    cheapest = list({c.claim: c for c in sorted(checks, key=lambda c: -c.seconds)}.values())  # of each claim
    cheapest += [check for check in checks if check.claim == WORKERS]
    control = Mutation("__init__.py", "", range(0), "no change", (SOURCE / "__init__.py").read_text())
    if (killer := collect(*in_child(attempt, control, cheapest))) != "":
        sys.exit(f"the unchanged code was killed by {killer or 'a hang or crash'}, so no kill can be trusted")
    tried = [m for m in chosen if args.equivalent or m.name not in excused]
    return int(report(chosen, run(tried, checks, args.jobs, args.log), excused) < TARGET)


if __name__ == "__main__":
    sys.exit(main())
