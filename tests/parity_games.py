"""Small parity games, and an oracle that shares nothing with the solver or the checker."""

import itertools
import random

import networkx as nx


def graph_of(*rows):
    """Rows as in a PGSolver file: vertex, priority, owner (0 for Even), successors."""
    graph = nx.DiGraph()
    for vertex, priority, owner, _ in rows:
        graph.add_node(vertex, priority=priority, player=("max", "min")[owner])
    graph.add_edges_from((vertex, to) for vertex, _, _, successors in rows for to in successors)
    return graph


def random_graph(seed, largest=7):
    rng = random.Random(seed)
    size = rng.randint(1, largest)
    top, degree = rng.choice([2, 4, size, 3 * size]), min(size, rng.choice([2, 2, 3]))
    successors = [rng.sample(range(size), rng.randint(1, degree)) for _ in range(size)]
    return graph_of(
        *((v, rng.randint(0, top), rng.randrange(2), successors[v]) for v in range(size))
    )


def won_by(graph, player, strategy):
    """The vertices from which a player (0 for Even) wins every play by these moves."""
    priority, owner = (nx.get_node_attributes(graph, key) for key in ("priority", "player"))
    own = ("max", "min")[player]
    plays = nx.DiGraph((v, to) for v, to in graph.edges if owner[v] != own or strategy[v] == to)
    lost = set()
    for top in (v for v in graph if priority[v] % 2 != player):
        below = plays.subgraph(v for v in graph if priority[v] <= priority[top])
        if any(nx.has_path(below, to, top) for to in below[top]):
            lost |= nx.ancestors(plays, top) | {top}
    return set(graph) - lost


def even_region(graph):
    """By trying each of Even's positional strategies."""
    own = [v for v, player in graph.nodes(data="player") if player == "max"]
    strategies = itertools.product(*(graph[v] for v in own))
    return set().union(*(won_by(graph, 0, dict(zip(own, s, strict=True))) for s in strategies))
