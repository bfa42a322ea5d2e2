"""Exact values: start from the float strategies, and go on in rationals, block by block."""

from __future__ import annotations

from itertools import pairwise

import numpy as np

from mdplp.model.arena import Array
from mdplp.model.rationals import rational
from mdplp.solvers.equations import Equations
from mdplp.solvers.precise import PreciseBlocks, Precision
from mdplp.solvers.qualitative import Qualitative, progress_of
from mdplp.solvers.reduction import CONSTANTS, Reduction, reduction_of
from mdplp.solvers.sweeps import Estimate
from mdplp.solvers.watch import DONE, Watch


def starting_from(equations: Equations, qualitative: Qualitative, strategy: Array) -> Reduction:
    """A reduction whose first strategy is this one, wherever Max makes progress by it."""
    rank, usable = qualitative.rank, qualitative.undecided
    if not equations.system.stop:
        progress, _ = progress_of(equations, strategy)
        usable &= progress.members
        # The others keep their order, after all that make progress.
        later = np.minimum(rank, 2**61) + len(rank)
        rank = np.where(usable, progress.rank, np.where(qualitative.undecided, later, rank))
    warm = qualitative._replace(
        strategy=np.where(usable, strategy, qualitative.strategy), rank=rank
    )
    return reduction_of(equations, warm, always_copy=True)


def solve_exactly(
    equations: Equations, qualitative: Qualitative, strategy: Array, watch: Watch
) -> Estimate:
    """The values as rationals, and optimal strategies.

    Improvement ends only where the equations hold exactly and Max makes progress, which is a proof.
    """
    reduction = starting_from(equations, qualitative, strategy)
    size, strategy = len(reduction.strategy), reduction.strategy.copy()
    watch.begin("solving exactly", size)
    blocks = PreciseBlocks(
        reduction, np.arange(CONSTANTS, size), qualitative.strategy, Precision(), watch
    )
    x = [rational(0), rational(1)] + [None] * (size - CONSTANTS)
    for count, (first, last) in enumerate(pairwise(reduction.blocks.tolist())):
        blocks.solve(first, last, x, strategy)
        if count % 256 == 0:
            watch.raise_if_stopped()
            watch.pulse[DONE] = last
    return Estimate(reduction.lift(np.array(x, object)), reduction.lift_strategy(strategy)[0])
