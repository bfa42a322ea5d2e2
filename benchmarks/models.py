"""Large discounted models as state-action pairs: `(P, R, states, discount)`."""

import numpy as np
from scipy import sparse, stats


def pairs(successors, probabilities, states):
    """A CSR matrix from arrays with one row a pair and one column a branch."""
    rows, width = successors.shape
    starts = np.arange(0, rows * width + 1, width)
    weights = np.broadcast_to(probabilities, successors.shape).flatten()
    P = sparse.csr_matrix((weights, successors.ravel(), starts), shape=(rows, states))
    P.sum_duplicates()
    return P


def random_model(states, actions, successors, discount, seed=0):
    """Uniformly drawn successors, probabilities and rewards."""
    rng = np.random.default_rng(seed)
    weights = rng.random((states * actions, successors))
    weights /= weights.sum(axis=1, keepdims=True)
    P = pairs(rng.integers(states, size=weights.shape), weights, states)
    return P, rng.random(states * actions), np.repeat(np.arange(states), actions), discount


def slippery_grid(side, discount, rewards="goal", seed=0):
    """A move goes where it is aimed with probability 0.8, and to each side with 0.1.

    `rewards` is "goal" (1 a step in the last corner), "cost" (-1 a step until that corner) or
    "pits" (-0.04 a step, +1 in that corner, and -1 in a random 2% of the cells).
    """
    cell = np.arange(side * side)
    row, column = np.divmod(cell, side)
    neighbour = np.stack(
        [
            np.clip(row + down, 0, side - 1) * side + np.clip(column + right, 0, side - 1)
            for down, right in [(-1, 0), (0, 1), (1, 0), (0, -1)]
        ],
        axis=1,
    )
    neighbour[-1] = cell[-1]
    aimed_and_sides = (np.arange(4)[:, None] + [0, 1, 3]) % 4
    P = pairs(neighbour[:, aimed_and_sides].reshape(-1, 3), [0.8, 0.1, 0.1], len(cell))
    at_goal = cell == cell[-1]
    in_pit = np.random.default_rng(seed).random(len(cell)) < 0.02
    paid = {
        "goal": 1.0 * at_goal,
        "cost": at_goal - 1.0,
        "pits": np.where(at_goal, 1.0, np.where(in_pit, -1.0, -0.04)),
    }[rewards]
    return P, np.repeat(paid, 4), np.repeat(cell, 4), discount


def inventory(levels, order_sizes, discount):
    """Poisson demand, lost sales, a fixed cost for each order and a holding cost."""
    demand = np.arange(25)
    chance = stats.poisson.pmf(demand, 10)
    chance /= chance.sum()
    stock, order = np.divmod(np.arange(levels * order_sizes), order_sizes)
    shelf = np.minimum(stock + order, levels - 1)
    sold = np.minimum(shelf[:, None], demand)
    R = 4 * sold @ chance - 2 * order - 10 * (order > 0) - 0.02 * shelf
    return pairs(shelf[:, None] - sold, chance, levels), R, stock, discount


DISCOUNTED = {
    "random-200k": lambda: random_model(200_000, 10, 5, 0.99),
    "grid-500-goal": lambda: slippery_grid(500, 0.99),
    "grid-500-cost": lambda: slippery_grid(500, 0.99, "cost"),
    "grid-500-pits": lambda: slippery_grid(500, 0.99, "pits"),
    "grid-300-goal": lambda: slippery_grid(300, 0.999),
    "grid-300-cost": lambda: slippery_grid(300, 0.999, "cost"),
    "grid-300-pits": lambda: slippery_grid(300, 0.999, "pits"),
    "inventory-5000": lambda: inventory(5000, 30, 0.995),
}
