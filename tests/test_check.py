"""The check must refuse every false claim, however it came about."""

from fractions import Fraction

import numpy as np
import pytest
from brute_force import secured, to_graph
from toys import objective_of, random_case, trap_toy

import mdplp
from mdplp import kernels
from mdplp.model.arena import NONE, lengths
from mdplp.model.question import question_of
from mdplp.solvers.check import Bound, holds
from mdplp.solvers.payoffs import equations_of, with_gains
from mdplp.solvers.proof import Prover
from mdplp.solvers.sweeps import LOWER, UPPER
from mdplp.solvers.watch import Watch


@pytest.fixture(autouse=True)
def _workload(both_paths):
    with kernels.workload(0):
        yield


@pytest.mark.parametrize("kind", ["reach", "discounted"])
def test_whatever_passes_is_secured_by_its_strategy(kind):
    passed = refused = 0
    for seed in range(60):
        toy, goal = random_case(seed, kind)
        rng = np.random.default_rng(seed)
        game, objective = mdplp.from_networkx(to_graph(toy)), objective_of(goal)
        equations = with_gains(equations_of(question_of(game, objective)))
        proved = Prover(equations, 1e-6, Watch()).prove()
        first, counts = equations.system.choice_start[:-1], lengths(equations.system.choice_start)
        for _ in range(12):
            side, size = rng.choice([LOWER, UPPER]), len(counts)
            values = [proved.lower.values, proved.values, proved.upper.values][
                rng.integers(3)
            ].copy()
            values *= 1 + rng.choice([0, 0, 1e-16, -1e-16, 1e-9, -1e-9]) * ~equations.given
            other = first + rng.integers(np.maximum(counts, 1))
            strategy = np.where(rng.random(size) < 0.2, other, proved.strategy).astype(np.uint32)
            if not holds(equations, Bound(side, values, strategy, rng.permutation(size))):
                refused += 1
                continue
            passed += 1
            moves = {
                name: game.tables.moves(v)[0 if strategy[v] == NONE else strategy[v] - first[v]]
                for v, name in enumerate(game.vertices)
                if toy[name].moves
            }
            side *= equations.sign
            truth = secured(toy, goal, goal.maximiser if side == LOWER else goal.minimiser, moves)
            for name, value in zip(game.vertices, equations.sign * values, strict=False):
                assert side * (Fraction(value) - truth[name]) >= 0
    assert min(passed, refused) > 60


def test_a_loop_that_ties_with_the_exit_proves_no_lower_bound():
    toy, goal, _ = trap_toy("switching-on-ties")
    game = mdplp.from_networkx(to_graph(toy))
    equations = equations_of(question_of(game, objective_of(goal)))
    values = np.array([{"T": 1, "Z": 0, "e": 0.6}.get(v, 0.5) for v in game.vertices])
    a = game.vertices.index("a")
    for move, expected in [("e", True), ("b", False)]:
        strategy = equations.first_choices()
        strategy[a] += game.tables.moves(a).index(move)
        ranks = [np.random.default_rng(seed).permutation(5) for seed in range(40)]
        assert any(holds(equations, Bound(LOWER, values, strategy, r)) for r in ranks) == expected
