"""The best mean payoff of one player.

Within a maximal end component the best gain is one number, and for any bias h it lies between the
least and the largest entry of T h - h. Which component to end up in is then a question of sums:
each gets an exit that pays its gain.
"""

from __future__ import annotations

from collections import deque
from dataclasses import replace
from fractions import Fraction
from typing import NamedTuple

import numpy as np

from mdplp.kernels import kernel
from mdplp.model.arena import INDEX, MAX, NONE, Array, rows_of
from mdplp.model.tables import Reward
from mdplp.solvers.bellman import System, advantage, relative_error
from mdplp.solvers.blocks import FINEST_RATE, Rules, damping_of, settle
from mdplp.solvers.duel import Reply
from mdplp.solvers.equations import Equations, renumbered
from mdplp.solvers.idling import Exits
from mdplp.solvers.ladder import ELIMINATION_BUDGET
from mdplp.solvers.multichain import evaluate_policy, multichain_policy_iteration
from mdplp.solvers.proof import TEXTBOOK_SIZE, Side
from mdplp.solvers.sweeps import UNDAMPED, Estimate
from mdplp.solvers.vectorised import Operator
from mdplp.solvers.watch import Watch

# A higher discount magnifies the error of the guess, which a second round at it takes out again.
STOPS = 1e-3, 1e-6, 1e-9, 1e-9, 1e-12, 1e-12, 1e-15, 1e-15


class Gains(NamedTuple):
    """For each end component's leader, a `most` that no strategy beats, as the `bias` proves.

    The `strategy` stays in its component and comes within the tolerance.
    """

    most: Array
    bias: Array
    strategy: Array


def best_gain(equations: Equations, start: Array | None, tolerance: float, watch: Watch) -> Reply:
    """A `BestReply` for the mean payoff."""
    if not tolerance:
        assert start is not None
        [best] = deque(multichain_policy_iteration(equations, start, True, watch), maxlen=1)
        return Reply(Side(best.gain, bias=best.bias), best.strategy, best.gain)
    system = equations.system
    leader, inside = equations.end_components()
    inner = replace(equations.keeping(inside), ended=leader == NONE)
    gains = component_gains(inner, leader, tolerance, bool(equations.given.any()), watch)
    nothing = np.zeros(len(system.reward))
    unpaid = replace(
        equations,
        system=system._replace(reward=nothing, reward_size=nothing),
        source=equations.source._replace(reward=Reward()),
    )
    staying = renumbered(gains.strategy, np.flatnonzero(inside))
    rewards = gains.most[leader == np.arange(len(leader))].tolist()
    reply = Exits(unpaid, leader, staying, rewards).reply(tolerance, watch)
    if len(system.successor) <= TEXTBOOK_SIZE:
        own = evaluate_policy(Operator(equations, exact=False), reply.strategy, watch).gain
        near = np.abs(own - reply.values) <= 2 * tolerance * (np.abs(own) + equations.floor)
        reply = reply._replace(values=np.where(near, own, reply.values))
    return reply._replace(upper=reply.upper._replace(bias=gains.bias))


def component_gains(
    inner: Equations, leader: Array, tolerance: float, has_zero: bool, watch: Watch
) -> Gains:
    """Solve equations that have only the choices inside end components.

    The bias is the discounted value of the rewards minus a guess of the gain. Each round improves
    the guess and raises the discount, so the bias stays small enough for doubles.
    """
    system, size = inner.system, len(leader)
    estimate = Estimate(np.zeros(size), inner.first_choices())
    component = np.where(leader == NONE, np.arange(size), leader)
    source = rows_of(system.choice_start)
    guess, scale = np.zeros(size), inner.floor
    aim = min(tolerance, 1e-12) if len(system.successor) <= TEXTBOOK_SIZE else tolerance
    is_open = ~inner.given
    for stop in STOPS:
        watch.begin("finding the gain of each end component", size)
        centred = system.reward - guess[source]
        shifted = replace(inner, system=system._replace(reward=centred, reward_size=centred))
        shifted = shifted.discounted(1 - Fraction(stop))
        damping = damping_of(shifted, UNDAMPED, 2 * FINEST_RATE)
        # The discount itself blurs the gain by about `stop` times the spread of the rewards.
        blur = max(aim * scale, stop * np.abs(centred).max(initial=0))
        damping = damping._replace(floor=blur / 8 / damping.rate)
        active = Estimate(estimate.x, np.where(is_open, estimate.strategy, INDEX(NONE)))
        settle(shifted.system, np.array([0, size]), damping, Rules(MAX), active, watch)
        np.copyto(estimate.strategy, active.strategy, where=is_open)
        offset = estimate.x[component] * is_open
        guess, estimate.x[:] = guess + stop * offset, estimate.x - offset
        least, most = np.full(size, np.inf), np.full(size, -np.inf)
        _gain_ranges(system, estimate, component, least, most)
        least, most = (np.where(inner.given, 0, bound[component]) for bound in (least, most))
        if not has_zero:
            # Gains of one sign cannot cancel, so a relative error will do.
            smallest = max(least[~inner.given].min(), -most[~inner.given].max())
            scale = max(inner.floor, smallest)
        if not (is_open := ~(most - least <= aim * scale)).any():
            break
    gains, stiff = Gains(most, estimate.x, estimate.strategy), ~(most - least <= tolerance * scale)
    return _with_exact_gains(inner, gains, stiff, watch) if stiff.any() else gains


def _with_exact_gains(inner: Equations, gains: Gains, stiff: Array, watch: Watch) -> Gains:
    watch.begin(f"solving {np.count_nonzero(stiff):,} stiff vertices exactly")
    choices = stiff[rows_of(inner.system.choice_start)]
    part = replace(inner.keeping(choices), ended=~stiff)
    start = renumbered(np.where(stiff, gains.strategy, INDEX(NONE)), np.cumsum(choices) - 1)
    policies = multichain_policy_iteration(part, start, True, watch, ELIMINATION_BUDGET)
    [best] = deque(policies, maxlen=1)
    exact = Gains(best.gain, best.bias, renumbered(best.strategy, np.flatnonzero(choices)))
    return Gains(*(np.where(stiff, new, old) for new, old in zip(exact, gains, strict=True)))


def common_signs(inner: Equations, watch: Watch) -> Array:
    """For end components, 1 if all ways of staying in one gain, -1 if all lose, and else 0."""
    inner = replace(
        inner, system=inner.system._replace(owner=np.full_like(inner.system.owner, MAX))
    )
    leader = inner.end_components().leader
    signs = np.zeros(len(leader))
    for sign in -1, 1:
        played = inner if sign < 0 else inner.negated()
        played = replace(played, system=played.system._replace(owner=inner.system.owner))
        gains = component_gains(played, leader, 1e-6, True, watch)
        if (
            doubtful := (np.abs(gains.most.astype(float)) < 2e-6 * inner.floor) & ~inner.given
        ).any():
            gains = _with_exact_gains(played, gains, doubtful, watch)
        signs[gains.most < 0] = sign
    return signs


@kernel
def _gain_ranges(
    system: System, estimate: Estimate, component: Array, least: Array, most: Array
) -> None:
    """At each leader: the least that the strategy gains and the most that any does, rigorously."""
    for vertex in range(len(component)):
        leader = component[vertex]
        for choice in range(system.choice_start[vertex], system.choice_start[vertex + 1]):
            total, size = advantage(system, estimate.x, vertex, choice)
            slack = relative_error(system, choice) * size + system.underflow
            most[leader] = max(most[leader], total + slack)
            if choice == estimate.strategy[vertex]:
                least[leader] = min(least[leader], total - slack)
