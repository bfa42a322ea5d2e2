"""The one proof step, through which every answer passes.

A proposal's strategies are evaluated against the opponent's best reply, by a damped operator whose
fixed points are bounds. If there is no proposal, or its strategies fall short, both players are
left free; that is the `auto` method. Either way, only what passes `check.holds` is kept.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np

from mdplp.lazy import cached_property
from mdplp.model.arena import MIN, NONE, Array
from mdplp.model.numbers import SMALLEST_DOUBLE
from mdplp.model.rationals import Rational
from mdplp.solvers.blocks import FINEST_RATE, damping_of, evaluate_in_place
from mdplp.solvers.bounding import ENVELOPE_RATE, BestStrategies, GivenStrategies, Solver
from mdplp.solvers.check import Bound, holds
from mdplp.solvers.equations import VALUE_LIMIT, Equations
from mdplp.solvers.exact import solve_exactly
from mdplp.solvers.ladder import climb
from mdplp.solvers.qualitative import Qualitative, analyse
from mdplp.solvers.reduction import Reduction, is_worth_a_copy, reduction_of
from mdplp.solvers.sweeps import LOWER, UPPER, Damping, Estimate
from mdplp.solvers.watch import TOO_STIFF, Unfinished, Watch
from mdplp.threads import both

# Up to this many branches, values are wanted to full double precision.
TEXTBOOK_SIZE = 20_000
TEXTBOOK_RATE = 1e-13


class Side(NamedTuple):
    """One bound, with what a certificate needs beyond it: `precise` values, and a mean's `bias`."""

    values: Array
    precise: dict[int, Rational] | None = None
    bias: Array | None = None

    def negated(self) -> Side:
        """The opposite bound on minus the value."""
        precise = self.precise and {vertex: -value for vertex, value in self.precise.items()}
        return Side(0 - self.values, precise, None if self.bias is None else 0 - self.bias)


class Proved(NamedTuple):
    """Bounds within the tolerance, values between them, and both players' strategy.

    In exact mode the arrays hold rationals.
    """

    lower: Side
    values: Array
    upper: Side
    strategy: Array
    repaired: bool = False


class Prover:
    """Proves bounds for one set of equations, and remembers the best in `lower` and `upper`."""

    def __init__(self, equations: Equations, tolerance: float, watch: Watch) -> None:
        self.equations, self.tolerance, self.watch = equations, tolerance, watch
        self._latest: dict[int, Bound] = {}
        self._closest: dict[int, Array] = {}
        self._qualitative: Qualitative | None = None

    @property
    def lower(self) -> Array:
        """The best lower bounds that are proved so far."""
        return self._so_far(LOWER, self.equations.bottom)

    @property
    def upper(self) -> Array:
        """The best upper bounds that are proved so far."""
        return self._so_far(UPPER, self.equations.top)

    def _so_far(self, side: int, trivial: float) -> Array:
        values = self._closest.get(side, trivial)
        if self._qualitative is None:
            return np.where(self.equations.given, self.equations.target, values)
        return np.where(self._qualitative.undecided, values, self._qualitative.one)

    @property
    def qualitative(self) -> Qualitative:
        """The zero and one sets."""
        if self._qualitative is None:
            self._qualitative = analyse(self.equations)
        return self._qualitative

    @cached_property
    def _reduction(self) -> Reduction:
        equations, system = self.equations, self.equations.system
        if is_worth_a_copy(system):
            both(lambda: self.qualitative, lambda: equations.components, len(system.successor))
        return reduction_of(equations, self.qualitative)

    def prove(self, proposal: Estimate | None = None) -> Proved:
        """Prove the proposal's strategies, or else better ones; raise `Unfinished` if neither."""
        reduction, start = self._reduction, None
        if proposal is not None:
            damping = self._first_damping()
            start = np.clip(np.nan_to_num(proposal.x), damping.bottom, damping.top)
            given = GivenStrategies(reduction, proposal._replace(x=start), self.watch)
            if proved := self._tighten(given):
                return proved
        proved = self._tighten(BestStrategies(reduction, start, self.watch)) or self._climb()
        return proved._replace(repaired=proposal is not None)

    def solve_exactly(self, strategy: Array | None = None) -> Proved:
        """Go on in rationals from the strategy, or from one that is best in doubles."""
        if strategy is None:
            damping = self._first_damping()
            damping = damping._replace(rate=min(damping.rate, 1e-12))
            strategy = Solver(self._reduction, None, self.watch).bound(damping).strategy
        values, optimal = solve_exactly(self.equations, self.qualitative, strategy, self.watch)
        return Proved(Side(values), values, Side(values), optimal)

    def _tighten(self, candidates: Callable[[Damping], Iterator[Bound]]) -> Proved | None:
        """Lower the damping rate until the bounds that pass the check are close enough."""
        damping, excess = self._first_damping(), np.inf
        best: dict[int, Bound] = {}
        while True:
            for bound in candidates(damping):
                if self._passes(bound):
                    bound = best[bound.side].improved_by(bound) if bound.side in best else bound
                    best[bound.side] = bound
                    if len(best) == 2 and (excess := self._excess(best[LOWER], best[UPPER])) <= 1:
                        return self._answer(best[LOWER], best[UPPER])
                self._latest[bound.side] = best.get(bound.side, bound)
            shrink = min(max(2 * excess, 10), 1000)
            if damping.rate > FINEST_RATE:
                damping = damping._replace(rate=max(FINEST_RATE, damping.rate / shrink))
            elif damping.floor > self.equations.floor:
                damping = damping._replace(floor=self.equations.floor)
            else:
                return None

    def _climb(self) -> Proved:
        lower = self._latest[LOWER]
        upper = self._latest.get(UPPER) or lower._replace(side=UPPER, values=self.upper)
        damping = self._first_damping()
        damping = damping._replace(rate=min(damping.rate, TEXTBOOK_RATE))
        problem = self.equations, self.qualitative, (lower, upper), damping, self.tolerance
        for bounds in climb(*problem, self.watch):
            # Both are checked, so that a failure of one still leaves the other among the best.
            if self._passes(bounds[0]) & self._passes(bounds[1]) and self._excess(*bounds) <= 1:
                return self._answer(*bounds)
        if max(self.lower.max(), -self.upper.min()) > VALUE_LIMIT / 2:
            raise Unfinished("a value is too large for doubles. Try exact=True")
        raise Unfinished(TOO_STIFF)

    def _first_damping(self) -> Damping:
        equations, stop = self.equations, self.equations.system.stop
        tolerance, floor = min(self.tolerance, 1e-4), equations.floor
        # Room for plays of 5,000 steps, or of a few times as many as the discount suggests.
        rate = tolerance * (stop / 10 if stop else 1e-4)
        if equations.mixed:
            # With rewards of both signs any value may be near 0, so the margin is absolute.
            margin = rate * floor
            rate = max(margin / equations.top, 1.1 * ENVELOPE_RATE)
            floor = max(min(margin / rate, equations.top), floor / 1000)
        if len(equations.system.successor) <= TEXTBOOK_SIZE:
            rate = min(rate, TEXTBOOK_RATE)
        return damping_of(equations, LOWER, max(rate, FINEST_RATE))._replace(floor=floor)

    def _passes(self, bound: Bound) -> bool:
        self.watch.begin("checking the bounds")
        if not holds(self.equations, bound):
            return False
        best, closer = (
            self._closest.get(bound.side),
            np.maximum if bound.side == LOWER else np.minimum,
        )
        self._closest[bound.side] = bound.values if best is None else closer(best, bound.values)
        return True

    def _excess(self, lower: Bound, upper: Bound) -> float:
        if self.equations.is_probability:
            qualitative = self.qualitative
            if ((lower.values < upper.values) & (qualitative.zero | qualitative.one)).any():
                return np.inf
        return self.equations.excess(lower.values, upper.values, self.tolerance)

    def _answer(self, lower: Bound, upper: Bound) -> Proved:
        equations = self.equations
        strategy = np.where(equations.system.owner == MIN, upper.strategy, lower.strategy)
        values = upper.values - lower.values
        values /= 2
        values += lower.values
        if len(equations.system.successor) <= TEXTBOOK_SIZE and not lower.precise:
            estimate = Estimate(values, np.where(lower.values < upper.values, strategy, NONE))
            evaluate_in_place(equations, estimate, self.watch)
        values = between(equations, lower.values, values, upper.values, self.tolerance)
        sides = (Side(bound.values, bound.precise) for bound in (lower, upper))
        return Proved(next(sides), values, next(sides), strategy)


def between(
    equations: Equations, lower: Array, values: Array, upper: Array, tolerance: float
) -> Array:
    """The values as they are to be reported."""
    np.minimum(np.maximum(values, lower, out=values), upper, out=values)
    if equations.is_probability:
        np.clip(values, SMALLEST_DOUBLE, 1 - 2.0**-53, out=values, where=lower < upper)
    else:
        # Rounding noise around a value of 0 would print as a tiny number.
        values[(lower <= 0) & (upper >= 0) & (upper - lower <= tolerance * equations.floor)] = 0
    return values
