"""`mdplp verify`."""

from __future__ import annotations

from pathlib import Path
from typing import Annotated

import typer

import mdplp
from mdplp.cli.options import Problem, with_options_of
from mdplp.parity_solutions import is_solution_file
from mdplp.text import plain


@with_options_of(Problem)
def verify(
    problem: Problem,
    certificate: Annotated[Path, typer.Argument(help="What solve saved.", metavar="CERTIFICATE")],
) -> None:
    """Check a certificate against the model and the objective, in exact arithmetic."""
    if is_solution_file(certificate):
        mdplp.verify(problem.game, problem.objective, certificate)
        print("the solution is valid")
        return
    game, document = problem.game, mdplp.Certificate.load(certificate)
    mdplp.verify(game, problem.objective, document)
    print("the certificate is valid")
    if game.start is not None:
        start = game.tables.names.position(game.start)
        lower, upper = (side[0].values[start] for side in (document.lower, document.upper))
        print(f"the value at the start, {plain(game.start)}, is in [{lower}, {upper}]")
