"""The graph algorithms against their definitions, written with sets and networkx."""

import networkx as nx
import numpy as np
import pytest

from mdplp import kernels
from mdplp.graph.attractors import almost_sure, attract, new_search, predecessors_of
from mdplp.graph.components import components_of
from mdplp.graph.end_components import end_components_of
from mdplp.model.arena import MAX, MIN, NONE, Arena, starts


@pytest.fixture(autouse=True)
def _workload(both_paths):
    with kernels.workload(0):
        yield


def arena_of(owner, choices):
    flat = [choice for own in choices for choice in own]
    return Arena(
        np.array(owner, np.uint8),
        starts(np.array([len(own) for own in choices])),
        starts(np.array([len(choice) for choice in flat], int)),
        np.array([successor for choice in flat for successor in choice], np.uint32),
    )


def random_arenas(count):
    """Successors are mostly near, which makes long chains of nested components."""
    for seed in range(count):
        rng = np.random.default_rng(seed)
        size, spread = rng.choice([5, 12, 40, 150]), rng.choice([1, 2, 4])

        def successors(vertex, size=size, spread=spread, rng=rng):
            steps = rng.integers(-spread, spread + 1, rng.choice([1, 1, 2, 3]))
            return ((vertex + steps) % size).tolist()

        choices = [
            [successors(v) for _ in range(rng.choice(4, p=[0.02, 0.18, 0.4, 0.4]))]
            for v in range(size)
        ]
        owner = rng.choice([MAX, MIN], size, p=[0.85, 0.15])
        yield arena_of(owner, choices), choices, rng.random(size) < 0.95


def test_components():
    for arena, choices, included in random_arenas(150):
        graph = nx.DiGraph((v, t) for v, own in enumerate(choices) for c in own for t in c)
        graph.add_nodes_from(range(len(choices)))
        graph = graph.subgraph(np.flatnonzero(included).tolist())
        order, start = components_of(arena, included)
        found = [frozenset(part.tolist()) for part in np.split(order, start[1:-1]) if len(part)]
        assert set(found) == set(map(frozenset, nx.strongly_connected_components(graph)))
        number = {v: k for k, part in enumerate(found) for v in part}
        assert all(number[t] <= number[v] for v, t in graph.edges)


def naive_end_components(choices, included):
    pending, found = [set(np.flatnonzero(included).tolist())], set()
    while pending:
        part = pending.pop()
        graph = nx.DiGraph((v, t) for v in part for c in choices[v] if set(c) <= part for t in c)
        pieces = [
            piece
            for piece in nx.strongly_connected_components(graph)
            if any(graph.out_degree(v) for v in piece)
        ]
        if pieces == [part]:
            found.add(frozenset(part))
        else:
            pending += pieces
    return found


def test_end_components():
    for arena, choices, included in random_arenas(300):
        leader, inside = end_components_of(arena, predecessors_of(arena), included)
        found = {frozenset(np.flatnonzero(leader == k).tolist()) for k in set(leader) - {NONE}}
        assert found == naive_end_components(choices, included)
        assert inside.tolist() == [
            bool(leader[v] != NONE and (leader[c] == leader[v]).all())
            for v, own in enumerate(choices)
            for c in own
        ]


def naive_almost_sure(owner, choices, target):
    safe = set(range(len(choices)))
    while True:
        winning = set(target)
        while more := {
            v
            for v in safe - winning
            if choices[v]
            and (any if owner[v] == MAX else all)(
                set(c) <= safe and set(c) & winning for c in choices[v]
            )
        }:
            winning |= more
        if winning == safe:
            return safe
        safe = winning


def test_almost_sure_reachability():
    for arena, choices, others in random_arenas(300):
        predecessors, target = predecessors_of(arena), ~others
        positive = attract(predecessors, new_search(arena, arena.owner == MAX), target)
        rank, chosen = sure = almost_sure(arena, predecessors, target, positive)
        winning = set(np.flatnonzero(sure.members).tolist())
        assert winning == naive_almost_sure(arena.owner, choices, np.flatnonzero(target).tolist())
        for v in winning - set(np.flatnonzero(target).tolist()):
            own = choices[v]
            for choice in (
                [own[chosen[v] - arena.choice_start[v]]] if arena.owner[v] == MAX else own
            ):
                assert set(choice) <= winning
                assert rank[choice].min() < rank[v]
