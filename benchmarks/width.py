"""Every public builder, format, objective, method and view, on a small and a large model.

A row that is far slower than its neighbours, for each transition, shows a loop in Python.
"""

import argparse
import contextlib
import io
import os
import subprocess
import sys
import tempfile
import time
import warnings
from functools import cached_property, partial
from pathlib import Path

import numpy as np
from inputs import explore, from_arrays, game_graph, transitions
from models import as_pairs

import mdplp
from mdplp import gallery
from mdplp.cli import app

SMALL, LARGE = 100, 1_000_000
SECONDS_WORTH_REPEATING = 0.1


class Case:
    """A slippery grid of about this many transitions, and what the rows need of it."""

    def __init__(self, size, folder):
        self.size, self.folder = size, folder
        self.game = gallery.slippery_grid(round((size / 12) ** 0.5), 0.9, "pits")
        self.goal = np.arange(len(self.game.vertices)) % 17 == 3
        self.trap = np.arange(len(self.game.vertices)) % 19 == 5

    @cached_property
    def solution(self):
        return mdplp.solve(self.game)

    def path(self, extension):
        return self.folder / f"{self.size}{extension}"

    def saved(self, extension):
        if not self.path(extension).exists():
            mdplp.write(self.game, self.path(extension))
        return self.path(extension)

    def solving(self, objective=None, **options):
        return partial(mdplp.solve, self.game, objective, **options)


def matrix_games(size):
    states = size // 8

    def cell(state, row, column):
        successors = (state + row + 1) % states, (state - column) % states
        return (state + 3 * row * column - row) % 5, dict.fromkeys(successors, 0.5)

    return {s: [[cell(s, r, c) for c in range(2)] for r in range(2)] for s in range(states)}


def frozen_lake(size):
    import gymnasium
    from gymnasium.envs.toy_text.frozen_lake import generate_random_map

    lake = generate_random_map(round((size / 12) ** 0.5), 0.9, seed=0)
    return gymnasium.make("FrozenLake-v1", desc=lake)


def parity_game(case):
    graph = game_graph(case.size // 2)
    for vertex, attributes in graph.nodes(data=True):
        attributes.update(player=("max", "min")[vertex % 2], priority=vertex * vertex % 11)
    for *_, attributes in graph.edges(data=True):
        attributes.clear()
    return mdplp.from_networkx(graph)


def verifying(case, objective):
    certificate = mdplp.solve(case.game, objective).certificate
    return partial(mdplp.verify, case.game, objective, certificate)


def certifying(case, objective):
    solution = mdplp.solve(case.game, objective)
    return partial(mdplp.Solution.certificate.func, solution)


def loading(case):
    case.solution.certificate.save(case.path(".proof"))
    return partial(mdplp.Certificate.load, case.path(".proof"))


def uniform(case):
    return {v: dict.fromkeys(case.game.moves(v), 0.25) for v in case.solution.strategy}


def in_this_process(*words):
    with contextlib.redirect_stdout(io.StringIO()):
        app(list(map(str, words)), standalone_mode=False)


def process(*words):
    return partial(subprocess.run, [sys.executable, *words], check=True, capture_output=True)


def command(name, *options):
    return lambda c: process("-m", "mdplp", name, c.saved(".umb"), "--discount", "0.9", *options)


def reach(case):
    return mdplp.Reach(case.goal, case.trap)


# Each row: what prepares its call, and the share of LARGE that it gets. Work that makes a Python
# object for each transition, and linear programs, get less.
ROWS = {
    "from_arrays": (lambda c: from_arrays(c.size, None), 1),
    "from_state_action_pairs": (
        lambda c: partial(mdplp.from_state_action_pairs, *as_pairs(c.game)[:3]),
        1,
    ),
    "from_transitions, DataFrame": (
        lambda c: partial(mdplp.from_transitions, transitions(c.size // 8 * 8)),
        1,
    ),
    "from_transitions, tuples": (
        lambda c: partial(
            mdplp.from_transitions, list(transitions(c.size // 8 * 8).itertuples(index=False))
        ),
        0.1,
    ),
    "from_networkx": (lambda c: partial(mdplp.from_networkx, game_graph(c.size // 2)), 0.1),
    "explore": (lambda c: explore(c.size, None), 0.1),
    "from_matrix_games": (lambda c: partial(mdplp.from_matrix_games, matrix_games(c.size)), 0.1),
    "from_gymnasium": (lambda c: partial(mdplp.from_gymnasium, frozen_lake(c.size)), 0.1),
    **{
        f"{verb} {ending}": (prepare, share)
        for ending, share in {
            ".umb": 1,
            ".tra": 1,
            ".csv": 1,
            ".toml": 0.1,
            ".json": 0.1,
            ".graphml": 0.01,
        }.items()
        for verb, prepare in {
            "write": lambda c, e=ending: partial(mdplp.write, c.game, c.path(e)),
            "read": lambda c, e=ending: partial(mdplp.read, c.saved(e)),
        }.items()
    },
    "write .pg": (lambda c: partial(mdplp.write, parity_game(c), c.path(".pg")), 0.1),
    "read .pg": (lambda c: partial(mdplp.read, c.path(".pg")), 0.1),
    "Discounted": (Case.solving, 1),
    "Discounted, 20 moves": (lambda c: c.solving(mdplp.Discounted(0.9, 20)), 1),
    "Discounted, exact": (lambda c: c.solving(exact=True), 0.001),
    "Reach": (lambda c: c.solving(reach(c)), 1),
    "TotalReward": (
        lambda c: partial(mdplp.solve, explore(c.size, None)(), mdplp.TotalReward(5)),
        0.1,
    ),
    "RewardToReach": (
        lambda c: partial(
            mdplp.solve, explore(c.size, None)(), mdplp.RewardToReach(5, minimize=True)
        ),
        0.1,
    ),
    "MeanPayoff": (lambda c: c.solving(mdplp.MeanPayoff()), 0.1),
    "Parity": (lambda c: partial(mdplp.solve, parity_game(c), mdplp.Parity()), 0.1),
    "simultaneous moves": (
        lambda c: partial(
            mdplp.solve, mdplp.from_matrix_games(matrix_games(c.size)), mdplp.Discounted(0.9)
        ),
        0.01,
    ),
    **{
        method: (partial(Case.solving, method=method), share)
        for method, share in {
            "value-iteration": 1,
            "modified-policy-iteration": 1,
            "policy-iteration": 0.1,
            "hoffman-karp": 0.1,
            "lp": 0.01,
            "dual-lp": 0.01,
        }.items()
    },
    "certificate, Discounted": (partial(certifying, objective=None), 1),
    "certificate, Reach": (lambda c: certifying(c, reach(c)), 1),
    "Certificate.save": (lambda c: partial(c.solution.certificate.save, c.path(".proof")), 1),
    "Certificate.load": (loading, 1),
    "verify, Discounted": (partial(verifying, objective=None), 1),
    "verify, Reach": (lambda c: verifying(c, reach(c)), 1),
    "verify, MeanPayoff": (partial(verifying, objective=mdplp.MeanPayoff()), 0.1),
    "verify, 20 moves": (partial(verifying, objective=mdplp.Discounted(0.9, 20)), 0.1),
    "dict(values.items())": (lambda c: lambda: dict(c.solution.values.items()), 1),
    "dict(strategy.items())": (lambda c: lambda: dict(c.solution.strategy.items()), 1),
    "dict(strategy)": (lambda c: partial(dict, c.solution.strategy), 1),
    "q_values, one vertex": (lambda c: partial(c.solution.q_values, c.game.start), 1),
    "print(solution)": (lambda c: partial(str, c.solution), 1),
    "to_dataframe": (lambda c: c.solution.to_dataframe, 1),
    "to_networkx": (lambda c: c.game.to_networkx, 0.1),
    "annotate": (lambda c: partial(c.solution.annotate, c.game.to_networkx()), 0.1),
    "fix, a solution's strategy": (lambda c: partial(c.game.fix, c.solution.strategy), 1),
    "fix, a dict": (lambda c: partial(c.game.fix, dict(c.solution.strategy.items())), 1),
    "fix, randomised": (lambda c: partial(c.game.fix, uniform(c)), 0.1),
    "evaluate": (lambda c: partial(mdplp.evaluate, c.game, None, c.solution.strategy), 1),
    "simulate, 10,000 steps": (
        lambda c: partial(mdplp.simulate, c.game, c.solution.strategy, steps=10_000, seed=0),
        1,
    ),
    "trace, 10 sweeps": (lambda c: partial(mdplp.trace, c.game), 1),
    "print(trace)": (lambda c: partial(str, mdplp.trace(c.game)), 1),
    "compare": (lambda c: partial(mdplp.compare, c.game), 0.01),
    "print(linear_program)": (lambda c: lambda: str(mdplp.linear_program(c.game)), 1),
    "linear_program.write": (
        lambda c: partial(mdplp.linear_program(c.game).write, c.path(".lp")),
        0.1,
    ),
    "linear_program.solve": (lambda c: mdplp.linear_program(c.game).solve, 0.01),
    "solve_constrained": (
        lambda c: partial(mdplp.solve_constrained, c.game, at_most={"reward": 10**6}),
        0.01,
    ),
    "draw, a neighbourhood": (lambda c: partial(mdplp.draw, c.solution, around=c.game.start), 1),
    "draw, a heat map": (lambda c: lambda: str(mdplp.draw(c.solution)), 1),
    "solve --json, in this process": (
        lambda c: partial(in_this_process, "solve", c.saved(".umb"), "--discount", 0.9, "--json"),
        1,
    ),
    "process: import mdplp": (lambda _: process("-c", "import mdplp"), 0),
    "process: solve": (command("solve"), 1),
    "process: trace": (command("trace"), 1),
    "process: lp": (command("lp"), 1),
}


def seconds(call, clock):
    """The least of two or three calls, since the first may load libraries and kernels."""
    times = []
    while len(times) < 2 or (len(times) < 3 and times[-1] < SECONDS_WORTH_REPEATING):
        started = clock()
        call()
        times.append(clock() - started)
    return min(times)


def cpu_seconds():
    children = os.times()
    return time.process_time() + children.children_user + children.children_system


def table(words=(), clock=time.perf_counter):
    print("\n### Width\n")
    print(f"| work | {SMALL} transitions (ms) | transitions | seconds | µs a transition |")
    print("| --- " * 5 + "|")
    rows = {name: row for name, row in ROWS.items() if not words or any(w in name for w in words)}
    with (
        tempfile.TemporaryDirectory() as folder,
        warnings.catch_warnings(action="ignore", category=mdplp.NotWritten),
    ):
        sizes = {SMALL, *(round(LARGE * share) for _, share in rows.values() if share)}
        cases = {size: Case(size, Path(folder)) for size in sizes}
        for name, (prepare, share) in rows.items():
            cells = [f"{1000 * seconds(prepare(cases[SMALL]), clock):.1f}", "", "", ""]
            if size := round(LARGE * share):
                taken = seconds(prepare(cases[size]), clock)
                cells[1:] = f"{size:,}", f"{taken:.3f}", f"{taken / size * 1e6:.2f}"
            print(f"| {name} | {' | '.join(cells)} |", flush=True)


def run(_):
    table()


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("words", nargs="*", help="only the rows whose names have one of these")
    parser.add_argument("--cpu", action="store_true", help="CPU time in place of wall time")
    options = parser.parse_args()
    table(options.words, cpu_seconds if options.cpu else time.perf_counter)
