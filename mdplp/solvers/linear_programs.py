"""The linear programs of an MDP, as sparse matrices.

The primal has a variable for each vertex and a Bellman inequality for each choice. For Max:

    minimise sum x(v)  subject to  x(v) - discount * sum_t p(c, t) x(t) >= r(c).

Its dual has a flow y(c) >= 0 for each choice. One unit enters at every vertex, so that every
vertex gets a move:

    maximise sum r(c) y(c)  subject to  outflow(v) - discount * inflow(v) = 1.

For Min the senses and the inequalities turn round. The step into a target counts as a reward.
"""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np

from mdplp.model.arena import MIN, Array, entries_of, lengths, rows_of, starts
from mdplp.solvers.bellman import System
from mdplp.solvers.equations import Equations


class Program(NamedTuple):
    """Optimise `cost @ x` subject to `row_lower <= matrix @ x <= row_upper` and `x >= least`."""

    maximise: bool
    cost: Array
    matrix: Any
    row_lower: Array
    row_upper: Array
    least: float


class Optimum(NamedTuple):
    """A basic optimal solution, and the derivative of the optimum by each row's bound."""

    x: Array
    duals: Array
    pivots: int | None


class BellmanRows(NamedTuple):
    """`matrix @ x` against `rhs`: a row for each of `choices`, a column for each of `vertices`.

    LP solvers drop small coefficients and have absolute tolerances, so each row is divided by its
    diagonal, `mass`, which is in `own_column`, and the values are counted in multiples of `unit`.
    """

    minimiser: bool
    vertices: Array
    choices: Array
    own_column: Array
    matrix: Any
    rhs: Array
    mass: Array
    unit: float

    def primal(self) -> Program:
        """The program over values. A vertex's sole choice gives an equality."""
        sole = np.bincount(self.own_column)[self.own_column] == 1
        unbounded = np.where(sole, self.rhs, -np.inf if self.minimiser else np.inf)
        bounds = (unbounded, self.rhs) if self.minimiser else (self.rhs, unbounded)
        return Program(self.minimiser, np.ones(len(self.vertices)), self.matrix, *bounds, -np.inf)

    def dual(self) -> Program:
        """The program over flows."""
        supply = np.ones(len(self.vertices))
        return Program(not self.minimiser, self.rhs, self.matrix.T, supply, supply, 0.0)


class Backups(NamedTuple):
    """Row i, a choice of `vertex[i]`, is worth `reward[i]` plus its terms `weight * x(successor)`.

    `row` says where each term belongs. The numbers are doubles or rationals, as the system's are.
    """

    vertex: Array
    reward: Array
    row: Array
    successor: Array
    weight: Array


def backups_of(system: System, choices: Array) -> Backups:
    """The right-hand sides of these choices' inequalities, of which every program is made."""
    branches = entries_of(system.branch_start, choices)
    return Backups(
        rows_of(system.choice_start)[choices],
        system.reward[choices] if len(system.reward) else np.zeros(len(choices)),
        rows_of(starts(lengths(system.branch_start)[choices])),
        system.successor[branches],
        system.discount * system.probability[branches],
    )


def bellman_rows(equations: Equations, unknown: Array, allowed: Array, player: int) -> BellmanRows:
    """The inequalities of the allowed choices of the unknown vertices, for the deciding player."""
    from scipy.sparse import coo_array

    system = equations.system
    choices = np.flatnonzero(allowed & np.repeat(unknown, lengths(system.choice_start)))
    vertex, reward, row, successor, weight = backups_of(system, choices)
    leaves = successor != vertex[row]
    mass = system.stop + np.bincount(row, weight * leaves, len(choices))
    rhs = np.bincount(row, weight * equations.target[successor], len(choices)) + reward
    # A choice that only returns to its vertex says 0 >= 0.
    useful = mass > 0
    inner = leaves & unknown[successor]
    column, new_row = starts(unknown), starts(useful)
    choices, count = choices[useful], int(useful.sum())
    own_column = column[vertex[useful]]
    matrix = coo_array(
        (
            np.concatenate([np.ones(count), -weight[inner] / mass[row[inner]]]),
            (
                np.concatenate([np.arange(count), new_row[row[inner]]]),
                np.concatenate([own_column, column[successor[inner]]]),
            ),
        ),
        shape=(count, int(column[-1])),
    )
    rhs = rhs[useful] / mass[useful]
    unit = float(np.abs(rhs).max(initial=0)) or 1.0
    return BellmanRows(
        player == MIN,
        np.flatnonzero(unknown),
        choices,
        own_column,
        matrix.tocsr(),
        rhs / unit,
        mass[useful],
        unit,
    )


class GainRows(NamedTuple):
    """The mean payoff's rows: g - P g against 0, then g + h - P h against r, for each choice.

    The columns are the gain g and then the bias h of each vertex that is not terminal.
    """

    minimiser: bool
    matrix: Any
    rhs: Array
    unit: float

    def primal(self) -> Program:
        """The program over gains and biases."""
        unbounded = np.full(len(self.rhs), -np.inf if self.minimiser else np.inf)
        lower, upper = (unbounded, self.rhs) if self.minimiser else (self.rhs, unbounded)
        return Program(self.minimiser, self._supply(), self.matrix, lower, upper, -np.inf)

    def dual(self) -> Program:
        """The program over transient flows and long-run frequencies."""
        supply = self._supply()
        return Program(not self.minimiser, self.rhs, self.matrix.T, supply, supply, 0.0)

    def _supply(self) -> Array:
        return np.repeat([1.0, 0.0], self.matrix.shape[1] // 2)


def gain_rows(equations: Equations) -> GainRows:
    """The rows of Hordijk and Kallenberg's program."""
    from scipy import sparse

    system, unknown = equations.system, ~equations.given
    count = len(system.reward)
    rows = bellman_rows(equations, unknown, np.ones(count, bool), equations.players)
    shape = count, len(rows.choices)
    unscale = sparse.coo_array((rows.mass, (rows.choices, np.arange(shape[1]))), shape=shape)
    step = unscale @ rows.matrix
    columns = starts(unknown)[rows_of(system.choice_start)]
    own = sparse.coo_array((np.ones(count), (np.arange(count), columns)), shape=step.shape)
    unit = float(np.abs(system.reward).max(initial=0)) or 1.0
    rhs = np.concatenate([np.zeros(count), system.reward / unit])
    return GainRows(rows.minimiser, sparse.block_array([[step, None], [own, step]]), rhs, unit)
