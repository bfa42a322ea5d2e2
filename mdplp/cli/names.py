"""The vertices and moves that words on the command line stand for."""

from __future__ import annotations

import re
from collections.abc import Hashable, Iterable, Sequence

import numpy as np

from mdplp.errors import ModelError
from mdplp.model.arena import Array
from mdplp.model.game import Game
from mdplp.model.names import listing, suggestion

NUMBERS = re.compile(r"\(?-?[0-9]{1,18}(, ?-?[0-9]{1,18})*\)?")


def _readings(word: str) -> list[Hashable]:
    """The word itself, and the number or the tuple, such as 3,0, that it spells."""
    if not NUMBERS.fullmatch(word):
        return [word]
    numbers = tuple(map(int, word.strip("()").split(",")))
    return [word, numbers if len(numbers) > 1 else numbers[0]]


def _printed_as(word: str, names: Sequence[Hashable]) -> int | None:
    texts = [] if isinstance(names, range) else list(map(str, names))
    return texts.index(word) if word in texts else None


def _find(game: Game, word: str) -> int | None:
    found = (at for at in map(game.tables.names.find, _readings(word)) if at is not None)
    position = next(found, None)
    if position is None and word not in game.labels:
        return _printed_as(word, game.vertices)
    return position


def _unknown(game: Game, word: str, labels: Iterable[str] | None = None) -> ModelError:
    parts = word.replace(",", " ").split()
    if len(parts) > 1 and all(_find(game, p) is not None or p in game.labels for p in parts[:9]):
        hint = "; for several, repeat the option with one name each time"
    else:
        hint = suggestion(word, labels or ()) or suggestion(word, game.vertices)
    known = f"labels are {listing(labels)}" if labels else f"vertices are {listing(game.vertices)}"
    kind = "vertex" if labels is None else "vertex or label"
    return ModelError(f"there is no {kind} {word!r}{hint or f'; the {known}'}")


def vertex_named(game: Game, word: str) -> Hashable:
    """The vertex that a word spells, or that prints as it."""
    if (position := _find(game, word)) is None:
        raise _unknown(game, word)
    return game.vertices[position]


def vertex_set(game: Game, words: list[str]) -> Array:
    """The vertices that these words name, as vertices or else as labels."""
    mask = np.zeros(len(game.vertices), bool)
    for word in words:
        if (position := _find(game, word)) is not None:
            mask[position] = True
        elif word in game.labels:
            mask |= np.asarray(game.labels[word])
        else:
            raise _unknown(game, word, game.labels)
    return mask


def move_named(moves: Sequence[Hashable], word: str) -> Hashable:
    """The move that a word spells, or that prints as it; else the word, for its user to refuse."""
    position = next((moves.index(name) for name in _readings(word) if name in moves), None)
    position = _printed_as(word, moves) if position is None else position
    return word if position is None else moves[position]


def setting(game: Game, text: str, usage: str) -> tuple[Hashable, str]:
    """The two sides of VERTEX=WORD, either of which may have an equals sign of its own."""
    cuts = [at for at, char in enumerate(text) if char == "="]
    if not cuts:
        raise ModelError(f"{usage}, not {text!r}")
    cut = next((at for at in cuts if _find(game, text[:at]) is not None), cuts[0])
    return vertex_named(game, text[:cut]), text[cut + 1 :]
