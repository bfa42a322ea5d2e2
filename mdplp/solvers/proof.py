"""The one proof step, through which every answer passes.

A proposal's strategies are evaluated against the opponent's best reply, by a damped operator whose
fixed points are bounds. If there is no proposal, or its strategies fall short, both players are
left free; that is the `auto` method. Either way, only what passes `check.holds` is kept.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator
from functools import cached_property
from typing import NamedTuple

import numpy as np

from mdplp.model.arena import MIN, NONE, Array
from mdplp.model.numbers import SMALLEST_DOUBLE
from mdplp.solvers.blocks import Rules, settle
from mdplp.solvers.bounding import ENVELOPE_RATE, BestStrategies, GivenStrategies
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
        reduction, start = self._reduction, None
        if proposal is not None:
            start = np.clip(np.nan_to_num(proposal.x), self.equations.bottom, self.equations.top)
            given = GivenStrategies(reduction, proposal._replace(x=start), self.watch)
            if proved := self._tighten(given):
                return proved
        if proved := self._tighten(BestStrategies(reduction, start, self.watch)):
            return proved._replace(repaired=proposal is not None)
        raise Unfinished(
            "the model is too stiff for double precision: plays last so long that rounding errors "
            f"could add up to more than the tolerance of {self.tolerance:g}. Try a larger tolerance"
        )

    def _tighten(self, candidates: Callable[[Damping], Iterator[Bound]]) -> Proved | None:
        """Lower the damping rate until the bounds that pass the check are close enough."""
        damping, excess = self._first_damping(), np.inf
        best: dict[int, Bound] = {}
        while True:
            for bound in candidates(damping):
                if not self._passes(bound):
                    continue
                best[bound.side] = (
                    best[bound.side].improved_by(bound) if bound.side in best else bound
                )
                if len(best) == 2:
                    excess = self._excess(best[LOWER].values, best[UPPER].values)
                    if excess <= 1:
                        return self._answer(best[LOWER], best[UPPER])
            if damping.rate <= FINEST_RATE:
                return None
            shrink = min(max(2 * excess, 10), 1000)
            damping = damping._replace(rate=max(FINEST_RATE, damping.rate / shrink))

    def _first_damping(self) -> Damping:
        equations, stop = self.equations, self.equations.system.stop
        tolerance, floor = min(self.tolerance, 1e-4), equations.floor
        # Room for plays of 5,000 steps, or of a few times as many as the discount suggests.
        rate = tolerance * (stop / 10 if stop else 1e-4)
        if equations.bottom < 0:
            # With rewards of both signs any value may be near 0, so the margin is absolute.
            margin = rate * floor
            rate = max(margin / equations.top, 1.1 * ENVELOPE_RATE)
            floor = min(margin / rate, equations.top)
        if len(equations.system.successor) <= TEXTBOOK_SIZE:
            rate = min(rate, TEXTBOOK_RATE)
        return Damping(LOWER, max(rate, FINEST_RATE), floor, equations.bottom, equations.top)

    def _passes(self, bound: Bound) -> bool:
        self.watch.begin("checking the bounds")
        if not holds(self.equations, bound):
            return False
        best, closer = (self.lower, np.maximum) if bound.side == LOWER else (self.upper, np.minimum)
        closer(best, bound.values, out=best)
        return True

    def _excess(self, lower: Array, upper: Array) -> float:
        """By what factor the widest bounds exceed the tolerance."""
        if self.equations.is_probability and ((lower < upper) & ~self.qualitative.undecided).any():
            return np.inf
        least = np.maximum(np.maximum(lower, -upper), self.equations.floor)
        return float(((upper - lower) / least).max()) / (2 * self.tolerance) * (1 + 1e-9)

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
