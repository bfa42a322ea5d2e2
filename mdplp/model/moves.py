"""The names of many moves at once, where `Tables.moves` gives those of one vertex."""

from __future__ import annotations

from collections.abc import Hashable, Sequence
from typing import Any

import numpy as np

from mdplp.model.arena import NATURE, Array, entries_of, lengths, rows_of, starts
from mdplp.model.tables import BY_POSITION, BY_SUCCESSOR, Tables


def objects(items: Sequence[Any], places: Array | None = None) -> Array:
    """The items, or those at these places, in a flat array in which a tuple is one entry."""
    if places is None:
        return np.fromiter(items, object, len(items))
    if len(places) > len(items):
        return objects(items)[places]
    return np.fromiter(map(items.__getitem__, places.tolist()), object, len(places))


def movers(tables: Tables) -> Array:
    """Whether a player has a move at each vertex."""
    return (tables.arena.owner != NATURE) & (lengths(tables.arena.choice_start) > 0)


def move_names(tables: Tables, vertices: Array | None = None) -> Array:
    """The names of these vertices' choices in a row; by default, of all choices."""
    _, choice_start, branch_start, successor = tables.arena
    vertices = np.arange(len(tables.names)) if vertices is None else vertices
    choices = entries_of(choice_start, vertices)
    offsets = starts(choice_start[vertices + 1] - choice_start[vertices])
    row = rows_of(offsets)
    place = np.arange(len(choices)) - offsets[row]
    names = place.astype(object)
    if tables.actions is None:
        return names
    codes = tables.actions.codes[choices]
    named, leading = codes >= 0, codes == BY_SUCCESSOR
    place[leading] = successor[branch_start[choices[leading]]]
    names[leading] = objects(tables.names.vertices, place[leading])
    names[named] = objects(tables.actions.names, codes[named])
    code_of: dict[Hashable, int] = dict(zip(names[named], codes[named].tolist(), strict=True))
    place[named] = np.fromiter(map(code_of.__getitem__, names[named]), np.int64)
    # Names can clash only where one repeats, or where they are of several kinds.
    kind = named + 2 * (codes == BY_POSITION)
    keys = np.sort(row.astype(np.int64) << 32 | place)
    doubtful = np.append(row[kind != kind[offsets[row]]], keys[1:][keys[1:] == keys[:-1]] >> 32)
    for at in np.unique(doubtful).tolist():
        names[offsets[at] : offsets[at + 1]] = objects(tables.moves(vertices[at]))
    return names


def chosen_moves(tables: Tables, offsets: Array) -> Array:
    """For each vertex the name of the move at its offset, or None where no player moves."""
    moving, chosen = movers(tables), np.full(len(tables.names), None)
    choices = tables.arena.choice_start[:-1][moving] + offsets[: len(moving)][moving]
    chosen[moving] = move_names(tables)[choices]
    return chosen


def moves_by_vertex(tables: Tables, strategy: Any) -> Array:
    """`chosen_moves` for any mapping, and without a lookup for each vertex if a solver made it."""
    if hasattr(strategy, "offsets"):
        return chosen_moves(tables, strategy.offsets)
    return objects([*map(strategy.get, tables.names.vertices)])
