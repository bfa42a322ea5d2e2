"""Bellman equations, the form in which every payoff reaches the solvers."""

from __future__ import annotations

from dataclasses import dataclass, replace
from fractions import Fraction
from typing import Any, NamedTuple

import numpy as np

from mdplp.graph.attractors import Attractor, Predecessors, attract, new_search, predecessors_of
from mdplp.graph.components import Components, components_of
from mdplp.graph.end_components import EndComponents, end_components_of
from mdplp.lazy import cached_property
from mdplp.model.arena import INDEX, MAX, MIN, NATURE, NONE, STRETCH, Array, lengths, starts
from mdplp.model.numbers import double
from mdplp.model.question import SWAPPED
from mdplp.model.rationals import as_fraction, exact_choices, rational
from mdplp.model.tables import Reward, Tables
from mdplp.solvers.bellman import System

RELATIVE_FLOOR = 1e-290
VALUE_LIMIT = 1e300


class Source(NamedTuple):
    """Where the exact numbers behind a system's doubles are.

    Choice c is the game's choice `origin[c]`, or c itself if there is no `origin`. Numbers past the
    game's choices stand for sure moves that pay the rewards in `added`. All are times `sign`.
    """

    tables: Tables
    reward: Reward
    discount: Fraction = Fraction(1)
    sign: int = 1
    origin: Array | None = None
    added: tuple[Any, ...] = ()

    @property
    def own_choices(self) -> int:
        """How many choices the game has."""
        return len(self.tables.arena.branch_start) - 1

    def in_game(self, choices: Array) -> Array:
        """The game's numbers for these choices."""
        return choices if self.origin is None else self.origin[choices]

    def exact(self, choices: Array) -> tuple[Array, Array]:
        """These choices' rewards, and the probabilities of their branches in a row."""
        origin = self.in_game(choices)
        own = origin < self.own_choices
        rewards, probabilities = exact_choices(self.tables, self.reward, origin[own])
        if not own.all():
            places = np.flatnonzero(~own) - np.arange(np.count_nonzero(~own))
            paid = [rational(self.added[k]) for k in origin[~own] - self.own_choices]
            offsets = starts(lengths(self.tables.arena.branch_start)[origin[own]])
            rewards = np.insert(rewards, places, paid)
            probabilities = np.insert(probabilities, offsets[places].astype(np.intp), rational(1))
        return -rewards if self.sign < 0 else rewards, probabilities


@dataclass(frozen=True, eq=False)
class Equations:
    """Equations of which one solution, times `sign`, is the value of a game.

    The value is 1 at `target` and 0 at `ended`, and lies in [bottom, top] whatever the players do.
    It is the least solution, so Max is the one who needs to make progress: a play that goes on for
    ever earns nothing more or, if the play `must_end`, minus infinity.

    Errors are measured relative to max(|value|, floor); in `mixed` equations values of both signs
    may cancel. The vertices are the game's, and then those to which added moves lead.
    """

    system: System
    source: Source
    target: Array
    ended: Array
    bottom: float = 0.0
    top: float = 1.0
    floor: float = RELATIVE_FLOOR
    mixed: bool = False
    must_end: bool = False

    @property
    def sign(self) -> int:
        """-1 if the rewards have been negated and the players swapped."""
        return self.source.sign

    @property
    def is_probability(self) -> bool:
        """Whether the value is the chance of reaching the target."""
        return not len(self.system.reward)

    @property
    def is_total(self) -> bool:
        """Whether the value is an undiscounted sum."""
        return not self.is_probability and not self.system.stop

    @cached_property
    def predecessors(self) -> Predecessors:
        """The reversed branches."""
        return predecessors_of(self.system.arena)

    @cached_property
    def components(self) -> Components:
        """The strongly connected components of the vertices that have an equation."""
        return components_of(self.system.arena, ~self.given)

    @cached_property
    def ending(self) -> Attractor:
        """Where Max can end the play with positive probability."""
        search = new_search(self.system.arena, self.system.owner == MAX)
        return attract(self.predecessors, search, self.ended)

    @cached_property
    def given(self) -> Array:
        """The vertices whose value the objective states, and which have no equation."""
        return self.target | self.ended

    @cached_property
    def _deciding(self) -> Array:
        return self.system.owner * ((lengths(self.system.choice_start) > 1) & ~self.given)

    def decides(self, player: int) -> Array:
        """The vertices at which this player has more than one choice."""
        return self._deciding == player

    @cached_property
    def players(self) -> int:
        """MAX, MIN, both or'ed together, or 0: who has anything to decide."""
        return int(np.bitwise_or.reduce(self._deciding))

    def end_components(self, allowed: Array | None = None) -> EndComponents:
        """The maximal end components, by these choices or by any, where no value is given."""
        return end_components_of(self.system.arena, self.predecessors, ~self.given, allowed)

    def gaps(self, lower: Array, upper: Array) -> Array:
        """The distance between bounds, over the least that the size of a value in them can be."""
        return (upper - lower) / np.maximum(np.maximum(lower, -upper), self.floor)

    def excess(self, lower: Array, upper: Array, tolerance: float) -> float:
        """By what factor the widest bounds exceed the tolerance."""
        widest = 0.0
        for first in range(0, len(lower), STRETCH):
            gap = self.gaps(lower[first : first + STRETCH], upper[first : first + STRETCH]).max()
            widest = np.maximum(widest, gap)
        return float(widest) / (2 * tolerance) * (1 + 1e-9)

    def first_choices(self) -> Array:
        """A strategy that is NONE where the value is given."""
        return np.where(self.given, INDEX(NONE), self.system.choice_start[:-1])

    def choices_left(self, player: int, strategy: Array) -> Array:
        """The choices that remain once this player follows the strategy, as a boolean array."""
        bound = self.decides(player) & (strategy != NONE)
        left = np.repeat(~bound, lengths(self.system.choice_start))
        left[strategy[bound]] = True
        return left

    def keeping(self, choices: Array) -> Equations:
        """The equations with only the choices that a boolean array marks."""
        source = self.source._replace(origin=self.source.in_game(np.flatnonzero(choices)))
        return replace(self, system=self.system.keeping(choices), source=source)

    def negated(self) -> Equations:
        """The equations of minus the value."""
        system, losses = self.system, -self.system.reward
        size = losses if system.reward_size is system.reward else system.reward_size
        return replace(
            self,
            system=system._replace(owner=SWAPPED[system.owner], reward=losses, reward_size=size),
            source=self.source._replace(sign=-self.sign),
            bottom=0.0 - self.top,
            top=0.0 - self.bottom,
        )

    def for_maximiser(self) -> tuple[int, Equations]:
        """One player's equations with that player as Max, and the sign that this gives values."""
        return (-1, self.negated()) if self.players == MIN else (1, self)

    def discounted(self, discount: Fraction) -> Equations:
        """The equations with a discount, which bounds the values."""
        system, stop = self.system, double(1 - discount)
        largest = float(max(system.reward_size.max(initial=0), -system.reward_size.min(initial=0)))
        reach = min(1.001 * (largest + 5e-324) / stop, VALUE_LIMIT)
        underflow = System._field_defaults["underflow"] * max(1.0, 2 * reach)
        return replace(
            self,
            system=system._replace(discount=double(discount), stop=stop, underflow=underflow),
            source=self.source._replace(discount=discount),
            bottom=max(self.bottom, -reach),
            top=min(self.top, reach),
        )

    def with_exits(self, vertices: Array, rewards: list[Any], owner: int) -> Equations:
        """Give each of these vertices, in rising order, a last choice that pays and ends the play.

        The exact rewards are ints, `Fraction`s, rationals, or floats by their binary value.
        """
        system, source, sink = self.system, self.source, len(self.target)
        choices = system.choice_start[vertices + 1].astype(np.intp)
        branches = system.branch_start[choices].astype(np.intp)
        counts, owners = np.append(lengths(system.choice_start), 0), np.append(system.owner, NATURE)
        counts[vertices] += 1
        owners[vertices] = owner
        paid = [x if isinstance(x, float) else double(as_fraction(rational(x))) for x in rewards]
        reward = np.insert(system.reward, choices, paid)
        shared = system.reward_size is system.reward
        extended = system._replace(
            owner=owners.astype(np.uint8),
            choice_start=starts(counts),
            branch_start=starts(np.insert(lengths(system.branch_start), choices, 1)),
            successor=np.insert(system.successor, branches, sink),
            probability=np.insert(system.probability, branches, 1.0),
            reward=reward,
            reward_size=reward if shared else np.insert(system.reward_size, choices, paid),
        )
        numbers = source.own_choices + len(source.added) + np.arange(len(vertices))
        origin = np.insert(source.in_game(np.arange(len(system.reward))), choices, numbers)
        added = (*source.added, *(source.sign * number for number in rewards))
        ended = np.append(self.ended, True)
        ended[vertices] = False
        return replace(
            self,
            system=extended,
            source=source._replace(origin=origin, added=added),
            target=np.append(self.target, False),
            ended=ended,
        )


def renumbered(strategy: Array, numbers: Array) -> Array:
    """The strategy with `numbers[c]` in place of each choice c."""
    result, moving = strategy.copy(), strategy != NONE
    result[moving] = numbers[strategy[moving]]
    return result
