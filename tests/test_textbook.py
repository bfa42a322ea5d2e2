"""Published answers, by every method that applies."""

import re
from fractions import Fraction

import numpy as np
import pytest
from pytest import approx
from textbook import GAMES, cliff
from toys import GAME_METHODS, METHODS

import mdplp
from mdplp import gallery
from mdplp.gallery import four_by_three, gambler, student


@pytest.fixture(params=METHODS)
def options(request):
    return METHODS[request.param]


def test_slippery_cliff(options):
    solution = mdplp.solve(cliff(), mdplp.Discounted(0.9), **options)
    values = [solution.values[cell] for cell in [(3, 0), (2, 0), (3, 1)]]
    assert values == approx([2.854, 3.325, 2.260], abs=5e-4)
    q_values = {"up": 2.854, "right": 0.926, "down": -7.540, "left": 1.354}
    assert solution.q_values((3, 0)) == approx(q_values, abs=5e-4)
    assert solution.policy[3, 0] == "up"
    assert mdplp.solve(cliff(0), mdplp.Discounted(0.9), **options).values[3, 0] == approx(5.9049)


def test_student(options):
    solution = mdplp.solve(student(), mdplp.Discounted(0.85), **options)
    assert np.asarray(solution.values) == approx([493.49268701, 473.86063715, 504.61816264], 1e-10)
    assert dict(solution.policy) == {0: 2, 1: 0, 2: 0}


def test_grid_with_a_hole(options):
    game = gallery.grid_with_a_hole()
    values = mdplp.solve(game, mdplp.Discounted(0.9), **options).values
    expected = [
        [0.426686, 0.51854, 0.6206, 0.734],
        [0.51854, 0, 0.734, 0.86],
        [0.6206, 0.734, 0.86, 1],
        [0.734, 0.86, 1, 0],
    ]
    assert np.reshape(values, (4, 4)) == approx(np.array(expected), 1e-12)


@pytest.mark.parametrize("method", GAME_METHODS)
def test_ten_vertex_game(method):
    solution = mdplp.solve(mdplp.read(GAMES / "ten_vertices.toml"), **METHODS[method])
    for vertices, numerator in [("s a b n1", 16), ("c n3", 13), ("n2 d", 26)]:
        for vertex in vertices.split():
            assert solution.values[vertex] == approx(numerator / 35, 1e-15)
    assert solution.strategy == {"s": "a", "a": "n1", "d": "n2", "b": "a", "c": "n3"}


def test_ten_vertex_game_with_every_choice_given_to_max(options):
    graph = mdplp.read(GAMES / "ten_vertices.toml").to_networkx()
    graph.add_nodes_from("bc", player="max")
    assert mdplp.solve(graph, **options).value == approx(4 / 5, 1e-14)


def test_gambler(options):
    solution = mdplp.solve(gambler(), mdplp.Reach(100), **options)
    expected = {25: 0.16, 50: 0.4, 75: 0.64, 1: 0.0020656248, 51: 0.4030984372, 99: 0.9643329672}
    assert {s: solution.values[s] for s in expected} == approx(expected, abs=1e-10)
    assert solution.policy[50] == 50
    assert solution.policy[51] in {1, 49}
    assert solution.policy[64] in {11, 14, 36}
    assert 0 not in solution.policy.values()


@pytest.mark.parametrize("path", sorted(GAMES.glob("*.toml")), ids=lambda path: path.stem)
def test_each_game_file_gives_the_answer_that_it_states(path):
    answer = Fraction(re.search(r"^# Answer: (\S+)$", path.read_text(), re.MULTILINE)[1])
    game = mdplp.read(path)
    for options in (GAME_METHODS if "two-player" in repr(game) else METHODS).values():
        solution = mdplp.solve(game, **options)
        assert solution.lower[game.start] <= answer <= solution.upper[game.start]
        assert solution.value == approx(float(answer), 1e-13)


def test_russell_and_norvig(options):
    solution = mdplp.solve(four_by_three(), mdplp.TotalReward(), **options)
    expected = {
        (1, 3): (0.811558, "right"),
        (2, 3): (0.867808, "right"),
        (3, 3): (0.917808, "right"),
        (1, 2): (0.761558, "up"),
        (3, 2): (0.660274, "up"),
        (1, 1): (0.705308, "up"),
        (2, 1): (0.655308, "left"),
        (3, 1): (0.611416, "left"),
        (4, 1): (0.387925, "left"),
    }
    for cell, (value, move) in expected.items():
        assert (solution.values[cell], solution.policy[cell]) == (approx(value, abs=5e-7), move)
    exact = mdplp.solve(four_by_three(), mdplp.TotalReward(), exact=True, **options)
    assert exact.value == Fraction(4119, 5840)


@pytest.mark.parametrize("method", [name for name in METHODS if "modified" not in name])
@pytest.mark.parametrize(
    ("name", "gain", "policy"),
    [
        ("toymaker", "2", ["advertise", "research"]),
        ("taxicab", "1588/119", ["stand"] * 3),
        ("inventory", "97/44", ["three", "none", "none", "none"]),
    ],
)
def test_gains(name, gain, policy, method):
    game = mdplp.read(GAMES / f"{name}.toml")
    solution = mdplp.solve(game, mdplp.MeanPayoff(), **METHODS[method])
    assert np.asarray(solution.values) == approx(float(Fraction(gain)), 1e-14)
    assert list(solution.policy.values()) == policy
    exact = mdplp.solve(game, mdplp.MeanPayoff(), exact=True, **METHODS[method])
    assert set(exact.values.values()) == {Fraction(gain)}


@pytest.mark.parametrize(
    ("name", "values"),
    [
        ("toymaker", "2020/91 160/13"),
        ("taxicab", "1459720/11999 1623540/11999 1473920/11999"),
        ("inventory", "74405/4244 92185/4244 107985/4244 116845/4244"),
        ("forest", "26.244 29.484 33.484"),
    ],
)
def test_exact_discounted_values(name, values, options):
    solution = mdplp.solve(mdplp.read(GAMES / f"{name}.toml"), exact=True, **options)
    assert list(solution.values.values()) == [Fraction(value) for value in values.split()]
    assert solution.lower == solution.upper


@pytest.mark.parametrize("exact", [False, True])
@pytest.mark.parametrize(
    ("name", "horizon", "values", "moves"),
    [
        ("toymaker", 1, "6 -3", "wait"),
        ("toymaker", 2, "8.2 -1.7", "advertise wait"),
        ("toymaker", 3, "10.22 0.23", "advertise advertise wait"),
        ("toymaker", 4, "12.222 2.223", "advertise advertise advertise wait"),
        ("inventory", 1, "0 5 6 5", "none"),
        ("inventory", 2, "2 25/4 10 21/2", "two none"),
        ("inventory", 3, "67/16 129/16 194/16 227/16", "three two none"),
    ],
)
def test_horizons(name, horizon, values, moves, exact):
    game = mdplp.read(GAMES / f"{name}.toml")
    solution = mdplp.solve(game, mdplp.TotalReward(horizon=horizon), exact=exact)
    expected = [Fraction(value) for value in values.split()]
    assert list(solution.values.values()) == (expected if exact else approx(expected, 1e-13))
    assert [strategy[game.start] for strategy in solution.strategy] == moves.split()
    assert max(solution.q_values(game.start).values()) == approx(expected[0])


def test_all_moves_that_preserve_the_value():
    solution = mdplp.solve(gambler(), mdplp.Reach(100), exact=True)
    assert [solution.values[s] for s in (25, 50, 75)] == [Fraction(n, 25) for n in (4, 10, 16)]
    moves = {capital: solution.preserving_moves(capital) for capital in (50, 51, 64)}
    assert moves == {50: [0, 50], 51: [0, 1, 49], 64: [0, 11, 14, 36]}
    tie = mdplp.solve(mdplp.read(GAMES / "two_states.toml"), mdplp.Discounted("10/11"), exact=True)
    assert (tie.values, tie.preserving_moves("s1")) == ({"s1": 0, "s2": -11}, ["patient", "greedy"])


def fractions(text):
    return [Fraction(number) for number in text.split()]


def uniform_policy(game):
    moves = dict.fromkeys(["up", "right", "down", "left"], "1/4")
    return dict.fromkeys(mdplp.solve(game).policy, moves)


def test_the_gallerys_ten_vertices():
    game, from_file = gallery.ten_vertices(), mdplp.read(GAMES / "ten_vertices.toml")
    solution = mdplp.solve(game, exact=True)
    assert [35 * value for value in solution.values.values()] == [
        16,
        16,
        26,
        16,
        13,
        16,
        26,
        13,
        35,
        0,
    ]
    assert solution.strategy == mdplp.solve(from_file).strategy
    graph = game.to_networkx()
    graph.add_nodes_from("bc", player="max")
    assert mdplp.solve(graph, exact=True).value == Fraction(4, 5)


def test_russell_and_norvigs_fourth_edition():
    third, fourth = (mdplp.solve(four_by_three(edition=n), exact=True) for n in (3, 4))
    assert (third.values[4, 3], third.values[4, 2]) == (1, -1)
    assert {fourth.values[cell] - third.values[cell] for cell in third.policy} == {Fraction(1, 25)}
    assert fourth.value == approx(0.7453, abs=5e-5)


def test_five_by_five_gridworld(options):
    game = gallery.gridworld_5x5()
    optimal = [
        [22.0, 24.4, 22.0, 19.4, 17.5],
        [19.8, 22.0, 19.8, 17.8, 16.0],
        [17.8, 19.8, 17.8, 16.0, 14.4],
        [16.0, 17.8, 16.0, 14.4, 13.0],
        [14.4, 16.0, 14.4, 13.0, 11.7],
    ]
    uniform = [
        [3.3, 8.8, 4.4, 5.3, 1.5],
        [1.5, 3.0, 2.3, 1.9, 0.5],
        [0.1, 0.7, 0.7, 0.4, -0.4],
        [-1.0, -0.4, -0.4, -0.6, -1.2],
        [-1.9, -1.3, -1.2, -1.4, -2.0],
    ]
    for model, expected in (game, optimal), (game.fix(uniform_policy(game)), uniform):
        values = mdplp.solve(model, **options).values
        assert np.reshape(values, (5, 5)).round(1).tolist() == expected
    assert mdplp.solve(game, exact=True, **options).values[0, 1] == Fraction(1000000, 40951)


def test_four_by_four_gridworld(options):
    game = gallery.gridworld_4x4()
    values = mdplp.solve(game.fix(uniform_policy(game)), exact=True, **options).values
    expected = "0 -14 -20 -22  -14 -18 -20 -20  -20 -20 -18 -14  -22 -20 -14 0"
    assert list(values.values()) == fractions(expected)


@pytest.mark.parametrize(
    ("name", "objective", "values", "policy"),
    [
        ("toymaker", None, "2020/91 160/13", ["advertise", "research"]),
        ("toymaker", mdplp.MeanPayoff(), "2 2", ["advertise", "research"]),
        ("taxicab", None, "1459720/11999 1623540/11999 1473920/11999", ["stand"] * 3),
        ("taxicab", mdplp.MeanPayoff(), "1588/119 " * 3, ["stand"] * 3),
        ("two_states", None, "-60/7 -20", ["patient", "stay"]),
        ("two_states", mdplp.Discounted(0.9), "1 -10", ["greedy", "stay"]),
        ("inventory", None, "74405/4244 92185/4244 107985/4244 116845/4244", [3, 0, 0, 0]),
        ("inventory", mdplp.MeanPayoff(), "97/44 " * 4, [3, 0, 0, 0]),
        ("forest", None, "26.244 29.484 33.484", ["wait"] * 3),
        ("forest", mdplp.Discounted(0.96), "74.6496 78.1056 82.1056", ["wait"] * 3),
    ],
)
def test_the_gallerys_small_mdps(name, objective, values, policy):
    for exact in False, True:
        solution = mdplp.solve(gallery.load(name), objective, exact=exact)
        expected = fractions(values)
        assert list(solution.values.values()) == (expected if exact else approx(expected, 1e-13))
        assert list(solution.policy.values()) == policy


def test_putermans_actions_tie():
    tie = mdplp.solve(gallery.two_states(), mdplp.Discounted("10/11"), exact=True)
    assert (tie.values, tie.q_values("s1")) == ({"s1": 0, "s2": -11}, {"patient": 0, "greedy": 0})


@pytest.mark.parametrize(
    ("name", "horizon", "values", "first_moves"),
    [
        ("toymaker", 1, "6 -3", ["wait", "wait"]),
        ("toymaker", 2, "8.2 -1.7", ["advertise", "research"]),
        ("toymaker", 3, "10.22 0.23", ["advertise", "research"]),
        ("toymaker", 4, "12.222 2.223", ["advertise", "research"]),
        ("inventory", 1, "0 5 6 5", [0, 0, 0, 0]),
        ("inventory", 2, "2 25/4 10 21/2", [2, 0, 0, 0]),
        ("inventory", 3, "67/16 129/16 194/16 227/16", [3, 0, 0, 0]),
    ],
)
def test_the_gallerys_horizons(name, horizon, values, first_moves):
    solution = mdplp.solve(gallery.load(name), mdplp.TotalReward(horizon=horizon), exact=True)
    assert list(solution.values.values()) == fractions(values)
    assert list(solution.strategy[0].values()) == first_moves


@pytest.mark.parametrize(
    ("name", "rewards"),
    [
        ("toymaker", "6 4  -3 -5"),
        ("taxicab", "8 11/4 17/4  16 15  7 4 9/2"),
        ("inventory", "0 -1 -2 -5  5 0 -3  6 -1  5"),
        ("forest", "0 0  0 1  4 2"),
    ],
)
def test_expected_rewards_of_one_step(name, rewards):
    solution = mdplp.solve(gallery.load(name), mdplp.Discounted(0), exact=True)
    paid = [q for state in solution.values for q in solution.q_values(state).values()]
    assert paid == fractions(rewards)


def test_baier_and_katoens_chains(options):
    def value(game, objective=None):
        return mdplp.solve(game, objective, exact=True, **options).value

    die, faces = gallery.knuth_yao_die(), ["one", "two", "three", "four", "five", "six"]
    assert {value(die, mdplp.Reach(face)) for face in faces} == {Fraction(1, 6)}
    assert value(die, mdplp.RewardToReach(faces, minimize=True)) == Fraction(11, 3)
    assert value(gallery.craps()) == Fraction(244, 495)
    assert value(gallery.lossy_channel()) == Fraction(10, 9)
    steps = gallery.lossy_channel().to_networkx()
    steps.add_nodes_from(["start", "try", "lost"], steps=1)
    until_delivered = mdplp.RewardToReach("delivered", minimize=True, reward="steps")
    assert value(steps, until_delivered) == Fraction(20, 9)


def test_pig():
    solution = mdplp.solve(gallery.pig())
    assert len(solution.values) == 2 * 505_000 + 2
    assert solution.value == approx(0.5305927, abs=5e-8)
    assert [solution.strategy[1, 0, 0, total] for total in range(22)] == ["roll"] * 21 + ["hold"]


@pytest.mark.parametrize("method", GAME_METHODS)
def test_piglet(method):
    values = mdplp.solve(gallery.piglet(), exact=True, **METHODS[method]).values
    states = [(0, 0, 0), (0, 0, 1), (0, 1, 0), (0, 1, 1), (1, 0, 0), (1, 1, 0)]
    expected = fractions("4/7 5/7 2/5 3/5 4/5 2/3")
    assert [values[1, *state] for state in states] == expected
    assert [1 - values[2, *state] for state in states] == expected
