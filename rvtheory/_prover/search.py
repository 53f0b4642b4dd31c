"""The search for a proof: moves are tried to an ever greater depth, and samples prune the false ones.

It applies the checker's own rules, so a move can be wrong but a finished proof cannot. Its effort is a count
of steps, so the outcome does not depend on the machine.
"""

import itertools
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

from rvtheory._certificates.algebra import expand
from rvtheory._certificates.context import Context
from rvtheory._certificates.rules import RULES
from rvtheory._certificates.tasks import Task
from rvtheory._certificates.terms import SIGNS, Fact, Rejected, Term, Undecided, write_fact, write_term
from rvtheory._prover import algebraic, analytic
from rvtheory._prover.line import Line
from rvtheory._prover.linear import linear_combination
from rvtheory._prover.moves import PAUSE, moves_for
from rvtheory._prover.plans import Move, Plan, Scene, Steps, guarded, keeping
from rvtheory._prover.prepare import preparations
from rvtheory._prover.samples import Sample, draw, fails, meets

BUDGET, MAX_DEPTH, MAX_NESTING, SAMPLES = 4000, 9, 70, 32
Key = tuple[tuple[Fact, ...], Fact]


class _Spent(Exception):
    """The steps allowed have been used."""


class Search:
    """suspects: samples at which a goal on the way failed. stuck: what was left of the statement."""

    def __init__(self, budget: int) -> None:
        self.left = budget
        self.suspects: list[Sample] = []
        self.stuck: Task | None = None
        self._samples: dict[tuple[Fact, ...], list[Sample]] = {}
        self._looked: dict[Key, Scene | Steps | None] = {}
        self._failed: dict[Key, int] = {}
        self._moves: dict[Key, Iterator[Move]] = {}
        self._visited: set[Key] = set()
        self._open: list[Key] = []
        self._nesting = self._guessing = 0

    def prove(self, task: Task) -> Steps | None:
        self.stuck = None
        return self.within(self.left, lambda: self.deepen(task, MAX_DEPTH))

    def within(self, steps: int, attempt: Callable[[], Steps | None]) -> Steps | None:
        """Make the attempt with at most this many of the steps that are left."""
        kept = max(self.left - steps, 0)
        self.left -= kept
        try:
            return attempt()
        except _Spent:
            return None
        finally:
            self.left = max(self.left, 0) + kept

    def _spend(self, steps: int) -> None:
        self.left -= steps
        if self.left < 0:
            raise _Spent

    def deepen(self, task: Task, most: int) -> Steps | None:
        return next(filter(None, (self.solve(task, depth) for depth in range(most + 1))), None)

    def _aside(self, attempt: Callable[[], Steps | None]) -> Steps | None:
        """An attempt whose goals are not what remains of the statement if they fail."""
        self._guessing += 1
        try:
            return attempt()
        finally:
            self._guessing -= 1

    def samples(self, context: Context) -> list[Sample]:
        facts = context.facts
        if facts not in self._samples:
            for cut in range(1, min(len(facts), 5)):  # lemmas leave the samples as they were
                earlier = self._samples.get(facts[:-cut])
                if earlier and all(meets(fact, sample) for fact in facts[-cut:] for sample in earlier):
                    return self._samples.setdefault(facts, earlier)
            self._samples[facts] = list(draw(facts, SAMPLES))
            misses = 1 + 2 * (len(self._samples[facts]) < SAMPLES)
            self._spend(misses * (1 + sum(len(fact.term.key) for fact in facts) // 80))
        return self._samples[facts]

    def look(self, task: Task) -> Scene | Steps | None:
        """Its proof if it is evident or already found, None if a sample shows it false, or else its scene."""
        key = (task.context.facts, task.goal)
        if key not in self._looked:
            self._spend(1 + len(task.goal.term.key) // 150)
            if task.context.evident(task.goal):
                self._looked[key] = [("evident",)]
            elif task.goal.relation not in SIGNS or len(expand(task.goal.term)) > 400:
                self._looked[key] = None
            else:
                samples = self.samples(task.context)
                failure = next((sample for sample in samples if fails(task.goal, sample)), None)
                self.suspects += [] if failure is None else [failure]
                self._looked[key] = Scene(task, samples) if failure is None else None
        return self._looked[key]

    def follow(self, plan: Plan, task: Task, depth: int, carried: int | None = None) -> Steps | None:
        """Apply the plan and settle what it leaves.

        The result is [] if the rule does not apply, or if a task before the last `carried` ones fails.
        """
        if self._nesting > MAX_NESTING:
            return None
        self._nesting += 1
        try:
            tasks = RULES[plan.rule][0](*task, *_arguments(plan))
            thens = [*[None] * len(tasks), *plan.then][len(plan.then) :]
            sides = len(tasks) - carried if carried else 0
            proof: Steps = [(plan.rule, *plan.args)]
            for j, (left, then) in enumerate(zip(tasks, thens, strict=True)):
                if then is None and j < len(tasks) - 1 and self.look(left) is None:
                    return [] if j < sides else None
            for j, (left, then) in enumerate(zip(tasks, thens, strict=True)):
                if then is None:
                    steps = (
                        self._aside(partial(self.deepen, left, 3)) if j < sides else self.solve(left, depth)
                    )
                elif not isinstance(then, Plan):
                    steps = then(left)
                elif plan.rule == "cases" and then.rule != "absurd" and not self.samples(left.context):
                    steps = self._absurd(left, depth) or self.follow(then, left, depth, carried and 1)
                else:
                    steps = self.follow(then, left, depth, carried and 1)
                if not steps:
                    return [] if j < sides or (steps == [] and carried == 1) else None
                proof += steps
            return proof
        except (Rejected, Undecided):
            self._spend(1)
            return []
        finally:
            self._nesting -= 1

    def solve(self, task: Task, depth: int) -> Steps | None:
        key = (task.context.facts, task.goal)
        scene = self.look(task)
        if not isinstance(scene, Scene):
            return scene
        if self._failed.get(key, -1) >= depth or key in self._open:
            return None
        self._spend(1)
        self._open.append(key)
        try:
            proof = self._settle(scene, key, depth)
        finally:
            self._open.pop()
        if proof:
            self._looked[key] = proof
        else:
            self._failed[key] = depth
        return proof or None

    def _settle(self, scene: Scene, key: Key, depth: int) -> Steps | None:
        task = scene.task
        if not scene.samples and (proof := self._absurd(task, depth)):
            return proof
        for plan, carried in preparations(scene):
            if (proof := self.follow(plan, task, depth, carried)) != []:
                return proof
        if not self._guessing:
            self.stuck = task
        if key not in self._visited and scene.relation in (">", ">="):
            self._visited.add(key)
            self._spend(3 + len(task.context.facts))
            if proof := self._aside(partial(self._directly, scene)):
                return proof
        return self._aside(partial(self._guess, scene, key, depth))

    def _guess(self, scene: Scene, key: Key, depth: int) -> Steps | None:
        self._moves[key], moves = itertools.tee(self._moves.get(key) or moves_for(scene))
        for cost, plan in moves:
            self._spend((cost <= depth) + scene.work // 500)
            scene.work %= 500
            if plan is PAUSE and cost > depth:
                break
            if plan is not PAUSE and cost <= depth and (proof := self.follow(plan, scene.task, depth - cost)):
                return proof
        return None

    def _absurd(self, task: Task, depth: int) -> Steps | None:
        """No sample was found, so show some fact to be false given the others, which do have samples."""
        doubtful = [fact for fact in reversed(task.context.facts) if fact.relation in SIGNS]
        doubtful.sort(key=lambda fact: (bool(fact.term.names), -fact.term.depth))
        for fact in doubtful[:8]:
            others = Context(other for other in task.context.facts if other != fact)
            alone = fact.term.op == "number" and not meets(fact, Sample(0))  # false whatever the others say
            promising = alone or self.samples(others)
            if promising and (proof := self.follow(Plan("absurd", (fact,)), task, depth)):
                return proof
        return None

    def _directly(self, scene: Scene) -> Steps | None:
        """What is tried once, at any depth: linear combinations, and the method for one variable."""
        for _, plan in guarded(linear_combination(scene)):
            if proof := self.follow(plan, scene.task, 0):
                return proof
        if not _on_a_line(scene):
            return None
        plans = [plan for cost, plan in guarded(analytic.logarithms(scene)) if cost == 0]
        if all(node.op in ("var", "add", "mul", "pow") for node in scene.nodes):
            plans += [
                plan for cost, plan in guarded(algebraic.roots(scene)) if cost == 0 and plan.args[2] == "2"
            ]
        for plan in plans[:1]:
            if proof := self.follow(plan, scene.task, 0):
                return proof
        (x,) = scene.variables

        def own(fact: Fact) -> bool:
            return fact.term.names == {x.name} and fact.relation in SIGNS and analytic.is_smooth(fact.term, x)

        line = Line(self, x)
        alone = keeping(scene.context, own, line)
        if not alone.args[0] or self.look(RULES["forget"][0](*scene.task, *alone.args)[0]) is None:
            tied = any(len(fact.term.names) > 1 for fact in scene.facts)
            return None if tied else self.within(600, lambda: line(scene.task))
        return self.within(600, lambda: self.follow(alone, scene.task, 0))


def _arguments(plan: Plan) -> tuple[Any, ...]:
    if plan.rule == "split":
        whole, parts, powers, relation = plan.args
        return whole, parts, [power.value for power in powers], relation
    return plan.args


def _on_a_line(scene: Scene) -> bool:
    if len(scene.term.names) != 1 or len(scene.variables) != 1:
        return False
    (x,) = scene.variables
    return analytic.is_smooth(scene.term, x)


def written(data: Any) -> Any:
    """Steps as plain JSON data."""
    if isinstance(data, Term | Fact):
        return write_term(data) if isinstance(data, Term) else write_fact(data)
    return [written(item) for item in data] if isinstance(data, list | tuple) else data
