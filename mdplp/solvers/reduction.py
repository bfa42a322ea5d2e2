"""The equations as the fast path wants them.

Decided vertices become two constants, each end component in which only Max decides becomes one
vertex, and the rest is copied in depth-first order, one strongly connected block after another,
successors first.
"""

from __future__ import annotations

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from mdplp.graph.attractors import Search, attract
from mdplp.graph.components import components_of
from mdplp.graph.end_components import EndComponents, end_components_of, has_end_component
from mdplp.kernels import kernel
from mdplp.model.arena import INDEX, MAX, MIN, NONE, Arena, Array, starts
from mdplp.solvers.bellman import System
from mdplp.solvers.equations import Equations
from mdplp.solvers.qualitative import Qualitative

ZERO, ONE, CONSTANTS = 0, 1, 2

# With this many branches a vertex, a discounted model is swept faster than it is copied.
BRANCHES_WORTH_NO_COPY = 8


@dataclass(frozen=True, eq=False)
class Reduction:
    """A `system` whose vertex `image[v]` has the value of v, and whose choice c is `origin[c]`.

    Block k has the vertices `blocks[k]` up to `blocks[k + 1]`. `strategy` is a proper one to start
    from, and NONE at constants. `stopping` says that no play can stay among the other vertices.
    Without an `image`, the system is that of the equations themselves.
    """

    equations: Equations
    qualitative: Qualitative
    system: System
    blocks: Array
    strategy: Array
    stopping: bool = True
    image: Array | None = None
    origin: Array | None = None
    collapsed: EndComponents | None = None

    def project(self, values: Array | None) -> Array:
        """Values for our vertices from those of the original ones, or 0 where none are given."""
        if self.image is None:
            start = 0.0 if values is None else values
            return np.where(self.qualitative.undecided, start, self.qualitative.one)
        projected = np.zeros(len(self.strategy))
        if values is not None:
            projected[self.image] = values
        projected[ZERO], projected[ONE] = 0, 1
        return projected

    def lift(self, values: Array) -> Array:
        """Values for the original vertices."""
        return values.copy() if self.image is None else values[self.image]

    def lift_strategy(self, strategy: Array) -> tuple[Array, Array]:
        """A strategy for the original vertices, and a rank by which Max makes progress."""
        rank = self.qualitative.rank
        if self.image is None or self.origin is None:
            return np.where(strategy == NONE, self.qualitative.strategy, strategy), rank
        lifted = self.qualitative.strategy.copy()
        predecessors = self.equations.predecessors
        chosen = self.origin[strategy[CONSTANTS:]]
        choosing = predecessors.source[chosen]
        lifted[choosing] = chosen
        if self.collapsed is None:
            return lifted, rank
        # Within an end component, everyone heads for the member that has the chosen exit.
        members = self.collapsed.leader != NONE
        exits = np.zeros_like(members)
        exits[choosing] = True
        search = Search(
            self.collapsed.inside.copy(), members.astype(np.int32), lifted, np.empty_like(lifted)
        )
        route = attract(predecessors, search, exits & members)
        return lifted, np.where(members, route.rank, rank)


def reduction_of(equations: Equations, qualitative: Qualitative) -> Reduction:
    """Reduce the equations as far as repays the work."""
    system, undecided = equations.system, qualitative.undecided
    if system.stop and len(system.successor) >= BRANCHES_WORTH_NO_COPY * len(undecided):
        strategy = np.where(undecided, qualitative.strategy, INDEX(NONE))
        return Reduction(equations, qualitative, system, np.array([0, len(strategy)]), strategy)
    collapsed, stopping = _end_components(equations, undecided)
    members, blocks = components_of(system.arena, undecided)
    image = qualitative.one.astype(INDEX)
    if collapsed is None:
        image[members] = np.arange(CONSTANTS, CONSTANTS + len(members), dtype=INDEX)
    else:
        leader = np.where(collapsed.leader[members] == NONE, members, collapsed.leader[members])
        leaders_before = starts(leader == members)
        image[members] = leaders_before[:-1] + CONSTANTS
        image[members] = image[leader]
        members, blocks = members[np.argsort(image[members], kind="stable")], leaders_before[blocks]
    size = CONSTANTS + int(blocks[-1])
    copy = _Copy(
        np.zeros(size, np.uint8),
        np.zeros(size + 1, INDEX),
        np.zeros(len(system.branch_start), INDEX),
        np.empty_like(system.successor),
        np.empty_like(system.probability),
        np.empty(len(system.branch_start), INDEX),
        np.full(size, NONE, INDEX),
    )
    _copy(system, qualitative, members, image, copy)
    choices = copy.choice_start[-1]
    branches = copy.branch_start[choices]
    arena = Arena(
        copy.owner, copy.choice_start, copy.branch_start[: choices + 1], copy.successor[:branches]
    )
    origin = copy.origin[:choices]
    return Reduction(
        equations,
        qualitative,
        system.with_choices(arena, copy.probability[:branches], origin),
        blocks.astype(np.int64) + CONSTANTS,
        copy.strategy,
        stopping,
        image,
        origin,
        collapsed,
    )


def _end_components(equations: Equations, undecided: Array) -> tuple[EndComponents | None, bool]:
    """The end components that are Max's alone, and whether there are no others."""
    # Where Min alone could stay for ever the value is 0, and so decided.
    if equations.system.stop or not equations.players & MAX or not undecided.any():
        return None, True
    arena, predecessors = equations.system.arena, equations.predecessors
    stopping = True
    if equations.players & MIN:
        if not has_end_component(arena, predecessors, undecided):
            return None, True
        stopping = False
    components = end_components_of(arena, predecessors, undecided & ~equations.decides(MIN))
    return components if components.inside.any() else None, stopping


class _Copy(NamedTuple):
    owner: Array
    choice_start: Array
    branch_start: Array
    successor: Array
    probability: Array
    origin: Array
    strategy: Array


@kernel
def _copy(
    system: System, qualitative: Qualitative, members: Array, image: Array, copy: _Copy
) -> None:
    """Give each member's choices to its image, but for those that could never leave it."""
    choices = branches = nearest = 0
    for member in members:
        vertex = image[member]
        # The member nearest to the target has a choice that leaves the end component.
        if copy.strategy[vertex] == NONE:
            copy.owner[vertex] = system.owner[member]
        else:
            copy.owner[vertex] = MAX
        leads = copy.strategy[vertex] == NONE or qualitative.rank[member] < nearest
        if leads:
            nearest = qualitative.rank[member]
            copy.strategy[vertex] = choices
        for choice in range(system.choice_start[member], system.choice_start[member + 1]):
            leaves, end = system.stop != 0, branches
            for branch in range(system.branch_start[choice], system.branch_start[choice + 1]):
                successor = image[system.successor[branch]]
                leaves |= successor != vertex
                copy.successor[end] = successor
                copy.probability[end] = system.probability[branch]
                end += 1
            if leaves:
                if leads and choice == qualitative.strategy[member]:
                    copy.strategy[vertex] = choices
                copy.origin[choices] = choice
                choices, branches = choices + 1, end
                copy.branch_start[choices] = branches
        copy.choice_start[vertex + 1] = choices
