"""From a game and an objective to Bellman equations in one normal form."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from mdplp.errors import ModelError
from mdplp.graph.attractors import Predecessors, predecessors_of
from mdplp.model.arena import INDEX, MAX, MIN, NATURE, NONE, Array, lengths, reduce_rows, starts
from mdplp.model.game import Game
from mdplp.model.names import listing, suggestion
from mdplp.model.numbers import SMALLEST_DOUBLE, double, fraction
from mdplp.model.objectives import Discounted, Objective, Reach
from mdplp.model.tables import Reward
from mdplp.solvers.bellman import System

RELATIVE_FLOOR = 1e-290
VALUE_LIMIT = 1e300
NO_REWARDS = np.empty(0)
SWAPPED = np.array([NATURE, MIN, MAX], np.uint8)


@dataclass(frozen=True, eq=False)
class Equations:
    """Bellman equations whose least solution, times `sign`, is the value of a game.

    The value is 1 at `target` and 0 at `ended`, and lies in [bottom, top] whatever the players do.
    Errors are measured relative to max(|value|, floor). The vertices are the game's, and at most
    one more, to which a terminal moves as it pays its reward.
    """

    system: System
    target: Array
    ended: Array
    bottom: float = 0.0
    top: float = 1.0
    floor: float = RELATIVE_FLOOR
    sign: int = 1

    @property
    def is_probability(self) -> bool:
        """Whether the value is the chance of reaching the target."""
        return not len(self.system.reward)

    @cached_property
    def predecessors(self) -> Predecessors:
        """The reversed branches."""
        return predecessors_of(self.system.arena)

    @cached_property
    def given(self) -> Array:
        """The vertices whose value the objective states, and which have no equation."""
        return self.target | self.ended

    @cached_property
    def _deciding(self) -> Array:
        owner = self.system.owner * ((lengths(self.system.choice_start) > 1) & ~self.given)
        return owner.astype(np.uint8, copy=False)

    def decides(self, player: int) -> Array:
        """The vertices at which this player has more than one choice."""
        return self._deciding == player

    @cached_property
    def players(self) -> int:
        """MAX, MIN, both or'ed together, or 0: who has anything to decide."""
        return int(np.bitwise_or.reduce(self._deciding))

    def first_choices(self) -> Array:
        """A strategy that is NONE where the value is given."""
        return np.where(self.given, INDEX(NONE), self.system.choice_start[:-1])

    def choices_left(self, player: int, strategy: Array) -> Array:
        """The choices that remain once this player follows the strategy, as a boolean array."""
        bound = self.decides(player) & (strategy != NONE)
        left = np.repeat(~bound, lengths(self.system.choice_start))
        left[strategy[bound]] = True
        return left

    def keeping(self, choices: Array) -> Equations:
        """The equations with only the choices that a boolean array marks."""
        return replace(self, system=self.system.keeping(choices))


def equations_of(game: Game, objective: Objective) -> Equations:
    """Check that the objective fits the game, and write down its equations."""
    system = System(*game.tables.arena, game.probability, NO_REWARDS, NO_REWARDS)
    terminal = lengths(system.choice_start) == 0
    if objective.minimize:
        players = system.owner[~terminal]
        if MIN in players and MAX not in players:
            raise ModelError(
                "this model's only player is 'min', who minimises already: leave out minimize"
            )
        system = system._replace(owner=SWAPPED[system.owner])
    if isinstance(objective, Reach):
        target = _vertex_set(game, objective.target)
        return Equations(system, target, (_vertex_set(game, objective.avoid) | terminal) & ~target)
    assert isinstance(objective, Discounted)
    return _discounted(game, objective, system, terminal)


def _vertex_set(game: Game, selection: object) -> Array:
    names = game.tables.names
    if names.find(selection) is None:
        if isinstance(selection, tuple) and not selection:
            return np.zeros(len(names), bool)
        if isinstance(selection, str) and selection in game.labels:
            raise ModelError(
                f"{selection!r} is a label and not a vertex: write game.labels[{selection!r}]"
            )
    return np.array(names.mask(selection))


def _discounted(game: Game, objective: Discounted, system: System, terminal: Array) -> Equations:
    reward = _reward_structure(game, objective.reward)
    discount = fraction(objective.discount)
    least = min(float(part.floats.min(initial=0)) for part in reward.parts())
    most = max(float(part.floats.max(initial=0)) for part in reward.parts())
    mixed = least < 0 < most
    system = _with_rewards(system, reward, mixed)
    if reward.vertex is not None:
        system, terminal = _with_paying_terminals(system, terminal, reward.vertex.floats)
    sign = -1 if least < 0 and not mixed else 1
    if sign < 0:
        gains = -system.reward
        system = system._replace(owner=SWAPPED[system.owner], reward=gains, reward_size=gains)
    stop = double(1 - discount)
    reach = 1.001 * (float(np.abs(system.reward_size).max(initial=0)) + SMALLEST_DOUBLE) / stop
    if not reach < VALUE_LIMIT or stop < 1 / VALUE_LIMIT:
        raise ModelError(
            f"the largest reward over 1 - discount must be below {VALUE_LIMIT:g}: scale the "
            "rewards down, or lower the discount"
        )
    return Equations(
        system._replace(
            discount=double(discount), stop=stop, underflow=system.underflow * max(1.0, 2 * reach)
        ),
        target=np.zeros_like(terminal),
        ended=terminal,
        bottom=-reach if mixed else 0.0,
        top=reach,
        floor=max(min(1.0, max(-least, most)), RELATIVE_FLOOR) if mixed else RELATIVE_FLOOR,
        sign=sign,
    )


def _reward_structure(game: Game, name: str) -> Reward:
    rewards = game.tables.rewards
    if name not in rewards:
        known = f"its reward structures are {listing(rewards)}" if rewards else "it has no rewards"
        raise ModelError(f"the model has no {name!r}; {known}{suggestion(name, rewards)}")
    if game.steps_are_ambiguous:
        raise ModelError(
            "every move of this graph has an action and leads to a nature node, so it is unclear "
            "whether the chance half of an action takes a step of its own. Give the nature nodes "
            "instant=True (one step per action, as in an MDP) or instant=False (one per node)"
        )
    return rewards[name]


def _with_rewards(system: System, reward: Reward, mixed: bool) -> System:
    """Each choice's expected reward. Unless signs are mixed, nothing cancels or becomes zero."""
    parts, sizes = [], []
    if reward.vertex is not None:
        parts.append(np.repeat(reward.vertex.floats, lengths(system.choice_start)))
    if reward.choice is not None:
        parts.append(reward.choice.floats)
    if mixed:
        sizes = [np.abs(part) for part in parts]
    if reward.branch is not None:
        paid = reward.branch.floats
        size = np.maximum(system.probability * np.abs(paid), SMALLEST_DOUBLE) * (paid != 0)
        parts.append(reduce_rows(np.add, np.copysign(size, paid), system.branch_start))
        sizes.append(reduce_rows(np.add, size, system.branch_start))
    expected = sum(parts[1:], parts[0])
    cancels = mixed and (len(parts) > 1 or reward.branch is not None)
    size = sum(sizes[1:], sizes[0]) if cancels else expected
    return system._replace(reward=expected, reward_size=size)


def _with_paying_terminals(system: System, terminal: Array, paid: Array) -> tuple[System, Array]:
    """Let each terminal with a reward pay it on a move to one new terminal."""
    paying = terminal & (paid != 0)
    if not paying.any():
        return system, terminal
    choices = system.choice_start[:-1][paying].astype(np.intp)
    branches = system.branch_start[choices].astype(np.intp)
    reward = np.insert(system.reward, choices, paid[paying])
    shared = system.reward_size is system.reward
    extended = system._replace(
        owner=np.append(system.owner, np.uint8(NATURE)),
        choice_start=starts(np.append(lengths(system.choice_start) + paying, INDEX(0))),
        branch_start=starts(np.insert(lengths(system.branch_start), choices, 1)),
        successor=np.insert(system.successor, branches, len(terminal)),
        probability=np.insert(system.probability, branches, 1.0),
        reward=reward,
        reward_size=reward if shared else np.insert(system.reward_size, choices, paid[paying]),
    )
    return extended, np.append(terminal & ~paying, True)
