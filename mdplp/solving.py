"""`solve`: check the request, run the method under watch, and name the results."""

from __future__ import annotations

from dataclasses import replace
from numbers import Real
from typing import Any

import numpy as np

from mdplp import kernels
from mdplp.errors import ModelError, NotConverged
from mdplp.io.graphs import as_game
from mdplp.model.game import Game
from mdplp.model.objectives import DEFAULT_REWARD, Objective
from mdplp.model.validation import without_unavailable
from mdplp.solution import Solution, named_bounds
from mdplp.solvers.equations import equations_of
from mdplp.solvers.methods import Outcome, check_method, run_method
from mdplp.solvers.proof import Prover
from mdplp.solvers.watch import Unfinished, Watch, progress_is_visible

LEAST_TOLERANCE = 1e-15
# Below this many branches `auto` takes no time, and a thread would be most of its cost.
BRANCHES_WORTH_WATCHING = 500


def solve(
    game: Game | Any,
    objective: Objective | None = None,
    *,
    method: str = "auto",
    tolerance: float = 1e-6,
    time_limit: float | None = None,
    progress: bool | None = None,
    inner: str | None = None,
    lp_solver: Any = None,
) -> Solution:
    """Solve a game or a game graph, with proved bounds and strategies, or raise.

    `objective` defaults to the one that the game's file states. At every vertex,
    `upper - lower <= 2 * tolerance * max(|value|, floor)`. `time_limit` is in seconds. `progress`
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
    game = as_game(game)
    objective = _checked_objective(game, objective)
    _check_limits(tolerance, time_limit)
    game = _available_part(game, objective)
    equations = equations_of(game, objective)
    check_method(equations, method, inner, lp_solver)
    watch, branches = Watch(), len(game.probability)
    prover = Prover(equations, float(tolerance), watch)

    def work() -> Outcome:
        with kernels.workload(branches, quiet=progress is False):
            return run_method(prover, method, inner, lp_solver)

    try:
        if method == "auto" and time_limit is None and branches < BRANCHES_WORTH_WATCHING:
            outcome = work()
        else:
            shown = progress_is_visible() if progress is None else progress
            outcome = watch.run(work, time_limit, shown)
    except Unfinished as error:
        bounds = named_bounds(game, equations, np.array(prover.lower), np.array(prover.upper))
        raise NotConverged(str(error), *bounds) from None
    return Solution(game, objective, equations, outcome)


def _checked_objective(game: Game, objective: Objective | None) -> Objective:
    objective = game.objective if objective is None else objective
    if not isinstance(objective, Objective) or type(objective) is Objective:
        problem = "the model states no objective" if objective is None else f"got {objective!r}"
        raise ModelError(f"{problem}; pass one such as mdplp.Reach('win') or mdplp.Discounted(0.9)")
    return objective


def _check_limits(tolerance: float, time_limit: float | None) -> None:
    if not isinstance(tolerance, Real) or not LEAST_TOLERANCE <= tolerance < 1:
        raise ModelError(f"the tolerance must be from {LEAST_TOLERANCE} up to 1, not {tolerance!r}")
    if time_limit is not None and not (isinstance(time_limit, Real) and time_limit >= 0):
        raise ModelError(f"the time limit must be a number of seconds, not {time_limit!r}")


def _available_part(game: Game, objective: Objective) -> Game:
    """Infinite numbers in a further reward structure count only when it is the one played for."""
    name = getattr(objective, "reward", DEFAULT_REWARD)
    tables = game.tables if name == DEFAULT_REWARD else without_unavailable(game.tables, name)
    if tables is game.tables:
        return game
    return Game(
        replace(tables, rewards={name: tables.rewards[name]}),
        start=game.start,
        normalize=True,
        steps_are_ambiguous=game.steps_are_ambiguous,
    )
