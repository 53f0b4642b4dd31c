"""What a run comes to, in sentences: what went wrong, what differs, and what a pass is worth."""

from collections.abc import Iterator, Sequence

from rvtheory._base.text import printable
from rvtheory._model.result import Result, Results, Verdict, by_claim, claim_status
from rvtheory._views import derivations
from rvtheory._views.wording import descendants, proof_tree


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
    for name, own in by_claim(results).items() if results._run.impl else ():
        first = _first_refuted(own)
        if (
            first
            and first.holds
            and first.category == "theorem"
            and first.values.keys() & {"bound", "allowed"}
        ):
            yield f"{name}: the bound broke for this code"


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
    for role, fates in (results._run.mistakes or {}).items():
        caught, differ, missed = (fates[fate] for fate in ("caught", "differ", "missed"))
        total = len(caught) + len(differ) + len(missed)
        line = f"As they stand, these checks catch {len(caught)} of {total} known mistakes in {role}."
        line += f" They would show as a difference, and pass: {'; '.join(differ)}." if differ else ""
        yield line + (f" They would also have passed: {'; '.join(missed)}." if missed else "")
