"""What writers share: the same model in the shapes that formats can hold, with nothing rounded."""

from __future__ import annotations

import json
import math
import warnings
from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import replace
from decimal import Decimal
from fractions import Fraction
from functools import reduce
from operator import is_
from typing import Any

import numpy as np

from mdplp.errors import ModelError
from mdplp.model.arena import (
    Array,
    entries_of,
    lengths,
    reduce_rows,
    rows_of,
    run_starts,
    stable_order,
    starts,
)
from mdplp.model.numbers import Numbers, Parsed, double, exact_sum, fraction
from mdplp.model.tables import BY_POSITION, Reward, Tables
from mdplp.model.validation import fractions_missing_one

JSON_TYPES = frozenset({str, int, bool, type(None)})
json_text = json.JSONEncoder(ensure_ascii=False).encode


class NotWritten(UserWarning):
    """The format cannot hold a part of the model on which no vertex's value depends.

    >>> import mdplp, tempfile, warnings
    >>> with tempfile.TemporaryDirectory() as folder, warnings.catch_warnings(record=True) as lost:
    ...     mdplp.write(mdplp.gallery.forest(), f"{folder}/forest.csv")
    >>> lost[0].message
    NotWritten('this format cannot hold the objective')
    """


def say_not_written(part: str) -> None:
    """Tell the user of a part that is left out."""
    warnings.warn(f"this format cannot hold {part}", NotWritten, stacklevel=3)


def file_number(number: Parsed) -> int | float | str:
    """A number that every program reads, if it stands for the same; else a fraction as text."""
    nearest = double(number)
    if not math.isfinite(nearest):
        return str(nearest)
    if isinstance(number, float) or fraction(nearest) == number:
        return int(nearest) if nearest.is_integer() and abs(nearest) < 1e11 else nearest
    return fraction_text(Fraction(number))


def fraction_text(number: Fraction) -> str:
    """A fraction as "1/3". It goes through Decimal, since Python will not print a long integer."""
    return f"{Decimal(number.numerator)}/{Decimal(number.denominator)}"


def numerals(numbers: Numbers) -> Array:
    """Each number as text."""
    codes, table = numbers.distinct()
    return np.array([str(file_number(number)) for number in table], object)[codes]


def converted(names: Iterable[Hashable], convert: Callable[[Any], Any] = str) -> list[Any]:
    """The names as a format holds them, which must keep them apart."""
    names = list(names)
    texts = list(map(convert, names))
    if len(set(texts)) < len(texts):
        [(text, _)] = Counter(texts).most_common(1)
        first, second, *_ = (name for name, own in zip(names, texts, strict=True) if own == text)
        raise ModelError(
            f"the names {first!r} and {second!r} would both be written as {text!r}; rename one"
        )
    return texts


def json_name(name: Any) -> Hashable:
    """A name made of strings, numbers and tuples stays as it is; anything else becomes text."""
    if type(name) in JSON_TYPES or (type(name) is tuple and JSON_TYPES.issuperset(map(type, name))):
        return name
    if isinstance(name, np.generic):
        name = name.item()
    if isinstance(name, tuple):
        parts = tuple(map(json_name, name))
        return name if type(name) is tuple and all(map(is_, parts, name)) else parts
    is_plain = type(name) in JSON_TYPES or (type(name) is float and math.isfinite(name))
    return name if is_plain else str(name)


def name_from_json(value: Any) -> Any:
    """JSON has lists where names have tuples."""
    if isinstance(value, list):
        is_flat = JSON_TYPES.issuperset(map(type, value))
        return tuple(value if is_flat else map(name_from_json, value))
    if isinstance(value, dict):
        raise ModelError(f"{value!r:.60} is not a name")
    return value


def summing_to_one(tables: Tables, as_fractions: bool = False) -> Tables:
    """The same model with weights that need no `normalize=True`.

    A row of floats that is nearly right stays, unless `as_fractions`. Every other row becomes
    fractions that sum to exactly 1.
    """
    weight, branch_start = tables.weight, tables.arena.branch_start
    rows = np.abs(reduce_rows(np.add, weight.floats, branch_start) - 1) > 1e-10
    if weight.codes is None and not as_fractions and not rows.any():
        return tables
    codes, table = weight.distinct()
    is_exact = np.array([as_fractions or not isinstance(number, float) for number in table], bool)
    rows |= reduce_rows(np.maximum, is_exact[codes], branch_start)
    chosen = np.repeat(rows, lengths(branch_start))
    needed = np.bincount(codes[chosen], minlength=len(table)).tolist()
    exact = [fraction(n) if uses else Fraction(0) for n, uses in zip(table, needed, strict=True)]
    weight = Numbers.coded(codes + chosen * len(table), table + exact)
    if len(wrong := np.flatnonzero(fractions_missing_one(weight, branch_start))):
        rescaled: list[Parsed] = []
        for choice in wrong.tolist():
            row = [exact[code] for code in codes[branch_start[choice] : branch_start[choice + 1]]]
            total = sum(row)
            rescaled += [number / total for number in row]
        weight = weight.replacing(entries_of(branch_start, wrong), rescaled)
    return replace(tables, weight=weight)


def without_repeats(tables: Tables) -> Tables:
    """Join a choice's branches to one successor. The joined branch pays their mean reward."""
    arena = tables.arena
    keys = rows_of(arena.branch_start) * np.int64(len(tables.names)) + arena.successor
    order = np.arange(len(keys))[stable_order(keys)]
    runs = run_starts(keys[order])
    repeated = np.flatnonzero(lengths(runs) > 1).tolist()
    groups = [order[runs[run] : runs[run + 1]].tolist() for run in repeated]
    if not groups:
        return tables
    firsts = [group[0] for group in groups]
    weights = [[fraction(tables.weight.given(branch)) for branch in group] for group in groups]

    def means(paid: Numbers) -> Numbers:
        rows = ([paid.given(branch) for branch in group] for group in groups)
        return paid.replacing(firsts, list(map(_mean, rows, weights)))

    kept = np.zeros(len(keys), bool)
    kept[order[runs[:-1]]] = True
    return replace(
        tables,
        weight=tables.weight.replacing(firsts, [sum(row, Fraction(0)) for row in weights]),
        rewards={
            name: reward._replace(branch=reward.branch and means(reward.branch))
            for name, reward in tables.rewards.items()
        },
    ).keeping(np.ones(len(arena.branch_start) - 1, bool), kept)


def _mean(numbers: Sequence[Parsed], weights: Sequence[Fraction]) -> Parsed:
    if infinite := [number for number in numbers if not math.isfinite(double(number))]:
        return infinite[0]
    paid = sum(fraction(number) * weight for number, weight in zip(numbers, weights, strict=True))
    return Fraction(paid) / sum(weights)


def paid_on_branches(tables: Tables, reward: Reward) -> Numbers:
    """What a step along each branch pays in all. Only a terminal's own reward is not in it."""
    choices = rows_of(tables.arena.branch_start)
    sources = rows_of(tables.arena.choice_start)[choices]
    vertex, choice, branch = reward
    parts = Reward(vertex and vertex[sources], choice and choice[choices], branch).parts()
    return reduce(exact_sum, parts) if parts else Numbers(np.zeros(len(choices)))


def looped(tables: Tables, sink: bool) -> Tables:
    """Give each terminal an idle move: to itself, or to a new last vertex if it pays a reward.

    With `sink` the tables gain that vertex, but their names and labels are left to the caller.
    """
    owner, choice_start, branch_start, successor = tables.arena
    counts = np.append(lengths(choice_start), np.zeros(int(sink), int))
    terminals = np.flatnonzero(counts == 0)
    choices = choice_start[terminals].astype(np.intp)
    branches = branch_start[choices].astype(np.intp)
    paying = np.append(paying_terminals(tables), False)[terminals]
    return replace(
        tables,
        arena=tables.arena._replace(
            owner=np.pad(owner, (0, int(sink))),
            choice_start=starts(np.maximum(counts, 1)),
            branch_start=starts(np.insert(lengths(branch_start), choices, 1)),
            successor=np.insert(successor, branches, np.where(paying, len(owner), terminals)),
        ),
        weight=_inserted(tables.weight, branches, 1.0),
        actions=tables.actions
        and tables.actions._replace(codes=np.insert(tables.actions.codes, choices, BY_POSITION)),
        rewards={
            name: Reward(
                *(
                    None if part is None else _inserted(part, at, 0.0)
                    for part, at in zip(
                        reward, ([len(owner)] * sink, choices, branches), strict=True
                    )
                )
            )
            for name, reward in tables.rewards.items()
        },
    )


def paying_terminals(tables: Tables) -> Array:
    """The terminals that have a reward in some structure."""
    paying = np.zeros(len(tables.names), bool)
    for reward in tables.rewards.values():
        if reward.vertex is not None:
            paying |= reward.vertex.floats != 0
    return paying & (lengths(tables.arena.choice_start) == 0)


def _inserted(numbers: Numbers, places: Any, number: float) -> Numbers:
    if numbers.codes is None:
        return Numbers(np.insert(numbers.floats, places, number))
    codes = np.insert(numbers.codes, places, len(numbers.table))
    return Numbers.coded(codes, (*numbers.table, number))
