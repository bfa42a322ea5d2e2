"""A game as a networkx graph, from which `from_networkx` builds the same game again."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Hashable
from fractions import Fraction
from typing import Any, TypeAlias

from mdplp.errors import ModelError
from mdplp.model.arena import NATURE, NONE
from mdplp.model.numbers import Parsed, add, fraction
from mdplp.model.objectives import DEFAULT_REWARD, Objective
from mdplp.model.tables import BY_SUCCESSOR, Tables

PLAYER_NAMES = ("nature", "max", "min")
RESERVED_ATTRIBUTES = frozenset({"player", "priority", "instant", "probability", "action"})

Edge: TypeAlias = tuple[Hashable, Hashable, dict[str, Any]]


def graph_of(
    tables: Tables, start: Hashable | None, objective: Objective | None, steps_are_ambiguous: bool
) -> Any:
    """A `DiGraph`, or a `MultiDiGraph` where repeated successors or moves need one."""
    import networkx as nx

    _check_attribute_names(tables)
    nodes = {
        name: _node_attributes(tables, vertex, steps_are_ambiguous)
        for vertex, name in enumerate(tables.names.vertices)
    }
    edges: list[Edge] = []
    for vertex, name in enumerate(tables.names.vertices):
        for choice, move in enumerate(tables.moves(vertex), int(tables.arena.choice_start[vertex])):
            outcomes = _outcomes(tables, choice)
            rewards = _rewards(tables, "choice", choice)
            nameless = tables.actions is not None and tables.actions.codes[choice] == BY_SUCCESSOR
            if tables.arena.owner[vertex] == NATURE:
                edges += [(name, to, _added(data, rewards)) for to, data in outcomes]
            elif nameless or (len(outcomes) == 1 and _leads_to_nature(tables, choice)):
                [(to, data)] = outcomes
                del data["probability"]
                edges.append(
                    (name, to, _added(data, rewards) | ({} if nameless else {"action": move}))
                )
            else:
                chance: Hashable = (name, move)
                while chance in nodes:
                    chance = (chance, "chance")
                nodes[chance] = {"player": "nature", "instant": True}
                edges.append((name, chance, {"action": move, **rewards}))
                edges += [(chance, to, data) for to, data in outcomes]
    parallel = len({edge[:2] for edge in edges}) < len(edges)
    graph = nx.MultiDiGraph() if parallel else nx.DiGraph()
    graph.add_nodes_from(nodes.items())
    graph.add_edges_from(edges)
    stated = {"start": start, "objective": objective}
    graph.graph.update({key: value for key, value in stated.items() if value is not None})
    return graph


def _leads_to_nature(tables: Tables, choice: int) -> bool:
    owner, _, branch_start, successor = tables.arena
    return bool(owner[successor[branch_start[choice]]] == NATURE)


def _check_attribute_names(tables: Tables) -> None:
    rewards, labels = set(tables.rewards), set(tables.labels)
    if clashes := ((rewards | {DEFAULT_REWARD}) & labels) | (
        (rewards | labels) & RESERVED_ATTRIBUTES
    ):
        raise ModelError(
            f"a graph cannot hold this model: its attribute {min(clashes)!r} would have two "
            "meanings. Rename that label or reward structure"
        )


def _node_attributes(tables: Tables, vertex: int, steps_are_ambiguous: bool) -> dict[str, Any]:
    owner = tables.arena.owner[vertex]
    attributes: dict[str, Any] = {"player": PLAYER_NAMES[owner]}
    if owner == NATURE and not steps_are_ambiguous:
        attributes["instant"] = False
    if tables.priority is not None and tables.priority[vertex] != NONE:
        attributes["priority"] = int(tables.priority[vertex])
    attributes |= {label: bool(mask[vertex]) for label, mask in tables.labels.items()}
    return attributes | _rewards(tables, "vertex", vertex)


def _rewards(tables: Tables, level: str, index: int) -> dict[str, Any]:
    parts = {name: getattr(reward, level) for name, reward in tables.rewards.items()}
    return {name: part.given(index) for name, part in parts.items() if part is not None}


def _added(first: dict[str, Any], second: dict[str, Any]) -> dict[str, Any]:
    """The attributes of both, with the numbers of a common key summed exactly."""
    return first | {key: add(first.get(key, 0.0), number) for key, number in second.items()}


def _outcomes(tables: Tables, choice: int) -> list[tuple[Hashable, dict[str, Any]]]:
    """A choice's successors with their attributes. Branches that differ in nothing are joined."""
    arena = tables.arena
    branches = range(*arena.branch_start[choice : choice + 2].tolist())
    weights: dict[tuple[Any, ...], list[Parsed]] = defaultdict(list)
    for branch in branches:
        key = int(arena.successor[branch]), *_rewards(tables, "branch", branch).items()
        weights[key].append(tables.weight.given(branch))
    probabilities = [group[0] for group in weights.values()]
    if len(weights) < len(branches) or not _sum_to_one(probabilities):
        exact = [sum(map(fraction, group), Fraction(0)) for group in weights.values()]
        total = sum(exact)
        probabilities = [weight / total for weight in exact]
    return [
        (tables.names.vertices[successor], {"probability": probability, **dict(rewards)})
        for (successor, *rewards), probability in zip(weights, probabilities, strict=True)
    ]


def _sum_to_one(probabilities: list[Any]) -> bool:
    if all(isinstance(probability, Fraction) for probability in probabilities):
        return sum(probabilities) == 1
    return abs(sum(map(float, probabilities)) - 1) < 1e-12
