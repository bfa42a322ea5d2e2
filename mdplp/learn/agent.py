"""What a learner keeps: its tables, and the settings under which it practises."""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np

from mdplp.model.arena import Array

Q_LEARNING, POLICY_GRADIENT, ACTOR_CRITIC = range(3)

# The entries of `Agent.counters` and of `Agent.gauges`.
STATE, AGE, STEPS, EPISODES, HAS_ENDED, PAYMENTS = range(6)
CENTRE, PAID = range(2)

BETWEEN_PLAYS = VARIES = -1
# The score of a move that was seen to miss a target that must be reached.
BANNED = -math.inf


class Agent(NamedTuple):
    """The tables. A choice's `score` is its Q-value or its preference, and more is better."""

    choice_start: Array
    score: Array
    tries: Array
    chance: Array
    gradient: Array
    # What a choice has always led to and paid. The successor is VARIES once that has changed.
    sure_successor: Array
    sure_reward: Array
    spread: Array
    value: Array
    visits: Array
    # The play so far, which REINFORCE keeps.
    states: Array
    choices: Array
    returns: Array
    counters: Array
    gauges: Array


class Settings(NamedTuple):
    """What holds for a stretch of steps. A rate of 0 stands for one that falls with the visits."""

    rule: int
    episode_steps: int
    discount: float
    centred: bool
    toll: float
    exploration: float
    value_rate: float
    value_patience: float
    policy_rate: float
    policy_pace: float
    entropy: float
    curiosity: float


def new_agent(choice_start: Array, memory: int) -> Agent:
    """An agent that knows nothing, and can remember so many steps of a play."""
    choices, states = int(choice_start[-1]), len(choice_start) - 1
    counters = np.zeros(6, np.int64)
    counters[STATE] = BETWEEN_PLAYS
    return Agent(
        choice_start=choice_start.astype(np.int64),
        score=np.zeros(choices),
        tries=np.zeros(choices),
        chance=np.zeros(choices),
        gradient=np.zeros(choices),
        sure_successor=np.zeros(choices, np.int64),
        sure_reward=np.zeros(choices),
        spread=np.zeros(choices),
        value=np.zeros(states),
        visits=np.zeros(states),
        states=np.zeros(memory, np.int64),
        choices=np.zeros(memory, np.int64),
        returns=np.zeros(memory),
        counters=counters,
        gauges=np.zeros(2),
    )
