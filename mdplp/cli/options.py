"""The options that several commands share: those that name a model and an objective."""

from __future__ import annotations

import inspect
import os
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any

import typer

import mdplp
from mdplp.cli.objectives import objective_of
from mdplp.errors import ModelError
from mdplp.lazy import cached_property
from mdplp.model.game import Game
from mdplp.model.objectives import PAYOFFS, Objective
from mdplp.storage import naming


def option(help: str, metavar: str | None = None, *flags: str) -> Any:
    """An option whose help does not repeat its default."""
    return typer.Option(*flags, help=help, metavar=metavar, show_default=False)


Exact = Annotated[bool, option("Answer in fractions.", None, "--exact")]
Latex = Annotated[bool, option("Print LaTeX, for amsmath.", None, "--latex")]
TableFile = Annotated[Path | None, option("Write a .csv or .tex file.", "FILE", "--output", "-o")]
Tolerance = Annotated[float, option("The relative error allowed; 1e-6.", "E")]


@dataclass(frozen=True)
class Model:
    """The model that a command names."""

    file: Annotated[str, typer.Argument(help="The model's file, or gallery:NAME.", metavar="FILE")]
    maximizers: Annotated[
        str | None, option("The players who form player 1, such as 0,2.", "LIST")
    ] = None
    normalize: Annotated[
        bool, option("Rescale probabilities to sum to 1.", None, "--normalize")
    ] = False
    constants: Annotated[
        str | None, option("Constants of a PRISM or JANI model, such as N=3,p=0.5.", "LIST")
    ] = None

    @cached_property
    def game(self) -> Game:
        """The model, read."""
        if self.file.startswith("gallery:"):
            if self.maximizers is not None:
                raise ModelError("the gallery's models name their players: leave out --maximizers")
            if self.constants is not None:
                raise ModelError(
                    "--constants is for PRISM and JANI models; set a gallery model's parameters "
                    "as in gallery:pig:goal=20"
                )
            return mdplp.gallery.load(self.file.removeprefix("gallery:"))
        return mdplp.read(
            self.file,
            maximizers=_players(self.maximizers),
            normalize=self.normalize,
            constants=self.constants,
        )

    def check_output(self, output: Path | None) -> None:
        """Before any work, refuse an output file that is the model or has no folder."""
        if output is None:
            return
        with naming(output):
            output.absolute().parent.stat()
        if os.path.exists(output) and os.path.exists(self.file) and output.samefile(self.file):
            raise ModelError(f"writing {output} would overwrite the model; choose another name")


@dataclass(frozen=True)
class Problem(Model):
    """The model and the objective that a command names."""

    reach: Annotated[list[str] | None, option("Reach this vertex or label; repeatable.", "V")] = (
        None
    )
    avoid: Annotated[list[str] | None, option("Lose at this vertex or label.", "V")] = None
    discount: Annotated[str | None, option("Sum the rewards with this discount.", "G")] = None
    mean_payoff: Annotated[bool, option("Average the rewards.", None, "--mean-payoff")] = False
    total_reward: Annotated[bool, option("Sum the rewards.", None, "--total-reward")] = False
    until: Annotated[list[str] | None, option("End the total at this vertex or label.", "V")] = None
    reward_to_reach: Annotated[
        list[str] | None, option("Sum the rewards up to here, or pay infinity.", "V")
    ] = None
    parity: Annotated[bool, option("Play for an even top priority.", None, "--parity")] = False
    horizon: Annotated[int | None, option("End the play after this many moves.", "K")] = None
    reward: Annotated[str | None, option("The reward structure to play for.", "NAME")] = None
    minimize: Annotated[
        bool | None, option("What player 1 does with the payoff.", None, "--minimize/--maximize")
    ] = None

    @property
    def has_objective(self) -> bool:
        """Whether the file or the options name a payoff."""
        return self.game.objective is not None or any(getattr(self, name) for name in PAYOFFS)

    @cached_property
    def objective(self) -> Objective:
        """The file's objective, as the options amend or replace it."""
        return objective_of(self.game, vars(self))


def with_options_of(shared: type[Model]) -> Callable[[Callable[..., None]], Callable[..., None]]:
    """Give a command the fields of this class as options, and an instance as first argument."""

    def decorate(command: Callable[..., None]) -> Callable[..., None]:
        common = inspect.signature(shared, eval_str=True).parameters
        hints = {
            name: hint
            for kind in shared.__mro__[:-1]
            for name, hint in inspect.get_annotations(kind, eval_str=True).items()
        }
        own = list(inspect.signature(command, eval_str=True).parameters.values())[1:]

        def run(context: typer.Context, **arguments: Any) -> None:
            _refuse_stray(context.args)
            command(shared(**{name: arguments.pop(name) for name in common}), **arguments)

        parameters = [p.replace(annotation=hints[name]) for name, p in common.items()] + own
        parameters.append(inspect.signature(run, eval_str=True).parameters["context"])
        signature = inspect.Signature([p.replace(kind=p.KEYWORD_ONLY) for p in parameters])
        run.__name__, run.__doc__ = command.__name__, command.__doc__
        run.__annotations__ = {p.name: p.annotation for p in parameters}
        run.__signature__ = signature  # type: ignore[attr-defined]
        return run

    return decorate


def _refuse_stray(words: list[str]) -> None:
    if words:
        raise ModelError(
            f"{words[0]!r} belongs to no option. Each value follows an option of its own, as in "
            "--reach a --reach b or --output FILE, and a name with spaces needs quotes"
        )


def _players(text: str | None) -> list[int | str] | None:
    if text is None:
        return None
    return [int(word) if word.isdecimal() else word for word in text.replace(",", " ").split()]
