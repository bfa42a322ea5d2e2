"""Solving by the primal LP, and by its dual.

In both, the strategy comes from the flows: a basic optimum sends all of a vertex's flow through
one choice, and those choices never close a loop. A choice that is merely greedy for the values
may. The primal gets the flows as its duals, and the dual gets the values as its own.
"""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np

from mdplp.model.arena import MAX, MIN, NONE, Array, reduce_rows, rows_of
from mdplp.solvers.equations import Equations
from mdplp.solvers.linear_programs import BellmanRows, bellman_rows
from mdplp.solvers.lp_backends import optimise
from mdplp.solvers.steps import Step, Task
from mdplp.solvers.sweeps import Estimate


def primal_lp(task: Task) -> Iterator[Step]:
    """Minimise the sum of x subject to the Bellman inequalities."""
    start, rows = _whole_program(task)
    values, flows, pivots = optimise(rows.primal(), task.lp_solver, task.watch)
    yield _step(task, start, rows, values, flows, pivots)


def dual_lp(task: Task) -> Iterator[Step]:
    """Maximise what the flows earn, subject to their conservation."""
    start, rows = _whole_program(task)
    flows, values, pivots = optimise(rows.dual(), task.lp_solver, task.watch)
    yield _step(task, start, rows, values, flows, pivots)


def best_reply_by_lp(task: Task, start: Estimate) -> Step:
    """Min's best reply to Max's part of the strategy."""
    allowed = task.equations.choices_left(MAX, start.strategy)
    rows = bellman_rows(task.equations, start.strategy != NONE, allowed, MIN)
    values, flows, pivots = optimise(rows.primal(), task.lp_solver, task.watch)
    return _step(task, start, rows, values, flows, pivots)._replace(flows=None)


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
