"""A question as an agent meets it: where a play starts, and what one sampled step brings."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np

from mdplp.errors import ModelError
from mdplp.kernels import inline
from mdplp.model.arena import INDEX, MAX, MIN, Array, lengths, rows_of
from mdplp.model.objectives import MeanPayoff, Reach, RewardToReach
from mdplp.model.question import Question, with_equations

# What becomes of a play at a vertex. It has `MISSED` a target that it had to reach.
GOES_ON, TRUNCATED, TERMINATED, MISSED = range(4)


class World(NamedTuple):
    """Rewards are signed so that more is better, and include what an ending pays.

    `threshold` and `start_threshold` are cumulative chances, within a choice and over `starts`.
    """

    branch_start: Array
    threshold: Array
    successor: Array
    reward: Array
    fate: Array
    starts: Array
    start_threshold: Array


def aim_of(question: Question) -> int:
    """1 if the one player maximises, and -1 if it minimises. Refuses what no agent can learn."""
    with_equations(question, "rewards to learn from")
    if question.horizon is not None:
        raise ModelError(
            "with a horizon the best move depends on the time, and an agent learns one move for "
            "each state. Leave the horizon out, or make the time part of the state"
        )
    choice_start = question.game.tables.arena.choice_start
    deciding = question.owner[(lengths(choice_start) > 1) & (fates_of(question) == GOES_ON)]
    if MAX in deciding and MIN in deciding:
        raise ModelError(
            "both players have choices, and an agent learns alone. game.fix(strategy) fixes one "
            "player's moves, and leaves an MDP for the other"
        )
    return -1 if MIN in deciding or (MAX not in deciding and question.objective.minimize) else 1


def fates_of(question: Question) -> Array:
    """For each vertex, what becomes of a play that gets there."""
    fate = np.where(question.terminal | question.avoid, ending_of(question), GOES_ON)
    return np.where(question.target, TERMINATED, fate).astype(np.uint8)


def ending_of(question: Question) -> int:
    """The fate of a play that ends outside the target."""
    return MISSED if isinstance(question.objective, RewardToReach) else TERMINATED


def final_rewards(question: Question) -> Array:
    """What each vertex pays to a play that ends there."""
    if isinstance(question.objective, Reach):
        return question.target.astype(float)
    if question.reward.vertex is None or isinstance(question.objective, MeanPayoff | RewardToReach):
        return np.zeros(len(question.owner))
    return np.where(question.terminal & ~question.target, question.reward.vertex.floats, 0.0)


def start_chances(question: Question) -> Array:
    """Without a start, each vertex from which a play goes on is as likely as the next."""
    game = question.game
    stated = game.start_distribution if game.start is None else {game.start: 1}
    chances = np.zeros(len(question.owner))
    if stated:
        chances[[game.tables.names.position(name) for name in stated]] = list(stated.values())
    else:
        going_on = fates_of(question) == GOES_ON
        chances[:] = going_on if going_on.any() else 1
    return chances / chances.sum()


def world_of(question: Question) -> World:
    """The arrays from which steps are sampled."""
    _, choice_start, branch_start, successor = question.game.tables.arena
    choice = rows_of(branch_start)
    reward = float(question.discount) * final_rewards(question)[successor]
    places: tuple[Any, ...] = rows_of(choice_start)[choice], choice, slice(None)
    for part, place in zip(question.reward, places, strict=True):
        if part is not None:
            reward += part.floats[place]
    # Each choice's chances sum to 1, so taking that off keeps the running sum small and precise.
    increments = question.game.probability.copy()
    increments[branch_start[1:-1]] -= 1
    chances = start_chances(question)
    starts = np.flatnonzero(chances).astype(INDEX)
    return World(
        np.array(branch_start),
        np.cumsum(increments),
        np.array(successor),
        aim_of(question) * reward + 0.0,
        fates_of(question),
        starts,
        np.cumsum(chances[starts]),
    )


@inline
def drawn(thresholds: Array, first: int, count: int, draw: float) -> int:
    """The entry, of `count` from `first` on, into whose share of the unit interval a draw falls."""
    while count > 1:
        half = count >> 1
        first += half * (draw >= thresholds[first + half - 1])
        count -= half
    return first


@inline
def reset(world: World, draw: float) -> tuple[int, int]:
    """The first vertex of a play, and its fate."""
    vertex = world.starts[drawn(world.start_threshold, 0, len(world.starts), draw)]
    return vertex, world.fate[vertex]


@inline
def step(world: World, choice: int, draw: float) -> tuple[int, float, int]:
    """Where a choice leads this time, what it pays, and the play's fate."""
    first: int = np.int64(world.branch_start[choice])  # type: ignore[assignment]
    branch = drawn(world.threshold, first, world.branch_start[choice + 1] - first, draw)
    successor = world.successor[branch]
    return successor, world.reward[branch], world.fate[successor]
