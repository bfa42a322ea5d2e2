"""Mean-payoff games without chance to discounted games (Zwick and Paterson).

Take n vertices and whole rewards of size up to W. Under positional strategies a play is a path into
a cycle, so its mean is a fraction with a denominator up to n, and 1 - discount times its discounted
sum is less than 2 n W (1 - discount) away. At the discount 1 - 1/(4 n**3 W) that is less than half
the distance between two such fractions. So rounding gives the mean, and optimal strategies stay so.
"""

from __future__ import annotations

import math
from fractions import Fraction
from typing import Any

import numpy as np

from mdplp.errors import NotApplicable
from mdplp.model.game import Game
from mdplp.model.objectives import Discounted, MeanPayoff
from mdplp.model.parity import chance_choice
from mdplp.model.rationals import exact_choices, rational, rationals
from mdplp.reductions.reduction import Reduction, asked, exact_bounds, reduced, rounded
from mdplp.solvers.proof import Side
from mdplp.solvers.routes import Answer


def mean_payoff_to_discounted(game: Game | Any, objective: MeanPayoff | None = None) -> Reduction:
    """The same game at the discount 1 - 1/(4 n**3 W), for n vertices and rewards of size up to W.

    W counts in units of the rewards' common denominator. A game with chance is refused.

    >>> import mdplp
    >>> loop = mdplp.from_transitions([(0, "on", 1, 1, 3), (1, "on", 0, 1, 4)])
    >>> game, objective, back = mean_payoff_to_discounted(loop)
    >>> objective.discount, back(mdplp.solve(game, objective)).values[0]
    (Fraction(127, 128), Fraction(7, 2))
    """
    question = asked(game, objective, MeanPayoff)
    tables, size, stated = question.game.tables, len(question.owner), question.objective
    assert isinstance(stated, MeanPayoff)
    if (choice := chance_choice(tables.arena)) is not None:
        raise NotApplicable(
            f"{tables.describe_choice(choice)}: chance picks the successor, and this reduction is "
            "valid only without chance. Solve the game with mdplp.MeanPayoff() itself"
        )
    choices = np.arange(tables.arena.choice_start[-1])
    rewards = exact_choices(tables, question.reward, choices)[0].tolist()
    if question.reward.vertex is not None:
        rewards += rationals(question.reward.vertex, question.terminal).tolist()
    units = math.lcm(*{int(reward.q) for reward in rewards})
    largest = max(int(max(map(abs, rewards), default=0) * units), 1)
    stop = Fraction(1, 4 * size**3 * largest)

    def back(answer: Answer) -> Answer:
        lower, upper = (bound * rational(stop * units) for bound in exact_bounds(answer, size))
        error = rational(2 * size * largest * stop)
        values = rounded(question, lower - error, upper + error, size) / units
        return Answer(Side(values), values, Side(values), answer.offsets, answer.stats)

    discounted = Discounted(1 - stop, reward=stated.reward, minimize=stated.minimize)
    return reduced(question, tables, discounted, back)
