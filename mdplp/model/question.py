"""A game with an objective, checked against each other and resolved into arrays."""

from __future__ import annotations

from collections.abc import MappingView
from dataclasses import dataclass, replace
from fractions import Fraction
from typing import Any

import numpy as np

from mdplp.errors import ModelError, NotApplicable
from mdplp.model.arena import MAX, MIN, NATURE, Array, lengths
from mdplp.model.game import Game
from mdplp.model.mixtures import refuse_simultaneous
from mdplp.model.names import VertexSet, listing, suggestion
from mdplp.model.numbers import fraction
from mdplp.model.objectives import (
    DEFAULT_REWARD,
    VERTEX_SETS,
    Discounted,
    MeanPayoff,
    Objective,
    Parity,
    Reach,
    RewardObjective,
    RewardToReach,
    TotalReward,
)
from mdplp.model.packing import Compact
from mdplp.model.parity import check_parity_game
from mdplp.model.tables import Reward
from mdplp.model.validation import without_unavailable

SWAPPED = np.array([NATURE, MIN, MAX], np.uint8)
OBJECTIVES = Reach, Discounted, TotalReward, RewardToReach, MeanPayoff, Parity


@dataclass(frozen=True, eq=False)
class Question(Compact):
    """`owner` is MAX where the payoff is maximised, whoever plays there.

    The play stops at `target` and at `avoid`; a `TotalReward`'s `until` is its target.
    """

    game: Game
    objective: Objective
    owner: Array
    terminal: Array
    target: Array
    avoid: Array
    reward: Reward
    discount: Fraction
    horizon: int | None

    def __getstate__(self) -> dict[str, Any]:
        """A lambda or a dictionary's keys cannot be pickled, so they go as the set they picked."""
        picked: dict[str, Any] = {}
        for name in VERTEX_SETS:
            selection, names = getattr(self.objective, name, ()), self.game.tables.names
            if callable(selection) or isinstance(selection, MappingView):
                mask = self.avoid if name == "avoid" else self.target
                picked[name] = VertexSet(names, mask.copy())
        return super().__getstate__() | {"objective": replace(self.objective, **picked)}


def question_of(game: Game, objective: Objective | None, simultaneous: bool = False) -> Question:
    """Check that the objective, by default the game's own, fits the game.

    Only a caller who knows about `simultaneous` moves gets a question that has them.
    """
    if not simultaneous:
        refuse_simultaneous(game.tables, "this function")
    objective = game.objective if objective is None else objective
    if not isinstance(objective, OBJECTIVES):
        raise ModelError(
            f"{_no_objective(objective)}; pass one such as mdplp.Reach('win') or "
            "mdplp.Discounted(0.9)"
        )
    if game.is_simultaneous and not isinstance(objective, Discounted | Reach | TotalReward):
        raise NotApplicable(
            f"{type(objective).__name__} is not solved for simultaneous moves; use Discounted, "
            "Reach or TotalReward"
        )
    _check_steps(game, objective)
    if isinstance(objective, Parity):
        check_parity_game(game.tables)
    reward = Reward()
    if isinstance(objective, RewardObjective):
        game = _playing_for(game, objective.reward)
        reward = game.tables.rewards[objective.reward]
    owner, choice_start = game.tables.arena[:2]
    terminal = lengths(choice_start) == 0
    if objective.minimize:
        if only_player_minimises(game):
            raise ModelError(
                "this model's only player is 'min', who minimises already: minimize=True would "
                "turn that round. Leave it out, or pass minimize=False"
            )
        owner = SWAPPED[owner]
    target = _vertex_set(game, getattr(objective, "target", getattr(objective, "until", ())))
    if isinstance(objective, TotalReward) and reward.vertex is not None:
        unpaid = target & terminal & (reward.vertex.floats != 0)
        if unpaid.any():
            raise ModelError(
                f"{game.tables.describe_vertex(int(unpaid.argmax()))} is terminal and has a "
                "reward, which it would not pay as part of until. Leave it out: a play ends there "
                "anyway"
            )
    avoid = _vertex_set(game, getattr(objective, "avoid", ())) & ~target
    discount = fraction(objective.discount) if isinstance(objective, Discounted) else Fraction(1)
    horizon = getattr(objective, "horizon", None)
    return Question(game, objective, owner, terminal, target, avoid, reward, discount, horizon)


def _no_objective(given: object) -> str:
    if given is None:
        return "the model states no objective"
    if isinstance(given, type):
        return f"{given.__name__} is a class, and needs brackets to make an objective"
    return f"the argument after the model is its objective, but got {given!r:.60}"


def with_equations(question: Question, view: str) -> Question:
    """The question, for a view that is made of Bellman equations, if it has them."""
    if isinstance(question.objective, Parity):
        raise NotApplicable(
            f"a parity game has no Bellman equations, and so no {view}. Use solve, or turn it into "
            "another game with mdplp.reductions"
        )
    return question


def only_player_minimises(game: Game) -> bool:
    """Whether "min" has moves and "max" has none."""
    owner, choice_start = game.tables.arena[:2]
    players = owner[lengths(choice_start) > 0]
    return MIN in players and MAX not in players


def _vertex_set(game: Game, selection: object) -> Array:
    names = game.tables.names
    if names.find(selection) is None:
        if isinstance(selection, tuple) and not selection:
            return np.zeros(len(names), bool)
        if isinstance(selection, str) and selection in game.labels:
            raise ModelError(
                f"{selection!r} is a label and not a vertex: write game.labels[{selection!r}]"
            )
    return np.array(names.mask(selection))


def _playing_for(game: Game, name: str) -> Game:
    """Infinite numbers in a further reward structure count only when it is the one played for."""
    rewards = game.tables.rewards
    if name not in rewards:
        known = f"its reward structures are {listing(rewards)}"
        known = known if rewards else "it has no rewards. Give it some, or use Reach"
        raise ModelError(f"the model has no {name!r}; {known}{suggestion(name, rewards)}")
    tables = game.tables if name == DEFAULT_REWARD else without_unavailable(game.tables, name)
    if tables is game.tables:
        return game
    return game.with_tables(replace(tables, rewards={name: tables.rewards[name]}))


def _check_steps(game: Game, objective: Objective) -> None:
    counts_steps = isinstance(objective, Discounted | MeanPayoff)
    if game.steps_are_ambiguous and (
        counts_steps or getattr(objective, "horizon", None) is not None
    ):
        raise ModelError(
            "every move of this graph has an action and leads to a nature node, so it is unclear "
            "whether the chance half of an action takes a step of its own. Give the nature nodes "
            "instant=True (one step per action, as in an MDP) or instant=False (one per node)"
        )
