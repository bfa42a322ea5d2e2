"""A model as a graph in Graphviz's DOT language.

Nodes are called by position, and the user's names appear only as escaped text in labels.
"""

from __future__ import annotations

import html
import textwrap
from collections import defaultdict
from collections.abc import Hashable, Iterator
from decimal import Decimal
from fractions import Fraction
from typing import Any, NamedTuple, cast

import numpy as np

from mdplp.errors import ModelError
from mdplp.model.arena import MAX, MIN, NATURE, NONE, Array, entries_of, lengths
from mdplp.model.mixtures import pair_of
from mdplp.model.numbers import Numbers, fraction
from mdplp.text import plain
from mdplp.views.draw_scene import Scene, is_short


class Look(NamedTuple):
    """How a player's vertices are drawn and named in the legend."""

    shape: str
    line: str
    fill: str
    legend: str


BOTH = MAX | MIN
# Shapes and line widths say everything that colours do, for print and for colour-blind readers.
LOOKS = {
    MAX: Look("box", "#0b62a4", "#dcebf7", "□ maximiser"),
    MIN: Look("diamond", "#c2500a", "#fde7d6", "◇ minimiser"),
    NATURE: Look("circle", "#444444", "#f3f3f3", "○ chance"),
    BOTH: Look("hexagon", "#6a3d9a", "#ebe1f5", "⬡ both players at once: row, column"),
}
TARGET_FILL, AVOID_FILL, FADED = "#cfeccb", "#f6c9c9", "#8f8f8f"
FONT = "Helvetica,Arial,sans-serif"
NAME_WIDTH = 24


def neighbourhood(scene: Scene, around: Any, radius: int, max_edges: int) -> tuple[Array, Array]:
    """The vertices to draw, and those of them whose moves are drawn too."""
    tables = scene.game.tables
    _, choice_start, branch_start, successor = tables.arena
    if around is None:
        shown = opened = np.ones(len(tables.names), bool)
    else:
        shown, opened = tables.names.mask(around).copy(), np.zeros(len(tables.names), bool)
        if not shown.any():
            raise ModelError("around names no vertex")
        for _ in range(radius):
            if not len(fresh := np.flatnonzero(shown & ~opened)):
                break
            opened[fresh] = True
            shown[successor[entries_of(branch_start[choice_start], fresh)]] = True
    vertices, edges = int(shown.sum()), int(lengths(branch_start[choice_start])[opened].sum())
    if max(vertices, edges) > max_edges:
        centre = tables.names.vertices[0] if scene.game.start is None else scene.game.start
        remedy = (
            f"Ask for a neighbourhood, such as around={centre!r}, radius=1 (--around, --radius)"
            if around is None
            else "Ask for a smaller radius"
        )
        raise ModelError(
            f"a graph of {vertices:,} vertices and {edges:,} edges is too large to read. "
            f"{remedy}, or raise max_edges"
        )
    return np.flatnonzero(shown), opened


def dot_text(scene: Scene, shown: Array, opened: Array, direction: str, legend: bool) -> str:
    """The graph of these vertices, with the moves of those that are opened."""
    game, terminal = scene.game, scene.terminal
    start = game.tables.names.find(game.start)
    # Graphviz breaks cycles by a search from the first node, so the play flows from the start.
    vertices = sorted(shown.tolist(), key=lambda vertex: (vertex != start, not opened[vertex]))
    movers = [vertex for vertex in vertices if opened[vertex] and not terminal[vertex]]
    chosen = scene.chosen(movers)
    graph = {"rankdir": direction, "fontname": FONT, "fontsize": 11, "pad": 0.15}
    graph |= {"nodesep": 0.3, "ranksep": 0.5}
    if legend:
        graph["label"] = _legend(scene, [v for v in vertices if not terminal[v]], bool(chosen))
    lines = [
        _statement("graph", **graph),
        _statement("node", fontname=FONT, fontsize=13, style="filled", penwidth=1.3),
        _statement("edge", fontname=FONT, fontsize=11, arrowsize=0.7, color=LOOKS[NATURE].line),
    ]
    if vertices[0] == start:
        lines += [_statement("start", shape="point", style="invis"), f"start -> v{start}"]
    lines += [_vertex(scene, v, bool(terminal[v]), bool(opened[v])) for v in vertices]
    for vertex in movers:
        lines += _moves(scene, vertex, chosen.get(vertex))
    return "digraph {\n" + "".join(f"  {line}\n" for line in lines) + "}\n"


class _Markup(str):
    """Graphviz's HTML-like text, in which every name is escaped already."""


def _statement(subject: str, **attributes: Any) -> str:
    settings = [
        f"{key}=<{value}>" if isinstance(value, _Markup) else f'{key}="{value}"'
        for key, value in attributes.items()
        if value != ""
    ]
    return f"{subject} [{', '.join(settings)}]" if settings else subject


def _escaped(name: Hashable) -> str:
    # Graphviz expands \N and its like inside these labels too, and cannot parse a bare ].
    lines = textwrap.wrap(plain(name), NAME_WIDTH) or [" "]
    text = "<BR/>".join(map(html.escape, lines))
    return text.replace("\\", "\\\\").replace("]", "&#93;")


def _lines(*lines: str) -> _Markup:
    return _Markup("<BR/>".join(filter(None, lines)))


def _legend(scene: Scene, movers: list[int], has_strategy: bool) -> _Markup:
    owners = {_owner(scene, vertex) for vertex in movers}
    entries = [
        f'<FONT COLOR="{look.line}">{look.legend}</FONT>'
        for owner, look in LOOKS.items()
        if owner in owners
    ]
    entries += ["bold numbers: values"] * (scene.values is not None)
    entries += ["green, 1: Even wins", "red, 0: Odd wins"] * (
        scene.is_parity and scene.values is not None
    )
    entries += ["thick edges: strategy"] * has_strategy
    return _Markup(" <BR/>" + "&nbsp; &nbsp; &nbsp;".join(entries) if entries else "")


def _vertex(scene: Scene, vertex: int, is_terminal: bool, is_opened: bool) -> str:
    name = scene.game.vertices[vertex]
    look = LOOKS[NATURE if is_terminal else _owner(scene, vertex)]
    paid = _reward_text(scene, _amount(scene.reward.vertex, vertex))
    value = "" if scene.values is None else f"<B>{scene.text(scene.values[name])}</B>"
    fill = TARGET_FILL if scene.target[vertex] else AVOID_FILL if scene.avoid[vertex] else look.fill
    if scene.is_parity and scene.values is not None:
        fill = TARGET_FILL if scene.values[name] else AVOID_FILL
    notes = [
        f'<FONT POINT-SIZE="10">{note}</FONT>'
        for note in (_priority(scene, vertex), paid, *_mixtures(scene, vertex))
        if note
    ]
    # A circle around a long name would dwarf the other vertices.
    is_wide = look.shape == "circle" and len(plain(name)) > 6
    return _statement(
        f"v{vertex}",
        label=_lines(_escaped(name), *notes, value),
        shape="ellipse" if is_wide else look.shape,
        color=look.line,
        fillcolor=fill,
        margin="0.12,0.08" if look.shape == "box" else 0.01,
        peripheries=2 if is_terminal else "",
        style="" if is_opened or is_terminal else "filled,dashed",
    )


def _owner(scene: Scene, vertex: int) -> int:
    tables = scene.game.tables
    if tables.columns is None:
        return scene.owner[vertex]
    return BOTH if len(tables.moves(vertex)) > 1 else NATURE


def _mixtures(scene: Scene, vertex: int) -> list[str]:
    """With simultaneous moves, each player's own chances. The edges show their products."""
    tables, name = scene.game.tables, scene.game.vertices[vertex]
    stops = scene.target[vertex] or scene.avoid[vertex]
    if _owner(scene, vertex) != BOTH or stops or name not in scene.strategy:
        return []
    return [
        ", ".join(
            f"{_escaped(move)} {scene.text(chance)}"
            for move, chance in zip(moves, chances, strict=True)
            if chance
        )
        for moves, chances in zip(
            tables.sides(vertex), pair_of(tables, vertex, scene.strategy[name]), strict=True
        )
        if chances is not None
    ]


def _priority(scene: Scene, vertex: int) -> str:
    priority = scene.game.tables.priority
    return "" if priority is None or priority[vertex] == NONE else f"priority {priority[vertex]}"


def _moves(scene: Scene, vertex: int, chances: list[Fraction] | None) -> Iterator[str]:
    """A move with several outcomes leads to a dot, from which chance goes on."""
    tables, owner = scene.game.tables, _owner(scene, vertex)
    for offset, move in enumerate(tables.moves(vertex)):
        choice = int(tables.arena.choice_start[vertex]) + offset
        outcomes, paid = _outcomes(scene, choice)
        source, colour = f"v{vertex}", ""
        if owner != NATURE:
            chance = None if chances is None else chances[offset]
            line = FADED if chance == 0 else LOOKS[owner].line
            colour = FADED if chance == 0 else ""
            end, is_sure = outcomes[0].successor, len(outcomes) == 1
            name = "" if is_sure and move == tables.names.vertices[end] else _escaped(move)
            if owner == BOTH:
                name = ", ".join(map(_escaped, cast("tuple[Hashable, ...]", move)))
            share = f"({scene.text(chance)})" if chance and chance != 1 else ""
            to = f"v{end}" if is_sure else f"c{choice}"
            yield _statement(
                f"{source} -> {to}",
                label=_lines(f"{name} {share}".strip(), _reward_text(scene, paid)),
                color=line,
                fontcolor=line,
                penwidth=2.8 if chance else "",
                arrowhead="" if is_sure else "none",
            )
            if is_sure:
                continue
            yield _statement(to, shape="point", width=0.11, color=line)
            source, paid = to, 0
        for successor, probability, reward in outcomes:
            label = _lines(probability, _reward_text(scene, paid + reward))
            yield _statement(
                f"{source} -> v{successor}", label=label, color=colour, fontcolor=colour
            )


class _Outcome(NamedTuple):
    successor: int
    probability: str
    reward: Any


def _outcomes(scene: Scene, choice: int) -> tuple[list[_Outcome], Any]:
    """A choice's distinct outcomes, and the reward that is common to them all."""
    tables = scene.game.tables
    weights: dict[tuple[int, Any], Fraction] = defaultdict(Fraction)
    in_fractions = False
    for branch in range(*tables.arena.branch_start[choice : choice + 2].tolist()):
        given = tables.weight.given(branch)
        in_fractions |= isinstance(given, Fraction)
        key = int(tables.arena.successor[branch]), _amount(scene.reward.branch, branch)
        weights[key] += fraction(given)
    total, rewards = sum(weights.values()), {reward for _, reward in weights}
    common = rewards.pop() if len(rewards) == 1 else 0

    def probability(share: Fraction) -> str:
        return "" if share == 1 else scene.text(share) if in_fractions else _shortest(scene, share)

    outcomes = [
        _Outcome(successor, probability(weight / total), reward - common)
        for (successor, reward), weight in weights.items()
    ]
    return outcomes, common + _amount(scene.reward.choice, choice)


def _amount(part: Numbers | None, index: int) -> Fraction:
    return Fraction(0) if part is None else fraction(part.given(index))


def _reward_text(scene: Scene, amount: Fraction) -> str:
    return f"r = {_shortest(scene, amount)}" if amount else ""


def _shortest(scene: Scene, number: Fraction) -> str:
    """A model's number as a decimal where a short one is exact, such as 0.8, but 1/3."""
    if is_short(number) and 10**6 % number.denominator == 0:
        return f"{Decimal(number.numerator) / number.denominator:f}"
    return scene.text(number)
