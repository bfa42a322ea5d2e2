"""`evaluate`: what a given strategy is worth."""

from __future__ import annotations

from collections.abc import Hashable, Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from mdplp.certificate.document import Certificate
from mdplp.errors import ModelError
from mdplp.io.graphs import as_game
from mdplp.mappings import Strategy
from mdplp.model.arena import MAX, MIN, Array, lengths
from mdplp.model.fixing import fixed, is_plan, weights_of
from mdplp.model.game import Game
from mdplp.model.moves import moves_by_vertex
from mdplp.model.names import listing
from mdplp.model.objectives import Objective, Parity
from mdplp.model.parity import chance_choice
from mdplp.model.question import Question, question_of
from mdplp.solution import Solution
from mdplp.solvers.methods import Options
from mdplp.solvers.payoffs import equations_of
from mdplp.solving import solve_question
from mdplp.views.mixed_evaluation import evaluate_mixtures


def evaluate(
    game: Game | Any,
    objective: Objective | None,
    strategy: Any,
    *,
    exact: bool = False,
    tolerance: float = 1e-6,
    time_limit: float | None = None,
) -> Solution:
    """The values of a strategy, with proved bounds.

    The strategy maps vertices to a move or to `{move: probability}`; with a horizon it may be a
    list of such mappings, one a step. Give all of a player's choices, or none: a player who is left
    out replies as well as possible. The solution's `q_values` cover all the game's moves.
    With simultaneous moves it maps them to pairs, with None for the player who is left out.

    >>> import mdplp
    >>> game = mdplp.from_state_action_pairs([[1], [1]], [0, 4], [0, 0], start=0)
    >>> evaluate(game, mdplp.Discounted(0.5), {0: {0: 0.75, 1: 0.25}}, exact=True).value
    Fraction(2, 1)
    """
    question = question_of(as_game(game), objective, simultaneous=True)
    options = Options(exact=bool(exact), tolerance=tolerance)
    if is_plan(strategy) and len(strategy) != question.horizon:
        raise ModelError(f"a strategy for {len(strategy)} steps needs horizon={len(strategy)}")
    if question.game.is_simultaneous:
        return evaluate_mixtures(question, strategy, options, time_limit)
    if not is_plan(strategy):
        induced, given = _induced(question, strategy)
        return _Evaluation(question, solve_question(induced, options, time_limit), given)
    questions, given = zip(*(_induced(question, step) for step in strategy), strict=True)
    by_step = list(map(equations_of, questions))
    return _Evaluation(
        question, solve_question(question, options, time_limit, None, by_step), given
    )


def _induced(question: Question, strategy: Any) -> tuple[Question, Any]:
    """The question in which the strategy's vertices have one choice, and those with their moves."""
    game, tables = question.game, question.game.tables
    covered, chances = weights_of(tables, strategy)
    deciding = (lengths(tables.arena.choice_start) > 1) & ~question.target & ~question.avoid
    for player in MAX, MIN:
        own = tables.arena.owner == player
        if (covered & own).any() and (missing := deciding & own & ~covered).any():
            names = listing(game.vertices[vertex] for vertex in np.flatnonzero(missing)[:20])
            raise ModelError(
                f"the strategy has no move for {names}; give all of a player's choices, or none"
            )
    induced = game.with_tables(fixed(tables, covered, chances))
    if isinstance(question.objective, Parity) and chance_choice(induced.tables.arena) is not None:
        raise ModelError("a parity game has no chance, so the strategy must pick one move a vertex")
    return question_of(induced, question.objective), (covered, strategy)


class _Followed(Mapping[Hashable, Any]):
    """The given moves where there are any, and elsewhere the reply."""

    def __init__(self, reply: Strategy, covered: Array, given: Any) -> None:
        self._reply, self._covered, self._given = reply, covered, given

    def __getitem__(self, name: Hashable) -> Any:
        vertex = self._reply.tables.names.position(name)
        if not self._covered[vertex]:
            return self._reply[name]
        return self._given[name if isinstance(self._given, Mapping) else vertex]

    def __iter__(self) -> Iterator[Hashable]:
        return iter(self._reply)

    def __len__(self) -> int:
        return len(self._reply)

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Array:
        return np.asarray(moves_by_vertex(self._reply.tables, self), dtype)

    def __repr__(self) -> str:
        return Strategy.__repr__(self)  # type: ignore[arg-type]


class _Evaluation(Solution):
    """The induced game's solution, told in the moves of the whole game."""

    def __init__(self, question: Question, induced: Solution, given: Any) -> None:
        super().__init__(question, induced._answer)
        self._induced = induced
        if isinstance(self.strategy, Sequence):
            steps = given if induced.game is question.game else [given] * len(self.strategy)
            pairs = zip(self.strategy, steps, strict=True)
            self.strategy = [_Followed(reply, *step) for reply, step in pairs]
        else:
            self.strategy = _Followed(self.strategy, *given)

    @property
    def certificate(self) -> Certificate:
        """It is checked against `game.fix(strategy)`."""
        if self._induced.game is self.game:
            raise ModelError("a strategy that changes from step to step has no certificate")
        return self._induced.certificate
