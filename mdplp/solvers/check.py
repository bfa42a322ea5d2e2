"""The check that turns numbers into proved bounds. Nothing else in the solvers is trusted.

A lower bound l is proved, with Max's strategy, if l <= r + discount * P l for that strategy's
choice at Max's vertices and for every choice elsewhere, and if no play can stay for ever where
l > 0 and the inequality is tight. An upper bound u is proved, with Min's strategy, by the reverse
inequalities and u >= bottom, because the value is the least solution.

An inequality passes if it holds by more than all rounding errors together, or for a reason that
needs no arithmetic: no term of it has the wrong sign.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from mdplp.graph.attractors import UNRANKED
from mdplp.kernels import inline, kernel
from mdplp.model.arena import INDEX, MAX, MIN, Array
from mdplp.solvers.bellman import System, advantage, relative_error
from mdplp.solvers.equations import Equations
from mdplp.solvers.sweeps import LOWER
from mdplp.threads import in_halves


class Bound(NamedTuple):
    """Values, and a strategy by which Max secures a lower bound or Min an upper one.

    Where a lower bound is level, each choice that is left has a successor of smaller `rank`.
    """

    side: int
    values: Array
    strategy: Array
    rank: Array

    def improved_by(self, other: Bound) -> Bound:
        """The closer of two proved bounds at each vertex, which is proved as well."""
        closer = self.side * other.values < self.side * self.values
        return Bound(
            self.side,
            np.where(closer, other.values, self.values),
            np.where(closer, other.strategy, self.strategy),
            np.where(
                closer, other.rank + (self.rank[self.rank < UNRANKED].max(initial=0) + 1), self.rank
            ),
        )


def holds(equations: Equations, bound: Bound) -> bool:
    """Whether the bound is proved for the exact model."""
    system, values, given = equations.system, bound.values, equations.given
    trivial = equations.bottom if bound.side == LOWER else equations.top

    def holds_on(begin: int, end: int) -> bool:
        return _holds_on(system, bound, given, trivial, begin, end)

    return bool(
        ((values == equations.target) | ~given).all()
        and equations.bottom <= values.min() <= values.max() <= equations.top
        and all(in_halves(holds_on, system.choice_start, len(system.successor)))
    )


@kernel
def _holds_on(
    system: System, bound: Bound, given: Array, trivial: float, begin: int, end: int
) -> bool:
    player = MAX if bound.side == LOWER else MIN
    for vertex in range(INDEX(begin), INDEX(end)):
        if given[vertex] or bound.values[vertex] == trivial:
            continue
        first, last = system.choice_start[vertex], system.choice_start[vertex + 1]
        if system.owner[vertex] == player:
            if not first <= bound.strategy[vertex] < last:
                return False
            first, last = bound.strategy[vertex], bound.strategy[vertex] + INDEX(1)
        for choice in range(first, last):
            total, size = advantage(system, bound.values, vertex, choice)
            if -bound.side * total > relative_error(system, choice) * size + system.underflow:
                continue
            if not _holds_by_signs(system, bound, vertex, choice):
                return False
    return True


@inline
def _holds_by_signs(system: System, bound: Bound, vertex: int, choice: int) -> bool:
    side, here = bound.side, bound.values[vertex]
    if len(system.reward) and system.reward_size[choice] != 0:
        return False
    if system.stop and side * here < 0:
        return False
    progress = side != LOWER or system.stop != 0
    for branch in range(system.branch_start[choice], system.branch_start[choice + 1]):
        successor = system.successor[branch]
        there = bound.values[successor]
        if side * there > side * here:
            return False
        progress |= there != here or bound.rank[successor] < bound.rank[vertex]
    return progress
