"""The program of a worker process: take a task, run it, answer."""

import gc
import os
import pickle
import traceback
import warnings
from pathlib import Path
from typing import Any

import cloudpickle

from rvtheory._base import guard, loading
from rvtheory._base.errors import Stopped, UsageError, describe
from rvtheory._workers.checkpoint import LoadedCode
from rvtheory._workers.journal import Journal
from rvtheory._workers.parcel import Packed


def serve(folder: str) -> None:
    """Answer each order on stdin: the outcome, whether its parcel is held, and what code was loaded.

    Before that may come news from the task's journal, each with the code loaded so far.
    """
    orders, answers = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    for descriptor in range(3):  # the code under test can neither read orders nor write into the output
        os.dup2(os.open(os.devnull, os.O_RDWR), descriptor)
    gc.set_threshold(50_000)
    code = LoadedCode()
    held: list[Any] = []
    steps: dict[str, Any] = {}

    def send(*message: Any) -> None:
        answers.write(pickle.dumps((*message, code.news())))
        answers.flush()

    while orders.peek(1):
        packed, work, record = pickle.load(orders)
        guard.report_to(Path(folder), record=record)
        try:
            if packed is not None:
                held = []  # and so it stays, if the parcel does not open
                held, steps = [_unpack(packed)], packed.steps
            task, args = pickle.loads(work)
            with guard.watching(), Journal(steps, send).opened():
                outcome = cloudpickle.dumps((task(*held, *args), None))
        except BaseException as error:
            outcome = _as_outcome(error)
        send(outcome, bool(held))
    gc.freeze()


def _unpack(packed: Packed) -> Any:
    for action, message, category, module, line in reversed(packed.warning_filters):
        message, module = (getattr(part, "pattern", part or "") for part in (message, module))
        warnings.filterwarnings(action, message, category, module, line)
    try:
        loading.adopt(packed.sources)
        return pickle.loads(packed.content)
    except ImportError as error:
        raise UsageError(f"a worker cannot import the code ({describe(error)}); install it there") from None


def _as_outcome(error: BaseException) -> bytes:
    """Pickling loses a traceback, so it travels as a note."""
    error.add_note("".join(traceback.format_exception(error.__cause__ or error, limit=-3)))
    try:
        pickle.loads(outcome := cloudpickle.dumps((None, error)))
    except Exception:
        return pickle.dumps((None, Stopped(f"a worker failed with {describe(error)}")))
    return bytes(outcome)
