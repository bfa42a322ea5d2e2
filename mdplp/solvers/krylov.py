"""Solves a chain roughly by BiCGSTAB (van der Vorst), preconditioned with a Gauss-Seidel sweep."""

from __future__ import annotations

from mdplp.kernels import inline, routine
from mdplp.model.arena import Array
from mdplp.solvers.chains import Chain
from mdplp.solvers.watch import STOP

VECTORS = 8


@routine
def bicgstab(
    chain: Chain, size: int, shrink: float, goal: float, patience: int, work: Array, pulse: Array
) -> tuple[bool, bool]:
    """Shrink the residual, relative to `work[1]`, by the factor `shrink` or down to `goal`.

    The solution goes to `work[0]`. Returns whether the aim was met within `patience` iterations,
    and whether the solution is at least better than none.
    """
    solution, weight, residual, shadow = work[0], work[1], work[2], work[3]
    direction, image, second_image, scratch = work[4], work[5], work[6], work[7]
    zero = goal * 0
    for row in range(size):
        solution[row], residual[row], weight[row] = zero, zero, 1 / weight[row]
    initial = rho = zero
    for row in range(size):
        total = chain.residual[row]
        for entry in range(chain.start[row], chain.start[row + 1]):
            total += chain.weight[entry] * residual[chain.column[entry]]
        residual[row] = direction[row] = scratch[row] = total
        scaled = total * weight[row]
        shadow[row] = scaled * weight[row]
        rho += shadow[row] * total
        initial = max(initial, abs(scaled))
    goal, norm = max(goal, shrink * initial), initial
    for _ in range(patience):
        overlap, _, _ = _apply(chain, size, direction, scratch, image, shadow, weight)
        if overlap == 0 or rho == 0 or pulse[STOP]:
            break
        alpha = rho / overlap
        for row in range(size):
            residual[row] = scratch[row] = residual[row] - alpha * image[row]
        _, along, square = _apply(chain, size, residual, scratch, second_image, shadow, weight)
        omega = along / square if square else zero
        previous, rho, norm = rho, zero, zero
        for row in range(size):
            solution[row] += alpha * direction[row] + omega * residual[row]
            residual[row] -= omega * second_image[row]
            rho += shadow[row] * residual[row]
            norm = max(norm, abs(residual[row] * weight[row]))
        if rho - rho != 0:  # overflow
            return False, False
        if norm <= goal or omega == 0:
            break
        beta = rho / previous * (alpha / omega)
        for row in range(size):
            direction[row] = residual[row] + beta * (direction[row] - omega * image[row])
            scratch[row] = direction[row]
    return norm <= goal, norm < initial


@inline
def _apply(
    chain: Chain, size: int, vector: Array, copy: Array, image: Array, shadow: Array, weight: Array
) -> tuple[float, float, float]:
    """Write the vector minus a sweep over its copy to `image`.

    Returns the image's products with the shadow, and, weighted, with the vector and with itself.
    """
    zero = weight[0] * 0
    overlap, along, square = zero, zero, zero
    for row in range(size):
        total = zero
        for entry in range(chain.start[row], chain.start[row + 1]):
            total += chain.weight[entry] * copy[chain.column[entry]]
        copy[row] = total
        image[row] = vector[row] - total
        scaled = image[row] * weight[row]
        overlap += shadow[row] * image[row]
        along += scaled * (vector[row] * weight[row])
        square += scaled * scaled
    return overlap, along, square
