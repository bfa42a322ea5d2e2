"""What learned strategies are truly worth. Nothing here reaches the agent."""

from __future__ import annotations

import numpy as np

from mdplp.errors import ModelError
from mdplp.lazy import cached_property
from mdplp.learn.world import start_chances
from mdplp.mappings import Strategy
from mdplp.model.arena import Array
from mdplp.model.game import Game
from mdplp.model.objectives import RewardToReach, TotalReward
from mdplp.model.question import Question
from mdplp.solution import Solution
from mdplp.solving import solve
from mdplp.views.evaluation import evaluate


class Grader:
    """Values at the start of a play. `unknown` is the reason why there is no model, if so."""

    def __init__(self, question: Question, unknown: str | None) -> None:
        self.question, self.unknown = question, unknown
        self._values: dict[bytes, float] = {}

    @property
    def game(self) -> Game:
        """The model, which must be known."""
        if self.unknown is not None:
            raise ModelError(f"true values need the model, which is unknown: {self.unknown}")
        return self.question.game

    @property
    def optimum(self) -> float:
        """The value of an optimal strategy."""
        return self._at_start(self._solution)

    def value_of(self, strategy: Strategy) -> float:
        """The value of this strategy. Checkpoints often repeat one."""
        key = strategy.offsets.tobytes()
        if key not in self._values:
            found = evaluate(self.game, self.question.objective, strategy)
            self._values[key] = self._at_start(found)
        return self._values[key]

    def check_finite(self) -> None:
        """Refuse a sum that is infinite or undefined under the best play."""
        is_sum = isinstance(self.question.objective, TotalReward | RewardToReach)
        if is_sum and self.unknown is None and not np.isfinite(self.optimum):
            raise ModelError(
                f"the optimal value at the start is {self.optimum}, which no number of steps can "
                "show. For plays that need not end, learn Discounted or MeanPayoff; for a target "
                "that may be missed, Reach"
            )

    @cached_property
    def _solution(self) -> Solution:
        return solve(self.game, self.question.objective, progress=False)

    @cached_property
    def _chances(self) -> Array:
        """A uniform start leaves out the vertices of infinite value, which would hide the rest."""
        chances, game = start_chances(self.question), self.game
        if game.start is None and not game.start_distribution:
            finite = chances * np.isfinite(self._solution.values)
            return finite / finite.sum() if finite.any() else chances
        return chances

    def _at_start(self, solution: Solution) -> float:
        starts = self._chances > 0
        return float(self._chances[starts] @ np.asarray(solution.values)[starts])
