"""The textbook methods for simultaneous moves, as generators that end when they can do no more."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np

from mdplp.solvers.simultaneous.replies import Replies
from mdplp.solvers.simultaneous.secured import Secured
from mdplp.solvers.simultaneous.shapley import Step


def value_iteration(replies: Replies, start: Step) -> Iterator[Step]:
    """Shapley's method: replace x by T x."""
    step = start
    while step.residual > 2.0**-53:
        step = replies.shapley.apply(step.values, step.chances)
        yield step


def hoffman_karp(replies: Replies, start: Step) -> Iterator[Step]:
    """Find the best reply to the leader's mixtures, solve the matrices of its values, and repeat.

    The values only move in the leader's favour, and at least as far as T would move them.
    """
    shapley = replies.shapley
    player, chances = shapley.leader, start.chances
    secured = Secured(replies, player, chances)
    while True:
        improved = shapley.apply(secured.values, np.where(secured.own, secured.chances, chances))
        chances = improved.chances
        played = np.where(secured.own, secured.chances, chances)
        yield Step(secured.values, played, improved.residual)
        if not secured.offer(chances):
            return


def newton(replies: Replies, start: Step, sweeps: int = 0) -> Iterator[Step]:
    """Pollatschek and Avi-Itzhak's method: solve the matrices, and evaluate both mixtures.

    It is Newton's method for T x = x: very fast near the value, but it can cycle. `sweeps` of T
    after each step cheaply mend the places where it has overshot.
    """
    step = replies.shapley.apply(start.values, start.chances)
    while (values := replies.values(step.chances)) is not None:
        step = replies.shapley.apply(values, step.chances)
        yield step._replace(values=values)
        for _ in range(sweeps):
            step = replies.shapley.apply(step.values, step.chances)
