"""The options of `solve`, and what a solution offers."""

from fractions import Fraction

import networkx as nx
import numpy as np
import pulp
import pytest
from brute_force import to_graph, true_values
from pytest import approx
from textbook import GAMES, cliff
from toys import assert_keeps_promise, methods_for, objective_of, random_case, trap_toy

import mdplp
from mdplp import Discounted, ModelError, Reach

TEN = mdplp.read(GAMES / "ten_vertices.toml")


def line():
    """0 -> 1 -> 2 -> 3, with one half of the plays lost at each step."""
    P = np.eye(5)[[1, 2, 3]] / 2 + np.eye(5)[4] / 2
    return mdplp.from_state_action_pairs(P, None, range(3), start=0)


@pytest.mark.parametrize(
    "target",
    [
        2,
        np.int64(2),
        [2, 3],
        {2},
        frozenset({2, 3}),
        range(2, 4),
        np.array([2, 3]),
        iter([2]),
        lambda state: state == 2,
        np.arange(5) == 2,
        [False, False, True, False, False],
    ],
)
def test_sets_of_vertices(target):
    objective = Reach(target)
    assert mdplp.solve(line(), objective).value == mdplp.solve(line(), objective).value == 0.25


def test_a_tuple_is_one_vertex():
    assert mdplp.solve(cliff(0), Reach((2, 5))).values[3, 0] == 1
    with pytest.raises(ModelError, match=r"no vertex \(2, 3\)"):
        mdplp.solve(line(), Reach((2, 3)))


def test_the_target_wins_over_avoid():
    assert mdplp.solve(line(), Reach(2, avoid=[2])).value == 0.25
    assert mdplp.solve(line(), Reach(2, avoid=1)).value == 0
    assert mdplp.solve(line(), Reach([])).upper[0] == 0


@pytest.mark.parametrize(
    ("objective", "options", "message"),
    [
        (Reach("wine"), {}, "did you mean 'win'"),
        (Reach(np.ones(3, bool)), {}, "one entry for each of the 10 vertices"),
        (Discounted(0.9), {}, "it has no rewards"),
        ("win", {}, r"mdplp\.Reach"),
        (None, {"method": "value_iteration"}, "did you mean 'value-iteration'"),
        (None, {"method": "lp"}, "use 'auto', 'value-iteration', 'hoffman-karp'"),
        (None, {"method": "policy-iteration"}, "hoffman-karp"),
        (None, {"inner": "lp"}, "inner goes with 'hoffman-karp'"),
        (None, {"lp_solver": "HiGHS"}, "lp_solver goes with"),
        (None, {"method": "hoffman-karp", "inner": "lp", "lp_solver": "abacus"}, "installed are"),
        (None, {"tolerance": 0}, "tolerance"),
        (None, {"tolerance": float("nan")}, "tolerance"),
        (None, {"time_limit": -1}, "time limit"),
    ],
)
def test_invalid_requests(objective, options, message):
    with pytest.raises(ModelError, match=message):
        mdplp.solve(TEN, objective, **options)


@pytest.mark.parametrize(
    ("discount", "message"), [(1, "TotalReward"), (-0.1, "at least 0"), ("x", "not a number")]
)
def test_invalid_discounts(discount, message):
    with pytest.raises(ModelError, match=message):
        Discounted(discount)


def test_a_lone_minimiser_cannot_be_told_to_minimise():
    game = mdplp.from_state_action_pairs([[1], [1]], [1, 2], [0, 0], player="min", start=0)
    assert mdplp.solve(game, Discounted(0.5)).value == approx(2)
    with pytest.raises(ModelError, match="minimises already"):
        mdplp.solve(game, Discounted(0.5, minimize=True))


@pytest.mark.parametrize("tolerance", [1e-2, 1e-9, 1e-11])
def test_tolerance(tolerance):
    for seed in range(20):
        toy, goal = random_case(seed, "reach")
        for options in methods_for(toy).values():
            solution = mdplp.solve(
                to_graph(toy), objective_of(goal), tolerance=tolerance, **options
            )
            assert_keeps_promise(toy, goal, true_values(toy, goal), solution, tolerance)


def test_a_solution_reads_like_dictionaries():
    solution = mdplp.solve(TEN)
    assert list(solution.values) == list(TEN.vertices)
    assert np.asarray(solution.values).tolist() == list(solution.values.values())
    assert type(solution.values["s"]) is float
    assert solution.policy is solution.strategy
    assert "n1" not in solution.strategy
    assert solution.values.get("nowhere") is None
    assert solution.q_values("s") == approx({"a": 16 / 35, "c": 13 / 35})
    assert "0.457142857143" in repr(solution)
    with pytest.raises(KeyError, match="no player has a move at vertex 'n1'"):
        solution.strategy["n1"]
    with pytest.raises(ModelError, match="dual-lp"):
        _ = solution.flows
    with pytest.raises(ModelError, match="no start vertex"):
        _ = mdplp.solve(nx.DiGraph([(0, 1)]), Reach(1)).value


@pytest.mark.parametrize("method", ["lp", "dual-lp"])
@pytest.mark.parametrize("kind", ["reach", "discounted"])
def test_flows_are_conserved_and_give_the_policy(method, kind):
    for seed in range(120):
        toy, goal = random_case(seed, kind)
        # With no nature vertices, every flow is visible.
        lone = "max" if goal.minimize or seed % 2 else "min"
        toy = {
            name: vertex._replace(player=lone, moves={str(k): m for k, m in vertex.moves.items()})
            for name, vertex in toy.items()
        }
        solution = mdplp.solve(to_graph(toy), objective_of(goal), method=method)
        for vertex, flows in solution.flows.items():
            if vertex in goal.target or (kind == "reach" and solution.upper[vertex] == 0):
                assert not any(flows.values())
                continue
            inflow = sum(
                flow * toy[source].moves[move].outcomes.get(vertex, 0)
                for source, outflows in solution.flows.items()
                for move, flow in outflows.items()
            )
            assert sum(flows.values()) == approx(1 + goal.discount * inflow)
            assert [move for move, flow in flows.items() if flow > 1e-9] == [
                solution.policy[vertex]
            ]


@pytest.mark.filterwarnings("ignore::DeprecationWarning")
@pytest.mark.parametrize("solver", pulp.listSolvers(onlyAvailable=True))
@pytest.mark.parametrize("method", ["lp", "dual-lp", "hoffman-karp"])
def test_other_lp_solvers(solver, method):
    options = {"method": method, "inner": "lp" if method == "hoffman-karp" else None}
    cases = [trap_toy("dual-lp-circulation")[:2], trap_toy("greedy-tie-loops")[:2]]
    cases += [random_case(seed, kind) for seed in range(12) for kind in ["reach", "discounted"]]
    for toy, goal in cases:
        if method in methods_for(toy):
            lp_solver = pulp.getSolver(solver, msg=False)
            solution = mdplp.solve(
                to_graph(toy), objective_of(goal), lp_solver=lp_solver, **options
            )
            assert_keeps_promise(toy, goal, true_values(toy, goal), solution)
            assert solution.stats.raw_error < 1e-5


def test_an_lp_solvers_wrong_answer_is_repaired_and_reported():
    toy, goal, _ = trap_toy("value-iteration-stops-early")
    rare = {"a": 1 - Fraction(4, 10**8), "T": Fraction(2001, 10**11), "Z": Fraction(1999, 10**11)}
    toy["b"] = toy["b"]._replace(moves={None: toy["b"].moves[None]._replace(outcomes=rare)})
    truth = true_values(toy, goal)
    solution = mdplp.solve(to_graph(toy), objective_of(goal), method="lp")
    assert_keeps_promise(toy, goal, truth, solution)
    assert (solution.stats.raw_error > 1e-4) == (solution.stats.repaired_moves > 0)


def test_a_solution_as_a_dataframe_and_on_a_graph():
    solution = mdplp.solve(TEN, exact=True)
    assert solution.to_dataframe().loc["s"].tolist() == [*[Fraction(16, 35)] * 3, "a"]
    graph = solution.annotate(TEN.to_networkx())
    assert (graph.nodes["c"]["value"], graph.edges["s", "c"]["chosen"]) == (Fraction(13, 35), False)
    assert mdplp.solve(TEN, Reach("win", horizon=4)).to_dataframe().loc["d", "move"] in ("d", "n2")


def test_the_value_of_a_random_start():
    game = mdplp.from_gymnasium(pytest.importorskip("gymnasium").make("Taxi-v4"))
    solution = mdplp.solve(game, Discounted(0.9))
    assert solution.value == approx(np.mean([solution.values[v] for v in game.start_distribution]))
    assert mdplp.simulate(game, solution.policy, seed=0).vertices[0] in game.start_distribution
