"""Forward reachability."""

from __future__ import annotations

import numpy as np

from mdplp.model.arena import Arena, Array, rows_of


def reachable(arena: Arena, sources: Array, choices: Array) -> Array:
    """The vertices that these choices lead to from the sources; all three are boolean arrays."""
    from scipy.sparse import csgraph, csr_array

    choice, size = rows_of(arena.branch_start), len(sources)
    taken = choices[choice]
    edges = rows_of(arena.choice_start)[choice[taken]], arena.successor[taken]
    ends = tuple(end.astype(np.int32) for end in edges)
    graph = csr_array((np.ones(len(ends[0])), ends), shape=(size, size))
    return np.isfinite(csgraph.dijkstra(graph, indices=np.flatnonzero(sources), min_only=True))
