"""Parity games of any size: random ones, and families that defeat well-known algorithms."""

from __future__ import annotations

from collections.abc import Hashable, Iterable

import numpy as np

from mdplp.errors import ModelError
from mdplp.gallery.building import check_size
from mdplp.model.arena import NONE, rows_of, starts
from mdplp.model.game import Game
from mdplp.model.names import Names
from mdplp.model.numbers import check_counts
from mdplp.model.objectives import Parity
from mdplp.model.parity import EVEN, ODD, parity_tables

Rows = dict[Hashable, tuple[int, int, Iterable[Hashable]]]


def random_parity_game(
    vertices: int = 100, priorities: int = 10, successors: int = 3, seed: int = 0
) -> Game:
    """A parity game whose owners, priorities and successors are drawn uniformly.

    A vertex has from 1 to `successors` moves.

    >>> random_parity_game(1000, successors=1)
    <Game: two-player game with 1,000 vertices, 1,000 choices and 1,000 branches>
    """
    check_counts(vertices=vertices, priorities=priorities, successors=successors)
    check_size(vertices, (successors + 1) // 2)
    check_counts(0, seed=seed)
    if priorities > NONE:
        raise ModelError(f"priorities must be at most {NONE:,}, not {priorities:,}")
    rng = np.random.default_rng(seed)
    source = rows_of(starts(rng.integers(successors, size=vertices) + 1)).astype(np.int64)
    edges = np.unique(source * vertices + rng.integers(vertices, size=len(source)))
    source, successor = np.divmod(edges, vertices)
    priority, owner = (rng.integers(count, size=vertices) for count in (priorities, 2))
    tables = parity_tables(
        Names(range(vertices)), priority, owner, starts(np.bincount(source)), successor
    )
    return Game(tables, start=0, objective=Parity())


def recursive_ladder(rungs: int = 5) -> Game:
    """Friedmann's ladder, on which Zielonka's algorithm takes exponential time.

    Even wins everywhere if the number of rungs is odd, and else Odd does.

    >>> from mdplp import solve
    >>> solve(recursive_ladder(3)).value, solve(recursive_ladder(4)).value
    (1.0, 0.0)
    """
    check_counts(rungs=rungs)
    check_size(rungs, 11)
    rows: Rows = {}
    for k in range(rungs):
        inward = [("spine", k), ("exit", k)]
        rows["entry", k] = 3 * k + 5, 1 - k % 2, inward
        rows["spine", k] = 3 * k + 4, k % 2, [("spine", k - 1), ("back", k), ("spine", k + 1)]
        rows["back", k] = 3 * k + 3, 1 - k % 2, inward
        rows["loop", k] = k % 2, k % 2, inward
        rows["exit", k] = k % 2, 1 - k % 2, [("loop", k), ("entry", k + 1)]
    return _game_of(rows)


def jurdzinski(levels: int = 3, blocks: int = 3) -> Game:
    """Jurdziński's game, on which small progress measures take exponential time.

    Odd wins the lowest level, and Even all others.

    >>> from mdplp import solve
    >>> len(solve(jurdzinski(levels=2, blocks=3)).winning_regions.odd)
    7
    """
    check_counts(levels=levels, blocks=blocks)
    check_size(levels, blocks, 8)
    rows: Rows = {}
    for j in range(blocks + 1):
        rows["side", 0, j] = 0, EVEN, [("middle", 0, j - 1), ("middle", 0, j)]
        for i in range(1, levels):
            rows["side", i, j] = 2 * i, ODD, [("middle", i, j - 1), ("middle", i, j), ("top", i, j)]
    for j in range(blocks):
        above = [("middle", i, j) for i in range(1, levels)]
        rows["middle", 0, j] = 1, ODD, [("side", 0, j), ("side", 0, j + 1), *above]
        for i in range(1, levels):
            sides = [("side", i, j), ("side", i, j + 1)]
            rows["middle", i, j] = 2 * i, EVEN, [("middle", 0, j), *sides]
            rows["top", i, j] = 2 * i + 1, EVEN, [("middle", i, j)]
    return _game_of(rows)


def two_counters(bits: int = 3) -> Game:
    """Van Dijk's two counters, on which attractor-based algorithms take exponential time.

    Each player has a binary counter, and wins its half of the game. Bit 0 is the highest.

    >>> from mdplp import solve
    >>> [len(region) for region in solve(two_counters(3)).winning_regions]
    [21, 21]
    """
    check_counts(bits=bits)
    check_size(bits, bits, 7)
    rows: Rows = {}
    for player, own, other in (EVEN, "even", "odd"), (ODD, "odd", "even"):
        low, opponent = 2 - player, 1 - player
        for i in range(bits):
            bit, worth = (own, i), 2 * (bits - i)
            rows[*bit, "gate"] = worth + 1 + player, opponent, [(*bit, "hub")]
            carry = own, (i - 1) % bits, "gate"
            rows[*bit, "high"] = 2 * bits + worth + 2 + player, player, [carry]
            rows[*bit, "hub"] = low, opponent, [(*bit, "high"), (*bit, "select", 0)]
            # On the way back to the hub, the player offers an exit to each higher bit of a counter.
            for j in range(i):
                rows[*bit, "select", j] = low - 1, player, [(*bit, own, j), (*bit, other, j)]
                for counter in own, other:
                    onward = [(*bit, "select", j + 1), (counter, j, "gate")]
                    rows[*bit, counter, j] = low - 1, opponent, onward
            distractions = [(other, j, "gate") for j in range(i + opponent, bits)]
            rows[*bit, "select", i] = low - 1, player, [(*bit, "hub"), *distractions]
    return _game_of(rows)


def _game_of(rows: Rows) -> Game:
    """Each vertex has a priority, an owner and successors, of which only those that exist count."""
    position = {name: place for place, name in enumerate(rows)}
    priority, owner, named = zip(*rows.values(), strict=True)
    successors = [[position[name] for name in names if name in position] for names in named]
    edges = starts(np.array(list(map(len, successors)))), np.concatenate(successors)
    tables = parity_tables(Names(rows), np.array(priority), np.array(owner), *edges)
    return Game(tables, start=next(iter(rows)), objective=Parity())
