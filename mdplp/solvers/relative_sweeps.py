"""Guesses the gain and the bias of end components by Gauss-Seidel sweeps. Nothing here is proved.

The sweeps back up the rewards minus a guess of the gain. A second vector counts the steps that each
backup looks ahead. What a vertex has won in a round, over the steps that this took, is the error of
the guess, and the counts tell how to take that error out of the biases.
"""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np

from mdplp.kernels import inline, kernel
from mdplp.model.arena import INDEX, Array
from mdplp.solvers.bellman import System
from mdplp.solvers.watch import DONE, STOP, SWEEPS

# After the first rounds, sweeps go on while the last few forecast an end within so many more.
FIRST_ROUNDS, ROUNDS_BETWEEN_FORECASTS, ROUNDS_AHEAD = 12, 4, 150
# A round has one sweep over all choices, and then up to this many of the strategy alone.
STRATEGY_SWEEPS = 3
# Plays drift if moves one way through the vertices are this many times as likely as the other.
DRIFT = 1.2
# Eliminating costs a vertex about as much as reading this many branches, times the band's width.
ELIMINATION_PRICE = 40
# Self-loops are solved in closed form, up to this probability.
LONGEST_STAY = 0.95


class Guess(NamedTuple):
    """For each vertex a bias and a count of steps, side by side, and a move; a gain a component.

    `duration` is memory for how long each choice stays at its vertex.
    """

    state: Array
    strategy: Array
    gain: Array
    duration: Array


@kernel
def sweep_components(
    system: System, start: Array, tolerance: float, floor: float, guess: Guess, pulse: Array
) -> None:
    """Sweep one component after another, to the tolerance or for as long as that is quick."""
    state = guess.state
    for component in range(len(start) - 1):
        first, last = start[component], start[component + 1]
        begin, end = system.choice_start[first], system.choice_start[last]
        width = np.int64(end - begin) // (last - first)
        branches = np.int64(system.branch_start[end] - system.branch_start[begin])
        down, up, band = _survey(system, guess.duration, first, last)
        rises, drifts = up > DRIFT * down, max(up, down) > DRIFT * min(up, down)
        # With a drift, as in a queue, changes stay large until the sweeps have crossed the
        # component. That is worth waiting for, unless a narrow band makes elimination cheaper.
        crossing = (last - first) // band
        waits = drifts and crossing * (branches // (last - first)) <= ELIMINATION_PRICE * band
        patience = FIRST_ROUNDS + (3 * crossing if waits else 0)
        gain, earlier, rounds, reference = 0.0, np.inf, 0, first
        while not pulse[STOP]:
            change = _sweep(system, guess, gain, first, last, True, rises)
            wanted = tolerance * max(floor, abs(gain)) / 2
            if not change > wanted:
                break
            rounds += 1
            if rounds % ROUNDS_BETWEEN_FORECASTS == 0:
                forecast = change * (change / earlier) ** (ROUNDS_AHEAD / ROUNDS_BETWEEN_FORECASTS)
                if rounds >= patience and not forecast <= wanted:
                    break
                earlier = change
            for sweep in range(STRATEGY_SWEEPS if width > STRATEGY_SWEEPS else 1):
                _sweep(system, guess, gain, first, last, False, rises if drifts else sweep % 2 == 0)
            won, steps = state[reference, 0], state[reference, 1]
            error = won / max(steps, 1.0)
            gain, reference = gain + error, _recentre(state, first, last, reference, error)
            pulse[SWEEPS] += last - first
        guess.gain[component], pulse[DONE] = gain, last


@inline
def _survey(system: System, duration: Array, first: int, last: int) -> tuple[float, float, Any]:
    """Fill in the durations. Returns the weight of moves down and up, and the longest move."""
    down, up, band = 0.0, 0.0, np.int64(1)
    for vertex in range(first, last):
        for choice in range(system.choice_start[vertex], system.choice_start[vertex + 1]):
            stay, branch = 0.0, system.branch_start[choice]
            while branch < system.branch_start[choice + 1]:
                move = np.int64(system.successor[branch]) - vertex
                down += system.probability[branch] * (move < 0)
                up += system.probability[branch] * (move > 0)
                stay += system.probability[branch] * (move == 0)
                band, branch = max(band, abs(move)), INDEX(branch + 1)
            duration[choice] = 1 / (1 - min(stay, LONGEST_STAY))
    return down, up, band


@inline
def _sweep(
    system: System, guess: Guess, gain: float, first: int, last: int, free: bool, backwards: bool
) -> float:
    """Back up the vertices in place; return the largest change of a bias."""
    state, strategy, largest = guess.state, guess.strategy, 0.0
    for place in range(first, last):
        vertex = INDEX(first + last - 1 - place if backwards else place)
        best, steps, chosen = -np.inf, 0.0, strategy[vertex]
        begin, end = chosen, INDEX(chosen + 1)
        if free:
            begin, end = system.choice_start[vertex], system.choice_start[vertex + 1]
        for choice in range(begin, end):
            worth, count, branch = system.reward[choice], 1.0, system.branch_start[choice]
            while branch < system.branch_start[choice + 1]:
                worth += system.probability[branch] * state[system.successor[branch], 0]
                count += system.probability[branch] * state[system.successor[branch], 1]
                branch = INDEX(branch + 1)
            chosen, steps = (
                INDEX(choice) if worth > best else chosen,
                count if worth > best else steps,
            )
            best = worth if worth > best else best
        change = best - gain - state[vertex, 0]
        state[vertex, 0] += guess.duration[chosen] * change
        state[vertex, 1] += guess.duration[chosen] * (steps - state[vertex, 1])
        strategy[vertex], largest = chosen, max(largest, abs(change))
    return largest


@inline
def _recentre(state: Array, first: int, last: int, reference: int, error: float) -> int:
    """Take out the guess's error, and count from the best vertex, which is returned."""
    best = -np.inf
    for vertex in range(first, last):
        bias = state[vertex, 0] - error * state[vertex, 1]
        if bias > best:
            best, reference = bias, vertex
    steps = state[reference, 1]
    for vertex in range(INDEX(first), INDEX(last)):
        state[vertex, 0] -= error * state[vertex, 1] + best
        state[vertex, 1] -= steps
    return reference
