"""PRISM's explicit files: `.tra`, and beside it `.lab`, `.srew`, `.trew` and `.sta`."""

from __future__ import annotations

import json
import re
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from mdplp.errors import ModelError
from mdplp.io.numbered import foreign_game, named_by_variables, own_game
from mdplp.io.options import Options
from mdplp.io.players import sides
from mdplp.io.tra_companions import endings_beside, labels_in, opened, valuations_in, with_part
from mdplp.io.tra_concurrent import in_matrices
from mdplp.io.tra_text import ROW, Text
from mdplp.model.arena import Arena, Array, lengths, run_starts, stable_order, starts
from mdplp.model.game import Game
from mdplp.model.names import Names
from mdplp.model.objectives import DEFAULT_REWARD
from mdplp.model.tables import BY_POSITION, Actions, Reward, Tables
from mdplp.storage import UNBACKED_LIMIT

NOTE = "# mdplp "
REFUSED = {
    r"\b(ctmc|ctmdp|ma)\b": "continuous-time models are",
    r"\b(pomdp|popta)\b": "partially observable models are",
    r"\bi(dtmc|mdp|pomdp|smg)\b": "interval models are",
}


def read_tra(path: Path, options: Options) -> Game:
    """Read a Markov chain, an MDP or a game, with the files that lie beside it."""
    text = Text(path)
    note = _note(text)
    _check_kind(text)
    is_concurrent = _is_concurrent(text)
    tables = _transitions(text, note, options, is_concurrent)
    states = len(tables.names)
    # A file of ours lists its companions, so that those of an older model are not mixed in.
    endings = note["files"] if note else endings_beside(path)
    labels: dict[str, Array] = {}
    rewards: dict[str, Reward] = {}
    structures: dict[str, str] = {}
    for ending in endings:
        with opened(path, ending) as beside:
            number, kind = ending.split(".")
            if kind == "lab":
                labels = labels_in(beside, states)
            elif kind == "sta":
                tables = replace(tables, names=Names(range(states), valuations_in(beside, states)))
            else:
                stated = re.search(r'Reward structure:? "(.+)"', beside.comments)
                name = stated[1] if stated else structures.get(number, DEFAULT_REWARD + number)
                structures[number] = name
                rewards[name] = with_part(rewards.get(name, Reward()), kind, beside, tables.arena)
    rewards = {name: reward.trimmed() for name, reward in rewards.items()}
    tables = replace(tables, labels=labels, rewards=rewards)
    initial = labels.get("init", np.zeros(states, bool))
    if is_concurrent:
        tables = in_matrices(tables, text.counts(4)[1], options.maximizers)
    elif note:
        return own_game(tables, initial, note, options)
    return foreign_game(replace(tables, names=named_by_variables(tables.names)), initial, options)


def _note(text: Text) -> Any:
    line = next((line for line in text.comments.split("\n") if line.startswith(NOTE + "{")), None)
    try:
        note = line and json.loads(line.removeprefix(NOTE))
        if note and not (
            all(re.fullmatch(r"\d*\.(lab|sta|srew|trew)", ending) for ending in note["files"])
            and note["players"] in ([], ["max"], ["min"], ["max", "min"])
        ):
            raise ValueError("its files or players")
    except (ValueError, KeyError, TypeError, RecursionError) as error:
        raise ModelError(f"the comment that mdplp wrote is damaged: {error}") from None
    return note


def _check_kind(text: Text) -> None:
    stated = re.search(r"(?i)#\s*Transitions\s*\((\w+)\)", text.comments)
    for pattern, kind in REFUSED.items():
        if re.match(pattern, (stated[1] if stated else text.header).casefold()):
            raise ModelError(f"{kind} not supported")
    if text.header.casefold() in ("dtmc", "mdp"):
        raise ModelError("this is Storm's dialect of .tra, not PRISM's; have Storm export .umb")
    if ":" not in text.header and len(text.header.split()) == 4:
        raise ModelError("partially observable models are not supported")


def _is_concurrent(text: Text) -> bool:
    """Its rows have no owner, and end in a joint action."""
    first = ROW.search(text.data, text.body_start)
    has_joint_actions = first is not None and re.match(rb"[^:#]*\[", first[0])
    if ":" in text.header and has_joint_actions:
        return True
    if re.search(r"(?i)#\s*Transitions\s*\(csg\)", text.comments):
        raise ModelError(
            "a concurrent game has a header such as 4:2 36 36, and rows such as 0 0 1 0.5 [a,b]"
        )
    return False


def _transitions(text: Text, note: Any, options: Options, is_concurrent: bool) -> Tables:
    counts = text.counts(4) if ":" in text.header else text.counts(2, 3)
    states, players = counts[0], counts[1] if len(counts) == 4 else len(counts) - 2
    if max(states, players) > max(UNBACKED_LIMIT, len(text.data)) or players > UNBACKED_LIMIT:
        raise ModelError(f"the header claims {text.header!r}, which the file cannot hold")
    if is_concurrent:  # until its choices are sorted into matrices, it is read as an MDP
        counts, players, note = [states, *counts[2:]], 1, None
        options = options._replace(maximizers=None)
    indices = ["state", *["player", "choice"][4 - len(counts) :], "successor"]
    columns, weight, actions = text.rows(indices, "probability", counts[-1], has_action=True)
    source, successor = columns[0], columns[-1]
    choice = columns[-2] if len(counts) > 2 else np.zeros_like(source)
    text.check_below(source, states, "state")
    text.check_below(successor, states, "state")
    text.check_below(choice, len(source), "choice")
    keys = source * (choice.max(initial=0) + 1) + choice
    order = stable_order(keys)
    branch_start = run_starts(keys[order])
    first = branch_start[:-1] if isinstance(order, slice) else order[branch_start[:-1]]
    sources = source[first]
    choice_start = starts(np.bincount(sources, minlength=states))
    if (skips := choice[first] != np.arange(len(first)) - choice_start[sources]).any():
        line = text.line(int(first[skips.argmax()]))
        raise ModelError(f"{line}: a state's choices must be numbered from 0 without a gap")
    if len(counts) > 2 and len(first) != counts[-2]:
        raise ModelError(f"the header claims {counts[-2]:,} choices, but there are {len(first):,}")
    player = np.zeros(states, np.intp)
    if len(counts) == 4:
        text.check_below(columns[1], players, "player")
        player[sources] = columns[1][first]
        if (differs := player[source] != columns[1]).any():
            raise ModelError(f"{text.line(int(differs.argmax()))}: the state has two players")
    names = note["players"] if note else [str(number) for number in range(players)]
    if len(names) != players:
        raise ModelError(f"the header has {players} players, but mdplp's comment has {names}")
    codes = actions.codes[first].astype(np.int32)
    if is_concurrent:
        differs = actions.codes[order] != np.repeat(codes, lengths(branch_start))
        if (wrong := differs | (actions.codes[order] < 0)).any():
            line = text.line(int(np.arange(len(keys))[order][wrong.argmax()]))
            raise ModelError(f"{line}: all rows of a choice need one joint action, such as [a,b]")
    return Tables(
        Names(range(states)),
        Arena(
            sides(names, options.maximizers)[player] if names else player,
            choice_start,
            branch_start,
            successor[order],
        ),
        weight[order],
        Actions(np.where(codes < 0, BY_POSITION, codes), actions.values)
        if actions.values
        else None,
    )
