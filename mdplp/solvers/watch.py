"""Keeps a long solve responsive: the time limit, Ctrl-C and the progress line.

The solve runs in a second thread, whose kernels release the GIL, while the calling thread watches
the clock and the keyboard. They talk through one small array.
"""

from __future__ import annotations

import threading
import time
from collections.abc import Callable
from concurrent.futures import Future, wait
from contextvars import copy_context
from typing import TypeVar

import numpy as np

from mdplp.text import status_line

Result = TypeVar("Result")

# The entries of `Watch.pulse`.
STOP, DONE, SWEEPS, EVALUATIONS = range(4)

SECONDS_BEFORE_PROGRESS = 1.0
SECONDS_BETWEEN_LOOKS = 0.1
SECONDS_TO_WIND_UP = 0.7

TOO_STIFF = (
    "the model is both large and stiff: doubles cannot prove the tolerance, and more digits would "
    "take too long. Try a larger tolerance, or exact=True with a time limit"
)


class Unfinished(Exception):
    """A solve cannot go on. The message says why and what to try."""


class OutOfTime(Unfinished):
    """The time limit has ended."""


class Watch:
    """What a running solve shares with the thread that waits for it."""

    def __init__(self) -> None:
        # A helping thread counts in a pulse of its own, so that no count is lost.
        self._pulses = np.zeros((2, 16), np.int64)
        self.pulse, self.second_pulse = self._pulses
        self.lp_size: tuple[int, int] | None = None
        self._stage, self._size = "analysing the graph", 0
        self._started, self._deadline = time.monotonic(), np.inf

    def begin(self, stage: str, size: int = 0) -> None:
        """Name the work that starts now, of which the kernels will count `size` vertices done."""
        self.raise_if_stopped()
        self.pulse[DONE] = 0
        self._stage, self._size = stage, size

    @property
    def stopped(self) -> bool:
        """Whether the solve should end now."""
        return bool(self.pulse[STOP])

    @property
    def evaluations(self) -> int:
        """How often strategies have been evaluated."""
        return int(self._pulses[:, EVALUATIONS].sum())

    @property
    def seconds(self) -> float:
        """The time since the solve began."""
        return time.monotonic() - self._started

    @property
    def seconds_left(self) -> float:
        """For libraries that keep their own clock. It runs out just after ours."""
        return max(self._deadline - time.monotonic(), 0) + SECONDS_BETWEEN_LOOKS

    def raise_if_stopped(self) -> None:
        """End the solve if nobody waits for it any more."""
        if self.stopped:
            raise Unfinished

    def run(self, work: Callable[[], Result], time_limit: float | None, progress: bool) -> Result:
        """Do the work in another thread, and raise `OutOfTime` when the time is up."""
        future: Future[Result] = Future()

        def job() -> None:
            try:
                future.set_result(work())
            except BaseException as error:
                future.set_exception(error)

        started = time.monotonic()
        self._deadline = started + (np.inf if time_limit is None else time_limit)
        # A daemon, so that a solver that cannot be interrupted does not keep Python from ending.
        threading.Thread(target=copy_context().run, args=[job], name="mdplp", daemon=True).start()
        with status_line() as show:
            try:
                while (left := self._deadline - time.monotonic()) > 0:
                    if wait([future], min(left, SECONDS_BETWEEN_LOOKS)).done:
                        return future.result()
                    seconds = time.monotonic() - started
                    if progress and seconds > SECONDS_BEFORE_PROGRESS:
                        show(f"{self._status()} ({seconds:.0f} s)")
            finally:
                self._pulses[:, STOP] = 1
                wait([future], SECONDS_TO_WIND_UP)
        raise OutOfTime(
            f"the time limit of {time_limit:g} s ended during this work: {self._stage}. "
            "Try a longer time limit, a larger tolerance or another method"
        )

    def _status(self) -> str:
        if not self._size:
            return self._stage
        done, sweeps = self.pulse[DONE] / self._size, self.pulse[SWEEPS] / self._size
        return f"{self._stage}, {done:.0%} of the vertices, {sweeps:,.0f} sweeps"
