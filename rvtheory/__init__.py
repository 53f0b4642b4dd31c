"""Check learning-theory guarantees against running code.

`_entry.public` lists the public names. They load on first use, so that `import rvtheory.algorithms` costs
neither sympy nor Hypothesis.
"""

import os
from importlib import import_module
from importlib.util import find_spec
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from rvtheory._entry.public import *  # noqa: F403

    __version__: str
else:
    # Without symbolic links, as in the sdist, we have algorithms/ and properties/ only beside this folder.
    if not os.path.isdir(os.path.join(_folder := os.path.dirname(__file__), "algorithms")):
        __path__ = [_folder, os.path.dirname(_folder)]

    def __getattr__(name: str) -> Any:
        if name == "__version__":
            return import_module("rvtheory._base.options").own_version()
        # `from rvtheory import check` asks here before it looks for a module.
        if name == "__all__" or (
            name.isidentifier() and name[0].isalpha() and not find_spec(f"rvtheory.{name}")
        ):
            public = vars(import_module("rvtheory._entry.public"))
            exports = {key: value for key, value in public.items() if key[0].isalpha()}
            globals().update(exports, __all__=sorted(exports))
        if name not in globals():
            raise AttributeError(f"module 'rvtheory' has no attribute {name!r}")
        return globals()[name]

    def __dir__() -> list[str]:
        return list(__getattr__("__all__"))
