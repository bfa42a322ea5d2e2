"""A parity game as the kernels see it, and the attractor that they share."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from mdplp.graph.components import Walk, new_walk
from mdplp.kernels import inline, kernel, prefetch
from mdplp.model.arena import INDEX, Arena, Array, factorized

# A vertex's state is its owner, EVEN or ODD, while it is free; then HELD, or WON + its winner.
WON, HELD = 2, 4
ONE = INDEX(1)
# How far down its queue an attractor looks for what to fetch from memory.
AHEAD = 16


class Board(NamedTuple):
    """The graph in both directions, with `descending` its vertices by priority.

    `watched[v]` is the edge by which v last escaped an attractor, and `move[v]` the successor that
    its owner picks.
    """

    owner: Array
    priority: Array
    edge_start: Array
    successor: Array
    entry_start: Array
    predecessor: Array
    descending: Array
    state: Array
    watched: Array
    move: Array


def new_board(owner: Array, priority: Array, edge_start: Array, successor: Array) -> Board:
    """A board on which every vertex is free."""
    entry_start, predecessor = np.zeros(len(owner) + 2, INDEX), np.empty_like(successor)
    _reverse(edge_start, successor, entry_start, predecessor)
    keys, descending = priority, np.empty(len(owner), INDEX)
    if (top := int(priority.max())) > 4 * len(owner):
        keys, top = factorized(priority)[0].astype(INDEX), len(owner)
    _sort(keys, np.zeros(top + 1, INDEX), descending)
    graph = owner, priority, edge_start, successor, entry_start, predecessor, descending
    return Board(*graph, owner.copy(), edge_start[:-1].copy(), successor.take(edge_start[:-1]))


def twin(board: Board) -> Board:
    """The same position, for another algorithm to work on."""
    state, watched, move = board.state.copy(), board.watched.copy(), board.move.copy()
    return board._replace(state=state, watched=watched, move=move)


def walk_of(board: Board) -> Walk:
    """The memory for finding strong components, with every vertex left out."""
    choices = np.arange(len(board.successor) + 1, dtype=INDEX)
    arena = Arena(board.owner, board.edge_start, choices, board.successor)
    return new_walk(arena, board.successor, np.zeros(len(board.owner), bool))


@kernel
def _sort(keys: Array, places: Array, descending: Array) -> None:
    for key in keys:
        places[key] += ONE
    above = INDEX(0)
    for key in range(len(places) - 1, -1, -1):
        places[key], above = above, INDEX(above + places[key])
    for vertex in range(len(keys)):
        descending[places[keys[vertex]]] = vertex
        places[keys[vertex]] += ONE


@kernel
def _reverse(edge_start: Array, successor: Array, entry_start: Array, predecessor: Array) -> None:
    for target in successor:
        entry_start[target + INDEX(2)] += ONE
    for vertex in range(2, len(entry_start)):
        entry_start[vertex] += entry_start[vertex - 1]
    for vertex in range(len(edge_start) - 1):
        for edge in range(edge_start[vertex], edge_start[vertex + 1]):
            row = successor[edge] + ONE
            predecessor[entry_start[row]] = vertex
            entry_start[row] += ONE


@inline
def can_escape(board: Board, vertex: int) -> bool:
    """Whether a successor is free. The search goes round from where it last ended."""
    first, last, watched = board.edge_start[vertex], board.edge_start[vertex + 1], board.watched
    start = watched[vertex]
    for edge in range(start, last):
        if board.state[board.successor[edge]] < WON:
            watched[vertex] = edge
            return True
    for edge in range(first, start):
        if board.state[board.successor[edge]] < WON:
            watched[vertex] = edge
            return True
    return False


@inline
def attract(
    board: Board, player: int, mark: int, stack: Array, done: int, size: int
) -> tuple[int, int]:
    """Mark and stack the free vertices from which the player can force `stack[done:size]`.

    Returns the stack's new size, and the work done.
    """
    work = 0
    while done < size < len(stack):
        if done + AHEAD < size:
            prefetch(board.entry_start, stack[done + AHEAD])
            prefetch(board.predecessor, board.entry_start[stack[done + AHEAD // 2]])
        size, steps = attract_to(board, player, mark, stack, stack[done], size)
        done, work = done + 1, work + steps
    return size, work


@inline
def attract_to(
    board: Board, player: int, mark: int, stack: Array, target: int, size: int
) -> tuple[int, int]:
    """One step of `attract`, for the predecessors of one vertex."""
    state, first, last = board.state, board.entry_start[target], board.entry_start[target + 1]
    for entry in range(first, last):
        vertex = board.predecessor[entry]
        if state[vertex] == player:
            board.move[vertex] = target
        elif state[vertex] >= WON or can_escape(board, vertex):
            continue
        state[vertex], stack[size] = mark, vertex
        size += 1
    return size, 1 + int(last - first)
