"""mdplp against Shapley's iteration with one `scipy.optimize.linprog` call a state, on soccer."""

from functools import partial

import numpy as np
from scipy.optimize import linprog
from scipy.sparse import csr_array
from timing import Report, side_by_side, timed

import mdplp

DISCOUNT, TOLERANCE, MOVES = 0.9, 1e-6, 5


def matrix_value(matrix):
    """Maximise v subject to v <= p @ matrix, for a probability vector p."""
    rows, columns = matrix.shape
    result = linprog(
        np.append(np.zeros(rows), -1),
        A_ub=np.column_stack([-matrix.T, np.ones(columns)]),
        b_ub=np.zeros(columns),
        A_eq=[np.append(np.ones(rows), 0)],
        b_eq=[1],
        bounds=[(0, None)] * rows + [(None, None)],
    )
    return -result.fun


def shapley_iteration(game):
    """The values and the number of sweeps, stopped by the usual bound on the error."""
    _, choice_start, branch_start, successor = game.tables.arena
    shape = len(branch_start) - 1, len(game.vertices)
    transitions = csr_array((game.probability, successor, branch_start), shape)
    rewards, playing = game.tables.rewards["reward"].choice.floats, np.diff(choice_start) > 0
    values, sweeps, change = np.zeros(len(game.vertices)), 0, np.inf
    while change * DISCOUNT / (1 - DISCOUNT) > TOLERANCE:
        matrices = (rewards + DISCOUNT * (transitions @ values)).reshape(-1, MOVES, MOVES)
        previous, sweeps = values.copy(), sweeps + 1
        values[playing] = [matrix_value(matrix) for matrix in matrices]
        change = np.abs(values - previous).max()
    return values, sweeps


def run(options):
    build = partial(mdplp.gallery.soccer, DISCOUNT)
    # One run of the baseline takes most of a minute, so it is not repeated.
    theirs, (values, sweeps) = timed(shapley_iteration, build())
    report = Report("Soccer", "method", "steps", "linprog sweeps", "linprog (s)", "mdplp (s)")
    for method in "auto", "value-iteration", "hoffman-karp":
        solve = partial(mdplp.solve, method=method, tolerance=TOLERANCE)
        solve(build())
        [(seconds, solution)] = side_by_side([(build, solve)], options.repeats)
        np.testing.assert_allclose(values, solution.values, rtol=0, atol=2 * TOLERANCE)
        report.row(theirs / seconds, method, solution.stats.iterations, sweeps, theirs, seconds)
    report.close()
