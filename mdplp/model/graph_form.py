"""A game as a networkx graph, from which `from_networkx` builds the same game again."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Hashable, Iterator
from fractions import Fraction
from itertools import pairwise
from operator import itemgetter
from typing import Any, TypeAlias

import numpy as np

from mdplp.errors import ModelError
from mdplp.model.arena import NATURE, NONE, reduce_rows, rows_of
from mdplp.model.collector import collector_paused
from mdplp.model.moves import move_names, objects
from mdplp.model.numbers import Numbers, Parsed, add, fraction
from mdplp.model.objectives import DEFAULT_REWARD, Objective
from mdplp.model.tables import BY_SUCCESSOR, Tables
from mdplp.model.validation import fractions_missing_one

PLAYER_NAMES = ("nature", "max", "min")
RESERVED_ATTRIBUTES = frozenset({"player", "priority", "instant", "probability", "action"})

# A choice is nature's edges, one edge without or with an action, or an edge to an instant node.
BY_CHANCE, NAMELESS, NAMED, THROUGH_INSTANT = range(4)

Attributes: TypeAlias = dict[str, Any]
Outcome: TypeAlias = tuple[Hashable, Attributes]
Edge: TypeAlias = tuple[Hashable, Hashable, Attributes]


@collector_paused()
def graph_of(
    tables: Tables, start: Hashable | None, objective: Objective | None, steps_are_ambiguous: bool
) -> Any:
    """A `DiGraph`, or a `MultiDiGraph` where repeated successors or moves need one."""
    import networkx as nx

    _check_attribute_names(tables)
    names = tables.names.vertices
    nodes = dict(zip(names, _nodes(tables, steps_are_ambiguous), strict=True))
    edges: list[Edge] = []
    for source, move, kind, rewards, outcomes in _choices(tables):
        if kind == BY_CHANCE:
            edges += [(source, to, _added(data, rewards)) for to, data in outcomes]
        elif kind == THROUGH_INSTANT:
            chance: Hashable = (source, move)
            while chance in nodes:
                chance = (chance, "chance")
            nodes[chance] = {"player": "nature", "instant": True}
            edges.append((source, chance, {"action": move, **rewards}))
            edges += [(chance, to, data) for to, data in outcomes]
        else:
            [(to, data)] = outcomes
            del data["probability"]
            action = {"action": move} if kind == NAMED else {}
            edges.append((source, to, _added(data, rewards) | action))
    parallel = len(set(map(itemgetter(0, 1), edges))) < len(edges)
    graph = nx.MultiDiGraph() if parallel else nx.DiGraph()
    graph.add_nodes_from(nodes.items())
    graph.add_edges_from(edges)
    stated = {"start": start, "objective": objective}
    graph.graph.update({key: value for key, value in stated.items() if value is not None})
    return graph


def _choices(tables: Tables) -> Iterator[tuple[Hashable, Hashable, int, Attributes, list[Outcome]]]:
    """Each choice's vertex, name, kind, rewards and outcomes."""
    owner, choice_start, branch_start, successor = tables.arena
    source, outcomes = rows_of(choice_start), _outcomes(tables)
    nameless = tables.actions is not None and tables.actions.codes == BY_SUCCESSOR
    is_sure = np.array(list(map(len, outcomes)), int) == 1
    kinds = np.select(
        [
            owner[source] == NATURE,
            nameless,
            is_sure & (owner[successor[branch_start[:-1]]] == NATURE),
        ],
        [BY_CHANCE, NAMELESS, NAMED],
        THROUGH_INSTANT,
    )
    rewards = _records(_rewards(tables, "choice"), len(source))
    sources = objects(tables.names.vertices, source)
    return zip(sources, move_names(tables), kinds.tolist(), rewards, outcomes, strict=True)


def _check_attribute_names(tables: Tables) -> None:
    rewards, labels = set(tables.rewards), set(tables.labels)
    if clashes := ((rewards | {DEFAULT_REWARD}) & labels) | (
        (rewards | labels) & RESERVED_ATTRIBUTES
    ):
        raise ModelError(
            f"a graph cannot hold this model: its attribute {min(clashes)!r} would have two "
            "meanings. Rename that label or reward structure"
        )


def _nodes(tables: Tables, steps_are_ambiguous: bool) -> list[Attributes]:
    owner = tables.arena.owner
    nodes = _records({"player": objects(PLAYER_NAMES, owner).tolist()}, len(owner))
    for vertex in () if steps_are_ambiguous else np.flatnonzero(owner == NATURE).tolist():
        nodes[vertex]["instant"] = False
    if tables.priority is not None:
        for node, priority in zip(nodes, tables.priority.tolist(), strict=True):
            if priority != NONE:
                node["priority"] = priority
    labels = {label: mask.tolist() for label, mask in tables.labels.items()}
    return _filled(nodes, labels | _rewards(tables, "vertex"))


def _records(columns: dict[str, list[Any]], count: int) -> list[Attributes]:
    return _filled([{} for _ in range(count)], columns)


def _filled(records: list[Attributes], columns: dict[str, list[Any]]) -> list[Attributes]:
    for key, column in columns.items():
        for record, value in zip(records, column, strict=True):
            record[key] = value
    return records


def _given(numbers: Numbers) -> list[Parsed]:
    return (
        numbers.floats if numbers.codes is None else objects(numbers.table, numbers.codes)
    ).tolist()


def _rewards(tables: Tables, level: str) -> dict[str, list[Parsed]]:
    parts = {name: getattr(reward, level) for name, reward in tables.rewards.items()}
    return {name: _given(part) for name, part in parts.items() if part is not None}


def _added(first: Attributes, second: Attributes) -> Attributes:
    """The attributes of both, with the numbers of a common key summed exactly."""
    for key, number in second.items():
        first[key] = add(first.get(key, 0.0), number)
    return first


def _outcomes(tables: Tables) -> list[list[Outcome]]:
    """Each choice's successors with their attributes."""
    weight, (_, _, branch_start, successor) = tables.weight, tables.arena
    columns = {"probability": _given(weight)} | _rewards(tables, "branch")
    successors = objects(tables.names.vertices, successor)
    branches = list(zip(successors, _records(columns, len(weight)), strict=True))
    outcomes = [branches[first:last] for first, last in pairwise(branch_start.tolist())]
    untidy = ~(np.abs(reduce_rows(np.add, weight.floats, branch_start) - 1) < 1e-12)
    if weight.codes is not None:
        untidy |= fractions_missing_one(weight, branch_start)
    keys = np.sort(rows_of(branch_start).astype(np.int64) << 32 | successor)
    untidy[keys[1:][keys[1:] == keys[:-1]] >> 32] = True
    for choice in np.flatnonzero(untidy).tolist():
        outcomes[choice] = _tidied(outcomes[choice])
    return outcomes


def _tidied(outcomes: list[Outcome]) -> list[Outcome]:
    """With probabilities that sum to 1. Branches that differ in nothing are joined."""
    weights: dict[tuple[Any, ...], list[Parsed]] = defaultdict(list)
    for successor, data in outcomes:
        weight = data.pop("probability")
        weights[successor, *data.items()].append(weight)
    probabilities = [group[0] for group in weights.values()]
    if len(weights) < len(outcomes) or not _sum_to_one(probabilities):
        exact = [sum(map(fraction, group), Fraction(0)) for group in weights.values()]
        total = sum(exact)
        probabilities = [weight / total for weight in exact]
    return [
        (successor, {"probability": probability, **dict(rewards)})
        for (successor, *rewards), probability in zip(weights, probabilities, strict=True)
    ]


def _sum_to_one(probabilities: list[Any]) -> bool:
    if all(isinstance(probability, Fraction) for probability in probabilities):
        return sum(probabilities) == 1
    return abs(sum(map(float, probabilities)) - 1) < 1e-12
