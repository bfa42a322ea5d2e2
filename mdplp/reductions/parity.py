"""Parity games to mean-payoff games (Puri; Jurdziński).

With n vertices, priority p becomes the reward (-n)**p. A simple cycle has at most n vertices, so
its largest priority outweighs the rest: the cycle's sum is positive if that is even, and else
negative. Even wins where the mean payoff is positive, by the same strategy.
"""

from __future__ import annotations

from dataclasses import replace
from fractions import Fraction
from typing import Any

import numpy as np

from mdplp.errors import NotApplicable
from mdplp.model.arena import factorized
from mdplp.model.game import Game
from mdplp.model.numbers import Numbers
from mdplp.model.objectives import DEFAULT_REWARD, MeanPayoff, Parity
from mdplp.model.tables import Reward
from mdplp.reductions.reduction import Reduction, asked, exact_bounds, reduced, refuse_bounds
from mdplp.solvers.parity.route import answer_of
from mdplp.solvers.routes import Answer

PRIORITY_LIMIT = 10_000


def parity_to_mean_payoff(game: Game | Any, objective: Parity | None = None) -> Reduction:
    """The same graph, with the reward (-n)**p at a vertex of priority p, for n vertices.

    Gaps between priorities are closed first, which changes no winner.

    >>> import networkx as nx, mdplp
    >>> graph = nx.DiGraph([("a", "a"), ("a", "b"), ("b", "a")])
    >>> graph.add_node("a", player="max", priority=1)
    >>> graph.add_node("b", player="min", priority=2)
    >>> game, objective, back = parity_to_mean_payoff(graph)
    >>> solution = mdplp.solve(game, objective, exact=True)
    >>> solution.values["a"], back(solution).winning_regions.even
    (Fraction(1, 1), {'a', 'b'})
    """
    question = asked(game, objective, Parity)
    tables, size = question.game.tables, len(question.owner)
    assert tables.priority is not None
    codes, priorities = factorized(tables.priority)
    compressed = np.cumsum(np.diff(priorities % 2, prepend=0) != 0)
    if compressed[-1] > PRIORITY_LIMIT:
        raise NotApplicable(
            f"the priorities alternate between even and odd {compressed[-1]:,} times, and rewards "
            f"are built for up to {PRIORITY_LIMIT:,}. Solve the game with mdplp.Parity() itself"
        )
    powers = [Fraction(1)]
    for _ in range(compressed[-1]):
        powers.append(powers[-1] * -size)
    rewards = {DEFAULT_REWARD: Reward(Numbers.coded(compressed[codes], powers))}

    def back(answer: Answer) -> Answer:
        lower, upper = exact_bounds(answer, size)
        if (undecided := (lower <= 0) & (upper >= 0)).any():
            refuse_bounds(question, int(undecided.argmax()))
        return answer_of(lower > 0, answer.offsets, answer.stats, answer.values.dtype == object)

    mean_payoff = MeanPayoff(minimize=question.objective.minimize)
    return reduced(question, replace(tables, rewards=rewards, priority=None), mean_payoff, back)
