"""A game in the form that model checkers exchange, and the way back.

Their states are numbers, every state belongs to a player and has a choice, and names of actions,
labels and rewards are restricted. The rest of a game rides along in labels, a reward structure and
a note, which other programs may ignore without any change of value.
"""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterable, Mapping
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from mdplp.errors import ModelError
from mdplp.io.objective_tables import objective_of, table_of
from mdplp.io.options import Options
from mdplp.io.rewriting import converted, json_name, looped, name_from_json, paying_terminals
from mdplp.model.arena import MAX, MIN, NATURE, NONE, Array, lengths, reduce_rows
from mdplp.model.game import Game
from mdplp.model.graph_form import PLAYER_NAMES
from mdplp.model.names import Names
from mdplp.model.numbers import Numbers
from mdplp.model.tables import BY_POSITION, BY_SUCCESSOR, Actions, Reward, Tables
from mdplp.model.validation import checked_arena

NOTE_VERSION = 1
OWN = "mdplp_"


class Numbered(NamedTuple):
    """`player` is each state's index in `players`."""

    tables: Tables
    initial: Array
    players: list[str]
    player: Array
    note: dict[str, Any]


def numbered(game: Game, tables: Tables, is_legal: Callable[[str], object]) -> Numbered:
    """The numbered form of these tables of a game. `is_legal` tells the names that may stay."""
    owner, choice_start = tables.arena[:2]
    terminal, count = lengths(choice_start) == 0, len(tables.names)
    players = [player for player in (MAX, MIN) if (owner[~terminal] == player).any()]
    label_tokens, reward_tokens = (_tokens(g, is_legal) for g in (tables.labels, tables.rewards))
    action_tokens = _tokens(tables.actions.names if tables.actions else (), is_legal)
    labels = dict(zip(label_tokens, tables.labels.values(), strict=True))
    rewards = dict(zip(reward_tokens, tables.rewards.values(), strict=True))
    marks = {"terminal": terminal, "nature": (owner == NATURE) & ~terminal & bool(players)}
    actions = None
    if tables.actions is not None:
        codes = np.where(
            np.repeat(owner == NATURE, lengths(choice_start)), BY_POSITION, tables.actions.codes
        )
        marks["by_successor"] = reduce_rows(np.maximum, codes == BY_SUCCESSOR, choice_start)
        actions = Actions(codes, action_tokens)

    def mark(mask: Array, key: str) -> str:
        marks[key] = mask
        return key

    note: dict[str, Any] = {
        "version": NOTE_VERSION,
        "vertices": count,
        "players": [PLAYER_NAMES[player] for player in players],
        "labels": dict(zip(label_tokens, converted(tables.labels, json_name), strict=True)),
        "rewards": dict(zip(reward_tokens, converted(tables.rewards, json_name), strict=True)),
        "actions": {
            token: json_name(name)
            for token, name in zip(
                action_tokens, tables.actions.names if tables.actions else (), strict=True
            )
            if token != name
        },
        "objective": table_of(game, mark),
        "has_start": game.start is not None,
    }
    labels |= {OWN + key: mask for key, mask in marks.items() if mask.any()}
    note["marks"] = [key for key, mask in marks.items() if mask.any()]
    initial = tables.labels.get("init", np.zeros(count, bool))
    initial = initial if game.start is None else tables.names.mask([game.start])
    names = None if game.vertices == range(count) else converted(game.vertices, json_name)
    if names is not None and game.valuations and _by_variables(game.valuations) == list(names):
        names, note["named_by_variables"] = None, True
    sink = bool(paying_terminals(tables).any())

    def padded(array: Array) -> Array:
        return np.append(array, array[-1:] if array.dtype != bool else False) if sink else array

    tables = looped(replace(tables, actions=actions, rewards=rewards), sink)
    rewards = dict(tables.rewards)
    if tables.priority is not None:
        shifted = np.where(tables.priority == NONE, 0.0, tables.priority + 1.0)
        rewards[OWN + "priority"] = Reward(Numbers(padded(shifted)))
    tables = replace(
        tables,
        names=Names(range(count + sink), {key: padded(v) for key, v in game.valuations.items()}),
        rewards=rewards,
        labels={token: padded(mask) for token, mask in labels.items()},
    )
    player = (tables.arena.owner == MIN) & (len(players) == 2)
    return Numbered(tables, padded(initial), note["players"], player, note | {"names": names})


def _tokens(names: Iterable[Hashable], is_legal: Callable[[str], object]) -> list[str]:
    """Each name itself where it is legal, else a stand-in."""
    return [
        name
        if isinstance(name, str) and is_legal(name) and not name.startswith(OWN)
        else f"{OWN}{at}"
        for at, name in enumerate(names)
    ]


def _by_variables(valuations: Mapping[str, Array]) -> list[Hashable]:
    columns = [values.tolist() for values in valuations.values()]
    return columns[0] if len(columns) == 1 else list(zip(*columns, strict=True))


def named_by_variables(names: Names) -> Names:
    """Vertices named by the tuple of their variables, or by the only one, if those differ."""
    vertices = _by_variables(names.valuations) if names.valuations else []
    return Names(vertices, names.valuations) if len(set(vertices)) == len(names) else names


def foreign_game(tables: Tables, initial: Array, options: Options) -> Game:
    """The game of a file that another program wrote."""
    start = tables.names.vertices[int(initial.argmax())] if initial.sum() == 1 else None
    labels = {"init": initial, **tables.labels}
    return Game(replace(tables, labels=labels), start=start, normalize=options.normalize)


def own_game(tables: Tables, initial: Array, note: Any, options: Options) -> Game:
    """The game that `numbered` was given."""
    # Nothing may index the arrays before they are checked.
    tables = replace(tables, arena=checked_arena(tables))
    try:
        if note["version"] != NOTE_VERSION:
            raise ModelError("a later release of mdplp wrote this file; upgrade to read it")
        return _restored(tables, initial, note, options)
    except ModelError:
        raise
    except (LookupError, TypeError, ValueError, AttributeError, RecursionError) as error:
        raise ModelError(f"the model does not fit mdplp's note in it: {error!r}") from None


def _restored(tables: Tables, initial: Array, note: Any, options: Options) -> Game:
    count, names, states = note["vertices"], note["names"], len(tables.names)
    if count not in (states, states - 1) or (names is not None and len(names) != count):
        raise ValueError("the number of vertices")
    marks = {key: tables.labels[OWN + key] for key in note["marks"]}
    none = np.zeros(states, bool)
    terminal = marks.get("terminal", none) | (np.arange(states) >= count)
    choices = lengths(tables.arena.choice_start)
    if tables.actions is not None or "by_successor" in marks:
        codes, tokens = tables.actions or (np.full(choices.sum(), BY_POSITION, np.int32), ())
        if "by_successor" in marks:
            sure = np.repeat(marks["by_successor"], choices) & (
                lengths(tables.arena.branch_start) == 1
            )
            codes = np.where(sure & (codes < 0), BY_SUCCESSOR, codes)
        moves = [name_from_json(note["actions"].get(token, token)) for token in tokens]
        tables = replace(tables, actions=Actions(codes, moves))
    if terminal.any():
        tables = tables.keeping(np.repeat(~terminal, choices), np.ones(len(tables.weight), bool))
    owner = np.where(terminal | marks.get("nature", none), NATURE, tables.arena.owner)
    valuations = {key: values[:count] for key, values in tables.names.valuations.items()}
    vertices = Names(range(count) if names is None else map(name_from_json, names), valuations)
    vertices = named_by_variables(vertices) if note.get("named_by_variables") else vertices
    vertices.check_distinct()
    rewards = {
        name: Reward(vertex and vertex[:count], choice, branch)
        for name, (vertex, choice, branch) in tables.rewards.items()
    }
    priority = None
    if shifted := rewards.get(OWN + "priority", Reward()).vertex:
        if not ((shifted.floats >= 0) & (shifted.floats <= NONE)).all():
            raise ValueError("the priorities")
        priority = np.where(shifted.floats == 0, NONE, shifted.floats - 1).astype(np.int64)
    tables = replace(
        tables,
        names=vertices,
        arena=tables.arena._replace(
            owner=owner[:count], choice_start=tables.arena.choice_start[: count + 1]
        ),
        rewards={name_from_json(name): rewards[token] for token, name in note["rewards"].items()},
        labels={
            name_from_json(name): tables.labels[token][:count]
            for token, name in note["labels"].items()
        },
        priority=priority,
    )

    def listed(mask: Array) -> list[Hashable]:
        return [vertices.vertices[vertex] for vertex in np.flatnonzero(mask).tolist()]

    stated = note["objective"]
    return Game(
        tables,
        start=listed(initial)[0] if note["has_start"] else None,
        objective=None
        if stated is None
        else objective_of(stated, lambda key, _: listed(marks.get(key, none))),
        normalize=options.normalize,
    )
