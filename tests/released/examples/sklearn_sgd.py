"""scikit-learn's averaged SGDRegressor, as it is, as the learner in Holland's Lemma 2.

The lemma takes any learner with a known error ε, and this instance's ε is that of one pass of averaged SGD.
That ε is proved for steps projected onto the domain. SGDRegressor does not project, so here ε is assumed;
the claim does check that every candidate ends in the domain. For Lemma 2 with the steps of its proof, run
`python -m rvtheory.check lemma2 --impl sgd=examples/sklearn_sgd.py:averaged_sgd`.
"""

import numpy as np
from sklearn.linear_model import SGDRegressor

import rvtheory as rv


def averaged_sgd(z: np.ndarray, *, w0: np.ndarray, step: float) -> np.ndarray:
    """The role `sgd`: rows are (features..., label), and only the keywords named here are passed."""
    plain = {"penalty": None, "fit_intercept": False, "shuffle": False, "max_iter": 1, "tol": None}
    model = SGDRegressor(average=True, learning_rate="constant", eta0=step, **plain)
    return model.fit(z[:, :-1], z[:, -1], coef_init=w0).coef_


# The underscore keeps the original out of this file's claims.
_lemma2 = rv.claims("holland.lemma2")[0]

boosted = _lemma2.restate(
    name="sklearn-sgd",
    subjects={**_lemma2.subjects, "sgd": averaged_sgd},
    instances=[instance for instance in _lemma2.instances if instance.name == "least-squares"],
    steps=(),
)

mutant = rv.Mutant(
    "a step 1000 times too small", claims=["sklearn-sgd"], edit=(averaged_sgd, "=step", "=step / 1000")
)
