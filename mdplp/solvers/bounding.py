"""Candidates for bounds: the damped fixed points, for given strategies or for the best ones."""

from __future__ import annotations

import numpy as np

from mdplp.model.arena import MAX, MIN, NONE, Array
from mdplp.solvers.blocks import Rules, settle
from mdplp.solvers.check import Bound
from mdplp.solvers.envelope import envelope
from mdplp.solvers.qualitative import analyse
from mdplp.solvers.reduction import Reduction, reduction_of
from mdplp.solvers.sweeps import LOWER, UPPER, Damping, Estimate
from mdplp.solvers.watch import Watch

# At a smaller damping rate there is no room for the envelope's extra width.
ENVELOPE_RATE = 1e-13


class Side:
    """One bound of one reduction, which can be tightened from where it last stood."""

    def __init__(
        self, reduction: Reduction, start: Array | None, watch: Watch, origin: Array | None = None
    ) -> None:
        self._reduction, self._watch, self._origin = reduction, watch, origin
        self.estimate = Estimate(reduction.project(start), reduction.strategy.copy())

    def bound(self, damping: Damping, frozen: int = 0) -> Bound:
        """The fixed point, with the players in the bit mask `frozen` held to their strategy."""
        reduction, estimate = self._reduction, self.estimate
        equations = reduction.equations
        name = "lower" if damping.side * equations.sign == LOWER else "upper"
        self._watch.begin(f"proving the {name} bounds", len(estimate.x))
        free, ordered = equations.players & ~frozen, reduction.image is not None
        rules = Rules(free, not reduction.stopping, ordered)
        settle(reduction.system, reduction.blocks, damping, rules, estimate, self._watch)
        strategy, rank = reduction.lift_strategy(estimate.strategy)
        if self._origin is not None:
            moving = strategy != NONE
            strategy[moving] = self._origin[strategy[moving]]
        return Bound(reduction.lift(estimate.x), strategy, rank)


def against(reduction: Reduction, player: int, strategy: Array, start: Array, watch: Watch) -> Side:
    """The opponent's best reply to this player's part of the strategy."""
    if not reduction.equations.players & player:
        return Side(reduction, start, watch)
    choices = reduction.equations.choices_left(player, strategy)
    equations = reduction.equations.keeping(choices)
    return Side(reduction_of(equations, analyse(equations)), start, watch, np.flatnonzero(choices))


class GivenStrategies:
    """What a proposal's two strategies secure."""

    def __init__(self, reduction: Reduction, proposal: Estimate, watch: Watch) -> None:
        self._lower = against(reduction, MAX, proposal.strategy, proposal.x, watch)
        self._upper = against(reduction, MIN, proposal.strategy, proposal.x, watch)

    def __call__(self, damping: Damping) -> tuple[Bound, Bound]:
        return self._lower.bound(damping), self._upper.bound(damping._replace(side=UPPER))


class BestStrategies:
    """What the players can secure when both are free to choose."""

    def __init__(self, reduction: Reduction, start: Array | None, watch: Watch) -> None:
        self._reduction, self._watch = reduction, watch
        # In an end component, values that are too high would take for ever to come down.
        self._side = Side(reduction, start if reduction.stopping else None, watch)
        self._attempts = 0

    def __call__(self, damping: Damping) -> tuple[Bound, Bound]:
        reduction, equations = self._reduction, self._reduction.equations
        lower, upwards = self._side.bound(damping), damping._replace(side=UPPER)
        self._attempts += 1
        if equations.system.stop and damping.rate > ENVELOPE_RATE:
            upper = envelope(equations, lower.values, lower.strategy, reduction.qualitative.zero)
            return lower, lower._replace(values=upper)
        if reduction.stopping:
            # Min could gain nothing but a shorter play, which matters only if bounds are wide.
            return lower, self._side.bound(upwards, frozen=MIN if self._attempts == 1 else 0)
        # The end components can be collapsed only once Min's strategy is fixed.
        reply = against(reduction, MIN, lower.strategy, lower.values, self._watch)
        return lower, reply.bound(upwards)
