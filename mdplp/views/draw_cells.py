"""Where a grid world's vertices lie, and which way its moves point."""

from __future__ import annotations

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass
from itertools import compress
from numbers import Integral
from typing import Any, TypeAlias

import numpy as np

from mdplp.errors import ModelError
from mdplp.model.arena import NATURE, Array, rows_of
from mdplp.model.names import listing
from mdplp.views.draw_scene import Scene

Way: TypeAlias = tuple[int, int]

UP, RIGHT, DOWN, LEFT, STAY = (-1, 0), (0, 1), (1, 0), (0, -1), (0, 0)
WAYS = {
    word: way
    for way, words in {
        UP: "up u north n ^ ↑",
        RIGHT: "right r east e > →",
        DOWN: "down d south s v ↓",
        LEFT: "left l west w < ←",
        STAY: "stay stand wait exit",
    }.items()
    for word in words.split()
}
NO_VERTEX = -1
CELL_LIMIT = 25_000_000


@dataclass(frozen=True, eq=False)
class Board:
    """`vertex[row, column]` lies in that cell, whose axes are numbered `rows` and `columns`."""

    vertex: Array
    rows: range
    columns: range
    arrows: Mapping[Hashable, Way]

    def way(self, move: Hashable) -> Way | None:
        """The direction of a move, if it has one."""
        return _way(move, self.arrows)


def board_of(scene: Scene, grid: Any, arrows: Any) -> Board | None:
    """The board that `grid` describes; for None, that of a model which is plainly a grid world."""
    ways = _ways(arrows)
    if grid is False or (grid is None and arrows is None and not _moves_are_directions(scene)):
        return None
    names = scene.game.vertices
    by_name = grid is None or grid is True
    cells: Sequence[Any] = names if by_name else _cells(names, grid)
    placed = np.fromiter(map(_is_cell, cells), bool)
    if by_name and not (placed.any() and (placed | scene.terminal).all()):
        if grid is None and arrows is None:
            return None
        raise ModelError(
            "the vertices are not pairs (row, column). Give grid=(rows, columns) for numbered "
            "states, or a function from a vertex to its cell"
        )
    if not placed.any():
        raise ModelError("grid gives no vertex a cell (row, column)")
    points = np.zeros((len(names), 2), np.int64)
    points[placed] = list(compress(cells, placed.tolist()))
    first, second = points[placed].T
    rows, columns = (range(axis.min(), axis.max() + 1) for axis in (first, second))
    if by_name:
        x_first, upwards = _orientation(scene, points, placed, ways)
        if x_first:
            first, second, rows, columns = second, first, columns, rows
        rows = rows[::-1] if upwards else rows
    if len(rows) * len(columns) > CELL_LIMIT:
        raise ModelError(f"a grid of {len(rows):,} by {len(columns):,} cells is too large to draw")
    vertex = np.full((len(rows), len(columns)), NO_VERTEX)
    at = np.abs(first - rows[0]), second - columns[0]
    vertex[at] = positions = np.flatnonzero(placed)
    if (covered := vertex[at] != positions).any():
        one, other = positions[covered][0], vertex[at][covered][0]
        raise ModelError(f"the vertices {names[one]!r} and {names[other]!r} are in the same cell")
    return Board(vertex, rows, columns, ways)


def _named_way(move: Hashable) -> Way | None:
    return WAYS.get(move.casefold()) if isinstance(move, str) else None


def _way(move: Hashable, arrows: Mapping[Hashable, Way]) -> Way | None:
    return arrows.get(move) or _named_way(move)


def _ways(arrows: Any) -> dict[Hashable, Way]:
    if isinstance(arrows, Sequence):
        arrows = dict(enumerate(arrows))
    if not isinstance(arrows, Mapping | None):
        raise ModelError("arrows lists the direction of each action, or maps each move to one")
    ways = {}
    for move, word in (arrows or {}).items():
        if (way := _named_way(word)) is None:
            known = listing(["up", "right", "down", "left", "stay"])
            raise ModelError(f"{word!r} is not a direction; they are {known}")
        ways[move] = way
    return ways


def _moves_are_directions(scene: Scene) -> bool:
    tables = scene.game.tables
    if tables.actions is None:
        return False
    of_players = tables.arena.owner[rows_of(tables.arena.choice_start)] != NATURE
    codes = np.unique(tables.actions.codes[of_players]).tolist()
    ways = {_named_way(tables.actions.names[code]) if code >= 0 else None for code in codes}
    return None not in ways and len(ways - {STAY}) > 1


def _is_cell(cell: Any) -> bool:
    return (
        isinstance(cell, tuple | list)
        and len(cell) == 2
        and all(isinstance(part, int | np.integer) and abs(int(part)) < 2**31 for part in cell)
    )


def _cells(names: Sequence[Any], grid: Any) -> list[Any]:
    if callable(grid) or isinstance(grid, Mapping):
        cells = [grid(name) if callable(grid) else grid.get(name) for name in names]
        for name, cell in zip(names, cells, strict=True):
            if cell is not None and not _is_cell(cell):
                raise ModelError(f"the cell of {name!r} must be (row, column), not {cell!r:.60}")
        return cells
    if not _is_cell(grid) or min(grid) < 1:
        raise ModelError(
            f"grid must be True, False, (rows, columns), a mapping or a function, not {grid!r:.60}"
        )
    rows, columns = grid
    found = [int(name) for name in names if isinstance(name, Integral)]
    if not found or min(found) < 0 or max(found) not in range((rows - 1) * columns, rows * columns):
        has = f"they run from {min(found)} to {max(found)}" if found else "none is a number"
        raise ModelError(f"the states do not fill a grid of {rows} by {columns} from 0: {has}")
    return [divmod(int(name), columns) if isinstance(name, Integral) else None for name in names]


def _orientation(
    scene: Scene, points: Array, placed: Array, arrows: Mapping[Hashable, Way]
) -> tuple[bool, bool]:
    """Whether a name has its column first, and whether its row counts upwards.

    Books differ in both, so it is read from where the moves that have a direction lead.
    """
    tables = scene.game.tables
    _, choice_start, branch_start, successor = tables.arena
    movers = np.flatnonzero(placed & ~scene.terminal)
    agreement = np.zeros((2, 2))
    for vertex in movers[:: 1 + len(movers) // 200].tolist():
        for choice, move in enumerate(tables.moves(vertex), int(choice_start[vertex])):
            branches = slice(*branch_start[choice : choice + 2])
            steps = points[successor[branches]] - points[vertex]
            is_step = placed[successor[branches]] & (np.abs(steps).sum(axis=1) == 1)
            drift = (scene.game.probability[branches] * is_step) @ steps
            agreement += np.outer(np.array(_way(move, arrows) or STAY), drift)
    x_first = np.abs(agreement[::-1]).trace() > np.abs(agreement).trace()
    return bool(x_first), bool(agreement[0, int(x_first)] < 0)
