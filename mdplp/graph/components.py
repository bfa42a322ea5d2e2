"""Strongly connected components, by Pearce's form of Tarjan's algorithm, without recursion."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from mdplp.kernels import kernel
from mdplp.model.arena import INDEX, NONE, Arena, Array, count_rows, entries_of, lengths, starts

SAMPLE_SIZE = 1000


class Components(NamedTuple):
    """Component k is `order[start[k]:start[k + 1]]`.

    Successors come first, and each component is in depth-first finishing order, in which a sweep
    meets most successors before their predecessors.
    """

    order: Array
    start: Array

    def within(self, included: Array) -> Components | None:
        """The components of fewer vertices, unless one of these is included only in part."""
        kept = included[self.order]
        if kept.all():
            return self
        counts = count_rows(kept, self.start)
        whole = counts == lengths(self.start)
        if (counts[~whole] != 0).any():
            return None
        return Components(self.order[kept], starts(counts[whole]))


class Walk(NamedTuple):
    """A graph in CSR form and the memory for searching it.

    `low` is 0 at a vertex to be visited, and NONE at one that is done or left out.
    """

    edge_start: Array
    successor: Array
    low: Array
    path: Array
    waiting: Array
    order: Array
    start: Array


def new_walk(arena: Arena, successor: Array, included: Array) -> Walk:
    """A walk over the included vertices, with `successor` in place of the arena's own."""
    size = len(included)
    return Walk(
        arena.branch_start[arena.choice_start],
        successor,
        np.where(included, INDEX(0), INDEX(NONE)),
        np.empty((size, 3), INDEX),
        np.empty(size, INDEX),
        np.empty(size, INDEX),
        np.zeros(size + 1, INDEX),
    )


def components_of(arena: Arena, included: Array) -> Components:
    """The components of the graph on the included vertices."""
    walk = new_walk(arena, arena.successor, included)
    count = search_components(walk, np.arange(len(included), dtype=INDEX), NONE)
    return Components(walk.order[: walk.start[count]], walk.start[: count + 1])


def closing_edges(arena: Arena, components: Components) -> float:
    """How many edges a vertex of the largest component has against the order, from a sample."""
    order, start = components
    if len(start) > len(order):
        return 0.0
    largest = int(lengths(start).argmax())
    members = order[start[largest] : start[largest + 1]]
    place = np.zeros(len(arena.owner), INDEX)
    place[members] = np.arange(len(members), dtype=INDEX)
    sample = members[:: 1 + len(members) // SAMPLE_SIZE]
    choices = entries_of(arena.choice_start, sample)
    sources = np.repeat(sample, arena.choice_start[sample + 1] - arena.choice_start[sample])
    sources = np.repeat(sources, arena.branch_start[choices + 1] - arena.branch_start[choices])
    successors = arena.successor[entries_of(arena.branch_start, choices)]
    return int(np.count_nonzero(place[successors] > place[sources])) / len(sample)


@kernel
def search_components(walk: Walk, roots: Array, budget: int) -> int:
    """Write the components that the roots reach into the walk, and return their number.

    After more than `budget` edges the search is undone, and the result is -1.
    """
    edge_start, successors, low, path, waiting, order, start = walk
    count = done = waits = clock = 0
    for root in roots:
        if low[root] != 0:
            continue
        depth, vertex, edge = 0, root, edge_start[root]
        clock += 1
        low[vertex] = entered = clock
        while True:
            if edge < edge_start[vertex + 1]:
                successor = successors[edge]
                if low[successor] != 0:
                    low[vertex] = min(low[vertex], low[successor])
                    edge += INDEX(1)
                    continue
                path[depth, 0], path[depth, 1], path[depth, 2] = vertex, edge, entered
                depth += 1
                budget -= int(edge_start[successor + 1] - edge_start[successor])
                if budget < 0:
                    for place in range(depth):
                        low[path[place, 0]] = 0
                    for place in range(waits):
                        low[waiting[place]] = 0
                    for place in range(done):
                        low[order[place]] = 0
                    return -1
                vertex, edge = successor, edge_start[successor]
                clock += 1
                low[vertex] = entered = clock
                continue
            waiting[waits] = vertex
            waits += 1
            if low[vertex] == entered:
                first = waits - 1
                while first > 0 and low[waiting[first - 1]] >= entered:
                    first -= 1
                for place in range(first, waits):
                    order[done] = waiting[place]
                    low[waiting[place]] = NONE
                    done += 1
                waits = first
                count += 1
                start[count] = done
            if depth == 0:
                break
            depth -= 1
            vertex, edge, entered = path[depth, 0], path[depth, 1], path[depth, 2]
    return count
