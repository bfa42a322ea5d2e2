"""The mean payoff: large MDPs against Storm, and large games without chance on their own."""

import tempfile
from functools import partial
from pathlib import Path

import numpy as np
from mean_payoff_models import (
    CORPUS,
    GAMES,
    MDPS,
    MINIMISED,
    random_graph,
    weighted,
)
from timing import Report, side_by_side

import mdplp

# Storm's runs are long.
MOST_REPEATS = 3


def compare(report, name, path, reward, minimize, repeats):
    import stormpy

    formula = stormpy.parse_property(f'R{{"{reward}"}}{"min" if minimize else "max"}=? [LRA]')
    storm = (
        partial(stormpy.build_model_from_umb, str(path)),
        partial(stormpy.model_checking, property=formula),
    )
    objective = mdplp.MeanPayoff(reward=reward, minimize=minimize)
    ours = partial(mdplp.read, path), partial(mdplp.solve, objective=objective)
    mdplp.solve(mdplp.read(path), objective)  # loads the kernels that this model needs
    (theirs, result), (seconds, solution) = side_by_side([storm, ours], repeats)
    np.testing.assert_allclose(result.get_value_vector(), solution.values, rtol=3e-6, atol=1e-6)
    report.row(theirs / seconds, name, f"{len(solution.values):,}", theirs, seconds)


def run(options):
    import stormpy

    stormpy.developer.set_log_level(stormpy.developer.LogLevel.ERR)
    repeats = min(options.repeats, MOST_REPEATS)
    report = Report("Storm: MeanPayoff", "case", "states", "Storm (s)", "mdplp (s)")
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "model.umb"
        for name, build in MDPS.items():
            game = build()
            mdplp.write(mdplp.Game(game.tables, start=game.start), path)
            compare(report, name, path, "reward", name in MINIMISED, repeats)
    for name, reward, minimize in CORPUS:
        compare(report, name, options.corpus / "mdp" / f"{name}.umb", reward, minimize, repeats)
    report.close()


def run_games(_):
    """No peer solves these, so the ratio is the price of exact values."""
    objective = mdplp.MeanPayoff()
    mdplp.solve(weighted(random_graph(30_000, 3)), objective)
    columns = "vertices", "distinct values", "doubles (s)", "exact (s)"
    report = Report("Mean-payoff games without chance", "case", *columns)
    for name, build in GAMES.items():
        modes = [(build, partial(mdplp.solve, objective=objective, exact=x)) for x in (False, True)]
        (seconds, rounded), (exact_seconds, exact) = side_by_side(modes, 1)
        sample = range(0, len(exact.values), 97)
        assert all(rounded.lower[v] <= exact.values[v] <= rounded.upper[v] for v in sample)
        counts = len(exact.values), len(np.unique(np.asarray(rounded.values)))
        report.row(
            exact_seconds / seconds, name, *map("{:,}".format, counts), seconds, exact_seconds
        )
    report.close()
