"""What a run comes to, in sentences: what went wrong, what differs, and what a pass is worth."""

from collections.abc import Iterator, Sequence

from rvtheory._base.text import printable
from rvtheory._model.result import Result, Results, Verdict, by_claim, claim_status
from rvtheory._views import derivations
from rvtheory._views.wording import Node, descendants, proof_tree


def surprises(results: Results) -> list[str]:
    """A line for each claim that did not end as expected."""
    if results._run.mutants:
        lines = [f"survived: {name}" for name in results._run.survivors or ()]
        return lines + [f"kills no mutant: {name}" for name in results._run.idle or ()]
    if results._run.replay:
        return []
    lines = [line for name, own in by_claim(results).items() if (line := _surprise(results, name, own))]
    return [printable(line) for line in (*lines, *_broken_bounds(results), *_uncovered(results))]


def remarks(results: Results) -> list[str]:
    """What else there is to say of replaced code. None of it fails the run."""
    lines = [
        f"This code differs from the paper's definition ({first.claim}): {first.detail}. "
        "By itself, that fails a run only under --conform."
        for own in results._by_claim.values()
        if own[0].advisory and (first := _first_refuted(own))
    ]
    lines += derivations.coverage(results) if results._run.impl else ()
    if results._run.impl and results.status == 0 and not results._run.replay:
        lines += _worth(results)
    return [printable(line) for line in lines]


def _first_refuted(results: Sequence[Result]) -> Result | None:
    return next((result for result in results if result.verdict == Verdict.REFUTED), None)


def _surprise(results: Results, name: str, own: list[Result]) -> str | None:
    if claim_status(own) == 3 and results.complete:
        return f"{name} is undecided: {', '.join(sorted({result.verdict for result in own}))}"
    if claim_status(own) != 1:
        return None
    if _first_refuted(own) is None:
        return f"{name} is known to be false, but was not refuted"
    return f"{name} is refuted on {', '.join(r.instance for r in own if r.verdict == Verdict.REFUTED)}"


def _broken_bounds(results: Results) -> Iterator[str]:
    """A bound that is a step of another broken one has no line of its own."""
    broken = {}
    for name, own in by_claim(results).items() if results._run.impl else ():
        first = _first_refuted(own)
        if (
            first
            and first.holds
            and first.category == "theorem"
            and first.values.keys() & {"bound", "allowed"}
        ):
            broken[name] = proof_tree(results, name)
    inner = {step for tree in broken.values() for step in descendants(tree)}
    for name in (name for name in broken if name not in inner):
        causes = _first_causes(results, broken[name])
        cause = f", and so did the step {causes[0].claim}: {causes[0].detail}" if causes else ""
        yield f"{name}: the bound broke for this code{cause}"


def _first_causes(results: Results, tree: Node) -> list[Result]:
    """The refuted steps that rest on no other refuted one: premises first, then definitions."""

    def below(node: Node) -> Iterator[Result]:
        for child in node.children:
            first = _first_refuted(results._by_claim.get(child.name, ()))
            yield from list(below(child)) or ([first] if first and not first.advisory else [])

    return sorted(below(tree), key=lambda result: result.category == "definition")


def _uncovered(results: Results) -> Iterator[str]:
    """The premises that failed under a claim that itself held, and the steps that were left open."""
    failed = {name: own for name, own in results._by_claim.items() if claim_status(own) == 1}
    below = {name: descendants(proof_tree(results, name)) for name in by_claim(results)} if failed else {}
    inner = {step for steps in below.values() for step in steps}
    told = {step for name, steps in below.items() if name in failed for step in steps}
    for name, steps in below.items():
        if name in results._claims and results._claims[name].of is not None:
            continue  # a derivation runs no bound, and `derivations.coverage` speaks for it
        broken = [
            first for step in failed if step in steps - told and (first := _first_refuted(failed[step]))
        ]
        if broken and name not in inner and claim_status(results._by_claim[name]) == 0:
            told |= steps
            first = min(broken, key=lambda result: result.category == "definition")
            why = "it is not the paper's procedure" if first.category == "definition" else "a premise fails"
            more = f" (further steps that fail: {len(broken) - 1})" if len(broken) > 1 else ""
            yield (
                f"{name}: the bound held here, but the proof does not cover this code, because {why}: "
                f"{first.claim} is refuted on {first.instance}: {first.detail}{more}"
            )
    for name, own in by_claim(results.steps).items():
        if name not in told and (line := _surprise(results, name, own)):
            yield line


def _worth(results: Results) -> Iterator[str]:
    if passed := sum(
        claim_status(own) == 0 and not own[0].advisory for own in by_claim(results.steps).values()
    ):
        yield f"This code met {passed} step{'s' * (passed > 1)} of the proof, beyond the claims named."
    elif results._run.mistakes is not None and (left := _steps_left_out(results)):
        yield (
            f"{left} step{'s' * (left > 1)} of the proof that this code enters did not run: "
            "--instance runs one instance alone, unless you add --conform."
        )
    for role, fates in (results._run.mistakes or {}).items():
        caught, differ, missed = (
            [name.removeprefix(f"{role}: ") for name in fates[fate]]
            for fate in ("caught", "differ", "missed")
        )
        total = sum(map(len, fates.values()))
        line = f"As they stand, these checks catch {len(caught)} of {total} known mistakes in {role}."
        line += f" They would show as a difference, and pass: {'; '.join(differ)}." if differ else ""
        line += f" They would also have passed: {'; '.join(missed)}." if missed else ""
        if untried := len(fates.get("untried", ())):
            line += (
                f" Of {untried} more it is not known, as options changed a check or it does not apply here."
            )
        yield line


def _steps_left_out(results: Results) -> int:
    """How many steps take a replaced role, where none ran."""
    roles = results._run.impl or {}
    entered = [claim for claim in results._claims.values() if claim.subjects.keys() & roles]
    return 0 if results.steps else sum(claim.name not in results._by_claim for claim in entered)
