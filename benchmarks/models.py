"""The gallery's large discounted models as state-action pairs: `(P, R, states, discount)`."""

import numpy as np
from scipy import sparse

from mdplp import gallery


def as_pairs(game):
    """The arrays that mdplp and its peers are all timed on."""
    tables = game.tables
    owner, choice_start, branch_start, successor = tables.arena
    R = tables.rewards["reward"].choice.floats
    shape = len(R), len(owner)
    P = sparse.csr_matrix((tables.weight.floats, successor, branch_start), shape=shape, copy=True)
    P.sum_duplicates()
    states = np.repeat(np.arange(len(owner)), np.diff(choice_start))
    return P, R, states, game.objective.discount


def random_model(states, actions, successors, discount, seed=0):
    return as_pairs(gallery.random_mdp(states, actions, successors, discount, seed))


def slippery_grid(side, discount, rewards="goal", seed=0):
    return as_pairs(gallery.slippery_grid(side, discount, rewards, seed))


def inventory(levels, order_sizes, discount):
    return as_pairs(gallery.warehouse(levels, order_sizes, discount))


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
