"""`draw`: a model and its solution as a graph, or a grid world as a heat map."""

from __future__ import annotations

import io
import os
from collections.abc import Callable
from importlib.util import find_spec
from typing import Any

from mdplp.errors import ModelError
from mdplp.io.extras import require
from mdplp.io.graphs import as_game
from mdplp.lazy import cached_property
from mdplp.model.game import Game
from mdplp.model.names import listing
from mdplp.model.numbers import check_counts
from mdplp.solution import Solution
from mdplp.storage import as_path, write_file
from mdplp.views.draw_cells import Board, board_of
from mdplp.views.draw_graph import dot_text, neighbourhood
from mdplp.views.draw_grid import grid_text, heat_map
from mdplp.views.draw_scene import Scene, scene_of

FORMATS = "svg", "png", "pdf", "dot", "gv"
DIRECTIONS = {"right": "LR", "down": "TB"}
DOTS_PER_INCH, LARGEST_INCHES = 160, 25
RADIUS, MAX_EDGES, DIGITS = 2, 250, 4


def draw(
    game: Game | Any,
    solution: Any = None,
    *,
    around: Any = None,
    radius: int | None = None,
    grid: Any = None,
    arrows: Any = None,
    step: int | None = None,
    digits: int = DIGITS,
    direction: str = "right",
    legend: bool = True,
    max_edges: int = MAX_EDGES,
) -> Drawing:
    """A picture of a model, with the values and moves of a solution, or the moves of a strategy.

    `around` is a vertex or a set of them: only what `radius` moves (2) reach from there is drawn.
    A model of cells whose moves are named as directions is drawn as a heat map. `grid=False` asks
    for its graph; `grid=True`, `(rows, columns)` for numbered states, or a function or mapping
    from a vertex to `(row, column)` asks for a heat map of another model, and `arrows` gives its
    actions' directions. With a horizon, values and moves are those of `step`, or the first.
    `direction`, "right" or "down", is the way in which a graph flows.

    >>> import mdplp
    >>> print(draw(mdplp.solve(mdplp.gallery.grid_world(["S.G"], {"G": 1}))))
       0          1        2
    -  ---------  -------  ---
    0  0.900 → S  1.000 →  0 G
    """
    if isinstance(game, Solution) and solution is None:
        game, solution = game.game, game
    check_counts(digits=digits, max_edges=max_edges)
    check_counts(0, radius=radius or 0)
    if direction not in list(DIRECTIONS):
        raise ModelError(f"direction must be one of {listing(DIRECTIONS)}, not {direction!r}")
    if around is None and radius is not None:
        raise ModelError("radius goes with around, which names the middle of a neighbourhood")
    if around is not None and grid is not None and grid is not False:
        raise ModelError("a neighbourhood is drawn as a graph: give around or grid, not both")
    if arrows is not None and (around is not None or grid is False):
        raise ModelError("arrows goes with a heat map, and not with around or grid=False")
    scene = scene_of(as_game(game), solution, step, digits)

    def dot() -> str:
        part = neighbourhood(scene, around, RADIUS if radius is None else radius, max_edges)
        return dot_text(scene, *part, DIRECTIONS[direction], legend)

    board = board_of(scene, grid, arrows) if around is None else None
    return Drawing(dot()) if board is None else HeatMap(dot, scene, board, legend)


class Drawing:
    """A graph. It prints as DOT, and shows as a picture in a notebook.

    >>> import mdplp
    >>> draw(mdplp.gallery.forest()).dot.splitlines()[0]
    'digraph {'
    """

    _package = "pygraphviz"

    def __init__(self, dot: str) -> None:
        self._dot = dot

    @property
    def dot(self) -> str:
        """The graph in Graphviz's DOT language, which needs no extra."""
        return self._dot

    def render(self, format: str) -> bytes:
        """The content of a file of this format: "svg", "png", "pdf", "dot" or "gv"."""
        if format not in FORMATS:
            raise ModelError(f"a picture's format is one of {listing(FORMATS)}, not {format!r}")
        if format in ("dot", "gv"):
            return self.dot.encode()
        require(self._package, "a picture", "plot")
        return self._picture(format)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the format that the extension names. A failed write leaves the old file."""
        path = as_path(path)
        write_file(path, self.render(path.suffix.casefold().removeprefix(".")))

    def _picture(self, format: str) -> bytes:
        import pygraphviz

        graph = pygraphviz.AGraph(string=self.dot)
        if format == "png":
            graph.graph_attr.update(dpi=DOTS_PER_INCH, size=LARGEST_INCHES)
        return graph.draw(format=format, prog="dot")

    def _repr_svg_(self) -> str | None:
        return self.render("svg").decode() if find_spec(self._package) else None

    def __repr__(self) -> str:
        return self.dot


class HeatMap(Drawing):
    """A grid world. It prints as a table of values and arrows.

    >>> import mdplp
    >>> print(draw(mdplp.gallery.grid_world(["S.G"], {"G": 1})))
       0  1  2
    -  -  -  -
    0  S  .  G
    """

    _package = "matplotlib"

    def __init__(self, dot: Callable[[], str], scene: Scene, board: Board, legend: bool) -> None:
        self._make_dot, self._scene, self._board, self._legend = dot, scene, board, legend

    @cached_property
    def dot(self) -> str:
        """The same model as a graph in DOT, if it is small enough for that."""
        return self._make_dot()

    def plot(self, axes: Any = None) -> Any:
        """Draw on matplotlib axes, by default those of a new figure, and return the figure."""
        require(self._package, "a picture", "plot")
        return heat_map(self._scene, self._board, self._legend, axes)

    def _picture(self, format: str) -> bytes:
        content = io.BytesIO()
        self.plot().savefig(content, format=format, dpi=DOTS_PER_INCH, bbox_inches="tight")
        return content.getvalue()

    def __repr__(self) -> str:
        return grid_text(self._scene, self._board)
