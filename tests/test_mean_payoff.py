"""The mean payoff at scale: games without chance in whole numbers, and MDPs."""

import random
from fractions import Fraction

import networkx as nx
import numpy as np
import pytest
from brute_force import Goal, Move, to_graph, true_values
from scipy import sparse
from sure_games import sure_case
from toys import assert_keeps_promise, floor_of, objective_of, random_toy

import mdplp
from mdplp import MeanPayoff
from mdplp.solvers import component_gains, gains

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


@pytest.fixture
def as_if_large(monkeypatch):
    """Sends small MDPs down the path of large ones."""
    for module in gains, component_gains:
        monkeypatch.setattr(module, "TEXTBOOK_SIZE", 0)


def assert_certified(game, objective, solution):
    """The certificate passes, and proves the solution's bounds."""
    certificate = solution.certificate
    mdplp.verify(game, objective, certificate)
    [lower], [upper] = certificate.lower, certificate.upper
    for vertex, least, most in zip(game.vertices, lower.values, upper.values, strict=True):
        assert solution.lower[vertex] <= Fraction(least) <= Fraction(most) <= solution.upper[vertex]


def assert_solves_mdp(seed, rewards, weights, tolerance=1e-6):
    rng = random.Random(seed)
    toy, goal = random_toy(rng, [rng.choice(["max", "min"])], rewards, weights), Goal("mean")
    if seed % 2:
        for sink in "win", "lose":
            toy[sink] = toy[sink]._replace(moves={None: Move({sink: Fraction(1)})})
    game = mdplp.from_networkx(to_graph(toy))
    solution = mdplp.solve(game, MeanPayoff(), tolerance=tolerance)
    assert_keeps_promise(toy, goal, true_values(toy, goal), solution, tolerance)
    assert_certified(game, MeanPayoff(), solution)


MDP_CASES = {
    "plain": ([0, 1, -1, "1/3", 2], [1, 1, 2]),
    "one sign": ([0, 1, 10**6], [1, 2]),
    "cancelling": ([10**9, -(10**9), 1], [1, 1]),
    "stiff": ([0, 1, -2], [1, Fraction(1, 10**7), Fraction(1, 10**18)]),
}


@pytest.mark.parametrize("case", MDP_CASES)
def test_the_path_of_large_mdps_against_brute_force(case, as_if_large, both_paths):
    for seed in range(15):
        assert_solves_mdp(seed, *MDP_CASES[case], tolerance=[1e-6, 1e-2, 1e-9][seed % 3])


@pytest.mark.parametrize("minimize", [False, True])
@pytest.mark.parametrize("back", [-1, 2])
def test_many_end_components_against_the_linear_program(back, minimize, as_if_large, both_paths):
    """Rooms in a row, each a periodic or random end component with ways out."""
    rng, count, size, rows = random.Random(back), 12, 5, []
    for room, place in np.ndindex(count, size):
        steps = {"wander": [(room, (place + 1) % size), (room, (place + 1 + room % 2) % size)]}
        if room < count - 1 and place % 2:
            steps["leave"] = [(min(max(room + k, 0), count - 1), 0) for k in (1, back)]
        for action, heads in steps.items():
            paid = rng.randrange(-5, 9)
            rows += [((room, place), action, head, 0.5, paid) for head in heads]
    game, objective = mdplp.from_transitions(rows), MeanPayoff(minimize=minimize)
    solution = mdplp.solve(game, objective)
    program = mdplp.linear_program(game, objective).solve(exact=False)
    assert dict(solution.values) == pytest.approx(dict(program.values), rel=1e-6, abs=1e-6)
    assert_certified(game, objective, solution)


@pytest.mark.parametrize("order", [1, -1])
def test_a_large_queue_has_its_closed_form(order, monkeypatch):
    """Two independent queues, with a drift either way through the vertices, and idle servers."""
    monkeypatch.setenv("MDPLP_COMPILE", "always")
    side, rows = 55, []
    for first, second in list(np.ndindex(side, side))[::order]:
        for action, service in ("serve", 0.3), ("rest", 0.1):
            steps = {(1, 0): 0.1, (0, 1): 0.15, (-1, 0): service, (0, -1): 0.45}
            for (down, right), chance in (steps | {(0, 0): 0.3 - service}).items():
                head = min(max(first + down, 0), side - 1), min(max(second + right, 0), side - 1)
                rows.append(((first, second), action, head, chance, first + second))
    game, objective = mdplp.from_transitions(rows), MeanPayoff(minimize=True)
    solution = mdplp.solve(game, objective)
    # At a load of 1/3 each queue has a mean length of 1/2, but for 3**-55.
    assert solution.lower[0, 0] < 1 < solution.upper[0, 0] < 1 + 2e-6
    assert_certified(game, objective, solution)


def test_a_game_in_which_nothing_moves():
    graph = nx.DiGraph()
    graph.add_node("end", reward=3)
    game = mdplp.from_networkx(graph)
    for exact in False, True:
        solution = mdplp.solve(game, MeanPayoff(), exact=exact)
        assert solution.values["end"] == 0
        assert_certified(game, MeanPayoff(), solution)


def test_a_long_queue_needs_no_rationals(monkeypatch):
    """Its biases reach 1e10, whose rounding is far above the tolerance."""
    monkeypatch.setenv("MDPLP_COMPILE", "always")
    size = 100_000
    length = np.arange(size)
    heads = np.clip(length[:, None] + [-1, 1], 0, size - 1).ravel()
    P = sparse.csr_matrix((np.tile([0.6, 0.4], size), heads, 2 * np.arange(size + 1)))
    game = mdplp.from_state_action_pairs(P, length, length)
    solution = mdplp.solve(game, MeanPayoff(), time_limit=60)
    assert solution.lower[0] < 2 < solution.upper[0]
