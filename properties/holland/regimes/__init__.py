"""Each of Holland's functions with its definition, for the shared regimes and the general laws."""

from rvtheory.properties.general_laws import claims
from rvtheory.properties.holland.regimes import baselines, descent, estimators, parts

FUNCTIONS = [*parts.FUNCTIONS, *estimators.FUNCTIONS, *descent.FUNCTIONS, *baselines.FUNCTIONS]
CLAIMS = claims("holland", FUNCTIONS)
