"""Games with simultaneous moves, given by a matrix for each state."""

from __future__ import annotations

from collections.abc import Hashable, Mapping
from dataclasses import replace
from itertools import product
from typing import Any

import numpy as np

from mdplp.errors import ModelError
from mdplp.io.rows import Column
from mdplp.model.arena import INDEX, MAX, Arena, row_of, starts
from mdplp.model.game import Game
from mdplp.model.names import Names, listing
from mdplp.model.numbers import Numbers
from mdplp.model.objectives import DEFAULT_REWARD, Objective, TotalReward
from mdplp.model.tables import Actions, Reward, Tables

ONE_SHOT, END = "start", "end"
_ENDING = object()


def from_matrix_games(
    matrices: Any,
    *,
    start: Hashable | None = None,
    objective: Objective | None = None,
    labels: Mapping[str, Any] | None = None,
    normalize: bool = False,
) -> Game:
    """Build a game in which, at each state, player 1 picks a row while player 2 picks a column.

    `matrices` maps each state to a list of rows, or to `{row: {column: cell}}`. A cell is
    `(reward, {next_state: probability})`, or either part alone; one with no next state leads to
    an added terminal, "end". A state with no matrix is terminal. The start is the first state
    unless `start` names another, and `labels` names sets of states.

    A single matrix is a game with the one state "start", played for its total reward.

    >>> import mdplp
    >>> solution = mdplp.solve(from_matrix_games([[3, -1], [-1, 1]]))
    >>> round(solution.value, 12), solution.strategy["start"]
    (0.333333333333, (array([0.33333333, 0.66666667]), array([0.33333333, 0.66666667])))
    """
    if not isinstance(matrices, Mapping):
        matrices, objective = {ONE_SHOT: matrices}, objective or TotalReward()
    cells = _Cells(matrices)
    for state, matrix in matrices.items():
        cells.add(state, matrix)
    tables = cells.tables()
    masks = {name: tables.names.mask(states) for name, states in (labels or {}).items()}
    return Game(
        replace(tables, labels=masks),
        start=next(iter(matrices), None) if start is None else start,
        objective=objective,
        normalize=normalize,
    )


def named_cells(matrix: Any, where: str) -> tuple[dict[tuple[Any, Any], Any], int]:
    """A matrix's cells by their row and column, row by row, and the number of its columns."""
    rows = {
        name: _named(row, f"{where}, row {name!r}") for name, row in _named(matrix, where).items()
    }
    first, columns = next(iter(rows.items()), (None, {}))
    for name, row in rows.items():
        if not row:
            raise ModelError(f"{where}: row {name!r} is empty")
        if row.keys() != columns.keys():
            raise ModelError(
                f"{where}: row {name!r} has the columns {listing(row)}, but row {first!r} has "
                f"{listing(columns)}. Every pair of moves needs a cell"
            )
    return {(r, c): rows[r][c] for r, c in product(rows, columns)}, max(len(columns), 1)


def _named(items: Any, where: str) -> Mapping[Any, Any]:
    if hasattr(items, "iterrows"):  # a DataFrame, whose index and columns name the moves
        if not (items.index.is_unique and items.columns.is_unique):
            raise ModelError(f"{where}: two moves of one player have the same name")
        return items.to_dict("index")
    if isinstance(items, np.ndarray) and items.ndim:
        items = list(np.asarray(items))
    if isinstance(items, list | tuple):
        return dict(enumerate(items))
    if not isinstance(items, Mapping):
        raise ModelError(
            f"{where}: expected a list, or a mapping by the moves' names, not {items!r:.60}. "
            "A matrix is a list of rows, such as [[1, 0], [0, 1]]"
        )
    return items


class _Cells:
    def __init__(self, states: Any) -> None:
        self.positions: dict[Any, int] = {state: at for at, state in enumerate(states)}
        self.shapes: list[tuple[int, int]] = []
        self.moves: list[tuple[Any, Any]] = []
        self.rewards: list[Any] = []
        self.counts: list[int] = []
        self.successors: list[int] = []
        self.weights: list[Any] = []

    def add(self, state: Hashable, matrix: Any) -> None:
        where = f"vertex {state!r}"
        cells, width = named_cells([] if matrix is None else matrix, where)
        self.shapes.append((len(cells), width))
        self.moves += cells
        for move, cell in cells.items():
            if isinstance(cell, Mapping):
                cell = 0, cell
            elif not isinstance(cell, tuple | list):
                cell = cell, None
            if len(cell) != 2 or not isinstance(cell[1], Mapping | None):
                raise ModelError(
                    f"{where}, action {move!r}: a cell is (reward, {{next_state: probability}}), "
                    f"or either part alone, not {cell!r:.60}"
                )
            outcomes = cell[1] or {_ENDING: 1}
            self.rewards.append(cell[0])
            self.counts.append(len(outcomes))
            self.successors += [self.positions.setdefault(s, len(self.positions)) for s in outcomes]
            self.weights += outcomes.values()

    def tables(self) -> Tables:
        end = END
        while end in self.positions:
            end += "'"
        names = Names(end if state is _ENDING else state for state in self.positions)
        shapes = self.shapes + [(0, 1)] * (len(names) - len(self.shapes))
        cells, columns = np.array(shapes, INDEX).reshape(-1, 2).T
        choice_start, branch_start = starts(cells), starts(np.array(self.counts, int))

        def where(cell: int) -> str:
            state = names.vertices[row_of(choice_start, cell)]
            return f"vertex {state!r}, action {self.moves[cell]!r}"

        codes, moves = Column.of(self.moves)
        return Tables(
            names,
            Arena(MAX * (cells > 0), choice_start, branch_start, np.array(self.successors, int)),
            Numbers.of(self.weights, lambda branch: where(row_of(branch_start, branch))),
            Actions(codes.astype(np.int32), moves),
            {DEFAULT_REWARD: Reward(choice=Numbers.of(self.rewards, where))},
            columns=columns,
        )
