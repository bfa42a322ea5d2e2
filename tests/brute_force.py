"""The tests' independent oracle: every pair of pure strategies, evaluated in fractions.

A toy is `{vertex: Vertex}`. It shares no code with mdplp.
"""

from fractions import Fraction
from itertools import product
from typing import NamedTuple

import networkx as nx


class Move(NamedTuple):
    outcomes: dict
    reward: Fraction = Fraction(0)


class Vertex(NamedTuple):
    player: str
    moves: dict
    reward: Fraction = Fraction(0)


class Goal(NamedTuple):
    """`kind` is "reach" or "discounted"."""

    kind: str
    target: frozenset = frozenset()
    avoid: frozenset = frozenset()
    discount: Fraction = Fraction(1)
    minimize: bool = False

    @property
    def maximiser(self):
        return "min" if self.minimize else "max"

    @property
    def minimiser(self):
        return "max" if self.minimize else "min"


def to_graph(toy):
    graph = nx.MultiDiGraph()
    for name, vertex in toy.items():
        graph.add_node(name, player=vertex.player, reward=vertex.reward, instant=False)
    for name, vertex in toy.items():
        for move, (outcomes, reward) in vertex.moves.items():
            if vertex.player == "nature":
                for successor, probability in outcomes.items():
                    graph.add_edge(name, successor, probability=probability, reward=reward)
            elif list(outcomes) == [move]:
                graph.add_edge(name, move, reward=reward)
            else:
                graph.add_node((name, move), instant=True)
                graph.add_edge(name, (name, move), action=move, reward=reward)
                for successor, probability in outcomes.items():
                    graph.add_edge((name, move), successor, probability=probability)
    return graph


def solve_linear(rows, constants):
    """Solve x = constants + rows x by Gauss-Jordan elimination."""
    names = list(rows)
    matrix = [
        [(u == v) - rows[v].get(u, Fraction(0)) for u in names] + [constants[v]] for v in names
    ]
    for k in range(len(names)):
        pivot = next(i for i in range(k, len(names)) if matrix[i][k])
        matrix[k], matrix[pivot] = matrix[pivot], matrix[k]
        matrix[k] = [entry / matrix[k][k] for entry in matrix[k]]
        for i, row in enumerate(matrix):
            if i != k and row[k]:
                matrix[i] = [a - row[k] * b for a, b in zip(row, matrix[k], strict=True)]
    return {v: matrix[i][-1] for i, v in enumerate(names)}


def can_reach(steps, goal):
    found = set(goal)
    while more := {v for v, move in steps.items() if found & set(move.outcomes)} - found:
        found |= more
    return found


def chain_values(toy, goal, strategy):
    steps = {
        name: vertex.moves[strategy.get(name, next(iter(vertex.moves)))]
        for name, vertex in toy.items()
        if vertex.moves and name not in goal.target | goal.avoid
    }
    if goal.kind == "reach":
        live = [v for v in can_reach(steps, goal.target) if v not in goal.target]
        rows = {v: steps[v].outcomes for v in live}
        constants = {v: sum(rows[v].get(t, Fraction(0)) for t in goal.target) for v in live}
        return {v: Fraction(v in goal.target) for v in toy} | solve_linear(rows, constants)
    nothing = Move({})
    rows = {
        v: {t: goal.discount * p for t, p in steps.get(v, nothing).outcomes.items()} for v in toy
    }
    return solve_linear(rows, {v: toy[v].reward + steps.get(v, nothing).reward for v in toy})


def strategies(toy, player):
    own = [name for name, vertex in toy.items() if vertex.player == player and vertex.moves]
    return [dict(zip(own, pick, strict=True)) for pick in product(*(toy[v].moves for v in own))]


def secured(toy, goal, player, strategy):
    """What a player's part of the strategy guarantees against every reply."""
    own = {v: move for v, move in strategy.items() if v in toy and toy[v].player == player}
    opponent, worst = (goal.minimiser, min) if player == goal.maximiser else (goal.maximiser, max)
    outcomes = [chain_values(toy, goal, own | reply) for reply in strategies(toy, opponent)]
    return {v: worst(outcome[v] for outcome in outcomes) for v in toy}


def true_values(toy, goal):
    player = goal.maximiser
    outcomes = [secured(toy, goal, player, strategy) for strategy in strategies(toy, player)]
    return {v: max(outcome[v] for outcome in outcomes) for v in toy}
