"""Where the classic examples are, and a way to write an MDP as a graph."""

from pathlib import Path

from mdplp.gallery import slippery_cliff

GAMES = Path(__file__).parent.parent / "games"
cliff = slippery_cliff


def add_action(graph, state, action, outcomes):
    """`outcomes` are triples of a successor, a probability and a reward."""
    graph.add_node(state, player="max")
    graph.add_node((state, action), instant=True)
    graph.add_edge(state, (state, action), action=action)
    for successor, probability, reward in outcomes:
        graph.add_edge((state, action), successor, probability=probability, reward=reward)
