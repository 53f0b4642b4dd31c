"""Check learning-theory guarantees against running code.

The names load on first use, so that `import rvtheory.algorithms` costs neither sympy nor Hypothesis.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from rvtheory._base.errors import Error, UsageError, Violation
    from rvtheory._entry.api import claims, run
    from rvtheory._entry.pytest.api import as_tests
    from rvtheory._kinds.kind import comparison, expectation, for_all, high_probability, symbolic
    from rvtheory._model.claim import Claim
    from rvtheory._model.instance import Instance
    from rvtheory._model.laws import Finite, Sampler
    from rvtheory._model.mutant import Mutant
    from rvtheory._model.result import Result, Results, Verdict
    from rvtheory._model.subject import Subject
    from rvtheory._tables.table import Table, read_table

__all__ = [
    "Claim",
    "Error",
    "Finite",
    "Instance",
    "Mutant",
    "Result",
    "Results",
    "Sampler",
    "Subject",
    "Table",
    "UsageError",
    "Verdict",
    "Violation",
    "as_tests",
    "claims",
    "comparison",
    "expectation",
    "for_all",
    "high_probability",
    "read_table",
    "run",
    "symbolic",
]

_MODULES = {
    "_entry.api": "claims run",
    "_model.claim": "Claim",
    "_base.errors": "Error UsageError Violation",
    "_model.instance": "Instance",
    "_kinds.kind": "comparison expectation for_all high_probability symbolic",
    "_model.laws": "Finite Sampler",
    "_model.mutant": "Mutant",
    "_entry.pytest.api": "as_tests",
    "_model.result": "Result Results Verdict",
    "_model.subject": "Subject",
    "_tables.table": "Table read_table",
}

if not TYPE_CHECKING:

    def __getattr__(name: str) -> Any:
        for module, names in _MODULES.items():
            if name in names.split():
                return getattr(import_module(f"rvtheory.{module}"), name)
        raise AttributeError(f"module 'rvtheory' has no attribute {name!r}")

    def __dir__() -> list[str]:
        return list(__all__)
