"""One claim's section of the report: what it says, what was found, and how to see that again."""

import re
from collections.abc import Collection, Mapping, Sequence
from html import unescape

import sympy as sp

from rvtheory._base.errors import describe
from rvtheory._base.text import numeral
from rvtheory._kinds.kind import kind_of
from rvtheory._model.claim import Claim, fitted_constant
from rvtheory._model.result import Result, Results, Verdict
from rvtheory._model.subject import name_of
from rvtheory._views import derivations, wording
from rvtheory._views.grid import grids
from rvtheory._views.html import figures, mathml, tables
from rvtheory._views.html.grid import grid_table
from rvtheory._views.html.markup import Content, Html, anchor, facts, fold, join, tag

# More than this many of a kind, and they start folded away.
FEW = 3
LONGEST_RELATION = 400
EVIDENCE = {"sample": "failing sample", "example": "input", "call": "input", "point": "point"}
EVIDENCE |= {"draws": "drawn from rng"}
MARKS = {True: ("good", "✓ met"), False: ("bad", "✗ not met"), None: ("dim", "○ checked on each example")}


def section(results: Results, name: str, own: Sequence[Result], present: Collection[str]) -> Html:
    """`own` has the claim's results, which in a run of mutants are none."""
    claim, proof = results._claims.get(name), wording.proof_tree(results, name)
    refuted = [result for result in own if result.verdict == Verdict.REFUTED]
    parts: list[Content] = [tag("h3", name, " ", tables.badges(own))]
    if claim is not None:
        parts.append(_statement(claim, results._run.impl or {}))
    if own:
        parts += [
            map(grid_table, grids(claim, own)),
            tables.verdicts(own, constant=claim and fitted_constant(claim), witnesses=False),
        ]
    parts.append(tag("div.figures", map(_figure, figures.pictures(claim, own))))
    if refuted:
        rest = refuted[FEW:]
        parts += map(_witness, refuted[:FEW])
        parts.append(fold(f"{len(rest)} more refuted", map(_witness, rest)) if rest else None)
    for result in own:
        if (outline := derivations.outline(results, result)) is not None:
            grounds = facts(
                (label, [tag("div", item) for item in items]) for label, items in derivations.grounds(result)
            )
            parts.append(
                fold(f"The proof, for {result.instance}", tables.tree(outline), opened=result is own[0])
            )
            parts.append(fold("Its hypotheses and trusted rules", grounds))
    if proof.children:
        parts.append(fold("Proof tree", tables.tree(proof, present), opened=len(proof.children) <= 2 * FEW))
    if proofs := facts((r.instance, r.detail) for r in own if r.verdict == Verdict.PROVED):
        parts.append(fold("How it was proved", proofs))
    if weighed := facts((result.instance, _values(result)) for result in own):
        opened = len(own) <= FEW and any(result.assumptions for result in own)
        parts.append(fold("Assumptions and values on each instance", weighed, opened=opened))
    return tag("section.card", parts, id=anchor(name))


def _statement(claim: Claim, impl: Mapping[str, str]) -> Html:
    assumptions = (
        tag("span.item", label if callable(item) else _labelled(label, item))
        for label, item in claim.assumptions.items()
    )
    subjects = (_subject(claim, role, impl.get(role)) for role in claim.subjects)
    entries: list[tuple[str, Content]] = [
        ("where", (tag("span.item", mathml.definition(*pair)) for pair in claim.where.items())),
        ("assuming", assumptions),
        ("category", claim.category),
        ("expected", "" if claim.holds else "to be refuted"),
        ("source", claim.source),
        ("note", _prose(claim.note)),
        ("subjects", subjects),
    ]
    words = (
        tag("p.statement", _prose(paragraph)) for paragraph in claim.statement.split("\n\n") if paragraph
    )
    return join(words, tag("div.formal", said) if (said := formal(claim)) else None, facts(entries))


def _prose(text: str) -> Content:
    """A docstring, with its `names` set as code."""
    return [tag("code", part) if i % 2 else part for i, part in enumerate(re.split("`([^`]+)`", text))]


def _subject(claim: Claim, role: str, replacement: str | None) -> Html:
    function = getattr(claim.subjects[role], "function", claim.subjects[role])
    own = name_of(getattr(function, "func", function))
    pinned = any(role in instance.parameters for instance in claim.instances)
    aside = f" in place of {own}" if replacement else " unless the instance has its own" if pinned else ""
    return tag("span.item", f"{role}: ", tag("code", replacement or own), tag("span.dim", aside))


def _labelled(label: str, relation: sp.Basic) -> Content:
    written = mathml.typeset(relation)
    repeats = label == str(relation) or label.replace(" ", "") == unescape(re.sub("<[^>]*>", "", written))
    return None if repeats else tag("span.dim", f"{label}: "), written


def formal(claim: Claim) -> Content:
    """What is checked, from the expressions that are evaluated. A long bound is defined beneath it."""
    claim = claim.of or claim
    if claim.bound is not None and mathml.is_long(claim.bound):
        name = sp.Symbol("bound")
        short = claim.restate(name=claim.name, **{"bound" if claim.equals is None else "equals": name})
        return tag("div", formal(short)), mathml.definition(name, claim.bound)
    try:
        statements = wording.statements(claim)
    except Exception as error:
        return f"the relations could not be written out: {describe(error)}"
    on_domain = kind_of(claim).on_domain  # there a lone label is only the name of the instance
    written = {
        label: fold("a long relation", text) if mathml.is_long(said, LONGEST_RELATION) else text
        for label, said in statements.items()
        if (text := mathml.typeset(said))
    }
    return (
        list(written.values())
        if len(written) == 1 and (on_domain or "" in written)
        else facts(written.items())
    )


def _witness(result: Result) -> Html:
    entries: list[tuple[str, Content]] = [("why", result.detail), *(("note", note) for note in result.notes)]
    entries += [
        (label, tag("code", wording.show(result.evidence[key])))
        for key, label in EVIDENCE.items()
        if key in result.evidence
    ]
    if not result.evidence.keys() & EVIDENCE.keys():  # a fixed input, known by its numbers
        entries.append(("values", _numbers(result)))
    if result.replay:
        entries.append(("replay", tag("pre.command", result.replay)))
    elif result.witness:
        entries.append(("file", tag("code", result.witness)))
    title = tag("h4", "Witness on " if result.witness else "Refuted on ", result.instance)
    return tag(f"div.witness.{'bad' if result.holds else 'known'}", title, facts(entries))


def _values(result: Result) -> Content:
    lines = [
        tag("div", tag(f"span.{MARKS[met][0]}", MARKS[met][1]), " ", tag("code", text))
        for text, met in result.assumptions.items()
    ]
    return lines, tag("div.dim", numbers) if (numbers := _numbers(result)) else None


def _numbers(result: Result) -> str:
    return ", ".join(f"{key} = {numeral(value, 6)}" for key, value in result.values.items())


def _figure(picture: figures.Picture) -> Html:
    if picture.error:
        return tag("p.notice", f"A figure of this claim could not be drawn: {picture.error}")
    keys = [
        tag("span.item", tag("i.key", style=f"background:{colour}"), label)
        for label, colour in picture.legend.items()
    ]
    # A wide figure scrolls on a phone rather than shrink until it cannot be read.
    size = f"width:{100 * picture.inches:.0f}px;min-width:{min(58 * picture.inches, 640):.0f}px"
    image = tag("img", src=picture.uri, alt=picture.caption or "The claim's own figure", style=size)
    caption = tag("figcaption", tag("div", keys), picture.caption) if picture.caption else None
    return tag("figure" if picture.caption else "figure.own", tag("div.scroll", image), caption)
