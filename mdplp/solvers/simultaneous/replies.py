"""What mixed strategies are worth. Fixing one leaves an MDP, and fixing both a Markov chain."""

from __future__ import annotations

from collections import deque
from dataclasses import replace
from fractions import Fraction
from typing import Any

import numpy as np

from mdplp.errors import ModelError
from mdplp.model.arena import MAX, MIN, NATURE, Array, reduce_rows, rows_of
from mdplp.model.game import Game
from mdplp.model.mixtures import cell_entries, merged, paying_on_branches
from mdplp.model.numbers import SMALLEST_DOUBLE, Numbers, fraction
from mdplp.model.objectives import DEFAULT_REWARD
from mdplp.model.question import Question
from mdplp.model.rationals import rational
from mdplp.model.tables import Reward, Tables
from mdplp.solvers.blocks import evaluate_in_place
from mdplp.solvers.methods import INNER_METHODS, Options
from mdplp.solvers.payoffs import equations_of
from mdplp.solvers.proof import Prover
from mdplp.solvers.routes import Answer, Route
from mdplp.solvers.simultaneous.shapley import Shapley
from mdplp.solvers.steps import Task
from mdplp.solvers.sweeps import Estimate

# What mixing adds to the rounding of a sum, for each branch and so for each move that is mixed:
# dividing the chances by their sum, the product, and rescaling the new row.
MIXING_ERROR = 12 * 2.0**-53


class Replies:
    """Solves what is left of one question under given chances.

    A player's chances count by their binary values, divided by their sum. With the option `exact`,
    the values are rationals.
    """

    def __init__(self, shapley: Shapley, options: Options) -> None:
        self.shapley, question = shapley, shapley.question
        inner = options.inner or INNER_METHODS[0]
        self._options = Options(inner, options.exact, lp_solver=options.lp_solver)
        tables = replace(question.game.tables, rewards={DEFAULT_REWARD: question.reward})
        self._tables, self._entries = paying_on_branches(tables), cell_entries(tables)

    def question(self, chances: Array, replier: int = NATURE) -> Question:
        """The question in which only the replier, if any, still chooses."""
        shapley, whole = self.shapley, self.shapley.question
        free, part = np.zeros((len(whole.owner), 2), bool), rows_of(shapley.layout)
        if replier:
            free[:, shapley.side[replier]] = True
        shares = chances / reduce_rows(np.add, chances, shapley.layout)[part]
        shares[free.ravel()[part]] = 1
        rows, columns = (shares[entries] for entries in self._entries)
        left, branch, cell, _ = merged(self._tables, (rows > 0) & (columns > 0), free)
        floats = whole.game.probability[branch] * (rows * columns)[cell]
        fixed = [self._entries[side] for side in range(2) if not free[0, side]]
        exact: Any = _Products(self._tables, shapley.layout, chances, fixed, branch)
        weight = Numbers(np.maximum(floats, SMALLEST_DOUBLE), np.arange(len(floats)), exact)
        game = Game(replace(left, weight=weight), normalize=True)
        owner = np.where(whole.terminal, NATURE, replier).astype(np.uint8)
        reward = game.tables.rewards.get(DEFAULT_REWARD, Reward())
        return replace(whole, game=game, owner=owner, reward=reward)

    def proved(self, question: Question, options: Options) -> Answer:
        """The proved answer to such a question."""
        route = Route(question, options, self.shapley.watch)
        system = route.equations.system
        system = system._replace(error_per_branch=system.error_per_branch + MIXING_ERROR)
        route.equations = replace(route.equations, system=system)
        return route.solve()

    def values(self, chances: Array, replier: int = NATURE) -> Array | None:
        """The values against a best reply, or of both players' chances; precise, but unproved.

        They are None where poor chances leave a sum that is not well defined.
        """
        try:
            return self._values(chances, replier)
        except ModelError:
            return None

    def damped_values(self, chances: Array, x: Array, damping: float) -> Array:
        """The values of both players' chances, if at these odds each step stops and pays x."""
        system = equations_of(self.question(chances)).system
        paid = damping * x[rows_of(system.choice_start)] + (
            system.reward if len(system.reward) else 0
        )
        system = system._replace(
            reward=paid / (1 + damping),
            reward_size=np.abs(paid) / (1 + damping),
            discount=system.discount / (1 + damping),
            stop=(system.stop + damping) / (1 + damping),
        )
        equations = replace(self.shapley.equations, system=system)
        estimate = Estimate(x.copy(), equations.first_choices())
        evaluate_in_place(equations, estimate, self.shapley.watch)
        return estimate.x

    def _values(self, chances: Array, replier: int) -> Array:
        options, watch = self._options, self.shapley.watch
        route = Route(self.question(chances, replier), options, watch)
        if options.exact:
            return self.padded(route.solve().values) + rational(0)
        prover, methods = route.prepare()
        steps = methods[options.method].steps
        if steps is None or not isinstance(prover, Prover):
            return self.padded(route.solve().values)
        task = Task(route.equations, prover.qualitative, watch, lp_solver=options.lp_solver)
        [last] = deque(steps(task), maxlen=1)
        watch.raise_if_stopped()
        return self.padded(route.values_on_game(last.values))

    def padded(self, values: Array) -> Array:
        """The game's values, with 0 for the sink to which paying terminals lead."""
        return np.append(values, np.zeros(len(self.shapley.equations.given) - len(values), int))


def opponent(player: int) -> int:
    """MIN for MAX, and MAX for MIN."""
    return MAX + MIN - player


class _Products:
    """The exact weights of the mixed branches, computed only if doubles do not suffice."""

    def __init__(
        self,
        tables: Tables,
        layout: Array,
        chances: Array,
        fixed: list[Array],
        origin: Array,
    ) -> None:
        self._tables, self._layout, self._chances = tables, layout, chances
        self._fixed, self._origin = fixed, origin
        self._factors: dict[int, Fraction] = {}

    def __getitem__(self, index: int) -> Fraction:
        branch = self._origin[index]
        cell = int(np.searchsorted(self._tables.arena.branch_start, branch, "right")) - 1
        if cell not in self._factors:
            self._factors[cell] = self._factor(cell)
        return self._factors[cell] * fraction(self._tables.weight.given(branch))

    def _factor(self, cell: int) -> Fraction:
        branches = range(*self._tables.arena.branch_start[cell : cell + 2])
        factor = 1 / sum(map(fraction, map(self._tables.weight.given, branches)), Fraction(0))
        for entries in self._fixed:
            part = np.searchsorted(self._layout, entries[cell], "right") - 1
            mixture = self._chances[self._layout[part] : self._layout[part + 1]].tolist()
            factor *= Fraction(self._chances[entries[cell]]) / sum(map(Fraction, mixture))
        return factor
