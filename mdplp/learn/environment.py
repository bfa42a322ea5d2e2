"""`to_gymnasium`, which imports Gymnasium only when it is called."""

from __future__ import annotations

from typing import Any

from mdplp.io.extras import require
from mdplp.io.graphs import as_game
from mdplp.model.game import Game
from mdplp.model.numbers import check_counts
from mdplp.model.objectives import Objective
from mdplp.model.question import question_of


def to_gymnasium(
    game: Game | Any, objective: Objective | None = None, *, episode_steps: int = 1000
) -> Any:
    """An MDP as a Gymnasium environment with discrete spaces, for other libraries' agents.

    Its rewards are the objective's, negated where that is minimised; `Reach` pays 1 at the target.
    A play is `truncated` after `episode_steps`. `env.strategy(policy)` turns an agent's actions
    into a strategy that `evaluate` grades.

    >>> import mdplp
    >>> env = to_gymnasium(mdplp.gallery.toymaker())
    >>> env.moves(0)
    {0: 'wait', 1: 'advertise'}
    >>> round(mdplp.evaluate(env.game, env.objective, env.strategy([0, 0])).value, 2)
    15.49
    """
    require("gymnasium", "making an environment")
    from mdplp.learn.wrapper import GameEnv

    check_counts(episode_steps=episode_steps)
    return GameEnv(question_of(as_game(game), objective), episode_steps)
