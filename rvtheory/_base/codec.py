"""Plain data to and from strict JSON files. Reading never runs code."""

import json
import math
import os
import shutil
import tempfile
from collections.abc import Mapping
from fractions import Fraction
from pathlib import Path
from typing import Any

import numpy as np

from rvtheory._base.errors import UsageError, describe

FORMAT = 1


class Opaque(Exception):
    """The stored value was not plain data, so only its description was kept."""


def encode(value: Any) -> Any:
    """`value` as JSON data. What JSON lacks is an object with one key that starts with `$`."""
    if isinstance(value, np.generic):
        value = value.item()
    if isinstance(value, float):
        value = float(value)
    if type(value) is float and not math.isfinite(value):
        return {"$float": repr(value)}
    if value is None or type(value) in (bool, int, float, str):
        return value
    if type(value) is Fraction:
        return {"$fraction": str(value)}
    if type(value) is np.ndarray and value.dtype.kind in "biufO":
        return {"$array": [str(value.dtype), list(value.shape), encode(value.ravel().tolist())]}
    if type(value) is list:
        return [encode(item) for item in value]
    if type(value) is tuple:
        return {"$tuple": encode(list(value))}
    if type(value) is dict:
        if all(isinstance(key, str) and not key.startswith("$") for key in value):
            return {key: encode(item) for key, item in value.items()}
        return {"$dict": [encode(list(pair)) for pair in value.items()]}
    return {"$opaque": repr(value)[:200]}


def decode(data: Any, *, lenient: bool = False) -> Any:
    """The inverse of `encode`; `lenient` gives an opaque value's description in its place."""
    if isinstance(data, list):
        return [decode(item, lenient=lenient) for item in data]
    if not isinstance(data, dict):
        return data
    match {key: decode(item, lenient=lenient) for key, item in data.items()}:
        case {"$float": text}:
            return float(text)
        case {"$fraction": text}:
            return Fraction(text)
        case {"$array": [dtype, shape, items]}:
            if np.dtype(dtype).kind not in "biufO":
                raise ValueError(f"an array of {dtype} is not allowed")
            return np.array(items, dtype=dtype).reshape(shape)
        case {"$tuple": items}:
            return tuple(items)
        case {"$dict": pairs}:
            return dict(pairs)
        case {"$opaque": text}:
            if not lenient:
                raise Opaque(text)
            return text
        case plain:
            return plain


def dumps(data: Any, indent: int | None = 1) -> str:
    return json.dumps(data, allow_nan=False, indent=indent) + "\n"


def write(path: Path, text: str) -> None:
    """Replace `path` in one step, so that a reader or a crash never meets half a file."""
    if path.exists() and not path.is_file():  # a pipe or a device must not be renamed over
        path.write_text(text, encoding="utf-8")
        return
    path = path.resolve()
    path.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=path.parent, prefix=".writing-") as folder:
        draft = Path(folder, "draft")
        draft.write_text(text, encoding="utf-8", errors="backslashreplace")
        if path.exists():
            shutil.copymode(path, draft)
        os.replace(draft, path)


def read(path: Path, what: str, fields: Mapping[str, Any]) -> dict[str, Any]:
    """A stored file, once its format version and the types of its `fields` are checked."""
    try:
        data = json.loads(path.read_text(encoding="utf-8-sig"))
    except OSError as error:
        raise UsageError(f"cannot read the {what} {path}: {error.strerror}; check the path") from None
    except (ValueError, RecursionError) as error:
        raise damaged(path, what, describe(error)) from None
    if not isinstance(data, dict) or type(data.get("format")) is not int or data["format"] < 1:
        raise damaged(path, what, "it has no format version")
    if data["format"] > FORMAT:
        raise UsageError(
            f"{path} has format {data['format']}, newer than the format {FORMAT} that this release reads; "
            "upgrade rvtheory"
        )
    for key, kind in fields.items():
        if not isinstance(data.get(key, ...), kind):
            raise damaged(path, what, f"its field {key!r} is missing or of the wrong type")
    return data


def damaged(path: Path, what: str, why: str) -> UsageError:
    return UsageError(f"{path} is damaged, or not a {what} ({why}); run the check again to write a new one")
