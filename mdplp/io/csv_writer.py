"""Writes a transition table, with further columns only for what the model has."""

from __future__ import annotations

import re
from collections.abc import Hashable, Sequence
from pathlib import Path

import numpy as np

from mdplp.io.csv_names import INTEGER, guarded, lookalikes
from mdplp.io.rewriting import (
    converted,
    numerals,
    paid_on_branches,
    paying_terminals,
    say_not_written,
    summing_to_one,
)
from mdplp.io.rows import BLANK, Column
from mdplp.model.arena import MAX, NATURE, NONE, Array, lengths, rows_of
from mdplp.model.game import Game
from mdplp.model.graph_form import PLAYER_NAMES
from mdplp.model.moves import move_names, objects
from mdplp.model.objectives import DEFAULT_REWARD
from mdplp.model.tables import BY_SUCCESSOR, Tables
from mdplp.storage import name_parts

NEEDS_QUOTES = re.compile(r'[,;\t|"\r\n]')


def write_csv(game: Game, path: Path) -> dict[Path, bytes]:
    """The file's content: a row for each branch, then one for each terminal that needs it."""
    if game.objective is not None:
        say_not_written("the objective")
    tables = summing_to_one(game.tables)
    owner, choice_start, branch_start, successor = tables.arena
    choices = rows_of(branch_start)
    marks = {f"label:{guarded(str(name))}": mask for name, mask in tables.labels.items()}
    if game.start is not None:
        marks = {"start": tables.names.mask([game.start])} | marks
    declared = _declared(tables, list(marks.values()))
    source = np.append(rows_of(choice_start)[choices], declared)
    blanks = np.full(len(declared), "", object)
    names = _cells(game.vertices)
    columns = {
        "state": names[source],
        "action": np.append(_actions(tables)[choices], blanks),
        "next_state": np.append(names[successor], blanks),
        "probability": np.append(numerals(tables.weight), blanks),
    }
    for name, reward in tables.rewards.items():
        own = numerals(reward.vertex[declared]) if reward.vertex else np.full(len(declared), "0")
        heading = "reward" if name == DEFAULT_REWARD else f"reward:{guarded(str(name))}"
        columns[heading] = np.append(numerals(paid_on_branches(tables, reward)), own)
    implied = np.where(columns["action"] == "", NATURE, MAX)
    if len(declared) or (owner[source] != implied).any():
        columns["player"] = np.array(PLAYER_NAMES, object)[owner[source]]
    columns |= {name: np.array(["", "1"], object)[1 * mask[source]] for name, mask in marks.items()}
    if tables.priority is not None:
        columns["priority"] = np.where(tables.priority == NONE, "", tables.priority.astype(str))[
            source
        ]
    separator = "\t" if name_parts(path)[1] == ".tsv" else ","
    rows = zip(*(cells.tolist() for cells in columns.values()), strict=True)
    lines = [separator.join(map(_quoted, columns)), *map(separator.join, rows), ""]
    text = "\n".join(lines)
    # Without a byte-order mark, Excel takes UTF-8 for a local encoding.
    return {path: text.encode("ascii" if text.isascii() else "utf-8-sig")}


def _declared(tables: Tables, marks: list[Array]) -> Array:
    """The terminals of which the other rows do not say everything."""
    needed = np.bincount(tables.arena.successor, minlength=len(tables.names)) == 0
    needed |= paying_terminals(tables)
    for mask in marks if tables.priority is None else [*marks, tables.priority != NONE]:
        needed |= mask
    terminal = lengths(tables.arena.choice_start) == 0
    if any(lookalikes(tables.names.vertices, terminal & ~needed)):
        needed = terminal
    return np.flatnonzero(needed & terminal)


def _actions(tables: Tables) -> Array:
    """Each choice's cell. It is blank for nature, and for a move that goes by its successor."""
    owner, choice_start, branch_start, successor = tables.arena
    moves = move_names(tables)
    moves[np.repeat(owner == NATURE, lengths(choice_start))] = None
    if tables.actions is not None:
        choices = np.flatnonzero(tables.actions.codes == BY_SUCCESSOR)
        successors = objects(tables.names.vertices, successor[branch_start[choices]])
        moves[choices[moves[choices] == successors]] = None
    codes, names = Column.of(moves)
    return np.append(_cells(names), "")[np.where(codes == BLANK, len(names), codes)]


def _cells(names: Sequence[Hashable]) -> Array:
    """Whole numbers if all names are, else text."""
    if isinstance(names, range):
        return objects(list(map(str, names)))
    texts = converted(names)
    if all(isinstance(name, int | np.integer) for name in names) and all(
        map(INTEGER.fullmatch, texts)
    ):
        return np.array(texts, object)
    return np.array([_quoted(guarded(text)) for text in texts], object)


def _quoted(cell: str) -> str:
    """Quotes guard every separator, since a spreadsheet may split at another than ours."""
    return '"' + cell.replace('"', '""') + '"' if NEEDS_QUOTES.search(cell) else cell
