"""What the graph alone decides: the vertices of value exactly 0 and exactly 1."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from mdplp.graph.attractors import Attractor, almost_sure, attract, choose_unhit, new_search
from mdplp.model.arena import MAX, NONE, Array
from mdplp.solvers.equations import Equations


class Qualitative(NamedTuple):
    """The `zero` and `one` sets, with a `strategy` that is optimal on them.

    Elsewhere Max's strategy makes progress, by `rank`, to the target or to a reward.
    """

    zero: Array
    one: Array
    strategy: Array
    rank: Array

    @property
    def undecided(self) -> Array:
        """The vertices whose value takes arithmetic."""
        return ~(self.zero | self.one)


def analyse(equations: Equations) -> Qualitative:
    """Find the zero and one sets."""
    system, strategy = equations.system, equations.first_choices()
    if equations.bottom < 0 or (not equations.is_probability and system.reward.all()):
        rank = np.zeros(len(strategy), np.int64)
        return Qualitative(equations.ended, equations.target, strategy, rank)
    arena, predecessors = system.arena, equations.predecessors
    search = new_search(arena, system.owner == MAX)
    search.needed[equations.ended] = 0
    positive = attract(predecessors, search, equations.target, system.reward > 0)
    zero = ~positive.members
    choose_unhit(arena, search.unhit, np.flatnonzero(zero & ~equations.ended), strategy)
    _follow(positive, strategy)
    if not equations.is_probability:
        return Qualitative(zero, equations.target, strategy, positive.rank)
    if not zero.any():
        return Qualitative(zero, ~zero, strategy, positive.rank)
    sure = almost_sure(arena, predecessors, equations.target, positive)
    _follow(sure, strategy)
    one = sure.members
    return Qualitative(zero, one, strategy, np.where(one, sure.rank, positive.rank))


def _follow(attractor: Attractor, strategy: Array) -> None:
    np.copyto(strategy, attractor.choice, where=attractor.members & (strategy != NONE))
