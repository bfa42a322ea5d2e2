"""Ten-state models from arrays to answer, 10,000 times, against pymdptoolbox's policy iteration."""

from functools import partial

import numpy as np
from timing import Report, side_by_side

import mdplp

SOLVES = 10_000


def by_toolbox(P, R):
    from mdptoolbox.mdp import PolicyIteration

    method = PolicyIteration(P, R, 0.9)
    method.run()
    return method.V


def by_mdplp(P, R):
    game = mdplp.from_arrays(P, R, layout="action,state,next")
    return mdplp.solve(game, mdplp.Discounted(0.9)).values


def over_and_over(solve, arrays):
    for _ in range(SOLVES):
        values = solve(*arrays)
    return np.asarray(values)


def run(options):
    from mdptoolbox.example import forest

    rng = np.random.default_rng(0)
    dense, rewards = rng.dirichlet(np.ones(10), (3, 10)), rng.random((10, 3))
    sparse = dense * (dense >= np.sort(dense)[..., -3:-2])
    models = {
        "forest": forest(10),
        "random, 3 successors": (sparse / sparse.sum(axis=2, keepdims=True), rewards),
        "random, 10 successors": (dense, rewards),
    }
    report = Report("Ten states, 10,000 times", "model", "pymdptoolbox (s)", "mdplp (s)")
    for name, arrays in models.items():
        load = partial(tuple, arrays)
        contestants = [(load, partial(over_and_over, solve)) for solve in (by_toolbox, by_mdplp)]
        (theirs, their_values), (ours, values) = side_by_side(contestants, min(options.repeats, 3))
        np.testing.assert_allclose(their_values, values, rtol=1e-9)
        report.row(theirs / ours, name, theirs, ours)
    report.close()
