"""The reductions, one by one and in a chain, against brute force and the direct solvers."""

import random
from fractions import Fraction

import networkx as nx
import numpy as np
import pytest
from brute_force import Goal, Move, Vertex, to_graph, true_values
from sure_games import sure_case
from toys import TRAPS, assert_keeps_promise, objective_of, random_case, trap_toy

import mdplp
from mdplp import Discounted, MeanPayoff, ModelError, Parity, Reach
from mdplp.reductions import (
    discounted_to_simple_stochastic,
    mean_payoff_to_discounted,
    parity_to_mean_payoff,
    simple_stochastic_to_normal_form,
)


def parity_game(seed, most=6):
    rng = random.Random(seed)
    size = rng.randint(1, most)
    graph = nx.DiGraph(start=0)
    for vertex in range(size):
        graph.add_node(vertex, player=rng.choice(["max", "min"]), priority=rng.randrange(2 * size))
    for vertex in range(size):
        heads = rng.sample(range(size), min(size, rng.randint(1, 3)))
        graph.add_edges_from((vertex, head) for head in heads)
    return graph


def wins(graph, parity, moves):
    """Where a player's moves win against all replies: no bad cycle can be reached."""
    left = nx.DiGraph((v, to) for v, to in graph.edges if moves.get(v, to) == to)
    priority, lost = dict(graph.nodes(data="priority")), set()
    for top in graph:
        below = left.subgraph(v for v in graph if priority[v] <= priority[top])
        if priority[top] % 2 != parity and any(nx.has_path(below, to, top) for to in below[top]):
            lost |= nx.ancestors(left, top) | {top}
    return set(graph) - lost


def assert_solves_parity(graph, solution):
    """Strategies that win on a partition prove it, whoever found them."""
    for parity, player in enumerate(["max", "min"]):
        own = {v: solution.strategy[v] for v in graph if graph.nodes[v]["player"] == player}
        assert wins(graph, parity, own) == set(solution.winning_regions[parity])
    assert solution.winning_regions == mdplp.solve(graph, Parity()).winning_regions
    mdplp.verify(graph, Parity(), solution.certificate)


def whole_chain(graph, objective=None):
    return (
        parity_to_mean_payoff(graph, objective)
        .then(mean_payoff_to_discounted)
        .then(discounted_to_simple_stochastic)
        .then(simple_stochastic_to_normal_form)
    )


def assert_normal_form(game, objective):
    graph = game.to_networkx()
    sinks = [vertex for vertex in graph if not graph.out_degree(vertex)]
    assert len(graph) == len(game.vertices)
    assert len(sinks) == 2
    assert objective.target in sinks
    assert not objective.minimize
    for vertex in graph.nodes - sinks:
        assert len(graph[vertex]) == graph.out_degree(vertex) == 2
        chances = [Fraction(p) for *_, p in graph.out_edges(vertex, "probability") if p]
        is_player = graph.nodes[vertex].get("player") in ("max", "min")
        assert chances == ([] if is_player else [Fraction(1, 2)] * 2)
    # Stopping: every vertex is attracted to the sinks, whatever the players do.
    missing = {v: 2 if graph.nodes[v].get("player") in ("max", "min") else 1 for v in graph}
    for vertex in (attracted := list(sinks)):
        for source in graph.pred[vertex]:
            missing[source] -= 1
            attracted += [source] * (missing[source] == 0)
    assert len(attracted) == len(graph)


def assert_maps_back(reduce, toy, goal, exact=True):
    graph, objective = to_graph(toy), objective_of(goal)
    game, new_objective, back = reduction = reduce(graph, objective)
    solution = back(mdplp.solve(game, new_objective, exact=exact))
    truth = true_values(toy, goal)
    assert_keeps_promise(toy, goal, truth, solution, *[] if exact else [1e-6, 100])
    assert not exact or {vertex: solution.values[vertex] for vertex in toy} == truth
    mdplp.verify(graph, objective, solution.certificate)
    return reduction


@pytest.mark.parametrize("seed", range(12))
def test_the_whole_chain_and_hoffman_karp_name_the_winners(seed, both_paths):
    graph = parity_game(seed, most=4)
    game, objective, back = whole_chain(graph)
    assert_normal_form(game, objective)
    assert_solves_parity(graph, back(mdplp.solve(game, method="hoffman-karp", exact=True)))


def test_the_whole_chain_on_larger_games(monkeypatch):
    monkeypatch.setenv("MDPLP_COMPILE", "always")
    for seed in range(100, 110):
        game, _, back = whole_chain(graph := parity_game(seed, most=14))
        assert_solves_parity(graph, back(mdplp.solve(game, method="hoffman-karp", exact=True)))


@pytest.mark.parametrize("exact", [False, True])
def test_parity_to_mean_payoff(exact):
    for seed in range(40):
        game, objective, back = parity_to_mean_payoff(graph := parity_game(seed, most=9))
        assert_solves_parity(graph, back(mdplp.solve(game, objective, exact=exact)))


def test_priorities_become_powers_and_their_gaps_close():
    graph = nx.cycle_graph(5, nx.DiGraph)
    for priorities, powers in (
        ([0, 1, 2, 3, 2], [0, 1, 2, 3, 2]),
        ([7, 9, 10, 10**9, 13], [1, 1, 2, 4, 3]),
    ):
        nx.set_node_attributes(graph, dict(enumerate(priorities)), "priority")
        rewards = parity_to_mean_payoff(graph).game.to_networkx().nodes(data="reward")
        assert [Fraction(reward) for _, reward in rewards] == [(-5) ** power for power in powers]


def test_swapped_aims_pass_through_the_chain():
    graph, objective = nx.complete_graph(2, nx.DiGraph), Parity(minimize=True)
    graph.add_edge(0, 0)
    graph.add_nodes_from([(0, {"player": "max", "priority": 1}), (1, {"priority": 2})])
    game, _, back = whole_chain(graph, objective)
    solution = back(mdplp.solve(game, exact=True))
    assert solution.winning_regions == mdplp.solve(graph, objective).winning_regions
    assert solution.winning_regions != mdplp.solve(graph, Parity()).winning_regions
    mdplp.verify(graph, objective, solution.certificate)


def test_rewards_and_discounts_beyond_doubles():
    """With 160 priorities the rewards pass 1e350, and the discount rounds to 1."""
    size, rng = 160, random.Random(0)
    graph = nx.DiGraph(
        (v, (v + step) % size) for v in range(size) for step in (0, 1, -3)[v % 5 > 0 :]
    )
    for vertex, priority in enumerate(rng.sample(range(size), size)):
        graph.add_node(vertex, player=rng.choice(["max", "min"]), priority=priority)
    chain = parity_to_mean_payoff(graph)
    with pytest.raises(ModelError, match="exact=True"):
        mdplp.solve(chain.game)
    for reduce in mean_payoff_to_discounted, discounted_to_simple_stochastic, None:
        solution = mdplp.solve(chain.game, exact=True)
        mdplp.verify(chain.game, None, solution.certificate)
        assert_solves_parity(graph, chain.back(solution))
        chain = reduce and chain.then(reduce)


@pytest.mark.parametrize("seed", range(30))
def test_mean_payoff_to_discounted(seed):
    assert_maps_back(mean_payoff_to_discounted, *sure_case(seed, [0, 1, -1, 2, "1/3", "-7/2"]))


def test_the_discount_is_high_enough_for_a_late_gain():
    """A cycle that is better by only 1/30 lies behind a path that costs the most there is."""
    sure = {name: Move({name: Fraction(1)}) for name in ["a0", "b0"]}
    toy = {"s": Vertex("max", sure)}
    for ring, rewards in ("a", [9, 9, -9, -9, 1]), ("b", [-9, -9, -9, 9, 9, 10]):
        for k, reward in enumerate(rewards):
            step = Move({f"{ring}{(k + 1) % len(rewards)}": Fraction(1)})
            toy[f"{ring}{k}"] = Vertex("nature", {None: step}, Fraction(-reward))
    assert_maps_back(mean_payoff_to_discounted, toy, Goal("mean"))


@pytest.mark.parametrize("exact", [False, True])
@pytest.mark.parametrize("seed", range(20))
def test_discounted_to_simple_stochastic(seed, exact):
    assert_maps_back(discounted_to_simple_stochastic, *random_case(seed, "discounted"), exact)


@pytest.mark.parametrize("seed", range(30))
def test_normal_form(seed):
    case = random_case(seed, "reach", weights=(1, 1, 2, 5))
    assert_normal_form(*assert_maps_back(simple_stochastic_to_normal_form, *case)[:2])


@pytest.mark.parametrize("name", [n for n in TRAPS if TRAPS[n]["objective"]["kind"] == "reach"])
def test_normal_form_of_the_traps(name):
    toy, goal, values = trap_toy(name)
    game, objective, back = simple_stochastic_to_normal_form(to_graph(toy), objective_of(goal))
    assert_normal_form(game, objective)
    assert_keeps_promise(toy, goal, values, back(mdplp.solve(game, exact=True)))


def test_a_game_in_normal_form_stays_as_it_is():
    once = simple_stochastic_to_normal_form(mdplp.gallery.ten_vertices()).game
    twice = simple_stochastic_to_normal_form(once).game
    assert set(once.to_networkx().edges) == set(twice.to_networkx().edges)


def test_new_names_avoid_the_old_ones():
    rows = [("win", "a", "win>a", 1, 1), ("win", "b", "lose", 1, 2), ("win>a", "a", "win", 1, 4)]
    game, objective, back = discounted_to_simple_stochastic(
        mdplp.from_transitions(rows), Discounted(0.5)
    )
    assert len(set(game.vertices)) == len(game.vertices)
    assert objective.target == "win'"
    assert back(mdplp.solve(game, exact=True)).values["win"] == 4


@pytest.mark.parametrize("extension", ["toml", "json"])
def test_reduced_games_can_be_written(extension, tmp_path):
    chain = parity_to_mean_payoff(parity_game(0)).then(mean_payoff_to_discounted)
    for game, objective, _ in chain, chain.then(discounted_to_simple_stochastic):
        mdplp.write(game, tmp_path / f"game.{extension}")
        read = mdplp.read(tmp_path / f"game.{extension}")
        values = [mdplp.solve(g, objective, exact=True).values.values() for g in (game, read)]
        assert sorted(values[0]) == sorted(values[1])


COIN = mdplp.from_transitions([(0, "a", 0, 0.5, 1), (0, "a", 1, 0.5, 1), (1, "a", 0, 1, 0)])


@pytest.mark.parametrize(
    ("reduce", "objective", "message"),
    [
        (parity_to_mean_payoff, None, "needs a 'priority'"),
        (parity_to_mean_payoff, MeanPayoff(), r"such as mdplp\.Parity\(\), but got MeanPayoff"),
        (mean_payoff_to_discounted, None, "vertex 0, action 'a': chance picks"),
        (mean_payoff_to_discounted, MeanPayoff(reward="cost"), "no 'cost'"),
        (discounted_to_simple_stochastic, None, "the game states none"),
        (discounted_to_simple_stochastic, Discounted(0.5, horizon=3), "leave out the horizon"),
        (simple_stochastic_to_normal_form, Reach(1, horizon=3), "leave out the horizon"),
        (simple_stochastic_to_normal_form, Discounted(0.5), r"such as mdplp\.Reach"),
    ],
)
def test_invalid_games_are_refused(reduce, objective, message):
    with pytest.raises(ModelError, match=message):
        reduce(COIN, objective)


def test_a_parity_game_with_chance_is_refused():
    graph = nx.DiGraph([(1, 0)])
    graph.add_edges_from([(0, 0), (0, 1)], probability=0.5)
    nx.set_node_attributes(graph, 1, "priority")
    with pytest.raises(ModelError, match="chance picks"):
        parity_to_mean_payoff(graph)


def test_games_past_the_limits_are_refused():
    ring = nx.cycle_graph(10_002, nx.DiGraph)
    nx.set_node_attributes(ring, {vertex: vertex for vertex in ring}, "priority")
    with pytest.raises(ModelError, match="up to 10,000"):
        parity_to_mean_payoff(ring)
    with pytest.raises(ModelError, match="up to 10,000,000"):
        simple_stochastic_to_normal_form(mdplp.gallery.random_mdp(400), Reach([]))


def test_back_takes_only_solutions_of_the_reduced_game():
    game, objective, back = discounted_to_simple_stochastic(COIN, Discounted(0.5))
    strategy = mdplp.solve(game).strategy
    for wrong in (
        mdplp.solve(COIN, Discounted(0.5)),
        mdplp.solve(game, Reach("lose")),
        mdplp.evaluate(game, objective, strategy),
        dict(strategy),
    ):
        with pytest.raises(ModelError, match="the reduction's own game"):
            back(wrong)
    assert np.asarray(back(mdplp.solve(game, Reach(["win"]))).values) == pytest.approx([1.6, 0.8])


def test_bounds_that_decide_nothing_are_refused():
    loop = mdplp.from_transitions([(0, "on", 1, 1, 4 * 10**6), (1, "on", 0, 1, 1)])
    game, objective, back = mean_payoff_to_discounted(loop)
    with pytest.raises(ModelError, match=r"too wide .* exact=True"):
        back(mdplp.solve(game, objective))


def test_simultaneous_moves_are_refused():
    game = mdplp.from_matrix_games({0: [[(1, {0: 1}), (0, {0: 1})], [(0, {0: 1}), (1, {0: 1})]]})
    with pytest.raises(ModelError, match="simultaneous"):
        discounted_to_simple_stochastic(game, Discounted(0.5))
