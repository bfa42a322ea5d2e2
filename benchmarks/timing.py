"""Timing and reporting that all suites share."""

import math
import multiprocessing
import statistics
import time
from typing import ClassVar


def timed(function, *args):
    """The seconds that a call takes, and its result."""
    started = time.perf_counter()
    result = function(*args)
    return time.perf_counter() - started, result


def side_by_side(contestants, repeats):
    """Each contestant's median seconds and last result.

    A contestant is a pair of functions: one loads a fresh model, untimed, and one solves it. They
    take turns, so that a noisy spell of the machine hits all alike.
    """
    runs = [[timed(solve, load()) for load, solve in contestants] for _ in range(repeats)]
    return [
        (statistics.median(seconds for seconds, _ in column), column[-1][1])
        for column in zip(*runs, strict=True)
    ]


def in_child(function, seconds=None):
    """The result of a call in a child process, or None if it has to be stopped after that time."""
    context = multiprocessing.get_context("fork")
    receiver, sender = context.Pipe(duplex=False)
    child = context.Process(target=lambda: sender.send(function()))
    child.start()
    sender.close()
    try:
        return receiver.recv() if receiver.poll(seconds) else None
    finally:
        child.kill()
        child.join()


class Report:
    """Prints a Markdown table as its rows come in, and then the ratios' geometric mean."""

    ratios_by_title: ClassVar = {}

    def __init__(self, title, *columns):
        self.ratios = Report.ratios_by_title[title] = []
        print(f"\n### {title}\n")
        self._line(*columns, "ratio")
        self._line(*["---"] * (len(columns) + 1))

    def row(self, ratio, *cells):
        self.ratios.append(ratio)
        cells = [f"{cell:.3f}" if isinstance(cell, float) else cell for cell in cells]
        self._line(*cells, f"{ratio:.1f}")

    def close(self):
        mean = math.exp(statistics.fmean(map(math.log, self.ratios)))
        print(f"\nGeometric mean {mean:.1f}, worst {min(self.ratios):.1f}.", flush=True)

    @staticmethod
    def _line(*cells):
        print("| " + " | ".join(map(str, cells)) + " |", flush=True)
