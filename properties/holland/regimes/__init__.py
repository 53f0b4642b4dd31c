"""Each of Holland's functions with its definition, for the shared regimes and the general laws."""

from rvtheory.properties.general_laws import claims
from rvtheory.properties.holland.regimes import baselines, descent, estimators, parts, shuffles

FUNCTIONS = [f for module in (parts, estimators, descent, shuffles, baselines) for f in module.FUNCTIONS]
CLAIMS = claims("holland", FUNCTIONS)
