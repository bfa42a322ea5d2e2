"""The one result type: arrays inside, the user's own names outside."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterator, Mapping
from itertools import islice
from typing import Any, TypeVar

import numpy as np

from mdplp.errors import ModelError, UnknownName
from mdplp.model.arena import NATURE, NONE, Array, lengths
from mdplp.model.game import Game
from mdplp.model.names import Names
from mdplp.model.objectives import Objective
from mdplp.model.tables import Tables
from mdplp.solvers.equations import Equations
from mdplp.solvers.methods import Outcome, Stats
from mdplp.text import plain, table

Item = TypeVar("Item")

ROWS_SHOWN = 40


class _ByVertex(Mapping[Hashable, Item]):
    def __repr__(self) -> str:
        shown = [f"{name!r}: {self[name]!r}" for name in islice(self, ROWS_SHOWN)]
        return "{" + ", ".join(shown + ["..."] * (len(self) > ROWS_SHOWN)) + "}"


class Values(_ByVertex[float]):
    """A number for each vertex. `numpy.asarray` gives them in the order of `game.vertices`."""

    def __init__(self, names: Names, numbers: Array) -> None:
        self._names, self._numbers = names, numbers
        numbers.flags.writeable = False

    def __getitem__(self, name: Hashable) -> float:
        return self._numbers.item(self._names.position(name))

    def __iter__(self) -> Iterator[Hashable]:
        return iter(self._names.vertices)

    def __len__(self) -> int:
        return len(self._names)

    def __contains__(self, name: object) -> bool:
        return self._names.find(name) is not None

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Array:
        return np.array(self._numbers, dtype, copy=copy)


class _AtPlayers(_ByVertex[Item]):
    """A mapping over the vertices at which a player has a move."""

    def __init__(self, tables: Tables) -> None:
        self._tables = tables

    def _movers(self) -> Array:
        arena = self._tables.arena
        return np.flatnonzero((arena.owner != NATURE) & (lengths(arena.choice_start) > 0))

    def _has_move(self, vertex: int | None) -> bool:
        owner, choice_start = self._tables.arena[:2]
        return (
            vertex is not None
            and owner[vertex] != NATURE
            and choice_start[vertex] < choice_start[vertex + 1]
        )

    def _position(self, name: Hashable) -> int:
        vertex = self._tables.names.position(name)
        if not self._has_move(vertex):
            raise UnknownName(f"no player has a move at vertex {name!r}")
        return vertex

    def __iter__(self) -> Iterator[Hashable]:
        return map(self._tables.names.vertices.__getitem__, self._movers().tolist())

    def __len__(self) -> int:
        return len(self._movers())

    def __contains__(self, name: object) -> bool:
        return bool(self._has_move(self._tables.names.find(name)))


class Strategy(_AtPlayers[Hashable]):
    """Both players' moves: the action's name, else the successor."""

    def __init__(self, tables: Tables, offsets: Array) -> None:
        super().__init__(tables)
        self._offsets = offsets

    def __getitem__(self, name: Hashable) -> Hashable:
        vertex = self._position(name)
        return self._tables.moves(vertex)[self._offsets[vertex]]


class _ByMove(_AtPlayers[dict[Hashable, float]]):
    def __init__(self, tables: Tables, numbers: Callable[[int], list[float]]) -> None:
        super().__init__(tables)
        self._numbers = numbers

    def __getitem__(self, name: Hashable) -> dict[Hashable, float]:
        vertex = self._position(name)
        return dict(zip(self._tables.moves(vertex), self._numbers(vertex), strict=True))


def _named(game: Game, equations: Equations, numbers: Array) -> Values:
    numbers = numbers[: len(game.vertices)]
    return Values(game.tables.names, numbers if equations.sign > 0 else 0.0 - numbers)


def named_bounds(
    game: Game, equations: Equations, lower: Array, upper: Array
) -> tuple[Values, Values]:
    """The lower and upper bounds of the game, from those of its equations."""
    lower, upper = (lower, upper) if equations.sign > 0 else (upper, lower)
    return _named(game, equations, lower), _named(game, equations, upper)


class Solution:
    """A proved answer.

    `values`, `lower` and `upper` map every vertex to a number, with the true value between the
    bounds. `strategy` maps each vertex at which a player moves to a move; the maximiser's moves
    secure `lower`, and the minimiser's `upper`. `stats` says what the solve took.
    """

    def __init__(
        self, game: Game, objective: Objective, equations: Equations, outcome: Outcome
    ) -> None:
        proved = outcome.proved
        self.game, self.objective = game, objective
        self.stats: Stats = outcome.stats
        self.values = _named(game, equations, proved.values)
        self.lower, self.upper = named_bounds(game, equations, proved.lower, proved.upper)
        first = equations.system.choice_start[:-1]
        offsets = np.where(proved.strategy == NONE, 0, proved.strategy - first)
        self.strategy = Strategy(game.tables, offsets)
        self._system, self._sign, self._outcome = equations.system, equations.sign, outcome

    @property
    def value(self) -> float:
        """The value at the start vertex."""
        if self.game.start is None:
            raise ModelError("the model has no start vertex; use solution.values[vertex]")
        return self.values[self.game.start]

    @property
    def policy(self) -> Strategy:
        """The strategy, under its name in books on MDPs."""
        return self.strategy

    @property
    def flows(self) -> Mapping[Hashable, dict[Hashable, float]]:
        """For the LP methods, `flows[vertex][move]`: how often that move is made, discounted.

        It is the sum over plays from all vertices that have an equation, one from each.
        """
        flows = self._outcome.flows
        if flows is None:
            raise ModelError("only method='dual-lp' and method='lp' give flows")
        return _ByMove(self.game.tables, lambda vertex: flows[self._choices(vertex)].tolist())

    def q_values(self, vertex: Hashable) -> dict[Hashable, float]:
        """For each move at a vertex, the value of making it and playing optimally after."""
        return _ByMove(self.game.tables, self._q_values)[vertex]

    def _choices(self, vertex: int) -> range:
        return range(*self._system.choice_start[vertex : vertex + 2].tolist())

    def _q_values(self, vertex: int) -> list[float]:
        system, values = self._system, self._outcome.proved.values
        result = []
        for choice in self._choices(vertex):
            branches = slice(*system.branch_start[choice : choice + 2])
            later = system.probability[branches] @ values[system.successor[branches]]
            now = system.reward[choice] if len(system.reward) else 0
            result.append(float(self._sign * (now + system.discount * later)) + 0.0)
        return result

    def __repr__(self) -> str:
        """A table with a row for each vertex, cut short for a large model."""
        game = self.game
        names = list(islice(game.vertices, ROWS_SHOWN))
        if game.start is not None and game.start not in names:
            names[-1] = game.start
        rows = [
            [
                plain(name),
                f"{self.values[name]:.12g}",
                _error_bound(self.lower[name], self.values[name], self.upper[name]),
                plain(self.strategy[name]) if name in self.strategy else "",
            ]
            for name in names
        ]
        lines = table(["vertex", "value", "error", "move"], rows)
        if hidden := len(game.vertices) - len(names):
            lines.append(f"... and {hidden:,} more vertices")
        if game.start is not None:
            lines.append(f"value at the start, {plain(game.start)}: {self.value:.12g}")
        return "\n".join(lines)


def _error_bound(lower: float, value: float, upper: float) -> str:
    error = max(value - lower, upper - value)
    return f"< 1e{int(np.floor(np.log10(error))) + 1}" if error else "exact"
