"""`mdplp lp`."""

from __future__ import annotations

from collections.abc import Iterable
from pathlib import Path
from typing import Annotated

import mdplp
from mdplp.cli.names import move_named, setting
from mdplp.cli.options import Latex, Problem, option, with_options_of
from mdplp.model.game import Game
from mdplp.model.mixtures import refuse_simultaneous
from mdplp.views.lp_layout import Sheet

Whole = Annotated[bool, option("Do not cut a large model short.", None, "--all")]
Fixed = Annotated[list[str] | None, option("Fix a player's move; repeatable.", "V=MOVE")]


@with_options_of(Problem)
def lp(
    problem: Problem,
    dual: Annotated[bool, option("The dual in place of the primal.", None, "--dual")] = False,
    solve: Annotated[
        bool, option("Add values, flows, slacks and policy.", None, "--solve")
    ] = False,
    fix: Fixed = None,
    latex: Latex = False,
    whole: Whole = False,
    output: Annotated[
        Path | None, option("Write a .lp, .mps or .tex file instead.", "FILE", "--output", "-o")
    ] = None,
) -> None:
    """Print the Bellman equations and the linear program of an MDP.

    In a game, --fix one player's moves to get the program of the best reply.
    """
    problem.check_output(output)
    program = mdplp.linear_program(with_moves(problem.game, fix), problem.objective)
    program = program.dual() if dual else program
    sheets: list[Sheet] = [] if output else [program.equations, program]
    if output:
        program.write(output)
    show([*sheets, program.solve()] if solve else sheets, latex, whole)


def show(sheets: Iterable[Sheet], latex: bool, whole: bool) -> None:
    """Print sheets, with a blank line between them."""
    texts = [s.to_latex() if latex else s.to_text() if whole else str(s) for s in sheets]
    if texts:
        print("\n\n".join(texts))


def with_moves(game: Game, pairs: list[str] | None) -> Game:
    """The game with each VERTEX=MOVE fixed."""
    refuse_simultaneous(game.tables, "a linear program")
    if not pairs:
        return game
    settings = (setting(game, pair, "--fix takes VERTEX=MOVE") for pair in pairs)
    return game.fix({vertex: move_named(game.moves(vertex), word) for vertex, word in settings})
