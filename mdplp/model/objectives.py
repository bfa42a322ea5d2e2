"""What the players play for."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from mdplp.errors import ModelError
from mdplp.model.numbers import Number, fraction

DEFAULT_REWARD = "reward"


@dataclass(frozen=True, kw_only=True)
class Objective:
    """A payoff of player 1, who maximises it. `minimize=True` swaps the two players' aims."""

    minimize: bool = False

    def __post_init__(self) -> None:
        if self.minimize not in (True, False):
            raise ModelError(f"minimize must be True or False, not {self.minimize!r}")
        # An iterator would be empty the second time that the objective is solved.
        for name, value in vars(self).items():
            if isinstance(value, Iterator):
                object.__setattr__(self, name, list(value))


@dataclass(frozen=True)
class Reach(Objective):
    """The probability of visiting `target` before `avoid`; starting there counts.

    Each is one vertex (a string or a tuple always is), or a list, set, range, predicate, boolean
    array or `game.labels[name]`. A vertex in both is a target.
    """

    target: Any
    avoid: Any = ()


@dataclass(frozen=True)
class Discounted(Objective):
    """The expected sum of `discount**i` times the reward of step i, for 0 <= discount < 1."""

    discount: Number
    reward: str = field(default=DEFAULT_REWARD, kw_only=True)

    def __post_init__(self) -> None:
        super().__post_init__()
        try:
            discount = fraction(self.discount)
        except ModelError as error:
            raise ModelError(f"the discount {error}") from None
        if discount == 1:
            raise ModelError(
                "the discount must be below 1; the undiscounted sum is the TotalReward objective"
            )
        if not 0 <= discount < 1:
            raise ModelError(f"the discount must be at least 0 and below 1, not {self.discount}")
