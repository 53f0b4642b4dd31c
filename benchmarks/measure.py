"""Clocks, memory and the table's rows."""

import os
import resource
import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

ROOT = Path(__file__).parent.parent
MIB = 2**20 if sys.platform == "darwin" else 2**10  # in the units of ru_maxrss

Row = tuple[str, str, str, str, str]  # work, against, ours, ratio, target


class Cost(NamedTuple):
    wall: float
    cpu: float
    mib: float


def best(
    *works: Callable[[], object], repeats: int = 3, clock: Callable[[], float] = time.process_time
) -> list[float]:
    """The least time of each work. They take turns, so that a slow spell of the machine meets them all."""

    def once(work: Callable[[], object]) -> float:
        start = clock()
        work()
        return clock() - start

    rounds = [[once(work) for work in works] for _ in range(repeats)]
    return [min(times) for times in zip(*rounds, strict=True)]


def command(*arguments: object) -> Cost:
    """One run of the checker's command line, start-up included."""
    line, start = [sys.executable, "-m", "rvtheory.check", *map(str, arguments)], time.perf_counter()
    with subprocess.Popen(line, stdout=subprocess.DEVNULL) as process:
        _, status, usage = os.wait4(process.pid, 0)
    # Status 3 is a finished run whose bound is vacuous, as Theorem 1's is at these sizes.
    if (code := os.waitstatus_to_exitcode(status)) not in (0, 3):
        raise SystemExit(f"{' '.join(line)} ended with status {code}")
    return Cost(time.perf_counter() - start, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / MIB)


def quadratic(trials: int, *, n: int = 2000, d: int = 8, jobs: int = 1, backend: str = "numpy") -> Cost:
    """Theorem 1 on the noisy quadratic with log-normal noise, from the command line."""
    settings = f"--set n={n} --set d={d} --set noise=lognormal --trials {trials} --jobs {jobs}"
    return command("theorem1", "--instance", "noisy-quadratic", "--backend", backend, *settings.split())


def peak() -> float:
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / MIB


def seconds(value: float) -> str:
    return f"{value:.3g} s" if value >= 1 else f"{1000 * value:.3g} ms"


def ratio(work: str, against: float, ours: float, target: float | None = None) -> Row:
    goal = "" if target is None else f"{target:g}×{'' if against / ours >= target else ' (missed)'}"
    return work, seconds(against), seconds(ours), f"{against / ours:.2f}× the speed", goal


def cost(work: str, against: float, ours: float, most: float | None = None) -> Row:
    """The inverse of `ratio`: how many times as long ours takes."""
    goal = "" if most is None else f"at most {most:g}×{'' if ours / against <= most else ' (missed)'}"
    return work, seconds(against), seconds(ours), f"{ours / against:.2f}× the time", goal


def limit(work: str, value: float, most: float, unit: str) -> Row:
    return work, "", f"{value:.3g} {unit}", "", f"under {most:g} {unit}{'' if value < most else ' (missed)'}"
