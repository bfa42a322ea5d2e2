"""Parity games through the public functions."""

import json
import random
from fractions import Fraction

import numpy as np
import pytest
from parity_games import even_region, graph_of, random_graph, won_by

import mdplp
from mdplp import Parity
from mdplp.certificate.document import Claim

LECTURE = ("a", 1, 0, "ab"), ("b", 2, 1, "ac"), ("c", 4, 0, "ad"), ("d", 3, 1, "cd")


@pytest.mark.usefixtures("both_paths")
def test_random_games_against_brute_force():
    for seed in range(120):
        graph = random_graph(seed)
        solution = mdplp.solve(graph, Parity())
        even, odd = solution.winning_regions
        assert set(even) == even_region(graph) == won_by(graph, 0, solution.strategy)
        assert set(odd) == set(graph) - set(even) == won_by(graph, 1, solution.strategy)
        mdplp.verify(graph, Parity(), solution.certificate)


def test_the_solution_has_all_its_parts():
    solution = mdplp.solve(graph_of(*LECTURE), Parity())
    assert solution.values == solution.lower == solution.upper == {"a": 1, "b": 1, "c": 1, "d": 0}
    assert [solution.strategy[vertex] for vertex in "acd"] == ["b", "a", "d"]
    assert solution.q_values("c") == {"a": 1, "d": 0}
    assert "won by Even (value 1): 3; by Odd (value 0): 1" in repr(solution)
    assert solution.to_dataframe()["value"].tolist() == [1, 1, 1, 0]


def test_exact_values_are_fractions():
    graph = graph_of(*LECTURE)
    solution = mdplp.solve(graph, Parity(), exact=True)
    assert [type(value) for value in solution.values.values()] == [Fraction] * 4
    assert (solution.preserving_moves("c"), set(solution.winning_regions.odd)) == (["a"], {"d"})
    mdplp.verify(graph, Parity(), solution.certificate)


def test_minimize_swaps_the_players():
    for seed in range(30):
        graph = random_graph(seed)
        graph.nodes[0]["player"] = "max"
        solution = mdplp.solve(graph, Parity(minimize=True))
        mdplp.verify(graph, Parity(minimize=True), solution.certificate)
        for node in graph.nodes.values():
            node["player"] = {"max": "min", "min": "max"}[node["player"]]
        assert set(solution.winning_regions.even) == even_region(graph)


def test_evaluate_gives_what_a_strategy_wins():
    for seed in range(40):
        graph, rng = random_graph(seed), random.Random(seed)
        own = [vertex for vertex, player in graph.nodes(data="player") if player == "max"]
        strategy = {vertex: rng.choice(list(graph[vertex])) for vertex in own}
        worth = mdplp.evaluate(graph, Parity(), strategy)
        assert set(worth.winning_regions.even) == won_by(graph, 0, strategy)
        mdplp.verify(worth.game.fix(strategy), Parity(), worth.certificate)
    with pytest.raises(mdplp.ModelError, match="one move a vertex"):
        mdplp.evaluate(graph_of(*LECTURE), Parity(), {"a": {"a": 0.5, "b": 0.5}, "c": "a"})


def test_forced_vertices_need_no_player_and_priorities_may_be_huge():
    graph = graph_of(("a", 2**32 - 3, 1, "ab"), ("b", 2**32 - 2, 0, "a"))
    del graph.nodes["b"]["player"]
    assert mdplp.solve(graph, Parity()).values == {"a": 0, "b": 0}


def coin(graph):
    graph.nodes["d"]["player"] = "nature"
    graph.add_edges_from([("d", "c"), ("d", "d")], probability=0.5)


def instant(graph):
    graph.add_node("e", instant=True, priority=6)
    graph.add_edges_from([("a", "e"), ("e", "a")])


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (coin, "vertex 'd': chance picks the successor"),
        (instant, "vertex 'e' is instant"),
        (lambda graph: graph.nodes["b"].pop("priority"), "vertex 'b' has no priority"),
        (lambda graph: [n.pop("priority") for n in graph.nodes.values()], "this model has none"),
        (lambda graph: graph.add_node("b", priority=-1), "vertex 'b': the priority is -1"),
        (lambda graph: graph.add_node("b", player=0), "Even is 'max' and Odd is 'min'"),
        (lambda graph: graph.add_node("e", priority=0), "vertex 'e' is a dead end"),
    ],
)
def test_what_is_no_parity_game_is_refused(change, message):
    graph = graph_of(*LECTURE)
    change(graph)
    with pytest.raises(mdplp.ModelError, match=message):
        mdplp.solve(graph, Parity())


@pytest.mark.parametrize(
    "call",
    [
        lambda *problem: mdplp.solve(*problem, method="hoffman-karp"),
        lambda *problem: mdplp.trace(*problem, "value-iteration"),
        mdplp.linear_program,
        mdplp.compare,
    ],
)
def test_what_needs_bellman_equations_is_refused(call):
    with pytest.raises(mdplp.ModelError, match="no Bellman equation"):
        call(graph_of(*LECTURE), Parity())


def claiming(graph, even, strategy):
    """A certificate that Even wins these vertices, and that says nothing of the others."""
    moves = [list(graph[vertex]).index(strategy[vertex]) for vertex in graph]
    lower = Claim([float(vertex in even) for vertex in graph], moves)
    return mdplp.Certificate(list(map(str, graph)), [lower], [Claim([1.0] * len(graph))])


def test_the_checker_needs_a_region_to_be_closed():
    graph = graph_of((0, 2, 1, [1, 2]), (1, 0, 0, [0]), (2, 5, 0, [3]), (3, 0, 1, [2]))
    with pytest.raises(mdplp.InvalidCertificate, match="action 2: the move leaves Even's region"):
        mdplp.verify(graph, Parity(), claiming(graph, {0, 1}, {0: 1, 1: 0, 2: 3, 3: 2}))


def test_the_checker_accepts_just_the_strategies_that_win():
    verdicts = []
    for seed in range(300):
        graph, rng = random_graph(seed, 20), random.Random(seed)
        for node in graph.nodes.values():
            node["priority"] += node["priority"] % 2 * (rng.random() < 0.6)
        strategy = {vertex: rng.choice(list(graph[vertex])) for vertex in graph}
        won = won_by(graph, 0, strategy)
        mdplp.verify(graph, Parity(), claiming(graph, won, strategy))
        verdicts.append(won == set(graph))
        if won != set(graph):
            with pytest.raises(mdplp.InvalidCertificate, match="Odd can come back for ever"):
                mdplp.verify(graph, Parity(), claiming(graph, graph, strategy))
    assert 50 < sum(verdicts) < 250


@pytest.mark.parametrize(
    ("side", "key", "entries", "message"),
    [
        ("upper", "values", [0.0] * 4, "upper bound fails"),
        ("lower", "values", [0.5] * 4, "0 or 1"),
        ("lower", "values", ["inf"] * 4, "0 or 1"),
        ("lower", "values", [None] * 4, "in place of a number"),
        ("lower", "values", [1.0], "one entry a vertex"),
        ("lower", "moves", [2] * 4, "no move number 2"),
        ("lower", "moves", [-1] * 4, "whole numbers"),
        ("lower", "moves", [0] * 4, "vertex 'a': Odd can come back"),
    ],
)
def test_a_changed_certificate_is_refused(side, key, entries, message):
    certificate = mdplp.solve(graph_of(*LECTURE), Parity()).certificate
    setattr(getattr(certificate, side)[0], key, entries)
    with pytest.raises(mdplp.InvalidCertificate, match=message):
        mdplp.verify(graph_of(*LECTURE), Parity(), certificate)


def test_a_drawing_shows_priorities_and_regions():
    dot = mdplp.draw(mdplp.solve(graph_of(*LECTURE), Parity())).dot
    assert "priority 4" in dot
    assert (dot.count("#cfeccb"), dot.count("#f6c9c9")) == (3, 1)


@pytest.mark.parametrize("extension", ["toml", "json", "graphml", "umb", "tra"])
def test_files_state_the_objective(extension, tmp_path):
    graph = graph_of(*LECTURE)
    graph.graph["objective"] = Parity(minimize=True)
    mdplp.write(graph, tmp_path / f"game.{extension}")
    game = mdplp.read(tmp_path / f"game.{extension}")
    assert game.objective == Parity(minimize=True)
    assert np.array_equal(mdplp.solve(game).values, mdplp.solve(graph).values)


def test_the_command_line(run, tmp_path):
    toml, pg, proof, winners = (tmp_path / name for name in ("g.toml", "g.pg", "p.json", "g.sol"))
    mdplp.write(graph_of(*LECTURE), toml)
    status, output, _ = run("solve", toml, "--parity", "--json", "--certificate", proof)
    assert (status, json.loads(output)["values"]) == (0, {"a": 1, "b": 1, "c": 1, "d": 0})
    assert run("verify", toml, proof, "--parity")[:2] == (0, "the certificate is valid\n")
    assert run("verify", toml, proof, "--parity", "--minimize")[0] == 1
    assert run("convert", toml, pg) == (0, "", "")
    assert run("solve", pg, "--solution", winners)[0] == 0
    assert run("verify", pg, winners)[:2] == (0, "the solution is valid\n")
    assert "priority 3" in run("draw", pg)[1]
    for command in "lp", "trace", "compare", "constrained":
        assert run(command, pg)[0] == 2
    assert "--horizon goes with" in run("solve", pg, "--horizon", 3)[2]
    assert "Parity objective" in run("solve", toml, "--reach", "a", "--solution", winners)[2]
