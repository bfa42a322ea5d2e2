"""Plain text for terminals."""

from __future__ import annotations

import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from fractions import Fraction

from mdplp.model.rationals import rational


def plain(name: object) -> str:
    """A name with its control characters spelled out, so that it cannot steer a terminal."""
    if (text := str(name)).isprintable():
        return text
    return "".join(char if char.isprintable() else repr(char)[1:-1] for char in text)


def table(header: Sequence[str], rows: Sequence[Sequence[str]]) -> list[str]:
    """The lines of a table. Nothing is wrapped or cut, so that a pipe gets whole numbers."""
    widths = [max(map(len, column)) for column in zip(header, *rows, strict=True)]
    lines = [header, ["-" * width for width in widths], *rows]
    return ["  ".join(map(str.ljust, line, widths)).rstrip() for line in lines]


def number(value: float | Fraction) -> str:
    """Twelve digits of a double, or all of a fraction, however many Python would refuse."""
    return f"{value:.12g}" if isinstance(value, float) else str(rational(value))


@contextmanager
def status_line() -> Iterator[Callable[[str], None]]:
    """A function that shows a line on standard error in place of the last, until the end."""
    width = 0

    def show(status: str) -> None:
        nonlocal width
        line = f"mdplp: {status}"
        print(f"\r{line:<{width}}", end="", file=sys.stderr, flush=True)
        width = len(line)

    try:
        yield show
    finally:
        if width:
            print(f"\r{'':<{width}}\r", end="", file=sys.stderr, flush=True)


def progress_is_visible() -> bool:
    """Whether standard error is a terminal or a notebook."""
    return "ipykernel" in sys.modules or (sys.stderr is not None and sys.stderr.isatty())
