"""What the gallery's models are built with."""

from __future__ import annotations

import math
from collections.abc import Hashable, Mapping, Sequence
from typing import Any

import numpy as np

from mdplp.errors import ModelError
from mdplp.io.transitions import from_transitions
from mdplp.model.arena import MAX, NATURE, SIZE_LIMIT, Arena, Array, starts
from mdplp.model.game import Game
from mdplp.model.numbers import Number, Numbers, Parsed, fraction, parse
from mdplp.model.objectives import Objective
from mdplp.model.tables import Actions


def from_moves(
    moves: Mapping[Any, Mapping[Any, Sequence[tuple[Any, ...]]]], objective: Objective
) -> Game:
    """A small model from `{state: {action: outcomes}}`, which starts at its first state.

    Outcomes are as in `explore`, and the action None is a move of nature.
    """
    rows = [
        (state, action, *outcome)
        for state, actions in moves.items()
        for action, outcomes in actions.items()
        for outcome in outcomes
    ]
    return Game(from_transitions(rows).tables, start=rows[0][0], objective=objective)


def arena_of(choices: Array, successors: Array, player: Array | int = MAX) -> Arena:
    """Vertex v has `choices[v]` rows of `successors`, in which a column is a branch."""
    rows, width = successors.shape
    owner = np.where(choices > 0, player, NATURE)
    return Arena(owner, starts(choices), starts(np.full(rows, width)), successors.ravel())


def repeated(row: Sequence[Parsed], times: int) -> Numbers:
    """The same probabilities for each of so many choices."""
    return Numbers.coded(np.tile(np.arange(len(row)), times), row)


def repeated_actions(names: Sequence[Hashable], times: int) -> Actions:
    """The same actions for each of so many vertices."""
    return Actions(np.tile(np.arange(len(names), dtype=np.int32), times), names)


def counting_up(counts: Array) -> tuple[Array, Array]:
    """For rows of these lengths, each entry's row and its position in that row."""
    row = np.repeat(np.arange(len(counts)), counts)
    return row, np.arange(len(row)) - starts(counts)[row]


def check_size(*factors: int) -> None:
    """Refuse a model with about this product of branches, before it fills the memory."""
    if math.prod(map(int, factors)) > SIZE_LIMIT:
        raise ModelError(
            f"these parameters give more than the {SIZE_LIMIT:,} branches that a model may have; "
            "choose smaller ones"
        )


def checked_probability(name: str, number: Number, most: Number = 1) -> Parsed:
    """The number, in a type that can be computed with."""
    if not 0 <= fraction(number) <= fraction(most):
        raise ModelError(f"{name} must be from 0 to {most}, not {number}")
    return parse(number)
