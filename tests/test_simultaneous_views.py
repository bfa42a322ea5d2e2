"""Building, reading, checking and showing games with simultaneous moves."""

import json
from dataclasses import replace
from fractions import Fraction
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from matrix_games import random_matrices
from pytest import approx

import mdplp
from mdplp import Discounted, InvalidCertificate, ModelError, Reach, TotalReward, gallery
from mdplp import from_matrix_games as game_of

DATA = Path(__file__).parent / "data"
MIXED = """start = "s"
terminal = ["end"]
[objective]
total_reward = true
[simultaneous]
s.up = { left = "a", right = "b" }
s.down = { right = { c = "1/2", end = "1/2" }, left = "end" }
[max]
a = ["b", "end"]
[min]
b = { quit = "end", go = "c" }
[nature]
c = { end = 1 }
[reward]
s = { up = 1, down = { left = 4, right = { c = 2 } } }
b = { quit = 3 }
c = 5
end = 1
"""
TRA = """# Transitions (CSG)
2:3 5 6
0 0 1 1 [h,t,-]
0 1 0 0.5 [t,t,-]
0 1 1 0.5 [t,t,-]
0 2 1 1 [t,h,-]
0 3 1 1 [h,h,-]
1 0 1 1 [-,-,-]
"""


def read(tmp_path, name, text, **options):
    (tmp_path / name).write_text(text)
    return mdplp.read(tmp_path / name, **options)


def test_the_forms_of_a_matrix():
    named = {"a": {"x": 3, "y": "-1"}, "b": {"y": 1, "x": Fraction(-1)}}
    frame = pd.DataFrame([[3, -1], [-1, 1]], ["a", "b"], ["x", "y"])
    for game in game_of({"start": named}, objective=TotalReward()), game_of(frame):
        assert game.moves("start") == (["a", "b"], ["x", "y"])
        assert mdplp.solve(game).q_values("start")["a", "y"] == -1
        assert mdplp.solve(game).value == approx(1 / 3)
    game = game_of({"s": [[{"end": 1}, 0]]}, labels={"done": ["end"]})
    assert game.vertices == ("s", "end", "end'")
    assert mdplp.solve(game, Reach(game.labels["done"])).value == 0
    assert "simultaneous-move game" in repr(game)


@pytest.mark.parametrize(
    ("matrices", "message"),
    [
        ({}, "no vertices"),
        ([1, 2], "row 0: expected a list"),
        ([[1, 2], [3]], "row 1 has the columns 0, but row 0 has 0, 1"),
        ([[]], "row 0 is empty"),
        ([[1, (1, -1)]], r"action \(0, 1\): a cell is"),
        ([[1, "much"]], r"action \(0, 1\): 'much' is not a number"),
        ([[1, np.nan]], "NaN"),
        ([[1, np.inf], [0, 0]], "no pair of moves can be unavailable"),
        ({"s": [[1, {"s": 0}]]}, "no pair of moves can be unavailable"),
        ({"s": [[(1, {"s": "1/3"})]]}, "sum to 1/3"),
    ],
)
def test_bad_matrices(matrices, message):
    with pytest.raises(ModelError, match=message):
        game_of(matrices)


@pytest.mark.parametrize(
    "call",
    [
        lambda game: mdplp.solve(game, exact=True),
        lambda game: mdplp.solve(game, method="lp"),
        lambda game: mdplp.solve(game, method="policy-iteration"),
        lambda game: mdplp.solve(game, Discounted(0.5, 2), method="hoffman-karp"),
        lambda game: mdplp.solve(game, mdplp.MeanPayoff()),
        lambda game: mdplp.solve(game, mdplp.Parity()),
        lambda game: mdplp.solve(game, mdplp.RewardToReach("won", minimize=True)),
        lambda game: mdplp.solve(game).annotate(None),
        lambda game: mdplp.trace(game, exact=True),
        lambda game: mdplp.solve_constrained(game, at_most={"reward": 1}),
        lambda game: mdplp.learn.q_learning(game),
        lambda game: mdplp.reductions.discounted_to_simple_stochastic(game),
        mdplp.linear_program,
        mdplp.Game.to_networkx,
    ],
)
def test_what_does_not_apply(call):
    with pytest.raises(ModelError, match="simultaneous"):
        call(gallery.big_match())


@pytest.mark.parametrize("extension", ["csv", "json", "graphml", "umb", "tra", "pg"])
def test_other_formats_refuse(extension, tmp_path):
    with pytest.raises(ModelError, match=r"\.toml"):
        mdplp.write(gallery.big_match(), tmp_path / f"game.{extension}")
    assert not list(tmp_path.iterdir())


def test_evaluating_and_fixing():
    game, fair = gallery.big_match(), {"playing": (None, ["1/2", "1/2"])}
    assert mdplp.evaluate(game, None, fair, exact=True).value == 5
    timid = mdplp.evaluate(game, None, {"playing": ("top", None)})
    assert (timid.value, timid.strategy["playing"][1].tolist()) == (0, [0, 1])
    assert mdplp.evaluate(
        game, Discounted(0.9, minimize=True), timid.strategy.rows
    ).value == approx(10)
    both = {"playing": ({"top": 0.5, "bottom": 0.5}, "right")}
    evaluation = mdplp.evaluate(game, None, both, exact=True)
    assert evaluation.value == Fraction(100, 11)
    mdplp.verify(game.fix(both), None, evaluation.certificate)
    assert "Markov chain" in repr(game.fix(both))
    reply = mdplp.solve(game.fix({"playing": ([0.5, 0.5], None)}), method="lp")
    assert (reply.value, reply.strategy["playing"]) == (approx(10 / 11), "left")


def test_a_solutions_own_strategy_secures_its_bound_exactly():
    game = gallery.irrational_game()
    solution = mdplp.solve(game)
    parts = solution.strategy.rows, solution.strategy, solution.strategy.columns
    least, played, most = (mdplp.evaluate(game, None, part, exact=True).value for part in parts)
    assert solution.lower["s"] <= least < played < most <= solution.upper["s"]
    assert mdplp.solve(game.fix(dict(parts[0]))).value == approx(least, rel=1e-13)


def test_a_partial_strategy_leaves_simultaneous_moves():
    game = game_of({"s": [[(1, {"t": 1}), 0], [0, 2]], "t": [[1, 0], [0, 1]]})
    half = {"s": ([0.5, 0.5], None)}
    assert game.fix(half).moves("s") == (["-"], [0, 1])
    assert mdplp.solve(game.fix(half), TotalReward()).value == approx(0.75)
    with pytest.raises(ModelError, match="no row for 't'"):
        mdplp.evaluate(game, TotalReward(), half)


@pytest.mark.parametrize(
    ("entry", "message"),
    [
        ([0.5, 0.5], "give a pair"),
        ((0.5, 0.5), "give a pair"),
        ("top", "give a pair"),
        (("tip", None), "row player has no move 'tip'"),
        ((None, [1, 0, 0]), "2 moves, but 3 probabilities"),
        (([0.5, 0.6], None), "must sum to 1"),
    ],
)
def test_bad_strategies(entry, message):
    with pytest.raises(ModelError, match=message):
        gallery.big_match().fix({"playing": entry})


@pytest.mark.parametrize(
    ("mixture", "message"),
    [
        ([0.5, 0.5], "'playing', against the column 'left'"),
        ([1], "a weight for each row"),
        ([2, -1], "not negative"),
        ([0, 0], "not all 0"),
        (["inf", 1], "finite"),
    ],
)
def test_a_forged_mixture(mixture, message):
    game = gallery.big_match()
    certificate = mdplp.solve(game).certificate
    certificate.lower[0].mixtures[0] = mixture
    with pytest.raises(InvalidCertificate, match=message):
        mdplp.verify(game, None, certificate)


def test_forged_bounds():
    game = game_of({"s": [[{"s": 1}, {"s": 1}], [{"win": 1}, 0], [0, {"win": 1}]]})
    certificate = mdplp.solve(game, Reach("win")).certificate
    with pytest.raises(InvalidCertificate):
        mdplp.verify(game, Reach("win", minimize=True), certificate)
    certificate.lower[0].values[0], certificate.lower[0].mixtures[0] = 0.9, [1, 0, 0]
    with pytest.raises(InvalidCertificate, match="loop for ever"):
        mdplp.verify(game, Reach("win"), certificate)
    certificate.lower[0] = replace(certificate.lower[0], mixtures=[], moves=[2, 0, 0])
    with pytest.raises(InvalidCertificate, match="a weight for each row"):
        mdplp.verify(game, Reach("win"), certificate)


def test_the_pinned_files_open():
    game = mdplp.read(DATA / "simultaneous" / "0.1.toml")
    mdplp.verify(game, None, DATA / "simultaneous" / "big_match.v1.json")
    assert mdplp.solve(game).value == approx(5)


def test_toml_with_turn_based_vertices(tmp_path):
    game = read(tmp_path, "game.toml", MIXED)
    assert game.moves("b") == (["-"], ["quit", "go"])
    mdplp.write(game, tmp_path / "again.toml")
    for model in game, mdplp.read(tmp_path / "again.toml"):
        solution = mdplp.solve(model)
        mdplp.verify(model, None, solution.certificate)
        cells = {("up", "left"): 5, ("up", "right"): 5, ("down", "left"): 5, ("down", "right"): 4.5}
        assert solution.q_values("s") == approx(cells)


def test_toml_round_trips(tmp_path):
    for seed in range(8):
        game = game_of(random_matrices(seed, scaled=True), objective=Discounted("2/3"))
        mdplp.write(game, tmp_path / "game.toml")
        mdplp.verify(mdplp.read(tmp_path / "game.toml"), None, mdplp.solve(game).certificate)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        (', left = "end" }', " }", "Every pair of moves needs a cell"),
        ('left = "a"', 'left = "aa"', r"s\.up\.left: 'aa' is not declared"),
        ("up = 1", "upp = 1", "did you mean 'up'"),
        ("up = 1", "up = [1, 2, 3]", "needs 2 entries, but has 3"),
        ('s.up = { left = "a", right = "b" }', 's.up = "a"', "row 'up': expected a list"),
    ],
)
def test_bad_toml(old, new, message, tmp_path):
    with pytest.raises(ModelError, match=message):
        read(tmp_path, "game.toml", MIXED.replace(old, new))


def test_tra_with_coalitions_and_rewards(tmp_path):
    (tmp_path / "game.trew").write_text("2 5 2\n0 0 1 2\n0 2 1 3\n")
    game = read(tmp_path, "game.tra", TRA, maximizers=[0, 2])
    assert game.moves(0) == (["h,-", "t,-"], ["t", "h"])
    cells = mdplp.solve(game, Discounted(0)).q_values(0)
    assert cells == {("h,-", "t"): 2, ("h,-", "h"): 0, ("t,-", "t"): 0, ("t,-", "h"): 3}
    assert read(tmp_path, "game.tra", TRA, maximizers=[2]).moves(0)[0] == ["-"]
    with pytest.raises(ModelError, match="maximizers"):
        mdplp.read(tmp_path / "game.tra")


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("[h,h,-]", "[h,x,-]", "state 0 needs exactly one choice for each"),
        ("[h,h,-]", "[t,h,-]", "state 0 needs exactly one choice for each"),
        ("[h,h,-]", "[h,h]", "each of the 3 players"),
        (" [h,h,-]", "", "line 7: all rows of a choice need one joint action"),
        ("1 0.5 [t,t,-]", "1 0.5 [t,h,-]", "line 5: all rows"),
    ],
)
def test_bad_tra(old, new, message, tmp_path):
    with pytest.raises(ModelError, match=message):
        read(tmp_path, "game.tra", TRA.replace(old, new), maximizers=[0])


def test_traces():
    game = gallery.irrational_game()
    sweeps = mdplp.trace(game, steps=2)
    assert [row.values["s"] for row in sweeps] == approx([0, 3 / 4, 297 / 304])
    assert sweeps[1].strategy["s"][0] == approx([3 / 4, 1 / 4])
    rounds = mdplp.trace(game, method="hoffman-karp", initial={"s": (1, None)}, steps=3)
    assert [row.values["s"] for row in rounds][:2] == approx([0, 6 / 7])
    assert list(rounds[1].switches) == ["s"]
    assert "0: 0.75, 1: 0.25" in str(rounds)
    ordered = mdplp.trace(
        gallery.big_match(), order=["won", "playing"], steps=1, initial={"won": 10}
    )
    assert ordered[1].values["playing"] == approx(10 / 11)


def test_compare():
    comparison = mdplp.compare(gallery.irrational_game())
    assert [run.method for run in comparison] == ["auto", "value-iteration", "hoffman-karp"]
    for errors in comparison.histories.values():
        assert errors[-1] < 2e-6 < errors[0]


def test_simulate():
    game = game_of({"s": [[(1, {"s": 1}), (0, {"s": 1})], [(0, {"s": 1}), (3, {"s": 1})]]})
    play = mdplp.simulate(game, mdplp.solve(game, Discounted(0.5)).strategy, steps=5000, seed=0)
    assert np.mean([step.move == (0, 0) for step in play]) == approx(9 / 16, abs=0.03)
    assert np.mean(play.rewards) == approx(3 / 4, abs=0.05)
    with pytest.raises(ModelError, match="both players"):
        mdplp.simulate(game, {"s": (0, None)})


def test_draw():
    dot = mdplp.draw(mdplp.solve(gallery.big_match())).dot
    for text in "hexagon", "top 10/11, bottom 1/11", "bottom, right (1/22)":
        assert text in dot
    assert "&lt;b&gt;, y" in mdplp.draw(game_of({"s": {"<b>": {"x": 1, "y": 2}}})).dot


def test_the_command_line(run, tmp_path):
    model, proof = "gallery:big_match", tmp_path / "proof.json"
    assert "top: 0.909091, bottom: 0.0909091 | left: 0.5, right: 0.5" in run("solve", model)[1]
    result = json.loads(run("solve", model, "--json", "--certificate", proof)[1])
    assert result["moves"]["playing"] == [["top", "bottom"], ["left", "right"]]
    assert np.array(result["strategy"]["playing"]) == approx(np.array([[10, 1], [5.5, 5.5]]) / 11)
    assert "is valid" in run("verify", model, proof)[1]
    result = json.loads(run("solve", model, "--json", "--total-reward", "--horizon", 2)[1])
    assert (result["value"], len(result["strategy"])) == (approx(1), 2)
    traced = run("trace", model, "--method", "hoffman-karp", "--initial", "playing=bottom")[1]
    assert "bottom | " in traced
    for command in "compare", "draw", "trace":
        assert run(command, model)[0] == 0
    for arguments in (
        ("lp", model),
        ("solve", model, "--exact"),
        ("lp", model, "--fix", "playing=top"),
    ):
        code, _, errors = run(*arguments)
        assert (code, "simultaneous" in errors) == (2, True)
