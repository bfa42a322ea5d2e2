"""Transition tables as spreadsheets save them. `docs/formats.md` describes the columns."""

from __future__ import annotations

import csv
from collections.abc import Callable, Hashable, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from mdplp.errors import ModelError
from mdplp.io.csv_names import INTEGER, lookalikes, unguarded
from mdplp.io.csv_sheet import SAMPLE_ROWS, Sheet, as_categories
from mdplp.io.frames import Frame, meaning
from mdplp.io.numerals import decimal_marks, numbers_in
from mdplp.io.options import Options
from mdplp.io.rows import Column, Rows
from mdplp.model.arena import Array
from mdplp.model.game import Game
from mdplp.model.numbers import Numbers

ENDS = ("state", "next state")
NAME_COLUMNS = (*ENDS, "action")
# Names up to this many bytes are parsed into arrays of bytes, which is several times as fast.
WIDEST_NAME = 96


def read_csv(path: Path, options: Options) -> Game:
    """Read a table that has a header row."""
    try:
        return _Cells(Sheet(path)).game(None, None, options.normalize)
    except (csv.Error, pd.errors.ParserError, pd.errors.EmptyDataError) as error:
        cause = str(error).strip().split("error: ")[-1]
        raise ModelError(
            f"the table is not well formed: {cause}. A cell that holds the separator needs quotes"
        ) from None


class _Cells(Frame):
    """Columns of plain numbers are converted by pandas, and all others cell by cell."""

    def __init__(self, sheet: Sheet) -> None:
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
        ends = [at for at, heading in enumerate(sheet.headings) if meaning(heading) in ENDS]
        actions = [at for at, named in enumerate(is_name) if named and at not in ends]
        frame = self._parsed([ends, actions])
        as_text = {at for at in frame if not self._is_faithful(frame[at], is_name[at])}
        if any(at in as_text or _is_text(frame[at]) for at in ends):
            as_text |= {at for at in ends if not _is_text(frame[at])}
        if as_text:
            as_text |= {at for at in frame if is_name[at] and _is_text(frame[at])}
            frame = sheet.parsed(decimal=self.mark or ".", dtype=dict.fromkeys(as_text, str))
        if not decimal_marks(cells):
            self.mark = self._mark_of(frame, is_name)
        return frame

    def _parsed(self, groups: list[list[int]]) -> Any:
        """The table. Each group of columns that starts with short names becomes categories."""
        sheet, widths = self.sheet, {}
        for group in groups:
            cells = [row[at] for row in sheet.sample for at in group if at < len(row)]
            # Later names may be longer, as those that count up are.
            width = max((len(cell.encode()) for cell in cells), default=0) // 8 * 8 + 16
            if not _are_integers(cells) and width <= WIDEST_NAME:
                widths[tuple(group)] = width
        types = {at: f"S{width}" for group, width in widths.items() for at in group}
        frame = sheet.parsed(decimal=self.mark or ".", dtype=types or None)
        for places, width in widths.items():
            if (columns := as_categories([frame[at] for at in places], width)) is None:
                return self._parsed([])
            for at, column in zip(places, columns, strict=True):
                frame[at] = column
        return frame

    def _is_faithful(self, cells: Any, is_name: bool) -> bool:
        """Whether pandas' own choice of a type has kept what the cells say."""
        if _is_text(cells):
            return True
        if is_name:
            return cells.dtype == np.int64 and not self.sheet.has_padded_integers()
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
        if _are_integers(column.values):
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
    return isinstance(cells.dtype, pd.StringDtype | pd.CategoricalDtype)


def _are_integers(cells: Sequence[str]) -> bool:
    return all(INTEGER.fullmatch(cell.strip() or "0") for cell in cells)


def _integer(cell: str) -> Hashable:
    return int(cell) if cell.strip() else None
