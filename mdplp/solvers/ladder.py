"""The precision ladder: more digits for the blocks that need them, and doubles for the rest."""

from __future__ import annotations

import decimal
import math
from collections.abc import Iterator
from decimal import Decimal
from typing import Any

import numpy as np

from mdplp.graph.components import components_of
from mdplp.graph.reachable import reachable
from mdplp.model.arena import MAX, MIN, NONE, Array, lengths, reduce_rows, rows_of
from mdplp.model.numbers import nearest_double
from mdplp.model.rationals import rational
from mdplp.solvers.blocks import rules_of, settle
from mdplp.solvers.check import Bound, failures
from mdplp.solvers.equations import Equations, renumbered
from mdplp.solvers.exact import starting_from
from mdplp.solvers.precise import ClosedClass, PreciseBlocks, Precision
from mdplp.solvers.qualitative import Qualitative, analyse, is_proper
from mdplp.solvers.reduction import Reduction, reduction_of
from mdplp.solvers.sweeps import LOWER, UPPER, Damping, Estimate
from mdplp.solvers.watch import Watch

# Digits on each rung, and whether it gives up on telling the stiff blocks from those they spoil.
RUNGS = (60, False), (240, False), (240, True), (960, True), (3840, True), (15360, True)
BRANCH_LIMIT = 3_000_000
ELIMINATION_BUDGET = 20_000_000
SMALL_BLOCK = 100


def climb(
    equations: Equations,
    qualitative: Qualitative,
    bounds: tuple[Bound, Bound],
    damping: Damping,
    tolerance: float,
    watch: Watch,
) -> Iterator[tuple[Bound, Bound]]:
    """Pairs of candidates in ever more digits, starting from a pair that was not good enough."""
    stiff, branches = np.zeros_like(equations.given), lengths(_edge_start(equations))
    for rung, (digits, whole) in enumerate(RUNGS):
        stiff |= _suspects(equations, qualitative, bounds, tolerance, rung > 0, whole)
        if branches[stiff].sum() * digits > BRANCH_LIMIT * RUNGS[0][0]:
            return
        context = decimal.Context(digits, Emin=decimal.MIN_EMIN, Emax=decimal.MAX_EMAX)
        watch.begin(f"solving {np.count_nonzero(stiff):,} stiff vertices in {digits} digits")
        try:
            with decimal.localcontext(context):
                bounds = _pair(equations, qualitative, bounds[0], stiff, damping, watch)
        except ClosedClass:  # the margin outweighs some reward
            continue
        yield bounds


def _edge_start(equations: Equations) -> Array:
    return equations.system.branch_start[equations.system.choice_start]


def _suspects(
    equations: Equations,
    qualitative: Qualitative,
    bounds: tuple[Bound, Bound],
    tolerance: float,
    also_small: bool,
    whole: bool,
) -> Array:
    """The blocks in which the gap grows or the check fails; or all that wide vertices rest on."""
    system, undecided = equations.system, qualitative.undecided
    gap = np.nan_to_num(equations.gaps(bounds[0].values, bounds[1].values), nan=np.inf)
    failing = failures(equations, bounds[0]) | failures(equations, bounds[1])
    if whole:
        every = np.ones(len(system.branch_start) - 1, bool)
        return undecided & reachable(system.arena, (gap > 2 * tolerance) | failing, every)
    source = rows_of(_edge_start(equations))
    members, start = components_of(system.arena, undecided)
    block = np.full(len(gap), NONE)
    block[members] = rows_of(start)
    exits = (block[source] != block[system.successor]) * np.minimum(gap, 1e300)[system.successor]
    inherited = reduce_rows(np.maximum, exits, _edge_start(equations))
    own, below = (reduce_rows(np.maximum, array[members], start) for array in (gap, inherited))
    sizes = lengths(start)
    spoilt = (own > 2 * below) | (also_small & (sizes <= SMALL_BLOCK))
    suspect = (own > tolerance / 2) & spoilt & (sizes > 1)
    suspect |= reduce_rows(np.maximum, failing[members], start)
    result = np.zeros_like(undecided)
    result[members] = np.repeat(suspect, sizes)
    return result


def _pair(
    equations: Equations,
    qualitative: Qualitative,
    previous: Bound,
    stiff: Array,
    damping: Damping,
    watch: Watch,
) -> tuple[Bound, Bound]:
    safe = qualitative.strategy
    reduction = starting_from(equations, qualitative, previous.strategy)
    lower = _bound(reduction, stiff, safe, damping._replace(side=LOWER), watch)
    if reduction.stopping or equations.players != MAX | MIN:
        reduction = starting_from(equations, qualitative, lower.strategy)
        return lower, _bound(reduction, stiff, safe, damping._replace(side=UPPER), watch)
    # The end components can be collapsed only once Min's strategy is fixed.
    choices = equations.choices_left(MIN, lower.strategy)
    fixed = equations.keeping(choices)
    if not is_proper(fixed):
        raise ClosedClass
    reduction = reduction_of(fixed, analyse(fixed), always_copy=True)
    upper = _bound(
        reduction, stiff, reduction.qualitative.strategy, damping._replace(side=UPPER), watch
    )
    return lower, upper._replace(strategy=renumbered(upper.strategy, np.flatnonzero(choices)))


class _Mixed(dict[int, Any]):
    """Decimals where they have been computed, and else the doubles."""

    def __init__(self, doubles: Array) -> None:
        self.doubles = doubles

    def __missing__(self, vertex: int) -> Decimal:
        return Decimal(self.doubles[vertex])


def _bound(
    reduction: Reduction, stiff: Array, safe: Array, damping: Damping, watch: Watch
) -> Bound:
    """The component driver's pass, with the stiff blocks taken out and solved in decimals."""
    assert reduction.image is not None
    equations, blocks, side = reduction.equations, reduction.blocks, damping.side
    estimate = Estimate(reduction.project(None), reduction.strategy.copy())
    marked = np.zeros(len(estimate.x), bool)
    marked[reduction.image[stiff & reduction.qualitative.undecided]] = True
    marked = np.append(
        [False] * blocks[0], reduce_rows(np.maximum, marked, blocks).repeat(lengths(blocks))
    )
    digits = decimal.getcontext().prec
    margin = side * Decimal(10) ** (-2 * digits // 3)
    precision = Precision(_to_decimal, margin, ELIMINATION_BUDGET, Decimal(10) ** (3 - digits))
    precise = PreciseBlocks(reduction, np.flatnonzero(marked), safe, precision, watch)
    x, done = _Mixed(estimate.x), 0
    rules = rules_of(reduction, equations.players)
    for block in [*np.flatnonzero(marked[blocks[:-1]]).tolist(), len(blocks) - 1]:
        if done < block:
            settle(reduction.system, blocks[done : block + 1], damping, rules, estimate, watch)
        if block < len(blocks) - 1:
            watch.raise_if_stopped()
            first, last = blocks[block : block + 2].tolist()
            precise.solve(first, last, x, estimate.strategy)
            for vertex in range(first, last):
                x[vertex] = max(Decimal(equations.bottom), min(x[vertex], Decimal(equations.top)))
                estimate.x[vertex] = rounded_towards(side, x[vertex])
        done = block + 1
    originals = np.flatnonzero(marked[reduction.image])
    exact = {
        v: rational(x[k])
        for v, k in zip(originals.tolist(), reduction.image[originals].tolist(), strict=True)
    }
    return Bound(
        side, reduction.lift(estimate.x), *reduction.lift_strategy(estimate.strategy), exact
    )


def _to_decimal(number: Any) -> Decimal:
    return Decimal(int(number.p)) / Decimal(int(number.q))


def rounded_towards(side: int, number: Any) -> float:
    """The nearest double that is not above the number if `side` is LOWER, and else not below."""
    nearest = nearest_double(number)
    if math.isinf(nearest):
        return nearest if side * nearest > 0 else math.nextafter(nearest, 0)
    is_outside = side * (rational(nearest) - rational(number)) >= 0
    return nearest if is_outside else math.nextafter(nearest, side * math.inf)
