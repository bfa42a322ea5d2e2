"""Models given as a transition array with three axes, as in textbooks and MDP toolboxes."""

from __future__ import annotations

from collections.abc import Hashable
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from mdplp.errors import MissingArgument, ModelError
from mdplp.io.pairs import as_matrix, pair_tables
from mdplp.model.arena import Array, lengths, row_of, rows_of, starts
from mdplp.model.game import Game
from mdplp.model.numbers import Numbers
from mdplp.model.objectives import DEFAULT_REWARD
from mdplp.model.tables import Reward

BY_ACTION, BY_STATE = "action,state,next", "state,action,next"


class _Stack(NamedTuple):
    """The matrices along the first axis, one below the other, and where each starts."""

    matrix: Any
    offsets: Array

    def place(self, row: int) -> str:
        block = row_of(self.offsets, row)
        return f"{block}, {row - self.offsets[block]}"


def from_arrays(
    P: Any,
    R: Any = None,
    *,
    layout: str | None = None,
    player: Any = None,
    start: Hashable | None = None,
    normalize: bool = False,
) -> Game:
    """Build a model from P[action][state][next] or P[state][action][next], as `layout` says.

    P is an array, nested lists, or a list of sparse matrices. R is R[state], or R[state][action]
    in both layouts, or is shaped like P. States and actions are numbered from 0. An all-zero row
    of P, or an infinite reward, marks an action as unavailable.

    >>> stay, switch = [[1, 0], [0, 1]], [[0, 1], [1, 0]]
    >>> from_arrays([stay, switch], [[0, 4], [1, 0]], layout="action,state,next")
    <Game: MDP with 2 vertices, 4 choices and 4 branches>
    """
    layouts = f"layout={BY_ACTION!r} or layout={BY_STATE!r}"
    if layout is None:
        raise MissingArgument(f"say in which order P is indexed: {layouts}")
    order = "".join(str(layout).split()).casefold()
    if order not in (BY_ACTION, BY_STATE):
        raise ModelError(f"there is no layout {layout!r}; give {layouts}")
    if _axes(P) != 3:
        raise ModelError(
            f"P needs three axes ({order}), but has {_axes(P)}. For a matrix with one row for "
            "each action of each state, use from_state_action_pairs"
        )
    stack = _stacked(P, "P")
    count, heights = stack.matrix.shape[1], lengths(stack.offsets)
    if not (len(heights) == count if order == BY_STATE else (heights == count).all()):
        raise ModelError(
            f"P has the shape ({len(heights)}, {'/'.join(map(str, np.unique(heights)))}, {count}), "
            f"which does not fit layout={order!r}: the axes state and next must be equally long"
        )
    states = (
        rows_of(stack.offsets)
        if order == BY_STATE
        else np.arange(count * len(heights)) % max(count, 1)
    )
    axes = 0 if R is None else _axes(R)
    if R is not None and not 1 <= axes <= 3:
        raise ModelError("R must be indexed by state, by state and action, or like P")
    by_branch = None
    if axes == 3:
        by_branch, offsets = _stacked(R, "R")
        if by_branch.shape != stack.matrix.shape or not np.array_equal(offsets, stack.offsets):
            raise ModelError("an R with three axes must be shaped like P")
    tables = pair_tables(stack.matrix, by_branch, states, None, player, stack.place)
    if axes in (1, 2):
        counts = lengths(tables.arena.choice_start)
        reward = _by_state(R, count) if axes == 1 else _by_action(R, counts)
        tables = replace(tables, rewards={DEFAULT_REWARD: reward})
    return Game(tables, start=start, normalize=normalize)


def _is_list(array: Any) -> bool:
    """Whether the entries may be anything, as in the object arrays of pymdptoolbox."""
    if isinstance(array, np.ndarray):
        return array.dtype == object and array.ndim == 1
    return isinstance(array, list | tuple)


def _axes(array: Any) -> int:
    if _is_list(array):
        return 1 + _axes(next((entry for entry in array if not _is_list(entry) or len(entry)), 0))
    return np.ndim(array)


def _stacked(array: Any, name: str) -> _Stack:
    if not _is_list(array):
        array = array if hasattr(array, "tocsr") else as_matrix(array, name)
        blocks, height, width = array.shape
        matrix = array.reshape((blocks * height, width))
        return _Stack(as_matrix(matrix, name), starts(np.full(blocks, height)))
    matrices = [as_matrix(block, f"{name}[{at}]") for at, block in enumerate(array)]
    offsets = starts(np.array([matrix.shape[0] if matrix.ndim else 0 for matrix in matrices]))
    # A state with no action is an empty list, which has no width.
    matrices = [matrix for matrix in matrices if matrix.shape != (0,)]
    if any(matrix.ndim != 2 or matrix.shape[1] != matrices[0].shape[1] for matrix in matrices):
        raise ModelError(f"the rows of {name} differ in length")
    if all(isinstance(matrix, np.ndarray) for matrix in matrices):
        return _Stack(np.concatenate(matrices), offsets)
    from scipy import sparse

    try:
        return _Stack(sparse.vstack(list(map(sparse.csr_array, matrices)), "csr"), offsets)
    except (TypeError, ValueError):
        raise ModelError(f"beside sparse matrices, {name} may hold only floats and ints") from None


def _by_state(R: Any, count: int) -> Reward:
    paid = as_matrix(R.toarray() if hasattr(R, "toarray") else R, "R")
    if paid.shape != (count,):
        raise ModelError(f"an R with one axis needs {count} entries, one a state, not {len(paid)}")
    return Reward(vertex=Numbers.of(paid, lambda state: f"R[{state}]"))


def _by_action(R: Any, counts: Array) -> Reward:
    """R[state][action] is in the order of the choices already."""
    R = R.toarray() if hasattr(R, "toarray") else R
    if _is_list(R):
        widths, paid = [np.size(row) for row in R], [n for row in R if np.ndim(row) for n in row]
        fits = np.array_equal(widths, counts) and len(paid) == counts.sum()
        shape = len(R), max(widths)
    else:
        R = as_matrix(R, "R")
        paid, shape = R.ravel(), R.shape
        fits = len(R) == len(counts) and (counts == R.shape[1]).all()
    if not fits:
        raise ModelError(
            "an R with two axes is R[state][action] in both layouts, so it needs the shape "
            f"({len(counts)}, {counts.max()}), with an entry for each action of P, not {shape}"
        )
    offsets = _Stack(None, starts(counts))
    return Reward(choice=Numbers.of(paid, lambda choice: f"R[{offsets.place(choice)}]"))
