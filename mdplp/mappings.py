"""Read-only mappings that put the user's own names on arrays of results."""

from __future__ import annotations

from collections.abc import (
    Callable,
    Hashable,
    ItemsView,
    Iterable,
    Iterator,
    Mapping,
    Sequence,
    ValuesView,
)
from itertools import islice
from typing import Any, TypeVar

import numpy as np

from mdplp.errors import UnknownName
from mdplp.lazy import cached_property
from mdplp.model.arena import NATURE, Array
from mdplp.model.mixtures import COLUMNS, ROWS, layout_of
from mdplp.model.moves import chosen_moves, movers
from mdplp.model.names import Names
from mdplp.model.packing import Compact
from mdplp.model.rationals import as_fraction
from mdplp.model.tables import Tables

Item = TypeVar("Item")

ROWS_SHOWN = 40


class _ByVertex(Compact, Mapping[Hashable, Item]):
    def _all(self) -> Iterable[Item]:
        """The entries in order. Subclasses get them without a lookup for each."""
        return map(self.__getitem__, self)

    def values(self) -> ValuesView[Item]:
        return _Entries(self)

    def items(self) -> ItemsView[Hashable, Item]:
        return _Pairs(self)

    def __repr__(self) -> str:
        shown = [f"{name!r}: {self[name]!r}" for name in islice(self, ROWS_SHOWN)]
        return "{" + ", ".join(shown + ["..."] * (len(self) > ROWS_SHOWN)) + "}"


class _Entries(ValuesView[Any]):
    _mapping: _ByVertex[Any]

    def __iter__(self) -> Iterator[Any]:
        return iter(self._mapping._all())


class _Pairs(ItemsView[Hashable, Any]):
    _mapping: _ByVertex[Any]

    def __iter__(self) -> Iterator[tuple[Hashable, Any]]:
        return zip(self._mapping, self._mapping._all(), strict=True)


class Values(_ByVertex[Any]):
    """A number for each vertex. `numpy.asarray` gives them in the order of `game.vertices`."""

    def __init__(self, names: Names, numbers: Array) -> None:
        self._names, self._numbers = names, numbers
        numbers.flags.writeable = False

    def __getitem__(self, name: Hashable) -> Any:
        return as_fraction(self._numbers.item(self._names.position(name)))

    def __iter__(self) -> Iterator[Hashable]:
        return iter(self._names.vertices)

    def __len__(self) -> int:
        return len(self._names)

    def __contains__(self, name: object) -> bool:
        return self._names.find(name) is not None

    def _all(self) -> Iterable[Any]:
        return np.asarray(self).tolist()

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Array:
        if self._numbers.dtype == object:
            return np.array([as_fraction(number) for number in self._numbers], dtype or object)
        return np.array(self._numbers, dtype, copy=copy)


class _AtPlayers(_ByVertex[Item]):
    """A mapping over the vertices at which a player has a move."""

    def __init__(self, tables: Tables) -> None:
        self.tables = tables

    def _movers(self) -> Array:
        return np.flatnonzero(movers(self.tables))

    def _has_move(self, vertex: int | None) -> bool:
        owner, choice_start = self.tables.arena[:2]
        return (
            vertex is not None
            and owner[vertex] != NATURE
            and choice_start[vertex] < choice_start[vertex + 1]
        )

    def _position(self, name: Hashable) -> int:
        vertex = self.tables.names.position(name)
        if not self._has_move(vertex):
            raise UnknownName(f"no player has a move at vertex {name!r}")
        return vertex

    def __iter__(self) -> Iterator[Hashable]:
        return map(self.tables.names.vertices.__getitem__, self._movers().tolist())

    def __len__(self) -> int:
        return len(self._movers())

    def __contains__(self, name: object) -> bool:
        return bool(self._has_move(self.tables.names.find(name)))


class Strategy(_AtPlayers[Hashable]):
    """Both players' moves: the action's name, else the successor.

    `numpy.asarray` gives them in the order of `game.vertices`, with None where no player moves.
    """

    def __init__(self, tables: Tables, offsets: Array) -> None:
        super().__init__(tables)
        self.offsets = offsets

    def __getitem__(self, name: Hashable) -> Hashable:
        vertex = self._position(name)
        return self.tables.moves(vertex)[self.offsets[vertex]]

    def _all(self) -> Iterable[Hashable]:
        return chosen_moves(self.tables, self.offsets)[movers(self.tables)].tolist()

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Array:
        moves = chosen_moves(self.tables, self.offsets)
        if dtype is None and set(map(type, moves)) == {int}:
            return np.array(moves.tolist())
        return np.asarray(moves, dtype)


class MixedStrategy(_AtPlayers[tuple[Any, Any]]):
    """With simultaneous moves, a pair of probability vectors: for the rows, and for the columns.

    `rows` and `columns` are one player's part, with None in place of the other's vector.
    """

    def __init__(
        self, tables: Tables, chances: Array, layout: Array, sides: tuple[int, ...] = (0, 1)
    ) -> None:
        super().__init__(tables)
        self.chances, self._layout, self.sides = chances, layout, sides

    def __getitem__(self, name: Hashable) -> tuple[Any, Any]:
        first, middle, last = self._layout[2 * self._position(name) :][:3]
        pair = self.chances[first:middle], self.chances[middle:last]
        rows, columns = (pair[side].copy() if side in self.sides else None for side in (0, 1))
        return rows, columns

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Mapping) or self.keys() != other.keys():
            return False
        return all(all(map(np.array_equal, pair, other[name])) for name, pair in self.items())

    @property
    def rows(self) -> MixedStrategy:
        """The row player's strategy alone."""
        return MixedStrategy(self.tables, self.chances, self._layout, (ROWS,))

    @property
    def columns(self) -> MixedStrategy:
        """The column player's strategy alone."""
        return MixedStrategy(self.tables, self.chances, self._layout, (COLUMNS,))


class ByMove(_AtPlayers[dict[Hashable, Any]]):
    """For each vertex, a number for each of its moves."""

    def __init__(self, tables: Tables, numbers: Callable[[int], list[Any]]) -> None:
        super().__init__(tables)
        self._numbers = numbers

    def __getitem__(self, name: Hashable) -> dict[Hashable, Any]:
        vertex = self._position(name)
        return dict(zip(self.tables.moves(vertex), self._numbers(vertex), strict=True))

    def __reduce__(self) -> tuple[Any, ...]:
        """As a `dict`, because the function is a closure."""
        return dict, (), None, None, iter(self.items())


class Strategies(Compact, Sequence[Strategy]):
    """With a horizon, the strategy for each step, from 0. Mixed ones have chances as `offsets`."""

    def __init__(self, tables: Tables, offsets: Array) -> None:
        self.tables, self.offsets = tables, offsets

    def __getitem__(self, step: Any) -> Any:
        if isinstance(step, slice):
            return Strategies(self.tables, self.offsets[step])
        if not isinstance(step, int | np.integer):
            raise UnknownName(f"with a horizon the step comes first: strategy[0][{step!r}]")
        if not -len(self) <= step < len(self):
            raise IndexError(f"there is no step {step}: the {len(self)} steps count from 0")
        if self.tables.columns is not None:
            return MixedStrategy(self.tables, self.offsets[step], self._layout)
        return Strategy(self.tables, self.offsets[step])

    @cached_property
    def _layout(self) -> Array:
        return layout_of(self.tables)

    def __len__(self) -> int:
        return len(self.offsets)

    def __repr__(self) -> str:
        return f"[{', '.join([*map(repr, self[:5]), *['...'] * (len(self) > 5)])}]"
