"""Hoffman and Karp's strategy improvement, in Condon's form for turn-based games.

1. Max starts from the attractor strategy.
2. Min finds a best reply, by an LP or by policy iteration.
3. Max switches wherever that strictly gains. If nowhere, both strategies are optimal.

The game need not be stopping: outside the zero set the attractor strategy leaves Min no way to
avoid the target for ever, and strict switches keep it so. The variant in which Min improves
is wrong on such games.
"""

from __future__ import annotations

from collections.abc import Iterator

from mdplp.model.arena import MAX
from mdplp.solvers.lp_methods import best_reply_by_lp
from mdplp.solvers.policy_iteration import best_reply
from mdplp.solvers.steps import SWITCHING_THRESHOLD, Step, Task
from mdplp.solvers.sweeps import Estimate

# An LP's solution is less precise than an elimination's.
LP_SWITCHING_THRESHOLD = 1e-11


def hoffman_karp(task: Task) -> Iterator[Step]:
    """One step for each strategy of Max, with Min's best reply and their values."""
    by_lp = task.inner == "lp"
    reply_to = best_reply_by_lp if by_lp else best_reply
    threshold = LP_SWITCHING_THRESHOLD if by_lp else SWITCHING_THRESHOLD
    values, strategy = task.start()
    seen = set()
    while (key := hash(strategy[task.equations.decides(MAX)].tobytes())) not in seen:
        seen.add(key)
        reply = reply_to(task, Estimate(values, task.first_reply(strategy)))
        yield reply
        values = reply.values
        strategy = task.improved(Estimate(values, reply.strategy), MAX, threshold).strategy
        task.keep_progress(strategy, reply.strategy)
