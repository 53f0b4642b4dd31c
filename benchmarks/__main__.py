"""Print the benchmark table. Each section runs in a process of its own, with one BLAS thread."""

import argparse
import importlib
import os
import platform
import subprocess
import sys

from benchmarks.measure import ROOT, peak

SECTIONS = {
    "unbatched": "growth",
    "rows": "growth",
    "claims": "growth",
    "trials": "ratios",
    "catoni": "ratios",
    "fit": "ratios",
    "leave-one-out": "ratios",
    "jobs": "scaling",
    "n-jobs": "scaling",
    "memory": "scaling",
    "linearity": "scaling",
    "start-up": "scaling",
}
ONE_THREAD = dict.fromkeys(["OPENBLAS_NUM_THREADS", "OMP_NUM_THREADS", "MKL_NUM_THREADS"], "1")


def show(section: str) -> None:
    module = importlib.import_module(f"benchmarks.{SECTIONS[section]}")
    for row in getattr(module, section.replace("-", "_"))():
        print(f"| {section} | {' | '.join(row)} |", flush=True)
    if SECTIONS[section] == "ratios":
        print(f"| {section} | peak memory, with the data and the peer | | {peak():.0f} MiB | | |")


def main() -> int:
    parser = argparse.ArgumentParser("python -m benchmarks", description=__doc__)
    parser.add_argument("sections", nargs="*", metavar="SECTION", help=f"{', '.join(SECTIONS)}; default: all")
    parser.add_argument("--here", action="store_true", help=argparse.SUPPRESS)
    arguments = parser.parse_args()
    if unknown := [name for name in arguments.sections if name not in SECTIONS]:
        parser.error(f"unknown section {unknown[0]!r}; choose from {', '.join(SECTIONS)}")
    if arguments.here:
        show(*arguments.sections)
        return 0
    print(f"{platform.machine()}, {os.cpu_count()} cores, Python {platform.python_version()}\n")
    print("| Section | Work | Against | Ours | Ratio | Target |\n|---|---|---|---|---|---|", flush=True)
    command, environment = [sys.executable, "-m", "benchmarks", "--here"], os.environ | ONE_THREAD
    names = arguments.sections or SECTIONS
    return max(abs(subprocess.call([*command, name], env=environment, cwd=ROOT)) for name in names)


if __name__ == "__main__":
    sys.exit(main())
