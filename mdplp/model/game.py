"""The one model type."""

from __future__ import annotations

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from mdplp.errors import ModelError, UnknownName
from mdplp.model.arena import MAX, MIN, NATURE, Array, lengths
from mdplp.model.fixing import fixed, weights_of
from mdplp.model.graph_form import graph_of
from mdplp.model.mixtures import chances_of, following, refuse_simultaneous
from mdplp.model.names import VertexSet, listing, suggestion
from mdplp.model.objectives import Objective
from mdplp.model.packing import Compact
from mdplp.model.tables import Tables
from mdplp.model.validation import validated


class _Labels(dict[str, VertexSet]):
    def __missing__(self, name: str) -> VertexSet:
        hint = suggestion(name, self) or f"; the labels are: {listing(self) or 'none'}"
        raise UnknownName(f"there is no label {name!r}{hint}")


class Game(Compact):
    """An immutable Markov chain (no player), MDP (one) or stochastic game (two).

    Make one with a `from_...` function, `explore` or `read`.

    `start` is the start vertex and `objective` the objective that a file states; either may be
    None. Where chance picks the start, `start_distribution` gives each vertex's probability.
    `tables` and `probability` are the arrays that solvers work on, and not public.

    >>> import mdplp
    >>> game = mdplp.from_transitions([("s", "wait", "s", 1), ("s", "go", "goal", 1)], start="s")
    >>> list(game.vertices), game.moves(game.start)
    (['s', 'goal'], ['wait', 'go'])
    """

    tables: Tables
    probability: Array
    start: Hashable | None
    start_distribution: Mapping[Hashable, float] | None
    objective: Objective | None
    steps_are_ambiguous: bool

    def __init__(
        self,
        tables: Tables,
        *,
        start: Hashable | None = None,
        objective: Objective | None = None,
        normalize: bool = False,
        steps_are_ambiguous: bool = False,
        start_distribution: Mapping[Hashable, float] | None = None,
    ) -> None:
        if not isinstance(tables, Tables):
            raise ModelError(
                "a Game is not made directly: use mdplp.from_networkx(graph), another from_... "
                "function, explore or read"
            )
        tables, probability = validated(tables, normalize)
        if start is not None:
            try:
                start = tables.names.vertices[tables.names.position(start)]
            except UnknownName as error:
                raise ModelError(f"the start is not valid: {error}") from None
        vars(self).update(
            tables=tables,
            probability=probability,
            start=start,
            start_distribution=start_distribution,
            objective=objective,
            steps_are_ambiguous=steps_are_ambiguous,
        )

    def __setattr__(self, name: str, value: Any) -> None:
        raise AttributeError("a Game is immutable; edit game.to_networkx() and build a new one")

    @property
    def vertices(self) -> Sequence[Hashable]:
        """The vertices by name, in the order of every array of results."""
        return self.tables.names.vertices

    @property
    def labels(self) -> Mapping[str, VertexSet]:
        """The named sets of vertices."""
        names, labels = self.tables.names, self.tables.labels
        return _Labels({label: VertexSet(names, mask) for label, mask in labels.items()})

    @property
    def valuations(self) -> Mapping[str, Array]:
        """For each state variable of a PRISM, JANI or UMB model, its value at every vertex."""
        return self.tables.names.valuations

    @property
    def is_simultaneous(self) -> bool:
        """Whether both players move at once, as in the games of `from_matrix_games`."""
        return self.tables.columns is not None

    def moves(self, vertex: Hashable) -> Any:
        """The names of a vertex's moves; with simultaneous moves, of its rows and its columns."""
        named = self.tables.sides if self.is_simultaneous else self.tables.moves
        return named(self.tables.names.position(vertex))

    def fix(self, strategy: Any) -> Game:
        """The MDP or chain in which the strategy's vertices belong to nature and follow it.

        The strategy maps some or all players' vertices to a move, or to `{move: probability}`.
        With simultaneous moves it maps them to a pair, with None for a player who stays free.
        """
        if self.is_simultaneous:
            return self.with_tables(following(self.tables, chances_of(self.tables, strategy)))
        covered, chances = weights_of(self.tables, strategy)
        tables = fixed(self.tables, covered, chances)
        owner = np.where(covered, NATURE, tables.arena.owner)
        return self.with_tables(replace(tables, arena=tables.arena._replace(owner=owner)))

    def with_tables(self, tables: Tables) -> Game:
        """The same game with other tables, which were derived from its own. Not public."""
        return Game(
            tables,
            start=self.start,
            start_distribution=self.start_distribution,
            objective=self.objective,
            normalize=True,
            steps_are_ambiguous=self.steps_are_ambiguous,
        )

    def to_networkx(self) -> Any:
        """The game graph. The chance half of an action becomes an `instant` node."""
        refuse_simultaneous(self.tables, "a game graph")
        return graph_of(self.tables, self.start, self.objective, self.steps_are_ambiguous)

    def __repr__(self) -> str:
        owner, choice_start, branch_start, successor = self.tables.arena
        players = np.isin([MAX, MIN], owner[lengths(choice_start) > 0]).sum()
        kind = ("Markov chain", "MDP", "two-player game")[players]
        kind = "simultaneous-move game" if self.is_simultaneous else kind
        return (
            f"<Game: {kind} with {len(owner):,} vertices, {len(branch_start) - 1:,} choices and "
            f"{len(successor):,} branches>"
        )
