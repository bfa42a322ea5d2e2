"""One table, for a terminal, a notebook, LaTeX, a spreadsheet and pandas."""

from __future__ import annotations

import csv
import io
import math
import os
from collections.abc import Iterable, Iterator, Sequence
from fractions import Fraction
from numbers import Integral
from typing import Any, Generic, TypeVar

from mdplp.errors import ModelError
from mdplp.io.csv_names import guarded
from mdplp.storage import as_path, write_file
from mdplp.text import number, plain, table
from mdplp.views.markup import html_table, html_text, latex_number, latex_rows, latex_text

ROWS_SHOWN, COLUMNS_SHOWN = 60, 26
GAP = "..."
Step = TypeVar("Step")


class Table:
    """A view whose cells are numbers, text or None. Subclasses give `header` and `row`."""

    digits = 6

    def __len__(self) -> int:
        raise NotImplementedError

    def header(self) -> list[str]:
        """The columns' names."""
        raise NotImplementedError

    def row(self, index: int) -> list[Any]:
        """The cells of one row."""
        raise NotImplementedError

    def caption(self) -> str:
        """A line to go below the table, if any."""
        return ""

    def to_dataframe(self) -> Any:
        """The whole table as a pandas DataFrame."""
        import pandas as pd

        return pd.DataFrame(self._rows(range(len(self))), columns=self.header())

    def to_csv(self) -> str:
        """The whole table as CSV, with every digit. Fractions become decimals, as cells need."""

        def cell(entry: Any) -> Any:
            if isinstance(entry, str):
                return guarded(entry)
            return float(entry) if isinstance(entry, Fraction) else entry

        text = io.StringIO()
        rows = [self.header(), *self._rows(range(len(self)))]
        writer = csv.writer(text, quoting=csv.QUOTE_NONNUMERIC, lineterminator="\n")
        writer.writerows([cell(entry) for entry in row] for row in rows)
        return text.getvalue()

    def to_latex(self) -> str:
        """The whole table as a `tabular`, for a document with amsmath."""

        def cell(entry: Any) -> str:
            if isinstance(entry, float | Fraction):
                return f"${latex_number(entry, self.digits)}$"
            return "" if entry is None else latex_text(entry)

        rows = self._rows(range(len(self)))
        columns = zip(self.header(), *rows, strict=True)
        sides = "".join("l" if any(isinstance(x, str) for x in c[1:]) else "r" for c in columns)
        body = latex_rows(map(cell, row) for row in [self.header(), *rows])
        lines = [rf"\begin{{tabular}}{{{sides}}}", *body, r"\end{tabular}"]
        # The stretch keeps fractions in neighbouring rows apart.
        return "{\\renewcommand{\\arraystretch}{1.3}%\n" + "\n".join(lines) + "}\n"

    def write(self, path: str | os.PathLike[str]) -> None:
        """Write a `.csv` or `.tex` file. If that fails, the old file stays."""
        target = as_path(path)
        render = {".csv": self.to_csv, ".tex": self.to_latex}.get(target.suffix.casefold())
        if render is None:
            raise ModelError(f"{target}: the extension must be '.csv' or '.tex'")
        write_file(target, render().encode())

    def __repr__(self) -> str:
        header, *rows = self._shown()
        return "\n".join([*table(header, rows), plain(self.caption())]).rstrip()

    def _repr_html_(self) -> str:
        header, *rows = self._shown()
        caption = f"<p>{html_text(self.caption())}</p>" if self.caption() else ""
        return html_table(header, rows) + caption

    def _rows(self, indices: Iterable[int]) -> list[list[Any]]:
        return [self.row(index) for index in indices]

    def _shown(self) -> list[list[str]]:
        """The header and the rows as text, with the middle of a large table left out."""
        lines = [list(map(self._text, _ends(self.header(), COLUMNS_SHOWN)))]
        for index in _ends(range(len(self)), ROWS_SHOWN):
            cells = [GAP] * len(lines[0]) if index is GAP else _ends(self.row(index), COLUMNS_SHOWN)
            lines.append(list(map(self._text, cells)))
        return lines

    def _text(self, entry: Any) -> str:
        if isinstance(entry, float) and math.isfinite(entry):
            return f"{entry:.{self.digits}g}"
        if isinstance(entry, Fraction):
            return number(entry)
        return "" if entry is None else plain(entry)


class Steps(Table, Generic[Step]):
    """A table that is also the sequence of its steps."""

    _steps: list[Step]

    def __len__(self) -> int:
        return len(self._steps)

    def __getitem__(self, step: Any) -> Any:
        if not isinstance(step, Integral | slice):
            raise ModelError(f"index this by a step's number, from 0, not by {step!r:.60}")
        try:
            return self._steps[step if isinstance(step, slice) else int(step)]
        except IndexError:
            raise IndexError(
                f"there is no step {step}: there are {len(self)}, from 0, and the last is [-1]"
            ) from None

    def __iter__(self) -> Iterator[Step]:
        return iter(self._steps)


def _ends(items: Sequence[Any], most: int) -> list[Any]:
    return list(items) if len(items) <= most else [*items[: most - 5], GAP, *items[-4:]]
