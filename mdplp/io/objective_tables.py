"""An objective as a table of plain values, which is how files state it."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import fields
from typing import Any

import numpy as np

from mdplp.errors import ModelError
from mdplp.io.rewriting import file_number, say_not_written
from mdplp.model.arena import Array
from mdplp.model.game import Game
from mdplp.model.names import listing, suggestion
from mdplp.model.numbers import parse
from mdplp.model.objectives import AMENDMENTS, PAYOFFS, VERTEX_SETS, Objective

KEYS = (*PAYOFFS, *AMENDMENTS)


def as_table(value: Any, where: str) -> dict[str, Any]:
    """The value, which must be a table."""
    if not isinstance(value, dict):
        raise ModelError(f"{where} must be a table of names and values, not {value!r:.60}")
    return value


def keywords(value: Any, known: tuple[str, ...], where: str) -> dict[str, Any]:
    """A table of the format's own keys, whose letter case does not matter."""
    table: dict[str, Any] = {}
    for key, entry in as_table(value, where).items():
        keyword = key.strip().casefold()
        if keyword not in known:
            hint = suggestion(key, known) or f"; it takes {listing(known)}"
            raise ModelError(f"{where} has the unknown key {key!r}{hint}")
        if keyword in table:
            raise ModelError(f"{where} has the key {keyword!r} twice")
        table[keyword] = entry
    return table


def objective_of(table: Any, vertices: Callable[[Any, str], list[Any]]) -> Objective:
    """The objective that a table states. `vertices(value, key)` reads a set of vertices."""
    stated = keywords(table, KEYS, "[objective]")
    kinds = [key for key in PAYOFFS if stated.get(key, False) is not False]
    if len(kinds) != 1:
        raise ModelError(
            "[objective] takes one of reach, total_reward, reward_to_reach, mean_payoff, parity "
            "or discount"
        )
    [kind] = kinds
    objective, main_field = PAYOFFS[kind]
    if main_field is None and stated[kind] is not True:
        raise ModelError(f"[objective] {kind} must be true, not {stated[kind]!r:.60}")
    takes = {field.name for field in fields(objective)}
    arguments: dict[str, Any] = {}
    for key, value in stated.items():
        field = main_field if key == kind else key
        if field is None or field in PAYOFFS.keys() - {main_field}:
            continue
        if field not in takes:
            raise ModelError(f"[objective] {key} does not go with {kind}")
        if field in VERTEX_SETS:
            value = vertices(value, key) or ([] if key == kind else ())
        arguments[field] = str(value) if field == "reward" else value
    return objective(**arguments)


def table_of(game: Game, vertices: Callable[[Array, str], Any]) -> dict[str, Any] | None:
    """The game's objective as a table. `vertices(mask, key)` writes a set of vertices."""
    objective = game.objective
    if objective is None:
        return None
    kind = next((key for key, (cls, _) in PAYOFFS.items() if type(objective) is cls), None)
    if kind is None:
        say_not_written(f"the objective {type(objective).__name__}")
        return None
    main_field = PAYOFFS[kind][1]
    table: dict[str, Any] = {kind: True}
    for field in fields(objective):
        key, value = (
            kind if field.name == main_field else field.name,
            getattr(objective, field.name),
        )
        if field.name in VERTEX_SETS:
            mask = _mask(game, value)
            if key == kind or mask.any():
                table[key] = vertices(mask, key)
        elif key == "discount":
            table[key] = file_number(parse(value))
        elif value != field.default:
            table[key] = value.item() if isinstance(value, np.generic) else value
    return table


def _mask(game: Game, selection: Any) -> Array:
    names = game.tables.names
    is_default = isinstance(selection, tuple) and not selection and names.find(()) is None
    return names.mask([] if is_default else selection)
