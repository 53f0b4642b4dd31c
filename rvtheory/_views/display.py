"""Teaches results to show themselves, so that as data they need know no view."""

import os
from pathlib import Path

from rvtheory._base import codec
from rvtheory._model.result import Result, Results
from rvtheory._views.html.page import fragment, page
from rvtheory._views.terminal import plain_text


def _report(self: Results, path: str | os.PathLike[str]) -> None:
    """Write the self-contained HTML page that `--report` writes."""
    codec.write(Path(path), page(self))


def install() -> None:
    for owner, name, method in [
        (Results, "report", _report),
        (Results, "__repr__", plain_text),
        (Results, "_repr_html_", fragment),
        (Result, "__repr__", lambda result: plain_text(Results([result]), summary=False)),
        (Result, "_repr_html_", lambda result: fragment(Results([result]))),
    ]:
        setattr(owner, name, method)
