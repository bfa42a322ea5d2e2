"""Maximal end components: the sets in which the players, together, can stay for ever."""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np

from mdplp.graph.attractors import Predecessors, Search, attract, hit, new_search, spread
from mdplp.graph.components import Walk, new_walk, search_components
from mdplp.kernels import inline, kernel
from mdplp.model.arena import INDEX, NONE, Arena, Array, lengths


class EndComponents(NamedTuple):
    """`leader[v]` is one fixed vertex of v's component, or NONE. `inside` choices stay in it."""

    leader: Array
    inside: Array


def end_components_of(
    arena: Arena, predecessors: Predecessors, included: Array, allowed: Array | None = None
) -> EndComponents:
    """The maximal end components among the included vertices, using the allowed choices."""
    search = _trimmed(arena, predecessors, included, allowed)
    candidates = search.needed > 0
    leader = np.full(len(included), NONE, INDEX)
    if not candidates.any():
        return EndComponents(leader, np.zeros_like(search.unhit))
    # A branch that is no longer usable becomes a self-loop, which a search passes over.
    counts = lengths(arena.branch_start)
    successor = np.where(
        np.repeat(search.unhit, counts), arena.successor, np.repeat(predecessors.source, counts)
    )
    walk = new_walk(arena, successor, candidates)
    worklist = _Worklist(np.empty_like(leader), candidates.copy(), candidates.copy())
    worklist.stack[: candidates.sum()] = np.flatnonzero(candidates)
    _refine(arena, predecessors, search, walk, worklist, leader, 64 + math.isqrt(len(successor)))
    leader[search.needed <= 0] = NONE
    inside = search.unhit & (leader != NONE)[predecessors.source]
    return EndComponents(leader, inside)


def has_end_component(arena: Arena, predecessors: Predecessors, included: Array) -> bool:
    """Whether a play can stay among the included vertices for ever."""
    return bool((_trimmed(arena, predecessors, included, None).needed > 0).any())


def _trimmed(
    arena: Arena, predecessors: Predecessors, included: Array, allowed: Array | None
) -> Search:
    """The search that has attracted every vertex at which all choices risk leaving."""
    search = new_search(arena, np.zeros_like(included))
    outside = ~included | (search.needed == 0)
    attract(predecessors, search, outside, None if allowed is None else ~allowed)
    return search


class _Worklist(NamedTuple):
    """Vertices that have lost a choice since their component was found are `stale`."""

    stack: Array
    stacked: Array
    stale: Array


@kernel
def _refine(
    arena: Arena,
    predecessors: Predecessors,
    search: Search,
    walk: Walk,
    worklist: _Worklist,
    leader: Array,
    budget: int,
) -> None:
    """Split components and drop the choices between them until nothing changes.

    Searching everything after each split would be quadratic on nested components, so short
    searches from the stale vertices come first, until they have wasted as much as a full one.
    """
    stack, stacked, stale = worklist
    height = 0
    for vertex in range(len(stale)):
        height += int(stale[vertex])
    # Below `tried`, the stack holds the vertices whose short search was cut off.
    tried, wasted, full_cost = height, 0, 0
    while height:
        full = height == tried or wasted > full_cost
        first = 0 if full else height - 1
        roots = first
        for place in range(first, height):
            vertex = stack[place]
            stacked[vertex] = False
            if stale[vertex] and search.needed[vertex] > 0:
                stack[roots] = vertex
                roots += 1
        count = search_components(walk, stack[first:roots], NONE if full else budget)
        if count < 0:
            stacked[stack[first]] = True
            stack[first], stack[tried] = stack[tried], stack[first]
            tried += 1
            wasted += budget
            continue
        if full:
            tried, wasted, full_cost = 0, 0, int(walk.start[count])
        height = _separate(arena, predecessors, search, walk, worklist, leader, count, first)


@inline
def _separate(
    arena: Arena,
    predecessors: Predecessors,
    search: Search,
    walk: Walk,
    worklist: _Worklist,
    leader: Array,
    count: int,
    height: int,
) -> int:
    """Cut the choices that enter the components just found; return the worklist's height."""
    found = walk.order[: walk.start[count]]
    for component in range(count):
        for place in range(walk.start[component], walk.start[component + 1]):
            vertex = found[place]
            leader[vertex] = found[walk.start[component]]
            worklist.stale[vertex] = False
    tail = 0
    for vertex in found:
        for entry in range(predecessors.start[vertex], predecessors.start[vertex + 1]):
            choice = predecessors.choice[entry]
            source = predecessors.source[choice]
            # A vertex that was not just found may still carry the leader of the old component.
            if search.unhit[choice] and (walk.low[source] == 0 or leader[source] != leader[vertex]):
                tail = hit(predecessors, search, choice, tail)
                height = _retire(arena, walk, worklist, source, choice, height)
    for vertex in found:
        walk.low[vertex] = 0
    for vertex in search.queue[: spread(predecessors, search, 0, tail)]:
        walk.low[vertex] = NONE
        for entry in range(predecessors.start[vertex], predecessors.start[vertex + 1]):
            choice = predecessors.choice[entry]
            height = _retire(arena, walk, worklist, predecessors.source[choice], choice, height)
    return height


@inline
def _retire(
    arena: Arena, walk: Walk, worklist: _Worklist, vertex: int, choice: int, height: int
) -> int:
    """Take a choice out of the walk and make its vertex stale; return the worklist's height."""
    for branch in range(arena.branch_start[choice], arena.branch_start[choice + 1]):
        if walk.successor[branch] != vertex:
            walk.successor[branch] = vertex
            worklist.stale[vertex] = True
    if worklist.stale[vertex] and not worklist.stacked[vertex]:
        worklist.stacked[vertex] = True
        worklist.stack[height] = vertex
        return height + 1
    return height
