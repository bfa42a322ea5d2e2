"""Values and optimal mixtures of many small matrix games. They are proposals, and prove nothing.

A saddle point is taken as it is, and a 2x2 game has a closed form. Any other goes through the
simplex method in doubles; where that leaves a gap between what the two mixtures secure, the same
code runs again in rationals.
"""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np

from mdplp.kernels import inline, kernel, routine
from mdplp.model.arena import Array, lengths
from mdplp.model.rationals import doubles, rational
from mdplp.solvers.watch import STOP, Watch

# In a tableau whose value is between 1 and 2, a smaller number is taken for rounding noise.
NOISE = 1e-14
LARGEST_DOUBT = 1e-9


class Shapes(NamedTuple):
    """Where each vertex's cells begin, and its two mixtures, as `model.mixtures` lays them out.

    `aim` is 1 if the row player maximises, and else -1.
    """

    cell_start: Array
    layout: Array
    aim: int


class Workspace(NamedTuple):
    """A tableau, and the names of its rows and columns: the columns' own, then the rows' slacks."""

    table: Array
    labels: Array
    pulse: Array
    noise: Any


def solve_matrices(
    shapes: Shapes, payoff: Array, vertices: Array, chances: Array, watch: Watch
) -> Array:
    """These vertices' values, in the payoff's number type; writes their optimal chances."""
    sizes = lengths(shapes.layout).astype(np.int64)
    largest = int(((sizes[0::2] + 1) * (sizes[1::2] + 1)).max())
    labels, values = np.empty(2 * sizes.max(), np.int64), np.zeros(len(vertices), payoff.dtype)
    doubtful = np.ones(len(vertices), bool)
    if payoff.dtype != object:
        workspace = Workspace(np.empty(largest), labels, watch.pulse, NOISE)
        _solve_all(shapes, payoff, vertices, chances, values, doubtful, workspace)
    for at in np.flatnonzero(doubtful).tolist():
        watch.raise_if_stopped()
        vertex = int(vertices[at])
        cells = payoff[slice(*shapes.cell_start[vertex : vertex + 2])].tolist()
        first, middle, last = shapes.layout[2 * vertex : 2 * vertex + 3].tolist()
        matrix = np.array([shapes.aim * rational(cell) for cell in cells], object)
        mixtures = np.empty(last - first, object)
        workspace = Workspace(np.empty(largest, object), labels, watch.pulse, 0)
        value = shapes.aim * _solve.interpreted(matrix, mixtures, middle - first, workspace)
        chances[first:last] = doubles(mixtures + rational(0))
        values[at] = value if payoff.dtype == object else doubles(np.array([value]))[0]
    watch.raise_if_stopped()
    return values


@kernel
def _solve_all(
    shapes: Shapes,
    payoff: Array,
    vertices: Array,
    chances: Array,
    values: Array,
    doubtful: Array,
    workspace: Workspace,
) -> None:
    spare = np.empty(len(workspace.table))
    for at in range(len(vertices)):
        vertex = np.int64(vertices[at])
        first, cells = shapes.cell_start[vertex], shapes.cell_start[vertex + 1]
        matrix = spare[: cells - first]
        for cell in range(len(matrix)):
            matrix[cell] = shapes.aim * payoff[first + cell]
        mixtures = chances[shapes.layout[2 * vertex] : shapes.layout[2 * vertex + 2]]
        rows: Any = np.int64(shapes.layout[2 * vertex + 1] - shapes.layout[2 * vertex])
        values[at] = shapes.aim * _solve(matrix, mixtures, rows, workspace)
        doubtful[at] = not _is_optimal(matrix, mixtures, rows)
        if workspace.pulse[STOP]:
            return


@routine
def _solve(matrix: Array, mixtures: Array, rows: int, workspace: Workspace) -> Any:
    """The value if the rows maximise. `mixtures` gets the rows' chances, then the columns'."""
    columns = len(mixtures) - rows
    row, maximin = _safest(matrix, 1, rows, columns, columns, 1)
    column, minimax = _safest(matrix, -1, columns, 1, rows, columns)
    for move in range(len(mixtures)):
        mixtures[move] = 0
    if maximin >= minimax:
        mixtures[row] = mixtures[rows + column] = 1
        return maximin
    if rows == 2 and columns == 2:
        a, b, c, d = matrix[0], matrix[1], matrix[2], matrix[3]
        # With no saddle point these differences have one sign, so nothing cancels.
        total = (a - b) + (d - c)
        mixtures[0], mixtures[1] = (d - c) / total, (a - b) / total
        mixtures[2], mixtures[3] = (d - b) / total, (a - c) / total
        return mixtures[0] * a + mixtures[1] * c
    # Scaled by the range of the value and not of the entries, of which one may be huge.
    scale, table, width = minimax - maximin, workspace.table, columns + 1
    one = scale / scale
    for i in range(rows):
        for j in range(columns):
            table[i * width + j] = (matrix[i * columns + j] - maximin) / scale + 1
        table[i * width + columns] = one
    for j in range(columns):
        table[rows * width + j] = -one
    table[rows * width + columns] = 0 * one
    _simplex(rows, columns, workspace)
    total = table[rows * width + columns]
    if not total > 0:
        return maximin
    for j in range(columns):
        if workspace.labels[j] >= columns and table[rows * width + j] > workspace.noise:
            mixtures[workspace.labels[j] - columns] = table[rows * width + j] / total
    for i in range(rows):
        if workspace.labels[columns + i] < columns and table[i * width + columns] > workspace.noise:
            mixtures[rows + workspace.labels[columns + i]] = table[i * width + columns] / total
    return maximin + (1 / total - 1) * scale


@inline
def _safest(
    matrix: Array, aim: int, moves: int, stride: int, replies: int, reply_stride: int
) -> tuple[int, Any]:
    """The first pure move whose worst case is best, and that worst case."""
    safest, best = 0, aim * matrix[0]
    for move in range(moves):
        worst = aim * matrix[move * stride]
        for reply in range(1, replies):
            worst = min(worst, aim * matrix[move * stride + reply * reply_stride])
        if move == 0 or worst > best:
            safest, best = move, worst
    return safest, aim * best


@routine
def _simplex(rows: int, columns: int, workspace: Workspace) -> None:
    """Maximise the sum of y subject to `matrix @ y <= 1`; Bland's rule ends any cycling."""
    table, labels, pulse, noise = workspace
    width, patience = columns + 1, 10 * (rows + columns)
    for label in range(rows + columns):
        labels[label] = label
    pivots = 0
    while not pulse[STOP] and (noise == 0 or pivots < 5 * patience):
        by_bland, entering, leaving = pivots >= patience, -1, -1
        costs = table[rows * width :]
        for j in range(columns):
            if costs[j] < -noise and (
                entering < 0
                or (labels[j] < labels[entering] if by_bland else costs[j] < costs[entering])
            ):
                entering = j
        if entering < 0:
            return
        least = table[0]
        for i in range(rows):
            entry = table[i * width + entering]
            if entry > 1000 * noise:
                ratio = max(table[i * width + columns], 0 * entry) / entry
                if leaving < 0 or ratio < least:
                    leaving, least = i, ratio
                elif ratio == least and (
                    labels[columns + i] < labels[columns + leaving]
                    if by_bland
                    else entry > table[leaving * width + entering]
                ):
                    leaving = i
        if leaving < 0:
            return
        _pivot(table, rows + 1, width, leaving, entering)
        labels[entering], labels[columns + leaving] = labels[columns + leaving], labels[entering]
        pivots += 1


@inline
def _pivot(table: Array, height: int, width: int, row: int, column: int) -> None:
    lead = table[row * width : (row + 1) * width]
    pivot = lead[column]
    for j in range(width):
        lead[j] /= pivot
    lead[column] = 1 / pivot
    for i in range(height):
        other = table[i * width : (i + 1) * width]
        factor = other[column]
        if i != row and factor != 0:
            other[column] = 0 * factor
            for j in range(width):
                other[j] -= factor * lead[j]


@inline
def _is_optimal(matrix: Array, mixtures: Array, rows: int) -> bool:
    """Whether both mixtures secure the same, up to the rounding of the terms that they weigh."""
    columns = len(mixtures) - rows
    doubt = min(LARGEST_DOUBT, 2.0**-49 * (8 + len(matrix)))
    secured = _worst_case(matrix, mixtures[:rows], 1, columns, 1, doubt)
    return bool(secured + _worst_case(matrix, mixtures[rows:], -1, 1, columns, doubt) >= 0)


@inline
def _worst_case(
    matrix: Array, mixture: Array, aim: int, stride: int, reply_stride: int, doubt: float
) -> float:
    worst, mass = np.inf, 0.0
    for chance in mixture:
        mass += chance
    if not abs(mass - 1) < LARGEST_DOUBT:
        return -np.inf
    for reply in range(len(matrix) // len(mixture)):
        total = 0.0
        for move in range(len(mixture)):
            term = aim * mixture[move] * matrix[move * stride + reply * reply_stride]
            total += term + doubt * abs(term)
        worst = min(worst, total / mass)
    return worst
