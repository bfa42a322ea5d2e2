"""`verify`: check a certificate against a model and an objective."""

from __future__ import annotations

import os
from typing import Any

from mdplp.certificate.checker import check
from mdplp.certificate.document import Certificate
from mdplp.errors import InvalidCertificate
from mdplp.io.graphs import as_game
from mdplp.model.game import Game
from mdplp.model.objectives import Objective
from mdplp.model.question import question_of
from mdplp.parity_solutions import is_solution_file, read_solution
from mdplp.storage import as_path


def verify(
    game: Game | Any, objective: Objective | None, certificate: Certificate | str | os.PathLike[str]
) -> None:
    """Check a certificate, or the file of one, in exact arithmetic and without solving anything.

    Raises `InvalidCertificate`, which names the vertex and the condition, unless the certificate's
    strategies secure its bounds. An objective of None is the one that the game's file states. For
    a parity game, the file may also be a solution in PGSolver's format.

    >>> import mdplp
    >>> game = mdplp.gallery.forest()
    >>> certificate = mdplp.solve(game).certificate
    >>> verify(game, None, certificate)
    >>> verify(game, mdplp.Discounted(0.5), certificate)  # doctest: +ELLIPSIS
    Traceback (most recent call last):
    mdplp.errors.InvalidCertificate: the lower bound fails at vertex 0, action 'wait': ...
    """
    if isinstance(certificate, str | os.PathLike):
        if is_solution_file(as_path(certificate)):
            read_solution(game, certificate, objective)
            return
        certificate = Certificate.load(certificate)
    if not isinstance(certificate, Certificate):
        raise InvalidCertificate(
            f"expected solution.certificate, or the path of a saved one, not "
            f"{type(certificate).__name__}: call verify(game, objective, solution.certificate)"
        )
    check(question_of(as_game(game), objective, simultaneous=True), certificate)
