"""What the players play for."""

from __future__ import annotations

from collections.abc import Hashable, Iterator, Mapping, Set
from dataclasses import dataclass, field
from numbers import Integral
from typing import Any

from mdplp.errors import MissingArgument, ModelError
from mdplp.model.numbers import Number, fraction

DEFAULT_REWARD = "reward"


@dataclass(frozen=True, kw_only=True)
class Objective:
    """A payoff of player 1, who maximises it. `minimize=True` swaps the two players' aims."""

    minimize: bool = False

    def __post_init__(self) -> None:
        if self.minimize not in (True, False):
            raise ModelError(f"minimize must be True or False, not {self.minimize!r}")
        horizon = getattr(self, "horizon", None)
        is_count = isinstance(horizon, Integral) and not isinstance(horizon, bool)
        if horizon is not None and not (is_count and horizon >= 0):
            raise ModelError(f"the horizon must be a whole number of moves, not {horizon!r}")
        for name in vars(self).keys() & VERTEX_SETS:
            _check_vertex_set(name, getattr(self, name))
        # An iterator would be empty the second time that the objective is solved.
        for name, value in vars(self).items():
            if isinstance(value, Iterator):
                object.__setattr__(self, name, list(value))


def _check_vertex_set(name: str, value: Any) -> None:
    if value is None:
        remedy = "name a vertex or a list of them" if name == "target" else "leave it out"
        raise ModelError(f"{name} cannot be None; {remedy}")
    # A graph's nodes are a mapping too, but also a set.
    if isinstance(value, Mapping) and not isinstance(value, Set):
        raise ModelError(
            f"{name} is a vertex or a list of them, and not a dict, whose values would not count. "
            "For payoffs at terminals, give those a reward and use TotalReward"
        )


@dataclass(frozen=True, kw_only=True)
class RewardObjective(Objective):
    """A payoff that is made of the rewards in the structure named `reward`."""

    reward: str = DEFAULT_REWARD

    def __post_init__(self) -> None:
        super().__post_init__()
        if not isinstance(self.reward, Hashable) or callable(self.reward):
            raise ModelError(
                "reward is the name of one of the model's reward structures, such as 'cost'; the "
                "rewards themselves go into the model"
            )


@dataclass(frozen=True)
class Reach(Objective):
    """The probability of visiting `target` before `avoid`, within `horizon` moves if given.

    Each is one vertex (a string or a tuple always is), or a list, set, range, predicate, boolean
    array or `game.labels[name]`. Starting there counts, and a vertex in both is a target.

    >>> import mdplp
    >>> mdplp.solve(mdplp.gallery.ten_vertices(), Reach("win", avoid="c"), exact=True).value
    Fraction(1, 3)
    """

    target: Any
    avoid: Any = ()
    horizon: int | None = None


@dataclass(frozen=True)
class Discounted(RewardObjective):
    """The expected sum of `discount**i` times the reward of step i, for 0 <= discount < 1.

    >>> import mdplp
    >>> game = mdplp.from_transitions([("s", "stay", "s", 1, 3)], start="s")
    >>> mdplp.solve(game, Discounted("2/3"), exact=True).value
    Fraction(9, 1)
    """

    discount: Number
    horizon: int | None = None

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
            hint = (
                f"; write {float(discount) / 100:g} for that percentage"
                if 2 < discount < 100
                else ""
            )
            raise ModelError(
                f"the discount must be at least 0 and below 1, not {self.discount}{hint}"
            )


@dataclass(frozen=True)
class TotalReward(RewardObjective):
    """The expected sum of what is collected before `until`, within `horizon` moves if given.

    A play that never gets there keeps its sum.

    >>> import mdplp
    >>> mdplp.solve(mdplp.gallery.toymaker(), TotalReward(horizon=2), exact=True).value
    Fraction(41, 5)
    """

    until: Any = ()
    horizon: int | None = None


@dataclass(frozen=True)
class RewardToReach(RewardObjective):
    """The expected sum of what is collected before `target`; missing it pays infinity.

    >>> import mdplp
    >>> rows = [("s", "wait", "s", 1, 0), ("s", "go", "home", 1, 5)]
    >>> game = mdplp.from_transitions(rows, start="s")
    >>> [mdplp.solve(game, RewardToReach("home", minimize=m)).value for m in (True, False)]
    [5.0, inf]
    """

    target: Any
    minimize: bool = field(default=None, kw_only=True)  # type: ignore[assignment]

    def __post_init__(self) -> None:
        if self.minimize is None:
            raise MissingArgument(
                "RewardToReach needs minimize=True (the cheapest way to the target) or "
                "minimize=False (the dearest)"
            )
        super().__post_init__()


@dataclass(frozen=True)
class MeanPayoff(RewardObjective):
    """The long-run average reward per step. A play that ends earns 0 from then on.

    >>> import mdplp
    >>> mdplp.solve(mdplp.gallery.toymaker(), MeanPayoff(), exact=True).value
    Fraction(2, 1)
    """


@dataclass(frozen=True)
class Parity(Objective):
    """1 if the largest priority that is seen infinitely often is even, else 0.

    Player 1 is Even and player 2 Odd. Every vertex needs a `priority` and a move, and there is no
    chance.

    >>> import networkx as nx, mdplp
    >>> graph = nx.DiGraph([("a", "a"), ("a", "b"), ("b", "a")])
    >>> graph.add_node("a", player="max", priority=1)
    >>> graph.add_node("b", player="min", priority=2)
    >>> solution = mdplp.solve(graph, Parity())
    >>> solution.winning_regions.even, solution.strategy["a"]
    ({'a', 'b'}, 'b')
    """


# The word for each payoff in files and options, and the field that its argument fills.
PAYOFFS: dict[str, tuple[type[Objective], str | None]] = {
    "reach": (Reach, "target"),
    "discount": (Discounted, "discount"),
    "mean_payoff": (MeanPayoff, None),
    "total_reward": (TotalReward, None),
    "reward_to_reach": (RewardToReach, "target"),
    "parity": (Parity, None),
}
AMENDMENTS = "avoid", "until", "horizon", "reward", "minimize"
VERTEX_SETS = "target", "avoid", "until"
