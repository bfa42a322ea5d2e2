"""Models from arrays, rows and successor functions, with the inputs that trip other solvers."""

import random
import tracemalloc
from fractions import Fraction

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from formats import exact_form, round_trip
from pytest import approx
from scipy import sparse

import mdplp
from mdplp import Discounted, ModelError, Reach, explore, from_arrays, from_transitions
from mdplp.io.results import annotate, to_dataframe

BY_ACTION, BY_STATE = "action,state,next", "state,action,next"
COLUMNS = ["state", "action", "next_state", "probability", "reward"]


def in_an_object_array(P):
    matrices = np.empty(len(P), object)
    matrices[:] = [sparse.csr_matrix(matrix) for matrix in P]
    return matrices


FORMS = [
    np.array,
    np.ndarray.tolist,
    list,
    lambda P: list(map(sparse.coo_array, P)),
    in_an_object_array,
]


def values(game, discount):
    return np.asarray(mdplp.solve(game, Discounted(discount)).values)


@pytest.fixture(params=["rows", "frame", "explore", "csv"])
def build(request, tmp_path):
    """Builds rows, whose first state is "s", through each source that takes named states."""

    def moves(rows, state):
        listed = {}
        for source, action, *outcome in rows:
            if source == state:
                listed.setdefault(action, []).append(outcome)
        return listed

    def through_a_file(rows):
        pd.DataFrame(rows, columns=COLUMNS).to_csv(tmp_path / "rows.csv", index=False)
        return mdplp.read(tmp_path / "rows.csv")

    return {
        "rows": lambda rows: from_transitions(iter(rows)),
        "frame": lambda rows: from_transitions(pd.DataFrame(rows, columns=COLUMNS)),
        "explore": lambda rows: explore("s", lambda state: moves(rows, state)),
        "csv": through_a_file,
    }[request.param]


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("rewards", [list, np.array, sparse.csr_array])
def test_axes_are_not_confused_when_states_and_actions_are_as_many(form, rewards):
    P = np.array([[[1, 0], [1, 0]], [[0, 1], [0, 1]]])
    for layout, array in (BY_ACTION, P), (BY_STATE, P.transpose(1, 0, 2)):
        game = from_arrays(form(array), rewards([[0, 4], [1, 0]]), layout=layout)
        assert values(game, 0.5) == approx([6, 4])


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("shape", [(5,), (5, 3), (3, 5, 5)])
def test_every_reward_shape_against_plain_value_iteration(form, shape):
    rng = np.random.default_rng(0)
    P, R = rng.random((3, 5, 5)) * (rng.random((3, 5, 5)) < 0.5) + np.eye(5), rng.random(shape)
    P /= P.sum(axis=2, keepdims=True)
    paid, expected = (P * R).sum(axis=2) if R.ndim == 3 else R.T, np.zeros(5)
    for _ in range(200):
        expected = (paid + 0.8 * P @ expected).max(axis=0)
    for layout, axes in (BY_ACTION, (0, 1, 2)), (BY_STATE, (1, 0, 2)):
        rewards = form(R.transpose(axes)) if R.ndim == 3 else R
        game = from_arrays(form(P.transpose(axes)), rewards, layout=layout)
        assert values(game, 0.8) == approx(expected)


def test_states_with_different_numbers_of_actions():
    P = [[["1/2", 0.5, 0], [0, 0, 1]], [[0, 0, 1]], []]
    game = from_arrays(P, [[1, 3], [8], []], layout=BY_STATE, player={0: "min"}, start=0)
    assert values(game, 0.5) == approx([3, 8, 0])


@pytest.mark.parametrize(("row", "reward"), [([0, 0], 0), ([1, 0], -np.inf)])
def test_unavailable_actions(row, reward):
    game = from_arrays([[[0, 1], [1, 0]], [row, [0, 1]]], [[0, 1], [reward, 3]], layout=BY_STATE)
    solution = mdplp.solve(game, Discounted(0.5))
    assert (dict(solution.values), solution.policy) == (approx({0: 3, 1: 6}), {0: 0, 1: 1})


def test_an_infinite_reward_in_a_row(build):
    rows = [("s", "go", "u", 1, 0), ("s", "stay", "s", 1, 1), ("u", "go", "u", 1, 3)]
    assert values(build([*rows, ("u", "back", "s", 1, -np.inf)]), 0.5) == approx([3, 6])


def test_rounded_rows():
    game = from_arrays(np.full((1, 3, 3), 0.333334), [1, 2, 3], layout=BY_ACTION)
    assert values(game, 0.999999) == approx([1999999, 2000000, 2000001], 1e-12)
    narrow = np.array([[[0.1, 0.2, 0.7]] * 3], np.float32)
    for form in FORMS[0], *FORMS[2:]:
        game = from_arrays(form(narrow), layout=BY_ACTION)
        assert exact_form(game)[0][1][0][0] == {
            0: Fraction(1, 10),
            1: Fraction(1, 5),
            2: Fraction(7, 10),
        }


def test_a_sparse_ring_stays_sparse():
    states = np.arange(10**6)
    ring = sparse.csr_array((np.ones(10**6), (states, np.roll(states, -1))))
    tracemalloc.start()
    game = from_arrays([ring], np.ones(10**6), layout=BY_ACTION)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 200 * 10**6
    np.testing.assert_allclose(values(game, 0.5), 2, 1e-6)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"layout": None}, "say in which order"),
        ({"layout": "ASS"}, "no layout 'ASS'"),
        ({"layout": BY_STATE}, r"shape \(3, 2, 2\), which does not fit"),
        ({"P": np.eye(2)}, "three axes"),
        ({"P": [[[]]]}, "three axes|does not fit"),
        ({"P": [[[1, 0], [1]]]}, "differ in length"),
        ({"P": [[[1, 0], [0, "one"]]]}, r"P\[0, 1, 1\]: 'one' is not a number"),
        ({"R": np.zeros((3, 2))}, r"R\[state\]\[action\] in both layouts.*\(2, 3\)"),
        ({"R": [1, 2, 3]}, "needs 2 entries"),
        ({"R": np.zeros((2, 3, 2))}, "shaped like P"),
        ({"R": 1}, "indexed by state"),
    ],
)
def test_invalid_arrays(arguments, message):
    with pytest.raises(ModelError, match=message):
        from_arrays(**{"P": [np.eye(2)] * 3, "layout": BY_ACTION} | arguments)


@pytest.mark.parametrize(
    ("row", "total"),
    [
        ({"goal": 1.25, "trap": 0.25}, "1.5"),
        ({"s": 0.25, "goal": 0.25}, "0.5"),
        ({"s": 0.99999, "goal": 0.000005}, "0.999995"),
    ],
)
def test_rows_that_are_not_distributions(build, row, total):
    with pytest.raises(ModelError, match=f"vertex 's', action 'go'.* sum to {total},"):
        build([("s", "go", to, probability, 0) for to, probability in row.items()])


def test_a_stored_zero_is_no_edge(build):
    game = build([("s", "go", to, p, 1) for to, p in [("s", 0.5), ("goal", 0.5), ("trap", 0.0)]])
    half = Fraction(1, 2)
    assert exact_form(game)["s"] == (1, {"go": ({"s": half, "goal": half}, {"reward": 1})})
    assert mdplp.solve(game, mdplp.RewardToReach("goal", minimize=True)).values["s"] == approx(2)


def test_a_repeated_successor(build):
    game = build(
        [("s", "go", "s", "1/3", -1), ("s", "go", "t", "1/3", -1), ("s", "go", "s", "1/3", -100)]
    )
    assert values(game, 0)[0] == approx(-34)


def test_names_that_differ_only_in_punctuation(build):
    game = build([("s", "go", "a-b", 0.25, 0), ("s", "go", "a b", 0.75, 0)])
    assert mdplp.solve(game, Reach("a b"), method="lp").values["s"] == 0.75


def test_rows_in_any_order(build):
    rng = random.Random(0)
    rows = [
        (state, action, rng.choice("stuv"), probability, rng.randrange(9))
        for state in "stu"
        for action in "ab"
        for probability in (0.25, 0.75)
    ] + [("s", "c", to, 0.25, 0) for to in "stuv"]
    graph = nx.MultiDiGraph()
    for state, action, successor, probability, reward in rows:
        graph.add_node(state, player="max")
        graph.add_node((state, action), instant=True)
        graph.add_edge(state, (state, action), key=0, action=action)
        graph.add_edge((state, action), successor, probability=probability, reward=reward)
    for _ in range(5):
        rng.shuffle(rows)
        assert exact_form(build(rows)) == exact_form(mdplp.from_networkx(graph))


@pytest.mark.parametrize("form", [list, pd.DataFrame, np.array, np.float64])
@pytest.mark.parametrize("far", [2, 7, 10**9])
def test_numbered_states_are_in_order(form, far):
    game = from_transitions(form([(1, 0, far, 1, 4), (0, 0, 1, 1, 1)]))
    assert list(game.vertices) == [0, 1, far]
    assert values(game, 0.5) == approx([3, 4, 0])


@pytest.mark.parametrize(
    "player", [{"s": "min"}, {"s": 2}.__getitem__, "min", pd.Series({"t": 1, "s": 2})]
)
def test_players_of_rows(player):
    game = from_transitions([("s", "a", "t", 1, 1), ("s", "b", "t", 1, 2)], player=player)
    assert values(game, 0.5)[0] == 1


def test_columns_go_by_their_headings():
    rows = [
        {
            "Prob": 1,
            "To": ("t", 1),
            "From": "s",
            "Action": a,
            "Player": "MIN",
            "cost": c,
            "note": "x",
        }
        for a, c in [("a", 5), ("b", Fraction(1, 3))]
    ]
    for table in rows, pd.DataFrame(rows), pd.DataFrame(rows).set_index(["From", "Action"]):
        solution = mdplp.solve(from_transitions(table, start="s"), Discounted(0.5, reward="cost"))
        assert (solution.value, solution.policy) == (approx(1 / 3), {"s": "b"})


def test_pandas_types():
    frame = pd.DataFrame([(0, "go", 1, 0.1, 1), (0, "go", 0, 0.9, 2)], columns=COLUMNS)
    narrow = {"state": "uint8", "action": "category", "probability": "float32"}
    for table in frame.convert_dtypes(), frame.astype(narrow), frame.astype(object):
        assert exact_form(from_transitions(table)) == exact_form(from_transitions(frame))


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ([], "no vertices"),
        ("table.csv", r"mdplp\.read"),
        ([("s", "go", "t")], "row 0 is"),
        ([("s", "go", ["t"], 1)], "hashable"),
        ([("s", "go", None, 1)], "row 0: a state cannot be None"),
        ([("s", "go", "t", None)], r"row 0 \(vertex 's', action 'go'\): None is not a number"),
        (pd.DataFrame([("s", "go", "t", np.nan)]), "row 0 .* missing or NaN"),
        (pd.DataFrame([("s", "go", "t", 1, np.nan)]), "the reward is NaN"),
        (pd.DataFrame({"state": [0], "later": [1]}), "no column 'next state'"),
        (pd.DataFrame({"state": [0], "next": [1], "done": [True]}), "end flags"),
    ],
)
def test_invalid_rows(rows, message):
    with pytest.raises(ModelError, match=message):
        from_transitions(rows)


def gambler(capital):
    stakes = range(1, min(capital, 100 - capital) + 1)
    return {bet: [(capital + bet, 0.4, 0), (capital - bet, 0.6, 0), (-1, "0", 0)] for bet in stakes}


def test_exploring_the_gamblers_problem():
    game = explore(25, gambler, labels={"rich": lambda capital: capital == 100})
    assert (game.vertices[:3], len(game.vertices)) == ((25, 26, 24), 101)
    assert mdplp.solve(game, Reach(game.labels["rich"])).value == approx(0.16)


def test_exploring_a_game_with_chance():
    moves = {
        "s": {"wait": {"foe": 1}, "throw": [("coin", 1)]},
        "foe": {"back": [("s", 1)], "yield": [("win", 1)]},
        "coin": [("win", "1/3"), ("lose", "2/3")],
    }
    game = explore("s", moves.get, player={"s": "max", "foe": "min", "coin": 0}.__getitem__)
    solution = mdplp.solve(game, Reach("win"))
    assert (solution.value, solution.strategy) == (approx(1 / 3), {"s": "throw", "foe": "back"})


def test_the_limit_of_exploration_can_be_raised(capsys, monkeypatch):
    monkeypatch.setattr("mdplp.io.exploration.SECONDS_BETWEEN_REPORTS", 0)
    with pytest.raises(ModelError, match=r"more than 100 states.*raise max_states"):
        explore(25, gambler, max_states=100)
    assert not capsys.readouterr().err
    assert len(explore(25, gambler, max_states=101, progress=True).vertices) == 101
    assert "of the 101 states found" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("moves", "message"),
    [
        ({"go": [([1], 1)]}, "not hashable"),
        ({"go": (1, 1)}, "action 'go': each outcome"),
        ({"go": 1}, "each outcome"),
    ],
)
def test_invalid_moves(moves, message):
    with pytest.raises(ModelError, match=message):
        explore(0, lambda _: moves)


def test_a_solution_as_a_table_and_on_a_graph(tmp_path):
    game = from_transitions([((0, 0), "a", (0, 1), 1, 2), ((0, 0), "b", (0, 1), 1, 1)])
    solution = mdplp.solve(game, Discounted(0.5))
    results = game, {"value": solution.values}, solution.strategy
    assert to_dataframe(*results).to_dict("index") == {
        (0, 0): {"value": 2, "move": "a"},
        (0, 1): {"value": 0, "move": None},
    }
    graph = annotate(game.to_networkx(), *results)
    assert (graph.nodes[0, 0]["value"], graph.nodes[0, 0]["move"]) == (2, "a")
    assert {e["action"]: e["chosen"] for *_, e in graph.out_edges([(0, 0)], True)} == {
        "a": True,
        "b": False,
    }
    assert values(round_trip(graph, tmp_path / "solved.json"), 0.5) == approx([2, 0])
    with pytest.raises(ModelError, match="not this game's graph"):
        annotate(nx.DiGraph(), *results)
