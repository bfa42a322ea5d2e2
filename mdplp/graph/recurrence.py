"""Where a player can, with positive probability, make marked choices infinitely often (Büchi)."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from mdplp.graph.attractors import (
    UNRANKED,
    Attractor,
    Predecessors,
    Search,
    attract,
    choose_unhit,
    new_search,
)
from mdplp.graph.end_components import end_components_of
from mdplp.model.arena import INDEX, NONE, Arena, Array, count_rows


class Recurrence(NamedTuple):
    """The player wins where the `layer` is not UNRANKED.

    There the player's `strategy`, and each choice of the opponent, has a successor in a lower
    layer, or stays in its layer and is marked or has a successor of smaller `rank`. Elsewhere the
    opponent's `strategy`, where it is not NONE, sees marked choices finitely often; any choice
    that avoids the winning region will do at the other vertices.
    """

    layer: Array
    rank: Array
    strategy: Array

    @property
    def members(self) -> Array:
        """The winning region, as a boolean array."""
        return self.layer != UNRANKED


def recurrence_of(
    arena: Arena, predecessors: Predecessors, player: int, included: Array, marked: Array
) -> Recurrence:
    """Solve the game on the included vertices, by adding almost-sure regions and attractors."""
    size, own = len(included), arena.owner == player
    layer, rank = np.full(size, UNRANKED), np.zeros(size, np.int64)
    strategy, floor = np.full(size, NONE, INDEX), 0
    safe = np.ones(len(marked), bool)
    while True:
        rest = included & (layer == UNRANKED)
        strategy[rest] = NONE
        leader, inside = end_components_of(arena, predecessors, rest, safe)
        region = np.isin(leader, leader[predecessors.source[inside & marked]])
        if not region.any():
            break
        sure = _almost_surely(arena, predecessors, own, region, safe, inside, marked, strategy)
        if not sure.members.any():
            break
        search = new_search(arena, own)
        search.needed[~included] = 0
        towards = attract(predecessors, search, sure.members | (layer != UNRANKED))
        new = towards.members & rest
        layer[new] = floor + np.where(sure.members, 0, 1 + towards.rank)[new]
        rank[sure.members] = sure.rank[sure.members]
        strategy[new] = np.where(sure.members, sure.choice, towards.choice)[new]
        safe, floor = search.unhit, floor + size + 1
    return Recurrence(layer, rank, strategy)


def _almost_surely(
    arena: Arena,
    predecessors: Predecessors,
    own: Array,
    region: Array,
    safe: Array,
    inside: Array,
    marked: Array,
    escape: Array,
) -> Attractor:
    """The part of some end components that the player wins; write the opponent's `escape`."""
    leaving = _search(arena, ~own, safe, region)
    nowhere = np.zeros_like(region)
    gone = attract(predecessors, leaving, nowhere, safe & ~inside)
    while True:
        np.copyto(escape, gone.choice, where=gone.choice != NONE)
        region = region & ~gone.members
        marking = _search(arena, own, leaving.unhit, region)
        reaching = attract(predecessors, marking, nowhere, marked)
        starved = region & ~reaching.members
        if not starved.any():
            return reaching
        choose_unhit(arena, marking.unhit, np.flatnonzero(starved), escape)
        gone = attract(predecessors, leaving, starved)


def _search(arena: Arena, choosers: Array, allowed: Array, region: Array) -> Search:
    search = new_search(arena, choosers)
    counts = count_rows(allowed, arena.choice_start)
    search.needed[:] = np.where(choosers, np.minimum(counts, 1), counts) * region
    search.unhit[:] = allowed
    return search
