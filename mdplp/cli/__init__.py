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
):
    # These refuse stray words themselves, and say how to mend them.
    app.command(context_settings={"allow_extra_args": True})(command)
app.command()(gallery.gallery)

# The library's remedies, as they are spelt on the command line.
AS_OPTIONS = {
    "pass normalize=True": "pass --normalize",
    "exact=True": "--exact",
    "game.fix(strategy) fixes": "With lp or constrained, --fix VERTEX=MOVE fixes",
    "the TotalReward objective": "--total-reward, or total_reward = true in a file",
    "minimize=True would turn that round. Leave it out, or pass minimize=False": (
        "minimizing would turn that round. Leave it out"
    ),
    "pass start=": "pass --start",
}


def main() -> None:
    """Run the command line."""
    try:
        app()
    except MdplpError as error:
        message = plain(error)
        for in_python, as_option in AS_OPTIONS.items():
            message = message.replace(in_python, as_option)
        print(f"mdplp: {message}", file=sys.stderr)
        sys.exit(1 if isinstance(error, NotConverged | InvalidCertificate) else 2)
