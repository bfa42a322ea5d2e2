"""What a learner returns."""

from __future__ import annotations

import math
from collections.abc import Hashable, Mapping
from typing import Any, NamedTuple

import numpy as np

from mdplp.errors import ModelError
from mdplp.io.extras import require
from mdplp.learn.grading import Grader
from mdplp.learn.world import GOES_ON, fates_of, final_rewards
from mdplp.mappings import ByMove, Strategy, Values
from mdplp.model.arena import Array
from mdplp.model.game import Game
from mdplp.model.objectives import Objective, RewardToReach
from mdplp.views.table import Table

OPTIMUM = "optimum"


class Checkpoint(NamedTuple):
    """The strategy that the learner would have returned after so many steps.

    >>> import mdplp
    >>> learned = mdplp.learn.q_learning(mdplp.gallery.forest(), steps=5_000, seed=0, checkpoints=2)
    >>> learned.checkpoints[1]
    Checkpoint(step=2500, strategy={0: 'wait', 1: 'wait', 2: 'wait'})
    """

    step: int
    strategy: Strategy


class LearnedTables(NamedTuple):
    """`values` has a number for each vertex, and the others one for each choice."""

    values: Array
    q_values: Array | None
    probabilities: Array | None
    visits: Array


class Learned(Table):
    """A learned strategy, and how it came about. It claims no bounds.

    `strategy` takes each state's best-rated move. `values` are the learner's own estimates, NaN
    where it never was. It prints as the table of its `checkpoints`.

    Where the model is known, `true_value` is what the strategy is really worth at the start,
    `true_values` the same for each checkpoint, and `optimum` the best that any strategy earns.

    >>> import mdplp
    >>> learned = mdplp.learn.q_learning(mdplp.gallery.gridworld_4x4(), steps=2_000, seed=0)
    >>> learned.true_values[0], learned.true_value, learned.optimum
    (-inf, -3.0, -3.0)
    """

    def __init__(
        self,
        method: str,
        grader: Grader,
        checkpoints: list[Checkpoint],
        episodes: int,
        tables: LearnedTables,
    ) -> None:
        self._grader, self._tables, question = grader, tables, grader.question
        self.method = method
        self.checkpoints, self.episodes = checkpoints, episodes
        self.steps, self.strategy = checkpoints[-1]
        final = final_rewards(question)
        if isinstance(self.objective, RewardToReach):
            final[~question.target] = math.inf
        values = np.where(fates_of(question) == GOES_ON, tables.values, final)
        self.values = Values(question.game.tables.names, values)

    @property
    def objective(self) -> Objective:
        """What was learned for."""
        return self._grader.question.objective

    @property
    def policy(self) -> Strategy:
        """The strategy, under its name in books on MDPs."""
        return self.strategy

    @property
    def visits(self) -> Mapping[Hashable, dict[Hashable, int]]:
        """How often each move was made."""
        return self._by_move(self._tables.visits.astype(np.int64))

    def q_values(self, vertex: Hashable) -> dict[Hashable, float]:
        """Q-learning's estimate for each move at a vertex; NaN for one that it never tried."""
        if self._tables.q_values is None:
            raise ModelError(f"{self.method} learns no Q-values; it has probabilities and values")
        return self._by_move(self._tables.q_values)[vertex]

    @property
    def probabilities(self) -> Mapping[Hashable, dict[Hashable, float]]:
        """The softmax policy, as `{vertex: {move: probability}}`, which `evaluate` takes."""
        if self._tables.probabilities is None:
            raise ModelError(f"{self.method} learns no probabilities; it has q_values and values")
        return self._by_move(self._tables.probabilities)

    @property
    def game(self) -> Game:
        """The model: the one that was given, or the one in the environment's table."""
        return self._grader.game

    @property
    def optimum(self) -> float:
        """The optimal value at the start."""
        return self._grader.optimum

    @property
    def true_value(self) -> float:
        """The strategy's value at the start, by `evaluate`."""
        return self._grader.value_of(self.strategy)

    @property
    def true_values(self) -> list[float]:
        """That value for each checkpoint."""
        return [self._grader.value_of(strategy) for _, strategy in self.checkpoints]

    def plot(self, axes: Any = None, label: str | None = None) -> Any:
        """Draw the true values against the optimum; returns the matplotlib axes.

        Several results can share the axes. An infinite value leaves a gap.
        """
        values, optimum = self.true_values, self.optimum
        if axes is None:
            require("matplotlib", "plotting", extra="plot")
            from matplotlib import pyplot

            axes = pyplot.subplots(layout="constrained")[1]
        drawn = [line.get_ydata()[0] for line in axes.lines if line.get_label() == OPTIMUM]
        marker = "osD^v"[(len(axes.lines) - len(drawn)) % 5]
        if optimum not in drawn:
            axes.axhline(optimum, color="black", linestyle="--", linewidth=1, label=OPTIMUM)
        steps = [step for step, _ in self.checkpoints]
        style = {"marker": marker, "markersize": 5, "fillstyle": "none"}
        axes.plot(steps, values, label=label or self.method, **style)
        axes.set(xlabel="steps", ylabel="true value of the strategy")
        axes.grid(alpha=0.3)
        axes.legend()
        return axes

    def __len__(self) -> int:
        return len(self.checkpoints)

    def header(self) -> list[str]:
        """The checkpoint's step and changes, and if the model is known its grade."""
        return ["step", "moves changed", *["true value", "gap"] * (self._grader.unknown is None)]

    def row(self, index: int) -> list[Any]:
        """The cells of one checkpoint."""
        step, strategy = self.checkpoints[index]
        before = self.checkpoints[max(index - 1, 0)].strategy
        cells = [step, int((strategy.offsets != before.offsets).sum())]
        if self._grader.unknown is not None:
            return cells
        value = self._grader.value_of(strategy)
        is_optimal = math.isclose(value, self.optimum, rel_tol=1e-12)
        return [*cells, value, 0.0 if is_optimal else abs(self.optimum - value)]

    def caption(self) -> str:
        """The method, the budget and the optimum."""
        run = f"{self.method}: {self.steps:,} steps in {self.episodes:,} episodes"
        return run if self._grader.unknown else f"{run}; the optimum is {self.optimum:.6g}"

    def _by_move(self, numbers: Array) -> ByMove:
        tables = self.strategy.tables
        first = tables.arena.choice_start
        return ByMove(tables, lambda vertex: numbers[first[vertex] : first[vertex + 1]].tolist())
