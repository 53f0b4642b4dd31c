"""The gate as a list of checks, each with its cost and the lines of algorithms/ that it reaches.

`source_mutation.py` and `edits.py` run only the checks that a change can affect.
"""

import json
import sys
import time
from pathlib import Path
from typing import NamedTuple

ROOT = Path(__file__).resolve().parents[2]
SOURCE = ROOT / "algorithms"


class Check(NamedTuple):
    module: str
    claim: str
    instance: int
    category: str
    verdicts: list[str]  # on the true code
    seconds: float
    reaches: dict[str, list[int]]  # lines, by file
    backend: str = "numpy"

    def changed(self):
        """How the check ends on the code that is loaded, if not as it does on the true code."""
        import rvtheory as rv
        from rvtheory._engine.catalogue import _at_home

        try:
            found = _verdicts(_at_home(self.module, rv.Claim, self.claim, None), self.instance, self.backend)
        except Exception as error:
            return f"raised {type(error).__name__}"
        return None if found == self.verdicts else ", ".join(found)


def _verdicts(claim, index, backend):
    from rvtheory._base.options import Options
    from rvtheory._engine.checker import check_case
    from rvtheory._model.case import bind
    from rvtheory._model.recipe import Recipe
    from rvtheory._workers.bench import Bench
    from rvtheory._workers.pool import Pool

    case = bind(Recipe(claim, claim.instances[index], Options(shrink=False, backend=backend)))
    return [str(result.verdict) for result in check_case(case, Bench(Pool()))]


def _traced(claim, index, files):
    """The verdicts of one check, its cost, and the lines that it reaches."""
    reached, start = {}, time.process_time()

    def trace(frame, *_):
        name = frame.f_code.co_filename
        if name not in files:
            path = Path(name).resolve()
            files[name] = path.relative_to(SOURCE).as_posix() if path.is_relative_to(SOURCE) else None
        if files[name]:
            reached.setdefault(files[name], set()).add(frame.f_lineno)
            return trace

    sys.settrace(trace)
    try:
        verdicts = _verdicts(claim, index, "numpy")
    finally:
        sys.settrace(None)
    assert not claim.holds or "refuted" not in verdicts, f"{claim.name} fails on the true code"
    return verdicts, time.process_time() - start, {file: sorted(lines) for file, lines in reached.items()}


def gate(names=(), saved=None):
    """The checks of these claims, or of all. They are read from the file `saved`, or traced and kept there.

    Those of the numba backend are not run: they reach `fast.py`, and are expected to be supported.
    """
    if saved and saved.exists():
        return [Check(*check) for check in json.loads(saved.read_text())]
    import rvtheory as rv
    from rvtheory._engine.catalogue import _homes
    from rvtheory._kinds.kind import kind_of

    files, checks = {}, []
    for claim in rv.claims(*names):
        for index, instance in enumerate(claim.instances if kind_of(claim).kills_mutants else ()):
            identity = (_homes[claim][0], claim.name, index, claim.category)
            if instance.only is None:
                checks.append(Check(*identity, *_traced(claim, index, files)))
            elif instance.only == "numba":
                checks.append(Check(*identity, [str(rv.Verdict.SUPPORTED)], 1, {"fast.py": []}, "numba"))
    if saved:
        saved.write_text(json.dumps(checks))
    return checks
