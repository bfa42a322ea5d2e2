"""Small games for the oracle, and the assertion that a solution keeps the promise on one."""

import json
import random
from fractions import Fraction
from pathlib import Path

from brute_force import Goal, Move, Vertex, secured

import mdplp

PLAYERS = ["nature", "max", "min"]
TRAPS = {
    trap["name"]: trap
    for trap in json.loads((Path(__file__).parent / "data" / "traps.json").read_text())
}

GAME_METHODS = {
    "auto": {},
    "value-iteration": {"method": "value-iteration"},
    "hoffman-karp": {"method": "hoffman-karp"},
    "hoffman-karp-lp": {"method": "hoffman-karp", "inner": "lp"},
}
METHODS = GAME_METHODS | {
    name: {"method": name}
    for name in ("lp", "dual-lp", "policy-iteration", "modified-policy-iteration")
}


def methods_for(toy):
    choosers = {vertex.player for vertex in toy.values() if len(vertex.moves) > 1}
    return GAME_METHODS if len(choosers) == 2 else METHODS


def trap_toy(name, seed=0):
    """A trap with its vertices and edges shuffled, its goal and its published values."""
    trap, rng = TRAPS[name], random.Random(seed)
    toy = {}
    for vertex, data in rng.sample(list(trap["vertices"].items()), len(trap["vertices"])):
        edges = [edge[1:] for edge in trap["edges"] if edge[0] == vertex]
        rng.shuffle(edges)
        if data["player"]:
            moves = {to: Move({to: Fraction(1)}) for (to,) in edges}
        else:
            moves = {None: Move({to: Fraction(p) for to, p in edges})} if edges else {}
        toy[vertex] = Vertex(PLAYERS[data["player"]], moves, Fraction(data["reward"]))
    stated = trap["objective"]
    goal = Goal(
        stated["kind"],
        frozenset(stated.get("targets", ())),
        discount=Fraction(stated.get("discount", 1)),
    )
    return toy, goal, {vertex: Fraction(value) for vertex, value in trap["values"].items()}


def random_toy(rng, players=("max", "min"), rewards=(0,), weights=(1, 1, 2)):
    """Few distinct numbers and many sure moves, which make for ties and end components."""
    inner = [f"v{number}" for number in range(rng.randint(2, 6))]

    def outcomes():
        successors = rng.sample([*inner, "win", "lose"], rng.randint(2, 3))
        if rng.random() < 0.3:
            successors = ["win", "lose"]
        drawn = {successor: Fraction(rng.choice(weights)) for successor in successors}
        return {successor: weight / sum(drawn.values()) for successor, weight in drawn.items()}

    def reward():
        return Fraction(rng.choice(rewards))

    toy = {"win": Vertex("nature", {}, reward()), "lose": Vertex("nature", {})}
    for name in inner:
        player = rng.choice([*players, *players, "nature"])
        moves = {None: Move(outcomes(), reward())} if player == "nature" else {}
        for number in range(0 if moves else rng.choice([1, 2, 2, 2, 3])):
            if rng.random() < 0.55:
                successor = rng.choice(inner)
                moves[successor] = Move({successor: Fraction(1)}, reward())
            else:
                moves[f"act{number}"] = Move(outcomes(), reward())
        toy[name] = Vertex(player, moves, reward())
    return dict(rng.sample(list(toy.items()), len(toy)))


def random_case(seed, kind):
    rng = random.Random(f"{kind}{seed}")
    players = rng.choice([("max", "min"), ("max", "min"), ("max",), ("min",)])
    rewards = (0,) if kind == "reach" else rng.choice([(0, 0, 0, 1), (0, 0, -1), (0, 1, -1, "1/3")])
    toy = random_toy(rng, players, rewards)
    minimize = rng.random() < 0.3 and any(vertex.player == "max" for vertex in toy.values())
    if kind == "reach":
        target = frozenset(["win", "v0"][: rng.choice([1, 1, 1, 2])])
        avoid = frozenset(rng.choice([(), (), (), ("v1",), ("v0",)]))
        return toy, Goal(kind, target, avoid, minimize=minimize)
    discount = Fraction(rng.choice(["0", "1/2", "9/10", "9/10", "19/20"]))
    return toy, Goal(kind, discount=discount, minimize=minimize)


def objective_of(goal):
    if goal.kind == "reach":
        return mdplp.Reach(list(goal.target), list(goal.avoid), minimize=goal.minimize)
    return mdplp.Discounted(goal.discount, minimize=goal.minimize)


def floor_of(toy, goal):
    rewards = [vertex.reward for vertex in toy.values()]
    rewards += [move.reward for vertex in toy.values() for move in vertex.moves.values()]
    if goal.kind == "reach" or not min(rewards) < 0 < max(rewards):
        return 1e-290
    return min(1, max(map(abs, rewards)))


def assert_keeps_promise(toy, goal, truth, solution, tolerance=1e-6, floor=None):
    """The bounds enclose the truth, are close, and each player's strategy secures its own."""
    floor = floor or floor_of(toy, goal)
    strategy = {v: solution.strategy[v] for v in toy if toy[v].player != "nature" and toy[v].moves}
    at_least = secured(toy, goal, goal.maximiser, strategy)
    at_most = secured(toy, goal, goal.minimiser, strategy)
    for vertex, true in truth.items():
        lower, value, upper = (m[vertex] for m in (solution.lower, solution.values, solution.upper))
        assert lower <= at_least[vertex] <= true <= at_most[vertex] <= upper, vertex
        assert lower <= value <= upper, vertex
        assert upper - lower <= 2 * tolerance * max(abs(value), floor), vertex
        if goal.kind == "reach":
            assert (value == 0, value == 1) == (true == 0, true == 1), vertex
