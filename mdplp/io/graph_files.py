"""Game graphs in networkx's node-link JSON and in GraphML."""

from __future__ import annotations

import io
import json
import re
import warnings
from collections import Counter
from collections.abc import Callable, Hashable, Iterable
from decimal import Decimal
from fractions import Fraction
from functools import lru_cache
from operator import is_
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

import networkx as nx
import numpy as np

from mdplp.errors import ModelError
from mdplp.io.graphs import game_of_graph
from mdplp.io.objective_tables import objective_of, table_of
from mdplp.io.options import Options
from mdplp.io.rewriting import (
    converted,
    file_number,
    fraction_text,
    json_name,
    json_text,
    name_from_json,
    summing_to_one,
)
from mdplp.model.game import Game
from mdplp.model.graph_form import RESERVED_ATTRIBUTES
from mdplp.model.moves import move_names
from mdplp.model.names import suggestion
from mdplp.model.numbers import fraction
from mdplp.model.objectives import DEFAULT_REWARD
from mdplp.storage import read_bytes

BYTE_LIMIT = 2**30
KEYWORDS = RESERVED_ATTRIBUTES | {DEFAULT_REWARD}
STRUCTURAL = {"id", "key", "source", "target"}
NOT_IN_XML = re.compile("[\0-\b\v-\x1f\ufffe\uffff]")
# What networkx's readers raise on a document of another shape.
MALFORMED = (nx.NetworkXError, LookupError, TypeError, ValueError, AttributeError, RecursionError)


def read_json(path: Path, options: Options) -> Game:
    """Read what `networkx.node_link_data` gives, with its edges under "edges" or "links"."""
    text = read_bytes(path, BYTE_LIMIT).decode("utf-8-sig")
    try:
        document = json.loads(text)
    except (ValueError, RecursionError) as error:
        raise ModelError(f"this is not valid JSON: {error}") from None
    if isinstance(document, dict) and document.get("format") == "mdplp-certificate":
        raise ModelError("this is a certificate and not a model; verify takes the model first")
    if not isinstance(document, dict) or not isinstance(document.get("nodes"), list):
        raise ModelError('this is not node-link JSON, which has the lists "nodes" and "edges"')
    edges = document.get("edges", document.get("links"))
    try:
        nodes = _entries(document["nodes"], "nodes", ["id"])
        edges = _entries(edges, "edges", ["source", "target"])
        if not document.get("directed", True):
            raise ModelError('the graph is undirected; a game needs "directed": true')
        ends = [(edge.pop("source"), edge.pop("target")) for edge in edges]
        _check_declared([node["id"] for node in nodes], ends)
        # In a multigraph no repeated edge overwrites another.
        graph = nx.MultiDiGraph() if len(set(ends)) < len(ends) else nx.DiGraph()
        graph.add_nodes_from((node.pop("id"), node) for node in nodes)
        graph.add_edges_from((*pair, edge) for pair, edge in zip(ends, edges, strict=True))
        graph.graph.update(document.get("graph", {}))
        return _game(graph, name_from_json, options)
    except ModelError:
        raise
    except MALFORMED as error:
        raise ModelError(f"this is not a node-link graph: {error}") from None


def _entries(entries: Any, what: str, required: list[str]) -> list[dict[str, Any]]:
    if not isinstance(entries, list):
        raise ModelError(f'the file needs a list "{what}"')
    for at, entry in enumerate(entries):
        for key in required:
            if not isinstance(entry, dict) or key not in entry:
                raise ModelError(f'{what}[{at}] has no "{key}"')
            entry[key] = name_from_json(entry[key])
        if what == "edges":
            entry.pop("key", None)
    return entries


def read_graphml(path: Path, options: Options) -> Game:
    """Read GraphML, with the defaults that its keys declare."""
    data = read_bytes(path, BYTE_LIMIT)
    try:
        root = ElementTree.fromstring(data, ElementTree.XMLParser(target=_WithoutDoctype()))
        edges = [(e.get("source"), e.get("target")) for e in root.iterfind(".//{*}edge")]
        _check_declared([node.get("id") for node in root.iterfind(".//{*}node")], edges)
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            graph = nx.read_graphml(io.BytesIO(data), force_multigraph=True)
        if graph.number_of_edges() != len(edges):
            raise ModelError("edges share an id, or the file holds more than one graph")
        for items, kind in (graph.nodes.values(), "node"), (graph.edges.values(), "edge"):
            defaults = graph.graph.get(f"{kind}_default", {})
            for attributes in items:
                attributes.update(defaults | attributes)
        if "objective" in graph.graph:
            graph.graph["objective"] = json.loads(graph.graph["objective"])
        return _game(graph, str, options)
    except ModelError:
        raise
    except (ElementTree.ParseError, *MALFORMED) as error:
        raise ModelError(f"this is not valid GraphML: {error}") from None


class _WithoutDoctype(ElementTree.TreeBuilder):
    def doctype(self, *declaration: Any) -> None:
        raise ModelError("a DOCTYPE is refused, since its entities can expand without limit")


def _check_declared(nodes: list[Any], edges: Iterable[tuple[Any, Any]]) -> None:
    """networkx would add an undeclared node in silence, and a typo would become a losing sink."""
    declared = Counter(nodes)
    if len(declared) < len(nodes):
        raise ModelError(f"the node {declared.most_common(1)[0][0]!r} is declared twice")
    for source, target in edges:
        for end in source, target:
            if end not in declared:
                hint = suggestion(end, declared)
                raise ModelError(f"edge {source!r} -> {target!r}: {end!r} is not a node{hint}")


def _game(graph: Any, name: Callable[[Any], Hashable], options: Options) -> Game:
    _fold_keywords([graph.graph], {"start", "objective"})
    edges = [attributes for *_, attributes in graph.edges(data=True)]
    _fold_keywords([*graph.nodes.values(), *edges], KEYWORDS)
    for edge in edges:
        if isinstance(edge.get("action"), list):
            edge["action"] = name_from_json(edge["action"])
    if graph.graph.get("start") is not None:
        graph.graph["start"] = name(graph.graph["start"])
    if graph.graph.get("objective") is not None:
        graph.graph["objective"] = objective_of(
            graph.graph["objective"],
            lambda names, _: list(map(name, names if isinstance(names, list) else [names])),
        )
    return game_of_graph(graph, options.normalize)


def _keyword(key: Any) -> str:
    return str(key).strip().casefold()


def _fold_keywords(items: list[dict[Any, Any]], keywords: Iterable[str]) -> None:
    for key in set().union(*items):
        if key not in keywords and _keyword(key) in keywords:
            for attributes in (item for item in items if key in item):
                if _keyword(key) in attributes:
                    raise ModelError(f"{key!r} and {_keyword(key)!r} are the same attribute")
                attributes[_keyword(key)] = attributes.pop(key)


def write_json(game: Game, path: Path) -> dict[Path, bytes]:
    """Node-link JSON with one node or edge a line."""
    document = nx.node_link_data(_plain_graph(game, json_name), edges="edges")
    parts = []
    for key, value in document.items():
        if isinstance(value, list):
            parts.append(
                f'"{key}": [\n' + ",\n".join(f"  {json_text(item)}" for item in value) + "\n]"
            )
        else:
            parts.append(f'"{key}": {json_text(value)}')
    return {path: ("{\n" + ",\n".join(parts) + "\n}\n").encode()}


def write_graphml(game: Game, path: Path) -> dict[Path, bytes]:
    """GraphML, in which every name is text."""
    graph = _plain_graph(game, _xml_text)
    if "objective" in graph.graph:
        graph.graph["objective"] = json_text(graph.graph["objective"])
    # An attribute has one type in GraphML, so one fraction makes text of its other numbers too.
    for items in graph.nodes.values(), graph.edges.values():
        as_text = {key for item in items for key, value in item.items() if isinstance(value, str)}
        for item in items:
            for key, value in item.items():
                if type(value) in (int, float) and key not in ("action", "priority"):
                    item[key] = _exact_text(value) if key in as_text else float(value)
    content = io.BytesIO()
    nx.write_graphml_xml(graph, content)
    return {path: content.getvalue()}


def _exact_text(number: float) -> str:
    """As text a decimal is exact, whereas as a float 0.3333333333333333 stands for 1/3."""
    exact = fraction(number)
    return repr(number) if Fraction(repr(number)) == exact else fraction_text(exact)


def _xml_text(name: Any) -> str:
    if NOT_IN_XML.search(text := str(name)):
        raise ModelError(f"XML cannot hold the control character in {text!r}")
    return text


def _plain_graph(game: Game, convert: Callable[[Any], Hashable]) -> Any:
    """The game's graph with only such names and numbers as the format has."""
    for name in map(str, [*game.tables.rewards, *game.tables.labels]):
        convert(name)
        is_structural = name in (STRUCTURAL if name in game.tables.rewards else {"id"})
        if is_structural or (name not in KEYWORDS and _keyword(name) in KEYWORDS):
            raise ModelError(
                f"a graph file has its own meaning for {name!r}; rename that label or reward"
            )
    exact = Game(summing_to_one(game.tables), steps_are_ambiguous=game.steps_are_ambiguous)
    moves = set(move_names(game.tables))
    if len(set(map(convert, moves))) < len(moves):
        for vertex in range(len(game.vertices)):
            converted(game.tables.moves(vertex), convert)
    graph = exact.to_networkx()
    names = converted(graph, convert)
    if not all(map(is_, graph, names)):
        graph = nx.relabel_nodes(graph, dict(zip(graph, names, strict=True)))
    written = lru_cache(2**16, typed=True)(file_number)
    for attributes in *graph.nodes.values(), *(edge[2] for edge in graph.edges(data=True)):
        for key, value in attributes.items():
            if key == "action":
                attributes[key] = convert(value)
            elif isinstance(value, float | Fraction | Decimal):
                attributes[key] = written(value)
    vertices = game.vertices
    objective = table_of(
        game, lambda mask, _: [convert(vertices[v]) for v in np.flatnonzero(mask).tolist()]
    )
    stated = {"start": None if game.start is None else convert(game.start), "objective": objective}
    graph.graph.update({key: value for key, value in stated.items() if value is not None})
    return graph
