"""Grid worlds. A cell is `(row, column)`, from (0, 0) at the top left."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import product
from typing import Any

import numpy as np

from mdplp.errors import ModelError
from mdplp.gallery.building import (
    arena_of,
    check_size,
    checked_probability,
    from_moves,
    repeated,
    repeated_actions,
)
from mdplp.model.arena import Array
from mdplp.model.game import Game
from mdplp.model.names import Names, listing
from mdplp.model.numbers import Number, Numbers, check_counts, parse
from mdplp.model.objectives import DEFAULT_REWARD, Discounted, Objective, TotalReward
from mdplp.model.tables import Reward, Tables

# Clockwise, so that a direction's neighbours in this order are its sides.
DIRECTIONS = {"up": (-1, 0), "right": (0, 1), "down": (1, 0), "left": (0, -1)}
AIMED_AND_SIDES: Array = (np.arange(4)[:, None] + [0, 1, 3]) % 4
WALL, FLOOR, START = "#", ".", "S"


def grid_world(
    rows: str | Sequence[str],
    ends: Mapping[str, Number],
    slip: Number = 0,
    step: Number = 0,
    *,
    rewards: Mapping[str, Number] | None = None,
    objective: Objective | None = None,
) -> Game:
    """A grid world from a map, given as one string or as its lines; spaces do not count.

    `#` is a wall, `.` is floor, and `S` the start, which is otherwise the first cell. Each
    character but `#` and `.` labels its cells. Entering a cell with a character of `ends` pays
    that much and ends the play; one of `rewards` pays and goes on; any other pays `step`. A move
    slips to each side with probability `slip`, and a wall or the edge leaves the agent in place.
    The objective is `Discounted(0.9)` unless another is given.

    >>> grid_world(["S.#", "..G"], {"G": 1}, slip=0.1)
    <Game: MDP with 5 vertices, 16 choices and 48 branches>
    """
    board = _board(rows)
    is_open = board != WALL
    marks = board[is_open]
    kinds, kind = np.unique(marks, return_inverse=True)
    paid = _payments(ends, rewards or {}, kinds.tolist())
    tables = _walk(is_open, _neighbours(is_open), ~np.isin(marks, list(ends)), slip)
    entering = Numbers.coded(kind, [parse(paid.get(mark, step)) for mark in kinds.tolist()])
    tables = replace(
        tables,
        rewards={DEFAULT_REWARD: Reward(branch=entering[tables.arena.successor])},
        labels={mark: marks == mark for mark in kinds.tolist() if mark != FLOOR},
    )
    start = tables.names.vertices[int(np.argmax(marks == START))]
    return Game(tables, start=start, objective=objective or Discounted(0.9))


def _board(rows: str | Sequence[str]) -> Array:
    given = rows.splitlines() if isinstance(rows, str) else rows
    lines = [line for row in given if (line := "".join("".join(row).split()))]
    for number, line in enumerate(lines):
        if len(line) != len(lines[0]):
            raise ModelError(
                f"row {number} of the map has {len(line)} cells, but row 0 has {len(lines[0])}"
            )
    board = np.array([list(line) for line in lines], str)
    if (board == WALL).all():
        raise ModelError("the map has no cell to stand on")
    if (count := (board == START).sum()) > 1:
        raise ModelError(f"the map has {count} cells marked {START}, but a model has one start")
    return board


def _payments(
    ends: Mapping[str, Number], rewards: Mapping[str, Number], marks: list[str]
) -> dict[str, Number]:
    if not isinstance(ends, Mapping) or not isinstance(rewards, Mapping):
        raise ModelError("ends and rewards map a character to what it pays, such as {'G': 1}")
    for mark in [*ends, *rewards]:
        if mark not in marks:
            raise ModelError(f"no cell of the map is marked {mark!r}; it has {listing(marks)}")
        if mark in ends and mark in rewards:
            raise ModelError(f"{mark!r} is in both ends and rewards; leave it out of one")
    return {**ends, **rewards}


def _neighbours(is_open: Array) -> Array:
    """For each open cell, the one to which each direction leads."""
    row, column = np.nonzero(is_open)
    cell = np.arange(len(row))
    framed = np.full(np.add(is_open.shape, 2), -1)
    framed[row + 1, column + 1] = cell
    beside = [framed[row + 1 + down, column + 1 + right] for down, right in DIRECTIONS.values()]
    return np.stack([np.where(to < 0, cell, to) for to in beside], axis=1)


def _walk(is_open: Array, neighbours: Array, moves_on: Array, slip: Number) -> Tables:
    """Four slippery moves at each cell that the play goes on from."""
    aside = checked_probability("slip", slip, "1/2")
    successors = neighbours[moves_on][:, AIMED_AND_SIDES].reshape(-1, 3)
    return Tables(
        Names(zip(*(axis.tolist() for axis in np.nonzero(is_open)), strict=True)),
        arena_of(4 * moves_on, successors),
        repeated([1 - 2 * aside, aside, aside], len(successors)),
        repeated_actions(tuple(DIRECTIONS), int(moves_on.sum())),
    )


def slippery_cliff(slip: Number = 0.1) -> Game:
    """A slippery walk along a cliff, with a small prize nearby and a large one beyond.

    >>> from mdplp import solve
    >>> round(solve(slippery_cliff()).value, 3)
    2.854
    """
    rows = ["......", ".#.#..", ".#1BAG", "S.....", "CCCCCC"]
    return grid_world(rows, {"1": 1, "G": 10, "C": -10}, slip)


def grid_with_a_hole() -> Game:
    """A 4x4 grid with sure moves, a hole and a goal.

    >>> from mdplp import solve
    >>> round(solve(grid_with_a_hole()).value, 4)
    0.4267
    """
    return grid_world(["S...", ".H..", "....", "...G"], {"H": -1, "G": 1}, step=-0.04)


def four_by_three(step: Number = -0.04, edition: int = 3) -> Game:
    """Russell and Norvig's 4x3 world, whose cells are (x, y) from (1, 1) at the bottom left.

    The 3rd edition pays for being in a cell, and the 4th for entering it.

    >>> from mdplp import solve
    >>> round(solve(four_by_three()).value, 3)
    0.705
    """
    if edition not in (3, 4):
        raise ModelError(f"edition must be 3 or 4, not {edition!r}")
    tables = grid_world(["...+", ".#.-", "S..."], {"+": 1, "-": -1}, 0.1, step).tables
    cells: Any = tables.names.vertices
    tables = replace(tables, names=Names((column + 1, 3 - row) for row, column in cells))
    if edition == 3:
        paid = Numbers.coded(tables.labels["+"] + 2 * tables.labels["-"], [parse(step), 1.0, -1.0])
        tables = replace(tables, rewards={DEFAULT_REWARD: Reward(vertex=paid)})
    return Game(tables, start=(1, 1), objective=TotalReward())


def gridworld_5x5() -> Game:
    """Sutton and Barto's 5x5 gridworld, with two cells that pay and throw the agent back.

    >>> from mdplp import solve
    >>> round(solve(gridworld_5x5()).value, 1)
    22.0
    """
    cells = list(product(range(5), range(5)))
    jumps = {(0, 1): ((4, 1), 1, 10), (0, 3): ((2, 3), 1, 5)}

    def outcome(cell: tuple[int, int], down: int, right: int) -> tuple[Any, ...]:
        to = cell[0] + down, cell[1] + right
        return jumps.get(cell, (to, 1, 0) if to in cells else (cell, 1, -1))

    moves = {
        cell: {name: [outcome(cell, *way)] for name, way in DIRECTIONS.items()} for cell in cells
    }
    return from_moves(moves, Discounted(0.9))


def gridworld_4x4() -> Game:
    """Sutton and Barto's 4x4 gridworld, in which each step costs 1 until one of two corners.

    >>> from mdplp import solve
    >>> solve(gridworld_4x4(), exact=True).value
    Fraction(-3, 1)
    """
    rows = ["T..S", "....", "....", "...T"]
    return grid_world(rows, {"T": -1}, step=-1, objective=TotalReward())


def slippery_grid(
    side: int = 30, discount: Number = 0.99, rewards: str = "goal", seed: int = 0
) -> Game:
    """A square of any size, on which a move slips to each side with probability 0.1.

    The last corner is never left. `rewards` is "goal" (1 a step in that corner), "cost" (-1 a
    step elsewhere) or "pits" (1 in that corner, -1 in a random 2% of the cells, else -0.04).

    >>> slippery_grid(side=10, rewards="pits")
    <Game: MDP with 100 vertices, 400 choices and 1,200 branches>
    """
    check_counts(side=side)
    check_size(side, side, 12)
    check_counts(0, seed=seed)
    is_open = np.ones((side, side), bool)
    at_goal = np.arange(side * side) == side * side - 1
    in_pit = np.random.default_rng(seed).random(side * side) < 0.02
    paid = {
        "goal": 1.0 * at_goal,
        "cost": at_goal - 1.0,
        "pits": np.where(at_goal, 1.0, np.where(in_pit, -1.0, -0.04)),
    }
    if rewards not in paid:
        raise ModelError(f"rewards must be one of {listing(paid)}, not {rewards!r}")
    neighbours = _neighbours(is_open)
    neighbours[at_goal] = side * side - 1
    tables = replace(
        _walk(is_open, neighbours, is_open.ravel(), 0.1),
        rewards={DEFAULT_REWARD: Reward(choice=Numbers(np.repeat(paid[rewards], 4)))},
        labels={"G": at_goal},
    )
    return Game(tables, start=(0, 0), objective=Discounted(discount))
