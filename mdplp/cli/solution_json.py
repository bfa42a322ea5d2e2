"""What `mdplp solve --json` prints."""

from __future__ import annotations

import json
import math
from collections.abc import Mapping
from dataclasses import asdict
from itertools import compress
from typing import Any

import numpy as np

from mdplp.mappings import MixedStrategy
from mdplp.model.moves import chosen_moves, movers
from mdplp.solution import Solution
from mdplp.text import number


def solution_json(solution: Solution) -> str:
    """An object with the values, their bounds and the strategy, by the vertices' names as text."""
    game, strategy = solution.game, solution.strategy
    names = list(map(str, game.vertices))
    document: dict[str, Any] = {"value": None if game.start is None else _number(solution.value)}
    for key in "values", "lower", "upper":
        document[key] = dict(zip(names, _numbers(getattr(solution, key)), strict=True))
    if isinstance(strategy, Mapping):
        document["strategy"] = _moves(names, strategy)
    else:
        document["strategy"] = [_moves(names, step) for step in strategy]
    if game.is_simultaneous:
        sides = zip(names, map(game.moves, game.vertices), strict=True)
        document["moves"] = {v: list(map(_plain, two)) for v, two in sides if two[0]}
    return json.dumps(document | {"stats": asdict(solution.stats)})


def _moves(names: list[str], strategy: Any) -> dict[str, Any]:
    if isinstance(strategy, MixedStrategy):
        return {str(v): [side.tolist() for side in pair] for v, pair in strategy.items()}
    moving = movers(strategy.tables)
    moves = _plain(chosen_moves(strategy.tables, strategy.offsets)[moving].tolist())
    return dict(zip(compress(names, moving.tolist()), moves, strict=True))


def _plain(moves: list[Any]) -> list[Any]:
    if set(map(type, moves)) <= {str, int}:
        return moves
    return [move if isinstance(move, str | int) else str(move) for move in moves]


def _numbers(values: Any) -> list[float | str]:
    numbers = np.asarray(values)
    is_plain = numbers.dtype == float and np.isfinite(numbers).all()
    return numbers.tolist() if is_plain else list(map(_number, numbers.tolist()))


def _number(value: Any) -> float | str:
    """JSON has neither fractions nor infinity."""
    return value if isinstance(value, float) and math.isfinite(value) else number(value)
