"""Classic examples, built from their descriptions."""

from pathlib import Path

import networkx as nx
import numpy as np

import mdplp

GAMES = Path(__file__).parent.parent / "games"
DIRECTIONS = {"up": (-1, 0), "right": (0, 1), "down": (1, 0), "left": (0, -1)}
CLIFF = ["......", ".#.#..", ".#1BAG", "S.....", "CCCCCC"]


def add_action(graph, state, action, outcomes):
    """`outcomes` are triples of a successor, a probability and a reward."""
    graph.add_node(state, player="max")
    graph.add_node((state, action), instant=True)
    graph.add_edge(state, (state, action), action=action)
    for successor, probability, reward in outcomes:
        graph.add_edge((state, action), successor, probability=probability, reward=reward)


def grid_world(rows, ends, slip=0.0, step=0.0):
    """Entering a cell with a letter of `ends` pays that much, and ends the episode."""
    cells = {(r, c): x for r, row in enumerate(rows) for c, x in enumerate(row) if x != "#"}
    graph = nx.MultiDiGraph()
    graph.add_nodes_from(cells)
    for (r, c), letter in cells.items():
        for action, (down, right) in DIRECTIONS.items() if letter not in ends else ():
            outcomes = []
            for (dr, dc), p in [
                ((down, right), 1 - 2 * slip),
                ((right, down), slip),
                ((-right, -down), slip),
            ]:
                to = (r + dr, c + dc) if (r + dr, c + dc) in cells else (r, c)
                outcomes.append((to, p, ends.get(cells[to], step)))
            add_action(graph, (r, c), action, outcomes)
    return mdplp.from_networkx(graph)


def cliff(slip=0.1):
    return grid_world(CLIFF, {"1": 1, "G": 10, "C": -10}, slip)


def student():
    R = 100 * np.random.RandomState(0).rand(3, 3, 3)
    return mdplp.from_state_action_pairs(
        np.full((9, 3), 1 / 3), R.reshape(9, 3), np.repeat([0, 1, 2], 3)
    )


def gambler():
    """With the stake 0, which ties everywhere and never wins."""
    pairs = [(s, stake) for s in range(1, 100) for stake in range(min(s, 100 - s) + 1)]
    P = np.zeros((len(pairs), 101))
    for row, (capital, stake) in enumerate(pairs):
        P[row, capital + stake] += 0.4
        P[row, capital - stake] += 0.6
    return mdplp.from_state_action_pairs(P, None, [capital for capital, _ in pairs])


def four_by_three():
    """Russell and Norvig's world, with cells (x, y) from (1, 1) at the bottom left."""
    cells = {(x, y) for x in range(1, 5) for y in range(1, 4)} - {(2, 2)}
    graph = nx.MultiDiGraph(start=(1, 1))
    graph.add_nodes_from(sorted(cells), reward=-0.04)
    graph.add_nodes_from([((4, 3), {"reward": 1}), ((4, 2), {"reward": -1})])
    for x, y in sorted(cells - {(4, 3), (4, 2)}):
        for action, (down, right) in DIRECTIONS.items():
            steps = [(right, -down, 0.8), (down, right, 0.1), (-down, -right, 0.1)]
            ends = [((x + dx, y + dy), p) for dx, dy, p in steps]
            add_action(
                graph, (x, y), action, [(to if to in cells else (x, y), p, 0) for to, p in ends]
            )
    return mdplp.from_networkx(graph)
