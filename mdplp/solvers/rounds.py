"""The rounds that settle one block.

A block is swept until that turns out slow; from then on the current strategies are evaluated
between sweeps, which makes this policy iteration.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from mdplp.kernels import inline, lean
from mdplp.model.arena import INDEX, MAX, MIN, NONE, Array
from mdplp.solvers.bellman import System
from mdplp.solvers.equations import VALUE_LIMIT
from mdplp.solvers.evaluation import FIRST_HABIT, SMALL_CHAIN, Habit, Workspace, evaluate
from mdplp.solvers.sweeps import UNDAMPED, Damping, Estimate, sweep
from mdplp.solvers.watch import STOP, SWEEPS

# BiCGSTAB iterations before a block is given up.
LAST_PATIENCE = 50_000
# Evaluations without progress before the players take turns, and before a block is given up.
STALLS_BEFORE_TURNS, STALLS_BEFORE_GIVING_UP = 8, 40
# While moves still change, evaluations may take this many times as long as the sweeps between.
EVALUATIONS_LEAD = 3
DRIFT_SAMPLES = 64
# An evaluation that multiplies the values by this has met a ruinous strategy.
BLOW_UP = 1e5


class Rules(NamedTuple):
    """Which players may switch, as a bit mask, and whether they must take turns.

    Taking turns is Hoffman and Karp's rule: Max switches only once Min's reply has converged.
    `ordered` says that the vertices are sorted so that forward sweeps are best. A block is given
    up at a change beyond the `ceiling`, and its evaluations begin by the `habit`.
    """

    free: int
    take_turns: bool = False
    ordered: bool = False
    evaluate_first: bool = True
    ceiling: float = np.inf
    habit: Habit = FIRST_HABIT


@lean
def settle_block(
    system: System,
    damping: Damping,
    rules: Rules,
    estimate: Estimate,
    first: int,
    last: int,
    workspace: Workspace,
) -> Habit:
    """Bring one block to the damped fixed point; returns what its evaluations have taught."""
    size, pulse = last - first, workspace.pulse
    choices = int(system.choice_start[last] - system.choice_start[first])
    # Evaluating to the end costs about this many sweeps; `pause` of them come between evaluations.
    price = 2 + 20 * size // max(choices, size)
    pause = 1 if 5 * size < choices or size <= SMALL_CHAIN else 2
    habit, previous, record = rules.habit, np.inf, np.inf
    free, sweeps, fresh, stalls, rounds = rules.free, 0, 0, 0, 0
    waiter, replies, gained, drift = 0, 0, 0.0, 0.0
    payer = _payer(damping, rules)
    if payer:
        _assign(workspace.initial[:size], estimate.strategy[first:last])
    if rules.evaluate_first:
        shrink = 0.0 if damping.side == UNDAMPED or rules.take_turns else 0.2
        habit = evaluate(system, damping, estimate, first, last, shrink, habit, workspace)
        if free == MAX | MIN and rules.take_turns:
            free = MIN
    while not pulse[STOP]:
        if sweeps % 4 == 0 and size > 4 * DRIFT_SAMPLES:
            drift = _drift(system, estimate.strategy, first, last)
        # Values spread against the drift, so most sweeps go that way.
        if drift > 0.2:
            backwards = sweeps % 4 != 3
        else:
            backwards = sweeps % 4 == 3 if rules.ordered or drift < -0.2 else sweeps % 2 == 0
        change, switches = sweep(system, damping, estimate, first, last, backwards, free)
        sweeps, fresh = sweeps + 1, fresh + 1
        pulse[SWEEPS] += size
        if change > rules.ceiling:
            break
        if free == rules.free:
            if 4 * change <= 3 * damping.rate:
                break
        elif 4 * change <= 3 * damping.rate or (switches == 0 and 1000 * change < gained):
            # Each turn forgets the stalls, and rounding can send the turns round in circles.
            if rounds > 1000 + 4 * size:
                break
            # From Min's best reply, sweeps only go up, and are much cheaper than another reply.
            free, previous, record, fresh = rules.free, np.inf, np.inf, -2 * replies
            continue
        ratio, previous = change / previous, change
        if fresh < pause or (fresh > 1 and _fast(change, ratio, price, damping.rate)):
            continue
        # Where evaluations are dear, sweeps are the cheaper way to spread the switches.
        if switches and size > SMALL_CHAIN and EVALUATIONS_LEAD * fresh < habit.price:
            continue
        stalls = 0 if 2 * change < record else stalls + 1
        record, rounds = min(record, change), rounds + 1
        # Switches that gain far more than rounding are progress, whatever the residual says.
        hopeless = switches == 0 or change < 1000 * damping.rate or rounds > 1000 + 4 * size
        if (stalls > STALLS_BEFORE_GIVING_UP and hopeless) or habit.patience > LAST_PATIENCE:
            break
        shrink = min(switches, size // 5 + 1) / size / (1 + stalls * stalls // 64)
        largest = _magnitude(estimate.x[first:last]) if payer and not waiter else np.inf
        habit = evaluate(system, damping, estimate, first, last, shrink, habit, workspace)
        fresh, replies = 0, replies + 1
        if largest < np.inf and _magnitude(estimate.x[first:last]) > BLOW_UP * largest:
            # Rough values have lured the payer into all but endless plays, whose cost is so level
            # that it shows no way out. Begin again, and switch only on settled values.
            _assign(estimate.strategy[first:last], workspace.initial[:size])
            estimate.x[first:last] = 0.0
            waiter, free, change, record = payer, rules.free, 0.0, np.inf
        elif free == MAX | MIN and (rules.take_turns or stalls > STALLS_BEFORE_TURNS):
            waiter = waiter or MAX
        if waiter and free == rules.free:
            free, replies = free & ~waiter, 1
            gained = 0.0 if rules.take_turns else change
    return habit


def in_python(sweep: Callable[..., object], evaluate: Callable[..., Habit]) -> Callable[..., Habit]:
    """`settle_block` as plain Python, with other ways to sweep and to evaluate."""
    plain = {"_fast": _fast.interpreted, "_payer": _payer.interpreted}
    return settle_block.in_python(sweep=sweep, evaluate=evaluate, **plain)


@inline
def _payer(damping: Damping, rules: Rules) -> int:
    """The free player whom a bad strategy can cost without limit, if no turns guard against it."""
    if rules.take_turns or not rules.ordered:
        return 0
    if rules.free & MAX and damping.bottom <= -VALUE_LIMIT:
        return MAX
    return rules.free & MIN if damping.top >= VALUE_LIMIT else 0


@lean
def _assign(target: Array, source: Array) -> None:
    for place in range(len(source)):
        target[place] = source[place]


@lean
def _magnitude(x: Array) -> float:
    largest = 0.0
    for value in x:
        largest = abs(value) if abs(value) > largest else largest
    return largest


@lean
def _drift(system: System, strategy: Array, first: int, last: int) -> float:
    """From -1 to 1: by how much steps to a later vertex of the block outweigh those back."""
    balance, mass = 0.0, 1e-300
    for sample in range(DRIFT_SAMPLES):
        # The golden ratio avoids the period of any grid.
        vertex = INDEX(first + int(sample * 0.6180339887 % 1 * (last - first)))
        if strategy[vertex] != NONE:
            choice = strategy[vertex]
            for branch in range(system.branch_start[choice], system.branch_start[choice + 1]):
                successor, chance = system.successor[branch], system.probability[branch]
                if first <= successor < last and successor != vertex:
                    balance += chance if successor > vertex else -chance
                    mass += chance
    return balance / mass


@inline
def _fast(change: float, ratio: float, sweeps: int, goal: float) -> bool:
    """Whether that many more sweeps, each shrinking the change by `ratio`, would finish."""
    for _ in range(sweeps):
        change *= min(ratio, 1)
    return 2 * change <= goal
