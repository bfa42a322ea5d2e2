"""What the named methods have in common: each is a generator of steps on the unreduced model."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from mdplp.graph.end_components import end_components_of
from mdplp.kernels import kernel
from mdplp.lazy import cached_property
from mdplp.model.arena import INDEX, MAX, MIN, NONE, Array
from mdplp.solvers.bellman import System, advantage
from mdplp.solvers.blocks import evaluate_in_place
from mdplp.solvers.equations import Equations
from mdplp.solvers.qualitative import Qualitative, is_proper, progress_of
from mdplp.solvers.sweeps import Estimate
from mdplp.solvers.watch import Watch

# A gain below this share of the value may be rounding, and switching on it may never end.
SWITCHING_THRESHOLD = 2e-14


class Step(NamedTuple):
    """A method's values and strategy so far, and its own unproved estimate of their error.

    `error` is relative, and 0 where the method has nothing more to do.
    """

    values: Array
    strategy: Array
    error: float = np.inf
    flows: Array | None = None
    pivots: int | None = None


@dataclass(frozen=True, eq=False)
class Task:
    """The equations that a method is to solve, and its options."""

    equations: Equations
    qualitative: Qualitative
    watch: Watch
    inner: str = "policy-iteration"
    lp_solver: Any = None

    def start(self) -> Estimate:
        """Zero values, and a strategy under which Max makes progress.

        It is NONE at the vertices with no equation. Without a discount they include the zero set,
        without which the equations would have solutions other than the value.
        """
        equations = self.equations
        pinned = equations.given | (self.qualitative.zero & (equations.system.stop == 0))
        strategy = np.where(pinned, INDEX(NONE), self.qualitative.strategy)
        return Estimate(equations.target.astype(float), strategy)

    def first_reply(self, strategy: Array) -> Array:
        """Max's moves, with Min's as they are unless Max's switches have made them pay for ever."""
        equations = self.equations
        if not equations.is_total or equations.must_end or not equations.players & MIN:
            return strategy
        played = equations.choices_left(MAX, strategy) & equations.choices_left(MIN, strategy)
        if is_proper(equations.keeping(played)):
            return strategy
        replying = equations.decides(MIN) & (strategy != NONE)
        return np.where(replying, self.qualitative.strategy, strategy)

    def has_free_cycle(self) -> bool:
        """Whether a play can go on for ever without any reward."""
        equations = self.equations
        undecided, free = self.qualitative.undecided, equations.system.reward == 0
        arena, predecessors = equations.system.arena, equations.predecessors
        return bool(end_components_of(arena, predecessors, undecided, free).inside.any())

    def improved(
        self, estimate: Estimate, players: int, threshold: float = SWITCHING_THRESHOLD
    ) -> Estimate:
        """One synchronous Bellman backup, in which these players switch on strict gains only."""
        equations = self.equations
        result = Estimate(estimate.x.copy(), estimate.strategy.copy())
        x, order = estimate.x, self.in_turn
        back_up(equations.system, x, order, players, threshold, equations.floor, result)
        return result

    @cached_property
    def in_turn(self) -> Array:
        """All vertices, in their own order."""
        return np.arange(len(self.equations.given), dtype=INDEX)

    def evaluate(self, estimate: Estimate) -> None:
        """Replace the estimate's values by those of its strategy."""
        evaluate_in_place(self.equations, estimate, self.watch)

    def keep_progress(self, strategy: Array, previous: Array) -> None:
        """Undo the switches by which rounding has let Max close an end component."""
        equations = self.equations
        if equations.system.stop or not equations.players & MAX:
            return
        np.copyto(strategy, previous, where=~progress_of(equations, strategy)[0].members)


@kernel
def back_up(
    system: System,
    x: Array,
    order: Array,
    players: int,
    threshold: float,
    floor: float,
    result: Estimate,
) -> None:
    """Back up the vertices in this order; in place, if x is the result's own."""
    for vertex in order:
        incumbent = result.strategy[vertex]
        if incumbent == NONE:
            continue
        best = kept = advantage(system, x, vertex, incumbent)[0]
        if system.owner[vertex] & players:
            aim, chosen = 1 if system.owner[vertex] == MAX else -1, incumbent
            for choice in range(system.choice_start[vertex], system.choice_start[vertex + 1]):
                gain = advantage(system, x, vertex, choice)[0]
                if aim * gain > aim * best:
                    best, chosen = gain, choice
            if aim * (best - kept) > threshold * (abs(x[vertex]) + abs(best) + floor):
                result.strategy[vertex] = chosen
        result.x[vertex] = x[vertex] + best
