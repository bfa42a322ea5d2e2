"""`mdplp compare`."""

from __future__ import annotations

import io
from pathlib import Path
from typing import Annotated

import mdplp
from mdplp.cli.options import Latex, Problem, TableFile, Tolerance, option, with_options_of
from mdplp.errors import ModelError
from mdplp.io.extras import require
from mdplp.storage import write_file
from mdplp.views.comparison import Comparison

PICTURES = ".svg", ".png", ".pdf"


@with_options_of(Problem)
def compare(
    problem: Problem,
    method: Annotated[list[str] | None, option("Only this method; repeatable.", "NAME")] = None,
    tolerance: Tolerance = 1e-6,
    time_limit: Annotated[float, option("The time for each method; 10.", "SECONDS")] = 10,
    latex: Latex = False,
    output: TableFile = None,
    plot: Annotated[Path | None, option("Plot the errors as .svg, .png or .pdf.", "FILE")] = None,
) -> None:
    """Solve by every method that applies, and print time, work and true error."""
    problem.check_output(output)
    problem.check_output(plot)
    if plot is not None:
        require("matplotlib", "plotting", extra="plot")
        if plot.suffix.casefold() not in PICTURES:
            raise ModelError(f"{plot}: the extension must be one of {', '.join(PICTURES)}")
    limits = {"tolerance": tolerance, "time_limit": time_limit}
    result = mdplp.compare(problem.game, problem.objective, methods=method or None, **limits)
    print(result.to_latex() if latex else result)
    if output is not None:
        result.write(output)
    if plot is not None:
        _save_plot(result, plot)


def _save_plot(result: Comparison, path: Path) -> None:
    from matplotlib.figure import Figure

    figure, picture = Figure(layout="constrained"), io.BytesIO()
    result.plot(figure.add_subplot())
    figure.savefig(picture, format=path.suffix[1:].casefold(), dpi=200)
    write_file(path, picture.getvalue())
