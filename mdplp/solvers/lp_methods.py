"""Solving by the primal LP, and by its dual.

In both, the strategy comes from the flows: a basic optimum sends all of a vertex's flow through
one choice, and those choices never close a loop. A choice that is merely greedy for the values
may. The primal gets the flows as its duals, and the dual gets the values as its own.
"""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress

import numpy as np

from mdplp.model.arena import MAX, MIN, NONE, Array, reduce_rows, rows_of
from mdplp.solvers.equations import Equations
from mdplp.solvers.linear_programs import BellmanRows, bellman_rows
from mdplp.solvers.lp_backends import optimise
from mdplp.solvers.lp_tuning import (
    FROM_STRATEGY,
    GENERAL,
    VERTICES_WORTH_TUNING,
    Tuning,
    tuning_for,
)
from mdplp.solvers.steps import Step, Task
from mdplp.solvers.sweeps import Estimate
from mdplp.solvers.watch import Unfinished


def primal_lp(task: Task) -> Iterator[Step]:
    """Minimise the sum of x subject to the Bellman inequalities."""
    start, rows = _whole_program(task)
    yield _solved(task, start, rows, over_flows=False)


def dual_lp(task: Task) -> Iterator[Step]:
    """Maximise what the flows earn, subject to their conservation."""
    start, rows = _whole_program(task)
    yield _solved(task, start, rows, over_flows=True)


def best_reply_by_lp(task: Task, start: Estimate) -> Step:
    """Min's best reply to Max's part of the strategy."""
    allowed = task.equations.choices_left(MAX, start.strategy)
    rows = bellman_rows(task.equations, start.strategy != NONE, allowed, MIN)
    has_replied = bool(start.x[rows.vertices].any())
    return _solved(task, start, rows, over_flows=False, warm=has_replied)._replace(flows=None)


def _solved(
    task: Task, start: Estimate, rows: BellmanRows, over_flows: bool, warm: bool = False
) -> Step:
    """Solve the program. It is `warm` if the start's strategy was optimal for a similar one."""

    def attempt(tuning: Tuning) -> Step:
        program = rows.dual() if tuning.over_flows else rows.primal()
        basic = start.strategy[rows.vertices[rows.own_column]] == rows.choices
        x, duals, pivots = optimise(
            program,
            task.lp_solver,
            task.watch,
            tuning.options,
            basic if tuning.from_strategy else None,
        )
        # The size that is reported is that of the program that was asked for.
        height, width = rows.matrix.shape
        task.watch.lp_size = (width, height) if over_flows else (height, width)
        values, flows = (duals, x) if tuning.over_flows else (x, duals)
        return _step(task, start, rows, values, flows, pivots)

    if task.lp_solver is None and len(rows.vertices) >= VERTICES_WORTH_TUNING:
        # Cheap pivoting rules can meet a singular basis that HiGHS's own settings avoid.
        first = FROM_STRATEGY if warm else tuning_for(rows)
        for tuning in [first] if first is GENERAL else [first, GENERAL]:
            with suppress(Unfinished):
                return attempt(tuning)
    return attempt(Tuning(over_flows, False, {}))


def _whole_program(task: Task) -> tuple[Estimate, BellmanRows]:
    start, equations = task.start(), task.equations
    allowed = np.ones(len(equations.system.branch_start) - 1, bool)
    return start, bellman_rows(equations, start.strategy != NONE, allowed, equations.players or MAX)


def _step(
    task: Task, start: Estimate, rows: BellmanRows, values: Array, flows: Array, pivots: int | None
) -> Step:
    x, strategy = start.x.copy(), start.strategy.copy()
    x[rows.vertices] = values * rows.unit
    by_choice = np.zeros(len(task.equations.system.branch_start) - 1)
    by_choice[rows.choices] = np.maximum(flows, 0)
    follow_flows(task.equations, by_choice, strategy)
    if not flows.any():  # not every solver reports duals
        strategy = task.improved(Estimate(x, strategy), task.equations.players).strategy
    by_choice[rows.choices] /= rows.mass
    return Step(x, strategy, flows=by_choice, pivots=pivots)


def follow_flows(equations: Equations, flows: Array, strategy: Array) -> None:
    """At each vertex that has any flow, take the choice that carries most."""
    choice_start = equations.system.choice_start
    source = rows_of(choice_start)
    carrying = (flows == reduce_rows(np.maximum, flows, choice_start)[source]) & (flows > 0)
    strategy[source[carrying]] = np.flatnonzero(carrying)
