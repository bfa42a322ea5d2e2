"""Discounted models of any size, with states and actions numbered from 0."""

from __future__ import annotations

import numpy as np

from mdplp.gallery.building import arena_of, check_size
from mdplp.model.arena import MAX, MIN, Array
from mdplp.model.game import Game
from mdplp.model.names import Names
from mdplp.model.numbers import Number, Numbers, check_counts
from mdplp.model.objectives import DEFAULT_REWARD, Discounted
from mdplp.model.tables import Reward, Tables

MEAN_DEMAND, LARGEST_DEMAND = 10, 24


def random_mdp(
    states: int = 100, actions: int = 3, successors: int = 3, discount: Number = 0.9, seed: int = 0
) -> Game:
    """An MDP whose successors, probabilities and rewards from 0 to 1 are drawn uniformly.

    >>> random_mdp(1000, actions=4, successors=1)
    <Game: MDP with 1,000 vertices, 4,000 choices and 4,000 branches>
    """
    return _random(states, actions, successors, discount, seed, (MAX,))


def random_game(
    states: int = 100, actions: int = 3, successors: int = 3, discount: Number = 0.9, seed: int = 0
) -> Game:
    """The random MDP of the same seed, with its odd states given to the minimiser.

    >>> random_game(1000, actions=4, successors=1)
    <Game: two-player game with 1,000 vertices, 4,000 choices and 4,000 branches>
    """
    return _random(states, actions, successors, discount, seed, (MAX, MIN))


def _random(
    states: int, actions: int, width: int, discount: Number, seed: int, players: tuple[int, ...]
) -> Game:
    check_counts(states=states, actions=actions, successors=width)
    check_size(states, actions, width)
    check_counts(0, seed=seed)
    rng = np.random.default_rng(seed)
    weights = rng.random((states * actions, width))
    weights /= weights.sum(axis=1, keepdims=True)
    successors = rng.integers(states, size=weights.shape)
    rewards = rng.random(states * actions)
    return _discounted(np.resize(players, states), successors, weights, rewards, discount)


def warehouse(levels: int = 100, order_sizes: int = 30, discount: Number = 0.99) -> Game:
    """An inventory of any size, with Poisson demand, lost sales and a fixed cost for each order.

    A sale earns 4. An order costs 10 and 2 a piece, and holding 0.02 a piece.

    >>> len(warehouse(levels=20, order_sizes=5).vertices)
    20
    """
    check_counts(levels=levels, order_sizes=order_sizes)
    check_size(levels, order_sizes, LARGEST_DEMAND + 1)
    from scipy import stats

    demand = np.arange(LARGEST_DEMAND + 1)
    chance = stats.poisson.pmf(demand, MEAN_DEMAND)
    chance /= chance.sum()
    stock, order = np.divmod(np.arange(levels * order_sizes), order_sizes)
    shelf = np.minimum(stock + order, levels - 1)
    sold = np.minimum(shelf[:, None], demand)
    rewards = 4 * sold @ chance - 2 * order - 10 * (order > 0) - 0.02 * shelf
    weights = np.broadcast_to(chance, sold.shape)
    return _discounted(np.full(levels, MAX), shelf[:, None] - sold, weights, rewards, discount)


def _discounted(
    player: Array, successors: Array, weights: Array, rewards: Array, discount: Number
) -> Game:
    """All states have equally many actions, and each action has a row in the three arrays."""
    states = len(player)
    tables = Tables(
        Names(range(states)),
        arena_of(np.full(states, len(rewards) // states), successors, player),
        Numbers(weights.flatten()),
        rewards={DEFAULT_REWARD: Reward(choice=Numbers(rewards))},
    )
    return Game(tables, start=0, objective=Discounted(discount))
