"""The solution of a game with simultaneous moves."""

from __future__ import annotations

from collections.abc import Hashable
from typing import Any

from mdplp import kernels
from mdplp.certificate.document import Certificate, Claim, encoded
from mdplp.lazy import cached_property
from mdplp.mappings import MixedStrategy
from mdplp.model.arena import MAX, MIN, Array
from mdplp.model.game import Game
from mdplp.model.mixtures import layout_of, refuse_simultaneous
from mdplp.model.question import Question
from mdplp.solution import Solution
from mdplp.solvers.certify import certificate_of
from mdplp.solvers.routes import Answer
from mdplp.solvers.simultaneous.horizon import stages
from mdplp.solvers.simultaneous.proof import Guarantee
from mdplp.solvers.simultaneous.shapley import Shapley
from mdplp.solvers.watch import Watch
from mdplp.text import plain

MOVES_SHOWN = 8


class MixedSolution(Solution):
    """`strategy[vertex]` is a pair of probability vectors, in the order of `game.moves(vertex)`."""

    def __init__(
        self, question: Question, answer: Answer, guarantees: tuple[Guarantee, ...]
    ) -> None:
        super().__init__(question, answer)
        self._guarantees, tables = guarantees, self.game.tables
        if answer.plan is None:
            self.strategy = MixedStrategy(tables, answer.offsets, layout_of(tables))

    @cached_property
    def certificate(self) -> Certificate:
        """The bounds and mixtures in a form that `mdplp.verify` checks; it has `.save(path)`."""
        shapley, plan = Shapley(self._question, Watch()), self._answer.plan
        size, layout = len(self.game.vertices), shapley.layout.tolist()

        def mixtures(player: int, chances: Array) -> list[list[float | str]]:
            weights, parts = chances.tolist(), range(shapley.side[player], 2 * size, 2)
            return [weights[layout[part] : layout[part + 1]] for part in parts]

        claims: dict[int, list[Claim]] = {MAX: [], MIN: []}
        for player, guarantee in zip(claims, self._guarantees, strict=False):
            both = certificate_of(guarantee.question, guarantee.answer)
            [claim] = claims[player] = both.lower if player == MAX else both.upper
            claim.moves, claim.mixtures = [], mixtures(player, guarantee.chances)
        if plan is not None:
            with kernels.workload(len(self.game.probability)):
                for stage in stages(shapley, len(plan.offsets), plan.is_exact):
                    for player, bound in zip(claims, stage[:2], strict=True):
                        values = [encoded(number) for number in bound[:size].tolist()]
                        claims[player].append(
                            Claim(values, mixtures=mixtures(player, stage.chances))
                        )
        names = [str(name) for name in self.game.vertices]
        return Certificate(names, claims[MAX][::-1], claims[MIN][::-1])

    def annotate(self, graph: Any) -> Any:
        """Refused: no graph stands for simultaneous moves."""
        refuse_simultaneous(self.game.tables, "a game graph")

    def preserving_moves(self, vertex: Hashable) -> Any:
        """Refused: it is mixtures that keep a value, and not single moves."""
        refuse_simultaneous(self.game.tables, "a list of preserving moves")

    def _move_text(self, vertex: Hashable, move: Any) -> str:
        return mixture_text(self.game, vertex, move)


def mixture_text(game: Game, vertex: Hashable, pair: Any) -> str:
    """Both players' moves with their chances, such as "top: 0.75, bottom: 0.25 | left"."""
    texts = []
    for moves, chances in zip(game.moves(vertex), pair, strict=True):
        played = [
            plain(move) + ("" if chance == 1 else f": {float(chance):.6g}")
            for move, chance in zip(moves, chances, strict=True)
            if chance
        ]
        texts.append(", ".join(played[:MOVES_SHOWN] + ["..."] * (len(played) > MOVES_SHOWN)))
    return " | ".join(texts)
