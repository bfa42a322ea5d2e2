"""Programs as LP and free MPS files.

HiGHS writes 15 digits and PuLP 12, so the lines are made here, with all the digits of a double.
"""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from mdplp.solvers.linear_programs import Program
from mdplp.views.lp_layout import Symbol

# CBC takes names of up to 100 characters.
NAME_LENGTH = 64
LINE_LENGTH = 100
NOT_IN_NAMES = re.compile("[^A-Za-z0-9]+")


def identifiers(symbols: Iterable[Symbol]) -> list[str]:
    """Names that every LP reader takes. Those that would collide end in __2, __3 and so on."""
    uses: Counter[str] = Counter()
    names = []
    for letter, parts in symbols:
        name = NOT_IN_NAMES.sub("_", "_".join([letter, *parts]))[:NAME_LENGTH]
        uses[name] += 1
        names.append(name if uses[name] == 1 else f"{name}__{uses[name]}")
    return names


class NamedProgram(NamedTuple):
    """A program with the symbols of its variables and constraints."""

    program: Program
    variables: Sequence[Symbol]
    constraints: Sequence[Symbol]

    def lp_lines(self) -> Iterator[str]:
        """CPLEX's LP format."""
        program, columns = self.program, identifiers(self.variables)
        yield from self._legend("\\", columns)
        yield "Maximize" if program.maximise else "Minimize"
        yield from _formula("objective", columns, program.cost.tolist(), "")
        yield "Subject To"
        matrix = program.matrix.tocsr()
        for row, (name, kind, bound) in enumerate(self._rows()):
            entries = slice(*matrix.indptr[row : row + 2])
            names = [columns[column] for column in matrix.indices[entries]] or columns[:1]
            relation = {"E": "=", "G": ">=", "L": "<="}[kind]
            factors = matrix.data[entries].tolist() or [0.0]
            yield from _formula(name, names, factors, f"{relation} {bound!r}")
        if program.least < 0:
            yield "Bounds"
            yield from (f" {name} free" for name in columns)
        yield "End"

    def mps_lines(self) -> Iterator[str]:
        """The MPS format, with fields apart by spaces."""
        program, columns, rows = self.program, identifiers(self.variables), self._rows()
        yield from self._legend("*", columns)
        yield "NAME bellman FREE"
        if program.maximise:
            yield from ["* CBC ignores OBJSENSE: run it with -max.", "OBJSENSE", "    MAX"]
        yield from ["ROWS", " N objective", *(f" {kind} {name}" for name, kind, _ in rows)]
        yield "COLUMNS"
        matrix = program.matrix.tocsc()
        for column, name in enumerate(columns):
            yield f" {name} objective {program.cost.item(column)!r}"
            for entry in range(*matrix.indptr[column : column + 2]):
                yield f" {name} {rows[matrix.indices[entry]][0]} {matrix.data.item(entry)!r}"
        yield from ["RHS", *(f" rhs {name} {bound!r}" for name, _, bound in rows)]
        if program.least < 0:
            yield from ["BOUNDS", *(f" FR bound {name}" for name in columns)]
        yield "ENDATA"

    def _rows(self) -> list[tuple[str, str, float]]:
        lower, upper = self.program.row_lower, self.program.row_upper
        kinds = np.select([lower == upper, upper == np.inf], ["E", "G"], "L").tolist()
        bounds = np.where(upper == np.inf, lower, upper).tolist()
        return list(zip(identifiers(self.constraints), kinds, bounds, strict=True))

    def _legend(self, comment: str, columns: Sequence[str]) -> Iterator[str]:
        for name, symbol in zip(columns, self.variables, strict=True):
            if name != "_".join([symbol.letter, *symbol.names]):
                yield f"{comment} {name} is {str(symbol)!a:.160}"


def _formula(label: str, names: Sequence[str], factors: Sequence[float], end: str) -> list[str]:
    terms = [
        f"{'-' if factor < 0 else '+'} {abs(factor)!r} {name}"
        for name, factor in zip(names, factors, strict=True)
    ]
    lines = [f" {label}:"]
    for term in filter(None, [*terms, end]):
        if len(lines[-1]) + 1 + len(term) > LINE_LENGTH:
            lines.append("  ")
        lines[-1] += f" {term}"
    return lines
