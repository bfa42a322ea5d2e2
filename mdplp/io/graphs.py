"""Models given as networkx graphs."""

from __future__ import annotations

from collections.abc import Callable, Hashable
from decimal import Decimal
from numbers import Real
from typing import Any

import numpy as np

from mdplp.errors import ModelError
from mdplp.io.players import UNSTATED, player_codes
from mdplp.io.slips import check_spelling, passed_over, to_model
from mdplp.model.arena import (
    NATURE,
    NONE,
    Arena,
    Array,
    count_rows,
    entries_of,
    reduce_rows,
    rows_of,
    starts,
)
from mdplp.model.game import Game
from mdplp.model.graph_form import RESERVED_ATTRIBUTES
from mdplp.model.names import Names
from mdplp.model.numbers import Numbers, exact_sum
from mdplp.model.objectives import DEFAULT_REWARD, Objective
from mdplp.model.tables import BY_SUCCESSOR, Actions, Reward, Tables

PARITY_PLAYERS = ". Player 0 is nature: in a parity game, Even is 'max' and Odd is 'min'"


def as_game(model: Game | Any) -> Game:
    """The game itself, or the game of a graph."""
    return model if isinstance(model, Game) else from_networkx(model)


def from_networkx(graph: Any, *, normalize: bool = False) -> Game:
    """Build a game from a `DiGraph` or `MultiDiGraph`.

    Nodes have a `player` ("nature", "max" or "min") and may have a `reward`, a `priority` and
    `instant`. Edges have a `probability` if they leave a nature node, and may have a `reward` and
    an `action`. Other numeric attributes are further reward structures, and boolean node
    attributes are labels. `graph.graph["start"]` is the start vertex. An instant node becomes part
    of the moves that lead to it, and is not a vertex of the game.

    >>> import networkx as nx
    >>> graph = nx.DiGraph([("s", "coin"), ("s", "lose")], start="s")
    >>> graph.nodes["s"]["player"] = "max"
    >>> graph.add_edges_from([("coin", "win"), ("coin", "s")], probability="1/2")
    >>> from_networkx(graph)
    <Game: MDP with 4 vertices, 3 choices and 4 branches>
    """
    if isinstance(graph, type) or not hasattr(graph, "is_directed"):
        raise ModelError(
            f"expected a Game or a networkx DiGraph, not {type(graph).__name__}; {to_model(graph)}"
        )
    return game_of_graph(graph, normalize, is_typed=True)


def game_of_graph(graph: Any, normalize: bool, is_typed: bool = False) -> Game:
    """Only a graph that `is_typed` may have slips: a written file can name a reward anything."""
    if not graph.is_directed():
        raise ModelError("the graph is undirected; a game needs a networkx DiGraph")
    flat = _FlatGraph(graph, is_typed)
    objective = graph.graph.get("objective")
    return Game(
        flat.tables(),
        start=graph.graph.get("start"),
        objective=objective if isinstance(objective, Objective) else None,
        normalize=normalize,
        steps_are_ambiguous=flat.steps_are_ambiguous(),
    )


class _FlatGraph:
    """A graph's nodes and edges in arrays, with the edges grouped by their source."""

    def __init__(self, graph: Any, is_typed: bool) -> None:
        self.names = list(graph)
        self.nodes = [attributes for _, attributes in graph.nodes(data=True)]
        position = {name: place for place, name in enumerate(self.names)}
        rows = [neighbours for _, neighbours in graph.adjacency()]
        if graph.is_multigraph():
            degrees = [sum(map(len, row.values())) for row in rows]
            targets = [position[to] for row in rows for to, keyed in row.items() for _ in keyed]
            self.edges = [edge for row in rows for keyed in row.values() for edge in keyed.values()]
        else:
            degrees = list(map(len, rows))
            targets = [position[to] for row in rows for to in row]
            self.edges = [edge for row in rows for edge in row.values()]
        self.degree, self.target = np.array(degrees, np.intp), np.array(targets, np.intp)
        self.edge_start = starts(self.degree)
        self.source = rows_of(self.edge_start)
        self.node_keys, self.edge_keys = set().union(*self.nodes), set().union(*self.edges)
        if is_typed:
            check_spelling([*self.nodes, *self.edges], self.node_keys | self.edge_keys)
        self.probabilities = [edge.get("probability") for edge in self.edges]
        self.owner = self._owners()
        self.is_move = self.owner[self.source] != NATURE
        self.actions = [self.edges[edge].get("action") for edge in np.flatnonzero(self.is_move)]
        # The nodes that could be the chance half of an action.
        self.halfway = (self.owner == NATURE) & (self.degree > 0)
        self.halfway &= np.bincount(self.target[self.is_move], minlength=len(rows)) > 0
        self.halfway[self.target[~self.is_move]] = False
        if graph.graph.get("start") in graph:
            self.halfway[position[graph.graph["start"]]] = False
        self.instant = self._instants()

    def node(self, node: int | np.integer[Any]) -> str:
        return f"vertex {self.names[node]!r}"

    def edge(self, edge: int | np.integer[Any]) -> str:
        return f"edge {self.names[self.source[edge]]!r} -> {self.names[self.target[edge]]!r}"

    def _owners(self) -> Array:
        owner = player_codes([node.get("player") for node in self.nodes], self.node)
        weighted = np.array([p is not None for p in self.probabilities], bool)
        some_weighted = reduce_rows(np.maximum, weighted, self.edge_start)
        if (unowned := (owner == UNSTATED) & (self.degree > 1) & ~some_weighted).any():
            raise ModelError(
                f"{self.node(unowned.argmax())} has several out-edges: give it a 'player' "
                "('max' or 'min'), or give each of its edges a 'probability'"
                + passed_over(self.node_keys | self.edge_keys)
            )
        owner[owner == UNSTATED] = NATURE
        by_chance = owner[self.source] == NATURE
        if (stray := weighted & ~by_chance).any():
            raise ModelError(
                f"{self.edge(stray.argmax())} has a probability, but a player chooses it. "
                "Lead it to a nature node, and put the probabilities on that node's edges"
            )
        if (missing := by_chance & ~weighted & (self.degree[self.source] > 1)).any():
            hint = PARITY_PLAYERS if "priority" in self.node_keys else passed_over(self.edge_keys)
            raise ModelError(f"{self.edge(missing.argmax())} needs a 'probability'{hint}")
        return owner

    def _instants(self) -> Array:
        flags = [node.get("instant") for node in self.nodes]
        for node, flag in enumerate(flags if "instant" in self.node_keys else ()):
            if flag not in (None, True, False):
                raise ModelError(f"{self.node(node)}: instant must be True or False, not {flag!r}")
        instant = np.array([bool(flag) for flag in flags], bool)
        if (invalid := instant & ~self.halfway).any():
            raise ModelError(
                f"{self.node(invalid.argmax())} cannot be instant: that takes a nature node that "
                "has out-edges, is entered from players' vertices and no others, and is no start"
            )
        return instant

    def steps_are_ambiguous(self) -> bool:
        reached = self.target[self.is_move]
        return (
            all(node.get("instant") is None for node in self.nodes)
            and all(action is not None for action in self.actions)
            and bool((self.owner[reached] == NATURE).all() and self.halfway[reached].any())
        )

    def tables(self) -> Tables:
        kept = ~self.instant
        # A choice is a player's edge, or the first edge of a nature vertex.
        first = self.edge_start[self.source] == np.arange(len(self.edges))
        is_choice = self.is_move | (first & kept[self.source])
        choices = np.flatnonzero(is_choice)
        moves = self.is_move[choices]
        # Its branches are the edges of the node that throws the dice, or else the move itself.
        dice = np.where(moves, self.target[choices], self.source[choices])
        random = ~moves | self.instant[dice]
        branch_start = starts(np.where(random, self.degree[dice], 1))
        branches = choices[rows_of(branch_start)]
        branches[random[rows_of(branch_start)]] = entries_of(self.edge_start, dice[random])
        arena = Arena(
            self.owner[kept],
            starts(count_rows(is_choice, self.edge_start)[kept]),
            branch_start,
            starts(kept)[self.target[branches]],
        )
        weight = Numbers.of([1 if p is None else p for p in self.probabilities], self.edge)
        rewards = {
            name: reward
            for name in sorted((self.node_keys | self.edge_keys) - RESERVED_ATTRIBUTES, key=str)
            if (reward := self._reward(name, choices, branches)).parts()
        }
        return Tables(
            Names(self.names[node] for node in np.flatnonzero(kept).tolist()),
            arena,
            weight[branches],
            self._actions(moves),
            rewards,
            {name: mask[kept] for name, mask in self._labels().items()},
            self._priorities()[kept] if "priority" in self.node_keys else None,
        )

    def _actions(self, moves: Array) -> Actions:
        """A move is named by its action, else by its successor, and no name may repeat."""
        edges = np.flatnonzero(self.is_move)
        successors = [self.names[node] for node in self.target[edges].tolist()]
        code_of: dict[Hashable, int] = {}
        try:
            named = [
                code_of.setdefault(successor if action is None else action, len(code_of))
                for action, successor in zip(self.actions, successors, strict=True)
            ]
        except TypeError as error:
            raise ModelError(f"an action must be a name, such as a string: {error}") from None
        names = list(code_of)
        pairs = np.sort(self.source[edges] * np.int64(len(names)) + np.array(named, np.int64))
        if (repeated := pairs[1:] == pairs[:-1]).any():
            node, code = divmod(int(pairs[repeated.argmax()]), len(names))
            raise ModelError(
                f"{self.node(node)} has two moves called {names[code]!r}: give each of its edges "
                "an 'action' of its own"
            )
        nameless = np.array([action is None for action in self.actions], bool)
        codes = np.full(len(moves), BY_SUCCESSOR, np.int32)
        codes[moves] = np.where(nameless & ~self.instant[self.target[edges]], BY_SUCCESSOR, named)
        return Actions(codes, names)

    def _reward(self, name: str, choices: Array, branches: Array) -> Reward:
        on_nodes = _column(self.nodes, name, self.node) if name in self.node_keys else None
        on_edges = _column(self.edges, name, self.edge) if name in self.edge_keys else None
        moves = self.is_move[choices]
        by_choice = by_branch = None
        if on_edges is not None:
            by_choice = on_edges[choices].only(moves)
            by_branch = on_edges[branches].only(~self.is_move[branches])
        if on_nodes is not None and on_nodes.floats[self.instant].any():
            halves = self.target[choices]
            at_half = on_nodes[halves].only(moves & self.instant[halves])
            by_choice = at_half if by_choice is None else exact_sum(by_choice, at_half)
        return Reward(on_nodes and on_nodes[~self.instant], by_choice, by_branch).trimmed()

    def _labels(self) -> dict[str, Array]:
        columns = {
            name: [node.get(name, False) for node in self.nodes]
            for name in sorted(self.node_keys - RESERVED_ATTRIBUTES - {DEFAULT_REWARD}, key=str)
        }
        return {
            name: np.array(column)
            for name, column in columns.items()
            if set(map(type, column)) <= {bool, np.bool_}
        }

    def _priorities(self) -> Array:
        priorities = [node.get("priority") for node in self.nodes]
        for node, priority in enumerate(priorities):
            if priority is not None and not (
                isinstance(priority, Real)
                and priority % 1 == 0
                and not priority < 0
                and priority < NONE
            ):
                raise ModelError(
                    f"{self.node(node)}: the priority is {priority!r}, but must be a whole number "
                    f"from 0 to {NONE - 1}"
                )
            if priority is not None and self.instant[node]:
                raise ModelError(
                    f"{self.node(node)} is instant, and so no vertex that could have a priority: "
                    "leave out one of the two"
                )
        return np.array([NONE if priority is None else priority for priority in priorities], int)


def _column(items: list[dict[str, Any]], name: str, where: Callable[[int], str]) -> Numbers | None:
    """An attribute's numbers, with 0 where it is absent, or None if it is not numeric."""
    column = [item.get(name) for item in items]
    types = set(map(type, column)) - {type(None)}
    numeric = [kind is not bool and issubclass(kind, Real | Decimal) for kind in types]
    required = name == DEFAULT_REWARD
    if not required and not ((types and all(numeric)) or str in types):
        return None
    try:
        return Numbers.of([0 if number is None else number for number in column], where)
    except ModelError:
        if required:
            raise
        return None
