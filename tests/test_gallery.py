"""The gallery's families, maps and names. Its published answers are in test_textbook.py."""

import inspect
import json
from fractions import Fraction

import numpy as np
import pytest
from pytest import approx

import mdplp
from mdplp import ModelError, gallery


def test_every_model_is_listed():
    assert {*gallery.MODELS, "MODELS", "load", "grid_world"} == set(gallery.__all__)


@pytest.mark.parametrize("name", sorted(gallery.MODELS.keys() - {"pig"}))
def test_each_model_states_a_question_with_a_certified_answer(name):
    smaller = {"warehouse": ":levels=8,order_sizes=3", "slippery_grid": ":side=4"}
    game = gallery.load(name + smaller.get(name, ""))
    solution = mdplp.solve(game)
    mdplp.verify(game, game.objective, solution.certificate)
    assert solution.lower[game.start] <= solution.value <= solution.upper[game.start]


@pytest.mark.parametrize("build", [gallery.random_mdp, gallery.random_game])
def test_the_seed_decides_a_random_model(build):
    first, again, other = (np.asarray(mdplp.solve(build(12, seed=s)).values) for s in (1, 1, 2))
    assert first.shape == (12,)
    assert (first == again).all()
    assert (first != other).all()


def test_an_opponent_lowers_the_values():
    assert "two-player" in repr(gallery.random_game(2))
    game, mdp = mdplp.solve(gallery.random_game(12)), mdplp.solve(gallery.random_mdp(12))
    assert (np.asarray(game.values) < np.asarray(mdp.values)).all()


def test_value_iteration_takes_exponentially_many_sweeps():
    for length in 3, 5, 7:
        solution = mdplp.solve(gallery.haddad_monmege(length), method="value-iteration")
        assert solution.stats.iterations > 10 * 2**length
    assert mdplp.solve(gallery.haddad_monmege(60), exact=True).value == Fraction(1, 2)


@pytest.mark.parametrize("rooms", [1, 5, 40])
def test_strategy_improvement_takes_a_round_for_each_room(rooms):
    alone = mdplp.solve(gallery.corridor(rooms), method="policy-iteration")
    guarded = mdplp.solve(gallery.guarded_corridor(rooms), method="hoffman-karp")
    assert alone.stats.iterations == guarded.stats.iterations == rooms + 1
    assert alone.value == approx((1 - 1 / (4 * rooms)) ** rooms)
    assert guarded.value == approx((1 - 1 / (8 * rooms)) ** (2 * rooms - 1) * 7 / 8)


def test_a_map():
    text = """
        S $ .
        . # G
    """
    objective = mdplp.TotalReward(horizon=3)
    game = gallery.grid_world(text, {"G": 5}, step="-1/3", rewards={"$": 1}, objective=objective)
    assert list(game.vertices) == [(0, 0), (0, 1), (0, 2), (1, 0), (1, 2)]
    assert (game.start, set(game.labels["G"])) == ((0, 0), {(1, 2)})
    assert mdplp.solve(game, exact=True).value == 1 - Fraction(1, 3) + 5


def test_slipping_is_exact():
    game = gallery.grid_world(["SG"], {"G": 1}, slip="1/3", objective=mdplp.Discounted(0))
    q_values = mdplp.solve(game, exact=True).q_values((0, 0))
    assert q_values == dict.fromkeys(["up", "right", "down"], Fraction(1, 3)) | {"left": 0}


@pytest.mark.parametrize(
    ("rows", "options", "message"),
    [
        (["S.", "G"], {}, "row 1 of the map has 1 cells"),
        ("", {}, "no cell to stand on"),
        ("##", {}, "no cell to stand on"),
        ("SSG", {}, "2 cells marked S"),
        ("S.g", {}, "no cell of the map is marked 'G'"),
        ("S.G", {"slip": 0.6}, "slip must be from 0 to 1/2"),
        ("S.G", {"rewards": {"G": 2}}, "both ends and rewards"),
        ("S.G", {"step": "much"}, "not a number"),
    ],
)
def test_bad_maps(rows, options, message):
    with pytest.raises(ModelError, match=message):
        gallery.grid_world(rows, {"G": 1}, **options)


@pytest.mark.parametrize("name", gallery.MODELS)
def test_each_parameter_is_checked(name):
    for parameter in [*inspect.signature(gallery.MODELS[name]).parameters, "unknown"]:
        with pytest.raises(ModelError, match=r"nonsense"):
            gallery.load(f"{name}:{parameter}=nonsense")


@pytest.mark.parametrize("name", gallery.MODELS)
def test_a_size_that_no_model_may_have_is_refused_at_once(name):
    parameters = inspect.signature(gallery.MODELS[name]).parameters
    for size in [p for p in parameters.values() if p.annotation == "int" and p.name != "seed"]:
        with pytest.raises(ModelError, match=r"choose smaller|must be"):
            gallery.load(f"{name}:{size.name}={10**20}")


def test_solving_by_name(run):
    def value(*arguments):
        return json.loads(run("solve", *arguments, "--exact", "--json")[1])["value"]

    assert value("gallery:ten-vertices") == "16/35"
    assert value("gallery:gambler:goal=4,chance=1/3") == "1/3"
    assert value("gallery:slippery_cliff:slip=0", "--reach", "G") == "1"
    assert value("gallery:recursive-ladder:rungs=3") == "1"
    code, _, errors = run("solve", "gallery:taxi")
    assert code == 2
    assert "did you mean 'taxicab'" in errors


def test_the_list(run):
    code, output, _ = run("gallery")
    assert code == 0
    assert [line.split()[0] for line in output.splitlines()[2:-2]] == list(gallery.MODELS)
    assert run("gallery", "gambler")[1].startswith("gallery:gambler:goal=100,chance=0.4\n")
