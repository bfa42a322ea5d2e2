"""What the tests of file formats share: awkward games, and a way to compare games exactly."""

import random
import warnings
from collections import defaultdict
from dataclasses import replace
from fractions import Fraction

import networkx as nx
import numpy as np

import mdplp
from mdplp.model.arena import NONE
from mdplp.model.numbers import fraction

WRITTEN = [".toml", ".csv", ".json", ".graphml", ".umb", ".tra"]
NAMES = [
    *["a b", 'say "hi"', "it's", "x,y", "x;y", "café", "状态", "=SUM(A1)", "-1", "007", "7", "1/2"],
    *[
        "<b>&amp;",
        " padded ",
        "two\nlines",
        "tab\there",
        "'quoted",
        "'=",
        "NA",
        "true",
        "#1",
        "a.b",
    ],
    *["start", "terminal", "back\\slash", "init", "mdplp_0", "[x]", "a:b"],
]
WEIGHTS = [[1, 1], [1, 2], [1, 2, 7], [1, 10**30], [3, 3, 3]]
REWARDS = [0, 0, 1, 2, 0.1, Fraction(1, 3), 10**20 + 1, 2**0.5, "0.12345678901234567890123"]


def awkward_game(seed, objective=None):
    """Odd names, all kinds of vertex, repeated successors, and rewards at every level."""
    rng = random.Random(seed)
    names = rng.sample(NAMES, rng.randint(3, 7))
    players = rng.choice([["max", "min"], ["max", "min"], ["max"], ["min"], ["nature"]])
    number = rng.choice([Fraction, float])
    graph = nx.MultiDiGraph(start=rng.choice(names))

    def paid():
        return {"reward": rng.choice(REWARDS), "fuel, café": rng.choice([0, 0, 3])}

    def throw(node):
        weights = rng.choice(WEIGHTS)
        for weight in weights:
            probability = number(Fraction(weight, sum(weights)))
            graph.add_edge(node, rng.choice(names), probability=probability, **paid())

    for name in names:
        graph.add_node(name, instant=False, **paid(), **{"Home é": rng.random() < 0.5})
        if seed % 3 == 0 and rng.random() < 0.8:
            graph.nodes[name]["priority"] = rng.randrange(4)
    graph.nodes[names[0]].update({"reward": 0, "fuel, café": 0})
    for name in names[2:]:
        graph.nodes[name]["player"] = player = rng.choice([*players, *players, "nature"])
        if player == "nature":
            throw(name)
            continue
        for move in rng.sample(NAMES, rng.randint(1, 2)) + rng.sample(names, 1):
            if any(move == action for *_, action in graph.out_edges(name, "action")):
                continue
            if move in names:
                if not graph.has_edge(name, move):
                    graph.add_edge(name, move, **paid())
            else:
                graph.add_node((name, move), instant=True)
                graph.add_edge(name, (name, move), action=move, **paid())
                throw((name, move))
    graph.graph["objective"] = objective and objective(names[0], names[1])
    return mdplp.from_networkx(graph)


def round_trip(game, path):
    with warnings.catch_warnings():
        warnings.simplefilter("ignore" if path.match("*.[ct]sv*") else "error", mdplp.NotWritten)
        mdplp.write(game, path)
    return mdplp.read(path)


def exact_form(game):
    """By name: each vertex's player, and each move's distribution and expected rewards."""
    tables, names = game.tables, game.vertices
    owner, choice_start, branch_start, successor = tables.arena

    def exact(part, index):
        return Fraction(0) if part is None else fraction(part.given(index))

    form = {}
    for vertex, name in enumerate(names):
        own = {key: exact(reward.vertex, vertex) for key, reward in tables.rewards.items()}
        moves = {}
        for choice, move in enumerate(tables.moves(vertex), choice_start[vertex]):
            branches = range(branch_start[choice], branch_start[choice + 1])
            total = sum(exact(tables.weight, branch) for branch in branches)
            chances = defaultdict(Fraction)
            paid = {key: own[key] + exact(r.choice, choice) for key, r in tables.rewards.items()}
            for branch in branches:
                chance = exact(tables.weight, branch) / total
                chances[names[successor[branch]]] += chance
                for key, reward in tables.rewards.items():
                    paid[key] += chance * exact(reward.branch, branch)
            moves[move if owner[vertex] else None] = dict(chances), paid
        form[name] = (int(owner[vertex]), moves) if moves else own
    return form


def extras(game):
    priority = game.tables.priority
    priority = np.full(len(game.vertices), NONE) if priority is None else priority
    labels = {label: set(vertices) for label, vertices in game.labels.items()}
    return game.start, labels, dict(zip(game.vertices, priority.tolist(), strict=True))


def with_plain_sets(objective):
    fields = {key: getattr(objective, key, None) for key in ("target", "avoid", "until")}
    plain = {key: set(vertices) for key, vertices in fields.items() if vertices is not None}
    if hasattr(objective, "discount"):
        plain["discount"] = fraction(objective.discount)
    return replace(objective, **plain)
