"""The tests' independent oracle: every pair of pure strategies, evaluated in fractions.

A toy is `{vertex: Vertex}`. It shares no code with mdplp.
"""

import math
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
    """`kind` is "reach", "discounted", "mean", "total" or "to-reach"."""

    kind: str
    target: frozenset = frozenset()
    avoid: frozenset = frozenset()
    discount: Fraction = Fraction(1)
    minimize: bool = False
    horizon: int | None = None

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
    if goal.kind != "discounted":
        return undiscounted_values(toy, goal, steps)
    nothing = Move({})
    rows = {
        v: {t: goal.discount * p for t, p in steps.get(v, nothing).outcomes.items()} for v in toy
    }
    return solve_linear(rows, {v: toy[v].reward + steps.get(v, nothing).reward for v in toy})


def absorbed(steps, paid, known):
    """The sums that are paid until a known vertex, plus the value there."""
    rows = {v: move.outcomes for v, move in steps.items() if v not in known}
    constants = {v: paid[v] + sum(p * known.get(t, 0) for t, p in rows[v].items()) for v in rows}
    return known | solve_linear(rows, constants)


def undiscounted_values(toy, goal, steps):
    paid = {v: toy[v].reward + move.reward for v, move in steps.items()}
    graph = nx.DiGraph((v, t) for v, move in steps.items() for t in move.outcomes)
    gains = {}
    for members in nx.attracting_components(graph):
        if (first := min(members)) in steps:
            own = {v: steps[v] for v in members}
            reward, time = (
                cost[first]
                + sum(
                    p * absorbed(own, cost, {first: 0})[t] for t, p in own[first].outcomes.items()
                )
                for cost in (paid, dict.fromkeys(members, Fraction(1)))
            )
            undefined = goal.kind == "total" and reward == 0 and any(paid[v] for v in members)
            gains |= dict.fromkeys(members, math.nan if undefined else reward / time)
    ends = {v: Fraction(0) if v in goal.target else toy[v].reward for v in toy if v not in steps}
    if goal.kind == "mean":
        return absorbed(steps, dict.fromkeys(steps, 0), gains | dict.fromkeys(ends, Fraction(0)))
    if goal.kind == "to-reach":
        endless = dict.fromkeys([*gains, *(ends.keys() - goal.target)], math.inf)
    else:
        # A gain may be too small for a float.
        endless = {v: gain / abs(gain) * math.inf for v, gain in gains.items() if gain != 0}
    infinite = {}
    for end, value in endless.items():
        for vertex in can_reach(steps, [end]):
            infinite[vertex] = infinite.get(vertex, 0) + value
    known = ends | dict.fromkeys([*gains, *infinite], Fraction(0))
    return absorbed(steps, paid, known) | infinite


def induction(toy, goal, player=None, plan=None):
    """The values within the horizon, if the player follows the plan of a strategy a step."""
    x = {v: Fraction(goal.kind == "reach" and v in goal.target) for v in toy}
    for step in reversed(range(goal.horizon)):
        later = dict(x)
        for name, (owner, moves, reward) in toy.items():
            if name not in goal.target | goal.avoid:
                options = [moves[plan[step][name]]] if owner == player and moves else moves.values()
                worth = [
                    paid + goal.discount * sum(p * later[t] for t, p in outcomes.items())
                    for outcomes, paid in options
                ]
                x[name] = reward + (max if owner == goal.maximiser else min)(worth, default=0)
    return x


def strategies(toy, player):
    own = [name for name, vertex in toy.items() if vertex.player == player and vertex.moves]
    return [dict(zip(own, pick, strict=True)) for pick in product(*(toy[v].moves for v in own))]


def secured(toy, goal, player, strategy):
    """What a player's part of the strategy guarantees against every reply."""
    if goal.horizon is not None:
        return induction(toy, goal, player, strategy)
    own = {v: move for v, move in strategy.items() if v in toy and toy[v].player == player}
    opponent, worst = (goal.minimiser, min) if player == goal.maximiser else (goal.maximiser, max)
    outcomes = [chain_values(toy, goal, own | reply) for reply in strategies(toy, opponent)]
    undefined = worst(-math.inf, math.inf)
    return {v: worst(x[v] if x[v] == x[v] else undefined for x in outcomes) for v in toy}


def true_values(toy, goal):
    if goal.horizon is not None:
        return induction(toy, goal)
    player = goal.maximiser
    outcomes = [secured(toy, goal, player, strategy) for strategy in strategies(toy, player)]
    return {v: max(outcome[v] for outcome in outcomes) for v in toy}
