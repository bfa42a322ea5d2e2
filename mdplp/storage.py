"""Bytes to and from the disk: compression, size limits, and writes that lose nothing."""

from __future__ import annotations

import gzip
import lzma
import os
import shutil
import zlib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from itertools import islice
from pathlib import Path
from typing import IO, Any

from mdplp.errors import ModelError
from mdplp.model.names import suggestion

COMPRESSIONS = (".gz", ".xz")
CHUNK = 2**18
# A file may always unpack to this much, and beyond it to a multiple of its own size.
ALWAYS_UNPACKED = 128 * 2**20
RATIO_LIMIT = 1000
# Counts that nothing in the file backs up, as in a header that claims a huge model.
UNBACKED_LIMIT = 10**6


def as_path(path: Any) -> Path:
    """The path that a user gave."""
    if not isinstance(path, str | os.PathLike):
        raise ModelError(f"expected a file's name, as text or a Path, not {type(path).__name__}")
    if "\0" in str(path) or (str(path).count("\n") > 1 and not os.path.exists(path)):
        raise ModelError(f"expected a file's name, not its content: {path!r:.60}")
    return Path(path)


@contextmanager
def naming(path: Path) -> Iterator[None]:
    """Put the file's name before every error."""
    try:
        yield
    except ModelError as error:
        raise ModelError(f"{path}: {error}") from None
    except UnicodeDecodeError:
        raise ModelError(f"{path}: the file is not UTF-8 text; save it in that encoding") from None
    except UnicodeEncodeError as error:
        character = error.object[error.start]
        raise ModelError(f"{path}: a name holds {character!r}, which UTF-8 cannot") from None
    except OSError as error:
        hint = _if_missing(path) if isinstance(error, FileNotFoundError) else ""
        raise ModelError(f"{path}: {error.strerror or error}{hint}") from error


def _if_missing(path: Path) -> str:
    folder = os.path.abspath(path.parent)
    if not os.path.isdir(folder):
        return f"; there is no folder {folder}. Correct the path, or make that folder"
    return similar_file(path) or f"; check the name, and that the file is in {folder}"


def similar_file(path: Path) -> str:
    """A clause that offers the nearest name in the folder of a file that is not there."""
    if os.path.exists(path):
        return ""
    try:
        with os.scandir(path.parent) as entries:
            return suggestion(path.name, (entry.name for entry in entries))
    except OSError:
        return ""


def name_parts(path: Path) -> tuple[str, str, str]:
    """A file's stem, the extension of its format, and that of its compression or nothing."""
    compression = path.suffix if path.suffix.casefold() in COMPRESSIONS else ""
    inner = Path(path.stem) if compression else path
    return inner.stem, inner.suffix.casefold(), compression


@contextmanager
def unpacked(path: Path) -> Iterator[IO[bytes]]:
    """A file's content. Its first bytes tell the compression, as the UMB format prescribes."""
    with path.open("rb") as file:
        magic = file.peek(6)
        opener: Any = gzip.open if magic.startswith(b"\x1f\x8b") else None
        opener = lzma.open if magic.startswith(b"\xfd7zXZ\0") else opener
        try:
            yield opener(file) if opener else file
        except (lzma.LZMAError, zlib.error, gzip.BadGzipFile, EOFError) as error:
            raise ModelError(f"the compressed file is damaged or cut short ({error})") from None


def check_size(path: Path, size: int, limit: int) -> None:
    """Refuse content of this size if it is past the format's limit, or packed like a bomb."""
    if size > limit:
        shown = f"{limit >> 30} GiB" if limit >> 30 else f"{limit >> 20} MiB"
        raise ModelError(f"the content is past this format's limit of {shown}")
    if size > ALWAYS_UNPACKED and size > RATIO_LIMIT * path.stat().st_size:
        raise ModelError(
            f"the file unpacks past the limit of {RATIO_LIMIT:,} times its size; "
            "if you trust it, unpack it first"
        )


def chunks(path: Path, limit: int) -> Iterator[bytes]:
    """The unpacked content, piece by piece, as long as it is within the limits."""
    check_size(path, path.stat().st_size, limit)
    with unpacked(path) as stream:
        size = 0
        while chunk := stream.read(CHUNK):
            size += len(chunk)
            check_size(path, size, limit)
            yield chunk


def read_bytes(path: Path, limit: int) -> bytes:
    """The unpacked content. Much of it is measured first, so that a bomb takes no memory."""
    pieces = chunks(path, limit)
    first = list(islice(pieces, ALWAYS_UNPACKED // CHUNK))
    if not (further := sum(map(len, pieces))):
        return b"".join(first)
    with unpacked(path) as stream:
        return stream.read(ALWAYS_UNPACKED + further)


def write_files(contents: Mapping[Path, bytes]) -> None:
    """Write drafts beside the files, and put them in place only when all are whole."""
    drafts: dict[Path, Path] = {}
    try:
        for path, content in contents.items():
            target = path.resolve()
            if target.exists() and not (target.is_file() and os.access(target, os.W_OK)):
                raise ModelError(f"{path.name} is a folder, or may not be written")
            drafts[target] = draft = target.with_name(f".mdplp-{os.urandom(8).hex()}")
            with draft.open("xb") as file:
                file.write(_packed(content, name_parts(path)[2].casefold()))
                file.flush()
                os.fsync(file.fileno())
            if target.exists():
                shutil.copymode(target, draft)
        for target, draft in drafts.items():
            draft.replace(target)
    finally:
        for draft in drafts.values():
            draft.unlink(missing_ok=True)


def write_file(path: Path, content: bytes) -> None:
    """Write one file. If that fails, the old file stays."""
    with naming(path):
        write_files({path: content})


def _packed(content: bytes, compression: str) -> bytes:
    if compression == ".gz":
        return gzip.compress(content, compresslevel=4, mtime=0)
    return lzma.compress(content, preset=1) if compression == ".xz" else content
