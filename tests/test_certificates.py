"""The checker by itself: its arithmetic against mpmath, altered certificates, and `rvtheory.verify`."""

import copy
import inspect
import json
import random
import subprocess
import sys
from collections import Counter
from decimal import Decimal
from fractions import Fraction
from pathlib import Path

import mpmath
import pytest

from rvtheory import verify
from rvtheory._certificates import envelope, rules
from rvtheory._certificates.algebra import normal
from rvtheory._certificates.calculus import derivative
from rvtheory._certificates.context import Context
from rvtheory._certificates.intervals import Interval, enclose
from rvtheory._certificates.laws import LAWS
from rvtheory._certificates.points import needs
from rvtheory._certificates.terms import (
    INDEX,
    PI,
    SIGNS,
    UNARY,
    Fact,
    Rejected,
    Term,
    Undecided,
    number,
    variable,
    write_fact,
)
from rvtheory._certificates.text import show
from rvtheory._prover.search import written

STORED = Path(__file__).parent / "stored" / "format-1"
PROOF, REFUTATION = STORED / "certificate-inequality.json", STORED / "certificate-counterexample.json"
x, y, n = map(variable, "xyn")
HALF = Fraction(1, 2)
mp = mpmath.mp.clone()
mp.dps = 120
CLOSE = mp.mpf(10) ** -50


def _value(term, point):
    """By mpmath. ArithmeticError where it is undefined, huge, or too near a jump or a pole to tell."""
    if term.op == "number":
        return mp.mpf(term.value.numerator) / term.value.denominator
    if term.op in ("var", "index"):
        return mp.mpf(point[term.name or "#"])
    if term.op == "sum":
        low, high = (_value(end, point) for end in term.args[1:])
        _value(term.args[0], point | {"#": low})
        if not -1 <= high - low < 30:
            raise ArithmeticError
        return mp.fsum(
            _value(term.args[0], point | {"#": j}) for j in range(int(mp.ceil(low)), int(mp.floor(high)) + 1)
        )
    args = [_value(arg, point) for arg in term.args]
    if term.op in ("floor", "ceiling", "step", "pow", "log") and 0 < abs(args[0] - mp.nint(args[0])) < CLOSE:
        raise ArithmeticError
    special = {
        "add": lambda *a: mp.fsum(a),
        "mul": lambda *a: mp.fprod(a),
        "pow": mp.power,
        "ceiling": mp.ceil,
        "step": lambda a: mp.mpf(a >= 0),
        "abs": abs,
        "max": max,
        "min": min,
        "pi": lambda: +mp.pi,
    }
    found = (special.get(term.op) or getattr(mp, term.op))(*args)
    if not (isinstance(found, mp.mpf) and (found == 0 or 1e-12 < abs(found) < 1e6 or abs(found) < CLOSE)):
        raise ArithmeticError
    return found


def _term(rng, depth, leaves=(x, y)):
    if depth == 0:
        return rng.choice([*leaves, *leaves, *leaves, PI, *map(number, [0, 1, 2, -1, HALF, -3, 12])])
    u, v = (_term(rng, rng.randrange(depth), leaves) for _ in range(2))
    power = rng.choice([2, 3, -1, -2, HALF, -HALF, 3 * HALF, Fraction(2, 3)])
    unary = Term(rng.choice(["exp", "log", *UNARY]), u)
    return rng.choice(
        [
            u + v,
            u - v,
            u * v,
            u / v,
            u**power,
            (u * v) ** power,
            u**v,
            unary,
            unary,
            Term(rng.choice(["max", "min"]), u, v),
        ]
    )


def _point(rng):
    return {name: rng.choice([-3, -2, -1, -0.5, 0, 0.25, 0.5, 1, 1.5, 2, 3, 7]) for name in "xy"} | {
        "n": rng.randrange(4)
    }


def _defined_terms(seed, count):
    rng = random.Random(seed)
    for _ in range(count):
        term, point = _term(rng, 4), _point(rng)
        try:
            yield rng, term, point, _value(term, point)
        except ArithmeticError:
            continue


def _true(fact, point):
    found = _value(fact.term, point)
    if fact.relation == "integer":
        return found == mp.nint(found)
    return int(found > CLOSE) - int(found < -CLOSE) in SIGNS[fact.relation]


SIZES = [1500, pytest.param(60_000, marks=pytest.mark.nightly)]


@pytest.mark.parametrize("count", SIZES)
def test_enclosures_hold_the_value(count):
    narrow = 0
    for rng, term, point, value in _defined_terms(1, count):
        box = {
            variable(name): Interval(
                Decimal(v) - Decimal(rng.choice(["0", "0", "0.5", "inf"])), Decimal(v) + rng.choice([0, 0, 4])
            )
            for name, v in point.items()
        }
        low, high = (
            mp.mpf(str(end).replace("Infinity", "inf")) for end in enclose(term, rng.choice([10, 30]), box)
        )
        assert low - CLOSE <= value <= high + CLOSE, (show(term), point, box)
        narrow += high - low < 1e-3
    assert narrow > count / 8


@pytest.mark.parametrize("count", SIZES)
def test_a_normal_form_has_the_same_value_and_signs(count):
    compared = 0
    for rng, term, point, value in _defined_terms(2, count):
        facts = [Fact(_term(rng, 2), rng.choice(list(SIGNS))) for _ in range(4)]
        try:
            assert abs(_value(normal(term), point) - value) < 1e-25, (show(term), point)
            context = Context(fact for fact in facts if _quietly(_true, fact, point))
        except ArithmeticError:
            continue
        assert int(value > CLOSE) - int(value < -CLOSE) in context.signs(term), (
            show(term),
            point,
            context.facts,
        )
        compared += 1
    assert compared > count / 3


def _quietly(function, *args):
    try:
        return function(*args)
    except (ArithmeticError, Undecided):
        return None


def test_derivatives_against_differences():
    compared = 0
    for _, term, point, value in _defined_terms(3, 1000):
        slope = _quietly(derivative, term, x)
        if (
            slope
            and "x" in term.names
            and all(_quietly(_true, need.fact, point) for need in needs(term, True))
        ):
            expected = _quietly(_value, slope, point)
            beside = _quietly(_value, term, point | {"x": point["x"] + mp.mpf(10) ** -11})
            if None not in (expected, beside):
                assert abs((beside - value) * 10**11 - expected) < 1e-4 * (1 + abs(expected)), show(term)
                compared += 1
    assert compared > 100


@pytest.mark.parametrize("name", LAWS)
def test_a_law_holds_where_its_premises_do(name):
    rng, seen = random.Random(4), Counter()
    for _ in range(400):
        terms = [
            rng.choice([number(0), number(1), n, n - 2, x]) if role in ("low", "high", "j")
            else _term(rng, 1, (x, INDEX)) if role == "body" or name == "cauchy_schwarz"
            else _term(rng, rng.randrange(2))
            for role in inspect.signature(LAWS[name]).parameters
        ]  # fmt: skip
        premises, conclusions = LAWS[name](*terms)
        point = _point(rng)
        met, concluded = (
            [_quietly(_true, fact, point) for fact in facts] for facts in (premises, conclusions)
        )
        if None not in met + concluded:
            assert all(concluded) or not all(met), (terms, point)
            seen[all(met)] += 1
    assert seen[True] >= 5


EVIDENT = ["evident"]
SUM = Term("sum", INDEX, number(1), n)
# Each goal is false or undefined somewhere, and each proof would pass if a rule forgot one condition.
FORGERIES = {
    "a pole": (Fact(x / x, ">"), [], [EVIDENT]),
    "a root of a square": (Fact((x**2) ** HALF - x, "=="), [], [EVIDENT]),
    "a root in a form": (Fact(x, ">="), [], [["identity", (x**HALF) ** 2]]),
    "another form": (Fact(x**2 - 1, ">="), [], [["identity", x**2]]),
    "a tie": (Fact(x**2, ">"), [], [["identity", x**2]]),
    "one case": (Fact(x, ">="), [], [["cases", Fact(x, ">=")], EVIDENT]),
    "a lemma": (Fact(x, ">"), [], [["have", [Fact(x, ">")]], EVIDENT]),
    "no such fact": (Fact(x, ">"), [], [["absurd", Fact(number(-1), ">")], EVIDENT]),
    "not whole": (Fact(x, ">="), [Fact(x + 1, ">")], [["law", "whole", [x]], *[EVIDENT] * 3]),
    "squares": (
        Fact(-x - 1, ">="),
        [Fact(x**2 - 1, ">=")],
        [["compare", -x, number(1), "2"], *[EVIDENT] * 2],
    ),
    "reciprocals": (
        Fact(x - 1, ">="),
        [Fact(x, ">"), Fact(1 / x - 1, ">=")],
        [["compare", x, number(1), "-1"], *[EVIDENT] * 3],
    ),
    "a stale variable": (Fact(x, ">"), [Fact(y, ">")], [["change", x, y, y, x], *[EVIDENT] * 2]),
    "the wrong side": (Fact(x, ">="), [], [["monotone", x, number(0), 1, [], ">=", ">="], *[EVIDENT] * 3]),
    "a strict start": (
        Fact(x, ">"),
        [Fact(x, ">=")],
        [["monotone", x, number(0), 1, [], ">=", ">"], *[EVIDENT] * 3],
    ),
    "across a pole": (
        Fact(-1 / x - 1, ">="),
        [Fact(x, ">")],
        [["monotone", x, number(-1), 1, [], ">=", ">="], *[EVIDENT] * 3],
    ),
    "across a jump": (
        Fact(Term("floor", x), "=="),
        [Fact(x, ">=")],
        [["monotone", x, number(0), 1, [], "==", "=="], *[EVIDENT] * 3],
    ),
    "convex": (
        Fact(x**2 - 1, ">="),
        [Fact(x + 1, ">="), Fact(1 - x, ">=")],
        [["concave", x, number(-1), number(1)], *[EVIDENT] * 5],
    ),
    "no limit": (Fact(x, ">="), [], [["from_infinity", x, x, 1, [], ">=", ">="], *[EVIDENT] * 2]),
    "a limit of the form 0⁰": (
        Fact(Term("exp", number(-1)) - 1, ">="),
        [Fact(x, ">")],
        [["from_infinity", Term("exp", -x) ** (1 / x) - 1, x, -1, [number(0)], ">=", ">="], *[EVIDENT] * 3],
    ),
    "a limit of the form ∞ − ∞": (
        Fact(number(-1), ">="),
        [],
        [
            ["from_infinity", -Term("exp", -(x + Term("log", Term("exp", -x)))), x, -1, [], ">=", ">="],
            *[EVIDENT] * 2,
        ],
    ),
    "induction on reals": (
        Fact(Term("floor", x) - x, "=="),
        [Fact(x, ">=")],
        [["induction", x, number(0)], *[EVIDENT] * 4],
    ),
    "an empty sum": (Fact(SUM, ">"), [Fact(n, ">=")], [["termwise", *SUM.args], EVIDENT]),
    "a loose index": (Fact(INDEX, ">"), [Fact(INDEX, ">")], [EVIDENT]),
}


@pytest.mark.parametrize("name", FORGERIES)
def test_a_forged_proof_is_rejected(name):
    goal, assumptions, steps = FORGERIES[name]
    with pytest.raises((Rejected, Undecided)):
        rules.check(goal, assumptions, written(steps))


def test_contradictory_assumptions_prove_nothing():
    statement = {"assumptions": written([Fact(x, ">"), Fact(-x, ">")]), "goals": [write_fact(Fact(x, ">"))]}
    with pytest.raises(Rejected, match="does not meet"):
        envelope.seal("inequality", statement, {"point": {"x": "1"}, "steps": [[EVIDENT]]})


def test_an_altered_statement_or_step_is_rejected():
    original = json.loads(PROOF.read_text())
    altered = []
    for j in range(len(original["statement"]["assumptions"])):
        altered.append(copy.deepcopy(original))
        del altered[-1]["statement"]["assumptions"][j]
    for j in range(len(original["proof"]["steps"][0])):
        altered.append(copy.deepcopy(original))
        del altered[-1]["proof"]["steps"][0][j]
    for old, new in (('">="', '">"'), ('"2", ["pow"', '"2000000001/1000000000", ["pow"')):
        if old in (text := json.dumps(original["statement"])):
            altered.append(original | {"statement": json.loads(text.replace(old, new))})
    assert len(altered) > 15
    for certificate in altered:
        with pytest.raises(Rejected):
            envelope.confirm(certificate)


def test_a_point_at_which_the_goal_holds_refutes_nothing():
    certificate = json.loads(REFUTATION.read_text())
    for elsewhere in ("1", "-2"):
        certificate["statement"]["point"]["x"] = elsewhere
        with pytest.raises(Rejected):
            envelope.confirm(certificate)


def test_a_point_gives_values_to_names_only():
    statement = {"assumptions": [], "goals": [[">", "1"]], "point": {"": "-1"}}
    with pytest.raises(Rejected, match="true at its point"):
        envelope.seal("counterexample", statement, 0)


def test_stored_certificates_verify_where_no_library_can_be_imported():
    program = (
        "import runpy, sys;"
        "sys.modules.update(dict.fromkeys(['sympy', 'mpmath', 'numpy', 'rvtheory._prover']));"
        "runpy.run_module('rvtheory.verify', run_name='__main__')"
    )
    done = subprocess.run([sys.executable, "-c", program, PROOF, REFUTATION], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    assert done.stdout.count(" holds\n") == 2
    assert "this is false at x = 0" in done.stdout


@pytest.mark.parametrize(
    ("change", "code", "words"),
    [
        (lambda text: text[:200], 2, "damaged"),
        (lambda text: "[" * 100_000, 2, "damaged"),
        (lambda text: "[]", 2, "not a certificate"),
        (lambda text: text + " " * envelope.MAX_BYTES, 2, "larger than"),
        (lambda text: text.replace('"format": 1', '"format": 2'), 2, "newer"),
        (lambda text: text.replace('"inequality"', '"os"'), 2, "kind"),
        (lambda text: text.replace('"log"', '"eval"'), 2, "malformed"),
        (lambda text: text.replace('["evident"]', '["trust me"]'), 1, "does NOT hold"),
    ],
)
def test_a_bad_file_gets_one_line(change, code, words, tmp_path, capsys):
    (path := tmp_path / "bad.json").write_text(change(PROOF.read_text()))
    assert verify.main([str(path)]) == code
    out, err = capsys.readouterr()
    assert words in (err or out).splitlines()[-1]
    assert len(err.splitlines()) == code - 1


def test_a_name_cannot_pass_for_a_formula_or_drive_the_terminal(tmp_path, capsys):
    (path := tmp_path / "odd.json").write_text(PROOF.read_text().replace('"p"', '"1 + \\u001b[2J"'))
    assert verify.main([str(path)]) == 0
    assert "'1 + \\x1b[2J'" in capsys.readouterr().out
