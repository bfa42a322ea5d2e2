"""How fast models are read and built, beside the peers that do the same work."""

import statistics
import tempfile
import tracemalloc
import warnings
from functools import partial
from pathlib import Path

import networkx as nx
import numpy as np
import pandas as pd
from models import slippery_grid
from timing import Report, timed

import mdplp


def medians(calls, repeats):
    """Each call's median seconds. They take turns, after one run that is not counted."""
    runs = [[timed(call)[0] for call in calls] for _ in range(repeats + 1)]
    return [statistics.median(column[1:]) for column in zip(*runs, strict=True)]


def transitions(rows, named=False, shuffled=False):
    """Two actions a state and four successors an action, with random numbers."""
    rng, row = np.random.default_rng(0), np.arange(rows)
    weights = rng.random((rows // 4, 4))
    frame = pd.DataFrame(
        {
            "state": row // 8,
            "action": row // 4 % 2,
            "next_state": rng.integers(rows // 8, size=rows),
            "probability": (weights / weights.sum(axis=1, keepdims=True)).ravel(),
            "reward": rng.random(rows),
        }
    )
    for column in ("state", "action", "next_state") if named else ():
        frame[column] = column[-5] + frame[column].astype(str)
    return frame.sample(frac=1, random_state=0, ignore_index=True) if shuffled else frame


def game_graph(size):
    """A ring on which each player may step on or throw a coin, added node by node."""
    graph = nx.DiGraph()
    for vertex in range(size):
        chance = vertex % 3 == 0
        graph.add_node(vertex, player=("nature", "max", "min")[vertex % 3], reward=vertex % 7)
        for successor in (vertex + 1) % size, (vertex * 7 + 2) % size:
            graph.add_edge(vertex, successor, **({"probability": 0.5} if chance else {}))
    return graph


def umb_files(options):
    import stormpy

    stormpy.developer.set_log_level(stormpy.developer.LogLevel.ERR)
    report = Report("Loading .umb", "file", "Storm (s)", "mdplp (s)")
    for path in sorted(options.corpus.glob("*/*.umb")):
        if path.stat().st_size > 1_500_000:
            storm = partial(stormpy.build_model_from_umb, path)
            theirs, ours = medians(
                [storm, partial(mdplp.read, path, maximizers=[0])], options.repeats
            )
            report.row(theirs / ours, path.name, theirs, ours)
    report.close()


def tra_file(options):
    read = partial(mdplp.read, options.corpus / "text" / "dice_100.tra.xz", maximizers=[0])
    [seconds], rows = medians([read], options.repeats), len(read().probability)
    print(f"\ndice_100.tra.xz with its .lab: {seconds:.3f} s, {rows / seconds:,.0f} rows a second.")


def tables(options, folder):
    report = Report("A million rows", "table", "source", "pandas.read_csv (s)", "mdplp (s)")
    path = folder / "table.csv"
    for name, kind in {
        "numbered": {},
        "named": {"named": True},
        "numbered, shuffled": {"shuffled": True},
    }.items():
        transitions(10**6, **kind).to_csv(path, index=False)
        frame = pd.read_csv(path)
        calls = [partial(read, path) for read in (pd.read_csv, mdplp.read)]
        theirs, *ours = medians([*calls, partial(mdplp.from_transitions, frame)], options.repeats)
        for source, seconds in zip((".csv", "DataFrame"), ours, strict=True):
            report.row(theirs / seconds, name, source, theirs, seconds)
    report.close()


def graphs(options):
    report = Report("from_networkx", "nodes", "building the graph (s)", "mdplp (s)")
    for size in 30_000, 300_000:
        calls = [partial(game_graph, size), partial(mdplp.from_networkx, game_graph(size))]
        theirs, ours = medians(calls, options.repeats)
        report.row(theirs / ours, f"{size:,}", theirs, ours)
    report.close()


def from_arrays(rows, _):
    P, R, _, _ = slippery_grid(round((rows / 12) ** 0.5), 0.9)
    matrices = [P[action::4] for action in range(4)]
    return partial(mdplp.from_arrays, matrices, R.reshape(-1, 4), layout="action,state,next")


def explore(rows, _):
    return partial(
        mdplp.explore,
        0,
        lambda s: {"go": [((s + 1) % (rows // 2), 0.5, 1), (0, 0.5, 0)]},
        progress=False,
    )


def from_file(extension, rows, folder):
    with warnings.catch_warnings(action="ignore", category=mdplp.NotWritten):
        mdplp.write(from_arrays(rows, folder)(), folder / f"model{extension}")
    return partial(mdplp.read, folder / f"model{extension}")


# Each source with the transitions of its smaller input.
SOURCES = {
    "from_arrays": (from_arrays, 300_000),
    "from_transitions": (
        lambda rows, _: partial(mdplp.from_transitions, transitions(rows)),
        300_000,
    ),
    "from_networkx": (lambda rows, _: partial(mdplp.from_networkx, game_graph(rows // 2)), 60_000),
    "explore": (explore, 50_000),
    **{ending: (partial(from_file, ending), 300_000) for ending in (".umb", ".tra", ".csv")},
    **{ending: (partial(from_file, ending), 10_000) for ending in (".toml", ".json", ".graphml")},
}


def peak_bytes(call):
    """What Python and NumPy allocate at most. The buffers of pandas' parser are not seen."""
    tracemalloc.start()
    call()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak


def scaling(options, folder):
    report = Report(
        "Ten times the input", "source", "transitions", "time (s)", "memory (MB)", "memory ratio"
    )
    for name, (prepare, rows) in SOURCES.items():
        seconds, memory = [], []
        for size in rows, 10 * rows:
            call = prepare(size, folder)
            seconds += medians([call], options.repeats)
            memory.append(peak_bytes(call))
        growth = f"{memory[1] / memory[0]:.1f}"
        report.row(
            seconds[1] / seconds[0], name, f"{10 * rows:,}", seconds[1], memory[1] // 10**6, growth
        )


def run(options):
    umb_files(options)
    tra_file(options)
    graphs(options)
    with tempfile.TemporaryDirectory() as folder:
        tables(options, Path(folder))
        scaling(options, Path(folder))
