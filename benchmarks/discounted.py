"""mdplp against the best method of QuantEcon and mdpsolver, from arrays to answer."""

from functools import partial
from itertools import pairwise

import numpy as np
from models import DISCOUNTED, random_model
from timing import Report, in_child, side_by_side, timed

import mdplp

QUANTECON = {
    "mpi": {"method": "mpi"},
    "pi": {"method": "pi"},
    "mpi, k=5": {"method": "mpi", "k": 5},
    "mpi, k=100": {"method": "mpi", "k": 100},
    "vi": {"method": "vi"},
}
MDPSOLVER = {"mpi": {}, "mpi, gs": {"update": "gs"}, "pi": {"algorithm": "pi"}}


def by_mdplp(arrays):
    P, R, states, discount = arrays
    game = mdplp.from_state_action_pairs(P, R, states)
    return np.asarray(mdplp.solve(game, mdplp.Discounted(discount)).values)


def by_quantecon(settings, epsilon, arrays):
    from quantecon.markov import DiscreteDP

    P, R, states, actions, discount = arrays
    model = DiscreteDP(R, P, discount, states, actions)
    return model.solve(**settings, epsilon=epsilon, max_iter=10**7).v


def by_mdpsolver(settings, epsilon, lists):
    import mdpsolver

    model = mdpsolver.model()
    model.mdp(**lists)
    model.solve(tolerance=epsilon, **settings)
    return model.getValueVector()


def with_actions(P, R, states, discount):
    return P, R, states, np.arange(len(R)) - np.searchsorted(states, states), discount


def as_lists(P, R, states, discount):
    """What mdpsolver takes in place of arrays. Making these is not timed."""

    def split(items, offsets):
        return [items[first:last] for first, last in pairwise(offsets.tolist())]

    by_state = partial(split, offsets=np.searchsorted(states, np.arange(P.shape[1] + 1)))
    return {
        "discount": discount,
        "rewards": by_state(R.tolist()),
        "tranMatProbs": by_state(split(P.data.tolist(), P.indptr)),
        "tranMatColumns": by_state(split(P.indices.tolist(), P.indptr)),
    }


def fastest(peers, limit):
    """The name of the quickest peer. Each is stopped once it cannot be that."""
    times = {}
    while not times:
        for name, (data, solve) in peers.items():
            seconds = in_child(lambda data=data, solve=solve: timed(solve, data)[0], limit)
            if seconds is not None:
                times[name], limit = seconds, min(limit, 1.2 * seconds + 0.05)
        limit *= 3
    return min(times, key=times.get)


def allowed_error(values, R):
    """The absolute error that mdplp's tolerance allows at the smallest value."""
    sizes = np.abs(values)
    return 1e-6 * (max(1, sizes.min()) if R.min() < 0 < R.max() else sizes[sizes > 0].min())


def measure(arrays, repeats):
    seconds, values = timed(by_mdplp, arrays)
    epsilon = 2 * allowed_error(values, arrays[1])  # the peers' error is half their epsilon
    pairs, lists = with_actions(*arrays), as_lists(*arrays)
    peers = {
        f"{library} {name}": (data, partial(solve, settings, epsilon))
        for library, methods, data, solve in [
            ("QuantEcon", QUANTECON, pairs, by_quantecon),
            ("mdpsolver", MDPSOLVER, lists, by_mdpsolver),
        ]
        for name, settings in methods.items()
    }
    name = fastest(peers, 10 * seconds)
    data, solve = peers[name]
    contestants = [(lambda: data, solve), (lambda: arrays, by_mdplp)]
    (theirs, their_values), (ours, values) = side_by_side(contestants, repeats)
    np.testing.assert_allclose(their_values, values, rtol=1e-6, atol=epsilon)
    return name, theirs, ours


def run(options):
    small = with_actions(*random_model(50, 2, 2, 0.5))
    for settings in QUANTECON.values():
        by_quantecon(settings, 1e-6, small)
    columns = "model", "discount", "branches", "best peer", "peer (s)", "mdplp (s)"
    report = Report("QuantEcon and mdpsolver", *columns)
    for family, (build, *discounts) in DISCOUNTED.items():
        for discount in discounts:
            arrays = build(discount)
            # mdpsolver's threads would not survive the next fork, so each case has a process.
            name, theirs, ours = in_child(partial(measure, arrays, options.repeats))
            cells = family, str(discount), f"{arrays[0].nnz:,}", name
            report.row(theirs / ours, *cells, theirs, ours)
    report.close()


def run_dense(options):
    from quantecon.markov import DiscreteDP

    def theirs(method, arrays):
        return DiscreteDP(*arrays[::-1], 0.95).solve(method, epsilon=1e-5).v

    def ours(arrays):
        game = mdplp.from_arrays(*arrays, layout="state,action,next")
        return np.asarray(mdplp.solve(game, mdplp.Discounted(0.95)).values)

    report = Report("Dense arrays", "states", "actions", "QuantEcon (s)", "mdplp (s)")
    for states, actions in (300, 100), (1000, 20), (3000, 4):
        rng = np.random.default_rng(0)
        arrays = rng.dirichlet(np.ones(states), (states, actions)), rng.random((states, actions))
        solvers = partial(theirs, "mpi"), partial(theirs, "pi"), ours
        load = partial(tuple, arrays)
        results = side_by_side([(load, solve) for solve in solvers], options.repeats)
        np.testing.assert_allclose(results[1][1], results[2][1], rtol=1e-6)
        best, seconds = min(results[0][0], results[1][0]), results[2][0]
        report.row(best / seconds, f"{states:,}", actions, best, seconds)
    report.close()
