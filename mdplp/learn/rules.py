"""The three update rules, and the one loop that feeds them steps.

An agent knows which moves each state has, and meets the rest through `reset` and `step` alone.
With the error d = r + discount * V(s') - V(s) of a step, and the return G from a state on:

    Q-learning     Q(s, a) += rate * (r + discount * max Q(s', .) - Q(s, a))
    REINFORCE      preference(s, .) += rate * (G - V(s)) * grad log pi(a | s);  V(s) moves to G
    actor-critic   preference(s, a) += rate * d;  V(s) += rate * d

The policy pi is the softmax of the preferences. Their steps are divided by the move's typical
error, so nothing depends on the unit of the rewards. Until a play is seen to end, rewards are
centred on an estimate of their mean: that shifts all values alike, and spares the tables the slow
climb to mean / (1 - discount).

REINFORCE explores only by its own policy, so it gets two aids that fade: the gradient of the
policy's entropy, and a bonus on rarely tried moves.
"""

from __future__ import annotations

import math
from typing import Any

from mdplp.kernels import inline, kernel
from mdplp.learn.agent import (
    ACTOR_CRITIC,
    AGE,
    BANNED,
    BETWEEN_PLAYS,
    CENTRE,
    EPISODES,
    HAS_ENDED,
    PAID,
    PAYMENTS,
    Q_LEARNING,
    STATE,
    STEPS,
    VARIES,
    Agent,
    Settings,
)
from mdplp.learn.choosing import best_score, choose
from mdplp.learn.world import GOES_ON, MISSED, TERMINATED, World, reset, step
from mdplp.model.arena import Array

# How far the actor's preferences may fall behind the best, so that they can still come back.
ACTOR_RANGE = 9.0


@kernel
def practise(world: World, agent: Agent, settings: Settings, draws: Array) -> None:
    """Take one step for each three draws, and learn from it."""
    counters, gauges = agent.counters, agent.gauges
    state, age = counters[STATE], counters[AGE]
    for turn in range(0, len(draws), 3):
        counters[STEPS] += 1
        if state == BETWEEN_PLAYS:
            state, fate = reset(world, draws[turn])
            counters[EPISODES] += 1
            age = 0
            if fate != GOES_ON or is_lost(agent, state):
                state = BETWEEN_PLAYS
                continue
        choice = choose(agent, settings, state, draws[turn + 1])
        successor, reward, fate = step(world, choice, draws[turn + 2])
        note_outcome(agent, choice, successor, reward)
        if settings.toll and (fate == MISSED or (fate != TERMINATED and is_lost(agent, successor))):
            agent.score[choice] = BANNED
            state = BETWEEN_PLAYS
            continue
        if settings.toll or settings.curiosity:
            reward = shaped(agent, settings, choice, reward)
        if fate == TERMINATED:
            counters[HAS_ENDED], gauges[CENTRE], later = 1, 0.0, 0.0
        elif settings.rule == Q_LEARNING:
            later = best_score(agent, successor)
        else:
            later = agent.value[successor]
        reward -= gauges[CENTRE]
        goal = reward + settings.discount * later
        is_over = fate != GOES_ON or age + 1 == settings.episode_steps
        if age % 8 == 7 and successor == state and not settings.toll:
            is_over = is_over or seems_absorbing(agent, state)
        if settings.rule == Q_LEARNING:
            error = update_q(agent, settings, choice, goal)
        elif settings.rule == ACTOR_CRITIC:
            error = update_actor_and_critic(agent, settings, state, choice, goal)
        else:
            error = goal - agent.value[state]
            agent.states[age], agent.choices[age], agent.returns[age] = state, choice, reward
            if is_over:
                reinforce(agent, settings, age + 1, later)
        if settings.centred and not counters[HAS_ENDED]:
            gauges[CENTRE] += error * (5 / (counters[STEPS] + 100))
        state, age = BETWEEN_PLAYS if is_over else successor, age + 1
    counters[STATE], counters[AGE] = state, age


@inline
def update_q(agent: Agent, settings: Settings, choice: int, goal: float) -> float:
    """Q-learning. Returns the error."""
    error = goal - agent.score[choice]
    agent.score[choice] += value_step(settings, doubts(agent, choice, agent.tries[choice])) * error
    return error


@inline
def update_actor_and_critic(
    agent: Agent, settings: Settings, state: int, choice: int, goal: float
) -> float:
    """One-step actor-critic. Returns the error, weighted as the critic weighs it.

    The weight undoes the exploration, so that the critic judges the actor's own policy.
    """
    error, chance = goal - agent.value[state], agent.chance[choice]
    explored = settings.exploration / (agent.choice_start[state + 1] - agent.choice_start[state])
    weight = chance / ((1 - settings.exploration) * chance + explored)
    visits = agent.visits[state]
    rate = value_step(settings, doubts(agent, choice, visits) if chance > 0.9 else visits)
    agent.value[state] += min(1.0, weight * rate) * error
    advantage = standardised(agent, state, choice, error)
    agent.score[choice] += policy_step(settings, agent.tries[choice]) * advantage
    confine(agent, state, ACTOR_RANGE)
    return weight * error


@inline
def reinforce(agent: Agent, settings: Settings, length: int, later: float) -> None:
    """REINFORCE on a whole play. If it was cut short, `later` is the baseline for the rest.

    Policy and baseline stay as they were until all gradients are summed: a baseline that had seen
    a later part of the same return would bias them.
    """
    for age in range(length - 1, -1, -1):
        state, choice = agent.states[age], agent.choices[age]
        later = agent.returns[age] = agent.returns[age] + settings.discount * later
        advantage = standardised(agent, state, choice, later - agent.value[state])
        agent.gradient[choice] += advantage
        for other in range(agent.choice_start[state], agent.choice_start[state + 1]):
            agent.gradient[other] -= advantage * agent.chance[other]
        add_entropy_gradient(agent, state, settings.entropy)
    width = -math.log(max(settings.exploration, 1e-300))
    for age in range(length):
        state = agent.states[age]
        rate = value_step(settings, agent.visits[state] - 1)
        agent.value[state] += rate * (agent.returns[age] - agent.value[state])
        for other in range(agent.choice_start[state], agent.choice_start[state + 1]):
            agent.score[other] += policy_step(settings, agent.tries[other]) * agent.gradient[other]
            agent.gradient[other] = 0.0
        confine(agent, state, width)


@inline
def add_entropy_gradient(agent: Agent, state: int, weight: float) -> None:
    """Pull a state's chances together, so that an early favourite must keep earning its lead."""
    first, last, mean = agent.choice_start[state], agent.choice_start[state + 1], 0.0
    for choice in range(first, last):
        if agent.score[choice] != BANNED:
            mean += agent.chance[choice] * agent.score[choice]
    for choice in range(first, last):
        if agent.score[choice] != BANNED:
            agent.gradient[choice] -= weight * agent.chance[choice] * (agent.score[choice] - mean)


@inline
def note_outcome(agent: Agent, choice: int, successor: int, reward: float) -> None:
    """Count a try, and see whether it went as all before it."""
    if not agent.tries[choice]:
        agent.sure_successor[choice], agent.sure_reward[choice] = successor, reward
    elif (agent.sure_successor[choice] != successor) | (agent.sure_reward[choice] != reward):
        agent.sure_successor[choice] = VARIES
    agent.tries[choice] += 1


@inline
def doubts(agent: Agent, choice: int, updates: float) -> float:
    """A move whose outcome never varied has no noise to average, so its updates do not count."""
    return updates if agent.sure_successor[choice] == VARIES else 0.0


@inline
def seems_absorbing(agent: Agent, state: int) -> bool:
    """Whether every move was tried and none ever left. To stay would waste steps."""
    for choice in range(agent.choice_start[state], agent.choice_start[state + 1]):
        if agent.sure_successor[choice] != state or not agent.tries[choice]:
            return False
    return True


@inline
def value_step(settings: Settings, updates: float) -> float:
    """The step size of a value that has had so many updates."""
    return settings.value_rate or settings.value_patience / (settings.value_patience + updates)


@inline
def policy_step(settings: Settings, updates: float) -> float:
    """The step size of a preference."""
    return settings.policy_rate or settings.policy_pace / math.sqrt(10 + updates)


@inline
def standardised(agent: Agent, state: int, choice: int, error: float) -> float:
    """Count a visit, and give its error in units of the move's typical one."""
    agent.visits[state] += 1
    share = 30 / (29 + agent.tries[choice])
    agent.spread[choice] += share * (abs(error) - agent.spread[choice])
    return error / agent.spread[choice] if agent.spread[choice] else 0.0


@inline
def confine(agent: Agent, state: int, width: float) -> None:
    """Shift a state's preferences so that the best is 0, and lift the others to `-width`."""
    best = best_score(agent, state)
    for choice in range(agent.choice_start[state], agent.choice_start[state + 1]):
        if agent.score[choice] != BANNED:
            agent.score[choice] = max(agent.score[choice] - best, -width)


@inline
def is_lost(agent: Agent, state: int) -> bool:
    """Whether every move of a state was seen to miss the target."""
    return best_score(agent, state) == BANNED


@inline
def shaped(agent: Agent, settings: Settings, choice: int, reward: float) -> float:
    """The reward with a bonus for a rare move, or less a toll if the step is free.

    Both are shares of the average payment. Before the first, they need only be above 0.
    """
    if reward:
        agent.counters[PAYMENTS] += 1
        agent.gauges[PAID] += (abs(reward) - agent.gauges[PAID]) / agent.counters[PAYMENTS]
    unit = agent.gauges[PAID] or 1e-200
    bonus = settings.curiosity * unit / math.sqrt(agent.tries[choice])
    return (reward or -settings.toll * unit) + bonus


def practise_in_python(world: type[Any]) -> Any:
    """`practise` for a world of this class, which has the methods `reset` and `step`."""
    scope = practise.interpreted.__globals__
    return practise.in_python(**scope | {"reset": world.reset, "step": world.step})
