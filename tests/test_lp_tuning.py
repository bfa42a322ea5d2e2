"""Each way of handing a large program to HiGHS solves that program, with no repairs."""

import numpy as np
import pytest
from pytest import approx
from scipy import sparse

import mdplp
from mdplp import Discounted, Reach, RewardToReach, gallery
from mdplp.solvers import lp_methods, lp_tuning

STATES = 400
TUNINGS = "INTERIOR", "FROM_STRATEGY", "ALONG_A_CHAIN", "SPARSE", "GENERAL"


def chain(back_to_start=False):
    """Each of two actions steps up, or else down or back to the start."""
    state, action = np.divmod(np.arange(2 * STATES), 2)
    up, down = np.minimum(state + 1, STATES - 1), np.maximum(state - 1, 0) * (not back_to_start)
    chance = 0.4 + 0.2 * action
    entries = np.concatenate([chance, 1 - chance])
    P = sparse.csr_array((entries, (np.tile(np.arange(2 * STATES), 2), np.concatenate([up, down]))))
    return mdplp.from_state_action_pairs(P, 2 + np.sin(state / 9) - 0.2 * action, state)


@pytest.fixture
def attempts(monkeypatch):
    """The options of each call of HiGHS."""
    calls, optimise = [], lp_methods.optimise

    def noting(program, lp_solver, watch, options, basic):
        calls.append(options)
        return optimise(program, lp_solver, watch, options, basic)

    monkeypatch.setattr(lp_methods, "optimise", noting)
    return calls


@pytest.mark.parametrize(
    ("model", "tuning"),
    [
        (lambda: gallery.random_mdp(STATES, 3, 4), "INTERIOR"),
        (lambda: gallery.random_mdp(STATES, 3, 2), "FROM_STRATEGY"),
        (lambda: gallery.random_mdp(STATES, 3, 4, discount=0.9999), "FROM_STRATEGY"),
        (lambda: gallery.warehouse(STATES, 8), "FROM_STRATEGY"),
        (chain, "ALONG_A_CHAIN"),
        (lambda: chain(back_to_start=True), "SPARSE"),
        (lambda: gallery.slippery_grid(20), "GENERAL"),
    ],
)
def test_the_shape_decides(model, tuning, attempts):
    game = model()
    mdplp.solve(game, game.objective or Discounted(0.9), method="lp")
    [options] = attempts
    assert options is getattr(lp_tuning, tuning).options


@pytest.mark.parametrize("tuning", TUNINGS)
@pytest.mark.parametrize("method", ["lp", "dual-lp"])
@pytest.mark.parametrize(
    "objective",
    [
        Discounted(0.95),
        Discounted(0.95, minimize=True),
        Reach(range(5), avoid=range(5, 40)),
        RewardToReach(range(20), minimize=True),
    ],
    ids=["most", "least", "reach", "to-reach"],
)
def test_every_tuning_gives_values_and_flows(tuning, method, objective, attempts, monkeypatch):
    monkeypatch.setattr(lp_methods, "tuning_for", lambda _: getattr(lp_tuning, tuning))
    game = gallery.random_mdp(STATES)
    solution = mdplp.solve(game, objective, method=method)
    assert len(attempts) == 1
    assert solution.stats.raw_error < 1e-7
    assert solution.stats.repaired_moves == 0
    rows, columns = solution.stats.lp_size
    assert (rows > columns) == (method == "lp")
    if not isinstance(objective, Reach):
        # Strong duality: the flows earn the sum of the values.
        flows = np.array([list(moves.values()) for moves in solution.flows.values()])
        earned = flows.ravel() @ game.tables.rewards["reward"].choice.floats
        assert earned == approx(np.asarray(mdplp.solve(game, objective).values).sum())


def test_a_tuning_that_fails_is_not_the_end(attempts, monkeypatch):
    failing = lp_tuning.Tuning(False, False, {"simplex_iteration_limit": 1})
    monkeypatch.setattr(lp_methods, "tuning_for", lambda _: failing)
    monkeypatch.setattr(lp_methods, "GENERAL", failing._replace(over_flows=True))
    assert mdplp.solve(gallery.slippery_grid(20), method="lp").stats.raw_error < 1e-5
    assert attempts == [failing.options, failing.options, {}]


def test_hoffman_karp_starts_each_reply_from_the_last(monkeypatch):
    game = gallery.random_game(STATES, discount=0.99)
    warm = mdplp.solve(game, method="hoffman-karp", inner="lp")
    monkeypatch.setattr(lp_methods, "VERTICES_WORTH_TUNING", STATES + 1)
    cold = mdplp.solve(game, method="hoffman-karp", inner="lp")
    assert warm.strategy == cold.strategy
    assert warm.stats.raw_error < 1e-7
    assert 0 < 4 * warm.stats.pivots < cold.stats.pivots
