"""The command line: `python -m rvtheory.check [CLAIM ...]`."""

import argparse
import gc
import os
import re
import sys
import traceback
from collections.abc import Sequence
from typing import NoReturn

from rvtheory._base.errors import UsageError, suggest
from rvtheory._base.options import BACKENDS, PROFILES, own_version
from rvtheory._entry.console import say
from rvtheory._tables.flags import add_flags

__all__ = ["main"]

EPILOG = """exit status: 0 all as expected; 1 a claim is refuted, or a known-false one no longer is;
2 bad usage or input; 3 undecided or interrupted"""


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise UsageError(f"{message}; --help lists the flags")


def _parser() -> _Parser:
    parser = _Parser(
        prog="rvtheory",
        description="Check that code meets its theorem, and that the theorem is right as printed.",
        epilog=EPILOG,
        allow_abbrev=False,
    )
    add = parser.add_argument
    add(
        "claims",
        nargs="*",
        metavar="CLAIM",
        help="an id, a short name, a .py file or a module; by default all",
    )
    add = parser.add_mutually_exclusive_group().add_argument
    add("--list", action="store_true", help="list the claims")
    add("--explain", action="store_true", help="show what each claim says, and what its check would detect")
    add("--mutants", action="store_true", help="run the deliberate mistakes, and show what catches them")
    add("--replay", metavar="FILE", help="check a witness again: exit 1 while its fault is there, else 0")

    add = parser.add_argument_group("what to check").add_argument
    add("--impl", action="append", default=[], metavar="ROLE=CODE", help="check pkg.mod:f or file.py:f")
    add("--conform", action="store_true", help="with --impl: fail on any difference from the paper too")
    add("--instance", metavar="NAME", help="run this instance alone")
    add("--set", action="append", default=[], metavar="KEY=VALUE", help="override n, d, delta, c, ...")
    add("--search", action="store_true", default=None, help="hunt for an instance that breaks each claim")
    add("--search-laws", action="store_const", const="laws", dest="search", help="and vary every claim's law")

    add_flags(parser)

    add = parser.add_argument_group("how to run").add_argument
    add("--seed", type=int, help="results depend on this alone (default 0)")
    add("--profile", choices=list(PROFILES), help="how much work a check may take (default ci)")
    add("--trials", type=int, metavar="N", help="run exactly N trials, with no early stop")
    add("--jobs", type=int, metavar="N", help="worker processes (default: one a core, up to 8)")
    add("--scheduler", metavar="ADDRESS", help="run on this dask.distributed cluster")
    add("--backend", choices=BACKENDS, help="numba runs the compiled kernels of the `fast` extra")
    add("--timeout", type=float, default=10, metavar="S", help="seconds allowed for a call (default 10)")
    add("--max-seconds", type=float, metavar="S", help="stop then, as if interrupted; --resume goes on")
    add("--resume", action="store_true", help="take up this command's interrupted run")

    add = parser.add_argument_group("output").add_argument
    add("--json", metavar="FILE", help="write the results as JSON; - writes that alone to stdout")
    add("--report", metavar="FILE.html", help="write one self-contained page")
    add("--certificates", metavar="DIR", help="write each proof there, for python -m rvtheory.verify")
    add("--verbose", action="store_true", help="show every row, also of what passed")
    add("--version", action="version", version=f"rvtheory {own_version()}")
    return parser


def main(argv: Sequence[str] | None = None) -> int:
    """Run the command line on `argv`, and return its exit status."""
    words = list(sys.argv[1:] if argv is None else argv)
    try:
        parser = _parser()
        args, unknown = parser.parse_known_intermixed_args(words)
        if unknown:
            flags = re.findall(r"--[\w-]+", parser.format_usage())
            hint = suggest(unknown[0].partition("=")[0], flags)
            raise UsageError(
                f"unknown flag {unknown[0]}; {hint if '?' in hint else '--help lists the flags'}"
            )
        return _execute(args, words)
    except UsageError as error:
        say(f"error: {' '.join(str(error).splitlines())}")
        return 2


def _execute(args: argparse.Namespace, words: list[str]) -> int:
    """Whatever goes wrong, the status is not 1, which means that something was refuted."""
    try:
        from rvtheory._entry.command import execute  # slow to import, so --help goes without it

        return execute(args, words)
    except UsageError:
        raise
    except KeyboardInterrupt as error:
        say(str(error) or "interrupted")
    except BaseException:
        say(f"stopped by an unexpected error, so nothing is decided:\n{traceback.format_exc()}")
    return 3


def _script() -> NoReturn:
    """As a program. Once the results are out, stdout is closed to whatever foreign code prints at exit."""
    gc.set_threshold(50_000)  # importing sympy makes many objects, and none of them is garbage
    for name in (
        "stdin",
        "stdout",
        "stderr",
    ):  # one that the shell closed must not become the next file opened
        setattr(sys, name, getattr(sys, name) or open(os.devnull, "r" if name == "stdin" else "w"))  # noqa: SIM115
    status = main()
    gc.freeze()
    for output, spare in ((sys.stderr, None), (sys.stdout, 2)):
        try:
            output.flush()
        except OSError:  # Python would flush it again at exit, and change the status
            spare = os.open(os.devnull, os.O_WRONLY)
        os.dup2(spare or output.fileno(), output.fileno())
    sys.exit(status)


if __name__ == "__main__":
    _script()
