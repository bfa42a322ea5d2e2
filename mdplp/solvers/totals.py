"""Brings undiscounted sums into the normal form of `Equations`.

Vertices of infinite value are found on the graph and set aside, with the strategies that earn it.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple, NoReturn

import numpy as np

from mdplp.errors import ModelError
from mdplp.graph.attractors import UNRANKED, almost_sure, attract, new_search
from mdplp.graph.recurrence import Recurrence, recurrence_of
from mdplp.model.arena import INDEX, MAX, MIN, NONE, Array, reduce_rows
from mdplp.model.names import listing
from mdplp.solvers.equations import Equations
from mdplp.solvers.payoffs import with_gains
from mdplp.threads import both


class Infinite(NamedTuple):
    """The `proof` that the game's value is `sign` times infinity on its members.

    Its strategy is in the game's own numbers for choices.
    """

    sign: int
    proof: Recurrence


class Total(NamedTuple):
    """The equations of the finite part, in normal form unless there are `signs`.

    Then a play can idle, or there are cycles of both signs. `signs` says for each of the game's
    choices whether staying on it for ever gains or loses.
    """

    equations: Equations
    infinite: Infinite | None
    signs: Array | None = None


def reward_to_reach(equations: Equations, target: Array) -> Total:
    """Min must reach the target almost surely, and so becomes the normal form's Max."""
    if equations.bottom < 0:
        inside = equations.end_components().inside
        if (negative := inside & (equations.system.reward < 0)).any():
            _refuse(equations, int(negative.argmax()), "has a negative reward")
    equations = replace(equations.negated(), must_end=True, bottom=-np.inf)
    arena = equations.system.arena
    positive, _ = both(lambda: equations.ending, lambda: equations.components, len(arena.successor))
    predecessors = equations.predecessors
    if (equations.ended != target).any():
        positive = attract(predecessors, new_search(arena, arena.owner == MAX), target)
    if positive.members.all():
        return Total(equations, None)
    layer = np.full(len(target), UNRANKED)
    almost_sure(arena, predecessors, target, positive, layer=layer)
    own = layer[predecessors.source]
    lowest = reduce_rows(np.minimum, layer[arena.successor], arena.branch_start)
    highest = reduce_rows(np.maximum, layer[arena.successor], arena.branch_start)
    holding = np.flatnonzero((own != UNRANKED) & ((lowest < own) | (highest == own)))
    strategy = np.full(len(target), NONE, INDEX)
    strategy[predecessors.source[holding]] = holding
    return _set_aside(equations, 1, Recurrence(layer, np.zeros_like(layer), strategy))


def total_reward(equations: Equations, mean_signs: Callable[[Equations], Array]) -> Total:
    """`mean_signs` gives, for end components, the sign that all their averages share, else 0."""
    if not equations.mixed:
        equations = with_gains(equations)
        proof = _recurrence(equations, MAX, equations.system.reward > 0)
        return _set_aside(equations, equations.sign, proof)
    (leader, inside), source = equations.end_components(), equations.predecessors.source
    sign = np.sign(equations.system.reward) * inside
    both_signs = np.isin(leader, np.intersect1d(leader[source[sign > 0]], leader[source[sign < 0]]))
    if both_signs.any():
        swinging = both_signs[source] & inside
        within = replace(equations.keeping(swinging), ended=~both_signs)
        sign[swinging] = mean_signs(within)[source[swinging]]
        if (undefined := swinging & (sign == 0)).any():
            _refuse(equations, int(undefined.argmax()), "has rewards of both signs")
    total = Total(equations, None)
    for player, gain in (MAX, 1), (MIN, -1):
        proof = _recurrence(equations, player, sign == gain)
        if (members := proof.members).any():
            chosen = (members & (equations.decides(player) | both_signs)).any()
            if chosen or total.infinite:
                choice = int(np.argmax((sign == gain) & members[source]))
                _refuse(equations, choice, "pays for ever, in a model with rewards of both signs")
            total = _set_aside(equations, gain, proof)
    signs = np.zeros(equations.source.own_choices + len(equations.source.added))
    signs[equations.source.in_game(np.arange(len(sign)))] = sign
    equations = total.equations
    if equations.end_components(equations.system.reward == 0).inside.any() or (
        sign.min() < 0 < sign.max()
    ):
        return total._replace(signs=signs)
    oriented = equations.negated() if (sign > 0).any() else equations
    return total._replace(equations=replace(oriented, must_end=True))


def _recurrence(equations: Equations, player: int, marked: Array) -> Recurrence:
    arena = equations.system.arena
    return recurrence_of(arena, equations.predecessors, player, ~equations.given, marked)


def _set_aside(equations: Equations, sign: int, proof: Recurrence) -> Total:
    """End the play at the infinite vertices, and drop the choices that risk them."""
    members, system = proof.members, equations.system
    if not members.any():
        return Total(equations, None)
    moving = members & (proof.strategy != NONE)
    strategy = np.full(len(members), NONE, INDEX)
    strategy[moving] = equations.source.in_game(proof.strategy[moving])
    risky = reduce_rows(np.maximum, members[system.successor], system.branch_start)
    finite = equations.keeping(~risky | equations.given[equations.predecessors.source])
    infinite = Infinite(sign, proof._replace(strategy=strategy))
    return Total(replace(finite, ended=equations.ended | members), infinite)


def _refuse(equations: Equations, choice: int, reason: str) -> NoReturn:
    leader = equations.end_components().leader
    vertex = equations.predecessors.source[choice]
    names = equations.source.tables.names.vertices
    members = dict.fromkeys([int(vertex), *np.flatnonzero(leader == leader[vertex])[:20].tolist()])
    raise ModelError(
        f"the sum is not well defined: a play can stay for ever in the cycle through "
        f"{listing(names[member] for member in members)}, which {reason}. Break the cycle, or "
        "use Discounted or MeanPayoff"
    )
