"""A game's data as builders supply it, before and after validation."""

from __future__ import annotations

from collections import Counter
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

import numpy as np

from mdplp.errors import ModelError
from mdplp.model.arena import NATURE, Arena, Array, count_rows, row_of, rows_of, starts
from mdplp.model.names import Names
from mdplp.model.numbers import Numbers
from mdplp.model.packing import Compact

# Action codes of moves with no name of their own.
BY_SUCCESSOR, BY_POSITION = -1, -2


class Actions(NamedTuple):
    """Choice c is called `names[codes[c]]`, unless its code is one of the two above."""

    codes: Array
    names: Sequence[Hashable]


class Reward(NamedTuple):
    """One reward structure. A step pays the sum of the parts that are present."""

    vertex: Numbers | None = None
    choice: Numbers | None = None
    branch: Numbers | None = None

    def parts(self) -> list[Numbers]:
        """The parts that are present."""
        return [part for part in self if part is not None]

    def trimmed(self) -> Reward:
        """The same without its all-zero parts, unless it has no others."""
        paying = Reward(*(part if part and part.floats.any() else None for part in self))
        return paying if paying.parts() else self


@dataclass(frozen=True, eq=False)
class Tables(Compact):
    """The arena with its names and numbers. A choice's probabilities are `weight` over its sum.

    With simultaneous moves, vertex v's choices are the cells of a matrix with `columns[v]` columns,
    row by row, and each is named by a pair. The arena then gives every vertex to the row player.
    """

    names: Names
    arena: Arena
    weight: Numbers
    actions: Actions | None = None
    rewards: Mapping[str, Reward] = field(default_factory=dict)
    labels: Mapping[str, Array] = field(default_factory=dict)
    priority: Array | None = None
    columns: Array | None = None

    def sides(self, vertex: int) -> tuple[list[Hashable], list[Hashable]]:
        """With simultaneous moves, the names of a vertex's rows and of its columns."""
        assert self.columns is not None
        cells: list[Any] = self.moves(vertex)
        width = int(self.columns[vertex])
        return [row for row, _ in cells[::width]], [column for _, column in cells[:width]]

    def moves(self, vertex: int) -> list[Hashable]:
        """The names of a vertex's choices. Those that would share a name go by position."""
        first, last = self.arena.choice_start[vertex : vertex + 2].tolist()
        names = [self._move(choice, choice - first) for choice in range(first, last)]
        if len(set(names)) == len(names):
            return names
        uses = Counter(names)
        return [name if uses[name] == 1 else position for position, name in enumerate(names)]

    def _move(self, choice: int, position: int) -> Hashable:
        if self.actions is None or (code := self.actions.codes[choice]) == BY_POSITION:
            return position
        if code == BY_SUCCESSOR:
            return self.names.vertices[self.arena.successor[self.arena.branch_start[choice]]]
        return self.actions.names[code]

    def describe_vertex(self, vertex: int) -> str:
        """A vertex, for an error message."""
        return f"vertex {self.names.vertices[vertex]!r}"

    def describe_choice(self, choice: int) -> str:
        """A choice, for an error message."""
        vertex = row_of(self.arena.choice_start, choice)
        if self.arena.owner[vertex] == NATURE:
            return self.describe_vertex(vertex)
        move = self._move(choice, choice - int(self.arena.choice_start[vertex]))
        return f"{self.describe_vertex(vertex)}, action {move!r}"

    def describe_branch(self, branch: int) -> str:
        """A branch, for an error message."""
        choice = self.describe_choice(row_of(self.arena.branch_start, branch))
        return f"{choice}, successor {self.names.vertices[self.arena.successor[branch]]!r}"

    def keeping(self, choices: Array, branches: Array) -> Tables:
        """Only these choices, and of theirs only these branches. Moves keep their names."""
        owner, choice_start, branch_start, successor = self.arena
        if self.columns is not None and not choices.all():
            raise ModelError(
                f"{self.describe_choice(int(choices.argmin()))}: with simultaneous moves no pair "
                "of moves can be unavailable. Give it a finite reward and a successor"
            )
        branches = branches & choices[rows_of(branch_start)]
        actions = self.actions if choices.all() else self._positions_as_names()
        return replace(
            self,
            arena=Arena(
                owner,
                starts(count_rows(choices, choice_start)),
                starts(count_rows(branches, branch_start)[choices]),
                successor[branches],
            ),
            weight=self.weight[branches],
            actions=actions and Actions(actions.codes[choices], actions.names),
            rewards={
                name: Reward(vertex, choice and choice[choices], branch and branch[branches])
                for name, (vertex, choice, branch) in self.rewards.items()
            },
        )

    def _positions_as_names(self) -> Actions:
        choice_start = self.arena.choice_start
        position = np.arange(choice_start[-1]) - choice_start[rows_of(choice_start)]
        codes, names = self.actions or (np.full(len(position), BY_POSITION), ())
        codes = np.where(codes == BY_POSITION, len(names) + position, codes)
        return Actions(codes.astype(np.int32), (*names, *range(position.max(initial=0) + 1)))
