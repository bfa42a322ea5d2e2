"""The matrix games in PRISM's export of a concurrent game, whose choices are joint actions."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from mdplp.errors import ModelError
from mdplp.io.players import sides
from mdplp.io.rows import Column
from mdplp.model.arena import INDEX, MAX, MIN, Arena, entries_of, lengths, rows_of, starts
from mdplp.model.mixtures import IDLE
from mdplp.model.tables import Actions, Reward, Tables


def in_matrices(tables: Tables, players: int, maximizers: Iterable[int | str] | None) -> Tables:
    """Sort each state's choices into a matrix, with the maximizers' joint actions as its rows."""
    assert tables.actions is not None
    side = sides([str(number) for number in range(players)], maximizers)
    codes, joint_actions = tables.actions
    pairs = [_pair(str(joint), side.tolist()) for joint in joint_actions]
    _, choice_start, branch_start, successor = tables.arena
    source, states = rows_of(choice_start).astype(np.int64), len(tables.names)
    places, counts = [], []
    for names in zip(*pairs, strict=True):
        # A move's place is that of its first choice, which keeps the order of the file.
        keys = source * len(pairs) + Column.of(names).codes[codes]
        _, first, move = np.unique(keys, return_index=True, return_inverse=True)
        places.append(first[move])
        counts.append(np.bincount(source[first], minlength=states))
    order = np.lexsort(places[::-1])
    wrong = counts[0] * counts[1] != lengths(choice_start)
    wrong[source[1:][~np.diff([place[order] for place in places]).any(axis=0)]] = True
    if wrong.any():
        raise ModelError(
            f"state {wrong.argmax()} needs exactly one choice for each combination of the players' "
            "actions"
        )
    branches, columns = entries_of(branch_start, order), np.maximum(counts[1], 1).astype(INDEX)
    offsets = starts(lengths(branch_start)[order])
    return replace(
        tables,
        arena=Arena(MAX * (counts[0] > 0), choice_start, offsets, successor[branches]),
        weight=tables.weight[branches],
        actions=Actions(codes[order], pairs),
        rewards={
            name: Reward(reward.vertex, None, reward.branch and reward.branch[branches])
            for name, reward in tables.rewards.items()
        },
        columns=columns,
    )


def _pair(joint: str, side: list[int]) -> tuple[str, ...]:
    """The two coalitions' parts of a joint action."""
    actions = joint[1:-1].split(",")
    if joint[0] + joint[-1] != "[]" or len(actions) != len(side):
        raise ModelError(f"{joint!r:.60} must list an action for each of the {len(side)} players")
    return tuple(
        ",".join(action for action, own in zip(actions, side, strict=True) if own == player) or IDLE
        for player in (MAX, MIN)
    )
