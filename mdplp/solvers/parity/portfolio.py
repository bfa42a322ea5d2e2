"""Runs three algorithms in turn under doubling budgets, on one strong component at a time.

Each is exponential on some family of games, but on different ones. What one of them finds to be
won is taken off the board for all, and the rest is split into components again. Budgets count
steps and not seconds, so a game always gets the same strategies.
"""

from __future__ import annotations

import numpy as np

from mdplp.graph.components import Components, Walk, search_components
from mdplp.kernels import kernel
from mdplp.model.arena import INDEX, NONE, Array, entries_of, lengths, stable_order, starts
from mdplp.solvers.parity.board import HELD, WON, Board, attract, new_board, walk_of
from mdplp.solvers.parity.improvement import improve_strategies
from mdplp.solvers.parity.tangles import learn_tangles
from mdplp.solvers.parity.zielonka import zielonka
from mdplp.solvers.watch import STOP, Watch

# A budget is an effort times the number of vertices and edges, to which a small part adds this
# many: a turn of the Python loop costs about as much.
FIRST_EFFORT, LEAST_SIZE = 12, 2000


def solve_board(board: Board, watch: Watch) -> int:
    """Give every vertex its winner, and the winners their moves. Returns the number of turns."""
    watch.begin("Zielonka's algorithm")
    size = len(board.owner) + len(board.successor) + LEAST_SIZE
    if zielonka(board, board.descending, FIRST_EFFORT * size, watch.pulse):
        return 1
    # On this twin of the board, all is held but the part that is being solved.
    local = board._replace(state=np.full(len(board.owner), HELD, np.uint8))
    walk, scratch = walk_of(board), np.empty(len(board.owner), INDEX)
    pending, turns = [(_split(board, walk, scratch, board.descending), FIRST_EFFORT)], 1
    while pending:
        watch.begin(f"the parity game's components, turn {turns:,}")
        (order, start), effort = pending.pop()
        hard, budget = _solve_easy(
            board, local, Components(order, start), scratch, effort, watch.pulse
        )
        watch.raise_if_stopped()
        turns += 1
        if hard == len(start) - 1:
            continue
        part = order[start[hard] : start[hard + 1]]
        for algorithm in learn_tangles, improve_strategies:
            if len(part := part[board.state[part] < WON]):
                subgame = _subgame(board, scratch, part)
                algorithm(subgame, budget, watch.pulse)
                local.state[part], board.move[part] = subgame.state, part[subgame.move]
                _settle(board, local.state, part, scratch)
                turns += 1
        pending.append((Components(order, start[hard + 1 :]), effort))
        pending.append((_split(board, walk, scratch, part), 2 * effort))
    return turns


def _split(board: Board, walk: Walk, scratch: Array, vertices: Array) -> Components:
    """The components of the free ones among these vertices, each in their order."""
    free = vertices[board.state[vertices] < WON]
    walk.low[free] = 0
    start = walk.start[: search_components(walk, free, NONE) + 1].copy()
    scratch[walk.order[: len(free)]] = np.repeat(np.arange(len(start) - 1), lengths(start))
    return Components(free[stable_order(scratch[free])], start)


def _subgame(board: Board, scratch: Array, part: Array) -> Board:
    """A board of these free vertices alone. Their other edges lead to where their owners lose."""
    targets = board.successor[entries_of(board.edge_start, part)]
    kept = board.state[targets] < WON
    edge_start = starts(kept)[starts(board.edge_start[part + 1] - board.edge_start[part])]
    scratch[part] = np.arange(len(part))
    return new_board(board.owner[part], board.priority[part], edge_start, scratch[targets[kept]])


@kernel
def _solve_easy(
    board: Board, local: Board, components: Components, stack: Array, effort: int, pulse: Array
) -> tuple[int, int]:
    """Try Zielonka's algorithm on each. Returns the first that resists, and its budget."""
    order, start = components
    for component in range(len(start) - 1):
        part = order[start[component] : start[component + 1]]
        size = LEAST_SIZE
        for vertex in part:
            if board.state[vertex] < WON:
                local.state[vertex] = board.state[vertex]
                size += 1 + int(board.edge_start[vertex + 1] - board.edge_start[vertex])
        is_solved = zielonka(local, part, effort * size, pulse)
        _settle(board, local.state, part, stack)
        if not is_solved or pulse[STOP]:
            return component, effort * size
    return len(start) - 1, 0


@kernel
def _settle(board: Board, found: Array, part: Array, stack: Array) -> None:
    """Carry what was found to be won in a part to the board, with all that it attracts."""
    for player in range(2):
        size = 0
        for vertex in part:
            if found[vertex] == WON + player:
                board.state[vertex], stack[size] = WON + player, vertex
                size += 1
        attract(board, player, WON + player, stack, 0, size)
    for vertex in part:
        found[vertex] = HELD
