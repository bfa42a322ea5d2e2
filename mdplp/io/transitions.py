"""Models given as rows of transitions."""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Mapping
from itertools import chain
from typing import Any

import numpy as np

from mdplp.errors import ModelError
from mdplp.io.frames import game_of_frame
from mdplp.io.rows import BLANK, Column, Rows, vertices_of
from mdplp.model.arena import Array
from mdplp.model.game import Game
from mdplp.model.numbers import Numbers
from mdplp.model.objectives import DEFAULT_REWARD

ROW = "(state, action, next_state, probability, reward)"


def from_transitions(
    rows: Iterable[Any],
    *,
    player: Any = None,
    start: Hashable | None = None,
    normalize: bool = False,
) -> Game:
    """Build a model from rows `(state, action, next_state, probability, reward)` in any order.

    The reward may be left out. A DataFrame, or rows that are mappings, have the columns of a
    `.csv` file. A state with no row is terminal, and one whose action is None belongs to nature.
    `player` is a mapping or function that gives each state's player, by default "max".

    >>> from_transitions([("s", "try", "s", "2/3", -1), ("s", "try", "goal", "1/3", -1)])
    <Game: MDP with 2 vertices, 1 choices and 2 branches>
    """
    if isinstance(rows, str | Mapping) or not isinstance(rows, Iterable):
        raise ModelError(
            f"expected rows {ROW} or a DataFrame, not {type(rows).__name__}; "
            "a file is opened by mdplp.read(path)"
        )
    if not hasattr(rows, "iloc"):
        rows = _listed(rows) if isinstance(rows, np.ndarray) else list(rows)
        if not rows or not isinstance(rows[0], Mapping):
            table = _table(rows)
            return Game(table.tables(table.owners(player)), start=start, normalize=normalize)
        import pandas as pd

        rows = pd.DataFrame(rows, dtype=object)
    return game_of_frame(rows, player, start, normalize)


def _listed(rows: Array) -> list[Any]:
    """In an array of floats, the numbers of states and actions have become floats too."""
    if rows.ndim == 2 and rows.dtype.kind == "f" and (rows[:, :3] % 1 == 0).all():
        return [(*map(int, row[:3]), *row[3:]) for row in rows]
    return rows.tolist()


def _table(rows: list[Any]) -> Rows:
    widths = [len(row) if isinstance(row, tuple | list | np.ndarray) else 0 for row in rows]
    if not set(widths) <= {4, 5}:
        at = next(at for at, width in enumerate(widths) if width not in (4, 5))
        raise ModelError(f"row {at} is {rows[at]!r:.80}, but must be {ROW}")
    states, actions, successors, weights = ([row[at] for row in rows] for at in range(4))
    names, codes = vertices_of(Column.of(chain(states, successors)).mapped(_plain))
    if (blank := codes == BLANK).any():
        raise ModelError(f"row {blank.argmax() % len(rows)}: a state cannot be None or NaN")

    def where(at: int) -> str:
        return f"row {at} (vertex {states[at]!r}, action {actions[at]!r})"

    rewards = {}
    if 5 in widths:
        paid = [0 if len(row) == 4 or row[4] is None else row[4] for row in rows]
        rewards[DEFAULT_REWARD] = Numbers.of(paid, where)
    source, successor = codes[: len(rows)], codes[len(rows) :]
    action = Column.of(actions).mapped(_plain)
    return Rows(names, source, action, successor, Numbers.of(weights, where), rewards)


def _plain(name: Any) -> Hashable:
    """NumPy's scalars as Python's, and NaN, which equals nothing, as a blank."""
    name = name.item() if isinstance(name, np.number | np.str_) else name
    return None if isinstance(name, float) and name != name else name
