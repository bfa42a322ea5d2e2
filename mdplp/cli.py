"""The `mdplp` command. Bad input exits with 2, and an unfinished solve with 1."""

from __future__ import annotations

import json
import sys
from dataclasses import asdict, replace
from pathlib import Path
from typing import Annotated, Any

import numpy as np
import typer

import mdplp
from mdplp.errors import ModelError, NotConverged
from mdplp.model.arena import MAX, MIN, Array, lengths
from mdplp.model.game import Game
from mdplp.model.names import listing, suggestion
from mdplp.model.objectives import Discounted, Objective, Reach
from mdplp.solution import Solution
from mdplp.solvers.methods import METHODS
from mdplp.text import plain

app = typer.Typer(
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)


@app.callback()
def _commands() -> None:
    """Solve Markov decision processes and stochastic games, with proved bounds."""


def _option(help: str, metavar: str | None = None, *flags: str) -> Any:
    return typer.Option(*flags, help=help, metavar=metavar, show_default=False)


@app.command()
def solve(
    file: Annotated[Path, typer.Argument(help="A .toml or .umb file.", metavar="FILE")],
    reach: Annotated[
        list[str] | None, _option("Reach this vertex or label; may be repeated.", "V")
    ] = None,
    avoid: Annotated[
        list[str] | None, _option("Lose at this vertex or label; may be repeated.", "V")
    ] = None,
    discount: Annotated[
        str | None, _option("Sum the rewards with this discount, such as 0.9 or 9/10.", "G")
    ] = None,
    reward: Annotated[str | None, _option("The reward structure to sum.", "NAME")] = None,
    minimize: Annotated[
        bool | None, _option("What player 1 does with the payoff.", None, "--minimize/--maximize")
    ] = None,
    maximizers: Annotated[
        str | None, _option("The file's players who form player 1, such as 0,2.", "LIST")
    ] = None,
    method: Annotated[str, _option(f"One of {', '.join(METHODS)}.", "NAME")] = "auto",
    inner: Annotated[
        str | None, _option("The best reply in hoffman-karp: lp or policy-iteration.", "NAME")
    ] = None,
    tolerance: Annotated[float, _option("The relative error allowed; 1e-6.", "E")] = 1e-6,
    time_limit: Annotated[float | None, _option("Give up after this time.", "SECONDS")] = None,
    normalize: Annotated[
        bool, _option("Rescale probabilities that do not sum to 1.", None, "--normalize")
    ] = False,
    as_json: Annotated[bool, _option("Print every vertex, as JSON.", None, "--json")] = False,
) -> None:
    """Print values, proved error bounds and both players' moves.

    Options override the objective that the file states.
    """
    game = mdplp.read(file, maximizers=_players(maximizers), normalize=normalize)
    objective = _objective(game, reach, avoid, discount, reward, minimize)
    solution = mdplp.solve(
        game, objective, method=method, inner=inner, tolerance=tolerance, time_limit=time_limit
    )
    print(json.dumps(_as_object(solution)) if as_json else solution)


def _players(text: str | None) -> list[int | str] | None:
    if text is None:
        return None
    return [int(word) if word.isdecimal() else word for word in text.replace(",", " ").split()]


def _objective(
    game: Game,
    reach: list[str] | None,
    avoid: list[str] | None,
    discount: str | None,
    reward: str | None,
    minimize: bool | None,
) -> Objective:
    """A payoff on the command line replaces the file's whole objective; other options amend it."""
    if reach and discount is not None:
        raise ModelError("give one of --reach and --discount, not both")
    objective = game.objective
    if reach:
        objective = Reach(_vertex_set(game, reach))
    elif discount is not None:
        stated = objective if isinstance(objective, Discounted) else Discounted(0)
        objective = replace(stated, discount=discount)
    if objective is None:
        raise ModelError("the file states no objective; give --reach V or --discount G")
    if avoid:
        if not isinstance(objective, Reach):
            raise ModelError("--avoid goes with --reach")
        objective = replace(objective, avoid=_vertex_set(game, avoid))
    if reward is not None:
        if not isinstance(objective, Discounted):
            raise ModelError("--reward goes with --discount")
        objective = replace(objective, reward=reward)
    if minimize is False:
        owner, choice_start = game.tables.arena[:2]
        players = owner[lengths(choice_start) > 0]
        if MIN in players and MAX not in players:
            raise ModelError("this model's only player is 'min': leave out --maximize")
    return objective if minimize is None else replace(objective, minimize=minimize)


def _vertex_set(game: Game, words: list[str]) -> Array:
    names = game.tables.names
    mask = np.zeros(len(names), bool)
    for word in words:
        vertex = names.find(word)
        if vertex is None and word.isdecimal():
            vertex = names.find(int(word))
        if vertex is not None:
            mask[vertex] = True
        elif word in game.labels:
            mask |= np.asarray(game.labels[word])
        else:
            hint = suggestion(word, game.labels) or suggestion(word, game.vertices)
            known = f"labels are {listing(game.labels)}" if game.labels else None
            known = known or f"vertices are {listing(game.vertices)}"
            raise ModelError(f"there is no vertex or label {word!r}{hint or f'; the {known}'}")
    return mask


def _as_object(solution: Solution) -> dict[str, Any]:
    names = [str(name) for name in solution.game.vertices]
    columns = {"values": solution.values, "lower": solution.lower, "upper": solution.upper}
    return {
        "value": None if solution.game.start is None else solution.value,
        **{
            key: dict(zip(names, np.asarray(column).tolist(), strict=True))
            for key, column in columns.items()
        },
        "strategy": {str(vertex): move for vertex, move in solution.strategy.items()},
        "stats": asdict(solution.stats),
    }


def main() -> None:
    """Run the command line."""
    try:
        app()
    except mdplp.MdplpError as error:
        print(f"mdplp: {plain(error)}", file=sys.stderr)
        sys.exit(1 if isinstance(error, NotConverged) else 2)
