"""The HTML page, the notebook fragment and the job summary, read back by parsers that are not ours."""

import base64
import os
import re
import subprocess
import sys
import xml.etree.ElementTree as ET
from dataclasses import replace
from html.parser import HTMLParser

import numpy as np
import pytest
import sympy as sp
from markdown_it import MarkdownIt
from matplotlib.figure import Figure

import rvtheory as rv
from rvtheory._model.result import Run
from rvtheory._views.html import figures as _figures
from rvtheory._views.html.mathml import typeset
from rvtheory._views.html.page import fragment, page
from rvtheory._views.markdown import job_summary

n, t, x, y, delta = sp.symbols("n t x y delta")
AWKWARD = [
    '<script>x</script><img src="x"> &amp; "',
    r"cost $\oops{$ in $",
    r"a|b \| `c` ``` **d** [e](f) www.example.org @g",
    "_first\n\n# line\x1b\ud800",
]


class Tree(HTMLParser):
    """Markup as an element tree. It fails on tags that do not nest."""

    def __init__(self, markup):
        super().__init__()
        self.builder = ET.TreeBuilder()
        self.feed(f"<root>{markup}</root>")
        self.root = self.builder.close()

    def handle_starttag(self, name, attributes):
        self.builder.start(name, dict(attributes))
        if name in ("meta", "link", "img"):
            self.builder.end(name)

    def handle_endtag(self, name):
        assert self.builder.end(name).tag == name

    def handle_data(self, data):
        self.builder.data(data)


def text(element):
    return "".join(element.itertext())


def read(results):
    return Tree(page(results)).root


def markdown(results):
    return Tree(MarkdownIt().enable("table").render(job_summary(results))).root


def rows(element):
    return [[text(cell).strip() for cell in row] for row in element.iter("tr")]


def proof(element):
    return [text(item[0]) for item in element.find(".//ul[@class='tree']").iter("li")]


def drawings(root):
    return [ET.fromstring(base64.b64decode(image.get("src").partition(",")[2])) for image in root.iter("img")]


def coins(name="coins", instances=("two", "four"), **changes):
    """Two-sided Hoeffding without its factor 2: two fair coins miss by ½ with chance ½ > 1/e."""

    def deviation(x):
        """The mean of coins is rarely far from a half."""
        return abs(x.mean() - 0.5)

    cases = [rv.Instance(label, rv.Finite([0, 1]), n=2 * i, t=0.5) for i, label in enumerate(instances, 1)]
    keywords = {"assumptions": {"some coins": n >= 1}, "source": "A textbook", "search": False} | changes
    return rv.high_probability(
        name=name, bound=t, probability=sp.exp(-2 * n * t**2), strict=True, instances=cases, **keywords
    )(deviation)


@rv.symbolic(name="square", assumptions=[x > 0])
def square():
    return {"expanded": sp.Eq((x + 1) ** 2, x**2 + 2 * x + 1)}


@pytest.fixture(scope="module")
def refuted(tmp_path_factory):
    return rv.run(coins(steps=[square]), seed=7, store=tmp_path_factory.mktemp("witnesses"))


def test_page_tells_the_whole_refutation(refuted):
    root = read(refuted)
    header, card = root.find(".//header"), root.find(".//*[@id='claim-coins']")
    assert text(header.find("h1")) == "Not as expected"
    assert "coins is refuted on two" in text(header) and "seed 7" in text(header)
    # By hand: 2 of 4 and 2 of 16 sequences fail, against 1/e and 1/e².
    table = {row[0]: row for row in rows(card)}
    assert [table["two"][i] for i in (1, 4, 5)] == ["refuted", "0.5", "0.368"]
    assert [table["four"][i] for i in (1, 4, 5)] == ["supported", "0.125", "0.135"]
    assert text(card.find(".//math")) == "P(deviation≥t)≤e−2·n·t2"
    assert "✓ met some coins: n >= 1 (n = 4)" in text(card) and "A textbook" in text(card)
    assert re.search(r"failing sample\[(0.0, 0.0|1.0, 1.0)\]", text(card))
    assert text(card.find(".//pre")) == refuted[0].replay
    assert proof(card) == ["coins refuted", "square proved"]
    assert "(x+1)2=x2+2x+1" in text(root.find(".//*[@id='claim-square']"))
    assert f"numpy {np.__version__}" in text(root)
    assert [drawing.tag.endswith("svg") for drawing in drawings(card)] == [True, True]
    targets = {element.get("id") for element in root.iter()}
    assert all(link.get("href")[1:] in targets for link in root.iter("a"))


def test_unexpected_claims_come_first_and_unrun_steps_say_so():
    middle = square.restate(name="middle", steps=[square])
    results = rv.run(coins("known", holds=False, steps=[middle]), store=None)
    assert proof(read(results)) == ["known refuted (known)", "middle not run", "square not run"]
    root = read(rv.run(square, coins(), store=None))
    assert [card.get("id") for card in root.iter("section")] == ["claim-coins", "claim-square"]


@pytest.mark.parametrize("name", AWKWARD, ids=["html", "dollars", "markdown", "control"])
def test_names_stay_text(name):
    def figure(fig, results):
        fig.add_subplot(title=results[0].instance, xlabel=r"$\delta$").bar([results[0].instance], [1])

    plain = rv.run(coins(), store=None)
    claim = coins(name, figure=figure, statement=name, source=name, note=name, quantity=sp.Symbol(name))
    changed = {"claim": name, "instance": name, "detail": name, "notes": [name], "replay": name}
    results = replace(
        plain,
        _results=[replace(plain[0], **changed, assumptions={name: True}, evidence={"example": {name: 1}})],
        _claims={name: claim},
        _run=Run(impl={name: name}),
    )
    shown = name.replace("\x1b", r"\x1b").replace("\ud800", r"\ud800")
    root = read(results)
    for tree in (root, Tree(fragment(results)).root):
        assert tree.find(".//script") is None and shown in [text(item) for item in tree.iter("mi")]
        assert shown in [row[0] for row in rows(tree)]
        addresses = [e.get(key) for e in tree.iter() for key in ("src", "href") if e.get(key)]
        assert all(address.startswith(("#", "data:")) for address in addresses)
    assert root.find(".//meta[@http-equiv]").get("content").startswith("default-src 'none';")
    labels = [text(label).strip() for label in drawings(root)[0].findall(".//{*}text")]
    assert labels.count(shown.split("\n")[0]) == 2 and "δ" in labels

    summary = markdown(results)
    assert not {"script", "img", "a", "strong", "h1"} & {element.tag for element in summary.iter()}
    line = shown.replace("\n", " ")
    assert rows(summary)[1][:5] == [line, "1 refuted", line, "0.5", "0.368"]
    assert text(summary.find(".//pre")) == shown + "\n"


@pytest.mark.parametrize(
    "expression",
    [
        1 - (x + y) / (2 * n) - 3 * x * (y - 1),
        -sp.Rational(3, 4) * x / y**2,
        sp.sqrt(2 * (1 + sp.log(1 / x)) / n) + sp.exp(-2 * n * x**2),
        (x**y) ** n + (-2) ** sp.floor(n) * sp.Rational(1, 3) ** x,
        2 * 3**x / sp.sqrt(y + 1) + x ** -sp.Rational(3, 2),
        sp.Max(x, 1 / y) * sp.ceiling(y / 2) - abs(x - y) ** 3,
        2.5e-7 * x + sp.log(x + 1) ** 2 / (x * (y + n)),
        sp.Mul(-1, x - y, evaluate=False),
    ],
    ids=str,
)
def test_mathml_reads_back_as_the_same_number(expression):
    def python(e):
        parts = [python(child) for child in e]
        if e.tag == "mrow" and text(e[0]) in "⌈⌊|" and e[0].tag == "mo":
            return {"⌈": "ceiling", "⌊": "floor", "|": "Abs"}[text(e[0])] + f"({parts[1]})"
        forms = {"mfrac": "(({})/({}))", "msup": "{}**({})", "msqrt": "sqrt({})", "mspace": "*"}
        if e.tag in forms:
            return forms[e.tag].format(*parts)
        signs = {"−": "-", "·": "*", "×": "*", "e": "E", "max": "Max"}
        return "".join(parts) if parts else signs.get(e.text, e.text)

    point = {x: 0.3, y: 2.7, n: 5}
    found = sp.sympify(python(Tree(typeset(expression)).root))
    # The same operations in another order, in double precision.
    assert float(found.subs(point)) == pytest.approx(float(expression.subs(point)), rel=1e-12)


def test_relations_matrices_and_subscripts():
    def written(expression):
        return Tree(typeset(expression)).root

    assert text(written(sp.And(delta > 0, delta <= 1))) in ("δ>0 and δ≤1", "δ≤1 and δ>0")
    assert [text(part) for part in written(sp.Symbol("delta0")).find(".//msub")] == ["δ", "0"]
    assert [text(row) for row in written(sp.Matrix([[x, 1], [2, y]])).iter("mtr")] == ["x1", "2y"]
    assert text(written(sp.Piecewise((x, x < 1), (1, True)))) == "{xifx<11otherwise"
    long = written(sum(x**i for i in range(2, 10)) <= 1 - y)
    assert text(long) == "x9+x8+x7+x6+x5+x4+x3+x2≤1−y" and len(long.findall(".//math")) == 10


def test_tail_enters_the_shaded_corner_only_where_refuted(refuted):
    figure = Figure()
    legend = _figures._tails(figure, refuted)
    heights = {
        line.get_color(): max(rate for level, rate in line.get_xydata() if level >= 1)
        for line in figure.axes[0].lines
    }
    assert heights[legend["two"]] == pytest.approx(np.e / 2)
    assert heights[legend["four"]] == pytest.approx(np.e**2 / 8)


def test_a_figure_that_raises_loses_only_itself():
    root = read(rv.run(coins(figure=lambda fig, results: results[9]), store=None))
    assert "could not be drawn: IndexError" in text(root) and len(drawings(root)) == 2


def test_an_unfinished_check_is_kept_from_the_figure():
    seen = []
    done = rv.run(coins(figure=lambda fig, results: seen.extend(r.instance for r in results)), store=None)
    unfinished = replace(done[1], verdict=rv.Verdict.INCONCLUSIVE, values={"n": 4}, records={})
    page(replace(done, _results=[done[0], unfinished], complete=False))
    assert seen == ["two"]


def test_a_crowded_figure_is_embedded_as_pixels():
    def figure(fig, results):
        fig.add_subplot().plot(*np.random.default_rng(0).random((2, 10_000)), ".")

    root = read(rv.run(square.restate(name="dots", figure=figure), store=None))
    assert root.find(".//img").get("src").startswith("data:image/png;")


def test_without_matplotlib_the_page_names_the_extra(refuted, monkeypatch):
    monkeypatch.setitem(sys.modules, "matplotlib", None)
    root = read(refuted)
    assert "rvtheory[plot]" in text(root) and root.find(".//img") is None and root.find(".//math") is not None


def test_loaded_interrupted_replayed_and_empty_runs(refuted, tmp_path):
    (tmp_path / "run.json").write_text(refuted.to_json())
    loaded = read(rv.Results.load(tmp_path / "run.json"))
    assert rows(loaded) == rows(read(refuted)) and len(drawings(loaded)) == 2
    assert "without their claims" in text(loaded) and refuted[0].replay in text(loaded)
    replayed = read(replace(refuted, _results=refuted[1:], steps=(), _run=Run(replay="w.json")))
    assert text(replayed.find(".//h1")) == "The fault is gone"
    stopped = rv.Results([], complete=False)
    assert text(read(stopped).find(".//h1")) == "Undecided" and "cut short" in text(read(stopped))
    assert "incomplete" in job_summary(stopped) and "incomplete" in fragment(stopped)


def test_mutant_matrix_keeps_every_cell():
    names = [f"paper.lemma{i % 2}.part{i}" for i in range(80)]
    mutants = [
        {"name": f"m{i}", "kind": "code", "tried": tried, "killed_by": tried[: i % 3]}
        for i in range(150)
        for tried in [[names[i % 80], names[(7 * i + 1) % 80]]]
    ]
    survivors = [row["name"] for row in mutants if not row["killed_by"]]
    results = rv.Results([], _run=Run(mutants=mutants, survivors=survivors, idle=[]))
    root, cells = read(results), {}
    for block in root.findall(".//div[@class='block']"):
        columns = [text(item) for item in block.iter("li")]
        assert len(columns) <= 12
        for name, *marks in rows(block)[1:]:
            cells |= {(name.split()[0], c): mark for c, mark in zip(columns, marks, strict=True) if mark}
    assert cells == {(m["name"], c): "●" if c in m["killed_by"] else "○" for m in mutants for c in m["tried"]}
    assert "100 of 150 mutants killed" in text(root) and "survived: m3" in text(root.find(".//header"))
    assert [row[0] for row in rows(markdown(results)) if row[1] == "survived"] == survivors


def test_notebook_fragment_keeps_its_styles_to_itself(refuted):
    [root] = Tree(refuted._repr_html_()).root
    selectors = [
        s.strip() for rule in text(root.find("style")).split("}")[:-1] for s in rule.split("{")[0].split(",")
    ]
    assert all(selector.startswith(".rvtheory") for selector in selectors)
    assert "not as expected (seed 7)" in text(root) and refuted[0].replay in text(root)
    lone = text(Tree(refuted[1]._repr_html_()).root)
    assert "0.125" in lone and "seed" not in lone


def test_command_writes_the_page_and_appends_the_summary(tmp_path):
    summary = tmp_path / "summary.md"
    summary.write_text("earlier step\n")
    words = "holland.bound3 --instance three-point --impl valid=numpy:mean --jobs 1 --report run.html"
    done = subprocess.run(
        [sys.executable, "-m", "rvtheory.check", *words.split()],
        cwd=tmp_path,
        env=os.environ | {"GITHUB_STEP_SUMMARY": str(summary)},
        capture_output=True,
        text=True,
    )
    assert done.returncode == 1, done.stderr
    written = text(Tree((tmp_path / "run.html").read_text(encoding="utf-8")).root)
    assert "valid: numpy:mean in place of rvtheory.algorithms" in written and "smallest c" in written
    said = summary.read_text(encoding="utf-8")
    assert said.startswith("earlier step\n") and "`holland.bound3 is refuted on three-point`" in said
