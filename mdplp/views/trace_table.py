"""The rows of a trace, and the table that they make."""

from __future__ import annotations

from collections.abc import Hashable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from mdplp.errors import ModelError
from mdplp.lazy import cached_property
from mdplp.mappings import MixedStrategy, Strategy, Values
from mdplp.mixed_solution import mixture_text
from mdplp.model.arena import Array, lengths
from mdplp.model.moves import chosen_moves, objects
from mdplp.model.objectives import MeanPayoff
from mdplp.model.question import Question
from mdplp.solvers.routes import Route
from mdplp.solving import solve
from mdplp.views.table import Steps


def distance(first: Any, second: Any) -> Any:
    """The largest difference between two sets of values; equal infinities do not differ."""
    one, other = np.asarray(first), np.asarray(second)
    differing = one != other
    largest = np.abs(one[differing] - other[differing]).max(initial=0)
    return largest if one.dtype == other.dtype == object else float(largest)


@dataclass(frozen=True)
class Row:
    """One step: the `values`, and the `strategy` that gave them, which is None at the start.

    `change` is the largest move of a value in this step. A mean payoff's values are gains, and go
    with a `bias`.

    >>> import mdplp
    >>> row = mdplp.trace(mdplp.gallery.forest(), steps=1)[1]
    >>> row.values[2], row.strategy[1], row.change
    (4.0, 'cut', 4.0)
    """

    values: Values
    strategy: Strategy | MixedStrategy | None
    change: Any = None
    bias: Values | None = None
    _earlier: Any = field(default=None, repr=False)

    @classmethod
    def of(cls, route: Route, values: Array, strategy: Array | None) -> Row:
        """A row from the arrays of the route's equations."""
        tables = route.question.game.tables
        moves = None if strategy is None else Strategy(tables, route.offsets(strategy))
        return cls(Values(tables.names, route.values_on_game(values)), moves)

    def after(self, previous: Row) -> Row:
        """The same row, with what has changed since the previous one."""
        change = distance(self.values, previous.values)
        return replace(self, change=change, _earlier=previous.strategy)

    @property
    def switches(self) -> Mapping[Hashable, tuple[Any, Any]]:
        """The old and the new move at each vertex that has switched in this step."""
        if self.strategy is None or self._earlier is None:
            return {}
        if isinstance(self.strategy, MixedStrategy):
            pairs = {v: (self._earlier[v], new) for v, new in self.strategy.items()}
            return {v: pair for v, pair in pairs.items() if not all(map(np.allclose, *pair))}
        tables, offsets = self.strategy.tables, (self._earlier.offsets, self.strategy.offsets)
        moved = np.flatnonzero(np.not_equal(*offsets))
        old, new = (chosen_moves(tables, each)[moved] for each in offsets)
        changes = zip(old, new, strict=True)
        return dict(zip(objects(tables.names.vertices, moved), changes, strict=True))


class Trace(Steps[Row]):
    """The rows of a method's run, from the starting point on.

    >>> import mdplp
    >>> rounds = mdplp.trace(mdplp.gallery.forest(), None, "policy-iteration", initial=["cut"] * 3)
    >>> rounds[1].switches[2], rounds.error < 1e-9
    (('cut', 'wait'), True)
    """

    def __init__(self, question: Question, method: str, rows: list[Row]) -> None:
        self._question, self.method, self._steps = question, method, rows

    @cached_property
    def errors(self) -> list[float]:
        """Each row's largest distance from the true values, which are proved to 1e-10.

        Sweeps on a mean payoff give totals, so there it is each increase that is compared.
        """
        question = self._question
        truth = solve(question.game, question.objective, tolerance=1e-10).values
        values = [np.asarray(row.values, float) for row in self]
        if isinstance(question.objective, MeanPayoff) and self.method == "value-iteration":
            values = [values[0], *np.diff(values, axis=0)]
        return [distance(row, truth) for row in values]

    @property
    def error(self) -> float:
        """The true error of the last row."""
        return self.errors[-1]

    @cached_property
    def _shown_errors(self) -> list[Any]:
        try:
            return self.errors
        except ModelError:  # the sum is not well defined, but its iterates are
            return [None] * len(self)

    @cached_property
    def _vertices(self) -> Array:
        """The positions of those whose value the objective does not fix."""
        question = self._question
        fixed = question.target | question.avoid | question.terminal
        if question.reward.vertex is not None:
            fixed &= ~question.terminal | (question.reward.vertex.floats == 0)
        return np.flatnonzero(~fixed)

    @cached_property
    def _deciders(self) -> Array:
        choice_start = self._question.game.tables.arena.choice_start
        return self._vertices[lengths(choice_start)[self._vertices] > 1]

    def _names(self, vertices: Array) -> Array:
        return objects(self._question.game.vertices, vertices)

    def header(self) -> list[str]:
        """Sweeps have a column for each value, and rounds one for each move too."""
        values = list(map(str, self._names(self._vertices)))
        if self.method == "value-iteration":
            return ["step", *values, "change", "true error"]
        moves = [f"move {name}" for name in self._names(self._deciders)]
        biases = [f"bias {name}" for name in values] if self[0].bias is not None else []
        return ["round", *moves, *values, *biases, "switched"]

    def row(self, index: int) -> list[Any]:
        """The cells of one step."""
        row = self[index]
        values = np.asarray(row.values)[self._vertices].tolist()
        if self.method == "value-iteration":
            error = self._shown_errors[index]
            return [index, *values, row.change, error and float(f"{error:.6g}")]
        biases = [] if row.bias is None else np.asarray(row.bias)[self._vertices].tolist()
        return [index, *self._moves(row), *values, *biases, ", ".join(map(str, row.switches))]

    def _moves(self, row: Row) -> list[str | None]:
        game, strategy = self._question.game, row.strategy
        if strategy is None:
            return [None] * len(self._deciders)
        if isinstance(strategy, MixedStrategy):
            return [mixture_text(game, v, strategy[v]) for v in self._names(self._deciders)]
        return list(map(str, chosen_moves(game.tables, strategy.offsets)[self._deciders]))
