"""The model that is left when some vertices follow a strategy."""

from __future__ import annotations

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import replace
from fractions import Fraction
from typing import Any

import numpy as np

from mdplp.errors import ModelError
from mdplp.model.arena import NATURE, Array, lengths, reduce_rows, rows_of, starts
from mdplp.model.names import listing, suggestion
from mdplp.model.numbers import Numbers, exact_sum, fraction
from mdplp.model.rationals import as_fraction, exact_choices, rational
from mdplp.model.tables import BY_POSITION, Actions, Reward, Tables


def is_plan(strategy: Any) -> bool:
    """Whether this is a sequence of strategies, one for each step."""
    return isinstance(strategy, Sequence) and len(strategy) > 0 and isinstance(strategy[0], Mapping)


def weights_of(tables: Tables, strategy: Any) -> tuple[Array, Array]:
    """The vertices that a strategy covers, and each choice's chance under it (1 elsewhere).

    The chances are booleans if the strategy is pure, and else `Fraction`s and ints.
    """
    owner, choice_start = tables.arena[:2]
    movers = (owner != NATURE) & (lengths(choice_start) > 0)
    if hasattr(strategy, "offsets") and strategy.tables is tables and strategy.offsets.ndim == 1:
        chosen = np.repeat(~movers, lengths(choice_start))
        chosen[choice_start[:-1][movers] + strategy.offsets[: len(owner)][movers]] = True
        return movers, chosen
    if isinstance(strategy, list | tuple | np.ndarray) and len(strategy) == len(owner):
        strategy = {tables.names.vertices[v]: strategy[v] for v in np.flatnonzero(movers).tolist()}
    if not isinstance(strategy, Mapping):
        raise ModelError("a strategy maps each vertex to a move, or to {move: probability}")
    covered, chances = np.zeros_like(movers), np.ones(choice_start[-1], object)
    is_pure = True
    for name, entry in strategy.items():
        vertex = tables.names.position(name)
        if movers[vertex]:
            own = distribution(tables.moves(vertex), entry, tables.describe_vertex(vertex))
            chances[choice_start[vertex] : choice_start[vertex + 1]] = own
            covered[vertex], is_pure = True, is_pure and 1 in own
        elif entry is not None:
            raise ModelError(f"the strategy has a move for {name!r}, where no player moves")
    return covered, chances.astype(bool) if is_pure else chances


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
    chances = [fraction(given.get(move, 0)) for move in moves]
    total = sum(chances, Fraction(0))
    if min(chances) < 0 or abs(total - 1) > Fraction(1, 10**6):
        raise ModelError(f"{where}: the strategy's probabilities must sum to 1, with none negative")
    return [chance / total for chance in chances]


def fixed(tables: Tables, covered: Array, chances: Array) -> Tables:
    """The covered vertices with one choice each, a mixture where the strategy randomises."""
    support = chances.astype(bool)
    tables = tables.keeping(support, np.ones(len(tables.weight), bool))
    if chances.dtype == bool:
        return tables
    _, choice_start, branch_start, _ = arena = tables.arena
    choice = rows_of(branch_start)
    shares = np.array([rational(chance) for chance in chances[support]], object)
    weights = exact_choices(tables, Reward(), np.arange(len(shares)))[1] * shares[choice]
    source = rows_of(choice_start)
    first = ~covered[source] | (choice_start[source] == np.arange(len(source)))
    mixing = covered & (lengths(choice_start) > 1)
    actions = tables.actions and Actions(
        np.where(mixing[source], BY_POSITION, tables.actions.codes)[first], tables.actions.names
    )
    return replace(
        tables,
        arena=arena._replace(
            choice_start=starts(reduce_rows(np.add, first, choice_start)),
            branch_start=branch_start[np.append(first, True)],
        ),
        weight=Numbers.of([as_fraction(weight) for weight in weights], str),
        actions=actions,
        rewards={name: on_branches(reward, choice) for name, reward in tables.rewards.items()},
    )


def on_branches(reward: Reward, choice: Array) -> Reward:
    """The same rewards with the choices' part moved to the branches, whose choices are given."""
    if reward.choice is None:
        return reward
    paid = reward.choice[choice]
    return Reward(reward.vertex, None, exact_sum(paid, reward.branch) if reward.branch else paid)
