"""A program's optimum, checked against the proved solution of its model."""

from __future__ import annotations

from collections.abc import Hashable, Iterator, Mapping
from functools import partial
from typing import Any

import numpy as np

from mdplp.errors import ModelError, NotConverged
from mdplp.mappings import ByMove, Strategy, Values
from mdplp.model.arena import Array
from mdplp.model.rationals import as_fraction, doubles
from mdplp.solvers.exact_programs import ExactProgram
from mdplp.solvers.lp_backends import REMEDY
from mdplp.solvers.simplex import is_bearable, is_quick, optimum_of
from mdplp.solvers.watch import Unfinished
from mdplp.solving import solve
from mdplp.text import plain
from mdplp.views.lp_layout import (
    NOTHING,
    Block,
    Grid,
    Piece,
    Remark,
    Sheet,
    numeral,
    shortened,
    words,
)
from mdplp.views.lp_symbols import Symbols

TOLERANCE = 1e-6


class ProgramSolution(Sheet):
    """A basic optimum of the primal and of the dual.

    `optimum` is their common objective value, and `values[vertex]` the primal's x, or the gain.
    `flows[vertex][move]` is the dual's y, `slacks[vertex][move]` the slack of the move's
    inequality, and `policy[vertex]` the move that carries the flow. A move with no inequality has
    the flow 0 and the slack None. The mean payoff also has `biases` and `transient_flows`.

    >>> import mdplp
    >>> optimum = mdplp.linear_program(mdplp.gallery.forest()).solve()
    >>> optimum.values[0], optimum.policy[0], optimum.slacks[0]["wait"]
    (Fraction(6561, 250), 'wait', Fraction(0, 1))
    """

    def __init__(self, symbols: Symbols, dual: ExactProgram, exact: bool | None) -> None:
        self._symbols, self._formulation = symbols, symbols.formulation
        question = self._formulation.question
        self._tables = question.game.tables
        self._proved = solve(question.game, question.objective)
        try:
            self._optimise(dual, is_quick(dual) if exact is None else exact)
        except Unfinished as error:
            if exact is not None or not is_bearable(dual):
                message = f"{str(error).removesuffix(REMEDY)}. Try exact=True, or mdplp.solve"
                raise NotConverged(message, self._proved.lower, self._proved.upper) from None
            self._optimise(dual, exact=True)

    def _optimise(self, dual: ExactProgram, exact: bool) -> None:
        formulation = self._formulation
        self._flows, self._x, self.pivots = optimum_of(dual, exact)
        offsets = formulation.offsets(self._flows, self._proved.strategy.offsets)
        self.policy = self.strategy = Strategy(self._tables, offsets)
        values = np.array(self._proved.values, object if exact else float)
        proposed = self._x[: len(formulation.vertices)]
        if exact:
            values[formulation.vertices] = proposed
        else:
            self._check(proposed)
            self._flows = np.maximum(self._flows, 0) + 0.0
            self._x = np.concatenate([values[formulation.vertices], self._x[len(proposed) :] + 0.0])
        self.values = Values(self._tables.names, values)
        cost = formulation.primal.cost
        self.optimum = as_fraction(cost @ self._x) if exact else float(doubles(cost) @ self._x)
        self._slacks = formulation.primal.slacks(self._x)
        if not exact:
            self._slacks[(self._flows > 0) | (self._slacks < 0)] = 0

    def _check(self, proposed: Array) -> None:
        """HiGHS's values, and what its policy earns, must be the proved values."""
        question, vertices = self._formulation.question, self._formulation.vertices
        # The policy's chain has no player, so it does not matter who minimises.
        earned = np.asarray(solve(question.game.fix(self.policy), question.objective).values)
        truth = np.asarray(self._proved.values)[vertices]
        allowed = 4 * TOLERANCE * np.abs(truth).max() + 1e-12
        if max(np.abs(x - truth).max() for x in (proposed, earned[vertices])) > allowed:
            raise Unfinished("HiGHS's optimum is not the model's value")

    @property
    def value(self) -> Any:
        """The value at the start vertex."""
        start = self._formulation.question.game.start
        return self._proved.value if start is None else self.values[start]

    @property
    def flows(self) -> Mapping[Hashable, dict[Hashable, Any]]:
        """How often each move is made: in total, discounted, or per step in the long run."""
        return self._by_move(self._flows[-len(self._formulation.rows.vertex) :], 0)

    @property
    def slacks(self) -> Mapping[Hashable, dict[Hashable, Any]]:
        """By how much each move's inequality holds; for the mean payoff, the one with the bias."""
        return self._by_move(self._slacks[-len(self._formulation.rows.vertex) :], None)

    @property
    def transient_flows(self) -> Mapping[Hashable, dict[Hashable, Any]]:
        """For the mean payoff, the dual's z, which leads to where the play stays."""
        self._require_mean()
        return self._by_move(self._flows[: len(self._formulation.rows.vertex)], 0)

    @property
    def biases(self) -> Values:
        """For the mean payoff, the primal's h. It is one of many."""
        self._require_mean()
        return Values(self._tables.names, self._x[len(self._formulation.vertices) :])

    def _require_mean(self) -> None:
        if not self._formulation.is_mean:
            raise ModelError("only the mean payoff's program has biases and transient flows")

    def _by_move(self, by_row: Array, missing: Any) -> ByMove:
        formulation, choice_start = self._formulation, self._tables.arena.choice_start

        def numbers(vertex: int) -> list[Any]:
            rows = range(*np.searchsorted(formulation.rows.vertex, [vertex, vertex + 1]))
            found = {formulation.game_choice(row): as_fraction(by_row.item(row)) for row in rows}
            return [found.get(c, missing) for c in range(*choice_start[vertex : vertex + 2])]

        return ByMove(self._tables, numbers)

    def blocks(self, whole: bool) -> list[Block]:
        """The optimum, a table of the primal's variables, and one of the dual's."""
        by_vertex = partial(Grid, ["variable", "value", "policy"])
        by_row = partial(Grid, ["variable", "flow", "slack"])
        return [
            Remark("Optimum of the primal and of the dual:", numeral(self.optimum)),
            *shortened(by_vertex, self._value_rows(), len(self._x), whole),
            *shortened(by_row, self._flow_rows(), len(self._flows), whole),
        ]

    def _value_rows(self) -> Iterator[list[Piece]]:
        vertices, names = self._formulation.vertices, self._tables.names.vertices
        for column, value in enumerate(self._x.tolist()):
            name = names[vertices[column % len(vertices)]]
            moves = column < len(vertices) and name in self.policy
            move = words(plain(self.policy[name])) if moves else NOTHING
            yield [self._symbols.value(column).piece(), numeral(value), move]

    def _flow_rows(self) -> Iterator[list[Piece]]:
        for row, pair in enumerate(zip(self._flows.tolist(), self._slacks.tolist(), strict=True)):
            yield [self._symbols.flow(row).piece(), *map(numeral, pair)]
