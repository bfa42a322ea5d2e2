"""`linear_program`: the primal and the dual program of an MDP, as a lecture writes them."""

from __future__ import annotations

import os
from collections.abc import Callable, Hashable, Iterable, Mapping
from functools import partial
from typing import Any

from mdplp.errors import ModelError
from mdplp.io.graphs import as_game
from mdplp.model.game import Game
from mdplp.model.mixtures import refuse_simultaneous
from mdplp.model.numbers import fraction
from mdplp.model.objectives import Objective
from mdplp.model.question import question_of, with_equations
from mdplp.model.rationals import rational
from mdplp.solvers.exact_programs import filled
from mdplp.solvers.formulation import Formulation
from mdplp.solvers.lp_backends import pulp_problem
from mdplp.storage import as_path, name_parts, write_file
from mdplp.views.lp_files import NamedProgram, identifiers
from mdplp.views.lp_layout import (
    NOTHING,
    RELATIONS,
    Block,
    Formulas,
    Line,
    Piece,
    Remark,
    Sheet,
    shortened,
    sum_of,
    words,
)
from mdplp.views.lp_solution import ProgramSolution
from mdplp.views.lp_symbols import BellmanEquations, Symbols, row_line

LATEX_DOCUMENT = (
    "\\documentclass{article}\n\\usepackage{amsmath}\n"
    "\\usepackage[margin=25mm]{geometry}\n\\begin{document}\n%s\n\\end{document}"
)


def linear_program(
    game: Game | Any,
    objective: Objective | None = None,
    *,
    weights: Mapping[Hashable, Any] | None = None,
) -> LinearProgram:
    """The primal program of an MDP or a chain. For a game, pass `game.fix(strategy)`.

    `weights` are the positive factors of the objective, which are the dual's supplies. A vertex
    that has none has 1.

    >>> import mdplp
    >>> game = mdplp.from_transitions([("s", "work", "s", 1, 2), ("s", "rest", "s", 1, 1)])
    >>> print(mdplp.linear_program(game, mdplp.Discounted("1/2")))
    Primal linear program, over values.
    <BLANKLINE>
      minimise    x(s)
    subject to
          x(s) >= 2 + 1/2 x(s)    [work]
          x(s) >= 1 + 1/2 x(s)    [rest]
    """
    game = as_game(game)
    refuse_simultaneous(game.tables, "a linear program")
    question = with_equations(question_of(game, objective), "linear program")
    names = question.game.tables.names
    factors = filled(len(names), 1)
    if not isinstance(weights, Mapping | None):
        raise ModelError("weights must map vertices to positive numbers")
    for vertex, weight in (weights or {}).items():
        if fraction(weight) <= 0:
            raise ModelError(f"vertex {vertex!r} needs a positive weight, not {weight}")
        factors[names.position(vertex)] = rational(fraction(weight))
    return LinearProgram(Symbols(Formulation(question, factors)), is_dual=False)


class LinearProgram(Sheet):
    """The primal program, over values, or its dual, over flows.

    >>> import mdplp
    >>> program = linear_program(mdplp.gallery.forest())
    >>> program.shape, program.dual().shape
    ((6, 3), (3, 6))
    """

    def __init__(self, symbols: Symbols, is_dual: bool) -> None:
        self._symbols, self.is_dual = symbols, is_dual
        primal = symbols.formulation.primal
        self._program = primal.dual() if is_dual else primal
        self._variable = symbols.flow if is_dual else symbols.value

    @property
    def equations(self) -> BellmanEquations:
        """The Bellman equations, which print and render as the program does."""
        return BellmanEquations(self._symbols)

    @property
    def shape(self) -> tuple[int, int]:
        """The numbers of constraints and of variables."""
        return len(self._program.constant), len(self._program.cost)

    @property
    def names(self) -> dict[str, str]:
        """For each variable as it is printed, its name in files and in PuLP."""
        variables = [self._variable(column) for column in range(self.shape[1])]
        return dict(zip(map(str, variables), identifiers(variables), strict=True))

    def dual(self) -> LinearProgram:
        """The program over flows; or, of that one, the primal."""
        return LinearProgram(self._symbols, not self.is_dual)

    def solve(self, exact: bool | None = None) -> ProgramSolution:
        """Values, flows, slacks and the policy: by default in fractions if it is small."""
        return ProgramSolution(
            self._symbols, (self if self.is_dual else self.dual())._program, exact
        )

    def to_pulp(self) -> Any:
        """A new `pulp.LpProblem`, whose variables are called as `names` says."""
        program, variables, constraints = self._named()
        return pulp_problem(program, identifiers(variables), identifiers(constraints))[0]

    def write(self, path: str | os.PathLike[str]) -> None:
        """Save as `.lp` or `.mps`, with all the digits of a double, or as a `.tex` document."""
        path = as_path(path)
        writers: dict[str, Callable[[], Iterable[str]]] = {
            ".lp": lambda: self._named().lp_lines(),
            ".mps": lambda: self._named().mps_lines(),
            ".tex": lambda: [LATEX_DOCUMENT % self.to_latex()],
        }
        if (lines := writers.get(name_parts(path)[1])) is None:
            raise ModelError(f"{path.name} must end in one of {', '.join(writers)}")
        write_file(path, "\n".join([*lines(), ""]).encode())

    def _named(self) -> NamedProgram:
        height, width = self.shape
        partner = self._symbols.value if self.is_dual else self._symbols.flow
        # A constraint is called after its variable in the other program.
        rows = [row._replace(letter=f"c{row.letter}") for row in map(partner, range(height))]
        return NamedProgram(self._program.rounded(), [*map(self._variable, range(width))], rows)

    def blocks(self, whole: bool) -> list[Block]:
        """The objective and the constraints."""
        program, symbols, height = self._program, self._symbols, self.shape[0]
        terms = ((cost, self._variable(column)) for column, cost in enumerate(program.cost))
        sense = words("maximise" if program.maximise else "minimise")
        head = [
            Line([sense], NOTHING, sum_of(terms, whole)),
            Line([words("subject to")], NOTHING, []),
        ]
        lines: Iterable[Line] = map(
            partial(row_line, program, self._variable, whole), range(height)
        )
        if self.is_dual:
            letters = "y, z" if symbols.formulation.is_mean else "y"
            title = "Dual linear program, over flows."
            tail = [Line([Piece(letters, letters)], RELATIONS[1], sum_of([], whole))]
        else:
            title, tail = "Primal linear program, over values.", []
            lines = (line._replace(note=symbols.note(row)) for row, line in enumerate(lines))
        body = shortened(lambda shown: Formulas([*head, *shown, *tail]), lines, height, whole)
        return [Remark(title), *body, *symbols.infinite(whole)]
