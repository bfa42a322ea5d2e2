"""Names as a spreadsheet's cells hold them."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Hashable, Iterator, Sequence
from functools import partial

import numpy as np

from mdplp.model.arena import Array
from mdplp.model.moves import objects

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
    if isinstance(names, range) or not suspects.any():
        return

    def folded(some: Array) -> Iterator[str]:
        return map(str.casefold, map(partial(unicodedata.normalize, "NFKC"), map(str, some)))

    cleared, vertices = objects(names)[~suspects], np.flatnonzero(suspects)
    others = dict(zip(folded(cleared), cleared, strict=True))
    for vertex, text in zip(vertices.tolist(), folded(objects(names, vertices)), strict=True):
        if text in others:
            yield vertex, others[text]
