"""One player's best mixtures so far, which Hoffman and Karp's step can only improve."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np

from mdplp.model.arena import MAX, Array
from mdplp.solvers.simultaneous.replies import Replies, opponent
from mdplp.solvers.simultaneous.shapley import Shapley, in_doubles

# Values that differ by less than this share are taken for equal.
NOISE = 1e-14
# Chances below these may be only the trace of values that have not quite converged.
TRACES = 1e-9, 1e-4


class Secured:
    """The best chances that one player has been offered, and their values against a best reply."""

    def __init__(self, replies: Replies, player: int, chances: Array) -> None:
        self._replies, self._player = replies, player
        self._sign = 1 if player == MAX else -1
        self.own, self.chances = replies.shapley.entries(player), chances
        given = replies.shapley.equations.given
        unknown = np.where(given, 0.0, -self._sign * np.inf)
        values = replies.values(chances, opponent(player))
        self.values = unknown if values is None else values

    def offer(self, chances: Array) -> bool:
        """Adopt these chances where they secure more, which secures the better of both values."""
        shapley = self._replies.shapley
        if (chances == self.chances)[self.own].all():
            return False
        if (values := self._replies.values(chances, opponent(self._player))) is None:
            return False
        new, old = in_doubles(values), in_doubles(self.values)
        gain, noise = self._sign * np.where(new == old, 0.0, new - old), NOISE * shapley.scale(new)
        better = gain > noise
        adopted = better if (gain < -noise).any() or not better.any() else np.ones_like(better)
        self.chances = np.where(shapley.entries(self._player, adopted), chances, self.chances)
        self.values = np.where(adopted, values, self.values)
        return bool(better.any())

    def improve(self, *proposals: Array) -> bool:
        """Try the proposals and then a Hoffman-Karp step; returns whether any gained."""
        shapley, player = self._replies.shapley, self._player
        gained = [self.offer(own) for both in proposals for own in variants(shapley, player, both)]
        return self.offer(shapley.apply(self.values, self.chances, player).chances) or any(gained)


def variants(shapley: Shapley, player: int, chances: Array) -> Iterator[Array]:
    """The chances, and them without tiny ones, for which a patient opponent could wait."""
    yield chances
    own = shapley.entries(player)
    for least in () if shapley.always_ends else TRACES:
        rounded = shapley.rounded(chances, least)
        if ((rounded > 0) != (chances > 0))[own].any():
            yield (chances := rounded)
