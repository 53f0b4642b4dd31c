"""How far each of a law's constants may be from the number that was meant."""

from fractions import Fraction
from typing import Any, NamedTuple

import sympy as sp

from rvtheory._base import formula
from rvtheory._model import laws, names


class Error(NamedTuple):
    """Both are shares of the constant."""

    forgiven: sp.Rational  # in an assumption that is not strict
    doubted: float  # a proof must still hold if it moves this far


LAST_DIGITS = Error(sp.Rational(2, 10**15), 0)
OF_ROUNDED_ATOMS = Error(LAST_DIGITS.forgiven, 1e-12)
SUMMED = Error(sp.Rational(5, 10**12), 1e-12)
INTEGRATED = Error(sp.Rational(25, 10**11), 1e-8)  # scipy finds some moments by quadrature

# The mean and the variance of these are ratios of polynomials in the parameters, so one that comes out as
# a simple number is that number. Of another family it may only be close: truncexpon(40) has a mean below 1.
RATIONAL = {
    *("norm", "normal", "multivariate_normal", "uniform", "expon", "laplace", "gamma", "erlang", "chi2"),
    *("beta", "betaprime", "dirichlet", "arcsine", "triang", "trapezoid", "semicircular", "powerlaw"),
    *("t", "f", "pareto", "lomax", "genpareto", "invgamma", "invgauss", "wald", "irwinhall", "ncx2"),
    *("bernoulli", "binom", "binomial", "randint", "geom", "nbinom", "poisson", "skellam", "multinomial"),
    *("betabinom", "hypergeom", "nhypergeom"),
}
# The probabilities of these come from logarithms of gamma functions, and may be off by the share below.
FROM_LOGARITHMS = {"betabinom", "hypergeom", "nhypergeom", "nchypergeom_fisher", "nchypergeom_wallenius"}
OF_A_WEIGHT = 1e-10


def errors(law: Any) -> dict[str, Error]:
    """By the constant's name. Those that are exact, or that the user has stated, are left out."""
    if family := laws.family(law):
        known = laws.constants(law)
        return {
            name: LAST_DIGITS if _is_as_meant(family, name, known) else INTEGRATED
            for name in known.keys() & {*names.LAW_CONSTANTS}
        }
    if not isinstance(law, laws.Finite):
        return {}
    numbers = [*law.atoms.flat[: laws.MOST_EXACT_ATOMS], *law._given[: laws.MOST_EXACT_ATOMS]]
    found = {}
    if any(float(f"{number:.15g}") != number for number in numbers):
        found = dict.fromkeys(("low", "high"), LAST_DIGITS) | dict.fromkeys(names.MOMENTS, OF_ROUNDED_ATOMS)
    return found | dict.fromkeys(names.MOMENTS if law._in_doubles else (), SUMMED)


def _is_as_meant(family: str, name: str, known: dict[str, Any]) -> bool:
    reading = formula.read(known["variance" if name == "sigma" else name])
    if not isinstance(reading, Fraction):
        return True  # an infinity, or a row
    short = len(str(reading.numerator).strip("-0")) <= 11
    return short and (family in RATIONAL or name not in names.MOMENTS)


def of_a_weight(law: Any) -> float:
    """The share by which a finite law's probabilities may be off, beyond their last digits."""
    return OF_A_WEIGHT if isinstance(law, laws.Finite) and laws.family(law) in FROM_LOGARITHMS else 0
