"""Exact mode on numbers that doubles cannot hold, against brute force."""

from fractions import Fraction
from unittest.mock import patch

import pytest
from brute_force import to_graph, true_values
from toys import KINDS, assert_keeps_promise, objective_of, random_case

import mdplp

HUGE = Fraction(10**400)
EXTREMES = {
    "huge rewards": {"scales": (HUGE,)},
    "all sizes of reward": {"scales": (HUGE, 1, 1 / HUGE)},
    "tiny probabilities": {"weights": (1, 1, 1 / HUGE)},
    "both": {"weights": (1, 1 / HUGE), "scales": (HUGE, 1)},
}


def assert_solves_exactly(toy, goal, **options):
    game, objective = mdplp.from_networkx(to_graph(toy)), objective_of(goal)
    try:
        solution = mdplp.solve(game, objective, exact=True, time_limit=60, **options)
    except mdplp.ModelError as error:
        if "not well defined" in str(error) or "does not solve" in str(error):
            return
        raise
    # The oracle turns a fraction into a float only to multiply infinity by it.
    with patch.object(Fraction, "__float__", lambda x: float((x > 0) - (x < 0))):
        assert_keeps_promise(toy, goal, true_values(toy, goal), solution, floor=1)
    assert solution.lower == solution.upper
    mdplp.verify(game, objective, solution.certificate)


@pytest.mark.parametrize("extreme", EXTREMES)
@pytest.mark.parametrize("kind", KINDS)
def test_extreme_rewards_and_probabilities(kind, extreme):
    for seed in range(3):
        assert_solves_exactly(*random_case(seed, kind, **EXTREMES[extreme]))


@pytest.mark.parametrize("method", ["auto", "hoffman-karp"])
@pytest.mark.parametrize(
    "discount", [1 / HUGE, 1 - Fraction(1, 10**20), 1 - 1 / HUGE], ids=["0", "1", "1 - 0"]
)
def test_discounts_that_round_to_0_or_1(discount, method, both_paths):
    for seed in range(5):
        toy, goal = random_case(seed, "discounted", scales=(1, HUGE)[: 1 + seed % 2])
        assert_solves_exactly(toy, goal._replace(discount=discount), method=method)


@pytest.mark.parametrize(
    ("reward", "stop"), [(HUGE, "1/2"), (1, 1 / HUGE), ("1e-30", 1 / HUGE)], ids=range(3)
)
def test_doubles_refuse_what_they_cannot_hold(reward, stop):
    loop = mdplp.from_transitions([(0, "on", 0, 1, reward)])
    objective, value = mdplp.Discounted(1 - Fraction(stop)), Fraction(reward) / Fraction(stop)
    with pytest.raises(mdplp.ModelError, match=r"below 2\.5e\+299.*exact=True"):
        mdplp.solve(loop, objective)
    solution = mdplp.solve(loop, objective, exact=True)
    assert solution.values[0] == solution.q_values(0)["on"] == value
    with pytest.raises(mdplp.NotConverged) as caught:
        mdplp.solve(loop, objective, exact=True, time_limit=0)
    assert caught.value.lower[0] <= value <= caught.value.upper[0]
