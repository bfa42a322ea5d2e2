"""Truncated, mutated and oversized files give a ModelError, or a model that can be solved."""

import gzip
import json
import os
import random
import re
import tarfile
import tracemalloc

import networkx as nx
import pytest
from formats import WRITTEN, awkward_game, round_trip
from pytest import approx

import mdplp
from mdplp import ModelError, Reach

TRIALS = int(os.environ.get("MDPLP_MUTATIONS", 150))
WORDS = [
    *[b"", b"0", b"1", b"-1", b"2", b"7", b"0.5", b"1e999", b"nan", b"9" * 30, b"4294967296"],
    *[b"null", b"true", b"[]", b"{}", b'""', b'"x"', b"[[1]]", b"\n", b",", b'"', b"\xff", b"\0"],
]


def mutated(data, rng, keeps_length):
    kind, at = rng.random(), rng.randrange(len(data))
    if kind < 0.15:
        return data[:at]
    if kind < 0.3 or (keeps_length and kind < 0.6):
        at = rng.choice([place for place, byte in enumerate(data) if byte] + [at])
        return (
            data[:at] + bytes([rng.choice([0, 1, 2, 48, 255, rng.randrange(256)])]) + data[at + 1 :]
        )
    if kind < 0.45:
        lines = data.split(b"\n")
        lines[rng.randrange(len(lines))] = rng.choice([*lines, b""])
        return b"\n".join(lines)
    token = rng.choice(list(re.finditer(rb'"[^"\n]*"|[\w.]+', data)))
    word = rng.choice(WORDS)
    word = word.ljust(len(token[0]))[: len(token[0])] if keeps_length else word
    return data[: token.start()] + word + data[token.end() :]


@pytest.mark.parametrize("extension", [*WRITTEN, ".csv.gz", ".umb.xz"])
def test_mutations(tmp_path, extension, both_paths):
    rng, refused = random.Random(extension + os.environ["MDPLP_COMPILE"]), 0
    for trial in range(TRIALS):
        if trial % 25 == 0:
            path = tmp_path / str(trial) / f"game{extension}"
            path.parent.mkdir()
            round_trip(awkward_game(trial, lambda free, _: Reach([free])), path)
        file = rng.choice([path, *sorted(path.parent.iterdir())])
        whole = file.read_bytes()
        file.write_bytes(mutated(whole, rng, keeps_length=extension == ".umb"))
        try:
            game = mdplp.read(path)
        except ModelError as error:
            refused += str(error).startswith(str(path))
        else:
            solution = mdplp.solve(game, Reach([game.vertices[0]]))
            assert all(0 <= value <= 1 for value in solution.values.values())
            assert len(dict(solution.strategy)) <= len(game.vertices)
        file.write_bytes(whole)
    assert refused > TRIALS / 4


def test_an_archive_that_stops_between_members(tmp_path):
    mdplp.write(awkward_game(0), path := tmp_path / "game.umb")
    with tarfile.open(path) as archive:
        last = archive.getmembers()[-1].offset
    path.write_bytes(path.read_bytes()[:last])
    with pytest.raises(ModelError, match="cut short"):
        mdplp.read(path)


def peak_of_refusal(path, message):
    tracemalloc.start()
    try:
        with pytest.raises(ModelError, match=message):
            mdplp.read(path)
        return tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()


@pytest.mark.parametrize("extension", [".toml", ".csv", ".tra", ".json", ".graphml"])
def test_a_small_file_that_unpacks_past_the_limit(tmp_path, extension):
    path = tmp_path / f"bomb{extension}.gz"
    path.write_bytes(gzip.compress(b" " * 2**24) * 10)
    assert peak_of_refusal(path, "past .*limit") < 150 * 2**20


def test_an_archive_whose_header_claims_a_huge_member(tmp_path):
    member = tarfile.TarInfo("branch-to-target.bin")
    for member.size, member.type in (2**32, tarfile.REGTYPE), (2**32, tarfile.GNUTYPE_LONGNAME):
        (tmp_path / "bomb.umb").write_bytes(member.tobuf() + bytes(2048))
        assert peak_of_refusal(tmp_path / "bomb.umb", "past the limit|too long") < 2**24


def coin():
    graph = nx.DiGraph([("s", "s"), ("s", "coin")], start="s")
    graph.nodes["s"]["player"] = "max"
    graph.add_edge("coin", "win", probability=0.25)
    graph.add_edge("coin", "lose", probability=0.75)
    return graph


@pytest.mark.parametrize("key", ["edges", "links"])
def test_node_link_files_of_networkx(tmp_path, key):
    document, path = nx.node_link_data(coin(), edges=key), tmp_path / "graph.json"
    path.write_text(json.dumps(document).replace("probability", "Probability"))
    assert mdplp.solve(mdplp.read(path), Reach("win")).value == approx(0.25)
    for change, message in [
        ({"directed": False}, "undirected"),
        ({key: [{"source": "s", "target": "wim"}]}, "'wim' is not a node; did you mean 'win'"),
        ({key: [{"source": "s"}]}, r'edges\[0\] has no "target"'),
        ({key: document[key] + document[key][-1:]}, "sum to 1.75"),
        ({"nodes": document["nodes"] * 2}, "declared twice"),
    ]:
        path.write_text(json.dumps(document | change))
        with pytest.raises(ModelError, match=message):
            mdplp.read(path)


def test_graphml_files_of_networkx(tmp_path):
    graph, path = coin(), tmp_path / "graph.graphml"
    graph.add_node("s", reward=1)
    graph.graph["node_default"] = {"reward": 8}
    nx.write_graphml(graph, path)
    assert mdplp.solve(mdplp.read(path), mdplp.Discounted(0.5)).value == approx(7)
    path.write_text('<!DOCTYPE g [<!ENTITY a "aaaa">]><graphml>&a;</graphml>')
    with pytest.raises(ModelError, match="DOCTYPE"):
        mdplp.read(path)
