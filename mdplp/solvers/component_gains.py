"""The best gain of each maximal end component.

For any bias h it lies between the least and the largest entry of T h - h. Sweeps find h where
they are quick. The others go to the component driver, as discounted problems,
and what is too stiff for that to rationals.
"""

from __future__ import annotations

from collections import deque
from dataclasses import replace
from fractions import Fraction

import numpy as np

from mdplp.graph.end_components import EndComponents
from mdplp.kernels import kernel
from mdplp.model.arena import (
    INDEX,
    MAX,
    NONE,
    Array,
    entries_of,
    lengths,
    run_starts,
    stable_order,
    starts,
)
from mdplp.solvers.bellman import System, advantage, relative_error
from mdplp.solvers.blocks import FINEST_RATE, damping_of, settle
from mdplp.solvers.equations import Equations
from mdplp.solvers.extracts import part_of
from mdplp.solvers.ladder import ELIMINATION_BUDGET, rounded_towards
from mdplp.solvers.multichain import multichain_policy_iteration
from mdplp.solvers.proof import TEXTBOOK_SIZE
from mdplp.solvers.relative_sweeps import Guess, sweep_components
from mdplp.solvers.rounds import Rules
from mdplp.solvers.sweeps import LOWER, UNDAMPED, UPPER, Estimate
from mdplp.solvers.watch import Watch

# The nines of each round's discount. A higher discount magnifies the error of the guess, which a
# second round at it takes out again.
NINES = 3, 8, 12, 12, 15, 15
# While a round changes this share of the moves, the next has only one nine more: policy iteration
# is slow from a strategy that is good for a much shorter horizon.
RESTLESS = 0.01


class Gains:
    """Bounds on the gains of one player, Max. The arrays by vertex follow the `members`.

    Component k has the members from `start[k]` up to `start[k + 1]`. No strategy beats its `most`,
    as the `bias` proves, and the `staying` strategy earns at least its `least`. Where rationals
    were needed, these arrays hold them.
    """

    def __init__(self, equations: Equations, components: EndComponents, watch: Watch) -> None:
        members = np.flatnonzero(components.leader != NONE)
        self.members = members[stable_order(components.leader[members])]
        self.start = (
            run_starts(components.leader[self.members]) if len(members) else np.zeros(1, int)
        )
        self.least: Array = np.full(len(self.start) - 1, -np.inf)
        self.most: Array = -self.least
        self.bias: Array = np.zeros(len(members))
        self._guess = np.zeros_like(self.most)
        self._is_textbook, self._watch = len(equations.system.successor) <= TEXTBOOK_SIZE, watch
        self._strategy = self._origin = np.zeros(0, INDEX)
        if len(members):
            self._inner, self._origin = part_of(equations, self.members, components.inside)
            self._strategy = self._inner.first_choices()

    @property
    def staying(self) -> Array:
        """Each member's choice, as the equations number it."""
        return self._origin[self._strategy]

    def by_vertex(self, by_member: Array, size: int, elsewhere: int = 0) -> Array:
        """An array for all the equations' vertices."""
        result = np.full(size, elsewhere, by_member.dtype)
        result[self.members] = by_member
        return result

    def in_doubles(self) -> tuple[Array, Array]:
        """`least` and `most`, rounded outwards if they are rationals."""
        if self.most.dtype != object:
            return self.least, self.most
        least, most = (
            np.array([rounded_towards(side, gain) for gain in gains])
            for side, gains in ((LOWER, self.least), (UPPER, self.most))
        )
        return least, most

    def narrow(self, tolerance: float) -> None:
        """Bring the bounds within the tolerance."""
        if not len(self.members):
            return
        aim = min(tolerance, 1e-12) if self._is_textbook else tolerance
        self._watch.begin("finding the gain of each end component", len(self.members))
        if not self._is_textbook:
            self._sweep(aim)
        rounds = list(NINES)
        while rounds and (is_open := self._wider_than(aim)).any():
            nines, before = rounds.pop(0), self._strategy.copy()
            self._settle(is_open, 10.0**-nines, aim * self._scales()[is_open].min())
            moved = np.count_nonzero(self._strategy != before) / lengths(self.start)[is_open].sum()
            if moved > RESTLESS and rounds and rounds[0] > nines + 1:
                rounds.insert(0, nines + 1)
        if self._wider_than(tolerance).any():
            self._stretch(tolerance)
        self.solve_exactly(self._wider_than(tolerance))

    def _stretch(self, tolerance: float) -> None:
        """Try biases that are a little too large or too small.

        That moves each entry of T h - h in proportion to how far its reward is from the gain. At
        the far end of a long queue, this makes room for the rounding of huge biases.
        """
        system, bias = self._inner.system, self.bias.copy()
        least, most = np.empty((2, len(self.most)))
        for stretch in np.outer([1e-3, 1e-2, 1e-1], [-tolerance, tolerance]).flat:
            trial = Estimate(bias * (1 + stretch), self._strategy)
            _gain_ranges(system, self.start, trial, least, most)
            np.copyto(self.bias, trial.x, where=np.repeat(most < self.most, lengths(self.start)))
            self.least, self.most = np.maximum(self.least, least), np.minimum(self.most, most)

    def _sweep(self, tolerance: float) -> None:
        system, floor = self._inner.system, self._inner.floor
        state = np.zeros((len(self.members), 2))
        guess = Guess(state, self._strategy, self._guess, np.empty_like(system.reward))
        sweep_components(system, self.start, tolerance, floor, guess, self._watch.pulse)
        self.bias = np.nan_to_num(guess.state[:, 0], posinf=0, neginf=0)
        self._guess = np.clip(np.nan_to_num(guess.gain), system.reward.min(), system.reward.max())
        _gain_ranges(system, self.start, Estimate(self.bias, self._strategy), self.least, self.most)

    def _scales(self) -> Array:
        """Gains of one sign cannot cancel in a value, so a relative error will do for them."""
        floor = self._inner.floor
        has_one_sign = self.least.min() > -floor / 4 or self.most.max() < floor / 4
        sizes = np.maximum(self.least, -self.most) if has_one_sign else np.zeros_like(self.most)
        return np.maximum(sizes, floor)

    def _wider_than(self, tolerance: float) -> Array:
        return ~(self.most - self.least <= tolerance * self._scales())

    def _part(self, chosen: Array) -> tuple[Equations, Array, Array, Array]:
        """The chosen components, their members' places, their choices' and their strategy."""
        inner, places = self._inner, entries_of(self.start, np.flatnonzero(chosen))
        part, origin = part_of(inner, places, np.ones(len(inner.system.reward), bool))
        offsets = self._strategy[places] - inner.system.choice_start[places]
        return part, places, origin, part.first_choices() + offsets

    def _settle(self, chosen: Array, stop: float, error: float) -> None:
        """The bias is the discounted value of the rewards minus a guess of the gain.

        Each round improves the guess and raises the discount, so the bias stays small enough for
        doubles.
        """
        self._watch.begin("finding the gain of each end component", len(self.members))
        part, places, origin, strategy = self._part(chosen)
        system, sizes = part.system, lengths(self.start)[chosen]
        blocks = starts(sizes).astype(np.int64)
        guess = self._guess[chosen]
        centred = system.reward - np.repeat(guess, lengths(system.choice_start[blocks]))
        shifted = replace(part, system=system._replace(reward=centred, reward_size=centred))
        shifted = shifted.discounted(1 - Fraction(stop))
        damping = damping_of(shifted, UNDAMPED, 2 * FINEST_RATE)
        # The discount itself blurs the gain by about `stop` times the spread of the rewards.
        blur = max(error, stop * np.abs(centred).max(initial=0))
        damping = damping._replace(floor=blur / 8 / damping.rate)
        x = self.bias[places]
        estimate = Estimate(x, strategy)
        settle(shifted.system, blocks, damping, Rules(MAX), estimate, self._watch)
        # Sums are least rounded where they are near 0, which matters most where the play stays.
        offset = x[_haunts(system, blocks, estimate)]
        self._guess[chosen] = guess + stop * offset
        x -= np.repeat(offset, sizes)
        least, most = np.empty((2, len(sizes)))
        _gain_ranges(system, blocks, estimate, least, most)
        self.least[chosen], self.most[chosen] = least, most
        self.bias[places], self._strategy[places] = x, origin[strategy]

    def solve_exactly(self, chosen: Array) -> None:
        """Find the gains of the components that a boolean array marks in rationals."""
        if not chosen.any():
            return
        part, places, origin, strategy = self._part(chosen)
        self._watch.begin(f"solving {len(places):,} stiff vertices exactly")
        budget = ELIMINATION_BUDGET
        [best] = deque(multichain_policy_iteration(part, strategy, True, self._watch, budget), 1)
        self.least, self.most, self.bias = (
            array.astype(object) for array in (self.least, self.most, self.bias)
        )
        self.least[chosen] = self.most[chosen] = best.gain[starts(lengths(self.start)[chosen])[:-1]]
        self.bias[places], self._strategy[places] = best.bias, origin[best.strategy]


@kernel
def _haunts(system: System, start: Array, estimate: Estimate) -> Array:
    """For each component, where the likeliest moves from its best vertex begin to repeat."""
    haunts, seen = np.empty(len(start) - 1, np.int64), np.zeros(start[-1], np.bool_)
    for component in range(len(haunts)):
        vertex = start[component] + np.argmax(estimate.x[start[component] : start[component + 1]])
        while not seen[vertex]:
            seen[vertex], source, choice, best = True, vertex, estimate.strategy[vertex], 0.0
            for branch in range(system.branch_start[choice], system.branch_start[choice + 1]):
                if system.successor[branch] != source and system.probability[branch] > best:
                    vertex, best = np.int64(system.successor[branch]), system.probability[branch]
        haunts[component] = vertex
    return haunts


@kernel
def _gain_ranges(
    system: System, start: Array, estimate: Estimate, least: Array, most: Array
) -> None:
    """For each component, the least that the strategy gains and the most that any does."""
    for component in range(len(start) - 1):
        low, high = np.inf, -np.inf
        for vertex in range(INDEX(start[component]), INDEX(start[component + 1])):
            for choice in range(system.choice_start[vertex], system.choice_start[vertex + 1]):
                total, size = advantage(system, estimate.x, vertex, choice)
                slack = relative_error(system, choice) * size + system.underflow
                if not slack < np.inf:
                    total, slack = 0.0, np.inf
                high = max(high, total + slack)
                if choice == estimate.strategy[vertex]:
                    low = min(low, total - slack)
        least[component], most[component] = low, high
