"""The columns of a transition table, whether a DataFrame or a `.csv` file brings them."""

from __future__ import annotations

import difflib
import re
from collections.abc import Callable, Hashable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from mdplp.errors import ModelError
from mdplp.io.players import UNSTATED, player_codes
from mdplp.io.rows import BLANK, Column, Rows, vertices_of
from mdplp.model.arena import NONE, Array
from mdplp.model.game import Game
from mdplp.model.names import Names, listing
from mdplp.model.numbers import Numbers
from mdplp.model.objectives import DEFAULT_REWARD

SPELLINGS = {
    "state": "state s from source fromstate sourcestate currentstate statefrom idstatefrom",
    "action": "action a move idaction",
    "next state": "nextstate next s' s2 sprime snext to target tostate targetstate successor "
    "successorstate destination newstate stateto idstateto state'",
    "probability": "probability p prob pr transitionprobability",
    "reward": "reward r rewards",
    "player": "player owner",
    "start": "start initial",
    "priority": "priority",
    "terminated": "terminated terminal done",
}
MEANING = {word: column for column, words in SPELLINGS.items() for word in words.split()}
POSITIONAL = ("state", "action", "next state", "probability", "reward")
FLAGS = dict.fromkeys(("1", "true", "yes", "x"), True) | dict.fromkeys(("0", "false", "no"), False)


def meaning(heading: Any) -> str | None:
    """The column that a heading stands for, whatever its letter case and spacing."""
    return MEANING.get(re.sub(r"[\s_.-]", "", str(heading)).casefold())


def prefixed(heading: Any) -> tuple[str, str] | None:
    """The kind and the name in a heading such as "reward:cost" or "label:goal"."""
    match = re.fullmatch(r"(?is)\s*(reward|label)\s*:(.*)", str(heading))
    return match and (match[1].casefold(), match[2])


def game_of_frame(frame: Any, player: Any, start: Hashable | None, normalize: bool) -> Game:
    """The game of a DataFrame. Columns that are only numbered go by their position."""
    if set(map(meaning, frame.index.names)) - {None}:
        frame = frame.reset_index()
    headings = list(frame.columns)
    if headings in (list(range(4)), list(range(5))):
        headings = list(POSITIONAL[: len(headings)])
    columns = [frame.iloc[:, at] for at in range(len(headings))]
    table = Frame(headings, columns, lambda row: f"row {frame.index[row]}")
    return table.game(player, start, normalize)


class Frame:
    """Finds the columns by their headings. Text files override how cells are read."""

    def __init__(
        self, headings: Sequence[Any], columns: Sequence[Any], where: Callable[[int], str]
    ) -> None:
        self.where = where
        self.known: dict[str, Any] = {}
        self.named: dict[str, dict[str, Any]] = {"reward": {}, "label": {}, "other": {}}
        for heading, cells in zip(headings, columns, strict=True):
            if (name := meaning(heading)) is None:
                kind, name = prefixed(heading) or ("other", str(heading))
                group, name = self.named[kind], self.name_in_heading(name)
            else:
                group = self.known
            if name in group:
                raise ModelError(f"two columns of {listing(headings)} both give the {name!r}")
            group[name] = cells
        for required in "state", "next state":
            if required not in self.known:
                raise ModelError(
                    f"there is no column {required!r} among {listing(headings)}; a table has the "
                    f"columns {listing(POSITIONAL)}"
                )

    def name_in_heading(self, text: str) -> str:
        """The name of a reward structure or label."""
        return text

    def column(self, cells: Any) -> Column:
        """A column's distinct values."""
        try:
            codes, values = cells.factorize()
        except TypeError as error:
            raise ModelError(f"the column {cells.name!r} must hold names: {error}") from None
        return Column(codes, values.tolist())

    def names(self, cells: Any) -> Column:
        """A column of names."""
        return self.column(cells)

    def numbers(self, cells: Any, where: Callable[[int], str]) -> Numbers:
        """A column of numbers, with NaN where it is blank."""
        if cells.dtype.kind in "iuf":
            return Numbers.of(cells.to_numpy(), where)
        return Numbers.of(cells.to_numpy(object, na_value=np.nan), where)

    def may_lack_reward(self, declares: Array) -> Array | bool:
        """Where a blank reward is 0. Elsewhere it is NaN, which validation refuses."""
        return declares

    def game(self, player: Any, start: Hashable | None, normalize: bool) -> Game:
        """The game, whose `player` and `start` may come from the columns."""
        if not len(self.known["state"]):
            raise ModelError("the table has no rows")
        rows = self.rows()
        if "terminated" in self.known and self._flags(self.known["terminated"]).any():
            raise ModelError(
                "a column of end flags is not supported: lead those rows to a state that has no "
                "rows of its own, and remove the column"
            )
        if "player" in self.known and player is not None:
            raise ModelError("give either a player column or player=, not both")
        tables = rows.tables(self._owners(rows) if "player" in self.known else rows.owners(player))
        labels = {name: self._marked(rows, cells) for name, cells in self.named["label"].items()}
        if start is None and "start" in self.known:
            marked = [
                rows.names.vertices[vertex]
                for vertex in np.flatnonzero(self._marked(rows, self.known["start"])).tolist()
            ]
            if len(marked) > 1:
                raise ModelError(f"only one state can be the start, not {listing(marked)}")
            start = marked[0] if marked else None
        priority = self._priorities(rows) if "priority" in self.known else None
        tables = replace(tables, labels=labels, priority=priority)
        return Game(tables, start=start, normalize=normalize)

    def rows(self) -> Rows:
        """The transitions, each checked by itself."""
        names, source, successor = self._vertices()
        if (blank := source == BLANK).any():
            raise ModelError(f"{self.where(int(blank.argmax()))}: the state is missing")
        action = Column(np.full(len(source), BLANK), ())
        if "action" in self.known:
            action = self.names(self.known["action"])

        def where(row: int) -> str:
            code = action.codes[row]
            move = "" if code == BLANK else f", action {action.values[code]!r}"
            return f"{self.where(row)} (vertex {names.vertices[source[row]]!r}{move})"

        declares = successor == BLANK
        weight = Numbers(np.where(declares, np.nan, 1.0))
        if "probability" in self.known:
            weight = self.numbers(self.known["probability"], where)
        blank, nameless = np.isnan(weight.floats), action.codes == BLANK
        if declares.any():
            is_vertex = np.isin(source, successor)
            if "player" in self.known:
                is_vertex |= self.column(self.known["player"]).codes != BLANK
            if (stray := declares & ~(blank & nameless & is_vertex)).any():
                raise ModelError(f"{where(int(stray.argmax()))}: the next state is missing")
        if (wrong := (blank & ~nameless) | (weight.floats < 0)).any():
            row = int(wrong.argmax())
            shown = "missing or NaN" if blank[row] else f"{weight.given(row)}, which is negative"
            raise ModelError(f"{where(row)}: the probability is {shown}")
        if blank.any():
            weight = _filled(weight, blank, 1.0)
        rewards = {
            name: _filled(paid, np.isnan(paid.floats) & self.may_lack_reward(declares), 0.0)
            for name, paid in self._rewards(where).items()
        }
        return Rows(names, source, action, successor, weight, rewards)

    def _vertices(self) -> tuple[Names, Array, Array]:
        import pandas as pd

        columns = self.known["state"], self.known["next state"]
        if all(isinstance(c.dtype, np.dtype) and c.dtype.kind in "iu" for c in columns):
            source, successor = (cells.to_numpy(np.int64) for cells in columns)
            count = int(max(source.max(), successor.max())) + 1
            if min(source.min(), successor.min()) >= 0 and count <= 4 * len(source):
                used = np.zeros(count, bool)
                used[source] = used[successor] = True
                if used.all():
                    return Names(range(count)), source, successor
                position = np.cumsum(used) - 1
                return Names(np.flatnonzero(used).tolist()), position[source], position[successor]
        if columns[0].dtype != columns[1].dtype:
            columns = columns[0].astype(object), columns[1].astype(object)
        names, codes = vertices_of(self.names(pd.concat(columns, ignore_index=True)))
        return names, codes[: len(columns[0])], codes[len(columns[0]) :]

    def _rewards(self, where: Callable[[int], str]) -> dict[str, Numbers]:
        stated = {DEFAULT_REWARD: self.known["reward"]} if "reward" in self.known else {}
        if twice := stated.keys() & self.named["reward"]:
            raise ModelError(f"two columns give the {twice.pop()!r}")
        stated |= self.named["reward"]
        rewards = {name: self.numbers(cells, where) for name, cells in stated.items()}
        for name, cells in self.named["other"].items():
            self._check_not_misspelt(name, cells)
            try:
                numbers = self.numbers(cells, where)
            except ModelError:
                continue  # a column of remarks
            if not np.isnan(numbers.floats).all():
                rewards.setdefault(name, numbers)
        return rewards

    def _check_not_misspelt(self, heading: str, cells: Any) -> None:
        """To pass over the players or the actions would give another game without a word."""
        lacking = [name for name in ("action", "player", "probability") if name not in self.known]
        near = difflib.get_close_matches(heading.casefold(), lacking, cutoff=0.75)
        words = {str(cell).strip().casefold() for cell in cells.iloc[:1000].dropna()}
        if "player" in lacking and "min" in words and words <= {"max", "min", "nature", ""}:
            near = ["player"]
        if near:
            raise ModelError(f"the column {heading!r} is unknown; did you mean {near[0]!r}?")

    def _by_state(self, rows: Rows, what: str, values: Array, unstated: int) -> Array:
        """A state's value, which any of its rows may give."""
        given = np.flatnonzero(values != unstated)
        by_state = np.full(len(rows.names), unstated, values.dtype)
        by_state[rows.source[given][::-1]] = values[given][::-1]
        if (differs := by_state[rows.source[given]] != values[given]).any():
            row = int(given[differs.argmax()])
            name = rows.names.vertices[rows.source[row]]
            raise ModelError(f"{self.where(row)}: vertex {name!r} has another {what} further up")
        return by_state

    def _owners(self, rows: Rows) -> Array:
        column = self.column(self.known["player"])
        codes = player_codes([*column.values, None], lambda at: self.where(column.first_row(at)))
        stated = self._by_state(rows, "player", codes[column.codes], UNSTATED)
        return rows.completed(stated)

    def _flags(self, cells: Any) -> Array:
        column = self.column(cells)
        flags = [
            FLAGS.get(str(cell).strip().casefold().removesuffix(".0")) for cell in column.values
        ]
        if None in flags:
            code = flags.index(None)
            raise ModelError(
                f"{self.where(column.first_row(code))}: {column.values[code]!r:.60} must be 1, 0, "
                "true, false or empty"
            )
        return np.array([*flags, False])[column.codes]

    def _marked(self, rows: Rows, cells: Any) -> Array:
        return np.bincount(rows.source[self._flags(cells)], minlength=len(rows.names)) > 0

    def _priorities(self, rows: Rows) -> Array:
        stated = self.numbers(self.known["priority"], self.where).floats
        blank = np.isnan(stated)
        if (
            wrong := ~blank & ((stated != np.round(stated)) | (stated < 0) | (stated >= NONE))
        ).any():
            raise ModelError(
                f"{self.where(int(wrong.argmax()))}: a priority is a whole number from 0"
            )
        return self._by_state(
            rows, "priority", np.where(blank, NONE, stated).astype(np.int64), NONE
        )


def _filled(numbers: Numbers, blank: Array, number: float) -> Numbers:
    if not blank.any():
        return numbers
    if numbers.codes is None:
        return replace(numbers, floats=np.where(blank, number, numbers.floats))
    codes = np.where(blank, len(numbers.table), numbers.codes)
    return Numbers.coded(codes, (*numbers.table, number), numbers.rounding)
