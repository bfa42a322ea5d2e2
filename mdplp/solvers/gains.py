"""The best mean payoff of one player.

Within a maximal end component the best gain is one number. Which component to end up in is then a
question of sums: each gets an exit that pays its gain.
"""

from __future__ import annotations

from collections import deque

import numpy as np

from mdplp.model.arena import MAX, MIN, NONE, Array, lengths
from mdplp.solvers.component_gains import Gains
from mdplp.solvers.destinations import backwards, head_for, on_quotient, without_rewards
from mdplp.solvers.duel import TOLERANCE_SHARE, Duel, Reply
from mdplp.solvers.equations import Equations
from mdplp.solvers.extracts import end_components_by_blocks
from mdplp.solvers.idling import Exits
from mdplp.solvers.multichain import evaluate_policy, multichain_policy_iteration
from mdplp.solvers.proof import TEXTBOOK_SIZE, Proved, Side, between
from mdplp.solvers.sweeps import Estimate
from mdplp.solvers.vectorised import Operator
from mdplp.solvers.watch import Watch

# Below this tolerance, `GainProver` has no room for the bounds of a certificate.
LEAST_PADDED_TOLERANCE = 1e-10


def best_gain(equations: Equations, start: Array | None, tolerance: float, watch: Watch) -> Reply:
    """A `BestReply` for the mean payoff."""
    if not tolerance:
        assert start is not None
        [best] = deque(multichain_policy_iteration(equations, start, True, watch), maxlen=1)
        return Reply(Side(best.gain, bias=best.bias), best.strategy, best.gain)
    components, size = end_components_by_blocks(equations), len(equations.given)
    gains = Gains(equations, components, watch)
    gains.narrow(tolerance)
    staying = gains.by_vertex(gains.staying, size, NONE)
    exits = Exits(without_rewards(equations), components.leader, staying, gains.most.tolist())
    reply = exits.reply(tolerance, watch)
    if len(equations.system.successor) <= TEXTBOOK_SIZE:
        own = evaluate_policy(Operator(equations, exact=False), reply.strategy, watch).gain
        near = np.abs(own - reply.values) <= 2 * tolerance * (np.abs(own) + equations.floor)
        reply = reply._replace(values=np.where(near, own, reply.values))
    return reply._replace(upper=reply.upper._replace(bias=gains.by_vertex(gains.bias, size)))


class GainProver(Duel):
    """For one player on a large model, both bounds come from one pass, and no reply is needed.

    That pass has no biases outside the end components. So its bounds are padded, to leave room for
    those of the two replies, which a certificate computes when it is asked for.
    """

    def __init__(self, equations: Equations, tolerance: float, watch: Watch) -> None:
        super().__init__(equations, best_gain, tolerance, watch)

    def prove(self, proposal: Estimate | None = None) -> Proved:
        """Prove the proposal's strategies, or else the best; raise `Unfinished` if neither."""
        equations, tolerance = self.equations, self.tolerance
        if (
            proposal is not None
            or equations.players == MAX | MIN
            or len(equations.system.successor) <= TEXTBOOK_SIZE
            or tolerance < LEAST_PADDED_TOLERANCE
        ):
            return super().prove(proposal)
        sign, played = equations.for_maximiser()
        lower, upper, strategy = _best_gains(played, tolerance * TOLERANCE_SHARE, self.watch)
        if sign < 0:
            lower, upper = 0 - upper, 0 - lower
        values = between(equations, lower, (lower + upper) / 2, upper, tolerance)
        padding = np.maximum(np.maximum(lower, -upper), equations.floor) * (min(tolerance, 0.1) / 2)
        self.lower, self.upper = lower - padding, upper + padding
        for array in self.lower, values, self.upper:
            array[equations.given] = 0
        if not equations.excess(self.lower, self.upper, tolerance) <= 1:
            return super().prove(Estimate(values, strategy))._replace(repaired=False)
        return Proved(Side(self.lower), values, Side(self.upper), strategy)


def _best_gains(equations: Equations, tolerance: float, watch: Watch) -> tuple[Array, Array, Array]:
    """Max's lower and upper bounds, and a strategy that secures the lower."""
    components, size = end_components_by_blocks(equations), len(equations.given)
    gains = Gains(equations, components, watch)
    gains.narrow(tolerance)
    least, most = gains.in_doubles()
    strategy = equations.first_choices()
    strategy[gains.members] = gains.staying
    ending = [0.0] * bool(equations.given.any())
    bottom, top = np.append(least, ending).min(), np.append(most, ending).max()
    if top - bottom <= 2 * tolerance * max(equations.floor, bottom, -top):
        # Every play ends up in some component, and it does not matter in which.
        return np.full(size, bottom), np.full(size, top), strategy
    found = backwards(equations, components, least, most)
    if found is None or not equations.excess(found.lower, found.upper, 2 * tolerance) <= 1:
        found = on_quotient(equations, components, least, most, tolerance, watch)
    head_for(equations, components, found.leaving, strategy)
    return found.lower, found.upper, strategy


def common_signs(inner: Equations, watch: Watch) -> Array:
    """For end components, 1 if all ways of staying in one gain, -1 if all lose, and else 0."""
    components, signs = inner.end_components(), np.zeros(len(inner.given))
    for sign in -1, 1:
        gains = Gains(inner if sign < 0 else inner.negated(), components, watch)
        gains.narrow(1e-6)
        gains.solve_exactly((gains.least < 0) & (gains.most >= 0))
        signs[gains.members[np.repeat(gains.most < 0, lengths(gains.start))]] = sign
    return signs
