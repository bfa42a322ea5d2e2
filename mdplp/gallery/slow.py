"""Families on which an iterative method takes many steps."""

from __future__ import annotations

from fractions import Fraction

import numpy as np

from mdplp.gallery.building import arena_of, check_size, repeated, repeated_actions
from mdplp.model.arena import MAX, MIN, NATURE, Array
from mdplp.model.game import Game
from mdplp.model.names import Names
from mdplp.model.numbers import Numbers, check_counts
from mdplp.model.objectives import Reach
from mdplp.model.tables import Tables

HALF = Fraction(1, 2)


def haddad_monmege(length: int = 10) -> Game:
    """Haddad and Monmege's chain, on which value iteration needs some 2**length sweeps.

    Two arms of this length lead from the start to the target 0 and to a sink. Each step along an
    arm falls back to the start with probability 1/2, so the iterates hardly move. The value is 1/2.

    >>> from mdplp import solve
    >>> solve(haddad_monmege(30), exact=True).value
    Fraction(1, 2)
    """
    check_counts(length=length)
    check_size(length, 4)
    inner = np.arange(1, 2 * length)
    onward = np.where(inner > length, inner + 1, inner - 1)
    otherwise = np.where(inner == length, length + 1, length)
    arena = arena_of(np.pad(np.ones_like(inner), 1), np.stack([onward, otherwise], axis=1), NATURE)
    tables = Tables(Names(range(2 * length + 1)), arena, repeated([HALF, HALF], len(inner)))
    return Game(tables, start=length, objective=Reach(0))


def corridor(rooms: int = 20) -> Game:
    """A corridor in which policy iteration needs one round for each room.

    In each room Max may "quit" and win with probability 1/2, or "walk" on at a small risk. Walking
    out of the last room wins, but walking gains only once the next room walks too.

    >>> from mdplp import solve
    >>> solve(corridor(5), method="policy-iteration").stats.iterations
    6
    """
    check_counts(rooms=rooms)
    check_size(rooms, 4)
    return _corridor(np.full(rooms, MAX))


def guarded_corridor(rooms: int = 20) -> Game:
    """The corridor as a game, in which Hoffman-Karp needs one round for each of Max's rooms.

    After each room stands a guard of Min, who may "quit" and concede with probability 7/8.

    >>> from mdplp import solve
    >>> solve(guarded_corridor(5), method="hoffman-karp").stats.iterations
    6
    """
    check_counts(rooms=rooms)
    check_size(rooms, 8)
    return _corridor(np.tile([MAX, MIN], rooms))


def _corridor(player: Array) -> Game:
    count = len(player)
    win, lose = count, count + 1
    successors = np.tile([win, lose], (count, 2, 1))
    successors[:, 1, 0] = np.arange(1, count + 1)
    # All the risks together stay below 1/4, so that walking all the way beats quitting.
    risk = Fraction(1, 4 * count)
    chances = [HALF, HALF, 1 - risk, risk, Fraction(7, 8), Fraction(1, 8)]
    codes = np.where((player == MAX)[:, None], [0, 1, 2, 3], [4, 5, 2, 3])
    choices, owner = np.append(np.full(count, 2), [0, 0]), np.append(player, [NATURE, NATURE])
    tables = Tables(
        Names([*range(count), "win", "lose"]),
        arena_of(choices, successors.reshape(-1, 2), owner),
        Numbers.coded(codes.ravel(), chances),
        repeated_actions(("quit", "walk"), count),
    )
    return Game(tables, start=0, objective=Reach("win"))
