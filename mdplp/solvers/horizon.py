"""A finite horizon: backward induction, with a strategy for each step."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from mdplp.errors import ModelError
from mdplp.kernels import inline, kernel
from mdplp.model.arena import MAX, MIN, NONE, Array, lengths
from mdplp.model.rationals import rational
from mdplp.solvers.bellman import System, advantage, relative_error
from mdplp.solvers.equations import Equations
from mdplp.solvers.ladder import BRANCH_LIMIT, rounded_towards
from mdplp.solvers.proof import between
from mdplp.solvers.sweeps import LOWER, UPPER
from mdplp.solvers.vectorised import Operator
from mdplp.solvers.watch import TOO_STIFF, Unfinished, Watch

HORIZON_LIMIT = 10**7
PLAN_LIMIT = 2**32


class Stage(NamedTuple):
    """Bounds with some moves left, and the strategy for the first of them."""

    lower: Array
    upper: Array
    strategy: Array


class Plan(NamedTuple):
    """`offsets[t, v]` is the place among v's choices of its move in step t.

    `later` has the values after the first move.
    """

    lower: Array
    values: Array
    upper: Array
    later: Array
    offsets: Array
    is_exact: bool


def stages(
    equations: Equations, horizon: int, exact: bool, by_step: Sequence[Equations] = ()
) -> Iterator[Stage]:
    """The stages with 0, 1, ... `horizon` moves left. Each step may have equations of its own."""
    strategy = equations.first_choices()
    lower = upper = equations.target.astype(float)
    operator = Operator(equations, exact) if exact else None
    if exact:
        lower = upper = np.array([rational(0), rational(1)])[equations.target.astype(int)]
    yield Stage(lower, upper, strategy)
    for step in reversed(range(horizon)):
        if by_step:
            equations, operator = by_step[step], operator and Operator(by_step[step], exact)
        if operator is None:
            strategy = equations.first_choices()
            lower = _back_up(equations.system, LOWER, lower, strategy, lower.copy())
            upper = _back_up(equations.system, UPPER, upper, strategy, upper.copy())
        else:
            q_values = operator.reward + operator.discount * operator.expected(lower)
            strategy = operator.improved(q_values, equations.first_choices())
            lower = upper = lower.copy()
            lower[strategy != NONE] = q_values[strategy[strategy != NONE]]
        yield Stage(lower, upper, strategy)


def plan_of(
    equations: Equations,
    horizon: int,
    tolerance: float,
    watch: Watch,
    by_step: Sequence[Equations] = (),
) -> Plan:
    """Solve in doubles, and in rationals if those lose too much or the tolerance is 0."""
    first = equations.system.choice_start[:-1]
    if horizon > HORIZON_LIMIT or horizon * len(first) > PLAN_LIMIT:
        raise ModelError(
            f"the horizon may be up to {HORIZON_LIMIT:,}, and times the number of vertices up to "
            f"{PLAN_LIMIT:,}. Leave it out to solve for an unlimited number of moves"
        )
    widest = lengths(equations.system.choice_start).max()
    offsets = np.zeros((horizon, len(first)), np.min_scalar_type(widest))
    for exact in (False, True) if tolerance else (True,):
        last = None
        for left, stage in enumerate(stages(equations, horizon, exact, by_step)):
            watch.begin(f"backward induction, step {left:,} of {horizon:,}")
            later, last = last or stage, stage
            if left:
                first = (by_step[-left] if by_step else equations).system.choice_start[:-1]
                offsets[-left] = np.where(stage.strategy == NONE, 0, stage.strategy - first)
        if not tolerance:
            return Plan(stage.lower, stage.lower, stage.lower, later.lower, offsets, True)
        lower, upper, later_lower, later_upper = (
            _doubles(side, array)
            for part in (stage, later)
            for side, array in ((LOWER, part.lower), (UPPER, part.upper))
        )
        if equations.excess(lower, upper, tolerance) <= 1:
            values = between(equations, lower, (lower + upper) / 2, upper, tolerance)
            return Plan(lower, values, upper, (later_lower + later_upper) / 2, offsets, exact)
        if len(equations.system.successor) * horizon > 10 * BRANCH_LIMIT:
            break
    raise Unfinished(TOO_STIFF)


def _doubles(side: int, array: Array) -> Array:
    return np.array([rounded_towards(side, x) for x in array]) if array.dtype == object else array


@kernel
def _back_up(system: System, side: int, x: Array, strategy: Array, result: Array) -> Array:
    """One step of a bound; the player who secures it gets a new strategy."""
    for vertex in range(len(x)):
        if strategy[vertex] == NONE:
            continue
        aim = 1 if system.owner[vertex] == MAX else -1
        best, chosen = -np.inf, system.choice_start[vertex]
        for choice in range(system.choice_start[vertex], system.choice_start[vertex + 1]):
            merit = aim * outward(system, side, x, vertex, choice)
            if merit > best:
                best, chosen = merit, choice
        result[vertex] = aim * best
        if system.owner[vertex] == (MAX if side == LOWER else MIN):
            strategy[vertex] = chosen
    return result


@inline
def outward(system: System, side: int, x: Array, vertex: int, choice: int) -> float:
    """A bound on a choice's value. If it pays nothing, no bound need pass all its successors'."""
    total, size = advantage(system, x, vertex, choice)
    value = x[vertex] + total
    slack = relative_error(system, choice) * size + 2.0**-51 * abs(value) + system.underflow
    value += side * slack
    if len(system.reward) and system.reward_size[choice] != 0:
        return value
    furthest = 0.0 if system.stop else -np.inf
    for branch in range(system.branch_start[choice], system.branch_start[choice + 1]):
        furthest = max(furthest, side * x[system.successor[branch]])
    return side * min(side * value, furthest) + 0.0
