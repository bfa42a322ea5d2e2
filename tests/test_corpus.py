"""Real models with published answers. They are not part of the repository."""

import json
import os
from fractions import Fraction
from functools import lru_cache
from pathlib import Path

import numpy as np
import pytest

import mdplp

CORPUS = Path(os.environ.get("MDPLP_CORPUS", Path(__file__).parents[2] / "shared" / "corpus"))
CASES = [
    case | {"path": index.parent / case["file"]}
    for index in (CORPUS / "mdp" / "index.json", CORPUS / "games" / "index.json")
    if index.exists()
    for case in json.loads(index.read_text())
]

pytestmark = pytest.mark.skipif(not CASES, reason="the corpus of real models is not here")


@lru_cache(maxsize=1)
def read(path, maximizers):
    return mdplp.read(path, maximizers=maximizers)


def problem(case):
    game = read(case["path"], tuple(case["maximizers"]) if "maximizers" in case else None)
    target, options = game.labels[case["target"]], {"minimize": case.get("minimize", False)}
    if case["objective"] != "Reach":
        return game, getattr(mdplp, case["objective"])(target, reward=case["reward"], **options)
    return game, mdplp.Reach(
        target, game.labels[case["avoid"]] if "avoid" in case else (), **options
    )


def assert_encloses(bounds, game, case):
    # References that were found by iteration are printed as doubles.
    slack = Fraction(1, 10**12) if "." in case["value"] else 0
    reference = Fraction(case["value"])
    assert bounds.lower[game.start] <= reference * (1 + slack)
    assert bounds.upper[game.start] >= reference * (1 - slack)


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["name"])
def test_auto(case):
    game, objective = problem(case)
    solution = mdplp.solve(game, objective)
    assert_encloses(solution, game, case)
    lower, values, upper = map(np.asarray, (solution.lower, solution.values, solution.upper))
    assert (upper <= lower + 2e-6 * np.maximum(values, 1e-290)).all()
    if case["states"] < 40_000:
        mdplp.verify(game, objective, solution.certificate)


@pytest.mark.parametrize(
    "case",
    [case for case in CASES if "." not in case["value"] and case["states"] < 50_000],
    ids=lambda case: case["name"],
)
def test_exact(case):
    game, objective = problem(case)
    solution = mdplp.solve(game, objective, exact=True)
    assert solution.value == Fraction(case["value"])
    mdplp.verify(game, objective, solution.certificate)


@pytest.mark.parametrize(
    "case",
    [case for case in CASES if case["states"] < 10_000 and not case["name"].startswith("h")],
    ids=lambda case: case["name"],
)
def test_named_methods(case):
    game, objective = problem(case)
    runs = [{"method": "hoffman-karp"}, {"method": "hoffman-karp", "inner": "lp"}]
    runs.append({"method": "value-iteration"})
    if "maximizers" not in case:
        others = "lp", "dual-lp", "policy-iteration", "modified-policy-iteration"
        runs += [{"method": method} for method in others]
    for options in runs:
        solution = mdplp.solve(game, objective, **options)
        assert_encloses(solution, game, case)
        assert solution.stats.raw_error < 1e-5 * max(
            1, *filter(np.isfinite, solution.values.values())
        )
