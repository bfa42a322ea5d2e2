"""`mdplp solve`."""

from __future__ import annotations

from pathlib import Path
from typing import Annotated

import mdplp
from mdplp.cli.options import Exact, Problem, Tolerance, option, with_options_of
from mdplp.cli.solution_json import solution_json
from mdplp.parity_solutions import check_is_parity
from mdplp.solvers.methods import METHODS


@with_options_of(Problem)
def solve(
    problem: Problem,
    method: Annotated[str, option(f"One of {', '.join(METHODS)}.", "NAME")] = "auto",
    inner: Annotated[
        str | None, option("The best reply in hoffman-karp: lp or policy-iteration.", "NAME")
    ] = None,
    exact: Exact = False,
    tolerance: Tolerance = 1e-6,
    time_limit: Annotated[float | None, option("Give up after this time.", "SECONDS")] = None,
    certificate: Annotated[Path | None, option("Save a certificate here.", "FILE")] = None,
    solution_file: Annotated[
        Path | None, option("Save a parity game's solution as PGSolver does.", "FILE", "--solution")
    ] = None,
    as_json: Annotated[bool, option("Print every vertex, as JSON.", None, "--json")] = False,
) -> None:
    """Print values, proved error bounds and both players' moves.

    Options override the objective that the file states.
    """
    problem.check_output(certificate)
    problem.check_output(solution_file)
    if solution_file is not None:
        check_is_parity(problem.objective)
    solution = mdplp.solve(
        problem.game,
        problem.objective,
        method=method,
        inner=inner,
        exact=exact,
        tolerance=tolerance,
        time_limit=time_limit,
    )
    print(solution_json(solution) if as_json else solution)
    if certificate is not None:
        solution.certificate.save(certificate)
    if solution_file is not None:
        mdplp.write_solution(solution, solution_file)
