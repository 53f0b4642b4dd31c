"""Is the code in the role `learner` the paper's ERM?"""

from typing import Any

import numpy as np

import rvtheory as rv
from rvtheory.properties.gonen.definitions.optimality import definition
from rvtheory.properties.gonen.problems import learners
from rvtheory.properties.gonen.problems.samples import Data, erm
from rvtheory.properties.signatures import parameters


@definition(
    name="gonen.erm.learner",
    subjects={"learner": learners.LEARNER},
    instances=[learners.instance("twelve-problems")],
)
def minimises(learner: rv.Subject, chosen: Data) -> None:
    """The learner predicts as ERM does: over `domain` if it names one, else freely, an intercept allowed."""
    for case in learners.fixed_cases():
        problem, _ = learners.both_problems(case, learner, chosen["loss"])
        x, y, loss, got = problem.x, problem.y, problem.loss, learners.predictions(learner, problem)
        readings: list[tuple[Any, Any]] = [(x, None), (np.column_stack([x, np.ones(len(x))]), None)]
        if "domain" in parameters(learner):
            readings = [(x, problem.domain)]
        gap = min(np.abs(got - a @ erm(a, y, loss=loss, domain=domain)).max() for a, domain in readings)
        accuracy = chosen["accuracy"] or learners.own_accuracy(learner, problem)
        # A loss that is good to ACCURACY leaves the predictions good to its square root.
        assert gap <= max(accuracy, learners.ACCURACY**0.5) * np.abs(y).max(), (
            f"objective: it does not minimise the {loss.name} loss; its predictions are up to {gap:.2g} "
            "from the minimiser's"
        )
