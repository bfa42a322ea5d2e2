"""The flow program of an MDP with limits on further rewards (Altman's constrained MDPs).

    optimise sum r(c) y(c)  subject to  outflow(v) = start(v) + discount * inflow(v),
                                        sum cost_k(c) y(c) against limit_k.

Only what the start can reach has a flow. Without a discount, flow may also stop in an end
component that pays nothing. The policy makes each move in proportion to its flow.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import replace
from fractions import Fraction
from typing import Any, NamedTuple, NoReturn

import numpy as np

from mdplp.errors import ModelError
from mdplp.graph.attractors import attract, new_search
from mdplp.graph.end_components import EndComponents, end_components_of
from mdplp.graph.reachable import reachable
from mdplp.model.arena import MAX, NONE, Array, entries_of, lengths, reduce_rows, rows_of
from mdplp.model.numbers import Numbers
from mdplp.model.question import Question
from mdplp.model.rationals import as_fraction, exact_choices, rationals
from mdplp.model.tables import Reward
from mdplp.solvers.exact_programs import EQUAL, ExactProgram, Terms, exact_backups, filled, sides_of
from mdplp.solvers.formulation import sole_player
from mdplp.solvers.payoffs import equations_of

# HiGHS's own tolerance is 1e-9; what is far below that is rounding.
LEAST_FLOW = 1e-13


class Limit(NamedTuple):
    """The total of a reward structure is in this `relation` to a rational `bound`."""

    reward: str
    relation: int
    bound: Any


def _least(flows: Array) -> float:
    return 0 if flows.dtype == object else LEAST_FLOW


class LimitedFlows:
    """The `program` has a column for each of `choices`, and then one for each of `stops`.

    Its last rows are the limits. `paid` has what a unit of each column pays in each reward.
    """

    def __init__(
        self, question: Question, played_for: str, start: Array, limits: Sequence[Limit]
    ) -> None:
        self.question, tables = question, question.game.tables
        # With no terminal reward no exit is added, so that all rewards share the game's choices.
        nothing = Numbers.of([0], str)[np.zeros(len(tables.arena.branch_start) - 1, np.intp)]
        unpaid = replace(question, reward=Reward(choice=nothing))
        self._equations = equations = equations_of(unpaid)
        self.maximise = sole_player(question, equations) == MAX
        self._arena, self._source = tables.arena, rows_of(tables.arena.choice_start)
        self._sources, self._open = start != 0, ~equations.given[self._source]
        self.reached = reachable(self._arena, self._sources, self._open)
        self.choices = np.flatnonzero(self._open & self.reached[self._source])

        names = dict.fromkeys([played_for, *(limit.reward for limit in limits)])
        every = np.arange(len(self._source))
        rewards = {name: exact_choices(tables, tables.rewards[name], every)[0] for name in names}
        self._idle = self._idle_components(rewards, played_for, limits)
        self._leads = self._idle.leader == np.arange(len(start))
        self.stops = np.flatnonzero(self.reached & (equations.given | self._leads))
        self.paid = {
            name: np.concatenate([rewards[name][self.choices], self._final(tables.rewards[name])])
            for name in names
        }

        left, right = sides_of(exact_backups(equations, self.choices), self.stops, self.reached)
        supply, columns = start[self.reached], np.arange(len(self.choices) + len(self.stops))
        totals = [
            Terms(np.full(len(columns), len(supply) + row), columns, self.paid[limit.reward])
            for row, limit in enumerate(limits)
        ]
        self.program = ExactProgram(
            self.maximise,
            self.paid[played_for],
            Terms.joined(left.transposed(), *totals),
            np.array([EQUAL] * len(supply) + [limit.relation for limit in limits]),
            np.array([*supply, *(limit.bound for limit in limits)], object),
            right.transposed(),
            nonnegative=True,
        )

    def _final(self, reward: Reward) -> Array:
        """What the stops pay: a terminal vertex its own reward."""
        paid = filled(len(self.stops), 0)
        paying = (self.question.terminal & ~self.question.target)[self.stops]
        if reward.vertex is not None:
            paid[paying] = rationals(reward.vertex, self.stops[paying])
        return paid

    def _components(self, allowed: Array | None = None) -> EndComponents:
        included = self.reached & ~self._equations.given & (self.question.discount == 1)
        return end_components_of(self._arena, self._equations.predecessors, included, allowed)

    def _idle_components(
        self, rewards: Mapping[str, Array], played_for: str, limits: Sequence[Limit]
    ) -> EndComponents:
        """Refuse the other ways of staying for ever that may be best, as flows cannot say them."""
        leader, inside = self._components()
        for name, paid in rewards.items():
            gaining, losing = (leader[self._source[inside & side]] for side in (paid > 0, paid < 0))
            if len(both := np.intersect1d(gaining, losing)):
                self._refuse(int(both[0]), f"pays {name!r} with both signs")
        harmless = rewards[played_for] == 0
        for limit in limits:
            harmless &= rewards[limit.reward] * limit.relation >= 0
        idle = self._components(harmless)
        for name, paid in rewards.items():
            if (paying := idle.inside & (paid != 0)).any():
                self._refuse(int(self._source[paying.argmax()]), f"makes {name!r} infinite")
        return idle

    def _refuse(self, vertex: int, reason: str) -> NoReturn:
        raise ModelError(
            "limits need finite totals, but a play can stay for ever in a cycle through "
            f"{self.question.game.tables.describe_vertex(vertex)}, which {reason}. "
            "Break the cycle, or use Discounted"
        )

    def by_choice(self, flows: Array) -> Array:
        """The columns' flows as `Fraction`s on the game's choices; none where the play idles."""
        by_choice = np.zeros(len(self._source), flows.dtype)
        by_choice[self.choices] = flows[: len(self.choices)]
        by_choice[self._staying(flows)[self._source]] = 0
        fractions = np.full(len(by_choice), Fraction(0), object)
        used = np.flatnonzero(by_choice > _least(flows))
        fractions[used] = [Fraction(as_fraction(flow)) for flow in by_choice[used].tolist()]
        return fractions

    def _staying(self, flows: Array) -> Array:
        stopping = self.stops[flows[len(self.choices) :] > _least(flows)]
        return np.isin(self._idle.leader, stopping[self._leads[stopping]])

    def is_played(self, flows: Array, visited: Array) -> bool:
        """Whether the visited vertices that move on get all their flow from the policy's moves."""
        moving_on = visited & ~self._staying(flows) & ~self._equations.given
        carrying = self.choices[flows[: len(self.choices)] > _least(flows)]
        unplayed = carrying[~moving_on[self._source[carrying]]]
        return not moving_on[
            self._arena.successor[entries_of(self._arena.branch_start, unplayed)]
        ].any()

    def only_at(self, vertices: Array, by_choice: Array) -> Array:
        """The flows without those that circle elsewhere."""
        return by_choice * vertices[self._source].astype(object)

    def chances(self, by_choice: Array) -> Array:
        """Each choice's probability: its share of its vertex's flow."""
        chances, used = by_choice.copy(), np.flatnonzero(by_choice)
        totals = reduce_rows(np.add, by_choice, self._arena.choice_start)
        chances[used] /= totals[self._source[used]]
        unused = (totals == 0) & (lengths(self._arena.choice_start) > 0)
        chances[self._way_out()[unused]] = Fraction(1)
        return chances

    def _way_out(self) -> Array:
        """For the vertices with no flow, a choice that idles, or else that heads for an end."""
        equations, inside = self._equations, self._idle.inside
        search = new_search(self._arena, np.ones(len(self._leads), bool))
        ending = attract(equations.predecessors, search, equations.given | self._leads)
        moves = ending.members & ~equations.given & ~self._leads & (ending.choice != NONE)
        choice = np.where(moves, ending.choice, self._arena.choice_start[:-1])
        choice[self._source[inside]] = np.flatnonzero(inside)
        return choice

    def visited(self, chances: Array) -> Array:
        """The vertices that a policy can reach from the start."""
        return reachable(self._arena, self._sources, self._open & (chances > 0))
