"""The shape of a game: three levels of flat arrays, vertex -> choices -> branches."""

from __future__ import annotations

from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

Array: TypeAlias = NDArray[Any]

NATURE, MAX, MIN = 0, 1, 2

# Unsigned indices spare compiled code a wrap-around test, and 32 bits halve the memory traffic.
INDEX: Any = np.uint32
NONE = 2**32 - 1
SIZE_LIMIT = 2**31 - 1
# Arrays of this length stay in the cache.
STRETCH = 2**15


class Arena(NamedTuple):
    """Who moves where.

    Vertex v has the choices `choice_start[v]` up to `choice_start[v + 1]`, and choice c has the
    branches `branch_start[c]` up to `branch_start[c + 1]`. A nature vertex has one choice, and a
    terminal vertex none.
    """

    owner: Array
    choice_start: Array
    branch_start: Array
    successor: Array


def starts(counts: Array) -> Array:
    """The offsets of consecutive rows with these lengths."""
    offsets = np.zeros(len(counts) + 1, INDEX)
    np.add.accumulate(counts, out=offsets[1:], dtype=INDEX)
    return offsets


def lengths(offsets: Array) -> Array:
    """The length of each row."""
    return offsets[1:] - offsets[:-1]


def rows_of(offsets: Array) -> Array:
    """For each entry, the row that holds it."""
    return np.arange(len(offsets) - 1, dtype=INDEX).repeat(lengths(offsets))


def row_of(offsets: Array, entry: int | np.integer[Any]) -> int:
    """The row that holds one entry."""
    return int(np.searchsorted(offsets, entry, side="right")) - 1


def entries_of(offsets: Array, rows: Array) -> Array:
    """The entries of these rows, one row after another."""
    counts = offsets[rows + 1] - offsets[rows]
    shift = offsets[rows].astype(np.int64) - starts(counts)[:-1]
    return np.repeat(shift, counts) + np.arange(counts.sum(), dtype=np.int64)


def reduce_rows(operation: np.ufunc, values: Array, offsets: Array, empty: Any = 0) -> Array:
    """Fold each row with a ufunc. Unlike `reduceat`, an empty row gives `empty`."""
    filled = offsets[1:] > offsets[:-1]
    if filled.all():
        return operation.reduceat(values, offsets[:-1])
    folded = operation.reduceat(values, offsets[:-1][filled])
    result = np.full(len(filled), empty, folded.dtype)
    result[filled] = folded
    return result


def count_rows(marked: Array, offsets: Array) -> Array:
    """How many entries of each row a boolean array marks."""
    return lengths(starts(marked)[offsets])


def run_starts(keys: Array) -> Array:
    """The offsets of the runs of equal keys."""
    is_first = np.ones(len(keys) + 1, bool)
    np.not_equal(keys[1:], keys[:-1], out=is_first[1:-1])
    return is_first.nonzero()[0]


def stable_order(keys: Array) -> Array | slice:
    """What sorts whole numbers from 0 and keeps equal ones in order; a slice if they are sorted."""
    if not (keys[1:] < keys[:-1]).any():
        return slice(None)
    bits = len(keys).bit_length()
    if int(keys.max()).bit_length() + bits > 63:
        return np.argsort(keys, kind="stable")
    # NumPy sorts values several times faster than it sorts indices.
    packed = keys.astype(np.int64) << bits | np.arange(len(keys))
    packed.sort()
    return packed & (2**bits - 1)


def factorized(values: Array) -> tuple[Array, Array]:
    """Codes and the distinct values that they point to. Quick where few values are distinct."""
    ordered = np.sort(values)
    distinct = ordered[run_starts(ordered)[:-1]]
    return np.searchsorted(distinct, values), distinct
