"""`mdplp solve`."""

from __future__ import annotations

import json
import math
from collections.abc import Mapping
from dataclasses import asdict
from pathlib import Path
from typing import Annotated, Any

import numpy as np

import mdplp
from mdplp.cli.options import Problem, option, with_options_of
from mdplp.mappings import MixedStrategy
from mdplp.parity_solutions import check_is_parity
from mdplp.solution import Solution
from mdplp.solvers.methods import METHODS
from mdplp.text import number


@with_options_of(Problem)
def solve(
    problem: Problem,
    method: Annotated[str, option(f"One of {', '.join(METHODS)}.", "NAME")] = "auto",
    inner: Annotated[
        str | None, option("The best reply in hoffman-karp: lp or policy-iteration.", "NAME")
    ] = None,
    exact: Annotated[bool, option("Answer in fractions.", None, "--exact")] = False,
    tolerance: Annotated[float, option("The relative error allowed; 1e-6.", "E")] = 1e-6,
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
    problem.refuse_to_overwrite(certificate)
    problem.refuse_to_overwrite(solution_file)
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
    print(json.dumps(_as_object(solution)) if as_json else solution)
    if certificate is not None:
        solution.certificate.save(certificate)
    if solution_file is not None:
        mdplp.write_solution(solution, solution_file)


def _as_object(solution: Solution) -> dict[str, Any]:
    names = [str(name) for name in solution.game.vertices]
    columns = {"values": solution.values, "lower": solution.lower, "upper": solution.upper}
    strategy = solution.strategy
    game, named = solution.game, {}
    if game.is_simultaneous:
        sides = {str(vertex): game.moves(vertex) for vertex in game.vertices}
        named["moves"] = {
            v: [list(map(_move, s)) for s in two] for v, two in sides.items() if two[0]
        }
    return {
        "value": None if solution.game.start is None else _json_number(solution.value),
        **{
            key: dict(zip(names, map(_json_number, np.asarray(column).tolist()), strict=True))
            for key, column in columns.items()
        },
        "strategy": _moves(strategy)
        if isinstance(strategy, Mapping)
        else list(map(_moves, strategy)),
        **named,
        "stats": asdict(solution.stats),
    }


def _moves(strategy: Mapping[Any, Any]) -> dict[str, Any]:
    if isinstance(strategy, MixedStrategy):
        return {str(v): [side.tolist() for side in pair] for v, pair in strategy.items()}
    return {str(vertex): _move(move) for vertex, move in strategy.items()}


def _move(move: Any) -> str | int:
    return move if isinstance(move, str | int) else str(move)


def _json_number(value: Any) -> float | str:
    """JSON has neither fractions nor infinity."""
    return value if isinstance(value, float) and math.isfinite(value) else number(value)
