"""The strategy and the estimates that an agent's tables stand for."""

from __future__ import annotations

import numpy as np

from mdplp.learn.agent import (
    BANNED,
    CENTRE,
    Q_LEARNING,
    Agent,
    Settings,
)
from mdplp.learn.result import LearnedTables
from mdplp.learn.sources import Source
from mdplp.model.arena import Array, lengths, reduce_rows, rows_of
from mdplp.model.objectives import MeanPayoff


def best_offsets(agent: Agent, settings: Settings) -> Array:
    """Each state's best-scored move among those that were tried, and of equal ones the first.

    A move that stays put for free scores almost as well as the best, so noise can put it ahead. As
    a strategy it earns nothing, and so it is passed over where there is something to earn.
    """
    choice_start, score, tries, *_ = agent = Agent(*map(np.asarray, agent))
    state, passed_over = rows_of(choice_start), tries == 0
    if not agent.gauges[CENTRE]:
        worth = score if settings.rule == Q_LEARNING else agent.value[state]
        idles = (agent.sure_successor == state) & (agent.sure_reward == 0)
        gains = reduce_rows(np.maximum, np.where(idles, 0, worth), choice_start)[state] > 0
        passed_over |= idles & (gains | bool(settings.toll))
    score = np.where(passed_over & (score != BANNED), np.finfo(float).min, score)
    is_best = score == reduce_rows(np.maximum, score, choice_start)[state]
    offsets = np.where(is_best, np.arange(len(score)) - choice_start[state], len(score))
    return reduce_rows(np.minimum, offsets, choice_start).astype(np.uint32)


def learned_tables(agent: Agent, source: Source, settings: Settings) -> LearnedTables:
    """The agent's numbers with the objective's own sign, and with the centring undone."""
    choice_start, score, tries, *_ = agent = Agent(*map(np.asarray, agent))
    shift = agent.gauges[CENTRE] / (1 - settings.discount) if settings.centred else 0.0
    unit = 1 - settings.discount if isinstance(source.question.objective, MeanPayoff) else 1
    visited = reduce_rows(np.add, tries, choice_start) > 0
    best = reduce_rows(np.maximum, score, choice_start, 0.0)

    def restored(numbers: Array, known: Array) -> Array:
        return np.where(known, source.aim * unit * (numbers + shift) + 0.0, np.nan)

    if settings.rule == Q_LEARNING:
        known = (tries > 0) | (score == BANNED)
        best = reduce_rows(np.fmax, np.where(known, score, np.nan), choice_start, np.nan)
        return LearnedTables(restored(best, ~np.isnan(best)), restored(score, known), None, tries)
    lost, counts = best == BANNED, lengths(choice_start)
    weights = np.exp(
        np.where(lost.repeat(counts), 0, score) - np.where(lost, 0, best).repeat(counts)
    )
    chances = weights / reduce_rows(np.add, weights, choice_start).repeat(counts)
    values = restored(np.where(lost, BANNED, agent.value), visited | lost)
    return LearnedTables(values, None, chances, tries)
