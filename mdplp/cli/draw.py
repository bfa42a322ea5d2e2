"""`mdplp draw`."""

from __future__ import annotations

import re
from pathlib import Path
from typing import Annotated, Any

import mdplp
from mdplp.cli.names import vertex_set
from mdplp.cli.options import Problem, option, with_options_of
from mdplp.errors import ModelError
from mdplp.model.game import Game
from mdplp.views.draw import DIGITS, MAX_EDGES


@with_options_of(Problem)
def draw(
    problem: Problem,
    output: Annotated[
        Path | None, option("Write a .svg, .png, .pdf or .dot file.", "FILE", "--output", "-o")
    ] = None,
    unsolved: Annotated[bool, option("Leave out values and moves.", None, "--unsolved")] = False,
    exact: Annotated[bool, option("Show values as fractions.", None, "--exact")] = False,
    around: Annotated[
        list[str] | None, option("Draw only what is near this vertex or label.", "V")
    ] = None,
    radius: Annotated[int | None, option("How many moves count as near; 2.", "K")] = None,
    graph: Annotated[bool, option("Draw a grid world as a graph.", None, "--graph")] = False,
    grid: Annotated[str | None, option("Draw numbered states as a heat map.", "ROWSxCOLS")] = None,
    arrows: Annotated[
        str | None, option("The directions of numbered actions, such as left,down.", "LIST")
    ] = None,
    step: Annotated[int | None, option("With a horizon, show this step's moves; 0.", "T")] = None,
    digits: Annotated[int, option(f"Significant digits; {DIGITS}.", "N")] = DIGITS,
    direction: Annotated[str, option("A graph flows right or down.", "WAY")] = "right",
    no_legend: Annotated[bool, option("Leave out the legend.", None, "--no-legend")] = False,
    max_edges: Annotated[int, option(f"The largest graph to draw; {MAX_EDGES}.", "N")] = MAX_EDGES,
) -> None:
    """Draw the model, solved if it has an objective.

    With no output file, a graph is printed as DOT and a grid world as a table.
    """
    problem.check_output(output)
    if graph and grid is not None:
        raise ModelError("give --graph or --grid, not both")
    if unsolved and exact:
        raise ModelError("--exact is about values, which --unsolved leaves out")
    game, solution = problem.game, None
    if problem.has_objective:
        game = Game(
            game.tables,
            start=game.start,
            objective=problem.objective,
            normalize=True,
            steps_are_ambiguous=game.steps_are_ambiguous,
        )
    options: dict[str, Any] = {
        "around": vertex_set(game, around) if around else None,
        "radius": radius,
        "grid": False if graph else grid and _shape(grid),
        "arrows": arrows and arrows.split(","),
        "digits": digits,
        "direction": direction,
        "legend": not no_legend,
        "max_edges": max_edges,
    }
    # A picture that cannot be drawn is refused before the solve, which may be long.
    mdplp.draw(game, **options)
    if exact or (problem.has_objective and not unsolved):
        solution = mdplp.solve(game, problem.objective, exact=exact)
    drawing = mdplp.draw(game, solution, step=step, **options)
    if output is None:
        print(str(drawing).rstrip())
    else:
        drawing.save(output)


def _shape(text: str) -> tuple[int, int]:
    if not (match := re.fullmatch(r"([0-9]{1,9})x([0-9]{1,9})", text)):
        raise ModelError(f"--grid takes rows and columns, such as 4x4, not {text!r}")
    return int(match[1]), int(match[2])
