"""Models that are too large for brute force, as `(P, R, states)`."""

import numpy as np
from scipy import sparse


def matrix(successors, probabilities, states):
    rows, width = successors.shape
    weights = np.broadcast_to(probabilities, successors.shape).flatten()
    starts = np.arange(0, rows * width + 1, width)
    return sparse.csr_array((weights, successors.flatten(), starts), shape=(rows, states))


def random_pairs(size, actions, successors, seed=0):
    rng = np.random.default_rng(seed)
    weights = rng.dirichlet(np.ones(successors), size * actions)
    P = matrix(rng.integers(size, size=weights.shape), weights, size)
    return P, rng.random(size * actions), np.repeat(np.arange(size), actions)


def grid_pairs(side, probabilities, seed=0):
    """`probabilities` are for going ahead, right, left and, if there are four, back."""
    row, column = np.divmod(np.arange(side * side), side)
    neighbours = np.stack(
        [
            np.clip(row + down, 0, side - 1) * side + np.clip(column + right, 0, side - 1)
            for down, right in [(-1, 0), (0, 1), (1, 0), (0, -1)]
        ],
        axis=1,
    )
    turns = (np.arange(4)[:, None] + [0, 1, 3, 2][: len(probabilities)]) % 4
    P = matrix(neighbours[:, turns].reshape(-1, len(probabilities)), probabilities, side * side)
    return P, np.random.default_rng(seed).random(P.shape[0]), np.repeat(np.arange(side**2), 4)


def walk_pairs(size, up=0.5):
    place = np.arange(size)
    ends = np.stack([np.maximum(place - 1, 0), np.minimum(place + 1, size - 1)], axis=1)
    return matrix(ends, [1 - up, up], size), np.ones(size), place
