"""The one proof step, through which every answer passes.

A proposal's strategies are evaluated against the opponent's best reply, by a damped operator whose
fixed points are bounds. If there is no proposal, or its strategies fall short, both players are
left free; that is the `auto` method. Either way, only what passes `check.holds` is kept.
"""

from __future__ import annotations

from collections.abc import Callable
from functools import cached_property
from typing import NamedTuple

import numpy as np

from mdplp.model.arena import MAX, MIN, NONE, Array
from mdplp.model.numbers import SMALLEST_DOUBLE
from mdplp.solvers.blocks import Rules, settle
from mdplp.solvers.check import Bound, holds
from mdplp.solvers.equations import Equations
from mdplp.solvers.qualitative import Qualitative, analyse
from mdplp.solvers.reduction import Reduction, reduction_of
from mdplp.solvers.sweeps import LOWER, UNDAMPED, UPPER, Damping, Estimate
from mdplp.solvers.watch import Unfinished, Watch

# Up to this many branches, values are wanted to full double precision.
TEXTBOOK_SIZE = 20_000
TEXTBOOK_RATE = 1e-13
# A residual below half of this cannot be told from the rounding of a double.
FINEST_RATE = 1e-15


class Proved(NamedTuple):
    """Bounds within the tolerance, values between them, and both players' strategy."""

    lower: Array
    values: Array
    upper: Array
    strategy: Array
    repaired: bool = False


class Prover:
    """Proves bounds for one set of equations, and remembers the best in `lower` and `upper`."""

    def __init__(self, equations: Equations, tolerance: float, watch: Watch) -> None:
        self.equations, self.tolerance, self.watch = equations, tolerance, watch
        self.lower = np.where(equations.given, equations.target, equations.bottom)
        self.upper = np.where(equations.given, equations.target, equations.top)

    @cached_property
    def qualitative(self) -> Qualitative:
        """The zero and one sets."""
        qualitative = analyse(self.equations)
        for bounds in self.lower, self.upper:
            np.copyto(bounds, qualitative.one, where=~qualitative.undecided)
        return qualitative

    @cached_property
    def _reduction(self) -> Reduction:
        return reduction_of(self.equations, self.qualitative)

    def prove(self, proposal: Estimate | None = None) -> Proved:
        """Prove the proposal's strategies, or else better ones; raise `Unfinished` if neither."""
        if proposal is None:
            return self._tighten(self._free_bounds, None) or self._give_up()
        start = np.clip(np.nan_to_num(proposal.x), self.equations.bottom, self.equations.top)

        def secured(rate: float, start: Array | None) -> tuple[Bound, Bound]:
            lower = self._bound_following(proposal.strategy, LOWER, rate, start)
            return lower, self._bound_following(proposal.strategy, UPPER, rate, lower.values)

        proved = self._tighten(secured, start)
        if proved is not None:
            return proved
        # In an end component, values that are too high would take for ever to come down.
        repaired = self._tighten(self._free_bounds, start if self._reduction.stopping else None)
        return (repaired or self._give_up())._replace(repaired=True)

    def _give_up(self) -> Proved:
        raise Unfinished(
            "the model is too stiff for double precision: plays last so long that rounding errors "
            f"could add up to more than the tolerance of {self.tolerance:g}. Try a larger tolerance"
        )

    def _tighten(
        self, bounds: Callable[[float, Array | None], tuple[Bound, Bound]], start: Array | None
    ) -> Proved | None:
        """Lower the damping rate until the bounds are close enough, or it no longer helps."""
        rate, previous = self._first_rate(), np.inf
        while True:
            lower, upper = bounds(rate, start)
            self.watch.raise_if_stopped()
            # Both are checked, so that a failure of one still leaves the other among the best.
            proved = self._keep(LOWER, lower) & self._keep(UPPER, upper)
            excess = self._excess(lower.values, upper.values)
            if proved and excess <= 1:
                return self._answer(lower, upper)
            if rate <= FINEST_RATE or not excess < previous / 1.5:
                return None
            rate = max(FINEST_RATE, rate / (4 * max(excess, 4)))
            start, previous = lower.values, excess

    def _first_rate(self) -> float:
        system = self.equations.system
        # Room for 5,000 steps, or for ten times as many as the discount suggests.
        rate = min(self.tolerance, 1e-4) * (system.stop / 20 if system.stop else 1e-4)
        small = len(system.successor) <= TEXTBOOK_SIZE
        return max(FINEST_RATE, min(rate, TEXTBOOK_RATE) if small else rate)

    def _keep(self, side: int, bound: Bound) -> bool:
        self.watch.begin("checking the bounds")
        if not holds(self.equations, side, bound):
            return False
        best, better = (self.lower, np.maximum) if side == LOWER else (self.upper, np.minimum)
        better(best, bound.values, out=best)
        return True

    def _excess(self, lower: Array, upper: Array) -> float:
        """By what factor the widest bounds exceed the tolerance."""
        if self.equations.is_probability and ((lower < upper) & ~self.qualitative.undecided).any():
            return np.inf
        least = np.maximum(np.maximum(lower, -upper), self.equations.floor)
        return float(((upper - lower) / least).max()) / (2 * self.tolerance) * (1 + 1e-9)

    def _free_bounds(self, rate: float, start: Array | None) -> tuple[Bound, Bound]:
        reduction = self._reduction
        estimate = Estimate(reduction.project(start), reduction.strategy.copy())
        lower = self._bound(reduction, estimate, LOWER, rate)
        if reduction.stopping:
            return lower, self._bound(reduction, estimate, UPPER, rate)
        # End components can be collapsed only once Min's strategy is fixed.
        return lower, self._bound_following(lower.strategy, UPPER, rate, lower.values)

    def _bound_following(
        self, strategy: Array, side: int, rate: float, start: Array | None
    ) -> Bound:
        """What Max's part of the strategy secures from below, or Min's from above."""
        player = MAX if side == LOWER else MIN
        if not self.equations.players & player:
            reduction = self._reduction
            estimate = Estimate(reduction.project(start), reduction.strategy.copy())
            return self._bound(reduction, estimate, side, rate)
        choices = self.equations.choices_left(player, strategy)
        equations = self.equations.keeping(choices)
        reduction = reduction_of(equations, analyse(equations))
        estimate = Estimate(reduction.project(start), reduction.strategy.copy())
        bound = self._bound(reduction, estimate, side, rate)
        moving = bound.strategy != NONE
        bound.strategy[moving] = np.flatnonzero(choices)[bound.strategy[moving]]
        return bound

    def _bound(self, reduction: Reduction, estimate: Estimate, side: int, rate: float) -> Bound:
        equations = reduction.equations
        stage = "lower" if side * equations.sign == LOWER else "upper"
        self.watch.begin(f"proving the {stage} bounds", len(estimate.x))
        rules = Rules(equations.players, not reduction.stopping, reduction.image is not None)
        damping = Damping(side, rate, equations.floor, equations.bottom, equations.top)
        settle(reduction.system, reduction.blocks, damping, rules, estimate, self.watch)
        values = reduction.lift(estimate.x)
        return Bound(values, *reduction.lift_strategy(estimate.strategy))

    def _answer(self, lower: Bound, upper: Bound) -> Proved:
        equations = self.equations
        strategy = np.where(equations.system.owner == MIN, upper.strategy, lower.strategy)
        values = lower.values + (upper.values - lower.values) / 2
        if len(equations.system.successor) <= TEXTBOOK_SIZE:
            estimate = Estimate(values, np.where(lower.values < upper.values, strategy, NONE))
            evaluate_in_place(equations, estimate, self.watch)
            np.clip(values, lower.values, upper.values, out=values)
        if equations.is_probability:
            inexact = self.qualitative.undecided
            np.clip(values, SMALLEST_DOUBLE, 1 - 2.0**-53, out=values, where=inexact)
        else:
            # Rounding noise around a value of 0 would print as a tiny number.
            narrow = upper.values - lower.values <= self.tolerance * equations.floor
            values[narrow & (lower.values <= 0) & (upper.values >= 0)] = 0
        return Proved(lower.values, values, upper.values, strategy)


def evaluate_in_place(equations: Equations, estimate: Estimate, watch: Watch) -> None:
    """Replace the estimate's values by those of its strategy, to double precision but unproved."""
    damping = Damping(UNDAMPED, FINEST_RATE, equations.floor, equations.bottom, equations.top)
    settle(equations.system, np.array([0, len(estimate.x)]), damping, Rules(0), estimate, watch)
