"""The soak's seeded requests, and the check of each against exact answers."""

import random
from collections import Counter
from collections.abc import Callable
from fractions import Fraction
from functools import partial
from itertools import chain
from math import inf
from typing import NamedTuple

from brute_force import Goal, Move, Vertex, to_graph, true_values
from matrix_games import random_matrices
from parity_games import even_region, random_graph, won_by
from sure_games import sure_case
from test_methods import can_cycle_and_pay
from toys import (
    GAME_METHODS,
    KINDS,
    assert_keeps_promise,
    floor_of,
    has_both_signs,
    methods_for,
    objective_of,
    random_case,
)

import mdplp

TEN = Fraction(10)
SIMULTANEOUS_ONE_IN = 11
TOLERANCES = [1e-6] * 7 + [1e-2, 1e-9, 1e-12]


class Case(NamedTuple):
    """`check` judges a solution. `enclosure` gives exact bounds on the values."""

    kind: str
    game: mdplp.Game
    objective: object
    options: dict
    enclosure: Callable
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


def with_patience(rng, goal):
    """Often, the goal with a discount close to 1."""
    if goal.kind == "discounted" and rng.random() < 0.6:
        return goal._replace(discount=1 - TEN ** -rng.choice([2, 3, 4, 6, 8, 9, 10, 10]))
    return goal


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
    goal = with_patience(rng, goal)
    if not any(vertex.player == "max" and vertex.moves for vertex in toy.values()):
        goal = goal._replace(minimize=False)
    method = {} if rng.random() < 0.4 else rng.choice(list(methods_for(toy, goal).values()))
    exact, tolerance = rng.random() < 0.25, rng.choice(TOLERANCES)

    options = method | {"exact": exact, "tolerance": tolerance}
    truth = partial(true_values, toy, goal)

    def check(solution):
        assert_keeps_promise(toy, goal, truth(), solution, 0 if exact else tolerance)

    game, endless = mdplp.from_networkx(to_graph(toy)), partial(can_cycle_and_pay, toy, goal)
    return Case(kind, game, objective_of(goal), options, lambda: [truth()] * 2, check, endless)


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
    return Case(kind, game, mdplp.Parity(minimize=minimize), options, lambda: [truth()] * 2, check)


def simultaneous(rng, kind):
    weights, scales = draw_weights(rng), draw_scales(rng)
    leak = rng.choice([None, Fraction(1), Fraction(1)])

    def redrawn(reward, outcomes):
        drawn = {to: Fraction(rng.choice(weights)) for to in outcomes}
        return reward * rng.choice(scales), {to: w / sum(drawn.values()) for to, w in drawn.items()}

    matrices = {
        state: matrix and [[redrawn(*cell) for cell in row] for row in matrix]
        for state, matrix in random_matrices(rng.getrandbits(48), leak).items()
    }
    goals = Goal("reach", frozenset(["win"])), Goal("total"), Goal("discounted", discount=9 / TEN)
    horizon = rng.choice([None] * 9 + [0, 1, 5])
    goal = with_patience(rng, rng.choice(goals))._replace(horizon=horizon)
    goal = goal._replace(minimize=rng.random() < 0.3)
    methods = [name for name in GAME_METHODS if horizon is None or "hoffman" not in name]
    method = {} if rng.random() < 0.6 else GAME_METHODS[rng.choice(methods)]
    tolerance = rng.choice(TOLERANCES)
    # As if one player chose the cell.
    cells = {
        state: Vertex("max", {k: Move(*cell[::-1]) for k, cell in enumerate(chain(*matrix or ()))})
        for state, matrix in matrices.items()
    }

    def enclosure(strategy):
        by_side = [secured_by_mixtures(matrices, goal, side, strategy) for side in (0, 1)]
        return by_side[:: -1 if goal.minimize else 1]

    def check(solution):
        least, most = enclosure(solution.strategy)
        assert_keeps_bounds(solution, least, most, tolerance, floor_of(cells, goal))

    even = {
        s: ([1] * len(matrix), [1] * len(matrix[0])) for s, matrix in matrices.items() if matrix
    }
    return Case(
        kind,
        mdplp.from_matrix_games(matrices),
        objective_of(goal),
        method | {"tolerance": tolerance},
        partial(enclosure, even if horizon is None else [even] * horizon),
        check,
        lambda: has_both_signs(cells) and can_cycle_and_pay(cells, goal),
    )


def left_to_reply(matrices, side, strategy):
    """The toy that is left when the rows (side 0) or the columns follow their mixtures."""
    toy = {}
    for state, matrix in matrices.items():
        lines = list(zip(*matrix, strict=True) if side == 0 else matrix) if matrix else []
        moves = {}
        for reply, line in enumerate(lines):
            weights, outcomes, reward = list(map(Fraction, strategy[state][side])), Counter(), 0
            for weight, (paid, successors) in zip(weights, line, strict=True):
                reward += weight / sum(weights) * paid
                outcomes.update({to: weight / sum(weights) * p for to, p in successors.items()})
            moves[reply] = Move(dict(+outcomes), reward)
        toy[state] = Vertex(("min", "max")[side], moves)
    return toy


def secured_by_mixtures(matrices, goal, side, strategy):
    """What one side's mixtures, or with a horizon those for each step, get from the best reply."""
    if goal.horizon is None:
        return true_values(left_to_reply(matrices, side, strategy), goal)
    x = {state: Fraction(state in goal.target) for state in matrices}
    worst = min if (side == 0) != goal.minimize else max
    for mixtures in reversed(strategy):
        later = dict(x)
        for state, vertex in left_to_reply(matrices, side, mixtures).items():
            worth = [
                paid * (goal.kind != "reach") + goal.discount * sum(to[t] * later[t] for t in to)
                for to, paid in vertex.moves.values()
            ]
            x[state] = worst(worth, default=x[state])
    return x


def assert_keeps_bounds(solution, least, most, tolerance, floor):
    for state, value in solution.values.items():
        lower, upper = solution.lower[state], solution.upper[state]
        assert lower <= least[state] <= most[state] <= upper, state
        assert lower <= value <= upper, state
        assert lower == upper or upper - lower <= 2 * tolerance * max(abs(value), floor) < inf, (
            state
        )


WITH_TURNS = dict.fromkeys([*KINDS, "sure-mean"], turn_based) | {"parity": parity}
FAMILIES = WITH_TURNS | {"simultaneous": simultaneous}


def case_of(seed):
    rng = random.Random(seed)
    kind = rng.choice(list(WITH_TURNS)) if seed % SIMULTANEOUS_ONE_IN else "simultaneous"
    return FAMILIES[kind](rng, kind)
