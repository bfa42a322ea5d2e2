"""A run of a learner: its schedules, its checkpoints and its result."""

from __future__ import annotations

import math
from collections.abc import Callable
from itertools import pairwise
from numbers import Real
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from mdplp import kernels
from mdplp.errors import ModelError
from mdplp.learn import rules
from mdplp.learn.grading import Grader
from mdplp.learn.result import Checkpoint, Learned, LearnedTables
from mdplp.learn.rules import Agent, Settings
from mdplp.learn.sources import Source, source_of
from mdplp.mappings import Strategy
from mdplp.model.arena import Array, lengths, reduce_rows, rows_of
from mdplp.model.numbers import check_counts, double
from mdplp.model.objectives import Discounted, MeanPayoff, Objective, RewardToReach

Schedule: TypeAlias = float | Callable[[float], float] | None

# Settings change this often in a run, and a kernel returns to Python after so many steps.
STAGES, STRETCH = 100, 2**14
STEP_LIMIT, CHECKPOINT_LIMIT = 10**12, 10_000
# Interpreting this many steps takes about as long as a solve spends on one branch.
STEPS_PER_BRANCH = 15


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


class Schedules(NamedTuple):
    """What the user set in place of the defaults, each with the name of its keyword."""

    exploration: tuple[str, Schedule]
    value_rate: tuple[str, Schedule]
    policy_rate: tuple[str, Schedule] = "", None


def train(
    learner: Learner,
    origin: Any,
    objective: Objective | None,
    schedules: Schedules,
    steps: int,
    seed: Any,
    episode_steps: int | None,
    checkpoints: int,
) -> Learned:
    """Let a fresh agent practise, and note its strategy at evenly spaced steps."""
    steps = _count("steps", steps, STEP_LIMIT)
    checkpoints = min(_count("checkpoints", checkpoints, CHECKPOINT_LIMIT), steps)
    try:
        rng = np.random.default_rng(seed)
    except (TypeError, ValueError):
        raise ModelError(f"the seed must be a whole number from 0, not {seed!r}") from None
    source = source_of(origin, objective)
    grader = Grader(source.question, source.unknown)
    grader.check_finite()
    if episode_steps is None:
        episode_steps = max(
            25, min(5 * len(source.question.owner), steps // 200), source.step_limit
        )
    episode_steps = min(_count("episode_steps", episode_steps, STEP_LIMIT), steps)
    choice_start = source.question.game.tables.arena.choice_start
    memory = episode_steps if learner.rule == rules.POLICY_GRADIENT else 0
    agent, practise = source.begin(_new_agent(choice_start, memory), rng)
    marks = {steps * count // checkpoints for count in range(1, checkpoints + 1)}
    stage_starts = {-(-steps * stage // STAGES) for stage in range(STAGES)}
    offsets = {0: np.zeros(len(choice_start) - 1, np.uint32)}
    with kernels.workload(steps // STEPS_PER_BRANCH):
        for first, last in pairwise(sorted(marks | stage_starts)):
            progress = first * STAGES // steps / (STAGES - 1)
            settings = _settings(learner, source, schedules, episode_steps, progress)
            for done in range(first, last, STRETCH):
                practise(settings, rng.random(3 * min(STRETCH, last - done)))
            if last in marks:
                offsets[last] = _best_offsets(agent, settings)
    tables = source.tables_met()
    noted = [Checkpoint(step, Strategy(tables, moves)) for step, moves in offsets.items()]
    episodes = int(agent.counters[rules.EPISODES])
    return Learned(learner.name, grader, noted, episodes, _tables(agent, source, settings))


def _count(name: str, count: Any, most: int) -> int:
    """Budgets are often written as 1e6."""
    count = int(count) if isinstance(count, float) and count.is_integer() else count
    check_counts(1, **{name: count})
    if count > most:
        raise ModelError(f"{name} may be up to {most:,}, not {count:,}")
    return int(count)


def _new_agent(choice_start: Array, memory: int) -> Agent:
    choices, states = int(choice_start[-1]), len(choice_start) - 1
    counters = np.zeros(6, np.int64)
    counters[rules.STATE] = rules.BETWEEN_PLAYS
    return Agent(
        choice_start=choice_start.astype(np.int64),
        score=np.zeros(choices),
        tries=np.zeros(choices),
        chance=np.zeros(choices),
        gradient=np.zeros(choices),
        sure_successor=np.zeros(choices, np.int64),
        sure_reward=np.zeros(choices),
        spread=np.zeros(choices),
        value=np.zeros(states),
        visits=np.zeros(states),
        states=np.zeros(memory, np.int64),
        choices=np.zeros(memory, np.int64),
        returns=np.zeros(memory),
        counters=counters,
        gauges=np.zeros(2),
    )


def _settings(
    learner: Learner, source: Source, schedules: Schedules, episode_steps: int, progress: float
) -> Settings:
    def falling(ends: tuple[float, float]) -> float:
        return ends[0] * (ends[1] / ends[0]) ** progress

    def given(name: str, schedule: Schedule, default: float, most: float = 1) -> float:
        if schedule is None:
            return default
        number: Any = schedule(progress) if callable(schedule) else schedule
        may_be_zero = name == "exploration"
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
    )


def _best_offsets(agent: Agent, settings: Settings) -> Array:
    """Each state's best-scored move among those that were tried, and of equal ones the first.

    A move that stays put for free scores almost as well as the best, so noise can put it ahead. As
    a strategy it earns nothing, and so it is passed over where there is something to earn.
    """
    choice_start, score, tries, *_ = agent = Agent(*map(np.asarray, agent))
    state, passed_over = rows_of(choice_start), tries == 0
    if not agent.gauges[rules.CENTRE]:
        worth = score if settings.rule == rules.Q_LEARNING else agent.value[state]
        idles = (agent.sure_successor == state) & (agent.sure_reward == 0)
        gains = reduce_rows(np.maximum, np.where(idles, 0, worth), choice_start)[state] > 0
        passed_over |= idles & (gains | bool(settings.toll))
    score = np.where(passed_over & (score != rules.BANNED), np.finfo(float).min, score)
    is_best = score == reduce_rows(np.maximum, score, choice_start)[state]
    offsets = np.where(is_best, np.arange(len(score)) - choice_start[state], len(score))
    return reduce_rows(np.minimum, offsets, choice_start).astype(np.uint32)


def _tables(agent: Agent, source: Source, settings: Settings) -> LearnedTables:
    """The agent's numbers with the objective's own sign, and with the centring undone."""
    choice_start, score, tries, *_ = agent = Agent(*map(np.asarray, agent))
    shift = agent.gauges[rules.CENTRE] / (1 - settings.discount) if settings.centred else 0.0
    unit = 1 - settings.discount if isinstance(source.question.objective, MeanPayoff) else 1
    visited = reduce_rows(np.add, tries, choice_start) > 0
    best = reduce_rows(np.maximum, score, choice_start, 0.0)

    def restored(numbers: Array, known: Array) -> Array:
        return np.where(known, source.aim * unit * (numbers + shift) + 0.0, np.nan)

    if settings.rule == rules.Q_LEARNING:
        known = (tries > 0) | (score == rules.BANNED)
        best = reduce_rows(np.fmax, np.where(known, score, np.nan), choice_start, np.nan)
        return LearnedTables(restored(best, ~np.isnan(best)), restored(score, known), None, tries)
    lost, counts = best == rules.BANNED, lengths(choice_start)
    weights = np.exp(
        np.where(lost.repeat(counts), 0, score) - np.where(lost, 0, best).repeat(counts)
    )
    chances = weights / reduce_rows(np.add, weights, choice_start).repeat(counts)
    values = restored(np.where(lost, rules.BANNED, agent.value), visited | lost)
    return LearnedTables(values, None, chances, tries)
