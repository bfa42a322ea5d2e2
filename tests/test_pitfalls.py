"""Ordinary inputs that other solvers get wrong or refuse."""

from fractions import Fraction

import networkx as nx
import numpy as np
import pytest
from pytest import approx
from textbook import add_action
from toys import METHODS

import mdplp
from mdplp import Discounted, MeanPayoff, Reach, RewardToReach, TotalReward, from_state_action_pairs


@pytest.fixture(params=METHODS)
def solve(request):
    return lambda *problem: mdplp.solve(*problem, **METHODS[request.param])


def mdp(**states):
    """Each state maps its actions to `{successor: probability}`, or to a reward and that."""
    graph = nx.MultiDiGraph(start=next(iter(states)))
    for state, actions in states.items():
        for action, entry in actions.items():
            reward, outcomes = entry if isinstance(entry, tuple) else (0, entry)
            add_action(graph, state, action, [(to, p, reward) for to, p in outcomes.items()])
    return mdplp.from_networkx(graph)


@pytest.mark.parametrize("order", [1, -1])
def test_an_idle_loop_ties_with_progress(solve, order):
    actions = [("wait", {"s": 1}), ("try", {"goal": 0.25, "trap": 0.75})]
    solution = solve(mdp(s=dict(actions[::order])), Reach("goal"))
    assert (solution.value, solution.policy["s"]) == (0.25, "try")


def test_the_policy_settles_before_the_values(solve):
    game = from_state_action_pairs([[0.75, 0.25], [0.25, 0.75]], [1, 3], [0, 1])
    assert np.asarray(solve(game, Discounted(0.99)).values) == approx([20000 / 101, 20400 / 101])


def test_no_silent_iteration_cap(solve):
    states = np.repeat(np.arange(301), 2)
    P = np.eye(301)[np.minimum(states + np.tile([0, 1], 301), 300)]
    solution = solve(from_state_action_pairs(P, states == 300, states), Discounted(0.999))
    assert solution.values[0] == approx(1000 * 0.999**300)
    assert all(solution.policy[state] == 1 for state in range(300))


def slow_or_quick(e):
    slow, quick = {"u": 1 - 2 * e, "goal": e, "trap": e}, {"goal": 0.4, "trap": 0.6}
    return mdp(s={"slow": slow, "quick": quick}, u={"back": {"s": 1}})


@pytest.mark.parametrize("e", [1e-7, 1e-8, 1e-10])
@pytest.mark.parametrize("method", ["auto", "lp", "dual-lp", "policy-iteration", "hoffman-karp"])
def test_small_steps_are_not_taken_for_convergence(method, e):
    solution = mdplp.solve(slow_or_quick(e), Reach("goal"), method=method)
    assert (solution.value, solution.policy["s"]) == (approx(0.5), "slow")


@pytest.mark.parametrize("method", ["value-iteration", "modified-policy-iteration"])
def test_sweeps_that_would_never_get_there_say_so(method):
    with pytest.raises(mdplp.NotConverged, match=r"sweeps.*auto") as caught:
        mdplp.solve(slow_or_quick(1e-8), Reach("goal"), method=method)
    assert 0.49 < caught.value.lower["s"] <= 0.5 <= caught.value.upper["s"] < 0.51


@pytest.mark.parametrize(
    ("row", "total"),
    [
        ({"goal": 1.25, "trap": 0.25}, "1.5"),
        ({"s": 0.25, "goal": 0.25}, "0.5"),
        ({"s": 0.99999, "goal": 0.000005}, "0.999995"),
        ({"s": "1/3", "goal": Fraction(2, 3) - Fraction(1, 10**20)}, "9{20}/10{20}"),
    ],
)
def test_rows_that_are_not_distributions(row, total):
    with pytest.raises(mdplp.ModelError, match=f"vertex 's', action 'go'.* sum to {total},"):
        mdp(s={"go": row})


def test_rounded_rows(solve):
    game = from_state_action_pairs(np.full((3, 3), 0.333334), [1, 2, 3], range(3))
    solution = solve(game, Discounted(0.999999))
    for state, value in enumerate([1999999, 2000000, 2000001]):
        assert solution.lower[state] <= value <= solution.upper[state]
        assert solution.values[state] == approx(value, 1e-12)


def test_a_float32_row_means_what_it_prints():
    game = from_state_action_pairs(np.array([[0.1, 0.2, 0.7]], np.float32), None, [0])
    assert mdplp.solve(game, Reach(1)).values[0] == approx(2 / 9, 1e-15)


def test_equal_policies_do_not_flip(solve):
    game = from_state_action_pairs([[0.1, 0.9], [0.2, 0.8]] * 2, [1] * 4, [0, 0, 1, 1])
    solution = solve(game, Discounted(0.9))
    assert np.asarray(solution.values) == approx([10, 10])
    # `auto` evaluates once for each bound, and once for the values.
    assert solution.stats.iterations <= (3 if solution.stats.method == "auto" else 2)


@pytest.mark.parametrize(
    ("rewards", "discount", "value"),
    [([0, 0], 0.9, 0), ([-2, -2], 0.9, -20), ([3, 5], 0, 5), ([1, 1], 0.9999999999, 1e10)],
)
def test_degenerate_rewards_and_discounts(solve, rewards, discount, value):
    game = from_state_action_pairs([[1], [1]], rewards, [0, 0], start=0)
    assert solve(game, Discounted(discount)).value == approx(value, 1e-12, 0)


@pytest.mark.parametrize(("row", "reward"), [([0, 0], 0), ([1, 0], -np.inf), ([0, 0], np.inf)])
def test_unavailable_actions(solve, row, reward):
    game = from_state_action_pairs([[0, 1], [1, 0], row, [0, 1]], [0, 1, reward, 3], [0, 0, 1, 1])
    solution = solve(game, Discounted(0.5))
    assert dict(solution.values) == approx({0: 3, 1: 6})
    assert solution.policy == {0: 0, 1: 1}


@pytest.mark.parametrize("leak", [0, Fraction(1, 10**20)])
def test_almost_sure_or_almost_one(leak):
    graph = nx.DiGraph([("s", "coin"), ("u", "s"), ("u", "goal")], start="s")
    graph.add_node("u", player="min")
    for to, p in {"goal": Fraction(1, 2), "u": Fraction(1, 2) - leak, "trap": leak}.items():
        graph.add_edge("coin", to, probability=p)
    solution = mdplp.solve(graph, Reach("goal"))
    assert (solution.value == 1) == (solution.lower["s"] == 1) == (leak == 0)
    assert solution.value == approx(1)


def test_a_probability_below_the_range_of_doubles_is_still_an_edge():
    tiny = Fraction(1, 10**400)
    solution = mdplp.solve(mdp(s={"go": {"goal": tiny, "trap": 1 - tiny}}), Reach("goal"))
    assert solution.lower["s"] <= tiny <= solution.upper["s"] < 1e-296
    assert solution.value > 0


def test_an_infinite_value_needs_the_strategy_that_earns_it(solve):
    u = {"back": (1, {"s": 1}), "stay": (1, {"u": 1})}
    game = mdp(s={"a": (1, {"u": 0.5, "goal": 0.5})}, u=u)
    for objective in TotalReward(), RewardToReach("goal", minimize=False):
        solution = solve(game, objective)
        assert (solution.value, solution.lower["s"], solution.policy["u"]) == (
            np.inf,
            np.inf,
            "stay",
        )


def test_negative_rewards_are_not_clipped(solve):
    game = mdp(s={"a": (-1, {"u": 0.5, "goal": 0.5})}, u={"a": (-1, {"s": 1})})
    for objective in TotalReward(), RewardToReach("goal", minimize=True):
        assert dict(solve(game, objective).values) == approx({"s": -3, "u": -4, "goal": 0})


@pytest.mark.parametrize("method", ["auto", "lp", "dual-lp", "value-iteration", "policy-iteration"])
def test_periodic_and_multichain_averages(method):
    game = from_state_action_pairs(np.eye(4)[[1, 0, 2, 3]], [0, 2, 1, 3], range(4))
    assert np.asarray(mdplp.solve(game, MeanPayoff(), method=method).values).tolist() == [
        1,
        1,
        1,
        3,
    ]


def test_free_loops_in_a_shortest_path(solve):
    game = mdp(s={"idle": (0, {"s": 1}), "go": (5, {"goal": 1})})
    path, total = (
        solve(game, kind("goal", minimize=True)) for kind in (RewardToReach, TotalReward)
    )
    assert (path.value, path.policy["s"], total.value, total.policy["s"]) == (5, "go", 0, "idle")


def test_a_stored_zero_is_no_edge(solve):
    game = mdp(s={"a": (1, {"s": 0.5, "goal": 0.5, "trap": 0.0})})
    assert solve(game, RewardToReach("goal", minimize=True)).value == approx(2)


def test_a_first_policy_that_never_ends(solve):
    game = mdp(s={"stay": (-1, {"s": 1}), "move": (-1, {"s": 0.5, "goal": 0.5})})
    solution = solve(game, TotalReward())
    assert (solution.value, solution.policy["s"]) == (approx(-2), "move")


@pytest.mark.parametrize(
    ("back", "objective", "reason"),
    [
        (-1, TotalReward(), "has rewards of both signs"),
        (0, TotalReward(), "pays for ever"),
        (-2, RewardToReach("goal", minimize=True), "has a negative reward"),
    ],
)
def test_sums_that_are_not_well_defined_name_the_cycle(back, objective, reason):
    game = mdp(s={"on": (1, {"u": 1}), "off": (-3, {"goal": 1})}, u={"back": (back, {"s": 1})})
    with pytest.raises(mdplp.ModelError, match=f"cycle through '[su]', '[su]', which {reason}"):
        mdplp.solve(game, objective)


def test_a_cycle_of_both_signs_that_loses_on_average_is_well_defined(solve):
    game = mdp(s={"on": (1, {"u": 1}), "off": (-3, {"goal": 1})}, u={"back": (-2, {"s": 1})})
    assert dict(solve(game, TotalReward()).values) == approx({"s": -3, "u": -5, "goal": 0})


def test_a_terminal_in_until_would_not_pay():
    graph = nx.DiGraph([("s", "end")])
    graph.add_node("end", reward=1)
    assert mdplp.solve(graph, TotalReward()).values["s"] == 1
    with pytest.raises(mdplp.ModelError, match="'end' is terminal and has a reward"):
        mdplp.solve(graph, TotalReward("end"))


@pytest.mark.parametrize("digits", [301, 400])
def test_values_at_the_end_of_the_range_of_doubles(digits):
    rare = Fraction(1, 10**digits)
    game = mdp(s={"a": (1, {"u": 1 - rare, "goal": rare})}, u={"a": (0, {"s": 1})})
    assert mdplp.solve(game, TotalReward(), exact=True).value == 10**digits
    if digits < 308:
        assert mdplp.solve(game, TotalReward()).value == approx(1e301)
    else:
        with pytest.raises(mdplp.NotConverged, match="too large for doubles"):
            mdplp.solve(game, TotalReward())
