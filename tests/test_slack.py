"""The checker's sums in doubles give the sign that fractions give, or none."""

import math
import random
from fractions import Fraction

import numpy as np
import pytest

import mdplp
from mdplp.certificate.entries import Entries
from mdplp.certificate.slack import Inequality, Moves, Slacks
from mdplp.model.numbers import fraction
from mdplp.model.question import question_of

# Some floats stand for a fraction that is many roundings away.
WEIGHTS = [0.1, 0.7, 1 / 3, 1 / 3 * (1 + 9e-15), 2 / 7 * (1 - 9e-15), 1e-90, 1e-310, "1e-400", 0.5]
DISCOUNTS = [0, "1/3", 0.999, "1e-320", 1 - Fraction(1, 10**30), 1]


def near_tie(rng):
    """One choice, and a value for its vertex that is within a few roundings of its backup."""
    scale = rng.choice([1, 1, 1, 1e-12, 1e12, 1e-305, 1e300])
    later = [scale * rng.choice([0, 1, 1, rng.uniform(-1, 1)]) for _ in range(rng.randint(1, 40))]
    weights = rng.choice([WEIGHTS, WEIGHTS[:5], WEIGHTS[3:5]])
    rows = [
        (
            0,
            "go",
            to,
            rng.choice(weights),
            rng.choice([0, 0, 1, -1]) * scale * rng.choice(WEIGHTS[:5]),
        )
        for to in range(1, len(later) + 1)
    ]
    discount = fraction(rng.choice(DISCOUNTS))
    backup = sum(
        fraction(p) * (fraction(r) + discount * Fraction(x))
        for (*_, p, r), x in zip(rows, later, strict=True)
    ) / sum(fraction(row[3]) for row in rows)
    now = float(backup) + rng.choice([0, 1, 10, 20, 40, 200, 10**4, 10**8]) * rng.choice(
        [-1, 1]
    ) * math.ulp(float(backup))
    game = mdplp.from_transitions(rows, normalize=True)
    values = Entries.of([now, *map(float, later)])
    # With a horizon, the vertex has another value one step later.
    after = rng.choice([values, Entries.of([scale * rng.random(), *map(float, later)])])
    return game, Inequality(values, after, 1, discount), (backup > now) - (backup < now)


def test_signs_at_near_ties():
    rng, first, in_doubles = random.Random(0), np.zeros(1, int), 0
    for _ in range(600):
        game, inequality, sign = near_tie(rng)
        slacks, moves = Slacks(question_of(game, mdplp.TotalReward())), Moves(first, first, first)
        assert slacks.signs(moves, inequality).tolist() == [sign]
        in_doubles += not slacks.in_doubles(moves, inequality)[1][0]
    assert 50 < in_doubles < 550


@pytest.mark.parametrize("objective", [None, mdplp.Discounted(0.9, horizon=3), mdplp.Reach(5, 7)])
def test_an_ordinary_certificate_needs_no_rationals(objective, monkeypatch):
    game = mdplp.gallery.random_mdp(300)
    certificate = mdplp.solve(game, objective).certificate
    monkeypatch.setattr(Slacks, "in_rationals", lambda *_: pytest.fail("in rationals"))
    mdplp.verify(game, objective, certificate)
    certificate.lower[0].values[0] += 1e-3
    with pytest.raises(mdplp.InvalidCertificate, match="lower bound fails at vertex 0"):
        mdplp.verify(game, objective, certificate)


def test_ranks_beyond_machine_integers_keep_their_order():
    game = mdplp.gallery.ten_vertices()
    certificate = mdplp.solve(game, exact=True).certificate
    claim = certificate.lower[0]
    claim.rank = [10**30 + rank for rank in claim.rank]
    mdplp.verify(game, None, certificate)
    claim.rank = [-rank for rank in claim.rank]
    with pytest.raises(mdplp.InvalidCertificate, match="smaller rank"):
        mdplp.verify(game, None, certificate)
