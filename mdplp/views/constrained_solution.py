"""The answer to a problem with side constraints."""

from __future__ import annotations

from collections.abc import Hashable, Iterator, Mapping, Sequence
from functools import partial
from typing import Any

from mdplp.mappings import ByMove
from mdplp.solvers.side_constraints import Limit
from mdplp.text import plain
from mdplp.views.lp_layout import (
    NOTHING,
    RELATIONS,
    Block,
    Grid,
    Piece,
    Remark,
    Sheet,
    distinct_texts,
    numeral,
    shortened,
    words,
)

SPACE = Piece(" ", " ")


class ConstrainedSolution(Sheet):
    """A randomised policy that is optimal from the start, and what it earns there.

    `policy[vertex][move]` is a probability, and `flows[vertex][move]` how often the move is made.
    `totals[reward]` is the policy's expected sum, and `value` that of the objective.
    `shadow_prices[reward]` is the derivative of `value` by the limit on that reward.

    >>> import mdplp
    >>> best = mdplp.solve_constrained(mdplp.gallery.forest(), at_most={"reward": 10})
    >>> round(best.value, 6), best.shadow_prices
    (10.0, {'reward': 1.0})
    """

    def __init__(
        self,
        played_for: str,
        totals: Mapping[str, Any],
        priced: Sequence[tuple[Limit, Any]],
        policy: dict[Hashable, dict[Hashable, Any]],
        flows: ByMove,
    ) -> None:
        self._played_for, self._priced = played_for, priced
        self.value, self.totals = totals[played_for], totals
        self.policy = self.strategy = policy
        self.flows = flows
        self.shadow_prices: dict[str, Any] = {}
        for limit, price in priced:
            self.shadow_prices[limit.reward] = self.shadow_prices.get(limit.reward, 0) + price

    def blocks(self, whole: bool) -> list[Block]:
        """The value, the limits, and the moves that the policy makes."""
        limits = [
            [
                words(plain(name)),
                numeral(self.totals[name]),
                numeral(bound).between(RELATIONS[relation].between(NOTHING, SPACE), NOTHING),
                numeral(price),
            ]
            for (name, relation, bound), price in self._priced
        ]
        count = sum(chance > 0 for chances in self.policy.values() for chance in chances.values())
        moves = partial(Grid, ["vertex", "move", "probability", "flow"])
        return [
            Remark(f"Optimal {self._played_for} from the start:", numeral(self.value)),
            *[Grid(["reward", "total", "limit", "shadow price"], limits)] * bool(limits),
            *shortened(moves, self._moves(), count, whole),
        ]

    def _moves(self) -> Iterator[list[Piece]]:
        for name, vertex in zip(distinct_texts(self.policy), self.policy, strict=True):
            chances, flows = self.policy[vertex], self.flows[vertex]
            for text, move in zip(distinct_texts(chances), chances, strict=True):
                if chances[move] > 0:
                    yield [words(name), words(text), numeral(chances[move]), numeral(flows[move])]
