"""What makes a model a parity game: a priority and a move at every vertex, and no chance."""

from __future__ import annotations

import numpy as np

from mdplp.errors import ModelError
from mdplp.model.arena import INDEX, MAX, NONE, Arena, Array, lengths, row_of
from mdplp.model.names import Names
from mdplp.model.numbers import Numbers
from mdplp.model.tables import BY_SUCCESSOR, Actions, Tables

# A player is the parity that they play for.
EVEN, ODD = 0, 1


def parity_tables(
    names: Names, priority: Array, owner: Array, edge_start: Array, successor: Array
) -> Tables:
    """The tables of a graph whose owners are EVEN and ODD, with moves named by their successors."""
    edges, players = len(successor), owner.astype(np.uint8) + MAX
    return Tables(
        names,
        Arena(players, edge_start, np.arange(edges + 1, dtype=INDEX), successor),
        Numbers(np.ones(edges)),
        Actions(np.full(edges, BY_SUCCESSOR, np.int32), ()),
        priority=priority.astype(np.int64),
    )


def check_parity_game(tables: Tables) -> None:
    """Refuse a model on which `Parity` has no meaning."""
    if tables.priority is None:
        raise ModelError(
            "a parity game needs a 'priority' at every vertex, and this model has none. Give each "
            "node that attribute, or the file a [priority] section or a priority column"
        )
    if tables.priority.max() == NONE:
        raise ModelError(
            f"{tables.describe_vertex(int(tables.priority.argmax()))} has no priority, which a "
            "parity game needs at every vertex. Give it 0 if it should not matter"
        )
    if (choice := chance_choice(tables.arena)) is not None:
        raise ModelError(
            f"{tables.describe_choice(choice)}: chance picks the successor, but a parity game has "
            "no chance. Let 'max' (Even) or 'min' (Odd) choose there"
        )
    if not (degrees := lengths(tables.arena.choice_start)).all():
        raise ModelError(
            f"{tables.describe_vertex(int(degrees.argmin()))} is a dead end, but every play of a "
            "parity game is infinite. Give it a move to itself, and an even priority if Even wins "
            "there, or an odd one if Odd does"
        )


def chance_choice(arena: Arena) -> int | None:
    """The first choice that has two different successors, if any has."""
    _, _, branch_start, successor = arena
    if len(successor) == len(branch_start) - 1:
        return None
    differs = successor != np.repeat(choice_targets(arena), lengths(branch_start))
    return row_of(branch_start, differs.argmax()) if differs.any() else None


def choice_targets(arena: Arena) -> Array:
    """In a game without chance, the successor of each choice."""
    _, _, branch_start, successor = arena
    return successor if len(successor) == len(branch_start) - 1 else successor[branch_start[:-1]]
