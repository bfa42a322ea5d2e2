"""Discounted games to simple stochastic games (Zwick and Paterson).

Scale the rewards into [0, 1]. A step with reward r then ends the play with probability
1 - discount, in a win with probability r and else in a loss. The chance of winning solves the
discounted game's equations, scaled, under any strategies.
"""

from __future__ import annotations

from typing import Any

from mdplp.model.arena import NATURE
from mdplp.model.game import Game
from mdplp.model.numbers import fraction
from mdplp.model.objectives import Discounted, Reach
from mdplp.model.rationals import Rational, rational
from mdplp.reductions.drafts import Distribution, Draft, choices_of
from mdplp.reductions.reduction import Reduction, asked, reduced, rescaled
from mdplp.solvers.routes import Answer


def discounted_to_simple_stochastic(
    game: Game | Any, objective: Discounted | None = None
) -> Reduction:
    """A stopping game in which "max" tries to reach "win". The game may have chance.

    Each move m at a vertex v leads to a new nature vertex "v>m".

    >>> import mdplp
    >>> old = mdplp.from_transitions([("s", "low", "s", 1, 1), ("s", "high", "s", 1, 5)])
    >>> game, objective, back = discounted_to_simple_stochastic(old, mdplp.Discounted(0.9))
    >>> game.vertices
    ('s', 'win', 'lose', 's>low', 's>high')
    >>> solution = back(mdplp.solve(game, objective, exact=True))
    >>> solution.values["s"], solution.strategy["s"]
    (Fraction(50, 1), 'high')
    """
    question = asked(game, objective, Discounted, "0.9")
    tables, discount, paid = (
        question.game.tables,
        rational(question.discount),
        question.reward.vertex,
    )
    stop, choices = 1 - discount, list(choices_of(question))
    # A terminal's one payment is worth as much as 1 - discount times it in every step.
    final = {
        vertex: stop * rational(fraction(paid.given(vertex)) if paid else 0)
        for vertex, own in enumerate(choices)
        if not own
    }
    rewards = [rational(0), *final.values(), *(reward for own in choices for reward, _ in own)]
    least = min(rewards)
    span = max(rewards) - least or rational(1)
    draft = Draft(question)
    win, lose = draft.add("win"), draft.add("lose")

    def ending(chance: Rational, reward: Rational) -> Distribution:
        winning = chance * (reward - least) / span
        return {win: winning, lose: chance - winning}

    for vertex, (own, owner) in enumerate(zip(choices, question.owner.tolist(), strict=True)):
        steps = [
            {to: discount * p for to, p in distribution.items()} | ending(stop, reward)
            for reward, distribution in own
        ]
        if not own:
            draft.draw(vertex, ending(rational(1), final[vertex]))
        elif owner == NATURE:
            draft.draw(vertex, steps[0])
        else:
            moves = [draft.add(f"{draft.names[vertex]}>{move}") for move in tables.moves(vertex)]
            draft.fork(vertex, owner, *map(draft.draw, moves, steps))
    size = len(choices)

    def back(answer: Answer) -> Answer:
        return rescaled(answer, answer.offsets[:size], span / stop, least / stop)

    return reduced(question, draft.tables(), Reach(draft.names[win]), back)
