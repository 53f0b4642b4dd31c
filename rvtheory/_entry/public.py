"""The public names. Each line here adds one to `rvtheory` and its `__all__`."""

from rvtheory._base.errors import Error as Error
from rvtheory._base.errors import UsageError as UsageError
from rvtheory._base.errors import Violation as Violation
from rvtheory._entry.api import claims as claims
from rvtheory._entry.api import run as run
from rvtheory._entry.pytest.api import as_tests as as_tests
from rvtheory._kinds.comparison import comparison as comparison
from rvtheory._kinds.derivation import derivation as derivation
from rvtheory._kinds.expectation import expectation as expectation
from rvtheory._kinds.for_all import for_all as for_all
from rvtheory._kinds.probability import high_probability as high_probability
from rvtheory._kinds.rate import rate as rate
from rvtheory._kinds.symbolic import symbolic as symbolic
from rvtheory._model.any_weights import AnyWeights as AnyWeights
from rvtheory._model.claim import Claim as Claim
from rvtheory._model.grid import grid as grid
from rvtheory._model.instance import Instance as Instance
from rvtheory._model.laws import Finite as Finite
from rvtheory._model.laws import Sampler as Sampler
from rvtheory._model.mutant import Mutant as Mutant
from rvtheory._model.result import Result as Result
from rvtheory._model.result import Results as Results
from rvtheory._model.result import Verdict as Verdict
from rvtheory._model.subject import Subject as Subject
from rvtheory._prover.derivation import Derivation as Derivation
from rvtheory._prover.record import Fact as Fact
from rvtheory._tables.table import Table as Table
from rvtheory._tables.table import read_table as read_table
from rvtheory._views import display as _display

_display.install()
