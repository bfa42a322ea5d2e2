"""The solutions of parity games as PGSolver's files."""

from __future__ import annotations

import os
import re
import time
from typing import Any

import numpy as np

from mdplp.certificate.parity import check_region
from mdplp.errors import ModelError
from mdplp.io.graphs import as_game
from mdplp.model.game import Game
from mdplp.model.objectives import Objective, Parity
from mdplp.model.parity import EVEN, ODD
from mdplp.model.question import question_of
from mdplp.solution import Solution
from mdplp.solvers.methods import Stats
from mdplp.solvers.parity.route import answer_of
from mdplp.storage import as_path, naming, unpacked, write_files

SOLUTION_START = re.compile(
    rb"(?i)(?:\xef\xbb\xbf)?(?:\s|#[^\n]*\n)*+(?:paritysol|[0-9]+\s+[01]\b)"
)


def read_solution(
    game: Game | Any, path: str | os.PathLike[str], objective: Objective | None = None
) -> Solution:
    """Read a parity game's solution in PGSolver's format, such as another solver wrote.

    It is checked: a wrong winner or a losing move raises `InvalidCertificate`.

    >>> import tempfile, mdplp
    >>> game = mdplp.gallery.two_counters(3)
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     write_solution(mdplp.solve(game), f"{folder}/game.sol")
    ...     len(read_solution(game, f"{folder}/game.sol").winning_regions.even)
    21
    """
    from mdplp.io.pgsolver_solutions import read_winners

    game = as_game(game)
    if objective is None:
        objective = game.objective if isinstance(game.objective, Parity) else Parity()
    check_is_parity(objective)
    question = question_of(game, objective)
    with naming(as_path(path)):
        winner, offsets = read_winners(question, as_path(path))
    started = time.perf_counter()
    for player in EVEN, ODD:
        check_region(question, player, winner == player, offsets)
    stats = Stats("file", 0, 0.0, time.perf_counter() - started)
    return Solution(question, answer_of(winner == EVEN, offsets, stats))


def write_solution(solution: Solution, path: str | os.PathLike[str]) -> None:
    """Write the winners and the winning moves of a parity game in PGSolver's format.

    A name that ends in `.gz` or `.xz` compresses it. A failed write leaves the old file.

    >>> import tempfile, mdplp
    >>> from pathlib import Path
    >>> game = mdplp.gallery.recursive_ladder(1)
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     write_solution(mdplp.solve(game), f"{folder}/game.sol")
    ...     Path(folder, "game.sol").read_text().split()[0]
    'paritysol'
    """
    from mdplp.io.pgsolver_solutions import winners_text

    if not isinstance(solution, Solution):
        raise ModelError(f"expected what mdplp.solve returns, not {type(solution).__name__}")
    check_is_parity(solution.objective)
    if not hasattr(solution.strategy, "offsets"):
        raise ModelError("a given strategy need not be optimal: write what mdplp.solve returns")
    question = question_of(solution.game, solution.objective)
    winner = (~np.asarray(solution.winning_regions.even)).view(np.uint8)
    with naming(as_path(path)):
        write_files({as_path(path): winners_text(question, winner, solution.strategy.offsets)})


def is_solution_file(path: str | os.PathLike[str]) -> bool:
    """Whether a file starts as a solution in PGSolver's format does."""
    with naming(as_path(path)), unpacked(as_path(path)) as stream:
        return SOLUTION_START.match(stream.read(2**12)) is not None


def check_is_parity(objective: Objective) -> None:
    """Refuse every other objective."""
    if not isinstance(objective, Parity):
        raise ModelError(
            f"a solution file goes with the Parity objective, not {type(objective).__name__}"
        )
