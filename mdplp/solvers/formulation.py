"""The primal program of a question, with a variable for each vertex of finite value.

It starts from the equations that the LP methods are given, so that it is right as it stands: the
zero set is pinned, infinite values are set aside, and idling for ever is a way to stop.
"""

from __future__ import annotations

from functools import partial
from typing import NamedTuple

import numpy as np

from mdplp.errors import ModelError
from mdplp.model.arena import MAX, MIN, NONE, Array, lengths, rows_of
from mdplp.model.objectives import MeanPayoff, RewardToReach, TotalReward
from mdplp.model.question import SWAPPED, Question
from mdplp.model.rationals import doubles
from mdplp.solvers.equations import Equations
from mdplp.solvers.exact_programs import (
    AT_LEAST,
    AT_MOST,
    EQUAL,
    ExactProgram,
    Terms,
    exact_backups,
    filled,
    sides_of,
)
from mdplp.solvers.gains import common_signs
from mdplp.solvers.idling import Exits, idling_exits
from mdplp.solvers.lp_methods import follow_flows
from mdplp.solvers.payoffs import equations_of
from mdplp.solvers.qualitative import analyse
from mdplp.solvers.steps import Task
from mdplp.solvers.totals import Total, reward_to_reach, total_reward
from mdplp.solvers.watch import Watch


def sole_player(question: Question, equations: Equations) -> int:
    """MAX or MIN, whoever decides; one program cannot serve both."""
    if question.horizon is not None:
        raise ModelError("these linear programs are for plays without a horizon: leave it out")
    if equations.players == MAX | MIN:
        raise ModelError(
            "both players have choices, and one linear program serves only one. "
            "game.fix(strategy) fixes one player's moves, and leaves the other's best reply"
        )
    return equations.players or (MIN if question.objective.minimize else MAX)


class Rows(NamedTuple):
    """Each row's vertex, and its choice in the equations, or NONE if it pins the vertex."""

    vertex: Array
    choice: Array


class Formulation:
    """The `primal` program, with a column for each of `vertices` and a row for each of `rows`.

    For the mean payoff it has each twice: first for the gain, and then for the bias.
    """

    def __init__(self, question: Question, weights: Array) -> None:
        self.question, self.is_mean = question, isinstance(question.objective, MeanPayoff)
        stated = equations_of(question)
        player, total = sole_player(question, stated), self._finite_part(stated)
        self.infinite = total.infinite
        self._base = equations = total.equations
        self._exits: Exits | None = None
        if total.signs is not None:
            self._exits = idling_exits(equations if player == MAX else equations.negated())
            equations = self._exits.equations
        self.equations = equations

        pinned = equations.given
        if not self.is_mean:
            pinned = Task(equations, analyse(equations), Watch()).start().strategy == NONE
        has_variable = np.arange(len(pinned)) < len(question.owner)
        if self.infinite is not None:
            has_variable[np.flatnonzero(self.infinite.proof.members)] = False
        if not has_variable.any():
            raise ModelError("every vertex has an infinite value, which leaves no linear program")
        self.vertices = np.flatnonzero(has_variable)

        system, ends = equations.system, np.flatnonzero(pinned & has_variable)
        choices = np.flatnonzero(~pinned[rows_of(system.choice_start)])
        backups = exact_backups(equations, choices)
        vertex = np.concatenate([backups.vertex, ends])
        order = np.argsort(vertex, kind="stable")
        choice = np.concatenate([choices, np.full(len(ends), NONE)])
        self.rows = Rows(vertex[order], choice[order])
        place = np.argsort(order)
        left, right = (
            Terms.joined(side._replace(row=place[side.row]))
            for side in sides_of(backups, ends, has_variable)
        )
        reward = backups.reward if len(choices) else filled(0, 0)
        paid = filled(len(ends), 1) * equations.target[ends].astype(int).astype(object)
        owner = SWAPPED[system.owner] if equations.sign < 0 else system.owner
        chooses = ~pinned & ((owner == player) | (lengths(system.choice_start) > 1))
        self.primal = ExactProgram(
            player == MIN,
            weights[self.vertices],
            left,
            np.where(chooses[self.rows.vertex], AT_MOST if player == MIN else AT_LEAST, EQUAL),
            np.concatenate([reward, paid])[order],
            right,
        )
        if self.is_mean:
            self.primal = _with_bias(self.primal, self.rows.choice != NONE)

    def _finite_part(self, equations: Equations) -> Total:
        if isinstance(self.question.objective, RewardToReach):
            return reward_to_reach(equations, self.question.target)
        if isinstance(self.question.objective, TotalReward):
            return total_reward(equations, partial(common_signs, watch=Watch()))
        return Total(equations, None)

    def game_choice(self, row: int) -> int | None:
        """The game's choice behind a row. There is none if the row pins or stops."""
        source, choice = self.equations.source, self.rows.choice[row]
        own = choice != NONE and source.in_game(choice) < source.own_choices
        return int(source.in_game(choice)) if own else None

    def offsets(self, flows: Array, elsewhere: Array) -> Array:
        """The moves that carry a basic optimum's flow; `elsewhere` has those of pinned vertices."""
        strategy, moving = np.full(len(self.equations.given), NONE), self.rows.choice != NONE
        flows = doubles(flows) if flows.dtype == object else np.where(flows > 1e-11, flows, 0)
        for part in flows.reshape(-1, len(moving)):
            by_choice = np.zeros(len(self.equations.system.branch_start) - 1)
            by_choice[self.rows.choice[moving]] = part[moving]
            follow_flows(self.equations, by_choice, strategy)
        if self._exits is not None:
            strategy = self._exits.strategy(strategy)
        first = self.question.game.tables.arena.choice_start[:-1]
        read = np.flatnonzero((strategy[: len(first)] != NONE) & ~self.question.terminal)
        offsets = elsewhere.copy()
        offsets[read] = self._base.source.in_game(strategy[read]) - first[read]
        return offsets


def _with_bias(values: ExactProgram, moving: Array) -> ExactProgram:
    """Hordijk and Kallenberg's program: g against P g, and then g + h against r + P h."""
    height, width = len(values.constant), len(values.cost)
    gains = Terms(*(part[moving] for part in values.left)).shifted(height, 0)
    return values._replace(
        cost=np.concatenate([values.cost, filled(width, 0)]),
        left=Terms.joined(values.left, gains, values.left.shifted(height, width)),
        relation=np.tile(values.relation, 2),
        constant=np.concatenate([filled(height, 0), values.constant]),
        right=Terms.joined(values.right, values.right.shifted(height, width)),
    )
