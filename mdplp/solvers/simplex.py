"""The two-phase simplex method on a dense tableau of rationals, for small programs.

It enters the column of the largest gain, but after a pivot that gained nothing the first column
that gains at all (Bland's rule), so that it cannot cycle.
"""

from __future__ import annotations

from typing import Any

import numpy as np

from mdplp.solvers.exact_programs import ExactProgram
from mdplp.solvers.linear_programs import Optimum
from mdplp.solvers.lp_backends import Infeasible, Unbounded, optimise
from mdplp.solvers.watch import Watch

QUICK_CELLS, BEARABLE_CELLS = 6_000, 40_000
SHORT_DENOMINATOR = 10**15


def is_quick(program: ExactProgram) -> bool:
    """Whether the program is of textbook size, in its numbers too."""
    numbers = program.cost, program.constant, program.right.factor
    return len(program.cost) * len(program.constant) <= QUICK_CELLS and all(
        number.q < SHORT_DENOMINATOR for part in numbers for number in part
    )


def is_bearable(program: ExactProgram) -> bool:
    """Whether rationals are worth the wait once doubles have failed."""
    return len(program.cost) * len(program.constant) <= BEARABLE_CELLS


class _Tableau:
    """The last column holds the basic values, and the rows past the basis hold gains."""

    def __init__(self, cells: Any, basis: list[int], watch: Watch) -> None:
        self.cells, self.basis, self.pivots, self._watch = cells, basis, 0, watch
        self.last = cells.ncols() - 1

    def pivot(self, row: int, column: int) -> None:
        self._watch.raise_if_stopped()
        cells, matrix = self.cells, type(self.cells)
        entry = cells[row, column]
        shares = [[(cells[i, column] - int(i == row)) / entry] for i in range(cells.nrows())]
        self.cells -= matrix(shares) * matrix([[cells[row, j] for j in range(self.last + 1)]])
        self.basis[row] = column
        self.pivots += 1

    def climb(self, objective: int, columns: range) -> None:
        stalled = False
        while gains := {j: gain for j in columns if (gain := self.cells[objective, j]) > 0}:
            column = min(gains) if stalled else max(gains, key=gains.__getitem__)
            ratios = [
                (self.cells[i, self.last] / entry, basic, i)
                for i, basic in enumerate(self.basis)
                if (entry := self.cells[i, column]) > 0
            ]
            if not ratios:
                raise Unbounded
            step, _, row = min(ratios)
            stalled = step == 0
            self.pivot(row, column)


def exact_optimum(program: ExactProgram, watch: Watch) -> Optimum:
    """A basic optimum of a program over non-negative variables, or `Infeasible` or `Unbounded`."""
    import flint

    height, width = len(program.constant), len(program.cost)
    rows, loose = np.arange(height), np.flatnonzero(program.relation)
    real, sense, net = width + len(loose), 1 if program.maximise else -1, program.net()
    signs = np.where(program.constant < 0, -1, 1).astype(object)
    cells = np.zeros((height + 2, real + height + 1), object)
    cells[net.row, net.column] = net.factor
    cells[loose, np.arange(width, real)] = (-program.relation[loose]).tolist()
    cells[:height, -1] = program.constant
    cells[:height] *= signs[:, None]
    cells[height, :width], cells[height + 1] = sense * program.cost, cells[:height].sum(axis=0)
    cells[rows, real + rows] = 1
    tableau = _Tableau(flint.fmpq_mat(cells.tolist()), (real + rows).tolist(), watch)

    tableau.climb(height + 1, range(real))
    if tableau.cells[height + 1, tableau.last] != 0:
        raise Infeasible
    for row, basic in enumerate(tableau.basis):
        # An artificial variable may stay only in a redundant row, where it cannot grow again.
        if basic >= real and (others := [j for j in range(real) if tableau.cells[row, j] != 0]):
            tableau.pivot(row, others[0])
    tableau.climb(height, range(real))

    final = np.array(tableau.cells.tolist(), object)
    x = np.full(real + height, flint.fmpq(0), object)
    x[tableau.basis] = final[:height, -1]
    return Optimum(x[:width], -sense * signs * final[height, real:-1], tableau.pivots)


def optimum_of(program: ExactProgram, exact: bool) -> Optimum:
    """By this method in rationals, or by HiGHS on a thread of its own, so that Ctrl-C works."""
    watch = Watch()
    if exact:
        return exact_optimum(program, watch)
    return watch.run(lambda: optimise(program.rounded(), None, watch), None, False)
