"""Solves a chain roughly, by BiCGSTAB (van der Vorst).

The preconditioner is the incomplete LU factorisation that alters only the diagonal: a forward and
a backward Gauss-Seidel sweep in which cycles of length two are solved exactly. By Eisenstat's
trick it costs no more than the product with the matrix.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from mdplp.kernels import inline, routine, vectorised
from mdplp.model.arena import INDEX, Array
from mdplp.solvers.chains import Chain
from mdplp.solvers.watch import STOP

# Cycles of length two are looked for only where that is cheap: in short rows that are in cache.
SHORT_ROW, NEARBY = 8, 2**14
# Rows with this many entries in a triangle are summed one at a time, in vector registers.
LONG_ROW = 24


class Krylov(NamedTuple):
    """Memory for the method.

    The entries below the diagonal fill `row`, `column` and `weight` from the front, and those
    above from the back, so that each triangle is one loop with no branch to mispredict.
    """

    row: Array
    column: Array
    weight: Array
    vectors: Array


def new_krylov(size: int, entries: int) -> Krylov:
    """Memory for chains up to this size."""
    row, column = np.empty(entries, INDEX), np.empty(entries, INDEX)
    return Krylov(row, column, np.empty(entries), np.empty((8, size)))


@routine
def bicgstab(
    chain: Chain,
    krylov: Krylov,
    scale: Array,
    shrink: float,
    goal: float,
    least: int,
    patience: int,
    pulse: Array,
) -> tuple[float, int]:
    """Shrink the residual, relative to `scale`, in at most `patience` iterations.

    The aim is a largest entry of `goal`, or a norm that has shrunk by the factor `shrink` after at
    `least` some iterations. The solution goes to the first of the vectors, and the last is
    free afterwards. Returns the square of the share of the residual that is left, or 0 if the aim
    was met, and the number of iterations.
    """
    size, vectors = len(scale), krylov.vectors
    solution, residual, shadow = vectors[0, :size], vectors[1, :size], vectors[2, :size]
    direction, image, second_image = vectors[3, :size], vectors[4, :size], vectors[5, :size]
    excess, scratch = vectors[6, :size], vectors[7, :size]
    entries = int(chain.start[size])
    below = _factorise(chain, krylov, scale, excess, residual)
    _substitute(krylov, 0, below, residual)
    for row in range(size):
        solution[row] = 0.0
        shadow[row] = direction[row] = scratch[row] = residual[row]
    rho = initial = square = _dot(residual, residual)
    goal, met = goal * goal, square == 0
    count = 0
    while count < patience and not (met or pulse[STOP]):
        count += 1
        _apply(krylov, below, entries, excess, direction, scratch, image)
        overlap = _dot(shadow, image)
        if overlap == 0 or rho == 0:
            break
        alpha = rho / overlap
        for row in range(size):
            residual[row] = scratch[row] = residual[row] - alpha * image[row]
        _apply(krylov, below, entries, excess, residual, scratch, second_image)
        length = _dot(second_image, second_image)
        omega = _dot(second_image, residual) / length if length else 0.0
        for row in range(size):
            solution[row] += alpha * direction[row] + omega * residual[row]
            residual[row] -= omega * second_image[row]
        previous, rho, square = rho, _dot(shadow, residual), _dot(residual, residual)
        met = square < goal * size and _largest_square(residual) <= goal
        met |= count >= least and square <= shrink * shrink * initial
        if met or omega == 0:
            break
        beta = rho / previous * (alpha / omega)
        for row in range(size):
            direction[row] = residual[row] + beta * (direction[row] - omega * image[row])
            scratch[row] = direction[row]
    for row in range(size):
        solution[row] += residual[row]
    _substitute(krylov, below, entries, solution)
    for row in range(size):
        solution[row] *= scale[row]
    return 0.0 if met else square / initial, count


@inline
def _factorise(chain: Chain, krylov: Krylov, scale: Array, excess: Array, rhs: Array) -> int:
    """Split the scaled matrix, each row divided by its pivot; return the lower triangle's size.

    What is left of the diagonal once both triangles have taken a 1 goes to `excess`.
    """
    below, above = 0, int(chain.start[len(scale)])
    for row in range(len(scale)):
        first, last = chain.start[row], chain.start[row + 1]
        pivot = 1.0
        for entry in range(first, last if last - first <= SHORT_ROW else first):
            column = chain.column[entry]
            if row - NEARBY < column < row:
                begin, end = chain.start[column], chain.start[column + 1]
                for back in range(begin, end if end - begin <= SHORT_ROW else begin):
                    if chain.column[back] == row:
                        pivot -= chain.weight[entry] * chain.weight[back] * (excess[column] + 2)
        inverse = 1 / pivot if pivot > 1e-9 else 1.0
        excess[row], factor = inverse - 2, inverse / scale[row]
        rhs[row] = chain.residual[row] * factor
        for entry in range(first, last):
            column = chain.column[entry]
            is_below = int(column < row)
            above -= 1 - is_below
            place = INDEX(below if is_below else above)
            below += is_below
            krylov.row[place], krylov.column[place] = row, column
            krylov.weight[place] = chain.weight[entry] * factor * scale[column]
    return below


@vectorised
def _substitute(krylov: Krylov, first: int, last: int, vector: Array) -> None:
    if last - first < LONG_ROW * len(vector):
        for entry in range(INDEX(first), INDEX(last)):
            vector[krylov.row[entry]] += krylov.weight[entry] * vector[krylov.column[entry]]
        return
    while first < last:
        row, end, total = krylov.row[first], first + 1, 0.0
        while end < last and krylov.row[end] == row:
            end += 16 if end + 16 < last and krylov.row[end + 16] == row else 1
        for entry in range(INDEX(first), INDEX(end)):
            total += krylov.weight[entry] * vector[krylov.column[entry]]
        vector[row] += total
        first = end


@routine
def _apply(
    krylov: Krylov,
    below: int,
    entries: int,
    excess: Array,
    vector: Array,
    copy: Array,
    image: Array,
) -> None:
    """Multiply the vector by the preconditioned matrix, overwriting its copy."""
    _substitute(krylov, below, entries, copy)
    for row in range(len(vector)):
        image[row] = vector[row] + excess[row] * copy[row]
    _substitute(krylov, 0, below, image)
    for row in range(len(vector)):
        image[row] += copy[row]


@vectorised
def _dot(first: Array, second: Array) -> float:
    total = 0.0
    for row in range(len(first)):
        total += first[row] * second[row]
    return total


@inline
def _largest_square(vector: Array) -> float:
    largest = abs(vector[0])
    for entry in vector:
        if abs(entry) > largest:
            largest = abs(entry)
    return largest * largest
