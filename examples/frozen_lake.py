"""Gymnasium's FrozenLake: the safest way over the ice, and the best way within the time limit.

It needs the extras gymnasium and plot.
"""

import gymnasium
import matplotlib.pyplot as plt

import mdplp

GOAL, EPISODES = 15, 500
ON_THE_LAKE = {"grid": (4, 4), "arrows": ["left", "down", "right", "up"]}

env = gymnasium.make("FrozenLake-v1")
game = mdplp.from_gymnasium(env)

patient = mdplp.solve(game, mdplp.Reach(GOAL), exact=True)
print(f"With no time limit, the goal is reached with probability {patient.value}.")
print(mdplp.draw(game, patient, **ON_THE_LAKE))

# Gymnasium cuts an episode short, so the best move depends on the time that is left.
limit = env.spec.max_episode_steps
hurried = mdplp.solve(game, mdplp.Reach(GOAL, horizon=limit))
print(f"\nWithin {limit} steps, it is reached with probability {hurried.value:.4f}.")

wins = 0
for episode in range(EPISODES):
    state, _ = env.reset(seed=episode)
    for strategy in hurried.strategy:
        state, _, terminated, _, _ = env.step(strategy[state])
        if terminated:
            break
    wins += state == GOAL
print(f"In the environment itself, that strategy won {wins} of {EPISODES} episodes.")

figure, (left, right) = plt.subplots(1, 2, figsize=(10, 4.2), layout="constrained")
mdplp.draw(game, patient, **ON_THE_LAKE).plot(left)
mdplp.draw(game, hurried, **ON_THE_LAKE).plot(right)
left.set_title("no time limit")
right.set_title(f"the first of {limit} steps")
plt.show()
