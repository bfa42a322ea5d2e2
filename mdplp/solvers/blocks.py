"""The component driver: finds the damped fixed point of one block after another.

A run of single vertices takes one sweep. A larger block is swept until that turns out slow; from
then on the current strategies are evaluated between sweeps, which makes this policy iteration.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from mdplp.kernels import inline, kernel, routine
from mdplp.model.arena import MAX, MIN, Array
from mdplp.solvers.bellman import System
from mdplp.solvers.chains import Chain, extract_chain, new_chain
from mdplp.solvers.elimination import eliminate
from mdplp.solvers.krylov import Krylov, bicgstab, new_krylov
from mdplp.solvers.sweeps import UNDAMPED, Damping, Estimate, clamped, sweep
from mdplp.solvers.watch import DONE, EVALUATIONS, STOP, SWEEPS, Watch

# A block of this size is eliminated faster than iterated, however it fills in.
SMALL_BLOCK = 40
# BiCGSTAB iterations before elimination gets its first try, and before a block is given up.
FIRST_PATIENCE, LAST_PATIENCE = 12, 50_000
# Evaluations without progress before the players take turns, and before a block is given up.
STALLS_BEFORE_TURNS, STALLS_BEFORE_GIVING_UP = 8, 40


class Rules(NamedTuple):
    """Which players may switch, as a bit mask, and whether they must take turns.

    Taking turns is Hoffman and Karp's rule: Max switches only once Min's reply has converged.
    `ordered` says that the vertices are in depth-first order, so that forward sweeps are best.
    """

    free: int
    take_turns: bool = False
    ordered: bool = False


class _Workspace(NamedTuple):
    chain: Chain
    krylov: Krylov
    scale: Array
    pulse: Array


def settle(
    system: System,
    blocks: Array,
    damping: Damping,
    rules: Rules,
    estimate: Estimate,
    watch: Watch,
) -> None:
    """Bring the estimate to the damped fixed point, as far as the number type allows."""
    size = int(np.diff(blocks).max(initial=0))
    entries = 1 + np.diff(system.branch_start[system.choice_start[blocks]]).max(initial=0)
    shape = size, int(entries), estimate.x.dtype
    scale = np.empty(size, estimate.x.dtype)
    workspace = _Workspace(new_chain(*shape), new_krylov(*shape), scale, watch.pulse)
    # Single vertices need no iteration, so they can afford a margin of a few roundings.
    fine = damping._replace(rate=min(damping.rate, 2 * system.error_per_branch))
    _settle(system, blocks, damping, fine, rules, estimate, workspace)


@kernel
def _settle(
    system: System,
    blocks: Array,
    damping: Damping,
    fine: Damping,
    rules: Rules,
    estimate: Estimate,
    workspace: _Workspace,
) -> None:
    block, count = 0, len(blocks) - 1
    while block < count and not workspace.pulse[STOP]:
        first = blocks[block]
        while block < count and blocks[block + 1] - blocks[block] == 1:
            block += 1
        if blocks[block] > first:
            sweep(system, fine, estimate, first, blocks[block], False, rules.free)
        else:
            block += 1
            _settle_block(system, damping, rules, estimate, first, blocks[block], workspace)
        workspace.pulse[DONE] = blocks[block]


@routine
def _settle_block(
    system: System,
    damping: Damping,
    rules: Rules,
    estimate: Estimate,
    first: int,
    last: int,
    workspace: _Workspace,
) -> None:
    size, pulse = last - first, workspace.pulse
    choices = int(system.choice_start[last] - system.choice_start[first])
    # An evaluation costs about this many sweeps, and is not repeated before `pause` of them.
    price = 2 + 40 * size // max(choices, size)
    pause = 1 if 5 * size < choices or size <= SMALL_BLOCK else 3
    patience, direct = FIRST_PATIENCE, size <= SMALL_BLOCK
    previous = record = damping.rate * 0 + 4
    free, sweeps, fresh, stalls, rounds = rules.free, 0, 0, 0, 0
    while not pulse[STOP]:
        backwards = sweeps % 4 == 3 if rules.ordered else sweeps % 2 == 1
        change, switches = sweep(system, damping, estimate, first, last, backwards, free)
        sweeps, fresh = sweeps + 1, fresh + 1
        pulse[SWEEPS] += size
        if 2 * change > damping.rate:
            ratio, previous = change / previous, change
            quick = size > SMALL_BLOCK and rounds == 0 and _fast(change, ratio, price, damping.rate)
            if fresh < pause or quick:
                continue
        elif free != rules.free:
            free, previous, record = rules.free, previous * 0 + 4, record * 0 + 4
            continue
        # With no margin to make up for it, a small residual may hide a large error.
        elif damping.side != UNDAMPED or rounds:
            return
        stalls = 0 if 2 * change < record else stalls + 1
        record, rounds = min(record, change), rounds + 1
        # Switches that gain far more than rounding are progress, whatever the residual says.
        hopeless = switches == 0 or change < 1000 * damping.rate or rounds > 1000 + 4 * size
        if (stalls > STALLS_BEFORE_GIVING_UP and hopeless) or patience > LAST_PATIENCE:
            return
        shrink = min(switches, size // 10 + 1) * (change * 0 + 1) / size / (1 + stalls * stalls)
        extract_chain(system, damping, estimate, first, last, workspace.chain)
        patience, direct = _evaluate(
            damping, estimate, first, size, shrink, patience, direct, workspace
        )
        pulse[EVALUATIONS] += 1
        fresh = 0
        if rules.free == MAX | MIN and (rules.take_turns or stalls > STALLS_BEFORE_TURNS):
            free = MIN


@inline
def _fast(change: float, ratio: float, sweeps: int, goal: float) -> bool:
    """Whether that many more sweeps, each shrinking the change by `ratio`, would finish."""
    for _ in range(sweeps):
        change *= min(ratio, 1)
    return 2 * change <= goal


@routine
def _evaluate(
    damping: Damping,
    estimate: Estimate,
    first: int,
    size: int,
    shrink: float,
    patience: int,
    direct: bool,
    workspace: _Workspace,
) -> tuple[int, bool]:
    """Correct the values by solving the chain; return `patience` and `direct` for next time.

    Whenever BiCGSTAB runs out of patience, elimination gets an equal budget and the patience
    doubles, so the total stays within a small factor of whichever suits this chain.
    """
    chain, krylov, scale, pulse = workspace
    x, scale = estimate.x[first : first + size], scale[:size]
    correction, sweep_cost = scale, int(chain.start[size]) + 4 * size
    budget = 30_000 + patience * sweep_cost // 2
    solved = direct = direct and eliminate(chain, size, 2 * budget, correction, pulse)
    if not solved:
        # Values are wanted to a relative precision, but not below what is still in motion.
        motion = damping.floor
        for row in range(size):
            if 2 * abs(chain.residual[row]) > damping.rate * abs(x[row]):
                motion = max(motion, abs(chain.residual[row]))
        for row in range(size):
            scale[row] = abs(x[row]) + motion
        goal = damping.rate / 4
        correction, left, count = bicgstab(chain, krylov, scale, shrink, goal, patience, pulse)
        pulse[4] += count
        solved = left < 1
        if left != 0:
            patience *= 2
            pulse[5] += 1
            if not 4 * left < 1 and eliminate(chain, size, 2 * budget, scale, pulse):
                solved, direct, correction = True, True, scale
    pulse[6] += direct
    if solved:
        for row in range(size):
            x[row] = clamped(damping, x[row] + correction[row])
    return patience, direct
