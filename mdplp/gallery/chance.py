"""Games of coins and dice."""

from __future__ import annotations

from fractions import Fraction
from itertools import product
from typing import Any

import numpy as np

from mdplp.gallery.building import (
    arena_of,
    check_size,
    checked_probability,
    counting_up,
    from_moves,
    repeated,
)
from mdplp.model.arena import MAX, MIN, NATURE, Arena, Array, starts
from mdplp.model.game import Game
from mdplp.model.names import Names
from mdplp.model.numbers import Number, Numbers, check_counts
from mdplp.model.objectives import Reach
from mdplp.model.tables import Actions, Tables


def knuth_yao_die() -> Game:
    """Knuth and Yao's fair die from a fair coin; each flip costs 1.

    >>> from mdplp import solve
    >>> solve(knuth_yao_die(), exact=True).value
    Fraction(1, 6)
    """
    tree: list[Any] = [(1, 2), (3, 4), (5, 6), (1, "one")]
    tree += [("two", "three"), ("four", "five"), (2, "six")]
    moves = {node: {None: [(to, "1/2", 1) for to in sides]} for node, sides in enumerate(tree)}
    return from_moves(moves, Reach("six"))


def craps() -> Game:
    """Craps: the first roll wins, loses or sets a point, which must then come before a 7.

    >>> from mdplp import solve
    >>> solve(craps(), exact=True).value
    Fraction(244, 495)
    """
    points = {point: Fraction(6 - abs(point - 7), 36) for point in (4, 5, 6, 8, 9, 10)}
    seven = Fraction(1, 6)
    moves: dict[Any, Any] = {"first": {None: [("won", "8/36"), ("lost", "4/36"), *points.items()]}}
    for point, made in points.items():
        moves[point] = {None: [("won", made), ("lost", seven), (point, 1 - made - seven)]}
    return from_moves(moves, Reach("won"))


def gambler(goal: int = 100, chance: Number = 0.4) -> Game:
    """Sutton and Barto's gambler: a state is a capital, and an action a stake from 0.

    Each stake is won with `chance`. The stake 0 ties with the best everywhere, and never wins.

    >>> from mdplp import solve
    >>> solve(gambler(goal=8, chance="1/3"), exact=True).value
    Fraction(1, 3)
    """
    check_counts(2, goal=goal)
    check_size(goal, goal // 2)
    won = checked_probability("chance", chance)
    largest = np.minimum(np.arange(goal + 1), np.arange(goal, -1, -1))
    choices = np.where(largest > 0, largest + 1, 0)
    capital, stake = counting_up(choices)
    arena = arena_of(choices, np.stack([capital + stake, capital - stake], axis=1))
    tables = Tables(Names(range(goal + 1)), arena, repeated([won, 1 - won], len(stake)))
    return Game(tables, start=goal // 2, objective=Reach(goal))


def pig(goal: int = 100) -> Game:
    """The dice game Pig, for two players: roll and risk a 1, or hold and bank the turn's total.

    A vertex is `(mover, mover's score, other score, turn total)`, with the mover 1 or 2, and the
    value is player 1's chance of reaching "win". There is no holding before the first roll.

    >>> from mdplp import solve
    >>> round(solve(pig(goal=6)).value, 4)
    0.7742
    """
    return _jeopardy(goal, np.arange(2, 7))


def piglet(goal: int = 2) -> Game:
    """Pig with a coin: heads adds 1, and tails loses the turn's total.

    >>> from mdplp import solve
    >>> solve(piglet(), exact=True).value
    Fraction(4, 7)
    """
    return _jeopardy(goal, np.array([1]))


def _jeopardy(goal: int, gains: Array) -> Game:
    """One face of the die loses the turn's total, and each other adds one of `gains` to it."""
    check_counts(goal=goal)
    check_size(goal, goal, goal, len(gains) + 2)
    turns = np.array(list(product((MAX, MIN), range(goal), range(goal))))
    totals = goal - turns[:, 1]
    turn, total = counting_up(totals)
    mover, own, other = turns[turn].T
    opening = starts(totals)[:-1].astype(np.intp).reshape(2, goal, goal)
    count, faces = len(total), len(gains) + 1

    # A vertex's row has the branches of rolling, and then the one of holding.
    successors = np.empty((count, faces + 1), np.int32)
    successors[:, 0] = opening[MIN - mover, other, own]
    for face, gain in enumerate(gains, 1):
        ends = own + total + gain >= goal
        successors[:, face] = np.where(ends, count + mover - MAX, np.arange(count) + gain)
    successors[:, faces] = opening[MIN - mover, other, own + total]
    exists = np.ones(successors.shape, bool)
    exists[:, faces] = total > 0

    choices = np.append(1 + (total > 0), [0, 0])
    holds = counting_up(choices)[1]
    widths = np.where(holds, 1, faces)
    owner = np.append(mover, [NATURE, NATURE])
    arena = Arena(owner, starts(choices), starts(widths), successors[exists])
    weight = Numbers.coded(np.repeat(holds, widths), [Fraction(1, faces), Fraction(1)])
    positions = zip(*(column.tolist() for column in (mover, own, other, total)), strict=True)
    actions = Actions(holds.astype(np.int32), ("roll", "hold"))
    tables = Tables(Names([*positions, "win", "lose"]), arena, weight, actions)
    return Game(tables, start=(MAX, 0, 0, 0), objective=Reach("win"))
