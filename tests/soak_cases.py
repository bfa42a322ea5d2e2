"""The soak's seeded requests, and the check of each against exact answers."""

import random
from collections.abc import Callable
from fractions import Fraction
from functools import partial
from typing import NamedTuple

from brute_force import Move, to_graph, true_values
from parity_games import even_region, random_graph, won_by
from sure_games import sure_case
from test_methods import can_cycle_and_pay
from toys import KINDS, assert_keeps_promise, methods_for, objective_of, random_case

import mdplp

TEN = Fraction(10)
TOLERANCES = [1e-6] * 7 + [1e-2, 1e-9, 1e-12]


class Case(NamedTuple):
    """`check` judges a solution, and `truth` gives the exact values."""

    kind: str
    game: mdplp.Game
    objective: object
    options: dict
    truth: Callable
    check: Callable
    may_be_refused: Callable = lambda: False


def draw_weights(rng):
    """A choice's probabilities are some of these over their sum."""
    close = 10 ** rng.choice([6, 9, 12, 15, 16, 17, 20])
    return rng.choice(
        [
            (1, 1, 2),
            (1, 2, 3, 7),
            (close, close + 1, 2 * close),
            (1, close, close + 1),
            (1, 2, 10 ** rng.randint(3, 20)),
            (1, 2, 10 ** rng.choice([30, 100, 160, 290, 300])),
            (1, *(10 ** rng.randint(0, 300) for _ in range(3))),
        ]
    )


def draw_scales(rng):
    """Each reward is a small number times one of these."""
    size = TEN ** rng.randint(-12, 12)
    return rng.choice(
        [
            (1,),
            (size,),
            (size, size * (1 + TEN ** -rng.randint(5, 18))),
            (TEN**-12, 1, TEN**12),
            tuple(TEN ** rng.randint(-12, 12) for _ in range(3)),
        ]
    )


def with_rival(rng, toy):
    """The toy with a copy of one move that ties with it, or is off by a hair."""
    movers = [name for name, vertex in toy.items() if vertex.player != "nature" and vertex.moves]
    if not movers:
        return toy
    name = rng.choice(movers)
    moves = list(toy[name].moves.items())
    outcomes, reward = rng.choice(moves)[1]
    hair = rng.choice([0, 1, 1]) * TEN ** -rng.choice([5, 8, 11, 14, 16, 18, 30, 300])
    if reward and rng.random() < 0.5:
        reward *= 1 + rng.choice([hair, -hair])
    elif hair:
        outcomes, leak = {to: p * (1 - hair) for to, p in outcomes.items()}, rng.choice(list(toy))
        outcomes[leak] = outcomes.get(leak, 0) + hair
    moves.insert(rng.randint(0, len(moves)), ("rival", Move(outcomes, reward)))
    return toy | {name: toy[name]._replace(moves=dict(moves))}


def turn_based(rng, kind):
    seed, scales = rng.getrandbits(48), draw_scales(rng)
    if kind == "sure-mean":
        toy, goal = sure_case(seed, [sign * scale for sign in (1, -1, 2) for scale in scales])
    else:
        toy, goal = random_case(seed, kind, draw_weights(rng), scales)
    if rng.random() < 0.4:
        toy = with_rival(rng, toy)
    if goal.kind == "discounted" and rng.random() < 0.6:
        goal = goal._replace(discount=1 - TEN ** -rng.choice([2, 3, 4, 6, 8, 9, 10, 10]))
    if not any(vertex.player == "max" and vertex.moves for vertex in toy.values()):
        goal = goal._replace(minimize=False)
    method = {} if rng.random() < 0.4 else rng.choice(list(methods_for(toy, goal).values()))
    exact, tolerance = rng.random() < 0.25, rng.choice(TOLERANCES)

    options = method | {"exact": exact, "tolerance": tolerance}
    truth = partial(true_values, toy, goal)

    def check(solution):
        assert_keeps_promise(toy, goal, truth(), solution, 0 if exact else tolerance)

    game, endless = mdplp.from_networkx(to_graph(toy)), partial(can_cycle_and_pay, toy, goal)
    return Case(kind, game, objective_of(goal), options, truth, check, endless)


def parity(rng, kind):
    graph = random_graph(rng.getrandbits(48))
    minimize = rng.random() < 0.3 and "max" in dict(graph.nodes(data="player")).values()
    played = graph.copy()
    for node in played.nodes.values() if minimize else ():
        node["player"] = {"max": "min", "min": "max"}[node["player"]]

    def truth():
        even = even_region(played)
        return {vertex: int(vertex in even) for vertex in graph}

    def check(solution):
        assert solution.lower == solution.values == solution.upper == truth()
        for player, region in enumerate(solution.winning_regions):
            assert won_by(played, player, solution.strategy) == set(region)

    game, options = mdplp.from_networkx(graph), {"exact": rng.random() < 0.25}
    return Case(kind, game, mdplp.Parity(minimize=minimize), options, truth, check)


FAMILIES = dict.fromkeys([*KINDS, "sure-mean"], turn_based) | {"parity": parity}


def case_of(seed):
    rng = random.Random(seed)
    kind = rng.choice(list(FAMILIES))
    return FAMILIES[kind](rng, kind)
