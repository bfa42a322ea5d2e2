"""mdplp against Storm on the corpus's MDPs: its default, sound at 1e-6, and its exact mode."""

from fractions import Fraction
from functools import partial

import numpy as np
from corpus import cases_in, solve_case
from timing import Report, side_by_side

import mdplp

EXACT_MODELS = "consensus-2-2", "consensus-4-4", "csma-3-2", "wlan-2"


def compare(options, title, is_wanted, exact=False):
    import stormpy

    stormpy.developer.set_log_level(stormpy.developer.LogLevel.ERR)
    reading = stormpy.io.UmbImportOptions()
    if exact:
        reading.value_type = stormpy.io.UmbImportValueType.RATIONAL
    folder = options.corpus / "mdp"
    report = Report(title, "case", "states", "Storm (s)", "mdplp (s)")
    for case in filter(is_wanted, cases_in(folder)):
        path, formula = folder / case["file"], stormpy.parse_property(case["storm_property"])
        storm = (
            partial(stormpy.build_model_from_umb, str(path), options=reading),
            partial(stormpy.model_checking, property=formula),
        )
        ours = partial(mdplp.read, path), partial(solve_case, case, exact)
        (theirs, result), (seconds, solution) = side_by_side([storm, ours], options.repeats)
        start = solution.game.start
        assert solution.lower[start] <= Fraction(case["value"]) <= solution.upper[start]
        if exact:
            assert Fraction(str(result.get_value(start))) == solution.value
        else:
            np.testing.assert_allclose(result.get_value_vector(), solution.values, rtol=3e-6)
        report.row(theirs / seconds, case["name"], f"{case['states']:,}", theirs, seconds)
    report.close()


def run(options):
    compare(options, "Storm", lambda case: case["states"] >= 200_000)


def run_exact(options):
    compare(options, "Storm: exact", lambda case: case["name"].startswith(EXACT_MODELS), exact=True)
