"""Checks a certificate in exact arithmetic. It solves nothing, and trusts no solver.

Everything is said for a lower bound x, which the maximiser secures; for an upper bound all numbers
are negated and the minimiser moves. A vertex's *allowed* choices are the claim's move if that
player owns it, and else all. Where the play stops, x may not exceed what it pays. Elsewhere each
allowed choice needs x <= r + discount * P x, and one more condition rules out plays that keep that
inequality for ever and never earn x:

- `Discounted`, or a horizon: none.
- `Reach`, `TotalReward`: a choice that is tight has a successor of smaller rank, unless it pays
  nothing and x <= 0.
- `RewardToReach`: none below. Above, every choice has a successor of smaller rank.
- `MeanPayoff`: the inequality is x <= P x, and where it is tight, x + bias <= r + P bias.

A claim of infinity needs each allowed choice to have an infinite successor in a lower layer, or
only infinite successors in its own. For `TotalReward`, one that stays pays something, or pays
nothing and has a successor of smaller rank. `Parity` has conditions of its own, in `parity.py`.

With simultaneous moves, the allowed choices are the opponent's moves, each played against the
claim's mixture.
"""

from __future__ import annotations

import math
from typing import Any, NoReturn

import numpy as np

from mdplp.certificate.document import Certificate, Claim, decoded
from mdplp.certificate.parity import check_parity
from mdplp.errors import InvalidCertificate
from mdplp.model.arena import MAX, MIN
from mdplp.model.mixtures import COLUMNS, ROWS, SIDE_NAMES
from mdplp.model.numbers import fraction
from mdplp.model.objectives import Discounted, MeanPayoff, Parity, Reach, RewardToReach, TotalReward
from mdplp.model.question import Question
from mdplp.model.rationals import exact_choices, rational


def check(question: Question, certificate: Certificate) -> None:
    """Raise `InvalidCertificate` unless both bounds are proved."""
    tables = question.game.tables
    if certificate.vertices != [str(name) for name in tables.names.vertices]:
        raise InvalidCertificate("the certificate is for a model with other vertices")
    if isinstance(question.objective, Parity):
        check_parity(question, certificate)
        return
    _, choice_start, branch_start, successor = (array.tolist() for array in tables.arena)
    rewards, probabilities = exact_choices(tables, question.reward, np.arange(choice_start[-1]))
    branches = list(zip(successor, probabilities.tolist(), strict=True))
    choices = [
        [(rewards[c], branches[branch_start[c] : branch_start[c + 1]]) for c in range(first, last)]
        for first, last in zip(choice_start, choice_start[1:], strict=False)  # noqa: RUF007
    ]
    for sign, claims in (1, certificate.lower), (-1, certificate.upper):
        if len(claims) != 1 + (question.horizon or 0):
            raise InvalidCertificate("the certificate is for another horizon")
        later = None
        for step in reversed(range(len(claims))):
            later = _Checker(question, sign, claims[step], step, later)
            for vertex, own in enumerate(choices):
                later.check_vertex(vertex, own)


class _Checker:
    def __init__(
        self, question: Question, sign: int, claim: Claim, step: int, later: _Checker | None
    ) -> None:
        self.question, self.objective, self.sign, self.step = (
            question,
            question.objective,
            sign,
            step,
        )
        size = len(question.owner)
        for name, entries in vars(claim).items():
            if not isinstance(entries, list) or len(entries) not in (
                size,
                size * (name == "values"),
            ):
                raise InvalidCertificate(f"the certificate's {name} must have one entry a vertex")
        if any(type(entry) is not int for entry in claim.moves + claim.rank + claim.layer):
            raise InvalidCertificate("moves, ranks and layers must be whole numbers")
        self.x: list[Any] = [sign * decoded(entry) for entry in claim.values]
        self.bias = [sign * decoded(entry) for entry in claim.bias or [0] * size]
        self.moves, self.rank, self.layer = (
            entries or [0] * size for entries in (claim.moves, claim.rank, claim.layer)
        )
        self.mixtures = claim.mixtures or [[]] * size
        self.next = self.x if later is None else later.x
        self.discount = rational(question.discount)
        self.side = ROWS if (sign > 0) != question.objective.minimize else COLUMNS

    def fail(self, vertex: int, condition: str, move: int | None = None) -> NoReturn:
        tables = self.question.game.tables
        where = tables.describe_vertex(vertex)
        if move is not None and tables.columns is not None:
            replies = 1 - self.side
            where += f", against the {SIDE_NAMES[replies]} {tables.sides(vertex)[replies][move]!r}"
        elif move is not None:
            where = tables.describe_choice(int(tables.arena.choice_start[vertex]) + move)
        step = "" if self.question.horizon is None else f" in step {self.step}"
        side = "lower" if self.sign > 0 else "upper"
        raise InvalidCertificate(f"the {side} bound fails at {where}{step}: {condition}")

    def check_vertex(self, vertex: int, choices: list[tuple[Any, list[tuple[int, Any]]]]) -> None:
        question, x = self.question, self.x[vertex]
        if x == -math.inf:
            return
        is_over = self.step == question.horizon
        if question.target[vertex] or question.avoid[vertex] or not choices or is_over:
            paid = self.sign * self.final_payment(vertex, is_over)
            if paid != math.inf and (paid == -math.inf or x == math.inf or x > paid):
                self.fail(vertex, "the play stops here, and the bound is beyond what it pays")
            return
        allowed: Any = range(len(choices))
        if (columns := question.game.tables.columns) is not None:
            choices = self.replies(vertex, choices, int(columns[vertex]))
            allowed = range(len(choices))
        elif question.owner[vertex] == (MAX if self.sign > 0 else MIN):
            if self.moves[vertex] not in allowed:
                self.fail(vertex, f"there is no move number {self.moves[vertex]}")
            allowed = [self.moves[vertex]]
        for move in allowed:
            reward, branches = choices[move]
            if any(self.next[to] == -math.inf for to, _ in branches):
                self.fail(vertex, "a successor has no bound", move)
            judge = self.infinite_flaw if x == math.inf else self.finite_flaw
            if flaw := judge(vertex, self.sign * reward, branches):
                self.fail(vertex, flaw, move)

    def replies(self, vertex: int, cells: list[Any], columns: int) -> list[Any]:
        """For each of the opponent's moves, the reward and branches under the claim's mixture."""
        rows = [cells[first : first + columns] for first in range(0, len(cells), columns)]
        lines: list[Any] = list(zip(*rows, strict=True)) if self.side == ROWS else rows
        stated = self.mixtures[vertex]
        if not isinstance(stated, list) or len(stated) != len(lines[0]):
            self.fail(vertex, f"the mixture needs a weight for each {SIDE_NAMES[self.side]}")
        weights = [decoded(entry) for entry in stated]
        if any(isinstance(weight, float) or weight < 0 for weight in weights) or not any(weights):
            self.fail(vertex, "the mixture's weights must be finite, not negative and not all 0")
        total = sum(weights)
        played = [(move, weight / total) for move, weight in enumerate(weights) if weight]
        return [
            (
                sum(share * line[move][0] for move, share in played),
                [(to, share * p) for move, share in played for to, p in line[move][1]],
            )
            for line in lines
        ]

    def final_payment(self, vertex: int, is_over: bool) -> Any:
        question, paid = self.question, self.question.reward.vertex
        if isinstance(self.objective, Reach):
            return int(question.target[vertex])
        if question.target[vertex] or is_over or isinstance(self.objective, MeanPayoff):
            return 0
        if isinstance(self.objective, RewardToReach):
            return math.inf
        return 0 if paid is None else rational(fraction(paid.given(vertex)))

    def finite_flaw(self, vertex: int, reward: Any, branches: list[tuple[int, Any]]) -> str | None:
        objective, x = self.objective, self.x[vertex]
        if any(self.next[to] == math.inf for to, _ in branches):
            return None
        after = sum(probability * self.next[to] for to, probability in branches)
        worth = after if isinstance(objective, MeanPayoff) else reward + self.discount * after
        if worth < x:
            return (
                "the move is worth less to the player who secures the bound than the bound itself"
            )
        if isinstance(objective, MeanPayoff):
            bias = [self.bias[vertex], *(self.bias[to] for to, _ in branches)]
            if any(isinstance(entry, float) for entry in bias):
                return "a bias is infinite"
            later = sum(probability * self.bias[to] for to, probability in branches)
            return (
                "the bias inequality fails" if worth == x and reward + later < x + bias[0] else None
            )
        if isinstance(objective, Discounted) or self.question.horizon is not None:
            return None
        if isinstance(objective, RewardToReach):
            must_progress = self.sign < 0
        else:
            must_progress = worth == x and (reward != 0 or x > 0)
        if must_progress and all(self.rank[to] >= self.rank[vertex] for to, _ in branches):
            return "no successor has a smaller rank, so the play might loop for ever"
        return None

    def infinite_flaw(
        self, vertex: int, reward: Any, branches: list[tuple[int, Any]]
    ) -> str | None:
        is_total = isinstance(self.objective, TotalReward) and self.question.horizon is None
        if not is_total and not (isinstance(self.objective, RewardToReach) and self.sign > 0):
            return "this objective has no such infinite values"
        layers = [self.layer[to] if self.x[to] == math.inf else math.inf for to, _ in branches]
        if min(layers) < self.layer[vertex]:
            return None
        if max(layers) > self.layer[vertex]:
            return (
                "the move neither stays in its layer of infinite vertices nor leads to a lower one"
            )
        progress = any(self.rank[to] < self.rank[vertex] for to, _ in branches)
        if is_total and not (reward > 0 or (reward == 0 and progress)):
            return "the move neither pays nor has a successor of smaller rank"
        return None
