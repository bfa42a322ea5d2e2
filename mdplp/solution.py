"""The one result type."""

from __future__ import annotations

import math
from collections.abc import Hashable, Mapping
from fractions import Fraction
from itertools import islice
from typing import Any, NamedTuple

import numpy as np

from mdplp.certificate.document import Certificate
from mdplp.errors import ModelError
from mdplp.io import results
from mdplp.lazy import cached_property
from mdplp.mappings import ROWS_SHOWN, ByMove, Strategies, Strategy, Values
from mdplp.model.names import VertexSet
from mdplp.model.numbers import double, fraction
from mdplp.model.objectives import MeanPayoff, Objective, Parity
from mdplp.model.packing import Compact
from mdplp.model.question import Question
from mdplp.model.rationals import as_fraction, exact_choices, rational
from mdplp.solvers.certify import certificate_of
from mdplp.solvers.methods import Stats
from mdplp.solvers.parity.route import parity_certificate
from mdplp.solvers.routes import Answer
from mdplp.text import number, plain, table


class Regions(NamedTuple):
    """The vertices from which each player of a parity game wins."""

    even: VertexSet
    odd: VertexSet


class Solution(Compact):
    """A proved answer.

    `values`, `lower` and `upper` map every vertex to a number, with the true value between the
    bounds. `strategy` maps each vertex at which a player moves to a move; the maximiser's moves
    secure `lower`, and the minimiser's `upper`. With a horizon, `strategy[t]` is the mapping for
    step t. `stats` says what the solve took.

    >>> import mdplp
    >>> solution = mdplp.solve(mdplp.gallery.ten_vertices())
    >>> solution.lower["s"] <= 16 / 35 <= solution.upper["s"], solution.strategy["s"]
    (True, 'a')
    """

    def __init__(self, question: Question, answer: Answer) -> None:
        self._question, self._answer = question, answer
        self.game = question.game
        tables = self.game.tables
        self.stats: Stats = answer.stats
        self.values = Values(tables.names, answer.values)
        self.lower = Values(tables.names, answer.lower.values)
        self.upper = Values(tables.names, answer.upper.values)
        self.strategy: Any = (Strategies if answer.plan else Strategy)(tables, answer.offsets)

    @property
    def objective(self) -> Objective:
        """What was solved for."""
        return self._question.objective

    @property
    def value(self) -> Any:
        """The value at the start vertex, or its expectation if the start is random."""
        if self.game.start is not None:
            return self.values[self.game.start]
        if self.game.start_distribution is None:
            raise ModelError("the model has no start vertex; use solution.values[vertex]")
        chances = {vertex: fraction(p) for vertex, p in self.game.start_distribution.items() if p}
        return sum(p * self.values[vertex] for vertex, p in chances.items()) / sum(chances.values())

    @property
    def policy(self) -> Any:
        """The strategy, under its name in books on MDPs."""
        return self.strategy

    @cached_property
    def winning_regions(self) -> Regions:
        """In a parity game, the sets `even` and `odd` of the vertices of value 1 and 0."""
        if not isinstance(self.objective, Parity):
            raise ModelError("winning regions go with the Parity objective; use solution.values")
        names, even = self.game.tables.names, self._answer.values != 0
        return Regions(VertexSet(names, even), VertexSet(names, ~even))

    @property
    def flows(self) -> Mapping[Hashable, dict[Hashable, float]]:
        """For the LP methods, `flows[vertex][move]`: how often that move is made.

        It is the sum over plays from all vertices that have an equation, one from each: discounted
        for `Discounted`, and per step in the long run for `MeanPayoff`.
        """
        flows = self._answer.flows
        if flows is None:
            raise ModelError("only method='dual-lp' and method='lp' give flows")
        return ByMove(self.game.tables, lambda vertex: flows[self._choices(vertex)].tolist())

    @cached_property
    def certificate(self) -> Certificate:
        """The bounds and strategies in a form that `mdplp.verify` checks; it has `.save(path)`."""
        if isinstance(self.objective, Parity):
            return parity_certificate(self._question, self._answer)
        return certificate_of(self._question, self._answer)

    def q_values(self, vertex: Hashable) -> dict[Hashable, Any]:
        """For each move at a vertex, the value of making it first and playing optimally after."""
        return ByMove(self.game.tables, self._q_values)[vertex]

    def preserving_moves(self, vertex: Hashable) -> list[Hashable]:
        """In exact mode, all moves at a vertex that keep its value.

        Repeating such moves need not earn the value, as a loop shows; `strategy` does.
        """
        if not self._is_exact:
            raise ModelError("only exact=True can tell a tie from a near-tie")
        return [move for move, q in self.q_values(vertex).items() if q == self.values[vertex]]

    def to_dataframe(self) -> Any:
        """A pandas DataFrame with a row for each vertex: `value`, `lower`, `upper` and `move`."""
        return results.to_dataframe(self.game, self._columns, self._first_moves)

    def annotate(self, graph: Any) -> Any:
        """Set those four on the nodes of the game's graph and `chosen` on its edges; returns it."""
        return results.annotate(graph, self.game, self._columns, self._first_moves)

    @property
    def _columns(self) -> dict[str, Values]:
        return {"value": self.values, "lower": self.lower, "upper": self.upper}

    @property
    def _first_moves(self) -> Mapping[Hashable, Any]:
        horizon = self._question.horizon
        return self.strategy if horizon is None else self.strategy[0] if horizon else {}

    @property
    def _is_exact(self) -> bool:
        return bool(self._answer.values.dtype == object)

    def _choices(self, vertex: int) -> Any:
        return np.arange(*self.game.tables.arena.choice_start[vertex : vertex + 2], dtype=np.intp)

    def _q_values(self, vertex: int) -> list[Any]:
        question, answer, choices = self._question, self._answer, self._choices(vertex)
        if question.target[vertex] or question.avoid[vertex] or question.horizon == 0:
            return [as_fraction(answer.values.item(vertex))] * len(choices)
        arena, values = (
            self.game.tables.arena,
            (answer.plan.later if answer.plan else answer.values),
        )
        rewards, probabilities = exact_choices(self.game.tables, question.reward, choices)
        remaining = iter(probabilities)
        result: list[Any] = []
        for choice, reward in zip(choices, rewards, strict=True):
            later = values[
                arena.successor[slice(*arena.branch_start[choice : choice + 2])]
            ].tolist()
            weights = list(islice(remaining, len(later)))
            if infinite := [x for x in later if isinstance(x, float) and math.isinf(x)]:
                result.append(infinite[0])
                continue
            q = sum(weight * rational(x) for weight, x in zip(weights, later, strict=True))
            if not isinstance(self.objective, MeanPayoff):
                q = reward + rational(question.discount) * q
            result.append(as_fraction(q) if self._is_exact else double(as_fraction(q)))
        return result

    def _move_text(self, vertex: Hashable, move: Any) -> str:
        return plain(move)

    def __repr__(self) -> str:
        """A table with a row for each vertex, cut short for a large model."""
        game, horizon = self.game, self._question.horizon
        names = list(islice(game.vertices, ROWS_SHOWN))
        if game.start is not None and game.start not in names:
            names[-1] = game.start
        moves = self._first_moves
        rows = [
            [
                plain(name),
                number(self.values[name]),
                _error_bound(self.lower[name], self.values[name], self.upper[name]),
                self._move_text(name, moves[name]) if name in moves else "",
            ]
            for name in names
        ]
        lines = table(
            ["vertex", "value", "error", "move" if horizon is None else "first move"], rows
        )
        if hidden := len(game.vertices) - len(names):
            lines.append(f"... and {hidden:,} more vertices")
        if isinstance(self.objective, Parity):
            even, odd = map(len, self.winning_regions)
            lines.append(f"vertices won by Even (value 1): {even:,}; by Odd (value 0): {odd:,}")
        if game.start is not None:
            lines.append(f"value at the start, {plain(game.start)}: {number(self.value)}")
        return "\n".join(lines)


def _error_bound(lower: float | Fraction, value: float, upper: float | Fraction) -> str:
    if lower == upper:
        return "exact"
    return f"< 1e{math.floor(math.log10(max(value - lower, upper - value))) + 1}"
