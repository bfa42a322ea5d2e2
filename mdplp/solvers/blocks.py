"""The component driver: finds the damped fixed point of one block after another.

A run of single vertices takes one sweep, and a larger block takes `rounds`.
"""

from __future__ import annotations

from itertools import pairwise

import numpy as np

from mdplp.kernels import kernel, lean
from mdplp.model.arena import Array
from mdplp.solvers.bellman import System
from mdplp.solvers.equations import VALUE_LIMIT, Equations
from mdplp.solvers.evaluation import (
    FIRST_HABIT,
    SMALL_CHAIN,
    SMALL_MODEL,
    Habit,
    Workspace,
    new_workspace,
    small_workspace,
)
from mdplp.solvers.giant import settle_giant
from mdplp.solvers.reduction import Reduction
from mdplp.solvers.rounds import Rules, settle_block
from mdplp.solvers.sweeps import UNDAMPED, Damping, Estimate, sweep
from mdplp.solvers.watch import DONE, STOP, Watch
from mdplp.threads import BRANCHES_WORTH_A_THREAD

# A residual below this cannot be told from the rounding of a double.
FINEST_RATE = 1e-15
# Small blocks are solved as quickly at this rate, which leaves room for long chains of them.
SMALL_RATE = 1e-13
# One thread follows another through this many parts of a large model.
PARTS = 12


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
        habit = settle_giant(system, damping, giants_rules, estimate, first, last, workspace, watch)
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
            settle_block(system, own, rules, estimate, first, last, workspace)
        workspace.pulse[DONE] = blocks[block]
