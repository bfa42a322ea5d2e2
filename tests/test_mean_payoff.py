"""The mean payoff at scale: games without chance in whole numbers, and MDPs."""

import random
from fractions import Fraction

import networkx as nx
import numpy as np
import pytest
from brute_force import to_graph, true_values
from sure_games import sure_case
from toys import assert_keeps_promise, floor_of, objective_of

import mdplp
from mdplp import MeanPayoff

REWARDS = {
    "ties": [0, 0, 1, -1],
    "fractions": [0, "1/3", "-2/7", "0.15", 5],
    "rounded": [10**18, -(10**18), 10**18 + 1, 1, 0],
    "no common denominator": [Fraction(k - 2, 10**7 + k) for k in range(6)],
    "tiny": [Fraction(1, 10**400), 0, -1],
}


@pytest.mark.parametrize("rewards", REWARDS)
def test_games_without_chance_against_brute_force(rewards, both_paths):
    for seed in range(25):
        toy, goal = sure_case(seed, REWARDS[rewards])
        game, objective = mdplp.from_networkx(to_graph(toy)), objective_of(goal)
        truth = true_values(toy, goal)
        for exact in False, True:
            solution = mdplp.solve(game, objective, exact=exact)
            assert_keeps_promise(toy, goal, truth, solution, floor=max(floor_of(toy, goal), 1e-290))
            mdplp.verify(game, objective, solution.certificate)
        assert {vertex: solution.values[vertex] for vertex in toy} == truth


def graph_game(heads, weights, owners):
    size, degree = heads.shape
    rows = zip(
        np.repeat(range(size), degree).tolist(),
        list(range(degree)) * size,
        heads.ravel().tolist(),
        [1] * heads.size,
        weights.ravel().tolist(),
        strict=True,
    )
    return mdplp.from_transitions(list(rows), player=dict(enumerate(owners)))


def family(name, size, rng):
    vertex = np.arange(size)[:, None]
    if name == "random":
        return rng.integers(size, size=(size, 3))
    side = int(size**0.5)
    return (
        vertex + {"grid": [1, -1, side, -side], "ring": [1, 2], "line": [-1, 0, 1]}[name]
    ) % size


@pytest.mark.parametrize("largest", [1, 1000, 10**13, 10**18])
@pytest.mark.parametrize("name", ["random", "grid", "ring", "line"])
def test_large_games_without_chance_pass_the_checker(name, largest, monkeypatch):
    monkeypatch.setenv("MDPLP_COMPILE", "always")
    rng = np.random.default_rng(largest % 97)
    heads = family(name, 1200, rng)
    weights = rng.integers(-largest, largest + 1, heads.shape)
    game = graph_game(heads, weights, rng.choice(["max", "min"], len(heads)).tolist())
    exact, rounded = (mdplp.solve(game, MeanPayoff(), exact=exact) for exact in (True, False))
    certificate = exact.certificate
    mdplp.verify(game, MeanPayoff(), certificate)
    values = np.asarray(exact.values)
    for [claim] in certificate.lower, certificate.upper:
        assert list(map(Fraction, claim.values)) == values.tolist()
    assert (np.asarray(rounded.lower) <= values).all()
    assert (values <= np.asarray(rounded.upper)).all()
    if largest <= 10**13:
        assert (np.asarray(rounded.values) == values.astype(float)).all()


def test_a_long_cycle_has_its_length_as_the_denominator():
    size = 10_007
    ring = nx.cycle_graph(size, nx.DiGraph)
    ring.nodes[0].update(player="min", reward=10**12)
    ring.add_edge(0, 0)
    assert mdplp.solve(ring, MeanPayoff(), exact=True).values[5] == Fraction(10**12, size)


def test_floats_stand_for_their_fractions():
    rng = random.Random(0)
    for numbers in [0.1, 0.25, 1e-7], [1 / 3, 1 - 0.7, 2.0], [rng.random() for _ in range(3)]:
        loop = mdplp.from_transitions([(k, "on", (k + 1) % 3, 1, numbers[k]) for k in range(3)])
        mean = sum(map(mdplp.model.numbers.fraction, numbers)) / 3
        solution = mdplp.solve(loop, MeanPayoff(), tolerance=1e-15)
        assert solution.lower[0] <= mean <= solution.upper[0]
        assert mdplp.solve(loop, MeanPayoff(), exact=True).values[0] == mean
