"""The Bellman operator, one choice at a time.

Every objective here comes down to the equations

    x(v) = max or min over the choices c of v of  r(c) + discount * sum_t p(c, t) x(t).

They are evaluated in difference form, r(c) - (1 - discount) x(v) + discount * sum_t p(c, t)
(x(t) - x(v)), which is exactly zero where x is constant and unharmed by rows that miss 1 by
rounding.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from mdplp.kernels import inline
from mdplp.model.arena import Arena, Array, entries_of, lengths, reduce_rows, starts
from mdplp.model.numbers import READING_ERROR


class System(NamedTuple):
    """An arena with the numbers of its equations. Max maximises, whatever the objective said.

    `reward` is each choice's expected reward, or empty if there are none, and `reward_size` the
    sum of the absolute values that went into it. `stop` is 1 - discount, rounded once.

    A sum over k branches is off by at most `error + k * error_per_branch` times the sum of its
    absolute terms, plus `underflow`, from the sum over the model's exact fractions.
    """

    owner: Array
    choice_start: Array
    branch_start: Array
    successor: Array
    probability: Array
    reward: Array
    reward_size: Array
    discount: float = 1.0
    stop: float = 0.0
    # A probability, its row's sum and a reward each carry a reading error, and rounding errors
    # from rescaling the row, from the expected reward and from the sum itself.
    error: float = 3.1 * READING_ERROR + 20 * 2.0**-53
    error_per_branch: float = 5 * 2.0**-53
    underflow: float = 1e-315

    @property
    def arena(self) -> Arena:
        """The graph alone."""
        return Arena(*self[:4])

    def with_choices(self, arena: Arena, probability: Array, origin: Array) -> System:
        """The equations on an arena whose choice c is a copy of our choice `origin[c]`."""
        reward = self.reward[origin] if len(self.reward) else self.reward
        size = reward if self.reward_size is self.reward else self.reward_size[origin]
        return System(*arena, probability, reward, size, *self[7:])

    def keeping(self, choices: Array) -> System:
        """The equations with only the choices that a boolean array marks."""
        origin = np.flatnonzero(choices)
        branches = entries_of(self.branch_start, origin)
        arena = Arena(
            self.owner,
            starts(reduce_rows(np.add, choices, self.choice_start)),
            starts(lengths(self.branch_start)[origin]),
            self.successor[branches],
        )
        return self.with_choices(arena, self.probability[branches], origin)


@inline
def advantage(system: System, x: Array, vertex: int, choice: int) -> tuple[float, float, float]:
    """A choice's value minus x(vertex), the sum of its absolute terms, and its leaving mass.

    The leaving mass is 1 - discount * p(choice, vertex), summed up and never subtracted.
    """
    here = x[vertex]
    zero = here - here
    total, size, mass = zero, zero, zero
    for branch in range(system.branch_start[choice], system.branch_start[choice + 1]):
        successor, probability = system.successor[branch], system.probability[branch]
        term = probability * (x[successor] - here)
        total += term
        size += abs(term)
        mass += probability if successor != vertex else zero
    if system.stop:
        total = system.discount * total - system.stop * here
        size = system.discount * size + system.stop * abs(here)
        mass = system.discount * mass + system.stop
    if len(system.reward):
        total += system.reward[choice]
        size += abs(system.reward_size[choice])
    return total, size, mass


@inline
def slack(system: System, choice: int, size: float) -> float:
    """A bound on the error of a choice's advantage, given the sum of its absolute terms."""
    branches = int(system.branch_start[choice + 1] - system.branch_start[choice])
    return (system.error + branches * system.error_per_branch) * size + system.underflow
