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
from mdplp.model.arena import INDEX, Arena, Array, count_rows, entries_of, lengths, starts
from mdplp.model.numbers import READING_ERROR


class System(NamedTuple):
    """An arena with the numbers of its equations. Max maximises, whatever the objective said.

    `reward` is each choice's expected reward, or empty if there is no reward and no discount, and
    `reward_size` the sum of the absolute values that went into it. `stop` is 1 - discount,
    rounded once.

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

    def keeping(self, choices: Array) -> System:
        """The equations with only the choices that a boolean array marks."""
        origin = np.flatnonzero(choices)
        branches = entries_of(self.branch_start, origin)
        reward = self.reward[origin] if len(self.reward) else self.reward
        return self._replace(
            choice_start=starts(count_rows(choices, self.choice_start)),
            branch_start=starts(lengths(self.branch_start)[origin]),
            successor=self.successor[branches],
            probability=self.probability[branches],
            reward=reward,
            reward_size=reward if self.reward_size is self.reward else self.reward_size[origin],
        )


@inline
def advantage(system: System, x: Array, vertex: int, choice: int) -> tuple[float, float]:
    """A choice's value minus x(vertex), and the sum of its absolute terms."""
    here, branch = x[vertex], system.branch_start[choice]
    total = system.probability[branch] * (x[system.successor[branch]] - here)
    size, branch = abs(total), INDEX(branch + 1)
    # Most choices are short, and LLVM unrolls a `for` loop at their expense.
    while branch < system.branch_start[choice + 1]:
        term = system.probability[branch] * (x[system.successor[branch]] - here)
        total, size, branch = total + term, size + abs(term), INDEX(branch + 1)
    if len(system.reward):
        total = system.discount * total + system.reward[choice] - system.stop * here
        size = system.discount * size + abs(system.reward_size[choice]) + system.stop * abs(here)
    return total, size


@inline
def backup(system: System, x: Array, choice: int) -> float:
    """A choice's value in the plain form, which takes half the time and proves nothing."""
    branch, end = system.branch_start[choice], system.branch_start[choice + 1]
    total, branch = system.probability[branch] * x[system.successor[branch]], INDEX(branch + 1)
    while branch < end:
        total += system.probability[branch] * x[system.successor[branch]]
        branch = INDEX(branch + 1)
    return system.reward[choice] + system.discount * total if len(system.reward) else total


@inline
def relative_error(system: System, choice: int) -> float:
    """A bound on the error of a choice's advantage, over the sum of its absolute terms."""
    branches = int(system.branch_start[choice + 1] - system.branch_start[choice])
    return system.error + branches * system.error_per_branch
