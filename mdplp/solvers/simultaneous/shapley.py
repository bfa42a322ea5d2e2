"""Shapley's operator, T x(v) = val[r(v, i, j) + discount * sum_t p(v, i, j, t) x(t)].

Here val is the value of a matrix game. Each cell is computed in difference form, less x(v).
"""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np

from mdplp.errors import ModelError
from mdplp.graph.end_components import EndComponents
from mdplp.kernels import kernel
from mdplp.lazy import cached_property
from mdplp.model.arena import INDEX, MAX, MIN, Array, lengths, reduce_rows, rows_of
from mdplp.model.mixtures import COLUMNS, ROWS, layout_of
from mdplp.model.names import listing
from mdplp.model.question import Question
from mdplp.model.rationals import doubles
from mdplp.solvers.bellman import System, advantage
from mdplp.solvers.equations import VALUE_LIMIT
from mdplp.solvers.payoffs import equations_of
from mdplp.solvers.simultaneous.matrix_games import Shapes, solve_matrices
from mdplp.solvers.steps import SWITCHING_THRESHOLD
from mdplp.solvers.vectorised import Operator
from mdplp.solvers.watch import Watch

# In a matrix, an infinite value stands as this many times the largest finite one.
HUGE = 1e12


class Step(NamedTuple):
    """A method's values and both players' chances.

    `change` is the most that T moves a value, and `residual` the same relative to each value.
    `gap` estimates how far apart the values are that the two players' chances secure.
    """

    values: Array
    chances: Array
    residual: float = np.inf
    change: float = np.inf
    gap: float = np.inf


class Shapley:
    """The operator of one question. Values are arrays over the vertices of its `equations`."""

    def __init__(self, question: Question, watch: Watch) -> None:
        self.question, self.watch = question, watch
        self.equations = equations = equations_of(question)
        self.layout = layout_of(question.game.tables)
        aim = -1 if question.objective.minimize else 1
        self.shapes = Shapes(equations.system.choice_start, self.layout, aim)
        self.side = {MAX: ROWS, MIN: COLUMNS} if aim > 0 else {MAX: COLUMNS, MIN: ROWS}
        self.active = np.flatnonzero(~equations.given).astype(INDEX)
        self._part = rows_of(self.layout)

    @cached_property
    def _cycles(self) -> EndComponents:
        return self.equations.end_components()

    @cached_property
    def always_ends(self) -> bool:
        """Whether every play ends, or is discounted. Then T has only one fixed point."""
        return bool(self.equations.system.stop) or not self._cycles.inside.any()

    @property
    def leader(self) -> int:
        """The player who needs progress, since a play that idles for ever earns nothing."""
        return MIN if self.equations.top == 0 > self.equations.bottom else MAX

    def check_sum_is_defined(self) -> None:
        """Refuse a total whose partial sums can swing for ever."""
        equations = self.equations
        if not equations.mixed or self.always_ends:
            return
        leader, inside = self._cycles
        cycle, paid = leader[equations.predecessors.source][inside], equations.system.reward[inside]
        if len(swinging := np.intersect1d(cycle[paid > 0], cycle[paid < 0])):
            members = np.flatnonzero(leader == swinging[0])[:20].tolist()
            raise ModelError(
                "the sum is not well defined: a play can stay for ever in the cycle through "
                f"{listing(self.question.game.vertices[v] for v in members)}, which has rewards "
                "of both signs. Break the cycle, or use Discounted or a horizon"
            )

    def start(self) -> Step:
        """Zero values, and uniform chances, which make progress wherever any strategy does."""
        chances = 1 / lengths(self.layout)[self._part]
        stopped = self.equations.given[self._part // 2]
        chances[stopped] = (np.arange(len(chances)) == self.layout[self._part])[stopped]
        return Step(self.equations.target.astype(float), chances)

    def entries(self, player: int, vertices: Array | None = None) -> Array:
        """Which chances are the player's, at the vertices that a boolean array marks or at all."""
        own = self._part % 2 == self.side[player]
        return own if vertices is None else own & vertices[self._part // 2]

    def rounded(self, chances: Array, least: float) -> Array:
        """The chances without those below `least`."""
        kept = np.where(chances < least / lengths(self.layout)[self._part], 0.0, chances)
        return kept / reduce_rows(np.add, kept, self.layout)[self._part]

    def scale(self, x: Array) -> Array:
        """What an error at each vertex is measured against."""
        return np.maximum(np.abs(np.where(np.isinf(x), 0, x)), self.equations.floor)

    def gaps(self, one: Array, other: Array) -> Array:
        """The distances between values over their sizes; 2 where only one is infinite."""
        one, other = in_doubles(one), in_doubles(other)
        size = np.maximum(np.maximum(np.abs(one), np.abs(other)), self.equations.floor)
        return np.where(one == other, 0, np.nan_to_num(np.abs(one - other) / size, nan=2))

    def apply(
        self, x: Array, chances: Array, keeper: int | None = None, at: Array | None = None
    ) -> Step:
        """T x with the matrices' optimal chances, at all vertices or only `at` some.

        Where plays need not end, the `keeper`, by default the leader, keeps the given chances
        unless others gain strictly: a tie may close a cycle that never earns its value.
        """
        active, best, gain = self.active if at is None else at, chances.copy(), np.zeros(len(x))
        if x.dtype == object:
            exact = solve_matrices(self.shapes, self.exact_payoffs(x), active, best, self.watch)
            gain[active], x = doubles(exact - x[active]), doubles(x)
        else:
            active = active[np.isfinite(x[active])]
            payoff = self.payoffs(self._finite(x), active)
            gain[active] = solve_matrices(self.shapes, payoff, active, best, self.watch)
            if not self.always_ends:
                keeper = keeper or self.leader
                sign = 1 if keeper == MAX else -1
                kept = self.secured(keeper, payoff, chances, np.zeros(len(x)), 0.0)
                ties = sign * (gain - kept) <= SWITCHING_THRESHOLD * self.scale(x + gain)
                np.copyto(best, chances, where=self.entries(keeper, ties))
        result, change = np.clip(x + gain, self.equations.bottom, self.equations.top), np.abs(gain)
        sizes = np.maximum(self.scale(x), self.scale(result))
        return Step(result, best, float((change / sizes).max()), float(change.max()))

    def _finite(self, x: Array) -> Array:
        if (finite := np.isfinite(x)).all():
            return x
        paid = np.abs(self.equations.system.reward).max(initial=0)
        huge = min(HUGE * np.abs(x[finite]).max(initial=paid), VALUE_LIMIT)
        return np.clip(x, -huge, huge)

    def payoffs(self, x: Array, vertices: Array) -> Array:
        """The cells of these vertices' matrices, less the vertex's own x."""
        system = self.equations.system
        return _payoffs(system, x, vertices, np.zeros(len(system.branch_start) - 1))

    def exact_payoffs(self, x: Array) -> Array:
        """The cells of all matrices in rationals, as they are."""
        operator = self._exact
        return operator.reward + operator.discount * operator.expected(x)

    @cached_property
    def _exact(self) -> Operator:
        return Operator(self.equations, exact=True)

    def secured(
        self, player: int, payoff: Array, chances: Array, result: Array, rounding: Any
    ) -> Array:
        """Write what the player's chances secure in each matrix, less the rounding errors."""
        secure = _secured.interpreted if payoff.dtype == object else _secured
        sign = 1 if player == MAX else -1
        secure(self.shapes, self.side[player], sign, payoff, chances, self.active, rounding, result)
        return result


def in_doubles(values: Array) -> Array:
    """Doubles as they are, and rationals rounded."""
    return doubles(values) if values.dtype == object else values


@kernel
def _payoffs(system: System, x: Array, vertices: Array, payoff: Array) -> Array:
    for vertex in vertices:
        for cell in range(system.choice_start[vertex], system.choice_start[vertex + 1]):
            payoff[cell] = advantage(system, x, vertex, cell)[0]
    return payoff


@kernel
def _secured(
    shapes: Shapes,
    side: int,
    sign: int,
    payoff: Array,
    chances: Array,
    vertices: Array,
    rounding: Any,
    result: Array,
) -> None:
    for vertex in vertices:
        part, first = 2 * np.int64(vertex), np.int64(shapes.cell_start[vertex])
        own = chances[shapes.layout[part + side] : shapes.layout[part + side + 1]]
        columns = np.int64(shapes.layout[part + 2] - shapes.layout[part + 1])
        stride, reply_stride = (columns, 1) if side == ROWS else (1, columns)
        worst = zero = 0 * own[0]
        for reply in range(np.int64(shapes.cell_start[vertex + 1] - first) // len(own)):
            total = size = mass = least = zero
            for move in range(len(own)):
                if own[move] > 0:
                    cell = sign * payoff[first + move * stride + reply * reply_stride]
                    least = min(least, cell) if mass > 0 else cell
                    total, size = total + own[move] * cell, size + own[move] * abs(cell)
                    mass += own[move]
            total /= mass
            if rounding:
                total -= (2 * len(own) + 4) * (rounding * size / mass + 1e-320)
            # An average is at least its least term, which keeps a pure move's bound exact.
            worst = min(worst, max(total, least)) if reply else max(total, least)
        result[vertex] = sign * worst + zero
