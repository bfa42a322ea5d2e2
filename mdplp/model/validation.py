"""The checks that every model passes once, whatever its source."""

from __future__ import annotations

import math
from dataclasses import replace
from fractions import Fraction

import numpy as np

from mdplp.errors import ModelError
from mdplp.model.arena import (
    INDEX,
    MIN,
    NATURE,
    SIZE_LIMIT,
    STRETCH,
    Arena,
    Array,
    lengths,
    reduce_rows,
)
from mdplp.model.numbers import SMALLEST_DOUBLE, Numbers, fraction
from mdplp.model.objectives import DEFAULT_REWARD
from mdplp.model.tables import Reward, Tables
from mdplp.threads import both, in_halves


def validated(tables: Tables, normalize: bool) -> tuple[Tables, Array]:
    """The tables without absent edges and unavailable actions, and each branch's probability."""
    weight = tables.weight.floats
    arena, (smallest, largest) = both(
        lambda: checked_arena(tables),
        lambda: (weight.min(initial=1.0), weight.max(initial=1.0)),
        len(weight),
    )
    tables = replace(tables, arena=arena)
    if not smallest >= 0 or largest == np.inf:
        branch = int(np.argmax(~np.isfinite(weight) | (weight < 0)))
        raise ModelError(
            f"{tables.describe_branch(branch)}: the probability is {tables.weight.given(branch)}, "
            "but must be between 0 and 1"
        )
    if smallest == 0:
        tables = tables.keeping(np.ones(len(tables.arena.branch_start) - 1, bool), weight > 0)
    tables = _without_empty_choices(without_unavailable(tables, DEFAULT_REWARD))
    if tables.weight.codes is None and largest <= 1 and _all_sum_to_one(tables):
        return tables, tables.weight.floats
    return tables, _probabilities(tables, normalize)


def checked_arena(tables: Tables) -> Arena:
    """Kernels do not check their indices, so this is what keeps them inside the arrays."""
    owner, choice_start, branch_start, successor = tables.arena
    vertices, choices, branches = len(tables.names), len(branch_start) - 1, len(successor)
    if vertices == 0:
        raise ModelError("the model has no vertices")
    if max(vertices, choices, branches) > SIZE_LIMIT:
        raise ModelError(f"a model may have at most {SIZE_LIMIT:,} vertices, choices or branches")
    if len(owner) != vertices or len(choice_start) != vertices + 1 or choices < 0:
        raise ModelError("the tables of vertices disagree in length")
    if len(tables.weight) != branches:
        raise ModelError("the tables of branches disagree in length")
    for offsets, total, what in (
        (choice_start, choices, "choices"),
        (branch_start, branches, "branches"),
    ):
        if offsets[0] != 0 or offsets[-1] != total or (offsets[1:] < offsets[:-1]).any():
            raise ModelError(f"the offsets of the {what} must rise from 0 to {total}")
    if branches and (
        successor.max() >= vertices or (successor.dtype.kind != "u" and successor.min() < 0)
    ):
        stray = successor[np.argmax((successor < 0) | (successor >= vertices))]
        raise ModelError(f"a branch leads to vertex number {stray}, but there are only {vertices}")
    if owner.max() > MIN:
        raise ModelError("a vertex belongs to none of nature, max and min")
    unowned = (owner == NATURE) & (lengths(choice_start) > 1)
    if unowned.any():
        raise ModelError(
            f"{tables.describe_vertex(int(unowned.argmax()))} has several actions, "
            "so its player must be 'max' or 'min'"
        )
    if (columns := tables.columns) is not None and (
        len(columns) != vertices or columns.min() < 1 or (lengths(choice_start) % columns).any()
    ):
        raise ModelError("the choices of each vertex must fill a matrix")
    indices = (np.ascontiguousarray(array, INDEX) for array in tables.arena[1:])
    return Arena(np.ascontiguousarray(owner, np.uint8), *indices)


def without_unavailable(tables: Tables, reward_name: str) -> Tables:
    """Drop the actions to which this reward structure gives an infinite reward."""
    reward = tables.rewards.get(reward_name, Reward())
    if all(np.isfinite(part.floats).all() for part in reward.parts()):
        return tables
    describers = tables.describe_vertex, tables.describe_choice, tables.describe_branch
    for part, describe in zip(reward, describers, strict=True):
        if part is not None and (missing := np.isnan(part.floats)).any():
            raise ModelError(f"{describe(int(missing.argmax()))}: the {reward_name} is NaN")
    _, choice_start, branch_start, successor = tables.arena
    available = np.ones(len(branch_start) - 1, bool)
    if reward.choice is not None:
        available &= np.isfinite(reward.choice.floats)
    if reward.branch is not None:
        available &= reduce_rows(np.minimum, np.isfinite(reward.branch.floats), branch_start, True)
    usable = available & (lengths(branch_start) > 0)
    stuck = reduce_rows(np.maximum, ~available, choice_start)
    stuck &= ~reduce_rows(np.maximum, usable, choice_start)
    if reward.vertex is not None:
        stuck |= np.isinf(reward.vertex.floats)
    if stuck.any():
        raise ModelError(
            f"{tables.describe_vertex(int(stuck.argmax()))} has no action left: an infinite "
            f"{reward_name} marks an action as unavailable. Give it a finite one"
        )
    return tables.keeping(available, np.ones(len(successor), bool))


def _without_empty_choices(tables: Tables) -> Tables:
    empty = lengths(tables.arena.branch_start) == 0
    if not empty.any():
        return tables
    for name, reward in tables.rewards.items():
        if reward.choice is not None and (paid := empty & (reward.choice.floats != 0)).any():
            choice = int(paid.argmax())
            raise ModelError(
                f"{tables.describe_choice(choice)}: the probabilities sum to 0, but the {name} is "
                f"{reward.choice.given(choice)}. Give it a successor, or no {name} to mark it "
                "as unavailable"
            )
    return tables.keeping(~empty, np.ones(len(tables.weight), bool))


def _sums(weight: Array, branch_start: Array) -> tuple[Array, Array]:
    """Each row's sum, and whether it misses 1 by more than its own rounding."""
    entries = weight[branch_start[0] : branch_start[-1]]
    if len(entries) >= len(branch_start):
        entries = np.add.reduceat(weight[: branch_start[-1]], branch_start[:-1])
    return entries, np.abs(entries - 1) > (lengths(branch_start) + 2) * 2.0**-52


def _all_sum_to_one(tables: Tables) -> bool:
    weight, branch_start = tables.weight.floats, tables.arena.branch_start

    def any_off(first: int, last: int) -> bool:
        parts = (
            branch_start[at : min(at + STRETCH, last) + 1] for at in range(first, last, STRETCH)
        )
        return any(_sums(weight, part)[1].any() for part in parts)

    return not any(in_halves(any_off, branch_start, len(weight)))


def _probabilities(tables: Tables, normalize: bool) -> Array:
    weight, branch_start = tables.weight, tables.arena.branch_start
    counts = lengths(branch_start)
    with np.errstate(over="ignore"):
        sums, off = _sums(weight.floats, branch_start)
    miss = np.abs(sums - 1)
    wrong = sums == np.inf
    if not normalize:
        wrong |= fractions_missing_one(weight, branch_start)
        if off.any():
            smallest = reduce_rows(np.minimum, weight.floats, branch_start)
            rounded = (miss <= 1e-9) | (miss <= np.sqrt(counts) * weight.rounding)
            wrong |= ~(rounded | (miss < np.minimum(0.999999e-5, smallest / 1000)))
    if wrong.any():
        choice = int(wrong.argmax())
        row = [weight.given(branch) for branch in range(*branch_start[choice : choice + 2])]
        exact = any(isinstance(number, Fraction) for number in row)
        total = sum(map(fraction, row)) if exact else f"{sums[choice]:.12g}"
        raise ModelError(
            f"{tables.describe_choice(choice)}: the probabilities sum to {total}, not 1. "
            "Correct them, or pass normalize=True to rescale them"
        )
    if not off.any():
        return weight.floats
    return np.maximum(weight.floats / np.repeat(sums, counts), SMALLEST_DOUBLE)


def fractions_missing_one(weight: Numbers, branch_start: Array) -> Array | bool:
    """The choices that are given in fractions alone and do not sum to exactly 1."""
    codes, table = weight.codes, weight.table
    if codes is None:
        return False
    fractions = [number if isinstance(number, Fraction) else Fraction(0) for number in table]
    is_exact = np.array([isinstance(number, Fraction) for number in table], bool)
    # Machine integers over a common denominator, where they fit.
    one, amounts = 1, np.array(fractions, object)
    common = math.lcm(*{number.denominator for number in fractions[:1000]})
    if common < 2**31 and all(common % n.denominator == 0 and abs(n) <= 1 for n in fractions):
        one, amounts = common, (amounts * common).astype(np.int64)
    all_exact = reduce_rows(np.minimum, is_exact[codes], branch_start)
    return all_exact & (reduce_rows(np.add, amounts[codes], branch_start) != one)
