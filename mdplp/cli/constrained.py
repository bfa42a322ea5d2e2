"""`mdplp constrained`."""

from __future__ import annotations

from typing import Annotated

import mdplp
from mdplp.cli.lp import Fixed, Whole, show, with_moves
from mdplp.cli.names import vertex_named
from mdplp.cli.options import Exact, Latex, Problem, option, with_options_of
from mdplp.errors import ModelError

Limits = Annotated[list[str] | None, option("Limit a reward's total; repeatable.", "NAME=NUMBER")]


@with_options_of(Problem)
def constrained(
    problem: Problem,
    at_most: Limits = None,
    at_least: Limits = None,
    start: Annotated[str | None, option("Count the totals from here.", "V")] = None,
    exact: Exact = False,
    fix: Fixed = None,
    latex: Latex = False,
    whole: Whole = False,
) -> None:
    """Optimise an MDP's discounted or total reward within limits on its other rewards."""
    solution = mdplp.solve_constrained(
        with_moves(problem.game, fix),
        problem.objective,
        at_most=_limits(at_most),
        at_least=_limits(at_least),
        start=None if start is None else vertex_named(problem.game, start),
        exact=exact,
    )
    show([solution], latex, whole)


def _limits(pairs: list[str] | None) -> dict[str, str]:
    limits: dict[str, str] = {}
    for pair in pairs or ():
        name, equals, bound = pair.rpartition("=")
        if not equals or name in limits:
            raise ModelError(f"give each limit once, as NAME=NUMBER; got {pair!r}")
        limits[name] = bound
    return limits
