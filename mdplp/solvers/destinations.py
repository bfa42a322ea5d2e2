"""Which end component Max should end up in, once each one's gain is known within bounds.

Rewards play no part here. `least` and `most` follow the components' leaders in rising
order. A result names the choices that are `leaving`: one at each vertex outside the components, and
one for each component in which Max does not stay.
"""

from __future__ import annotations

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from mdplp.graph.attractors import attract, new_search
from mdplp.graph.components import Components
from mdplp.graph.end_components import EndComponents
from mdplp.kernels import inline, kernel
from mdplp.model.arena import INDEX, NONE, Array, stable_order, starts
from mdplp.model.tables import Reward
from mdplp.solvers.bellman import System, relative_error
from mdplp.solvers.equations import Equations, renumbered
from mdplp.solvers.extracts import extract
from mdplp.solvers.idling import Exits
from mdplp.solvers.proof import Prover
from mdplp.solvers.qualitative import hasten
from mdplp.solvers.sweeps import LOWER, UPPER
from mdplp.solvers.watch import Watch


class Destinations(NamedTuple):
    """Bounds by vertex, and for each vertex its choice that is leaving, or NONE."""

    lower: Array
    upper: Array
    leaving: Array


def without_rewards(equations: Equations) -> Equations:
    """The same equations, in which no choice pays anything."""
    nothing = np.zeros(len(equations.system.reward))
    return replace(
        equations,
        system=equations.system._replace(reward=nothing, reward_size=nothing),
        source=equations.source._replace(reward=Reward()),
    )


def backwards(
    equations: Equations, components: EndComponents, least: Array, most: Array
) -> Destinations | None:
    """One pass, successors first. None unless each block is one vertex or one end component."""
    size = len(equations.given)
    result = Destinations(np.zeros(size), np.zeros(size), np.full(size, NONE, INDEX))
    leaders = np.flatnonzero(components.leader == np.arange(size, dtype=INDEX))
    result.lower[leaders], result.upper[leaders] = least, most
    return (
        result if _backwards(equations.system, equations.components, components, result) else None
    )


def on_quotient(
    equations: Equations,
    components: EndComponents,
    least: Array,
    most: Array,
    tolerance: float,
    watch: Watch,
) -> Destinations:
    """Make each component one vertex, with an exit that pays the middle of its bounds."""
    (leader, inside), paid = components, (least + most) / 2
    vertices = np.arange(len(leader), dtype=INDEX)
    stand_in = np.where(leader == NONE, vertices, leader)
    image = starts(stand_in == vertices)[stand_in]
    merged, origin = extract(equations, vertices[stable_order(stand_in)], image, ~inside)
    leaders = renumbered(leader[stand_in == vertices], image)
    exits = Exits(without_rewards(merged), leaders, np.full_like(leaders, NONE), paid.tolist())
    proved = Prover(exits.equations, tolerance, watch).prove()
    chosen = renumbered(exits.strategy(proved.strategy), origin)[image]
    first = equations.system.choice_start
    leaving = np.where((first[:-1] <= chosen) & (chosen < first[1:]), chosen, INDEX(NONE))
    lower, upper = proved.lower.values[image], proved.upper.values[image]
    # The average of the gains' sizes exceeds a value's size only by what cancels.
    errors = np.maximum(most - paid, paid - least)
    cancelling = max(min(most.max(), -least.min()), 0)
    relative, sizes = (errors / (np.abs(paid) + equations.floor)).max(), np.maximum(upper, -lower)
    error = np.minimum(errors.max(), relative * (sizes + (2 * cancelling + equations.floor)))
    error = 1.001 * error + 2.0**-52 * sizes
    return Destinations(lower - error, upper + error, leaving)


def head_for(
    equations: Equations, components: EndComponents, leaving: Array, strategy: Array
) -> None:
    """Take the leaving choices. In a component that is left, all head for the member with it."""
    leader, leaves = components.leader, leaving != NONE
    is_left = np.zeros(len(leader) + 1, bool)
    is_left[leader[leaves & (leader != NONE)]] = True
    if is_left.any():
        routed, system = is_left[np.minimum(leader, len(leader))], without_rewards(equations).system
        search = new_search(system.arena, routed)
        search.unhit[:] = components.inside
        route = attract(equations.predecessors, search, routed & leaves)
        np.copyto(strategy, route.choice, where=routed)
        hasten(system, route.rank, routed & ~leaves, strategy, leader)
    np.copyto(strategy, leaving, where=leaves)


@kernel
def _backwards(
    system: System, blocks: Components, components: EndComponents, result: Destinations
) -> bool:
    lower, upper, leaving = result
    for block in range(len(blocks.start) - 1):
        members = blocks.order[blocks.start[block] : blocks.start[block + 1]]
        leader = components.leader[members[0]]
        low, high = (-np.inf, -np.inf) if leader == NONE else (lower[leader], upper[leader])
        # A way out must beat all that staying might earn, or noise would decide.
        source, best, bar = members[0], INDEX(NONE), high
        for vertex in members:
            if len(members) > 1 and (leader == NONE or components.leader[vertex] != leader):
                return False
            for choice in range(system.choice_start[vertex], system.choice_start[vertex + 1]):
                if not components.inside[choice]:
                    bound = _after(system, components.leader, lower, vertex, choice, LOWER)
                    if bound > bar:
                        low, bar, source, best = bound, bound, vertex, INDEX(choice)
                    high = max(
                        high, _after(system, components.leader, upper, vertex, choice, UPPER)
                    )
        if not -np.inf < low <= high < np.inf:
            return False
        leaving[source] = best
        for vertex in members:
            lower[vertex], upper[vertex] = low, high
    return True


@inline
def _after(system: System, leader: Array, x: Array, vertex: int, choice: int, side: int) -> float:
    """A bound on the expectation of x once the choice, made again and again, has left its block."""
    base = total = size = mass = 0.0
    for branch in range(system.branch_start[choice], system.branch_start[choice + 1]):
        successor = system.successor[branch]
        if successor != vertex and (leader[vertex] == NONE or leader[successor] != leader[vertex]):
            base = x[successor] if mass == 0 else base
            term = system.probability[branch] * (x[successor] - base)
            total, size, mass = total + term, size + abs(term), mass + system.probability[branch]
    # Both the sum and its divisor have the error of a sum.
    slack = (3 * relative_error(system, choice) * size + system.underflow) / mass
    value = base + total / mass
    return value + side * (slack + 2.0**-51 * abs(value))
