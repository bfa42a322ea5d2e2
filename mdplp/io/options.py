"""What every reader is told beside its file."""

from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple


class Options(NamedTuple):
    """What the caller of `read` said."""

    maximizers: Iterable[int | str] | None = None
    normalize: bool = False
    constants: Mapping[str, Any] | str | None = None
