"""The unified Markov binary format, version 1: a tar archive of an index and flat arrays."""

from __future__ import annotations

import json
import lzma
import tarfile
import zlib
from collections.abc import Iterable
from fractions import Fraction
from pathlib import Path
from typing import Any

import numpy as np

from mdplp.errors import ModelError
from mdplp.model.arena import MAX, MIN, NATURE, SIZE_LIMIT, Arena, Array
from mdplp.model.game import Game
from mdplp.model.names import Names
from mdplp.model.numbers import Numbers
from mdplp.model.tables import BY_POSITION, Actions, Reward, Tables

UNPACKED_LIMIT = 16 * 2**30
INDEX_LIMIT = 16 * 2**20
MEMBER_LIMIT = 100_000
RATIONAL_BITS_LIMIT = 2**16
# Counts that no array in the file backs up, as in a header that claims a huge model.
UNBACKED_LIMIT = 10**6
ENTITIES = ("states", "choices", "branches")


def read_umb(path: Path, maximizers: Iterable[int | str] | None, normalize: bool) -> Game:
    """Read a discrete-time, fully observable model."""
    try:
        return _Archive(_members(path)).game(maximizers, normalize)
    except ModelError:
        raise
    except (tarfile.TarError, lzma.LZMAError, zlib.error, EOFError) as error:
        cause = str(error).splitlines()[0].rstrip(":")
        raise ModelError(f"this is not a whole UMB archive ({cause})") from None
    except KeyError as error:
        raise ModelError(f"index.json lacks the entry {error}") from None
    except (ValueError, TypeError, AttributeError, RecursionError) as error:
        raise ModelError(f"the archive does not follow the UMB specification: {error}") from None


def _members(path: Path) -> dict[str, bytes]:
    members, total = {}, 0
    with tarfile.open(path) as archive:
        for count, member in enumerate(archive):
            total += member.size
            name = member.name.removeprefix("./").removeprefix("/")
            limit = INDEX_LIMIT if name == "index.json" else UNPACKED_LIMIT
            if total > UNPACKED_LIMIT or member.size > limit or count > MEMBER_LIMIT:
                raise ModelError(
                    f"the archive is past the limit of {UNPACKED_LIMIT >> 30} GiB unpacked, "
                    f"{INDEX_LIMIT >> 20} MiB of index or {MEMBER_LIMIT:,} members"
                )
            if member.isfile() and not name.startswith("valuations/"):
                content = archive.extractfile(member)
                assert content is not None
                members[name] = content.read()
    if "index.json" not in members:
        raise ModelError("the archive has no index.json")
    return members


class _Archive:
    def __init__(self, members: dict[str, bytes]) -> None:
        self.members = members
        self.index = json.loads(members["index.json"])
        if self.index["format-version"] != 1:
            raise ModelError(f"UMB version {self.index['format-version']!r} is not supported")
        self.system = self.index["transition-system"]
        if self.system["time"] != "discrete":
            raise ModelError("continuous-time models are not supported")
        if self.system.get("#observations"):
            raise ModelError("partially observable models are not supported")
        self.count = {entity: self.system[f"#{entity}"] for entity in ENTITIES}
        most = min(SIZE_LIMIT, max(UNBACKED_LIMIT, *map(len, members.values())))
        for entity, count in self.count.items():
            if type(count) is not int or not 0 <= count <= most:
                raise ModelError(f"the index claims {count!r} {entity}, which the file cannot hold")

    def game(self, maximizers: Iterable[int | str] | None, normalize: bool) -> Game:
        states, choices, branches = self.count.values()
        arena = Arena(
            self._owners(maximizers),
            self._offsets("state-to-choices.bin", states),
            self._offsets("choice-to-branches.bin", choices),
            self._array("branch-to-target.bin", "<u8", branches),
        )
        if "branch-probability-type" in self.system:
            kind = self.system["branch-probability-type"]
            weight = self._numbers("branch-to-probability.bin", kind, branches, required=True)
        else:
            weight = Numbers(np.ones(branches))
        initial = self._bits("state-is-initial.bin")
        labels = {
            name: self._bits(f"{folder}/states/values.bin")
            for name, folder, _ in self._annotations("aps")
        }
        rewards = {
            name: self._reward(name, folder, annotation)
            for name, folder, annotation in self._annotations("rewards")
        }
        tables = Tables(
            Names(range(states)),
            arena,
            weight,
            self._actions(),
            rewards,
            {"init": initial} | labels,
        )
        start = int(initial.argmax()) if initial.sum() == 1 else None
        return Game(tables, start=start, normalize=normalize)

    def _array(self, name: str, dtype: Any, count: int) -> Array:
        """An array of the stated length; one that is absent is all zeros."""
        if name not in self.members:
            return np.zeros(count, dtype)
        size = len(self.members[name])
        if size != count * np.dtype(dtype).itemsize:
            raise ModelError(f"{name} has {size} bytes, which is wrong for {count} entries")
        return np.frombuffer(self.members[name], dtype)

    def _offsets(self, name: str, rows: int) -> Array:
        return self._array(name, "<u8", rows + 1) if name in self.members else np.arange(rows + 1)

    def _bits(self, name: str) -> Array:
        states = self.count["states"]
        words = self._array(name, "<u8", -(-states // 64))
        return np.unpackbits(words.view(np.uint8), count=states, bitorder="little").view(bool)

    def _numbers(self, name: str, kind: dict[str, Any], count: int, required: bool) -> Numbers:
        if required and count and name not in self.members:
            raise ModelError(f"the archive has no {name}")
        if kind["type"].endswith("interval"):
            raise ModelError("interval models are not supported")
        if kind["type"] == "double" or name not in self.members:
            return Numbers(self._array(name, "<f8", count).astype(float))
        bits = kind.get("size", 128)
        if kind["type"] != "rational" or bits % 128 or not 0 < bits <= RATIONAL_BITS_LIMIT:
            raise ModelError(f"{name} has the type {kind}, which is not supported")
        half = bits // 16
        distinct, codes = np.unique(self._array(name, f"V{2 * half}", count), return_inverse=True)
        pairs = [
            (
                int.from_bytes(raw[:half], "little", signed=True),
                int.from_bytes(raw[half:], "little"),
            )
            for raw in distinct.tolist()
        ]
        if any(denominator == 0 for _, denominator in pairs):
            raise ModelError(f"{name} has a fraction with the denominator 0")
        return Numbers.coded(codes, [Fraction(*pair) for pair in pairs])

    def _annotations(self, group: str) -> list[tuple[str, str, dict[str, Any]]]:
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
        return Reward(
            *(
                self._numbers(f"{folder}/{level}/values.bin", annotation["type"], count, False)
                if level in levels
                else None
                for level, count in self.count.items()
            )
        )

    def _actions(self) -> Actions | None:
        count = self.system.get("#choice-actions", 0)
        if not count or "actions/choices/string-mapping.bin" not in self.members:
            return None
        codes = self._array("actions/choices/values.bin", "<u4", self.count["choices"])
        if codes.max(initial=0) >= count:
            raise ModelError(f"a choice has the action number {codes.max()}, of only {count}")
        offsets = self._array("actions/choices/string-mapping.bin", "<u8", count + 1).tolist()
        text = self.members.get("actions/choices/strings.bin", b"")
        names = [text[offsets[code] : offsets[code + 1]].decode() for code in range(count)]
        recoded = [code if name else BY_POSITION for code, name in enumerate(names)]
        return Actions(np.array(recoded, np.int32)[codes], names)

    def _owners(self, maximizers: Iterable[int | str] | None) -> Array:
        states, players = self.count["states"], self.system["#players"]
        if type(players) is not int or not 0 <= players <= UNBACKED_LIMIT:
            raise ModelError(f"the index claims {players!r} players")
        if players == 0:
            return np.full(states, NATURE)
        player = self._array("state-to-player.bin", "<u4", states)
        if player.max(initial=0) >= players:
            raise ModelError(f"a state belongs to player {player.max()}, of only {players}")
        names = self.system.get("player-names") or [str(number) for number in range(players)]
        return _sides(names, [0] if maximizers is None and players == 1 else maximizers)[player]


def _sides(names: list[str], maximizers: Iterable[int | str] | None) -> Array:
    """MAX or MIN for each of a file's players."""
    players = ", ".join(f"{number} ({name})" for number, name in enumerate(names[:50]))
    if maximizers is None:
        if set(names) <= {"max", "min"}:
            return np.array([MAX if name == "max" else MIN for name in names], np.uint8)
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
