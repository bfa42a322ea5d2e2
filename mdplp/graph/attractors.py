"""Attractors: where a player can force a visit, with positive probability or almost surely."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from mdplp.kernels import inline, kernel, prefetch
from mdplp.model.arena import INDEX, MAX, NONE, Arena, Array, count_rows, lengths

UNRANKED = 2**62


class Predecessors(NamedTuple):
    """The choices that can lead to vertex t are `choice[start[t]:start[t + 1]]`.

    `source[c]` is the vertex of choice c.
    """

    start: Array
    choice: Array
    source: Array


class Attractor(NamedTuple):
    """The vertices whose `rank` is not UNRANKED.

    The attracting player's `choice` there, and every choice of the opponent, has a successor of
    smaller rank.
    """

    rank: Array
    choice: Array

    @property
    def members(self) -> Array:
        """A boolean array over the vertices."""
        return self.rank != UNRANKED


def predecessors_of(arena: Arena) -> Predecessors:
    """Reverse the branches."""
    predecessors = Predecessors(
        np.zeros(len(arena.owner) + 2, INDEX),
        np.empty(len(arena.successor), INDEX),
        np.empty(len(arena.branch_start) - 1, INDEX),
    )
    _reverse(arena, predecessors)
    return predecessors


@kernel
def _reverse(arena: Arena, predecessors: Predecessors) -> None:
    start, choices, source = predecessors
    # Counted two places on, so that filling moves each offset to where it belongs.
    for successor in arena.successor:
        start[successor + 2] += 1
    for place in range(2, len(start)):
        start[place] += start[place - 1]
    for vertex in range(len(arena.owner)):
        for choice in range(arena.choice_start[vertex], arena.choice_start[vertex + 1]):
            source[choice] = vertex
            for branch in range(arena.branch_start[choice], arena.branch_start[choice + 1]):
                place = arena.successor[branch] + 1
                choices[start[place]] = choice
                start[place] += 1


class Search(NamedTuple):
    """A backward search that can be resumed.

    A choice is `unhit` until one of its successors joins. A vertex joins the `queue` when
    `needed[vertex]` more of its choices are hit, and `via` records the last of them, at the
    same place.
    """

    unhit: Array
    needed: Array
    via: Array
    queue: Array


def new_search(arena: Arena, choosers: Array) -> Search:
    """A search in which one hit attracts a vertex of `choosers`, and the others need all."""
    needed = lengths(arena.choice_start).view(np.int32)
    return Search(
        np.ones(len(arena.branch_start) - 1, bool),
        np.where(choosers, np.minimum(needed, 1), needed),
        *np.empty((2, len(needed) + 1), INDEX),
    )


@inline
def hit(predecessors: Predecessors, search: Search, choice: int, tail: int) -> int:
    """Hit a choice, queue its vertex if that was enough, and return the queue's length."""
    # No jumps: their outcome would be known only after three cache misses.
    vertex, is_new = predecessors.source[choice], search.unhit[choice]
    search.unhit[choice] = False
    search.needed[vertex] -= is_new
    joins = is_new & (search.needed[vertex] == 0)
    search.queue[tail], search.via[tail] = vertex, choice
    return tail + int(joins)


@inline
def spread(predecessors: Predecessors, search: Search, head: int, tail: int) -> int:
    """Attract all that follows from `queue[head:tail]`, and return the queue's length."""
    while head < tail:
        if head + 16 < tail:
            prefetch(predecessors.start, search.queue[head + 16])
            prefetch(predecessors.choice, predecessors.start[search.queue[head + 8]])
        vertex = search.queue[head]
        head += 1
        place, end = predecessors.start[vertex], predecessors.start[vertex + 1]
        while place < end:
            tail = hit(predecessors, search, predecessors.choice[place], tail)
            place = INDEX(place + 1)
    return tail


def attract(
    predecessors: Predecessors, search: Search, goal: Array, goal_choices: Array | None = None
) -> Attractor:
    """Run a search from the `goal` vertices, and from choices that are a goal in themselves."""
    attractor = Attractor(np.full(len(goal), UNRANKED), np.full(len(goal), NONE, INDEX))
    choices = np.empty(0, bool) if goal_choices is None else goal_choices
    _attract(predecessors, search, np.array(goal), choices, attractor)
    return attractor


@kernel
def _attract(
    predecessors: Predecessors, search: Search, goal: Array, goal_choices: Array, result: Attractor
) -> None:
    tail = 0
    for vertex in range(len(goal)):
        if goal[vertex]:
            search.needed[vertex] = 0
            search.queue[tail], search.via[tail] = vertex, NONE
            tail += 1
    for choice in range(len(goal_choices)):
        if goal_choices[choice]:
            tail = hit(predecessors, search, choice, tail)
    for place in range(spread(predecessors, search, 0, tail)):
        result.rank[search.queue[place]] = place
        result.choice[search.queue[place]] = search.via[place]


@kernel
def choose_unhit(arena: Arena, unhit: Array, vertices: Array, strategy: Array) -> None:
    """Set the strategy at these vertices to a choice that stays out of the attractor."""
    for vertex in vertices:
        for choice in range(arena.choice_start[vertex], arena.choice_start[vertex + 1]):
            if unhit[choice]:
                strategy[vertex] = choice
                break


def almost_sure(
    arena: Arena,
    predecessors: Predecessors,
    target: Array,
    positive: Attractor,
    allowed: Array | None = None,
    layer: Array | None = None,
) -> Attractor:
    """Where Max reaches `target` with probability 1, given its `positive` attractor.

    This is the nested fixed point: remove what Min can push towards the lost vertices, then lose
    what can no longer reach the target, and repeat. Only the vertices whose way to the target was
    cut are attracted again, so a long chain of rounds stays linear.

    Only `allowed` choices count. A `layer` array is filled at the lost vertices: there some choice
    of Min, and each of Max, has a successor in a lower layer or all in its own.
    """
    losing = new_search(arena, arena.owner != MAX)
    if allowed is not None:
        losing.unhit[:] = allowed
        counts = count_rows(allowed, arena.choice_start)
        np.copyto(losing.needed, counts, where=arena.owner == MAX, casting="unsafe")
    losing.needed[target] = 0
    sure = Attractor(positive.rank.copy(), positive.choice.copy())
    winning = Search(
        np.zeros(len(losing.unhit), bool),
        np.zeros(len(target), np.int32),
        *np.empty((2, len(target) + 1), INDEX),
    )
    layer = np.empty(0, np.int64) if layer is None else layer
    _almost_sure(arena, predecessors, losing, winning, sure, np.empty(len(target), INDEX), layer)
    return sure


@kernel
def _almost_sure(
    arena: Arena,
    predecessors: Predecessors,
    losing: Search,
    winning: Search,
    sure: Attractor,
    orphans: Array,
    layer: Array,
) -> None:
    rank, via = sure
    count, head, next_rank = len(rank), 0, len(rank)
    for vertex in range(count):
        orphans[vertex] = vertex
    while count:
        tail = head
        for vertex in orphans[:count]:
            if rank[vertex] == UNRANKED:
                losing.needed[vertex] = 0
                losing.queue[tail] = vertex
                tail += 1
        if tail == head:
            break
        trapped, unspread = tail, head
        if 2 * (tail - head) > len(rank):
            unspread, tail = tail, _look_ahead(arena, predecessors, losing, rank, tail)
        tail = spread(predecessors, losing, unspread, tail)
        for place in range(head, tail):
            rank[losing.queue[place]] = UNRANKED
            if len(layer):
                layer[losing.queue[place]] = head if place < trapped else place
        if tail - head < len(rank) - tail:
            lost = losing.queue[head:tail]
            count = _orphan(arena, predecessors, lost, via, rank, orphans)
        elif not _any_cut_off(arena.owner, losing.unhit, sure):
            break
        else:
            # So few are left that it is quicker to attract them all again.
            count = 0
            for vertex in range(len(rank)):
                if rank[vertex] != UNRANKED and via[vertex] != NONE:
                    rank[vertex], orphans[count] = UNRANKED, vertex
                    count += 1
        head = tail
        adopted = _adopt(arena, predecessors, losing.unhit, winning, rank, orphans[:count])
        for place in range(adopted):
            rank[winning.queue[place]], via[winning.queue[place]] = next_rank, winning.via[place]
            next_rank += 1


@inline
def _look_ahead(
    arena: Arena, predecessors: Predecessors, losing: Search, rank: Array, tail: int
) -> int:
    """Hit the ranked vertices' choices that risk an unranked one; return the queue's length."""
    for vertex in range(len(rank)):
        if rank[vertex] != UNRANKED:
            for choice in range(arena.choice_start[vertex], arena.choice_start[vertex + 1]):
                for branch in range(arena.branch_start[choice], arena.branch_start[choice + 1]):
                    if rank[arena.successor[branch]] == UNRANKED:
                        tail = hit(predecessors, losing, choice, tail)
    return tail


@inline
def _any_cut_off(owner: Array, safe: Array, sure: Attractor) -> bool:
    """Whether Max's way to the target has become unsafe anywhere that is not lost."""
    for vertex in range(len(owner)):
        way = sure.choice[vertex]
        if owner[vertex] == MAX and sure.rank[vertex] != UNRANKED and way != NONE and not safe[way]:
            return True
    return False


@inline
def _orphan(
    arena: Arena, predecessors: Predecessors, lost: Array, via: Array, rank: Array, orphans: Array
) -> int:
    """Unrank the vertices whose way to the target may pass a newly lost one, and count them."""
    count = place = 0
    while place < len(lost) + count:
        cut = lost[place] if place < len(lost) else orphans[place - len(lost)]
        # A lost successor spoils a choice; an orphan matters only to vertices ranked after it.
        above = -1 if place < len(lost) else rank[cut] - UNRANKED - 1
        place += 1
        for entry in range(predecessors.start[cut], predecessors.start[cut + 1]):
            choice = predecessors.choice[entry]
            vertex = predecessors.source[choice]
            if above < rank[vertex] < UNRANKED and (
                via[vertex] == choice or (arena.owner[vertex] != MAX and via[vertex] != NONE)
            ):
                rank[vertex] += UNRANKED + 1
                orphans[count] = vertex
                count += 1
    for vertex in orphans[:count]:
        rank[vertex] = UNRANKED
    return count


@inline
def _adopt(
    arena: Arena,
    predecessors: Predecessors,
    safe: Array,
    winning: Search,
    rank: Array,
    orphans: Array,
) -> int:
    """Attract the orphans to the ranked vertices by safe choices; return how many were."""
    tail = 0
    for vertex in orphans:
        first, last = arena.choice_start[vertex], arena.choice_start[vertex + 1]
        winning.needed[vertex] = 1 if arena.owner[vertex] == MAX else last - first
        for choice in range(first, last):
            winning.unhit[choice] = safe[choice]
            for branch in range(arena.branch_start[choice], arena.branch_start[choice + 1]):
                if rank[arena.successor[branch]] != UNRANKED:
                    tail = hit(predecessors, winning, choice, tail)
    tail = spread(predecessors, winning, 0, tail)
    for vertex in orphans:
        winning.needed[vertex] = 0
    return tail
