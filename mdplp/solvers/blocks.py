"""The component driver: finds the damped fixed point of one block after another.

A run of single vertices takes one sweep. A larger block is swept until that turns out slow; from
then on the current strategies are evaluated between sweeps, which makes this policy iteration.
"""

from __future__ import annotations

from itertools import pairwise
from typing import NamedTuple

import numpy as np

from mdplp.kernels import inline, kernel
from mdplp.lean import lean
from mdplp.model.arena import INDEX, MAX, MIN, NONE, Array
from mdplp.solvers.bellman import System
from mdplp.solvers.equations import VALUE_LIMIT, Equations
from mdplp.solvers.evaluation import (
    FIRST_HABIT,
    SMALL_CHAIN,
    SMALL_MODEL,
    Habit,
    Workspace,
    evaluate,
    new_workspace,
    small_workspace,
)
from mdplp.solvers.giant import Shortcuts, is_banded
from mdplp.solvers.reduction import Reduction
from mdplp.solvers.sweeps import UNDAMPED, Damping, Estimate, sweep, sweep_in_halves
from mdplp.solvers.watch import DONE, STOP, SWEEPS, Watch
from mdplp.threads import BRANCHES_WORTH_A_THREAD

# A residual below this cannot be told from the rounding of a double.
FINEST_RATE = 1e-15
# Small blocks are solved as quickly at this rate, which leaves room for long chains of them.
SMALL_RATE = 1e-13
# BiCGSTAB iterations before a block is given up.
LAST_PATIENCE = 50_000
# Evaluations without progress before the players take turns, and before a block is given up.
STALLS_BEFORE_TURNS, STALLS_BEFORE_GIVING_UP = 8, 40
# One thread follows another through this many parts of a large model.
PARTS = 12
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


def rules_of(
    reduction: Reduction, free: int, ceiling: float = np.inf, habit: Habit = FIRST_HABIT
) -> Rules:
    """How the free players may switch in this reduction."""
    ordered = reduction.image is not None
    # From a guess, sweeps would take a cycle that costs for a free ride. And in an arbitrary
    # order they would only blur the strategies that were given.
    evaluate_first = not ordered or (reduction.equations.is_total and not reduction.stopping)
    return Rules(free, not reduction.stopping, ordered, evaluate_first, ceiling, habit)


def damping_of(equations: Equations, side: int, rate: float) -> Damping:
    """Damping at this rate, within the range of the equations' values."""
    limits = max(equations.bottom, -VALUE_LIMIT), min(equations.top, VALUE_LIMIT)
    return Damping(side, rate, equations.floor, *limits)


def evaluate_in_place(equations: Equations, estimate: Estimate, watch: Watch) -> None:
    """Replace the estimate's values by those of its strategy, to double precision but unproved."""
    damping = damping_of(equations, UNDAMPED, FINEST_RATE)
    settle(equations.system, np.array([0, len(estimate.x)]), damping, Rules(0), estimate, watch)


def parts_of(reduction: Reduction) -> list[Array]:
    """The blocks in runs of like size, unless they are too few or one of them is a giant."""
    system, blocks = reduction.system, reduction.blocks
    if len(system.successor) < BRANCHES_WORTH_A_THREAD or _giant(system, blocks) is not None:
        return [blocks]
    cuts = np.unique(
        np.searchsorted(blocks, np.linspace(blocks[0], blocks[-1], PARTS + 1, dtype=int))
    )
    return [blocks[first : last + 1] for first, last in pairwise(cuts)]


def settle(
    system: System,
    blocks: Array,
    damping: Damping,
    rules: Rules,
    estimate: Estimate,
    watch: Watch,
    pulse: Array | None = None,
) -> Habit:
    """Bring the estimate to the damped fixed point, as far as doubles allow.

    Returns the habit to begin with next time.
    """
    size, most = len(system.owner), len(system.successor)
    pulse = watch.pulse if pulse is None else pulse
    if size + most <= SMALL_MODEL:
        workspace = small_workspace(pulse)
    else:
        size, most, _ = _largest(system, blocks)
        workspace = new_workspace(size, most, pulse)
    # Single vertices need no iteration, so they can afford a margin of a few roundings.
    fine = Damping(damping.side, min(damping.rate, 2 * system.error_per_branch), *damping[2:])
    habit = rules.habit
    if most >= BRANCHES_WORTH_A_THREAD and (giant := _giant(system, blocks)) is not None:
        giants_rules, rules = rules, rules._replace(habit=FIRST_HABIT)
        _settle(system, blocks[: giant + 1], damping, fine, rules, estimate, workspace)
        first, last = blocks[giant : giant + 2].tolist()
        # Without a discount, values travel too far for each half to be solved on its own.
        splits = system.stop and is_banded(system, first, last)
        spare = new_workspace(size, most, watch.second_pulse) if splits else None
        shortcuts = Shortcuts(_settle_block, rules, estimate.strategy, spare)
        settle_giant = _settle_block.in_python(
            sweep=sweep_in_halves,
            evaluate=shortcuts.evaluate,
            _drift=_drift.interpreted,
            _fast=_fast.interpreted,
            _payer=_payer.interpreted,
            _assign=np.copyto,
        )
        habit = settle_giant(system, damping, giants_rules, estimate, first, last, workspace)
        blocks = blocks[giant + 1 :]
    _settle(system, blocks, damping, fine, rules, estimate, workspace)
    return habit


def _giant(system: System, blocks: Array) -> int | None:
    """The block that has most of the vertices, if it is worth two threads."""
    size, most, block = _largest(system, blocks)
    return block if most >= BRANCHES_WORTH_A_THREAD and 2 * size > len(system.owner) else None


@kernel
def _largest(system: System, blocks: Array) -> tuple[int, int, int]:
    """The most vertices and the most branches in a block, and the block with those vertices."""
    size, most, largest = 0, np.int64(0), 0
    before = np.int64(system.branch_start[system.choice_start[blocks[0]]])
    for block in range(len(blocks) - 1):
        if blocks[block + 1] - blocks[block] > size:
            size, largest = blocks[block + 1] - blocks[block], block
        end = np.int64(system.branch_start[system.choice_start[blocks[block + 1]]])
        most, before = max(most, end - before), end
    return int(size), int(most), largest


@lean
def _settle(
    system: System,
    blocks: Array,
    damping: Damping,
    fine: Damping,
    rules: Rules,
    estimate: Estimate,
    workspace: Workspace,
) -> None:
    block, count = 0, len(blocks) - 1
    small = Damping(damping.side, min(damping.rate, SMALL_RATE), *damping[2:])
    while block < count and not workspace.pulse[STOP]:
        first = blocks[block]
        while rules.ordered and block < count and blocks[block + 1] - blocks[block] == 1:
            block += 1
        if blocks[block] > first:
            backwards = first < 0  # a literal False would compile the sweep a second time
            sweep(system, fine, estimate, first, blocks[block], backwards, rules.free)
        else:
            block += 1
            last = blocks[block]
            own = small if last - first <= SMALL_CHAIN else damping
            _settle_block(system, own, rules, estimate, first, last, workspace)
        workspace.pulse[DONE] = blocks[block]


@lean
def _settle_block(
    system: System,
    damping: Damping,
    rules: Rules,
    estimate: Estimate,
    first: int,
    last: int,
    workspace: Workspace,
) -> Habit:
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


@inline
def _payer(damping: Damping, rules: Rules) -> int:
    """The free player whom a bad strategy can cost without limit, if no turns guard against it."""
    if rules.take_turns or not rules.ordered:
        return 0
    if rules.free & MAX and damping.bottom <= -VALUE_LIMIT:
        return MAX
    return rules.free & MIN if damping.top >= VALUE_LIMIT else 0


@inline
def _assign(target: Array, source: Array) -> None:
    for place in range(len(source)):
        target[place] = source[place]


@kernel
def _magnitude(x: Array) -> float:
    largest = 0.0
    for value in x:
        largest = abs(value) if abs(value) > largest else largest
    return largest


@inline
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
