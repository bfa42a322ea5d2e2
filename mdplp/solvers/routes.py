"""Takes each payoff to the solvers that it needs, and brings the answer back to the game."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from fractions import Fraction
from functools import partial
from typing import NamedTuple

import numpy as np

from mdplp.model.arena import NONE, Array
from mdplp.model.objectives import MeanPayoff, RewardToReach, TotalReward
from mdplp.model.question import Question
from mdplp.model.rationals import rational
from mdplp.solvers import mean_methods
from mdplp.solvers.deterministic import mean_prover
from mdplp.solvers.duel import Duel
from mdplp.solvers.equations import Equations, renumbered
from mdplp.solvers.gains import common_signs
from mdplp.solvers.horizon import Plan, plan_of
from mdplp.solvers.idling import IdlingReply, with_idling
from mdplp.solvers.methods import METHODS, Method, Options, Stats, check_method, run_method
from mdplp.solvers.payoffs import equations_of, with_gains, within_doubles
from mdplp.solvers.proof import Prover, Side
from mdplp.solvers.totals import Infinite, reward_to_reach, total_reward
from mdplp.solvers.watch import Watch

MEAN_METHODS = {
    "auto": METHODS["auto"],
    "lp": Method(mean_methods.primal_lp, solves_games=False),
    "dual-lp": Method(mean_methods.dual_lp, solves_games=False),
    "value-iteration": Method(mean_methods.relative_value_iteration, solves_games=False, sweeps=1),
    "policy-iteration": Method(mean_methods.policy_iteration, solves_games=False),
    "hoffman-karp": Method(mean_methods.strategy_improvement, solves_games=True),
}
IDLING_METHODS = {
    name: Method(with_idling(method.steps), False, method.sweeps) if method.steps else method
    for name, method in METHODS.items()
} | {"hoffman-karp": Method(partial(mean_methods.strategy_improvement, is_mean=False), True)}
UNSCALED = Fraction(1)
HORIZON_METHODS = {"auto": METHODS["auto"], "value-iteration": METHODS["auto"]}


class Answer(NamedTuple):
    """Arrays over the game's own vertices and choices, in its own signs.

    `offsets` has the place of each vertex's move among its choices; with a horizon, there is a row
    of them for each step.
    """

    lower: Side
    values: Array
    upper: Side
    offsets: Array
    stats: Stats
    flows: Array | None = None
    infinite: Infinite | None = None
    plan: Plan | None = None


class Route:
    """One solve. Until it ends, `best_bounds` has what is proved so far."""

    def __init__(
        self, question: Question, options: Options, watch: Watch, by_step: Sequence[Equations] = ()
    ) -> None:
        self.question, self._options, self._watch = question, options, watch
        scaled, self._scale = within_doubles(question) if options.exact else (question, UNSCALED)
        self.equations = equations_of(scaled)
        self._by_step = by_step
        self._prover: Prover | Duel | None = None
        self._infinite: Infinite | None = None

    def solve(self) -> Answer:
        """The proved answer; raises `Unfinished` if there is none."""
        if self.question.horizon is not None:
            return self._plan(self.question.horizon)
        prover, methods = self.prepare()
        equations, options = self.equations, self._options
        method = check_method(equations, methods, options)
        proved, stats, flows = run_method(prover, method, options)
        lower, upper = proved.lower, proved.upper
        if equations.sign < 0:
            lower, upper = upper.negated(), lower.negated()
        return Answer(
            self._side_on_game(lower),
            self.values_on_game(proved.values),
            self._side_on_game(upper),
            self.offsets(proved.strategy),
            stats,
            None if flows is None else self._flows(equations, flows),
            self._infinite,
        )

    def prepare(self) -> tuple[Prover | Duel, Mapping[str, Method]]:
        """Bring `equations` into the form that the methods need; returns their prover, and them."""
        prover, methods = self._choose()
        self._prover, self.equations = prover, prover.equations
        return prover, methods

    def values_on_game(self, values: Array) -> Array:
        """Values of the equations as values of the game."""
        return self._on_game(values if self.equations.sign > 0 else 0 - values)

    def best_bounds(self) -> tuple[Array, Array]:
        """The lower and upper bounds that are proved so far."""
        if self._scale != 1:
            unknown = np.full(len(self.question.owner), np.inf)
            return -unknown, unknown
        equations = self.equations if self._prover is None else self._prover.equations
        if self._prover is None:
            top = np.inf if isinstance(self.question.objective, RewardToReach) else equations.top
            lower, upper = (
                np.full(len(equations.given), limit) for limit in (equations.bottom, top)
            )
        else:
            lower, upper = self._prover.lower.copy(), self._prover.upper.copy()
        if equations.sign < 0:
            lower, upper = 0 - upper, 0 - lower
        return self._on_game(lower), self._on_game(upper)

    def _choose(self) -> tuple[Prover | Duel, Mapping[str, Method]]:
        question, equations, watch = self.question, self.equations, self._watch
        tolerance = self._options.tolerance
        if isinstance(question.objective, MeanPayoff):
            return mean_prover(equations, tolerance, watch), MEAN_METHODS
        if isinstance(question.objective, RewardToReach):
            total = reward_to_reach(equations, question.target)
        elif isinstance(question.objective, TotalReward):
            total = total_reward(equations, partial(common_signs, watch=watch))
        else:
            return Prover(with_gains(equations), tolerance, watch), METHODS
        self._infinite = total.infinite
        if total.signs is None:
            return Prover(total.equations, tolerance, watch), METHODS
        return Duel(total.equations, IdlingReply(total.signs), tolerance, watch), IDLING_METHODS

    def _plan(self, horizon: int) -> Answer:
        options, started = self._options, self._watch.seconds
        check_method(self.equations, HORIZON_METHODS, options)
        tolerance = 0 if options.exact else options.tolerance
        plan = plan_of(self.equations, horizon, tolerance, self._watch, self._by_step)
        stats = Stats(options.method, horizon, 0.0, self._watch.seconds - started)
        lower, values, upper = map(self._on_game, plan[:3])
        plan = plan._replace(later=self._unscaled(plan.later))
        return Answer(Side(lower), values, Side(upper), plan.offsets, stats, plan=plan)

    def _unscaled(self, values: Array) -> Array:
        return values if self._scale == 1 else values / rational(self._scale)

    def _side_on_game(self, side: Side) -> Side:
        bias = None if side.bias is None else self._unscaled(side.bias)
        return side._replace(values=self._on_game(side.values), bias=bias)

    def _on_game(self, values: Array) -> Array:
        values = self._unscaled(values[: len(self.question.owner)])
        if self._infinite is None:
            return values
        return np.where(
            self._infinite.proof.members[: len(values)], self._infinite.sign * np.inf, values
        )

    def offsets(self, strategy: Array) -> Array:
        """The place of each vertex's move among its choices in the game."""
        first = self.question.game.tables.arena.choice_start[:-1]
        strategy, source = strategy[: len(first)], self.equations.source
        if source.origin is not None:
            strategy = renumbered(strategy, source.origin)
        if self._infinite is not None:
            earning = self._infinite.proof.strategy[: len(first)]
            strategy = np.where(earning == NONE, strategy, earning)
        return np.where(strategy < source.own_choices, strategy - first, 0)

    def _flows(self, equations: Equations, flows: Array) -> Array:
        source = equations.source
        by_origin = np.zeros(source.own_choices + len(source.added))
        by_origin[source.in_game(np.arange(len(flows)))] = flows
        return by_origin
