"""Simple stochastic games under construction, in which players move and nature draws."""

from __future__ import annotations

from collections.abc import Iterator
from fractions import Fraction
from itertools import islice
from typing import TypeAlias

import numpy as np

from mdplp.model.arena import INDEX, NATURE, Arena, lengths, starts
from mdplp.model.names import Names
from mdplp.model.numbers import Numbers
from mdplp.model.question import Question
from mdplp.model.rationals import Rational, as_fraction, exact_choices
from mdplp.model.tables import BY_SUCCESSOR, Actions, Tables

Distribution: TypeAlias = dict[int, Rational]


def choices_of(question: Question) -> Iterator[list[tuple[Rational, Distribution]]]:
    """For each vertex, the exact reward and distribution of each of its choices."""
    tables = question.game.tables
    _, choice_start, branch_start, successor = tables.arena
    rewards, probabilities = exact_choices(tables, question.reward, np.arange(choice_start[-1]))
    branches = zip(successor.tolist(), probabilities.tolist(), strict=True)
    choices = zip(rewards.tolist(), lengths(branch_start).tolist(), strict=True)

    def distribution(width: int) -> Distribution:
        chances: Distribution = {}
        for to, probability in islice(branches, width):
            chances[to] = chances.get(to, 0) + probability
        return chances

    for count in lengths(choice_start).tolist():
        yield [(reward, distribution(width)) for reward, width in islice(choices, count)]


class Draft:
    """Starts with the old game's vertices, all terminal. Vertices go by their positions."""

    def __init__(self, question: Question) -> None:
        self.names = list(question.game.vertices)
        self._taken = set(map(str, self.names))
        self._owner = [NATURE] * len(self.names)
        self.successors: list[tuple[int, ...]] = [()] * len(self.names)
        self._chances: dict[int, list[Fraction | float]] = {}

    def add(self, name: str) -> int:
        """A new terminal vertex. Its name gets primes until it is unlike any other."""
        while name in self._taken:
            name += "'"
        self._taken.add(name)
        self.names.append(name)
        self._owner.append(NATURE)
        self.successors.append(())
        return len(self.names) - 1

    def fork(self, vertex: int, owner: int, *successors: int) -> int:
        """Let a player choose at the vertex, or nature toss a fair coin. Returns the vertex."""
        self._owner[vertex], self.successors[vertex] = owner, successors
        return vertex

    def draw(self, vertex: int, distribution: Distribution) -> int:
        """Let nature draw the vertex's successor. Returns the vertex."""
        possible = {to: chance for to, chance in distribution.items() if chance}
        self._chances[vertex] = list(map(as_fraction, possible.values()))
        return self.fork(vertex, NATURE, *possible)

    def tables(self) -> Tables:
        """The game as it stands, with each move named after its successor."""
        owner = np.array(self._owner, np.uint8)
        degree = np.array(list(map(len, self.successors)))
        choices = np.where(owner == NATURE, degree > 0, degree)
        branch_start = starts(np.repeat(np.where(owner == NATURE, degree, 1), choices))
        successor = np.array([to for own in self.successors for to in own], INDEX)
        is_coin = np.repeat(owner == NATURE, degree).astype(INDEX)
        weight, first = Numbers.coded(is_coin, (1.0, Fraction(1, 2))), starts(degree).tolist()
        if drawn := [first[v] + k for v, own in self._chances.items() for k in range(len(own))]:
            weight = weight.replacing(drawn, [p for own in self._chances.values() for p in own])
        return Tables(
            Names(self.names),
            Arena(owner, starts(choices), branch_start, successor),
            weight,
            Actions(np.full(len(branch_start) - 1, BY_SUCCESSOR, np.int32), ()),
        )
