"""A model's exact numbers, in FLINT's rationals, which are ten times as fast as `Fraction`."""

from __future__ import annotations

from fractions import Fraction
from typing import Any, TypeAlias

import numpy as np

from mdplp.model.arena import Array, entries_of, lengths, reduce_rows, starts
from mdplp.model.numbers import Numbers, as_decimals, double, fraction
from mdplp.model.tables import Reward, Tables

Rational: TypeAlias = Any


def rational(number: Any) -> Rational:
    """An int, `Fraction` or `Decimal` as a rational; a float counts by its binary value."""
    import flint

    return number if isinstance(number, flint.fmpq) else flint.fmpq(*number.as_integer_ratio())


def as_fraction(number: Rational | float) -> Fraction | float:
    """The public form of a rational. An infinity stays a float."""
    return number if isinstance(number, float) else Fraction(int(number.p), int(number.q))


def doubles(numbers: Array) -> Array:
    """The nearest doubles to rationals."""
    return np.fromiter(map(_double, numbers.tolist()), float, len(numbers))


def _double(number: Rational | float) -> float:
    """Python rounds a quotient of ints correctly; only the ends of the range need more."""
    if isinstance(number, float):
        return number
    try:
        return int(number.p) / int(number.q) or double(as_fraction(number))
    except OverflowError:
        return double(as_fraction(number))


def ratios(numerators: Array, denominators: Array) -> Array:
    """The rationals with these numerators and denominators."""
    import flint

    return np.array(list(map(flint.fmpq, numerators.tolist(), denominators.tolist())), object)


def numerators_and_denominators(numbers: Array) -> tuple[Array, Array]:
    """Those of rationals or ints, in Python's ints."""
    pairs = np.array([(int(x.numerator), int(x.denominator)) for x in numbers.tolist()], object)
    return pairs[:, 0], pairs[:, 1]


def rationals(numbers: Numbers, selection: Array) -> Array:
    """The selected entries, with one object for each distinct number."""
    keys = numbers.floats if numbers.codes is None else numbers.codes
    distinct, codes = np.unique(keys[selection], return_inverse=True)
    if numbers.codes is None and (decimals := as_decimals(distinct)):
        return ratios(decimals[0], np.full(len(distinct), decimals[1]))[codes]
    given = distinct.tolist() if numbers.codes is None else [numbers.table[k] for k in distinct]
    return np.array([rational(fraction(number)) for number in given], object)[codes]


def exact_choices(tables: Tables, reward: Reward, choices: Array) -> tuple[Array, Array]:
    """These choices' expected rewards, and the probabilities of their branches in a row."""
    _, choice_start, branch_start, _ = tables.arena
    branches = entries_of(branch_start, choices)
    counts = lengths(branch_start)[choices]
    offsets = starts(counts)
    probability = rationals(tables.weight, branches)
    sums = reduce_rows(np.add, probability, offsets)
    if (off := sums != 1).any():
        probability[np.repeat(off, counts)] /= np.repeat(sums[off], counts[off])
    parts = []
    if reward.vertex is not None:
        parts.append(rationals(reward.vertex, np.searchsorted(choice_start, choices, "right") - 1))
    if reward.choice is not None:
        parts.append(rationals(reward.choice, choices))
    if reward.branch is not None:
        parts.append(reduce_rows(np.add, probability * rationals(reward.branch, branches), offsets))
    expected = sum(parts[1:], parts[0]) if parts else np.full(len(choices), rational(0), object)
    return expected, probability
