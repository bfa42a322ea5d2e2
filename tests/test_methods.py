"""Every method against brute force, in its values and in what its strategies secure."""

from functools import cache

import pytest
from brute_force import Move, to_graph, true_values
from toys import (
    GAME_METHODS,
    METHODS,
    TRAPS,
    assert_keeps_promise,
    floor_of,
    methods_for,
    objective_of,
    random_case,
    trap_toy,
)

import mdplp

STIFF = {"value-iteration-stops-early", "tiny-advantage-large-loss", "probability-rounds-to-one"}
KINDS = ["reach", "discounted"]
SOLVABLE = [name for name, trap in TRAPS.items() if trap["objective"]["kind"] in KINDS]


@cache
def solved_case(seed, kind):
    toy, goal = random_case(seed, kind)
    return toy, goal, true_values(toy, goal)


@pytest.mark.parametrize("name", SOLVABLE)
def test_the_oracle_gives_the_published_values(name):
    toy, goal, published = trap_toy(name)
    assert true_values(toy, goal) == published


@pytest.mark.usefixtures("both_paths")
@pytest.mark.parametrize("name", SOLVABLE)
def test_traps(name):
    for seed in range(2 if name in STIFF else 6):
        toy, goal, truth = trap_toy(name, seed)
        for options in methods_for(toy).values():
            try:
                solution = mdplp.solve(to_graph(toy), objective_of(goal), **options)
            except mdplp.NotConverged as error:
                if name not in STIFF:
                    raise
                bounds = error
                assert all(bounds.lower[v] <= truth[v] <= bounds.upper[v] for v in toy)
            else:
                assert_keeps_promise(toy, goal, truth, solution)


@pytest.mark.usefixtures("both_paths")
@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("method", METHODS)
def test_random_games(kind, method):
    for seed in range(120):
        toy, goal, truth = solved_case(seed, kind)
        if method in methods_for(toy):
            solution = mdplp.solve(to_graph(toy), objective_of(goal), **METHODS[method])
            assert_keeps_promise(toy, goal, truth, solution)
            # The method did the solving, and the proof step only confirmed it.
            assert solution.stats.raw_error <= 2e-6 * max(1, *map(abs, truth.values()))
            if "value-iteration" not in method and "modified" not in method:
                assert solution.stats.raw_error <= 1e-9
                assert solution.stats.repaired_moves == 0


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


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("method", METHODS)
def test_many_small_games_joined_into_a_large_one(kind, method):
    cases = [solved_case(seed, kind) for seed in range(120)]
    cases += [trap_toy(name) for name in SOLVABLE if name not in STIFF]
    model = cases[0][1]._replace(minimize=False, discount=max(c[1].discount for c in cases[:120]))
    cases = [
        (toy, goal, truth)
        for toy, goal, truth in cases
        if (goal.kind, goal.discount, goal.minimize) == (kind, model.discount, False)
        and (method in GAME_METHODS or all(vertex.player != "min" for vertex in toy.values()))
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
