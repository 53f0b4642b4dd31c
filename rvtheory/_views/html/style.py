"""The report's styles. SHARED also goes into notebooks, so it sets no background and stays in its class."""

_RULES = """
& { --good: #1a7f45; --bad: #c9372c; --open: #a86a00; --known: #3572c6; --dim: #6b727c; --line: #8884;
    line-height: 1.5; overflow-wrap: anywhere }
& .good { color: var(--good) }
& .bad { color: var(--bad) }
& .open { color: var(--open) }
& .known { color: var(--known) }
& .dim, & .idle, & dt, & thead, & .remarks, & figcaption { color: var(--dim) }
& .badge { font: 600 12px/1.7 system-ui, sans-serif; padding: 0 .65em; border-radius: 1em;
    display: inline-block; white-space: nowrap;
    background: color-mix(in srgb, currentColor 11%, transparent) }
& .scroll { overflow-x: auto }
& .formula { display: inline-flex; max-width: 100%; overflow: auto hidden; padding: .35em 2px;
    box-sizing: border-box }
& .side { display: inline-block; max-width: 100% }
& math { font-size: 1.1em; font-family: "Latin Modern Math", "STIX Two Math", "Cambria Math",
    "Noto Sans Math", "DejaVu Math TeX Gyre", math }
& code, & pre { font: 12.5px/1.5 ui-monospace, Menlo, Consolas, monospace }
& .command { margin: 0; padding: .35em .6em; border-radius: 4px; background: #8882; white-space: pre-wrap;
    user-select: all }
& summary { cursor: pointer; display: list-item }
& details { margin: .6em 0 }
& table { border-collapse: collapse; font-size: 13.5px; margin: .5em 0; table-layout: auto }
& th, & td { padding: .3em .6em; text-align: left; font-weight: 400; vertical-align: baseline }
& table tbody tr:nth-child(n) { background: none }
& .verdicts { width: 100% }
& .verdicts tbody { border-top: 1px solid var(--line) }
& .verdicts th:first-child { padding-left: 0; min-width: 9em }
& .method { white-space: nowrap }
& thead th { overflow-wrap: normal }
& .number { text-align: right; white-space: nowrap; font-variant-numeric: tabular-nums }
& .remarks td { padding: 0 0 .4em 1.2em; font-size: 12.5px }
& .meter { display: inline-block; width: 44px; height: 6px; margin: 0 0 1px .6em; background: #8883 }
& .meter i { display: block; height: 100%; background: var(--known) }
& .meter .bad { background: var(--bad) }
& .tree, & .tree ul { list-style: none; margin: 0; padding: 0; font-size: 14px }
& .tree ul { margin-left: .5em }
& .tree ul li { position: relative; padding: .2em 0 0 1.2em; border-left: 1px solid var(--line) }
& .tree ul li:last-child { border-color: transparent }
& .tree ul li::before { content: ""; position: absolute; left: -1px; top: 0; width: .9em; height: 1em;
    border: solid var(--line); border-width: 0 0 1px 1px }
& .block { display: flex; flex-wrap: wrap; gap: 0 1.5em; align-items: flex-start; margin: .6em 0 }
& .block .scroll { flex: 1 1 32em }
& .block ol { flex: 0 1 21em; font-size: 13px; margin: .7em 0; padding-left: 2em }
& .matrix { width: 100% }
& .matrix th { min-width: 11em; padding: .15em .6em .15em 0 }
& .matrix td { width: 1.7em; min-width: 1.2em; padding: .15em 0; text-align: center; white-space: nowrap;
    border-left: 1px solid var(--line) }
& .matrix tbody tr { border-top: 1px solid var(--line) }
"""
SHARED = _RULES.replace("&", ".rvtheory")

PAGE = """
:root { color-scheme: light dark; --paper: #fff; --desk: #f5f5f2; --ink: #1d2229 }
body { margin: 0; background: var(--desk); color: var(--ink); font: 15px system-ui, sans-serif }
main { max-width: 1040px; margin: auto; padding: 28px 20px 60px }
a { color: inherit; text-decoration-color: #8888; text-underline-offset: .2em }
h1, h2, .statement { font-family: Charter, "Iowan Old Style", Cambria, Georgia, serif }
h1 { margin: 0; font-size: 32px; line-height: 1.2 }
h2 { margin: 1.5em 0 .5em; font-size: 22px }
h3 { margin: 0 0 .4em; font-size: 17px }
h3 .badge { vertical-align: 2px }
h4 { margin: 0; font-size: 14px }
p { margin: .5em 0 }
header, .card { background: var(--paper); border: 1px solid var(--line); border-radius: 8px;
    padding: 16px 24px; margin: 0 0 16px; scroll-margin-top: 12px }
header { border-left: 6px solid }
header p, header ul { color: var(--ink) }
header ul { margin: .6em 0; padding-left: 1.2em }
nav { display: flex; flex-wrap: wrap; gap: .2em 1.4em; font-size: 14px }
.card:target { outline: 2px solid var(--known) }
.card > .dim, summary { font-size: 13.5px }
.statement { font-size: 17px }
.statement + .statement { font-size: 15px }
.formal { margin: .7em 0; padding: .5em 1em; border-radius: 6px; background: var(--desk); text-align: center }
.formal dl { text-align: left; font-size: 15px }
.rvtheory details > .tree { margin-top: .4em }
.item { display: inline-block; max-width: 100%; margin-right: 1.6em }
dl { display: grid; grid-template-columns: fit-content(28%) minmax(0, 1fr); gap: .3em 1.4em;
    align-items: baseline; margin: .6em 0; font-size: 14px }
dd { margin: 0 }
.notice { padding: .4em .8em; border-radius: 4px; background: #e0a00022; font-size: 14px; flex-basis: 100% }
.witness { margin: .9em 0; padding-left: 14px; border-left: 3px solid }
.witness dd { color: var(--ink) }
.witness dl { margin: .2em 0 }
.figures { display: flex; flex-wrap: wrap; gap: 0 24px }
figure { flex: 0 1 480px; min-width: 0; margin: .8em 0 }
figure.own { flex-basis: 100% }
figure img { display: block; max-width: 100%; margin: auto; background: #fff; border-radius: 4px }
figcaption { font-size: 12.5px }
figcaption .item { margin-right: 1em; color: var(--ink) }
.key { display: inline-block; width: 14px; height: 4px; margin: 0 .4em 2px 0; box-shadow: 0 0 0 1px #fff }
@media (prefers-color-scheme: dark) {
  :root { --paper: #1b1f25; --desk: #12151a; --ink: #e2e5e9 }
  .rvtheory { --good: #57c785; --bad: #ff8177; --open: #e3b341; --known: #79b0f7; --dim: #9aa3ae }
}
@media screen and (max-width: 700px) {
  main { padding: 10px 8px 40px }
  header, .card { padding: 12px }
  h1 { font-size: 26px }
  dl { display: block }
  dt { margin-top: .5em; font-size: 12.5px }
  .formal { padding: .4em }
  .rvtheory .formal math { font-size: 14px }
  .verdicts, .verdicts tbody { display: block }
  .verdicts thead, .verdicts td:empty, .rvtheory .verdicts .meter { display: none }
  .verdicts tr { display: flex; flex-wrap: wrap; gap: 0 .9em; padding: .3em 0 }
  .rvtheory .verdicts th, .rvtheory .verdicts td { padding: 0; text-align: left; white-space: normal }
  .rvtheory .verdicts th { flex: 1 0 100%; font-weight: 600 }
  td.number::before { content: attr(data-label) " "; color: var(--dim) }
}
@media print {
  body { background: none }
  nav { display: none }
  figure, .witness, .verdicts tbody { break-inside: avoid }
}
"""
