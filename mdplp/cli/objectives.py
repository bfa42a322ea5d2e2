"""The objective that command-line options ask for."""

from __future__ import annotations

from dataclasses import fields, replace
from typing import Any

from mdplp.cli.names import vertex_set
from mdplp.errors import ModelError
from mdplp.model.game import Game
from mdplp.model.objectives import AMENDMENTS, PAYOFFS, VERTEX_SETS, Objective, RewardToReach
from mdplp.model.question import only_player_minimises


def objective_of(game: Game, options: dict[str, Any]) -> Objective:
    """A payoff of another kind replaces the file's objective; all other options amend it."""
    named = [name for name in PAYOFFS if options[name] not in (None, False, (), [])]
    if len(named) > 1 or (not named and game.objective is None):
        problem = "too many payoffs" if named else "the file states no objective"
        raise ModelError(f"{problem}; give one of {_flags(PAYOFFS)}")
    stated: Any = game.objective
    kind: Any
    kind, argument = PAYOFFS[named[0]] if named else (type(stated), None)
    changes = {name: options[name] for name in AMENDMENTS if options[name] not in (None, (), [])}
    for name in changes.keys() - _fields(kind):
        fitting = [flag for flag, (other, _) in PAYOFFS.items() if name in _fields(other)]
        raise ModelError(f"--{name} goes with {_flags(fitting)}")
    if argument is not None:
        changes[argument] = options[named[0]]
    changes |= {name: vertex_set(game, changes[name]) for name in changes.keys() & VERTEX_SETS}
    if (
        changes.get("minimize") is False
        and only_player_minimises(game)
        and kind is not RewardToReach
    ):
        raise ModelError("this model's only player is 'min': leave out --maximize")
    if type(stated) is kind:
        return replace(stated, **changes)
    if kind is RewardToReach and "minimize" not in changes:
        raise ModelError("--reward-to-reach needs --minimize or --maximize")
    return kind(**changes)


def _fields(kind: Any) -> set[str]:
    return {field.name for field in fields(kind)}


def _flags(names: Any) -> str:
    return ", ".join("--" + name.replace("_", "-") for name in names)
