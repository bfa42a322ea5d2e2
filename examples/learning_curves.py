"""Three learners on FrozenLake, each graded by what its strategy is truly worth.

It needs the extras gymnasium and plot.
"""

import matplotlib.pyplot as plt

import mdplp
from mdplp.learn import actor_critic, policy_gradient, q_learning

# The learners see this model only through sampled steps. They would take the environment itself
# too, but compiled code samples a model much faster.
lake = mdplp.from_gymnasium("FrozenLake-v1")
objective = mdplp.Discounted(0.99)

figure, axes = plt.subplots(figsize=(8, 4.5), layout="constrained")
for learner in q_learning, actor_critic, policy_gradient:
    learned = learner(lake, objective, steps=1_000_000, seed=0, checkpoints=40)
    print(f"{learned.method}: {learned.true_value:.4f} of {learned.optimum:.4f}")
    learned.plot(axes)
axes.set_title("FrozenLake, discount 0.99")
plt.show()
