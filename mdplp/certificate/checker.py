"""Checks a certificate in exact arithmetic. It solves nothing, and trusts no solver.

Everything is said for a lower bound x, which the maximiser secures; for an upper bound all numbers
are negated and the minimiser moves. A vertex's *allowed* choices are the claim's move if that
player owns it, and else all. Where the play stops, x may not exceed what it pays. Elsewhere each
allowed choice needs x <= r + discount * P x, and one more condition rules out plays that keep that
inequality for ever and never earn x:

- `Discounted`, or a horizon: none.
- `Reach`, `TotalReward`: a choice that is tight has a successor of smaller rank, unless it pays
  nothing and x <= 0.
- `RewardToReach`: none below. Above, every choice has a successor of smaller rank.
- `MeanPayoff`: the inequality is x <= P x, and where it is tight, x + bias <= r + P bias.

A claim of infinity needs each allowed choice to have an infinite successor in a lower layer, or
only infinite successors in its own. For `TotalReward`, one that stays pays something, or pays
nothing and has a successor of smaller rank. `Parity` has conditions of its own, in `parity.py`.

With simultaneous moves, the allowed choices are the opponent's moves, each played against the
claim's mixture. `slack.py` tells whether an inequality fails, is tight or is strict.
"""

from __future__ import annotations

from itertools import chain
from typing import NoReturn

import numpy as np

from mdplp.certificate.document import Certificate, Claim
from mdplp.certificate.entries import Entries, by_vertex, whole_numbers
from mdplp.certificate.parity import check_parity
from mdplp.certificate.slack import Inequality, Moves, Slacks
from mdplp.errors import InvalidCertificate
from mdplp.model.arena import MAX, MIN, Array, lengths, rows_of, run_starts, starts
from mdplp.model.mixtures import COLUMNS, ROWS, SIDE_NAMES
from mdplp.model.objectives import Discounted, MeanPayoff, Parity, Reach, RewardToReach, TotalReward
from mdplp.model.question import Question
from mdplp.model.rationals import rationals


def check(question: Question, certificate: Certificate) -> None:
    """Raise `InvalidCertificate` unless both bounds are proved."""
    if certificate.vertices != list(map(str, question.game.vertices)):
        raise InvalidCertificate(
            "the certificate is for a model with other vertices; give the model that was solved"
        )
    if isinstance(question.objective, Parity):
        check_parity(question, certificate)
        return
    slacks = Slacks(question)
    for sign, claims in (1, certificate.lower), (-1, certificate.upper):
        if len(claims) != 1 + (question.horizon or 0):
            raise InvalidCertificate(
                "the certificate is for another horizon; give the objective that was solved"
            )
        later = None
        for step in reversed(range(len(claims))):
            checker = _Checker(slacks, sign, claims[step], step, later)
            checker.check()
            later = checker.x


class _Checker:
    def __init__(
        self, slacks: Slacks, sign: int, claim: Claim, step: int, later: Entries | None
    ) -> None:
        self.slacks, self.sign, self.step = slacks, sign, step
        self.question, self.objective = slacks.question, slacks.question.objective
        self.tables, size = self.question.game.tables, len(self.question.owner)
        self.x = Entries.of(by_vertex("values", claim.values, size), sign)
        self.later = self.x if later is None else later
        self.zero = self.bias = Entries(np.zeros(size))
        if claim.bias != []:
            self.bias = Entries.of(by_vertex("bias", claim.bias, size), sign)
        self.moves, self.rank, self.layer = (
            whole_numbers(name, getattr(claim, name), size) for name in ("moves", "rank", "layer")
        )
        self.mixtures = by_vertex("mixtures", claim.mixtures, size, absent=[])
        self.side = ROWS if (sign > 0) != self.objective.minimize else COLUMNS

    def check(self) -> None:
        question, claimed = self.question, self.x.doubles != -np.inf
        stops = question.target | question.avoid | question.terminal
        stops |= self.step == question.horizon
        self.check_stops(claimed & stops)
        if not (plays := claimed & ~stops).any():
            return
        moves = self.allowed(plays) if self.tables.columns is None else self.replies(plays)
        self.refuse(moves, self.meets(moves, self.later, -np.inf), "a successor has no bound")
        infinite = self.x.doubles[moves.vertex] == np.inf
        if infinite.any():
            self.check_infinite(moves.only(infinite))
        self.check_finite(moves.only(~infinite & ~self.meets(moves, self.later, np.inf)))

    def check_stops(self, stops: Array) -> None:
        question, x, own = self.question, self.x, self.question.reward.vertex
        paid = np.zeros(len(stops))
        ends = ~question.target & (self.step != question.horizon)
        if isinstance(self.objective, Reach):
            paid[question.target] = self.sign
        elif isinstance(self.objective, RewardToReach):
            paid[ends] = self.sign * np.inf
        elif own is not None and not isinstance(self.objective, MeanPayoff):
            paid[ends & (own.floats != 0)] = np.nan
        beyond = stops & (paid != np.inf) & ~(x.doubles <= paid)
        # What is left of these are finite numbers, not all of which are doubles.
        unsure = np.flatnonzero(beyond & (paid != -np.inf) & (x.doubles != np.inf))
        if len(unsure):
            exact = Entries(np.nan_to_num(paid[unsure])).exact(np.arange(len(unsure)))
            if own is not None and (pays := np.isnan(paid[unsure])).any():
                exact[pays] = self.sign * rationals(own, unsure[pays])
            beyond[unsure] = x.exact(unsure) > exact
        if beyond.any():
            self.fail(beyond.argmax(), "the play stops here, and the bound is beyond what it pays")

    def allowed(self, plays: Array) -> Moves:
        """The claim's move where the securing player moves, and elsewhere every choice."""
        choice_start, source = self.tables.arena.choice_start, self.slacks.source
        own = plays & (self.question.owner == (MAX if self.sign > 0 else MIN))
        if (absent := own & ((self.moves < 0) | (self.moves >= lengths(choice_start)))).any():
            self.fail(absent.argmax(), f"there is no move number {self.moves[absent.argmax()]}")
        allowed = (plays & ~own)[source]
        allowed[choice_start[:-1][own] + self.moves[own].astype(np.int64)] = True
        choices = np.flatnonzero(allowed)
        return Moves(source[choices], choices - choice_start[source[choices]], choices)

    def replies(self, plays: Array) -> Moves:
        """Each of the opponent's moves, as a mixture of the cells that the claim plays."""
        assert self.tables.columns is not None
        choice_start, columns = self.tables.arena.choice_start, self.tables.columns
        choices = np.flatnonzero(plays[self.slacks.source])
        source = self.slacks.source[choices]
        place = np.divmod(choices - choice_start[source], columns[source])
        counts = plays * (lengths(choice_start) // np.maximum(columns, 1), columns)[self.side]
        weights = self.weights(counts)
        shares = starts(counts)[source] + place[self.side]
        reply = choice_start[source] + place[1 - self.side]
        played = np.flatnonzero(weights.signs()[shares] > 0)
        played = played[np.argsort(reply[played], kind="stable")]
        offsets = run_starts(reply[played])
        first = played[offsets[:-1]]
        number = place[1 - self.side][first]
        return Moves(source[first], number, choices[played], offsets, shares[played], weights)

    def weights(self, counts: Array) -> Entries:
        """The mixtures in a row, for the vertices that need a count of weights."""
        stated = [*map(self.mixtures.__getitem__, np.flatnonzero(counts).tolist())]
        sizes = [len(mixture) if isinstance(mixture, list) else 0 for mixture in stated]
        if (wrong := np.array(sizes) != counts[counts > 0]).any():
            needs = f"the mixture needs a weight for each {SIDE_NAMES[self.side]}"
            self.fail(np.flatnonzero(counts)[wrong.argmax()], needs)
        weights, owners = Entries.of([*chain.from_iterable(stated)]), rows_of(starts(counts))
        signs, wrong = weights.signs(), counts > 0
        wrong[owners[signs > 0]] = False
        wrong[owners[(signs < 0) | np.isinf(weights.doubles)]] = True
        if wrong.any():
            self.fail(
                wrong.argmax(), "the mixture's weights must be finite, not negative and not all 0"
            )
        return weights

    def check_finite(self, moves: Moves) -> None:
        objective, x, signs_of = self.objective, self.x, self.slacks.signs
        pay = 0 if isinstance(objective, MeanPayoff) else self.sign
        signs = signs_of(moves, Inequality(x, self.later, pay, self.question.discount))
        self.refuse(
            moves,
            signs < 0,
            "the move is worth less to the player who secures the bound than the bound itself",
        )
        if isinstance(objective, Discounted) or self.question.horizon is not None:
            return
        tight = moves.only(signs == 0)
        if isinstance(objective, MeanPayoff):
            size = Entries(np.abs(self.bias.doubles))
            infinite = (size.doubles[moves.vertex] == np.inf) | self.meets(moves, size, np.inf)
            self.refuse(moves, infinite, "a bias is infinite")
            signs = signs_of(tight, Inequality(self.bias, self.bias, self.sign, cost=x))
            self.refuse(tight, signs < 0, "the bias inequality fails")
            return
        if isinstance(objective, RewardToReach):
            stuck = moves.only(~self.descends(moves) & (self.sign < 0))
            loops = np.ones(len(stuck.vertex), bool)
        else:
            stuck = tight.only(~self.descends(tight))
            loops = (x.signs()[stuck.vertex] > 0) | (self.reward_signs(stuck) != 0)
        self.refuse(
            stuck, loops, "no successor has a smaller rank, so the play might loop for ever"
        )

    def check_infinite(self, moves: Moves) -> None:
        is_total = isinstance(self.objective, TotalReward) and self.question.horizon is None
        if not is_total and not (isinstance(self.objective, RewardToReach) and self.sign > 0):
            every = np.ones(len(moves.vertex), bool)
            self.refuse(moves, every, "this objective has no such infinite values")
        slacks = self.slacks
        infinite = (self.x.doubles == np.inf)[slacks.successor]
        here, there = self.layer[slacks.branch_source], self.layer[slacks.successor]
        moves = moves.only(~moves.some(slacks.some(infinite & (there < here))))
        self.refuse(
            moves,
            moves.some(slacks.some(~infinite | (there > here))),
            "the move neither stays in its layer of infinite vertices nor leads to a lower one",
        )
        if is_total:
            paid = self.reward_signs(moves)
            idles = (paid < 0) | ((paid == 0) & ~self.descends(moves))
            self.refuse(moves, idles, "the move neither pays nor has a successor of smaller rank")

    def meets(self, moves: Moves, numbers: Entries, infinity: float) -> Array:
        """Whether each move has a successor with this number."""
        if not (marked := numbers.doubles == infinity).any():
            return np.zeros(len(moves.vertex), bool)
        return moves.some(self.slacks.some(marked[self.slacks.successor]))

    def descends(self, moves: Moves) -> Array:
        """Whether each move has a successor of smaller rank."""
        slacks = self.slacks
        return moves.some(
            slacks.some(self.rank[slacks.successor] < self.rank[slacks.branch_source])
        )

    def reward_signs(self, moves: Moves) -> Array:
        return self.slacks.signs(moves, Inequality(self.zero, self.zero, self.sign))

    def refuse(self, moves: Moves, flawed: Array, condition: str) -> None:
        if flawed.any():
            self.fail(moves.vertex[flawed.argmax()], condition, int(moves.number[flawed.argmax()]))

    def fail(self, at: int | np.intp, condition: str, move: int | None = None) -> NoReturn:
        tables, vertex = self.tables, int(at)
        where = tables.describe_vertex(vertex)
        if move is not None and tables.columns is not None:
            replies = 1 - self.side
            where += f", against the {SIDE_NAMES[replies]} {tables.sides(vertex)[replies][move]!r}"
        elif move is not None:
            where = tables.describe_choice(int(tables.arena.choice_start[vertex]) + move)
        step = "" if self.question.horizon is None else f" in step {self.step}"
        side = "lower" if self.sign > 0 else "upper"
        raise InvalidCertificate(f"the {side} bound fails at {where}{step}: {condition}")
