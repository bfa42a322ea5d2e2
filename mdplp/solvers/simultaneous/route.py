"""Runs a method on a game with simultaneous moves until its mixtures are proved."""

from __future__ import annotations

import time
from itertools import islice

import numpy as np

from mdplp.errors import NotApplicable
from mdplp.model.arena import MAX, Array
from mdplp.model.names import listing
from mdplp.model.question import Question
from mdplp.solvers.methods import SWEEP_LIMIT, Options, Stats
from mdplp.solvers.proof import TEXTBOOK_SIZE, Side, between
from mdplp.solvers.routes import Answer
from mdplp.solvers.simultaneous.forecast import Forecast, Method
from mdplp.solvers.simultaneous.guarded import guarded_newton
from mdplp.solvers.simultaneous.horizon import plan_of
from mdplp.solvers.simultaneous.methods import hoffman_karp, value_iteration
from mdplp.solvers.simultaneous.proof import Guarantee, MixtureProver
from mdplp.solvers.simultaneous.replies import Replies
from mdplp.solvers.simultaneous.shapley import Shapley, Step
from mdplp.solvers.watch import Unfinished, Watch

NO_EXACT_MODE = (
    "with simultaneous moves a value can be irrational, so there is no exact mode. Leave out "
    "exact=True (--exact), and ask for a small tolerance"
)
# Up to this many branches, `auto` goes on in rationals, for so many steps, where doubles fail.
PRECISE_SIZE, PRECISE_STEPS = 5_000, 300
METHODS = {
    "auto": Method(guarded_newton, 100_000, 1_000),
    "value-iteration": Method(value_iteration, SWEEP_LIMIT, 100_000, evaluates=False),
    "hoffman-karp": Method(hoffman_karp, 100_000, 1_000),
}
HORIZON_METHODS = "auto", "value-iteration"


class MixedRoute:
    """One solve, whose answer has chances in place of `offsets`. See `routes.Route`.

    With no horizon, `guarantees` then has the two MDPs that prove it.
    """

    def __init__(self, question: Question, options: Options, watch: Watch) -> None:
        self.shapley = Shapley(question, watch)
        usable = METHODS if question.horizon is None else HORIZON_METHODS
        if options.exact:
            raise NotApplicable(NO_EXACT_MODE)
        if options.method not in usable:
            raise NotApplicable(
                f"{options.method!r} does not solve this objective with simultaneous moves; use "
                f"{listing(usable)}"
            )
        self._options, self._size, equations = options, len(question.owner), self.shapley.equations
        limits = equations.bottom, equations.top
        self._best = [np.where(equations.given, equations.target, limit) for limit in limits]
        self._proof_seconds = 0.0
        self.guarantees: tuple[Guarantee, ...] = ()

    def best_bounds(self) -> tuple[Array, Array]:
        """The lower and upper bounds that are proved so far."""
        return self._best[0][: self._size], self._best[1][: self._size]

    def solve(self) -> Answer:
        """The proved answer; raises `Unfinished` if there is none."""
        shapley, options, started = self.shapley, self._options, time.perf_counter()
        if (horizon := shapley.question.horizon) is not None:
            plan = plan_of(shapley, horizon, options.tolerance, self._best)
            stats = Stats(options.method, horizon, 0.0, time.perf_counter() - started)
            lower, values, upper = (array[: self._size] for array in plan[:3])
            return Answer(Side(lower), values, Side(upper), plan.offsets, stats, plan=plan)
        shapley.check_sum_is_defined()
        replies = Replies(shapley, options)
        step, count = self._run(replies)
        ended = time.perf_counter()
        by_max, by_min = self.guarantees
        chances = np.where(shapley.entries(MAX), by_max.chances, by_min.chances)
        lower, upper = by_max.bound, by_min.bound
        values = np.where(lower == upper, lower, lower + (upper - lower) / 2)
        if len(shapley.equations.system.successor) <= TEXTBOOK_SIZE:
            # The error of the two mixtures against each other is only the product of their own.
            played = Replies(shapley, Options()).values(chances)
            values = values if played is None else played
        values = between(shapley.equations, lower, values, upper, options.tolerance)
        seconds = time.perf_counter() - started
        if options.method == "auto":
            stats = Stats(options.method, count, 0.0, seconds)
        else:
            own = ended - started - self._proof_seconds
            error = np.abs(step.values - values)[step.values != values].max(initial=0)
            stats = Stats(options.method, count, own, seconds - own, float(error))
        lower, values, upper = (array[: self._size] for array in (lower, values, upper))
        return Answer(Side(lower), values, Side(upper), chances, stats)

    def _run(self, replies: Replies) -> tuple[Step, int]:
        """The first step that is good enough, and its number."""
        shapley, name, tolerance = self.shapley, self._options.method, self._options.tolerance
        method, prover = METHODS[name], MixtureProver(replies, tolerance, self._best)
        forecast = Forecast(method, shapley, tolerance)
        branches = len(shapley.equations.system.successor)
        due = min(tolerance * (shapley.equations.system.stop or 0.1), 1e-7)
        if name == "auto" and branches <= TEXTBOOK_SIZE:
            due = min(due, 1e-13)
        step = start = shapley.start()
        shapley.watch.begin(name)
        for count, step in enumerate(method.steps(replies, start), 1):
            # Now and then in any case, so that a solve that is cut short has bounds to show.
            is_checkpoint = count >= (16 if method.evaluates else 256) and count & (count - 1) == 0
            if not self.guarantees and (
                step.residual <= due or step.gap <= tolerance or is_checkpoint
            ):
                self._prove(prover, step)
                due = min(due, step.residual / 10)
            if self._is_done(step):
                return step, count
            forecast.note(step)
            if is_checkpoint and forecast.is_hopeless(count, shapley.gaps(*self._best)):
                break
            shapley.watch.begin(f"{name}, step {count:,}")
        if (self.guarantees or self._prove(prover, step)) and self._is_done(step):
            return step, count
        if name == "auto" and shapley.always_ends and branches <= PRECISE_SIZE:
            exactly = Replies(shapley, Options(exact=True))
            values = exactly.values(step.chances)
            assert values is not None  # every play ends
            steps = guarded_newton(exactly, step._replace(values=values))
            for more, precise in enumerate(islice(steps, PRECISE_STEPS), 1):
                if self._prove(prover, precise):
                    return precise, count + more
        raise Unfinished(self._failure())

    def _prove(self, prover: MixtureProver, step: Step) -> bool:
        started = time.perf_counter()
        self.guarantees = prover.prove(step.chances) or ()
        self._proof_seconds += time.perf_counter() - started
        return bool(self.guarantees)

    def _is_done(self, step: Step) -> bool:
        """Whether there is a proof, and a named method's own values are near its finite bounds."""
        if not self.guarantees or self._options.method == "auto":
            return bool(self.guarantees)
        lower, upper = (guarantee.bound for guarantee in self.guarantees)
        outside = np.maximum(lower - step.values, step.values - upper)
        is_near = outside <= self._options.tolerance * self.shapley.scale(lower)
        return bool(is_near[np.isfinite(lower)].all())

    def _failure(self) -> str:
        (lower, upper), game = self.best_bounds(), self.shapley.question.game
        name, widest = self._options.method, int(self.shapley.gaps(lower, upper).argmax())
        if not self.shapley.always_ends:
            reason = "a play need not end, and then the best mixtures may be only a limit"
            remedy = (
                "Discounted or a horizon, " if self.shapley.equations.is_total else "a horizon, "
            )
        elif name == "auto":
            reason, remedy = "the game is too stiff for probabilities in doubles", ""
        else:
            reason, remedy = "plays last very long", ""
        remedy += "" if name == "auto" else "method='auto', "
        return (
            f"{name} did not reach the tolerance, because {reason}. At "
            f"{game.tables.describe_vertex(widest)} the value is proved to be from "
            f"{lower[widest]:.9g} to {upper[widest]:.9g}; the error's .lower and .upper have all "
            f"bounds. Try {remedy}{'or ' * bool(remedy)}a larger tolerance"
        )
