"""Reading and writing a model, in the format that the file's extension names."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable, Mapping
from importlib import import_module
from pathlib import Path
from typing import Any, NamedTuple

from mdplp.errors import ModelError
from mdplp.io.graphs import as_game
from mdplp.io.options import Options
from mdplp.io.rewriting import say_not_written
from mdplp.model.collector import collector_paused
from mdplp.model.game import Game
from mdplp.model.mixtures import refuse_simultaneous
from mdplp.model.names import listing
from mdplp.storage import as_path, name_parts, naming, similar_file, write_files


class Format(NamedTuple):
    """A format's functions as "module.function", so that only the one in use is imported."""

    reader: str
    writer: str | None = None
    numbers_players: bool = False
    has_constants: bool = False
    is_graph: bool = False
    has_vertex_names: bool = False


TABLE = Format("csv.read_csv", "csv_writer.write_csv")
PGSOLVER = Format("pgsolver.read_pg", "pgsolver.write_pg", has_vertex_names=True)
LANGUAGE = Format("languages.read_language", numbers_players=True, has_constants=True)
FORMATS = {
    ".toml": Format("toml.read_toml", "toml_writer.write_toml"),
    ".csv": TABLE,
    ".tsv": TABLE,
    ".json": Format("graph_files.read_json", "graph_files.write_json", is_graph=True),
    ".graphml": Format("graph_files.read_graphml", "graph_files.write_graphml", is_graph=True),
    ".umb": Format("umb.read_umb", "umb_writer.write_umb", numbers_players=True),
    ".tra": Format("tra.read_tra", "tra_writer.write_tra", numbers_players=True),
    ".pg": PGSOLVER,
    ".gm": PGSOLVER,
    **dict.fromkeys((".prism", ".pm", ".nm", ".smg", ".jani"), LANGUAGE),
}
SPREADSHEETS = (".xlsx", ".xls", ".ods", ".numbers")
CONTINUOUS_TIME = (".sm", ".ma", ".ctmc")


@collector_paused()
def read(
    path: str | os.PathLike[str],
    *,
    maximizers: Iterable[int | str] | None = None,
    normalize: bool = False,
    constants: Mapping[str, Any] | str | None = None,
) -> Game:
    """Read a `.toml`, `.csv`, `.json`, `.graphml`, `.umb`, `.tra`, `.pg`, `.prism` or `.jani` file.

    The name may end in `.gz` or `.xz` as well. A file with several numbered players needs
    `maximizers`: the players, by number from 0 or by name, who together form player 1.
    `normalize=True` rescales probabilities that miss 1. `constants`, such as `{"N": 3}` or
    `"N=3,p=0.5"`, defines what a PRISM or JANI model leaves open.

    >>> import pathlib, tempfile
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     path = pathlib.Path(folder, "loop.toml")
    ...     _ = path.write_text('max = { s = ["s", "t"], t = ["s"] }')
    ...     read(path).vertices
    ('s', 't')
    """
    path = as_path(path)
    with naming(path):
        form = _format(path)
        if maximizers is not None and not form.numbers_players:
            raise ModelError("this file names its players, so it takes no maximizers")
        if constants and not form.has_constants:
            raise ModelError("only PRISM and JANI models take constants")
        return _function(form.reader)(path, Options(maximizers, normalize, constants))


@collector_paused()
def write(game: Game | Any, path: str | os.PathLike[str]) -> None:
    """Write a game or a graph as `.toml`, `.csv`, `.json`, `.graphml`, `.umb`, `.tra` or `.pg`.

    A further `.gz` or `.xz` compresses it. If the format would change a value, that is an error;
    anything else that it cannot hold is named in a `NotWritten` warning. A failed write leaves
    the old file as it was.

    >>> import mdplp, tempfile
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     write(mdplp.gallery.toymaker(), f"{folder}/toymaker.toml")
    ...     read(f"{folder}/toymaker.toml").vertices
    ('successful', 'unsuccessful')
    """
    game, path = as_game(game), as_path(path)
    with naming(path):
        form = _format(path)
        if form.writer is None:
            written = listing(extension for extension in FORMATS if FORMATS[extension].writer)
            raise ModelError(f"this format is only read; those that are written are {written}")
        if form is not FORMATS[".toml"]:
            refuse_simultaneous(game.tables, "every format but .toml")
        if game.steps_are_ambiguous and not form.is_graph:
            if game.tables.rewards:
                raise ModelError(
                    "this format must say whether the chance half of an action takes a step of "
                    "its own: give the graph's nature nodes instant=True or instant=False"
                )
            say_not_written("an open choice of instant= (each node becomes one step)")
        if game.start_distribution is not None:
            say_not_written("the probabilities of the start vertices")
        held = {"name"} if form.has_vertex_names else set()
        if game.valuations.keys() - held and not form.numbers_players:
            say_not_written("the state variables")
        write_files(_function(form.writer)(game, path))


def _format(path: Path) -> Format:
    extension = name_parts(path)[1]
    if extension in CONTINUOUS_TIME:
        raise ModelError("continuous-time models are not supported")
    if extension == ".pomdp":
        raise ModelError("partially observable models are not supported")
    if extension not in FORMATS:
        hint = "" if extension else similar_file(path)
        if extension in SPREADSHEETS:
            hint = '. Save the sheet as "CSV UTF-8"'
        raise ModelError(f"the extension must be one of {listing(FORMATS, len(FORMATS))}{hint}")
    return FORMATS[extension]


def _function(name: str) -> Callable[..., Any]:
    module, function = name.split(".")
    return getattr(import_module(f"mdplp.io.{module}"), function)
