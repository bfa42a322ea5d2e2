"""Learning from sampled steps, graded against the true optimum."""

from mdplp.learn.environment import to_gymnasium
from mdplp.learn.learners import actor_critic, policy_gradient, q_learning
from mdplp.learn.result import Checkpoint, Learned

__all__ = ["Checkpoint", "Learned", "actor_critic", "policy_gradient", "q_learning", "to_gymnasium"]
