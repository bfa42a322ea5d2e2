"""The learners, graded by brute force and by published values."""

import math
import pickle
import subprocess
import sys

import numpy as np
import pytest
from brute_force import chain_values, to_graph, true_values
from pytest import approx
from toys import objective_of, random_case

import mdplp
from mdplp import Discounted, MeanPayoff, ModelError, Reach, RewardToReach, TotalReward, gallery
from mdplp.learn import actor_critic, policy_gradient, q_learning

LEARNERS = q_learning, policy_gradient, actor_critic
each_learner = pytest.mark.parametrize("learner", LEARNERS)


@pytest.fixture(autouse=True)
def compiled(monkeypatch):
    monkeypatch.setenv("MDPLP_COMPILE", "always")


def matching_pennies():
    match, miss = (1, {0: 1}), (0, {0: 1})
    return mdplp.from_matrix_games({0: [[match, miss], [miss, match]]})


def tables_of(learned):
    return repr(dict(learned.values)), dict(learned.visits), learned.checkpoints


@each_learner
@pytest.mark.parametrize(
    ("model", "steps", "optimum"),
    [(gallery.toymaker, 300_000, 2020 / 91), (gallery.gridworld_4x4, 20_000, -3)],
)
def test_ten_seeds_come_close(learner, model, steps, optimum):
    for seed in range(10):
        learned = learner(model(), steps=steps, seed=seed)
        assert learned.optimum == approx(optimum)
        assert mdplp.evaluate(model(), None, dict(learned.strategy)).value == approx(optimum, 0.05)


@each_learner
@pytest.mark.parametrize("kind", ["reach", "discounted", "total", "to-reach", "mean"])
def test_random_models_against_brute_force(learner, kind):
    """They have chance vertices, terminals that pay, idle loops, costs and no start."""
    graded = 0
    for seed in range(16):
        toy, goal = random_case(seed, kind)
        try:
            learned = learner(to_graph(toy), objective_of(goal), steps=200_000, seed=seed)
        except ModelError as error:
            reasons = "both players", "optimal value at the start is", "not well defined"
            if any(reason in str(error) for reason in reasons):
                continue
            raise
        best, own = true_values(toy, goal), chain_values(toy, goal, dict(learned.strategy))
        going_on = [v for v in toy if toy[v].moves and v not in goal.target | goal.avoid]
        starts = [v for v in going_on or toy if math.isfinite(best[v])]
        optimum, value = (float(sum(x[v] for v in starts) / len(starts)) for x in (best, own))
        assert (learned.optimum, learned.true_value) == approx((optimum, value))
        assert value == approx(optimum, rel=0.05, abs=0.005), seed
        graded += 1
    assert graded >= 5


@each_learner
def test_the_seed_alone_decides(learner, monkeypatch):
    game, options = gallery.four_by_three(), {"steps": 1500, "checkpoints": 3}
    first = learner(game, seed=1, **options)
    assert tables_of(learner(game, seed=1, **options)) == tables_of(first)
    assert tables_of(learner(game, seed=2, **options)) != tables_of(first)
    assert learner(game, seed=1, steps=1500, checkpoints=7).visits == first.visits
    monkeypatch.setenv("MDPLP_COMPILE", "never")
    assert tables_of(learner(game, seed=1, **options)) == tables_of(first)


@each_learner
@pytest.mark.parametrize("scale", [2.0**-300, 2.0**300, -1])
def test_the_unit_and_sign_of_rewards_do_not_matter(learner, scale):
    rng = np.random.default_rng(0)
    P, R = rng.dirichlet(np.ones(4), (3, 4)), rng.normal(size=(4, 3))
    unavailable = np.where(np.eye(4, 3), -np.inf, 0)
    plain, scaled = (
        learner(
            mdplp.from_arrays(P, (R + unavailable) * unit, layout="action,state,next"),
            Discounted(0.9, minimize=unit < 0),
            steps=20_000,
            seed=0,
        )
        for unit in (1, scale)
    )
    assert scaled.visits == plain.visits
    assert list(plain.visits[1]) == [0, 2]
    assert np.asarray(scaled.values) / scale == approx(np.asarray(plain.values))


def test_q_learning_follows_the_textbook_rule():
    """Two steps an episode: Q(b) is 2 and then 3, and Q(a) is 1/2 and then 5/4."""
    game = mdplp.from_transitions([("a", "go", "b", 1, 1), ("b", "go", "c", 1, 4)], start="a")
    learned = q_learning(game, RewardToReach("c", minimize=False), steps=4, learning_rate=0.5)
    assert learned.q_values("b") == {"go": 3}
    assert learned.q_values("a") == {"go": 0.5 + 0.5 * (1 + 2 - 0.5)}
    assert (learned.episodes, learned.values["c"]) == (2, 0)


@pytest.mark.parametrize("objective", [Discounted(0.9), Discounted(0.999), MeanPayoff()], ids=str)
def test_the_estimates_approach_the_true_values(objective):
    game = gallery.taxicab()
    solution = mdplp.solve(game, objective)
    learned = q_learning(game, objective, seed=0)
    assert learned.q_values("B") == approx(solution.q_values("B"), rel=0.03)
    critic = actor_critic(game, objective, seed=0)
    assert dict(critic.values) == approx(dict(solution.values), rel=0.03)
    assert mdplp.evaluate(game, objective, critic.probabilities).value == approx(
        solution.value, rel=0.01
    )


@pytest.mark.parametrize("learner", [q_learning, actor_critic])
def test_a_move_that_only_keeps_the_value_is_not_chosen(learner):
    for seed in range(20):
        assert learner(gallery.gambler(6), steps=3000, seed=seed).true_value > 0.2
    for seed in range(3):
        assert learner(gallery.gambler(16), seed=seed).true_value == approx(0.4, rel=0.05)


@each_learner
@pytest.mark.parametrize("trap", [[], [("pit", "stay", "pit", 1, 0)]], ids=["terminal", "loop"])
def test_a_cheap_way_that_may_miss_the_target_is_avoided(learner, trap):
    rows = [
        ("s", "idle", "s", 1, 0),
        ("s", "jump", "goal", 0.9, 1),
        ("s", "jump", "pit", 0.1, 1),
        ("s", "walk", "goal", 1, 5),
    ]
    game = mdplp.from_transitions(rows + trap, start="s")
    learned = learner(game, RewardToReach("goal", minimize=True), seed=0)
    assert (learned.strategy["s"], learned.true_value) == ("walk", 5)
    assert learned.true_values[0] == math.inf


def test_policy_gradient_does_not_settle_before_it_has_found_the_goal():
    cliff = gallery.grid_world(
        ["." * 12] * 3 + ["S" + "C" * 10 + "G"], {"G": -1}, step=-1, rewards={"C": -100}
    )
    for seed in range(10):
        assert policy_gradient(cliff, TotalReward(), seed=seed).true_value >= -17


def test_policy_gradients_aids():
    """The errors are 1 and -1 in their own units, so entropy holds the odds at exp(2 / weight)."""
    game = mdplp.from_transitions([("s", "good", "end", 1, 1), ("s", "bad", "end", 1, 0)])

    def learned(**aids):
        return policy_gradient(game, TotalReward(), steps=20_000, seed=0, **aids)

    assert learned(entropy=0, curiosity=0).probabilities["s"]["good"] > 0.99
    assert learned(entropy=1, curiosity=0).probabilities["s"]["good"] == approx(
        1 / (1 + math.exp(-2)), abs=0.03
    )
    assert learned(curiosity=1).values["s"] > 1 >= learned().values["s"]


def test_starts_restarts_and_schedules():
    loops = [(state, action, state, 1, action) for state in range(4) for action in range(2)]
    shares = []

    def exploration(share):
        shares.append(share)
        return 1

    learned = q_learning(
        mdplp.from_transitions(loops),
        Discounted(0.5),
        steps=4e4,
        seed=0,
        episode_steps=5,
        exploration=exploration,
    )
    assert learned.episodes == 8000
    assert [n for row in learned.visits.values() for n in row.values()] == approx([5000] * 8, 0.1)
    assert (shares[0], shares[-1]) == (0, 1)
    assert [step for step, _ in learned.checkpoints] == list(range(0, 40_001, 2000))


def test_the_result_prints_and_plots():
    learned = q_learning(gallery.gridworld_4x4(), steps=2000, seed=0, checkpoints=2)
    assert learned.true_values == [-math.inf, -3, -3]
    assert list(learned.to_dataframe()["gap"]) == [math.inf, 0, 0]
    assert "the optimum is -3" in repr(learned)
    assert not hasattr(learned, "lower")
    assert tables_of(pickle.loads(pickle.dumps(learned)))[:2] == tables_of(learned)[:2]
    axes = pytest.importorskip("matplotlib.figure").Figure().subplots()
    learned.plot(axes)
    learned.plot(axes, label="again")
    assert [line.get_label() for line in axes.lines] == ["optimum", "Q-learning", "again"]
    assert axes.lines[1].get_xydata()[-1].tolist() == [2000, -3]


@pytest.mark.parametrize(
    ("game", "objective", "options", "message"),
    [
        (gallery.ten_vertices, None, {}, "both players"),
        (matching_pennies, Discounted(0.9), {}, "simultaneously"),
        (gallery.gambler, Reach(100, horizon=3), {}, "horizon"),
        (gallery.forest, TotalReward(), {}, "is inf"),
        (gallery.forest, None, {"steps": 0}, "steps must be"),
        (gallery.forest, None, {"steps": 10**13}, "steps may be"),
        (gallery.forest, None, {"seed": "x"}, "seed"),
        (gallery.forest, None, {"learning_rate": 0}, "learning_rate must"),
        (gallery.forest, None, {"exploration": lambda _: math.nan}, "exploration must"),
    ],
)
def test_refusals(game, objective, options, message):
    with pytest.raises(ModelError, match=message):
        q_learning(game(), objective, **options)


def test_importing_is_light():
    code = "import mdplp, sys; assert not {'gymnasium', 'numba', 'matplotlib'} & set(sys.modules)"
    subprocess.run([sys.executable, "-c", code], check=True)
