"""Each route of the fast path, against closed forms and against SciPy."""

import numpy as np
import pytest
from large_models import grid_pairs, matrix, random_pairs, walk_pairs
from scipy import sparse
from scipy.sparse.linalg import spsolve

import mdplp


def assert_within_tolerance(solution, floor=1e-290):
    lower, values, upper = map(np.asarray, (solution.lower, solution.values, solution.upper))
    assert ((lower <= values) & (values <= upper)).all()
    assert (upper - lower <= 2e-6 * np.maximum(np.abs(values), floor)).all()


def assert_encloses(solution, reference, error):
    assert (np.asarray(solution.lower) <= reference + error).all()
    assert (np.asarray(solution.upper) >= reference - error).all()


def chosen_rows(solution, states):
    return np.searchsorted(states, list(solution.strategy)) + list(solution.strategy.values())


SHAPES = {
    "wide": lambda: random_pairs(1500, 6, 4),
    "thin": lambda: random_pairs(3000, 2, 2),
    "dense": lambda: random_pairs(400, 2, 150),
    "grid": lambda: grid_pairs(45, [0.8, 0.1, 0.1]),
    "sure moves": lambda: random_pairs(8000, 3, 1),
    "two threads": lambda: grid_pairs(300, [0.8, 0.1, 0.1]),
}


@pytest.mark.parametrize("shift", [0, -0.8, -1], ids=["gains", "mixed", "costs"])
@pytest.mark.parametrize("two_players", [False, True])
@pytest.mark.parametrize("shape", SHAPES)
def test_discounted(shape, two_players, shift):
    P, R, states = SHAPES[shape]()
    size, discount = P.shape[1], 0.9 if shape == "two threads" else 0.995
    player = 1 + two_players * (np.random.default_rng(1).random(size) < 0.4)
    game = mdplp.from_state_action_pairs(P, R + shift, states, player=player)
    solution = mdplp.solve(game, mdplp.Discounted(discount))
    assert_within_tolerance(solution, 0.8 if shift == -0.8 else 1e-290)
    rows = chosen_rows(solution, states)
    x = spsolve((sparse.eye_array(size) - discount * P[rows]).tocsc(), R[rows] + shift)
    assert_encloses(solution, x, 1e-10)
    q = (R + shift + discount * (P @ x)).reshape(size, -1)
    residual = np.abs(np.where(player == 1, q.max(axis=1), q.min(axis=1)) - x).max()
    assert residual / (1 - discount) < 2e-6 * np.abs(x).max()


def test_discounted_values_that_span_many_orders_of_magnitude():
    size = 3000
    place = np.arange(size)
    P = matrix(np.stack([place, np.minimum(place + 1, size - 1)], 1).reshape(-1, 1), [1.0], size)
    game = mdplp.from_state_action_pairs(P, np.repeat(place == size - 1, 2), np.repeat(place, 2))
    for method in ["auto", "policy-iteration", "value-iteration"]:
        solution = mdplp.solve(game, mdplp.Discounted(0.9), method=method)
        assert np.asarray(solution.values) == pytest.approx(10 * 0.9 ** place[::-1], 1e-6, 0)
        assert all(solution.policy[state] == 1 for state in range(size - 1))


@pytest.mark.parametrize("up", [0.5, 0.48, 0.6])
def test_gamblers_ruin(up):
    size = 5000
    game = mdplp.from_state_action_pairs(*walk_pairs(size, up))
    solution = mdplp.solve(game, mdplp.Reach(size - 1, avoid=0))
    place, odds = np.arange(size), np.log((1 - up) / up)
    exact = np.expm1(odds * place) / np.expm1(odds * (size - 1)) if odds else place / (size - 1)
    assert_within_tolerance(solution)
    assert_encloses(solution, exact, 1e-11 * exact)
    assert 0 < solution.values[1] <= solution.values[size - 2] < 1


@pytest.mark.parametrize("minimize", [False, True])
@pytest.mark.parametrize(
    ("probabilities", "holes"),
    [([1 / 3] * 3, 0.2), ([1 / 3] * 3, 0.1), ([0.8, 0.1, 0.1], 0.1), ([0.7, 0.1, 0.1, 0.1], 0.003)],
)
def test_frozen_lakes_on_which_a_player_can_linger(probabilities, holes, minimize):
    side = 40
    P, _, states = grid_pairs(side, probabilities)
    avoid = np.random.default_rng(0).random(side * side) < holes
    avoid[[-3, -1 - 2 * side]], avoid[-1] = True, False
    game = mdplp.from_state_action_pairs(P, None, states)
    solution = mdplp.solve(game, mdplp.Reach(side * side - 1, avoid, minimize=minimize))
    assert_within_tolerance(solution)
    # Iterating from below stays under the upper bound, and the values solve the equations.
    values, x = np.asarray(solution.values), np.zeros(side * side)

    def backup(x):
        best = (np.min if minimize else np.max)((P @ x).reshape(-1, 4), axis=1) * ~avoid
        return np.append(best[:-1], 1)

    for _ in range(2000):
        x = backup(x)
    assert (x <= np.asarray(solution.upper) * (1 + 1e-12)).all()
    assert backup(values) == pytest.approx(values, 2e-6, 1e-290)


def test_a_long_chain_of_end_components():
    size = 20_000
    walk, _, place = walk_pairs(size, 0.6)
    to_partner = matrix(np.arange(size, 2 * size)[:, None], [1.0], 2 * size)
    back = matrix(place[:, None], [1.0], 2 * size)
    walk.resize(size, 2 * size)
    states = np.concatenate([place, place, place + size])
    game = mdplp.from_state_action_pairs(sparse.vstack([to_partner, walk, back]), None, states)
    solution = mdplp.solve(game, mdplp.Reach(size - 1, avoid=0))
    assert solution.values[1] == pytest.approx(1 / 3)
    assert solution.values[size + 2] == pytest.approx(5 / 9)
    assert all(solution.policy[state] == 1 for state in range(1, size - 1))


def test_a_sparse_ring_of_a_million_states():
    size = 1_000_000
    P = matrix(np.roll(np.arange(size), -1)[:, None], [1.0], size)
    game = mdplp.from_state_action_pairs(P, np.ones(size), np.arange(size))
    assert_encloses(mdplp.solve(game, mdplp.Discounted(0.5)), np.full(size, 2.0), 0)


@pytest.mark.parametrize("seed", range(42))
def test_games_too_large_for_brute_force_have_valid_certificates(seed):
    rng = np.random.default_rng(seed)
    size, reach = 300, rng.choice([2, 5, 300])
    states = np.repeat(np.arange(size), 2)
    successors = (states[:, None] + rng.integers(-reach, reach + 1, (2 * size, 3))) % (size + 1)
    sure = rng.random(2 * size) < 0.4
    successors[sure] = successors[sure, :1]
    successors[rng.random(2 * size) < 0.03, 0] = size
    R = rng.integers(1, 4, 2 * size) * (rng.random(2 * size) < rng.choice([0.05, 1]))
    if seed % 7 > 4:
        R = np.where((successors == size).any(axis=1), rng.integers(-3, 4, 2 * size), 0)
    player = 1 + (rng.random(size + 1) < rng.choice([0, 0.4]))
    P = matrix(successors, rng.choice([1, 2, 5], successors.shape), size + 1)
    game = mdplp.from_state_action_pairs(P, R, states, player=player, normalize=True)
    some, direction = rng.random(size + 1), {"minimize": bool(rng.random() < 0.5)}
    objective = [
        mdplp.Reach(some < 0.03, some > 0.97, **direction),
        mdplp.Discounted(0.9999999, **direction),
        mdplp.TotalReward(some < 0.05, **direction),
        mdplp.RewardToReach(np.append(some[:-1] < 0.05, True), **direction),
        mdplp.MeanPayoff(**direction),
        mdplp.TotalReward(**direction),
        mdplp.Discounted(0.9, horizon=20, **direction),
    ][seed % 7]
    solution, exact = (mdplp.solve(game, objective, exact=exact) for exact in (False, True))
    for answer in solution, exact:
        mdplp.verify(game, objective, answer.certificate)
    assert all(solution.lower[v] <= x <= solution.upper[v] for v, x in exact.values.items())
    assert np.asarray(solution.values) == pytest.approx(np.asarray(exact.values, float), 1e-6, 1e-6)


def test_only_the_stiff_component_gets_more_digits():
    """A long walk leads into a cycle that is left with probability 3e-20."""
    size = 30_000
    walk, _, states = walk_pairs(size, 0.6)
    walk.resize(size, size + 3)
    rest = [size - 1, size, size + 1, size + 2]
    cycle = sparse.csr_array(
        ([1, 1, 1e-20, 2e-20], ([0, 1, 1, 1], [size, *np.array(rest)[[0, 2, 3]]]))
    )
    P = sparse.vstack([walk[:-1], cycle])
    game = mdplp.from_state_action_pairs(P, None, np.append(states, size))
    solution = mdplp.solve(game, mdplp.Reach(size + 1, avoid=0))
    assert solution.values[1] == pytest.approx(1 / 9)
    [claim] = solution.certificate.lower
    assert [v for v, x in enumerate(claim.values) if isinstance(x, str)] == rest[:2]


@pytest.mark.parametrize("shift", [0, -0.8, -1], ids=["gains", "mixed", "costs"])
@pytest.mark.parametrize("successors", [2, 6], ids=["slowly", "quickly"])
def test_a_giant_block_that_mixes(successors, shift):
    P, R, states = random_pairs(30_000, 18 // successors, successors)
    game = mdplp.from_state_action_pairs(P, R + shift, states)
    solution, x = mdplp.solve(game, mdplp.Discounted(0.8)), np.zeros(30_000)
    for _ in range(130):
        x = (R + shift + 0.8 * (P @ x)).reshape(30_000, -1).max(axis=1)
    assert_within_tolerance(solution, 0.8 if shift == -0.8 else 1e-290)
    assert_encloses(solution, x, 1e-11)


def queue_pairs(size):
    """Five speeds of service, of which the two slowest let the queue grow."""
    length, speed = np.divmod(np.arange(5 * size), 5)
    service = 0.25 + 0.08 * speed
    chances = np.column_stack([np.full(5 * size, 0.4), service, 0.6 - service])
    P = matrix(np.clip(length[:, None] + [1, -1, 0], 0, size - 1), chances, size)
    return P, 1 + 0.01 * length + speed**2, length


def savings_pairs(size):
    now, later = np.divmod(np.arange(size * size), size)
    eaten = (1 + now) ** 0.7 * 8 - later
    P = matrix(later[eaten > 0, None], [1.0], size)
    return P, np.log(eaten[eaten > 0]), now[eaten > 0]


@pytest.mark.parametrize(
    ("pairs", "discount", "sign"),
    [(lambda: queue_pairs(50_000), 0.9999, -1), (lambda: savings_pairs(1200), 0.95, 1)],
    ids=["tiles", "climbing"],
)
def test_the_shortcuts_of_a_giant_block(pairs, discount, sign):
    P, R, states = pairs()
    game = mdplp.from_state_action_pairs(P, sign * R, states)
    solution = mdplp.solve(game, mdplp.Discounted(discount))
    assert_within_tolerance(solution, 1)
    rows = chosen_rows(solution, states)
    x = spsolve((sparse.eye_array(P.shape[1]) - discount * P[rows]).tocsc(), sign * R[rows])
    assert_encloses(solution, x, 1e-10 * np.abs(x))
    gain = sign * R + discount * (P @ x) - x[states]
    assert (gain / (1 - discount) < 2e-6 * np.abs(x[states])).all()


@pytest.mark.parametrize("objective", [mdplp.RewardToReach, mdplp.TotalReward])
@pytest.mark.parametrize("size", [20_000, 200_000])
def test_a_queue_whose_cheap_moves_drift_away_from_the_target(size, objective):
    P, R, states = queue_pairs(size)
    game = mdplp.from_state_action_pairs(P, R, states)
    solution = mdplp.solve(game, objective(0, minimize=True))
    # The cost of shortening the queue by one, from its far end down.
    service, step, steps = 0.25 + 0.08 * np.arange(5), 0.0, []
    for costs in R.reshape(-1, 5)[:0:-1]:
        steps.append(step := ((costs + 0.4 * step) / service).min())
    reference = np.cumsum([0, *steps[::-1]])
    assert_encloses(solution, reference, 1e-10 * reference)
    assert solution.stats.iterations < 300


@pytest.mark.parametrize("minimize", [False, True])
def test_the_second_bound_follows_the_first_through_many_small_components(minimize):
    count = 100_000
    state, action = np.divmod(np.arange(4 * count), 2)
    successors = np.column_stack([state ^ 1, state + 2 - state % 2, 0 * state + 2 * count + 1])
    risk = np.where(action, 2e-6, 1e-6)
    P = matrix(successors, np.column_stack([0 * risk + 0.5, 0.5 - risk, risk]), 2 * count + 2)
    game = mdplp.from_state_action_pairs(P, None, state)
    solution = mdplp.solve(game, mdplp.Reach(2 * count, minimize=minimize))
    reference = (1 - (4e-6 if minimize else 2e-6)) ** (count - np.arange(2 * count + 1) // 2)
    assert_within_tolerance(solution)
    assert_encloses(solution, np.append(reference, 0), 1e-10)
