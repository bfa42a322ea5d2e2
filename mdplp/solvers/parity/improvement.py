"""Strategy improvement, in which Even may stop the play on entering a vertex.

A play that stops is worth the set of its vertices: of two sets, the better for Even is told by the
top vertex that only one of them has. At first Even stops everywhere. Odd replies as well as
possible, then Even makes every switch that is better, and stops no more where going on is. Such
switches close only cycles that Even wins, so Even wins where the play does not stop; once there is
no switch, Odd wins elsewhere.

Vertices are numbered by falling priority. The plays form a tree whose root is the stop, and jump
pointers compare two of them in logarithmic time, whatever the number of priorities.
"""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np

from mdplp.kernels import inline, kernel
from mdplp.model.arena import INDEX, Array
from mdplp.model.parity import EVEN, ODD
from mdplp.solvers.parity.board import WON, Board
from mdplp.solvers.watch import STOP

# The tree's columns. TOP is the top vertex from a vertex up to its JUMP, without that.
DEPTH, PARENT, JUMP, TOP = range(4)
# In place of a depth.
ENDLESS, UNKNOWN = -1, -2
# What a round costs, in the steps of an attractor.
STEPS_PER_EDGE = 6


def improve_strategies(board: Board, budget: int, pulse: Array) -> Iterator[Array]:
    """After each budget of work on a board of free vertices, the states with what is won."""
    root = len(board.owner)
    tree = np.empty((root + 1, 4), np.int32)
    tree[root] = 0, root, root, root
    # Where a move to each vertex leads: there, or to the root if Even stops.
    entered = np.full(root, root, np.int32)
    rounds = max(1, budget // (STEPS_PER_EDGE * (root + len(board.successor))))
    while True:
        _improve(board, entered, tree, rounds, pulse)
        yield board.state


@kernel
def _improve(board: Board, entered: Array, tree: Array, rounds: int, pulse: Array) -> None:
    root = len(board.owner)
    path = np.empty(root, INDEX)
    while rounds > 0 and not pulse[STOP]:
        rounds -= 1
        _evaluate(board, entered, tree, path)
        if _switch(board, entered, tree, ODD):
            continue
        improved = _switch(board, entered, tree, EVEN)
        for vertex in range(root):
            if tree[vertex, DEPTH] == ENDLESS:
                board.state[vertex] = WON + EVEN
            if entered[vertex] == root and _is_better(board, tree, vertex, root):
                entered[vertex], improved = vertex, True
        if not improved:
            for vertex in range(root):
                board.state[vertex] = WON + int(tree[vertex, DEPTH] != ENDLESS)
            return


@inline
def _evaluate(board: Board, entered: Array, tree: Array, path: Array) -> None:
    for vertex in range(len(entered)):
        tree[vertex, DEPTH], tree[vertex, PARENT] = UNKNOWN, entered[board.move[vertex]]
    for first in range(len(entered)):
        parent, length = first, 0
        while tree[parent, DEPTH] == UNKNOWN:
            tree[parent, DEPTH], path[length] = ENDLESS, parent
            parent, length = int(tree[parent, PARENT]), length + 1
        while length > 0 and tree[parent, DEPTH] != ENDLESS:
            length -= 1
            vertex, near = int(path[length]), tree[parent, JUMP]
            far = tree[near, JUMP]
            tree[vertex, DEPTH] = tree[parent, DEPTH] + 1
            tree[vertex, JUMP], tree[vertex, TOP] = parent, vertex
            # Two jumps of one length make one, as in skew binary numbers.
            if tree[parent, DEPTH] - tree[near, DEPTH] == tree[near, DEPTH] - tree[far, DEPTH]:
                tree[vertex, JUMP] = far
                tree[vertex, TOP] = min(vertex, tree[parent, TOP], tree[near, TOP])
            parent = vertex


@inline
def _switch(board: Board, entered: Array, tree: Array, player: int) -> bool:
    """Give each of a player's vertices its best move; returns whether any changed."""
    switched = False
    for vertex in range(len(entered)):
        if board.state[vertex] != player:
            continue
        for edge in range(board.edge_start[vertex], board.edge_start[vertex + 1]):
            new, old = entered[board.successor[edge]], entered[board.move[vertex]]
            more, less = (new, old) if player == EVEN else (old, new)
            if new != old and _is_better(board, tree, int(more), int(less)):
                board.move[vertex], switched = board.successor[edge], True
    return switched


@inline
def _is_better(board: Board, tree: Array, one: int, other: int) -> bool:
    """Whether Even prefers the play from one vertex to that from another."""
    if tree[one, DEPTH] == ENDLESS or tree[other, DEPTH] == ENDLESS:
        return tree[other, DEPTH] != ENDLESS
    top = other_top = len(board.owner)
    while tree[one, DEPTH] > tree[other, DEPTH]:
        one, top = _climb(tree, one, top, tree[tree[one, JUMP], DEPTH] >= tree[other, DEPTH])
    while tree[other, DEPTH] > tree[one, DEPTH]:
        is_far = tree[tree[other, JUMP], DEPTH] >= tree[one, DEPTH]
        other, other_top = _climb(tree, other, other_top, is_far)
    while one != other:
        is_far = tree[one, JUMP] != tree[other, JUMP]
        one, top = _climb(tree, one, top, is_far)
        other, other_top = _climb(tree, other, other_top, is_far)
    return board.priority[min(top, other_top)] & 1 == (EVEN if top < other_top else ODD)


@inline
def _climb(tree: Array, vertex: int, top: int, jumps: bool) -> tuple[int, int]:
    if jumps:
        return int(tree[vertex, JUMP]), min(top, int(tree[vertex, TOP]))
    return int(tree[vertex, PARENT]), min(top, vertex)
