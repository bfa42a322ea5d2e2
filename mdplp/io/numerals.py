"""Numbers as they are written in text tables: 0.25, 0,25, 1/4, 25% and 1,234.5."""

from __future__ import annotations

import math
import re
from collections.abc import Callable, Iterable
from decimal import Decimal

from mdplp.errors import ModelError
from mdplp.io.rows import Column
from mdplp.model.numbers import EXACT_INTEGERS, Numbers, Parsed, parse

DOUBLE_DIGITS = 17
# Most cells are like this, and need none of the checks.
USUAL = re.compile(r"-?(?:\d{1,15}|0\.0{0,9}\d{1,17})")
# One mark before three digits may separate decimals or thousands.
AMBIGUOUS = re.compile(r"[-+]?[1-9]\d{0,2}[.,]\d{3}%?")
GROUPED = re.compile(r"[-+]?[1-9]\d{0,2}([., '])\d{3}(?:\1\d{3})*(?:(?!\1)[.,]\d*)?")
MARKED = re.compile(r"[-+]?[\d.,' ]*([.,])\d+(?:[eE][-+]?\d+)? ?%?")
TYPOGRAPHY = str.maketrans("\u2212\u00a0\u202f\u2019", "-  '")


def decimal_marks(cells: Iterable[str]) -> set[str]:
    """The marks that some of these cells can only mean as decimal marks."""
    marks = set()
    for cell in cells:
        cell = cell.translate(TYPOGRAPHY).strip()
        match = MARKED.fullmatch(cell)
        if match and cell.count(match[1]) == 1 and not AMBIGUOUS.fullmatch(cell):
            marks.add(match[1])
    return marks


def number_in(cell: str, mark: str | None = ".") -> Parsed:
    """A decimal is a float, as in TOML, unless a float would lose some of it.

    `mark` is the file's decimal mark, or None if that is unknown.
    """
    if USUAL.fullmatch(cell):
        return float(cell)
    text = cell.translate(TYPOGRAPHY).strip()
    if AMBIGUOUS.fullmatch(text):
        if mark is None or mark not in text:
            whole = re.sub("[.,]", "", text)
            raise ModelError(
                f"{text!r} is ambiguous, since its mark may separate decimals or thousands: "
                f"write {whole}, or add a fourth decimal"
            )
    elif grouped := GROUPED.fullmatch(text):
        text = text.replace(grouped[1], "")
    try:
        number = parse(re.sub(" ?%$", "e-2", text).replace(",", "."))
    except ModelError:
        raise ModelError(f"{cell!r:.60} is not a number; write it like 0.25, 1/4 or 25%") from None
    return _narrowed(number) if isinstance(number, Decimal) else number


def _narrowed(number: Decimal) -> Parsed:
    nearest, digits = float(number), "".join(map(str, number.as_tuple().digits)).rstrip("0")
    is_long_integer = number.as_tuple().exponent == 0 and abs(nearest) >= EXACT_INTEGERS
    in_range = not number or 1e-300 < abs(nearest) < math.inf
    return nearest if in_range and len(digits) <= DOUBLE_DIGITS and not is_long_integer else number


def numbers_in(column: Column, where: Callable[[int], str], mark: str | None = ".") -> Numbers:
    """A column of text as numbers, with NaN where it is blank."""
    table: list[Parsed] = []
    for code, cell in enumerate(column.values):
        try:
            table.append(number_in(cell, mark))
            if table[-1] != table[-1]:
                raise ModelError(f"{cell!r} is not a number")
        except ModelError as error:
            raise ModelError(f"{where(column.first_row(code))}: {error}") from None
    table.append(math.nan)
    numbers = Numbers.coded(column.codes % len(table), table)
    return Numbers(numbers.floats) if all(type(n) is float for n in table) else numbers
