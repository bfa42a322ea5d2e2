"""Gymnasium environments that carry their transition table, as the toy-text ones do."""

from __future__ import annotations

import copy
import math
import random
from collections.abc import Callable, Hashable, Mapping
from dataclasses import replace
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from mdplp.errors import ModelError
from mdplp.io.extras import require
from mdplp.io.rows import Column, Rows
from mdplp.model.game import Game
from mdplp.model.names import Names
from mdplp.model.numbers import Numbers
from mdplp.model.objectives import DEFAULT_REWARD

# Gymnasium's own wrappers that change no transition, reward or observation.
ONLOOKERS = (
    "TimeLimit",
    "OrderEnforcing",
    "PassiveEnvChecker",
    "RecordEpisodeStatistics",
    "RecordVideo",
    "RenderCollection",
    "HumanRendering",
)
TRIAL_STEPS = 1000


class _Outcome(NamedTuple):
    probability: Any
    successor: Hashable
    reward: Any
    terminated: bool


Table: TypeAlias = dict[Hashable, dict[Hashable, list[_Outcome]]]


def from_gymnasium(env: Any, *, normalize: bool = False) -> Game:
    """Build the MDP of an environment, or of its id, from its table `env.unwrapped.P`.

    Nothing is paid after an outcome that is `terminated`: it leads to a terminal vertex, and
    `labels["terminated"]` holds those. `labels["init"]` holds the states in which an episode may
    start; the game has a `start` if that is one state, and else a `start_distribution`. A time
    limit is not part of the model: give the objective a `horizon`.

    >>> len(from_gymnasium("FrozenLake-v1").vertices)
    16
    """
    core, transform = _unwrapped(made(env))
    table = _table(core)
    _try_out(core, table)
    initial = _initial(core, table)
    rows, terminals = _rows(table, initial, transform)
    labels = {"terminated": terminals, "init": list(initial)}
    masks = {label: rows.names.mask(vertices) for label, vertices in labels.items()}
    return Game(
        replace(rows.tables(rows.owners(None)), labels=masks),
        start=next(iter(initial)) if len(initial) == 1 else None,
        start_distribution=initial if len(initial) > 1 else None,
        normalize=normalize,
    )


def made(env: Any) -> Any:
    """The environment itself, or the one of this id."""
    if not isinstance(env, str):
        return env
    require("gymnasium", "making an environment")
    import gymnasium

    try:
        return gymnasium.make(env)
    except gymnasium.error.Error as error:
        raise ModelError(
            f"Gymnasium cannot make {env!r}: {error} (A file is opened by mdplp.read.)"
        ) from error


def vertex_of(game: Game, state: Hashable, terminated: bool) -> int:
    """The position, in an environment's game, of a state that was entered in this way."""
    twin = game.tables.names.find((state, "terminated" if terminated else "running"))
    return game.tables.names.position(state) if twin is None else twin


def _unwrapped(env: Any) -> tuple[Any, Callable[[Any], Any]]:
    """The innermost environment, and what the wrappers make of its rewards."""
    if env is getattr(env, "unwrapped", env):
        return env, lambda reward: reward
    require("gymnasium", "a wrapped environment")
    from gymnasium import Wrapper, wrappers

    def acts_like(kind: Any) -> bool:
        methods = ("step", "reset", "reward")
        return all(getattr(type(env), name, None) is getattr(kind, name, None) for name in methods)

    if acts_like(wrappers.TransformReward):
        core, inner = _unwrapped(env.env)
        return core, lambda reward: np.asarray(env.reward(inner(reward))).item()
    if acts_like(Wrapper) or any(acts_like(getattr(wrappers, name)) for name in ONLOOKERS):
        return _unwrapped(env.env)
    raise ModelError(
        f"the wrapper {type(env).__name__} may change what the agent sees, does or earns, and the "
        "table P does not show that. For the environment without it, pass env.unwrapped"
    )


def _items(table: Any) -> Any:
    return table.items() if isinstance(table, Mapping) else enumerate(table)


def _table(core: Any) -> Table:
    name = type(core).__name__
    if not hasattr(core, "P"):
        raise ModelError(
            f"{name} has no transition table P, as FrozenLake, CliffWalking and Taxi do; "
            "describe its moves to mdplp.explore"
        )
    if getattr(core, "fickle_passenger", False) and getattr(core, "fickle_probability", 1):
        raise ModelError(
            f"{name}'s table P omits the fickle passenger, so it is not this environment; "
            "make it with fickle_passenger=False"
        )
    try:
        table: Table = {
            state: {
                action: [_Outcome(*outcome) for outcome in outcomes if outcome[0] != 0]
                for action, outcomes in _items(actions)
            }
            for state, actions in _items(core.P)
        }
        for state, action, outcome in _entries(table):
            if not outcome.terminated and outcome.successor not in table:
                raise ModelError(
                    f"P[{state}][{action}] leads to {outcome.successor}, which P lacks"
                )
    except (TypeError, IndexError):
        raise ModelError(
            f"{name}'s P[state][action] must list (probability, next_state, reward, terminated)"
        ) from None
    return table


def _entries(table: Table) -> list[tuple[Hashable, Hashable, _Outcome]]:
    return [
        (state, action, outcome)
        for state, actions in table.items()
        for action, outcomes in actions.items()
        for outcome in outcomes
    ]


def _try_out(core: Any, table: Table) -> None:
    """Play on a copy, since a subclass may step in ways that its inherited table lacks."""
    try:
        trial = copy.deepcopy(core, {id(core.P): core.P})
        trial.render_mode = None
        rng, state = random.Random(0), trial.reset(seed=0)[0]
        for _ in range(TRIAL_STEPS):
            action = rng.choice(list(table[state]))
            successor, reward, terminated, truncated, _ = trial.step(action)
            if not any(
                (listed.successor, bool(listed.terminated)) == (successor, bool(terminated))
                and math.isclose(listed.reward, reward, rel_tol=1e-6)
                for listed in table[state][action]
            ):
                break
            state = trial.reset()[0] if terminated or truncated else successor
        else:
            return
    except Exception:
        return  # a table that cannot be played, or whose states are not observed, is taken as it is
    raise ModelError(
        f"the table P is not this environment: action {action} led from state {state} to "
        f"{successor} with reward {reward} and terminated={terminated}, which P does not list"
    )


def _initial(core: Any, table: Table) -> dict[Hashable, float]:
    stated = getattr(core, "initial_state_distrib", getattr(core, "isd", ()))
    initial = {state: float(probability) for state, probability in _items(stated) if probability}
    if initial and not (initial.keys() <= table.keys() and abs(sum(initial.values()) - 1) < 1e-6):
        raise ModelError("initial_state_distrib is no distribution over the states of P")
    return initial


def _running(table: Table, initial: Mapping[Hashable, float]) -> set[Hashable]:
    """The states in which an episode can be without having ended."""
    if not initial:
        return {outcome.successor for *_, outcome in _entries(table) if not outcome.terminated}
    running, pending = set(initial), list(initial)
    for state in pending:
        for outcomes in table[state].values():
            found = {outcome.successor for outcome in outcomes if not outcome.terminated} - running
            running |= found
            pending += found
    return running


def _rows(
    table: Table, initial: Mapping[Hashable, float], transform: Callable[[Any], Any]
) -> tuple[Rows, list[Hashable]]:
    """A state that is entered both with and without `terminated` becomes two vertices.

    Its own name goes to the one that episodes meet, and to the running one if they meet both.
    """
    entries, running = _entries(table), _running(table, initial)
    ends = dict.fromkeys(outcome.successor for *_, outcome in entries if outcome.terminated)
    entered = {outcome.successor for *_, outcome in entries if not outcome.terminated}
    final = ends.keys() - running

    def vertex(state: Hashable, terminated: bool) -> Hashable:
        state = state.item() if isinstance(state, np.generic) else state
        if terminated:
            return state if state in final else (state, "terminated")
        return (state, "running") if state in final else state

    entries = [entry for entry in entries if entry[0] not in final or entry[0] in entered]
    sources = [vertex(state, False) for state, _, _ in entries]
    successors = [vertex(outcome.successor, outcome.terminated) for *_, outcome in entries]
    terminals = [vertex(state, True) for state in ends]
    states = [vertex(state, state in final) for state in table]
    vertices = list(dict.fromkeys([*states, *terminals, *sources, *successors]))
    names = Names(range(len(vertices)) if vertices == list(range(len(vertices))) else vertices)

    def where(row: int) -> str:
        return f"P[{entries[row][0]}][{entries[row][1]}]"

    rows = Rows(
        names,
        np.array([names.position(name) for name in sources], np.intp),
        Column.of(action for _, action, _ in entries),
        np.array([names.position(name) for name in successors], np.intp),
        Numbers.of([outcome.probability for *_, outcome in entries], where),
        {DEFAULT_REWARD: Numbers.of([transform(outcome.reward) for *_, outcome in entries], where)},
    )
    return rows, terminals
