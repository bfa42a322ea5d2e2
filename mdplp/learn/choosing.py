"""How an agent picks a move from its scores."""

from __future__ import annotations

import math

from mdplp.kernels import inline
from mdplp.learn.agent import (
    BANNED,
    POLICY_GRADIENT,
    Q_LEARNING,
    Agent,
    Settings,
)


@inline
def choose(agent: Agent, settings: Settings, state: int, draw: float) -> int:
    """Sample a move: any with the chance `exploration`, and else by the learner's policy."""
    first, last = agent.choice_start[state], agent.choice_start[state + 1]
    exploration = 0.0 if settings.rule == POLICY_GRADIENT else settings.exploration
    if settings.rule != Q_LEARNING:
        softmax(agent, state)
    if draw < exploration:
        choice = first + min(int(draw / exploration * (last - first)), last - first - 1)
        if agent.score[choice] != BANNED:
            return choice
    if settings.rule == Q_LEARNING:
        return greedy(agent, first, last)
    draw = (draw - exploration) / (1 - exploration) if draw >= exploration else draw / exploration
    chosen = first
    for choice in range(first, last):
        if draw >= 0 and agent.chance[choice] > 0:
            chosen = choice
        draw -= agent.chance[choice]
    return chosen


@inline
def greedy(agent: Agent, first: int, last: int) -> int:
    """The best-scored choice; of equal ones the least tried, so that they take turns."""
    chosen, best = first, agent.score[first]
    for choice in range(first + 1, last):
        score = agent.score[choice]
        if score > best or (score == best and agent.tries[choice] < agent.tries[chosen]):
            chosen, best = choice, score
    return chosen


@inline
def softmax(agent: Agent, state: int) -> None:
    """Set the chances of a state's moves from their preferences."""
    first, last = agent.choice_start[state], agent.choice_start[state + 1]
    best, total = best_score(agent, state), 0.0
    for choice in range(first, last):
        agent.chance[choice] = math.exp(agent.score[choice] - best)
        total += agent.chance[choice]
    for choice in range(first, last):
        agent.chance[choice] /= total


@inline
def best_score(agent: Agent, state: int) -> float:
    """The largest score of a state's moves."""
    best = BANNED
    for choice in range(agent.choice_start[state], agent.choice_start[state + 1]):
        best = max(best, agent.score[choice])
    return best
