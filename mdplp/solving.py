"""`solve`: check the request, run the method under watch, and name the results."""

from __future__ import annotations

from collections.abc import Sequence
from numbers import Real
from typing import Any

from mdplp import kernels
from mdplp.errors import ModelError, NotConverged
from mdplp.io.graphs import as_game
from mdplp.mappings import Values
from mdplp.mixed_solution import MixedSolution
from mdplp.model.game import Game
from mdplp.model.objectives import Objective, Parity
from mdplp.model.question import Question, question_of
from mdplp.solution import Solution
from mdplp.solvers.equations import Equations
from mdplp.solvers.methods import Options, check_options
from mdplp.solvers.parity.route import ParityRoute
from mdplp.solvers.routes import Answer, Route
from mdplp.solvers.simultaneous.route import MixedRoute
from mdplp.solvers.watch import Unfinished, Watch
from mdplp.text import progress_is_visible

LEAST_TOLERANCE = 1e-15
# Below this many branches `auto` takes no time, and a thread would be most of its cost.
BRANCHES_WORTH_WATCHING = 500


def solve(
    game: Game | Any,
    objective: Objective | None = None,
    *,
    method: str = "auto",
    exact: bool = False,
    tolerance: float = 1e-6,
    time_limit: float | None = None,
    progress: bool | None = None,
    inner: str | None = None,
    lp_solver: Any = None,
) -> Solution:
    """Solve a game or a game graph, with proved bounds and strategies, or raise.

    `objective` defaults to the one that the game's file states. At every vertex,
    `upper - lower <= 2 * tolerance * max(|value|, floor)`. `exact=True` gives `Fraction`s.
    `time_limit` is in seconds. `progress`
    defaults to showing a status line on a terminal or in a notebook. `inner` is the method for the
    best reply in "hoffman-karp", and `lp_solver` a PuLP solver to use in place of HiGHS.

    >>> import networkx as nx, mdplp
    >>> graph = nx.DiGraph([("s", "s"), ("s", "coin")], start="s")
    >>> graph.nodes["s"]["player"] = "max"
    >>> graph.add_edge("coin", "win", probability="1/4")
    >>> graph.add_edge("coin", "lose", probability="3/4")
    >>> solution = mdplp.solve(graph, mdplp.Reach("win"))
    >>> solution.value, solution.strategy["s"]
    (0.25, 'coin')
    """
    question = question_of(as_game(game), objective, simultaneous=True)
    options = Options(method, bool(exact), tolerance, inner, lp_solver)
    return solve_question(question, options, time_limit, progress)


def solve_question(
    question: Question,
    options: Options,
    time_limit: float | None,
    progress: bool | None = None,
    by_step: Sequence[Equations] = (),
) -> Solution:
    """`solve`, for a question that is checked. With a horizon, each step may have its equations."""
    _check_limits(options.tolerance, time_limit)
    check_options(options)
    watch = Watch()
    options = options._replace(tolerance=float(options.tolerance))
    route: Route | ParityRoute | MixedRoute
    is_parity = isinstance(question.objective, Parity)
    if question.game.is_simultaneous:
        route = MixedRoute(question, options, watch)
    elif is_parity:
        route = ParityRoute(question, options, watch)
    else:
        route = Route(question, options, watch, by_step)
    # A whole solve takes about as long as fifty steps of backward induction.
    work = len(question.game.probability) * max(1, int(question.horizon or 0) // 50)

    def run() -> Answer:
        with kernels.workload(work, quiet=progress is False):
            return route.solve()

    is_small = options.method == "auto" and time_limit is None and work < BRANCHES_WORTH_WATCHING
    shown = not is_small and (progress_is_visible() if progress is None else progress)
    # The parity solver returns to Python often enough for Ctrl-C, and mostly ends in milliseconds.
    needs_no_watch = is_small or (is_parity and time_limit is None and not shown)
    try:
        answer = run() if needs_no_watch else watch.run(run, time_limit, shown)
    except Unfinished as error:
        bounds = (Values(question.game.tables.names, bound) for bound in route.best_bounds())
        raise NotConverged(str(error), *bounds) from None
    if isinstance(route, MixedRoute):
        return MixedSolution(question, answer, route.guarantees)
    return Solution(question, answer)


def _check_limits(tolerance: float, time_limit: float | None) -> None:
    if not isinstance(tolerance, Real) or not LEAST_TOLERANCE <= tolerance < 1:
        raise ModelError(f"the tolerance must be from {LEAST_TOLERANCE} up to 1, not {tolerance!r}")
    if time_limit is not None and not (isinstance(time_limit, Real) and time_limit >= 0):
        raise ModelError(f"the time limit must be a number of seconds, not {time_limit!r}")
