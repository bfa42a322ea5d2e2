"""When to give a method up."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator
from typing import NamedTuple

from mdplp.model.arena import Array
from mdplp.solvers.simultaneous.replies import Replies
from mdplp.solvers.simultaneous.shapley import Shapley, Step

# No method is given up before so many steps.
LEAST_STEPS = 128


class Method(NamedTuple):
    """A generator of steps, with about the most that it may take where plays end, and where not.

    One that `evaluates` mixtures takes fewer and dearer steps than one that only sweeps.
    """

    steps: Callable[[Replies, Step], Iterator[Step]]
    limit: int
    limit_if_endless: int
    evaluates: bool = True


class Forecast:
    """Tells whether a method will converge within its limit of steps."""

    def __init__(self, method: Method, shapley: Shapley, tolerance: float) -> None:
        vertices, self._tolerance = len(shapley.active), tolerance
        # News may travel one vertex a step, with no sign of it in the residual.
        self._grace = 2 * vertices + LEAST_STEPS
        self._limit = (
            method.limit if shapley.always_ends else method.limit_if_endless
        ) + 4 * vertices
        self._may_chase_a_limit = not shapley.always_ends and method.evaluates
        self._residual, self._progress, self._widest, self._open = 1.0, math.inf, math.inf, math.inf

    def note(self, step: Step) -> None:
        """Remember the least residual."""
        self._residual = min(self._residual, step.residual or 1.0)

    def is_hopeless(self, count: int, gaps: Array) -> bool:
        """Judge by how the residual and the bounds' gaps have shrunk since half as many steps."""
        progress = math.log(self._residual) + math.log(max(gaps.mean(), 1e-300))
        widest, still_open = float(gaps.max()), float((gaps > 2 * self._tolerance).sum())
        rate, needed = (self._progress - progress) / (count / 2), math.log(self._residual / 1e-14)
        is_slow = count > self._grace and rate * self._limit < max(needed, 1)
        if self._may_chase_a_limit and count >= LEAST_STEPS:
            is_slow |= 4 * widest > self._widest and self._open - still_open < count / 8
        self._progress, self._widest, self._open = progress, widest, still_open
        return is_slow or count >= self._limit
