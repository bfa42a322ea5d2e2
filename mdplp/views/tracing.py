"""`trace`: a textbook algorithm on the unreduced model, one row a step."""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Iterator, Mapping
from dataclasses import replace
from itertools import islice
from typing import Any

import numpy as np

from mdplp import kernels
from mdplp.errors import ModelError, NotApplicable
from mdplp.io.graphs import as_game
from mdplp.model.arena import INDEX, MAX, MIN, NONE, Array, rows_of
from mdplp.model.fixing import weights_of
from mdplp.model.game import Game
from mdplp.model.moves import objects
from mdplp.model.names import Names, listing, suggestion
from mdplp.model.numbers import Numbers, check_counts, double, fraction
from mdplp.model.objectives import MeanPayoff, Objective, RewardToReach
from mdplp.model.question import Question, question_of, with_equations
from mdplp.model.rationals import rational, rationals
from mdplp.solvers.duel import Duel
from mdplp.solvers.equations import Equations
from mdplp.solvers.hoffman_karp import hoffman_karp
from mdplp.solvers.methods import Options
from mdplp.solvers.multichain import multichain_policy_iteration
from mdplp.solvers.policy_iteration import policy_iteration
from mdplp.solvers.qualitative import is_proper
from mdplp.solvers.routes import Route
from mdplp.solvers.simultaneous.route import NO_EXACT_MODE
from mdplp.solvers.simultaneous.shapley import Shapley
from mdplp.solvers.sweeps import Estimate
from mdplp.solvers.textbook import TextbookTask
from mdplp.solvers.value_iteration import iterates
from mdplp.solvers.watch import Watch
from mdplp.views.mixed_tracing import mixed_rounds, mixed_sweeps, newton_steps
from mdplp.views.trace_table import Row, Trace

TRACED = "value-iteration", "policy-iteration", "hoffman-karp"
MIXED_TRACED = "value-iteration", "hoffman-karp", "newton"
DEFAULT_SWEEPS = 10
ROW_LIMIT, CELL_LIMIT = 100_000, 200_000_000


def trace(
    game: Game | Any,
    objective: Objective | None = None,
    method: str = "value-iteration",
    *,
    steps: int | None = None,
    threshold: Any = None,
    initial: Any = None,
    in_place: bool = False,
    order: Iterable[Hashable] | None = None,
    exact: bool = False,
) -> Trace:
    """Run "value-iteration", "policy-iteration" or "hoffman-karp" as a book does.

    `trace[0]` is the starting point. Value iteration starts from 0, or from the values in
    `initial`, and updates synchronously, `in_place`, or in place in a given `order`. It stops after
    `steps` sweeps, or once no value moves by `threshold`. The other two start from the moves in
    `initial`, and run to the end or for `steps` rounds. `exact=True` works in fractions.

    With simultaneous moves, "newton" takes the place of "policy-iteration". It is unguarded, and
    starts from values.

    >>> import mdplp
    >>> game = mdplp.from_state_action_pairs([[0.5, 0.5]], [1], [0])
    >>> [row.values[0] for row in trace(game, mdplp.Discounted(0.5), steps=2)]
    [0.0, 1.0, 1.25]
    """
    question = with_equations(question_of(as_game(game), objective, simultaneous=True), "trace")
    game = question.game
    traced = MIXED_TRACED if game.is_simultaneous else TRACED
    if method not in traced:
        hint = suggestion(method, traced)
        raise ModelError(f"there is no trace of {method!r}, only of {listing(traced)}{hint}")
    check_counts(0, steps=steps or 0)
    if method == "value-iteration":
        if steps is None and (threshold is None or question.horizon is not None):
            steps = DEFAULT_SWEEPS if question.horizon is None else question.horizon
    elif in_place or order is not None or threshold is not None:
        raise ModelError("in_place, order and threshold go with 'value-iteration'")
    elif question.horizon is not None:
        raise ModelError("with a horizon, trace 'value-iteration', which is backward induction")
    turns = _order(game, in_place, order)
    with kernels.workload(len(game.probability)):
        if game.is_simultaneous:
            # With mixtures the rounds only approach the value, as sweeps do.
            steps = DEFAULT_SWEEPS if steps is None and threshold is None else steps
            rows = _mixed(question, method, initial, turns, exact)
        elif method == "value-iteration":
            rows = _sweeps(Route(question, Options(), Watch()), initial, turns, exact)
        else:
            rows = _rounds(Route(question, Options(), Watch()), method, initial, exact)
        return Trace(question, method, _collect(rows, steps, threshold))


def _collect(rows: Iterator[Row], steps: int | None, threshold: Any) -> list[Row]:
    limit = None if threshold is None else fraction(threshold)
    if limit is not None and limit <= 0:
        raise ModelError("the threshold must be above 0")
    collected = [next(rows)]
    most = min(ROW_LIMIT, CELL_LIMIT // len(collected[0].values))
    for row in islice(rows, steps):
        if len(collected) > most:
            raise ModelError(f"a trace of this model may have {most:,} steps; ask for fewer")
        collected.append(row.after(collected[-1]))
        if limit is not None and collected[-1].change < limit:
            break
    return collected


def _order(game: Game, in_place: bool, order: Iterable[Hashable] | None) -> Array | None:
    if order is None:
        return np.arange(len(game.vertices), dtype=INDEX) if in_place else None
    is_vertex = isinstance(order, str) and len(order) > 1 and order in game.vertices
    if is_vertex or not isinstance(order, Iterable):
        raise ModelError(f"order is a list of the vertices to update, not {order!r:.60}")
    return np.fromiter(map(game.tables.names.position, order), INDEX)


def _numbers(numbers: Iterable[Any], exact: bool) -> Array:
    convert = rational if exact else double
    return np.array([convert(fraction(number)) for number in numbers], object if exact else float)


def _first_values(equations: Equations, names: Names, initial: Any, exact: bool) -> Array:
    x = _numbers([0, 1], exact)[equations.target.astype(int)]
    if initial is None:
        return x
    if isinstance(initial, Mapping):
        vertices = np.fromiter(map(names.position, initial), np.intp)
        given = objects(list(initial.values()))
    else:
        vertices = np.arange(len(names))
        given = objects([initial] * len(names) if np.ndim(initial) == 0 else initial)
        if len(given) != len(names):
            raise ModelError(f"initial needs one value for each of the {len(names)} vertices")
    free = ~equations.given[vertices]
    vertices = vertices[free]

    def where(at: int) -> str:
        name = names.vertices[vertices[at]]
        return f"this method starts from values, and not from moves, but at vertex {name!r}"

    stated = Numbers.of(given[free].tolist(), where)
    if not (finite := np.isfinite(stated.floats)).all():
        raise ModelError(f"{where(int(finite.argmin()))} the initial one is not a finite number")
    numbers = rationals(stated, np.arange(len(stated))) if exact else stated.floats
    x[vertices] = equations.sign * numbers
    return x


def _mixed(
    question: Question, method: str, initial: Any, order: Array | None, exact: bool
) -> Iterator[Row]:
    if exact:
        raise NotApplicable(NO_EXACT_MODE)
    shapley, names = Shapley(question, Watch()), question.game.tables.names
    if method == "hoffman-karp":
        return mixed_rounds(shapley, initial)
    x = _first_values(shapley.equations, names, initial, exact)
    return mixed_sweeps(shapley, x, order) if method == TRACED[0] else newton_steps(shapley, x)


def _sweeps(route: Route, initial: Any, order: Array | None, exact: bool) -> Iterator[Row]:
    question = route.question
    if isinstance(question.objective, RewardToReach):
        route.prepare()  # missing the target pays infinity, which no sweep would find
    equations, names = route.equations, question.game.tables.names
    x = _first_values(equations, names, initial, exact)
    start = Estimate(x, equations.first_choices())
    task = TextbookTask(equations, None, Watch(), initial=start, order=order, exact=exact)  # type: ignore[arg-type]
    yield Row.of(route, x, None)
    for estimate in iterates(task, start):
        yield Row.of(route, *estimate)


def _rounds(route: Route, method: str, initial: Any, exact: bool) -> Iterator[Row]:
    question = route.question
    prover, _ = route.prepare()
    equations, is_mean = prover.equations, isinstance(question.objective, MeanPayoff)
    if isinstance(prover, Duel) and not (is_mean and method == "policy-iteration"):
        raise ModelError(f"{method!r} has no textbook form for this objective on this model")
    if method == "policy-iteration" and equations.players == MAX | MIN:
        raise ModelError("'policy-iteration' is for one player; trace 'hoffman-karp'")
    is_free = equations.system.stop or is_mean
    strategy = equations.first_choices() if is_free else prover.qualitative.strategy.copy()
    if initial is not None:
        _follow(route, initial, strategy)
    if is_mean:
        sign, played = equations.for_maximiser()
        for policy in multichain_policy_iteration(played, strategy, exact, Watch()):
            row = Row.of(route, sign * policy.gain + 0, policy.strategy)
            yield replace(row, bias=Row.of(route, sign * policy.bias + 0, None).values)
        return
    start = Estimate(_numbers([0, 1], exact)[equations.target.astype(int)], strategy)
    task = TextbookTask(equations, prover.qualitative, Watch(), initial=start, exact=exact)
    steps = (hoffman_karp if method == "hoffman-karp" else policy_iteration)(task)
    for step in steps:
        yield Row.of(route, step.values, step.strategy)


def _follow(route: Route, initial: Any, strategy: Array) -> None:
    """Write the user's moves into the strategy."""
    equations, tables = route.equations, route.question.game.tables
    covered, chances = weights_of(tables, initial)
    if chances.dtype != bool:
        raise ModelError("the initial strategy must be pure")
    source = rows_of(equations.system.choice_start)
    origin = equations.source.in_game(np.arange(len(source)))
    own = np.flatnonzero(origin < len(chances))
    chosen = own[covered[source[own]] & chances[origin[own]] & (strategy[source[own]] != NONE)]
    strategy[source[chosen]] = chosen
    wanted = np.count_nonzero(covered & ~equations.given[: len(covered)])
    player = MAX if equations.must_end else MIN
    if len(chosen) < wanted or not is_proper(
        equations.keeping(equations.choices_left(player, strategy))
    ):
        raise ModelError(
            "the initial strategy has an infinite value; start from one that ends the play"
        )
