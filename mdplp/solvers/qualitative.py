"""What the graph alone decides: the vertices of value exactly 0 and exactly 1."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from mdplp.graph.attractors import Attractor, almost_sure, attract, choose_unhit, new_search
from mdplp.graph.recurrence import Recurrence, recurrence_of
from mdplp.kernels import kernel
from mdplp.model.arena import INDEX, MAX, MIN, NONE, Array, count_rows, entries_of, starts
from mdplp.solvers.bellman import System
from mdplp.solvers.equations import Equations


class Qualitative(NamedTuple):
    """The `zero` and `one` sets, with a `strategy` that is optimal on them.

    Elsewhere Max's strategy makes progress, by `rank`, to the target, a reward or the end, and
    Min's avoids paying for ever.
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
    if equations.must_end:
        return _analyse_ending(equations)
    if system.stop and (equations.mixed or _pays_soon(equations)):
        rank = np.zeros(len(strategy), np.int64)
        return Qualitative(equations.ended, equations.target, strategy, rank)
    arena, predecessors = system.arena, equations.predecessors
    positive, unhit = progress_of(equations)
    zero = ~positive.members
    _follow(positive, strategy)
    if equations.is_total and equations.players == MIN:
        escape = attract(predecessors, new_search(arena, system.owner == MIN), zero)
        hasten(system, escape.rank, equations.decides(MIN) & ~zero, strategy)
    elif equations.is_total and equations.players & MIN:
        moves = _paying_for_ever(equations).strategy
        np.copyto(strategy, moves, where=equations.decides(MIN) & (moves != NONE))
    choose_unhit(arena, unhit, np.flatnonzero(zero & ~equations.ended), strategy)
    if not equations.is_probability:
        return Qualitative(zero, equations.target, strategy, positive.rank)
    sure = almost_sure(arena, predecessors, equations.target, positive) if zero.any() else positive
    if sure is not positive:
        _follow(sure, strategy)
    one = sure.members
    hasten(system, sure.rank, one & equations.decides(MAX), strategy, one)
    return Qualitative(zero, one, strategy, np.where(one, sure.rank, positive.rank))


def _pays_soon(equations: Equations) -> bool:
    """Whether every choice pays, or may lead to a vertex at which all do. Gives up on many."""
    system = equations.system
    if system.reward.all():
        return True
    idle = (system.reward == 0).nonzero()[0].astype(INDEX)
    if 16 * len(idle) > len(system.reward):
        return False
    paying = ~equations.given
    paying[system.choice_start.searchsorted(idle, "right") - 1] = False
    successors = system.successor[entries_of(system.branch_start, idle)]
    offsets = starts(system.branch_start[idle + 1] - system.branch_start[idle])
    return bool(count_rows(paying[successors], offsets).all())


def progress_of(equations: Equations, strategy: Array | None = None) -> tuple[Attractor, Array]:
    """Where Max, by this strategy or by any, makes progress; and the choices that make none."""
    system = equations.system
    search = new_search(system.arena, system.owner == MAX)
    if strategy is not None:
        search.unhit[:] = equations.choices_left(MAX, strategy)
    if equations.must_end:
        return attract(equations.predecessors, search, equations.ended), search.unhit
    search.needed[equations.ended] = 0
    goal = equations.target, system.reward > 0
    return attract(equations.predecessors, search, *goal), search.unhit


def is_proper(equations: Equations) -> bool:
    """Whether all values are finite, as they may not be once a player has a bad strategy."""
    if equations.must_end:
        return bool(equations.ending.members.all())
    return not equations.is_total or not _paying_for_ever(equations).members.any()


def _paying_for_ever(equations: Equations) -> Recurrence:
    arena, paying = equations.system.arena, equations.system.reward > 0
    return recurrence_of(arena, equations.predecessors, MAX, ~equations.given, paying)


def _analyse_ending(equations: Equations) -> Qualitative:
    """The value is 0 where Max can end the play for free, if nothing can be gained."""
    system, predecessors, ended = equations.system, equations.predecessors, equations.ended
    strategy, ending = equations.first_choices(), equations.ending
    _follow(ending, strategy)
    hasten(system, ending.rank, equations.decides(MAX), strategy)
    if equations.top > 0:
        return Qualitative(ended, equations.target, strategy, ending.rank)
    search = new_search(system.arena, system.owner == MAX)
    search.unhit[:] = costless = system.reward == 0
    free = attract(predecessors, search, ended)
    if (free.members != ended).any():
        free = almost_sure(system.arena, predecessors, ended, free, costless)
        _follow(free, strategy)
    zero = free.members
    rank = np.where(zero, free.rank, ending.rank)
    return Qualitative(zero, equations.target, strategy, rank)


def _follow(attractor: Attractor, strategy: Array) -> None:
    np.copyto(strategy, attractor.choice, where=attractor.members & (strategy != NONE))


def hasten(
    system: System, rank: Array, vertices: Array, strategy: Array, region: Array | None = None
) -> None:
    """Take the choice most likely to lower the rank: one that merely can may take 1e50 steps.

    `vertices` is a boolean array. If there is a `region`, a choice must stay in its vertex's, at
    no cost.
    """
    regions = np.empty(0, INDEX) if region is None else region.astype(INDEX, copy=False)
    _hasten(system, rank, np.flatnonzero(vertices), strategy, regions)


@kernel
def _hasten(system: System, rank: Array, vertices: Array, strategy: Array, region: Array) -> None:
    for vertex in vertices:
        best = 0.0
        for choice in range(system.choice_start[vertex], system.choice_start[vertex + 1]):
            costs = len(region) > 0 and len(system.reward) > 0 and system.reward[choice] != 0
            chance = -np.inf if costs else 0.0
            for branch in range(system.branch_start[choice], system.branch_start[choice + 1]):
                successor = system.successor[branch]
                if len(region) and region[successor] != region[vertex]:
                    chance = -np.inf
                elif rank[successor] < rank[vertex]:
                    chance += system.probability[branch]
            if chance > best:
                best, strategy[vertex] = chance, choice
