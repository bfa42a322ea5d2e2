"""Small games for the oracle, and the assertion that a solution keeps the promise on one."""

import json
import math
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


KINDS = ["reach", "discounted", "total", "signed-total", "to-reach", "mean", "horizon"]


def methods_for(toy, goal=None):
    """The methods that must apply."""
    choosers = {vertex.player for vertex in toy.values() if len(vertex.moves) > 1}
    names = set(GAME_METHODS if len(choosers) == 2 else METHODS)
    if goal and goal.horizon is not None:
        names &= {"auto", "value-iteration"}
    elif goal and goal.kind == "mean":
        names -= {"modified-policy-iteration", *["value-iteration"] * (len(choosers) == 2)}
    elif goal and goal.kind == "total" and len(choosers) == 2 and has_both_signs(toy):
        names -= {"value-iteration"}
    return {name: options for name, options in METHODS.items() if name in names}


def rewards_of(toy):
    rewards = [vertex.reward for vertex in toy.values()]
    return rewards + [move.reward for vertex in toy.values() for move in vertex.moves.values()]


def has_both_signs(toy):
    return min(rewards_of(toy)) < 0 < max(rewards_of(toy))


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


def random_case(seed, kind, weights=(1, 1, 2), scales=(1,)):
    rng = random.Random(f"{kind}{seed}")
    players = rng.choice([("max", "min"), ("max", "min"), ("max",), ("min",)])
    horizon = rng.choice([0, 1, 3, 12]) if kind == "horizon" else None
    kind = rng.choice(["reach", "discounted", "total"]) if kind == "horizon" else kind
    rewards = {
        "reach": [(0,)],
        "total": [(0, 0, 0, 1), (0,) * 8 + (1, 2), (0, 0, 0, -1), (0,) * 9 + (-1,)],
        "signed-total": [(0,) * 10 + (1, -1), (0, 0, -1, -1, -2, "1/2"), (0, 0, 1, 1, 2, -1)],
        "to-reach": [(0, 0, 0, 1), (0, 1, 2), (0,) * 6 + (1, 1, "-1/2")],
    }.get(kind, [(0, 0, 0, 1), (0, 0, -1), (0, 1, -1, "1/3")])
    rewards = [Fraction(reward) * scale for reward in rng.choice(rewards) for scale in scales]
    toy = random_toy(rng, players, rewards, weights)
    minimize = rng.random() < 0.4 and any(vertex.player == "max" for vertex in toy.values())
    goal = Goal(kind.removeprefix("signed-"), minimize=minimize, horizon=horizon)
    if kind == "reach":
        target = frozenset(["win", "v0"][: rng.choice([1, 1, 1, 2])])
        avoid = frozenset(rng.choice([(), (), (), ("v1",), ("v0",)]))
        goal = goal._replace(target=target, avoid=avoid)
    elif kind == "discounted":
        goal = goal._replace(discount=Fraction(rng.choice(["0", "1/2", "9/10", "9/10", "19/20"])))
    elif kind == "to-reach":
        goal = goal._replace(target=frozenset(["win", "lose"][: rng.choice([1, 2, 2, 2])]))
    elif kind != "mean":
        goal = goal._replace(target=frozenset(rng.choice([(), (), ("v0", "lose")])))
    if kind == "signed-total":
        toy["win"] = toy["win"]._replace(reward=Fraction(rng.choice([1, -1, 3])))
        toy["lose"] = toy["lose"]._replace(reward=-toy["win"].reward * (not goal.target))
    return toy, goal


def objective_of(goal):
    target, direction = list(goal.target), {"minimize": goal.minimize}
    return {
        "reach": lambda: mdplp.Reach(target, list(goal.avoid), goal.horizon, **direction),
        "discounted": lambda: mdplp.Discounted(goal.discount, goal.horizon, **direction),
        "total": lambda: mdplp.TotalReward(target, goal.horizon, **direction),
        "to-reach": lambda: mdplp.RewardToReach(target, **direction),
        "mean": lambda: mdplp.MeanPayoff(**direction),
    }[goal.kind]()


def floor_of(toy, goal):
    if goal.kind == "reach" or (goal.kind != "mean" and not has_both_signs(toy)):
        return 1e-290
    return min(1, max(map(abs, rewards_of(toy)))) or 1e-290


def assert_keeps_promise(toy, goal, truth, solution, tolerance=1e-6, floor=None):
    """The bounds enclose the truth, are close, and each player's strategy secures its own."""
    floor, strategy = floor or floor_of(toy, goal), solution.strategy
    if goal.horizon is None:
        strategy = {v: strategy[v] for v in toy if toy[v].player != "nature" and toy[v].moves}
    at_least = secured(toy, goal, goal.maximiser, strategy)
    at_most = secured(toy, goal, goal.minimiser, strategy)
    for vertex, true in truth.items():
        lower, value, upper = (m[vertex] for m in (solution.lower, solution.values, solution.upper))
        assert lower <= at_least[vertex] <= true <= at_most[vertex] <= upper, vertex
        assert lower <= value <= upper, vertex
        assert lower == upper or upper - lower <= 2 * tolerance * max(abs(value), floor), vertex
        assert lower == upper or math.isfinite(upper - lower), vertex
        if goal.kind == "reach":
            assert (value == 0, value == 1) == (true == 0, true == 1), vertex
