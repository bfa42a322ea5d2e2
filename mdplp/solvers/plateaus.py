"""Merges the regions in which the value is level.

On a slippery grid a player can linger far from danger for 1e50 steps, without any end component.
Damping charges for each of those steps, and ruins the bound. But one double for the whole region
satisfies its inequalities exactly. Letting the opponent move freely within a region can only help
the opponent, so the merged game gives a bound, and a close one if the region was level.
"""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from mdplp.graph.components import components_of
from mdplp.model.arena import INDEX, MAX, MIN, NONE, Array, lengths, rows_of
from mdplp.solvers.equations import Equations
from mdplp.solvers.reduction import ONE, ZERO, Reduction, quotient


def merge_plateaus(
    reduction: Reduction, values: Array, slope: float, player: int
) -> tuple[Equations, Array]:
    """Equations in which each plateau is one vertex of the player's opponent, and each image.

    A plateau is strongly connected by branches along which the values differ by at most `slope`,
    relatively. The player must have nothing left to decide.
    """
    equations, undecided = reduction.equations, reduction.qualitative.undecided
    arena = equations.system.arena
    source = rows_of(arena.branch_start[arena.choice_start])
    level = np.abs(values[source] - values[arena.successor]) <= slope * np.abs(values[source])
    level_arena = arena._replace(successor=np.where(level, arena.successor, source))
    members, start = components_of(level_arena, undecided)
    leader = np.full(len(values), NONE, INDEX)
    leader[members] = np.repeat(members[start[:-1]], lengths(start))
    merged = quotient(
        equations,
        reduction.qualitative,
        components_of(arena, undecided),
        leader,
        MAX + MIN - player,
    )
    assert merged.image is not None
    vertices = np.arange(len(merged.strategy))
    system = merged.system
    return replace(
        equations, system=system, target=vertices == ONE, ended=vertices == ZERO
    ), merged.image
