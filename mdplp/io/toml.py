"""The file that people type. `docs/formats.md` describes it."""

from __future__ import annotations

import io
import re
import tomllib
from pathlib import Path
from typing import Any

import numpy as np

from mdplp.errors import ModelError
from mdplp.io.matrix_games import named_cells
from mdplp.io.objective_tables import KEYS as OBJECTIVE_KEYS
from mdplp.io.objective_tables import as_table, keywords, objective_of
from mdplp.io.options import Options
from mdplp.io.slips import toml_remedy
from mdplp.model.arena import INDEX, MAX, MIN, NATURE, NONE, Arena, Array, starts
from mdplp.model.game import Game
from mdplp.model.mixtures import IDLE
from mdplp.model.names import Names, listing, suggestion
from mdplp.model.numbers import Numbers
from mdplp.model.objectives import DEFAULT_REWARD, Objective
from mdplp.model.tables import BY_SUCCESSOR, Actions, Reward, Tables
from mdplp.storage import read_bytes

BYTE_LIMIT = 64 * 2**20
PLAYERS = {"max": MAX, "min": MIN, "nature": NATURE}
SIMULTANEOUS = "simultaneous"
SECTIONS = (*PLAYERS, SIMULTANEOUS)
KEYS = (*SECTIONS, "start", "terminal", "objective", "reward", "rewards", "labels", "priority")


def read_toml(path: Path, options: Options) -> Game:
    """Read a game in the typed format."""
    text = io.TextIOWrapper(io.BytesIO(read_bytes(path, BYTE_LIMIT)), "utf-8-sig").read()
    try:
        document = tomllib.loads(text)
    except (ValueError, RecursionError) as error:
        place = re.search(r"at line (\d+)", str(error))
        line = text.split("\n")[int(place[1]) - 1] if place else ""
        shown = f" in {line!r:.100}" if place else ""
        remedy = toml_remedy(str(error), line)
        raise ModelError(f"this is not valid TOML: {error}{shown}. {remedy}") from None
    if stray := document.keys() & set(OBJECTIVE_KEYS) - set(KEYS):
        raise ModelError(f"{min(stray)} = ... belongs below a line [objective]")
    document = keywords(document, KEYS, "the file")
    reader = _Reader(document)
    start = document.get("start")
    return Game(
        reader.tables(),
        start=None if start is None else _name(start, "start"),
        objective=reader.objective(),
        normalize=options.normalize,
    )


def _name(value: Any, where: str) -> str:
    if isinstance(value, bool) or not isinstance(value, str | int):
        raise ModelError(f"{where}: {value!r:.60} is not a name")
    return str(value)


def _names(value: Any, where: str) -> list[str]:
    return [_name(item, where) for item in (value if isinstance(value, list) else [value])]


def _numbers(entries: list[tuple[str, Any]]) -> Numbers:
    for where, number in entries:
        if isinstance(number, bool):
            raise ModelError(f"{where}: {str(number).lower()} is not a number")
    return Numbers.of([number for _, number in entries], lambda index: entries[index][0])


class _Reader:
    def __init__(self, document: dict[str, Any]) -> None:
        self.document = document
        self.section: dict[str, str] = {}
        # For each vertex its moves, and for each move its successors' probabilities.
        self.moves: dict[str, dict[Any, dict[str, Any]]] = {}
        self.widths: dict[str, int] = {}
        self.by_successor: set[str] = set()
        for section in (key for key in document if key in SECTIONS):
            for vertex, entry in as_table(document[section], f"[{section}]").items():
                self._declare(vertex, section, self._moves(vertex, section, entry))
        for vertex in _names(document.get("terminal", []), "terminal"):
            self._declare(vertex, "terminal", {})
        if not self.moves:
            raise ModelError(
                "the file declares no vertices under [max], [min], [nature] or [simultaneous]"
            )
        self.names = Names(self.moves)

    def _declare(self, vertex: str, section: str, moves: dict[Any, dict[str, Any]]) -> None:
        if vertex in self.section:
            raise ModelError(f"{vertex!r} is declared twice: {self.section[vertex]} and {section}")
        self.section[vertex], self.moves[vertex] = section, moves

    def _moves(self, vertex: str, section: str, entry: Any) -> dict[Any, dict[str, Any]]:
        where = f"[{section}] {vertex}"
        # TOML files a key under the last [section] above it, which people do not expect.
        misplaced = vertex == "terminal" or (vertex == "start" and isinstance(entry, str | int))
        if misplaced and vertex not in self.document:
            raise ModelError(f"{where}: put {vertex} = ... at the top, above the first [section]")
        if section == "nature":
            return {"": self._outcomes(entry, where)}
        if section == SIMULTANEOUS:
            cells, self.widths[vertex] = named_cells(entry, where)
            return {
                (str(row), str(column)): self._outcomes(to, f"{where}.{row}.{column}")
                for (row, column), to in cells.items()
            }
        if isinstance(entry, dict):
            return {move: self._outcomes(to, f"{where}.{move}") for move, to in entry.items()}
        successors = _names(entry, where)
        if len(set(successors)) < len(successors):
            raise ModelError(f"{where} lists a successor twice")
        self.by_successor.add(vertex)
        return {successor: {successor: 1} for successor in successors}

    def _outcomes(self, entry: Any, where: str) -> dict[str, Any]:
        if isinstance(entry, dict) and entry:
            return entry
        successors = [] if isinstance(entry, dict) else _names(entry, where)
        if len(successors) != 1:
            raise ModelError(
                f'{where} needs one successor, or probabilities such as {{ a = "1/3", b = "2/3" }}'
            )
        return {successors[0]: 1}

    def _position(self, vertex: str, where: str) -> int:
        position = self.names.find(vertex)
        if position is None:
            hint = suggestion(vertex, self.moves) or "; give it moves, or list it in terminal"
            raise ModelError(f"{where}: {vertex!r} is not declared{hint}")
        return position

    def _mask(self, vertices: Any, where: str) -> Array:
        mask = np.zeros(len(self.names), bool)
        mask[[self._position(vertex, where) for vertex in _names(vertices, where)]] = True
        return mask

    def tables(self) -> Tables:
        choices = [(vertex, move) for vertex, moves in self.moves.items() for move in moves]
        successors, weights, codes = [], [], []
        code_of: dict[Any, int] = {}
        for vertex, move in choices:
            nameless = vertex in self.by_successor or self.section[vertex] == "nature"
            if self.widths:
                codes.append(code_of.setdefault(self._pair(vertex, move), len(code_of)))
            else:
                codes.append(BY_SUCCESSOR if nameless else code_of.setdefault(move, len(code_of)))
            where = f"[{self.section[vertex]}] {vertex}" + ("" if nameless else f".{_path(move)}")
            for successor, probability in self.moves[vertex][move].items():
                successors.append(self._position(successor, where))
                weights.append((f"{where}.{successor}", probability))
        counts = [len(self.moves[vertex][move]) for vertex, move in choices]
        owners = [PLAYERS.get(section, NATURE) for section in self.section.values()]
        arena = Arena(
            np.array([MAX * bool(m) for m in self.moves.values()] if self.widths else owners),
            starts(np.array([len(moves) for moves in self.moves.values()])),
            starts(np.array(counts, int)),
            np.array(successors, int),
        )
        labels = as_table(self.document.get("labels", {}), "[labels]")
        return Tables(
            self.names,
            arena,
            _numbers(weights),
            Actions(np.array(codes, np.int32), list(code_of)),
            {
                name: self._reward(table, where)
                for name, (table, where) in self._structures().items()
            },
            {name: self._mask(vertices, f"[labels] {name}") for name, vertices in labels.items()},
            self._priorities() if "priority" in self.document else None,
            np.array([self._width(vertex) for vertex in self.moves], INDEX)
            if self.widths
            else None,
        )

    def _pair(self, vertex: str, move: Any) -> Any:
        """Beside simultaneous moves, a player's own vertex is a matrix at which the other idles."""
        pairs = {"max": (move, IDLE), "min": (IDLE, move), "nature": (IDLE, IDLE)}
        return pairs.get(self.section[vertex], move)

    def _width(self, vertex: str) -> int:
        own = len(self.moves[vertex]) if self.section[vertex] == "min" else 1
        return self.widths.get(vertex, max(own, 1))

    def _structures(self) -> dict[str, tuple[Any, str]]:
        further = as_table(self.document.get("rewards", {}), "[rewards]")
        if not all(isinstance(table, dict) for table in further.values()):
            raise ModelError("write [reward] for the rewards, or [rewards.NAME] for further ones")
        structures = {name: (table, f"[rewards.{name}]") for name, table in further.items()}
        if "reward" in self.document:
            if DEFAULT_REWARD in structures:
                raise ModelError("[reward] and [rewards.reward] are the same; keep one")
            structures[DEFAULT_REWARD] = self.document["reward"], "[reward]"
        return structures

    def _reward(self, table: Any, section: str) -> Reward:
        """A number pays at the level at which it stands: the vertex, a move or an outcome."""
        for vertex in as_table(table, section):
            self._position(vertex, section)
        levels: tuple[list[tuple[str, Any]], ...] = [], [], []
        for vertex, moves in self.moves.items():
            where, entry = f"{section} {vertex}", table.get(vertex, 0)
            if self.section[vertex] == "nature" and isinstance(entry, dict):
                entry = {"": entry}
            elif vertex in self.widths and isinstance(entry, dict | list):
                entry = _by_cell(entry, moves, self.widths[vertex], where)
            by_move = _split(entry, moves, where, levels[0])
            for move, outcomes in moves.items():
                at_move = f"{where}.{_path(move)}" if move else where
                by_outcome = _split(by_move.get(move, 0), outcomes, at_move, levels[1])
                levels[2].extend((f"{at_move}.{to}", by_outcome.get(to, 0)) for to in outcomes)
        return Reward(*map(_numbers, levels)).trimmed()

    def _priorities(self) -> Array:
        priorities = np.full(len(self.names), NONE)
        for vertex, priority in as_table(self.document["priority"], "[priority]").items():
            if type(priority) is not int or not 0 <= priority < NONE:
                raise ModelError(f"[priority] {vertex}: {priority!r:.60} is no whole number from 0")
            priorities[self._position(vertex, "[priority]")] = priority
        return priorities

    def objective(self) -> Objective | None:
        if "objective" not in self.document:
            return None
        return objective_of(self.document["objective"], self._set)

    def _set(self, names: Any, key: str) -> list[str]:
        """Vertices given by their own names or by labels."""
        where, labels = f"[objective] {key}", self.document.get("labels", {})
        vertices = []
        for name in _names(names, where):
            is_label = name in labels and name not in self.moves
            vertices += _names(labels[name], where) if is_label else [name]
        self._mask(vertices, where)
        return vertices


def _path(move: Any) -> str:
    return ".".join(move) if isinstance(move, tuple) else move


def _by_cell(entry: Any, cells: dict[Any, Any], width: int, where: str) -> dict[Any, Any]:
    """A matrix of rewards by its cells. It is a list of rows, or a table that may leave out 0."""
    pairs = list(cells)
    rows, columns = [row for row, _ in pairs[::width]], [column for _, column in pairs[:width]]

    def by_name(given: Any, names: list[str], place: str) -> dict[str, Any]:
        if isinstance(given, list):
            if len(given) != len(names):
                raise ModelError(f"{place} needs {len(names)} entries, but has {len(given)}")
            return dict(zip(names, given, strict=True))
        if isinstance(given, dict):
            return _split(given, dict.fromkeys(names), place, [])
        return dict.fromkeys(names, given)

    return {
        (row, column): paid
        for row, line in by_name(entry, rows, where).items()
        for column, paid in by_name(line, columns, f"{where}.{row}").items()
    }


def _split(
    entry: Any, known: dict[Any, Any], where: str, level: list[tuple[str, Any]]
) -> dict[str, Any]:
    """Append a number to its level; of a table, return the entries for the level below."""
    nested = entry if isinstance(entry, dict) else {}
    level.append((where, 0 if isinstance(entry, dict) else entry))
    for key in nested:
        if key not in known:
            hint = suggestion(key, known) or f"; it has {listing(known) or 'none'}"
            raise ModelError(f"{where} has no move or successor {key!r}{hint}")
    return nested
