"""Mean-payoff games without chance, by strategy improvement in whole numbers.

Under two positional strategies each play runs into a cycle. A vertex's *label* is that cycle's mean
g, and then a bias h with g + h(v) = weight + h(next). Min switches to successors with smaller
labels until there is none, then Max switches to larger ones, and so on. When neither can, the
labels solve the optimality equations, which proves the values and both strategies.

A new cycle with the mean that it had before Max's last switches keeps its old bias. Labels then
never fall from one reply of Min to the next, and the players cannot go round in circles
(Cochet-Terrasson and Gaubert).

Switches spread at once to predecessors, and only the vertices whose play has changed are evaluated
again. So late rounds, in which little moves, cost little.
"""

from __future__ import annotations

import math
from typing import Any, NamedTuple

import numpy as np

from mdplp.kernels import inline, kernel, prefetch
from mdplp.model.arena import INDEX, MAX, MIN, NONE, Array, factorized
from mdplp.model.rationals import numerators_and_denominators
from mdplp.solvers.watch import EVALUATIONS, Watch

# A label is mean = WHOLE + p/q and bias = BIAS + REST/q, with 0 <= p, REST < q and p/q in lowest
# terms. PART is p * 2**32 + q. Nothing is multiplied by a weight, so 64 bits go a long way.
# With rational weights q is always 1.
WHOLE, PART, BIAS, REST = range(4)
LOW_BITS = 2**32 - 1
# With the largest weight times the number of vertices up to this, biases have room to spare.
SUM_LIMIT, BIAS_LIMIT = 2**58, 2**61

# Once one vertex in this many is stale, it is quicker to take all than to search for the rest.
STALE_SHARE = 4

# The bits of a vertex's mark.
QUEUED, STALE, ON_PATH, PENDING = 1, 2, 4, 8


class Graph(NamedTuple):
    """Edges by their sources, and their sources by their heads."""

    owner: Array
    edge_start: Array
    head: Array
    weight: Array
    source_start: Array
    source: Array


class Play(NamedTuple):
    """Each vertex's edge (NONE at a terminal), that edge's head, and its label.

    `floor` has the labels of Min's last best reply. The rest is working memory.
    """

    move: Array
    next: Array
    label: Array
    floor: Array
    mark: Array
    queue: Array
    stale: Array
    pending: Array


def optimal_play(graph: Graph, move: Array, watch: Watch) -> Play | None:
    """Improve the moves, in place, until they are optimal.

    The weights are int64 or rationals. The result is None if 64 bits were too few.
    """
    size, moving = len(move), move != NONE
    label, following = np.zeros((size, 4), graph.weight.dtype), np.full(size, NONE, INDEX)
    label[:, PART], following[moving] = 1, graph.head[move[moving]]
    lists = np.empty((3, size), INDEX)
    play = Play(move, following, label, np.zeros_like(label), np.zeros(size, np.uint8), *lists)
    evaluate: Any = _evaluate
    improve: Any = _improve
    settle: Any = _keep_as_floor
    if graph.weight.dtype == object:
        evaluate = _evaluate.in_python(_mean=_rational_mean, _follow=_follow.interpreted)
        plain = {"_follow": _follow.interpreted, "_excess": _excess.interpreted}
        improve, settle = (
            _improve.in_python(_fetch=lambda *_: None, **plain),
            _keep_as_floor.interpreted,
        )
    watch.begin("improving strategies")
    everyone, marks = np.flatnonzero(moving).astype(INDEX), moving * np.uint8(STALE)
    changed, pending = len(everyone), 0
    while changed:
        watch.raise_if_stopped()
        watch.pulse[EVALUATIONS] += 1
        stale = _spread_staleness(graph, play, changed, len(everyone) // STALE_SHARE)
        if is_all := stale > len(everyone) // STALE_SHARE:
            stale, play.stale[: len(everyone)] = len(everyone), everyone
            play.mark[:], pending = marks, 0
        queued, pending = evaluate(graph, play, stale, pending, is_all)
        changed = improve(graph, play, queued, MIN, queued)
        if not changed:
            settle(play, pending)
            changed, pending = improve(graph, play, pending, MAX, 3 * pending), 0
    if graph.weight.dtype == object:
        return play
    # The proof does not rest on the bookkeeping: all equations are checked, with no overflow.
    play.queue[: len(everyone)] = everyone
    fits = label[:, BIAS].min() > -BIAS_LIMIT and label[:, BIAS].max() < BIAS_LIMIT
    return play if fits and not improve(graph, play, len(everyone), MAX, 0) else None


def means_of(play: Play) -> tuple[Array, Array, Array]:
    """A code for each vertex, and each code's mean as a numerator and a denominator."""
    whole, part = play.label[:, WHOLE], play.label[:, PART]
    if whole.dtype == object:
        return np.arange(len(whole)), *numerators_and_denominators(whole)
    (rows, wholes), (columns, parts) = factorized(whole), factorized(part)
    codes, pairs = factorized(rows * len(parts) + columns)
    part = parts[pairs % len(parts)]
    return codes, *_improper(wholes[pairs // len(parts)], part >> 32, part)


def biases_of(play: Play) -> tuple[Array, Array]:
    """The numerator and the denominator of each vertex's bias."""
    _, part, bias, rest = play.label.T
    if bias.dtype == object:
        return numerators_and_denominators(bias)
    return _improper(bias, rest, part)


def _improper(whole: Array, rest: Array, part: Array) -> tuple[Array, Array]:
    """In Python's ints, which do not overflow."""
    denominators = (part & LOW_BITS).astype(object)
    return whole.astype(object) * denominators + rest.astype(object), denominators


@kernel
def _spread_staleness(graph: Graph, play: Play, count: int, most: int) -> int:
    """Add the vertices whose play leads to a stale one, up to the most; return the new count."""
    place = 0
    while place < count <= most:
        vertex = play.stale[place]
        place += 1
        for entry in range(graph.source_start[vertex], graph.source_start[vertex + 1]):
            source = graph.source[entry]
            if play.next[source] == vertex and not play.mark[source] & STALE:
                play.mark[source] |= STALE
                play.stale[count] = source
                count += 1
    return count


@kernel
def _evaluate(graph: Graph, play: Play, stale: int, pending: int, is_all: bool) -> tuple[int, int]:
    """Label the stale vertices. Queue them, successors first, and then their predecessors.

    All that are queued are pending for Max too. Returns the lengths of the two lists.
    """
    label, floor, mark, queue, queued = play.label, play.floor, play.mark, play.queue, 0
    for vertex in play.stale[:stale]:
        # The path grows down from the queue's far end, which it cannot meet.
        top = len(queue)
        while mark[vertex] & (STALE | ON_PATH) == STALE:
            mark[vertex] |= ON_PATH
            top -= 1
            queue[top], vertex = vertex, play.next[vertex]
        if mark[vertex] & ON_PATH:
            total, length, member = graph.weight[play.move[vertex]], 1, play.next[vertex]
            while member != vertex:
                total, length = total + graph.weight[play.move[member]], length + 1
                member = play.next[member]
            whole, part = _mean(total, length)
            if label[vertex, WHOLE] != whole or label[vertex, PART] != part:
                label[vertex, WHOLE], label[vertex, PART] = whole, part
                is_old = floor[vertex, WHOLE] == whole and floor[vertex, PART] == part
                label[vertex, BIAS] = floor[vertex, BIAS] if is_old else 0
                label[vertex, REST] = floor[vertex, REST] if is_old else 0
        for place in range(top, len(queue)):
            member = queue[place]
            _follow(graph, label, member, play.move[member])
            mark[member] = mark[member] & PENDING | QUEUED
            queue[queued] = member
            queued += 1
    for vertex in queue[: 0 if is_all else stale]:
        for entry in range(graph.source_start[vertex], graph.source_start[vertex + 1]):
            source = graph.source[entry]
            if not mark[source] & QUEUED:
                mark[source] |= QUEUED
                queue[queued] = source
                queued += 1
    for vertex in queue[:queued]:
        if not mark[vertex] & PENDING:
            mark[vertex] |= PENDING
            play.pending[pending] = vertex
            pending += 1
    return queued, pending


@inline
def _mean(total: int, length: int) -> tuple[int, int]:
    whole, rest = divmod(total, length)
    common = math.gcd(rest, length)
    return whole, rest // common << 32 | length // common


def _rational_mean(total: Any, length: int) -> tuple[Any, int]:
    return total / length, 1


@inline
def _follow(graph: Graph, label: Array, vertex: int, edge: int) -> bool:
    """Give the vertex the label that this edge earns; return whether it is new."""
    head = graph.head[edge]
    whole, part = label[head, WHOLE], label[head, PART]
    bias, rest = label[head, BIAS] + graph.weight[edge] - whole, label[head, REST] - (part >> 32)
    if rest < 0:
        bias, rest = bias - 1, rest + (part & LOW_BITS)
    is_new = bias != label[vertex, BIAS] or rest != label[vertex, REST]
    is_new = is_new or whole != label[vertex, WHOLE] or part != label[vertex, PART]
    label[vertex, WHOLE], label[vertex, PART] = whole, part
    label[vertex, BIAS], label[vertex, REST] = bias, rest
    return is_new


@inline
def _excess(graph: Graph, label: Array, edge: int, other: int) -> int:
    """A number with the sign of the first edge's label minus the other's."""
    first, second = graph.head[edge], graph.head[other]
    if label[first, WHOLE] != label[second, WHOLE]:
        return label[first, WHOLE] - label[second, WHOLE]
    left, right = label[first, PART], label[second, PART]
    if left != right:
        return (left >> 32) * (right & LOW_BITS) - (right >> 32) * (left & LOW_BITS)
    bias = label[first, BIAS] + graph.weight[edge] - label[second, BIAS] - graph.weight[other]
    return bias if bias != 0 else label[first, REST] - label[second, REST]


@kernel
def _improve(graph: Graph, play: Play, queued: int, player: int, budget: int) -> int:
    """Back up the queued vertices and, within the budget, the predecessors of those that change.

    Labels move only the player's way. Max's switches are answered by Min's at once, and Min's by
    none. Returns how many vertices have changed, and lists them as stale.
    """
    label, mark, queue, size = play.label, play.mark, play.queue, len(play.queue)
    front, back, changed = 0, queued % size, 0
    while queued:
        vertex = queue[front]
        if queued > 12 and front + 12 < size:
            _fetch(graph, play, queue[front + 12], queue[front + 8], queue[front + 4])
        front, queued = front + 1 if front + 1 < size else 0, queued - 1
        mark[vertex] &= STALE | PENDING
        owner, best = graph.owner[vertex], play.move[vertex]
        if owner & (player | MIN):
            aim = 1 if owner == MAX else -1
            for edge in range(graph.edge_start[vertex], graph.edge_start[vertex + 1]):
                if aim * _excess(graph, label, edge, best) > 0:
                    best = INDEX(edge)
        if not _follow(graph, label, vertex, best) and best == play.move[vertex]:
            continue
        play.move[vertex], play.next[vertex] = best, graph.head[best]
        if not mark[vertex] & STALE:
            mark[vertex] |= STALE
            play.stale[changed] = vertex
            changed += 1
        for entry in range(
            graph.source_start[vertex], graph.source_start[vertex + 1] * (budget > 0)
        ):
            source = graph.source[entry]
            if not mark[source] & QUEUED and (
                graph.owner[source] == player or play.next[source] == vertex
            ):
                mark[source] |= QUEUED
                queue[back] = source
                back, queued, budget = back + 1 if back + 1 < size else 0, queued + 1, budget - 1
    return changed


@inline
def _fetch(graph: Graph, play: Play, far: int, nearer: int, near: int) -> None:
    """Load what the next backups will read, in three stages of which each needs the last."""
    prefetch(graph.edge_start, far)
    prefetch(graph.source_start, far)
    prefetch(play.move, far)
    prefetch(graph.head, graph.edge_start[nearer])
    prefetch(graph.weight, graph.edge_start[nearer])
    prefetch(graph.source, graph.source_start[nearer])
    prefetch(play.label, 4 * int(nearer))
    for edge in range(graph.edge_start[near], graph.edge_start[near + 1]):
        prefetch(play.label, 4 * int(graph.head[edge]))
    for entry in range(graph.source_start[near], graph.source_start[near + 1]):
        prefetch(play.next, graph.source[entry])


@kernel
def _keep_as_floor(play: Play, pending: int) -> None:
    """Note the labels of Min's best reply, and queue the pending vertices."""
    for place in range(pending):
        vertex = play.queue[place] = play.pending[place]
        play.mark[vertex] = QUEUED
        for field in range(4):
            play.floor[vertex, field] = play.label[vertex, field]
