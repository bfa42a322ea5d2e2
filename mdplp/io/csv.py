"""Transition tables as spreadsheets save them. `docs/formats.md` describes the columns."""

from __future__ import annotations

import csv
import io
import re
import unicodedata
import warnings
from collections.abc import Callable, Hashable, Iterator, Sequence
from functools import cached_property, partial
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from mdplp.errors import ModelError
from mdplp.io.frames import Frame, meaning
from mdplp.io.numerals import decimal_marks, numbers_in
from mdplp.io.rows import Column, Rows
from mdplp.io.storage import Options, chunks, unpacked
from mdplp.model.arena import Array
from mdplp.model.game import Game
from mdplp.model.numbers import Numbers

BYTE_LIMIT = 4 * 2**30
SEPARATORS = ",;\t|"
TITLE_ROWS = 100
SAMPLE_ROWS = 200
COLUMN_LIMIT = 1000
LINE_LIMIT = 2**22
NAME_COLUMNS = ("state", "action", "next state")
INTEGER = re.compile(r"0|-?[1-9][0-9]{0,17}")
# What a spreadsheet would take for a formula, a number, a date or a flag, or would trim.
NOT_TEXT = re.compile(r"(?is)'*(?:|[\s=+@-].*|.*\s|[\d.][\d.,:/%e+ -]*|true|false)")


def guarded(name: str) -> str:
    """A name behind an apostrophe if it needs one to stay text in a spreadsheet."""
    return f"'{name}" if NOT_TEXT.fullmatch(name) else name


def unguarded(cell: str) -> str | None:
    """The name in a cell, or None if it is blank."""
    cell = cell.lstrip()
    if cell.startswith("'") and NOT_TEXT.fullmatch(cell):
        return cell[1:]
    return cell.strip() or None


def lookalikes(names: Sequence[Hashable], suspects: Array) -> Iterator[tuple[int, Hashable]]:
    """Each suspect, with another name that differs only in letter case or in Unicode's coding."""

    def folded(name: Hashable) -> str:
        return unicodedata.normalize("NFKC", str(name)).casefold()

    if isinstance(names, range) or not suspects.any():
        return
    others = {folded(names[vertex]): names[vertex] for vertex in np.flatnonzero(~suspects).tolist()}
    for vertex in np.flatnonzero(suspects).tolist():
        if folded(names[vertex]) in others:
            yield vertex, others[folded(names[vertex])]


def read_csv(path: Path, options: Options) -> Game:
    """Read a table that has a header row."""
    try:
        return _Cells(_Sheet(path)).game(None, None, options.normalize)
    except (csv.Error, pd.errors.ParserError, pd.errors.EmptyDataError) as error:
        cause = str(error).strip().split("error: ")[-1]
        raise ModelError(
            f"the table is not well formed: {cause}. A cell that holds the separator needs quotes"
        ) from None


class _Sheet:
    """Where the table is in the file, and how its cells are separated."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.has_quotes = False
        for chunk in chunks(path, BYTE_LIMIT):
            self.has_quotes |= b'"' in chunk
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

    @cached_property
    def has_padded_integers(self) -> bool:
        """Whether some cell starts like 007 or +7, which as a number would lose its spelling."""
        for piece in self._overlapping():
            data = np.frombuffer(piece, np.uint8)
            before, head, after = data[:-2], data[1:-1], data[2:]
            found = before == ord(self.separator)
            found |= before <= ord('"')  # a line's end, a space or a quote
            found &= (head == ord("0")) | (head == ord("+")) if b"+" in piece else head == ord("0")
            found &= after - ord("0") < 10
            if found.any():
                return True
        return False

    def has_tiny_numbers(self) -> bool:
        """Whether some number may be too small for a double."""
        return any(re.search(rb"-\d\d\d", piece) for piece in self._overlapping())

    def _overlapping(self) -> Iterator[bytes]:
        piece = b""
        for chunk in chunks(self.path, BYTE_LIMIT):
            yield (piece := piece[-3:] + chunk)


class _Cells(Frame):
    """Columns of plain numbers are converted by pandas, and all others cell by cell."""

    def __init__(self, sheet: _Sheet) -> None:
        self.sheet = sheet
        is_name = [meaning(heading) in NAME_COLUMNS for heading in sheet.headings]
        if len(sheet.sample) < SAMPLE_ROWS:
            frame = sheet.parsed(dtype=str)
            self.mark = self._mark_of(frame, is_name)
        else:
            frame = self._large_frame(is_name)
        frame = self._without_blank_rows(frame)
        self._check_headed(frame)
        headed = [at for at, heading in enumerate(sheet.headings) if heading.strip()]
        super().__init__(
            [sheet.headings[at] for at in headed],
            [frame[at] for at in headed],
            lambda row: sheet.line(int(frame.index[row])),
        )

    def _mark_of(self, frame: Any, is_name: list[bool]) -> str | None:
        texts = [frame[at] for at in frame if not is_name[at] and _is_text(frame[at])]
        return self.sheet.mark([cell for cells in texts for cell in cells.dropna().unique()])

    def _large_frame(self, is_name: list[bool]) -> Any:
        sheet = self.sheet
        cells = [cell for row in sheet.sample for at, cell in enumerate(row) if not is_name[at]]
        self.mark = sheet.mark(cells)
        frame = sheet.parsed(decimal=self.mark or ".")
        as_text = {at for at in frame if not self._is_faithful(frame[at], is_name[at])}
        ends = {at for at in frame if meaning(sheet.headings[at]) in ("state", "next state")}
        if any(at in as_text or _is_text(frame[at]) for at in ends):
            as_text |= {at for at in ends if not _is_text(frame[at])}
        if as_text:
            frame = sheet.parsed(decimal=self.mark or ".", dtype=dict.fromkeys(as_text, str))
        if not decimal_marks(cells):
            self.mark = self._mark_of(frame, is_name)
        return frame

    def _is_faithful(self, cells: Any, is_name: bool) -> bool:
        """Whether pandas' own choice of a type has kept what the cells say."""
        if _is_text(cells):
            return True
        if is_name:
            return cells.dtype == np.int64 and not self.sheet.has_padded_integers
        if cells.dtype != np.float64:
            return bool(cells.dtype == np.int64)
        # A probability that underflows must stay an edge, and a reward that overflows an action.
        numbers, heading = cells.to_numpy(), meaning(self.sheet.headings[cells.name])
        underflows = (
            heading == "probability" and not numbers.all() and self.sheet.has_tiny_numbers()
        )
        return self.mark is not None and not (underflows or np.isinf(numbers).any())

    def _without_blank_rows(self, frame: Any) -> Any:
        doubtful = frame
        for at in sorted(frame, key=lambda at: _is_text(frame[at])):
            cells = doubtful[at]
            blank = cells.isna() | cells.str.isspace() if _is_text(cells) else cells.isna()
            if not blank.any():
                return frame
            doubtful = doubtful[blank]
        return frame.drop(doubtful.index)

    def _check_headed(self, frame: Any) -> None:
        """A cell past the last heading shows a row whose cells have slipped."""
        last = max(at for at, heading in enumerate(self.sheet.headings) if heading.strip())
        for at in range(last + 1, len(self.sheet.headings)):
            if len(filled := frame[at].dropna()):
                raise ModelError(
                    f"{self.sheet.line(int(filled.index[0]))} has more cells than the header. "
                    "A cell that holds the separator, such as a decimal comma, needs quotes"
                )

    def rows(self) -> Rows:
        rows = super().rows()
        names = rows.names.vertices
        if isinstance(names[0], str):
            rowless = np.bincount(rows.source, minlength=len(names)) == 0
            for vertex, other in lookalikes(names, rowless):
                row = int(np.argmax(rows.successor == vertex))
                raise ModelError(
                    f"{self.where(row)}: {names[vertex]!r} has no row; did you mean {other!r}? "
                    "If not, give it a row with only its name"
                )
        return rows

    def name_in_heading(self, text: str) -> str:
        return unguarded(text) or ""

    def column(self, cells: Any) -> Column:
        column = super().column(cells)
        return column.mapped(lambda cell: cell.strip() or None) if _is_text(cells) else column

    def names(self, cells: Any) -> Column:
        column = super().column(cells)
        if not _is_text(cells):
            return column
        if all(INTEGER.fullmatch(cell.strip() or "0") for cell in column.values):
            return column.mapped(_integer)
        if "'" not in "".join(column.values) and [*map(str.strip, column.values)] == column.values:
            return column
        return column.mapped(unguarded)

    def numbers(self, cells: Any, where: Callable[[int], str]) -> Numbers:
        if _is_text(cells):
            return numbers_in(self.column(cells), where, self.mark)
        return super().numbers(cells, where)

    def may_lack_reward(self, declares: Array) -> bool:
        return True


def _is_text(cells: Any) -> bool:
    return isinstance(cells.dtype, pd.StringDtype)


def _integer(cell: str) -> Hashable:
    return int(cell) if cell.strip() else None
