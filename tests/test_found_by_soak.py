"""Games on which the soak once failed, written out so that they outlast its generators."""

from fractions import Fraction

import pytest
from brute_force import Goal, Move, Vertex, true_values
from test_methods import solve_and_check

TINY = Fraction(1, 10**12)


def chances(**weights):
    return {to: Fraction(weight, sum(weights.values())) for to, weight in weights.items()}


@pytest.mark.usefixtures("both_paths")
def test_turns_that_rounding_sends_round_in_circles_end():
    rare = 10**30
    leave = Move(chances(v3=2, lose=rare, v1=1), 2 * TINY)
    stay = Move(chances(v3=rare, v2=1), TINY)
    gamble = Move(chances(win=1, v0=2, v2=1), -TINY)
    mix = Move(chances(v0=1, v3=1), 2 * TINY)
    toy = {
        "lose": Vertex("nature", {}, 1),
        "v2": Vertex("min", {"leave": leave, "stay": stay}, TINY),
        "win": Vertex("nature", {}, -1),
        "v3": Vertex("nature", {None: Move(chances(v2=2, v1=rare, win=1))}),
        "v0": Vertex("max", {"v2": Move(chances(v2=1), TINY), "gamble": gamble}),
        "v1": Vertex("max", {"v2": Move(chances(v2=1), -TINY), "mix": mix}),
    }
    goal = Goal("total")
    assert solve_and_check(toy, goal, true_values(toy, goal), time_limit=120)


@pytest.mark.usefixtures("both_paths")
def test_switches_that_the_rounding_of_decimals_feigns_end():
    rare, cost = 10**300, Fraction(10**6)
    leave = Move(chances(v0=1, win=rare, v1=1), cost)
    gamble = Move(chances(v1=1, lose=1))
    linger = Move(chances(v2=1, v0=rare))
    toy = {
        "lose": Vertex("nature", {}),
        "v0": Vertex("min", {"leave": leave, "v1": Move(chances(v1=1))}),
        "v2": Vertex("min", {"gamble": gamble, "v0": Move(chances(v0=1), cost)}, 2 * cost),
        "v1": Vertex("min", {"v0": Move(chances(v0=1), cost), "linger": linger}),
        "win": Vertex("nature", {}, cost),
    }
    goal = Goal("total")
    assert solve_and_check(toy, goal, true_values(toy, goal), tolerance=1e-9, time_limit=120)
