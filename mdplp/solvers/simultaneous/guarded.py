"""`auto` for simultaneous moves: Newton's method, with guards for where it fails.

1. Newton steps, while they shrink the residual. Most games end here.
2. Damped Newton steps, which lie between one of Newton's and one of Shapley's.
3. A Hoffman-Karp step for each player. It never loses what is secured, so the whole converges
   wherever Hoffman-Karp does.
4. The mixtures for the middle between the two secured values. Where Newton's steps swing about the
   value, these tend to halve the distance. Then 1 starts again from there.
"""

from __future__ import annotations

from collections.abc import Generator, Iterator
from functools import cache

import numpy as np

from mdplp.model.arena import Array
from mdplp.solvers.simultaneous.methods import newton
from mdplp.solvers.simultaneous.replies import Replies, opponent
from mdplp.solvers.simultaneous.secured import Secured
from mdplp.solvers.simultaneous.shapley import Step

# A step counts as progress if it shrinks the least residual so far by this factor.
SHRINK = 0.9
# Steps without progress after which each kind of step is given up.
PATIENCE, DAMPED_PATIENCE = 2, 12
SWEEPS, BISECTIONS, FIRST_DAMPING = 2, 3, 0.1


def guarded_newton(replies: Replies, start: Step) -> Iterator[Step]:
    """The four stages in turn, until none gains anything for either player."""
    shapley, step = replies.shapley, start
    secured = cache(lambda player: Secured(replies, player, start.chances))
    if not shapley.always_ends:
        # T has many fixed points, and the value is the one that the leader can approach.
        step = start._replace(values=secured(shapley.leader).values)
    while True:
        in_doubles = step.values.dtype != object
        steps = newton(replies, step, SWEEPS * in_doubles)
        proposals = [(yield from _while_shrinking(steps, step, PATIENCE))]
        if in_doubles and np.isfinite(step.values).all():
            steps = _damped_newton(replies, step)
            proposals.append((yield from _while_shrinking(steps, step, DAMPED_PATIENCE)))
        leader, follower = secured(shapley.leader), secured(opponent(shapley.leader))
        gained = leader.improve(*proposals)
        gained |= follower.improve(*proposals, shapley.apply(leader.values, step.chances).chances)
        chances = np.where(leader.own, leader.chances, follower.chances)
        yield Step(leader.values, chances, gap=shapley.gaps(leader.values, follower.values).max())
        for _ in range(BISECTIONS):
            step = Step(_halfway(leader.values, follower.values), chances)
            greedy = shapley.apply(step.values, chances).chances
            gained |= leader.offer(greedy) | follower.offer(greedy)
        if not gained:
            return


def _while_shrinking(
    steps: Iterator[Step], best: Step, patience: int
) -> Generator[Step, None, Array]:
    """Pass the steps on while they make progress, and return the chances of the best."""
    change, residual, failures = np.inf, np.inf, 0
    for step in steps:
        yield step
        # Large values settle first, and then only the relative measure shows progress.
        if step.change < SHRINK * change or step.residual < SHRINK * residual:
            best, failures = step, 0
            change, residual = min(change, step.change), min(residual, step.residual)
        elif (failures := failures + 1) >= patience or not step.change:
            break
    return best.chances


def _damped_newton(replies: Replies, start: Step) -> Iterator[Step]:
    """Less damping after a step that shrinks the residual; else undo the step, and use more."""
    shapley, x, damping = replies.shapley, start.values, FIRST_DAMPING
    step = shapley.apply(x, start.chances)
    while True:
        trial = step._replace(values=replies.damped_values(step.chances, x, damping))
        for _ in range(1 + SWEEPS):
            values, trial = trial.values, shapley.apply(trial.values, trial.chances)
        if trial.change <= step.change:
            x, step, damping = values, trial, damping / 3
        else:
            damping *= 4
        yield step._replace(values=x)


def _halfway(near: Array, far: Array) -> Array:
    """The mean of two bounds, or `near` where the other is infinite."""
    if near.dtype == object:
        return (near + far) / 2
    return np.where(np.isfinite(far), (near + far) / 2, near)
