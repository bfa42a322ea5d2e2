"""The PRISM and JANI modelling languages, which Storm parses and explores."""

from __future__ import annotations

import json
import re
import subprocess
import sys
import tempfile
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from mdplp.errors import ModelError
from mdplp.io.extras import require
from mdplp.io.numbered import foreign_game, named_by_variables
from mdplp.io.options import Options
from mdplp.io.umb import Archive
from mdplp.model.game import Game
from mdplp.model.numbers import Numbers, fraction
from mdplp.model.objectives import DEFAULT_REWARD
from mdplp.model.tables import Tables
from mdplp.storage import name_parts, read_bytes

BYTE_LIMIT = 256 * 2**20
STATE_LIMIT = 10_000_000


def read_language(path: Path, options: Options) -> Game:
    """Build the reachable states of a model, which are named by the values of its variables."""
    require("stormpy", "reading the PRISM and JANI languages")
    text = read_bytes(path, BYTE_LIMIT).decode("utf-8-sig")
    with tempfile.TemporaryDirectory() as folder:
        source = Path(folder) / f"model{name_parts(path)[1]}"
        source.write_bytes(text.encode())
        _run_storm(source, _definitions(options.constants), path.name)
        tables, initial = Archive(source.with_name("model.umb")).tables(options)
        exact, has_unnamed = json.loads(source.with_name("exact.json").read_bytes())
    tables = tables if exact is None else _with_fractions(tables, exact)
    if has_unnamed and DEFAULT_REWARD not in tables.rewards:
        rewards = {DEFAULT_REWARD if k == "default" else k: r for k, r in tables.rewards.items()}
        tables = replace(tables, rewards=rewards)
    return foreign_game(replace(tables, names=named_by_variables(tables.names)), initial, options)


def _definitions(constants: Mapping[str, Any] | str | None) -> str:
    if constants is None or isinstance(constants, str):
        return constants or ""
    return ",".join(f"{name}={_literal(value)}" for name, value in constants.items())


def _literal(value: Any) -> str:
    if isinstance(value, bool | np.bool_):
        return str(value).lower()
    return value if isinstance(value, str) else str(fraction(value))


def _run_storm(source: Path, constants: str, shown_name: str) -> None:
    # With -P, the modules beside the program do not shadow the standard library's.
    program = [sys.executable, "-P", Path(__file__).with_name("storm_process.py")]
    command: list[Any] = [*program, source, constants, str(STATE_LIMIT)]
    ended = subprocess.run(command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, check=False)
    if (report := source.with_name("error.txt")).exists():
        cause = re.sub(r"^\w+Exception: ", "", report.read_text("utf-8"))
        cause = " ".join(cause.replace(str(source), shown_name).split())[:1000]
        if re.search(r"->\s*\[[^\]]*,", source.read_text("utf-8")):
            cause = "interval models are not supported"
        raise ModelError(cause)
    if ended.returncode:
        last_words = ended.stderr.decode(errors="replace").strip()[-300:]
        raise ModelError(f"Storm stopped on this model with status {ended.returncode} {last_words}")


def _with_fractions(tables: Tables, exact: dict[str, Any]) -> Tables:
    def numbers(coded: dict[str, Any] | None) -> Numbers | None:
        if coded is None:
            return None
        return Numbers.coded(np.array(coded["codes"], np.intp), list(map(fraction, coded["table"])))

    rewards = dict(tables.rewards)
    for name, (vertex, choice) in exact["rewards"].items():
        if name in rewards:
            rewards[name] = rewards[name]._replace(vertex=numbers(vertex), choice=numbers(choice))
    return replace(tables, weight=numbers(exact["weight"]) or tables.weight, rewards=rewards)
