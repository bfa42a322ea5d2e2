"""Where steps come from: a model that is sampled, or a Gymnasium environment that is played."""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np

from mdplp.errors import ModelError
from mdplp.io.environments import from_gymnasium, made, vertex_of
from mdplp.io.graphs import as_game
from mdplp.learn.agent import (
    Agent,
    Settings,
)
from mdplp.learn.rules import practise, practise_in_python
from mdplp.learn.world import (
    GOES_ON,
    TRUNCATED,
    aim_of,
    ending_of,
    fates_of,
    final_rewards,
    world_of,
)
from mdplp.model.arena import MAX, NATURE, Arena, Array, rows_of
from mdplp.model.game import Game
from mdplp.model.names import Names
from mdplp.model.numbers import Numbers
from mdplp.model.objectives import DEFAULT_REWARD, Objective, Reach
from mdplp.model.question import question_of
from mdplp.model.tables import Actions, Reward, Tables

PAIR_LIMIT = 10**8


class Source:
    """A model. `unknown` says why the question's game is only an outline of states and moves."""

    unknown: str | None = None
    step_limit = 0

    def __init__(self, game: Game, objective: Objective | None) -> None:
        self.question = question_of(game, objective)
        self.aim = aim_of(self.question)

    def begin(
        self, agent: Agent, rng: np.random.Generator
    ) -> tuple[Agent, Callable[[Settings, Array], None]]:
        """The agent in the form that suits this source, and what lets it practise."""
        world = world_of(self.question)
        return agent, lambda settings, draws: practise(world, agent, settings, draws)

    def tables_met(self) -> Tables:
        """The states and moves in which the results are told."""
        return self.question.game.tables


class Environment(Source):
    """An environment. Its table, if it has one, names the vertices and grades the results."""

    def __init__(self, env: Any, objective: Objective | None) -> None:
        self._env = env
        self._states, actions = _numbers(env, "observation"), _numbers(env, "action")
        try:
            game = from_gymnasium(env)
            if any(game.tables.names.find(state) is None for state in self._states):
                raise ModelError("the states of its table P are not its observations")
        except ModelError as error:
            game, self.unknown = _outline(self._states, actions), str(error)
        super().__init__(game, objective)
        self.step_limit = getattr(getattr(env, "spec", None), "max_episode_steps", None) or 0
        self._seed: int | None = None
        self._arrivals: dict[tuple[Any, bool], tuple[int, float, int]] = {}
        self._fate, self._final = fates_of(self.question), final_rewards(self.question)
        self._paid = 0 if isinstance(self.question.objective, Reach) else self.aim
        self._actions: dict[int, Any] = {}
        self._vertex = rows_of(self.question.game.tables.arena.choice_start)

    def begin(
        self, agent: Agent, rng: np.random.Generator
    ) -> tuple[Agent, Callable[[Settings, Array], None]]:
        """Python steps an environment, and reads lists faster than arrays."""
        self._seed = int(rng.integers(2**31))
        listed, loop = Agent(*(table.tolist() for table in agent)), practise_in_python(Environment)
        return listed, lambda settings, draws: loop(self, listed, settings, draws.tolist())

    def tables_met(self) -> Tables:
        """Without a model, a state that was only ever met as an ending has no move."""
        tables = self.question.game.tables
        if self.unknown is None:
            return tables
        owner = tables.arena.owner.copy()
        for (observation, terminated), (vertex, *_) in self._arrivals.items():
            if terminated and (observation, False) not in self._arrivals:
                owner[vertex] = NATURE
        return replace(tables, arena=tables.arena._replace(owner=owner))

    def reset(self, _: float) -> tuple[int, int]:
        """Start an episode. Only the first is seeded, as Gymnasium asks."""
        observation, _info = self._env.reset(seed=self._seed)
        self._seed = None
        vertex, _final, fate = self._arrival(observation, False)
        return vertex, fate

    def step(self, choice: int, _: float) -> tuple[int, float, int]:
        """Nothing follows `terminated`; after `truncated` the play would have gone on."""
        if choice not in self._actions:
            tables, vertex = self.question.game.tables, self._vertex[choice]
            self._actions[choice] = tables.moves(vertex)[choice - tables.arena.choice_start[vertex]]
        result = self._env.step(self._actions[choice])
        if len(result) != 5:
            raise ModelError(
                "step must return (observation, reward, terminated, truncated, info), as in "
                "Gymnasium; the old Gym's four values do not tell an ending from a time limit"
            )
        observation, reward, terminated, truncated, _info = result
        if not math.isfinite(reward):
            raise ModelError(f"the environment paid {reward}; rewards must be finite")
        vertex, final, fate = self._arrival(observation, bool(terminated))
        paid = self._paid * float(reward) + final
        return vertex, paid, TRUNCATED if truncated and fate == GOES_ON else fate

    def _arrival(self, observation: Any, terminated: bool) -> tuple[int, float, int]:
        key = int(observation), terminated
        if key not in self._arrivals:
            if key[0] not in self._states:
                raise ModelError(f"the observation {observation!r} is outside its space")
            vertex = vertex_of(self.question.game, *key)
            fate = int(self._fate[vertex]) or (ending_of(self.question) if terminated else GOES_ON)
            self._arrivals[key] = vertex, self.aim * float(self._final[vertex]), fate
        return self._arrivals[key]


def source_of(source: Any, objective: Objective | None) -> Source:
    """A game, a graph, an environment or an environment's id."""
    if isinstance(source, str) or hasattr(source, "action_space"):
        return Environment(made(source), objective)
    return Source(as_game(source), objective)


def _numbers(env: Any, kind: str) -> range:
    space: Any = getattr(env, f"{kind}_space", None)
    if getattr(space, "shape", None) != () or not hasattr(space, "n"):
        raise ModelError(
            f"a table needs a Discrete {kind} space, and this environment has {space!r:.80}. "
            f"Number the {kind}s with a wrapper, such as gymnasium.wrappers.Transform{kind.title()}"
        )
    first = int(getattr(space, "start", 0))
    return range(first, first + int(space.n))


def _outline(states: range, actions: range) -> Game:
    """A game with these states and moves, in which nothing happens."""
    pairs = len(states) * len(actions)
    if pairs > PAIR_LIMIT:
        raise ModelError(f"a table holds up to {PAIR_LIMIT:,} state-action pairs, not {pairs:,}")
    state, action = np.divmod(np.arange(pairs), len(actions))
    choice_start = np.arange(0, pairs + 1, len(actions))
    return Game(
        Tables(
            Names(states),
            Arena(np.full(len(states), MAX), choice_start, np.arange(pairs + 1), state),
            Numbers(np.ones(pairs)),
            Actions(action.astype(np.int32), actions),
            {DEFAULT_REWARD: Reward(choice=Numbers(np.zeros(pairs)))},
        )
    )
