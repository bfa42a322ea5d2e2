"""The rows of a trace with simultaneous moves, from the methods' own generators."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import count
from typing import Any

import numpy as np

from mdplp.errors import ModelError
from mdplp.mappings import MixedStrategy, Values
from mdplp.model.arena import Array, lengths
from mdplp.model.mixtures import SIDE_NAMES, chances_of
from mdplp.solvers.methods import Options
from mdplp.solvers.simultaneous.methods import hoffman_karp, newton, value_iteration
from mdplp.solvers.simultaneous.replies import Replies
from mdplp.solvers.simultaneous.shapley import Shapley
from mdplp.views.trace_table import Row


def mixed_sweeps(shapley: Shapley, x: Array, order: Array | None) -> Iterator[Row]:
    """Shapley's iterates: synchronous, or in place in this order. They go on for ever."""
    step, replies = shapley.start()._replace(values=x), Replies(shapley, Options())
    yield _row(shapley, x, None)
    turns = () if order is None else order[~shapley.equations.given[order]].reshape(-1, 1)
    for _ in count():
        if order is None:
            step = next(value_iteration(replies, step._replace(residual=np.inf)))
        for vertex in turns:
            step = shapley.apply(step.values, step.chances, at=vertex)
        yield _row(shapley, step.values, step.chances)


def newton_steps(shapley: Shapley, x: Array) -> Iterator[Row]:
    """Each row has the mixtures for the previous values, and what those are worth."""
    yield _row(shapley, x, None)
    start = shapley.start()._replace(values=x)
    played = shapley.apply(x, start.chances).chances
    for step in newton(Replies(shapley, Options()), start):
        yield _row(shapley, step.values, played)
        played = step.chances
        if step.residual < 2.0**-50:
            return


def mixed_rounds(shapley: Shapley, initial: Any) -> Iterator[Row]:
    """Hoffman-Karp from uniform chances, or from the improving player's in `initial`."""
    start, side = shapley.start(), shapley.side[shapley.leader]
    if initial is not None:
        chances, free = chances_of(shapley.question.game.tables, initial)
        if free[:, side].all():
            raise ModelError(f"here the {SIDE_NAMES[side]} player improves, so give those moves")
        stated = np.repeat(~free.ravel(), lengths(shapley.layout))
        start.chances[stated] = chances[stated]
    for step in hoffman_karp(Replies(shapley, Options()), start):
        yield _row(shapley, step.values, step.chances)


def _row(shapley: Shapley, values: Array, chances: Array | None) -> Row:
    tables = shapley.question.game.tables
    strategy = None if chances is None else MixedStrategy(tables, chances, shapley.layout)
    return Row(Values(tables.names, values[: len(tables.names)]), strategy)
