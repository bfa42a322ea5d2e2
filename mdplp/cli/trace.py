"""`mdplp trace`."""

from __future__ import annotations

from typing import Annotated, Any

import mdplp
from mdplp.cli.names import move_named, setting, vertex_named
from mdplp.cli.options import Latex, Problem, TableFile, option, with_options_of
from mdplp.model.game import Game
from mdplp.views.tracing import TRACED


@with_options_of(Problem)
def trace(
    problem: Problem,
    method: Annotated[str, option(f"One of {', '.join(TRACED)}, newton.", "NAME")] = TRACED[0],
    steps: Annotated[int | None, option("Stop after this many steps.", "K")] = None,
    threshold: Annotated[str | None, option("Stop once no value moves by this.", "E")] = None,
    initial: Annotated[
        list[str] | None, option("A first value, or a first move; repeatable.", "V=X")
    ] = None,
    in_place: Annotated[bool, option("Use new values at once.", None, "--in-place")] = False,
    order: Annotated[list[str] | None, option("Update in this order; repeatable.", "V")] = None,
    exact: Annotated[bool, option("Work in fractions.", None, "--exact")] = False,
    latex: Latex = False,
    output: TableFile = None,
) -> None:
    """Print a textbook algorithm's steps, one a row."""
    problem.check_output(output)
    game = problem.game
    result = mdplp.trace(
        game,
        problem.objective,
        method,
        steps=steps,
        threshold=threshold,
        initial=dict(_first(game, text, method) for text in initial) if initial else None,
        in_place=in_place,
        order=[vertex_named(game, word) for word in order] if order else None,
        exact=exact,
    )
    print(result.to_latex() if latex else result)
    if output is not None:
        result.write(output)


def _first(game: Game, text: str, method: str) -> tuple[Any, Any]:
    vertex, entry = setting(game, text, "write --initial VERTEX=VALUE or VERTEX=MOVE")
    if method in (TRACED[0], "newton"):
        return vertex, entry
    if game.is_simultaneous:
        pair = zip(game.moves(vertex), entry.partition(",")[::2], strict=True)
        return vertex, tuple(move_named(moves, word) if word else None for moves, word in pair)
    return vertex, move_named(game.moves(vertex), entry)
