"""The paper's symbols and expressions, shared so that what is proved is what is checked."""

import sympy as sp

n, c, k, m, delta, delta0 = sp.symbols("n c k m delta delta0")
# sigma bounds the loss's standard deviation (σ_L), sigma_g the gradient's (σ_G).
sigma, sigma_g, smoothness, diameter = sp.symbols("sigma sigma_g smoothness diameter")

# Theorem 1's choice of δ₀ and k, in the form that `where=` takes.
SCHEDULE = {
    delta0: delta / (2 * sp.ceiling(sp.log(1 / delta))),
    k: sp.ceiling(sp.log(1 / delta0)),
}


def radius(points: sp.Expr, level: sp.Expr) -> sp.Expr:
    """Bound (3): how far a validator may be from the risk, on `points` losses at `level`."""
    return c * sigma * sp.sqrt((1 + sp.log(1 / level)) / points)


def sgd_error(steps: sp.Expr) -> sp.Expr:
    """ε(m): the expected excess risk of averaged SGD."""
    return smoothness * diameter**2 / (2 * steps) + diameter * sigma_g / sp.sqrt(steps)


def mistuned_error(steps: sp.Expr, tuned_for: sp.Expr) -> sp.Expr:
    """ε after `steps` steps of the size that suits `tuned_for` of them. It is ε(m) where the two agree."""
    noise = sp.sqrt(tuned_for) / steps + 1 / sp.sqrt(tuned_for)
    return smoothness * diameter**2 / (2 * steps) + diameter * sigma_g * noise / 2


def catoni_points(level: sp.Expr) -> sp.Expr:
    """The sample size from which Algorithm 2 meets bound (3) with c = 2."""
    return 4 * sp.log(2 / level)


THEOREM1 = 2 * c * sigma * sp.sqrt(2 * (1 + sp.log(1 / delta0)) / n) + 3 * (
    k * diameter**2 * smoothness / n + diameter * sigma_g * sp.sqrt(2 * k / n)
)
# Lemma 2 with the SGD bound, before the paper rounds e up to 3; m = ⌊n/2k⌋.
THEOREM1_SHARP = 2 * radius(n / 2, delta0) + sp.E * mistuned_error(m, n / (2 * k))
