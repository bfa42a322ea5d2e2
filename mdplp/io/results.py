"""A solution's numbers and moves in the containers that users work with."""

from __future__ import annotations

from collections.abc import Hashable, Mapping
from typing import Any

import numpy as np

from mdplp.errors import ModelError
from mdplp.model.game import Game


def to_dataframe(
    game: Game, columns: Mapping[str, Mapping[Hashable, Any]], strategy: Mapping[Hashable, Hashable]
) -> Any:
    """One row a vertex, with these columns and `move`, which is None where no player moves."""
    import pandas as pd

    # A tuple is one name, and not a row of a MultiIndex.
    index = pd.Index(game.vertices, name="vertex", tupleize_cols=False)
    frame = pd.DataFrame({name: np.array(numbers) for name, numbers in columns.items()}, index)
    frame["move"] = pd.Series(list(map(strategy.get, game.vertices)), index, dtype=object)
    return frame


def annotate(
    graph: Any,
    game: Game,
    columns: Mapping[str, Mapping[Hashable, Any]],
    strategy: Mapping[Hashable, Hashable],
) -> Any:
    """Set these columns and `move` on the graph's nodes, and `chosen` on the players' edges."""
    for vertex in game.vertices:
        if vertex not in graph:
            raise ModelError(f"the graph has no node {vertex!r}, so it is not this game's graph")
    for vertex in game.vertices:
        graph.nodes[vertex].update({name: numbers[vertex] for name, numbers in columns.items()})
    for vertex, move in strategy.items():
        graph.nodes[vertex]["move"] = move
        for _, successor, edge in graph.out_edges(vertex, data=True):
            action = edge.get("action")
            edge["chosen"] = bool((successor if action is None else action) == move)
    return graph
