"""Each parity algorithm alone, their race, and the families that defeat one of them."""

import hashlib
import json

import networkx as nx
import numpy as np
import pytest
from parity_games import even_region, random_graph, won_by
from test_corpus import CORPUS

import mdplp
from mdplp import Parity, gallery, kernels
from mdplp.model.arena import INDEX, MIN
from mdplp.solvers.parity import portfolio, route
from mdplp.solvers.parity.board import WON, new_board

INDEX_FILE = CORPUS / "parity" / "index.json"
CASES = json.loads(INDEX_FILE.read_text()) if INDEX_FILE.exists() else []


def falling(graph):
    """The same game with its vertices numbered by falling priority."""
    order = sorted(graph, key=lambda vertex: -graph.nodes[vertex]["priority"])
    result = nx.DiGraph()
    result.add_nodes_from(enumerate(graph.nodes[vertex] for vertex in order))
    result.add_edges_from((order.index(v), order.index(to)) for v, to in graph.edges)
    return result


def checked(game, **options):
    solution = mdplp.solve(game, Parity(), **options)
    mdplp.verify(game, Parity(), solution.certificate)
    return solution


@pytest.mark.usefixtures("both_paths")
@pytest.mark.parametrize("algorithm", portfolio.ALGORITHMS)
def test_after_each_turn_all_that_is_won_is_won_by_its_moves(algorithm):
    for seed in range(80):
        graph = falling(random_graph(seed, 7 if seed % 2 else 30))
        tables = mdplp.from_networkx(graph).tables
        owner, edge_start, _, successor = tables.arena
        with kernels.workload(0):
            odd_owns, priority = (owner == MIN).view(np.uint8), tables.priority.astype(INDEX)
            board = new_board(odd_owns, priority, edge_start, successor)
            for state in algorithm(board, 1, np.zeros(4, np.int64)):
                regions = [set(np.flatnonzero(state == WON + player)) for player in (0, 1)]
                for player, region in enumerate(regions):
                    assert not region or region <= won_by(graph, player, board.move)
                if (state >= WON).all():
                    break
        assert regions[0] | regions[1] == set(graph)
        assert len(graph) > 7 or regions[0] == even_region(graph)


def test_races_with_the_shortest_turns(monkeypatch):
    # Compiled code would keep the budget with which it was compiled.
    monkeypatch.setenv("MDPLP_COMPILE", "never")
    monkeypatch.setattr(portfolio, "EFFORT", 0)
    monkeypatch.setattr(portfolio, "LEAST_BUDGET", 1)
    monkeypatch.setattr(portfolio, "_solve_easy", portfolio._solve_easy.in_python())
    rounds = [checked(random_graph(seed, 60)).stats.iterations for seed in range(250)]
    assert sum(count > 1 for count in rounds) > 30


@pytest.mark.parametrize(
    ("game", "share"),
    [
        (lambda: gallery.two_counters(30), 1 / 2),
        (lambda: gallery.recursive_ladder(501), 1),
        (lambda: gallery.recursive_ladder(500), 0),
        (lambda: gallery.jurdzinski(20, 30), 1 - 61 / 1790),
    ],
)
def test_hard_families(game, share, monkeypatch):
    monkeypatch.setenv("MDPLP_COMPILE", "always")
    assert np.mean(np.asarray(checked(game()).values)) == pytest.approx(share)


def test_hard_parts_of_different_kinds_in_one_component(monkeypatch):
    monkeypatch.setenv("MDPLP_COMPILE", "always")
    parts = gallery.two_counters(24), gallery.jurdzinski(12, 12), gallery.recursive_ladder(60)
    graph = nx.disjoint_union_all(part.to_networkx() for part in parts)
    graph.graph.clear()
    graph.add_node("hub", player="max", priority=1)
    for vertex in range(0, len(graph) - 1, 300):
        graph.add_edges_from([("hub", vertex), (vertex, "hub")])
    assert checked(graph).stats.iterations > 1


def test_the_result_of_a_race_is_checked(monkeypatch):
    def faulty(board, watch):
        portfolio.solve_board(board, watch)
        board.state[:] = WON
        return 2

    monkeypatch.setattr(route, "solve_board", faulty)
    with pytest.raises(mdplp.InvalidCertificate, match="Odd can come back"):
        mdplp.solve(gallery.two_counters(2))


def test_a_large_random_game_with_many_priorities():
    solution = checked(gallery.random_parity_game(50_000, priorities=10**9))
    assert 10_000 < len(solution.winning_regions.even) < 40_000


def test_the_time_limit_leaves_true_bounds(monkeypatch):
    monkeypatch.setenv("MDPLP_COMPILE", "always")
    checked(gallery.two_counters(20))
    game = gallery.two_counters(150)
    with pytest.raises(mdplp.NotConverged, match="time limit") as caught:
        mdplp.solve(game, time_limit=0.1)
    values = np.array([vertex[0] == "even" for vertex in game.vertices])
    assert (np.asarray(caught.value.lower) <= values).all()
    assert (np.asarray(caught.value.upper) >= values).all()


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["name"])
def test_corpus(case, monkeypatch):
    monkeypatch.setenv("MDPLP_COMPILE", "always")
    game = mdplp.read(CORPUS / "parity" / case["file"])
    digits = (ord("1") - np.asarray(checked(game).values)).astype(np.uint8).tobytes()
    assert hashlib.sha256(digits).hexdigest() == case["winners_sha256"]


@pytest.mark.skipif(not CASES, reason="the corpus of real models is not here")
@pytest.mark.parametrize(
    ("name", "sizes"),
    [("two_counters_8", [8]), ("recursiveladder_25", [25]), ("jurdzinski_50_100", [50, 100])],
)
def test_the_families_are_the_published_ones(name, sizes):
    def fingerprint(game):
        graph = game.to_networkx()
        levels = sorted(set(game.tables.priority.tolist()))
        for node in graph.nodes.values():
            node["kind"] = node["player"], levels.index(node["priority"]), node["priority"] % 2
        kind = nx.get_node_attributes(graph, "kind")
        return sorted((kind[vertex], sorted(kind[to] for to in graph[vertex])) for vertex in graph)

    build = getattr(gallery, name.rstrip("_0123456789").replace("eladder", "e_ladder"))
    assert fingerprint(build(*sizes)) == fingerprint(
        mdplp.read(CORPUS / "parity" / f"{name}.pg.xz")
    )
