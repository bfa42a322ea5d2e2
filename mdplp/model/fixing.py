"""The model that is left when some vertices follow a strategy."""

from __future__ import annotations

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import replace
from fractions import Fraction
from functools import cache, lru_cache
from typing import Any

import numpy as np

from mdplp.errors import ModelError
from mdplp.model.arena import (
    Array,
    count_rows,
    entries_of,
    factorized,
    lengths,
    rows_of,
    starts,
)
from mdplp.model.moves import move_names, movers, objects
from mdplp.model.names import listing, suggestion
from mdplp.model.numbers import Numbers, Parsed, double, exact_sum, fraction, parse
from mdplp.model.rationals import as_fraction, exact_choices, rational
from mdplp.model.tables import BY_POSITION, Actions, Reward, Tables


def is_plan(strategy: Any) -> bool:
    """Whether this is a sequence of strategies, one for each step."""
    return isinstance(strategy, Sequence) and len(strategy) > 0 and isinstance(strategy[0], Mapping)


def weights_of(tables: Tables, strategy: Any) -> tuple[Array, Array]:
    """The vertices that a strategy covers, and each choice's chance under it (1 elsewhere).

    The chances are booleans if the strategy is pure, and else `Fraction`s and ints.
    """
    choice_start, moving = tables.arena.choice_start, movers(tables)
    if hasattr(strategy, "offsets") and strategy.tables is tables and strategy.offsets.ndim == 1:
        chosen = np.repeat(~moving, lengths(choice_start))
        chosen[choice_start[:-1][moving] + strategy.offsets[: len(moving)][moving]] = True
        return moving, chosen
    vertices, entries = _stated(tables, strategy, moving)
    choices = entries_of(choice_start, vertices)
    offsets, names = starts(lengths(choice_start)[vertices]), move_names(tables, vertices)
    # NumPy's scalars would compare with a tuple entry by entry.
    if any(issubclass(kind, np.generic) for kind in set(map(type, entries))):
        entries = objects([x.item() if isinstance(x, np.generic) else x for x in entries])
    is_name = np.fromiter(map(_is_name, map(type, entries)), bool, len(entries))
    matches = names == np.where(is_name, entries, np.array(None))[rows_of(offsets)]
    own = np.zeros(0, object)
    if len(others := np.flatnonzero(~is_name | (count_rows(matches, offsets) != 1))):
        own = matches.astype(int).astype(object)
        for at in others.tolist():
            span, where = slice(offsets[at], offsets[at + 1]), tables.describe_vertex(vertices[at])
            own[span] = distribution(names[span].tolist(), entries[at], where)
        matches = own.astype(bool)
    is_pure = np.count_nonzero(matches) == len(vertices)
    covered, chances = np.zeros_like(moving), np.ones(choice_start[-1], bool if is_pure else object)
    covered[vertices], chances[choices] = True, matches if is_pure else own
    return covered, chances


def _stated(tables: Tables, strategy: Any, moving: Array) -> tuple[Array, Array]:
    """The players' vertices of which a strategy speaks, and what it says there."""
    if isinstance(strategy, np.ndarray):
        strategy = strategy.tolist()
    if isinstance(strategy, list | tuple) and len(strategy) == len(moving):
        return np.flatnonzero(moving), objects(strategy)[moving]
    if not isinstance(strategy, Mapping):
        raise ModelError(
            "a strategy maps each vertex to a move, or to {move: probability}; "
            + _instead_of(strategy, len(moving))
        )
    vertices = np.fromiter(map(tables.names.position, strategy), np.intp, len(strategy))
    entries, kept = objects(list(strategy.values())), moving[vertices]
    for vertex, entry in zip(vertices[~kept].tolist(), entries[~kept], strict=True):
        if entry is not None:
            name = tables.names.vertices[vertex]
            raise ModelError(f"the strategy has a move for {name!r}, where no player moves")
    return vertices[kept], entries[kept]


def _instead_of(strategy: Any, size: int) -> str:
    if hasattr(strategy, "strategy"):
        return "pass this result's .strategy"
    if is_plan(strategy):
        return "this has one for each step, so pass one of them, such as strategy[0]"
    if isinstance(strategy, list | tuple):
        return f"as a list it needs {size} entries, one for each vertex, not {len(strategy)}"
    if callable(strategy):
        return "make a function into one by {vertex: function(vertex) for vertex in ...}"
    return f"pass a dict or solution.strategy, not {type(strategy).__name__}"


@cache
def _is_name(kind: type) -> bool:
    return issubclass(kind, Hashable) and not issubclass(kind, Mapping)


def distribution(moves: list[Hashable], entry: Any, where: str) -> list[Any]:
    """The chance of each move, given one move or `{move: probability}`."""
    if not isinstance(entry, Hashable | Mapping):
        raise ModelError(f"{where}: give one move, or {{move: probability}}, not {entry!r:.60}")
    given = entry if isinstance(entry, Mapping) else {entry: 1}
    for move in given:
        if move not in moves:
            hint = suggestion(move, moves) or f"; its moves are {listing(moves)}"
            raise ModelError(f"{where} has no move {move!r}{hint}")
    if not isinstance(entry, Mapping):
        return [int(move == entry) for move in moves]
    try:
        return list(_normalised(*(parse(given.get(move, 0.0)) for move in moves)))
    except ModelError as error:
        raise ModelError(f"{where}: {error}") from None


@lru_cache(typed=True)
def _normalised(*numbers: Parsed) -> tuple[Fraction, ...]:
    chances = list(map(fraction, numbers))
    total = sum(chances, Fraction(0))
    if min(chances) < 0 or abs(total - 1) > Fraction(1, 10**6):
        stated = ", ".join(f"{double(chance):g}" for chance in chances[:12])
        raise ModelError(
            f"the strategy's probabilities must sum to 1, with none negative, but are {stated}"
        )
    return tuple(chance / total for chance in chances)


def fixed(tables: Tables, covered: Array, chances: Array) -> Tables:
    """The covered vertices with one choice each, a mixture where the strategy randomises."""
    support = chances.astype(bool)
    tables = tables.keeping(support, np.ones(len(tables.weight), bool))
    if chances.dtype == bool:
        return tables
    _, choice_start, branch_start, _ = arena = tables.arena
    choice = rows_of(branch_start)
    shares = chances[support]
    probabilities = exact_choices(tables, Reward(), np.arange(len(shares)))[1]
    source = rows_of(choice_start)
    first = ~covered[source] | (choice_start[source] == np.arange(len(source)))
    mixing = covered & (lengths(choice_start) > 1)
    actions = tables.actions and Actions(
        np.where(mixing[source], BY_POSITION, tables.actions.codes)[first], tables.actions.names
    )
    return replace(
        tables,
        arena=arena._replace(
            choice_start=starts(count_rows(first, choice_start)),
            branch_start=branch_start[np.append(first, True)],
        ),
        weight=_products(probabilities, shares[choice]),
        actions=actions,
        rewards={name: on_branches(reward, choice) for name, reward in tables.rewards.items()},
    )


def _products(probabilities: Array, shares: Array) -> Numbers:
    """Equal numbers are mostly one object, so each pair of objects is multiplied once."""
    left, right = (
        factorized(np.fromiter(map(id, side), np.uint64, len(side)))[0]
        for side in (probabilities, shares)
    )
    _, first, codes = np.unique(left << 32 | right, return_index=True, return_inverse=True)
    pairs = zip(probabilities[first], shares[first], strict=True)
    return Numbers.coded(codes, [as_fraction(p * rational(share)) for p, share in pairs])


def on_branches(reward: Reward, choice: Array) -> Reward:
    """The same rewards with the choices' part moved to the branches, whose choices are given."""
    if reward.choice is None:
        return reward
    paid = reward.choice[choice]
    return Reward(reward.vertex, None, exact_sum(paid, reward.branch) if reward.branch else paid)
