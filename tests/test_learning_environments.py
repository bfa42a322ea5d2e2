"""Learning in Gymnasium's environments, and models wrapped as environments."""

from collections import Counter

import numpy as np
import pytest
from pytest import approx

import mdplp
from mdplp import Discounted, ModelError, Reach, RewardToReach, TotalReward, gallery
from mdplp.learn import actor_critic, policy_gradient, q_learning, to_gymnasium

gymnasium = pytest.importorskip("gymnasium")
each_learner = pytest.mark.parametrize("learner", [q_learning, policy_gradient, actor_critic])


class Toll(gymnasium.Env):
    """Action 5 pays 3 and ends. Action 6 pays 1 and goes on, though the episode is cut short."""

    observation_space = gymnasium.spaces.Discrete(1, start=-2)
    action_space = gymnasium.spaces.Discrete(2, start=5)

    def reset(self, *, seed=None, options=None):
        return np.int64(-2), {}

    def step(self, action):
        return np.int64(-2), {5: 3, 6: 1}[action], action == 5, action == 6, {}


@each_learner
def test_truncation_is_no_ending(learner):
    learned = learner(Toll(), Discounted(0.9), steps=2000, seed=0)
    assert dict(learned.strategy) == {-2: 6}
    assert learned.values[-2] == approx(10, rel=0.05)
    assert learner(Toll(), Discounted(0.5), steps=2000, seed=0).strategy[-2] == 5
    assert learned.header() == ["step", "moves changed"]
    with pytest.raises(ModelError, match="no transition table"):
        learned.plot()


@each_learner
def test_the_same_seed_gives_the_same_result(learner):
    first, second, other = (
        learner("FrozenLake-v1", Reach(15), steps=1000, seed=seed).visits for seed in (0, 0, 1)
    )
    assert first == second != other


@each_learner
def test_frozen_lake_with_ten_seeds(learner, monkeypatch):
    monkeypatch.setenv("MDPLP_COMPILE", "always")
    lake, steps = mdplp.from_gymnasium("FrozenLake-v1"), 300_000
    for seed in range(10):
        assert learner(lake, Discounted(0.99), steps=steps, seed=seed).true_value > 0.95 * 0.542


@pytest.mark.parametrize(
    ("name", "objective", "steps", "optimum"),
    [
        ("CliffWalking-v1", TotalReward(), 20_000, -13),
        ("FrozenLake-v1", Reach(15), 100_000, 14 / 17),
        ("Taxi-v4", TotalReward(), 150_000, 7.93),
    ],
)
def test_real_environments(name, objective, steps, optimum):
    learned = q_learning(gymnasium.make(name), objective, steps=steps, seed=0)
    graded = mdplp.evaluate(mdplp.from_gymnasium(name), objective, learned.strategy)
    assert graded.value == approx(learned.true_value)
    assert graded.value == approx(optimum, rel=0.05)


def test_a_wrapper_that_hides_the_table_is_learned_as_it_is():
    lake = gymnasium.make("FrozenLake-v1", is_slippery=False)
    turned = gymnasium.wrappers.TransformAction(lake, lambda a: (a + 1) % 4, lake.action_space)
    learned = q_learning(turned, Reach(15), steps=10_000, seed=0)
    state, _ = turned.reset()
    for _ in range(6):
        state, *_ = turned.step(learned.strategy[state])
    assert state == 15
    assert set(range(16)) - set(learned.strategy) == {5, 7, 11, 12, 15}


@pytest.mark.parametrize(
    ("name", "message"),
    [("CartPole-v1", "Discrete observation"), ("FrozenLace-v1", "cannot make")],
)
def test_refusals(name, message):
    with pytest.raises(ModelError, match=message):
        q_learning(name, Discounted(0.9))


@pytest.mark.parametrize(
    "model", [gallery.toymaker, gallery.four_by_three, gallery.gambler, gallery.lossy_channel]
)
def test_the_wrapper_passes_the_checker_and_keeps_the_value(model):
    from gymnasium.utils.env_checker import check_env

    game = model()
    env = to_gymnasium(game)
    check_env(env, skip_render_check=True)
    objective = Discounted(0.9) if isinstance(game.objective, Discounted) else TotalReward()
    solution = mdplp.solve(mdplp.from_gymnasium(env), objective)
    optimum = mdplp.solve(game).value
    assert solution.value == approx(-optimum if game.objective.minimize else optimum)
    assert mdplp.evaluate(game, None, env.strategy(solution.strategy)).value == approx(optimum)


def test_the_wrapper_samples_the_model():
    env, outcomes = to_gymnasium(gallery.taxicab(), episode_steps=1), Counter()
    env.reset(seed=0)
    for _ in range(3200):
        env.reset()
        outcomes[env.step(1)[:4]] += 1
    expected = {(0, 8, False, True): 200, (1, 2, False, True): 2400, (2, 4, False, True): 600}
    assert outcomes == approx(expected, abs=70)


def test_numbered_moves_keep_their_numbers():
    rows = [("s", 1, "s", 1, 1), ("s", 3, "end", 1, 5)]
    env = to_gymnasium(mdplp.from_transitions(rows, start="s"), Discounted(0.5))
    state, info = env.reset()
    assert info["action_mask"].tolist() == [0, 1, 0, 1]
    assert env.step(2)[:3] == (state, 1, False)
    assert env.step(np.array(3))[1:3] == (5, True)
    assert env.strategy(lambda _: 3) == {"s": 3}
    with pytest.raises(gymnasium.error.ResetNeeded):
        env.step(1)
    with pytest.raises(ModelError, match="from 0 to 3"):
        env.strategy([4, 4])
    with pytest.raises(ModelError, match="both players"):
        to_gymnasium(gallery.ten_vertices())


def test_missing_the_target_is_no_cheap_way_out():
    rows = [("s", "jump", "pit", 1, 1), ("s", "walk", "goal", 1, 5)]
    game, objective = mdplp.from_transitions(rows, start="s"), RewardToReach("goal", minimize=True)
    env = to_gymnasium(game, objective, episode_steps=10)
    assert [env.P[0][action][0][2] for action in (0, 1)] == [-101, -5]
    learned = q_learning(env, TotalReward(), steps=200, seed=0)
    assert mdplp.evaluate(game, objective, env.strategy(learned.strategy)).value == 5
