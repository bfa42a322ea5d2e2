"""mdplp against the better setting of PRISM-games on the corpus's large turn-based games.

PRISM's time is its own "Time for model checking", once per setting. Its symbolic engine cannot
import these files. A run that is stopped counts with the time that it was given.
"""

import os
import re
import signal
import subprocess
import threading
from functools import partial

from corpus import cases_in, solve_case
from timing import Report, side_by_side

import mdplp

SETTINGS = {"-nopre": ["-nopre"], "default": []}


def prism_run(command, limit):
    """The seconds of model checking and the result, or None if they would be over the limit."""
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True, process_group=0) as process:
        clock, output = threading.Timer(limit, os.killpg, [process.pid, signal.SIGKILL]), ""
        for line in process.stdout:
            output += line
            if line.startswith("Time for model construction"):
                clock.start()
        clock.cancel()
    if process.returncode == -signal.SIGKILL:
        return None
    found = re.search(r"Time for model checking: (\S+).*Result: (\S+)", output, re.DOTALL)
    if not found:
        raise RuntimeError(output)
    return float(found[1]), float(found[2])


def run(options):
    folder = options.corpus / "games"
    report = Report("PRISM-games", "case", "states", "setting", "PRISM-games (s)", "mdplp (s)")
    for case in cases_in(folder):
        if case["states"] < 80_000:
            continue
        path = folder / case["file"]
        read = partial(mdplp.read, path, maximizers=case["maximizers"])
        [(ours, solution)] = side_by_side(
            [(read, partial(solve_case, case, False))], options.repeats
        )
        command = [options.prism, "-javamaxmem", "8g", "-importmodel", path]
        setting, theirs = "stopped", float(options.patience)
        for name, flags in SETTINGS.items():
            result = prism_run([*command, "-pf", case["prism_property"], *flags], theirs + 0.3)
            if result and result[0] < theirs:
                assert abs(result[1] - solution.value) <= 1e-3 * solution.value
                setting, theirs = name, result[0]
        report.row(theirs / ours, case["name"], f"{case['states']:,}", setting, theirs, ours)
    report.close()
