"""A solution's numbers and moves in the containers that users work with."""

from __future__ import annotations

from collections.abc import Hashable, Mapping
from itertools import filterfalse
from typing import Any

import numpy as np

from mdplp.errors import ModelError
from mdplp.model.game import Game
from mdplp.model.moves import moves_by_vertex


def to_dataframe(
    game: Game, columns: Mapping[str, Mapping[Hashable, Any]], strategy: Mapping[Hashable, Hashable]
) -> Any:
    """One row a vertex, with these columns and `move`, which is None where no player moves."""
    import pandas as pd

    # A tuple is one name, and not a row of a MultiIndex.
    index = pd.Index(game.vertices, name="vertex", tupleize_cols=False)
    frame = pd.DataFrame({name: np.array(numbers) for name, numbers in columns.items()}, index)
    frame["move"] = pd.Series(moves_by_vertex(game.tables, strategy), index, dtype=object)
    return frame


def annotate(
    graph: Any,
    game: Game,
    columns: Mapping[str, Mapping[Hashable, Any]],
    strategy: Mapping[Hashable, Hashable],
) -> Any:
    """Set these columns and `move` on the graph's nodes, and `chosen` on the players' edges."""
    if not hasattr(graph, "out_edges"):
        raise ModelError(
            f"expected the game's networkx graph, not {type(graph).__name__}; "
            "game.to_networkx() makes one"
        )
    for vertex in filterfalse(graph.has_node, game.vertices):
        raise ModelError(f"the graph has no node {vertex!r}, so it is not this game's graph")
    nodes = list(map(graph.nodes.__getitem__, game.vertices))
    for name, numbers in columns.items():
        for node, number in zip(nodes, np.asarray(numbers).tolist(), strict=True):
            node[name] = number
    for vertex, move in zip(game.vertices, moves_by_vertex(game.tables, strategy), strict=True):
        if move is None:
            continue
        graph.nodes[vertex]["move"] = move
        for _, successor, edge in graph.out_edges(vertex, data=True):
            action = edge.get("action")
            edge["chosen"] = bool((successor if action is None else action) == move)
    return graph
