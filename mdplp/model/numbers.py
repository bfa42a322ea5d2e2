"""Numbers as users give them: doubles for speed, and the exact fractions that they stand for."""

from __future__ import annotations

import math
import sys
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from decimal import Decimal, InvalidOperation
from fractions import Fraction
from functools import lru_cache
from numbers import Integral, Rational
from typing import Any, TypeAlias

import numpy as np

from mdplp.errors import ModelError
from mdplp.model.arena import INDEX, Array, factorized

Number: TypeAlias = int | float | Fraction | Decimal | str
Parsed: TypeAlias = float | Fraction | Decimal

# A float may stand for a simple fraction that is this far away, relatively.
READING_ERROR = 1e-14
EXPONENT_LIMIT = 10_000
SMALLEST_DOUBLE = math.ulp(0.0)
EXACT_INTEGERS = 2**53


def parse(number: Any) -> Parsed:
    """A user's number as a float, a fraction or a finite decimal."""
    if isinstance(number, float):
        return float(number)
    if isinstance(number, np.floating):
        return float(_widen(np.array([number]))[0])
    if isinstance(number, Rational):
        return Fraction(int(number.numerator), int(number.denominator))
    try:
        if isinstance(number, str) and "/" in number:
            numerator, denominator = number.split("/")
            return fraction(numerator) / fraction(denominator)
        if isinstance(number, str | Decimal):
            decimal = Decimal(number)
            if not decimal.is_finite():
                return float(decimal)
            if abs(decimal.adjusted()) <= EXPONENT_LIMIT:
                return decimal
    except (InvalidOperation, ValueError, ZeroDivisionError):
        pass
    raise ModelError(f'{number!r:.60} is not a number; write it like 0.25 or "1/4"')


def fraction(number: Any) -> Fraction:
    """The exact value that a number stands for.

    >>> fraction(0.1), fraction(1 - 0.7), fraction(1 / 3), fraction("2/6")
    (Fraction(1, 10), Fraction(3, 10), Fraction(1, 3), Fraction(1, 3))
    """
    parsed = parse(number)
    if not isinstance(parsed, float):
        return Fraction(parsed)
    if not math.isfinite(parsed):
        raise ModelError(f"{number!r} is not a finite number")
    return _meaning(parsed)


@lru_cache(maxsize=1024)
def _meaning(number: float) -> Fraction:
    if float(f"{number:.12g}") == number:
        return Fraction(repr(number))
    binary = Fraction(number)
    simple = binary.limit_denominator(10**6)
    return simple if abs(simple - binary) <= abs(binary) / 10**14 else binary


def check_counts(least: int = 1, **counts: Any) -> None:
    """Refuse a count that is not a whole number from `least`."""
    for name, count in counts.items():
        if isinstance(count, bool) or not isinstance(count, Integral) or int(count) < least:
            raise ModelError(f"{name} must be a whole number from {least}, not {count!r}")


def nearest_double(number: Any) -> float:
    """A number as a double; infinite where it is too large for one."""
    try:
        return float(number)
    except OverflowError:
        return math.inf if number > 0 else -math.inf


def double(number: Parsed) -> float:
    """The nearest double that keeps the sign, so that no edge vanishes by underflow."""
    if isinstance(number, float):
        return number
    try:
        nearest = float(number if isinstance(number, Fraction) else Fraction(number))
    except OverflowError:
        nearest = sys.float_info.max if number > 0 else -sys.float_info.max
    if nearest == 0 and number != 0:
        return SMALLEST_DOUBLE if number > 0 else -SMALLEST_DOUBLE
    return nearest


@dataclass(frozen=True, eq=False)
class Numbers:
    """An array of numbers.

    Where doubles alone would lose something, entry i is exactly `table[codes[i]]`. Models have
    few distinct numbers, so there is no Python object per entry. `rounding` is the relative
    precision of the type that the user supplied.
    """

    floats: Array
    codes: Array | None = None
    table: tuple[Parsed, ...] = ()
    rounding: float = 2.0**-52

    @classmethod
    def of(cls, numbers: Sequence[Any] | Array, where: Callable[[int], str]) -> Numbers:
        """Copy a flat sequence. `where` describes an entry for the error message."""
        if isinstance(numbers, np.ndarray):
            if numbers.dtype.kind == "f":
                rounding = max(float(np.finfo(numbers.dtype).eps), cls.rounding)
                return cls(_widen(numbers), rounding=rounding)
            if numbers.dtype.kind in "biu":
                floats = numbers.astype(float)
                if np.abs(floats).max(initial=0) < EXACT_INTEGERS:
                    return cls(floats)
            numbers = numbers.tolist()
        types = set(map(type, numbers))
        if types <= {float, np.float64} or (
            types <= {float, np.float64, int} and max(map(abs, numbers)) < EXACT_INTEGERS
        ):
            return cls(np.array(numbers, float))
        narrow = [float(np.finfo(kind).eps) for kind in types if issubclass(kind, np.floating)]
        return cls.coded(*_intern(numbers, where), max([cls.rounding, *narrow]))

    @classmethod
    def coded(cls, codes: Array, table: Sequence[Parsed], rounding: float = rounding) -> Numbers:
        """The numbers `table[codes[i]]`."""
        floats = np.array([double(number) for number in table], float)
        return cls(floats[codes], codes.astype(INDEX, copy=False), tuple(table), rounding)

    def __len__(self) -> int:
        return len(self.floats)

    def __getitem__(self, selection: Array | slice) -> Numbers:
        codes = None if self.codes is None else self.codes[selection]
        return Numbers(self.floats[selection], codes, self.table, self.rounding)

    def given(self, index: int | np.integer[Any]) -> Parsed:
        """One entry, in a type that loses nothing."""
        return float(self.floats[index]) if self.codes is None else self.table[self.codes[index]]

    def distinct(self) -> tuple[Array, list[Parsed]]:
        """Codes and a table that has only the numbers in use."""
        if self.codes is None:
            codes, floats = factorized(self.floats)
            return codes, floats.tolist()
        codes, used = factorized(self.codes)
        return codes, [self.table[code] for code in used.tolist()]

    def replacing(self, entries: Array | list[int], numbers: Sequence[Parsed]) -> Numbers:
        """The same numbers, with others at these entries."""
        codes, table = self.distinct()
        new_codes, new_table = _intern(numbers, str)
        codes[entries] = len(table) + new_codes
        return Numbers.coded(codes, table + new_table)

    def times(self, factor: Fraction) -> Numbers:
        """The exact products with a factor."""
        codes, table = self.distinct()
        return Numbers.coded(codes, [fraction(number) * factor for number in table])

    def only(self, mask: Array) -> Numbers:
        """The same numbers, with 0 outside a boolean mask."""
        if self.codes is None:
            return Numbers(np.where(mask, self.floats, 0.0))
        return Numbers.coded(np.where(mask, self.codes, len(self.table)), (*self.table, 0.0))


def add(first: Parsed, second: Parsed) -> Parsed:
    """The exact sum of what two numbers stand for."""
    if not first or not second:
        return first or second
    if not math.isfinite(double(first)) or not math.isfinite(double(second)):
        return double(first) + double(second)
    return fraction(first) + fraction(second)


def exact_sum(first: Numbers, second: Numbers) -> Numbers:
    """The sums, entry by entry."""
    if first.codes is None and second.codes is None:
        floats = np.stack([first.floats, second.floats])
        whole = (floats == np.round(floats)) & (np.abs(floats) < 1e11)
        if (whole.all(axis=0) | (floats == 0).any(axis=0)).all():
            return Numbers(floats.sum(axis=0))
    (rows, left), (columns, right) = first.distinct(), second.distinct()
    codes, pairs = factorized(rows * len(right) + columns)
    sums = [add(left[pair // len(right)], right[pair % len(right)]) for pair in pairs.tolist()]
    return Numbers.coded(codes, sums)


def as_decimals(floats: Array) -> tuple[Array, int] | None:
    """If the floats stand for short decimals: their digits as whole numbers, and a power of ten."""

    def fit(sample: Array, scale: int) -> bool:
        limit = EXACT_INTEGERS if scale == 1 else 1e12 / scale
        is_short = np.abs(sample).max(initial=0) < limit
        return bool(is_short and (np.rint(sample * scale) / scale == sample).all())

    for scale in (10**places for places in range(13)):
        if fit(floats[:100], scale) and fit(floats, scale):
            return np.rint(floats * scale).astype(np.int64), scale
    return None


def over_common_denominator(arrays: list[Numbers], limit: int) -> tuple[list[Array], int] | None:
    """The numerators of each array, and one denominator, unless some of them exceed the limit."""
    parts = []
    for numbers in arrays:
        if np.abs(numbers.floats).max(initial=0) > limit:
            return None
        decimals = as_decimals(numbers.floats) if numbers.codes is None else None
        if (part := decimals or _as_fractions(numbers, limit)) is None:
            return None
        parts.append(part)
    common = math.lcm(*(denominator for _, denominator in parts))
    if any(int(np.abs(part).max(initial=1)) * (common // own) > limit for part, own in parts):
        return None
    return [part * (common // own) for part, own in parts], common


def _as_fractions(numbers: Numbers, limit: int) -> tuple[Array, int] | None:
    codes, table = numbers.distinct()
    fractions, common = [], 1
    for number in table:
        fractions.append(fraction(number))
        if (common := math.lcm(common, fractions[-1].denominator)) > limit:
            return None
    numerators = [number.numerator * (common // number.denominator) for number in fractions]
    if max(map(abs, numerators), default=0) > limit:
        return None
    return np.array(numerators, np.int64)[codes], common


def _intern(numbers: Sequence[Any], where: Callable[[int], str]) -> tuple[Array, list[Parsed]]:
    code_of: dict[tuple[type, Any], int] = {}
    table: list[Parsed] = []
    codes = np.empty(len(numbers), INDEX)
    for index, number in enumerate(numbers):
        # The type is part of the key: a float stands for more than the fraction that it equals.
        key = type(number), number
        try:
            codes[index] = code_of[key]
        except (KeyError, TypeError):
            try:
                table.append(parse(number))
            except ModelError as error:
                raise ModelError(f"{where(index)}: {error}") from None
            codes[index] = code_of[key] = len(table) - 1
    return codes, table


def _widen(floats: Array) -> Array:
    """Doubles that print as the narrower floats do: float32's 0.1 stays 0.1."""
    wide = floats.astype(float)
    if floats.itemsize >= wide.itemsize:
        return wide
    pending = np.flatnonzero(np.isfinite(wide) & (wide != np.round(wide)))
    for digits in range(np.finfo(floats.dtype).precision, 10):
        scale = 10.0 ** (digits - 1 - np.floor(np.log10(np.abs(wide[pending]))))
        short = np.round(wide[pending] * scale) / scale
        same = short.astype(floats.dtype) == floats[pending]
        wide[pending[same]] = short[same]
        pending = pending[~same]
    return wide
