"""Howard's policy iteration: evaluate the policy, switch wherever that gains, and repeat.

Ties keep the incumbent. Starting from a policy that makes progress, that is what stops a
maximiser from switching into a loop that never reaches the target.
"""

from __future__ import annotations

from collections import deque
from collections.abc import Iterator

from mdplp.model.arena import MAX, MIN
from mdplp.solvers.steps import Step, Task
from mdplp.solvers.sweeps import Estimate


def policy_iteration(
    task: Task, start: Estimate | None = None, player: int = MAX | MIN
) -> Iterator[Step]:
    """One step for each policy of the player, with its values. The last is optimal."""
    values, policy = start or task.start()
    seen = set()
    # In exact arithmetic only the last policy repeats; with rounding an earlier one might.
    while (key := hash(policy.tobytes())) not in seen:
        seen.add(key)
        estimate = Estimate(values.copy(), policy)
        task.evaluate(estimate)
        values = estimate.x
        yield Step(values, policy)
        policy = task.improved(estimate, player).strategy
        if player & MAX:
            task.keep_progress(policy, estimate.strategy)


def best_reply(task: Task, start: Estimate) -> Step:
    """Min's best reply to Max's part of the strategy."""
    [last] = deque(policy_iteration(task, start, MIN), maxlen=1)
    return last
