"""Solves a parity game by three algorithms that take turns, on one strong component at a time.

Each is exponential on some family of games, but on different ones. Zielonka's algorithm goes first,
as it solves most games at once. A component that resists it is raced for by all three. What they
find to be won is taken off the board now and then, and the rest is split again. Budgets count steps
and not seconds, so a game always gets the same strategies.
"""

from __future__ import annotations

import numpy as np

from mdplp.graph.components import Components, Walk, search_components
from mdplp.kernels import kernel
from mdplp.model.arena import NONE, Array, entries_of, lengths, stable_order, starts
from mdplp.solvers.parity.board import HELD, WON, Board, attract, new_board, twin, walk_of
from mdplp.solvers.parity.improvement import improve_strategies
from mdplp.solvers.parity.tangles import learn_tangles
from mdplp.solvers.parity.zielonka import Stack, attempt, new_stack, zielonka
from mdplp.solvers.watch import Watch

ALGORITHMS = learn_tangles, improve_strategies, zielonka
# A turn has this many steps for each vertex and edge, and some more to outweigh Python's part.
EFFORT, LEAST_BUDGET = 12, 20_000
# Starting anew loses what the algorithms have learnt, so each race is this much longer.
PATIENCE_GROWTH = 4
# An algorithm that wins this much of a part in one turn goes on at once.
SHARE_FOR_ANOTHER_TURN = 1 / 32


def solve_board(board: Board, watch: Watch) -> int:
    """Give every vertex its winner, and the winners their moves. Returns the number of rounds."""
    watch.begin("Zielonka's algorithm")
    stack = new_stack(len(board.owner))
    if attempt(board, stack, board.descending, _budget(board), watch.pulse):
        return 1
    # On this board, all is held but the part that is being solved.
    local = board._replace(state=np.full(len(board.owner), HELD, np.uint8))
    walk, scratch = walk_of(board), stack.vertices
    pending, rounds = [(_split(board, walk, scratch, board.descending), 1)], 1
    while pending:
        watch.begin("solving the strong components")
        (order, start), patience = pending.pop()
        hard = _solve_easy(board, local, Components(order, start), stack, watch.pulse)
        if hard == len(start) - 1:
            continue
        pending.append((Components(order, start[hard + 1 :]), patience))
        part = order[start[hard] : start[hard + 1]]
        if not len(part := part[board.state[part] < WON]):
            continue
        length, found = _race(_subgame(board, scratch, part), patience, watch)
        local.state[part], board.move[part] = found.state, part[found.move]
        _settle(board, local.state, part, scratch)
        pending.append((_split(board, walk, scratch, part), PATIENCE_GROWTH * length))
        rounds += length
    return rounds


def _budget(board: Board) -> int:
    return LEAST_BUDGET + EFFORT * (len(board.owner) + len(board.successor))


def _race(board: Board, patience: int, watch: Watch) -> tuple[int, Board]:
    """The number of rounds, and the board of the algorithm that is done, or else furthest."""
    runners = [(own := twin(board), run(own, _budget(board), watch.pulse)) for run in ALGORITHMS]
    size, won = len(board.owner), [0] * len(runners)
    rounds, best = 0, board
    while rounds < patience or best is board:
        rounds += 1
        watch.begin(f"a hard part of {size:,} vertices, round {rounds:,}")
        for place, (own, turns) in enumerate(runners):
            for state in turns:
                gain = int(np.count_nonzero(state >= WON)) - won[place]
                if won[place] + gain > max(won):
                    best = own._replace(state=state.copy(), move=own.move.copy())
                won[place] += gain
                if won[place] == size:
                    return rounds, best
                if gain < SHARE_FOR_ANOTHER_TURN * size:
                    break
    return rounds, best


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
def _solve_easy(board: Board, local: Board, parts: Components, stack: Stack, pulse: Array) -> int:
    """Give Zielonka's algorithm one turn on each component; returns the first that resists."""
    order, start = parts
    for component in range(len(start) - 1):
        part = order[start[component] : start[component + 1]]
        budget = np.int64(LEAST_BUDGET)
        for vertex in part:
            if board.state[vertex] < WON:
                local.state[vertex] = board.state[vertex]
                budget += EFFORT * int(1 + board.edge_start[vertex + 1] - board.edge_start[vertex])
        is_solved = attempt(local, stack, part, int(budget), pulse)
        _settle(board, local.state, part, stack.vertices)
        if not is_solved:
            return component
    return len(start) - 1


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
