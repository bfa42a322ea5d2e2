"""Large discounted models as state-action pairs: `(P, R, states, discount)`."""

from functools import partial

import numpy as np
from scipy import sparse, stats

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


def from_rows(successors, chances, R, states, discount, size=None):
    """Pairs from a row of successors for each action, and chances that broadcast to them."""
    rows, width = successors.shape
    chances = np.broadcast_to(chances, successors.shape).flatten()
    offsets, shape = width * np.arange(rows + 1), (rows, size or states[-1] + 1)
    P = sparse.csr_matrix((chances, successors.flatten(), offsets), shape=shape)
    P.sum_duplicates()
    P.eliminate_zeros()
    return P, R.astype(float), states, discount


def random_model(states, actions, successors, discount, seed=0):
    return as_pairs(gallery.random_mdp(states, actions, successors, discount, seed))


def slippery_grid(side, discount, rewards="goal", seed=0):
    return as_pairs(gallery.slippery_grid(side, discount, rewards, seed))


def inventory(levels, order_sizes, discount):
    return as_pairs(gallery.warehouse(levels, order_sizes, discount))


def queue(places, discount):
    """One queue, with five speeds of service at rising cost."""
    length, speed = np.divmod(np.arange(5 * places), 5)
    service = 0.25 + 0.08 * speed
    successors = np.clip(length[:, None] + [1, -1, 0], 0, places - 1)
    chances = np.column_stack([np.full(len(length), 0.4), service, 0.6 - service])
    return from_rows(successors, chances, -0.01 * length - speed**2, length, discount)


def tandem(places, discount):
    """Two queues in a row, each served slowly or quickly."""
    state, action = np.divmod(np.arange(4 * places**2), 4)
    first, second = np.divmod(state, places)
    rates = 0.2 + 0.15 * (action % 2), 0.2 + 0.15 * (action // 2)
    arrival = np.where(first < places - 1, state + places, state)
    handover = np.where((first > 0) & (second < places - 1), state - places + 1, state)
    successors = np.column_stack([arrival, handover, state - (second > 0), state])
    chances = np.column_stack([np.full(len(state), 0.25), *rates, 0.75 - sum(rates)])
    cost = 0.1 * first + 0.2 * second + 3 * (action % 2) + 2 * (action // 2)
    return from_rows(successors, chances, -cost, state, discount)


def savings(levels, incomes, discount):
    """A household chooses tomorrow's wealth; its income is a Markov chain, its utility the log."""
    wealth, income = np.linspace(0, 20, levels), np.exp(np.linspace(-1, 1, incomes))
    drift = np.exp(-((np.arange(incomes)[:, None] - np.arange(incomes)) ** 2))
    drift /= drift.sum(axis=1, keepdims=True)
    eaten = (1 / discount - 0.005) * wealth[:, None, None] + income[:, None] - wealth
    now, earning, later = np.nonzero(eaten > 0)
    successors = later[:, None] * incomes + np.arange(incomes)
    R = np.log(eaten[eaten > 0])
    return from_rows(successors, drift[earning], R, now * incomes + earning, discount)


def growth(levels, discount):
    """Optimal growth without chance: each action is tomorrow's capital."""
    capital = np.linspace(1e-3, 2, levels)
    eaten = capital[:, None] ** 0.65 - capital
    now, later = np.nonzero(eaten > 0)
    return from_rows(later[:, None], 1.0, np.log(eaten[eaten > 0]), now, discount)


def replacement(ages, discount):
    """A machine wears by a random amount, and is kept or replaced."""
    age, replaced = np.divmod(np.arange(2 * ages), 2)
    wear = np.arange(8)
    successors = np.minimum(np.where(replaced, 0, age)[:, None] + wear, ages - 1)
    cost = np.where(replaced, 200, 1 + 0.002 * age)
    return from_rows(successors, stats.binom.pmf(wear, 7, 0.3), -cost, age, discount)


def selling(days, stock, discount):
    """Pricing a stock before a deadline. The model has no cycle but the last day's."""
    state, price = np.divmod(np.arange(6 * days * stock), 6)
    day, left = np.divmod(state, stock)
    sold = np.minimum(np.arange(4), left[:, None] * (day < days - 1)[:, None])
    chances = stats.binom.pmf(np.arange(4), 3, 0.8 - 0.12 * price[:, None])
    successors = np.minimum(day + 1, days - 1)[:, None] * stock + left[:, None] - sold
    return from_rows(successors, chances, (3 + price) * (sold * chances).sum(1), state, discount)


def ring(size, discount, seed=0):
    """A slowly mixing walk on a ring, with three drifts and random rewards."""
    state, drift = np.divmod(np.arange(3 * size), 3)
    right = 0.45 + 0.05 * drift
    R = np.random.default_rng(seed).random(size)[state] - 0.01 * (drift != 1)
    chances = np.column_stack([right, 1 - right])
    return from_rows((state[:, None] + [1, -1]) % size, chances, R, state, discount)


DISCOUNTED = {
    "random": (partial(random_model, 200_000, 10, 5), 0.9, 0.99, 0.9999),
    "grid, goal": (partial(slippery_grid, 400), 0.99, 0.9999),
    "grid, pits": (partial(slippery_grid, 400, rewards="pits"), 0.9, 0.999),
    "inventory": (partial(inventory, 5000, 30), 0.9, 0.995),
    "queue": (partial(queue, 200_000), 0.95, 0.9999),
    "tandem queues": (partial(tandem, 400), 0.95, 0.999),
    "savings": (partial(savings, 400, 7), 0.96, 0.999),
    "growth": (partial(growth, 3000), 0.95),
    "replacement": (partial(replacement, 300_000), 0.95, 0.9999),
    "selling": (partial(selling, 500, 400), 0.9, 0.999),
    "ring": (partial(ring, 300_000), 0.9, 0.9999),
}
