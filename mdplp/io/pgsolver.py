"""Parity games in PGSolver's format: `id priority owner successor,successor "name";`."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from pathlib import Path

import numpy as np

from mdplp import kernels
from mdplp.errors import ModelError
from mdplp.io.options import Options
from mdplp.io.pgsolver_text import Rows, Text, rows_text
from mdplp.io.rewriting import say_not_written
from mdplp.lazy import cached_property
from mdplp.model.arena import INDEX, MIN, NONE, Array, lengths, row_of, starts
from mdplp.model.game import Game
from mdplp.model.names import Names
from mdplp.model.objectives import Parity
from mdplp.model.parity import ODD, choice_targets, parity_tables
from mdplp.model.question import question_of

SHAPE = "'id priority owner successor,successor;'"
ID, PRIORITY, OWNER, SUCCESSORS = range(4)
NAME = "name"
# The format has no escapes.
UNQUOTED = str.maketrans({'"': "'", "\n": " ", "\r": " ", "\0": " "})


def read_pg(path: Path, options: Options) -> Game:
    """The vertices are the file's ids, in rising order. Even is "max" and Odd is "min"."""
    text = Text(path, ("parity", "start"), SHAPE)
    rows = text.rows
    _check_fields(text)
    ids, owner = text.column(ID), text.column(OWNER)
    if owner.max() > ODD:
        raise ModelError(
            f"{text.line((owner > ODD).argmax())}: the owner must be 0 (Even) or 1 (Odd)"
        )
    order = np.arange(len(ids), dtype=INDEX)
    if (ids[1:] <= ids[:-1]).any():
        order = np.argsort(ids, kind="stable").astype(INDEX)
        text.check_distinct(ids, order)
        ids = ids[order]
    _check_header(text, int(ids[-1]))
    edge_start, successor = _edges(text, ids, order)
    names = Names(
        range(len(ids)) if ids[-1] == len(ids) - 1 else ids.tolist(),
        _Quoted(text.data, rows.name.take(order)) if rows.name.any() else None,
    )
    priority = text.column(PRIORITY).take(order)
    tables = parity_tables(names, priority, owner.take(order), edge_start, successor)
    return Game(tables, start=text.keywords.get("start"), objective=Parity())


def _check_fields(text: Text) -> None:
    rows = text.rows
    if not (wrong := rows.fields != SUCCESSORS + 1).any():
        return
    row = int(wrong.argmax())
    if lengths(rows.start)[row] == rows.fields[row] == SUCCESSORS:
        raise ModelError(
            f"{text.line(row)}: vertex {rows.numbers[rows.start[row]]} has no successor, but every "
            "play of a parity game is infinite. Give it a move to itself"
        )
    raise text.malformed(row)


def _check_header(text: Text, highest: int) -> None:
    """PGSolver states the highest id there, and Oink the number of vertices."""
    if (stated := text.keywords.get("parity", highest)) not in (highest, highest + 1):
        raise ModelError(
            f"the header says 'parity {stated}', but the highest id is {highest}. If the file is "
            "not cut short, correct the header or leave it out"
        )


def _edges(text: Text, ids: Array, order: Array) -> tuple[Array, Array]:
    rows = text.rows
    numbers = rows.numbers[: rows.start[-1]]
    if ids[-1] != len(ids) - 1:
        numbers = positions_of(numbers, ids)
    edge_start = np.zeros(len(ids) + 1, INDEX)
    successor = np.empty(len(numbers) - SUCCESSORS * len(ids), INDEX)
    with kernels.workload(len(successor)):
        stray = _gather(rows._replace(numbers=numbers), order, edge_start, successor)
    if stray >= 0:
        raise ModelError(
            f"{text.line(row_of(rows.start, stray))}: the successor {rows.numbers[stray]} has no "
            "row of its own"
        )
    return edge_start, successor[: edge_start[-1]]


def positions_of(numbers: Array, ids: Array) -> Array:
    """The place of each number among the sorted ids, or NONE."""
    places = np.minimum(np.searchsorted(ids, numbers), len(ids) - 1)
    return np.where(ids[places] == numbers, places, NONE).astype(INDEX)


@kernels.kernel
def _gather(rows: Rows, order: Array, edge_start: Array, successor: Array) -> int:
    """Copy each row's successors, once each. Returns the place of an unknown one, or -1."""
    last_source, count = np.full(len(order), NONE, INDEX), 0
    for vertex in range(len(order)):
        row = order[vertex]
        for place in range(rows.start[row] + SUCCESSORS, rows.start[row + 1]):
            target = rows.numbers[place]
            if target >= len(order):
                return place
            if last_source[target] != vertex:
                last_source[target], successor[count] = vertex, target
                count += 1
        edge_start[vertex + 1] = count
    return -1


class _Quoted(Mapping[str, Array]):
    """The names in quotes, as the one state variable. They are decoded only when asked for."""

    def __init__(self, data: bytes, places: Array) -> None:
        self._data, self._places = data, places

    @cached_property
    def _columns(self) -> dict[str, Array]:
        data = self._data
        names = (data[at : data.index(b'"', at)] if at else b"" for at in self._places.tolist())
        return {NAME: np.array([name.decode(errors="replace") for name in names], object)}

    def __getitem__(self, key: str) -> Array:
        return self._columns[key]

    def __iter__(self) -> Iterator[str]:
        return iter([NAME])

    def __len__(self) -> int:
        return 1


def own_ids(game: Game) -> Array | None:
    """The vertices, if they are whole numbers that can serve as a file's ids."""
    vertices = game.vertices
    if vertices == range(len(vertices)):
        return np.arange(len(vertices), dtype=INDEX)
    are_whole = all(
        kind is not bool and issubclass(kind, int | np.integer) for kind in set(map(type, vertices))
    )
    if are_whole and all(0 <= vertex < NONE for vertex in vertices):  # type: ignore[operator]
        return np.array(vertices, INDEX)
    return None


def ids_of(game: Game) -> Array:
    """Each vertex's id in a file: itself if all are whole numbers, and else its position."""
    ids = own_ids(game)
    return np.arange(len(game.vertices), dtype=INDEX) if ids is None else ids


def write_pg(game: Game, path: Path) -> dict[Path, bytes]:
    """The file's content. Owner 0 is the player who plays for Even, whoever that is."""
    stated = game.objective
    question = question_of(game, stated if isinstance(stated, Parity) else Parity())
    tables, ids = game.tables, ids_of(game)
    lost = {
        f"the objective {type(stated).__name__}": not isinstance(stated, Parity | None),
        "rewards": tables.rewards,
        "labels": tables.labels,
        "the names of actions": tables.actions is None or tables.actions.codes.max() >= 0,
    }
    for part in filter(lost.get, lost):
        say_not_written(part)
    start = starts(lengths(tables.arena.choice_start) + SUCCESSORS)
    numbers, is_successor = np.empty(start[-1], INDEX), np.ones(start[-1], bool)
    for field, column in enumerate((ids, tables.priority, question.owner == MIN)):
        numbers[start[:-1] + field], is_successor[start[:-1] + field] = column, False
    numbers[is_successor] = ids[choice_targets(tables.arena)]
    head = f"parity {ids.max()};\n"
    if game.start is not None:
        head += f"start {ids[tables.names.position(game.start)]};\n"
    return {path: head.encode() + _named(game, rows_text(numbers, start, SUCCESSORS + 1))}


def _named(game: Game, body: bytes) -> bytes:
    names = game.valuations.get(NAME, game.vertices if own_ids(game) is None else None)
    if names is None:
        return body
    texts = (str(name).translate(UNQUOTED) for name in names)
    endings = tuple(f' "{text}";' if text else ";" for text in texts)
    return (body.decode().replace(";", "%s") % endings).encode()
