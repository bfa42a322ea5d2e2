"""UMB archives, put together here from the specification."""

import io
import json
import random
import tarfile
from fractions import Fraction

import numpy as np
import pytest
from pytest import approx

import mdplp


def words(*numbers, dtype="<u8"):
    return np.array(numbers, dtype).tobytes()


def parts():
    """State 0 may `wait` or `try`; state 1, of the other player, wins or throws again."""
    index = {
        "format-version": 1,
        "format-revision": 0,
        "transition-system": {
            "time": "discrete",
            "#players": 2,
            "player-names": ["robot", "weather"],
            "#states": 4,
            "#initial-states": 1,
            "#choices": 4,
            "#choice-actions": 3,
            "#branches": 6,
            "#branch-actions": 0,
            "#observations": 0,
            "branch-probability-type": {"type": "double"},
        },
        "annotations": {
            "aps": {"goal": {"alias": "Goal", "applies-to": ["states"], "type": {"type": "bool"}}},
            "rewards": {"time": {"applies-to": ["states", "choices"], "type": {"type": "double"}}},
        },
    }
    files = {
        "state-to-choices.bin": words(0, 2, 4, 4, 4),
        "state-to-player.bin": words(0, 1, 0, 0, dtype="<u4"),
        "state-is-initial.bin": words(1),
        "choice-to-branches.bin": words(0, 1, 3, 4, 6),
        "branch-to-target.bin": words(0, 1, 3, 2, 2, 3),
        "branch-to-probability.bin": words(1, 0.5, 0.5, 1, 1 / 3, 2 / 3, dtype="<f8"),
        "actions/choices/values.bin": words(1, 2, 0, 0, dtype="<u4"),
        "actions/choices/string-mapping.bin": words(0, 0, 4, 7),
        "actions/choices/strings.bin": b"waittry",
        "annotations/aps/goal/states/values.bin": words(4),
        "annotations/rewards/time/choices/values.bin": words(1, 5, 0, 0, dtype="<f8"),
    }
    return index, files


@pytest.fixture
def pack(tmp_path):
    def pack(index, files, mode="w"):
        with tarfile.open(tmp_path / "model.umb", mode) as archive:
            for name, content in ({"index.json": json.dumps(index).encode()} | files).items():
                member = tarfile.TarInfo(name)
                member.size = len(content)
                archive.addfile(member, io.BytesIO(content))
        return tmp_path / "model.umb"

    return pack


@pytest.mark.parametrize("mode", ["w", "w:gz", "w:xz"])
def test_a_game(pack, mode):
    game = mdplp.read(pack(*parts(), mode), maximizers=["robot"])
    solution = mdplp.solve(game, mdplp.Reach(game.labels["Goal"]))
    assert solution.value == approx(1 / 6)
    assert solution.strategy == {0: "try", 1: 1}
    assert mdplp.solve(game, mdplp.Discounted(0.9, reward="time")).value == approx(10)


def test_maximizers(pack):
    path = pack(*parts())
    assert mdplp.solve(mdplp.read(path, maximizers=[0, 1]), mdplp.Reach(2)).value == 0.5
    with pytest.raises(mdplp.ModelError, match=r"0 \(robot\), 1 \(weather\).*maximizers"):
        mdplp.read(path)
    with pytest.raises(mdplp.ModelError, match="no player 2"):
        mdplp.read(path, maximizers=[2])


def test_rationals(pack):
    index, files = parts()
    index["transition-system"]["branch-probability-type"] = {"type": "rational"}
    files["branch-to-probability.bin"] = words(1, 1, 1, 2, 1, 2, 1, 1, 1, 3, 2, 3)
    graph = mdplp.read(pack(index, files), maximizers=[0]).to_networkx()
    assert graph.edges[(1, 1), 3]["probability"] == Fraction(2, 3)
    assert mdplp.solve(graph, mdplp.Reach(2)).value == approx(1 / 6)


def test_actions_that_share_a_name_go_by_position(pack):
    index, files = parts()
    files["actions/choices/values.bin"] = words(1, 1, 0, 0, dtype="<u4")
    game = mdplp.read(pack(index, files), maximizers=[0])
    assert mdplp.solve(game, mdplp.Reach(2)).strategy[0] == 1


@pytest.mark.parametrize(
    ("entries", "message"),
    [
        ({"time": "stochastic"}, "continuous-time"),
        ({"#observations": 3}, "partially observable"),
        ({"branch-probability-type": {"type": "double-interval"}}, "interval"),
        ({"#states": 10**9}, "cannot hold"),
        ({"#states": 5}, "wrong for"),
        ({"#players": 0}, "several actions"),
    ],
)
def test_refusals(pack, entries, message):
    index, files = parts()
    index["transition-system"] |= entries
    with pytest.raises(mdplp.ModelError, match=message):
        mdplp.read(pack(index, files), maximizers=[0])


def test_damaged_archives_give_an_error_or_a_model_that_solves(pack):
    rng, refused = random.Random(0), 0
    for _ in range(300):
        index, files = parts()
        name = rng.choice(list(files))
        damaged = bytearray(files[name])
        damaged[rng.randrange(len(damaged))] = rng.choice([0, 1, 2, 5, 128, 255])
        files[name] = bytes(damaged)
        if rng.random() < 0.2:
            system = index["transition-system"]
            system[rng.choice(list(system))] = rng.choice([None, -1, "x", [], {}, 2.5, 10**30])
        path = pack(index, files, rng.choice(["w", "w:gz", "w:xz"]))
        if rng.random() < 0.2:
            path.write_bytes(path.read_bytes()[: rng.randrange(path.stat().st_size)])
        try:
            game = mdplp.read(path, maximizers=[0])
        except mdplp.ModelError:
            refused += 1
        else:
            assert 0 <= mdplp.solve(game, mdplp.Reach(2)).values[0] <= 1
    assert 50 < refused < 290


def test_valuations_from_the_examples_of_the_specification(pack):
    index, files = parts()
    packed = [
        {"name": "v0", "type": "bool", "size": 2},
        {"name": "v1", "type": "uint", "size": 6, "is-optional": True},
        {"padding": 5},
        {"name": "v2", "type": "string", "size": 64},
        {"name": "v3", "type": "bool", "size": 3},
        {"padding": 7},
    ]
    struct = [
        {"name": "v1", "type": {"type": "uint", "size": 8}, "offset": -128},
        {"name": "v4", "type": {"type": "int", "size": 16}},
    ]
    index["valuations"] = {"states": {"classes": [{"variables": packed}, {"variables": struct}]}}
    first = (1 | 1 << 2 | 27 << 3 | 1 << 14 | 1 << 78).to_bytes(11, "little")
    second = bytes([0b10111000, 0b11111111, 0b10111101])
    files["valuations/states/valuations.bin"] = first + second + bytes(11) + second
    files["valuations/states/valuation-to-class.bin"] = words(0, 1, 0, 1, dtype="<u4")
    files["valuations/states/string-mapping.bin"] = words(0, 3, 5, 6)
    files["valuations/states/strings.bin"] = b"xyzabc"
    path = pack(index, files)
    game = mdplp.read(path, maximizers=[0])
    mdplp.write(game, path)
    for model in game, mdplp.read(path):
        assert model.vertices == range(4)
        assert {name: values.tolist() for name, values in model.valuations.items()} == {
            "v0": [True, None, False, None],
            "v1": [27, 56, None, 56],
            "v2": ["ab", None, "xyz", None],
            "v3": [True, None, False, None],
            "v4": [None, -16897, None, -16897],
        }
