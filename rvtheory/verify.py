"""`python -m rvtheory.verify FILE...` prints what each certificate states, and checks it.

It exits with 0 if all hold, 1 if one does not, and 2 if one cannot be read. It loads the standard library and
`_certificates`, and nothing else.
"""

import argparse
import io
import sys
from collections.abc import Sequence

from rvtheory._certificates import envelope
from rvtheory._certificates.terms import Rejected, Unreadable
from rvtheory._certificates.text import printable

__all__ = ["main"]

HOLDS, REJECTED, UNREADABLE = 0, 1, 2


def _verify(path: str) -> int:
    try:
        certificate = envelope.read(path)
        lines = envelope.states(certificate)
        print(printable(f"{path} states:"), *(f"  {printable(line)}" for line in lines), sep="\n", flush=True)
        envelope.confirm(certificate)
    except Unreadable as error:
        print(printable(f"{path} cannot be read: {error}"), file=sys.stderr)
        return UNREADABLE
    except Rejected as error:
        print(printable(f"{path} does NOT hold: {error}"), flush=True)
        return REJECTED
    print(printable(f"{path} holds"), flush=True)
    return HOLDS


def main(argv: Sequence[str] | None = None) -> int:
    parser = argparse.ArgumentParser(
        prog="python -m rvtheory.verify", description="Check certificates of proofs."
    )
    parser.add_argument(
        "files", nargs="+", metavar="FILE", help="a certificate, as --certificates writes them"
    )
    files = parser.parse_args(argv).files
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        return max([_verify(path) for path in files])
    except (OSError, MemoryError) as error:  # exit 1 would say that a certificate does not hold
        print(f"the check could not finish: {error or 'out of memory'}", file=sys.stderr)
        return UNREADABLE


if __name__ == "__main__":
    sys.exit(main())
