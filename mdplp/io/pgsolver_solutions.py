"""The winners and moves of a parity game in PGSolver's format: `id winner successor;`."""

from __future__ import annotations

from pathlib import Path

import numpy as np

from mdplp.errors import ModelError
from mdplp.io.pgsolver import ids_of, positions_of
from mdplp.io.pgsolver_text import Text, rows_text
from mdplp.model.arena import INDEX, MIN, NONE, Array, lengths, rows_of, starts
from mdplp.model.parity import ODD, choice_targets
from mdplp.model.question import Question

SHAPE = "'id winner;' or 'id winner successor;'"
ID, WINNER, SUCCESSOR = range(3)


def read_winners(question: Question, path: Path) -> tuple[Array, Array]:
    """Each vertex's winner, and the place of its move among its choices."""
    text = Text(path, ("paritysol",), SHAPE)
    rows, tables, ids = text.rows, question.game.tables, ids_of(question.game)
    counts = lengths(rows.start)
    if (wrong := (counts != rows.fields) | (counts < 2) | (counts > 3) | (rows.name > 0)).any():
        raise text.malformed(wrong.argmax())
    if (wrong := text.column(WINNER) > ODD).any():
        raise ModelError(f"{text.line(wrong.argmax())}: the winner must be 0 (Even) or 1 (Odd)")
    row = _rows_by_vertex(question, text, ids)
    winner = text.column(WINNER)[row]
    stated = np.where(counts == 3, rows.numbers[rows.start[1:] - 1], NONE)[row]
    choice_start = tables.arena.choice_start
    source = rows_of(choice_start)
    chosen = np.flatnonzero(ids[choice_targets(tables.arena)] == stated[source])
    offsets = np.full(len(ids), NONE, INDEX)
    offsets[source[chosen]] = chosen - choice_start[source[chosen]]
    needed = (winner == (question.owner == MIN)) & ((lengths(choice_start) > 1) | (stated != NONE))
    if (wrong := needed & (offsets == NONE)).any():
        vertex = int(wrong.argmax())
        problem = (
            "belongs to its winner, so the row needs a successor"
            if stated[vertex] == NONE
            else f"has no move to {stated[vertex]}"
        )
        raise ModelError(f"{text.line(row[vertex])}: {tables.describe_vertex(vertex)} {problem}")
    return winner, np.where(offsets == NONE, 0, offsets)


def _rows_by_vertex(question: Question, text: Text, ids: Array) -> Array:
    stated = text.column(ID)
    order = np.argsort(stated, kind="stable")
    text.check_distinct(stated, order)
    if (unknown := positions_of(stated, np.sort(ids)) == NONE).any():
        row = unknown.argmax()
        raise ModelError(f"{text.line(row)}: the game has no vertex with the id {stated[row]}")
    places = positions_of(ids, stated[order])
    if (missing := places == NONE).any():
        vertex = question.game.tables.describe_vertex(int(missing.argmax()))
        raise ModelError(f"{vertex} has no row: the solution is partial, or of another game")
    return order[places]


def winners_text(question: Question, winner: Array, offsets: Array) -> bytes:
    """The file's content. A row has a successor where the winner owns the vertex."""
    arena, ids = question.game.tables.arena, ids_of(question.game)
    successor = ids[choice_targets(arena)[arena.choice_start[:-1] + offsets]]
    shown = np.ones((len(ids), 3), bool)
    shown[:, SUCCESSOR] = winner == (question.owner == MIN)
    numbers = np.column_stack([ids, winner, successor])[shown]
    return f"paritysol {len(ids)};\n".encode() + rows_text(numbers, starts(shown.sum(1)), 3)
