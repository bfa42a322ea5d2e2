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
    R = None if R is None else _rewards(R, P.shape)
    named = None if actions is None else _actions(actions, states)
    given: Sequence[int] | Array = range(len(states))
    if (states[1:] < states[:-1]).any():
        given = np.argsort(states, kind="stable")
        P, R, states = P[given], None if R is None else R[given], states[given]
        named = named and Actions(named.codes[given], named.names)
    branch_start, successor, weight = _branches(P, lambda row: index(given[row]))
    reward = None
    if R is not None and R.ndim == 1:
        reward = Reward(choice=Numbers.of(R, lambda row: f"R[{given[row]}]"))
    elif R is not None:
        reward = _by_branch(R, branch_start, successor, lambda row: index(given[row]))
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
    is_dense = isinstance(P, np.ndarray)
    entries = P.ravel() if is_dense else P.data[: P.indptr[-1]]
    present = entries != 0 if is_dense else None
    if present is not None and present.all():
        present = None

    def shape() -> tuple[Array, Array]:
        if not is_dense:
            kind = INDEX if P.indices.itemsize == 4 else np.int64
            return P.indptr.astype(kind), P.indices[: len(entries)].astype(kind)
        rows, width = P.shape
        if present is None:
            successor = np.empty(P.shape, INDEX)
            successor[:] = np.arange(width, dtype=INDEX)
            return np.arange(rows + 1) * width, successor.ravel()
        places = present.nonzero()[0]
        return places.searchsorted(np.arange(rows + 1) * width), places % width

    def where(entry: int) -> str:
        branch_start, successor = shape()
        return f"P[{index(row_of(branch_start, entry))}, {successor[entry]}]"

    weight, indices = both(
        lambda: Numbers.of(entries if present is None else entries[present], where),
        shape,
        len(entries),
    )
    return *indices, weight


def _rewards(R: Any, shape: tuple[int, int]) -> Any:
    R = as_matrix(R, "R")
    if isinstance(R, np.ndarray) and R.shape in (shape[:1], (shape[0], 1)):
        return R.ravel()
    if R.shape != shape:
        raise ModelError(f"R must have the shape {shape[:1]} or {shape}, not {R.shape}")
    return R


def _by_branch(
    R: Any, branch_start: Array, successor: Array, index: Callable[[int], str]
) -> Reward:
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
