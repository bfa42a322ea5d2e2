"""Small games with simultaneous moves, and oracles that share nothing with the solver."""

import random
from fractions import Fraction
from itertools import product

import numpy as np
from scipy.optimize import linprog

import mdplp

SIGNS = (0, 0, 1, 2), (0, 0, -1, -3), (-2, -1, 0, 1, 3)
ENDS = "win", "lose"


def random_matrices(seed, leak=None, scaled=False):
    """Matrices full of ties. With a `leak`, each cell ends the play at about those odds."""
    rng = random.Random(seed)
    states, rewards = range(rng.randint(1, 3)), rng.choice(SIGNS)

    def cell():
        pool = [*states, *states, *(ENDS if leak is None else ())]
        weights = {to: Fraction(rng.randint(1, 3)) for to in rng.choices(pool, k=rng.randint(1, 2))}
        if leak is not None:
            weights[rng.choice(ENDS)] = leak
        scale = Fraction(10) ** rng.randint(-6, 6) if scaled else 1
        total = sum(weights.values())
        return rng.choice(rewards) * scale, {to: weight / total for to, weight in weights.items()}

    def matrix(rows, columns):
        return [[cell() for _ in range(columns)] for _ in range(rows)]

    return {s: matrix(rng.randint(1, 4), rng.randint(1, 3)) for s in states} | dict.fromkeys(ENDS)


def matrix_value(matrix):
    rows, columns = np.shape(matrix)
    inequalities = np.column_stack([-np.transpose(matrix), np.ones(columns)])
    bounds = [(0, None)] * rows + [(None, None)]
    total = [[1] * rows + [0]]
    return -linprog([0] * rows + [-1], inequalities, [0] * columns, total, [1], bounds).fun


def backward_induction(matrices, objective):
    is_reach, sign = isinstance(objective, mdplp.Reach), -1 if objective.minimize else 1
    discount = getattr(objective, "discount", 1)
    x = dict.fromkeys(matrices, 0.0) | {"win": float(is_reach)}
    for _ in range(objective.horizon):

        def worth(reward, outcomes, x=x):
            later = sum(p * x[to] for to, p in outcomes.items())
            return sign * float(reward * (not is_reach) + discount * later)

        x = x | {
            state: sign * matrix_value([[worth(*cell) for cell in row] for row in matrix])
            for state, matrix in matrices.items()
            if matrix
        }
    return x


def secured(matrices, objective, strategy, side):
    """What one side's mixtures secure against every pure stationary reply, in fractions."""
    states = [state for state in matrices if matrices[state]]
    lines = {s: list(zip(*matrices[s], strict=True)) if side == 0 else matrices[s] for s in states}
    weights = {s: [Fraction(chance) for chance in strategy[s][side]] for s in states}
    outcomes = []
    for reply in product(*lines.values()):
        chain = {
            s: [(w / sum(weights[s]), *cell) for w, cell in zip(weights[s], line, strict=True) if w]
            for s, line in zip(states, reply, strict=True)
        }
        outcomes.append(_chain_values(chain, objective))
    worst = min if (side == 0) != objective.minimize else max
    return {state: worst(values[state] for values in outcomes) for state in states}


def _chain_values(chain, objective):
    """By Gauss-Jordan elimination on the states that can end, or on all if there is a discount."""
    is_reach, size = isinstance(objective, mdplp.Reach), len(chain)
    discount = Fraction(str(getattr(objective, "discount", 1)))
    live = set(ENDS) | (set(chain) if discount < 1 else set())
    for _ in chain:
        live |= {s for s, cells in chain.items() if any(live & set(to) for _, _, to in cells)}
    rows = [[Fraction(s == t) for t in range(size + 1)] for s in chain]
    for s in live & set(chain):
        for share, reward, outcomes in chain[s]:
            rows[s][size] += share * (outcomes.get("win", 0) if is_reach else reward)
            for to in outcomes.keys() - set(ENDS):
                rows[s][to] -= share * discount * outcomes[to]
    for s in chain:
        lead = [entry / rows[s][s] for entry in rows[s]]
        rows = [[a - row[s] * b for a, b in zip(row, lead, strict=True)] for row in rows]
        rows[s] = lead
    return {s: rows[s][size] for s in chain}
