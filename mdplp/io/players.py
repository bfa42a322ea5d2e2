"""The ways in which users name a player."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from typing import Any

import numpy as np

from mdplp.errors import ModelError
from mdplp.model.arena import MAX, MIN, NATURE, Array

UNSTATED = 3
CODES = {NATURE: NATURE, MAX: MAX, MIN: MIN, None: UNSTATED}
CODES_BY_NAME = {"nature": NATURE, "max": MAX, "min": MIN, "0": NATURE, "1": MAX, "2": MIN}


def player_codes(players: Sequence[Any] | Array, where: Callable[[int], str]) -> Array:
    """Each player as NATURE, MAX or MIN, or UNSTATED for None."""
    if isinstance(players, np.ndarray):
        if players.dtype.kind in "iu" and ((players >= NATURE) & (players <= MIN)).all():
            return players.astype(np.uint8)
        players = players.tolist()
    codes = [_code(player) for player in players]
    if None in codes:
        index = codes.index(None)
        raise ModelError(
            f"{where(index)}: the player is {players[index]!r}, but must be 0 or 'nature', "
            "1 or 'max', or 2 or 'min'"
        )
    return np.array(codes, np.uint8)


def _code(player: Any) -> int | None:
    if isinstance(player, str):
        return CODES_BY_NAME.get(player.strip().casefold())
    # True equals 1 and False 0, so a flag for "maximises" would hand Min's vertices to nature.
    if isinstance(player, bool | np.bool_) or not isinstance(player, Hashable):
        return None
    return CODES.get(player)  # type: ignore[call-overload]


def owners(player: Any, vertices: Sequence[Hashable], has_choice: Array) -> Array:
    """A builder's `player=` as an array: one player, or a mapping, sequence or function.

    It may be silent only on vertices that have nothing to decide.
    """
    if player is None or np.isscalar(player):
        code = MAX if player is None else player_codes([player], lambda _: "player=")[0]
        return np.full(len(vertices), code, np.uint8)
    if isinstance(player, Mapping):
        player = [player.get(vertex) for vertex in vertices]
    elif callable(player):
        player = [player(vertex) for vertex in vertices]
    elif not isinstance(player, list):
        player = np.asarray(player)
    if np.shape(player) != (len(vertices),):
        raise ModelError(f"player needs one entry for each of the {len(vertices)} states")
    codes = player_codes(player, lambda vertex: f"vertex {vertices[vertex]!r}")
    return completed(codes, vertices, has_choice)


def completed(codes: Array, vertices: Sequence[Hashable], has_choice: Array) -> Array:
    """Give to nature the vertices that have no player and nothing to decide."""
    if (missing := (codes == UNSTATED) & has_choice).any():
        raise ModelError(f"vertex {vertices[missing.argmax()]!r} has several actions but no player")
    return np.where(codes == UNSTATED, NATURE, codes).astype(np.uint8)


def sides(names: list[str], maximizers: Iterable[int | str] | None) -> Array:
    """MAX or MIN for each of a file's players."""
    players = ", ".join(f"{number} ({name})" for number, name in enumerate(names[:50]))
    if maximizers is None:
        if set(names) <= {"max", "min"}:
            return np.array([MAX if name == "max" else MIN for name in names], np.uint8)
        if len(names) == 1:
            return np.array([MAX], np.uint8)
        raise ModelError(
            f"the file has the players {players}. Say who of them maximise, such as "
            "maximizers=[0] in Python or --maximizers 0 on the command line"
        )
    sides = np.full(len(names), MIN, np.uint8)
    for player in [maximizers] if isinstance(maximizers, int | str) else maximizers:
        number = names.index(player) if player in names else player
        if number not in range(len(names)):
            raise ModelError(f"there is no player {player!r}; the players are {players}")
        sides[int(number)] = MAX
    return sides
