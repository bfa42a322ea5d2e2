"""The mean payoff without chance, whose values are the exact means of cycles.

Rewards are solved as whole numbers where 64 bits hold their sums. Others are rounded to such
numbers first. If that is not close enough, or in exact mode, the solver goes on in rationals.
"""

from __future__ import annotations

import math
from collections.abc import Iterator
from fractions import Fraction
from typing import NamedTuple

import numpy as np

from mdplp.model.arena import NATURE, Array, rows_of
from mdplp.model.numbers import EXACT_INTEGERS, over_common_denominator
from mdplp.model.rationals import ratios
from mdplp.solvers.cycles import SUM_LIMIT, Graph, Play, biases_of, means_of, optimal_play
from mdplp.solvers.equations import Equations
from mdplp.solvers.gains import GainProver
from mdplp.solvers.proof import Proved, Side, between
from mdplp.solvers.sweeps import Estimate
from mdplp.solvers.vectorised import Operator
from mdplp.solvers.watch import Watch


class Weights(NamedTuple):
    """Each choice's reward is within `error` of its number times the `unit`."""

    numbers: Array
    unit: Fraction = Fraction(1)
    error: float = 0.0

    def in_rewards(self, numerators: Array, denominators: Array) -> tuple[Array, Array]:
        """Fractions of the unit, in the game's own scale."""
        return numerators * self.unit.numerator, denominators * self.unit.denominator


def mean_prover(equations: Equations, tolerance: float, watch: Watch) -> GainProver:
    """The prover that suits a mean payoff's equations."""
    has_chance = len(equations.system.successor) > len(equations.system.reward)
    return (GainProver if has_chance else CycleProver)(equations, tolerance, watch)


class CycleProver(GainProver):
    """Solves equations without chance by itself, and leaves a named method's proposal to `Duel`."""

    def prove(self, proposal: Estimate | None = None) -> Proved:
        """The nearest doubles to the values, unless the rewards had to be rounded."""
        if proposal is not None:
            return super().prove(proposal)
        equations = self.equations
        for play, weights in self._plays(equations.system.owner, self._greedy_strategy()):
            codes, *means = means_of(play)
            bounds = _doubles(*weights.in_rewards(*means), weights.error)
            lower, values, upper = (np.where(equations.given, 0, bound[codes]) for bound in bounds)
            self.lower, self.upper = lower, upper
            if equations.excess(lower, upper, self.tolerance) <= 1:
                break
        if weights.error:
            values = between(equations, lower, values, upper, self.tolerance)
        return Proved(Side(lower), values, Side(upper), play.move)

    def solve_exactly(self, strategy: Array | None = None) -> Proved:
        """The values as rationals, from a method's strategy if there is one."""
        if strategy is not None:
            return super().solve_exactly(strategy)
        values, play, _ = self._exactly(self.equations.system.owner, self._greedy_strategy())
        return Proved(Side(values), values, Side(values), play.move)

    def secured(self, player: int, strategy: Array) -> Side:
        """The exact means that this player's strategy secures, with the biases that prove it."""
        owner = self.equations.system.owner
        replying = np.where(owner == player, NATURE, owner)
        values, play, weights = self._exactly(replying, strategy.copy())
        return Side(values, bias=ratios(*weights.in_rewards(*biases_of(play))))

    def _greedy_strategy(self) -> Array:
        equations = self.equations
        operator = Operator(equations, exact=False)
        return operator.improved(operator.reward, equations.first_choices())

    def _exactly(self, owner: Array, strategy: Array) -> tuple[Array, Play, Weights]:
        play, weights = next(pair for pair in self._plays(owner, strategy) if not pair[1].error)
        codes, *means = means_of(play)
        return ratios(*weights.in_rewards(*means))[codes], play, weights

    def _plays(self, owner: Array, strategy: Array) -> Iterator[tuple[Play, Weights]]:
        """Optimal play in 64 bits, and then from there in rationals."""
        equations = self.equations
        arena, (start, choices, source) = equations.system.arena, equations.predecessors
        weights = _whole_weights(equations) or _rounded_weights(equations)
        edges = arena.choice_start, arena.successor, weights.numbers
        graph = Graph(owner, *edges, start, source[choices])
        if play := optimal_play(graph, strategy, self.watch):
            yield play, weights
        weights = Weights(equations.source.exact(np.arange(len(source)))[0])
        play = optimal_play(graph._replace(weight=weights.numbers), strategy, self.watch)
        assert play is not None
        yield play, weights


def _whole_weights(equations: Equations) -> Weights | None:
    """The rewards over their common denominator, if they fit."""
    system, reward = equations.system, equations.source.reward
    limit = SUM_LIMIT // (len(system.owner) * len(reward.parts()))
    if (common := over_common_denominator(reward.parts(), limit)) is None:
        return None
    parts, denominator = common
    if reward.vertex is not None:
        parts[0] = parts[0][rows_of(system.choice_start)]
    return Weights(sum(parts[1:], parts[0]), Fraction(1, denominator))


def _rounded_weights(equations: Equations) -> Weights:
    system = equations.system
    largest = float(np.abs(system.reward_size).max(initial=0))
    exponent = math.frexp(largest)[1] - (SUM_LIMIT // len(system.owner)).bit_length() + 1
    error = (system.error + system.error_per_branch) * largest + system.underflow
    numbers = np.rint(np.ldexp(system.reward, -exponent)).astype(np.int64)
    return Weights(numbers, Fraction(2) ** exponent, error + math.ldexp(1, exponent))


def _doubles(numerators: Array, denominators: Array, error: float) -> tuple[Array, Array, Array]:
    """Lower bounds, the nearest doubles and upper bounds, for numbers up to `error` from these."""
    nearest = (numerators / denominators).astype(float)
    is_double = (np.abs(numerators) < EXACT_INTEGERS) & ((numerators << 64) % denominators == 0)
    is_exact = is_double & (error == 0)
    lower, upper = (
        np.where(is_exact, nearest, np.nextafter(nearest + side * error, side * np.inf))
        for side in (-1, 1)
    )
    return lower, nearest, upper
