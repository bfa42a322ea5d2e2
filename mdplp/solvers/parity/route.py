"""Takes a parity question to its solver, and brings the winners back as an `Answer`."""

from __future__ import annotations

import numpy as np

from mdplp.certificate.document import Certificate, Claim
from mdplp.certificate.parity import check_region
from mdplp.errors import NotApplicable
from mdplp.kernels import kernel
from mdplp.model.arena import INDEX, MAX, MIN, Array
from mdplp.model.parity import EVEN, ODD, choice_targets
from mdplp.model.question import Question
from mdplp.model.rationals import rational
from mdplp.solvers.methods import Options, Stats
from mdplp.solvers.parity.board import WON, new_board
from mdplp.solvers.parity.portfolio import solve_board
from mdplp.solvers.proof import Side
from mdplp.solvers.routes import Answer
from mdplp.solvers.watch import Unfinished, Watch


class ParityRoute:
    """One solve. Until it ends, `best_bounds` has the vertices whose winner is known."""

    def __init__(self, question: Question, options: Options, watch: Watch) -> None:
        if options.method != "auto":
            raise NotApplicable(
                f"{options.method!r} does not solve a parity game, which has no Bellman equation; "
                "use 'auto', or turn it into another game with mdplp.reductions"
            )
        self._question, self._options, self._watch = question, options, watch
        self._state = np.zeros(len(question.owner), np.uint8)

    def solve(self) -> Answer:
        """Both regions and both strategies; raises `Unfinished` if the watch stops it."""
        tables, watch = self._question.game.tables, self._watch
        assert tables.priority is not None
        owner = (self._question.owner == MIN).view(np.uint8)
        edges = tables.arena.choice_start, choice_targets(tables.arena)
        board = new_board(owner, tables.priority.astype(INDEX), *edges)
        try:
            rounds = solve_board(board, watch)
        except Unfinished:
            # Not before: while an algorithm runs, a vertex may be won in a subgame only.
            self._state = board.state
            raise
        offsets = np.empty(len(owner), INDEX)
        _find_offsets(*edges, board.move, offsets)
        if rounds > 1:
            # The check takes about as long as the first round, and much less than a race.
            for player in EVEN, ODD:
                check_region(self._question, player, board.state == WON + player, offsets)
        stats = Stats("auto", rounds, 0.0, watch.seconds)
        return answer_of(board.state == WON + EVEN, offsets, stats, self._options.exact)

    def best_bounds(self) -> tuple[Array, Array]:
        """The lower and upper bounds that are proved so far."""
        return (self._state == WON + EVEN).astype(float), (self._state != WON + ODD).astype(float)


def answer_of(even_wins: Array, offsets: Array, stats: Stats, exact: bool = False) -> Answer:
    """The answer in which Even wins these vertices, and Odd all others."""
    if exact:
        values = np.array([rational(0), rational(1)], object)[even_wins.view(np.uint8)]
    else:
        values = even_wins.astype(float)
    return Answer(Side(values), values, Side(values), offsets, stats)


def parity_certificate(question: Question, answer: Answer) -> Certificate:
    """The regions and the moves, which need no further evidence."""
    values = (answer.values != 0).astype(float)
    lower, upper = (
        [Claim(values.tolist(), (answer.offsets * (question.owner == player)).tolist())]
        for player in (MAX, MIN)
    )
    return Certificate(list(map(str, question.game.vertices)), lower, upper)


@kernel
def _find_offsets(edge_start: Array, successor: Array, move: Array, offsets: Array) -> None:
    for vertex in range(len(move)):
        edge = edge_start[vertex]
        while successor[edge] != move[vertex]:
            edge += INDEX(1)
        offsets[vertex] = edge - edge_start[vertex]
