"""`evaluate` for simultaneous moves: one player's mixtures leave an MDP, and two a chain."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

import numpy as np

from mdplp.certificate.document import Certificate
from mdplp.errors import ModelError
from mdplp.mixed_solution import MixedSolution
from mdplp.model.arena import Array, lengths, rows_of
from mdplp.model.fixing import is_plan
from mdplp.model.mixtures import (
    SIDE_NAMES,
    Given,
    as_doubles,
    cell_chances,
    chances_of,
    following,
    layout_of,
)
from mdplp.model.names import listing
from mdplp.model.objectives import RewardObjective
from mdplp.model.question import SWAPPED, Question
from mdplp.solution import Solution
from mdplp.solvers.methods import Options
from mdplp.solvers.payoffs import equations_of
from mdplp.solving import solve_question


def evaluate_mixtures(
    question: Question, strategy: Any, options: Options, time_limit: float | None
) -> Solution:
    """The values of one mixed strategy, or of a list of them with one a step."""
    steps = [_given(question, step) for step in (strategy if is_plan(strategy) else [strategy])]
    if any((step.free != steps[0].free).any() for step in steps):
        raise ModelError("the strategy must be the same player's in every step")
    if steps[0].free.all():
        return solve_question(question, options, time_limit)
    induced = [_induced(question, step) for step in steps]
    by_step = list(map(equations_of, induced)) if is_plan(strategy) else []
    solution = solve_question(induced[0], options, time_limit, None, by_step)
    offsets, layout = solution._answer.offsets, layout_of(question.game.tables)
    chances = np.empty((*offsets.shape[:-1], layout[-1]))
    for step, replies in enumerate(np.atleast_2d(offsets)):
        np.atleast_2d(chances)[step] = _completed(steps[step % len(steps)], layout, replies)
    return _Evaluation(question, solution, chances, bool(by_step))


def _given(question: Question, strategy: Any) -> Given:
    """A player's part is completed where nothing is to be decided."""
    game, layout = question.game, layout_of(question.game.tables)
    chances, free = given = chances_of(game.tables, strategy)
    is_given = ~free.all(axis=0)
    missing = cell_chances(game.tables, given)[1] & is_given
    missing[question.target | question.avoid] = False
    for side, name in enumerate(SIDE_NAMES):
        if missing[:, side].any():
            names = listing(game.vertices[v] for v in np.flatnonzero(missing[:, side])[:20])
            raise ModelError(
                f"the strategy has no {name} for {names}; give all of a player's choices, or none"
            )
    completed = (free & is_given).ravel()
    chances[np.repeat(completed, lengths(layout))] = 0
    chances[layout[:-1][completed]] = 1
    return Given(chances, free & ~is_given)


def _induced(question: Question, given: Given) -> Question:
    game, objective = (
        question.game.with_tables(following(question.game.tables, given)),
        question.objective,
    )
    owner, reward = game.tables.arena.owner, question.reward
    if isinstance(objective, RewardObjective):
        reward = game.tables.rewards[objective.reward]
    owner = SWAPPED[owner] if objective.minimize else owner
    return replace(question, game=game, owner=owner, reward=reward)


def _completed(given: Given, layout: Array, replies: Array) -> Array:
    """The given chances, with the reply's pure moves."""
    part = rows_of(layout)
    is_reply = np.arange(len(part)) - layout[part] == replies[part // 2]
    return np.where(given.free.ravel()[part], is_reply, as_doubles(given.chances))


class _Evaluation(MixedSolution):
    """The induced game's solution, told in the moves of the whole game."""

    def __init__(self, question: Question, induced: Solution, chances: Array, varies: bool) -> None:
        super().__init__(question, induced._answer._replace(offsets=chances), ())
        self._induced, self._varies = induced, varies

    @property
    def certificate(self) -> Certificate:
        """It is checked against `game.fix(strategy)`."""
        if self._varies:
            raise ModelError("a strategy that changes from step to step has no certificate")
        return self._induced.certificate
