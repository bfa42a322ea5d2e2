"""Writes an answer down as a certificate."""

from __future__ import annotations

from fractions import Fraction
from typing import Any, NamedTuple

import numpy as np

from mdplp import kernels
from mdplp.certificate.document import Certificate, Claim, encoded
from mdplp.errors import MdplpError
from mdplp.graph.attractors import attract, new_search
from mdplp.model.arena import INDEX, MAX, MIN, NONE, Array, lengths, reduce_rows, rows_of
from mdplp.model.objectives import Discounted, MeanPayoff, RewardToReach
from mdplp.model.question import Question
from mdplp.model.rationals import rational
from mdplp.solvers.deterministic import mean_prover
from mdplp.solvers.equations import Equations
from mdplp.solvers.horizon import stages
from mdplp.solvers.payoffs import equations_of, within_doubles
from mdplp.solvers.proof import Side
from mdplp.solvers.routes import Answer
from mdplp.solvers.vectorised import Operator
from mdplp.solvers.watch import Unfinished, Watch


def certificate_of(question: Question, answer: Answer) -> Certificate:
    """The answer's bounds and strategies, with ranks that show their progress."""
    names = [str(name) for name in question.game.vertices]
    with kernels.workload(len(question.game.probability)):
        if answer.plan is not None:
            return Certificate(names, *_steps(question, answer))
        if isinstance(question.objective, MeanPayoff) and answer.lower.bias is None:
            answer = _with_biases(question, answer)
        has_ranks = not isinstance(question.objective, Discounted | MeanPayoff)
        ranked = _scaled(question) if has_ranks else None
        lower = _claim(question, ranked, answer, answer.lower, MAX)
        return Certificate(names, [lower], [_claim(question, ranked, answer, answer.upper, MIN)])


class _Scaled(NamedTuple):
    """Equations whose rewards are the question's times `factor`, which is 1 outside exact mode."""

    equations: Equations
    factor: Fraction

    def back(self, values: Array) -> Array:
        return values if self.factor == 1 else values / rational(self.factor)


def _scaled(question: Question) -> _Scaled:
    scaled, factor = within_doubles(question)
    return _Scaled(equations_of(scaled), factor)


def _with_biases(question: Question, answer: Answer) -> Answer:
    """The quick solvers of a mean payoff keep no biases. Each strategy's best reply has them.

    Its bounds are exact without chance, and else fit into the padding of the answer's.
    """
    scaled, tolerance = _scaled(question), 0.0
    equations, first = scaled.equations, scaled.equations.first_choices()
    if answer.values.dtype != object:
        gaps = equations.gaps(answer.lower.values, answer.upper.values)
        tolerance = float(gaps[~equations.given].min(initial=1)) / 2
    prover = mean_prover(equations, tolerance, Watch())
    strategy = np.where(first == NONE, first, first + answer.offsets).astype(INDEX)
    try:
        sides = [prover.secured(player, strategy) for player in (MAX, MIN)]
    except Unfinished as error:
        raise MdplpError(f"the solution has no certificate, because {error}") from None
    lower, upper = (
        side._replace(values=scaled.back(side.values), bias=scaled.back(np.asarray(side.bias)))
        for side in sides
    )
    return answer._replace(lower=lower, upper=upper)


def _numbers(array: Array) -> list[float | str]:
    return [encoded(number) for number in array.tolist()]


def _moves(question: Question, player: int, offsets: Array) -> list[int]:
    return (offsets[: len(question.owner)] * (question.owner == player)).tolist()


def _steps(question: Question, answer: Answer) -> tuple[list[Claim], list[Claim]]:
    """The bounds of each step are computed again, as a solve keeps only the last."""
    assert answer.plan is not None
    size, horizon = len(question.owner), len(answer.offsets)
    claims: tuple[list[Claim], list[Claim]] = [], []
    scaled = _scaled(question)
    for left, stage in enumerate(stages(scaled.equations, horizon, answer.plan.is_exact)):
        for side, player, values in zip(claims, (MAX, MIN), stage[:2], strict=True):
            moves = _moves(question, player, answer.offsets[-left]) if left else []
            side.append(Claim(_numbers(scaled.back(values[:size])), moves))
    return claims[0][::-1], claims[1][::-1]


def _claim(
    question: Question, ranked: _Scaled | None, answer: Answer, side: Side, player: int
) -> Claim:
    size, sign = len(question.owner), 1 if player == MAX else -1
    claim = Claim(_numbers(side.values), _moves(question, player, answer.offsets))
    for vertex, value in (side.precise or {}).items():
        if vertex < size:
            claim.values[vertex] = encoded(value)
    if side.bias is not None:
        claim.bias = _numbers(side.bias)
    if ranked is None:
        return claim
    rank = _ranks(question, ranked, answer, side, player)
    if answer.infinite is not None and answer.infinite.sign == sign:
        proof = answer.infinite.proof
        members = proof.members[:size]
        claim.layer = (proof.layer[:size] * members).tolist()
        rank = np.where(members, proof.rank[:size], rank)
    claim.rank = rank.tolist() if rank.any() else []
    return claim


def _ranks(question: Question, scaled: _Scaled, answer: Answer, side: Side, player: int) -> Array:
    """The attractor, by the allowed choices, to those that need make no progress."""
    size, equations = len(question.owner), scaled.equations
    system, sign = equations.system, 1 if player == MAX else -1
    source, padding = rows_of(system.choice_start), len(system.owner) - size
    x = np.append(side.values, np.zeros(padding, int))
    infinite = (x == np.inf) | (x == -np.inf)
    x[infinite] = 0
    offsets = np.append(answer.offsets, np.zeros(padding, int))
    own = (system.owner == player) & (lengths(system.choice_start) > 1)
    exempt = own[source] & (np.arange(len(source)) != (system.choice_start[:-1] + offsets)[source])
    if isinstance(question.objective, RewardToReach):
        exempt |= player == MAX
    else:
        pays: Any = np.zeros(len(source), bool) if equations.is_probability else system.reward != 0
        positive = sign * x > 0
        for vertex, value in (side.precise or {}).items():
            positive[vertex] = sign * value > 0
        exempt |= ~pays & ~positive[source]
        exempt |= reduce_rows(np.maximum, infinite[system.successor], system.branch_start)
        if x.dtype == object:
            operator = Operator(equations, exact=True)
            exempt |= scaled.back(operator.reward) + operator.expected(x + rational(0)) != x[source]
        else:
            # The check in doubles lets a choice that pays pass only if it is strict.
            exempt |= pays
    search = new_search(system.arena, np.zeros(len(x), bool))
    reached = attract(equations.predecessors, search, equations.given | infinite, exempt)
    return (reached.rank * reached.members)[:size]
