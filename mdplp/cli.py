"""The `mdplp` command.

Bad input exits with 2, and an unfinished solve or a false certificate with 1.
"""

from __future__ import annotations

import json
import math
import sys
from collections.abc import Mapping
from dataclasses import asdict
from pathlib import Path
from typing import Annotated, Any

import numpy as np
import typer

import mdplp
from mdplp.cli_objectives import objective_of
from mdplp.errors import InvalidCertificate, ModelError, NotConverged
from mdplp.model.game import Game
from mdplp.model.objectives import Objective
from mdplp.solution import Solution
from mdplp.solvers.methods import METHODS
from mdplp.text import number, plain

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


File = Annotated[Path, typer.Argument(help="The model's file.", metavar="FILE")]
ReachOption = Annotated[list[str] | None, _option("Reach this vertex or label; repeatable.", "V")]
Avoid = Annotated[list[str] | None, _option("Lose at this vertex or label; repeatable.", "V")]
Discount = Annotated[str | None, _option("Sum the rewards with this discount, such as 0.9.", "G")]
Mean = Annotated[bool, _option("Average the rewards in the long run.", None, "--mean-payoff")]
Total = Annotated[bool, _option("Sum the rewards.", None, "--total-reward")]
Until = Annotated[list[str] | None, _option("End the total at this vertex or label.", "V")]
ToReach = Annotated[list[str] | None, _option("Sum the rewards up to here, or pay infinity.", "V")]
Horizon = Annotated[int | None, _option("End the play after this many moves.", "K")]
RewardName = Annotated[str | None, _option("The reward structure to play for.", "NAME")]
Minimize = Annotated[
    bool | None, _option("What player 1 does with the payoff.", None, "--minimize/--maximize")
]
Maximizers = Annotated[str | None, _option("The players who form player 1, such as 0,2.", "LIST")]
Normalize = Annotated[bool, _option("Rescale probabilities to sum to 1.", None, "--normalize")]


@app.command()
def solve(
    context: typer.Context,
    file: File,
    reach: ReachOption = None,
    avoid: Avoid = None,
    discount: Discount = None,
    mean_payoff: Mean = False,
    total_reward: Total = False,
    until: Until = None,
    reward_to_reach: ToReach = None,
    horizon: Horizon = None,
    reward: RewardName = None,
    minimize: Minimize = None,
    maximizers: Maximizers = None,
    normalize: Normalize = False,
    method: Annotated[str, _option(f"One of {', '.join(METHODS)}.", "NAME")] = "auto",
    inner: Annotated[
        str | None, _option("The best reply in hoffman-karp: lp or policy-iteration.", "NAME")
    ] = None,
    exact: Annotated[bool, _option("Answer in fractions.", None, "--exact")] = False,
    tolerance: Annotated[float, _option("The relative error allowed; 1e-6.", "E")] = 1e-6,
    time_limit: Annotated[float | None, _option("Give up after this time.", "SECONDS")] = None,
    certificate: Annotated[Path | None, _option("Save a certificate here.", "FILE")] = None,
    as_json: Annotated[bool, _option("Print every vertex, as JSON.", None, "--json")] = False,
) -> None:
    """Print values, proved error bounds and both players' moves.

    Options override the objective that the file states.
    """
    if (
        certificate is not None
        and certificate.exists()
        and file.exists()
        and certificate.samefile(file)
    ):
        raise ModelError("the certificate would overwrite the model")
    solution = mdplp.solve(
        *_problem(file, context.params),
        method=method,
        inner=inner,
        exact=exact,
        tolerance=tolerance,
        time_limit=time_limit,
    )
    print(json.dumps(_as_object(solution)) if as_json else solution)
    if certificate is not None:
        solution.certificate.save(certificate)


@app.command()
def verify(
    context: typer.Context,
    file: File,
    certificate: Annotated[Path, typer.Argument(help="What solve saved.", metavar="CERTIFICATE")],
    reach: ReachOption = None,
    avoid: Avoid = None,
    discount: Discount = None,
    mean_payoff: Mean = False,
    total_reward: Total = False,
    until: Until = None,
    reward_to_reach: ToReach = None,
    horizon: Horizon = None,
    reward: RewardName = None,
    minimize: Minimize = None,
    maximizers: Maximizers = None,
    normalize: Normalize = False,
) -> None:
    """Check a certificate against the model and the objective, in exact arithmetic."""
    game, objective = _problem(file, context.params)
    document = mdplp.Certificate.load(certificate)
    mdplp.verify(game, objective, document)
    print("the certificate is valid")
    if game.start is not None:
        start = game.tables.names.position(game.start)
        lower, upper = (side[0].values[start] for side in (document.lower, document.upper))
        print(f"the value at the start, {plain(game.start)}, is in [{lower}, {upper}]")


def _problem(file: Path, options: dict[str, Any]) -> tuple[Game, Objective]:
    maximizers = _players(options["maximizers"])
    game = mdplp.read(file, maximizers=maximizers, normalize=options["normalize"])
    return game, objective_of(game, options)


def _players(text: str | None) -> list[int | str] | None:
    if text is None:
        return None
    return [int(word) if word.isdecimal() else word for word in text.replace(",", " ").split()]


def _as_object(solution: Solution) -> dict[str, Any]:
    names = [str(name) for name in solution.game.vertices]
    columns = {"values": solution.values, "lower": solution.lower, "upper": solution.upper}
    strategy = solution.strategy
    return {
        "value": None if solution.game.start is None else _json_number(solution.value),
        **{
            key: dict(zip(names, map(_json_number, np.asarray(column).tolist()), strict=True))
            for key, column in columns.items()
        },
        "strategy": _moves(strategy)
        if isinstance(strategy, Mapping)
        else list(map(_moves, strategy)),
        "stats": asdict(solution.stats),
    }


def _moves(strategy: Mapping[Any, Any]) -> dict[str, Any]:
    return {
        str(vertex): move if isinstance(move, str | int) else str(move)
        for vertex, move in strategy.items()
    }


def _json_number(value: Any) -> float | str:
    """JSON has neither fractions nor infinity."""
    return value if isinstance(value, float) and math.isfinite(value) else number(value)


def main() -> None:
    """Run the command line."""
    try:
        app()
    except mdplp.MdplpError as error:
        print(f"mdplp: {plain(error)}", file=sys.stderr)
        sys.exit(1 if isinstance(error, NotConverged | InvalidCertificate) else 2)
