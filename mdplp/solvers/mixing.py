"""Solves a large discounted chain that mixes quickly, by Jacobi steps on two threads.

Such a chain has one slow mode, the constant vector. Each step removes it by a shift, as in
MacQueen's extrapolation, and the rest dies out within a dozen steps.
"""

from __future__ import annotations

import math
from functools import partial

import numpy as np

from mdplp.kernels import lean, vectorised
from mdplp.model.arena import INDEX, Array
from mdplp.solvers.chains import Chain
from mdplp.threads import in_halves

# A step that leaves more of the residual than this shows that the chain does not mix quickly.
SLOW = 0.8
LEAST_STEPS, MOST_STEPS = 6, 80
# The residual is measured in absolute terms, which suits only values of like size.
WIDEST_RANGE = 1000


def solve_mixing(
    chain: Chain, sizes: Array, rate: float, shrink: float, vectors: Array
) -> Array | None:
    """A solution whose residual has shrunk by that factor, or is below `rate` times the `sizes`.

    The result is None if that would be slow.
    """
    count, smallest = len(sizes), sizes.min()
    if sizes.max() > WIDEST_RANGE * smallest:
        return None
    start, leak = chain.start[: count + 1], chain.leak[:count].sum()
    before, after = vectors[0, :count], vectors[1, :count]
    after[:] = chain.residual[:count]
    total, norms = after.sum(), [float(after.std())]
    for steps in range(1, MOST_STEPS):
        before, after = after, before
        shift = float(total * (1 / leak - 1 / count))
        step = partial(_step, chain, before, shift, after)
        total, square = np.sum(in_halves(step, start, int(start[-1])), axis=0)
        norms.append(norm := math.sqrt(square / count))
        if 16 * norm <= rate * smallest or (steps >= LEAST_STEPS and norm <= shrink * norms[0]):
            return after
        if steps >= 3 and not norm < SLOW**2 * norms[-3]:
            break
    return None


@lean
def _step(
    chain: Chain, before: Array, shift: float, after: Array, begin: int, end: int
) -> tuple[float, float]:
    """One step from `before` plus `shift`; returns the sums of the changes and of their squares."""
    total = square = 0.0
    for row in range(INDEX(begin), INDEX(end)):
        after[row] = chain.residual[row] + shift * (1 - chain.leak[row]) + _row(chain, before, row)
        change = after[row] - before[row] - shift
        total, square = total + change, square + change * change
    return total, square


@vectorised
def _row(chain: Chain, vector: Array, row: int) -> float:
    total = 0.0
    for entry in range(chain.start[row], chain.start[row + 1]):
        total += chain.weight[entry] * vector[chain.column[entry]]
    return total
