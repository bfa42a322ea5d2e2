"""`solve_constrained`: the best randomised policy within limits on further rewards.

The flow program only proposes. Its policy is then played through `game.fix` and `solve`, and must
earn what the flows claim. An optimum in doubles must also meet the bound that its prices give.
"""

from __future__ import annotations

from collections.abc import Hashable, Mapping
from dataclasses import replace
from fractions import Fraction
from typing import Any, NoReturn

import numpy as np

from mdplp.errors import MdplpError, ModelError, NotConverged
from mdplp.io.graphs import as_game
from mdplp.mappings import ByMove
from mdplp.model.arena import Array
from mdplp.model.game import Game
from mdplp.model.numbers import Numbers, fraction
from mdplp.model.objectives import Discounted, Objective, TotalReward
from mdplp.model.question import Question, question_of
from mdplp.model.rationals import as_fraction, rational
from mdplp.model.tables import Reward
from mdplp.model.validation import without_unavailable
from mdplp.solvers.exact_programs import AT_LEAST, AT_MOST, filled
from mdplp.solvers.linear_programs import Optimum
from mdplp.solvers.lp_backends import REMEDY, Infeasible, Unbounded
from mdplp.solvers.side_constraints import Limit, LimitedFlows
from mdplp.solvers.simplex import is_bearable, is_quick, optimum_of
from mdplp.solvers.watch import Unfinished
from mdplp.solving import solve
from mdplp.views.constrained_solution import ConstrainedSolution

TOLERANCE = 1e-6
RELATION_WORDS = {AT_MOST: "at most", AT_LEAST: "at least"}


def solve_constrained(
    game: Game | Any,
    objective: Objective | None = None,
    *,
    at_most: Mapping[str, Any] | None = None,
    at_least: Mapping[str, Any] | None = None,
    start: Hashable | Mapping[Hashable, Any] | None = None,
    exact: bool = False,
) -> ConstrainedSolution:
    """Optimise a `Discounted` or `TotalReward` of an MDP from the start, within limits.

    `at_most` and `at_least` map reward structures to limits on their expected totals, which are
    summed as the objective is. `start` is a vertex or `{vertex: probability}`, by default the
    model's. `exact=True` gives `Fraction`s.

    >>> import mdplp, networkx as nx
    >>> graph = nx.MultiDiGraph(start="s")
    >>> graph.add_node("s", player="max")
    >>> _ = graph.add_edge("s", "s", action="run", reward=3, fuel=1)
    >>> _ = graph.add_edge("s", "s", action="walk", reward=1)
    >>> best = solve_constrained(graph, mdplp.Discounted(0.5), at_most={"fuel": 1})
    >>> best.value, best.policy["s"]
    (4.0, {'run': 0.5, 'walk': 0.5})
    """
    game = as_game(game)
    objective = question_of(game, objective).objective
    if not isinstance(objective, Discounted | TotalReward):
        raise ModelError(
            f"limits go with Discounted or TotalReward, not {type(objective).__name__}"
        )
    limits = _limits(at_most, AT_MOST) + _limits(at_least, AT_LEAST)
    supply, tables = _start(game, start), game.tables
    names = dict.fromkeys([objective.reward, *(limit.reward for limit in limits)])
    for name in names:
        question_of(game, replace(objective, reward=name))
        tables = without_unavailable(tables, name)
    game = game.with_tables(replace(tables, rewards={name: tables.rewards[name] for name in names}))
    problem = _Problem(question_of(game, objective), supply, limits, bool(exact))
    program = problem.flows.program
    if not (exact or is_quick(program)):
        try:
            return problem.solution(in_rationals=False)
        except Unfinished as error:
            if not is_bearable(program):
                reason = str(error).removesuffix(REMEDY)
                raise NotConverged(f"{reason}. Try exact=True, which is slow", {}, {}) from None
    return problem.solution(in_rationals=True)


def _limits(given: Mapping[str, Any] | None, relation: int) -> list[Limit]:
    if not isinstance(given, Mapping | None):
        raise ModelError("limits map reward structures to numbers, as in at_most={'cost': 5}")
    limits = []
    for name, bound in (given or {}).items():
        try:
            limits.append(Limit(name, relation, rational(fraction(bound))))
        except ModelError as error:
            raise ModelError(f"the limit on {name!r}: {error}") from None
    return limits


def _start(game: Game, start: Any) -> Array:
    if start is None and (start := game.start_distribution or game.start) is None:
        raise ModelError("limits count from the start, and the model has none: pass start=")
    if not isinstance(start, Hashable | Mapping):
        raise ModelError(f"start is one vertex, or {{vertex: probability}}, not {start!r:.60}")
    supply = filled(len(game.vertices), 0)
    for vertex, chance in (start if isinstance(start, Mapping) else {start: 1}).items():
        supply[game.tables.names.position(vertex)] = rational(fraction(chance))
    if (supply < 0).any() or abs(float(supply.sum()) - 1) > TOLERANCE:
        raise ModelError("the start's probabilities must sum to 1, with none negative")
    return supply / supply.sum()


class _Problem:
    def __init__(self, question: Question, start: Array, limits: list[Limit], exact: bool) -> None:
        self._question, self._start, self._limits, self._exact = question, start, limits, exact
        objective: Any = question.objective
        self._objective, self._played_for = objective, objective.reward
        self.flows = LimitedFlows(question, self._played_for, start, limits)

    def solution(self, in_rationals: bool) -> ConstrainedSolution:
        """Raises `Unfinished` only for doubles, where more digits may help."""
        flows = self.flows
        x, duals, _ = self._optimum(in_rationals)
        prices = [as_fraction(dual) for dual in duals[len(duals) - len(self._limits) :].tolist()]
        by_choice = flows.by_choice(x)
        chances = flows.chances(by_choice)
        chain = self._question.game.fix(dict(self._by_move(chances)))
        visited = flows.visited(chances)
        totals = {name: self._total(chain, visited, name) for name in flows.paid}
        amounts = x if in_rationals else np.array([*map(rational, x.tolist())], object)
        sizes = {
            name: float(np.abs(paid * amounts).sum() + rational(TOLERANCE) * np.abs(paid).max())
            for name, paid in flows.paid.items()
        }
        claimed = as_fraction(flows.program.cost @ amounts)
        if not (self._delivers(claimed, totals, sizes) and flows.is_played(x, visited)):
            if not in_rationals:
                raise Unfinished("HiGHS's policy does not earn what its flows do")
            raise ModelError(
                f"the best flows earn {float(claimed):g} within the limits, but their policy does "
                "not: they circle where the play never comes, or stay for ever with only some "
                "probability, which takes memory. Use Discounted"
            )
        if not in_rationals:
            self._check_optimal(totals[self._played_for], sizes, prices)
        by_choice = flows.only_at(visited, by_choice)
        kind = Fraction if self._exact else float
        return ConstrainedSolution(
            self._played_for,
            totals,
            [(limit, kind(price + 0)) for limit, price in zip(self._limits, prices, strict=True)],
            dict(self._by_move(chances.astype(kind))),
            self._by_move(by_choice.astype(kind)),
        )

    def _by_move(self, by_choice: Array) -> ByMove:
        tables = self._question.game.tables
        first = tables.arena.choice_start
        return ByMove(tables, lambda vertex: by_choice[first[vertex] : first[vertex + 1]].tolist())

    def _optimum(self, in_rationals: bool) -> Optimum:
        try:
            return optimum_of(self.flows.program, in_rationals)
        except Infeasible:
            self._refuse_limits(is_proved=in_rationals)
        except Unbounded:
            if not in_rationals and self._question.discount < 1:
                raise
            raise ModelError(
                f"a cycle pays {self._played_for!r} without end, and no limit holds it back. "
                "Limit that cycle, or use Discounted"
            ) from None

    def _from_start(self, values: Mapping[Hashable, Any]) -> Any:
        vertices = self._question.game.vertices
        sources = np.flatnonzero(self._start != 0).tolist()
        return sum(as_fraction(self._start[at]) * values[vertices[at]] for at in sources)

    def _solved(self, game: Game, within: Array, **changes: Any) -> Any:
        """What lies outside must not count: its sums may be undefined."""
        if isinstance(self._objective, TotalReward):
            changes["until"] = self._question.target | ~(within | self._question.terminal)
        objective = replace(self._objective, **changes)
        return solve(game, objective, exact=self._exact, tolerance=TOLERANCE / 100)

    def _total(self, chain: Game, visited: Array, name: str) -> Any:
        return self._from_start(self._solved(chain, visited, reward=name).values)

    def _priced_bound(self, factors: Mapping[str, Any]) -> Any:
        """A proved upper bound on a weighted sum of totals, under any policy."""
        game, flows = self._question.game, self.flows
        # The model's player keeps its aim, so a minimiser is given the sum's negative.
        aim = 1 if flows.maximise else -1
        paid = sum(rational(aim * factor) * flows.paid[name] for name, factor in factors.items())
        by_choice, by_stop = (
            filled(len(game.tables.arena.branch_start) - 1, 0),
            filled(len(self._start), 0),
        )
        by_choice[flows.choices], by_stop[flows.stops] = np.split(paid, [len(flows.choices)])
        parts = (Numbers.of([*map(as_fraction, part)], str) for part in (by_stop, by_choice))
        rewards = {self._played_for: Reward(*parts)}
        solution = self._solved(
            game.with_tables(replace(game.tables, rewards=rewards)), flows.reached
        )
        return aim * self._from_start(solution.upper if flows.maximise else solution.lower)

    def _delivers(self, claimed: Any, totals: Mapping[str, Any], sizes: Mapping[str, Any]) -> bool:
        """Whether the policy's own totals reach the flows' optimum and keep the limits."""
        allowed = {name: 0 if self._exact else TOLERANCE * size for name, size in sizes.items()}
        return abs(totals[self._played_for] - claimed) <= allowed[self._played_for] and all(
            relation * (totals[name] - as_fraction(bound)) >= -allowed[name]
            for name, relation, bound in self._limits
        )

    def _check_optimal(self, value: float, sizes: Mapping[str, Any], prices: list[Any]) -> None:
        """No policy may beat the value once the limits are priced (weak duality)."""
        name, aim = self._played_for, 1 if self.flows.maximise else -1
        factors, allowance, size = {name: Fraction(aim)}, Fraction(0), sizes[name]
        for (reward, relation, bound), price in zip(self._limits, prices, strict=True):
            # A little above the price, even above 0, so that a cycle that breaks the limit loses.
            scale = sizes[name] / (max(sizes[reward], abs(float(bound))) or 1)
            factor = relation * Fraction(abs(price) + (abs(price) + scale) * TOLERANCE / 100)
            factors[reward] = factors.get(reward, Fraction(0)) + factor
            allowance -= factor * Fraction(as_fraction(bound))
            size += abs(factor) * sizes[reward]
        try:
            best = self._priced_bound(factors) + allowance
        except ModelError as error:
            raise Unfinished(f"at HiGHS's prices, {error}") from None
        if not best - aim * value <= TOLERANCE * size:
            raise Unfinished("HiGHS's policy could not be proved optimal")

    def _refuse_limits(self, is_proved: bool) -> NoReturn:
        wanted = []
        for name, relation, bound in self._limits:
            wanted.append(f"{name!r} {RELATION_WORDS[relation]} {float(as_fraction(bound)):.12g}")
            try:
                best = relation * self._priced_bound({name: relation})
            except MdplpError:
                continue
            if relation * best < relation * as_fraction(bound):
                raise ModelError(
                    f"the limit is infeasible: no policy has {wanted[-1]}; "
                    f"the best possible is {float(best):.7g}"
                )
        if not is_proved and is_bearable(self.flows.program):
            raise Unfinished("HiGHS finds the limits infeasible")
        finite = " with finite totals" * isinstance(self._objective, TotalReward)
        raise ModelError(
            f"the limits are infeasible{'' if is_proved else ', by HiGHS'}: "
            f"no policy{finite} has {' and '.join(wanted) or 'an end'}"
        )
