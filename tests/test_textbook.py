"""Published answers, by every method that applies."""

import re
from fractions import Fraction

import numpy as np
import pytest
from pytest import approx
from textbook import GAMES, cliff, gambler, grid_world, student
from toys import GAME_METHODS, METHODS

import mdplp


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
    game = grid_world(["....", ".H..", "....", "...G"], {"H": -1, "G": 1}, step=-0.04)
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
