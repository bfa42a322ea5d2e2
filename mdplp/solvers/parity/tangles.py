"""Tangle learning (van Dijk, 2018).

A *tangle* is a strongly connected set in which one player has moves that win every cycle, so that
the opponent must leave it by one of its *escapes*. Each pass splits the game into regions from the
top priority down, with an attractor that also takes a known tangle once it has no free escape.
A part of a region that the opponent can leave only upwards is a new tangle. One with no escape is
won. The lowest region always has such a part, so each pass learns something.
"""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from mdplp.graph.components import Walk, search_components
from mdplp.kernels import inline, kernel, routine
from mdplp.model.arena import INDEX, NONE, Array
from mdplp.solvers.parity.board import HELD, WON, Board, attract_to, can_escape, walk_of
from mdplp.solvers.watch import STOP

# The states of the region that is being built, and of the part of it that is being examined.
CURRENT, INSIDE = HELD + 1, HELD + 2
# A tangle in the store: these words, then (vertex, move) pairs, then its escapes.
PLAYER, ESCAPES, END, MEMBERS = range(4)
# An escape: its vertex, its tangle, and the next escape with the same vertex.
VERTEX, TANGLE, NEXT, ESCAPE_WORDS = range(4)
# The entries of `Memory.counts`.
USED, WORK, DOMINIONS = range(3)
STORE_LIMIT = 2**26


class Memory(NamedTuple):
    """The known tangles. `first_escape[v]` starts the list of the escapes to v."""

    store: Array
    first_escape: Array
    counts: Array
    dominions: Array


def learn_tangles(board: Board, budget: int, pulse: Array) -> Iterator[Array]:
    """After each budget of work on a board of free vertices, the states with what is won.

    It ends unfinished if its tangles outgrow the store.
    """
    size = len(board.owner)
    one_pass = (MEMBERS + 2) * size + ESCAPE_WORDS * len(board.successor)
    counts = np.zeros(3, np.int64)
    memory = Memory(np.empty(0, INDEX), np.full(size, NONE, INDEX), counts, np.empty(size, INDEX))
    walk = walk_of(board._replace(successor=board.successor.copy()))
    while (used := int(counts[USED])) < STORE_LIMIT:
        if len(memory.store) <= used + one_pass:
            store = np.empty(2 * (used + one_pass), INDEX)
            store[:used] = memory.store[:used]
            memory = memory._replace(store=store)
        # A pass is not cut short, so what it overspends comes out of the next budget.
        counts[WORK] = max(counts[WORK], 0) - budget
        _learn(board, memory, walk, len(memory.store) - one_pass, pulse)
        yield board.state


@kernel
def _learn(board: Board, memory: Memory, walk: Walk, room: int, pulse: Array) -> None:
    state, counts = board.state, memory.counts
    stack, heads = np.empty(len(state), INDEX), np.empty(len(state), INDEX)
    unsolved = board.descending.copy()
    total = _keep_free(state, unsolved)
    while total and counts[WORK] < 0 and counts[USED] < room and not pulse[STOP]:
        cursor = counts[DOMINIONS] = 0
        while cursor < total:
            player = int(board.priority[unsolved[cursor]] & 1)
            size = head_count = 0
            while cursor < total:
                head = unsolved[cursor]
                if state[head] < WON:
                    if board.priority[head] & 1 != player:
                        break
                    state[head], stack[size], heads[head_count] = CURRENT, head, head
                    head_count += 1
                    size = _attract(board, memory, player, CURRENT, stack, size, size + 1)
                cursor += 1
            _examine(board, memory, walk, player, stack[:size], heads[:head_count])
            for place in range(size):
                state[stack[place]] = HELD
        for place in range(total):
            state[unsolved[place]] = board.owner[unsolved[place]]
        counts[WORK] += total
        if counts[DOMINIONS]:
            _settle(board, memory, stack)
            total = _keep_free(state, unsolved[:total])


@inline
def _keep_free(state: Array, vertices: Array) -> int:
    count = 0
    for vertex in vertices:
        vertices[count] = vertex
        count += int(state[vertex] < WON)
    return count


@routine
def _attract(
    board: Board, memory: Memory, player: int, mark: int, stack: Array, done: int, size: int
) -> int:
    """The attractor of `stack[done:size]` that takes tangles too. Returns the stack's new size."""
    store, work = memory.store, 0
    while done < size:
        target = stack[done]
        done += 1
        size, steps = attract_to(board, player, mark, stack, target, size)
        work += steps
        escape = memory.first_escape[target]
        while escape != NONE:
            tangle = store[escape + TANGLE]
            work += 1
            if store[tangle + PLAYER] == player and not _has_free_escape(board, store, tangle):
                work += int(store[tangle + END] - tangle) // 2
                size = _take(board, store, tangle, mark, stack, size)
            escape = store[escape + NEXT]
    memory.counts[WORK] += work
    return size


@inline
def _has_free_escape(board: Board, store: Array, tangle: int) -> bool:
    for escape in range(store[tangle + ESCAPES], store[tangle + END], ESCAPE_WORDS):
        if board.state[store[escape + VERTEX]] < WON:
            return True
    return False


@inline
def _take(board: Board, store: Array, tangle: int, mark: int, stack: Array, size: int) -> int:
    """Mark and stack a tangle's free vertices, unless another region has a part of it."""
    state, first, last = board.state, int(tangle + MEMBERS), int(store[tangle + ESCAPES])
    for member in range(first, last, 2):
        if state[store[member]] >= WON and state[store[member]] != mark:
            return size
    for member in range(first, last, 2):
        vertex = store[member]
        if state[vertex] < WON:
            state[vertex], board.move[vertex], stack[size] = mark, store[member + 1], vertex
            size += 1
    return size


@routine
def _examine(
    board: Board, memory: Memory, walk: Walk, player: int, region: Array, heads: Array
) -> None:
    """Learn the strong components of a region, under its player's moves, that are closed."""
    closed = 0
    for place in range(len(heads)):
        head = heads[place]
        if _stays(board, head, player):
            heads[closed] = head
            closed += 1
    if closed == 0:
        return
    for vertex in region:
        walk.low[vertex] = 0
        first, last = board.edge_start[vertex], board.edge_start[vertex + 1]
        is_own = board.owner[vertex] == player
        for edge in range(first, last):
            walk.successor[edge] = board.move[vertex] if is_own else board.successor[edge]
        memory.counts[WORK] += 2 * int(last - first)
    for component in range(search_components(walk, heads[:closed], NONE)):
        members = walk.order[walk.start[component] : walk.start[component + 1]]
        for vertex in members:
            board.state[vertex] = INSIDE
        if _is_closed(board, walk, members, player):
            _remember(board, memory, members, player)
        for vertex in members:
            board.state[vertex] = CURRENT
    for vertex in region:
        walk.low[vertex] = NONE


@inline
def _stays(board: Board, head: int, player: int) -> bool:
    """Whether the play can be kept from going down from a head; its player gets such a move."""
    if board.owner[head] != player:
        return not can_escape(board, head)
    for edge in range(board.edge_start[head], board.edge_start[head + 1]):
        if board.state[board.successor[edge]] == CURRENT:
            board.move[head] = board.successor[edge]
            return True
    return False


@inline
def _is_closed(board: Board, walk: Walk, members: Array, player: int) -> bool:
    for vertex in members:
        for edge in range(board.edge_start[vertex], board.edge_start[vertex + 1]):
            state = board.state[walk.successor[edge]]
            if state != INSIDE and (board.owner[vertex] == player or not WON <= state <= HELD):
                return False
    return True


@inline
def _remember(board: Board, memory: Memory, members: Array, player: int) -> None:
    store, first_escape, counts, dominions = memory
    tangle = counts[USED]
    end = escapes = tangle + MEMBERS + 2 * len(members)
    for place in range(len(members)):
        vertex = members[place]
        store[tangle + MEMBERS + 2 * place] = vertex
        store[tangle + MEMBERS + 2 * place + 1] = board.move[vertex]
        if board.owner[vertex] == player:
            continue
        for edge in range(board.edge_start[vertex], board.edge_start[vertex + 1]):
            target = board.successor[edge]
            last = first_escape[target]
            if board.state[target] == HELD and (last == NONE or last < tangle):
                store[end + VERTEX], store[end + TANGLE], store[end + NEXT] = target, tangle, last
                first_escape[target] = end
                end += ESCAPE_WORDS
    store[tangle + PLAYER], store[tangle + ESCAPES], store[tangle + END] = player, escapes, end
    counts[USED] = end
    if end == escapes:
        dominions[counts[DOMINIONS]] = tangle
        counts[DOMINIONS] += 1


@routine
def _settle(board: Board, memory: Memory, stack: Array) -> None:
    """Give each tangle that has no escape to its player, with all that it attracts."""
    for place in range(memory.counts[DOMINIONS]):
        tangle = memory.dominions[place]
        player = int(memory.store[tangle + PLAYER])
        size = _take(board, memory.store, tangle, WON + player, stack, 0)
        _attract(board, memory, player, WON + player, stack, 0, size)
