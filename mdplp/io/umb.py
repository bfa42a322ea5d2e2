"""The unified Markov binary format, version 1: a tar archive of an index and flat arrays."""

from __future__ import annotations

from pathlib import Path
from typing import Any

import numpy as np

from mdplp.errors import ModelError
from mdplp.io.numbered import foreign_game, own_game
from mdplp.io.options import Options
from mdplp.io.players import sides
from mdplp.io.umb_archive import POSITIONS, read_arrays, read_index
from mdplp.io.umb_valuations import Valuations
from mdplp.io.umb_values import RATIONAL_BITS_LIMIT, rationals_from, strings_from
from mdplp.model.arena import INDEX, NATURE, SIZE_LIMIT, Arena, Array
from mdplp.model.game import Game
from mdplp.model.names import Names
from mdplp.model.numbers import Numbers
from mdplp.model.tables import BY_POSITION, Actions, Reward, Tables
from mdplp.storage import UNBACKED_LIMIT

ENTITIES = ("states", "choices", "branches")
NO_BYTES = np.empty(0, np.uint8)


def read_umb(path: Path, options: Options) -> Game:
    """Read a discrete-time, fully observable model."""
    try:
        return Archive(path).game(options)
    except ModelError:
        raise
    except KeyError as error:
        raise ModelError(f"index.json lacks the entry {error}") from None
    except (ValueError, TypeError, AttributeError, OverflowError, RecursionError) as error:
        raise ModelError(f"the archive does not follow the UMB specification: {error}") from None


def _bytes_each(kind: dict[str, Any]) -> int:
    if kind["type"].endswith("interval"):
        raise ModelError("interval models are not supported")
    bits = kind.get("size", 128)
    if kind["type"] == "rational" and bits % 128 == 0 and 0 < bits <= RATIONAL_BITS_LIMIT:
        return int(bits) // 8
    if kind["type"] != "double":
        raise ModelError(f"numbers of the type {kind} are not supported")
    return 8


class Archive:
    """The index and the arrays of one file."""

    def __init__(self, path: Path) -> None:
        self.index = read_index(path)
        # The umbi package writes version 1 and calls it 0.
        if self.index["format-version"] not in (0, 1):
            raise ModelError(f"UMB version {self.index['format-version']!r} is not supported")
        self.system = self.index["transition-system"]
        if self.system["time"] != "discrete":
            raise ModelError("continuous-time models are not supported")
        if self.system.get("#observations"):
            raise ModelError("partially observable models are not supported")
        self.count = {entity: self.system[f"#{entity}"] for entity in ENTITIES}
        self._check_counts(SIZE_LIMIT)
        self.entries = self._entries()
        self.members = read_arrays(path, self._is_wanted)
        self._check_counts(max([UNBACKED_LIMIT, *(a.nbytes for a in self.members.values())]))

    def _check_counts(self, most: int) -> None:
        for entity, count in self.count.items():
            if type(count) is not int or not (entity == "states") <= count <= most:
                raise ModelError(f"the index claims {count!r} {entity}, which the file cannot hold")

    def _entries(self) -> dict[str, tuple[int, int]]:
        """For each array, how many entries the index promises, and the bytes of one."""
        states, choices, branches = self.count.values()
        flags = -(-states // 64), 8
        entries = {
            "state-to-choices.bin": (states + 1, 8),
            "choice-to-branches.bin": (choices + 1, 8),
            "branch-to-target.bin": (branches, 8),
            "state-to-player.bin": (states, 4),
            "state-is-initial.bin": flags,
            "actions/choices/values.bin": (choices, 4),
            "actions/choices/string-mapping.bin": (self.system.get("#choice-actions", 0) + 1, 8),
            "valuations/states/valuation-to-class.bin": (states, 4),
        }
        if kind := self.system.get("branch-probability-type"):
            entries["branch-to-probability.bin"] = branches, _bytes_each(kind)
        for _, folder, _ in self._annotations("aps"):
            entries[f"{folder}/states/values.bin"] = flags
        for _, folder, annotation in self._annotations("rewards"):
            for level, count in self.count.items():
                entries[f"{folder}/{level}/values.bin"] = count, _bytes_each(annotation["type"])
        return entries

    def _is_wanted(self, name: str, size: int) -> bool:
        if name not in self.entries:
            return name.startswith("valuations/states/") or name == "actions/choices/strings.bin"
        count, width = self.entries[name]
        if size != count * width:
            raise ModelError(
                f"{name} has {size:,} bytes, which is wrong for {count:,} entries: the file "
                "cannot hold what its index claims"
            )
        return True

    def tables(self, options: Options) -> tuple[Tables, Array]:
        """The model as the file has it, and its initial states."""
        branches = self.count["branches"]
        kind = self.system.get("branch-probability-type")
        if kind and branches and "branch-to-probability.bin" not in self.members:
            raise ModelError("the archive has no branch-to-probability.bin")
        tables = Tables(
            Names(range(self.count["states"]), self._valuations()),
            Arena(self._owners(options), *map(self._positions, POSITIONS)),
            self._numbers("branch-to-probability.bin") if kind else Numbers(np.ones(branches)),
            self._actions(),
            {name: self._reward(name, *rest) for name, *rest in self._annotations("rewards")},
            {
                name: self._bits(f"{folder}/states/values.bin")
                for name, folder, _ in self._annotations("aps")
            },
        )
        return tables, self._bits("state-is-initial.bin")

    def game(self, options: Options) -> Game:
        """The game, with all that it had before if mdplp wrote the file."""
        tables, initial = self.tables(options)
        about = self.index.get("file-data") or {}
        if about.get("tool") != "mdplp" or not about.get("parameters"):
            return foreign_game(tables, initial, options)
        return own_game(tables, initial, about["parameters"], options)

    def _array(self, name: str, dtype: Any) -> Array:
        """One that is absent is all zeros."""
        if name not in self.members:
            return np.zeros(self.entries[name][0], dtype)
        return self.members[name].view(dtype)

    def _positions(self, name: str) -> Array:
        if name in self.members or name == "branch-to-target.bin":
            return self._array(name, INDEX)
        return np.arange(self.entries[name][0], dtype=INDEX)

    def _bits(self, name: str) -> Array:
        flags = self._array(name, "<u8").view(np.uint8)
        return np.unpackbits(flags, count=self.count["states"], bitorder="little").view(bool)

    def _numbers(self, name: str) -> Numbers:
        count, width = self.entries[name]
        if width == 8 or name not in self.members:
            return Numbers(self._array(name, "<f8"))
        try:
            return rationals_from(self.members[name].reshape(count, width))
        except ModelError as error:
            raise ModelError(f"{name}: {error}") from None

    def _strings(self, folder: str) -> list[str]:
        if f"{folder}/string-mapping.bin" not in self.members:
            return []
        text = self.members.get(f"{folder}/strings.bin", NO_BYTES).tobytes()
        return strings_from(self.members[f"{folder}/string-mapping.bin"].view("<u8"), text)

    def _annotations(self, group: str) -> list[tuple[Any, ...]]:
        annotations = (self.index.get("annotations") or {}).get(group) or {}
        return [
            (str(annotation.get("alias") or key), f"annotations/{group}/{key}", annotation)
            for key, annotation in annotations.items()
        ]

    def _reward(self, name: str, folder: str, annotation: dict[str, Any]) -> Reward:
        levels = annotation["applies-to"]
        if annotation.get("probability-type") or not levels or set(levels) - set(ENTITIES):
            raise ModelError(
                f"the reward {name!r} is random, or applies to {levels}: not supported"
            )
        files = (f"{folder}/{level}/values.bin" if level in levels else None for level in ENTITIES)
        return Reward(*(None if file is None else self._numbers(file) for file in files))

    def _actions(self) -> Actions | None:
        names = self._strings("actions/choices")
        if not names:
            return None
        codes = self._array("actions/choices/values.bin", "<u4")
        if codes.max(initial=0) >= len(names):
            raise ModelError(f"a choice has the action number {codes.max()}, of only {len(names)}")
        recoded = [code if name else BY_POSITION for code, name in enumerate(names)]
        return Actions(np.array(recoded, np.int32)[codes], names)

    def _valuations(self) -> Valuations | None:
        described = (self.index.get("valuations") or {}).get("states")
        if not described or "valuations/states/valuations.bin" not in self.members:
            return None
        return Valuations(
            described["classes"],
            self._array("valuations/states/valuation-to-class.bin", "<u4"),
            self.members["valuations/states/valuations.bin"],
            self._strings("valuations/states"),
        )

    def _owners(self, options: Options) -> Array:
        players = self.system["#players"]
        if type(players) is not int or not 0 <= players <= UNBACKED_LIMIT:
            raise ModelError(f"the index claims {players!r} players")
        if players == 0:
            return np.full(self.count["states"], NATURE, np.uint8)
        player = self._array("state-to-player.bin", "<u4")
        names = self.system.get("player-names") or [str(number) for number in range(players)]
        if player.max(initial=0) >= min(players, len(names)):
            raise ModelError(f"a state belongs to player {player.max()}, of only {len(names)}")
        return sides(names, options.maximizers)[player]
