"""A run as one self-contained HTML page, or as a fragment for a notebook."""

from dataclasses import replace

from rvtheory._model.claim import fitted_constant
from rvtheory._model.result import Result, Results, by_claim, claim_status
from rvtheory._views import conclusions, overview, wording
from rvtheory._views.html import claim as claims
from rvtheory._views.html import figures, tables
from rvtheory._views.html.markup import Content, Html, anchor, facts, fold, tag
from rvtheory._views.html.mutants import matrix
from rvtheory._views.html.style import PAGE, SHARED

POLICY = "default-src 'none'; img-src data:; style-src 'unsafe-inline'; base-uri 'none'; form-action 'none'"
INCOMPLETE = "The run was cut short. Checks that it did not finish are inconclusive or missing."
NO_FIGURES = "This page has no figures. They need matplotlib, which is in the extra rvtheory[plot]."
NO_CLAIMS = "These results came without their claims, so statements and proof trees are not shown."
GLOSSARY = {
    "proved": "An exact argument covers the whole stated domain.",
    "supported": "The exact value or its upper limit is within what is allowed, or no example broke it.",
    "refuted": "The exact value or its lower limit is beyond what is allowed, or there is a counterexample.",
    "refuted (known)": "A statement that is known to be false, and is kept to show why.",
    "trusted": "In a proof: a textbook rule, or a hypothesis that no run can check.",
    "differs": "Replaced code is not the paper's procedure; that fails only under --conform.",
    "inconclusive": "The budget ran out first.",
    "vacuous": "No outcome could break the bound here, so this is not support.",
    "inapplicable": "The instance breaks an assumption.",
}
COLUMNS = {
    "observed": "The failure rate or the mean, with its interval; in a for-all claim, the tightest quantity.",
    "bound used": "The share that the quantity took up: near 0 the bound is loose; above 1, broken.",
}


def page(results: Results) -> str:
    mutants = bool(results._run.mutants)
    # What a claim finds under a mutant is no verdict on the claim.
    honest = replace(results, _results=[] if mutants else list(results))
    checked, steps = _unexpected_first(honest), by_claim(results.steps)
    shown: dict[str, list[Result]] = {name: [] for name in sorted(results._claims)} if mutants else checked
    present = [*shown, *steps]

    def sections(grouped: dict[str, list[Result]]) -> list[Html]:
        return [claims.section(honest, name, own, present) for name, own in grouped.items()]

    parts: dict[str, Content] = {
        "Where the proof breaks": [
            tag("div.card", tables.tree(node, present)) for node in wording.failed_proofs(honest)
        ],
        "Mutants": matrix(results, present) if mutants else None,
        "Verdicts": tag("div.card", tables.overview(checked)) if len(checked) > 1 else None,
        "Claims": sections(shown),
        "Proof steps": sections(steps),
        "This run": tag("div.card", _run(results), fold("How to read this page", _glossary())),
    }
    ids = {title: title.lower().replace(" ", "-") for title, content in parts.items() if content}
    menu = tag("nav", (tag("a", title, href=f"#{id_}") for title, id_ in ids.items()))
    body = [(tag("h2", title, id=id_), parts[title]) for title, id_ in ids.items()]
    head = (
        tag("meta", charset="utf-8"),
        tag("meta", http_equiv="Content-Security-Policy", content=POLICY),
        tag("meta", name="viewport", content="width=device-width, initial-scale=1"),
        tag("title", f"rvtheory: {wording.summary(results)}"),
        tag("link", rel="icon", href="data:,"),
        tag("style", Html(SHARED + PAGE)),
    )
    main = tag("main.rvtheory", _header(results, present), menu, body)
    return f"<!doctype html>\n{tag('html', tag('head', head), tag('body', main), lang='en')}\n"


def fragment(results: Results) -> str:
    """The tables alone, in the notebook's own colours. Its styles reach nothing outside it."""
    parts: list[Content] = []
    if results._run.mutants:
        parts.append(matrix(results))
    else:
        grouped = _unexpected_first(results)
        for name, own in grouped.items():
            claim = results._claims.get(name)
            said = (tag("p", claim.statement.partition("\n")[0]), claims.formal(claim)) if claim else None
            opened = len(grouped) <= claims.FEW or claim_status(own) != 0
            table = tables.verdicts(own, constant=claim and fitted_constant(claim))
            parts.append(fold((tag("b", name), " ", tables.badges(own)), said, table, opened=opened))
    parts += map(tables.tree, wording.failed_proofs(results))
    if results._run.versions or len(results) != 1:  # a lone Result knows nothing of its run
        parts += (tag("div", line) for line in conclusions.surprises(results))
        parts.append(tag(f"p.{tables.STATUS_TONES[results.status]}", tag("b", wording.summary(results))))
    # The last two classes keep MathJax from reading the `$` in a name.
    return str(tag("div.rvtheory.tex2jax_ignore.mathjax_ignore", tag("style", Html(SHARED)), parts))


def _unexpected_first(results: Results) -> dict[str, list[Result]]:
    ordered = overview.in_reading_order(results)
    return dict(sorted(ordered.items(), key=lambda item: (1, 3, 0).index(claim_status(item[1]))))


def _header(results: Results, present: list[str]) -> Html:
    tally, _, rest = wording.summary(results).rpartition(": ")
    meaning = rest.rpartition(" (")[0]

    def surprise(line: str) -> Html:
        names = [
            name for name in present if line.startswith(f"{name} is ") or line.endswith(f"mutant: {name}")
        ]
        return tag("li", tag("a", line, href=f"#{anchor(names[0])}") if names else line)

    notices = {
        INCOMPLETE: not results.complete,
        NO_CLAIMS: bool(results) and not results._claims,
        NO_FIGURES: not figures.available(),
    }
    run = results._run
    setting = [f"seed {results.seed}", *([f"profile {run.profile}"] if run.profile else [])]
    setting += [f"{role} = {name}" for role, name in (run.impl or {}).items()]
    return tag(
        f"header.{tables.STATUS_TONES[results.status]}",
        tag("p.dim", " · ".join(["rvtheory", *setting])),
        tag("h1", meaning.capitalize()),
        tag("p", tally if run.mutants else tables.badges(results) or "Nothing was checked."),
        tag("ul", map(surprise, lines)) if (lines := conclusions.surprises(results)) else None,
        (tag("p", line) for line in conclusions.remarks(results)),
        (tag("p.notice", text) for text, due in notices.items() if due),
    )


def _run(results: Results) -> Html:
    run = results._run
    versions = [f"{package} {version}" for package, version in (run.versions or {}).items()]
    replaced = [tag("div", f"{role}: ", tag("code", name)) for role, name in (run.impl or {}).items()]
    seconds = sum(result.seconds for result in (*results, *results.steps))
    entries: list[tuple[str, Content]] = [
        ("exit status", str(results.status)),
        ("seed", str(results.seed)),
        *((key, getattr(run, key)) for key in ("profile", "backend", "replay")),
        ("subjects", replaced or ("each claim's own" if run.impl is not None else "")),
        ("time in checks", f"{seconds:,.1f} s"),
        ("versions", ", ".join(versions)),
    ]
    return facts(entries)


def _glossary() -> Html:
    return facts([*((tables.badge(term), text) for term, text in GLOSSARY.items()), *COLUMNS.items()])
