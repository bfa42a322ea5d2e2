"""What the reductions share: their result, their checks, and the ways back for values."""

from __future__ import annotations

from collections.abc import Callable
from fractions import Fraction
from typing import Any, NamedTuple, NoReturn

import numpy as np

from mdplp.errors import ModelError, NotApplicable
from mdplp.io.graphs import as_game
from mdplp.model.arena import Array
from mdplp.model.game import Game
from mdplp.model.objectives import Objective
from mdplp.model.question import Question, question_of
from mdplp.model.rationals import Rational, as_fraction, doubles, rational
from mdplp.model.tables import Tables
from mdplp.solution import Solution
from mdplp.solvers.ladder import rounded_towards
from mdplp.solvers.proof import Side
from mdplp.solvers.routes import Answer
from mdplp.solvers.sweeps import LOWER, UPPER


class Reduction(NamedTuple):
    """The new `game` and `objective`. `back` turns their `Solution` into one of the old game.

    >>> import mdplp
    >>> old = mdplp.gallery.two_states()
    >>> game, objective, back = mdplp.reductions.discounted_to_simple_stochastic(old)
    >>> back(mdplp.solve(game, objective, exact=True)).value
    Fraction(-60, 7)
    """

    game: Game
    objective: Objective
    back: Callable[[Solution], Solution]

    def then(self, reduce: Callable[[Game, Objective], Reduction]) -> Reduction:
        """Reduce further. The result's `back` leads all the way to the first game.

        >>> import mdplp
        >>> from mdplp.reductions import discounted_to_simple_stochastic, mean_payoff_to_discounted
        >>> loop = mdplp.from_transitions([(0, "on", 1, 1, 3), (1, "on", 0, 1, 4)])
        >>> chain = mean_payoff_to_discounted(loop).then(discounted_to_simple_stochastic)
        >>> chain.back(mdplp.solve(chain.game, chain.objective, exact=True)).values[0]
        Fraction(7, 2)
        """
        game, objective, back = reduce(self.game, self.objective)
        return Reduction(game, objective, lambda solution: self.back(back(solution)))


def asked(
    game: Game | Any, objective: Objective | None, kind: type[Objective], example: str = ""
) -> Question:
    """The question that is to be reduced, whose objective must be of this kind.

    Without one it is the game's own, or else the kind's default if it needs no `example` argument.
    """
    game = as_game(game)
    if objective is None and isinstance(game.objective, kind):
        objective = game.objective
    elif objective is None and not example:
        objective = kind()
    if not isinstance(objective, kind):
        problem = "the game states none" if objective is None else f"got {objective!r:.80}"
        raise NotApplicable(
            f"this reduction starts from an objective such as mdplp.{kind.__name__}({example}), "
            f"but {problem}"
        )
    question = question_of(game, objective)
    if question.horizon is not None:
        raise NotApplicable(
            "this reduction is for plays of unlimited length: leave out the horizon"
        )
    return question


def reduced(
    question: Question, tables: Tables, objective: Objective, back: Callable[[Answer], Answer]
) -> Reduction:
    """The reduction to these tables, in which the old vertices come first and keep their names."""
    old = question.game
    game = Game(
        tables, start=old.start, start_distribution=old.start_distribution, objective=objective
    )

    def solution_back(solution: Solution) -> Solution:
        # The values that `evaluate` gives, in a subclass, are not those of the game.
        if type(solution) is not Solution or not _same(solution._question, game, objective):
            raise ModelError(
                "back takes a solution of the reduction's own game and objective: "
                "mdplp.solve(reduction.game, reduction.objective, exact=True)"
            )
        return Solution(question, back(solution._answer))

    return Reduction(game, objective, solution_back)


def _same(solved: Question, game: Game, objective: Objective) -> bool:
    wanted = question_of(game, objective)
    return (
        solved.game is game
        and type(solved.objective) is type(objective)
        and solved.reward == wanted.reward
        and (solved.discount, solved.horizon) == (wanted.discount, None)
        and all(
            np.array_equal(getattr(solved, field), getattr(wanted, field))
            for field in ("owner", "target", "avoid")
        )
    )


def exact_bounds(answer: Answer, size: int) -> tuple[Array, Array]:
    """The lower and upper bounds of the first vertices, as rationals."""
    lower, upper = (
        np.array(
            [rational((side.precise or {}).get(*pair)) for pair in enumerate(side.values[:size])],
            object,
        )
        for side in (answer.lower, answer.upper)
    )
    return lower, upper


def rescaled(answer: Answer, offsets: Array, factor: Rational, shift: Rational) -> Answer:
    """The answer with these moves, in which the first vertices have `factor * value + shift`."""
    lower, upper = (bound * factor + shift for bound in exact_bounds(answer, len(offsets)))
    if answer.values.dtype == object:
        return Answer(Side(lower), lower, Side(upper), offsets, answer.stats)
    below, above = (
        Side(np.array([rounded_towards(side, x) for x in bound]), dict(enumerate(bound)))
        for side, bound in ((LOWER, lower), (UPPER, upper))
    )
    values = np.array([rational(x) for x in answer.values[: len(offsets)]]) * factor + shift
    values = np.clip(doubles(values), below.values, above.values)
    return Answer(below, values, above, offsets, answer.stats)


def rounded(question: Question, lower: Array, upper: Array, denominator: int) -> Array:
    """For each vertex, the one fraction between its bounds with a denominator up to that."""
    values = np.empty(len(lower), object)
    for vertex, (least, most) in enumerate(zip(lower, upper, strict=True)):
        middle = Fraction(as_fraction((least + most) / 2))
        value = values[vertex] = rational(middle.limit_denominator(denominator))
        # Any other such fraction p/q is at least 1 / (q * value.q) away.
        if max(most - value, value - least) * denominator * value.q >= 1:
            refuse_bounds(question, vertex)
    return values


def refuse_bounds(question: Question, vertex: int) -> NoReturn:
    """Say that a solution in doubles does not decide the old game."""
    where = question.game.tables.describe_vertex(vertex)
    raise ModelError(
        f"the solution's bounds are too wide to decide {where} of the original game: "
        "solve the reduced game with exact=True"
    )
