"""`compare`: every method that applies, side by side."""

from __future__ import annotations

import time
from collections.abc import Callable, Iterable, Iterator
from itertools import islice
from typing import Any, NamedTuple

import numpy as np

from mdplp import kernels
from mdplp.errors import ModelError, NotApplicable, NotConverged, UnknownName
from mdplp.io.extras import require
from mdplp.io.graphs import as_game
from mdplp.lazy import cached_property
from mdplp.model.arena import SIZE_LIMIT
from mdplp.model.game import Game
from mdplp.model.names import listing
from mdplp.model.objectives import Objective
from mdplp.model.question import Question, question_of, with_equations
from mdplp.solution import Solution
from mdplp.solvers.methods import METHODS, Options
from mdplp.solvers.routes import Route
from mdplp.solvers.simultaneous.replies import Replies
from mdplp.solvers.simultaneous.route import METHODS as MIXED_METHODS
from mdplp.solvers.simultaneous.shapley import Shapley
from mdplp.solvers.steps import Task
from mdplp.solvers.watch import OutOfTime, Watch
from mdplp.solving import solve
from mdplp.views.table import Table
from mdplp.views.trace_table import distance

HISTORY_LIMIT = 100_000
# A run is repeated if it was this short or loaded kernels, so that its time is the method's alone.
SECONDS_WORTH_REPEATING = 2.0


class Run(NamedTuple):
    """One method's result. `status` is "solved", or says why not; then the rest may be None.

    `seconds` include the proof's. `error` is that of the method's own values, before the proof.

    >>> import mdplp
    >>> run = compare(mdplp.gallery.forest(), methods="lp")["lp"]
    >>> run.status, run.error < 1e-9
    ('solved', True)
    """

    method: str
    status: str
    seconds: float
    proof_seconds: float | None = None
    iterations: int | None = None
    pivots: int | None = None
    lp_size: tuple[int, int] | None = None
    error: float | None = None
    solution: Solution | None = None


def compare(
    game: Game | Any,
    objective: Objective | None = None,
    *,
    methods: Iterable[str] | None = None,
    tolerance: float = 1e-6,
    time_limit: float = 10,
) -> Comparison:
    """Solve by every method that applies, or by these, each within the time limit.

    >>> import mdplp
    >>> table = compare(mdplp.gallery.forest(), methods=["lp", "policy-iteration"])
    >>> [run.status for run in table], round(table["lp"].solution.value, 3)
    (['solved', 'solved'], 26.244)
    """
    question = question_of(as_game(game), objective, simultaneous=True)
    question = with_equations(question, "methods to compare")
    runs = []
    for method in _listed(methods) or METHODS:
        loads = kernels.Kernel.loads
        try:
            run = _run(question, method, tolerance, time_limit)
        except NotApplicable:
            if methods is not None:
                raise
        else:
            is_quick = run.seconds < SECONDS_WORTH_REPEATING or kernels.Kernel.loads > loads
            runs.append(_run(question, method, tolerance, time_limit) if is_quick else run)
    return Comparison(question, runs, tolerance)


def _listed(methods: Any) -> list[str] | None:
    if methods is None:
        return None
    is_one = isinstance(methods, str) or not isinstance(methods, Iterable)
    if not (names := [methods] if is_one else list(methods)):
        raise ModelError("methods is empty; leave it out to compare all that apply")
    return names


def _run(question: Question, method: str, tolerance: float, time_limit: float) -> Run:
    started = time.perf_counter()
    try:
        solution = solve(
            question.game,
            question.objective,
            method=method,
            tolerance=tolerance,
            time_limit=time_limit,
        )
    except NotConverged as error:
        status = "timed out" if isinstance(error.__context__, OutOfTime) else f"failed: {error}"
        return Run(method, status, time.perf_counter() - started)
    stats = solution.stats
    counts = stats.iterations, stats.pivots, stats.lp_size
    # `auto` has no values but the proved ones, whose error is at most half their bounds' distance.
    error_bound = distance(solution.lower, solution.upper) / 2
    raw = error_bound if stats.method_seconds == 0 else stats.raw_error
    return Run(method, "solved", stats.seconds, stats.proof_seconds, *counts, raw, solution)


class _Runs(Table):
    digits = 3

    def __init__(self, runs: list[Run]) -> None:
        self.runs = runs

    def __len__(self) -> int:
        return len(self.runs)

    def __iter__(self) -> Iterator[Run]:
        return iter(self.runs)

    def header(self) -> list[str]:
        """The fields of a `Run`."""
        return [
            "method",
            "seconds",
            "of which proof",
            "iterations",
            "pivots",
            "LP size",
            "true error",
            "status",
        ]

    def row(self, index: int) -> list[Any]:
        """The cells of one run."""
        run = self.runs[index]
        size = run.lp_size and "{} x {}".format(*run.lp_size)
        iterations = None if run.method.endswith("lp") else run.iterations
        return [
            run.method,
            run.seconds,
            run.proof_seconds,
            iterations,
            run.pivots,
            size,
            run.error,
            run.status,
        ]


class Comparison(_Runs):
    """The runs on one model; `comparison[method]` is one of them.

    >>> import mdplp
    >>> comparison = compare(mdplp.gallery.forest(), methods=["lp", "value-iteration"])
    >>> list(comparison.histories), comparison.to_dataframe().shape
    (['value-iteration'], (2, 8))
    """

    def __init__(self, question: Question, runs: list[Run], tolerance: float) -> None:
        super().__init__(runs)
        self._question, self._tolerance = question, tolerance

    def __getitem__(self, method: str) -> Run:
        runs = {run.method: run for run in self.runs}
        if method not in list(runs):
            raise UnknownName(f"there is no run of {method!r}; there are {listing(runs) or 'none'}")
        return runs[method]

    @cached_property
    def histories(self) -> dict[str, list[float]]:
        """For each iterative method that solved the model, the true error after each step."""
        question, histories = self._question, {}
        truth = solve(
            question.game, question.objective, tolerance=min(self._tolerance, 1e-10)
        ).values
        for run in self.runs:
            if (
                run.iterations
                and question.horizon is None
                and run.method not in ("auto", "lp", "dual-lp")
            ):
                with kernels.workload(len(question.game.probability)):
                    steps = islice(
                        _iterates(question, run.method), min(run.iterations, HISTORY_LIMIT)
                    )
                    histories[run.method] = [distance(values, truth) for values in steps]
        return histories

    def plot(self, axes: Any = None) -> Any:
        """Draw the true error against the iterations; returns the matplotlib axes."""
        axes = _axes(axes, "iteration", "largest error")
        largest = max([1e-300, *(max(errors) for errors in self.histories.values())])
        for method, errors in self.histories.items():
            # An error of 0 has no logarithm, and is drawn at the precision of doubles.
            shown = np.maximum(errors, 1e-16 * largest)
            axes.plot(range(1, len(errors) + 1), shown, label=method, **_style(method, len(errors)))
        if self.histories:
            axes.legend()
        return axes


def _iterates(question: Question, method: str) -> Iterator[Any]:
    if question.game.is_simultaneous:
        replies = Replies(Shapley(question, Watch()), Options())
        for mixed in MIXED_METHODS[method].steps(replies, replies.shapley.start()):
            yield mixed.values[: len(question.owner)]
        return
    route = Route(question, Options(), watch := Watch())
    prover, methods = route.prepare()
    steps = methods[method].steps
    assert steps is not None
    for step in steps(Task(prover.equations, prover.qualitative, watch)):
        yield route.values_on_game(step.values)


class Scaling(_Runs):
    """The runs on models of several sizes; `vertices` has the size for each run.

    >>> import mdplp
    >>> compare_sizes(mdplp.gallery.random_mdp, [10], methods="lp").header()[:2]
    ['vertices', 'method']
    """

    def __init__(self, runs: list[Run], vertices: list[int]) -> None:
        super().__init__(runs)
        self.vertices = vertices

    def header(self) -> list[str]:
        """The model's size, and the fields of a `Run`."""
        return ["vertices", *super().header()]

    def row(self, index: int) -> list[Any]:
        """The cells of one run."""
        return [self.vertices[index], *super().row(index)]

    def plot(self, axes: Any = None) -> Any:
        """Draw the time against the number of vertices; returns the matplotlib axes."""
        axes = _axes(axes, "vertices", "seconds, with the proof")
        for method in dict.fromkeys(run.method for run in self):
            pairs = zip(self.vertices, self.runs, strict=True)
            points = [(n, run.seconds) for n, run in pairs if run.method == method and run.solution]
            axes.plot(*np.reshape(points, (-1, 2)).T, label=method, **_style(method, len(points)))
        axes.legend()
        return axes


def compare_sizes(
    family: Callable[[int], Game | Any],
    sizes: Iterable[int],
    objective: Objective | None = None,
    *,
    methods: Iterable[str] | None = None,
    tolerance: float = 1e-6,
    time_limit: float = 10,
) -> Scaling:
    """`compare` on the model `family(size)` for each size, with all kernels compiled.

    >>> import mdplp
    >>> compare_sizes(mdplp.gallery.random_mdp, [10, 20], methods=["lp"]).vertices
    [10, 20]
    """
    if not callable(family) or not isinstance(sizes, Iterable):
        raise ModelError(
            "compare_sizes takes a function that builds a model, and a list of its arguments, as "
            "in compare_sizes(mdplp.gallery.random_mdp, [10, 100])"
        )
    runs: list[Run] = []
    vertices = []
    names = _listed(methods)
    for size in sizes:
        game = as_game(family(size))
        # Small models would run uncompiled, and so seem slower than large ones.
        with kernels.workload(SIZE_LIMIT):
            found = compare(
                game, objective, methods=names, tolerance=tolerance, time_limit=time_limit
            )
        runs += found.runs
        vertices += [len(game.vertices)] * len(found)
    return Scaling(runs, vertices)


def _axes(axes: Any, across: str, up: str) -> Any:
    if axes is None:
        require("matplotlib", "plotting", extra="plot")
        from matplotlib import pyplot

        axes = pyplot.subplots(layout="constrained")[1]
    axes.set(xscale="log", yscale="log", xlabel=across, ylabel=up)
    axes.grid(alpha=0.3)
    return axes


def _style(method: str, points: int) -> dict[str, Any]:
    """A method looks the same in every plot, and in grey."""
    place = list(METHODS).index(method)
    marks = {"marker": "osD^vx+"[place], "markevery": 0.08 if points > 30 else 1}
    return {"color": f"C{place}", "markersize": 5, "fillstyle": "none"} | marks
