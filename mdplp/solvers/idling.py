"""Sums of both signs in which a play can idle: stay for ever where nothing is paid.

For one player, idling is one more way to end the play, with the sum so far. That gives equations in
normal form.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import replace

import numpy as np

from mdplp.model.arena import INDEX, MAX, NONE, Array, rows_of
from mdplp.solvers.duel import Reply
from mdplp.solvers.equations import Equations
from mdplp.solvers.proof import Prover
from mdplp.solvers.qualitative import analyse
from mdplp.solvers.steps import Step, Task
from mdplp.solvers.watch import Watch


class Exits:
    """One-player equations in which the `leader` of each end component can end the play.

    `staying` is the strategy that such an exit stands for, and `rewards` what each exit pays.
    """

    def __init__(
        self, equations: Equations, leader: Array, staying: Array, rewards: list[object]
    ) -> None:
        self._first = equations.system.choice_start
        self._leader, self._staying = leader, staying
        leaders = np.flatnonzero(leader == np.arange(len(leader)))
        self.equations = replace(equations.with_exits(leaders, rewards, MAX), must_end=True)

    def strategy(self, extended: Array) -> Array:
        """Where a leader takes its exit, its whole component stays."""
        size = len(self._leader)
        moving = extended[:size] != NONE
        offset = extended[:size].astype(np.int64) - self.equations.system.choice_start[:size]
        choice = np.where(moving, self._first[:-1] + offset, NONE)
        stays = np.isin(self._leader, np.flatnonzero(moving & (choice == self._first[1:])))
        return np.where(stays, self._staying, choice).astype(INDEX)

    def reply(self, tolerance: float, watch: Watch) -> Reply:
        """Solve the equations, exactly if the tolerance is 0."""
        prover, size = Prover(self.equations, tolerance or 1e-6, watch), len(self._leader)
        proved = prover.prove() if tolerance else prover.solve_exactly()
        upper = proved.upper._replace(values=proved.upper.values[:size])
        return Reply(upper, self.strategy(proved.strategy), proved.values[:size])


def idling_exits(equations: Equations) -> Exits:
    """An exit that pays 0 for each end component that pays nothing."""
    system = equations.system
    leader, inside = equations.end_components(system.reward == 0)
    staying = equations.first_choices()
    staying[rows_of(system.choice_start)[inside]] = np.flatnonzero(inside)
    return Exits(equations, leader, staying, [0] * int((leader == np.arange(len(leader))).sum()))


class IdlingReply:
    """A `BestReply`. `signs` says, by the game's choices, what staying on each for ever earns."""

    def __init__(self, signs: Array) -> None:
        self._signs = signs

    def __call__(
        self, equations: Equations, start: Array | None, tolerance: float, watch: Watch
    ) -> Reply | None:
        inside = equations.end_components().inside
        signs = self._signs[equations.source.in_game(np.flatnonzero(inside))]
        if (equations.sign * signs > 0).any():
            return None
        return idling_exits(equations).reply(tolerance, watch)


def with_idling(method: Callable[[Task], Iterator[Step]]) -> Callable[[Task], Iterator[Step]]:
    """A method for the normal form as one for a single player who can idle."""

    def steps(task: Task) -> Iterator[Step]:
        equations = task.equations
        sign, played = equations.for_maximiser()
        exits = idling_exits(played)
        extended = exits.equations
        exit_choices = extended.source.in_game(np.arange(len(extended.system.reward)))
        own = exit_choices < equations.source.own_choices + len(equations.source.added)
        for step in method(replace(task, equations=extended, qualitative=analyse(extended))):
            yield step._replace(
                values=sign * step.values[: len(equations.given)],
                strategy=exits.strategy(step.strategy),
                flows=None if step.flows is None else step.flows[own],
            )

    return steps
