"""Moves that are named in bulk have the names that each vertex gives them."""

import random
from dataclasses import replace

import numpy as np
import pytest

import mdplp
from mdplp.model.moves import move_names
from mdplp.model.tables import Actions


@pytest.mark.parametrize("seed", range(20))
def test_names_of_every_kind_and_their_clashes(seed):
    rng = random.Random(seed)
    vertices = [0, 1, "a", (0, 1), 2]
    rows = [(v, k, rng.choice(vertices), 1) for v in vertices for k in range(rng.randint(1, 4))]
    tables = mdplp.from_transitions(rows).tables
    kinds = rng.choice([[-1], [-2], range(5), range(-2, 5)])
    codes = np.array(rng.choices(kinds, k=len(rows)), np.int32)
    tables = replace(tables, actions=Actions(codes, ["a", 1, (0, 1), "b", 1]))
    some = rng.sample(range(5), 3)
    assert move_names(tables).tolist() == [m for v in range(5) for m in tables.moves(v)]
    assert move_names(tables, np.array(some)).tolist() == [m for v in some for m in tables.moves(v)]


def test_a_strategy_may_hold_numpys_numbers_and_mix_only_somewhere():
    game = mdplp.from_state_action_pairs(np.eye(2)[[0, 1, 0, 1]], [1, 2, 3, 4], [0, 0, 1, 1])
    for strategy in {0: np.int64(0), 1: {0: 1}}, np.zeros(2, int), {0: 0, 1: {0: 1.0, 1: 0}}:
        values = mdplp.evaluate(game, mdplp.Discounted(0.5), strategy, exact=True).values
        assert dict(values) == {0: 2, 1: 4}
    mixed = mdplp.evaluate(game, mdplp.Discounted(0), {0: 1, 1: {0: 0.25, 1: "3/4"}}, exact=True)
    assert dict(mixed.values) == {0: 2, 1: 3.75}
