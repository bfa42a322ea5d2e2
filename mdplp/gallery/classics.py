"""The small decision problems of the textbooks."""

from __future__ import annotations

from fractions import Fraction
from typing import Any

import numpy as np

from mdplp.gallery.building import from_moves
from mdplp.io.arrays import from_arrays
from mdplp.io.graphs import from_networkx
from mdplp.model.game import Game
from mdplp.model.objectives import Discounted, Reach, RewardToReach


def ten_vertices() -> Game:
    """A simple stochastic game with ten vertices and two end components.

    >>> from mdplp import solve
    >>> solve(ten_vertices(), exact=True).value
    Fraction(16, 35)
    """
    import networkx as nx

    graph = nx.DiGraph(start="s")
    graph.add_nodes_from("sad", player="max")
    graph.add_nodes_from("bc", player="min")
    graph.add_nodes_from(["n1", "n2", "n3", "win", "lose"])
    moves = {"s": "a c", "a": "b n1", "d": "d n2", "b": "a n2", "c": "n2 n3"}
    graph.add_edges_from((vertex, to) for vertex in moves for to in moves[vertex].split())
    for vertex, chances in {
        "n1": {"win": "1/3", "lose": "1/3", "c": "1/3"},
        "n2": {"win": "2/3", "s": "1/6", "lose": "1/6"},
        "n3": {"d": "1/2", "lose": "1/2"},
    }.items():
        graph.add_edges_from((vertex, to, {"probability": p}) for to, p in chances.items())
    return Game(from_networkx(graph).tables, start="s", objective=Reach("win"))


def student() -> Game:
    """The student who may study, sleep or socialise: a lesson on stopping rules.

    >>> from mdplp import solve
    >>> round(solve(student()).value, 4)
    493.4927
    """
    rewards = 100 * np.random.RandomState(0).rand(3, 3, 3)
    game = from_arrays(np.full((3, 3, 3), 1 / 3), rewards, layout="state,action,next")
    return Game(game.tables, start=0, objective=Discounted(0.85))


def toymaker() -> Game:
    """Howard's toymaker, whose toy is in or out of favour.

    >>> from mdplp import solve
    >>> solve(toymaker()).policy
    {'successful': 'advertise', 'unsuccessful': 'research'}
    """
    return _howard(
        {
            "successful": {"wait": ("1/2 1/2", 9, 3), "advertise": ("4/5 1/5", 4, 4)},
            "unsuccessful": {"wait": ("2/5 3/5", 3, -7), "research": ("7/10 3/10", 1, -19)},
        }
    )


def taxicab() -> Game:
    """Howard's taxicab, which serves three towns.

    >>> from mdplp import solve
    >>> solve(taxicab()).policy
    {'A': 'stand', 'B': 'stand', 'C': 'stand'}
    """
    return _howard(
        {
            "A": {
                "cruise": ("1/2 1/4 1/4", 10, 4, 8),
                "stand": ("1/16 3/4 3/16", 8, 2, 4),
                "radio": ("1/4 1/8 5/8", 4, 6, 4),
            },
            "B": {"cruise": ("1/2 0 1/2", 14, 0, 18), "stand": ("1/16 7/8 1/16", 8, 16, 8)},
            "C": {
                "cruise": ("1/4 1/4 1/2", 10, 2, 8),
                "stand": ("1/8 3/4 1/8", 6, 4, 2),
                "radio": ("3/4 1/16 3/16", 4, 0, 8),
            },
        }
    )


def _howard(table: dict[str, dict[str, tuple[Any, ...]]]) -> Game:
    """Each action has a probability, and then a reward, for each state in turn."""
    moves = {
        state: {
            action: list(zip(table, chances.split(), rewards, strict=True))
            for action, (chances, *rewards) in actions.items()
        }
        for state, actions in table.items()
    }
    return from_moves(moves, Discounted(0.9))


def two_states() -> Game:
    """Puterman's two states, where patience pays above the discount 10/11.

    >>> from mdplp import solve
    >>> solve(two_states(), exact=True).value
    Fraction(-60, 7)
    """
    first = {"patient": [("s1", 0.5, 5), ("s2", 0.5, 5)], "greedy": [("s2", 1.0, 10)]}
    return from_moves({"s1": first, "s2": {"stay": [("s2", 1, -1)]}}, Discounted(0.95))


def inventory() -> Game:
    """Puterman's inventory: a state is a stock of 0 to 3, and an action the size of an order.

    >>> from mdplp import solve
    >>> solve(inventory()).policy
    {0: 3, 1: 0, 2: 0, 3: 0}
    """
    demand = {0: Fraction(1, 4), 1: Fraction(1, 2), 2: Fraction(1, 4)}

    def outcomes(stock: int, order: int) -> list[tuple[int, Fraction, Fraction]]:
        shelf = stock + order
        revenue = sum(8 * min(wanted, shelf) * p for wanted, p in demand.items())
        reward = Fraction(revenue - (4 + 2 * order if order else 0) - shelf)
        return [(max(shelf - wanted, 0), p, reward) for wanted, p in demand.items()]

    moves = {s: {order: outcomes(s, order) for order in range(4 - s)} for s in range(4)}
    return from_moves(moves, Discounted(0.9))


def forest() -> Game:
    """The MDPtoolbox's forest: let it age at the risk of a fire, or cut it.

    >>> from mdplp import solve
    >>> round(solve(forest()).value, 4)
    26.244
    """
    moves = {
        age: {"wait": [(0, 0.1, kept), (min(age + 1, 2), 0.9, kept)], "cut": [(0, 1.0, age)]}
        for age, kept in enumerate([0, 0, 4])
    }
    return from_moves(moves, Discounted(0.9))


def lossy_channel() -> Game:
    """Baier and Katoen's channel, which loses one message in ten; each try costs 1.

    >>> from mdplp import solve
    >>> solve(lossy_channel(), exact=True).value
    Fraction(10, 9)
    """
    moves: dict[str, Any] = {
        "start": {None: [("try", 1)]},
        "try": {None: [("delivered", "9/10", 1), ("lost", "1/10", 1)]},
        "lost": {None: [("try", 1)]},
    }
    return from_moves(moves, RewardToReach("delivered", minimize=True))
