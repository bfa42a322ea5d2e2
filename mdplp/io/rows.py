"""From a table with one row for each transition to a game's tables, without a Python loop."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from mdplp.errors import ModelError
from mdplp.io.players import completed, owners
from mdplp.model.arena import (
    INDEX,
    NATURE,
    Arena,
    Array,
    entries_of,
    lengths,
    run_starts,
    stable_order,
    starts,
)
from mdplp.model.names import Names
from mdplp.model.numbers import Numbers
from mdplp.model.tables import BY_POSITION, BY_SUCCESSOR, Actions, Reward, Tables

BLANK = -1


class Column(NamedTuple):
    """Row i holds `values[codes[i]]`, or nothing if its code is BLANK."""

    codes: Array
    values: Sequence[Any]

    @classmethod
    def of(cls, cells: Iterable[Hashable]) -> Column:
        """Values in the order in which they first appear. None is blank."""
        code_of: dict[Hashable, int] = {None: BLANK}
        try:
            codes = [code_of.setdefault(cell, len(code_of) - 1) for cell in cells]
        except TypeError as error:
            raise ModelError(
                f"names must be hashable, such as strings or tuples: {error}"
            ) from None
        return cls(np.array(codes, np.intp), list(code_of)[1:])

    def mapped(self, convert: Callable[[Any], Hashable]) -> Column:
        """The converted values. Those that become equal are joined, and None is blank."""
        codes, values = Column.of(map(convert, self.values))
        return Column(np.append(codes, BLANK)[self.codes], values)

    def first_row(self, code: int) -> int:
        """Where a value first appears."""
        return int(np.argmax(self.codes == code))


@dataclass
class Rows:
    """Transitions in any order, with the vertices by position.

    A row with a BLANK successor only declares its state; the reward in it is the state's own.
    """

    names: Names
    source: Array
    action: Column
    successor: Array
    weight: Numbers
    rewards: Mapping[str, Numbers] = field(default_factory=dict)

    def owners(self, player: Any) -> Array:
        """A builder's `player=` as an array. By default "max" moves wherever there is an action."""
        acts = np.zeros(len(self.names), bool)
        named = self.action.codes != BLANK
        acts[self.source if named.all() else self.source[named]] = True
        if player is None or np.isscalar(player):
            return owners(player, self.names.vertices, acts) * acts
        if callable(player) and not isinstance(player, Mapping):
            # Users' functions need not know the states at which the play has ended.
            movers = np.unique(self.source[self.successor != BLANK]).tolist()
            player = {name: player(name) for name in map(self.names.vertices.__getitem__, movers)}
        elif hasattr(player, "to_dict"):  # a pandas Series, which goes by its index
            player = player.to_dict()
        elif not isinstance(player, Mapping) and self._are_numbered():
            player = dict(enumerate(player))
        return owners(player, self.names.vertices, self._decides())

    def completed(self, stated: Array) -> Array:
        """The players, which may be UNSTATED only where there is nothing to decide."""
        return completed(stated, self.names.vertices, self._decides())

    def _are_numbered(self) -> bool:
        vertices = self.names.vertices
        return vertices != range(len(vertices)) and all(type(name) is int for name in vertices)

    def _decides(self) -> Array:
        named = self.action.codes != BLANK
        some_action = np.zeros(len(self.names), np.intp)
        some_action[self.source[named]] = self.action.codes[named]
        differs = named & (some_action[self.source] != self.action.codes)
        return np.bincount(self.source[differs], minlength=len(self.names)) > 0

    def tables(self, owner: Array) -> Tables:
        """The rows of one state and action are one choice."""
        declares = self.successor == BLANK
        moves: Array | slice = np.flatnonzero(~declares) if declares.any() else slice(None)
        source, codes = self.source[moves], self.action.codes[moves]
        kinds = len(self.action.values) + 1
        sure = None
        if (nameless := codes == BLANK).any():
            # A player's sure move needs no name: it goes by its successor.
            sure = nameless & (owner[source] != NATURE) & (self.weight.floats[moves] == 1)
            codes = np.where(sure, kinds - 1 + self.successor[moves], codes)
            kinds += len(self.names)
        order, branch_start, first = grouped(source, codes + 1, kinds)
        codes = codes[first]
        if sure is not None:
            codes = np.where(
                sure[first], BY_SUCCESSOR, np.where(codes == BLANK, BY_POSITION, codes)
            )
        rows = order if isinstance(moves, slice) else moves[order]
        choice_start = starts(np.bincount(source[first], minlength=len(self.names)))
        return Tables(
            self.names,
            Arena(owner, choice_start, branch_start, self.successor.astype(INDEX)[rows]),
            self.weight[rows],
            Actions(codes.astype(np.int32), self.action.values),
            {
                name: Reward(self._own(paid, declares), None, paid[rows]).trimmed()
                for name, paid in self.rewards.items()
            },
        )

    def _own(self, paid: Numbers, declares: Array) -> Numbers | None:
        if not declares.any():
            return None
        rows = np.flatnonzero(declares & (paid.floats != 0))
        counts = np.bincount(self.source[rows], minlength=len(self.names))
        if counts.max() > 1:
            name = self.names.vertices[int(counts.argmax())]
            raise ModelError(f"vertex {name!r} has a reward of its own twice")
        row = np.zeros(len(counts), np.intp)
        row[self.source[rows]] = rows
        return paid[row].only(counts > 0)


def grouped(source: Array, action: Array, actions: int) -> tuple[Array | slice, Array, Array]:
    """The order that groups rows into choices, the choices' offsets in it, and their first rows."""
    keys = source * np.int64(actions) + action
    order = stable_order(keys)
    offsets = run_starts(keys[order])
    if isinstance(order, slice):
        return order, offsets, offsets[:-1]
    first = order[offsets[:-1]]
    if np.count_nonzero(keys[1:] != keys[:-1]) >= 2 * len(first):
        return order, offsets, first  # the rows are scattered, and show no order of actions
    choices = stable_order(source[first] * np.int64(len(keys)) + first)
    if isinstance(choices, slice):
        return order, offsets, first
    return order[entries_of(offsets, choices)], starts(lengths(offsets)[choices]), first[choices]


def distinct_rows(words: Array, factorize: Callable[[Array], Any]) -> tuple[Array, Array]:
    """A code for each row of a matrix of whole numbers, and for each code a row that has it."""
    codes, distinct = factorize(words[:, 0])
    for column in words.T[1:]:
        if (column != column[:1]).any():
            own, values = factorize(column)
            codes, distinct = factorize(codes * len(values) + own)
    examples = np.empty(len(distinct), np.intp)
    examples[codes] = np.arange(len(codes))
    return codes, examples


def vertices_of(names: Column) -> tuple[Names, Array]:
    """The vertices, and each row's position among them. Whole numbers are put in order."""
    if not names.values or any(type(name) is not int for name in names.values):
        return Names(names.values), names.codes
    ordered = sorted(names.values)
    position = {name: place for place, name in enumerate(ordered)}
    codes = np.array([*map(position.get, names.values), BLANK])[names.codes]
    is_range = ordered[0] == 0 and ordered[-1] == len(ordered) - 1
    return Names(range(len(ordered)) if is_range else ordered), codes
