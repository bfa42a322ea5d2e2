"""Models given as one row for each pair of a state and an action."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Sequence
from typing import Any

import numpy as np

from mdplp.errors import ModelError
from mdplp.io.players import owners
from mdplp.model.arena import (
    INDEX,
    Arena,
    Array,
    entries_of,
    lengths,
    row_of,
    rows_of,
    run_starts,
    starts,
)
from mdplp.model.game import Game
from mdplp.model.names import Names
from mdplp.model.numbers import Numbers
from mdplp.model.objectives import DEFAULT_REWARD
from mdplp.model.tables import Actions, Reward, Tables
from mdplp.threads import both


def from_state_action_pairs(
    P: Any,
    R: Any,
    states: Any,
    *,
    actions: Sequence[Hashable] | Array | None = None,
    player: Any = None,
    start: Hashable | None = None,
    normalize: bool = False,
) -> Game:
    """Build a model in which row i of P and R is an action of the state `states[i]`.

    P is dense or sparse, with a column for each state; states are numbered from 0, and one with
    no row is terminal. R has one entry a row, or is shaped like P, or is None. A state's actions
    are numbered from 0 in the order of their rows, unless `actions` names each row. `player` is a
    mapping, array or function that gives each state's player; by default all belong to "max".

    >>> from_state_action_pairs([[0.5, 0.5], [0, 1], [0, 1]], [5, 10, -1], [0, 0, 1])
    <Game: MDP with 2 vertices, 3 choices and 4 branches>
    """
    tables = pair_tables(P, R, states, actions, player, str)
    return Game(tables, start=start, normalize=normalize)


def pair_tables(
    P: Any, R: Any, states: Any, actions: Any, player: Any, index: Callable[[int], str]
) -> Tables:
    """The tables of these pairs. `index` writes a row's number as the user would index it."""
    P = as_matrix(P, "P")
    if P.ndim != 2:
        raise ModelError(f"P needs a row for each action and a column for each state: {P.shape}")
    states = _states(states, *P.shape)
    branch_start, successor, weight = _branches(P, index)
    R = None if R is None else as_matrix(R, "R")
    reward = None if R is None else _reward(R, P.shape, branch_start, successor, index)
    named = None if actions is None else _actions(actions, states)
    if (states[1:] < states[:-1]).any():
        order = np.argsort(states, kind="stable")
        branches = entries_of(branch_start, order)
        branch_start = starts(lengths(branch_start)[order])
        successor, weight = successor[branches], weight[branches]
        states, named = states[order], named and Actions(named.codes[order], named.names)
        if reward is not None:
            _, choice, branch = reward
            reward = Reward(None, choice and choice[order], branch and branch[branches])
    vertices, runs, counts = range(P.shape[1]), run_starts(states), np.zeros(P.shape[1], INDEX)
    counts[states[runs[:-1]]] = lengths(runs)
    arena = Arena(owners(player, vertices, counts > 1), starts(counts), branch_start, successor)
    rewards = {} if reward is None else {DEFAULT_REWARD: reward}
    return Tables(Names(vertices), arena, weight, named, rewards)


def as_matrix(matrix: Any, name: str) -> Any:
    """A CSR matrix if it is sparse, else an array."""
    if hasattr(matrix, "tocsr"):
        return matrix.tocsr()
    try:
        array = np.asarray(matrix)
    except ValueError:
        raise ModelError(f"the rows of {name} differ in length") from None
    # NumPy would turn the numbers beside a string such as "1/3" into strings too.
    return np.asarray(matrix, object) if array.dtype.kind == "U" else array


def _states(states: Any, rows: int, count: int) -> Array:
    array = np.asarray(states)
    if array.shape != (rows,) or (rows and array.dtype.kind not in "iu"):
        raise ModelError(f"states needs one whole number for each of the {rows} rows of P")
    if rows and not 0 <= array.min() <= array.max() < count:
        row = int(np.argmax((array < 0) | (array >= count)))
        raise ModelError(
            f"states[{row}] is {array[row]}, but P has {count} columns, for the states 0 to "
            f"{count - 1}"
        )
    return array.astype(np.intp, copy=False)


def _branches(P: Any, index: Callable[[int], str]) -> tuple[Array, Array, Numbers]:
    if isinstance(P, np.ndarray):
        present = P != 0
        branch_start = starts(np.count_nonzero(present, axis=1))
        columns = np.arange(P.shape[1], dtype=branch_start.dtype)
        successor, entries = np.broadcast_to(columns, P.shape)[present], P[present]
    else:
        end = P.indptr[-1]
        branch_start, successor, entries = P.indptr, P.indices[:end], P.data[:end]
    weight, indices = both(
        lambda: Numbers.of(
            entries, lambda at: f"P[{index(row_of(branch_start, at))}, {successor[at]}]"
        ),
        lambda: [
            array.astype(INDEX if array.itemsize == 4 else np.int64, copy=hasattr(P, "indptr"))
            for array in (branch_start, successor)
        ],
        len(entries),
    )
    return indices[0], indices[1], weight


def _reward(
    R: Any,
    shape: tuple[int, int],
    branch_start: Array,
    successor: Array,
    index: Callable[[int], str],
) -> Reward:
    if isinstance(R, np.ndarray) and R.shape in (shape[:1], (shape[0], 1)):
        return Reward(choice=Numbers.of(R.ravel(), lambda row: f"R[{row}]"))
    if R.shape != shape:
        raise ModelError(f"R must have the shape {shape[:1]} or {shape}, not {R.shape}")
    rows = rows_of(branch_start)
    paid = np.asarray(R[rows, successor]).ravel() if len(rows) else np.empty(0)
    return Reward(branch=Numbers.of(paid, lambda at: f"R[{index(rows[at])}, {successor[at]}]"))


def _actions(actions: Sequence[Hashable] | Array, states: Array) -> Actions:
    if len(actions) != len(states):
        raise ModelError(f"actions needs one name for each of the {len(states)} rows of P")
    if isinstance(actions, np.ndarray) and actions.dtype.kind in "iuU":
        distinct, codes = np.unique(actions, return_inverse=True)
        names = distinct.tolist()
    else:
        code_of: dict[Hashable, int] = {}
        codes = np.array([code_of.setdefault(name, len(code_of)) for name in actions], np.intp)
        names = list(code_of)
    pairs = np.sort(states * len(names) + codes)
    if (repeated := pairs[1:] == pairs[:-1]).any():
        state, code = divmod(int(pairs[repeated.argmax()]), len(names))
        raise ModelError(f"vertex {state} has two actions named {names[code]!r}")
    return Actions(codes.astype(np.int32), names)
