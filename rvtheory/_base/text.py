"""Numbers and users' words as text that is safe to print."""

import re


def printable(text: object) -> str:
    """Users' text with its control characters spelled out, so that it cannot drive a terminal."""
    pattern = r"[\x00-\x09\x0b-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]"
    return re.sub(pattern, lambda match: ascii(match[0])[1:-1], str(text))


def numeral(value: float | None, digits: int = 3) -> str:
    if value is None:
        return ""
    return f"{value:,}" if isinstance(value, int) else re.sub(r"e([+-])0", r"e\1", f"{value:.{digits}g}")
