"""Gauss-Seidel sweeps of the damped Bellman operator.

Damping pushes every backup to one side by a margin that exceeds both the rounding error and the
residual at which iteration stops. A fixed point of the damped operator therefore satisfies the
true Bellman inequalities strictly, and is a bound. Its distance from the value is about the
damping rate times the expected number of steps.
"""

from __future__ import annotations

import math
from typing import NamedTuple

from mdplp.kernels import inline, lean, prefetch
from mdplp.model.arena import INDEX, MAX, NONE, Array
from mdplp.solvers.bellman import System, advantage, backup, relative_error
from mdplp.threads import in_halves

LOWER, UNDAMPED, UPPER = -1, 0, 1
# A margin of this share of the values dwarfs all rounding errors.
COARSE_RATE = 4e-12


class Damping(NamedTuple):
    """A backup to x moves by `rate * (|x| + floor)` to its `side`, within `bottom` and `top`."""

    side: int
    rate: float
    floor: float
    bottom: float
    top: float


class Estimate(NamedTuple):
    """Values and a choice for each vertex. A vertex whose choice is NONE keeps its value."""

    x: Array
    strategy: Array


@inline
def is_coarse(damping: Damping) -> bool:
    """Whether the margin is so wide that backups need not be in difference form."""
    if damping.bottom < 0 < damping.top:
        return damping.rate * damping.floor > COARSE_RATE * max(damping.top, -damping.bottom)
    return damping.rate > COARSE_RATE


@inline
def damped_gain(
    system: System, damping: Damping, x: Array, vertex: int, choice: int, coarse: bool
) -> float:
    """A choice's advantage, with the part of the margin that depends on the choice."""
    if coarse:
        return backup(system, x, choice) - x[vertex]
    total, size = advantage(system, x, vertex, choice)
    return total + damping.side * (damping.rate + 4 * relative_error(system, choice)) * size


@inline
def damped_step(system: System, damping: Damping, value: float, gain: float) -> float:
    """The change of a value under a choice with this gain, before it is clamped."""
    margin = damping.rate * (abs(value + gain) + damping.floor) + 4 * system.underflow
    return gain + damping.side * margin


@inline
def clamped(damping: Damping, value: float) -> float:
    """The nearest number that a value can be."""
    return (
        damping.top if value > damping.top else value if value > damping.bottom else damping.bottom
    )


@lean
def sweep(
    system: System,
    damping: Damping,
    estimate: Estimate,
    first: int,
    last: int,
    backwards: bool,
    free: int,
) -> tuple[float, int]:
    """Back up the vertices from `first` up to `last` in place.

    The players in the bit mask `free` switch where they gain more than rounding could feign.
    Returns the largest relative change, and the number of switches.
    """
    # With a constant in its place, the compiler drops the test from the inner loop.
    if is_coarse(damping):
        return _sweep(system, damping, estimate, first, last, backwards, free, True)
    return _sweep(system, damping, estimate, first, last, backwards, free, False)


@inline
def _sweep(
    system: System,
    damping: Damping,
    estimate: Estimate,
    first: int,
    last: int,
    backwards: bool,
    free: int,
    coarse: bool,
) -> tuple[float, int]:
    x, strategy = estimate
    largest, switches = 0.0, 0
    for place in range(first, last):
        vertex = INDEX(first + last - 1 - place if backwards else place)
        if backwards and vertex >= first + 3:
            _fetch_vertex(system, vertex - 3)
        incumbent = strategy[vertex]
        if incumbent == NONE:
            continue
        value, owner = x[vertex], system.owner[vertex]
        scale = abs(value) + damping.floor
        begin, end = incumbent, INDEX(incumbent + 1)
        if owner & free:
            begin, end = system.choice_start[vertex], system.choice_start[vertex + 1]
        aim = 1.0 if owner == MAX else -1.0
        best = kept = -math.inf
        chosen = incumbent
        # Selections and not jumps: which choice is best is too hard to predict.
        for choice in range(begin, end):
            merit = aim * damped_gain(system, damping, x, vertex, choice, coarse)
            kept = merit if choice == incumbent else kept
            chosen = INDEX(choice) if merit > best else chosen
            best = merit if merit > best else best
        if 8 * (best - kept) > damping.rate * scale:
            strategy[vertex], kept = chosen, best
            switches += 1
        if coarse:
            # The margin of the old value will do, and the next vertex need not wait for it.
            moved = value + damped_step(system, damping, value, 0.0) + aim * kept
        else:
            moved = value + damped_step(system, damping, value, aim * kept)
        x[vertex] = clamped(damping, moved)
        change = abs(x[vertex] - value)
        if change > largest * scale:
            largest = max(largest, change / max(scale, abs(x[vertex])))
    return largest, switches


def sweep_in_halves(
    system: System,
    damping: Damping,
    estimate: Estimate,
    first: int,
    last: int,
    backwards: bool,
    free: int,
) -> tuple[float, int]:
    """`sweep` on two threads, each of which sees the other's half as it was before."""
    x, strategy = estimate
    copy = x.copy()

    def half(begin: int, end: int) -> tuple[float, int, int]:
        own = Estimate(x if end < last else copy, strategy)
        return *sweep(system, damping, own, begin, end, backwards, free), begin

    halves = in_halves(half, system.choice_start, len(system.successor), first, last)
    changes, switches, begins = zip(*halves, strict=True)
    x[begins[-1] : last] = copy[begins[-1] : last]
    return max(changes), sum(switches)


@inline
def _fetch_vertex(system: System, vertex: int) -> None:
    """Hardware loses track of a long row read forwards within a sweep that goes backwards."""
    first = system.branch_start[system.choice_start[vertex]]
    last = system.branch_start[system.choice_start[vertex + 1]]
    for branch in range(first, last if last - first > 16 else first, 8):
        prefetch(system.probability, branch)
        prefetch(system.successor, branch)
