"""Learning from sampled steps, graded against the true optimum.

>>> import mdplp
>>> mdplp.learn.q_learning(mdplp.gallery.forest(), steps=5_000, seed=0).strategy
{0: 'wait', 1: 'wait', 2: 'wait'}
"""

from mdplp.learn.environment import to_gymnasium
from mdplp.learn.learners import actor_critic, policy_gradient, q_learning
from mdplp.learn.result import Checkpoint, Learned

__all__ = ["Checkpoint", "Learned", "actor_critic", "policy_gradient", "q_learning", "to_gymnasium"]


def __dir__() -> list[str]:
    return [*__all__, *(name for name in globals() if name.startswith("__"))]
