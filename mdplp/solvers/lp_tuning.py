"""How HiGHS should go about a Bellman program, judged by the shape of its matrix.

The two programs are each other's duals, so HiGHS's solution of either solves both. Its time goes
into the basis, which is the transition matrix of one strategy, and so depends on the model's graph:

- In a tangled graph the factors of a basis are dense. The interior point method needs few of them,
  as long as moves branch enough for the model to mix fast, and the discount is not too near 1.
- In other tangled graphs, and where vertices have many choices, pivots are dear. The primal simplex
  method saves many by starting from a strategy: the graph's, which knows nothing of the values.
- On a long thin chain, only the flow program keeps the pivots' vectors sparse.
- Elsewhere the dual simplex method does best on the values, with a cheaper rule for its pivots
  than steepest edge. Presolve alone finishes what has no cycles.
"""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from mdplp.solvers.linear_programs import BellmanRows

# A smaller program takes no time, and is solved as it is written.
VERTICES_WORTH_TUNING = 300
# Choices for each vertex, and entries for each row.
MANY_CHOICES, MANY_ENTRIES = 6, 3.5
# A graph's width is the most vertices that lie at one distance from its rim.
THIN_CHAIN, WIDE = 3, 60
# A graph that is about flat has no more neighbours for each vertex, itself included, and no more
# width for each square root of its size.
FLAT_DEGREE, FLAT_WIDTH = 7.5, 2.2
# A vertex with so many times the mean number of neighbours is a hub, such as a state of renewal.
HUB = 20
# A row sums to about 1 - discount. Below this the interior point method breaks down.
LEAST_DAMPING = 5e-4


class Tuning(NamedTuple):
    """Which program HiGHS gets, whether with a strategy as its first basis, and its options."""

    over_flows: bool
    from_strategy: bool
    options: Mapping[str, Any]


_PRICING, _DANTZIG, _DEVEX = "simplex_dual_edge_weight_strategy", 0, 1
_PRIMAL_SIMPLEX = 4
INTERIOR = Tuning(False, False, {"solver": "ipm"})
FROM_STRATEGY = Tuning(
    True, True, {"simplex_strategy": _PRIMAL_SIMPLEX, "factor_pivot_threshold": 0.5}
)
ALONG_A_CHAIN = Tuning(True, False, {_PRICING: _DANTZIG})
SPARSE = Tuning(False, False, {_PRICING: _DANTZIG})
GENERAL = Tuning(False, False, {_PRICING: _DEVEX})


def tuning_for(rows: BellmanRows) -> Tuning:
    """The way that was fastest on programs of this shape."""
    from scipy.sparse import csgraph, csr_array

    choices, vertices = rows.matrix.shape
    entries = rows.matrix.tocoo()
    graph = csr_array(
        (np.ones(entries.nnz), (rows.own_column[entries.row], entries.col)), (vertices, vertices)
    )
    component = csgraph.connected_components(graph, connection="strong")[1]
    core = component == np.bincount(component).argmax()
    if core.sum() < VERTICES_WORTH_TUNING and choices < MANY_CHOICES * vertices:
        return GENERAL
    graph = graph + graph.T
    is_hub = np.diff(graph.indptr) > HUB * graph.nnz / vertices
    graph = graph[~is_hub][:, ~is_hub]
    width = _widest_level(graph)
    is_crowded = graph.nnz > FLAT_DEGREE * vertices
    is_tangled = 2 * core.sum() > vertices and (is_crowded or width > FLAT_WIDTH * vertices**0.5)
    is_branching = entries.nnz > MANY_ENTRIES * choices
    is_damped = rows.matrix.sum(axis=1).min() > LEAST_DAMPING
    if is_tangled and is_crowded and is_branching and is_damped and width > WIDE:
        return INTERIOR
    if is_tangled or choices >= MANY_CHOICES * vertices:
        return FROM_STRATEGY
    if width <= THIN_CHAIN:
        return SPARSE if is_hub.any() else ALONG_A_CHAIN
    return GENERAL if is_branching else SPARSE


def _widest_level(graph: Any) -> int:
    """The most vertices at one distance from a vertex on the rim of the largest component."""
    from scipy.sparse import csgraph

    component = csgraph.connected_components(graph, directed=False)[1]
    inside = int((component == np.bincount(component).argmax()).argmax())
    rim = csgraph.breadth_first_order(graph, inside, return_predecessors=False)[-1]
    distance = csgraph.dijkstra(graph, indices=rim, unweighted=True)
    return int(np.bincount(distance[np.isfinite(distance)].astype(int)).max())
