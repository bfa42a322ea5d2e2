"""Evaluates the current strategies on one block, by whichever linear solver suits their chain."""

from __future__ import annotations

import threading
from typing import NamedTuple

import numpy as np

from mdplp.kernels import inline, lean, routine
from mdplp.model.arena import INDEX, Array
from mdplp.solvers.bellman import System
from mdplp.solvers.chains import Chain, copy_core, extract_chain, new_chain, peel, substitute
from mdplp.solvers.elimination import eliminate
from mdplp.solvers.krylov import Krylov, bicgstab, new_krylov
from mdplp.solvers.sweeps import Damping, Estimate, clamped
from mdplp.solvers.watch import EVALUATIONS

# A chain of this size is eliminated faster than iterated, however it fills in.
SMALL_CHAIN = 40
# With this many vertices and branches, allocating memory takes as long as solving.
SMALL_MODEL = 1000

_kept = threading.local()


class Workspace(NamedTuple):
    """Memory for evaluating any one block."""

    chain: Chain
    core: Chain
    krylov: Krylov
    place: Array
    order: Array
    initial: Array
    scale: Array
    pulse: Array


class Habit(NamedTuple):
    """What earlier evaluations of a block have taught.

    Whenever BiCGSTAB runs out of `patience`, elimination gets an equal budget and the patience
    doubles, so the total stays within a small factor of whichever is better. Once elimination has
    succeeded, it goes first: the block is solved `direct`ly. The last evaluation took as long as
    `price` sweeps.
    """

    patience: int
    direct: bool
    price: int


FIRST_HABIT = Habit(patience=32, direct=False, price=0)


def new_workspace(size: int, entries: int, pulse: Array) -> Workspace:
    """Memory for blocks up to this size. What is never touched costs nothing."""
    shape = size, entries + 1
    indices = np.empty(size + 1, INDEX), np.empty(size + 1, INDEX), np.empty(size, INDEX)
    chains = new_chain(*shape), new_chain(*shape)
    return Workspace(*chains, new_krylov(*shape), *indices, np.empty(size), pulse)


def small_workspace(pulse: Array) -> Workspace:
    """Memory for any small model, which each thread keeps."""
    if not hasattr(_kept, "workspace"):
        _kept.workspace = new_workspace(SMALL_MODEL, SMALL_MODEL, pulse)
    return Workspace._make((*_kept.workspace[:-1], pulse))


@lean
def evaluate(
    system: System,
    damping: Damping,
    estimate: Estimate,
    first: int,
    last: int,
    shrink: float,
    habit: Habit,
    workspace: Workspace,
) -> Habit:
    """Move the values towards those of the strategies, shrinking the residual by that factor."""
    top = first - first  # a literal 0 would compile the extraction a second time
    extract_chain(system, damping, estimate, first, last, top, last - first, workspace.chain)
    return correct(system, damping, estimate, first, last, shrink, habit, workspace)


@lean
def correct(
    system: System,
    damping: Damping,
    estimate: Estimate,
    first: int,
    last: int,
    shrink: float,
    habit: Habit,
    workspace: Workspace,
) -> Habit:
    """Solve the chain that has been extracted, and add the solution to the values.

    Under fixed strategies most vertices of a protocol model are transient. They are peeled off,
    and only the core that is left needs a solver.
    """
    chain, size, x = workspace.chain, last - first, estimate.x[first:last]
    peeled = peel(chain, size, workspace.place, workspace.order)
    scale = workspace.scale[:size]
    _scale(damping, x, chain.residual, scale)
    if 4 * peeled < size:
        peeled, core = 0, chain
    else:
        core = workspace.core
        copy_core(chain, workspace.order[peeled:size], workspace.place, core)
        for row in range(size - peeled):
            scale[row] = scale[workspace.order[peeled + row]]
    # Iterating is worth at least as much time as the sweep and the copying around it.
    branch_start, choice_start = system.branch_start, system.choice_start
    branches = int(branch_start[choice_start[last]] - branch_start[choice_start[first]])
    around = branches + 6 * size
    correction = workspace.krylov.vectors[0, : size - peeled]
    habit = _solve(core, scale[: size - peeled], damping.rate / 4, shrink, around, habit, workspace)
    if peeled:
        substitute(chain, workspace.order[:size], correction)
        correction = chain.residual
    _correct(damping, x, correction)
    workspace.pulse[EVALUATIONS] += 1
    return habit


@routine
def _solve(
    chain: Chain,
    scale: Array,
    goal: float,
    shrink: float,
    free_work: int,
    habit: Habit,
    workspace: Workspace,
) -> Habit:
    """Leaves the solution in the first of the workspace's vectors."""
    size, pulse = len(scale), workspace.pulse
    iteration_cost = 2 * int(chain.start[size]) + 4 * size + 1
    least = min(free_work // iteration_cost, 1000)
    patience = least + habit.patience
    budget = 200_000 + patience * iteration_cost
    solution, spare = workspace.krylov.vectors[0, :size], workspace.krylov.vectors[-1, :size]
    if habit.direct or size <= SMALL_CHAIN:
        work = eliminate(chain, size, 4 * budget, solution, pulse)
        if work:
            return Habit(habit.patience, habit.direct, work // free_work)
    left, count = bicgstab(chain, workspace.krylov, scale, shrink, goal, least, patience, pulse)
    price = count * iteration_cost // free_work
    if left == 0:
        return Habit(habit.patience, False, price)
    if not 100 * left < 1 and eliminate(chain, size, budget, spare, pulse):
        for row in range(size):
            solution[row] = spare[row]
        return Habit(2 * habit.patience, True, price)
    if not left < 1:
        solution[:] = 0.0
    return Habit(2 * habit.patience, False, price)


@inline
def _scale(damping: Damping, x: Array, residual: Array, scale: Array) -> None:
    """Values are wanted to a relative precision, but not below what is still in motion."""
    motion = damping.floor
    for row in range(len(x)):
        if abs(residual[row]) > motion and 2 * abs(residual[row]) > damping.rate * abs(x[row]):
            motion = abs(residual[row])
    for row in range(len(x)):
        scale[row] = abs(x[row]) + motion


@inline
def _correct(damping: Damping, x: Array, correction: Array) -> None:
    for row in range(len(x)):
        x[row] = clamped(damping, x[row] + correction[row])
