"""Large models for the mean payoff: two-player games without chance, and MDPs."""

import numpy as np

from mdplp import Game, gallery
from mdplp.model.arena import MAX, MIN, Arena, starts
from mdplp.model.names import Names
from mdplp.model.numbers import Numbers
from mdplp.model.tables import Reward, Tables


def game_of(owner, successors, probabilities, rewards):
    """`successors[v, a]` and `probabilities[v, a]` have the branches of action a at vertex v."""
    size, actions, width = successors.shape
    arena = Arena(
        np.broadcast_to(owner, size),
        starts(np.full(size, actions)),
        starts(np.full(size * actions, width)),
        successors.ravel(),
    )
    weight = Numbers(np.broadcast_to(probabilities, successors.shape).astype(float).ravel())
    paid = Reward(choice=Numbers.of(np.broadcast_to(rewards, (size, actions)).ravel(), str))
    return Game(Tables(Names(range(size)), arena, weight, rewards={"reward": paid}), start=0)


def weighted(heads, largest=1000, seed=0):
    """The graph in which v leads to `heads[v]`, with random owners and whole weights."""
    rng = np.random.default_rng(seed)
    weights = rng.integers(-largest, largest + 1, heads.shape)
    return game_of(rng.choice([MAX, MIN], len(heads)), heads[..., None], 1, weights)


def random_graph(size, degree):
    return np.random.default_rng(1).integers(size, size=(size, degree))


def torus(side, steps=((0, 1), (1, 0), (0, -1), (-1, 0))):
    row, column = np.divmod(np.arange(side * side), side)
    return np.stack(
        [(row + down) % side * side + (column + right) % side for down, right in steps], 1
    )


def ring(size, steps):
    return (np.arange(size)[:, None] + steps) % size


GAMES = {
    "random-500k": lambda: weighted(random_graph(500_000, 3)),
    "random-200k-dense": lambda: weighted(random_graph(200_000, 10)),
    "random-500k-ties": lambda: weighted(random_graph(500_000, 2), 1),
    "grid-500": lambda: weighted(torus(500)),
    "grid-500-one-way": lambda: weighted(torus(500, ((0, 1), (1, 0)))),
    "ring-500k": lambda: weighted(ring(500_000, [1, 2, 3])),
    "ring-500k-two-way": lambda: weighted(ring(500_000, [-1, 1, 7])),
    "random-300k-weights-1e11": lambda: weighted(random_graph(300_000, 3), 10**11),
    "random-200k-weights-1e18": lambda: weighted(random_graph(200_000, 3), 10**18),
}


def queues(classes, capacity):
    """One server picks the queue to serve. Later queues cost more, but are served more slowly."""
    shape = (capacity + 1,) * classes
    lengths = np.array(np.unravel_index(np.arange(np.prod(shape)), shape))

    def after(queue, change):
        return np.ravel_multi_index(
            lengths + change * np.eye(classes, dtype=int)[:, [queue]], shape, "clip"
        )

    arrivals = [after(queue, 1) for queue in range(classes)]
    successors = [[*arrivals, after(queue, -1), after(queue, 0)] for queue in range(classes)]
    rates = np.linspace(0.7, 0.5, classes)[:, None]
    chances = np.hstack([np.full((classes, classes), 0.25 / classes), rates, 0.75 - rates])
    costs = np.arange(1, classes + 1) @ lengths
    return game_of(MAX, np.transpose(successors, (2, 0, 1)), chances, costs[:, None])


def acyclic(size, ends):
    """Every step leads forwards, to one of many absorbing states."""
    rng, state = np.random.default_rng(0), np.arange(size)[:, None, None]
    successors = np.minimum(state + rng.integers(1, 2000, (size, 3, 3)), size - 1)
    successors[-ends:] = state[-ends:]
    return game_of(MAX, successors, [0.5, 0.3, 0.2], rng.random((size, 3)))


def slippery_torus(side):
    """Each cell pays at random, and a move slips to either side one time in ten."""
    heads = torus(side)
    successors = np.stack([heads, np.roll(heads, 1, 1), np.roll(heads, -1, 1)], 2)
    return game_of(MAX, successors, [0.8, 0.1, 0.1], np.random.default_rng(0).random((side**2, 1)))


def rooms(count, size, nested=False):
    """A row of end components: in each state, wander in the room or try for a later room.

    If they are `nested`, a try may also fall back, so that they come apart only one at a time.
    """
    rng = np.random.default_rng(0)
    state = np.arange(count * size)
    room = state // size
    on = room * size + (state + 1) % size
    wander = np.stack([on, room * size + rng.integers(size, size=len(state))], 1)
    targets = np.clip(room[:, None] + [1, -1 if nested else 2], 0, count - 1)
    leave = targets * size + rng.integers(size, size=targets.shape)
    if nested:
        leave[room == count - 1] = wander[room == count - 1]
    return game_of(MAX, np.stack([wander, leave], 1), 0.5, rng.random((len(state), 2)))


def replacement(ages):
    """Keep a machine that wears and may break, or buy a new one."""
    age = np.arange(ages)
    keep = np.stack([np.minimum(age + 1, ages - 1), np.minimum(age + 5, ages - 1), 0 * age], 1)
    rewards = np.stack([10 - 10 * age / ages, np.full(ages, -500.0)], 1)
    return game_of(MAX, np.stack([keep, 0 * keep], 1), [0.8, 0.199, 0.001], rewards)


MDPS = {
    "random-100k": lambda: gallery.random_mdp(100_000, 10, 5),
    "random-300k-sparse": lambda: gallery.random_mdp(300_000, 2, 2),
    "queues-4-of-16": lambda: queues(4, 16),
    "queues-2-of-250": lambda: queues(2, 250),
    "inventory-2000": lambda: gallery.warehouse(2000, 30),
    "replacement-50k": lambda: replacement(50_000),
    "grid-500-goal": lambda: gallery.slippery_grid(500, 0.9, "goal"),
    "torus-150": lambda: slippery_torus(150),
    "acyclic-300k": lambda: acyclic(300_000, 3000),
    "rooms-20k-of-10": lambda: rooms(20_000, 10),
    "rooms-100-of-2000": lambda: rooms(100, 2000),
    "nested-rooms-300-of-20": lambda: rooms(300, 20, nested=True),
}
# Their rewards are costs.
MINIMISED = {"queues-4-of-16", "queues-2-of-250"}
# File, reward structure, and whether it is minimised.
CORPUS = [
    ("consensus-6-2", "steps", True),
    ("csma-3-4", "time", False),
    ("firewire-36", "time", True),
    ("resource-gathering-100", "rew_gold", False),
    ("wlan-5", "cost", False),
]
