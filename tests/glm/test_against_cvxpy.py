import numpy as np
import pytest

from rvtheory.algorithms import glm

cp = pytest.importorskip("cvxpy")

# The peer sometimes stops just short of the gap asked of it; the comparison of weights is the judge.
pytestmark = pytest.mark.filterwarnings("ignore:Solution may be inaccurate")


def convex_solver(x, y, loss, domain):
    """The minimiser, and among minimisers the shortest, by two convex programs."""
    w = cp.Variable(x.shape[1])
    risk = (
        cp.sum_squares(x @ w - y) / 2 if loss == glm.SQUARE else cp.sum(cp.logistic(-cp.multiply(y, x @ w)))
    )
    norm = "inf" if isinstance(domain, glm.Polytope) else 2
    inside = [] if domain is None else [cp.norm(domain.rows @ w, norm) <= domain.bound]
    cp.Problem(cp.Minimize(risk), inside).solve(solver="CLARABEL", tol_gap_abs=1e-9, tol_gap_rel=1e-9)
    if np.linalg.matrix_rank(x) < x.shape[1]:
        inside = [cp.norm(domain.rows @ w, norm) <= domain.bound + 1e-8]
        cp.Problem(cp.Minimize(cp.sum_squares(domain.rows @ w)), [*inside, x @ w == x @ w.value]).solve(
            "CLARABEL"
        )
    return w.value


DOMAINS = {
    "free": lambda x, rng: None,
    "ball": lambda x, rng: glm.Ellipsoid(np.eye(x.shape[1]), 0.2),
    "ellipsoid": lambda x, rng: glm.Ellipsoid(rng.normal(size=(9, x.shape[1])), 0.5),
    "box": lambda x, rng: glm.Polytope(np.eye(x.shape[1]), 0.15),
    "rows": lambda x, rng: glm.Polytope(x, 0.5),
    "polytope": lambda x, rng: glm.Polytope(rng.normal(size=(12, x.shape[1])), 0.3),
}


def agree(x, y, loss, domain):
    fits = glm.leave_one_out(x, y, loss=loss, domain=domain)
    if domain is not None:
        norm = np.inf if isinstance(domain, glm.Polytope) else 2
        assert np.linalg.norm(domain.rows @ fits.w, norm) == pytest.approx(domain.bound), (
            "no constraint is active"
        )
    # An interior-point solver's weights are good to about the square root of its gap.
    np.testing.assert_allclose(fits.w, convex_solver(x, y, loss, domain), atol=1e-4)
    for i in (0, *np.argsort(fits.terms)[-2:]):
        kept = np.arange(len(y)) != i
        np.testing.assert_allclose(fits.without[i], convex_solver(x[kept], y[kept], loss, domain), atol=1e-4)


@pytest.mark.parametrize("seed", range(2))
@pytest.mark.parametrize("loss", [glm.SQUARE, glm.LOGISTIC], ids=lambda loss: loss.name)
@pytest.mark.parametrize("shape", DOMAINS)
def test_active_constraints(shape, loss, seed):
    rng = np.random.default_rng(seed)
    x = rng.normal(size=(40, 4))
    y = np.sign(x.sum(axis=1) + 3 * rng.normal(size=40))
    agree(x, y, loss, DOMAINS[shape](x, rng))


@pytest.mark.parametrize("loss", [glm.SQUARE, glm.LOGISTIC], ids=lambda loss: loss.name)
@pytest.mark.parametrize("shape", ["ball", "ellipsoid", "box", "polytope"])
@pytest.mark.parametrize("flaw", ["collinear", "leverage-one", "wide"])
def test_lost_rank(flaw, shape, loss):
    rng = np.random.default_rng(0)
    x = rng.normal(size=(3, 5) if flaw == "wide" else (20, 4))
    if flaw != "wide":
        x[:, -1] = x[:, 0] - x[:, 1] if flaw == "collinear" else np.eye(20)[0]
    agree(x, np.sign(x.sum(axis=1)), loss, DOMAINS[shape](x, rng))
