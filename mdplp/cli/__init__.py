"""The `mdplp` command, with one module for each of its commands.

Bad input exits with 2, and an unfinished solve or a false certificate with 1.
"""

from __future__ import annotations

import sys

import typer

from mdplp.cli import compare, constrained, convert, draw, gallery, lp, solve, trace, verify
from mdplp.errors import InvalidCertificate, MdplpError, NotConverged
from mdplp.text import plain

app = typer.Typer(
    help="Solve Markov decision processes and stochastic games, with proved bounds.",
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
for command in (
    solve.solve,
    lp.lp,
    constrained.constrained,
    trace.trace,
    compare.compare,
    draw.draw,
    verify.verify,
    convert.convert,
    gallery.gallery,
):
    app.command()(command)


def main() -> None:
    """Run the command line."""
    try:
        app()
    except MdplpError as error:
        print(f"mdplp: {plain(error)}", file=sys.stderr)
        sys.exit(1 if isinstance(error, NotConverged | InvalidCertificate) else 2)
