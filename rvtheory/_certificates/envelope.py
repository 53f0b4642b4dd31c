"""The certificate: its format, its kinds, and reading one from a file."""

import importlib
import json
from pathlib import Path
from types import ModuleType
from typing import Any

from rvtheory._certificates.terms import Rejected, Undecided, Unreadable

FORMAT = 1
MAX_BYTES = 20_000_000
# Each kind's module has `states(statement) -> list[str]`, the statement in words, and
# `confirm(statement, proof) -> None`, which raises Rejected unless the proof establishes it.
KINDS = {"inequality": "inequality", "counterexample": "counterexample"}
KINDS |= {"derivation": "derivation", "any-weights": "any_weights", "worst-law": "worst_law"}

# Data of the wrong shape fails in one of these ways, wherever it is taken apart.
_MALFORMED = (TypeError, ValueError, LookupError, AttributeError, ArithmeticError, RecursionError)


def seal(kind: str, statement: Any, proof: Any) -> dict[str, Any]:
    """A certificate that has been confirmed, as plain JSON data."""
    certificate = {"format": FORMAT, "kind": kind, "statement": statement, "proof": proof}
    confirm(certificate)
    return certificate


def _kind(certificate: Any) -> ModuleType:
    if not (isinstance(certificate, dict) and {"format", "kind", "statement", "proof"} <= certificate.keys()):
        raise Unreadable("it is not a certificate")
    if type(certificate["format"]) is not int or certificate["format"] < 1:
        raise Unreadable("its format is not a version number")
    if certificate["format"] > FORMAT:
        raise Unreadable(f"its format is newer than {FORMAT}, which this version reads; upgrade rvtheory")
    if not isinstance(certificate["kind"], str) or certificate["kind"] not in KINDS:
        raise Unreadable("its kind is not one that this version knows; upgrade rvtheory")
    return importlib.import_module(f"rvtheory._certificates.{KINDS[certificate['kind']]}")


def states(certificate: Any) -> list[str]:
    """What it states, in lines that are made from the very data that is checked."""
    try:
        return _kind(certificate).states(certificate["statement"])
    except (*_MALFORMED, Undecided) as error:
        raise Unreadable("its statement is malformed") from error


def confirm(certificate: Any) -> None:
    """Return only if it holds; raise Rejected if it does not, and Unreadable if it is no certificate."""
    try:
        _kind(certificate).confirm(certificate["statement"], certificate["proof"])
    except Undecided as error:
        raise Rejected(f"a step cannot be confirmed: {error}") from error
    except _MALFORMED as error:
        raise Rejected("a step is malformed") from error


def read(path: str | Path) -> Any:
    try:
        with open(path, "rb") as file:
            data = file.read(MAX_BYTES + 1)
    except OSError as error:
        raise Unreadable(error.strerror or "it cannot be opened") from error
    if len(data) > MAX_BYTES:
        raise Unreadable(f"it is larger than {MAX_BYTES // 10**6} MB")
    try:
        return json.loads(data)
    except (ValueError, RecursionError) as error:
        raise Unreadable("it is not JSON, or is damaged") from error
