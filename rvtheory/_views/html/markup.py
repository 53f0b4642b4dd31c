"""Building HTML so that a string is text unless it was made here."""

import hashlib
import re
from collections.abc import Iterable
from html import escape
from typing import TypeAlias

from rvtheory._base.text import printable


class Html(str):
    """Markup. Every other string is escaped on its way into a page."""


Content: TypeAlias = "str | Iterable[Content] | None"
_VOID = ("img", "meta", "link", "wbr")


def join(*content: Content) -> Html:
    def markup(item: Content) -> str:
        if isinstance(item, Html):
            return item
        if isinstance(item, str):
            return escape(printable(item), quote=False)
        return "".join(map(markup, () if item is None else item))

    return Html(markup(content))


def tag(spec: str, /, *content: Content, **attributes: object) -> Html:
    """The element `name.class.class`. An attribute that is None or False is left out."""
    name, *classes = spec.split(".")
    given = {"class": " ".join(filter(None, classes)) or None, **attributes}
    written = "".join(
        f' {key.replace("_", "-")}="{"" if value is True else escape(printable(value))}"'
        for key, value in given.items()
        if value is not None and value is not False
    )
    return Html(f"<{name}{written}>" + ("" if name in _VOID else f"{join(*content)}</{name}>"))


def fold(title: Content, *content: Content, opened: bool = False) -> Html:
    return tag("details", tag("summary", title), content, open=opened)


def facts(entries: Iterable[tuple[Content, Content]]) -> Html:
    """A list of terms, without those that have nothing to say."""
    rows = [(tag("dt", term), tag("dd", said)) for term, content in entries if (said := join(content))]
    return tag("dl", rows) if rows else Html()


def anchor(claim: str) -> str:
    """An id for the claim's section, which stays the same from run to run."""
    safe = re.sub(r"[^A-Za-z0-9._-]", "_", claim)
    digest = "" if safe == claim else "-" + hashlib.sha256(ascii(claim).encode()).hexdigest()[:8]
    return f"claim-{safe}{digest}"


def link(claim: str, present: Iterable[str]) -> Html:
    """The claim's name, leading to its section if the page has one."""
    return tag("a", claim, href=f"#{anchor(claim)}") if claim in present else tag("span", claim)
