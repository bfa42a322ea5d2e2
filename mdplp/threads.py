"""Splits coarse work over two threads. The split never depends on the machine, nor do results."""

from __future__ import annotations

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextvars import copy_context
from typing import TypeVar

import numpy as np

from mdplp.model.arena import Array

First = TypeVar("First")
Second = TypeVar("Second")

BRANCHES_WORTH_A_THREAD = 500_000


def both(
    first: Callable[[], First], second: Callable[[], Second], branches: int
) -> tuple[First, Second]:
    """Call two functions, at the same time if a model with that many branches repays it."""
    if branches < BRANCHES_WORTH_A_THREAD:
        return first(), second()
    with ThreadPoolExecutor(1) as pool:
        future = pool.submit(copy_context().run, second)
        return first(), future.result()


def in_halves(
    work: Callable[[int, int], First],
    offsets: Array,
    branches: int,
    first: int = 0,
    last: int | None = None,
) -> tuple[First, ...]:
    """Call `work` on two ranges of rows with about as many entries, or on all of a small model."""
    end = len(offsets) - 1 if last is None else last
    if branches < BRANCHES_WORTH_A_THREAD:
        return (work(first, end),)
    half = offsets[first] + (offsets[end] - offsets[first]) // 2
    middle = max(first, min(int(np.searchsorted(offsets, half)), end - 1))
    return both(lambda: work(first, middle), lambda: work(middle, end), branches)
