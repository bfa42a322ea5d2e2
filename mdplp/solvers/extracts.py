"""Parts and quotients of equations, copied into compact arrays."""

from __future__ import annotations

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from mdplp.graph.end_components import EndComponents
from mdplp.kernels import kernel
from mdplp.model.arena import INDEX, MAX, NONE, Arena, Array, lengths
from mdplp.solvers.bellman import System
from mdplp.solvers.equations import Equations


class Extract(NamedTuple):
    """One-player `equations` whose choice c is the old choice `origin[c]`."""

    equations: Equations
    origin: Array


def part_of(equations: Equations, members: Array, choices: Array) -> Extract:
    """These vertices in this order, with the marked choices, which must stay among them."""
    image = np.empty(len(equations.given), INDEX)
    image[members] = np.arange(len(members), dtype=INDEX)
    return extract(equations, members, image, choices)


def extract(equations: Equations, members: Array, image: Array, choices: Array) -> Extract:
    """Give each member's marked choices to its image. The images rise along the members."""
    system, size = equations.system, int(image[members[-1]]) + 1
    owner, ended = np.full(size, MAX, np.uint8), np.zeros(size, bool)
    ended[image[members]] = equations.ended[members]
    if size == len(image) and choices.all() and (members[1:] > members[:-1]).all():
        copy, origin = system._replace(owner=owner), np.arange(len(choices), dtype=INDEX)
    else:
        origin = np.empty(len(choices), INDEX)
        copy = system._replace(
            owner=owner,
            choice_start=np.zeros(size + 1, INDEX),
            branch_start=np.zeros(len(choices) + 1, INDEX),
            successor=np.empty_like(system.successor),
            probability=np.empty_like(system.probability),
        )
        _copy(system, members.astype(INDEX, copy=False), image, choices, copy, origin)
        origin = origin[: copy.choice_start[-1]]
        reward, branches = system.reward[origin], copy.branch_start[len(origin)]
        is_shared = system.reward_size is system.reward
        copy = copy._replace(
            branch_start=copy.branch_start[: len(origin) + 1],
            successor=copy.successor[:branches],
            probability=copy.probability[:branches],
            reward=reward,
            reward_size=reward if is_shared else system.reward_size[origin],
        )
    source = equations.source._replace(origin=equations.source.in_game(origin))
    part = replace(equations, system=copy, source=source, target=np.zeros_like(ended), ended=ended)
    return Extract(part, origin)


def end_components_by_blocks(equations: Equations) -> EndComponents:
    """The maximal end components, with a search only where strong connectivity leaves doubt.

    A single vertex, or a block that no choice leaves, is settled by one look at its choices.
    """
    arena, size = equations.system.arena, len(equations.given)
    members, start = equations.components
    first = np.full(size, NONE, INDEX)
    first[members] = np.repeat(members[start[:-1]], lengths(start))
    found = EndComponents(np.full(size, NONE, INDEX), np.zeros(len(arena.branch_start) - 1, bool))
    is_doubtful = np.zeros(size, bool)
    _look(arena, first, found, is_doubtful)
    is_doubtful[members[start[:-1][lengths(start) == 1]]] = False
    if is_doubtful.any():
        doubtful = np.flatnonzero(np.append(is_doubtful, False)[np.minimum(first, size)])
        if 2 * len(doubtful) > size:  # too many to be worth a copy
            return equations.end_components(found.inside)
        part, origin = part_of(equations, doubtful, found.inside)
        leader, found.inside[origin] = part.end_components()
        found.leader[doubtful] = np.append(doubtful, NONE)[np.minimum(leader, len(doubtful))]
    return found


@kernel
def _look(arena: Arena, first: Array, found: EndComponents, can_be_left: Array) -> None:
    """Mark the choices that stay in their block, which goes by its `first` vertex."""
    for vertex in range(len(first)):
        block = first[vertex]
        if block == NONE:
            continue
        for choice in range(arena.choice_start[vertex], arena.choice_start[vertex + 1]):
            branch, end = arena.branch_start[choice], arena.branch_start[choice + 1]
            while branch < end and first[arena.successor[branch]] == block:
                branch += INDEX(1)
            if branch == end:
                found.inside[choice], found.leader[vertex] = True, block
            else:
                can_be_left[block] = True


@kernel
def _copy(
    system: System, members: Array, image: Array, marked: Array, copy: System, origin: Array
) -> None:
    choices, branches = INDEX(0), INDEX(0)
    for member in members:
        for choice in range(system.choice_start[member], system.choice_start[member + 1]):
            if marked[choice]:
                branch = system.branch_start[choice]
                while branch < system.branch_start[choice + 1]:
                    copy.successor[branches] = image[system.successor[branch]]
                    copy.probability[branches] = system.probability[branch]
                    branch, branches = INDEX(branch + 1), INDEX(branches + 1)
                origin[choices], choices = choice, INDEX(choices + 1)
                copy.branch_start[choices] = branches
        copy.choice_start[image[member] + 1] = choices
