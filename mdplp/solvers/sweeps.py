"""Gauss-Seidel sweeps of the damped Bellman operator.

Damping pushes every backup to one side by a margin that exceeds both the rounding error and the
residual at which iteration stops. A fixed point of the damped operator therefore satisfies the
true Bellman inequalities strictly, and is a bound. Its distance from the value is about the
damping rate times the expected number of steps.
"""

from __future__ import annotations

from typing import NamedTuple

from mdplp.kernels import inline, routine
from mdplp.model.arena import INDEX, MAX, NONE, Array
from mdplp.solvers.bellman import System, advantage, slack

LOWER, UNDAMPED, UPPER = -1, 0, 1


class Damping(NamedTuple):
    """A backup to x moves by `rate * (|x| + floor)` to its `side`, but not above `ceiling`."""

    side: int
    rate: float
    floor: float
    ceiling: float


class Estimate(NamedTuple):
    """Values and a choice for each vertex. A vertex whose choice is NONE keeps its value."""

    x: Array
    strategy: Array


@inline
def damped_gain(system: System, damping: Damping, x: Array, vertex: int, choice: int) -> float:
    """How far x(vertex) is from the choice's value, with its self-loop solved in closed form."""
    total, size, mass = advantage(system, x, vertex, choice)
    return (total + damping.side * (damping.rate * size + 4 * slack(system, choice, size))) / mass


@inline
def damped_step(damping: Damping, value: float, gain: float) -> float:
    """The change of a value under a choice with this gain."""
    step = gain + damping.side * damping.rate * (abs(value + gain) + damping.floor)
    return min(step, damping.ceiling - value)


@routine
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
    x, strategy = estimate
    largest, switches = damping.rate * 0, 0
    for place in range(first, last):
        vertex = INDEX(first + last - 1 - place if backwards else place)
        incumbent = strategy[vertex]
        if incumbent == NONE:
            continue
        value, owner = x[vertex], system.owner[vertex]
        scale = abs(value) + damping.floor
        if owner & free:
            aim = 1 if owner == MAX else -1
            bonus = damping.rate * scale / 4
            best, chosen, gain = -damping.ceiling, NONE, value
            for choice in range(system.choice_start[vertex], system.choice_start[vertex + 1]):
                candidate = damped_gain(system, damping, x, vertex, choice)
                merit = aim * candidate + (bonus if choice == incumbent else bonus * 0)
                if merit > best or chosen == NONE:
                    best, chosen, gain = merit, choice, candidate
            strategy[vertex] = chosen
            switches += int(chosen != incumbent)
        else:
            gain = damped_gain(system, damping, x, vertex, incumbent)
        step = damped_step(damping, value, gain)
        x[vertex] = damping.ceiling if step == damping.ceiling - value else value + step
        scale = max(scale, abs(x[vertex]))
        if abs(step) > largest * scale:
            largest = abs(step) / scale
    return largest, switches
