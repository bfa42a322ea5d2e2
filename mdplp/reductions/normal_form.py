"""Simple stochastic games to Condon's normal form.

1. A choice among many moves becomes a binary tree of choices.
2. A draw becomes a tree of fair coins (Knuth and Yao), which starts again where its denominator is
   no power of two.
3. If the game is not stopping, each of the k vertices in end components is entered through a row
   of m coins, which loses the play with probability 2**-m.

Only the last step changes values. Let D be the product of the vertices' denominators. Under any
positional strategies a value has a denominator up to D, by Cramer's rule, and a vertex from which
the target can be reached is visited at most D times on average. So a value drops by at most
k D 2**-m. Below 1 / D**2, rounding restores it, and optimal strategies stay optimal.
"""

from __future__ import annotations

import math
from collections import deque
from fractions import Fraction
from typing import Any

import numpy as np

from mdplp import kernels
from mdplp.errors import NotApplicable
from mdplp.model.arena import NATURE, NONE
from mdplp.model.game import Game
from mdplp.model.objectives import Reach
from mdplp.model.question import Question
from mdplp.model.rationals import rational
from mdplp.reductions.drafts import Distribution, Draft, choices_of
from mdplp.reductions.reduction import Reduction, asked, exact_bounds, reduced, rescaled, rounded
from mdplp.solvers.payoffs import equations_of
from mdplp.solvers.proof import Side
from mdplp.solvers.routes import Answer

VERTEX_LIMIT = 10_000_000


def simple_stochastic_to_normal_form(game: Game | Any, objective: Reach | None = None) -> Reduction:
    """A stopping game with two sinks, in which every other vertex has two different successors.

    Nature tosses fair coins, and "max" tries to reach the winning sink.

    >>> import networkx as nx, mdplp
    >>> graph = nx.DiGraph([("s", "s"), ("s", "die")], start="s")
    >>> graph.nodes["s"]["player"] = "max"
    >>> graph.add_edge("die", "win", probability="1/3")
    >>> graph.add_edge("die", "lose", probability="2/3")
    >>> game, objective, back = simple_stochastic_to_normal_form(graph, mdplp.Reach("win"))
    >>> solution = back(mdplp.solve(game, objective, exact=True))
    >>> len(game.vertices), solution.value, solution.strategy["s"]
    (12, Fraction(1, 3), 'die')
    """
    question = asked(game, objective, Reach, "'win'")
    with kernels.workload(len(question.game.probability)):
        equations = equations_of(question)
        lingering = np.flatnonzero(equations.end_components().leader != NONE).tolist()
    moves = {
        vertex: [_in_whole_numbers(distribution) for _, distribution in own]
        for vertex, own in enumerate(choices_of(question))
        if not equations.given[vertex]
    }
    # D is at most 2**bits.
    bits = sum(max(map(_tosses, own)) for own in moves.values())
    row = 3 * bits + len(lingering).bit_length()
    _check_size(len(lingering) * row, moves)
    form = _NormalForm(question)
    for vertex in lingering:
        form.guard(vertex, row)
    for vertex, own in moves.items():
        form.split(vertex, own)
    size, loss = len(question.owner), rational(Fraction(len(lingering) << bits, 1 << row))

    def back(answer: Answer) -> Answer:
        offsets = np.zeros(size, np.int64)
        for vertex in form.leaves:
            offsets[vertex] = form.chosen(vertex, answer.offsets)
        if not lingering:
            return rescaled(answer, offsets, rational(1), rational(0))
        lower, upper = exact_bounds(answer, size)
        values = rounded(question, lower, upper + loss, 1 << bits)
        return Answer(Side(values), values, Side(values), offsets, answer.stats)

    return reduced(question, form.draft.tables(), Reach(form.draft.names[form.win]), back)


def _in_whole_numbers(distribution: Distribution) -> dict[int, int]:
    denominator = math.lcm(*(int(chance.q) for chance in distribution.values()))
    return {to: int(chance * denominator) for to, chance in distribution.items()}


def _tosses(weights: dict[int, int]) -> int:
    """How many fair coins have as many outcomes as the weights add up to."""
    return (sum(weights.values()) - 1).bit_length()


def _check_size(guards: int, moves: dict[int, list[dict[int, int]]]) -> None:
    leaves = sum(w.bit_count() for own in moves.values() for move in own for w in move.values())
    if guards + leaves > VERTEX_LIMIT:
        raise NotApplicable(
            f"the normal form would have some {guards + leaves:,} vertices, and is built for up to "
            f"{VERTEX_LIMIT:,}. Solve the game itself, which needs no normal form"
        )


class _NormalForm:
    """The new game. `leaves[v]` maps the leaves of v's tree of choices to the places of moves."""

    def __init__(self, question: Question) -> None:
        self.draft, self._owner = Draft(question), question.owner.tolist()
        self.leaves: dict[int, dict[int, int]] = {}
        self._entrance = list(range(len(self._owner)))
        self._added = [0] * len(self._owner)
        losing = (question.avoid | question.terminal) & ~question.target
        self.win = self._sink(np.flatnonzero(question.target).tolist(), "win")
        self.lose = self._sink(np.flatnonzero(losing).tolist(), "lose")

    def _sink(self, members: list[int], name: str) -> int:
        sink = members[0] if members else self.draft.add(name)
        for vertex in members[1:]:
            self._toss(vertex, vertex, {sink: 1})
        return sink

    def _add(self, vertex: int) -> int:
        self._added[vertex] += 1
        return self.draft.add(f"{self.draft.names[vertex]}.{self._added[vertex]}")

    def guard(self, vertex: int, coins: int) -> None:
        """Send all that enters the vertex through a row of coins, which loses if all show tails."""
        tails = self.lose
        for _ in range(coins):
            tails = self.draft.fork(self._add(vertex), NATURE, vertex, tails)
        self._entrance[vertex] = tails

    def split(self, vertex: int, moves: list[dict[int, int]]) -> None:
        """Give the vertex these moves, each of which has a whole weight for each successor."""
        # Moves that are alike would be the same successor twice, so the first stands for all.
        places: dict[frozenset[tuple[int, int]], int] = {}
        for place, move in enumerate(moves):
            places.setdefault(frozenset(move.items()), place)
        leaves = {}
        for place in places.values():
            weights = {self._entrance[to]: weight for to, weight in moves[place].items()}
            if len(places) == 1:
                self._toss(vertex, vertex, weights)
                return
            is_sure = len(weights) == 1
            leaf = min(weights) if is_sure else self._toss(vertex, self._add(vertex), weights)
            leaves[leaf] = place
        self.leaves[vertex], pending, owner = leaves, deque(leaves), self._owner[vertex]
        while len(pending) > 2:
            pair = pending.popleft(), pending.popleft()
            pending.append(self.draft.fork(self._add(vertex), owner, *pair))
        self.draft.fork(vertex, owner, *pending)

    def _toss(self, vertex: int, root: int, weights: dict[int, int]) -> int:
        """From the root, reach each successor with a chance in proportion to its weight.

        Each 1 among a weight's binary digits is a leaf, at the depth of that digit.
        """
        depth = max(_tosses(weights), 1)
        weights[root] = weights.get(root, 0) + (1 << depth) - sum(weights.values())
        level: list[int] = []
        for digit in range(depth):
            level += [to for to, weight in weights.items() if weight >> digit & 1]
            level = [
                self.draft.fork(root if digit == depth - 1 else self._add(vertex), NATURE, *pair)
                for pair in zip(level[::2], level[1::2], strict=True)
            ]
        return root

    def chosen(self, vertex: int, offsets: Any) -> int:
        """The place of the old move that the new strategy picks, through the vertex's tree."""
        leaves, reached = self.leaves[vertex], self.draft.successors[vertex][offsets[vertex]]
        while reached not in leaves:
            reached = self.draft.successors[reached][offsets[reached]]
        return leaves[reached]
