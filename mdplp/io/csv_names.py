"""Names as a spreadsheet's cells hold them."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Hashable, Iterator, Sequence

import numpy as np

from mdplp.model.arena import Array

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
