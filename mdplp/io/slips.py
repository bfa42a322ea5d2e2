"""Common slips in handing over a model, and what to tell the user about each."""

from __future__ import annotations

import os
import re
from collections.abc import Mapping, Set
from typing import Any

from mdplp.errors import ModelError
from mdplp.model.game import Game
from mdplp.model.graph_form import RESERVED_ATTRIBUTES
from mdplp.model.names import listing
from mdplp.model.objectives import DEFAULT_REWARD, Objective

# What tomllib says, or what the line holds, with the remedy. The first that fits is given.
TOML_REMEDIES = {
    "Cannot overwrite|Cannot declare|Duplicate": "Give each name and each [section] only once",
    "[\u201c\u201d\u2018\u2019]": 'Use straight quotes, as in "a"',
    r"= *(True|False)\b": "Write true and false in lower case",
    r"= *[\d.]+ *%": "Write 50% as 0.5",
    r"= *-?\.\d": "Write .5 as 0.5",
    r"= *-?\d+,\d": "Write 0,5 as 0.5",
    r"Expected '='.*\n.*:": "Write name = value, with = in place of a colon",
    r"\{[^}]*$": "A table in braces must open and close on one line",
    "": 'Names and fractions need quotes: "a", "1/3"',
}


def toml_remedy(error: str, line: str) -> str:
    """How to mend the line at which a file is not valid TOML."""
    text = f"{error}\n{line[:1000]}"
    return next(remedy for sign, remedy in TOML_REMEDIES.items() if re.search(sign, text))


def to_model(given: Any) -> str:
    """How to get a model from something that stands in the place of one."""
    if isinstance(given, Objective):
        return "the model comes first, and then the objective"
    if isinstance(given, str | os.PathLike):
        return "a file is opened by mdplp.read(path), and in other calls the model comes first"
    if isinstance(given, Game):
        return "it is one already, and needs no conversion"
    if hasattr(given, "unwrapped"):
        return "mdplp.from_gymnasium(env) builds an environment's model"
    if isinstance(getattr(given, "game", None), Game):
        return "its model is its .game"
    if callable(given):
        return f"call it, as in {getattr(given, '__name__', 'build')}()"
    if hasattr(given, "iloc"):
        return "mdplp.from_transitions(table) builds a table's model"
    if isinstance(given, Mapping):
        return "mdplp.explore(start, moves.get) builds the model of a dict of moves"
    return "build one with mdplp.from_arrays, from_transitions or explore, or open one with read"


def check_spelling(items: list[dict[Any, Any]], keys: Set[Any]) -> None:
    """A misspelt reward beside rewards, or a misspelt instant, would change values in silence."""
    for keyword in {"instant"} | (keys & {DEFAULT_REWARD}):
        for key in keys:
            if _is_slip(key, keyword) and not any(key in i and keyword in i for i in items):
                raise ModelError(
                    f"the graph has the attribute {key!r}; did you mean {keyword!r}? If not, give "
                    "it a name that is less like that"
                )


def _is_slip(key: Any, keyword: str) -> bool:
    """Another letter case, a letter left out, or two neighbours swapped."""
    places = range(len(keyword) - 1)
    slips = {keyword[:at] + keyword[at + 1 :] for at in [*places, len(places)]}
    slips |= {keyword[:at] + keyword[at + 1] + keyword[at] + keyword[at + 2 :] for at in places}
    return key != keyword and str(key).strip().casefold() in {keyword, *slips}


def passed_over(keys: Set[Any]) -> str:
    """A sentence on the attributes that may have been meant as players or probabilities."""
    others = sorted(keys - RESERVED_ATTRIBUTES - {DEFAULT_REWARD}, key=str)
    return f". No other attribute is read in its place, such as {listing(others)}" if others else ""
