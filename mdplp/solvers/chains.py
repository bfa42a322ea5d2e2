"""The linear system that a pair of strategies leaves of one block."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from mdplp.kernels import routine
from mdplp.model.arena import INDEX, NONE, Array
from mdplp.solvers.bellman import System
from mdplp.solvers.sweeps import Damping, Estimate, damped_gain, damped_step


class Chain(NamedTuple):
    """The equations d(i) = residual(i) + sum_j weight(i, j) d(j) for a correction d.

    The weights are in CSR form, with no diagonal. Those of a row and its `leak` add up to 1.
    """

    start: Array
    column: Array
    weight: Array
    leak: Array
    residual: Array


def new_chain(size: int, entries: int, number: np.dtype[np.generic]) -> Chain:
    """Memory for chains up to this size."""
    start, column = np.zeros(size + 1, INDEX), np.empty(entries, INDEX)
    return Chain(start, column, np.empty(entries, number), *np.empty((2, size), number))


@routine
def extract_chain(
    system: System, damping: Damping, estimate: Estimate, first: int, last: int, chain: Chain
) -> None:
    """Write the chain of the vertices from `first` up to `last`, numbered from 0."""
    x, strategy = estimate
    zero, entries = damping.rate * 0, INDEX(0)
    # Copying comes first, in a loop so plain that its cache misses overlap.
    for row in range(INDEX(last - first)):
        vertex = INDEX(first + row)
        choice, leak = strategy[vertex], system.stop
        if choice != NONE:
            for branch in range(system.branch_start[choice], system.branch_start[choice + 1]):
                successor = system.successor[branch]
                weight = system.discount * system.probability[branch]
                inside = first <= successor < last
                leak += zero if inside else weight
                chain.column[entries], chain.weight[entries] = INDEX(successor - first), weight
                entries = INDEX(entries + (inside and successor != vertex))
        chain.leak[row], chain.start[row + 1] = leak, entries
    for row in range(INDEX(last - first)):
        vertex = INDEX(first + row)
        choice, value, step = strategy[vertex], x[vertex], zero
        if choice != NONE:
            gain = damped_gain(system, damping, x, vertex, choice)
            step = max(damped_step(system, damping, value, gain), damping.bottom - value)
        leak = mass = chain.leak[row]
        for entry in range(chain.start[row], chain.start[row + 1]):
            mass += chain.weight[entry]
        # A margin that pulls towards zero is one more way of ending.
        if damping.side * value < 0 or (value == 0 and damping.side < 0):
            leak, mass = leak + damping.rate * mass, mass + damping.rate * mass
        held = mass == 0 or choice == NONE or step > damping.top - value
        factor = zero if held else 1 / mass
        chain.leak[row] = zero + 1 if held else leak * factor
        chain.residual[row] = min(step, damping.top - value) if held else step * factor
        for entry in range(chain.start[row], chain.start[row + 1]):
            chain.weight[entry] *= factor
