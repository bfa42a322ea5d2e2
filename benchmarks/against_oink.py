"""mdplp against Oink on the corpus's parity games: solving alone, and reading plus solving.

Oink's solving time is its own "total solving time" for the best of several solvers, which leaves
out parsing and sorting by priority. Ours is the whole call of `solve`. Both read the same
uncompressed file.
"""

import hashlib
import lzma
import re
import statistics
import subprocess
import tempfile
from functools import partial
from pathlib import Path

import numpy as np
from corpus import cases_in
from timing import Report, side_by_side, timed

import mdplp

SOLVERS = "zlk", "tl", "rtl", "pp", "fpj", "psi"
LEAST_VERTICES = 10_000
SECONDS_FOR_A_TRY = 1.5


def oink_seconds(oink, solver, path, limit=None):
    command = [oink, path, f"--{solver}", "--workers", "-1"]
    output = subprocess.run(command, capture_output=True, text=True, timeout=limit, check=True)
    return float(re.search(r"total solving time: (\S+)", output.stdout)[1])


def best_solver(oink, path, recorded):
    """The fastest here, of the usual solvers and the one that the corpus names."""
    seconds = {}
    for solver in {recorded, *SOLVERS}:
        limit = None if solver == recorded else SECONDS_FOR_A_TRY
        try:
            seconds[solver] = oink_seconds(oink, solver, path, limit)
        except (subprocess.TimeoutExpired, subprocess.CalledProcessError):
            continue
    return min(seconds, key=seconds.get)


def measure(options, case, path):
    solver = best_solver(options.oink, path, case["oink_solver"])
    theirs, whole = [], []
    for _ in range(options.repeats):
        seconds, solving = timed(oink_seconds, options.oink, solver, path)
        theirs.append(solving)
        whole.append(seconds)
    contestants = [
        (partial(mdplp.read, path), mdplp.solve),
        (lambda: path, lambda path: mdplp.solve(mdplp.read(path))),
    ]
    (ours, solution), (our_whole, _) = side_by_side(contestants, options.repeats)
    digits = (ord("1") - np.asarray(solution.values)).astype(np.uint8).tobytes()
    assert hashlib.sha256(digits).hexdigest() == case["winners_sha256"]
    return solver, (statistics.median(theirs), ours), (statistics.median(whole), our_whole)


def run(options):
    folder = options.corpus / "parity"
    cases = cases_in(folder)
    cases = [case for case in cases if case["vertices"] >= LEAST_VERTICES]
    results = []
    with tempfile.TemporaryDirectory() as scratch:
        path = Path(scratch) / "game.pg"
        for case in cases:
            path.write_bytes(lzma.decompress((folder / case["file"]).read_bytes()))
            mdplp.solve(mdplp.read(path))  # loads the compiled code
            results.append(measure(options, case, path))
    for column, title in enumerate(["Oink: solving", "Oink: reading and solving"]):
        report = Report(title, "game", "vertices", "Oink's solver", "Oink (ms)", "mdplp (ms)")
        for case, (solver, *times) in zip(cases, results, strict=True):
            theirs, ours = times[column]
            cells = case["name"], f"{case['vertices']:,}", solver
            report.row(theirs / ours, *cells, f"{1000 * theirs:.1f}", f"{1000 * ours:.1f}")
        report.close()
