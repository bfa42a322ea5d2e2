"""Speeds up the block that has most of a large model.

Its rounds are driven from Python, so that their parts can run on two threads. Two shortcuts, each
taken where the block's shape allows it, spare rounds: neither decides when the iteration ends.
"""

from __future__ import annotations

import numpy as np

from mdplp.kernels import kernel
from mdplp.model.arena import INDEX, MAX, MIN, NONE, Array
from mdplp.solvers.bellman import System, backup
from mdplp.solvers.chains import Chain, extract_chain
from mdplp.solvers.evaluation import FIRST_HABIT, Habit, Workspace, correct, evaluate, new_workspace
from mdplp.solvers.mixing import solve_mixing
from mdplp.solvers.rounds import Rules, in_python, settle_block
from mdplp.solvers.sweeps import COARSE_RATE, Damping, Estimate, sweep_in_halves
from mdplp.solvers.watch import EVALUATIONS, Watch
from mdplp.threads import both

SHORTCUT_ROUNDS = 30
# Halves overlap by this part of the block, and suit evaluations that leave this much residual.
OVERLAP, ROUGH, SAMPLES = 24, 1e-3, 200
CHOICES_WORTH_CLIMBING, CLIMBS = 64, 4
TILE, TILED_SHARE = 4096, 1 / 8


def settle_giant(
    system: System,
    damping: Damping,
    rules: Rules,
    estimate: Estimate,
    first: int,
    last: int,
    workspace: Workspace,
    watch: Watch,
) -> Habit:
    """`settle_block` on two threads."""
    spare = None
    # Without a discount, values travel too far for each half to be solved on its own.
    if system.stop and is_banded(system, first, last):
        spare = new_workspace(last - first, len(workspace.chain.column), watch.second_pulse)
    rounds = in_python(sweep_in_halves, Shortcuts(rules, estimate.strategy, spare).evaluate)
    return rounds(system, damping, rules, estimate, first, last, workspace)


def extract_in_halves(
    system: System,
    damping: Damping,
    estimate: Estimate,
    first: int,
    last: int,
    workspace: Workspace,
) -> None:
    """`extract_chain` on two threads."""
    chain, spare, middle = workspace.chain, workspace.core, (last - first) // 2
    rest = chain.start[middle:], spare.column, spare.weight, chain.leak[middle:]
    back = Chain(*rest, chain.residual[middle:])
    both(
        lambda: extract_chain(system, damping, estimate, first, last, 0, middle, chain),
        lambda: extract_chain(system, damping, estimate, first, last, middle, last - first, back),
        len(system.successor) if last - first > TILE else 0,
    )
    front, more = int(chain.start[middle]), int(chain.start[last - first])
    chain.column[front : front + more] = spare.column[:more]
    chain.weight[front : front + more] = spare.weight[:more]
    chain.start[middle + 1 : last - first + 1] += front


def evaluate_apart(
    system: System,
    damping: Damping,
    estimate: Estimate,
    first: int,
    last: int,
    shrink: float,
    habit: Habit,
    workspaces: tuple[Workspace, Workspace],
) -> Habit:
    """`evaluate` on two halves that overlap, each with the rest held fixed (Schwarz's method)."""
    middle, overlap = (first + last) // 2, (last - first) // OVERLAP
    copy = estimate._replace(x=estimate.x.copy())
    habits = both(
        lambda: evaluate(
            system, damping, estimate, first, middle + overlap, shrink, habit, workspaces[0]
        ),
        lambda: evaluate(
            system, damping, copy, middle - overlap, last, shrink, habit, workspaces[1]
        ),
        len(system.successor),
    )
    estimate.x[middle:last] = copy.x[middle:last]
    return max(habits)


def is_banded(system: System, first: int, last: int) -> bool:
    """Whether a sample of the block's branches are all far shorter than the halves' overlap."""
    begin, end = system.branch_start[system.choice_start[[first, last]]]
    branches = np.random.default_rng(0).integers(begin, end, SAMPLES, INDEX)
    choices = system.branch_start.searchsorted(branches, "right").astype(INDEX) - 1
    successors = system.successor[branches]
    strides = np.abs(successors - (system.choice_start.searchsorted(choices, "right") - 1))
    inside = (first <= successors) & (successors < last)
    return bool(8 * OVERLAP * strides.max(where=inside, initial=0) < last - first)


@kernel
def _climb(
    system: System, damping: Damping, estimate: Estimate, first: int, last: int, free: int
) -> int:
    """Move each strategy uphill in strides that double and then halve; count the switches."""
    x, strategy = estimate
    switches = 0
    for vertex in range(INDEX(first), INDEX(last)):
        if strategy[vertex] == NONE or not system.owner[vertex] & free:
            continue
        begin = np.int64(system.choice_start[vertex])
        end = np.int64(system.choice_start[vertex + 1])
        aim, chosen = 1.0 if system.owner[vertex] == MAX else -1.0, np.int64(strategy[vertex])
        best = aim * backup(system, x, INDEX(chosen))
        best += max(damping.rate, COARSE_RATE) * (abs(best) + damping.floor)
        stride, growing = 1, True
        while stride:
            centre = chosen
            for choice in max(centre - stride, begin), min(centre + stride, end - 1):
                merit = aim * backup(system, x, INDEX(choice))
                if merit > best:
                    best, chosen = merit, choice
            growing &= chosen != centre
            stride = 2 * stride if growing else stride // 2
        switches += 1 if chosen != strategy[vertex] else 0
        strategy[vertex] = chosen
    return switches


class Shortcuts:
    """Follows each evaluation with cheap rounds, where the block's shape offers them.

    Very many choices mostly stand for an amount, in order, so that a better one is found by
    climbing from the present one. And in a queue or on a line, the border between two moves
    shifts a little in each round, so that only a few tiles of the block need solving again.
    """

    def __init__(
        self,
        rules: Rules,
        strategy: Array,
        spare: Workspace | None,
    ) -> None:
        """With a `spare` workspace, rough evaluations take the block's halves one to a thread."""
        self._spare, self._may_mix = spare, spare is None
        self._rules = rules._replace(evaluate_first=False, habit=FIRST_HABIT)
        self._before, self._rounds = strategy.copy(), 0

    def evaluate(
        self,
        system: System,
        damping: Damping,
        estimate: Estimate,
        first: int,
        last: int,
        shrink: float,
        habit: Habit,
        workspace: Workspace,
    ) -> Habit:
        """In place of `evaluate`."""
        block = system, damping, estimate, first, last
        if self._spare and shrink > ROUGH and not habit.direct:
            habit = evaluate_apart(*block, shrink, habit, (workspace, self._spare))
        else:
            habit = self._whole(*block, shrink, habit, workspace)
        rules, self._rounds = self._rules, self._rounds + 1
        # One player's gains add up, wherever they are made; two players' may undo each other.
        if rules.free not in (MAX, MIN) or rules.take_turns or self._rounds > SHORTCUT_ROUNDS:
            return habit
        choices = int(system.choice_start[last] - system.choice_start[first])
        if choices >= CHOICES_WORTH_CLIMBING * (last - first) and self._rounds > 1:
            for _ in range(CLIMBS):
                if not _climb(*block, rules.free):
                    break
                habit = self._whole(*block, shrink, habit, workspace)
        # The seams of one round lie in the middle of the next round's tiles.
        cuts = np.array([first, *range(first + TILE // (1 + self._rounds % 2), last, TILE), last])
        moved = np.maximum.reduceat((estimate.strategy != self._before)[:last], cuts[:-1])
        if TILE * moved.sum() <= TILED_SHARE * (last - first):
            for begin, end in np.column_stack([cuts[:-1], cuts[1:]])[moved].tolist():
                settle_block(system, damping, rules, estimate, begin, end, workspace)
        self._before[:] = estimate.strategy
        return habit

    def _whole(
        self,
        system: System,
        damping: Damping,
        estimate: Estimate,
        first: int,
        last: int,
        shrink: float,
        habit: Habit,
        workspace: Workspace,
    ) -> Habit:
        extract_in_halves(system, damping, estimate, first, last, workspace)
        if self._may_mix and system.stop:
            x, vectors = estimate.x[first:last], workspace.krylov.vectors
            sizes = np.abs(x) + damping.floor
            found = solve_mixing(workspace.chain, sizes, damping.rate, shrink / 50, vectors)
            if found is not None:
                np.clip(x + found, damping.bottom, damping.top, out=x)
                workspace.pulse[EVALUATIONS] += 1
                return habit
            self._may_mix = False
        return correct(system, damping, estimate, first, last, shrink, habit, workspace)
