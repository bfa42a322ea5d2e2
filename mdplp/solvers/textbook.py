"""The named methods' primitives as a book has them: in any order, from any start, in fractions."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from mdplp.lazy import cached_property
from mdplp.model.arena import INDEX, NONE, Array
from mdplp.model.rationals import rational
from mdplp.solvers.bellman import System
from mdplp.solvers.qualitative import progress_of
from mdplp.solvers.steps import SWITCHING_THRESHOLD, Task, back_up
from mdplp.solvers.sweeps import Estimate
from mdplp.solvers.vectorised import Operator


@dataclass(frozen=True, eq=False)
class TextbookTask(Task):
    """A task that starts from `initial`, and updates in place in the `order` if there is one."""

    initial: Estimate | None = None
    order: Array | None = None
    exact: bool = False

    def start(self) -> Estimate:
        """The given start."""
        assert self.initial is not None
        return Estimate(self.initial.x.copy(), self.initial.strategy.copy())

    def improved(
        self, estimate: Estimate, players: int, threshold: float = SWITCHING_THRESHOLD
    ) -> Estimate:
        """One Bellman backup, in which these players switch on strict gains only."""
        result = Estimate(estimate.x.copy(), estimate.strategy.copy())
        x, order = (estimate.x, self.in_turn) if self.order is None else (result.x, self.order)
        if self.exact:
            back_up.interpreted(self._exact_system, x, order, players, 0, 0, result)
        else:
            back_up(
                self.equations.system, x, order, players, threshold, self.equations.floor, result
            )
        return result

    def evaluate(self, estimate: Estimate) -> None:
        """The least solution: under a strategy that a user gave, Min may hold Max at 0."""
        equations, (x, strategy) = self.equations, estimate
        if not equations.system.stop:
            stuck = ~progress_of(equations, strategy)[0].members & (strategy != NONE)
            x[stuck], strategy = x[stuck] * 0, np.where(stuck, INDEX(NONE), strategy)
        if self.exact:
            unknown = strategy != NONE
            self._operator.solve(strategy, unknown, self._operator.reward, x, self.watch)
        else:
            super().evaluate(Estimate(x, strategy))

    @cached_property
    def _operator(self) -> Operator:
        return Operator(self.equations, exact=True)

    @cached_property
    def _exact_system(self) -> System:
        operator = self._operator
        return self.equations.system._replace(
            probability=operator.probability,
            reward=operator.reward,
            reward_size=operator.reward,
            discount=operator.discount,
            stop=rational(1) - operator.discount,
        )
