"""A finite horizon: backward induction on matrix games, with each step rounded outwards."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from mdplp.errors import ModelError
from mdplp.kernels import kernel
from mdplp.model.arena import MAX, MIN, Array
from mdplp.model.rationals import rational
from mdplp.solvers.bellman import System
from mdplp.solvers.horizon import HORIZON_LIMIT, Plan, outward
from mdplp.solvers.ladder import BRANCH_LIMIT, rounded_towards
from mdplp.solvers.proof import between
from mdplp.solvers.simultaneous.matrix_games import solve_matrices
from mdplp.solvers.simultaneous.shapley import Shapley
from mdplp.solvers.sweeps import LOWER, UPPER
from mdplp.solvers.watch import Unfinished

CHANCE_LIMIT = 2**29


class Stage(NamedTuple):
    """Bounds with some moves left, and the chances that secure them in the first of those."""

    lower: Array
    upper: Array
    chances: Array


def stages(shapley: Shapley, horizon: int, exact: bool) -> Iterator[Stage]:
    """The stages with 0, 1, ... `horizon` moves left. If `exact`, only their bounds are rounded."""
    values, chances = shapley.start()[:2]
    stage, is_max = Stage(values, values, chances), shapley.entries(MAX)
    yield stage
    for _ in range(horizon):
        lower, by_max = _step(shapley, MAX, stage.lower, chances.copy(), exact)
        upper, by_min = _step(shapley, MIN, stage.upper, chances.copy(), exact)
        stage = Stage(lower, upper, np.where(is_max, by_max, by_min))
        yield stage


def _step(
    shapley: Shapley, player: int, x: Array, chances: Array, exact: bool
) -> tuple[Array, Array]:
    side = LOWER if player == MAX else UPPER
    system, active = shapley.equations.system, shapley.active
    if exact:
        payoff = shapley.exact_payoffs(bound := _rationals(x))
    else:
        payoff = _cell_bounds(system, side, x, active, np.zeros(len(system.branch_start) - 1))
    solve_matrices(shapley.shapes, payoff, active, chances, shapley.watch)
    if not exact:
        return shapley.secured(player, payoff, chances, x.copy(), 2.0**-53), chances
    shapley.secured(player, payoff, _rationals(chances), bound, 0)
    return np.array([rounded_towards(side, number) for number in bound]), chances


def _rationals(floats: Array) -> Array:
    return np.array([rational(number) for number in floats.tolist()], object)


@kernel
def _cell_bounds(system: System, side: int, x: Array, vertices: Array, payoff: Array) -> Array:
    for vertex in vertices:
        for cell in range(system.choice_start[vertex], system.choice_start[vertex + 1]):
            payoff[cell] = outward(system, side, x, vertex, cell)
    return payoff


def plan_of(shapley: Shapley, horizon: int, tolerance: float, best: list[Array]) -> Plan:
    """Solve in doubles, and in rationals if those lose too much. `best` gets the proved bounds.

    The plan's `offsets` are the chances of each step.
    """
    equations, size = shapley.equations, int(shapley.layout[-1])
    if horizon > HORIZON_LIMIT or horizon * size > CHANCE_LIMIT:
        raise ModelError(
            f"the horizon may be up to {HORIZON_LIMIT:,}, and times the number of rows and columns "
            f"up to {CHANCE_LIMIT:,}. Leave it out to solve for an unlimited number of moves"
        )
    chances = np.empty((horizon, size))
    for exact in False, True:
        last = None
        for left, stage in enumerate(stages(shapley, horizon, exact)):
            shapley.watch.begin(f"backward induction, step {left:,} of {horizon:,}")
            later, last = last or stage, stage
            if left:
                chances[-left] = stage.chances
        best[:] = lower, upper = stage[:2]
        if equations.excess(lower, upper, tolerance) <= 1:
            values = between(equations, lower, (lower + upper) / 2, upper, tolerance)
            return Plan(lower, values, upper, (later.lower + later.upper) / 2, chances, exact)
        if len(equations.system.successor) * horizon > BRANCH_LIMIT:
            break
    raise Unfinished(
        "probabilities in doubles cannot secure this tolerance over so many steps, or with rewards "
        "of such different sizes. Try a larger tolerance"
    )
