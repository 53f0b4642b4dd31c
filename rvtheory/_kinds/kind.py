"""What a kind of claim is. A new kind is one file: a subclass of `Kind`, and its decorator.

A claim's function is given, by name, whatever it asks for among the instance's parameters and derived
values, the symbols of `where`, the subjects, and the names in `_model.names`.
"""

import inspect
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import wraps
from typing import Any, ClassVar, ParamSpec

import sympy as sp

from rvtheory._base.errors import UsageError
from rvtheory._base.slips_in_keywords import assumed_symbols, refuse_slips
from rvtheory._model.case import Case
from rvtheory._model.claim import KINDS, Claim, check_keywords
from rvtheory._model.instance import Instance
from rvtheory._model.result import Result
from rvtheory._sampling.measure import Floats
from rvtheory._sampling.trials import Trial
from rvtheory._workers.bench import Bench

P = ParamSpec("P")
Decorator = Callable[[Callable[..., Any]], Claim]

SHARED = (
    *("name", "statement", "category", "source", "note", "assumptions", "where", "quantity", "constant"),
    *("subjects", "instances", "steps", "holds", "from_table", "figure", "measures"),
)


class Kind:
    """All that differs from one kind of claim to another. A subclass with a `name` registers itself."""

    name: ClassVar[str]
    on_domain = False  # its assumptions describe a domain to cover, so it needs no instance to meet them
    draws_strategies = False  # its instances may hold Hypothesis strategies
    in_gate = True  # it runs without being named
    kills_mutants = True  # it is about code, so a true claim must catch some mistake

    def __init_subclass__(cls) -> None:
        if "name" in vars(cls):
            KINDS[cls.name] = cls()

    @classmethod
    def decorator(cls, shared: Mapping[str, Any], **own: Any) -> Decorator:
        """Makes claims of this kind, from the keywords that all kinds take and from its `own`."""
        check_keywords(shared, [*SHARED, *own])
        return lambda function: Claim(cls.name, function, **own, **shared)

    def instances(self, claim: Claim) -> Sequence[Instance]:
        """The claim's instances, with whatever its other keywords add to them."""
        return claim.instances

    def check(self, case: Case, bench: Bench) -> list[Result]:
        """The verdicts on a case that meets its assumptions. Raise Failed for an outright failure."""
        raise NotImplementedError

    def method(self, case: Case) -> str:
        """The method to name in a result that was reached without `check`."""
        return "exact"

    def statements(self, claim: Claim) -> dict[str, Any]:
        """What is checked, as sympy relations to show. One that stands alone has the label ""."""
        return {} if claim.bound is None else {"": sp.Le(claim.quantity, claim.bound, evaluate=False)}

    def why_vacuous(self, case: Case) -> str | None:
        """Why no outcome could break the claim here, if none could."""
        return None

    def power(self, case: Case) -> str:
        """What size of violation the check would detect."""
        return ""

    def trial(self, case: Case) -> Trial | None:
        """The trial that the check repeats, if it samples. Cases with the same trial share its runs."""
        return None

    def first_trial(self, case: Case) -> tuple[Case, Trial] | None:
        """A trial on which to try the claim's code before the check, and the case that it is of."""
        return None if (trial := self.trial(case)) is None else (case, trial)

    def score(self, case: Case, quantity: Floats, bound: Floats, mass: Floats) -> float:
        """For a search: how near outcomes of this `mass` come to breaking the claim. Above 1 they do."""
        raise NotImplementedError


def kind_of(claim: Claim) -> Kind:
    kind: Kind = claim._kind
    return kind


def keywords_only(make: Callable[P, Decorator]) -> Callable[P, Decorator]:
    """Explain the mistake of a decorator that is used without its parentheses."""

    @wraps(make)
    def checked(*args: P.args, **keywords: P.kwargs) -> Decorator:
        if args:
            raise UsageError(f"write @{make.__name__}(...) with parentheses, and name each argument in them")
        caller = getattr(inspect.currentframe(), "f_back", None)
        refuse_slips(caller, keywords.get("where"))
        decorate, assumed = make(*args, **keywords), assumed_symbols(caller)
        return (
            (lambda function: replace(decorate(function), _assumed=sp.Tuple(*assumed)))
            if assumed
            else decorate
        )

    return checked
