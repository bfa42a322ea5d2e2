"""Mixed strategies for simultaneous moves, and the model that is left when they are followed.

One flat array holds both players' chances: for each vertex those of its rows, and then those of
its columns. A terminal counts as one row and one column.
"""

from __future__ import annotations

from collections.abc import Hashable, Mapping
from dataclasses import replace
from typing import Any, NamedTuple, Protocol, runtime_checkable

import numpy as np

from mdplp.errors import ModelError, NotApplicable
from mdplp.model.arena import (
    MAX,
    MIN,
    NATURE,
    Arena,
    Array,
    entries_of,
    factorized,
    lengths,
    reduce_rows,
    rows_of,
    run_starts,
    stable_order,
    starts,
)
from mdplp.model.fixing import distribution, on_branches
from mdplp.model.rationals import as_fraction, doubles, exact_choices, rational
from mdplp.model.tables import Actions, Reward, Tables

ROWS, COLUMNS = 0, 1
SIDE_NAMES = "row", "column"
# The name of the only move of a player who has nothing to choose.
IDLE = "-"


def refuse_simultaneous(tables: Tables, what: str) -> None:
    """Stop what would take the cells of a matrix for one player's choices."""
    if tables.columns is not None:
        raise NotApplicable(
            f"{what} is for games whose players take turns, and in this one they move "
            "simultaneously. game.fix(strategy) with one player's strategy leaves an MDP"
        )


def layout_of(tables: Tables) -> Array:
    """The offsets of the chances: those of a side at vertex v begin at entry `2 * v + side`."""
    assert tables.columns is not None
    rows = np.maximum(lengths(tables.arena.choice_start) // tables.columns, 1)
    return starts(np.column_stack([rows, tables.columns]).ravel())


def cell_entries(tables: Tables) -> tuple[Array, Array]:
    """For each cell, where the chances of its row and of its column are."""
    assert tables.columns is not None
    layout, choice_start = layout_of(tables), tables.arena.choice_start
    source = rows_of(choice_start)
    row, column = np.divmod(np.arange(len(source)) - choice_start[source], tables.columns[source])
    return layout[0::2][source] + row, layout[1::2][source] + column


class Given(NamedTuple):
    """A user's strategy: exact `chances`, which are all 1 where `free[vertex, side]`."""

    chances: Array
    free: Array


@runtime_checkable
class Solved(Protocol):
    """A strategy that is still a solver's array, of which only some `sides` may count."""

    tables: Tables
    chances: Array
    sides: tuple[int, ...]


def chances_of(tables: Tables, strategy: Any) -> Given:
    """Read a mapping from vertices to pairs."""
    if not isinstance(strategy, Mapping):
        raise ModelError("with simultaneous moves a strategy maps each vertex to a pair")
    layout = layout_of(tables)
    chances, free = np.ones(layout[-1], object), np.ones((len(tables.names), 2), bool)
    if isinstance(strategy, Solved) and strategy.tables is tables:
        return _as_solved(strategy, layout)
    for name, pair in strategy.items():
        vertex = tables.names.position(name)
        for side, own in enumerate(pair_of(tables, vertex, pair)):
            if own is not None:
                chances[slice(*layout[2 * vertex + side :][:2])], free[vertex, side] = own, False
    return Given(chances, free)


def _as_solved(strategy: Solved, layout: Array) -> Given:
    """A solver's chances count by their binary values, as they did in its proof."""
    free = np.ones((len(strategy.tables.names), 2), bool)
    for side in strategy.sides:
        free[:, side] = lengths(strategy.tables.arena.choice_start) == 0
    codes, distinct = factorized(strategy.chances)
    weights, part = np.array(list(map(rational, distinct.tolist())), object)[codes], rows_of(layout)
    chances = weights / reduce_rows(np.add, weights, layout)[part]
    return Given(np.where(free.ravel()[part], 1, chances), free)


def pair_of(tables: Tables, vertex: int, pair: Any) -> list[list[Any] | None]:
    """The exact chances of the rows and of the columns in one entry of a user's strategy."""
    if pair is None:
        return [None, None]
    where, sides = tables.describe_vertex(vertex), tables.sides(vertex)
    if not sides[ROWS]:
        raise ModelError(f"the strategy has a move for {where}, where no player moves")
    if not isinstance(pair, tuple | list) or len(pair) != 2 or _is_vector(pair, sides):
        raise ModelError(
            f"{where}: give a pair (rows, columns) of probability vectors or moves, with None for "
            f"a player who stays free, not {pair!r:.60}"
        )
    return [
        None if entry is None else _mixture(moves, entry, f"{where}: the {side} player")
        for side, moves, entry in zip(SIDE_NAMES, sides, pair, strict=True)
    ]


def _is_vector(pair: Any, sides: tuple[list[Hashable], list[Hashable]]) -> bool:
    """Whether this is one player's two chances, such as [1, 0] or (0.5, 0.5), and no two moves."""
    if isinstance(pair, list) and all(isinstance(entry, int | float) for entry in pair):
        return True
    return any(
        isinstance(entry, float) and not any(isinstance(move, float) for move in moves)
        for moves, entry in zip(sides, pair, strict=True)
    )


def _mixture(moves: list[Hashable], entry: Any, where: str) -> list[Any]:
    if isinstance(entry, np.ndarray):
        entry = entry.tolist()
    if isinstance(entry, list) or (isinstance(entry, tuple) and entry not in moves):
        if len(entry) != len(moves):
            raise ModelError(f"{where} has {len(moves)} moves, but {len(entry)} probabilities")
        entry = dict(zip(moves, entry, strict=True))
    return distribution(moves, entry, where)


def cell_chances(tables: Tables, given: Given) -> tuple[Array, Array]:
    """The product of each cell's two chances, and `[vertex, side]` where one still has a choice."""
    rows, columns = cell_entries(tables)
    choosing = given.free & (lengths(layout_of(tables)).reshape(-1, 2) > 1)
    return given.chances[rows] * given.chances[columns], choosing


def as_doubles(chances: Array) -> Array:
    """Exact chances, of whichever type, rounded."""
    return doubles(np.array(list(map(rational, chances.tolist())), object))


class Merged(NamedTuple):
    """Tables whose choices are the free moves, and for each of their branches its origin.

    The weights are still those within the `cell`. `leader` has one cell of each new choice.
    """

    tables: Tables
    branch: Array
    cell: Array
    leader: Array


def merged(tables: Tables, played: Array, free: Array) -> Merged:
    """Join the played cells that differ only in a side that is not free.

    The rewards must be on vertices and branches alone. Moves lose their names.
    """
    _, choice_start, branch_start, successor = tables.arena
    assert tables.columns is not None
    cells = np.flatnonzero(played)
    source = rows_of(choice_start)[cells]
    width = tables.columns[source]
    row, column = np.divmod(cells - choice_start[source], width)
    keys = choice_start[source] + row * width * free[source, ROWS] + column * free[source, COLUMNS]
    order = stable_order(keys)
    cells, first = cells[order], run_starts(keys[order])
    counts = lengths(branch_start)[cells]
    branches = entries_of(branch_start, cells)
    arena = Arena(
        np.select(list(free.T), [MAX, MIN], NATURE) * (lengths(choice_start) > 0),
        starts(np.bincount(source[order][first[:-1]], minlength=len(free))),
        starts(counts)[first],
        successor[branches],
    )
    rewards = {
        name: reward._replace(branch=reward.branch and reward.branch[branches])
        for name, reward in tables.rewards.items()
    }
    joined = replace(
        tables,
        arena=arena,
        weight=tables.weight[branches],
        actions=None,
        rewards=rewards,
        columns=None,
    )
    return Merged(joined, branches, np.repeat(cells, counts), cells[first[:-1]])


def paying_on_branches(tables: Tables) -> Tables:
    """The same game with no rewards on its cells, which a mixture could not keep apart."""
    cell = rows_of(tables.arena.branch_start)
    rewards = {name: on_branches(reward, cell) for name, reward in tables.rewards.items()}
    return replace(tables, rewards=rewards)


def following(tables: Tables, given: Given) -> Tables:
    """The tables under a user's strategy. Moves are simultaneous only if both players keep some."""
    assert tables.actions is not None
    free, (shares, choosing) = given.free, cell_chances(tables, given)
    is_simultaneous = choosing.all(axis=1).any()
    if not is_simultaneous:
        free = np.where(free.all(axis=1, keepdims=True), choosing, free)
    left, branch, cell, leader = merged(paying_on_branches(tables), shares != 0, free)
    weight = left.weight
    if len(mixed := np.flatnonzero((shares != 1)[cell])):
        cells = np.unique(cell[mixed])
        exact = np.empty(len(tables.weight), object)
        probabilities = exact_choices(tables, Reward(), cells)[1]
        exact[entries_of(tables.arena.branch_start, cells)] = probabilities
        pairs = zip(exact[branch[mixed]], shares[cell[mixed]], strict=True)
        weight = weight.replacing(mixed, [as_fraction(p * rational(share)) for p, share in pairs])
    # Four forms of each name: with both sides fixed, the columns free, the rows free, or both.
    form = (free @ [2, 1])[rows_of(left.arena.choice_start)]
    cell_names: Any = tables.actions.names
    names = [
        name
        for row, column in cell_names
        for name in (
            [(IDLE, IDLE), (IDLE, column), (row, IDLE), (row, column)]
            if is_simultaneous
            else [IDLE, column, row, IDLE]
        )
    ]
    used, codes = np.unique(4 * tables.actions.codes[leader] + form, return_inverse=True)
    code_of: dict[Hashable, int] = {}
    distinct = np.array([code_of.setdefault(names[k], len(code_of)) for k in used], np.int32)
    left = replace(left, weight=weight, actions=Actions(distinct[codes], list(code_of)))
    if not is_simultaneous:
        return left
    assert tables.columns is not None
    owner = MAX * (lengths(left.arena.choice_start) > 0)
    widths = np.where(free[:, COLUMNS], tables.columns, 1)
    return replace(left, arena=left.arena._replace(owner=owner), columns=widths)
