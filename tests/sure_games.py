"""Random mean-payoff games without chance, small enough for the oracle."""

import random
from fractions import Fraction

from brute_force import Goal, Move, Vertex


def sure_case(seed, rewards):
    """Some have terminals, parallel edges, or only one player."""
    rng = random.Random(seed)
    names = [f"v{number}" for number in range(rng.randint(1, 6))]
    players = rng.choice([("max", "min")] * 3 + [("max",), ("min",)])
    toy = {}
    for name in names:
        count = rng.choice([0, 1, 2, 2, 2, 2, 2, 3] if toy else [2])
        moves = {
            f"act{k}": Move({rng.choice(names): Fraction(1)}, Fraction(rng.choice(rewards)))
            for k in range(count)
        }
        toy[name] = Vertex(rng.choice(players), moves, Fraction(rng.choice([0, *rewards])))
    has_max = any(vertex.player == "max" and vertex.moves for vertex in toy.values())
    return toy, Goal("mean", minimize=has_max and rng.random() < 0.3)
