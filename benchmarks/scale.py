"""Time and peak memory from arrays to answer, from 1 to 100 million transitions.

Each size has a process of its own, whose peak includes the user's arrays and Python itself.
"""

import resource
import subprocess
import sys

import numpy as np
from scipy import sparse
from timing import timed

import mdplp

ACTIONS, SUCCESSORS = 5, 4


def arrays_of(transitions, reach):
    """Random moves that lead up to `reach` states on, or anywhere."""
    rows, rng = transitions // SUCCESSORS, np.random.default_rng(0)
    size = rows // ACTIONS
    states = np.arange(rows) // ACTIONS
    successors = rng.integers(reach or size, size=(rows, SUCCESSORS), dtype=np.int32)
    successors += states[:, None].astype(np.int32)
    successors %= size
    weights = rng.random((rows, SUCCESSORS))
    weights /= weights.sum(axis=1, keepdims=True)
    offsets = np.arange(0, transitions + 1, SUCCESSORS, dtype=np.int32)
    P = sparse.csr_array((weights.ravel(), successors.ravel(), offsets), shape=(rows, size))
    return P, rng.random(rows), states


def solve(arrays):
    return mdplp.solve(mdplp.from_state_action_pairs(*arrays), mdplp.Discounted(0.95))


def peak_megabytes():
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1000


def measure(transitions, reach):
    solve(arrays_of(10**6, reach))
    seconds, solution = timed(solve, arrays_of(transitions, reach))
    cells = "nearby" if reach else "anywhere", f"{transitions:,}", f"{seconds:.2f}"
    rounds = solution.stats.iterations
    print("|", " | ".join(cells), f"| {rounds} | {peak_megabytes():,.0f} |", flush=True)


def run(options):
    print("\n### Scale\n\n| successors | transitions | seconds | evaluations | peak (MB) |")
    print("| --- | --- | --- | --- | --- |", flush=True)
    for reach in 100, 0:
        for transitions in 10**6, 10**7, 10**8:
            subprocess.run([sys.executable, __file__, str(transitions), str(reach)], check=True)


if __name__ == "__main__":
    measure(*map(int, sys.argv[1:]))
