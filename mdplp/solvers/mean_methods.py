"""The named methods for the mean payoff."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from mdplp.model.arena import MAX, MIN, Array
from mdplp.solvers.duel import DISCOUNTS
from mdplp.solvers.hoffman_karp import hoffman_karp
from mdplp.solvers.linear_programs import GainRows, gain_rows
from mdplp.solvers.lp_backends import optimise
from mdplp.solvers.lp_methods import follow_flows
from mdplp.solvers.multichain import multichain_policy_iteration
from mdplp.solvers.steps import Step, Task
from mdplp.solvers.sweeps import Estimate


def policy_iteration(task: Task) -> Iterator[Step]:
    """Howard's multichain algorithm."""
    sign, equations = task.equations.for_maximiser()
    for policy in multichain_policy_iteration(equations, task.start().strategy, False, task.watch):
        yield Step(sign * policy.gain, policy.strategy)


def relative_value_iteration(task: Task) -> Iterator[Step]:
    """h <- (h + T h) / 2, whose differences T h - h tend to the gain even on a periodic model."""
    estimate, change = task.start(), np.inf
    previous = np.full(len(estimate.x), np.inf)
    while True:
        backed_up = task.improved(estimate, MAX | MIN)
        gain = backed_up.x - estimate.x
        before, change = change, float(np.abs(gain - previous).max()) / task.equations.floor
        # Differences can stand still for a while and then move on, so this is never the end.
        error = change / max(1 - change / (before or 1), 1e-4) if change < np.inf else np.inf
        yield Step(gain, backed_up.strategy, max(error, 1e-300))
        bias, previous = estimate.x + gain / 2, gain
        if not task.equations.given.any():
            bias -= bias[0]
        estimate = Estimate(bias, backed_up.strategy)


def primal_lp(task: Task) -> Iterator[Step]:
    """Minimise the sum of g subject to g >= P g and g + h >= r + P h (Hordijk and Kallenberg)."""
    rows = gain_rows(task.equations)
    values, flows, pivots = optimise(rows.primal(), task.lp_solver, task.watch)
    yield _step(task, rows, values, flows, pivots)


def dual_lp(task: Task) -> Iterator[Step]:
    """Maximise the reward of the long-run frequencies, into which the transient flows lead."""
    rows = gain_rows(task.equations)
    flows, values, pivots = optimise(rows.dual(), task.lp_solver, task.watch)
    yield _step(task, rows, values, flows, pivots)


def _step(task: Task, rows: GainRows, values: Array, flows: Array, pivots: int | None) -> Step:
    gain, strategy = task.start()
    gain[~task.equations.given] = values[: len(values) // 2] * rows.unit
    transient, recurrent = np.split(np.where(flows > 1e-11, flows, 0), 2)
    for by_choice in transient, recurrent:
        follow_flows(task.equations, by_choice, strategy)
    return Step(gain, strategy, flows=recurrent, pivots=pivots)


def strategy_improvement(task: Task, is_mean: bool = True) -> Iterator[Step]:
    """Hoffman-Karp at ever higher discounts, each from the strategies of the last.

    On gains alone it could cycle: the discount is what makes each reply optimal in bias too.
    """
    strategy = task.qualitative.strategy
    for rung, discount in enumerate(DISCOUNTS):
        start = task.qualitative._replace(strategy=strategy)
        discounted = replace(task, equations=task.equations.discounted(discount), qualitative=start)
        # LP solvers cannot tell a discount that is closer to 1 from 1 itself.
        discounted = discounted if rung < 3 else replace(discounted, inner="policy-iteration")
        for step in hoffman_karp(discounted):
            yield step._replace(values=step.values * (float(1 - discount) if is_mean else 1))
        strategy = step.strategy
