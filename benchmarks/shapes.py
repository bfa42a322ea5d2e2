"""Models whose shape defeats recursion, quadratic graph algorithms or plain iteration."""

from functools import partial

import numpy as np
from corpus import cases_in, solve_case
from models import from_rows, queue, random_model, slippery_grid, tandem
from timing import timed

import mdplp

PATIENCE = 20


def game_of(successors, chances, R, states, size, player=None):
    """States past the last one that has an action are terminal."""
    P, R, states, _ = from_rows(successors, chances, R, states, None, size)
    return mdplp.from_state_action_pairs(P, R, states, player=player)


def chain_of_components(count):
    """Pairs of states that form cycles, each left for the next pair or lost."""
    state = np.arange(2 * count)
    successors = np.column_stack([state ^ 1, state + 2 - state % 2, 0 * state + 2 * count + 1])
    game = game_of(successors, [0.5, 0.5 - 1e-7, 1e-7], 0 * state, state, 2 * count + 2)
    return game, mdplp.Reach(2 * count)


def fair_walk(size, objective):
    state = np.arange(size)
    game = game_of(np.clip(state[:, None] + [-1, 1], 0, size - 1), 0.5, 1 + 0 * state, state, size)
    return game, objective(size)


def reaching_the_end(size):
    return mdplp.Reach(size - 1, avoid=0)


def steps_to_an_end(size):
    return mdplp.RewardToReach([0, size - 1], minimize=True)


def end_components(count, nested, players=1, paying=False):
    """Room k is a cycle of two states. Its risky exit leads on, and if nested also back."""
    state, is_exit = np.divmod(np.arange(4 * count), 2)
    room = state - state % 2
    other = np.where(room > 0, room - 2, 2 * count + 1) if nested else 0 * state + 2 * count + 1
    successors = np.where(is_exit[:, None], np.column_stack([room + 2, other]), state[:, None] ^ 1)
    chances = [0.6, 0.4] if nested else [1 - 1e-6, 1e-6]
    player = 1 + (np.arange(2 * count + 2) % 2) * (players - 1)
    R = (1 - is_exit) * (state % 2) if paying else 0 * state
    kept = (players == 1) | paying | (is_exit != state % 2) | (state % 2 == 0)
    game = game_of(successors[kept], chances, R[kept], state[kept], 2 * count + 2, player)
    return game, mdplp.TotalReward() if paying else mdplp.Reach(2 * count)


def lake(side, holes, minimize=False):
    P, _, states, _ = slippery_grid(side, 0.9)
    avoid = np.random.default_rng(0).random(side * side) < holes
    avoid[:2] = False
    game = mdplp.from_state_action_pairs(P, None, states)
    return game, mdplp.Reach(0, avoid, minimize=minimize)


def way_home(pairs, objective=mdplp.RewardToReach):
    """The cheapest way to state 0, where each step costs at least 1."""
    P, R, states, _ = pairs
    game = mdplp.from_state_action_pairs(P, 1 + np.abs(R), states)
    return game, objective(0, minimize=True)


def nearly_undiscounted(size):
    P, R, states, discount = random_model(size, 4, 4, 1 - 1e-10)
    return mdplp.from_state_action_pairs(P, R, states), mdplp.Discounted(discount)


SHAPES = {
    "a chain of a million components": lambda: chain_of_components(10**6),
    "a fair walk, reaching its end": lambda: fair_walk(10**5, reaching_the_end),
    "a fair walk, steps to an end": lambda: fair_walk(10**5, steps_to_an_end),
    "100,000 chained end components": lambda: end_components(10**5, False),
    "100,000 nested end components": lambda: end_components(10**5, True),
    "the same for two players": lambda: end_components(10**5, True, 2),
    "the same, paying inside": lambda: end_components(10**5, True, 2, True),
    "a slippery lake with many holes": lambda: lake(300, 0.2),
    "a slippery lake with few holes": lambda: lake(300, 0.05),
    "a slippery lake, minimising": lambda: lake(300, 0.05, True),
    "the way across a slippery grid": lambda: way_home(slippery_grid(400, 0.9)),
    "emptying a queue": lambda: way_home(queue(200_000, 0.9)),
    "the same as a total": lambda: way_home(queue(200_000, 0.9), mdplp.TotalReward),
    "emptying tandem queues": lambda: way_home(tandem(300, 0.9)),
    "a random model, discount 1 - 1e-10": lambda: nearly_undiscounted(20_000),
}


def report(name, game, solve):
    try:
        seconds = f"{timed(solve, game)[0]:.2f}"
    except mdplp.NotConverged:
        seconds = f"`NotConverged` within {PATIENCE}"
    print(f"| {name} | {len(game.vertices):,} | {seconds} |", flush=True)


def run(options):
    print("\n### Hard shapes\n\n| model | vertices | seconds |\n| --- | --- | --- |")
    for name, build in SHAPES.items():
        game, objective = build()
        report(name, game, partial(mdplp.solve, objective=objective, time_limit=PATIENCE))
    folder = options.corpus / "games"
    for case in cases_in(folder):
        if case["name"].startswith(("bigmec_10000", "cdmsn5032")):
            game = mdplp.read(folder / case["file"], maximizers=case["maximizers"])
            report(case["name"], game, partial(solve_case, case, False))
