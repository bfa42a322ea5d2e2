"""Formulas and tables, laid out alike for a terminal, for LaTeX and for a notebook."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Sequence
from fractions import Fraction
from itertools import islice
from typing import Any, NamedTuple

from mdplp.model.numbers import double
from mdplp.model.rationals import as_fraction
from mdplp.solvers.simplex import SHORT_DENOMINATOR
from mdplp.text import number, plain, table
from mdplp.views.markup import html_table, html_text, latex_number, latex_rows, latex_text

LINES_SHOWN, TERMS_SHOWN = 60, 24
TEXT_WIDTH, LATEX_WIDTH = 104, 80
INDENT = r"\quad {}"


class Symbol(NamedTuple):
    """A variable, such as y(s, wait)."""

    letter: str
    names: tuple[str, ...]

    def __str__(self) -> str:
        return f"{self.letter}({', '.join(self.names)})"

    def piece(self) -> Piece:
        """The variable in a formula."""
        names = ", ".join(rf"\text{{{latex_text(name)}}}" for name in self.names)
        return Piece(str(self), f"{self.letter}({names})")


class Piece(NamedTuple):
    """A part of a formula that stays on one line."""

    text: str
    latex: str

    def between(self, before: Piece, after: Piece) -> Piece:
        """The piece with something on either side."""
        return Piece(*map("".join, zip(before, self, after, strict=True)))


NOTHING = Piece("", "")
# In a formula that is too long for one line, a new line starts here.
BREAK = Piece("\n", "")
RELATIONS = {-1: Piece("<=", r"\le"), 0: Piece("=", "="), 1: Piece(">=", r"\ge")}


def words(text: str) -> Piece:
    """Prose, or a name, inside a formula."""
    return Piece(text, rf"\text{{{latex_text(text)}}}" if text else "")


def numeral(value: Any) -> Piece:
    """A fraction in full, unless it is so long that it comes of doubles."""
    value = value if isinstance(value, Fraction) else as_fraction(value)
    if isinstance(value, Fraction) and value.denominator >= SHORT_DENOMINATOR:
        value = double(value)
    return Piece(number(value), latex_number(value))


def sum_of(terms: Iterable[tuple[Any, Symbol | None]], whole: bool) -> list[Piece]:
    """The terms with their signs. One with no symbol is a constant."""
    pieces: list[Piece] = []
    for factor, symbol in (term for term in terms if term[0] != 0):
        if len(pieces) == TERMS_SHOWN and not whole:
            return [*pieces, Piece("+ ...", r"+ \cdots")]
        sign = ("- " if pieces else "-") if factor < 0 else "+ " * bool(pieces)
        size = NOTHING if abs(factor) == 1 and symbol else numeral(abs(factor))
        gap = Piece(" ", r"\,") if size.text and symbol else NOTHING
        name = symbol.piece().between(gap, NOTHING) if symbol else NOTHING
        pieces.append(size.between(Piece(sign, sign), name))
    return pieces or [Piece("0", "0")]


class Line(NamedTuple):
    """A formula that is aligned with others at its `middle`."""

    left: Sequence[Piece]
    middle: Piece
    right: Sequence[Piece]
    note: str = ""

    def cells(self, left_width: int, right_width: int, latex: bool) -> list[list[str]]:
        """The four parts, in as many rows as long sums need."""
        left = _wrapped(self.left, left_width, latex)
        right = _wrapped(self.right, right_width, latex)
        rows = [[part, "", "", ""] for part in left[:-1]]
        rows.append([left[-1], self.middle[latex], right[0], ""])
        rows += [["", "", part, ""] for part in right[1:]]
        rows[-1][-1] = words(self.note)[latex]
        return rows


def _width(pieces: Sequence[Piece], latex: bool) -> int:
    """In characters. LaTeX sets a numerator above its denominator, and no space beside it."""
    texts = (re.sub(r"\d+/(\d+) ?", r"\1", piece.text) if latex else piece.text for piece in pieces)
    return sum(len(text) + 1 for text in texts)


def _wrapped(pieces: Sequence[Piece], width: int, latex: bool) -> list[str]:
    lines: list[list[str]] = [[]]
    used, is_long = 0, _width(pieces, latex) > width
    for piece in pieces:
        size = _width([piece], latex)
        if is_long and used and (piece is BREAK or used + size > width):
            lines.append([INDENT if latex else "    "])
            used = 4
        if piece is not BREAK:
            lines[-1].append(piece[latex])
            used += size
    return [" ".join(line) for line in lines]


class Formulas(NamedTuple):
    """Lines under one another."""

    lines: Sequence[Line]

    def _rows(self, latex: bool = False) -> list[list[str]]:
        width = LATEX_WIDTH if latex else TEXT_WIDTH
        left = min(max(_width(line.left, latex) for line in self.lines), width * 3 // 5)
        note = max(len(line.note) + 4 * bool(line.note) for line in self.lines)
        right = max(width - left - note, width // 3)
        return [row for line in self.lines for row in line.cells(left, right, latex)]

    def text(self) -> str:
        """For a terminal."""
        rows = self._rows()
        left, middle = (max(len(row[at]) for row in rows) for at in (0, 1))
        right = max((len(row[2]) for row in rows if row[3]), default=0)
        return "\n".join(
            f"{a:>{left}} {b:>{middle}} {c:<{right}}    {note}".rstrip() for a, b, c, note in rows
        )

    def latex(self) -> str:
        """For amsmath."""
        rows = [
            f"{a} &{b or INDENT} {c}" + (f" && {note}" if note else "")
            for a, b, c, note in self._rows(latex=True)
        ]
        return "\n".join(
            [r"{\allowdisplaybreaks\begin{align*}", " \\\\\n".join(rows), r"\end{align*}}"]
        )

    def html(self) -> str:
        """For a notebook."""
        rows = self._rows()
        signs = {"<=": "\N{LESS-THAN OR EQUAL TO}", ">=": "\N{GREATER-THAN OR EQUAL TO}"}
        cells = ([a, signs.get(b, b), c, note] for a, b, c, note in rows)
        return html_table([], cells, ["right", "center", "left", "left"])


class Grid(NamedTuple):
    """A table of names and numbers."""

    header: Sequence[str]
    rows: Sequence[Sequence[Piece]]

    def text(self) -> str:
        """For a terminal."""
        return "\n".join(table(self.header, [[cell.text for cell in row] for row in self.rows]))

    def latex(self) -> str:
        """An array for amsmath."""
        rows = ([cell.latex for cell in row] for row in [[*map(words, self.header)], *self.rows])
        begin = (
            rf"\[\renewcommand{{\arraystretch}}{{1.25}}\begin{{array}}{{{'l' * len(self.header)}}}"
        )
        return "\n".join([begin, *latex_rows(rows), r"\end{array}\]"])

    def html(self) -> str:
        """For a notebook."""
        rows = ([cell.text for cell in row] for row in self.rows)
        return html_table(self.header, rows, ["left"] * len(self.header))


class Remark(NamedTuple):
    """A sentence, which may end in a number."""

    sentence: str
    ending: Piece = NOTHING

    def text(self) -> str:
        """For a terminal."""
        return f"{plain(self.sentence)} {self.ending.text}".rstrip()

    def latex(self) -> str:
        """A paragraph."""
        ending = f" ${self.ending.latex}$" if self.ending.latex else ""
        return rf"\noindent {latex_text(self.sentence)}{ending}"

    def html(self) -> str:
        """For a notebook."""
        return f"<p>{html_text(self.text())}</p>"


Block = Formulas | Grid | Remark


def shortened(
    block: Callable[[list[Any]], Block], items: Iterable[Any], count: int, whole: bool
) -> list[Block]:
    """A block of the first of `count` items, and a remark on those that are left out."""
    shown = list(islice(items, None if whole else LINES_SHOWN))
    rest = f"... and {count - len(shown):,} more; to_text() has them all"
    return [block(shown)] * bool(shown) + [Remark(rest)] * (count > len(shown))


class Sheet:
    """Something to show. Printed or in a notebook, a long one is cut short."""

    def blocks(self, whole: bool) -> list[Block]:
        """The parts, from the top."""
        raise NotImplementedError

    def to_text(self) -> str:
        """All of it, as plain text."""
        return "\n\n".join(block.text() for block in self.blocks(whole=True))

    def to_latex(self) -> str:
        """All of it, for a LaTeX document that uses amsmath."""
        return "\n\n".join(block.latex() for block in self.blocks(whole=True))

    def __repr__(self) -> str:
        return "\n\n".join(block.text() for block in self.blocks(whole=False))

    def _repr_html_(self) -> str:
        body = "".join(block.html() for block in self.blocks(whole=False))
        # Or MathJax would typeset what stands between two dollar signs in names.
        return f'<div class="tex2jax_ignore mathjax_ignore">{body}</div>'


def distinct_texts(names: Iterable[object]) -> list[str]:
    """Names as text, in quotes if two would else look alike, as 1 and "1" do."""
    names = list(names)
    texts = list(map(plain, names))
    alike = len(set(map(" ".join, map(str.split, texts)))) < len(texts)
    return [plain(repr(name)) for name in names] if alike else texts
