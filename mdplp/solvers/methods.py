"""The methods by name, and the one loop that runs a method and has its result proved."""

from __future__ import annotations

import time
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from mdplp.errors import ModelError, NotApplicable
from mdplp.model.arena import MAX, MIN, NONE, Array
from mdplp.model.names import listing, suggestion
from mdplp.model.rationals import doubles
from mdplp.solvers.duel import Duel
from mdplp.solvers.equations import Equations
from mdplp.solvers.hoffman_karp import hoffman_karp
from mdplp.solvers.lp_methods import dual_lp, primal_lp
from mdplp.solvers.modified_policy_iteration import EVALUATION_SWEEPS, modified_policy_iteration
from mdplp.solvers.policy_iteration import policy_iteration
from mdplp.solvers.proof import Proved, Prover
from mdplp.solvers.steps import Step, Task
from mdplp.solvers.sweeps import Estimate
from mdplp.solvers.value_iteration import value_iteration
from mdplp.solvers.watch import Unfinished

SWEEP_LIMIT = 2_000_000
SWEEPS_BETWEEN_FORECASTS = 5_000


class Method(NamedTuple):
    """A generator of steps. One that has `sweeps` per step only approaches the value."""

    steps: Callable[[Task], Iterator[Step]] | None
    solves_games: bool
    sweeps: int = 0


METHODS = {
    "auto": Method(None, solves_games=True),
    "lp": Method(primal_lp, solves_games=False),
    "dual-lp": Method(dual_lp, solves_games=False),
    "value-iteration": Method(value_iteration, solves_games=True, sweeps=1),
    "policy-iteration": Method(policy_iteration, solves_games=False),
    "modified-policy-iteration": Method(
        modified_policy_iteration, solves_games=False, sweeps=1 + EVALUATION_SWEEPS
    ),
    "hoffman-karp": Method(hoffman_karp, solves_games=True),
}
INNER_METHODS = ("policy-iteration", "lp")


@dataclass(frozen=True)
class Stats:
    """What a solve took, with the method's own part kept apart from the proof's.

    `iterations` counts sweeps, policies, or Max's strategies; for `auto`, strategy evaluations.
    `raw_error` is the largest distance of the method's own values from the proved ones, and
    `repaired_moves` the number of its moves that the proof step replaced. `auto` proves as it
    solves: all its time is `proof_seconds`, and it has no raw error. `lp_size` has the rows and
    columns of the last LP.
    """

    method: str
    iterations: int
    method_seconds: float
    proof_seconds: float
    raw_error: float = 0.0
    repaired_moves: int = 0
    pivots: int | None = None
    lp_size: tuple[int, int] | None = None

    @property
    def seconds(self) -> float:
        """The time of the method and the proof together."""
        return self.method_seconds + self.proof_seconds


class Options(NamedTuple):
    """How the user asked for a question to be solved."""

    method: str = "auto"
    exact: bool = False
    tolerance: float = 1e-6
    inner: str | None = None
    lp_solver: Any = None


def check_options(options: Options) -> None:
    """Refuse an unknown method, and options that it would ignore."""
    name, inner = options.method, options.inner
    if name not in list(METHODS):
        raise ModelError(
            f"there is no method {name!r}; the methods are {listing(METHODS)}"
            + suggestion(name, METHODS)
        )
    if inner is not None and (name != "hoffman-karp" or inner not in INNER_METHODS):
        raise ModelError(f"inner goes with 'hoffman-karp', and is one of {listing(INNER_METHODS)}")
    if options.lp_solver is not None and name not in ("lp", "dual-lp") and inner != "lp":
        raise ModelError("lp_solver goes with 'lp', 'dual-lp', or 'hoffman-karp' and inner='lp'")


def check_method(equations: Equations, methods: Mapping[str, Method], options: Options) -> Method:
    """The method that was asked for, if it applies."""
    if options.method == "auto":
        return methods["auto"]
    is_game = equations.players == MAX | MIN
    usable = [name for name, method in methods.items() if method.solves_games or not is_game]
    if options.method not in usable:
        where = "where two players choose" if options.method in methods else "at all"
        raise NotApplicable(
            f"{options.method!r} does not solve this objective {where}; use {listing(usable)}"
        )
    return methods[options.method]


def run_method(
    prover: Prover | Duel, method: Method, options: Options
) -> tuple[Proved, Stats, Array | None]:
    """Solve by the method, and return only what the prover accepts, with any flows."""
    started, name, watch = time.perf_counter(), options.method, prover.watch
    if method.steps is None:
        proved = prover.solve_exactly() if options.exact else prover.prove()
        seconds = time.perf_counter() - started
        return proved, Stats(name, watch.evaluations, 0.0, seconds), None
    inner = options.inner or INNER_METHODS[0]
    task = Task(prover.equations, prover.qualitative, watch, inner, options.lp_solver)
    judge, pivots = _Judge(prover, name, method.sweeps), []
    watch.begin(name)
    for count, step in enumerate(method.steps(task), 1):
        watch.begin(f"{name}, step {count:,}")
        if step.pivots is not None:
            pivots.append(step.pivots)
        if method.sweeps and judge.is_close(step, count):
            break
    method_seconds = time.perf_counter() - started - judge.seconds
    if options.exact:
        proved = prover.solve_exactly(_completed(prover, step))
        values = doubles(proved.values)
    else:
        proved = judge.accept(step)
        values = proved.values
    raw_error = float(np.abs(step.values - values).max())
    moved = int(((proved.strategy != step.strategy) & (step.strategy != NONE)).sum())
    proof_seconds = time.perf_counter() - started - method_seconds
    total_pivots = sum(pivots) if pivots else None
    stats = Stats(
        name, count, method_seconds, proof_seconds, raw_error, moved, total_pivots, watch.lp_size
    )
    return proved, stats, step.flows


def _completed(prover: Prover | Duel, step: Step) -> Array:
    """The step's strategy, with the graph's moves where the method needed none."""
    return np.where(step.strategy == NONE, prover.qualitative.strategy, step.strategy)


class _Judge:
    """Has a method's steps proved, and holds an iterate to the bounds."""

    def __init__(self, prover: Prover | Duel, name: str, sweeps: int) -> None:
        self._prover, self._name, self._sweeps = prover, name, sweeps
        self._proved: Proved | None = None
        self._proved_step: Step | None = None
        self._forecast_distance = np.inf
        self.seconds = 0.0

    def accept(self, step: Step) -> Proved:
        """The proof of the method's last step."""
        if self._proved is None or (self._proved.repaired and step is not self._proved_step):
            return self._prove(step)
        return self._proved

    def is_close(self, step: Step, count: int) -> bool:
        """Whether the iterate is within the tolerance; raises if it never will be."""
        prover = self._prover
        forecast = count % (SWEEPS_BETWEEN_FORECASTS // self._sweeps) == 0
        if self._proved is None and step.error > prover.tolerance and not forecast:
            return False
        (lower, *_), values, (upper, *_), *_ = self._proved or self._prove(step)
        outside = np.maximum(lower - step.values, step.values - upper)
        outside[prover.qualitative.zero] = 0
        if (outside <= prover.tolerance * np.maximum(np.abs(values), prover.equations.floor)).all():
            return True
        if step.error == 0 or count * self._sweeps > SWEEP_LIMIT:
            self._give_up()
        if forecast:
            distance = float(np.maximum(outside, 0).sum())
            shrinkage = np.log(self._forecast_distance / distance) / SWEEPS_BETWEEN_FORECASTS
            # A factor of e within the limit is the least that could do; allow for a late spurt.
            if shrinkage * SWEEP_LIMIT < 1 and (step.values != 0)[(lower > 0) | (upper < 0)].all():
                self._give_up()
            self._forecast_distance = distance
        return False

    def _give_up(self) -> None:
        raise Unfinished(
            f"{self._name} would need over {SWEEP_LIMIT:,} sweeps to come within the tolerance, "
            "because plays last very long. Try method='auto'"
        )

    def _prove(self, step: Step) -> Proved:
        started = time.perf_counter()
        strategy = _completed(self._prover, step)
        self._proved, self._proved_step = self._prover.prove(Estimate(step.values, strategy)), step
        self.seconds += time.perf_counter() - started
        return self._proved
