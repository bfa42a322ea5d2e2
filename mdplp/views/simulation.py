"""`simulate`: one random play under a strategy."""

from __future__ import annotations

from bisect import bisect
from collections.abc import Hashable
from functools import cache
from itertools import accumulate
from numbers import Integral
from typing import Any, NamedTuple

import numpy as np

from mdplp.errors import ModelError
from mdplp.io.graphs import as_game
from mdplp.model.arena import NATURE
from mdplp.model.fixing import is_plan, weights_of
from mdplp.model.game import Game
from mdplp.model.mixtures import as_doubles, cell_chances, chances_of
from mdplp.model.names import listing
from mdplp.model.numbers import fraction
from mdplp.model.objectives import DEFAULT_REWARD
from mdplp.model.tables import Reward
from mdplp.views.table import Steps

STEP_LIMIT = 10**8


class Move(NamedTuple):
    """One step of a play. `move` is None where no player chose, and `successor` at a terminal.

    >>> import mdplp
    >>> simulate(mdplp.gallery.forest(), {2: "cut"}, start=2, steps=1)[0]
    Move(vertex=2, move='cut', reward=2.0, successor=0)
    """

    vertex: Hashable
    move: Hashable | None
    reward: float
    successor: Hashable | None


class Play(Steps[Move]):
    """A sequence of `Move`s. `vertices` has those that were visited, from the start on.

    >>> import mdplp
    >>> play = simulate(mdplp.gallery.forest(), ["cut"] * 3, start=2, steps=2)
    >>> play.vertices, play.rewards
    ([2, 0, 0], [2.0, 0.0])
    """

    def __init__(self, vertices: list[Hashable], steps: list[Move]) -> None:
        self.vertices, self._steps = vertices, steps

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Play) and vars(self) == vars(other)

    @property
    def rewards(self) -> list[float]:
        """What each step paid."""
        return [step.reward for step in self]

    def total(self, discount: float = 1.0) -> float:
        """The sum of the rewards, discounted."""
        if not 0 <= (factor := fraction(discount)) <= 1:
            raise ModelError(f"the discount must be from 0 to 1, such as 0.9, not {discount}")
        return float(np.dot(self.rewards, float(factor) ** np.arange(len(self))))

    def header(self) -> list[str]:
        """The step's number, and the fields of a `Move`."""
        return ["step", *Move._fields]

    def row(self, index: int) -> list[Any]:
        """The cells of one step."""
        vertex, move, reward, successor = self[index]
        move, successor = (None if name is None else str(name) for name in (move, successor))
        return [index, str(vertex), move, reward, successor]


def simulate(
    game: Game | Any,
    strategy: Any = None,
    *,
    steps: int = 100,
    seed: Any = None,
    start: Hashable | None = None,
    reward: str | None = None,
) -> Play:
    """Play from `start`, by default the game's, for that many steps or until a terminal.

    The strategy is as for `evaluate`, and must cover each vertex that is met and has a choice. A
    terminal's own reward is one last step. The same `seed` gives the same play.

    >>> import mdplp
    >>> game = mdplp.gallery.forest()
    >>> play = simulate(game, {0: "wait", 1: "cut"}, steps=4, seed=0)
    >>> play.vertices, play.total()
    ([0, 1, 0, 0, 0], 1.0)
    """
    game = as_game(game)
    try:
        rng = np.random.default_rng(seed)
    except (TypeError, ValueError):
        raise ModelError(f"the seed must be a whole number from 0, not {seed!r:.60}") from None
    start = game.start if start is None else start
    if start is None and (chances := game.start_distribution):
        weights = np.array([float(chance) for chance in chances.values()])
        start = list(chances)[rng.choice(len(weights), p=weights / weights.sum())]
    if start is None:
        raise ModelError("the model has no start vertex; pass start=")
    if not isinstance(steps, Integral) or not 0 <= steps <= STEP_LIMIT:
        raise ModelError(f"steps must be a whole number up to {STEP_LIMIT:,}, not {steps!r}")
    rewards, names = game.tables.rewards, game.tables.names
    if reward is not None and reward not in rewards:
        raise ModelError(f"the model has no {reward!r}; it has: {listing(rewards) or 'no rewards'}")
    paid = rewards.get(reward or getattr(game.objective, "reward", DEFAULT_REWARD), Reward())
    plan = strategy if is_plan(strategy) else [{} if strategy is None else strategy]
    dice = cache(lambda step: _dice(game, plan[step], paid))
    steps = min(steps, len(plan)) if plan is strategy else steps
    vertex = names.position(start)
    visited, moves = [names.vertices[vertex]], []
    for step in range(steps):
        if step % 1024 == 0:
            draws = rng.random(1024).tolist()
        thresholds, outcomes = dice(step if plan is strategy else 0)(vertex)
        if not outcomes:
            if paid.vertex is not None and (last := float(paid.vertex.floats[vertex])):
                moves.append(Move(visited[-1], None, last, None))
            break
        vertex, move = outcomes[bisect(thresholds, draws[step % 1024])]
        visited.append(move.successor)
        moves.append(move)
    return Play(visited, moves)


def _dice(game: Game, strategy: Any, paid: Reward) -> Any:
    """A function from a vertex to its outcomes, and the cumulative chances that separate them."""
    tables = game.tables
    owner, choice_start, branch_start, successor = tables.arena
    if game.is_simultaneous:
        chances, undecided = cell_chances(tables, chances_of(tables, strategy))
        covered, chances = ~np.any(undecided, axis=1), as_doubles(chances)
    else:
        covered, chances = weights_of(tables, strategy)

    @cache
    def at(vertex: int) -> tuple[list[float], list[tuple[int, Move]]]:
        name, moves = tables.names.vertices[vertex], tables.moves(vertex)
        if len(moves) > 1 and not covered[vertex]:
            whose = " of both players" * game.is_simultaneous
            raise ModelError(
                f"the strategy has no move{whose} for {name!r}; pass one that has, such as "
                "mdplp.solve(game).strategy"
            )
        weights, outcomes = [], []
        for choice, move in enumerate(moves, int(choice_start[vertex])):
            for branch in range(*branch_start[choice : choice + 2]) if chances[choice] else ():
                parts = zip(paid, (vertex, choice, branch), strict=True)
                reward = float(sum(part.floats[index] for part, index in parts if part is not None))
                to, shown = int(successor[branch]), None if owner[vertex] == NATURE else move
                weights.append(float(chances[choice]) * float(game.probability[branch]))
                outcomes.append((to, Move(name, shown, reward, tables.names.vertices[to])))
        return list(accumulate(weights[:-1])), outcomes

    return at
