"""Value iteration: x <- T x, from zero.

The iterates converge to the value, but a small step proves nothing. They are therefore continued
until they lie within the tolerance of proved bounds.
"""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np

from mdplp.model.arena import MAX, MIN, Array
from mdplp.solvers.equations import Equations
from mdplp.solvers.policy_iteration import best_reply
from mdplp.solvers.steps import Step, Task
from mdplp.solvers.sweeps import Estimate


def value_iteration(task: Task) -> Iterator[Step]:
    """Synchronous sweeps, until one changes nothing."""
    estimate, progress = task.start(), Extrapolation(task.equations)
    if task.equations.must_end and task.has_free_cycle():
        # From zero, a cycle that costs nothing would pass for a way to the end.
        estimate = Estimate(*best_reply(task, estimate)[:2])
    for following in iterates(task, estimate):
        yield (step := progress.step(estimate.x, following))
        if step.error == 0:
            return
        estimate = following


def iterates(task: Task, estimate: Estimate) -> Iterator[Estimate]:
    """T x, T T x, ... with the moves that attain them."""
    while True:
        yield (estimate := task.improved(estimate, MAX | MIN))


class Extrapolation:
    """Guesses from successive Bellman backups how far the value still is."""

    def __init__(self, equations: Equations) -> None:
        self._equations = equations
        self._change = np.inf

    def step(self, x: Array, backed_up: Estimate) -> Step:
        """The step for the backup of x.

        With a discount, all values are shifted by as much as MacQueen's bounds guarantee.
        """
        system = self._equations.system
        values, difference = backed_up.x, backed_up.x - x
        if system.stop:
            shift = float(np.clip(0, difference.min(), difference.max()))
            values, difference = values + shift * system.discount / system.stop, difference - shift
        change = float((np.abs(difference) / (np.abs(values) + self._equations.floor)).max())
        ratio, self._change = change / self._change, change
        return Step(values, backed_up.strategy, change / max(1 - ratio, system.stop, 1e-4))
