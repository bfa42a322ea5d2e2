"""Models given by a start state and a function that lists a state's moves."""

from __future__ import annotations

import time
from collections.abc import Callable, Hashable, Iterable, Mapping
from dataclasses import replace
from numbers import Real
from typing import Any

import numpy as np

from mdplp.errors import ModelError
from mdplp.io.rows import Column, Rows
from mdplp.model.game import Game
from mdplp.model.names import Names
from mdplp.model.numbers import Numbers, parse
from mdplp.model.objectives import DEFAULT_REWARD
from mdplp.text import progress_is_visible, status_line

MAX_STATES = 2_000_000
SECONDS_BETWEEN_REPORTS = 0.5


def explore(
    start: Hashable,
    moves: Callable[[Any], Any],
    *,
    player: Any = None,
    labels: Mapping[str, Callable[[Any], bool]] | None = None,
    max_states: int | None = MAX_STATES,
    progress: bool | None = None,
    normalize: bool = False,
) -> Game:
    """Build the model of all states that can be reached from `start`, breadth first.

    `moves(state)` returns `{action: [(next_state, probability, reward), ...]}`; the reward may be
    left out. A bare list of outcomes is a move of nature, and no move makes the state terminal.
    `player` is a function or mapping that gives each state's player, and `labels` names
    predicates on states. More than `max_states` states are an error. `progress` defaults to a
    status line on a terminal or in a notebook.

    >>> explore(0, lambda n: {"flip": [(n + 1, "1/2", 1), (0, "1/2", 1)]} if n < 3 else {})
    <Game: MDP with 4 vertices, 3 choices and 6 branches>
    """
    if not callable(moves):
        raise ModelError(
            f"explore takes the start state and then a function of a state, not "
            f"{type(moves).__name__}; for a dict of moves, pass its .get"
        )
    if not isinstance(labels, Mapping | None):
        raise ModelError("labels maps names to predicates, as in {'goal': lambda s: s == 3}")
    if not isinstance(max_states, Real | None):
        raise ModelError(f"max_states must be a number or None, not {max_states!r:.60}")
    search = _Search(np.inf if max_states is None else max_states)
    search.position(start)
    shown = progress_is_visible() if progress is None else progress
    due = time.monotonic() + SECONDS_BETWEEN_REPORTS
    with status_line() as show:
        # The list of states grows while it is walked, which makes it the queue too.
        for vertex, state in enumerate(search.states):
            search.add(vertex, moves(state))
            if shown and time.monotonic() >= due:
                show(f"explored {vertex:,} of the {len(search.states):,} states found so far")
                due = time.monotonic() + SECONDS_BETWEEN_REPORTS
    rows = search.rows()
    masks = {name: rows.names.mask(holds) for name, holds in (labels or {}).items()}
    tables = replace(rows.tables(rows.owners(player)), labels=masks)
    return Game(tables, start=start, normalize=normalize)


class _Search:
    def __init__(self, max_states: float) -> None:
        self.max_states = max_states
        self.states: list[Hashable] = []
        self.positions: dict[Hashable, int] = {}
        self.source: list[int] = []
        self.successor: list[int] = []
        self.actions: list[Hashable] = []
        self.weights: list[Any] = []
        self.rewards: list[Any] = []
        self.has_rewards = False

    def position(self, state: Any) -> int:
        try:
            position = self.positions.setdefault(state, len(self.states))
        except TypeError:
            raise ModelError(f"the state {state!r:.80} is not hashable; use a tuple") from None
        if position == len(self.states):
            if position >= self.max_states:
                raise ModelError(
                    f"there are more than {self.max_states:,} states, the latest being "
                    f"{state!r:.80}. If the model is finite, raise max_states"
                )
            self.states.append(state)
        return position

    def add(self, vertex: int, moves: Any) -> None:
        if not isinstance(moves, Mapping):
            moves = {} if moves is None else {None: moves}
        for action, outcomes in moves.items():
            if isinstance(outcomes, Mapping):
                outcomes = outcomes.items()
            elif not isinstance(outcomes, Iterable):
                outcomes = [outcomes]
            for outcome in outcomes:
                if not isinstance(outcome, tuple | list) or not 2 <= len(outcome) <= 3:
                    raise ModelError(
                        f"{self._where(vertex, action)}: each outcome in its list must be "
                        f"(next_state, probability, reward), not {outcome!r:.80}"
                    )
                # What cannot happen is not explored: it often lies outside the model.
                if not _is_zero(outcome[1]):
                    self.successor.append(self.position(outcome[0]))
                    self.source.append(vertex)
                    self.actions.append(action)
                    self.weights.append(outcome[1])
                    self.rewards.append(outcome[2] if len(outcome) == 3 else 0)
                    self.has_rewards |= len(outcome) == 3

    def _where(self, vertex: int, action: Hashable) -> str:
        return f"vertex {self.states[vertex]!r}" + (
            "" if action is None else f", action {action!r}"
        )

    def rows(self) -> Rows:
        def where(row: int) -> str:
            return self._where(self.source[row], self.actions[row])

        return Rows(
            Names(self.states),
            np.array(self.source, np.intp),
            Column.of(self.actions),
            np.array(self.successor, np.intp),
            Numbers.of(self.weights, where),
            {DEFAULT_REWARD: Numbers.of(self.rewards, where)} if self.has_rewards else {},
        )


def _is_zero(probability: Any) -> bool:
    try:
        return bool((parse(probability) if isinstance(probability, str) else probability) == 0)
    except ValueError:
        return False  # it is refused later, with its place
