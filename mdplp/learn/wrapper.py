"""A model as a Gymnasium environment. Importing this module imports Gymnasium."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Mapping
from numbers import Integral
from typing import Any

import gymnasium
import numpy as np

from mdplp.errors import ModelError
from mdplp.lazy import cached_property
from mdplp.learn import world
from mdplp.learn.world import GOES_ON, MISSED
from mdplp.mappings import Strategy
from mdplp.model.arena import NATURE, Array, lengths, rows_of
from mdplp.model.question import Question
from mdplp.model.tables import BY_POSITION, BY_SUCCESSOR, Tables

LARGEST_ACTION = 10_000


class GameEnv(gymnasium.Env):  # type: ignore[misc]
    """An observation is a vertex's position in `game.vertices`, and more reward is always better.

    Moves that are named by whole numbers keep them as actions; otherwise action i is the vertex's
    move number i. `info["action_mask"]` marks the actions that a vertex has, and any other stands
    for its first move. So every policy of an agent is a strategy of the game.
    """

    def __init__(self, question: Question, episode_steps: int) -> None:
        self.game, self.objective = question.game, question.objective
        self.episode_steps, self._question = episode_steps, question
        plain, aim = world.world_of(question), world.aim_of(question)
        # Missing the target pays infinity, for which stands more than any episode can sum to.
        penalty = 2 * episode_steps * (np.abs(plain.reward).max(initial=0) or 1)
        missing = np.where(plain.fate == MISSED, aim * penalty, 0.0)
        self._world = plain._replace(reward=plain.reward + missing[plain.successor])
        self._final = aim * world.final_rewards(question) + missing
        self._choice_start = self.game.tables.arena.choice_start
        self._actions = _actions_of(self.game.tables)
        self._action_count = int(self._actions.max(initial=0)) + 1
        self.observation_space = gymnasium.spaces.Discrete(len(self.game.vertices))
        self.action_space = gymnasium.spaces.Discrete(self._action_count)
        self._vertex: int | None = None
        self._age = 0

    def reset(
        self, *, seed: int | None = None, options: Any = None
    ) -> tuple[int, dict[str, Array]]:
        """Start at the game's start, or without one anywhere that a play goes on from."""
        super().reset(seed=seed)
        vertex, _ = world.reset.interpreted(self._world, self.np_random.random())
        self._vertex, self._age = int(vertex), 0
        return self._vertex, self._info(self._vertex)

    def step(self, action: Any) -> tuple[int, float, bool, bool, dict[str, Array]]:
        """Make a move. A play is `truncated` after `episode_steps` of them."""
        if self._vertex is None:
            raise gymnasium.error.ResetNeeded("call reset() before step(), and after an ending")
        vertex, choice = self._vertex, self._choice(self._vertex, action)
        if self._world.fate[vertex] == GOES_ON:
            vertex, reward, _ = world.step.interpreted(self._world, choice, self.np_random.random())
        else:
            reward = self._final[vertex]
        vertex, terminated = int(vertex), bool(self._world.fate[vertex] != GOES_ON)
        self._vertex, self._age = None if terminated else vertex, self._age + 1
        truncated = not terminated and self._age >= self.episode_steps
        return vertex, float(reward), terminated, truncated, self._info(vertex)

    def moves(self, observation: int) -> dict[int, Hashable]:
        """The game's move for each action that this observation has."""
        if self.game.tables.arena.owner[observation] == NATURE:
            return {}
        own = self._own_actions(observation).tolist()
        return dict(zip(own, self.game.tables.moves(observation), strict=True))

    def strategy(self, policy: Callable[[int], Any] | Mapping[int, Any] | Any) -> Strategy:
        """An agent's policy as a strategy for `evaluate`.

        The policy is a function, mapping or array that gives the action for an observation. It is
        asked only where there is a choice.
        """
        ask = policy if callable(policy) else policy.__getitem__
        offsets = np.zeros(len(self.game.vertices), np.uint32)
        deciding = (lengths(self._choice_start) > 1) & (self._world.fate == GOES_ON)
        for vertex in np.flatnonzero(deciding).tolist():
            try:
                action = ask(vertex)
            except LookupError as error:
                raise ModelError(f"the policy has no action for observation {vertex}") from error
            offsets[vertex] = self._choice(vertex, action) - int(self._choice_start[vertex])
        return Strategy(self.game.tables, offsets)

    @cached_property
    def initial_state_distrib(self) -> Array:
        """Each observation's chance of being the first."""
        return world.start_chances(self._question)

    @cached_property
    def P(self) -> dict[int, dict[int, list[tuple[float, int, float, bool]]]]:
        """The transition table, in the form of Gymnasium's toy-text environments."""
        return {
            vertex: {action: self._outcomes(vertex, action) for action in range(self._action_count)}
            for vertex in range(len(self.game.vertices))
        }

    def _outcomes(self, vertex: int, action: int) -> list[tuple[float, int, float, bool]]:
        branch_start, _, successor, reward, fate, *_ = self._world
        if fate[vertex] != GOES_ON:
            return [(1.0, vertex, float(self._final[vertex]), True)]
        choice = self._choice(vertex, action)
        own = slice(*branch_start[choice : choice + 2])
        columns = self.game.probability[own], successor[own], reward[own]
        ends = fate[successor[own]] != GOES_ON
        return list(zip(*(column.tolist() for column in (*columns, ends)), strict=True))

    def _own_actions(self, vertex: int) -> Array:
        return self._actions[self._choice_start[vertex] : self._choice_start[vertex + 1]]

    def _choice(self, vertex: int, action: Any) -> int:
        number = np.asarray(action)
        is_whole = number.size == 1 and number.dtype.kind in "iu"
        if not (is_whole and 0 <= number.item() < self._action_count):
            raise ModelError(
                f"actions are integers from 0 to {self._action_count - 1}, not {action!r:.60}"
            )
        own = self._own_actions(vertex).tolist()
        offset = own.index(number.item()) if number.item() in own else 0
        return int(self._choice_start[vertex]) + offset

    def _info(self, vertex: int) -> dict[str, Array]:
        mask, own = np.zeros(self._action_count, np.int8), self._own_actions(vertex)
        mask[own if len(own) else 0] = 1
        return {"action_mask": mask}


def _actions_of(tables: Tables) -> Array:
    """Each choice's action: its name if all players' moves have numbers, and else its position."""
    owner, choice_start = tables.arena[:2]
    vertex = rows_of(choice_start)
    position = np.arange(len(vertex)) - choice_start[vertex]
    if tables.actions is None:
        return position
    codes, names = tables.actions
    codes = np.where(owner[vertex] == NATURE, BY_POSITION, codes)
    numbers = [
        int(name) if isinstance(name, Integral) and 0 <= int(name) <= LARGEST_ACTION else -1
        for name in names
    ]
    actions = np.where(codes >= 0, np.array([*numbers, -1])[np.maximum(codes, -1)], position)
    pairs = vertex * np.int64(actions.max(initial=0) + 1) + actions
    are_distinct = len(np.unique(pairs)) == len(pairs)
    return actions if are_distinct and -1 not in actions and BY_SUCCESSOR not in codes else position
