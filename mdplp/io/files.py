"""Reading a model from a file, in the format that its extension names."""

from __future__ import annotations

import os
from collections.abc import Iterable
from pathlib import Path

from mdplp.errors import ModelError
from mdplp.io.toml import read_toml
from mdplp.io.umb import read_umb
from mdplp.model.game import Game
from mdplp.model.names import listing

READERS = {".toml": read_toml, ".umb": read_umb}


def read(
    path: str | os.PathLike[str],
    *,
    maximizers: Iterable[int | str] | None = None,
    normalize: bool = False,
) -> Game:
    """Read a `.toml` or `.umb` file.

    A file with several numbered players needs `maximizers`: the players, by number from 0 or by
    name, who together form player 1. `normalize=True` rescales probabilities that miss 1.
    """
    path = Path(path)
    try:
        reader = READERS.get(path.suffix.casefold())
        if reader is None:
            raise ModelError(f"the extension must be one of {listing(READERS)}")
        return reader(path, maximizers, normalize)
    except ModelError as error:
        raise ModelError(f"{path}: {error}") from None
    except OSError as error:
        raise ModelError(f"{path}: {error.strerror or error}") from error
