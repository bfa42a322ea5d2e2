"""`mdplp lp`."""

from __future__ import annotations

from collections.abc import Hashable, Iterable
from pathlib import Path
from typing import Annotated

import mdplp
from mdplp.cli.options import Problem, option, with_options_of
from mdplp.errors import ModelError
from mdplp.model.game import Game
from mdplp.model.mixtures import refuse_simultaneous
from mdplp.model.names import listing, suggestion
from mdplp.views.lp_layout import Sheet

Latex = Annotated[bool, option("Print LaTeX, for amsmath.", None, "--latex")]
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
    problem.refuse_to_overwrite(output)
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


def by_text(word: str, names: Iterable[Hashable], kind: str) -> Hashable:
    """The name that prints as this word."""
    known = {str(name): name for name in names}
    if word not in known:
        hint = suggestion(word, known) or f"; there are {listing(known) or 'none'}"
        raise ModelError(f"there is no {kind} {word!r}{hint}")
    return known[word]


def with_moves(game: Game, pairs: list[str] | None) -> Game:
    """The game with each VERTEX=MOVE fixed. Either name may have an equals sign of its own."""
    refuse_simultaneous(game.tables, "a linear program")
    if not pairs:
        return game
    texts, strategy = set(map(str, game.vertices)), {}
    for pair in pairs:
        cuts = [at for at, char in enumerate(pair) if char == "="]
        if not cuts:
            raise ModelError(f"--fix takes VERTEX=MOVE, not {pair!r}")
        cut = next((at for at in cuts if pair[:at] in texts), cuts[0])
        vertex = by_text(pair[:cut], game.vertices, "vertex")
        moves = game.tables.moves(game.tables.names.position(vertex))
        strategy[vertex] = by_text(pair[cut + 1 :], moves, "move")
    return game.fix(strategy)
