"""Games in which both players move at once."""

from __future__ import annotations

from collections import defaultdict
from fractions import Fraction
from itertools import permutations, product
from typing import Any

from mdplp.io.matrix_games import from_matrix_games
from mdplp.model.game import Game
from mdplp.model.numbers import Number
from mdplp.model.objectives import Discounted

PITCH_ROWS, PITCH_COLUMNS, GOAL_ROWS = 4, 5, (1, 2)
STEPS = {"N": (-1, 0), "S": (1, 0), "E": (0, 1), "W": (0, -1), "stand": (0, 0)}


def big_match(discount: Number = 0.9) -> Game:
    """Gillette's Big Match: player 1 is paid for a match, and "bottom" fixes the pay for ever.

    >>> from mdplp import solve
    >>> round(solve(big_match()).value, 4)
    5.0
    """
    playing = {
        "top": {"left": (1, {"playing": 1}), "right": (0, {"playing": 1})},
        "bottom": {"left": (0, {"lost": 1}), "right": (1, {"won": 1})},
    }
    absorbed = {"lost": {"-": {"-": (0, {"lost": 1})}}, "won": {"-": {"-": (1, {"won": 1})}}}
    return from_matrix_games({"playing": playing, **absorbed}, objective=Discounted(discount))


def van_der_wal() -> Game:
    """Van der Wal's game, on which Pollatschek and Avi-Itzhak's method cycles.

    >>> from mdplp import solve
    >>> round(solve(van_der_wal()).value, 4)
    8.0
    """
    again, perhaps = {"s": 1}, {"s": "1/3", "end": "2/3"}
    matrix = [[(3, again), (6, perhaps)], [(2, again), (1, again)]]
    return from_matrix_games({"s": matrix}, objective=Discounted("3/4"))


def irrational_game() -> Game:
    """A game of whole numbers whose value is irrational: (2 sqrt(13) - 4) / 3.

    >>> from mdplp import solve
    >>> round(solve(irrational_game()).value, 4)
    1.0704
    """
    again = {"s": 1}
    matrix = [[(1, again), 0], [0, (3, again)]]
    return from_matrix_games({"s": matrix}, objective=Discounted("1/2"))


def soccer(discount: Number = 0.9) -> Game:
    """Littman's soccer: two players on 4 by 5 cells, whose moves are made in a random order.

    A state is `(A's cell, B's cell, who has the ball)`. A is player 1 and scores on the left, and
    a goal ends the game.

    >>> soccer().moves(((2, 3), (1, 1), "A"))[0]
    ['N', 'S', 'E', 'W', 'stand']
    """
    cells = product(range(PITCH_ROWS), range(PITCH_COLUMNS))
    states = [(*pair, ball) for pair in permutations(cells, 2) for ball in "AB"]
    matrices = {s: {a: {b: _kick(s, a, b) for b in STEPS} for a in STEPS} for s in states}
    return from_matrix_games(matrices, start=((2, 3), (1, 1), "A"), objective=Discounted(discount))


def _kick(state: Any, move_of_a: str, move_of_b: str) -> tuple[float, dict[Any, Fraction]]:
    halves: dict[Any, int] = defaultdict(int)
    for turns in permutations([("A", move_of_a), ("B", move_of_b)]):
        halves[_after(state, turns)] += 1
    reward = (halves.get("A scores", 0) - halves.get("B scores", 0)) / 2
    return reward, {outcome: Fraction(count, 2) for outcome, count in halves.items()}


def _after(state: Any, turns: Any) -> Any:
    at, ball = {"A": state[0], "B": state[1]}, state[2]
    for player, move in turns:
        other, goal = ("B", -1) if player == "A" else ("A", PITCH_COLUMNS)
        row, column = at[player][0] + STEPS[move][0], at[player][1] + STEPS[move][1]
        if ball == player and column == goal and row in GOAL_ROWS:
            return f"{player} scores"
        if (row, column) == at[other]:
            ball = other
        elif 0 <= row < PITCH_ROWS and 0 <= column < PITCH_COLUMNS:
            at[player] = row, column
    return at["A"], at["B"], ball
