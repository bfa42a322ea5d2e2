"""The check that turns numbers into proved bounds. How they were found does not matter.

A lower bound l is proved, with Max's strategy, if l <= r + discount * P l for that strategy's
choice at Max's vertices and for every choice elsewhere, and if no play can stay for ever where
the inequality is tight. An upper bound u is proved, with Min's strategy, by the reverse
inequalities and u >= bottom, because the value is the least solution.

An inequality passes if it holds by more than all rounding errors together, or for a reason that
needs no arithmetic: no term of it has the wrong sign.
"""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np

from mdplp.graph.attractors import UNRANKED
from mdplp.kernels import inline, kernel
from mdplp.model.arena import INDEX, MAX, MIN, Array, entries_of
from mdplp.model.rationals import Rational, rational
from mdplp.solvers.bellman import System, advantage, relative_error
from mdplp.solvers.equations import Equations
from mdplp.solvers.sweeps import LOWER
from mdplp.threads import in_halves


class Bound(NamedTuple):
    """Values, and a strategy by which Max secures a lower bound or Min an upper one.

    Where a lower bound is level, each choice that is left has a successor of smaller `rank`.
    Where no doubles satisfy the inequalities, the values are `precise` ones rounded outwards.
    """

    side: int
    values: Array
    strategy: Array
    rank: Array
    precise: dict[int, Rational] | None = None

    def improved_by(self, other: Bound) -> Bound:
        """The closer of two proved bounds in doubles at each vertex, which is proved as well."""
        closer = self.side * other.values < self.side * self.values
        later = other.rank + self.rank[self.rank < UNRANKED].max(initial=0) + 1
        return Bound(
            self.side,
            np.where(closer, other.values, self.values),
            np.where(closer, other.strategy, self.strategy),
            np.where(closer, later, self.rank),
        )


class _Stated(NamedTuple):
    """What the objective says of the values, as in `Equations`."""

    given: Array
    target: Array
    bottom: float
    top: float


def holds(equations: Equations, bound: Bound) -> bool:
    """Whether the bound is proved for the exact model."""
    return not failures(equations, bound).any()


def failures(equations: Equations, bound: Bound) -> Array:
    """The vertices at which a condition fails, as a boolean array."""
    system, skipped = equations.system, equations.given
    trivial = equations.bottom if bound.side == LOWER else equations.top
    failing, in_doubles = np.zeros(len(skipped), bool), Bound(*bound[:4])
    if bound.precise:
        vertices = np.array(list(bound.precise))
        failing[vertices] = _exact_failures(equations, bound, vertices, trivial)
        skipped = skipped.copy()
        skipped[vertices] = True
    stated = _Stated(equations.given, equations.target, equations.bottom, equations.top)

    def check(begin: int, end: int) -> None:
        _check(system, in_doubles, stated, skipped, begin, end, failing)

    in_halves(check, system.choice_start, len(system.successor))
    return failing


def _exact_failures(equations: Equations, bound: Bound, vertices: Array, trivial: float) -> Any:
    """The same conditions with no rounding, on arrays that are filled only where they are read."""
    assert bound.precise is not None
    system, source = equations.system, equations.source
    choices = entries_of(system.choice_start, vertices)
    branches = entries_of(system.branch_start, choices)
    read = np.union1d(system.successor[branches], vertices)
    if not np.isfinite(bound.values[read]).all():
        return True
    reward = np.empty(len(system.branch_start) - 1, object)
    probability, x = np.empty(len(system.successor), object), np.empty(len(bound.values), object)
    reward[choices], probability[branches] = source.exact(choices)
    x[read] = [rational(value) for value in bound.values[read].tolist()]
    rounded, x[vertices] = x[vertices], list(bound.precise.values())
    discount = rational(source.discount)
    exact = System(*system.arena, probability, reward, reward, discount, 1 - discount, 0, 0, 0)
    claim = bound._replace(values=x)
    limit = rational(trivial) if np.isfinite(trivial) else None
    failing = [not _holds_at.interpreted(exact, claim, limit, v) for v in vertices.tolist()]
    return np.array(failing) | (bound.side * (rounded - x[vertices]) < 0)


@kernel
def _check(
    system: System,
    bound: Bound,
    stated: _Stated,
    skipped: Array,
    begin: int,
    end: int,
    failing: Array,
) -> None:
    trivial = stated.bottom if bound.side == LOWER else stated.top
    for vertex in range(INDEX(begin), INDEX(end)):
        value = bound.values[vertex]
        if (
            not stated.bottom <= value <= stated.top
            or (stated.given[vertex] and value != (1.0 if stated.target[vertex] else 0.0))
            or not (skipped[vertex] or _holds_at(system, bound, trivial, vertex))
        ):
            failing[vertex] = True


@inline
def _holds_at(system: System, bound: Bound, trivial: Any, vertex: int) -> bool:
    if bound.values[vertex] == trivial:
        return True
    first, last = system.choice_start[vertex], system.choice_start[vertex + 1]
    if system.owner[vertex] == (MAX if bound.side == LOWER else MIN):
        if not first <= bound.strategy[vertex] < last:
            return False
        first, last = bound.strategy[vertex], INDEX(bound.strategy[vertex] + 1)
    for choice in range(first, last):
        total, size = advantage(system, bound.values, vertex, choice)
        if -bound.side * total > relative_error(system, choice) * size + system.underflow:
            continue
        if not _holds_by_signs(system, bound, vertex, choice):
            return False
    return True


@inline
def _holds_by_signs(system: System, bound: Bound, vertex: int, choice: int) -> bool:
    side, here = bound.side, bound.values[vertex]
    if len(system.reward) and system.reward_size[choice] != 0:
        return False
    if system.stop and side * here < 0:
        return False
    progress = side != LOWER or system.stop != 0
    for branch in range(system.branch_start[choice], system.branch_start[choice + 1]):
        successor = system.successor[branch]
        there = bound.values[successor]
        if side * there > side * here:
            return False
        progress |= there != here or bound.rank[successor] < bound.rank[vertex]
    return progress
