"""Solves a chain by eliminating its vertices one by one: a sparse LU without subtraction.

A pivot is the sum of what leaves its vertex (Grassmann, Taksar and Heyman), so a cycle that is
left with probability 1e-20 loses no digits. Cheap vertices go first (Markowitz), and the work is
capped, because some chains fill in completely.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from mdplp.kernels import allocating, inline
from mdplp.model.arena import INDEX, NONE, Array
from mdplp.solvers.chains import Chain
from mdplp.solvers.watch import STOP

ENTRY_LIMIT = 2**27
# Reaching a row costs as much as this many of its entries.
ROW_OVERHEAD = 48


class _Matrix(NamedTuple):
    """Row i has `length[i]` entries from `start[i]` on, and `room[i]` for them to grow into.

    The rows that have had an entry in column j are a linked list from `head[j]` through `link`
    and `row`; `inflow[j]` of them are left. `used` counts the slots taken in these two pools.
    """

    start: Array
    length: Array
    room: Array
    column: Array
    weight: Array
    head: Array
    inflow: Array
    link: Array
    row: Array
    used: Array


@allocating
def eliminate(chain: Chain, size: int, budget: int, correction: Array, pulse: Array) -> int:
    """Write the chain's solution to `correction`, and return the operations that this took.

    The result is 0 if they would be more than the `budget`.
    """
    entries, granted = int(chain.start[size]), budget
    capacity = 3 * entries + 4 * size + min(budget, 3 * size * size, 60 * entries, ENTRY_LIMIT)
    tables = np.zeros((8, size), INDEX)
    pools = np.empty((3, capacity), INDEX)
    matrix = _Matrix(
        tables[0], tables[1], tables[2], pools[0], np.empty(capacity),
        tables[3], tables[4], pools[1], pools[2], np.zeros(2, np.int64),
    )  # fmt: skip
    order, slot, met = tables[5], tables[6], tables[7]
    leak = np.empty(size)
    for vertex in range(size):
        matrix.head[vertex] = slot[vertex] = NONE
        order[vertex], leak[vertex] = vertex, chain.leak[vertex]
        correction[vertex] = chain.residual[vertex]
    for vertex in range(size):
        _load_row(chain, matrix, vertex, slot)
    done, threshold, ticket = 0, 1, 0
    while done < size:
        before, allowance = done, budget
        for place in range(done, size):
            pivot = order[place]
            fill = int(matrix.inflow[pivot]) * int(matrix.length[pivot])
            if fill <= threshold:
                order[place], order[done] = order[done], pivot
                done += 1
                work = _pivot(matrix, leak, correction, pivot, slot, met, ticket)
                ticket += int(matrix.inflow[pivot])
                budget -= work
                if work < 0 or budget < 0 or pulse[STOP]:
                    return 0
        # Pivots only get dearer, until few are left.
        if 64 * (done - before) > size - done > 1000 and (
            (allowance - budget) // (done - before) * (size - done) > budget
        ):
            return 0
        if 16 * (done - before) <= size - done:
            threshold += threshold // 2 + 1
    for place in range(size - 1, -1, -1):
        pivot = order[place]
        for entry in range(matrix.start[pivot], matrix.start[pivot] + matrix.room[pivot]):
            correction[pivot] += matrix.weight[entry] * correction[matrix.column[entry]]
    return granted - budget + 1


@inline
def _load_row(chain: Chain, matrix: _Matrix, vertex: int, slot: Array) -> None:
    """Copy a row, adding up repeated columns."""
    begin = matrix.used[0]
    matrix.start[vertex] = begin
    matrix.room[vertex] = chain.start[vertex + 1] - chain.start[vertex] + 2
    matrix.used[0] += matrix.room[vertex]
    for entry in range(chain.start[vertex], chain.start[vertex + 1]):
        column = chain.column[entry]
        if slot[column] == NONE:
            slot[column] = begin + matrix.length[vertex]
            _append(matrix, vertex, column, chain.weight[entry])
        else:
            matrix.weight[slot[column]] += chain.weight[entry]
    for entry in range(chain.start[vertex], chain.start[vertex + 1]):
        slot[chain.column[entry]] = NONE


@inline
def _append(matrix: _Matrix, row: int, column: int, weight: float) -> None:
    entry, node = matrix.start[row] + matrix.length[row], matrix.used[1]
    matrix.column[entry], matrix.weight[entry] = column, weight
    matrix.length[row] += 1
    matrix.link[node], matrix.row[node] = matrix.head[column], row
    matrix.head[column] = node
    matrix.inflow[column] += 1
    matrix.used[1] += 1


@inline
def _pivot(
    matrix: _Matrix, leak: Array, rhs: Array, pivot: int, slot: Array, met: Array, ticket: int
) -> int:
    """Substitute the pivot's row into the others. Returns the work, or -1 if out of memory.

    The pivot's row stays behind, normalised, with its length in `room` and `length` set to 0.
    """
    first, last = matrix.start[pivot], matrix.start[pivot] + matrix.length[pivot]
    mass = leak[pivot]
    for entry in range(first, last):
        mass += matrix.weight[entry]
    if mass == 0:
        # A closed class determines no correction: leave this vertex where it is.
        mass, leak[pivot], rhs[pivot] = 1.0, 1.0, 0.0
    leak[pivot] /= mass
    rhs[pivot] /= mass
    for entry in range(first, last):
        matrix.weight[entry] /= mass
        slot[matrix.column[entry]] = entry
        matrix.inflow[matrix.column[entry]] -= 1
    width = int(matrix.length[pivot])
    matrix.room[pivot], matrix.length[pivot] = width, 0
    work, node = width + ROW_OVERHEAD, matrix.head[pivot]
    while node != NONE:
        row, node = matrix.row[node], matrix.link[node]
        if matrix.length[row] == 0:
            continue
        ticket += 1
        work += int(matrix.length[row]) + width + ROW_OVERHEAD
        factor, missing = _update_row(matrix, row, pivot, slot, met, ticket, width)
        leak[row] += factor * leak[pivot]
        rhs[row] += factor * rhs[pivot]
        if missing and not _make_room(matrix, row, missing):
            return -1
        for entry in range(first, last if missing else first):
            column = matrix.column[entry]
            # What returns to the row itself is not stored: its pivot is summed from the rest.
            if met[column] != ticket and column != row:
                _append(matrix, row, column, factor * matrix.weight[entry])
    for entry in range(first, last):
        slot[matrix.column[entry]] = NONE
    return work


@inline
def _update_row(
    matrix: _Matrix, row: int, pivot: int, slot: Array, met: Array, ticket: int, width: int
) -> tuple[float, int]:
    """Remove the row's entry for the pivot, and add to the entries that the pivot's row shares.

    Returns the weight that was removed, and how many of the pivot's columns the row lacks.
    """
    first = place = matrix.start[row]
    while matrix.column[place] != pivot:
        place += INDEX(1)
    factor = matrix.weight[place]
    matrix.length[row] -= 1
    last = first + matrix.length[row]
    matrix.column[place], matrix.weight[place] = matrix.column[last], matrix.weight[last]
    for entry in range(first, last):
        column = matrix.column[entry]
        if slot[column] != NONE:
            matrix.weight[entry] += factor * matrix.weight[slot[column]]
            met[column] = ticket
            width -= 1
    return factor, width


@inline
def _make_room(matrix: _Matrix, row: int, more: int) -> bool:
    """Move a row that is about to overflow to the end of the pool, if the pools have space."""
    length, old, new = int(matrix.length[row]), matrix.start[row], matrix.used[0]
    if matrix.used[1] + more > len(matrix.link):
        return False
    if length + more > matrix.room[row]:
        room = 2 * (length + more)
        if new + room > len(matrix.column):
            return False
        for place in range(length):
            matrix.column[new + place] = matrix.column[old + place]
            matrix.weight[new + place] = matrix.weight[old + place]
        matrix.start[row], matrix.room[row] = new, room
        matrix.used[0] += room
    return True
