"""The Bellman operator on whole arrays, which may hold doubles or rationals."""

from __future__ import annotations

from typing import Any

import numpy as np

from mdplp.model.arena import INDEX, MIN, NONE, Array, reduce_rows, rows_of
from mdplp.model.rationals import rational
from mdplp.solvers.equations import Equations
from mdplp.solvers.precise import Row, row_of, solve_rows
from mdplp.solvers.watch import Watch


class Operator:
    """The rewards and probabilities of some equations, in one number type."""

    def __init__(self, equations: Equations, exact: bool) -> None:
        system = equations.system
        self.equations, self.exact = equations, exact
        self.source = rows_of(system.choice_start)
        self.reward, self.probability, self.discount = (
            system.reward,
            system.probability,
            system.discount,
        )
        if exact:
            self.reward, self.probability = equations.source.exact(np.arange(len(self.source)))
            self.discount = rational(equations.source.discount)

    def expected(self, x: Array) -> Array:
        """For each choice, the expectation of x after it."""
        system = self.equations.system
        return reduce_rows(np.add, self.probability * x[system.successor], system.branch_start)

    def solve(
        self,
        strategy: Array,
        unknown: Array,
        paid: Array,
        x: Array,
        watch: Watch,
        budget: float = np.inf,
    ) -> None:
        """Write to x the strategy's exact values at the unknown vertices, for rewards `paid`."""
        system, values, inner = self.equations.system, x.tolist(), unknown.tolist()
        weights = (self.discount * self.probability).tolist()
        branches = list(zip(system.successor.tolist(), weights, strict=True))
        rows: dict[int, Row] = {}
        for vertex in np.flatnonzero(unknown).tolist():
            choice = strategy[vertex]
            own = branches[system.branch_start[choice] : system.branch_start[choice + 1]]
            rows[vertex] = row_of(paid[choice], 1 - self.discount, own, inner.__getitem__, values)
        solve_rows(rows, values, watch, budget)
        x[:] = values

    def improved(self, q_values: Array, strategy: Array, noise: Any = 0) -> Array:
        """The first best choices, where they beat the strategy's own by more than the noise."""
        system = self.equations.system
        minimises = system.owner * (np.diff(system.choice_start) > 1) == MIN
        merit = np.where(minimises[self.source], -q_values, q_values)
        best = reduce_rows(np.maximum, merit, system.choice_start)
        choices = np.where(merit == best[self.source], np.arange(len(merit), dtype=INDEX), NONE)
        switching = strategy != NONE
        switching[switching] = best[switching] - merit[strategy[switching]] > noise
        return np.where(switching, reduce_rows(np.minimum, choices, system.choice_start), strategy)
