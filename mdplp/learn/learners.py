"""The three learners, with their defaults."""

from __future__ import annotations

from typing import Any

from mdplp.learn import agent
from mdplp.learn.result import Learned
from mdplp.learn.schedules import Learner, Schedule, Schedules
from mdplp.learn.training import train
from mdplp.model.objectives import Objective

STEPS, CHECKPOINTS = 300_000, 20

Q_LEARNING = Learner("Q-learning", agent.Q_LEARNING, (0.5, 0.2), (150, 4), (1, 1), (0.01, 0.002))
POLICY_GRADIENT = Learner(
    "policy gradient",
    agent.POLICY_GRADIENT,
    exploration=(0.5, 0.0001),
    value_patience=(100, 20),
    policy_pace=(1.5, 4),
    leak=(0.1, 0.003),
    entropy=(0.3, 0.003),
    curiosity=0.4,
)
ACTOR_CRITIC = Learner(
    "actor-critic", agent.ACTOR_CRITIC, (1, 0.3), (200, 20), (5, 5), (0.01, 0.003)
)


def q_learning(
    source: Any,
    objective: Objective | None = None,
    *,
    steps: int = STEPS,
    seed: Any = None,
    learning_rate: Schedule = None,
    exploration: Schedule = None,
    episode_steps: int | None = None,
    checkpoints: int = CHECKPOINTS,
) -> Learned:
    """Learn by Q-learning, from a model's sampled steps or from a Gymnasium environment.

    `exploration` is the chance of a random move. It and `learning_rate` are each a number, or a
    function of the share of the steps that is done; by default they fall. A play that has not ended
    after `episode_steps` is restarted. The same `seed` gives the same result.

    >>> import mdplp
    >>> learned = q_learning(mdplp.gallery.toymaker(), steps=20_000, seed=0)
    >>> learned.strategy
    {'successful': 'advertise', 'unsuccessful': 'research'}
    >>> round(learned.true_value, 2), round(learned.optimum, 2)
    (22.2, 22.2)
    """
    schedules = Schedules(("exploration", exploration), ("learning_rate", learning_rate))
    return train(Q_LEARNING, source, objective, schedules, steps, seed, episode_steps, checkpoints)


def policy_gradient(
    source: Any,
    objective: Objective | None = None,
    *,
    steps: int = STEPS,
    seed: Any = None,
    learning_rate: Schedule = None,
    baseline_rate: Schedule = None,
    exploration: Schedule = None,
    entropy: Schedule = None,
    curiosity: Schedule = None,
    episode_steps: int | None = None,
    checkpoints: int = CHECKPOINTS,
) -> Learned:
    """Learn a softmax policy by REINFORCE, with each state's average return as the baseline.

    No move's chance falls below `exploration` times that of the likeliest. `learning_rate` is for
    the policy, and `baseline_rate` for the baseline. `entropy` weighs the policy's entropy, and
    `curiosity` a bonus for rarely tried moves; with both 0 it is plain REINFORCE. The rest is as
    for `q_learning`.

    >>> import mdplp
    >>> policy_gradient(mdplp.gallery.forest(), steps=20_000, seed=0).strategy
    {0: 'wait', 1: 'wait', 2: 'wait'}
    """
    schedules = Schedules(
        ("exploration", exploration),
        ("baseline_rate", baseline_rate),
        ("learning_rate", learning_rate),
        ("entropy", entropy),
        ("curiosity", curiosity),
    )
    return train(
        POLICY_GRADIENT, source, objective, schedules, steps, seed, episode_steps, checkpoints
    )


def actor_critic(
    source: Any,
    objective: Objective | None = None,
    *,
    steps: int = STEPS,
    seed: Any = None,
    learning_rate: Schedule = None,
    critic_rate: Schedule = None,
    exploration: Schedule = None,
    episode_steps: int | None = None,
    checkpoints: int = CHECKPOINTS,
) -> Learned:
    """Learn a softmax policy from the one-step errors of a table of values, the critic.

    `learning_rate` is for the policy, and `critic_rate` for the critic. The rest is as for
    `q_learning`.

    >>> import mdplp
    >>> actor_critic(mdplp.gallery.gridworld_4x4(), steps=5_000, seed=0).true_value
    -3.0
    """
    schedules = Schedules(
        ("exploration", exploration), ("critic_rate", critic_rate), ("learning_rate", learning_rate)
    )
    return train(
        ACTOR_CRITIC, source, objective, schedules, steps, seed, episode_steps, checkpoints
    )
