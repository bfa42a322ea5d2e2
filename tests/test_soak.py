"""A slice of the soak, and that the soak can tell a broken promise."""

import math

import pytest
import soak
from soak_cases import FAMILIES

import mdplp
from mdplp.mappings import Strategy


def test_a_slice_of_the_soak():
    outcomes = [soak.play(seed) for seed in range(400)]
    assert [(outcome.seed, outcome.failure) for outcome in outcomes if outcome.failure] == []
    solved = [outcome.kind for outcome in outcomes if outcome.verdict.startswith("solved")]
    assert set(solved) == set(FAMILIES)
    assert len(solved) > 300


def with_a_high_lower_bound(solution):
    solution.lower = {v: math.nextafter(x, math.inf) for v, x in solution.upper.items()}


def with_first_moves(solution):
    if isinstance(solution.strategy, Strategy):
        solution.strategy = Strategy(solution.strategy.tables, 0 * solution.strategy.offsets)


def with_wide_bounds(solution):
    solution.upper = {v: x + abs(x) / 10 for v, x in solution.upper.items()}


def unfinished(solution):
    raise mdplp.NotConverged("the time limit ended", solution.lower, solution.upper)


@pytest.mark.parametrize(
    "spoil", [with_a_high_lower_bound, with_first_moves, with_wide_bounds, unfinished]
)
def test_the_soak_reports_a_spoilt_answer(spoil, monkeypatch, capsys):
    def solve(*arguments, honest=mdplp.solve, **options):
        solution = honest(*arguments, **options)
        spoil(solution)
        return solution

    monkeypatch.setattr(mdplp, "solve", solve)
    assert soak.main(["--games", "15"]) == 1
    assert "Replay: python tests/soak.py --games 1 --seed" in capsys.readouterr().out
