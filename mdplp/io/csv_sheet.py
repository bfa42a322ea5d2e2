"""Finds the table in a text file, and has pandas parse it."""

from __future__ import annotations

import csv
import io
import re
import warnings
from collections.abc import Iterator
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from mdplp.errors import ModelError
from mdplp.io.frames import meaning
from mdplp.io.numerals import decimal_marks
from mdplp.io.rows import distinct_rows
from mdplp.storage import chunks, unpacked

BYTE_LIMIT = 4 * 2**30
SEPARATORS = ",;\t|"
TITLE_ROWS = 100
SAMPLE_ROWS = 200
COLUMN_LIMIT = 1000
LINE_LIMIT = 2**22


class Sheet:
    """Where the table is in the file, and how its cells are separated."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.has_quotes, self._before_padding = False, set[int]()
        for chunk in self._overlapping():
            self.has_quotes |= b'"' in chunk
            self._before_padding |= _before_padding(chunk)
            if b"\0" in chunk:
                raise ModelError('the file is not UTF-8 text; save it as "CSV UTF-8"')
        self.separator, self.skipped, self.headings = self._header()
        self.sample = [cells for _, cells in islice(self._body(), SAMPLE_ROWS)]
        self.headings += [""] * (max(map(len, self.sample), default=0) - len(self.headings))
        if len(self.headings) > COLUMN_LIMIT:
            raise ModelError(f"a table may have at most {COLUMN_LIMIT:,} columns")

    def _records(self, separator: str) -> Iterator[tuple[int, list[str]]]:
        with (
            unpacked(self.path) as stream,
            io.TextIOWrapper(stream, "utf-8-sig", newline="") as text,
        ):
            # A header is looked for in lines of a bounded length.
            lines = iter(partial(text.readline, LINE_LIMIT), "")
            reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
            yield from ((reader.line_num, cells) for cells in reader)

    def _header(self) -> tuple[str, int, list[str]]:
        for separator in SEPARATORS:
            for row, (_, cells) in enumerate(islice(self._records(separator), TITLE_ROWS)):
                if {"state", "next state"} <= set(map(meaning, cells)):
                    return separator, row + 1, cells
        raise ModelError(
            f"none of the first {TITLE_ROWS} rows is a header such as "
            "state,action,next_state,probability,reward"
        )

    def _body(self) -> Iterator[tuple[int, list[str]]]:
        return islice(self._records(self.separator), self.skipped, None)

    def line(self, row: int) -> str:
        """The place of a row of the table. A quoted cell may span lines."""
        return f"line {next(islice(self._body(), row, None), (self.skipped + row + 1,))[0]}"

    def parsed(self, **options: Any) -> Any:
        """The rows below the header, blank ones too."""
        with unpacked(self.path) as stream, warnings.catch_warnings():
            warnings.simplefilter("ignore", pd.errors.DtypeWarning)
            return pd.read_csv(
                # Given the name of a plain file, pandas reads it on several threads.
                self.path.resolve() if isinstance(stream, io.BufferedReader) else stream,
                compression=None,
                sep=self.separator,
                skiprows=self.skipped,
                names=range(len(self.headings)),
                skipinitialspace=self.has_quotes,
                skip_blank_lines=False,
                keep_default_na=False,
                na_values=[""],
                **options,
            )

    def mark(self, cells: list[str]) -> str | None:
        """The decimal mark that the cells show, else the one that goes with the separator."""
        marks = decimal_marks(cells) or {"," if self.separator == ";" else "."}
        return marks.pop() if len(marks) == 1 else None

    def has_padded_integers(self) -> bool:
        """Whether some cell starts like 007 or +7, which as a number would lose its spelling."""
        # Up to the quote come a line's end and a space.
        return any(c == ord(self.separator) or c <= ord('"') for c in self._before_padding)

    def has_tiny_numbers(self) -> bool:
        """Whether some number may be too small for a double."""
        return any(re.search(rb"-\d\d\d", piece) for piece in self._overlapping())

    def _overlapping(self) -> Iterator[bytes]:
        piece = b""
        for chunk in chunks(self.path, BYTE_LIMIT):
            yield (piece := piece[-3:] + chunk)


def _before_padding(text: bytes) -> set[int]:
    """The characters that come before a 0 or a + that starts a number and has a digit next."""
    data = np.frombuffer(text, np.uint8)
    before, head = data[:-2], data[1:-1]
    found = (head == ord("0")) | (head == ord("+")) if b"+" in text else head == ord("0")
    found &= before - ord(".") > ord("9") - ord(".")
    found &= data[2:] - ord("0") < 10
    return set(np.unique(before[found]).tolist()) if found.any() else set()


def as_categories(columns: list[Any], width: int) -> list[Any] | None:
    """Columns of bytes as categories that they share, unless a cell may have been cut short.

    The cells are told apart by their machine words, with no Python object for each.
    """
    cells = np.concatenate([column.to_numpy(f"S{width}") for column in columns])
    if cells.view(np.uint8)[width - 1 :: width].any():
        return None
    words = cells.view(np.uint64).reshape(len(cells), -1)
    codes, examples = distinct_rows(words, partial(pd.factorize, size_hint=2**10))
    names = list(map(bytes.decode, cells[examples].tolist()))
    joint = pd.Categorical.from_codes(codes, pd.Index(names, dtype=object), validate=False)
    joint = joint.remove_categories([""]) if "" in names else joint
    return [joint[at : at + len(columns[0])] for at in range(0, len(cells), len(columns[0]))]
