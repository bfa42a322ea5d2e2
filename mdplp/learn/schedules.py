"""How a learner's settings change over a run: by its defaults, or as the user asks."""

from __future__ import annotations

import math
from collections.abc import Callable
from numbers import Real
from typing import Any, NamedTuple, TypeAlias

from mdplp.errors import ModelError
from mdplp.learn.agent import (
    Settings,
)
from mdplp.learn.sources import Source
from mdplp.model.numbers import double
from mdplp.model.objectives import Discounted, MeanPayoff, RewardToReach

Schedule: TypeAlias = float | Callable[[float], float] | None

# Curiosity is gone after this share of the steps, so that the rest are for the true rewards.
CURIOUS_SHARE = 0.6


class Learner(NamedTuple):
    """An update rule with its defaults. A pair falls geometrically from first to last.

    A value's step size has halved after `value_patience` updates, and a preference's is about
    `policy_pace` over the root of their number. `leak` is 1 - discount for objectives that have
    none, and a tenth of the toll under `RewardToReach`: idling must be a little worse than acting.
    """

    name: str
    rule: int
    exploration: tuple[float, float]
    value_patience: tuple[float, float]
    policy_pace: tuple[float, float]
    leak: tuple[float, float]
    entropy: tuple[float, float] | None = None
    curiosity: float = 0.0


class Schedules(NamedTuple):
    """What the user set in place of the defaults, each with the name of its keyword."""

    exploration: tuple[str, Schedule]
    value_rate: tuple[str, Schedule]
    policy_rate: tuple[str, Schedule] = "", None
    entropy: tuple[str, Schedule] = "", None
    curiosity: tuple[str, Schedule] = "", None


def settings_at(
    learner: Learner, source: Source, schedules: Schedules, episode_steps: int, progress: float
) -> Settings:
    """The settings once this share of the steps is done."""

    def falling(ends: tuple[float, float]) -> float:
        return ends[0] * (ends[1] / ends[0]) ** progress

    def given(name: str, schedule: Schedule, default: float, most: float = 1) -> float:
        if schedule is None:
            return default
        number: Any = schedule(progress) if callable(schedule) else schedule
        may_be_zero = name in ("exploration", "entropy", "curiosity")
        if not (
            isinstance(number, Real) and 0 <= float(number) <= most and (number or may_be_zero)
        ):
            least = "from 0" if may_be_zero else "above 0 and"
            raise ModelError(
                f"{name} must be a number {least} up to {most:g}, or a function that gives one for "
                f"the share of the steps that is done; got {number!r}"
            )
        return float(number)

    objective, leak = source.question.objective, falling(learner.leak)
    must_arrive = isinstance(objective, RewardToReach) and source.aim < 0
    if isinstance(objective, Discounted):
        discount = min(double(source.question.discount), math.nextafter(1, 0))
    elif isinstance(objective, MeanPayoff):
        discount = 1 - learner.leak[1]
    else:
        discount = 1.0 if isinstance(objective, RewardToReach) else 1 - leak
    return Settings(
        learner.rule,
        episode_steps,
        discount,
        isinstance(objective, Discounted | MeanPayoff),
        10 * leak * must_arrive,
        given(*schedules.exploration, falling(learner.exploration)),
        given(*schedules.value_rate, 0.0),
        falling(learner.value_patience),
        given(*schedules.policy_rate, 0.0, most=100),
        falling(learner.policy_pace),
        given(*schedules.entropy, falling(learner.entropy) if learner.entropy else 0.0),
        given(*schedules.curiosity, learner.curiosity * max(0.0, 1 - progress / CURIOUS_SHARE)),
    )
