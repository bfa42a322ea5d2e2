"""Comparing methods."""

import pytest
from textbook import GAMES
from toys import METHODS

import mdplp
from mdplp import gallery


@pytest.fixture
def axes():
    return pytest.importorskip("matplotlib.figure").Figure().add_subplot()


def test_every_method_that_applies_has_a_row():
    comparison = mdplp.compare(mdplp.read(GAMES / "taxicab.toml"))
    assert {run.method for run in comparison} == set(METHODS) - {"hoffman-karp-lp"}
    assert {run.status for run in comparison} == {"solved"}
    assert (comparison["lp"].lp_size, comparison["dual-lp"].lp_size) == ((8, 3), (3, 8))
    assert comparison["policy-iteration"].error < 1e-12 < comparison["value-iteration"].error < 2e-4
    game = mdplp.read(GAMES / "ten_vertices.toml")
    assert [run.method for run in mdplp.compare(game)] == [
        "auto",
        "value-iteration",
        "hoffman-karp",
    ]
    with pytest.raises(mdplp.ModelError, match="two players"):
        mdplp.compare(game, methods=["lp"])


def test_a_method_that_fails_or_times_out_says_so():
    P = [[0, 1 - 2e-9, 1e-9, 1e-9], [1, 0, 0, 0]]
    problem = mdplp.from_state_action_pairs(P, None, [0, 1]), mdplp.Reach(2)
    auto, sweeps = mdplp.compare(*problem, methods=["auto", "value-iteration"], time_limit=100)
    assert (auto.status, sweeps.status[:7], sweeps.error) == ("solved", "failed:", None)
    assert "timed out" in repr(mdplp.compare(*problem, time_limit=0))


def test_the_errors_are_those_of_each_step(axes):
    game = mdplp.read(GAMES / "ten_vertices.toml")
    comparison = mdplp.compare(game)
    sweeps = comparison.histories["value-iteration"]
    assert sweeps == pytest.approx(mdplp.trace(game, steps=len(sweeps)).errors[1:])
    assert [line.get_label() for line in comparison.plot(axes).lines] == list(comparison.histories)


def test_time_against_size(axes):
    scaling = mdplp.compare_sizes(gallery.random_mdp, [10, 20], methods=["auto", "lp"])
    assert scaling.to_dataframe()["vertices"].tolist() == [10, 10, 20, 20]
    assert [line.get_xdata().tolist() for line in scaling.plot(axes).lines] == [[10, 20]] * 2
