"""Linear programs in rationals, unscaled, with each term on the side where a lecture has it.

The primal's row for a choice c of v is x(v) >= r(c) + discount * sum_t p(c, t) x(t). Transposing
both sides gives the dual's row for v: outflow(v) = weight(v) + discount * inflow(v).
"""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np

from mdplp.model.arena import Array, reduce_rows, run_starts, starts
from mdplp.model.rationals import doubles, rational
from mdplp.solvers.equations import Equations
from mdplp.solvers.linear_programs import Backups, Program, backups_of

AT_MOST, EQUAL, AT_LEAST = -1, 0, 1


def filled(count: int, number: Any) -> Array:
    """An array of one rational."""
    return np.full(count, rational(number), object)


class Terms(NamedTuple):
    """A sparse matrix of rationals."""

    row: Array
    column: Array
    factor: Array

    @classmethod
    def ones(cls, row: Array, column: Array) -> Terms:
        """Terms with the factor 1."""
        return cls(row.astype(np.intp), column.astype(np.intp), filled(len(row), 1))

    @classmethod
    def joined(cls, *parts: Terms) -> Terms:
        """The sum of matrices, in the order of rows and columns, and with no zero."""
        row, column, factor = (np.concatenate(arrays) for arrays in zip(*parts, strict=True))
        keys = row.astype(np.int64) << 32 | column.astype(np.int64)
        order = np.argsort(keys)
        runs = run_starts(keys[order])
        sums = reduce_rows(np.add, factor[order], runs)
        first = order[runs[:-1]][sums != 0]
        return cls(row[first], column[first], sums[sums != 0])

    def transposed(self) -> Terms:
        """Rows for columns."""
        return Terms.joined(Terms(self.column, self.row, self.factor))

    def shifted(self, rows: int, columns: int) -> Terms:
        """The matrix as a block of a larger one."""
        return Terms(self.row + rows, self.column + columns, self.factor)

    def of_row(self, row: int) -> list[tuple[int, Any]]:
        """The columns and factors of a row, if the terms are in order."""
        entries = slice(*np.searchsorted(self.row, [row, row + 1]))
        return list(zip(self.column[entries].tolist(), self.factor[entries], strict=True))


class ExactProgram(NamedTuple):
    """Optimise `cost @ x` subject to `left @ x`, `relation`, `constant + right @ x` in each row."""

    maximise: bool
    cost: Array
    left: Terms
    relation: Array
    constant: Array
    right: Terms
    nonnegative: bool = False

    def dual(self) -> ExactProgram:
        """The program over flows, of one over values.

        An equality's flow is not negative either: as an inequality it would give the same optimum.
        """
        left, right = self.left.transposed(), self.right.transposed()
        equal = np.full(len(self.cost), EQUAL)
        return ExactProgram(not self.maximise, self.constant, left, equal, self.cost, right, True)

    def net(self) -> Terms:
        """The matrix, once all variables are on the left."""
        return Terms.joined(self.left, self.right._replace(factor=-self.right.factor))

    def slacks(self, x: Array) -> Array:
        """By how much each row holds, for doubles or rationals."""
        if x.dtype != object:
            return self.relation * (self.rounded().matrix @ x - doubles(self.constant)) + 0.0
        net, totals = self.net(), -self.constant
        np.add.at(totals, net.row, net.factor * x[net.column])
        return totals * self.relation.astype(object)

    def rounded(self) -> Program:
        """The program in the nearest doubles."""
        from scipy.sparse import csr_array

        net, bound = self.net(), doubles(self.constant)
        shape = len(bound), len(self.cost)
        return Program(
            self.maximise,
            doubles(self.cost),
            csr_array((doubles(net.factor), (net.row, net.column)), shape=shape),
            np.where(self.relation == AT_MOST, -np.inf, bound),
            np.where(self.relation == AT_LEAST, np.inf, bound),
            0.0 if self.nonnegative else -np.inf,
        )


def exact_backups(equations: Equations, choices: Array) -> Backups:
    """The solvers' rows for these choices, in the model's own fractions and signs."""
    source = equations.source
    reward, probability = source.exact(np.arange(len(equations.system.branch_start) - 1))
    reward = -reward if equations.sign < 0 else reward
    discount = rational(source.discount)
    system = equations.system._replace(probability=probability, reward=reward, discount=discount)
    return backups_of(system, choices)


def sides_of(backups: Backups, pinned: Array, has_variable: Array) -> tuple[Terms, Terms]:
    """The left and right terms of the backups' rows, and then of a row for each pinned vertex.

    A successor with no variable counts as 0.
    """
    column, kept = starts(has_variable).astype(np.intp), has_variable[backups.successor]
    vertex = np.concatenate([backups.vertex, pinned])
    row = backups.row[kept].astype(np.intp)
    right = Terms(row, column[backups.successor[kept]], backups.weight[kept])
    return Terms.ones(np.arange(len(vertex)), column[vertex]), Terms.joined(right)
