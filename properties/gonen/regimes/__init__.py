"""Each function of `glm` with its definition, for the shared regimes and the general laws."""

from rvtheory.properties.general_laws import claims
from rvtheory.properties.gonen.regimes import degenerate, fits, matrices

FUNCTIONS = [*matrices.FUNCTIONS, *fits.FUNCTIONS, *degenerate.FUNCTIONS]
CLAIMS = claims("gonen", FUNCTIONS)
