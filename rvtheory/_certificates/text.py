"""Terms and facts as a reader would write them."""

from rvtheory._certificates.terms import SIGNS, UNARY, Fact, Term, multiply, number

_SUM, _PRODUCT, _POWER, _ATOM = range(4)


def printable(text: str) -> str:
    """Text from a file, with whatever a terminal would obey spelled out."""
    return "".join(c if c.isprintable() else ascii(c)[1:-1] for c in text)


def _negated(term: Term) -> Term | None:
    """t, if the term is written −t."""
    if term.op == "number" and term.value < 0:
        return number(-term.value)
    if term.op == "mul" and term.args[0].op == "number" and term.args[0].value < 0:
        size = -term.args[0].value
        return multiply([number(size)] * (size != 1) + list(term.args[1:]))
    return None


def show(term: Term, level: int = _SUM) -> str:
    op, args = term.op, term.args
    if (opposite := _negated(term)) is not None:
        text, own = f"-{show(opposite, _PRODUCT)}", _SUM
    elif op == "number":
        text, own = term.key, _ATOM if term.value.denominator == 1 else _PRODUCT
    elif op == "add":
        args = tuple(sorted(args, key=lambda a: (_negated(a) is not None, a.op == "number")))
        rest = (
            f" - {show(t, _PRODUCT)}" if (t := _negated(a)) else f" + {show(a, _PRODUCT)}" for a in args[1:]
        )
        text, own = show(args[0]) + "".join(rest), _SUM
    elif op == "mul":
        below = [a for a in args if a.op == "pow" and a.args[1] == number(-1)]
        above = "*".join(show(a, _PRODUCT) for a in args if a not in below) or "1"
        text, own = above + "".join(f"/{show(a.args[0], _POWER)}" for a in below), _PRODUCT
    elif op == "pow" and args[1].key == "-1":
        text, own = f"1/{show(args[0], _POWER)}", _PRODUCT
    elif op == "pow" and args[1].key == "1/2":
        text, own = f"sqrt({show(args[0])})", _ATOM
    elif op == "pow":
        text, own = f"{show(args[0], _ATOM)}**{show(args[1], _ATOM)}", _POWER
    elif op == "sum":
        text, own = f"sum({show(args[0])} for # from {show(args[1])} to {show(args[2])})", _ATOM
    else:
        name = "#" if op == "index" else op if not term.name else _name(term)
        text, own = name + (f"({', '.join(map(show, args))})" if args else ""), _ATOM
    return f"({text})" if own < level else text


def _name(term: Term) -> str:
    """A name is quoted if it could be taken for a formula, or for a function or constant of the checker's."""
    taken = (*UNARY, "sqrt", "max", "min", "sum") if term.args else ("pi",)
    return term.name if term.name.isidentifier() and term.name not in taken else repr(term.name)


def show_fact(fact: Fact) -> str:
    term, relation = fact
    if relation not in SIGNS:
        return f"{show(term)} is {'an integer' if relation == 'integer' else relation}"
    if (
        term.op == "add"
        and len(term.args) == 2
        and term.args[1].op != "number"
        and (right := _negated(term.args[1])) is not None
    ):
        return f"{show(term.args[0])} {relation} {show(right)}"
    return f"{show(term)} {relation} 0"
