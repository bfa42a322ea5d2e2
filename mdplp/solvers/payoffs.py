"""From a question to its equations, as the objective states them."""

from __future__ import annotations

import sys
from dataclasses import replace
from fractions import Fraction

import numpy as np

from mdplp.errors import ModelError
from mdplp.model.arena import NATURE, Array, lengths, reduce_rows
from mdplp.model.numbers import SMALLEST_DOUBLE, Numbers, fraction
from mdplp.model.objectives import Discounted, MeanPayoff, Reach, RewardToReach
from mdplp.model.question import Question
from mdplp.model.rationals import doubles
from mdplp.model.tables import Reward
from mdplp.solvers.bellman import System
from mdplp.solvers.equations import RELATIVE_FLOOR, VALUE_LIMIT, Equations, Source

NO_REWARDS = np.empty(0)


def equations_of(question: Question) -> Equations:
    """The equations with the game's own signs, in which infinite values are not yet dealt with."""
    game, objective, reward = question.game, question.objective, question.reward
    arena = game.tables.arena._replace(owner=question.owner)
    system = System(*arena, game.probability, NO_REWARDS, NO_REWARDS)
    source, target, terminal = Source(game.tables, reward), question.target, question.terminal
    if isinstance(objective, Reach):
        return Equations(system, source, target, (question.avoid | terminal) & ~target)
    least = min(float(part.floats.min(initial=0)) for part in reward.parts())
    most = max(float(part.floats.max(initial=0)) for part in reward.parts())
    is_modest = max(-least, most) < 1e280 and float(question.discount) < 1 - 1e-15
    if not (is_modest or _fits_doubles(question)):
        raise ModelError(
            f"the largest reward, over 1 - discount if there is one, must be below "
            f"{VALUE_LIMIT / 4:g}: scale the rewards down, lower the discount, or call solve "
            "with exact=True"
        )
    mixed = least < 0 < most or isinstance(objective, MeanPayoff)
    system = _with_rewards(system, reward, least < 0 < most)
    if not isinstance(objective, Discounted):
        system = _with_exact_signs(system, source)
        if system.probability.min(initial=1) < 1 / VALUE_LIMIT:
            # The error of such a probability is absolute, and nothing bounds what it multiplies.
            system = system._replace(underflow=system.underflow * VALUE_LIMIT)
    equations = Equations(
        system,
        source,
        np.zeros(len(target), bool),
        target | terminal,
        bottom=-np.inf if mixed or least < 0 else 0.0,
        top=np.inf if mixed or least >= 0 else 0.0,
        floor=max(min(1.0, max(-least, most)), RELATIVE_FLOOR) if mixed else RELATIVE_FLOOR,
        mixed=mixed,
    )
    if reward.vertex is not None and not isinstance(objective, MeanPayoff | RewardToReach):
        paying = np.flatnonzero(terminal & ~target & (reward.vertex.floats != 0))
        if len(paying):
            paid = [fraction(reward.vertex.given(vertex)) for vertex in paying]
            equations = equations.with_exits(paying, paid, NATURE)
    return (
        equations.discounted(question.discount) if isinstance(objective, Discounted) else equations
    )


def within_doubles(question: Question) -> tuple[Question, Fraction]:
    """The question with rewards that doubles can hold, and the factor that has made them so.

    Exact mode takes its first strategies from doubles, so it solves this question instead.
    """
    if _fits_doubles(question):
        return question, Fraction(1)
    largest = max(map(_largest, question.reward.parts()))
    factor = min(Fraction(1), 2**900 * (1 - question.discount or 1)) / largest
    scaled = Reward(*(part and part.times(factor) for part in question.reward))
    return replace(question, reward=scaled), factor


def _fits_doubles(question: Question) -> bool:
    limit = Fraction(VALUE_LIMIT / 4) * (1 - question.discount or 1)
    return all(_largest(part) < limit for part in question.reward.parts())


def _largest(numbers: Numbers) -> Fraction:
    """The largest size, roughly. Doubles tell it unless they are at an end of their range."""
    largest = float(max(numbers.floats.max(initial=0), -numbers.floats.min(initial=0)))
    if largest in (SMALLEST_DOUBLE, sys.float_info.max):
        return max(abs(fraction(number)) for number in numbers.distinct()[1])
    return Fraction(largest)


def with_gains(equations: Equations) -> Equations:
    """The same equations, negated if all their rewards are losses."""
    return equations.negated() if equations.top == 0 > equations.bottom else equations


def _with_rewards(system: System, reward: Reward, mixed: bool) -> System:
    """Each choice's expected reward. Unless signs are mixed, nothing cancels or becomes zero."""
    parts: list[Array] = []
    if reward.vertex is not None:
        parts.append(np.repeat(reward.vertex.floats, lengths(system.choice_start)))
    if reward.choice is not None:
        parts.append(reward.choice.floats)
    cancels = mixed and (len(parts) > 1 or reward.branch is not None)
    sizes = [np.abs(part) for part in parts] if cancels else []
    if reward.branch is not None:
        paid = reward.branch.floats
        size = np.maximum(system.probability * np.abs(paid), SMALLEST_DOUBLE) * (paid != 0)
        parts.append(reduce_rows(np.add, np.copysign(size, paid), system.branch_start))
        sizes.append(reduce_rows(np.add, size, system.branch_start))
    expected = sum(parts[1:], parts[0])
    size = sum(sizes[1:], sizes[0]) if cancels else expected
    return system._replace(reward=expected, reward_size=size)


def _with_exact_signs(system: System, source: Source) -> System:
    """Without a discount it matters whether a reward that nearly cancels is exactly zero."""
    if system.reward_size is system.reward:
        return system
    doubtful = np.flatnonzero(np.abs(system.reward) < 1e-9 * system.reward_size + 1e-300)
    doubtful = doubtful[system.reward_size[doubtful] != 0]
    if len(doubtful):
        exact = doubles(source.exact(doubtful)[0])
        system.reward[doubtful] = system.reward_size[doubtful] = exact
    return system
