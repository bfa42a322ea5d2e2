"""Writes the file that people type, in the layout in which they would type it."""

from __future__ import annotations

import re
from collections.abc import Iterator
from fractions import Fraction
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np

from mdplp.errors import ModelError
from mdplp.io.objective_tables import table_of
from mdplp.io.rewriting import (
    converted,
    file_number,
    fraction_text,
    json_text,
    summing_to_one,
    without_repeats,
)
from mdplp.io.toml import BYTE_LIMIT, PLAYERS, SIMULTANEOUS
from mdplp.model.arena import MAX, NATURE, NONE, Array, lengths
from mdplp.model.game import Game
from mdplp.model.numbers import Numbers, Parsed, add
from mdplp.model.objectives import DEFAULT_REWARD
from mdplp.model.tables import BY_SUCCESSOR, Reward

BARE_KEY = re.compile(r"[A-Za-z0-9_-]+")
LINE_LENGTH = 100
LEAST_BYTES_A_BRANCH = 5
TOO_LARGE = f"a .toml game may have at most {BYTE_LIMIT >> 20} MiB; write .umb"


def write_toml(game: Game, path: Path) -> dict[Path, bytes]:
    """The file's content. Names become strings."""
    if len(game.probability) * LEAST_BYTES_A_BRANCH > BYTE_LIMIT:
        raise ModelError(TOO_LARGE)
    content = "".join(f"{line}\n" for line in _Writer(game).lines()).encode()
    if len(content) > BYTE_LIMIT:
        raise ModelError(TOO_LARGE)
    return {path: content}


class _Writer:
    def __init__(self, game: Game) -> None:
        self.game = game
        self.tables = summing_to_one(without_repeats(game.tables))
        self.names = converted(game.vertices)
        self.owner, self.choice_start, self.branch_start, self.successor = (
            array.tolist() for array in self.tables.arena
        )

    def lines(self) -> Iterator[str]:
        game, tables = self.game, self.tables
        terminal = lengths(tables.arena.choice_start) == 0
        if game.start is not None:
            yield f"start = {_value(str(game.start))}"
        yield f"terminal = {_value(self._listed(terminal))}"
        yield from _section("objective", table_of(game, lambda mask, _: self._listed(mask)))
        for section, player in ({SIMULTANEOUS: MAX} if game.is_simultaneous else PLAYERS).items():
            vertices = np.flatnonzero((tables.arena.owner == player) & ~terminal).tolist()
            yield from _section(section, {self.names[v]: self._moves(v) for v in vertices} or None)
        for name, reward in zip(converted(tables.rewards), tables.rewards.values(), strict=True):
            paid = {text: self._paid(reward, vertex) for vertex, text in enumerate(self.names)}
            section = "reward" if name == DEFAULT_REWARD else f"rewards.{_key(name)}"
            yield from _section(section, _nonzero(paid))
        labels = zip(
            converted(tables.labels), map(self._listed, tables.labels.values()), strict=True
        )
        yield from _section("labels", dict(labels) or None)
        if tables.priority is not None:
            priorities = zip(self.names, tables.priority.tolist(), strict=True)
            yield from _section("priority", {name: p for name, p in priorities if p != NONE})

    def _listed(self, mask: Array) -> list[str]:
        return [self.names[vertex] for vertex in np.flatnonzero(mask).tolist()]

    def _choices(self, vertex: int) -> dict[Any, int]:
        if self.game.is_simultaneous:
            moves = list(product(*map(converted, self.tables.sides(vertex))))
        else:
            moves = converted(self.tables.moves(vertex))
        return {move: choice for choice, move in enumerate(moves, self.choice_start[vertex])}

    def _branches(self, choice: int) -> dict[str, int]:
        branches = range(self.branch_start[choice], self.branch_start[choice + 1])
        return {self.names[self.successor[branch]]: branch for branch in branches}

    def _moves(self, vertex: int) -> Any:
        choices, actions = self._choices(vertex), self.tables.actions
        outcomes = {
            move: {to: self.tables.weight.given(at) for to, at in self._branches(choice).items()}
            for move, choice in choices.items()
        }
        if self.owner[vertex] == NATURE:
            return outcomes.popitem()[1]
        if actions and all(
            actions.codes[choice] == BY_SUCCESSOR and list(outcomes[move]) == [move]
            for move, choice in choices.items()
        ):
            return list(choices)
        short = {move: next(iter(to)) if len(to) == 1 else to for move, to in outcomes.items()}
        return self._in_rows(short)

    def _in_rows(self, by_move: dict[Any, Any]) -> dict[str, Any]:
        """The cells of a matrix stand in a table for each row."""
        if not self.game.is_simultaneous:
            return by_move
        rows: dict[str, Any] = {}
        for (row, column), entry in by_move.items():
            rows.setdefault(row, {})[column] = entry
        return rows

    def _paid(self, reward: Reward, vertex: int) -> Any:
        """A number stands at one level only, so it moves down where a lower level pays too."""
        own, choices = _entry(reward.vertex, vertex), self._choices(vertex)
        if not any(self._paid_by(reward, choice, 0.0) for choice in choices.values()):
            return own
        by_move = {move: self._paid_by(reward, choice, own) for move, choice in choices.items()}
        if self.owner[vertex] == NATURE:
            return by_move.popitem()[1]
        return self._in_rows(_nonzero(by_move))

    def _paid_by(self, reward: Reward, choice: int, inherited: Parsed) -> Any:
        own = add(inherited, _entry(reward.choice, choice))
        paid = {to: _entry(reward.branch, at) for to, at in self._branches(choice).items()}
        if len(set(paid.values())) == 1:
            return add(own, paid.popitem()[1])
        return _nonzero({to: add(own, number) for to, number in paid.items()})


def _entry(numbers: Numbers | None, index: int) -> Parsed:
    return 0.0 if numbers is None else numbers.given(index)


def _nonzero(table: dict[str, Any]) -> dict[str, Any]:
    return {key: value for key, value in table.items() if value}


def _section(name: str, table: dict[str, Any] | None) -> Iterator[str]:
    if table is None:
        return
    yield f"\n[{name}]"
    for key, value in table.items():
        if not isinstance(value, dict):
            yield f"{_key(key)} = {_value(value)}"
            continue
        entries = _entries(value)
        if len(line := f"{_key(key)} = {{ {', '.join(entries)} }}") > LINE_LENGTH:
            yield from (f"{_key(key)}.{entry}" for entry in entries)
        else:
            yield line


def _entries(table: dict[str, Any]) -> list[str]:
    return [f"{_key(key)} = {_value(value)}" for key, value in table.items()]


def _key(name: str) -> str:
    return name if BARE_KEY.fullmatch(name) else _value(name)


def _value(value: Any) -> str:
    if isinstance(value, str | int):
        # JSON's strings are TOML's, except that TOML wants DEL escaped.
        return json_text(value).replace("\x7f", "\\u007f")
    if isinstance(value, list):
        return f"[{', '.join(map(_value, value))}]"
    if isinstance(value, dict):
        return f"{{ {', '.join(_entries(value))} }}"
    if isinstance(value, Fraction) and value.denominator > 1:
        return _value(fraction_text(value))
    number = file_number(value)
    return _value(number) if isinstance(number, str) else repr(number)
