"""Building games, their validation, and the way back to a graph."""

import pickle
from decimal import Decimal
from fractions import Fraction

import networkx as nx
import numpy as np
import pytest
from brute_force import to_graph
from pytest import approx
from scipy import sparse
from textbook import GAMES
from toys import objective_of, random_case

import mdplp
from mdplp import Discounted, ModelError, Reach, from_networkx, from_state_action_pairs
from mdplp.model.numbers import fraction


def coin(**probabilities):
    graph = nx.DiGraph([("s", "coin"), ("s", "s")], start="s")
    graph.nodes["s"]["player"] = "max"
    for successor, probability in (probabilities or {"win": 0.25, "lose": 0.75}).items():
        graph.add_edge("coin", successor, probability=probability)
    return graph


@pytest.mark.parametrize(
    ("number", "exact"),
    [
        (0.1, "1/10"),
        (1 - 0.7, "3/10"),
        (1 / 3, "1/3"),
        (0.1666666666666667, "1/6"),
        (np.float32(0.1), "1/10"),
        (np.float32(1e-7), "1/10000000"),
        (2.0**-70, Fraction(1, 2**70)),
        (Decimal("0.3333333333333333"), "0.3333333333333333"),
        (" 1 / 3 ", "1/3"),
        (np.int64(7), 7),
        (10**30 + 1, 10**30 + 1),
    ],
)
def test_what_a_number_stands_for(number, exact):
    assert fraction(number) == Fraction(exact)


@pytest.mark.parametrize("number", ["half", "1/0", "1e999999999", "", [0.5], 1j])
def test_a_bad_number_is_named_with_its_place(number):
    with pytest.raises(ModelError, match=r"edge 'coin' -> 'win': .* is not a number"):
        from_networkx(coin(win=number, lose=0.5))


@pytest.mark.parametrize("number", [-0.5, float("nan"), float("inf"), "-1/2"])
def test_a_bad_probability_is_named_with_its_place(number):
    with pytest.raises(ModelError, match="vertex 'coin', successor 'win': the probability is"):
        from_networkx(coin(win=number, lose=0.5))


@pytest.mark.parametrize(
    "row",
    [
        ["1/4", Fraction(3, 4)],
        [Decimal("0.25"), "0.75"],
        [0.25 * (1 + 5e-10), 0.75 * (1 + 5e-10)],
        ["0.250001", "0.750003"],
    ],
)
def test_rows_that_are_rescaled_or_exact(row):
    assert mdplp.solve(coin(win=row[0], lose=row[1]), Reach("win")).value == approx(0.25, 1e-14)


def test_normalize():
    with pytest.raises(ModelError, match=r"sum to 4, not 1.*normalize=True"):
        from_networkx(coin(win=1, lose=3))
    game = from_networkx(coin(win=1, lose=3), normalize=True)
    assert mdplp.solve(game, Reach("win")).value == 0.25
    assert mdplp.solve(game.to_networkx(), Reach("win")).value == 0.25


def test_a_zero_probability_is_no_edge_whatever_its_reward():
    graph = coin(win=1.0, lose=0.0)
    graph.edges["coin", "lose"]["reward"] = float("nan")
    assert mdplp.solve(graph, Reach("win")).lower["s"] == 1


@pytest.mark.parametrize(
    ("edit", "message"),
    [
        (lambda g: g.nodes["s"].clear(), "vertex 's' has several out-edges"),
        (lambda g: g.add_node("s", player="agent"), "vertex 's': the player is 'agent'"),
        (lambda g: g.add_node("s", player=True), "the player is True"),
        (lambda g: g.add_edge("s", "s", probability=1), "edge 's' -> 's' has a probability"),
        (lambda g: g.add_edge("coin", "s"), "edge 'coin' -> 's' needs a 'probability'"),
        (lambda g: g.add_node("win", instant=True), "vertex 'win' cannot be instant"),
        (lambda g: g.add_node("s", reward="much"), "vertex 's': 'much' is not a number"),
        (lambda g: g.add_node("s", reward=np.nan), "vertex 's': the reward is NaN"),
        (lambda g: g.add_node("s", reward=np.inf), "vertex 's' has no action left"),
        (lambda g: g.add_node("s", priority=1.5), "the priority is 1.5"),
        (lambda g: g.add_edge("s", "s", action="coin"), "two moves called 'coin'"),
        (lambda g: g.graph.update(start="S"), "did you mean 's'"),
        (lambda g: g.clear(), "no vertices"),
    ],
)
def test_invalid_graphs(edit, message):
    graph = coin()
    edit(graph)
    with pytest.raises(ModelError, match=message):
        from_networkx(graph)


def test_what_is_not_a_directed_graph():
    with pytest.raises(ModelError, match="undirected"):
        from_networkx(nx.path_graph(3))
    with pytest.raises(ModelError, match=r"mdplp\.read"):
        mdplp.solve("game.toml", Reach("win"))


def test_parallel_edges():
    graph = nx.MultiDiGraph(coin())
    graph.add_edge("coin", "win", probability=0)
    graph.add_edge("s", "coin", reward=2)
    with pytest.raises(ModelError, match="two moves called 'coin'"):
        from_networkx(graph)
    graph.edges["s", "coin", 1]["action"] = "paid"
    assert mdplp.solve(graph, Discounted(0.5)).strategy["s"] == "paid"


def test_steps_of_an_action_must_be_stated():
    graph = nx.DiGraph(start="s")
    graph.add_node("s", player="max")
    graph.add_edge("s", "half", action="go", reward=1)
    graph.add_edge("half", "s", probability=1, reward=2)
    assert mdplp.solve(graph, Reach("half")).value == 1
    for model in graph, from_networkx(graph).to_networkx():
        with pytest.raises(ModelError, match=r"instant=True.*instant=False"):
            mdplp.solve(model, Discounted(0.5))
    graph.add_node("half", instant=False, reward=4)
    assert mdplp.solve(graph, Discounted(0.5)).value == approx((1 + 6 / 2) / (1 - 1 / 4))
    graph.add_node("half", instant=True)
    assert mdplp.solve(graph, Discounted(0.5)).value == approx(7 / (1 - 1 / 2))


def test_further_reward_structures_and_labels():
    graph = coin()
    graph.add_node("s", cost="1/2", colour="red", position=(0, 1), home=True)
    graph.add_edge("s", "s", toll=float("inf"))
    graph.add_edge("s", "coin", toll=3)
    game = from_networkx(graph)
    assert mdplp.solve(game, Discounted(0.5, reward="cost")).value == approx(1)
    assert mdplp.solve(game, Discounted(0.5, reward="toll", minimize=True)).value == approx(3)
    assert game.labels == {"home": {"s"}}
    with pytest.raises(ModelError, match="no 'reward'; its reward structures are 'cost', 'toll'"):
        mdplp.solve(game, Discounted(0.5))
    with pytest.raises(KeyError, match="did you mean 'home'"):
        game.labels["hom"]
    with pytest.raises(ModelError, match=r"game.labels\['home'\]"):
        mdplp.solve(game, Reach("home"))


@pytest.mark.parametrize("kind", ["reach", "discounted"])
def test_a_round_trip_through_a_graph_keeps_names_and_values(kind):
    for seed in range(60):
        toy, goal = random_case(seed, kind)
        game = from_networkx(to_graph(toy))
        again = from_networkx(game.to_networkx())
        first, second = (mdplp.solve(model, objective_of(goal)) for model in (game, again))
        assert again.vertices == game.vertices == tuple(toy)
        assert dict(second.values) == approx(dict(first.values), 1e-12)
        assert all(second.q_values(v) == approx(first.q_values(v)) for v in first.strategy)


def test_a_round_trip_of_pairs_with_repeated_successors():
    P = sparse.csr_array(([0.1, 0.2, 0.7, 1.0], [1, 1, 0, 1], [0, 3, 4]), shape=(2, 2))
    game = from_state_action_pairs(P, [1, 0], [0, 1], start=0)
    graph = game.to_networkx()
    assert graph.nodes[0, 0]["instant"]
    assert graph.edges[(0, 0), 1]["probability"] == Fraction(3, 10)
    for model in game, graph:
        assert mdplp.solve(model, Discounted(0.5)).value == approx(1 / (1 - 0.35))


@pytest.mark.parametrize("form", [np.array, list, sparse.csr_matrix, sparse.coo_array])
def test_pairs_in_any_order_and_form(form):
    P, R = form([[0, 1], [0.5, 0.5], [0, 1]]), form([[0, -1], [4, 6], [0, 10]])
    game = from_state_action_pairs(P, R, [1, 0, 0], actions=["stay", "wait", "go"])
    solution = mdplp.solve(game, Discounted(0.95))
    assert dict(solution.values) == approx({0: -60 / 7, 1: -20})
    assert solution.policy == {0: "wait", 1: "stay"}


@pytest.mark.parametrize("player", [[2, 1], {0: "min"}, lambda state: 2 - state, "MIN"])
def test_players_of_pairs(player):
    game = from_state_action_pairs([["1/2", "1/2"], [0, 1]], [5, 10], [0, 0], player=player)
    assert mdplp.solve(game, Discounted(0.5)).values[0] == approx(20 / 3)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"states": [0, 2]}, r"states\[1\] is 2"),
        ({"states": [0]}, "one whole number for each of the 2 rows"),
        ({"R": [1, 2, 3]}, "R must have the shape"),
        ({"P": [[1, 0], [1]]}, "differ in length"),
        ({"P": [[1, 0], [0, 0]]}, "vertex 0, action 1: the probabilities sum to 0"),
        ({"R": [np.inf, -np.inf]}, "vertex 0 has no action left"),
        ({"actions": ["a", "a"]}, "two actions named 'a'"),
        ({"player": {1: "max"}}, "vertex 0 has several actions but no player"),
        ({"player": [0, 0]}, "its player must be"),
    ],
)
def test_invalid_pairs(arguments, message):
    valid = {"P": [[1, 0], [0, 1]], "R": [1, 2], "states": [0, 0]}
    with pytest.raises(ModelError, match=message):
        from_state_action_pairs(**valid | arguments)


def test_a_game_does_not_change():
    P, R = sparse.csr_array([[0.5, 0.5]]), np.array([1.0])
    game = from_state_action_pairs(P, R, [0], start=0)
    P.data[:], P.indices[:], R[:] = 0, 0, 7
    assert mdplp.solve(game, Discounted(0.5)).value == approx(4 / 3)
    with pytest.raises(AttributeError, match="immutable"):
        game.start = 1


def test_pickling():
    solution = mdplp.solve(pickle.loads(pickle.dumps(mdplp.read(GAMES / "ten_vertices.toml"))))
    again = pickle.loads(pickle.dumps(solution))
    assert (again.values, again.strategy) == (solution.values, solution.strategy)
