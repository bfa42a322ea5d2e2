"""Checks the certificate of a parity game. It solves nothing, and shares no code with a solver.

The lower bound is 1 on Even's region, and the upper bound 0 on Odd's. In a region, an edge is
*allowed* if it is the winner's move or any move of the loser. No allowed edge may leave the region,
and on no cycle of them may the largest priority have the loser's parity.
"""

from __future__ import annotations

from typing import Any, NoReturn

import numpy as np

from mdplp.certificate.document import Certificate, Claim, decoded
from mdplp.certificate.entries import by_vertex
from mdplp.errors import InvalidCertificate
from mdplp.model.arena import MAX, MIN, SIZE_LIMIT, Array, factorized, lengths, rows_of
from mdplp.model.parity import EVEN, ODD, choice_targets
from mdplp.model.question import Question


def check_parity(question: Question, certificate: Certificate) -> None:
    """Raise `InvalidCertificate` unless each player's moves win all of their region."""
    for player, claims in (EVEN, certificate.lower), (ODD, certificate.upper):
        if len(claims) != 1:
            raise InvalidCertificate("the certificate is for another horizon")
        check_region(question, player, *_region_and_moves(claims[0], player, len(question.owner)))


def _region_and_moves(claim: Claim, player: int, size: int) -> tuple[Array, Array]:
    values = by_vertex("values", claim.values, size)
    moves = by_vertex("moves", claim.moves, size, absent=0)
    if set(map(type, moves)) != {int} or min(moves) < 0 or max(moves) > SIZE_LIMIT:
        raise InvalidCertificate("moves must be whole numbers that count a vertex's choices from 0")
    numbers: Any = values if set(map(type, values)) <= {int, float} else list(map(decoded, values))
    if not all(number in (0, 1) for number in set(numbers)):
        raise InvalidCertificate("the bounds of a parity game are 0 or 1")
    return np.array(numbers) != player, np.array(moves)


def check_region(question: Question, player: int, region: Array, moves: Array) -> None:
    """Raise unless the player wins from every vertex of the region by these moves."""
    tables = question.game.tables
    assert tables.priority is not None
    choice_start = tables.arena.choice_start

    def fail(where: str, condition: str) -> NoReturn:
        side = ("lower", "upper")[player]
        raise InvalidCertificate(f"the {side} bound fails at {where}: {condition}")

    winner, loser = ("Even", "Odd") if player == EVEN else ("Odd", "Even")
    own = region & (question.owner == (MAX, MIN)[player])
    if (absent := own & (moves >= lengths(choice_start))).any():
        vertex = int(absent.argmax())
        fail(tables.describe_vertex(vertex), f"there is no move number {moves[vertex]}")
    allowed = np.repeat(region & ~own, lengths(choice_start))
    allowed[choice_start[:-1][own] + moves[own]] = True
    choices = np.flatnonzero(allowed)
    source, target = rows_of(choice_start)[choices], choice_targets(tables.arena)[choices]
    if (leaves := ~region[target]).any():
        choice = int(choices[leaves.argmax()])
        fail(tables.describe_choice(choice), f"the move leaves {winner}'s region")
    priority = tables.priority[source]
    if (edge := _top_of_cycle(source, target, priority, priority % 2 != player)) is not None:
        fail(
            tables.describe_vertex(int(source[edge])),
            f"{loser} can come back for ever, with no priority above its {priority[edge]}",
        )


def _top_of_cycle(source: Array, target: Array, weight: Array, suspect: Array) -> int | None:
    """A suspect edge that lies on a cycle with no heavier edge, if there is one.

    The range of weights is halved in each round. A cycle of light edges lies in one of their
    strong components, so those are one smaller problem. For a cycle with a heavy edge each such
    component may count as one vertex, which gives another. The two share no edge, so all problems
    of a round are one graph, no larger than the first.
    """
    if not suspect.any():
        return None
    edges = np.flatnonzero(_inside(_components(source, target), source, target))
    source, target, suspect = source[edges], target[edges], suspect[edges]
    weight, distinct = factorized(weight[edges])
    for bit in reversed(range((len(distinct) - 1).bit_length())):
        if not suspect.any():
            return None
        light = (weight >> bit & 1) == 0
        component = _components(source, target, light)
        inside = _inside(component, source, target)
        if (found := inside & suspect & ~light).any():
            return int(edges[found.argmax()])
        # A light edge between components only serves the cycles of heavy ones.
        joins = light & ~inside
        weight[joins], suspect[joins] = 0, False
        kept = light | ~inside
        ends = np.stack([source, target])
        ends = np.where(inside, ends, len(component) + component[ends])[:, kept]
        is_used = np.zeros(2 * len(component), bool)
        is_used[ends] = True
        source, target = (np.cumsum(is_used) - 1)[ends]
        edges, weight, suspect = edges[kept], weight[kept], suspect[kept]
    if not suspect.any():
        return None
    found = suspect & _inside(_components(source, target), source, target)
    return int(edges[found.argmax()]) if found.any() else None


def _components(source: Array, target: Array, used: Array | slice = slice(None)) -> Array:
    """The number of each vertex's strong component in the graph of the used edges."""
    from scipy.sparse import csgraph, csr_array

    size = int(max(source.max(), target.max())) + 1
    ends = source[used].astype(np.int32), target[used].astype(np.int32)
    graph = csr_array((np.ones(len(ends[0])), ends), (size, size))
    return csgraph.connected_components(graph, connection="strong")[1].astype(np.intp)


def _inside(component: Array, source: Array, target: Array) -> Array:
    return component[source] == component[target]
