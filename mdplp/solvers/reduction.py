"""The equations as the fast path wants them.

Decided vertices become two constants, each end component in which only Max decides becomes one
vertex, and the rest is copied one strongly connected block after another, successors first, with
self-loops solved in closed form.
"""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from mdplp.graph.attractors import attract, new_search
from mdplp.graph.components import Components, closing_edges, components_of
from mdplp.graph.end_components import EndComponents, end_components_of, has_end_component
from mdplp.kernels import inline, kernel, prefetch
from mdplp.model.arena import INDEX, MAX, MIN, NONE, Array, starts
from mdplp.solvers.bellman import System
from mdplp.solvers.equations import Equations
from mdplp.solvers.qualitative import Qualitative, hasten
from mdplp.threads import BRANCHES_WORTH_A_THREAD, both

ZERO, ONE, CONSTANTS = 0, 1, 2

# With this many branches a vertex, a discounted model is swept faster than it is copied.
BRANCHES_WORTH_NO_COPY = 8
# Protocols that start over have about 0.1 edges a vertex that close a cycle, and walks over 1.
FEW_CYCLES = 0.3


@dataclass(frozen=True, eq=False)
class Reduction:
    """A `system` whose vertex `image[v]` has the value of v, and whose choice c is `origin[c]`.

    Block k has the vertices `blocks[k]` up to `blocks[k + 1]`. `strategy` is a proper one to start
    from, and NONE at constants. `stopping` says that no play can stay among the other vertices.
    Without an `image`, the system is that of the equations themselves. `has_few_cycles` is found
    out only for large models.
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
    has_few_cycles: bool = False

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
        exits = np.zeros(len(lifted), bool)
        _lift(self.equations.system.choice_start, self.image, self.origin, strategy, lifted, exits)
        if self.collapsed is None:
            return lifted, rank
        # Within an end component, everyone heads for the member that has the chosen exit.
        members = self.collapsed.leader != NONE
        search = new_search(self.equations.system.arena, members)
        search.unhit[:] = self.collapsed.inside
        route = attract(self.equations.predecessors, search, exits & members)
        np.copyto(lifted, route.choice, where=members & ~exits)
        hasten(self.equations.system, route.rank, members & ~exits, lifted, self.collapsed.leader)
        return lifted, np.where(members, route.rank, rank)


def is_worth_a_copy(system: System) -> bool:
    """Whether `reduction_of` needs the components."""
    return not system.stop or len(system.successor) < BRANCHES_WORTH_NO_COPY * len(system.owner)


def reduction_of(
    equations: Equations, qualitative: Qualitative, always_copy: bool = False
) -> Reduction:
    """Reduce the equations as far as repays the work."""
    system, undecided = equations.system, qualitative.undecided
    if not (always_copy or is_worth_a_copy(system)):
        strategy = np.where(undecided, qualitative.strategy, INDEX(NONE))
        _choose_by_reward(system, strategy)
        return Reduction(equations, qualitative, system, np.array([0, len(strategy)]), strategy)
    components = equations.components.within(undecided) or components_of(system.arena, undecided)
    is_large = len(system.successor) >= BRANCHES_WORTH_A_THREAD
    has_few_cycles = is_large and closing_edges(system.arena, components) < FEW_CYCLES
    copy = partial(quotient, equations, qualitative, components, owner=MAX)
    # Most models have nothing to collapse, so a spare thread may as well begin to copy.
    found, reduction = both(
        lambda: _end_components(equations, undecided),
        lambda: copy(None) if is_large else None,
        len(system.successor),
    )
    collapsed, stopping = found
    if collapsed or not reduction:
        reduction = copy(collapsed and collapsed.leader)
    return replace(reduction, stopping=stopping, collapsed=collapsed, has_few_cycles=has_few_cycles)


def quotient(
    equations: Equations,
    qualitative: Qualitative,
    components: Components,
    leaders: Array | None,
    owner: int,
) -> Reduction:
    """Copy the components, and merge the vertices that share a leader into one of this owner."""
    system, (members, blocks) = equations.system, components
    if not system.stop and len(blocks) <= len(members):
        members = members.copy()
        _sort_within_blocks(members, blocks, np.full(len(system.owner), NONE, INDEX))
    image = qualitative.one.astype(INDEX)
    if leaders is None:
        image[members] = np.arange(CONSTANTS, CONSTANTS + len(members), dtype=INDEX)
    else:
        leader = np.where(leaders[members] == NONE, members, leaders[members])
        # A merged vertex takes the place of its first member.
        image[members] = NONE
        np.minimum.at(image, leader, np.arange(len(members), dtype=INDEX))
        first_place = image[leader]
        firsts_before = starts(first_place == np.arange(len(members)))
        image[members] = firsts_before[first_place] + CONSTANTS
        members, blocks = members[np.argsort(first_place, kind="stable")], firsts_before[blocks]
    size, choices = CONSTANTS + int(blocks[-1]), len(system.branch_start)
    reward = np.empty_like(system.reward)
    shared = system.reward_size is system.reward
    copy = System(
        np.zeros(size, np.uint8),
        np.zeros(size + 1, INDEX),
        np.zeros(choices, INDEX),
        np.empty_like(system.successor),
        np.empty_like(system.probability),
        reward,
        reward if shared else np.empty_like(reward),
        *system[7:],
    )
    origin, strategy = np.empty(choices, INDEX), np.full(size, NONE, INDEX)
    _copy(system, qualitative, members, image, owner, copy, origin, strategy)
    choices = copy.choice_start[-1]
    branches, reward = copy.branch_start[choices], reward[:choices]
    copy = copy._replace(
        branch_start=copy.branch_start[: choices + 1],
        successor=copy.successor[:branches],
        probability=copy.probability[:branches],
        reward=reward,
        reward_size=reward if shared else copy.reward_size[:choices],
    )
    blocks = np.add(blocks, CONSTANTS, dtype=np.int64)
    return Reduction(equations, qualitative, copy, blocks, strategy, image=image, origin=origin)


def _end_components(equations: Equations, undecided: Array) -> tuple[EndComponents | None, bool]:
    """The end components that are Max's alone and pay nothing, and whether there are no others."""
    system, players = equations.system, equations.players
    # Where Min alone could stay for ever at no cost the value is 0, and so decided.
    if system.stop or not undecided.any() or not (players & MAX or equations.is_total):
        return None, True
    if equations.must_end and not players & MAX and equations.ending.members.all():
        return None, True
    stopping = not (players & MIN or equations.must_end)
    if not stopping and not has_end_component(system.arena, equations.predecessors, undecided):
        return None, True
    if not players & MAX:
        return None, stopping
    free = system.reward == 0 if equations.is_total else None
    included = undecided & ~equations.decides(MIN)
    components = end_components_of(system.arena, equations.predecessors, included, free)
    return components if components.inside.any() else None, stopping


@kernel
def _lift(
    choice_start: Array, image: Array, origin: Array, strategy: Array, lifted: Array, chosen: Array
) -> None:
    for vertex in range(len(image)):
        if image[vertex] >= CONSTANTS:
            choice = origin[strategy[image[vertex]]]
            if choice_start[vertex] <= choice < choice_start[vertex + 1]:
                lifted[vertex], chosen[vertex] = choice, True


@kernel
def _choose_by_reward(system: System, strategy: Array) -> None:
    for vertex in range(len(strategy)):
        if strategy[vertex] != NONE:
            aim = 1 if system.owner[vertex] == MAX else -1
            for choice in range(system.choice_start[vertex], system.choice_start[vertex + 1]):
                if aim * system.reward[choice] > aim * system.reward[strategy[vertex]]:
                    strategy[vertex] = choice


@kernel
def _sort_within_blocks(members: Array, blocks: Array, block_of: Array) -> None:
    """Put the highest numbers first. Models are mostly explored breadth first from their start,
    and this order keeps their locality and symmetry, so that ties stay ties."""
    filled = np.empty(len(blocks), INDEX)
    for block in range(len(blocks) - 1):
        filled[block] = blocks[block]
        if blocks[block + 1] - blocks[block] > 1:
            for place in range(blocks[block], blocks[block + 1]):
                block_of[members[place]] = block
    for vertex in range(len(block_of) - 1, -1, -1):
        if block_of[vertex] != NONE:
            members[filled[block_of[vertex]]] = vertex
            filled[block_of[vertex]] += 1


@kernel
def _copy(
    system: System,
    qualitative: Qualitative,
    members: Array,
    image: Array,
    owner: int,
    copy: System,
    origin: Array,
    strategy: Array,
) -> None:
    """Give each member's choices to its image, but for those that could never leave it."""
    choices, branches, nearest = INDEX(0), INDEX(0), 0
    for place, member in enumerate(members):
        if place + 12 < len(members):
            _fetch_members(
                system, image, members[place + 4], members[place + 8], members[place + 12]
            )
        vertex = image[member]
        is_first = strategy[vertex] == NONE
        copy.owner[vertex] = system.owner[member] if is_first else owner
        # The member that is nearest to the target makes progress by leaving the component.
        wanted = INDEX(NONE)
        if is_first or qualitative.rank[member] < nearest:
            nearest, wanted = qualitative.rank[member], qualitative.strategy[member]
            strategy[vertex] = choices
        for choice in range(system.choice_start[member], system.choice_start[member + 1]):
            end, mass, loops = branches, 1.0, False
            branch = system.branch_start[choice]
            while branch < system.branch_start[choice + 1]:
                copy.successor[end] = image[system.successor[branch]]
                copy.probability[end] = system.probability[branch]
                loops |= copy.successor[end] == vertex
                end, branch = INDEX(end + 1), INDEX(branch + 1)
            if loops:
                mass, end = _solve_self_loop(copy, vertex, branches, end)
                if mass == 0:
                    continue
            if len(system.reward):
                copy.reward_size[choices] = system.reward_size[choice] / mass
                copy.reward[choices] = system.reward[choice] / mass
            if choice == wanted:
                strategy[vertex] = choices
            origin[choices] = choice
            choices, branches = INDEX(choices + 1), end
            copy.branch_start[choices] = branches
        copy.choice_start[vertex + 1] = choices


@inline
def _fetch_members(system: System, image: Array, soon: int, later: int, last: int) -> None:
    """Members lie far apart, and each level of the arrays tells where to look in the next."""
    prefetch(system.choice_start, last)
    prefetch(image, last)
    prefetch(system.branch_start, system.choice_start[later])
    prefetch(system.reward, system.choice_start[later])
    branch = system.branch_start[system.choice_start[soon]]
    prefetch(system.successor, branch)
    prefetch(system.probability, branch)


@inline
def _solve_self_loop(copy: System, vertex: int, first: int, last: int) -> tuple[float, int]:
    """Divide a choice by its chance of not staying, which is summed up and never subtracted.

    What is left of the loop is the chance that the discount ends the play there. Returns the
    divisor, and where the branches now end.
    """
    mass, staying, end = copy.stop, 0.0, INDEX(first)
    for branch in range(first, last):
        if copy.successor[branch] == vertex:
            staying += copy.probability[branch]
        else:
            mass += copy.discount * copy.probability[branch]
            copy.successor[end] = copy.successor[branch]
            copy.probability[end] = copy.probability[branch]
            end = INDEX(end + 1)
    if copy.stop:
        copy.successor[end], copy.probability[end] = ZERO, copy.stop * staying
        end = INDEX(end + 1)
    for branch in range(first, end):
        copy.probability[branch] /= mass
    return mass, end
