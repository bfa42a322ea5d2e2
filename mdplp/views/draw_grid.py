"""A grid world as a heat map with arrows, in matplotlib or in plain text."""

from __future__ import annotations

import math
from collections.abc import Iterator
from fractions import Fraction
from typing import Any, NamedTuple

import numpy as np

from mdplp.model.arena import Array
from mdplp.model.numbers import nearest_double
from mdplp.text import plain, table
from mdplp.views.draw_cells import DOWN, LEFT, NO_VERTEX, RIGHT, STAY, UP, Board, Way
from mdplp.views.draw_scene import Scene

# The longest sides that leave room for a number, and for an arrow, in each cell.
SIDE_WITH_TEXT, SIDE_WITH_ARROWS = 16, 40
CELL_INCHES, BOARD_INCHES = 0.85, 9.0
WALL, BLANK, INK = "#4a4a4a", "#f7f7f7", "#1a1a1a"
GLYPHS = {UP: "↑", RIGHT: "→", DOWN: "↓", LEFT: "←", STAY: "·"}
# Names are text, whatever the user's settings for TeX are.
LITERAL = {"parse_math": False, "usetex": False}


class Cell(NamedTuple):
    """What is written in a cell. `moves` holds those that have no direction."""

    row: int
    column: int
    vertex: int
    label: str
    value: str
    ways: list[tuple[Way, Fraction]]
    moves: str


def grid_text(scene: Scene, board: Board) -> str:
    """The board for a terminal, cut short where it is large."""
    rows, columns = board.rows[:SIDE_WITH_ARROWS], board.columns[:SIDE_WITH_TEXT]
    body = [[str(row), *["#"] * len(columns)] for row in rows]
    for cell in _cells(scene, board, slice(len(rows)), slice(len(columns))):
        arrows = "".join(GLYPHS[way] for way, _ in cell.ways)
        words = filter(None, [cell.value, arrows, cell.moves, cell.label])
        body[cell.row][cell.column + 1] = " ".join(words) or "."
    lines = table(["", *map(str, columns)], body)
    if (len(rows), len(columns)) != board.vertex.shape:
        lines.append(f"... of {len(board.rows):,} rows and {len(board.columns):,} columns")
    return "\n".join(lines)


def heat_map(scene: Scene, board: Board, legend: bool, axes: Any = None) -> Any:
    """Draw on these axes, or on a new figure that pyplot does not keep. Returns the figure."""
    from matplotlib.figure import Figure

    height, width = board.vertex.shape
    side = max(height, width)
    inches = min(CELL_INCHES, BOARD_INCHES / side)
    if axes is None:
        size = width * inches + 1.4, max(height * inches, 1) + 0.5
        axes = Figure(figsize=size, layout="constrained").subplots()
    else:
        box = axes.get_window_extent()
        inches = 0.9 * min(box.width / width, box.height / height) / axes.figure.dpi
    colours = _paint(scene, board, axes, legend)
    _frame(board, axes)
    stride = math.ceil(side / SIDE_WITH_ARROWS)
    some = slice(stride // 2, None, stride)
    sample = [some if length > stride // 2 else slice(1) for length in (height, width)]
    terminal, start = scene.terminal, scene.game.tables.names.find(scene.game.start)
    for cell in _cells(scene, board, *sample):
        is_dark = colours[cell.row, cell.column, :3] @ [0.3, 0.59, 0.11] < 0.5
        ink = "white" if is_dark else INK
        if side <= SIDE_WITH_TEXT:
            _write(axes, cell, ink, inches, cell.vertex == start, terminal[cell.vertex])
        else:
            _point(axes, cell, ink, drop=0, length=0.7 * stride)
    return axes.figure


def _numbers(scene: Scene) -> Array:
    assert scene.values is not None
    is_array = hasattr(scene.values, "__array__")
    numbers = np.asarray(scene.values if is_array else list(scene.values.values()))
    return np.array(list(map(nearest_double, numbers))) if numbers.dtype == object else numbers


def _cells(scene: Scene, board: Board, rows: slice, columns: slice) -> Iterator[Cell]:
    tables = scene.game.tables
    height, width = board.vertex.shape
    places = {
        int(board.vertex[row, column]): (row, column)
        for row in range(height)[rows]
        for column in range(width)[columns]
    }
    places.pop(NO_VERTEX, None)
    chosen, form = scene.chosen(places), _common_format(scene)
    for vertex, place in places.items():
        value = None if scene.values is None else scene.values[tables.names.vertices[vertex]]
        moves = zip(tables.moves(vertex), chosen.get(vertex, ()), strict=False)
        made = [(move, board.way(move), chance) for move, chance in moves if chance]
        yield Cell(
            *place,
            vertex,
            " ".join(plain(label) for label, mask in tables.labels.items() if mask[vertex]),
            "" if value is None else scene.text(value, form if value else None),
            [(way, chance) for _, way, chance in made if way is not None],
            " ".join(plain(move) for move, way, _ in made if way is None),
        )


def _common_format(scene: Scene) -> str | None:
    """The same number of decimals in each cell, unless that would hide a value."""
    if scene.values is None:
        return None
    sizes = np.abs(_numbers(scene))
    sizes = sizes[np.isfinite(sizes) & (sizes > 0)]
    if not len(sizes) or sizes.max() >= 1e9:
        return None
    decimals = max(scene.digits - 1 - max(math.floor(math.log10(sizes.max())), 0), 0)
    return f".{decimals}f" if sizes.min() >= 10.0**-decimals else None


def _paint(scene: Scene, board: Board, axes: Any, legend: bool) -> Array:
    """Colour the cells, and return their colours. Values of both signs diverge from a white 0."""
    from matplotlib import cm, colors

    painted = np.tile(colors.to_rgba(BLANK), (*board.vertex.shape, 1))
    is_wall = board.vertex == NO_VERTEX
    if scene.values is not None:
        values = _numbers(scene)[board.vertex]
        if (finite := np.isfinite(values) & ~is_wall).any():
            low, high = values[finite].min(), values[finite].max()
            if low < 0 < high:
                scale = cm.ScalarMappable(colors.CenteredNorm(0, max(high, -low)), "RdBu")
            elif low < 0:
                scale = cm.ScalarMappable(
                    colors.Normalize(low, 0 if low == high else high), "Reds_r"
                )
            else:
                scale = cm.ScalarMappable(
                    colors.Normalize(0 if low == high else low, high or 1), "Blues"
                )
            painted[finite] = scale.to_rgba(values[finite])
            if legend:
                bar = axes.inset_axes([1.03, 0, min(0.2, 0.22 / min(len(board.columns), 9)), 1])
                axes.figure.colorbar(scale, cax=bar, label="value")
    painted[is_wall] = colors.to_rgba(WALL)
    axes.imshow(painted, interpolation="none")
    return painted


def _frame(board: Board, axes: Any) -> None:
    side = max(board.vertex.shape)
    stride = 1 if side <= SIDE_WITH_TEXT else 5 * math.ceil(side / 50)
    for axis, numbers in (axes.yaxis, board.rows), (axes.xaxis, board.columns):
        axis.set_ticks(range(0, len(numbers), stride), list(map(str, numbers[::stride])))
        if side <= SIDE_WITH_ARROWS:
            axis.set_ticks(np.arange(len(numbers) - 1) + 0.5, minor=True)
    axes.grid(False)
    if side <= SIDE_WITH_ARROWS:
        axes.grid(which="minor", color="#b5b5b5", linewidth=0.6)
    axes.tick_params(which="both", length=0)
    axes.set_axisbelow(True)
    axes.set_autoscale_on(False)


def _write(axes: Any, cell: Cell, ink: str, inches: float, is_start: bool, is_end: bool) -> None:
    from matplotlib.patches import Rectangle

    def write(text: str, right: float, down: float, share: float, **style: Any) -> None:
        # Long text shrinks until it fits the cell.
        size = 72 * inches * min(share, 1.3 / max(len(text), 1))
        style = {"ha": "center", "va": "center", "color": ink, "size": size} | LITERAL | style
        if text:
            axes.text(cell.column + right, cell.row + down, text, **style)

    has_move = bool(cell.ways or cell.moves)
    write(cell.value, 0, -0.12 if has_move else 0, 0.19)
    write(cell.moves, 0, 0.22, 0.16, style="italic")
    label = cell.label or "start" * is_start
    if cell.value or has_move:
        write(label, -0.4, -0.33, 0.13, ha="left", weight="bold")
    else:
        write(label, 0, 0, 0.22, weight="bold")
    _point(axes, cell, ink, *((0.22, 0.38) if cell.value else (0, 0.5)))
    if is_end:
        corner = cell.column - 0.45, cell.row - 0.45
        axes.add_patch(Rectangle(corner, 0.9, 0.9, fill=False, edgecolor=ink, linewidth=0.8))


def _point(axes: Any, cell: Cell, ink: str, drop: float, length: float) -> None:
    """A sure move is an arrow through the middle; a lottery's arrows start there."""
    x, y = cell.column, cell.row + drop
    likeliest = max((chance for _, chance in cell.ways), default=1)
    for (down, right), chance in cell.ways:
        if (down, right) == STAY:
            axes.plot(x, y, marker="o", markersize=4, color=ink)
            continue
        reach = length if chance == 1 else length * (0.3 + 0.3 * float(chance / likeliest))
        back = length / 2 * (chance == 1)
        axes.arrow(
            x - right * back,
            y - down * back,
            right * reach,
            down * reach,
            width=0.08 * reach,
            head_width=0.4 * reach,
            head_length=0.4 * reach,
            length_includes_head=True,
            linewidth=0,
            color=ink,
        )
