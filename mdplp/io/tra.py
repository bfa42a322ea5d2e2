"""PRISM's explicit files: `.tra`, and beside it `.lab`, `.srew`, `.trew` and `.sta`."""

from __future__ import annotations

import json
import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from itertools import count as count_from
from pathlib import Path
from typing import Any

import numpy as np

from mdplp.errors import ModelError
from mdplp.io.numbered import foreign_game, named_by_variables, own_game
from mdplp.io.players import sides
from mdplp.io.storage import COMPRESSIONS, UNBACKED_LIMIT, Options, name_parts
from mdplp.io.tra_concurrent import in_matrices
from mdplp.io.tra_text import ROW, Text, table
from mdplp.model.arena import Arena, Array, lengths, rows_of, run_starts, stable_order, starts
from mdplp.model.game import Game
from mdplp.model.names import Names
from mdplp.model.numbers import Numbers
from mdplp.model.objectives import DEFAULT_REWARD
from mdplp.model.tables import BY_POSITION, Actions, Reward, Tables

NOTE = "# mdplp "
LABEL_BYTES_LIMIT = 2**32
REFUSED = {
    r"\b(ctmc|ctmdp|ma)\b": "continuous-time models are",
    r"\b(pomdp|popta)\b": "partially observable models are",
    r"\bi(dtmc|mdp|pomdp|smg)\b": "interval models are",
}


def companion(path: Path, ending: str) -> Path | None:
    """The file beside a `.tra` whose name has this ending after the stem, compressed or not."""
    stem, _, compression = name_parts(path)
    endings = [ending + packing for packing in (compression, "", *COMPRESSIONS)]
    candidates = (path.with_name(stem + case) for e in endings for case in (e, e.upper()))
    return next((candidate for candidate in candidates if candidate.is_file()), None)


def read_tra(path: Path, options: Options) -> Game:
    """Read a Markov chain, an MDP or a game, with the files that lie beside it."""
    text = Text(path)
    note = _note(text)
    _check_kind(text)
    is_concurrent = _is_concurrent(text)
    tables = _transitions(text, note, options, is_concurrent)
    states = len(tables.names)
    # A file of ours lists its companions, so that those of an older model are not mixed in.
    endings = note["files"] if note else _endings(path)
    labels: dict[str, Array] = {}
    rewards: dict[str, Reward] = {}
    structures: dict[str, str] = {}
    for ending in endings:
        with _opened(path, ending) as beside:
            number, kind = ending.split(".")
            if kind == "lab":
                labels = _labels(beside, states)
            elif kind == "sta":
                tables = replace(tables, names=Names(range(states), _valuations(beside, states)))
            else:
                stated = re.search(r'Reward structure:? "(.+)"', beside.comments)
                name = stated[1] if stated else structures.get(number, DEFAULT_REWARD + number)
                structures[number] = name
                rewards[name] = _with_part(rewards.get(name, Reward()), kind, beside, tables.arena)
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


def _endings(path: Path) -> list[str]:
    """With several reward structures PRISM numbers their files from 1."""
    endings = [ending for ending in (".lab", ".sta", ".srew", ".trew") if companion(path, ending)]
    for number in count_from(1):
        found = [e for e in (f"{number}.srew", f"{number}.trew") if companion(path, e)]
        if not found or companion(path, f"{number}.tra"):
            break
        endings += found
    return endings


@contextmanager
def _opened(path: Path, ending: str) -> Iterator[Text]:
    beside = companion(path, ending)
    if beside is None:
        raise ModelError(f"{name_parts(path)[0]}{ending} belongs to this model, but is missing")
    try:
        yield Text(beside)
    except (ModelError, UnicodeDecodeError) as error:
        raise ModelError(f"{beside.name}: {error}") from None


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


def _labels(text: Text, states: int) -> dict[str, Array]:
    declaration = r'([0-9]{1,9})\s*=\s*"([^"]*)"\s*'
    if not re.fullmatch(f"(?:{declaration})+", text.header):
        raise ModelError(f'line {text.header_line}: expected labels such as 0="init" 1="goal"')
    declared = {int(number): name for number, name in re.findall(declaration, text.header)}
    if len(declared) * states > LABEL_BYTES_LIMIT:
        raise ModelError(f"labels times states may be at most {LABEL_BYTES_LIMIT:,}")
    body = re.sub(rb"#[^\n]*", b"", text.body())
    if not re.fullmatch(
        rb"\s*+(?:\d{1,18}+[ \t]*+:(?:[ \t]*+\d{1,18}+(?!\d))*+(?:[ \t\r]*+\n\s*+|\s*+\Z))*+", body
    ):
        raise text.malformed(r"\d{1,18}\s*:(?:\s*\d{1,18}\b)*", "state: label label ...")
    # In one stream of numbers, -1 follows each state.
    words = np.fromstring(body.replace(b":", b" -1 ").strip(), np.int64, sep=" ")
    colons = np.flatnonzero(words == -1)
    text.check_below(words[colons - 1], states, "state")
    counts = np.diff(np.append(colons, len(words) + 1)) - 2
    rows, ids = np.repeat(np.arange(len(colons)), counts), np.delete(words, [colons, colons - 1])
    if (unknown := ~np.isin(ids, list(declared))).any():
        at = unknown.argmax()
        raise ModelError(f"{text.line(int(rows[at]))}: the label {ids[at]} is not declared")
    labelled = words[colons - 1][rows]
    labels = {name: np.zeros(states, bool) for name in declared.values()}
    for number, name in declared.items():
        labels[name][labelled[ids == number]] = True
    return labels


def _valuations(text: Text, states: int) -> dict[str, Array]:
    variables = [name.strip() for name in text.header.strip("()").split(",")]
    if not re.fullmatch(r"\(.*\)", text.header) or len(set(variables)) < len(variables):
        raise ModelError(f"line {text.header_line}: expected variables such as (x,y)")
    body = text.body().translate(bytes.maketrans(b":", b","), b"() \t")
    try:
        frame = table(body, ",", range(len(variables) + 1))
        if (
            frame[0].dtype != np.int64
            or any(t.kind not in "bif" for t in frame.dtypes)
            or frame.isna().any(axis=None)
        ):
            raise ValueError
    except ValueError:
        value = r"\s*(?:true|false|-?[\d.][\d.eE+-]*)\s*"
        pattern = rf"\d+\s*:\s*\({value}(?:,{value}){{{len(variables) - 1}}}\)"
        raise text.malformed(pattern, f"state:{text.header}") from None
    order = np.argsort(frame[0].to_numpy())
    if not np.array_equal(frame[0].to_numpy()[order], np.arange(states)):
        raise ModelError(f"each of the states 0 to {states - 1} needs exactly one row")
    return {name: frame[at].to_numpy()[order] for at, name in enumerate(variables, 1)}


def _with_part(reward: Reward, kind: str, text: Text, arena: Arena) -> Reward:
    if (reward.vertex if kind == "srew" else reward.branch) is not None:
        raise ModelError("another file has given these rewards already")
    states, counts = len(arena.owner), text.counts(2) if kind == "srew" else text.counts(2, 3)
    if counts[:-1] != [states, len(arena.branch_start) - 1][: len(counts) - 1]:
        raise ModelError(f"its header {text.header!r} is that of another model")
    indices = (
        ["state"] if kind == "srew" else ["state", *["choice"][3 - len(counts) :], "successor"]
    )
    columns, paid, _ = text.rows(indices, "reward", counts[-1])
    text.check_below(columns[0], states, "state")
    if kind == "srew":
        return reward._replace(vertex=_spread(text, paid, columns[0], np.arange(states)))
    choices = lengths(arena.choice_start)
    if len(counts) == 2 and choices.max() > 1:
        raise ModelError("its rows need a choice, since the model is no Markov chain")
    choice = columns[1] if len(counts) == 3 else np.zeros_like(columns[0])
    text.check_below(choice, choices[columns[0]], "such transition: the state lacks choice")
    text.check_below(columns[-1], states, "state")
    keys = (arena.choice_start[columns[0]] + choice) * states + columns[-1]
    branches = rows_of(arena.branch_start) * np.int64(states) + arena.successor
    return reward._replace(branch=_spread(text, paid, keys, branches))


def _spread(text: Text, paid: Numbers, keys: Array, places: Array) -> Numbers:
    """For each place the number of the row with its key, or 0."""
    if not len(keys):
        return Numbers(np.zeros(len(places)))
    order = np.arange(len(keys))[stable_order(keys)]
    rows = order[np.minimum(np.searchsorted(keys[order], places), len(keys) - 1)]
    found = keys[rows] == places
    if (unused := np.bincount(rows[found], minlength=len(keys)) == 0).any():
        raise ModelError(
            f"{text.line(int(unused.argmax()))}: this is given twice, or is not in the model"
        )
    return paid[rows].only(found)
