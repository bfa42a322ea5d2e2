"""mdplp against the best of QuantEcon's methods on large discounted models."""

from functools import partial

import numpy as np
from models import DISCOUNTED, random_model
from timing import Report, ends_within, side_by_side, timed

import mdplp

METHODS = {
    "mpi": {"method": "mpi"},
    "mpi, k=5": {"method": "mpi", "k": 5},
    "mpi, k=100": {"method": "mpi", "k": 100},
    "pi": {"method": "pi"},
    "vi": {"method": "vi"},
}


def their_model(P, R, states, discount):
    from quantecon.markov import DiscreteDP

    return DiscreteDP(R, P, discount, states, np.arange(len(R)) - np.searchsorted(states, states))


def their_solve(model, method, epsilon):
    return model.solve(**METHODS[method], epsilon=epsilon, max_iter=10**7)


def fastest_method(model, epsilon):
    best, least = "mpi", timed(their_solve, model, "mpi", epsilon)[0]
    for method in list(METHODS)[1:]:
        attempt = partial(their_solve, model, method, epsilon)
        if ends_within(1.5 * least + 0.2, attempt) and (seconds := timed(attempt)[0]) < least:
            best, least = method, seconds
    return best


def run(options):
    for method in METHODS:
        their_solve(their_model(*random_model(50, 2, 2, 0.5)), method, 1e-6)
    columns = "model", "branches", "best method", "QuantEcon (s)", "mdplp (s)", "building (s)"
    report = Report("QuantEcon", *columns)
    for name, build in DISCOUNTED.items():
        P, R, states, discount = arrays = build()
        ours = (
            partial(mdplp.from_state_action_pairs, P, R, states),
            partial(mdplp.solve, objective=mdplp.Discounted(discount)),
        )
        # QuantEcon's absolute error is epsilon / 2: ask for what our relative tolerance gives.
        sizes = np.abs(ours[1](ours[0]()).values)
        error = 1e-6 * (max(1, sizes.min()) if R.min() < 0 < R.max() else sizes[sizes > 0].min())
        method = fastest_method(their_model(*arrays), 2 * error)
        peer = partial(their_model, *arrays), partial(their_solve, method=method, epsilon=2 * error)
        (theirs, result), (seconds, solution) = side_by_side([peer, ours], options.repeats)
        np.testing.assert_allclose(result.v, solution.values, rtol=1e-6, atol=2 * error)
        building = min(timed(ours[0])[0] for _ in range(3))
        report.row(theirs / seconds, name, f"{P.nnz:,}", method, theirs, seconds, building)
    report.close()
