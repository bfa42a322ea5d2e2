"""A run of a learner: its stages, its checkpoints and its result."""

from __future__ import annotations

from itertools import pairwise
from typing import Any

import numpy as np

from mdplp import kernels
from mdplp.errors import ModelError
from mdplp.learn.agent import (
    EPISODES,
    POLICY_GRADIENT,
    new_agent,
)
from mdplp.learn.grading import Grader
from mdplp.learn.readout import best_offsets, learned_tables
from mdplp.learn.result import Checkpoint, Learned
from mdplp.learn.schedules import Learner, Schedules, settings_at
from mdplp.learn.sources import source_of
from mdplp.mappings import Strategy
from mdplp.model.numbers import check_counts
from mdplp.model.objectives import Objective

# Settings change this often in a run, and a kernel returns to Python after so many steps.
STAGES, STRETCH = 100, 2**14
STEP_LIMIT, CHECKPOINT_LIMIT = 10**12, 10_000
# Interpreting this many steps takes about as long as a solve spends on one branch.
STEPS_PER_BRANCH = 15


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
    memory = episode_steps if learner.rule == POLICY_GRADIENT else 0
    agent, practise = source.begin(new_agent(choice_start, memory), rng)
    marks = {steps * count // checkpoints for count in range(1, checkpoints + 1)}
    stage_starts = {-(-steps * stage // STAGES) for stage in range(STAGES)}
    offsets = {0: np.zeros(len(choice_start) - 1, np.uint32)}
    with kernels.workload(steps // STEPS_PER_BRANCH):
        for first, last in pairwise(sorted(marks | stage_starts)):
            progress = first * STAGES // steps / (STAGES - 1)
            settings = settings_at(learner, source, schedules, episode_steps, progress)
            for done in range(first, last, STRETCH):
                practise(settings, rng.random(3 * min(STRETCH, last - done)))
            if last in marks:
                offsets[last] = best_offsets(agent, settings)
    tables = source.tables_met()
    noted = [Checkpoint(step, Strategy(tables, moves)) for step, moves in offsets.items()]
    episodes = int(agent.counters[EPISODES])
    return Learned(learner.name, grader, noted, episodes, learned_tables(agent, source, settings))


def _count(name: str, count: Any, most: int) -> int:
    """Budgets are often written as 1e6."""
    count = int(count) if isinstance(count, float) and count.is_integer() else count
    check_counts(1, **{name: count})
    if count > most:
        raise ModelError(f"{name} may be up to {most:,}, not {count:,}")
    return int(count)
