"""The proof step for simultaneous moves.

A mixed strategy secures the value of the MDP that it leaves to the opponent. So the proved lower
bound of Max's MDP and the proved upper bound of Min's enclose the game's value, however the
mixtures were found and whether or not plays end.
"""

from __future__ import annotations

from itertools import product
from typing import NamedTuple

import numpy as np

from mdplp.errors import ModelError
from mdplp.model.arena import MAX, MIN, Array
from mdplp.model.question import Question
from mdplp.solvers.methods import Options
from mdplp.solvers.routes import Answer
from mdplp.solvers.simultaneous.replies import Replies, opponent
from mdplp.solvers.simultaneous.secured import variants
from mdplp.solvers.watch import Unfinished


class Guarantee(NamedTuple):
    """What a player's chances secure: the `bound` in the `answer` to the opponent's `question`."""

    chances: Array
    question: Question
    answer: Answer
    bound: Array


class MixtureProver:
    """Proves what proposed chances secure, and keeps the best lower and upper bounds in `best`."""

    def __init__(self, replies: Replies, tolerance: float, best: list[Array]) -> None:
        self._replies, self._tolerance, self._best = replies, tolerance, best
        self._latest: dict[int, list[Guarantee]] = {MAX: [], MIN: []}

    def prove(self, chances: Array) -> tuple[Guarantee, Guarantee] | None:
        """Max's and Min's guarantees, if they are within the tolerance of each other."""
        shapley = self._replies.shapley
        for player, earlier in self._latest.items():
            tried = (self._guarantee(player, own) for own in variants(shapley, player, chances))
            self._latest[player] = [*filter(None, tried), *earlier[:1]]
        pairs = list(product(self._latest[MAX], self._latest[MIN]))
        excesses = [self.excess(lower.bound, upper.bound) for lower, upper in pairs]
        return pairs[int(np.argmin(excesses))] if min(excesses, default=2) <= 1 else None

    def excess(self, lower: Array, upper: Array) -> float:
        """By what factor the widest bounds exceed the tolerance."""
        lower, upper = (np.where(lower == upper, 0.0, bound) for bound in (lower, upper))
        excess = self._replies.shapley.equations.excess(lower, upper, self._tolerance)
        return np.inf if np.isnan(excess) else excess

    def _guarantee(self, player: int, chances: Array) -> Guarantee | None:
        replies = self._replies
        own = replies.shapley.entries(player)
        for known in self._latest[player]:
            if (known.chances == chances)[own].all():
                return known
        question = replies.question(chances, opponent(player))
        try:
            answer = replies.proved(question, Options(tolerance=max(self._tolerance / 4, 1e-15)))
        except (ModelError, Unfinished):
            # Poor chances may leave a sum that is not defined, or a needlessly stiff MDP.
            replies.shapley.watch.raise_if_stopped()
            return None
        bound = replies.padded((answer.lower if player == MAX else answer.upper).values)
        side, closer = (0, np.maximum) if player == MAX else (1, np.minimum)
        self._best[side] = closer(self._best[side], bound)
        return Guarantee(chances, question, answer, bound)
