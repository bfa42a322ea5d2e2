"""`method="lp"` against the same LP, written in PuLP and solved by HiGHS as it comes.

Our time includes the proof. Theirs includes writing the LP, but not finding the vertices of value
0, without which the LP of a minimal probability would be wrong.
"""

from functools import partial

import numpy as np
from corpus import cases_in
from models import from_rows, inventory, random_model, slippery_grid
from scipy import sparse
from timing import Report, side_by_side

import mdplp


def queue(length, discount):
    """One queue, whose server has three speeds. Waiting and speed both cost."""
    state, speed = np.divmod(np.arange(3 * length), 3)
    served = np.array([0.2, 0.35, 0.55])[speed]
    to = np.clip(state[:, None] + [1, -1, 0], 0, length - 1)
    chances = np.stack([np.full(len(state), 0.4), served, 0.6 - served], axis=1)
    return from_rows(to, chances, -0.01 * state - 2.0 * speed**2, state, discount)


def tandem_queues(length, discount):
    """Two queues in a row that share a server, which may also turn arrivals away."""
    state, action = np.divmod(np.arange(4 * length**2), 4)
    (first, second), (admits, serves_second) = np.divmod(state, length), np.divmod(action, 2)
    arrived = state + length * admits * (first < length - 1)
    passed_on = state + (1 - length) * ((first > 0) & (second < length - 1))
    served = np.where(serves_second, state - (second > 0), passed_on)
    chances = np.tile([0.3, 0.7], (len(state), 1))
    rewards = 20.0 * (arrived > state) - first - 2 * second
    return from_rows(np.stack([arrived, served], axis=1), chances, rewards, state, discount)


DISCOUNTED = {
    "random-1000, 0.9": lambda: random_model(1000, 3, 3, 0.9),
    "random-1500, 0.999": lambda: random_model(1500, 4, 2, 0.999),
    "random-1000, 0.9999": lambda: random_model(1000, 3, 4, 0.9999),
    "grid-35-goal, 0.9": lambda: slippery_grid(35, 0.9),
    "grid-50-cost, 0.999": lambda: slippery_grid(50, 0.999, "cost"),
    "grid-60-pits, 0.99": lambda: slippery_grid(60, 0.99, "pits"),
    "inventory-1000, 0.99": lambda: inventory(1000, 10, 0.99),
    "queue-2000, 0.999": lambda: queue(2000, 0.999),
    "queue-20000, 0.95": lambda: queue(20_000, 0.95),
    "tandem-60, 0.99": lambda: tandem_queues(60, 0.99),
}


def with_pulp(P, R, states, discount, pinned=None, minimize=False):
    """The textbook LP, a row at a time. `pinned` maps states to their known values."""
    import pulp

    pinned = pinned or {}
    problem = pulp.LpProblem("mdp", pulp.LpMaximize if minimize else pulp.LpMinimize)
    x = [problem.add_variable(f"x{state}") for state in range(P.shape[1])]
    problem += pulp.lpSum(x)
    for state, value in pinned.items():
        problem += x[state] == value
    offsets, successors, weights = P.indptr.tolist(), P.indices.tolist(), P.data.tolist()
    for row, (state, reward) in enumerate(zip(states.tolist(), R.tolist(), strict=True)):
        if state not in pinned:
            entries = range(offsets[row], offsets[row + 1])
            later = pulp.lpSum(discount * weights[k] * x[successors[k]] for k in entries)
            problem += x[state] <= reward + later if minimize else x[state] >= reward + later
    problem.solve(pulp.HiGHS(msg=False))
    return np.array([variable.value() for variable in x], float)


def discounted_cases():
    for name, build in DISCOUNTED.items():
        P, R, states, discount = arrays = build()
        load = partial(mdplp.from_state_action_pairs, P, R, states)
        yield name, load, mdplp.Discounted(discount), arrays


def shared_coin(processes, margin):
    """Processes add coin flips to a counter, and each decides once it sees that near an end."""
    top = 2 * (margin + 1) * processes

    def moves(state):
        count, phases = state

        def then(process, phase, change=0, chance=1):
            changed = (*phases[:process], phase, *phases[process + 1 :])
            return (count + change, changed), chance, 0

        seen = "no" if count <= processes else "yes" if count >= top - processes else "flip"
        options = {
            "flip": lambda i: [then(i, -1, chance=0.5), then(i, 1, chance=0.5)],
            -1: lambda i: [then(i, "look", -1)],
            1: lambda i: [then(i, "look", 1)],
            "look": lambda i: [then(i, seen)],
        }
        return {i: options[phase](i) for i, phase in enumerate(phases) if phase in options}

    return mdplp.explore((top // 2, ("flip",) * processes), moves, progress=False)


def reach_case(name, load, target, avoid, minimize):
    game, objective = load(), mdplp.Reach(target, avoid, minimize=minimize)
    zero = np.asarray(mdplp.solve(game, objective).values) == 0
    pinned = {state: float(target[state]) for state in np.flatnonzero(zero | target).tolist()}
    _, choice_start, branch_start, successor = game.tables.arena
    states = np.repeat(np.arange(len(zero)), np.diff(choice_start))
    P = sparse.csr_matrix((game.probability, successor, branch_start), (len(states), len(zero)))
    return name, load, objective, (P, np.zeros(len(states)), states, 1, pinned, minimize)


def coin_cases():
    for processes, margin in (2, 64), (3, 6):
        load = partial(shared_coin, processes, margin)
        agreed = np.array([set(phases) == {"yes"} for _, phases in load().vertices])
        yield reach_case(f"shared-coin-{processes}-{margin}", load, agreed, (), True)


def reach_cases(folder):
    for case in cases_in(folder):
        if case["objective"] == "Reach" and 1000 <= case["states"] <= 20_000:
            load = partial(mdplp.read, folder / case["file"])
            labels = load().labels
            avoid = np.asarray(labels[case["avoid"]]) if "avoid" in case else ()
            target = np.asarray(labels[case["target"]])
            yield reach_case(case["name"], load, target, avoid, case["minimize"])


def run(options):
    columns = "model", "states", "PuLP (s)", "dual-lp (s)", "lp (s)"
    report, folder = Report("PuLP and HiGHS", *columns), options.corpus / "mdp"
    for name, load, objective, arrays in [
        *discounted_cases(),
        *coin_cases(),
        *(reach_cases(folder) if folder.exists() else ()),
    ]:
        contestants = [(lambda arrays=arrays: arrays, lambda arrays: with_pulp(*arrays))] + [
            (load, partial(mdplp.solve, objective=objective, method=method, progress=False))
            for method in ("dual-lp", "lp")
        ]
        (theirs, values), (dual, _), (ours, solution) = side_by_side(
            contestants, min(options.repeats, 3)
        )
        np.testing.assert_allclose(values, solution.values, atol=1e-4 * np.abs(values).max())
        report.row(theirs / ours, name, f"{len(values):,}", theirs, dual, ours)
    report.close()
