"""Each function of `glm` with its definition, for the shared regimes and the general laws."""

from rvtheory.properties.general_laws import claims
from rvtheory.properties.gonen.regimes import fits, matrices

FUNCTIONS = [*matrices.FUNCTIONS, *fits.FUNCTIONS]
CLAIMS = claims("gonen", FUNCTIONS)
