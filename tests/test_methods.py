"""Every method against brute force, in its values and in what its strategies secure."""

import math
from fractions import Fraction
from functools import cache

import pytest
from brute_force import Move, chain_values, strategies, to_graph, true_values
from toys import (
    GAME_METHODS,
    KINDS,
    METHODS,
    TRAPS,
    assert_keeps_promise,
    floor_of,
    methods_for,
    objective_of,
    random_case,
    rewards_of,
    trap_toy,
)

import mdplp
from mdplp.model.question import question_of
from mdplp.model.rationals import as_fraction
from mdplp.solvers.methods import Options
from mdplp.solvers.routes import Route
from mdplp.solvers.watch import Watch

STIFF = {
    "value-iteration-stops-early",
    "tiny-advantage-large-loss",
    "probability-rounds-to-one",
    "discount-is-not-blackwell",
}
SEEDS = 100


@cache
def solved_case(seed, kind):
    toy, goal = random_case(seed, kind)
    return toy, goal, true_values(toy, goal)


def solve_and_check(toy, goal, truth, exact=False, **options):
    """The solution, or None if the model is rightly refused."""
    game, objective = mdplp.from_networkx(to_graph(toy)), objective_of(goal)
    try:
        solution = mdplp.solve(game, objective, exact=exact, **options)
    except mdplp.ModelError as error:
        if "not well defined" not in str(error) or not can_cycle_and_pay(toy, goal):
            raise
        return None
    assert_keeps_promise(toy, goal, truth, solution, 0 if exact else 1e-6)
    mdplp.verify(game, objective, solution.certificate)
    if exact:
        assert all(type(x) is Fraction or abs(x) == math.inf for x in solution.values.values())
    return solution


def can_cycle_and_pay(toy, goal):
    """Under some strategies a play goes round a cycle with rewards for ever."""
    outcomes = (
        chain_values(toy, goal._replace(kind="total"), own | other)
        for own in strategies(toy, "max")
        for other in strategies(toy, "min")
    )
    return any(not abs(x) < math.inf for outcome in outcomes for x in outcome.values())


@pytest.mark.parametrize("name", TRAPS)
def test_the_oracle_gives_the_published_values(name):
    toy, goal, published = trap_toy(name)
    assert true_values(toy, goal) == published


@pytest.mark.usefixtures("both_paths")
@pytest.mark.parametrize("name", TRAPS)
def test_traps(name):
    for seed in range(2 if name in STIFF else 6):
        toy, goal, truth = trap_toy(name, seed)
        for method, options in methods_for(toy, goal).items():
            try:
                assert solve_and_check(toy, goal, truth, exact=seed % 2, **options)
            except mdplp.NotConverged as error:
                if name not in STIFF or method in ("auto", "policy-iteration", "hoffman-karp"):
                    raise
                bounds = error
                assert all(bounds.lower[v] <= truth[v] <= bounds.upper[v] for v in toy)


@pytest.mark.usefixtures("both_paths")
@pytest.mark.parametrize("kind", KINDS)
def test_random_games(kind):
    solved = 0
    for seed in range(SEEDS):
        toy, goal, truth = solved_case(seed, kind)
        for method, options in methods_for(toy, goal).items():
            if (solution := solve_and_check(toy, goal, truth, **options)) is None:
                break
            solved += method == "auto"
            # The method did the solving, and the proof step only confirmed it.
            largest = max([1, *(abs(x) for x in truth.values() if math.isfinite(x))])
            assert solution.stats.raw_error <= 2e-6 * largest
            if "value-iteration" not in method and "modified" not in method:
                assert solution.stats.raw_error <= 1e-9
                assert solution.stats.repaired_moves == 0
    assert solved > SEEDS / 2


@pytest.mark.parametrize("kind", KINDS)
def test_random_games_exactly(kind):
    for seed in range(SEEDS):
        toy, goal, truth = solved_case(seed, kind)
        named = list(methods_for(toy, goal).values())
        for options in {}, named[seed % len(named)]:
            solve_and_check(toy, goal, truth, exact=True, **options)


@pytest.mark.usefixtures("both_paths")
@pytest.mark.parametrize("kind", KINDS)
def test_stiff_random_games(kind):
    numbers = [
        {"weights": (1, 1, 10**9, 10**20)},
        {"weights": (1, 2, 10**300)},
        {"scales": (Fraction(1, 10**12), 1, 10**12)},
        {"weights": (1, 10**12, 10**12 + 1), "scales": (1, 1 + Fraction(1, 10**13))},
    ]
    for seed in range(60):
        toy, goal = random_case(seed, kind, **numbers[seed % 4])
        if kind == "discounted" and seed % 3 == 0:
            goal = goal._replace(discount=1 - Fraction(1, 10**10))
        truth = true_values(toy, goal)
        for exact in False, True:
            solve_and_check(toy, goal, truth, exact)


def renamed(toy, prefix):
    def move_name(move, outcomes):
        return prefix + move if list(outcomes) == [move] else move

    return {
        prefix + name: vertex._replace(
            moves={
                move_name(move, outcomes): Move({prefix + t: p for t, p in outcomes.items()}, paid)
                for move, (outcomes, paid) in vertex.moves.items()
            }
        )
        for name, vertex in toy.items()
    }


@pytest.mark.parametrize(
    ("kind", "method"),
    [(kind, method) for kind in ["reach", "discounted"] for method in METHODS]
    + [(kind, method) for kind in ["total", "to-reach", "mean"] for method in ["auto", "lp"]],
)
def test_many_small_games_joined_into_a_large_one(kind, method):
    cases = [solved_case(seed, kind) for seed in range(120)]
    model = cases[0][1]._replace(minimize=False, discount=max(c[1].discount for c in cases))
    cases += [trap_toy(name) for name in TRAPS if name not in STIFF or method == "auto"]
    cases = [
        (toy, goal, truth)
        for toy, goal, truth in cases
        if (goal.kind, goal.discount, goal.minimize) == (kind, model.discount, False)
        and (method in GAME_METHODS or all(vertex.player != "min" for vertex in toy.values()))
        and (kind not in ("total", "to-reach") or min(rewards_of(toy)) >= 0)
    ]
    parts = []
    for number in range(2500):
        toy, goal, truth = cases[number % len(cases)]
        prefix = f"{number}/"
        sets = {
            key: frozenset(prefix + v for v in getattr(goal, key)) for key in ("target", "avoid")
        }
        truth = {prefix + vertex: value for vertex, value in truth.items()}
        parts.append((renamed(toy, prefix), goal._replace(**sets), truth))
    whole = {name: vertex for toy, _, _ in parts for name, vertex in toy.items()}
    goal = model._replace(
        target=frozenset().union(*(goal.target for _, goal, _ in parts)),
        avoid=frozenset().union(*(goal.avoid for _, goal, _ in parts)),
    )
    solution = mdplp.solve(to_graph(whole), objective_of(goal), **METHODS[method])
    floor = floor_of(whole, goal)
    for part in parts[-len(cases) :]:
        assert_keeps_promise(*part, solution, floor=floor)
    for _, _, truth in parts:
        assert all(solution.lower[v] <= true <= solution.upper[v] for v, true in truth.items())


@pytest.mark.parametrize("kind", ["reach", "discounted", "total", "to-reach"])
def test_exact_improvement_needs_no_good_start(kind):
    """Float strategies are nearly always optimal, which would leave this part untested."""
    for seed in range(300):
        toy, goal = random_case(seed, kind)
        if kind == "to-reach" and min(rewards_of(toy)) < 0:
            continue
        question = question_of(mdplp.from_networkx(to_graph(toy)), objective_of(goal))
        route = Route(question, Options(), Watch())
        prover, _ = route.prepare()
        values = route.values_on_game(prover.solve_exactly(route.equations.first_choices()).values)
        best = mdplp.solve(question.game, question.objective, exact=True)
        assert list(map(as_fraction, values)) == list(best.values.values())
