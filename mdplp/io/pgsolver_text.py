"""The shape that PGSolver's games and solutions share: keyword lines, then rows of numbers."""

from __future__ import annotations

import re
from pathlib import Path
from typing import NamedTuple

import numpy as np

from mdplp import kernels
from mdplp.errors import ModelError
from mdplp.model.arena import INDEX, NONE, Array
from mdplp.storage import read_bytes

BYTE_LIMIT = 4 * 2**30 - 1
BYTES_PER_BRANCH = 10
BLANK = rb"(?:\s|#[^\n]*+)*+"
KEYWORD = re.compile(BLANK + rb"([A-Za-z]++)[ \t]*+([0-9]{1,18})[ \t]*+(?:;|\r?\n)")
NEWLINE, SPACE, QUOTE, HASH, COMMA, ZERO, NINE, SEMICOLON = b'\n "#,09;'
FINE, MALFORMED, TOO_LARGE, UNENDED = range(4)


class Rows(NamedTuple):
    """Row r has `numbers[start[r]:start[r + 1]]`, of which `fields[r]` follow no comma.

    It begins at byte `place[r]`, and its name at byte `name[r]`, or that is 0.
    """

    numbers: Array
    start: Array
    fields: Array
    place: Array
    name: Array


class Text:
    """One file, with the numbers of its `keywords` and its `rows`. Its errors name the line."""

    def __init__(self, path: Path, known: tuple[str, ...], shape: str) -> None:
        self.data, self._shape = read_bytes(path, BYTE_LIMIT), shape
        if b"\0" in self.data[:4]:
            raise ModelError("the file is not UTF-8 text; save it in that encoding")
        self.keywords: dict[str, int] = {}
        at = 3 * self.data.startswith(b"\xef\xbb\xbf")
        while match := KEYWORD.match(self.data, at):
            word = match[1].decode().casefold()
            if word not in known or word in self.keywords:
                break
            self.keywords[word], at = int(match[2]), match.end()
        self.rows = self._scanned(at)

    def _scanned(self, at: int) -> Rows:
        text = np.frombuffer(self.data, np.uint8)
        # Where people leave out all semicolons, each line is a row.
        end = SEMICOLON if self.data.find(b";", at) >= 0 else NEWLINE
        most = min(int(np.count_nonzero(text == end)) + 1, len(text) // 2 + 1)
        numbers = np.empty(len(text) // 2 + 1, INDEX)
        rows = Rows(numbers, *(np.zeros(most + 1, INDEX) for _ in range(4)))
        with kernels.workload(len(text) // BYTES_PER_BRANCH):
            count, flaw = _scan(text, at, end, rows)
        self.rows = rows
        if flaw == TOO_LARGE:
            raise ModelError(f"{self.line(count)}: a number is past the limit of {NONE - 1:,}")
        if flaw == UNENDED:
            raise ModelError(f"{self.line(count)}: the last row has no ';'. Is the file cut short?")
        if flaw == MALFORMED:
            raise self.malformed(count)
        if count == 0:
            raise ModelError(f"the file has no rows; each is {self._shape}")
        return Rows(numbers, rows.start[: count + 1], *(column[:count] for column in rows[2:]))

    def column(self, field: int) -> Array:
        """One field of every row."""
        return self.rows.numbers[field:].take(self.rows.start[:-1])

    def line(self, row: int | np.integer) -> str:
        """The place of a row."""
        return f"line {1 + self.data.count(NEWLINE, 0, int(self.rows.place[row]))}"

    def malformed(self, row: int | np.integer) -> ModelError:
        """The error for a row of the wrong shape."""
        at = int(self.rows.place[row])
        found = self.data[at : at + 80].splitlines()[0].decode(errors="replace")
        return ModelError(f"{self.line(row)}: expected {self._shape}, not {found!r}")

    def check_distinct(self, ids: Array, order: Array) -> None:
        """Refuse two rows for one vertex. `order` sorts the rows' ids."""
        if (repeated := ids[order[1:]] == ids[order[:-1]]).any():
            first, second = order[repeated.argmax() :][:2]
            raise ModelError(
                f"{self.line(second)}: vertex {ids[second]} repeats {self.line(first)}"
            )


@kernels.kernel
def _scan(text: Array, at: int, end: int, rows: Rows) -> tuple[int, int]:
    """Fill the rows. Returns how many are whole, and what is wrong with the next."""
    size, row, count, fields = len(text), 0, 0, 0
    in_list = after_comma = False
    while at < size:
        byte = int(text[np.uint64(at)])
        if fields == 0:
            rows.place[row] = at
        at += 1
        if ZERO <= byte <= NINE:
            number = byte - ZERO
            while at < size and ZERO <= text[np.uint64(at)] <= NINE:
                number = 10 * number + int(text[np.uint64(at)]) - ZERO
                at += 1
                if number >= NONE:
                    return row, TOO_LARGE
            if rows.name[row] or (in_list and not after_comma):
                return row, MALFORMED
            rows.numbers[count] = number
            count += 1
            fields += int(not in_list)
            after_comma = False
        elif byte == end:
            if after_comma:
                return row, MALFORMED
            if fields:
                rows.fields[row], rows.start[row + 1] = fields, count
                row, fields, in_list = row + 1, 0, False
        elif byte == COMMA and fields and not after_comma:
            in_list = after_comma = True
        elif byte == QUOTE and fields and not rows.name[row]:
            rows.name[row] = at
            while at < size and text[np.uint64(at)] != QUOTE and text[np.uint64(at)] != NEWLINE:
                at += 1
            if at == size or text[at] == NEWLINE:
                return row, MALFORMED
            at += 1
        elif byte == HASH:
            while at < size and text[at] != NEWLINE:
                at += 1
        elif byte > SPACE or byte == 0:
            return row, MALFORMED
    if fields == 0:
        return row, FINE
    if end == SEMICOLON or after_comma:
        return row, UNENDED
    rows.fields[row], rows.start[row + 1] = fields, count
    return row + 1, FINE


def rows_text(numbers: Array, start: Array, fields: int) -> bytes:
    """Rows of numbers as text, with commas after each row's first `fields`."""
    width = len(str(numbers.max()))
    cells = np.zeros((width + 2, len(numbers)), np.uint8)
    rest = numbers.astype(INDEX)
    for column in reversed(range(width)):
        # A zero byte is padding, and is left out in the end.
        shown = rest > 0 if column < width - 1 else True
        rest, digit = np.divmod(rest, INDEX(10))
        cells[column] = (digit + ZERO) * shown
    cells[width] = COMMA
    for field in range(fields - 1):
        cells[width, np.minimum(start[:-1] + field, start[1:] - 1)] = SPACE
    cells[width:, start[1:] - 1] = [[SEMICOLON], [NEWLINE]]
    return cells.T.tobytes().translate(None, b"\0")
