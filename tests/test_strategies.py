"""`fix`, `evaluate` and `simulate`, for pure and randomised strategies."""

import random
from collections import Counter
from fractions import Fraction

import numpy as np
import pytest
from brute_force import Move, Vertex, secured, to_graph, true_values
from pytest import approx
from textbook import GAMES
from toys import KINDS, objective_of, random_case

import mdplp
from mdplp import ModelError

TEN, TOYMAKER = (mdplp.read(GAMES / f"{name}.toml") for name in ("ten_vertices", "toymaker"))


def mixed(toy, strategy):
    """The toy in which the strategy's vertices throw the dice themselves."""
    result = dict(toy)
    for name, chances in strategy.items():
        outcomes, reward = Counter(), 0
        for move, chance in chances.items():
            reward += chance * toy[name].moves[move].reward
            for successor, p in toy[name].moves[move].outcomes.items():
                outcomes[successor] += chance * p
        result[name] = Vertex("nature", {None: Move(dict(+outcomes), reward)}, toy[name].reward)
    return result


@pytest.mark.parametrize("kind", [kind for kind in KINDS if kind != "signed-total"])
def test_evaluating_against_the_best_reply(kind):
    for seed in range(50):
        (toy, goal), rng = random_case(seed, kind), random.Random(seed)
        if kind == "to-reach" and any(
            m.reward < 0 or v.reward < 0 for v in toy.values() for m in v.moves.values()
        ):
            continue
        player = rng.choice(["max", "min"])
        own = [name for name, vertex in toy.items() if vertex.player == player and vertex.moves]
        pure = {name: rng.choice(list(toy[name].moves)) for name in own}
        weights = {
            name: {move: rng.randint(0, 2) + (move == pure[name]) for move in toy[name].moves}
            for name in own
        }
        randomised = {
            name: {move: Fraction(weight, sum(row.values())) for move, weight in row.items()}
            for name, row in weights.items()
        }
        for strategy, chances in (pure, {v: {m: 1} for v, m in pure.items()}), (randomised,) * 2:
            truth = true_values(mixed(toy, chances), goal)
            exact, floats = (
                mdplp.evaluate(to_graph(toy), objective_of(goal), strategy, exact=exact)
                for exact in (True, False)
            )
            assert exact.values == truth
            assert all(floats.lower[v] <= x <= floats.upper[v] for v, x in truth.items())
            if goal.horizon is None:
                assert {name: exact.strategy[name] for name in own} == strategy


def test_a_strategy_for_each_step():
    for seed in range(60):
        (toy, goal), rng = random_case(seed, "horizon"), random.Random(seed)
        own = [name for name, vertex in toy.items() if vertex.player == "max" and vertex.moves]
        plan = [{v: rng.choice(list(toy[v].moves)) for v in own} for _ in range(goal.horizon)]
        if plan:
            result = mdplp.evaluate(to_graph(toy), objective_of(goal), plan, exact=seed % 2)
            assert dict(result.values) == approx(secured(toy, goal, "max", plan))
    objective = mdplp.TotalReward(horizon=4)
    best = mdplp.solve(TOYMAKER, objective)
    assert mdplp.evaluate(TOYMAKER, objective, best.strategy).value == approx(12.222)


def test_q_values_of_a_policy_cover_the_moves_that_it_does_not_make():
    result = mdplp.evaluate(TOYMAKER, None, ["wait", "wait"], exact=True)
    assert result.values == {"successful": Fraction(1410, 91), "unsuccessful": Fraction(510, 91)}
    assert result.q_values("successful") == {"wait": result.value, "advertise": Fraction(1471, 91)}
    mdplp.verify(TOYMAKER.fix(["wait", "wait"]), None, result.certificate)


def test_fixing_one_player_leaves_an_mdp():
    solution = mdplp.solve(TEN)
    reply = TEN.fix({vertex: solution.strategy[vertex] for vertex in "sad"})
    assert "MDP" in repr(reply)
    assert mdplp.solve(reply, method="lp").value == approx(16 / 35)
    assert "Markov chain" in repr(TEN.fix(solution.strategy))


@pytest.mark.parametrize(
    ("strategy", "message"),
    [
        ({"s": "a"}, "no move for 'a', 'd'; give all"),
        ({"s": "x"}, "has no move 'x'; its moves are 'a', 'c'"),
        ({"n1": "win"}, "where no player moves"),
        ({"s": {"a": 0.5, "c": 0.6}}, "sum to 1"),
        ({"s": ["a"]}, "give one move"),
        ("a", "maps each vertex"),
        ([{"b": "a", "c": "n2"}], "needs horizon=1"),
    ],
)
def test_mistakes(strategy, message):
    with pytest.raises(ModelError, match=message):
        mdplp.evaluate(TEN, None, strategy)


def test_plays_follow_the_strategy_and_the_probabilities():
    strategy = mdplp.solve(TEN).strategy
    plays = [mdplp.simulate(TEN, strategy, steps=1000, seed=seed) for seed in range(2000)]
    assert plays[0] == mdplp.simulate(TEN, strategy, steps=1000, seed=0)
    assert all(step.move == strategy.get(step.vertex) for play in plays for step in play)
    assert {play.vertices[-1] for play in plays} == {"win", "lose"}
    assert np.mean([play.vertices[-1] == "win" for play in plays]) == approx(16 / 35, abs=0.04)


def test_a_long_randomised_play_earns_its_mean_payoff():
    strategy = {"successful": {"wait": 0.3, "advertise": 0.7}, "unsuccessful": "research"}
    play = mdplp.simulate(TOYMAKER, strategy, steps=100_000, seed=0)
    gain = mdplp.evaluate(TOYMAKER, mdplp.MeanPayoff(), strategy).value
    assert (len(play), play.total() / len(play)) == (100_000, approx(gain, abs=0.15))


def test_a_play_needs_a_start_and_the_moves_that_it_meets():
    with pytest.raises(ModelError, match="no move for 's'"):
        mdplp.simulate(TEN)
    chain = mdplp.from_state_action_pairs([[0, 1]], [3], [0])
    with pytest.raises(ModelError, match="start="):
        mdplp.simulate(chain)
    assert list(mdplp.simulate(chain, start=0)) == [(0, 0, 3, 1)]


def test_a_strategy_as_an_array_has_its_moves():
    policy = np.asarray(mdplp.solve(mdplp.gallery.inventory()).policy)
    assert (policy.tolist(), policy.dtype.kind) == ([3, 0, 0, 0], "i")
    game = mdplp.gallery.slippery_cliff()
    solution = mdplp.solve(game)
    moves = np.asarray(solution.policy)
    assert moves.tolist() == [solution.policy.get(vertex) for vertex in game.vertices]
    assert mdplp.evaluate(game, None, moves).value == pytest.approx(solution.value)
