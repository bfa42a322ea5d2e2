"""The files beside a `.tra`: labels, state variables and rewards."""

from __future__ import annotations

import re
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import count as count_from
from pathlib import Path

import numpy as np

from mdplp.errors import ModelError
from mdplp.io.tra_text import Text, table
from mdplp.model.arena import Arena, Array, lengths, rows_of, stable_order
from mdplp.model.numbers import Numbers
from mdplp.model.tables import Reward
from mdplp.storage import COMPRESSIONS, name_parts

LABEL_BYTES_LIMIT = 2**32


def companion(path: Path, ending: str) -> Path | None:
    """The file beside a `.tra` whose name has this ending after the stem, compressed or not."""
    stem, _, compression = name_parts(path)
    endings = [ending + packing for packing in (compression, "", *COMPRESSIONS)]
    candidates = (path.with_name(stem + case) for e in endings for case in (e, e.upper()))
    return next((candidate for candidate in candidates if candidate.is_file()), None)


def endings_beside(path: Path) -> list[str]:
    """With several reward structures PRISM numbers their files from 1."""
    endings = [ending for ending in (".lab", ".sta", ".srew", ".trew") if companion(path, ending)]
    for number in count_from(1):
        found = [e for e in (f"{number}.srew", f"{number}.trew") if companion(path, e)]
        if not found or companion(path, f"{number}.tra"):
            break
        endings += found
    return endings


@contextmanager
def opened(path: Path, ending: str) -> Iterator[Text]:
    """The companion with this ending, whose name goes before every error."""
    beside = companion(path, ending)
    if beside is None:
        raise ModelError(f"{name_parts(path)[0]}{ending} belongs to this model, but is missing")
    try:
        yield Text(beside)
    except (ModelError, UnicodeDecodeError) as error:
        raise ModelError(f"{beside.name}: {error}") from None


def labels_in(text: Text, states: int) -> dict[str, Array]:
    """The labels of a `.lab` file."""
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


def valuations_in(text: Text, states: int) -> dict[str, Array]:
    """The variables of a `.sta` file."""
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


def with_part(reward: Reward, kind: str, text: Text, arena: Arena) -> Reward:
    """The reward structure, with the part that a `.srew` or `.trew` file gives."""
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
