"""An upper bound on discounted values in closed form, from values that nearly solve the equations.

It is x + c w, for a weight w of which every choice loses at least (1 - discount) * scale in a step,
and the least c that makes up for the residual. With rewards of both signs, w and the scale are
constant. Otherwise the scale is x itself, which keeps the relative precision, and
w = x (1 + log(max x / x)) loses enough because it is concave in x (Jensen's inequality).
"""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np

from mdplp.kernels import kernel
from mdplp.model.arena import INDEX, MIN, Array
from mdplp.solvers.bellman import System, advantage, relative_error
from mdplp.solvers.equations import Equations
from mdplp.solvers.sweeps import Damping, is_coarse
from mdplp.threads import in_halves

# Beyond this, a guess of the residual would make the bounds too wide.
GUESSED_STRETCH = 8


def envelopes(
    equations: Equations, damping: Damping, x: Array, strategy: Array, zero: Array
) -> Iterator[Array]:
    """Candidates for an upper bound that Min's part of the strategy secures, cheapest first."""
    system = equations.system
    scale = np.abs(x) + equations.floor
    largest = scale.max()
    if equations.mixed:
        scale[:] = largest
    stretch = 1 + np.log(largest) - np.log(scale)

    def envelope(residual: float) -> Array:
        residual = 1.25 * residual + 2.0**-51  # for the rounding of the sum below
        values = x + scale * stretch * (residual / system.stop)
        return np.where(zero, 0.0, np.minimum(values, equations.top))

    def largest_residual(begin: int, end: int) -> float:
        return _largest_residual(system, x, strategy, scale, zero, begin, end)

    if is_coarse.interpreted(damping) and stretch.max(where=~zero, initial=0) < GUESSED_STRETCH:
        # The margin, and nearly as much again at which the sweeps stop.
        yield envelope(1.8 * damping.rate * (1 + damping.floor / largest))
    yield envelope(max(in_halves(largest_residual, system.choice_start, len(system.successor))))


@kernel
def _largest_residual(
    system: System, x: Array, strategy: Array, scale: Array, zero: Array, begin: int, end: int
) -> float:
    largest = 0.0
    for vertex in range(INDEX(begin), INDEX(end)):
        if zero[vertex]:
            continue
        first, last = system.choice_start[vertex], system.choice_start[vertex + 1]
        if system.owner[vertex] == MIN:
            first, last = strategy[vertex], INDEX(strategy[vertex] + 1)
        worst = 0.0
        for choice in range(first, last):
            total, size = advantage(system, x, vertex, choice)
            total += 2 * (relative_error(system, choice) * size + system.underflow)
            worst = total if total > worst else worst
        largest = max(largest, worst / scale[vertex])
    return largest
