"""The linear system that a pair of strategies leaves of one block."""

from __future__ import annotations

from typing import NamedTuple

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


@routine
def extract_chain(
    system: System, damping: Damping, estimate: Estimate, first: int, last: int, chain: Chain
) -> None:
    """Write the chain of the vertices from `first` up to `last`, numbered from 0."""
    x, strategy = estimate
    zero, entries = damping.rate * 0, 0
    for place in range(first, last):
        vertex, row = INDEX(place), INDEX(place - first)
        choice, value = strategy[vertex], x[vertex]
        chain.leak[row], chain.residual[row] = 1, zero
        if choice != NONE:
            step = damped_step(damping, value, damped_gain(system, damping, x, vertex, choice))
            chain.residual[row] = step
            if step != damping.ceiling - value:
                begin, leak, mass = entries, system.stop, zero
                for branch in range(system.branch_start[choice], system.branch_start[choice + 1]):
                    successor = system.successor[branch]
                    weight = system.discount * system.probability[branch]
                    if not first <= successor < last or strategy[successor] == NONE:
                        leak += weight
                    elif successor != vertex:
                        chain.column[entries], chain.weight[entries] = successor - first, weight
                        entries += 1
                        mass += weight
                # A margin that pulls towards zero is one more way of ending.
                if damping.side * value < 0 or (value == 0 and damping.side < 0):
                    leak += damping.rate * (mass + leak)
                for entry in range(begin, entries):
                    chain.weight[entry] /= mass + leak
                chain.leak[row] = leak / (mass + leak)
        chain.start[row + 1] = entries
