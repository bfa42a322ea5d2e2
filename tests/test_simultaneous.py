"""Solving games with simultaneous moves."""

import json
import math
from fractions import Fraction
from pathlib import Path

import numpy as np
import pytest
from matrix_games import backward_induction, matrix_value, random_matrices, secured
from pytest import approx
from test_corpus import CORPUS, problem

import mdplp
from mdplp import Discounted, ModelError, NotConverged, Reach, TotalReward, gallery
from mdplp import from_matrix_games as game_of

METHODS = "auto", "value-iteration", "hoffman-karp"
INDEX = CORPUS / "simultaneous" / "index.json"
CASES = json.loads(INDEX.read_text()) if INDEX.exists() else []
HIDE_OR_RUN = {"hide": [[{"hide": 1}, {"home": 1}], [{"home": 1}, {"wet": 1}]]}


def certified(game, objective=None, **options):
    solution = mdplp.solve(game, objective, **options)
    mdplp.verify(game, objective, mdplp.Certificate.from_json(solution.certificate.to_json()))
    for vertex, value in solution.values.items():
        assert solution.lower[vertex] <= value <= solution.upper[vertex]
    return solution


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("discount", [0.5, 0.9, 0.99])
def test_the_big_match(method, discount):
    solution = certified(gallery.big_match(discount), method=method)
    rows, columns = solution.strategy["playing"]
    assert solution.value == approx(1 / (2 * (1 - discount)))
    assert (rows[0], *columns) == approx([1 / (2 - discount), 0.5, 0.5], abs=1e-5)


@pytest.mark.parametrize(
    "options", [*({"method": m} for m in METHODS), {"method": "hoffman-karp", "inner": "lp"}]
)
def test_two_small_games(options, both_paths):
    assert certified(gallery.van_der_wal(), **options).value == approx(8, rel=1e-14)
    value = certified(gallery.irrational_game(), **options).value
    assert value == approx((2 * math.sqrt(13) - 4) / 3, rel=1e-14)


def test_unguarded_newton_cycles_on_van_der_wals_game():
    rows = mdplp.trace(gallery.van_der_wal(), method="newton", steps=4)
    assert [row.values["s"] for row in rows] == approx([0, 12, 4, 12, 4])


def test_soccer():
    game = gallery.soccer()
    solution = certified(game)
    assert len(solution.strategy) == 760
    assert solution.value == approx(0.21848444, abs=3e-9)
    assert solution.values[(2, 3), (1, 1), "B"] == approx(-0.21848444, abs=3e-9)
    matrices = [np.reshape([*solution.q_values(s).values()], (5, 5)) for s in solution.strategy]
    assert sum(m.max(axis=0).min() - m.min(axis=1).max() > 1e-9 for m in matrices) == 56
    for method in METHODS[1:]:
        values = mdplp.solve(game, method=method).values
        assert np.asarray(values) == approx(np.asarray(solution.values), abs=1e-6)


@pytest.mark.parametrize(
    "path", sorted((Path(__file__).parents[1] / "games" / "simultaneous").glob("*.toml"))
)
def test_the_typed_games_are_the_gallerys(path):
    answer = float(path.read_text().split("# Answer: ")[1].split()[0])
    typed, built = (mdplp.solve(game) for game in (mdplp.read(path), gallery.load(path.stem)))
    assert typed.value == approx(answer, rel=1e-10)
    assert dict(typed.values) == approx(dict(built.values))


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["name"])
@pytest.mark.parametrize("method", METHODS)
def test_prisms_games(case, method):
    game, objective = problem(case | {"path": INDEX.parent / case["file"]})
    solution = (certified if method == "auto" else mdplp.solve)(game, objective, method=method)
    assert solution.value == approx(float(case["value"]), abs=2e-12)


KINDS = {
    "discounted": (Discounted, {"discount": 0.9}, {}),
    "badly scaled": (Discounted, {"discount": 0.8}, {"scaled": True}),
    "reach": (Reach, {"target": "win"}, {"leak": Fraction(1, 5)}),
    "total": (TotalReward, {}, {"leak": Fraction(1, 5)}),
}
HARD_KINDS = {
    "patient": (Discounted, {"discount": "0.999999999"}, {}),
    "stiff reach": (Reach, {"target": "win"}, {"leak": Fraction(1, 10**13)}),
    "stiff total": (TotalReward, {}, {"leak": Fraction(1, 10**11)}),
    "endless reach": (Reach, {"target": "win"}, {}),
}


@pytest.mark.parametrize(
    ("kind", "method"),
    [*((kind, method) for kind in KINDS for method in METHODS), *((k, "auto") for k in HARD_KINDS)],
)
def test_each_mixed_strategy_secures_its_bound(kind, method, both_paths):
    payoff, arguments, shape = (KINDS | HARD_KINDS)[kind]
    for seed in range(20 if method == "auto" else 6):
        matrices = random_matrices(seed, **shape)
        objective = payoff(**arguments, minimize=seed % 3 == 2)
        solution = certified(game_of(matrices), objective, method=method)
        by_side = [secured(matrices, objective, solution.strategy, side) for side in (0, 1)]
        least, most = by_side[:: -1 if objective.minimize else 1]
        paid = [cell[0] for matrix in matrices.values() for row in matrix or () for cell in row]
        floor = min(1, max(map(abs, paid))) if min(paid) < 0 < max(paid) and payoff != Reach else 0
        for state in least:
            lower, upper = solution.lower[state], solution.upper[state]
            assert lower <= least[state] <= most[state] <= upper
            assert upper - lower <= 2e-6 * max(abs(solution.values[state]), floor)


def test_horizons_against_linear_programs(both_paths):
    for seed in range(12):
        matrices, options = random_matrices(seed), {"horizon": seed % 4, "minimize": seed % 5 == 0}
        objective = [Reach("win", **options), Discounted(0.5, **options), TotalReward(**options)]
        game, objective = game_of(matrices), objective[seed % 3]
        solution = certified(game, objective)
        assert dict(solution.values) == approx(backward_induction(matrices, objective), abs=1e-9)
        assert len(solution.strategy) == objective.horizon
        for part in ("rows", "columns") if objective.horizon else ():
            plan = [getattr(step, part) for step in solution.strategy]
            assert mdplp.evaluate(game, objective, plan).value == approx(solution.value, abs=1e-9)


def test_degenerate_matrices(both_paths):
    rng = np.random.default_rng(0)
    for _ in range(40):
        matrix = rng.integers(-1, 2, rng.integers(1, 7, 2))
        matrix = matrix[rng.integers(len(matrix), size=8)]
        solution = mdplp.solve(game_of(matrix))
        rows, columns = solution.strategy["start"]
        expected = approx(matrix_value(matrix), abs=1e-12)
        assert solution.value == expected
        assert ((rows @ matrix).min(), (matrix @ columns).max()) == (expected, expected)


@pytest.mark.parametrize("horizon", [None, 1])
def test_badly_scaled_matrices(horizon, both_paths):
    objective, diagonal = TotalReward(horizon=horizon), np.array([1e-80, 1e60, 3e-75, 1, 1e-79])
    solution = certified(game_of(np.diag(diagonal)), objective)
    assert solution.value == approx(1 / (1 / diagonal).sum(), rel=1e-12, abs=0)
    cyclic = np.array([[0, 1, -2], [-1, 0, 3], [2, -3, 0]])
    assert certified(game_of(1e9 * cyclic), objective).value == approx(0, abs=1e-6)
    assert certified(game_of(1e-200 * (cyclic + 4)), objective).value == approx(4e-200, 1e-12, 0)
    with pytest.raises(NotConverged, match="doubles") as caught:
        mdplp.solve(game_of(1e15 * cyclic), objective)
    assert caught.value.lower["start"] <= 0 <= caught.value.upper["start"] < 1


def test_a_long_game_on_which_newton_overshoots():
    rng, size = np.random.default_rng(0), 400

    def cell(state):
        near = np.clip(state + rng.choice(5, 2, replace=False) - 2, 0, size - 1).tolist()
        return rng.random(), dict.fromkeys(near, 1 / len(set(near)))

    game = game_of({s: [[cell(s) for _ in range(3)] for _ in range(3)] for s in range(size)})
    assert certified(game, Discounted(0.999)).stats.iterations < 300


def test_a_value_that_no_strategy_attains():
    game = game_of(HIDE_OR_RUN)
    solution = certified(game, Reach("home"))
    assert 1 - 1e-6 < solution.value < 1 == solution.upper["hide"]
    with pytest.raises(NotConverged, match=r"need not end.*'hide'.*method='auto'") as caught:
        mdplp.solve(game, Reach("home"), method="hoffman-karp")
    assert 0.9 < caught.value.lower["hide"] < 1 == caught.value.upper["hide"]


@pytest.mark.parametrize("method", METHODS)
def test_a_tie_with_a_loop_earns_nothing(method):
    stay, win, lose = {"s": 1}, {"win": 1}, {"lose": 1}
    solution = certified(
        game_of({"s": [[stay, stay], [win, lose], [lose, win]]}), Reach("win"), method=method
    )
    assert solution.value == approx(0.5)
    assert solution.strategy["s"][0][0] < 1
    blocked = game_of({"s": [[win, stay], [stay, stay]]})
    assert certified(blocked, Reach("win"), method=method).upper["s"] == 0


def test_totals_that_need_not_end():
    stay = {"s": 1}
    endless = game_of({"s": [[(1, stay), (0, stay)], [(0, stay), (1, stay)]], "t": [[2, 1]]})
    assert dict(certified(endless, TotalReward()).values) == {"s": math.inf, "t": 1, "end": 0}
    with pytest.raises(ModelError, match="not well defined"):
        mdplp.solve(game_of({"s": [[(1, stay), (-1, stay)], [0, 0]]}), TotalReward())
    # Player 1 earns any amount by running seldom enough, but no one strategy earns infinity.
    with pytest.raises(NotConverged) as caught:
        mdplp.solve(game_of({"s": [[(0, stay), (1, stay)], [(1, stay), 0]]}), TotalReward())
    assert 1000 < caught.value.lower["s"] < caught.value.upper["s"] == math.inf


def test_the_time_limit():
    with pytest.raises(NotConverged, match="time limit") as caught:
        mdplp.solve(gallery.big_match(0.99999), method="value-iteration", time_limit=0.2)
    assert caught.value.lower["playing"] <= 50_000 <= caught.value.upper["playing"]
