"""Candidates for bounds: the damped fixed points, for given strategies or for the best ones."""

from __future__ import annotations

from collections.abc import Iterator
from copy import copy
from queue import SimpleQueue

import numpy as np

from mdplp.model.arena import MAX, MIN, Array
from mdplp.solvers.blocks import parts_of, rules_of, settle
from mdplp.solvers.check import Bound
from mdplp.solvers.envelope import envelopes
from mdplp.solvers.equations import Equations, renumbered
from mdplp.solvers.evaluation import FIRST_HABIT
from mdplp.solvers.plateaus import merge_plateaus
from mdplp.solvers.qualitative import analyse, is_proper
from mdplp.solvers.reduction import Reduction, reduction_of
from mdplp.solvers.rounds import Rules
from mdplp.solvers.sweeps import LOWER, UPPER, Damping, Estimate
from mdplp.solvers.watch import Watch
from mdplp.threads import both

# At a smaller damping rate there is no room for the envelope's extra width.
ENVELOPE_RATE = 1e-13
# Neighbours are level if they differ by no more than one of these multiples of the damping rate.
PLATEAU_SLOPES = (1000, 10)
# A bound that begins at the opposite one and changes by this share can no longer be close to it.
STRAYING = 0.01


class Solver:
    """Finds damped fixed points of one reduction, each from where the last one stood."""

    def __init__(
        self, reduction: Reduction, start: Array | None, watch: Watch, origin: Array | None = None
    ) -> None:
        self.reduction, self._watch, self._origin = reduction, watch, origin
        self._estimate = Estimate(reduction.project(start), reduction.strategy.copy())
        self._habit = FIRST_HABIT

    def bound(self, damping: Damping, frozen: int = 0, evaluate_first: bool = False) -> Bound:
        """The fixed point, with the players in the bit mask `frozen` held to their strategy."""
        rules = self._rules(frozen)
        return self._bound(
            damping, rules._replace(evaluate_first=True) if evaluate_first else rules
        )

    def both_bounds(self, damping: Damping, frozen: int) -> Iterator[Bound]:
        """The fixed point, and the opposite one with these players held to its strategy.

        The second follows the first through the blocks, on another thread. It is given up if it
        strays so far that it would be of no use.
        """
        opposite, parts = damping._replace(side=-damping.side), parts_of(self.reduction)
        system, watch = self.reduction.system, self._watch
        if len(parts) < 2:
            yield self.bound(damping)
            yield self.fork()._bound(opposite, self._rules(frozen, STRAYING))
            return
        follower, settled = self.fork(), SimpleQueue[Array | None]()

        def lead() -> Bound:
            try:
                for blocks in parts:
                    settle(system, blocks, damping, self._rules(0), self._estimate, watch)
                    settled.put(blocks)
            finally:
                settled.put(None)
            return self._lifted(damping)

        def follow() -> Bound:
            rules, estimate = self._rules(frozen, STRAYING), follower._estimate
            while (blocks := settled.get()) is not None:
                for own, leaders in zip(estimate, self._estimate, strict=True):
                    own[blocks[0] : blocks[-1]] = leaders[blocks[0] : blocks[-1]]
                settle(system, blocks, opposite, rules, estimate, watch, watch.second_pulse)
            return follower._lifted(opposite)

        self._begin(damping)
        yield from both(lead, follow, len(system.successor))

    def fork(self) -> Solver:
        """A solver that goes on from here, and leaves this one as it is."""
        twin = copy(self)
        twin._estimate = Estimate(self._estimate.x.copy(), self._estimate.strategy.copy())
        return twin

    def _begin(self, damping: Damping) -> None:
        name = "lower" if damping.side * self.reduction.equations.sign == LOWER else "upper"
        self._watch.begin(f"proving the {name} bounds", len(self._estimate.x))

    def _rules(self, frozen: int, ceiling: float = np.inf) -> Rules:
        free = self.reduction.equations.players & ~frozen
        return rules_of(self.reduction, free, ceiling, self._habit)

    def _bound(self, damping: Damping, rules: Rules) -> Bound:
        self._begin(damping)
        system, blocks = self.reduction.system, self.reduction.blocks
        self._habit = settle(system, blocks, damping, rules, self._estimate, self._watch)
        return self._lifted(damping)

    def _lifted(self, damping: Damping) -> Bound:
        strategy, rank = self.reduction.lift_strategy(self._estimate.strategy)
        if self._origin is not None:
            strategy = renumbered(strategy, self._origin)
        return Bound(damping.side, self.reduction.lift(self._estimate.x), strategy, rank)


def _reduced(equations: Equations) -> Reduction:
    return reduction_of(equations, analyse(equations))


def against(
    reduction: Reduction, player: int, strategy: Array, start: Array, watch: Watch
) -> Solver | None:
    """A solver for the opponent's best reply to this player's strategy, unless that is infinite."""
    if not reduction.equations.players & player:
        return Solver(reduction, start, watch)
    choices = reduction.equations.choices_left(player, strategy)
    equations = reduction.equations.keeping(choices)
    if not is_proper(equations):
        return None
    return Solver(_reduced(equations), start, watch, np.flatnonzero(choices))


class GivenStrategies:
    """What a proposal's two strategies secure."""

    def __init__(self, reduction: Reduction, proposal: Estimate, watch: Watch) -> None:
        self._lower = against(reduction, MAX, proposal.strategy, proposal.x, watch)
        self._upper = against(reduction, MIN, proposal.strategy, proposal.x, watch)

    def __call__(self, damping: Damping) -> Iterator[Bound]:
        if self._lower and self._upper:
            yield self._lower.bound(damping)
            yield self._upper.bound(damping._replace(side=UPPER))


class BestStrategies:
    """What the players can secure when both are free to choose."""

    def __init__(self, reduction: Reduction, start: Array | None, watch: Watch) -> None:
        self._reduction, self._watch = reduction, watch
        # In an end component, values that are too high would take for ever to come down.
        self._solver = Solver(reduction, start if reduction.stopping else None, watch)
        self._is_retry = False

    def __call__(self, damping: Damping) -> Iterator[Bound]:
        reduction, equations = self._reduction, self._reduction.equations
        is_retry, self._is_retry = self._is_retry, True
        upwards, has_plateaus = damping._replace(side=UPPER), is_retry and equations.is_probability
        has_envelope = equations.system.stop and damping.rate > ENVELOPE_RATE
        # Two players' end components can be collapsed only once Min's strategy is fixed.
        must_fix = not reduction.stopping and equations.players == MAX | MIN
        if not (must_fix or has_envelope or is_retry):
            # Where moves tie, the margin makes Max seek long plays upwards, and Min downwards.
            # That side's strategy serves the other too, which spares a search. But where there
            # are many cycles Max may find plays so long that no bound is left.
            if equations.players == MAX and reduction.stopping and reduction.has_few_cycles:
                yield from self._solver.both_bounds(upwards, frozen=MAX)
            else:
                yield from self._solver.both_bounds(damping, frozen=MIN)
            return
        yield (lower := self._solver.bound(damping))
        if has_envelope:
            zero = reduction.qualitative.zero
            for values in envelopes(equations, damping, lower.values, lower.strategy, zero):
                yield lower._replace(side=UPPER, values=values)
            return
        if has_plateaus and equations.players & MAX:
            yield from self._over_plateaus(MIN, lower, upwards)
        solver: Solver | None = self._solver.fork()
        if must_fix:
            solver = against(reduction, MIN, lower.strategy, lower.values, self._watch)
        if solver is None:
            return
        # Min could gain nothing but a shorter play, which matters only if the bounds are wide.
        yield (upper := solver.bound(upwards, frozen=0 if is_retry else MIN))
        if has_plateaus and equations.players & MIN:
            yield from self._over_plateaus(MAX, upper, damping)

    def _over_plateaus(self, player: int, guide: Bound, damping: Damping) -> Iterator[Bound]:
        """What the player secures if the opponent moves freely wherever the guide is level."""
        solver = against(self._reduction, player, guide.strategy, guide.values, self._watch)
        assert solver is not None
        fixed = solver.reduction
        for slope in PLATEAU_SLOPES:
            merged, image = merge_plateaus(fixed, guide.values, slope * damping.rate, player)
            start = np.zeros(len(merged.target))
            start[image] = guide.values
            values = Solver(_reduced(merged), start, self._watch).bound(damping).values[image]
            yield Bound(damping.side, values, guide.strategy, fixed.qualitative.rank)
