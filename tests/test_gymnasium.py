"""Gymnasium's toy-text environments."""

import numpy as np
import pytest
from pytest import approx

import mdplp
from mdplp import Discounted, ModelError, Reach, from_gymnasium

gymnasium = pytest.importorskip("gymnasium")
TAXI = "Taxi-v4"


def iterated(env, discount):
    table = env.unwrapped.P
    values = np.zeros(len(table))
    for _ in range(60):
        values = [
            max(
                sum(
                    p * (reward + discount * values[to] * (not done)) for p, to, reward, done in row
                )
                for row in table[state].values()
            )
            for state in table
        ]
    return values


def test_nothing_is_paid_after_terminated():
    cliff = mdplp.solve(from_gymnasium("CliffWalking-v1"), Discounted(0.9))
    assert (cliff.game.start, cliff.value) == (36, approx(-7.458134))
    assert mdplp.solve(from_gymnasium(TAXI), Discounted(0.9)).values[16] == approx(20)


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("FrozenLake8x8-v1", {}),
        ("CliffWalking-v1", {"is_slippery": True}),
        (TAXI, {"is_rainy": True}),
    ],
)
def test_values_against_plain_value_iteration(name, options):
    env = gymnasium.make(name, **options)
    game = from_gymnasium(env)
    solution, ended = mdplp.solve(game, Discounted(0.7)), game.labels["terminated"]
    for state, value in enumerate(iterated(env, 0.7)):
        assert solution.values[state] == approx(0 if state in ended else value, abs=1e-6, rel=1e-6)


def test_a_repeated_successor():
    game = from_gymnasium(gymnasium.make("CliffWalking-v1", is_slippery=True))
    assert mdplp.solve(game, Discounted(0)).q_values(36)[0] == approx(-34)


def test_frozen_lake_keeps_its_numbers_and_ends_at_once():
    game = from_gymnasium("FrozenLake-v1")
    assert (game.vertices, game.labels["terminated"]) == (range(16), {5, 7, 11, 12, 15})
    assert mdplp.solve(game, Reach(15)).value == approx(14 / 17)
    assert mdplp.solve(game, Discounted(0.9), method="policy-iteration").stats.iterations < 10


def test_the_start_distribution(tmp_path):
    game = from_gymnasium(TAXI)
    assert game.start is None
    assert game.start_distribution == approx(dict.fromkeys(game.labels["init"], 1 / 300))
    assert mdplp.solve(game, Reach(0)).values[16] == 1
    with pytest.warns(mdplp.NotWritten, match="probabilities of the start"):
        mdplp.write(game, tmp_path / "taxi.umb")


def test_a_state_that_only_sometimes_ends_the_episode():
    class Table:
        P = ([[(0.5, 0, 1, True), (0.5, 0, 1, False)]],)

    assert dict(mdplp.solve(from_gymnasium(Table()), Discounted(0.5)).values) == approx(
        {0: 4 / 3, (0, "terminated"): 0}
    )


def test_wrappers_that_change_rewards_are_applied():
    wrappers = gymnasium.wrappers
    env = wrappers.TransformReward(gymnasium.make("CliffWalking-v1"), lambda reward: 5 * reward)
    env = wrappers.RecordEpisodeStatistics(wrappers.ClipReward(env, -2, 0))
    assert mdplp.solve(from_gymnasium(env), Discounted(0.9)).value == approx(2 * -7.458134)


def test_tables_that_are_not_the_environment():
    class Penalised(type(gymnasium.make("FrozenLake-v1").unwrapped)):
        def step(self, action):
            state, reward, *rest = super().step(action)
            return state, reward - 1, *rest

    for env, message in [
        (gymnasium.make(TAXI, fickle_passenger=True), "omits the fickle passenger"),
        (gymnasium.make("Blackjack-v1"), "no transition table"),
        (gymnasium.wrappers.NormalizeReward(gymnasium.make(TAXI)), "wrapper NormalizeReward"),
        (gymnasium.wrappers.Autoreset(gymnasium.make(TAXI)), "wrapper Autoreset"),
        (Penalised(), "which P does not list"),
    ]:
        with pytest.raises(ModelError, match=message):
            from_gymnasium(env)
