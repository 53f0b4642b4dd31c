import re

import numpy as np
import pytest
import statsmodels.api as sm
from scipy import optimize
from sklearn.linear_model import HuberRegressor, LinearRegression, LogisticRegression, Ridge

import rvtheory as rv
from rvtheory.algorithms import glm
from rvtheory.properties.gonen.invariance import invariance

ALONE = invariance.restate(name="alone", steps=[])


def verdict(learner, **settings):
    (result,) = rv.run(ALONE, impl={"learner": learner}, settings=settings, trials=6, store=None)
    return result.verdict


def weights(x, y, penalty=0):
    return np.linalg.solve(x.T @ x + penalty * np.eye(x.shape[1]), x.T @ y)


def forms(penalty):
    def centred(x, y):
        w = weights(x - x.mean(axis=0), y - y.mean(), penalty)
        return w, y.mean() - x.mean(axis=0) @ w

    def overwrites(x, y):
        x *= 2
        return 2 * weights(x, y, penalty)

    class Plain:
        def fit(self, x, y):
            self.w = weights(x, y, penalty)

        def predict(self, x):
            return x @ self.w

    return {
        "weights": lambda x, y: weights(x, y, penalty),
        "column": lambda x, y: weights(x, y[:, None], penalty),
        "list": lambda x, y: weights(x, y, penalty).tolist(),
        "pair": centred,
        "intercept-first": lambda x, y: weights(np.c_[np.ones(len(y)), x], y, penalty),
        "intercept-last": lambda x, y: weights(np.c_[x, np.ones(len(y))], y, penalty),
        "predictor": lambda x, y: lambda rows: rows @ weights(x, y, penalty),
        "overwrites": overwrites,
        "random": lambda x, y, rng: weights(x, y + rng.normal(size=len(y)), penalty),
        "class": Plain,
        "instance": Plain(),
    }


@pytest.mark.parametrize("form", forms(0))
def test_least_squares_is_supported_in_every_form(form):
    assert verdict(forms(0)[form]) == rv.Verdict.SUPPORTED


@pytest.mark.parametrize("form", ["intercept-first", "class"])
def test_a_small_penalty_is_refuted(form):
    assert verdict(forms(1e-3)[form]) == rv.Verdict.REFUTED


def test_scikit_learn():
    assert verdict(LinearRegression) == rv.Verdict.SUPPORTED
    assert verdict(lambda x, y: LinearRegression(fit_intercept=False).fit(x, y)) == rv.Verdict.SUPPORTED
    assert verdict(LogisticRegression(C=np.inf, solver="newton-cholesky", tol=1e-10)) == rv.Verdict.SUPPORTED


@pytest.mark.nightly
@pytest.mark.parametrize("learner", [Ridge, LogisticRegression])
def test_scikit_learns_penalised_models_are_refuted(learner):
    assert verdict(learner) == rv.Verdict.REFUTED


def test_a_learner_that_names_the_domain_is_handed_it():
    seen = []

    def constrained(x, y, loss, domain):
        seen.append((loss, domain))
        return glm.erm(x, y, loss=loss, domain=domain)

    assert verdict(constrained, loss="logistic") == rv.Verdict.SUPPORTED
    assert all(loss == glm.LOGISTIC and isinstance(domain, glm.Domain) for loss, domain in seen)


@pytest.mark.parametrize("answer", [None, "weights", np.zeros(9), 1.0])
def test_an_answer_that_is_no_model_is_bad_usage(answer):
    with pytest.raises(rv.UsageError, match="the learner returned"):
        verdict(lambda x, y: answer)


def test_predictions_that_are_not_numbers_refute():
    assert verdict(lambda x, y: lambda rows: [np.nan] * len(rows)) == rv.Verdict.REFUTED


def refuted(learner):
    results = rv.run(
        "gonen.invariance.predictions", "gonen.erm.learner", impl={"learner": learner}, store=None
    )
    return {result.claim for result in results if result.verdict != rv.Verdict.SUPPORTED}


def test_the_premise_and_the_definition_are_told_apart():
    assert refuted(LinearRegression) == refuted(weights) == set()
    assert refuted(lambda x, y: weights(x, np.clip(y, -1, 1))) == {"gonen.erm.learner"}
    assert refuted(Ridge) == {"gonen.erm.learner", "gonen.invariance.predictions"}


@pytest.mark.parametrize("prepend", [True, False])
def test_statsmodels_with_a_constant_column(prepend):
    assert verdict(lambda x, y: sm.OLS(y, sm.add_constant(x, prepend)).fit()) == rv.Verdict.SUPPORTED


def test_a_model_that_wants_other_columns_is_bad_usage_with_the_remedy():
    with pytest.raises(rv.UsageError, match="return a function from such rows"):
        verdict(lambda x, y: LinearRegression().fit(np.c_[np.ones(len(y)), x], y))


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
@pytest.mark.parametrize("learner", [LogisticRegression(C=np.inf), HuberRegressor(alpha=0)])
def test_a_solver_that_states_its_tolerance_is_not_blamed_for_it(learner):
    assert verdict(learner) == rv.Verdict.SUPPORTED


def test_another_solver_is_told_which_accuracy_would_do():
    def stops_early(x, y):
        def risk(w):
            return np.mean((x @ w - y) ** 2) / 2, x.T @ (x @ w - y) / len(y)

        return optimize.minimize(risk, np.zeros(x.shape[1]), jac=True, method="L-BFGS-B").x

    (result,) = rv.run(ALONE, impl={"learner": stops_early}, store=None)
    [advised] = re.findall(r"--set accuracy=(\S+)", result.detail)
    assert verdict(stops_early, accuracy=float(advised)) == rv.Verdict.SUPPORTED
    assert verdict(Ridge, accuracy=float(advised)) == rv.Verdict.REFUTED
