"""Strategy improvement on one block in any number type: rationals, or decimals of many digits.

Such numbers are Python objects, which kernels cannot hold, and lists and dictionaries of them are
many times faster than interpreted kernels on object arrays.
"""

from __future__ import annotations

import heapq
from collections.abc import Callable, MutableMapping
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from mdplp.model.arena import MAX, MIN, Array, entries_of, lengths, starts
from mdplp.model.rationals import rational
from mdplp.solvers.reduction import Reduction
from mdplp.solvers.watch import TOO_STIFF, Unfinished, Watch

Values: TypeAlias = MutableMapping[int, Any] | list[Any]
# x(v) = constant + the sum of weight * x(successor); with the leak, the weights add up to 1.
Row: TypeAlias = tuple[Any, Any, dict[int, Any]]


class ClosedClass(Exception):
    """Under the strategies, some play never ends."""


def row_of(
    constant: Any,
    leak: Any,
    branches: list[tuple[int, Any]],
    unknown: Callable[[int], bool],
    x: Values,
) -> Row:
    """A choice's equation, with the known successors folded into its constant."""
    weights: dict[int, Any] = {}
    for to, weight in branches:
        if unknown(to):
            weights[to] = weights[to] + weight if to in weights else weight
        else:
            constant, leak = constant + weight * x[to], leak + weight
    return constant, leak, weights


def solve_rows(rows: dict[int, Row], x: Values, watch: Watch, budget: float = np.inf) -> None:
    """Write the solution to x, by subtraction-free elimination. The rows are used up."""
    users: dict[int, set[int]] = {vertex: set() for vertex in rows}
    for vertex, (_, _, weights) in rows.items():
        weights.pop(vertex, None)
        for successor in weights:
            users[successor].add(vertex)
    heap = [(len(users[vertex]) * len(row[2]), vertex) for vertex, row in rows.items()]
    heapq.heapify(heap)
    order = []
    while heap:
        fill, pivot = heapq.heappop(heap)
        if pivot not in users:
            continue
        constant, leak, weights = rows[pivot]
        if (cost := len(users[pivot]) * len(weights)) > fill:
            heapq.heappush(heap, (cost, pivot))
            continue
        watch.raise_if_stopped()
        mass = sum(weights.values(), leak)
        # Unlike a decimal, a rational can grow without limit.
        words = 1 + leak.height_bits() // 128 if hasattr(leak, "height_bits") else 1
        if (budget := budget - (cost + 4) * words) < 0:
            raise Unfinished(TOO_STIFF)
        if not mass:
            raise ClosedClass
        if mass != 1:
            constant, leak = constant / mass, leak / mass
            weights = {successor: weight / mass for successor, weight in weights.items()}
        order.append((pivot, constant, weights))
        for user in users.pop(pivot):
            own_constant, own_leak, own = rows[user]
            factor = own.pop(pivot)
            for successor, weight in weights.items():
                if successor in own:
                    own[successor] += factor * weight
                elif successor != user:
                    own[successor] = factor * weight
                    users[successor].add(user)
            rows[user] = own_constant + factor * constant, own_leak + factor * leak, own
        for successor in weights:
            users[successor].discard(pivot)
            if not users[successor]:
                heapq.heappush(heap, (0, successor))
    for pivot, constant, weights in reversed(order):
        watch.raise_if_stopped()
        for successor, weight in weights.items():
            constant += weight * x[successor]
        x[pivot] = constant


class Precision(NamedTuple):
    """`convert` takes a rational to the number type. Each step also pays `margin`.

    A gain below the share `noise` of a value may be rounding.
    """

    convert: Callable[[Any], Any] | None = None
    margin: Any = 0
    budget: float = np.inf
    noise: Any = 0


class PreciseBlocks:
    """Some of a reduction's vertices, with the model's exact numbers in place of its doubles."""

    def __init__(
        self, reduction: Reduction, vertices: Array, safe: Array, precision: Precision, watch: Watch
    ) -> None:
        """Under the `safe` strategy, for the original vertices, Min never pays for ever."""
        assert reduction.image is not None
        assert reduction.origin is not None
        self._precision, self._watch = precision, watch
        system, source = reduction.equations.system, reduction.equations.source
        choices = entries_of(reduction.system.choice_start, vertices)
        originals = reduction.origin[choices]
        rewards, weights = source.exact(originals)
        stop = rational(1 - source.discount)
        if stop:
            weights = weights * (1 - stop)
        if precision.convert is not None:
            convert = np.frompyfunc(precision.convert, 1, 1)
            rewards, weights = convert(rewards) + precision.margin, convert(weights)
            stop = precision.convert(stop)
        successors = reduction.image[system.successor[entries_of(system.branch_start, originals)]]
        # The lists are numbered locally; `_shift` leads from the reduction's choices to theirs.
        first_choice = starts(lengths(reduction.system.choice_start)[vertices])
        self._place = dict(zip(vertices.tolist(), range(len(vertices)), strict=True))
        self._first_choice, self._choices = first_choice.tolist(), choices.tolist()
        self._owner = reduction.system.owner[vertices].tolist()
        self._first_branch = starts(lengths(system.branch_start)[originals]).tolist()
        self._branches = list(zip(successors.tolist(), weights.tolist(), strict=True))
        self._safe = np.flatnonzero(np.isin(originals, safe))
        self._reward, self._stop = rewards.tolist(), stop

    def solve(self, first: int, last: int, x: Values, strategy: Array) -> None:
        """Hoffman-Karp on a block, from a strategy under which Max makes progress."""
        place = self._place[first]
        if last == first + 1:
            strategy[first] = self._choices[self._solve_single(first, place, x)]
            return
        shift = self._choices[self._first_choice[place]] - self._first_choice[place]
        local = [choice - shift for choice in strategy[first:last].tolist()]
        seen = set()
        while True:
            try:
                self._evaluate(first, last, x, local)
            except ClosedClass:  # Max's switch has made Min's last reply pay for ever
                self._play_safe(place, local)
                self._evaluate(first, last, x, local)
            if self._precision.margin:
                # Rounding can lead back to earlier strategies. The check then asks for more digits.
                if (key := hash(tuple(local))) in seen:
                    break
                seen.add(key)
            if not any(self._switch(player, first, x, local) for player in (MIN, MAX)):
                break
        strategy[first:last] = np.array(local) + shift

    def _evaluate(self, first: int, last: int, x: Values, local: list[int]) -> None:
        rows = {first + k: self._row(choice, first, last, x) for k, choice in enumerate(local)}
        solve_rows(rows, x, self._watch, self._precision.budget)

    def _play_safe(self, place: int, local: list[int]) -> None:
        for offset in range(len(local)):
            if self._owner[place + offset] == MIN:
                found = np.searchsorted(self._safe, self._first_choice[place + offset])
                local[offset] = int(self._safe[found])

    def _solve_single(self, vertex: int, place: int, x: Values) -> int:
        best, chosen, maximises = None, 0, self._owner[place] == MAX
        branches, first_branch = self._branches, self._first_branch
        for choice in range(self._first_choice[place], self._first_choice[place + 1]):
            total, loops = self._reward[choice], False
            for successor, weight in branches[first_branch[choice] : first_branch[choice + 1]]:
                if successor == vertex:
                    loops = True
                else:
                    total += weight * x[successor]
            if loops:
                total /= self._row(choice, vertex, vertex + 1, x)[1]
            if best is None or (total > best if maximises else total < best):
                best, chosen = total, choice
        x[vertex] = best
        return chosen

    def _row(self, choice: int, first: int, last: int, x: Values) -> Row:
        branches = self._branches[self._first_branch[choice] : self._first_branch[choice + 1]]
        return row_of(
            self._reward[choice], self._stop, branches, range(first, last).__contains__, x
        )

    def _switch(self, player: int, first: int, x: Values, local: list[int]) -> bool:
        """Switch the player's choices wherever that gains more than rounding could feign."""
        self._watch.raise_if_stopped()
        branches, first_branch, first_choice = (
            self._branches,
            self._first_branch,
            self._first_choice,
        )
        least = abs(self._precision.margin) / 4 if self._precision.margin else 0
        noise = self._precision.noise
        start, switched = self._place[first], False
        for offset, incumbent in enumerate(local):
            begin, end = first_choice[start + offset], first_choice[start + offset + 1]
            if self._owner[start + offset] != player or end == begin + 1:
                continue
            threshold = max(least, noise * abs(x[first + offset])) if noise else least
            best = x[first + offset] + (threshold if player == MAX else -threshold)
            for choice in range(begin, end):
                if choice != incumbent:
                    total = self._reward[choice]
                    for to, weight in branches[first_branch[choice] : first_branch[choice + 1]]:
                        total += weight * x[to]
                    if total > best if player == MAX else total < best:
                        best, local[offset], switched = total, choice, True
        return switched
