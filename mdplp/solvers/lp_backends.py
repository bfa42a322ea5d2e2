"""Hands a program to HiGHS, or to any solver that PuLP drives."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from copy import copy
from typing import Any

import numpy as np

from mdplp.errors import ModelError
from mdplp.model.arena import Array
from mdplp.solvers.linear_programs import Optimum, Program
from mdplp.solvers.watch import Unfinished, Watch

REMEDY = ". Try method='auto'"
ADVICE = f"which can come of probabilities below its tolerances{REMEDY}"


class Infeasible(Unfinished):
    """No point satisfies the program's constraints."""


class Unbounded(Unfinished):
    """The program's objective has no limit."""


def optimise(
    program: Program,
    lp_solver: Any,
    watch: Watch,
    options: Mapping[str, Any] | None = None,
    basic: Array | None = None,
) -> Optimum:
    """Solve with the PuLP solver, or the one of that name, or with HiGHS if it is None.

    HiGHS takes further `options`, and for a program of equalities the first `basic` columns.
    """
    watch.raise_if_stopped()
    watch.lp_size = len(program.row_lower), len(program.cost)
    if not len(program.cost):
        return Optimum(np.empty(0), np.empty(0), 0)
    if lp_solver is None:
        return _with_highs(program, watch, options or {}, basic)
    solver = _pulp_solver(lp_solver)
    if watch.seconds_left < (solver.timeLimit or np.inf):
        solver = copy(solver)
        solver.timeLimit = math.ceil(watch.seconds_left)
    return _with_pulp(program, solver)


def _with_highs(
    program: Program, watch: Watch, options: Mapping[str, Any], basic: Array | None
) -> Optimum:
    import highspy

    def interrupt(event: Any) -> None:
        if watch.stopped:
            event.interrupt()

    highs = highspy.Highs()
    highs.silent()
    for option, value in (
        ("time_limit", watch.seconds_left),
        ("small_matrix_value", 1e-12),
        ("primal_feasibility_tolerance", 1e-9),
        ("dual_feasibility_tolerance", 1e-9),
        *options.items(),
    ):
        highs.setOptionValue(option, value)
    highs.cbSimplexInterrupt.subscribe(interrupt)
    highs.cbIpmInterrupt.subscribe(interrupt)
    matrix = program.matrix.tocsc()
    rows, columns = matrix.shape
    sense = highspy.ObjSense.kMaximize if program.maximise else highspy.ObjSense.kMinimize
    highs.passModel(
        columns, rows, matrix.nnz, int(highspy.MatrixFormat.kColwise), int(sense), 0.0,
        program.cost, np.full(columns, program.least), np.full(columns, np.inf),
        program.row_lower, program.row_upper, matrix.indptr, matrix.indices, matrix.data,
        np.zeros(columns, np.int32),
    )  # fmt: skip
    if basic is not None and basic.sum() == rows:
        basis, kinds = highspy.HighsBasis(), highspy.HighsBasisStatus
        basis.col_status = np.array([kinds.kLower, kinds.kBasic], object)[basic * 1].tolist()
        basis.row_status = [kinds.kLower] * rows
        highs.setBasis(basis)
    highs.run()
    if not options and highs.getModelStatus().name in ("kSolveError", "kUnknown", "kNotset"):
        # On long chains the simplex method can meet singular bases. Crossover ends at a basis too.
        highs.clearSolver()
        highs.setOptionValue("solver", "ipm")
        highs.run()
    watch.raise_if_stopped()
    status = highs.getModelStatus()
    if status != highspy.HighsModelStatus.kOptimal:
        failure = {"kInfeasible": Infeasible, "kUnbounded": Unbounded}.get(status.name, Unfinished)
        raise failure(f"HiGHS ended with '{highs.modelStatusToString(status)}', {ADVICE}")
    solution, info = highs.getSolution(), highs.getInfo()
    pivots = info.simplex_iteration_count + info.crossover_iteration_count
    return Optimum(np.array(solution.col_value), np.array(solution.row_dual), pivots)


def _pulp_solver(lp_solver: Any) -> Any:
    import pulp

    if isinstance(lp_solver, str) and lp_solver in pulp.listSolvers():
        lp_solver = pulp.getSolver(lp_solver, msg=False)
    if not isinstance(lp_solver, pulp.LpSolver) or not lp_solver.available():
        raise ModelError(
            "lp_solver must be an installed PuLP solver or its name; installed are "
            + ", ".join(pulp.listSolvers(onlyAvailable=True))
        )
    return lp_solver


def pulp_problem(program: Program, columns: Sequence[str], rows: Sequence[str]) -> tuple[Any, Any]:
    """The program as an `LpProblem` with these names, and its variables in order."""
    import pulp

    problem = pulp.LpProblem("bellman", pulp.LpMaximize if program.maximise else pulp.LpMinimize)
    least = None if program.least == -np.inf else program.least
    variables = [problem.add_variable(name, least) for name in columns]
    problem += pulp.lpSum(
        cost * variable for cost, variable in zip(program.cost.tolist(), variables, strict=True)
    )
    matrix = program.matrix.tocsr()
    bounds = zip(program.row_lower.tolist(), program.row_upper.tolist(), strict=True)
    for row, (lower, upper) in enumerate(bounds):
        entries = slice(*matrix.indptr[row : row + 2])
        terms = zip(matrix.indices[entries].tolist(), matrix.data[entries].tolist(), strict=True)
        total = pulp.lpSum(weight * variables[column] for column, weight in terms)
        if lower == upper:
            problem += total == lower, rows[row]
        else:
            problem += total >= lower if upper == np.inf else total <= upper, rows[row]
    return problem, variables


def _with_pulp(program: Program, solver: Any) -> Optimum:
    import pulp

    # Always a minimisation: PuLP's releases disagree on the sign of a maximisation's duals.
    sign = -1 if program.maximise else 1
    names = [f"r{row}" for row in range(len(program.row_lower))]
    problem, variables = pulp_problem(
        program._replace(maximise=False, cost=sign * program.cost),
        [f"x{column}" for column in range(len(program.cost))],
        names,
    )
    try:
        outcome = problem.solve(solver)
    except pulp.PulpSolverError as error:
        raise Unfinished(f"the LP solver failed: {error}") from error
    # PuLP 3 returns the status, and PuLP 4 an object that holds it; in both, 1 is "optimal".
    if getattr(outcome, "status", outcome) != 1:
        raise Unfinished(f"the LP solver found no optimum, {ADVICE}")
    rows = [problem.get_constraint_by_name(name) for name in names]
    return Optimum(
        np.array([variable.value() or 0.0 for variable in variables]),
        sign * np.array([row.pi or 0.0 for row in rows]),
        None,
    )
