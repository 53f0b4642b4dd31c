"""The rules of probability. The first line of each docstring is printed as the rule's statement."""

from dataclasses import replace
from typing import Any

from rvtheory._certificates.kernel.algebra import ZERO, Quantity, Refused, apply, named, substitute, total
from rvtheory._certificates.kernel.context import Context
from rvtheory._certificates.kernel.declarations import check_sort
from rvtheory._certificates.kernel.facts import Fact, common_draws
from rvtheory._certificates.kernel.theory import ALL, EVERYTHING, Draws, Symbol


def _mean(context: Context, fact: Fact) -> Draws:
    if fact.mean is None:
        raise Refused(f"this needs a fact about a mean, and {fact.relation} is not one")
    context.use(fact)
    return fact.mean


def _full_mean(context: Context, fact: Fact) -> Quantity:
    if fact.events or fact.mean not in (None, EVERYTHING):
        raise Refused(f"{fact.relation} must hold surely, or in the mean over every draw; see tower()")
    return context.use(fact).term


def _without_mean(context: Context, fact: Fact) -> Fact:
    if fact.mean:
        raise Refused(f"{fact.relation} holds only in the mean; see markov()")
    return context.use(fact)


def _level(context: Context, written: Any) -> Quantity:
    probability = context.number(written)
    context.require(probability, ">", "a probability")
    return probability


def _one_by_one(context: Context, term: Quantity, over: Draws, index: str) -> Draws:
    """Show that `over` is draw number `index` of a sequence, and `term` reads no later one: the sequence."""
    here = ("at", named(index))
    if here not in over.axes:
        raise Refused(f"the mean must be over the one draw at {index}")
    axis = over.axes.index(here)
    for read in context.theory.reads(term):
        if read.source == over.source:
            how, place = read.axes[axis]
            ahead = (place - named(index)).constant
            if ahead is None or how not in ("at", "before") or ahead > (how == "before"):
                raise Refused(f"{term} may depend on draws of {over.source} that come after {index}")
    return Draws(over.source, (*over.axes[:axis], ALL, *over.axes[axis + 1 :]))


def tower(context: Context, fact: Fact, finite: Fact) -> Fact:
    """Tower: if X ≥ 0 in the mean over some draws, then E X ≥ 0, given a finite bound on E X or on E(−X)."""
    _mean(context, fact)
    bound = _full_mean(context, finite)
    if context.theory.is_random(bound + fact.term) and context.theory.is_random(bound - fact.term):
        raise Refused(
            f"the mean of {fact.term} may not exist: {finite.relation} does not bound it by a number"
        )
    return Fact(fact.term, ">=", context.when, mean=EVERYTHING)


def orthogonal(context: Context, centred: Fact, second: Fact, *, index: str) -> Fact:
    """Orthogonality: if each Dₜ has mean 0 given the draws before it, and E Dₜ² ≤ vₜ, then E(ΣDₜ)² ≤ Σvₜ."""
    count, step = context.theory.count(index), centred.term
    sequence = _one_by_one(context, step, _mean(context, centred), index)
    context.bind(index, Fact(ZERO, mean=sequence))
    if centred.sign != "=":
        raise Refused("each step must have a mean of exactly 0")
    variance = context.not_random(_full_mean(context, second) + step * step, "the bound on a step's square")
    term = total(variance, index, count) - total(step, index, count) ** 2
    return context.bind(index, Fact(term, ">=", context.when, mean=EVERYTHING))


def markov(context: Context, fact: Fact, nonnegative: Fact, *, probability: Any) -> Fact:
    """Markov: if X ≥ 0 and E X ≤ b, then X ≤ b/p except with probability p."""
    over, x, level = _mean(context, fact), context.sure(nonnegative).term, _level(context, probability)
    term = context.not_random(fact.term + x, "the bound on the mean", over) * apply("inv", level) - x
    return Fact(term, ">=", context.when, context.event(level, over, term.names))


def chernoff(context: Context, fact: Fact, *, exponent: Any, index: str, probability: Any) -> Fact:
    """Chernoff: if E exp Yᵢ ≤ Bᵢ given the past, then ΣYᵢ < Σ ln Bᵢ + ln(1/p) except with probability p."""
    count, y, level = context.theory.count(index), context.number(exponent), _level(context, probability)
    sequence = _one_by_one(context, y, _mean(context, fact), index)
    moment = context.not_random(fact.term + apply("exp", y), "the bound on E exp(exponent)", sequence)
    context.require(moment, ">", "the bound on E exp(exponent)")
    term = total(apply("log", moment) - y, index, count) - apply("log", level)
    return context.bind(index, Fact(term, ">", context.when, context.event(level, sequence, term.names)))


def allow(context: Context, fact: Fact, *, probability: Any) -> Fact:
    """Weakening: what fails with probability at most p does so with probability at most q ≥ p."""
    level = context.number(probability)
    context.require(level - _without_mean(context, fact).probability, ">=", "the larger probability")
    names = frozenset[str]().union(*(event.variables for event in fact.events))
    return replace(fact, when=context.when, events=context.event(level, common_draws(fact.events), names))


def union(context: Context, fact: Fact, *, index: str) -> Fact:
    """Union bound: what fails with probability pⱼ at each j holds at all j, except with probability Σpⱼ."""
    probability = total(_without_mean(context, fact).probability, index, context.theory.count(index))
    over = common_draws(fact.events)
    over = Draws(over.source, tuple(ALL if index in axis[1].names else axis for axis in over.axes))
    names = frozenset[str]().union(*(event.variables for event in fact.events)) - {index}
    events = context.event(probability, over, names)
    context.bind(index, Fact(ZERO, events=events))
    return replace(fact, when=context.when, events=events)


def some(context: Context, fact: Fact, *, index: str, name: str) -> Fact:
    """Independence: k independent trials, each failing with probability p, all fail with probability pᵏ.

    The result holds at a new random index, `name`: one at which the fact holds, if there is any.
    """
    theory, count, level = context.theory, context.theory.count(index), fact.probability
    check_sort(context, index)
    if theory.variables(replace(_without_mean(context, fact), when=context.when).names) - {index}:
        raise Refused(f"the fact must have no variable but {index}")
    context.bind(index, Fact(level, when=context.when))
    context.require(level, ">", "the probability of one failure")
    reads, sources = list(theory.reads(fact.term)), []
    for source in sorted({read.source for read in reads}):
        axes = list(zip(*(read.axes for read in reads if read.source == source), strict=True))
        if not any(set(axis) == {("at", named(index))} for axis in axes):
            raise Refused(f"the trials are not independent: different {index} may share draws of {source}")
        sources.append(Draws(source, (ALL,) * len(axes)))
    theory.declare(name, Symbol("witness", index, reads=tuple(sources)))
    events = context.event(apply("exp", count * apply("log", level)), EVERYTHING, frozenset())
    return Fact(substitute(fact.term, {index: named(name)}), fact.sign, context.when, events)


def exchange(context: Context, fact: Fact, nonnegative: Fact, *, index: str, place: Any) -> Fact:
    """Exchangeability: if Xᵢ ≥ 0 is one function of n draws less draw i, then E ΣXᵢ = n·E Xⱼ for any j."""
    theory, count, x = context.theory, context.theory.count(index), context.sure(nonnegative).term

    def visit(quantity: Quantity) -> None:
        for atom in quantity.factors():
            symbol = theory.symbols.get(atom.head)
            if symbol and symbol.reads and symbol.reads[0].axes == (("without", named(index)),):
                if atom.arguments != (named(index),):
                    raise Refused(f"{atom.text} leaves out another draw than {index}")
            elif atom.head == index or (symbol and symbol.reads):
                raise Refused(f"{x} depends on {atom.text}, and not only on the draws without {index}")
            else:
                for argument in atom.arguments:
                    visit(argument)

    visit(x)
    chosen = context.not_random(context.quantity(place), "the index")
    context.member(chosen, index, "the index", {})
    bound = context.not_random(_full_mean(context, fact) + total(x, index, count), "the bound on the sum")
    term = bound - count * substitute(x, {index: chosen})
    return context.bind(index, Fact(term, ">=", context.when, mean=EVERYTHING))
