"""Names and numbers in LaTeX. Whatever characters a name has, it stays text."""

from __future__ import annotations

import math
from fractions import Fraction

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
