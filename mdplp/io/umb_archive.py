"""The tar archive around a UMB model, read within limits."""

from __future__ import annotations

import io
import json
import tarfile
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from typing import IO, Any

import numpy as np

from mdplp.errors import ModelError
from mdplp.model.arena import INDEX, NONE, Array
from mdplp.storage import CHUNK, check_size, unpacked

UNPACKED_LIMIT = 16 * 2**30
INDEX_LIMIT = 256 * 2**20
MEMBER_LIMIT = 100_000
# Arrays of 64-bit positions, which are narrowed as they arrive.
POSITIONS = ("state-to-choices.bin", "choice-to-branches.bin", "branch-to-target.bin")


class _Guarded:
    """tarfile reads a long name whole, and takes a file that stops short for a complete one."""

    def __init__(self, stream: IO[bytes]) -> None:
        self.stream, self.seek, self.tell, self.latest = stream, stream.seek, stream.tell, b""

    def read(self, size: int) -> bytes:
        if not 0 <= size <= CHUNK:
            raise tarfile.ReadError("a header is too long")
        self.latest = self.stream.read(size)
        return self.latest


def _members(path: Path, stream: IO[bytes]) -> Iterator[tuple[str, int]]:
    """Each file's name and size, with the stream at its first byte."""
    guarded: Any = _Guarded(stream)
    try:
        with tarfile.open(fileobj=guarded, mode="r:") as archive:
            for count, member in enumerate(archive):
                check_size(path, member.offset_data + member.size, UNPACKED_LIMIT)
                if count > MEMBER_LIMIT or member.issparse() or member.size < 0:
                    raise ModelError(f"the archive has sparse members, or over {MEMBER_LIMIT:,}")
                if member.isfile():
                    yield member.name.removeprefix("./").removeprefix("/"), member.size
        if guarded.latest != bytes(tarfile.BLOCKSIZE):
            raise tarfile.ReadError("it is cut short")
    except tarfile.TarError as error:
        raise ModelError(f"this is not a whole UMB archive ({error})") from None
    # A compressed stream is checked against its checksum only at its end.
    stream.read(CHUNK)


def read_index(path: Path) -> Any:
    """The content of index.json, which should be the first member but need not."""
    with unpacked(path) as stream:
        for name, size in _members(path, stream):
            if name == "index.json":
                if size > INDEX_LIMIT:
                    raise ModelError(f"index.json is past the limit of {INDEX_LIMIT >> 20} MiB")
                return json.loads(stream.read(size))
    raise ModelError("the archive has no index.json")


def read_arrays(path: Path, is_wanted: Callable[[str, int], bool]) -> dict[str, Array]:
    """The members that are wanted, given their name and size. All but POSITIONS are bytes."""
    with unpacked(path) as stream:
        return {
            name: _content(name, size, stream)
            for name, size in _members(path, stream)
            if is_wanted(name, size)
        }


def _content(name: str, size: int, stream: IO[bytes]) -> Array:
    stored, kept = ("<u8", INDEX) if name in POSITIONS else ("u1", np.uint8)
    width = np.dtype(stored).itemsize
    content = np.empty(size // width, kept)
    for first in range(0, size, CHUNK):
        chunk = stream.read(wanted := min(CHUNK, size - first))
        if len(chunk) < wanted:
            raise ModelError(f"this is not a whole UMB archive ({name} is cut short)")
        entries = np.frombuffer(chunk, stored)
        if width > 1 and entries.max() > NONE:
            raise ModelError(f"{name} holds the position {entries.max()}, which is past the model")
        content[first // width :][: len(entries)] = entries
    return content


def packed(files: Mapping[str, bytes]) -> bytes:
    """A tar archive of these files."""
    content = io.BytesIO()
    with tarfile.open(fileobj=content, mode="w") as archive:
        for name, data in files.items():
            member = tarfile.TarInfo(name)
            member.size = len(data)
            archive.addfile(member, io.BytesIO(data))
    return content.getvalue()
