"""The gallery's models by name."""

from __future__ import annotations

import inspect
from collections.abc import Callable, Mapping
from types import MappingProxyType
from typing import Any

from mdplp.errors import ModelError, UnknownName
from mdplp.gallery import chance, classics, grids, parity, scalable, simultaneous, slow
from mdplp.model.game import Game
from mdplp.model.names import listing, suggestion

_BUILDERS: tuple[Callable[..., Game], ...] = (
    classics.ten_vertices,
    classics.student,
    classics.toymaker,
    classics.taxicab,
    classics.two_states,
    classics.inventory,
    classics.forest,
    classics.lossy_channel,
    chance.knuth_yao_die,
    chance.craps,
    chance.gambler,
    chance.pig,
    chance.piglet,
    grids.slippery_cliff,
    grids.grid_with_a_hole,
    grids.four_by_three,
    grids.gridworld_5x5,
    grids.gridworld_4x4,
    grids.slippery_grid,
    simultaneous.big_match,
    simultaneous.van_der_wal,
    simultaneous.irrational_game,
    simultaneous.soccer,
    scalable.random_mdp,
    scalable.random_game,
    scalable.warehouse,
    slow.haddad_monmege,
    slow.corridor,
    slow.guarded_corridor,
    parity.random_parity_game,
    parity.recursive_ladder,
    parity.jurdzinski,
    parity.two_counters,
)
MODELS: Mapping[str, Callable[..., Game]] = MappingProxyType(
    {build.__name__: build for build in _BUILDERS}
)


def builder(name: str) -> Callable[..., Game]:
    """The function that builds a model. A hyphen in the name stands for an underscore."""
    if (build := MODELS.get(name.replace("-", "_"))) is None:
        hint = suggestion(name, MODELS) or f"; it has {listing(MODELS, len(MODELS))}"
        raise UnknownName(f"the gallery has no model {name!r}{hint}")
    return build


def load(text: str) -> Game:
    """The model written as `NAME` or `NAME:parameter=value,parameter=value`.

    >>> load("gambler:goal=4,chance=2/5")
    <Game: MDP with 5 vertices, 7 choices and 14 branches>
    """
    name, _, settings = text.partition(":")
    build = builder(name)
    known = inspect.signature(build).parameters
    arguments: dict[str, Any] = {}
    for setting in filter(None, settings.split(",")):
        parameter, _, value = (part.strip() for part in setting.partition("="))
        if parameter not in known or not value:
            usage = f"parameter=value for {listing(known)}" if known else "no parameters"
            raise ModelError(f"{name} takes {usage}, but got {setting!r}")
        if parameter in arguments:
            raise ModelError(f"{parameter} is given twice")
        arguments[parameter] = int(value) if value.removeprefix("-").isdecimal() else value
    return build(**arguments)
