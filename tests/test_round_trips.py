"""What is written is read back as the same game."""

import gzip
import lzma
from fractions import Fraction
from pathlib import Path

import networkx as nx
import numpy as np
import pytest
from formats import WRITTEN, awkward_game, exact_form, extras, round_trip, with_plain_sets
from pytest import approx
from textbook import GAMES

import mdplp
from mdplp import Discounted, MeanPayoff, ModelError, Reach, RewardToReach, TotalReward

SAMPLES = Path(__file__).parent / "data" / "written"

# Each takes two terminals: one that pays nothing, and one that may pay.
SOLVED = [
    lambda free, paying: Reach([free]),
    lambda free, paying: Reach([paying], avoid=[free]),
    lambda free, paying: Discounted(0.9),
    lambda free, paying: Discounted("2/3", reward="fuel, café"),
    lambda free, paying: Reach([free, paying], horizon=2),
    lambda free, paying: Discounted(0.5, horizon=4),
    lambda free, paying: TotalReward(),
    lambda free, paying: TotalReward([free], horizon=3, reward="fuel, café"),
    lambda free, paying: RewardToReach([free, paying], minimize=False),
    lambda free, paying: MeanPayoff(),
]
STATED = [
    *SOLVED,
    lambda free, paying: Reach([free, paying], horizon=0, minimize=True),
    lambda free, paying: Reach([]),
    lambda free, paying: Discounted(0, horizon=4),
    lambda free, paying: RewardToReach([free], minimize=True),
    lambda free, paying: MeanPayoff(minimize=True),
]


@pytest.fixture(params=WRITTEN)
def path(request, tmp_path):
    return tmp_path / f"game{request.param}"


def test_names_and_exact_fractions(path):
    for seed in range(60):
        game = awkward_game(seed)
        again = round_trip(game, path)
        assert exact_form(again) == exact_form(game), seed
        assert extras(again) == extras(game), seed


@pytest.mark.parametrize("objective", SOLVED)
def test_values(path, objective):
    for seed in range(100, 112):
        game = awkward_game(seed, objective)
        models = game, round_trip(game, path)
        first, second = (mdplp.solve(model, game.objective, exact=True) for model in models)
        assert dict(second.values) == dict(first.values), seed


@pytest.mark.parametrize("extension", sorted(set(WRITTEN) - {".csv"}))
def test_stated_objectives(tmp_path, extension):
    for seed, objective in enumerate(STATED):
        game = awkward_game(seed, objective)
        again = round_trip(game, tmp_path / f"game{extension}")
        assert with_plain_sets(again.objective) == with_plain_sets(game.objective)


def test_textbook_games(path):
    for file in sorted(GAMES.glob("*.toml")):
        game = mdplp.read(file)
        assert exact_form(round_trip(game, path)) == exact_form(game), file.name


@pytest.mark.parametrize(("ending", "module"), [(".gz", gzip), (".XZ", lzma)])
def test_compression(path, ending, module):
    game, packed = awkward_game(1), path.with_name(path.name + ending)
    assert exact_form(round_trip(game, packed)) == exact_form(game)
    mdplp.write(game, path)
    assert module.decompress(packed.read_bytes()) == path.read_bytes()


@pytest.mark.parametrize("weights", [[1, 3], [0.333334, 0.666668], ["1/3", "1/7"], [0.1, "1/3"]])
def test_rescaled_rows_need_no_option_to_be_read(path, weights):
    rows = [("s", "go", to, weight) for to, weight in zip("st", weights, strict=True)]
    game = mdplp.from_transitions(rows, normalize=True)
    assert exact_form(round_trip(game, path)) == exact_form(game)


def test_numbers_past_the_range_of_doubles(path):
    tiny = Fraction(1, 10**5000)
    game = mdplp.from_transitions([("s", "go", "t", tiny, 10**400), ("s", "go", "u", 1 - tiny, 0)])
    assert exact_form(round_trip(game, path)) == exact_form(game)


def test_an_action_that_one_reward_structure_bars(path):
    graph = nx.DiGraph([("s", "t", {"toll": np.inf}), ("s", "u", {"toll": "1/3"})])
    graph.nodes["s"]["player"] = "max"
    solution = mdplp.solve(round_trip(graph, path), Discounted(0.5, reward="toll"))
    assert (solution.values["s"], solution.strategy["s"]) == (approx(1 / 3), "u")


@pytest.mark.parametrize("extension", [".json", ".graphml"])
def test_a_reward_structure_whose_name_looks_like_a_slip(tmp_path, extension):
    graph = nx.DiGraph([("s", "t", {"toll": 3})])
    graph.nodes["s"]["reward"] = 1
    path = tmp_path / f"game{extension}"
    mdplp.write(graph, path)
    path.write_text(path.read_text().replace("toll", "rewar"))
    assert mdplp.solve(mdplp.read(path), TotalReward(reward="rewar")).values["s"] == 3


def test_a_model_with_no_moves(path):
    graph = nx.DiGraph()
    graph.add_node("alone", reward=3)
    assert mdplp.solve(round_trip(graph, path), Discounted(0.5)).values == {"alone": 3}


def test_numbers_and_tuples_as_names(path):
    numbered = mdplp.from_arrays([[[0, 1], [0, 0]], [[1, 0], [0, 1]]], layout="action,state,next")
    again = round_trip(numbered, path)
    if path.suffix in (".toml", ".graphml"):
        assert again.vertices == ("0", "1")
    else:
        assert exact_form(again) == exact_form(numbered)
    grid = mdplp.explore((0, ("a", 1)), lambda s: {(1, 0): [((1, s[1]), 1)]})
    again = round_trip(grid, path)
    if path.suffix in (".json", ".umb", ".tra"):
        assert (exact_form(again), again.start) == (exact_form(grid), grid.start)
    else:
        assert again.start == "(0, ('a', 1))"


@pytest.mark.parametrize("extension", [".toml", ".csv", ".graphml"])
def test_names_that_would_collide(tmp_path, extension):
    with pytest.raises(ModelError, match="1 and '1' would both be written"):
        mdplp.write(mdplp.from_transitions([(1, "go", "1", 1)]), tmp_path / f"game{extension}")


def test_what_a_format_cannot_hold_is_said(tmp_path):
    with pytest.warns(mdplp.NotWritten, match="the objective"):
        mdplp.write(awkward_game(0, SOLVED[0]), tmp_path / "game.csv")
    unclear = nx.DiGraph([("s", "half", {"action": "go", "reward": 1}), ("half", "s")])
    unclear.nodes["s"]["player"] = "max"
    assert round_trip(unclear, tmp_path / "game.json").steps_are_ambiguous
    with pytest.raises(ModelError, match="instant=True or instant=False"):
        mdplp.write(unclear, tmp_path / "game.umb")
    with pytest.raises(ModelError, match="XML cannot hold"):
        mdplp.write(mdplp.from_transitions([("\x1b", "go", "t", 1)]), tmp_path / "game.graphml")
    with pytest.raises(ModelError, match="only read"):
        mdplp.write(unclear, tmp_path / "game.prism")


def test_a_failed_write_leaves_the_old_files(path, monkeypatch):
    mdplp.write(awkward_game(0), path)
    before = {file: file.read_bytes() for file in path.parent.iterdir()}

    def full_disk(_):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr("os.fsync", full_disk)
    with pytest.raises(ModelError, match=f"{path.name}: No space"):
        mdplp.write(awkward_game(1), path)
    assert {file: file.read_bytes() for file in path.parent.iterdir()} == before


def test_writing_over_another_model(path):
    mdplp.write(awkward_game(0), path)
    plain = mdplp.from_transitions([("s", "go", "t", 1)])
    assert exact_form(round_trip(plain, path)) == exact_form(plain)


@pytest.mark.parametrize("extension", WRITTEN)
def test_files_of_version_0_1_open_whole(extension):
    game = mdplp.read(SAMPLES / f"0.1{extension}")
    third, free = Fraction(1, 3), {"reward": 0, "fuel": 0}
    assert exact_form(game) == {
        "the start": (
            1,
            {
                "wait, é": ({"the start": 1}, {"reward": 1, "fuel": 0}),
                "risk": ({"=won": third, "foe": 2 * third}, {"reward": 3, "fuel": Fraction(1, 10)}),
            },
        ),
        "foe": (2, {"coin": ({"coin": 1}, free), "the start": ({"the start": 1}, free)}),
        "coin": (0, {None: ({"=won": Fraction(1, 4), "lost": Fraction(3, 4)}, free)}),
        "=won": {"reward": 5, "fuel": 0},
        "lost": free,
    }
    start, labels, priorities = extras(game)
    assert (start, labels, priorities["foe"]) == ("the start", {"all over": {"=won", "lost"}}, 2)
    assert game.objective == (None if extension == ".csv" else Reach(["=won"], ["lost"]))
