"""mdplp against Storm's default engine, which is sound at 1e-6, on the corpus's large MDPs."""

import json
from fractions import Fraction
from functools import partial

import numpy as np
from timing import Report, side_by_side

import mdplp


def objective_of(game, case):
    avoid = game.labels[case["avoid"]] if "avoid" in case else ()
    return mdplp.Reach(game.labels[case["target"]], avoid, minimize=case["minimize"])


def run(options):
    import stormpy

    stormpy.developer.set_log_level(stormpy.developer.LogLevel.ERR)
    folder = options.corpus / "mdp"
    report = Report("Storm", "case", "states", "Storm (s)", "mdplp (s)")
    for case in json.loads((folder / "index.json").read_text()):
        if case["objective"] != "Reach" or case["states"] < 200_000:
            continue
        path, formula = folder / case["file"], stormpy.parse_property(case["storm_property"])
        storm = (
            partial(stormpy.build_model_from_umb, str(path)),
            partial(stormpy.model_checking, property=formula),
        )
        ours = (
            partial(mdplp.read, path),
            lambda game, case=case: mdplp.solve(game, objective_of(game, case)),
        )
        (theirs, result), (seconds, solution) = side_by_side([storm, ours], options.repeats)
        start = solution.game.start
        assert solution.lower[start] <= Fraction(case["value"]) <= solution.upper[start]
        np.testing.assert_allclose(result.get_value_vector(), solution.values, rtol=3e-6)
        report.row(theirs / seconds, case["name"], f"{case['states']:,}", theirs, seconds)
    report.close()
