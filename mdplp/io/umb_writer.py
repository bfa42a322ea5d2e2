"""Writes the unified Markov binary format, so that Storm and PRISM read the same model."""

from __future__ import annotations

import json
import math
import re
from collections.abc import Iterable
from fractions import Fraction
from importlib.metadata import version
from pathlib import Path
from typing import Any

import numpy as np

from mdplp.errors import ModelError
from mdplp.io.numbered import Numbered, numbered
from mdplp.io.rewriting import file_number, summing_to_one, without_repeats
from mdplp.io.umb import ENTITIES
from mdplp.io.umb_archive import INDEX_LIMIT, POSITIONS, packed
from mdplp.io.umb_valuations import valuations_to
from mdplp.io.umb_values import rationals_to, strings_to
from mdplp.model.arena import Array
from mdplp.model.game import Game
from mdplp.model.numbers import Numbers, double, fraction


def write_umb(game: Game, path: Path) -> dict[Path, bytes]:
    """The archive. Numbers are doubles unless the model has fractions that no double equals."""
    # Storm refuses two rewards on the way to one successor.
    by_branch = any(reward.branch for reward in game.tables.rewards.values())
    tables = summing_to_one(without_repeats(game.tables) if by_branch else game.tables)
    if as_fractions := _has_fractions([tables.weight]):
        tables = summing_to_one(tables, as_fractions=True)
    model = numbered(game, tables, is_legal=bool)
    tables, files = model.tables, dict[str, bytes]()
    for name, array in zip(POSITIONS, tables.arena[1:], strict=True):
        files[name] = array.astype("<u8").tobytes()
    if model.initial.any():
        files["state-is-initial.bin"] = _bits(model.initial)
    kind, [files["branch-to-probability.bin"]] = _encoded([tables.weight], as_fractions)
    system = {
        "time": "discrete",
        "#players": len(model.players),
        "#states": len(tables.names),
        "#initial-states": int(model.initial.sum()),
        "#choices": len(tables.arena.branch_start) - 1,
        "#choice-actions": _add_actions(model, files),
        "#branches": len(tables.weight),
        "#branch-actions": 0,
        "#observations": 0,
        "branch-probability-type": kind,
    }
    if model.players:
        system["player-names"] = model.players
    if len(model.players) > 1:
        files["state-to-player.bin"] = model.player.astype("<u4").tobytes()
    index = {
        "format-version": 1,
        "format-revision": 0,
        "file-data": {"tool": "mdplp", "tool-version": version("mdplp"), "parameters": model.note},
        "transition-system": system,
    }
    groups = {"aps": _add_labels(model, files), "rewards": _add_rewards(model, files)}
    if annotations := {group: entries for group, entries in groups.items() if entries}:
        index["annotations"] = annotations
    if columns := tables.names.valuations:
        description, valuation_files = valuations_to(columns)
        index["valuations"] = {"states": description}
        files |= valuation_files
    text = json.dumps(index).encode()
    if len(text) > INDEX_LIMIT:
        raise ModelError(f"the names in the index would pass {INDEX_LIMIT >> 20} MiB")
    return {path: packed({"index.json": text} | files)}


def _bits(mask: Array) -> bytes:
    return np.packbits(np.pad(mask, (0, -len(mask) % 64)), bitorder="little").tobytes()


def _has_fractions(parts: Iterable[Numbers]) -> bool:
    return any(
        not isinstance(number, float) and not double(number) == fraction(double(number)) == number
        for part in parts
        if part.codes is not None
        for number in part.distinct()[1]
    )


def _encoded(parts: list[Numbers], as_fractions: bool) -> tuple[dict[str, Any], list[bytes]]:
    """The type that these arrays share, and the bytes of each."""
    if as_fractions:
        columns = [part.distinct() for part in parts]
        numbers = [number for _, table in columns for number in table]
        if all(math.isfinite(double(number)) for number in numbers):
            rows = rationals_to([fraction(number) for number in numbers])
            firsts = np.cumsum([0, *(len(table) for _, table in columns)])
            contents = [rows[firsts[at] + codes].tobytes() for at, (codes, _) in enumerate(columns)]
            return {"type": "rational", "size": 8 * rows.shape[1]}, contents
        if any(isinstance(n, Fraction) and isinstance(file_number(n), str) for n in numbers):
            raise ModelError("UMB cannot hold infinite rewards and long fractions in one structure")
    return {"type": "double", "size": 64}, [part.floats.astype("<f8").tobytes() for part in parts]


def _identifiers(aliases: Iterable[str]) -> list[str]:
    """Folder names: the alias itself where it is of the letters that the format allows."""
    return [
        alias if re.fullmatch(r"[a-z_][a-z0-9_-]{0,40}", alias) else str(at)
        for at, alias in enumerate(aliases)
    ]


def _add_actions(model: Numbered, files: dict[str, bytes]) -> int:
    actions = model.tables.actions
    if actions is None or not (actions.codes >= 0).any():
        return 0
    files["actions/choices/values.bin"] = np.maximum(actions.codes + 1, 0).astype("<u4").tobytes()
    files |= strings_to("actions/choices", ["", *map(str, actions.names)])
    return len(actions.names) + 1


def _add_labels(model: Numbered, files: dict[str, bytes]) -> dict[str, Any]:
    labels, entries = model.tables.labels, {}
    for key, (alias, mask) in zip(_identifiers(labels), labels.items(), strict=True):
        entries[key] = {
            "alias": alias,
            "applies-to": ["states"],
            "type": {"type": "bool", "size": 1},
        }
        files[f"annotations/aps/{key}/states/values.bin"] = _bits(mask)
    return entries


def _add_rewards(model: Numbered, files: dict[str, bytes]) -> dict[str, Any]:
    rewards, entries = model.tables.rewards, {}
    for key, (alias, reward) in zip(_identifiers(rewards), rewards.items(), strict=True):
        levels = [level for level, part in zip(ENTITIES, reward, strict=True) if part is not None]
        kind, contents = _encoded(reward.parts(), _has_fractions(reward.parts()))
        entries[key] = {"alias": alias, "applies-to": levels, "type": kind}
        for level, content in zip(levels, contents, strict=True):
            files[f"annotations/rewards/{key}/{level}/values.bin"] = content
    return entries
