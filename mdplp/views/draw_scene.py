"""What every kind of picture shows: a model, with the values and moves of a solution."""

from __future__ import annotations

import math
from collections.abc import Hashable, Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from fractions import Fraction
from typing import Any, TypeAlias

import numpy as np

from mdplp.errors import ModelError
from mdplp.mappings import Strategies
from mdplp.model.arena import Array, lengths
from mdplp.model.fixing import weights_of
from mdplp.model.game import Game
from mdplp.model.mixtures import cell_chances, chances_of
from mdplp.model.numbers import nearest_double
from mdplp.model.objectives import DEFAULT_REWARD, Parity
from mdplp.model.question import question_of
from mdplp.model.tables import Reward
from mdplp.solution import Solution
from mdplp.views.evaluation import evaluate

# A fraction with a longer numerator or denominator would crowd a picture.
LARGEST_TERM = 10**6

Chosen: TypeAlias = dict[int, list[Fraction]]


@dataclass(frozen=True, eq=False)
class Scene:
    """`owner` is MAX where the payoff is maximised. The play stops at `target` and `avoid`."""

    game: Game
    owner: Array
    target: Array
    avoid: Array
    reward: Reward
    values: Mapping[Hashable, Any] | None
    strategy: Mapping[Hashable, Any]
    digits: int
    is_parity: bool = False

    @property
    def terminal(self) -> Array:
        """The vertices with no move."""
        return lengths(self.game.tables.arena.choice_start) == 0

    def chosen(self, vertices: Iterable[int]) -> Chosen:
        """For those of these vertices at which the strategy moves, the chance of each move."""
        tables = self.game.tables
        names = {v: tables.names.vertices[v] for v in vertices}
        moves = {name: self.strategy[name] for name in names.values() if name in self.strategy}
        if self.game.is_simultaneous:
            given = chances_of(tables, moves)
            covered, chances = ~np.all(given.free, axis=1), cell_chances(tables, given)[0]
        else:
            covered, chances = weights_of(tables, moves)
        offsets = tables.arena.choice_start
        return {
            v: [Fraction(chance) for chance in chances[offsets[v] : offsets[v + 1]].tolist()]
            for v in names
            if covered[v] and not self.target[v] and not self.avoid[v]
        }

    def text(self, number: Any, form: str | None = None) -> str:
        """A short fraction as it is, and any other number rounded, but never to a bare 1."""
        if isinstance(number, Fraction) and is_short(number):
            return str(number)
        if (near := nearest_double(number)) in (math.inf, -math.inf):
            return ("∞" if number == near else "huge") if near > 0 else "-" + self.text(-number)
        rounded = format(near + 0.0, form or f".{self.digits}g")
        if form is None and 1 <= abs(near) < 1e9 and "e" in rounded:
            return f"{near:.0f}"
        return "≈" * (form is None and rounded == "1" and number != 1) + rounded


def is_short(number: Fraction) -> bool:
    """Whether a fraction fits in a picture."""
    return max(abs(number.numerator), number.denominator) <= LARGEST_TERM


def scene_of(game: Game, solution: Any, step: int | None, digits: int) -> Scene:
    """`solution` is None, a strategy, or anything with `values` and perhaps a `strategy`."""
    values, strategy = None, solution
    if solution is not None and not isinstance(solution, Mapping | Strategies):
        values, strategy = getattr(solution, "values", None), getattr(solution, "strategy", None)
        if not isinstance(values, Mapping):
            raise ModelError(
                f"expected a solution or a strategy, not {type(solution).__name__}; "
                "a file is written by mdplp.draw(...).save(path)"
            )
        if tuple(values) != tuple(game.vertices):
            raise ModelError(
                "the solution is of another model: their vertices differ. Use mdplp.draw(solution)"
            )
    elif isinstance(solution, dict):
        game.tables.names.mask(list(solution))
    nowhere = np.zeros(len(game.vertices), bool)
    reward = game.tables.rewards.get(DEFAULT_REWARD, Reward())
    roles = game.tables.arena.owner, nowhere, nowhere, reward
    is_parity = False
    # A model with no objective, or with one that does not fit, can be looked at all the same.
    with suppress(ModelError):
        question = question_of(game, getattr(solution, "objective", None), simultaneous=True)
        game = question.game
        roles = question.owner, question.target, question.avoid, question.reward
        is_parity = isinstance(question.objective, Parity)
    moves = _at_step(strategy, step)
    if step and isinstance(solution, Solution):
        values = _values_from(solution, step)
    return Scene(game, *roles, values, moves, digits, is_parity)


def _values_from(solution: Solution, step: int) -> Mapping[Hashable, Any]:
    """What the rest of the plan is worth, so that values and moves are of the same moment."""
    plan = [solution.strategy[later] for later in range(step, len(solution.strategy))]
    objective: Any = solution.objective
    exact = np.asarray(solution.values).dtype == object
    return evaluate(solution.game, replace(objective, horizon=len(plan)), plan, exact=exact).values


def _at_step(strategy: Any, step: int | None) -> Mapping[Hashable, Any]:
    if strategy is None or isinstance(strategy, Mapping):
        if step is not None:
            raise ModelError("step goes with the solution of an objective that has a horizon")
        return {} if strategy is None else strategy
    if step is None:
        return strategy[0] if strategy else {}
    if step not in range(len(strategy)):
        raise ModelError(f"step must be from 0 and below the horizon {len(strategy)}, not {step!r}")
    return strategy[step]
