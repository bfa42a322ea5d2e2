"""The linear system that a pair of strategies leaves of one block."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from mdplp.kernels import inline, lean, prefetch
from mdplp.model.arena import INDEX, NONE, Array
from mdplp.solvers.bellman import System
from mdplp.solvers.sweeps import Damping, Estimate, damped_gain, damped_step, is_coarse

AHEAD = 8


class Chain(NamedTuple):
    """The equations d(i) = residual(i) + sum_j weight(i, j) d(j) for a correction d.

    The weights are in CSR form, with no diagonal. Those of a row and its `leak` add up to 1.
    """

    start: Array
    column: Array
    weight: Array
    leak: Array
    residual: Array


def new_chain(size: int, entries: int) -> Chain:
    """Memory for chains up to this size."""
    start, column = np.zeros(size + 1, INDEX), np.empty(entries, INDEX)
    return Chain(start, column, np.empty(entries), np.empty(size), np.empty(size))


@lean
def extract_chain(
    system: System,
    damping: Damping,
    estimate: Estimate,
    first: int,
    last: int,
    top: int,
    bottom: int,
    chain: Chain,
) -> None:
    """Write the rows from `top` up to `bottom` of a block's chain. Its vertices count from 0."""
    x, strategy = estimate
    entries, coarse = INDEX(0), is_coarse(damping)
    for row in range(INDEX(bottom - top)):
        vertex = INDEX(first + top + row)
        if vertex + 2 * AHEAD < last:
            _fetch_choices(system, strategy[vertex + AHEAD], strategy[vertex + 2 * AHEAD])
        choice, value, begin = strategy[vertex], x[vertex], entries
        step, leak, mass = 0.0, system.stop, 0.0
        if choice != NONE:
            gain = damped_gain(system, damping, x, vertex, choice, coarse)
            step = max(damped_step(system, damping, value, gain), damping.bottom - value)
            branch = system.branch_start[choice]
            while branch < system.branch_start[choice + 1]:
                successor = system.successor[branch]
                weight = system.discount * system.probability[branch]
                inside = (first <= successor) & (successor < last)
                kept = inside & (successor != vertex)
                leak, mass = leak + (0.0 if inside else weight), mass + (weight if kept else 0.0)
                chain.column[entries], chain.weight[entries] = INDEX(successor - first), weight
                entries, branch = INDEX(entries + kept), INDEX(branch + 1)
        # A margin that pulls towards zero is one more way of ending.
        if damping.side * value < 0 or (value == 0 and damping.side < 0):
            leak += damping.rate * (mass + leak)
        if mass + leak == 0 or choice == NONE or step > damping.top - value:
            entries, chain.leak[row] = begin, 1.0
            chain.residual[row] = min(step, damping.top - value)
        else:
            factor = 1 / (mass + leak)
            chain.leak[row], chain.residual[row] = leak * factor, step * factor
            while begin < entries:
                chain.weight[begin] *= factor
                begin = INDEX(begin + 1)
        chain.start[row + 1] = entries


@inline
def _fetch_choices(system: System, soon: int, later: int) -> None:
    """One choice in ten is read, so the hardware cannot guess which."""
    prefetch(system.branch_start, later)
    prefetch(system.reward, later)
    if soon != NONE:
        first, last = system.branch_start[soon], system.branch_start[soon + 1] - 1
        prefetch(system.successor, first)
        prefetch(system.probability, first)
        prefetch(system.probability, last)


@inline
def peel(chain: Chain, size: int, inflow: Array, order: Array) -> int:
    """Order first the rows that no cycle leads to, each before its successors; count them.

    The other rows follow in their own order.
    """
    for row in range(size):
        inflow[row] = 0
    for entry in range(chain.start[size]):
        inflow[chain.column[entry]] += 1
    count = INDEX(0)
    for row in range(size):
        order[count] = row
        count = INDEX(count + (inflow[row] == 0))
    place = INDEX(0)
    while place < count:
        row, place = order[place], INDEX(place + 1)
        entry = chain.start[row]
        while entry < chain.start[row + 1]:
            column, entry = chain.column[entry], INDEX(entry + 1)
            inflow[column] -= 1
            order[count] = column
            count = INDEX(count + (inflow[column] == 0))
    for row in range(size):
        if inflow[row] != 0:
            order[place] = row
            place = INDEX(place + 1)
    return int(count)


@inline
def copy_core(chain: Chain, rows: Array, number: Array, core: Chain) -> None:
    """Copy rows that lead only to each other, and `number` them from 0."""
    for place in range(len(rows)):
        number[rows[place]] = place
    entries = 0
    for place in range(len(rows)):
        row = rows[place]
        core.leak[place], core.residual[place] = chain.leak[row], chain.residual[row]
        for entry in range(chain.start[row], chain.start[row + 1]):
            core.column[entries] = number[chain.column[entry]]
            core.weight[entries] = chain.weight[entry]
            entries += 1
        core.start[place + 1] = entries


@inline
def substitute(chain: Chain, order: Array, core_solution: Array) -> None:
    """Overwrite the residual with the solution, given that of the last rows of the order."""
    solution, peeled = chain.residual, len(order) - len(core_solution)
    for place in range(len(core_solution)):
        solution[order[peeled + place]] = core_solution[place]
    for place in range(peeled - 1, -1, -1):
        row = order[INDEX(place)]
        total, entry = solution[row], chain.start[row]
        while entry < chain.start[row + 1]:
            total += chain.weight[entry] * solution[chain.column[entry]]
            entry = INDEX(entry + 1)
        solution[row] = total
