"""The values in a UMB archive that are more than plain arrays: rationals and strings."""

from __future__ import annotations

from collections.abc import Sequence
from fractions import Fraction
from itertools import pairwise

import numpy as np

from mdplp.errors import ModelError
from mdplp.io.rows import distinct_rows
from mdplp.model.arena import Array, factorized, starts
from mdplp.model.numbers import Numbers

RATIONAL_BITS_LIMIT = 2**16


def rationals_from(rows: Array) -> Numbers:
    """Each row of bytes is a signed numerator and then a denominator of the same length."""
    codes, examples = distinct_rows(rows.view("<u8"), factorized)
    return Numbers.coded(
        codes,
        [
            rational_from(int.from_bytes(row, "little"), 8 * len(row))
            for row in map(bytes, rows[examples])
        ],
    )


def rational_from(bits: int, size: int) -> Fraction:
    """A numerator in the low half of these bits, over a denominator in the high half."""
    denominator, numerator = divmod(bits, 1 << size // 2)
    if denominator == 0:
        raise ModelError("a fraction has the denominator 0")
    return Fraction(signed(numerator, size // 2), denominator)


def signed(bits: int, size: int) -> int:
    """Bits in two's complement."""
    return bits - (bits >> size - 1 << size)


def rationals_to(table: Sequence[Fraction]) -> Array:
    """A row of bytes for each fraction, in the least multiple of 128 bits that holds them all."""
    longest = max(
        (max(n.numerator.bit_length(), n.denominator.bit_length()) for n in table), default=0
    )
    half = 8 * (longest // 64 + 1)
    if 16 * half > RATIONAL_BITS_LIMIT:
        raise ModelError(f"a fraction may have at most {RATIONAL_BITS_LIMIT:,} bits")
    content = b"".join(
        n.numerator.to_bytes(half, "little", signed=True) + n.denominator.to_bytes(half, "little")
        for n in table
    )
    return np.frombuffer(content, np.uint8).reshape(len(table), 2 * half)


def strings_from(offsets: Array, text: bytes) -> list[str]:
    """The strings that the offsets cut out of the text."""
    if offsets[0] != 0 or offsets[-1] != len(text) or (offsets[1:] < offsets[:-1]).any():
        raise ModelError("a string-mapping.bin does not fit its strings.bin")
    return [text[first:last].decode() for first, last in pairwise(offsets.tolist())]


def strings_to(folder: str, strings: Sequence[str]) -> dict[str, bytes]:
    """The two files that hold these strings."""
    encoded = [string.encode() for string in strings]
    offsets = starts(np.array([len(string) for string in encoded], int)).astype("<u8")
    return {
        f"{folder}/string-mapping.bin": offsets.tobytes(),
        f"{folder}/strings.bin": b"".join(encoded),
    }
