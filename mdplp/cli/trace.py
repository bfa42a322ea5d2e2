"""`mdplp trace`."""

from __future__ import annotations

from pathlib import Path
from typing import Annotated, Any

import mdplp
from mdplp.cli.options import Problem, option, with_options_of
from mdplp.errors import ModelError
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
    latex: Annotated[bool, option("Print LaTeX.", None, "--latex")] = False,
    output: Annotated[Path | None, option("Write a .csv or .tex file.", "FILE")] = None,
) -> None:
    """Print a textbook algorithm's steps, one a row."""
    problem.refuse_to_overwrite(output)
    game = problem.game
    result = mdplp.trace(
        game,
        problem.objective,
        method,
        steps=steps,
        threshold=threshold,
        initial=dict(_setting(game, text, method) for text in initial) if initial else None,
        in_place=in_place,
        order=[_named(game.vertices, word) for word in order] if order else None,
        exact=exact,
    )
    print(result.to_latex() if latex else result)
    if output is not None:
        result.write(output)


def _named(names: Any, word: str) -> Any:
    return next((name for name in names if str(name) == word), word)


def _setting(game: Game, text: str, method: str) -> tuple[Any, Any]:
    word, equals, entry = text.rpartition("=")
    if not equals:
        raise ModelError(f"write --initial VERTEX=VALUE or VERTEX=MOVE, not {text!r}")
    vertex = _named(game.vertices, word)
    if game.is_simultaneous and method == "hoffman-karp":
        pair = zip(game.moves(vertex), entry.partition(",")[::2], strict=True)
        return vertex, tuple(_named(moves, word) if word else None for moves, word in pair)
    moves = [] if method in (TRACED[0], "newton") else game.moves(vertex)
    return vertex, _named(moves, entry)
