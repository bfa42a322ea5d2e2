"""The exact sign of a Bellman inequality's slack, for many moves at once.

The slack of a choice at vertex v is r + discount * P later - now[v] - cost[v]. It is first summed
in doubles, in the form

    r + discount * P (later - later[v]) - (1 - discount) * later[v] + (later - now - cost)[v].

A probability is a weight over a sum of weights, and both are within READING_ERROR of what they
stand for, as a reward is. So a term with a probability has that error twice, or three times with a
branch's reward. Any term meets at most 2 n + 10 roundings in a choice of n branches. A sum that is
larger than these errors can be has the true sign, and one whose terms are all 0 is 0. Any other is
computed again in rationals, so the result is that of exact arithmetic.
"""

from __future__ import annotations

from fractions import Fraction
from typing import NamedTuple

import numpy as np

from mdplp.certificate.entries import Entries, signs_of
from mdplp.model.arena import Array, entries_of, lengths, reduce_rows, rows_of, starts
from mdplp.model.numbers import READING_ERROR, double
from mdplp.model.question import Question
from mdplp.model.rationals import exact_choices, rational

ROUNDING_OF_A_CHOICE, ROUNDING_OF_A_BRANCH = 2.0**-49, 2.0**-51
# Within this range a model's number has its relative error, and a quotient of two cannot underflow.
SMALLEST, LARGEST = 1e-100, 1e100
UNDERFLOW = 1e-300


class Moves(NamedTuple):
    """Move i is number `number[i]` at `vertex[i]`, and is the choice `choices[i]`.

    With simultaneous moves it is a mixture of the choices from `offsets[i]` up to `offsets[i + 1]`,
    whose weights are `weights` at the places `shares`. A sign does not need them to sum to 1.
    """

    vertex: Array
    number: Array
    choices: Array
    offsets: Array | None = None
    shares: Array | None = None
    weights: Entries | None = None

    def only(self, kept: Array) -> Moves:
        """Those that a boolean array marks."""
        vertex, number = self.vertex[kept], self.number[kept]
        if self.offsets is None or self.shares is None:
            return Moves(vertex, number, self.choices[kept])
        parts, offsets = kept[rows_of(self.offsets)], starts(lengths(self.offsets)[kept])
        return Moves(vertex, number, self.choices[parts], offsets, self.shares[parts], self.weights)

    def some(self, flags: Array) -> Array:
        """Whether each move has a choice that is flagged, among all the model's choices."""
        own = flags[self.choices]
        return own if self.offsets is None else reduce_rows(np.maximum, own, self.offsets)

    def mixed(self, numbers: Array) -> Array:
        """Each move's weighted sum of doubles or rationals, given one for each of `choices`."""
        if self.offsets is None or self.shares is None or self.weights is None:
            return numbers
        if numbers.dtype == object:
            return reduce_rows(np.add, numbers * self.weights.exact(self.shares), self.offsets)
        return reduce_rows(np.add, numbers * self.weights.doubles[self.shares], self.offsets)


class Inequality(NamedTuple):
    """now + cost <= pay * r + discount * P later, where `pay` is -1, 0 or 1."""

    now: Entries
    later: Entries
    pay: int
    discount: Fraction = Fraction(1)
    cost: Entries | None = None


class Slacks:
    """A question's numbers in doubles, which are NaN where their error is not known."""

    def __init__(self, question: Question) -> None:
        self.question, tables = question, question.game.tables
        _, choice_start, self.branch_start, self.successor = tables.arena
        self.source, counts = rows_of(choice_start), lengths(self.branch_start)
        self.branch_source = np.repeat(self.source, counts)
        weight = _trusted(tables.weight.floats)
        self._probability = weight / np.repeat(self._sums(weight), counts)
        self._reward, self._reward_size, self._reward_error = np.zeros((3, len(counts)))
        self._pays = np.zeros(len(counts), bool)
        for level, part in question.reward._asdict().items():
            if part is not None:
                paid = _trusted(part.floats[self.source] if level == "vertex" else part.floats)
                if level == "branch":
                    self._pays |= self.some(paid != 0)
                    self._reward += self._sums(self._probability * paid)
                    size = self._sums(self._probability * np.abs(paid))
                    self._reward_size += size
                    self._reward_error += READING_ERROR * size
                else:
                    self._pays |= paid != 0
                    self._reward += paid
                    self._reward_size += np.abs(paid)
        # A mixture adds up its vertex's choices, which is as if each had that many more branches.
        terms = counts if tables.columns is None else counts + lengths(choice_start)[self.source]
        self._rounding = ROUNDING_OF_A_CHOICE + ROUNDING_OF_A_BRANCH * terms

    def some(self, flags: Array) -> Array:
        """Whether each choice has a branch that is flagged."""
        return reduce_rows(np.maximum, flags, self.branch_start)

    def signs(self, moves: Moves, inequality: Inequality) -> Array:
        """-1, 0 or 1 for each move, all of whose numbers are finite."""
        if not len(moves.vertex):
            return np.zeros(0, np.int8)
        signs, unsure = self.in_doubles(moves, inequality)
        if unsure.any():
            signs[unsure] = self.in_rationals(moves.only(unsure), inequality)
        return signs

    def in_doubles(self, moves: Moves, inequality: Inequality) -> tuple[Array, Array]:
        """The signs, and where doubles cannot tell them."""
        now, later, pay, discount, cost = inequality
        kept, lost = _trusted(np.array([double(discount), double(1 - discount)]))
        own = later.doubles[self.source]
        price = np.zeros(1) if cost is None else cost.doubles[self.source]
        with np.errstate(all="ignore"):
            rises = later.doubles[self.successor] - later.doubles[self.branch_source]
            gap = own - now.doubles[self.source]
            has_terms = self.some(rises != 0) | ((own != 0) & (discount != 1))
            has_terms |= (gap != 0) | (price != 0)
            rises *= self._probability
            slack = kept * self._sums(rises) - lost * own + gap - price
            error = (2 * READING_ERROR + self._rounding) * kept * self._sums(np.abs(rises))
            error += self._rounding * (lost * np.abs(own) + np.abs(gap) + np.abs(price)) + UNDERFLOW
            if pay:
                slack += pay * self._reward
                error += (
                    2 * READING_ERROR + self._rounding
                ) * self._reward_size + self._reward_error
                has_terms |= self._pays
            slack = moves.mixed(slack[moves.choices])
            error = moves.mixed(error[moves.choices]) + UNDERFLOW
            is_clear = (np.abs(slack) > error) & np.isfinite(slack)
        signs = np.where(is_clear, np.sign(slack), 0).astype(np.int8)
        return signs, ~is_clear & moves.some(has_terms)

    def in_rationals(self, moves: Moves, inequality: Inequality) -> Array:
        """The signs, by the definition."""
        now, later, pay, discount, cost = inequality
        question, choices = self.question, moves.choices
        rewards, probability = exact_choices(question.game.tables, question.reward, choices)
        terms = probability * later.exact(self.successor[entries_of(self.branch_start, choices)])
        expected = reduce_rows(np.add, terms, starts(lengths(self.branch_start)[choices]))
        slack = pay * rewards + rational(discount) * expected - now.exact(self.source[choices])
        if cost is not None:
            slack -= cost.exact(self.source[choices])
        return signs_of(moves.mixed(slack))

    def _sums(self, numbers: Array) -> Array:
        return reduce_rows(np.add, numbers, self.branch_start)


def _trusted(numbers: Array) -> Array:
    size = np.abs(numbers)
    return np.where((size == 0) | ((size >= SMALLEST) & (size <= LARGEST)), numbers, np.nan)
