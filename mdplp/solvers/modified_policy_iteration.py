"""Modified policy iteration (Puterman and Shin): each policy is evaluated by a few sweeps only."""

from __future__ import annotations

from collections.abc import Iterator

from mdplp.model.arena import MAX, MIN
from mdplp.solvers.steps import Step, Task
from mdplp.solvers.value_iteration import Extrapolation

EVALUATION_SWEEPS = 20


def modified_policy_iteration(task: Task) -> Iterator[Step]:
    """Improve the policy, then sweep with it, until an improvement changes no value."""
    estimate, progress = task.start(), Extrapolation(task.equations)
    # Without a discount, convergence needs a start from which the player can only gain.
    if task.equations.must_end or (
        task.equations.players == MIN and not task.equations.system.stop
    ):
        task.evaluate(estimate)
    while True:
        improved = task.improved(estimate, MAX | MIN)
        step = progress.step(estimate.x, improved)
        yield step
        if step.error == 0:
            return
        estimate = improved
        for _ in range(EVALUATION_SWEEPS):
            task.watch.raise_if_stopped()
            estimate = task.improved(estimate, players=0)
