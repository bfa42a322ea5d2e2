"""The proof step for payoffs whose games have no Bellman equation with a one-sided solution.

For a mean payoff, and for sums of both signs in which a play can idle for ever, each strategy is
bounded by the opponent's best reply, a one-player problem. In a two-player game the strategies come
from discounted games: those for a discount close enough to 1 are optimal (Blackwell).
"""

from __future__ import annotations

from collections.abc import Iterator
from fractions import Fraction
from itertools import count
from typing import NamedTuple, Protocol

import numpy as np

from mdplp.lazy import cached_property
from mdplp.model.arena import MAX, MIN, NONE, Array, starts
from mdplp.solvers.blocks import FINEST_RATE, damping_of
from mdplp.solvers.bounding import Solver
from mdplp.solvers.equations import Equations, renumbered
from mdplp.solvers.exact import solve_exactly
from mdplp.solvers.proof import Proved, Side, between
from mdplp.solvers.qualitative import Qualitative, analyse
from mdplp.solvers.reduction import reduction_of
from mdplp.solvers.sweeps import UNDAMPED, Estimate
from mdplp.solvers.watch import TOO_STIFF, Unfinished, Watch

DISCOUNTS = [1 - Fraction(1, 10**digits) for digits in (2, 4, 6, 9, 12)]
# Then the digits of the discount double, in exact mode for as long as it takes.
FIRST_EXACT_DIGITS, DOUBLINGS = 15, 10
EXACT_BRANCH_LIMIT = 300_000
# Two replies, and what each strategy loses, share the tolerance.
TOLERANCE_SHARE = 1 / 8


class Reply(NamedTuple):
    """An upper bound on what the one player, Max, can get; its best strategy; and their values."""

    upper: Side
    strategy: Array
    values: Array


class BestReply(Protocol):
    """Solves one-player equations: in rationals from a strategy if the tolerance is 0.

    The result is None if the player can get infinitely much.
    """

    def __call__(
        self, equations: Equations, start: Array | None, tolerance: float, watch: Watch
    ) -> Reply | None: ...


class Duel:
    """Has the interface of `Prover`."""

    def __init__(
        self, equations: Equations, best_reply: BestReply, tolerance: float, watch: Watch
    ) -> None:
        self.equations, self.tolerance, self.watch = equations, tolerance, watch
        self._best_reply = best_reply
        self.lower = np.where(equations.given, 0.0, -np.inf)
        self.upper = np.where(equations.given, 0.0, np.inf)

    @cached_property
    def qualitative(self) -> Qualitative:
        """Nothing is decided on the graph."""
        return analyse(self.equations.discounted(DISCOUNTS[0]))

    def prove(self, proposal: Estimate | None = None) -> Proved:
        """Prove the proposal's strategies, or else better ones; raise `Unfinished` if neither."""
        return self._solve(proposal and proposal.strategy, self.tolerance)

    def solve_exactly(self, strategy: Array | None = None) -> Proved:
        """Go on in rationals from the strategy, or from one that is best in doubles."""
        if strategy is None:
            try:
                strategy = self.prove().strategy
            except Unfinished:  # rationals need no good start
                self.watch.raise_if_stopped()
                strategy = self.qualitative.strategy
        return self._solve(strategy, 0)

    def secured(self, player: int, strategy: Array) -> Side:
        """The bound that this player's strategy secures, with the evidence for it."""
        reply = self._reply(player, strategy, self.tolerance)
        assert reply is not None
        return reply.upper

    def _solve(self, proposal: Array | None, tolerance: float) -> Proved:
        replies: dict[tuple[int, bytes], Reply | None] = {}

        def against(player: int, strategy: Array | None) -> Reply | None:
            """The reply to a player with nothing to decide is found only once."""
            moves = b"" if strategy is None else strategy[self.equations.decides(player)].tobytes()
            if (player, moves) not in replies:
                replies[player, moves] = self._reply(player, strategy, tolerance)
            return replies[player, moves]

        def strategies() -> Iterator[Array]:
            if proposal is not None:
                yield proposal
            if self.equations.players == MAX | MIN:
                yield from self._discounted_strategies(proposal, tolerance)
            elif reply := against(MAX if self.equations.players == MIN else MIN, proposal):
                yield reply.strategy

        for strategy in strategies():
            lower, upper = against(MAX, strategy), against(MIN, strategy)
            if lower and upper and (proved := self._accept(lower, upper, strategy, tolerance)):
                return proved._replace(repaired=proposal is not None and strategy is not proposal)
        raise Unfinished(TOO_STIFF)

    def _reply(self, player: int, strategy: Array | None, tolerance: float) -> Reply | None:
        """The bound that the player's strategy secures, in the signs of our equations."""
        equations, start = self.equations, strategy
        choices = np.ones(len(equations.system.reward), bool)
        if strategy is not None and equations.players & player:
            choices = equations.choices_left(player, strategy)
            equations, start = equations.keeping(choices), renumbered(strategy, starts(choices))
        opponent = equations.negated() if player == MAX else equations
        reply = self._best_reply(opponent, start, tolerance * TOLERANCE_SHARE, self.watch)
        if reply is None:
            return None
        reply = reply._replace(strategy=renumbered(reply.strategy, np.flatnonzero(choices)))
        if player == MAX:
            reply = Reply(reply.upper.negated(), reply.strategy, 0 - reply.values)
        if tolerance:
            best, closer = (self.lower, np.maximum) if player == MAX else (self.upper, np.minimum)
            closer(best, reply.upper.values, out=best)
        return reply

    def _accept(
        self, lower: Reply, upper: Reply, strategy: Array, tolerance: float
    ) -> Proved | None:
        least, most = lower.upper.values, upper.upper.values
        if not tolerance:
            return (
                Proved(lower.upper, most, upper.upper, strategy) if (least == most).all() else None
            )
        if not self.equations.excess(least, most, tolerance) <= 1:
            return None
        values = between(self.equations, least, (lower.values + upper.values) / 2, most, tolerance)
        return Proved(lower.upper, values, upper.upper, strategy)

    def _discounted_strategies(self, strategy: Array | None, tolerance: float) -> Iterator[Array]:
        qualitative = self.qualitative
        for discount in DISCOUNTS if tolerance else ():
            equations = self.equations.discounted(discount)
            start = qualitative if strategy is None else qualitative._replace(strategy=strategy)
            solver = Solver(reduction_of(equations, start, always_copy=True), None, self.watch)
            damping = damping_of(equations, UNDAMPED, 10 * FINEST_RATE)
            strategy = solver.bound(damping, evaluate_first=True).strategy
            yield strategy
        assert strategy is not None
        if tolerance and len(self.equations.system.successor) > EXACT_BRANCH_LIMIT:
            return
        for doubling in range(DOUBLINGS) if tolerance else count():
            digits = FIRST_EXACT_DIGITS << doubling
            equations = self.equations.discounted(1 - Fraction(1, 10**digits))
            strategy = np.where(strategy == NONE, qualitative.strategy, strategy)
            strategy = solve_exactly(equations, qualitative, strategy, self.watch).strategy
            yield strategy
