"""Writes PRISM's explicit files. What they have no place for goes into a comment."""

from __future__ import annotations

import json
import re
from collections.abc import Iterable
from pathlib import Path

import numpy as np

from mdplp.errors import ModelError
from mdplp.io.numbered import Numbered, numbered
from mdplp.io.rewriting import (
    numerals,
    paid_on_branches,
    say_not_written,
    summing_to_one,
    without_repeats,
)
from mdplp.io.tra import NOTE
from mdplp.io.tra_companions import companion
from mdplp.model.arena import Array, rows_of
from mdplp.model.game import Game
from mdplp.storage import name_parts

IDENTIFIER = re.compile(r"[A-Za-z_][A-Za-z0-9_]*")
KINDS = ("DTMC", "MDP", "SMG")


def write_tra(game: Game, path: Path) -> dict[Path, bytes]:
    """The `.tra` file and its companions, which are compressed as it is."""
    # The label "init" is where the format keeps the start.
    stated = game.tables.labels.get("init")
    clashes = (
        stated is not None and game.start is not None and set(game.labels["init"]) != {game.start}
    )
    model = numbered(
        game,
        summing_to_one(without_repeats(game.tables)),
        lambda name: IDENTIFIER.fullmatch(name) and not (clashes and name == "init"),
    )
    texts = {".lab": _labels(model)} | _valuations(model) | _rewards(model)
    if others := [
        ending
        for ending in texts
        if companion(path, ending.split(".")[0] + ".tra") and ending[0] != "."
    ]:
        raise ModelError(f"its file ending in {others[0]} would belong to another .tra; rename it")
    note = model.note | {"files": list(texts)}
    stem, _, compression = name_parts(path)
    files = {path.with_name(stem + ending + compression): text for ending, text in texts.items()}
    files[path] = _transitions(model, NOTE + json.dumps(note))
    return {name: text.encode() for name, text in files.items()}


def _text(head: list[str], rows: Iterable[str]) -> str:
    return "\n".join([*head, *rows, ""])


def _rows(*columns: Array) -> Iterable[str]:
    return map(" ".join, zip(*map(_texts, columns), strict=True))


def _texts(column: Array) -> list[str]:
    """The numbers of states and choices repeat, so each is spelt once."""
    if (
        column.dtype.kind in "iu"
        and len(column)
        and 0 <= column.min() <= column.max() < len(column)
    ):
        return np.array([*map(str, range(int(column.max()) + 1))], object)[column].tolist()
    return list(map(str, column.tolist()))


def _places(model: Numbered) -> list[Array]:
    """Each branch's state, choice and successor. A Markov chain has no choices."""
    _, choice_start, branch_start, successor = model.tables.arena
    choices = rows_of(branch_start)
    source = rows_of(choice_start)[choices]
    return (
        [source, choices - choice_start[source], successor]
        if model.players
        else [source, successor]
    )


def _header(model: Numbered, rows: int, players: str = "") -> str:
    choices = f" {len(model.tables.arena.branch_start) - 1}" if model.players else ""
    return f"{len(model.tables.names)}{players}{choices} {rows}"


def _transitions(model: Numbered, note: str) -> str:
    tables, is_game = model.tables, len(model.players) == 2
    source, *others = _places(model)
    if is_game:
        source = np.array(
            [f"{state}:{player:d}" for state, player in enumerate(model.player.tolist())], object
        )[source]
    last = numerals(tables.weight)
    if tables.actions is not None:
        actions = np.array(["", *(f" {name}" for name in tables.actions.names)], object)
        last += actions[np.maximum(tables.actions.codes + 1, 0)[rows_of(tables.arena.branch_start)]]
    kind, header = KINDS[len(model.players)], _header(model, len(source), ":2" * is_game)
    return _text([f"# Transitions ({kind})", note, header], _rows(source, *others, last))


def _labels(model: Numbered) -> str:
    labels = {
        "init": model.initial,
        "deadlock": np.zeros_like(model.initial),
        **model.tables.labels,
    }
    rows = np.full(len(model.initial), "", object)
    for number, mask in enumerate(labels.values()):
        rows[mask] += f" {number}"
    header = " ".join(f'{number}="{name}"' for number, name in enumerate(labels))
    return _text(["# Labels", header], (f"{state}:{row}" for state, row in enumerate(rows) if row))


def _valuations(model: Numbered) -> dict[str, str]:
    columns = dict(model.tables.names.valuations)
    if not columns:
        return {}
    if not all(
        IDENTIFIER.fullmatch(name) and v.dtype.kind in "bif" and np.isfinite(v).all()
        for name, v in columns.items()
    ):
        say_not_written("state variables that are not plain numbers or flags")
        return {}
    rows = (
        f"{state}:({row.replace(' ', ',').lower()})"
        for state, row in enumerate(_rows(*columns.values()))
    )
    return {".sta": _text(["# States", f"({','.join(columns)})"], rows)}


def _rewards(model: Numbered) -> dict[str, str]:
    tables, texts = model.tables, {}
    for number, (name, reward) in enumerate(tables.rewards.items(), 1):
        stem, title = str(number) * (len(tables.rewards) > 1), f'# Reward structure "{name}"'
        if reward.vertex is not None:
            paying = np.flatnonzero(reward.vertex.floats)
            head = [title, "# State rewards", f"{len(tables.names)} {len(paying)}"]
            texts[f"{stem}.srew"] = _text(head, _rows(paying, numerals(reward.vertex[paying])))
        if reward.choice is not None or reward.branch is not None:
            paid = paid_on_branches(tables, reward._replace(vertex=None))
            paying = np.flatnonzero(paid.floats)
            places = (column[paying] for column in _places(model))
            head = [title, "# Transition rewards", _header(model, len(paying))]
            texts[f"{stem}.trew"] = _text(head, _rows(*places, numerals(paid[paying])))
    return texts
