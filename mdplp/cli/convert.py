"""`mdplp convert`."""

from __future__ import annotations

import sys
import warnings
from pathlib import Path
from typing import Annotated

import typer

import mdplp
from mdplp.cli.options import Model, with_options_of
from mdplp.text import plain


@with_options_of(Model)
def convert(
    model: Model, output: Annotated[Path, typer.Argument(help="The file to write.", metavar="OUT")]
) -> None:
    """Write a model in the format that OUT's extension names, and say what that cannot hold."""
    model.check_output(output)
    game = model.game
    with warnings.catch_warnings(record=True) as lost:
        warnings.simplefilter("always", mdplp.NotWritten)
        mdplp.write(game, output)
    for warning in lost:
        print(f"mdplp: {plain(warning.message)}", file=sys.stderr)
