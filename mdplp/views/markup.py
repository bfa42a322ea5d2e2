"""Names, numbers and tables in LaTeX and HTML. Whatever characters a name has, it stays text."""

from __future__ import annotations

import html
import math
from collections.abc import Iterable, Sequence
from fractions import Fraction
from itertools import zip_longest

from mdplp.text import number, plain

ESCAPES = str.maketrans(
    {char: "\\" + char for char in "#$%&_{}"}
    | {
        "\\": r"\textbackslash{}",
        "~": r"\textasciitilde{}",
        "^": r"\textasciicircum{}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "|": r"\textbar{}",
        '"': r"\texttt{\char34}",
        "[": "{[}",
        "]": "{]}",
        "*": "{*}",
        "-": "-{}",
        "`": "{`}",
    }
)


def latex_text(name: object) -> str:
    """A name for LaTeX's text mode."""
    return plain(name).translate(ESCAPES)


def latex_rows(rows: Iterable[Iterable[str]]) -> list[str]:
    """The lines of a `tabular` or an `array` of these cells, with a rule below the first."""
    header, *body = (" & ".join(row) + r" \\" for row in rows)
    return [header, r"\hline", *body]


def html_text(text: str) -> str:
    """Text for a notebook, which would read what stands between dollar signs as mathematics."""
    return html.escape(text).replace("$", "<span>$</span>")


def html_table(
    header: Sequence[str], rows: Iterable[Sequence[str]], sides: Sequence[str] = ()
) -> str:
    """A table of text, whose header may be empty. `sides` aligns the columns, and keeps spaces."""

    def line(tag: str, cells: Sequence[str]) -> str:
        styles = [f' style="text-align: {side}; white-space: pre"' for side in sides]
        pairs = zip_longest(cells, styles, fillvalue="")
        inner = "".join(f"<{tag}{style}>{html_text(cell)}</{tag}>" for cell, style in pairs)
        return f"<tr>{inner}</tr>"

    head = f"<thead>{line('th', header)}</thead>" if header else ""
    return f"<table>{head}<tbody>{''.join(line('td', row) for row in rows)}</tbody></table>"


def latex_number(value: float | Fraction, digits: int = 6) -> str:
    """A number for LaTeX's math mode, with amsmath."""
    sign = "-" if value < 0 else ""
    if not isinstance(value, float):
        numerator, _, denominator = number(abs(Fraction(value))).partition("/")
        return sign + (rf"\tfrac{{{numerator}}}{{{denominator}}}" if denominator else numerator)
    if math.isinf(value):
        return sign + r"\infty"
    mantissa, _, exponent = f"{value:.{digits}g}".partition("e")
    return rf"{mantissa} \cdot 10^{{{int(exponent)}}}" if exponent else mantissa
