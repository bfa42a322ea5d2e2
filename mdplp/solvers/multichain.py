"""Howard's multichain policy iteration for the mean payoff, in doubles or in rationals.

A policy has a gain g = P g and a bias h with g + h = r + P h, which is 0 at the first vertex of
each recurrent class. A round improves the gain if it can, and otherwise the bias, among the
choices that keep the gain.
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from mdplp.graph.components import components_of
from mdplp.model.arena import INDEX, NONE, Array, reduce_rows, rows_of
from mdplp.model.rationals import rational
from mdplp.solvers.blocks import evaluate_in_place
from mdplp.solvers.equations import Equations
from mdplp.solvers.ladder import ELIMINATION_BUDGET
from mdplp.solvers.sweeps import Estimate
from mdplp.solvers.vectorised import Operator
from mdplp.solvers.watch import Watch

# In doubles, a gain below this share of the numbers involved may be rounding.
THRESHOLD = 1e-12


class Policy(NamedTuple):
    """A strategy with its gain and its bias."""

    strategy: Array
    gain: Array
    bias: Array


def multichain_policy_iteration(
    equations: Equations, strategy: Array, exact: bool, watch: Watch, budget: float = np.inf
) -> Iterator[Policy]:
    """Each policy of the one player, who maximises. The last is optimal."""
    operator, seen = Operator(equations, exact), set()
    while (key := strategy.tobytes()) not in seen:
        seen.add(key)
        yield (policy := evaluate_policy(operator, strategy, watch, budget))
        noise = 0 if exact else THRESHOLD * np.abs(equations.system.reward).max(initial=0)
        expected_gain = operator.expected(policy.gain)
        improved = operator.improved(expected_gain, strategy, noise)
        if (improved == strategy).all():
            keeps_gain = expected_gain >= policy.gain[operator.source] - noise
            q_values = operator.reward + operator.expected(policy.bias)
            worse = (policy.gain + policy.bias - 1)[operator.source]
            noise += 0 if exact else THRESHOLD * np.abs(policy.bias).max()
            improved = operator.improved(np.where(keeps_gain, q_values, worse), strategy, noise)
        strategy = improved


def evaluate_policy(
    operator: Operator, strategy: Array, watch: Watch, budget: float = ELIMINATION_BUDGET
) -> Policy:
    """A class's gain is what a round trip from its first vertex pays, over how long it takes."""
    equations, moving = operator.equations, strategy != NONE
    chosen = np.zeros(len(operator.reward), bool)
    chosen[strategy[moving]] = True
    chain = Operator(replace(equations.keeping(chosen), ended=~moving), operator.exact)
    first = _first_of_recurrent_classes(chain.equations)
    zero = np.full(len(moving), rational(0) if operator.exact else 0.0)

    def total(paid: Array, boundary: Array) -> Array:
        return _until(chain, moving & ~first, paid, boundary, watch, budget)

    def round_trip(paid: Array) -> Array:
        return (paid + chain.expected(total(paid, zero)))[first[moving]]

    gain = zero.copy()
    gain[first] = round_trip(chain.reward) / round_trip(zero[moving] + 1)
    gain = total(zero[moving], gain)
    return Policy(strategy, gain, total(chain.reward - gain[moving], zero))


def _first_of_recurrent_classes(chain: Equations) -> Array:
    arena = chain.system.arena
    members, start = components_of(arena, ~chain.given)
    block = np.full(len(chain.given), NONE)
    block[members] = rows_of(start)
    source = rows_of(arena.branch_start[arena.choice_start])
    closed = np.ones(len(start) - 1, bool)
    closed[block[source[block[source] != block[arena.successor]]]] = False
    first = np.zeros(len(block), bool)
    first[reduce_rows(np.minimum, members, start)[closed]] = True
    return first


def _until(
    chain: Operator, unknown: Array, paid: Array, boundary: Array, watch: Watch, budget: float
) -> Array:
    """The sum that is paid until the chain leaves the unknown vertices, plus the value there."""
    equations, x = chain.equations, boundary.copy()
    system = equations.system
    strategy = np.where(unknown, system.choice_start[:-1], INDEX(NONE))
    if chain.exact:
        chain.solve(strategy, unknown, paid, x, watch, budget)
        return x
    floor = max(np.abs(paid).max(initial=0), np.abs(boundary).max(), 1e-290)
    linear = replace(equations, system=system._replace(reward=paid, reward_size=paid), floor=floor)
    evaluate_in_place(linear, Estimate(x, strategy), watch)
    return x
