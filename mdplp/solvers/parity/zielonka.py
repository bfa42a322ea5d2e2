"""Zielonka's algorithm, on a stack of regions in place of recursion.

The player of the top priority attracts to it, and the rest is solved. If the opponent wins a part
of the rest into which they can force a top vertex, they attract to that part, and what remains is
solved anew. Otherwise the player wins the region too. A region goes on taking *heads*, the free
vertices of top priority, for as long as those have its parity.
"""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from mdplp.kernels import inline, kernel
from mdplp.model.arena import INDEX, Array
from mdplp.solvers.parity.board import HELD, WON, Board, attract
from mdplp.solvers.watch import STOP

# A region's columns: where it starts on the stack, among the heads and among the priorities.
START, HEADS, CURSOR, PLAYER = range(4)


class Stack(NamedTuple):
    """The regions' vertices and heads, and a row for each region and for the next to come."""

    vertices: Array
    heads: Array
    regions: Array
    depth: Array


def new_stack(size: int) -> Stack:
    """An empty stack for a game of this many vertices."""
    regions = np.empty((size + 1, 4), np.int32)
    regions[0] = 0
    return Stack(np.empty(size, INDEX), np.empty(size, INDEX), regions, np.zeros(1, np.int64))


def zielonka(board: Board, budget: int, pulse: Array) -> Iterator[Array]:
    """After each budget of work on a board of free vertices, the states with what is won."""
    stack = new_stack(len(board.owner))
    while not advance(board, stack, board.descending, budget, pulse):
        state = board.state.copy()
        unwind(board._replace(state=state), stack)
        yield state
    yield board.state


@kernel
def attempt(board: Board, stack: Stack, descending: Array, budget: int, pulse: Array) -> bool:
    """Solve the free vertices, which `descending` lists, or else leave the unsolved ones free."""
    stack.depth[0] = stack.regions[0, CURSOR] = 0
    is_solved = advance(board, stack, descending, budget, pulse)
    if not is_solved:
        unwind(board, stack)
    return is_solved


@kernel
def advance(board: Board, memory: Stack, descending: Array, budget: int, pulse: Array) -> bool:
    """Go on solving the free vertices, which `descending` lists; returns whether that is done."""
    stack, heads, regions, _ = memory
    state, depth = board.state, int(memory.depth[0])
    size, head_count = int(regions[depth, START]), int(regions[depth, HEADS])
    total, cursor = size, int(regions[depth, CURSOR])
    for vertex in descending:
        total += int(state[vertex] < WON)
    stack = stack[:total]
    while budget > 0 and not pulse[STOP]:
        player = -1
        budget += cursor
        while size < total:
            head = descending[cursor]
            if state[head] < WON:
                if board.priority[head] & 1 != player:
                    player = int(board.priority[head] & 1)
                    regions[depth, START], regions[depth, HEADS] = size, head_count
                    regions[depth, CURSOR], regions[depth, PLAYER] = cursor, player
                    depth += 1
                state[head], stack[size], heads[head_count] = HELD, head, head
                head_count += 1
                size, work = attract(board, player, HELD, stack, size, size + 1)
                budget -= work
            cursor += 1
        budget -= cursor
        lost = first_head = 0
        while depth > 0 and lost == 0:
            depth -= 1
            start, player = int(regions[depth, START]), int(regions[depth, PLAYER])
            for place in range(start, size):
                state[stack[place]] = WON + player
            first_head = int(regions[depth, HEADS])
            for place in range(first_head, head_count):
                if not _holds(board, heads[place], player):
                    heads[first_head + lost] = heads[place]
                    lost += 1
            size, head_count = start, first_head
        if lost == 0:
            return True
        # The opponent's part becomes a region with no heads, which nothing below it can undo.
        budget -= total - size
        for place in range(size, total):
            vertex = stack[place]
            if state[vertex] == WON + player:
                state[vertex] = board.owner[vertex]
            else:
                state[vertex], stack[size] = HELD, vertex
                size += 1
        for place in range(lost):
            stack[size + place] = heads[first_head + place]
            state[stack[size + place]] = HELD
        size, work = attract(board, 1 - player, HELD, stack, size, size + lost)
        budget -= work
        cursor, regions[depth, PLAYER] = int(regions[depth, CURSOR]), 1 - player
        depth += 1
    regions[depth, START], regions[depth, HEADS], regions[depth, CURSOR] = size, head_count, cursor
    memory.depth[0] = depth
    return False


@kernel
def unwind(board: Board, stack: Stack) -> None:
    """Free the vertices of an unfinished run, but for the regions below all heads: they are won."""
    regions = stack.regions
    for depth in range(stack.depth[0]):
        is_won = regions[depth + 1, HEADS] == 0
        for place in range(regions[depth, START], regions[depth + 1, START]):
            vertex = stack.vertices[place]
            board.state[vertex] = WON + regions[depth, PLAYER] if is_won else board.owner[vertex]


@inline
def _holds(board: Board, head: int, player: int) -> bool:
    """Whether the player can keep the play in what they win; the owner gets the move for it."""
    owner = board.owner[head]
    for edge in range(board.edge_start[head], board.edge_start[head + 1]):
        if board.state[board.successor[edge]] == WON + owner:
            board.move[head] = board.successor[edge]
            return owner == player
    return owner != player
