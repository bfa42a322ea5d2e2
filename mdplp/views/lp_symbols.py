"""The user's names on a program's variables and rows, and the Bellman equations in those names."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator
from functools import partial
from itertools import chain, pairwise

import numpy as np

from mdplp.lazy import cached_property
from mdplp.model.arena import NATURE, NONE, run_starts
from mdplp.model.objectives import Discounted, Reach
from mdplp.solvers.exact_programs import ExactProgram
from mdplp.solvers.formulation import Formulation
from mdplp.views.lp_layout import (
    BREAK,
    NOTHING,
    RELATIONS,
    TERMS_SHOWN,
    Block,
    Formulas,
    Line,
    Piece,
    Remark,
    Sheet,
    Symbol,
    distinct_texts,
    numeral,
    shortened,
    sum_of,
)

STOP = "stay for ever"


class Symbols:
    """x for values and y for flows. The mean payoff has g and h, and z for transient flows."""

    def __init__(self, formulation: Formulation) -> None:
        self.formulation, self._tables = formulation, formulation.question.game.tables
        self._values, self._flows = ("gh", "zy") if formulation.is_mean else ("x", "y")
        self._last_moves: tuple[int, list[str]] = -1, []

    @cached_property
    def names(self) -> list[str]:
        """The vertices as text."""
        return distinct_texts(self._tables.names.vertices)

    def value(self, column: int) -> Symbol:
        """A variable of the primal."""
        block, at = divmod(column, len(self.formulation.vertices))
        return Symbol(self._values[block], (self.names[self.formulation.vertices[at]],))

    def flow(self, row: int) -> Symbol:
        """The dual's variable for a row of the primal."""
        block, at = divmod(row, len(self.formulation.rows.vertex))
        name, move = self.names[self.formulation.rows.vertex[at]], self._move(at)
        return Symbol(self._flows[block], (name,) if move is None else (name, move))

    def note(self, row: int) -> str:
        """What a row of the primal stands for."""
        question, rows = self.formulation.question, self.formulation.rows
        at = row % len(rows.vertex)
        vertex, move = rows.vertex[at], self._move(at)
        if move is not None:
            return f"[{move}]"
        for reason in "target", "avoid", "terminal":
            if getattr(question, reason)[vertex]:
                return f"({reason})"
        return "(zero set)" if rows.choice[at] == NONE else ""

    def _move(self, at: int) -> str | None:
        formulation, (owner, choice_start) = self.formulation, self._tables.arena[:2]
        vertex, choice = int(formulation.rows.vertex[at]), formulation.game_choice(at)
        if formulation.rows.choice[at] == NONE or formulation.question.terminal[vertex]:
            return None
        if choice is not None and owner[vertex] == NATURE:
            return None
        texts = self._move_texts(vertex)
        if choice is None:
            return STOP + "'" * (STOP in texts)
        return texts[choice - int(choice_start[vertex])]

    def _move_texts(self, vertex: int) -> list[str]:
        """A vertex's rows come one after another, and would each name all its moves again."""
        if (last := self._last_moves)[0] != vertex:
            last = self._last_moves = vertex, distinct_texts(self._tables.moves(vertex))
        return last[1]

    def infinite(self, whole: bool) -> list[Block]:
        """The vertices that have no variable."""
        if (infinite := self.formulation.infinite) is None:
            return []
        vertices = np.flatnonzero(infinite.proof.members[: len(self.names)])
        value = [numeral(infinite.sign * math.inf)]
        symbols = (Symbol("x", (self.names[vertex],)) for vertex in vertices)
        lines = (Line(sum_of([(1, symbol)], whole), RELATIONS[0], value) for symbol in symbols)
        remark = Remark("Infinite values, left out with the moves that risk them:")
        return [remark, *shortened(Formulas, lines, len(vertices), whole)]


def row_line(program: ExactProgram, symbol: Callable[[int], Symbol], whole: bool, row: int) -> Line:
    """A row of a program, with its variables by name."""
    left = ((factor, symbol(column)) for column, factor in program.left.of_row(row))
    right = ((factor, symbol(column)) for column, factor in program.right.of_row(row))
    return Line(
        sum_of(left, whole),
        RELATIONS[program.relation[row]],
        sum_of(chain([(program.constant[row], None)], right), whole),
    )


class BellmanEquations(Sheet):
    """An equation for each vertex, of which the primal's rows are the parts.

    >>> import mdplp
    >>> game = mdplp.from_transitions([("s", "work", "s", 1, 2)])
    >>> print(mdplp.linear_program(game, mdplp.Discounted("1/2")).equations)
    Bellman equations; the value is their only solution.
    <BLANKLINE>
    x(s) = 2 + 1/2 x(s)    [work]
    """

    def __init__(self, symbols: Symbols) -> None:
        self._symbols, self._formulation = symbols, symbols.formulation

    def blocks(self, whole: bool) -> list[Block]:
        """The equations, and which of their solutions is the value."""
        formulation = self._formulation
        lines = self._lines(whole)
        count = len(formulation.primal.cost)
        return [
            Remark(f"Bellman equations; {self._meaning()}."),
            *shortened(Formulas, lines, count, whole),
            *self._symbols.infinite(whole),
        ]

    def _meaning(self) -> str:
        formulation = self._formulation
        if formulation.is_mean:
            return "g is the gain, and h a bias"
        if isinstance(formulation.question.objective, Discounted):
            return "the value is their only solution"
        if isinstance(formulation.question.objective, Reach) or not formulation.primal.maximise:
            return "the value is their least solution"
        return "the value is their greatest solution"

    def _lines(self, whole: bool) -> Iterator[Line]:
        primal, symbols = self._formulation.primal, self._symbols
        best = "min" if primal.maximise else "max"
        opening, closing = Piece(best + "{ ", rf"\{best}\bigl\{{"), Piece(" }", r"\bigr\}")
        line_of, vertex = (
            partial(row_line, primal, symbols.value, whole),
            self._formulation.rows.vertex,
        )
        for offset in range(0, len(primal.constant), len(vertex)):
            for first, last in pairwise((run_starts(vertex) + offset).tolist()):
                line = line_of(first)._replace(middle=RELATIONS[0])
                if last - first == 1:
                    yield line._replace(note=symbols.note(first))
                    continue
                options = [list(line_of(row).right) for row in range(first, last)]
                for option in options[:-1]:
                    option[-1:] = option[-1].between(NOTHING, Piece(",", r",\;")), BREAK
                pieces = list(chain(*options))
                if not whole and len(pieces) > 4 * TERMS_SHOWN:
                    pieces = [*pieces[: 4 * TERMS_SHOWN], Piece("...", r"\cdots")]
                pieces[0] = pieces[0].between(opening, NOTHING)
                pieces[-1] = pieces[-1].between(NOTHING, closing)
                yield line._replace(right=pieces)
