"""The shape that PRISM's explicit files share: comments, one header line, then rows of fields."""

from __future__ import annotations

import csv
import io
import re
import warnings
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from mdplp.errors import ModelError
from mdplp.io.numerals import numbers_in
from mdplp.io.rows import Column
from mdplp.model.arena import SIZE_LIMIT, Array
from mdplp.model.numbers import Numbers
from mdplp.storage import read_bytes

BYTE_LIMIT = 4 * 2**30
HEAD = re.compile(rb"(?:\xef\xbb\xbf)?((?:[ \t\r]*+(?:#[^\n]*+)?\n)*+)([^\n]*)\n?")
# A row that is not empty and no comment.
ROW = re.compile(rb"(?m)^[ \t]*+[^#\s][^\n]*")


class Text:
    """One file. Its errors name the line."""

    def __init__(self, path: Path) -> None:
        self.data = read_bytes(path, BYTE_LIMIT)
        head = HEAD.match(self.data)
        assert head is not None
        self.comments, self.header = head[1].decode(), head[2].decode().strip()
        self.header_line, self.body_start = head[1].count(b"\n") + 1, head.end()
        if b"\0" in self.data:
            raise ModelError("the file is not UTF-8 text")

    def counts(self, *lengths: int) -> list[int]:
        """The numbers in the header, of which there must be one of these many."""
        words = self.header.replace(":", " ").split()
        if len(words) not in lengths or not all(re.fullmatch("[0-9]{1,18}", w) for w in words):
            raise ModelError(
                f"line {self.header_line}: expected a header of counts, not {self.header!r:.60}"
            )
        if max(counts := list(map(int, words))) > SIZE_LIMIT:
            raise ModelError(
                f"line {self.header_line}: a count is past the limit of {SIZE_LIMIT:,}"
            )
        return counts

    def body(self) -> bytes:
        """Everything below the header."""
        return self.data[self.body_start :]

    def line(self, row: int) -> str:
        """The place of a row."""
        for at, match in enumerate(ROW.finditer(self.data, self.body_start)):
            if at == row:
                return self._place(match)
        return f"row {row + 1}"

    def _place(self, match: re.Match[bytes]) -> str:
        return f"line {1 + self.data.count(10, 0, match.start())}"

    def malformed(self, pattern: str, shape: str) -> ModelError:
        """The error for the first row that does not match."""
        expected = re.compile(rf"\s*{pattern}\s*(?:#.*)?".encode())
        for match in ROW.finditer(self.data, self.body_start):
            if not expected.fullmatch(match[0]):
                found = match[0].decode().strip()
                return ModelError(f"{self._place(match)}: expected {shape}, not {found!r:.80}")
        return ModelError(f"each row must be {shape}")

    def rows(
        self, indices: Sequence[str], number: str, count: int, has_action: bool = False
    ) -> tuple[list[Array], Numbers, Column]:
        """The columns of whole numbers, then that of numbers, then that of optional actions."""
        width = len(indices)
        shape = " ".join([*indices, number, *["[action]"] * has_action])
        pattern = r"\d{1,18}[:\s]+" * width + r"[^\s#]+" + r"(?:\s+\S+)?" * has_action
        body = self.body().replace(b":", b" ") if "player" in indices else self.body()
        # Single spaces, as PRISM writes them, are split twice as fast as any white space.
        for separator in " ", r"\s+":
            if (frame := _fields(body, separator, width, has_action)) is not None:
                break
        else:
            raise self.malformed(pattern, shape)
        if len(frame) != count:
            raise ModelError(f"the header claims {count:,} rows, but the file has {len(frame):,}")
        actions = frame[width + 1].cat
        return (
            [frame[at].to_numpy(np.int64) for at in range(width)],
            self._numbers(frame[width]),
            Column(actions.codes.to_numpy(), actions.categories.tolist()),
        )

    def _numbers(self, cells: Any) -> Numbers:
        if cells.dtype.kind in "if":
            return Numbers.of(cells.to_numpy(), self.line)
        codes, values = cells.factorize()
        if any(value.startswith("[") for value in values):
            raise ModelError("interval models are not supported")
        return numbers_in(Column(codes, values.tolist()), self.line)

    def check_below(self, numbers: Array, limit: Any, what: str) -> None:
        """Refuse the first row whose number is not below the limit, or below its own limit."""
        if (past := numbers >= limit).any():
            row = int(past.argmax())
            raise ModelError(f"{self.line(row)}: the model has no {what} {numbers[row]}")


def _fields(body: bytes, separator: str, width: int, has_action: bool) -> Any:
    """Rows of `width` whole numbers, a number and perhaps an action; None if some row is not."""
    # One column more than is allowed shows the rows that are too long.
    names = range(width + 2 + has_action)
    types: dict[int, Any] = {width + 1: "category", names[-1]: "category"}
    if separator == " " and b"\t" in body:
        return None
    try:
        frame = table(body, separator, names, types)
        numbers = frame[width].to_numpy()
        # Fractions, and decimals past the range of doubles, are read from their text.
        if numbers.dtype.kind not in "if" or not numbers.all() or np.isinf(numbers).any():
            frame = table(body, separator, names, types | {width: str})
    except ValueError:
        return None
    is_malformed = len(frame) and (
        any(frame[at].dtype != np.int64 or frame[at].min() < 0 for at in range(width))
        or frame[width].isna().any()
        or len(frame[names[-1]].cat.categories)
    )
    return None if is_malformed else frame


def table(body: bytes, separator: str, names: range, types: Any = None) -> Any:
    """Rows as a DataFrame, or a ValueError. Only a missing field is NaN."""
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", pd.errors.DtypeWarning)
        warnings.simplefilter("error", pd.errors.ParserWarning)
        try:
            return pd.read_csv(
                io.BytesIO(body),
                sep=separator,
                names=names,
                dtype=types,
                index_col=False,
                comment="#" if b"#" in body else None,
                quoting=csv.QUOTE_NONE,
                keep_default_na=False,
                na_values=[""],
            )
        except pd.errors.ParserWarning as error:
            raise ValueError(error) from None
