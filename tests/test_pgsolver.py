"""PGSolver's games and solutions."""

import gzip
import pickle
import random
from pathlib import Path

import pytest
from parity_games import graph_of, random_graph

import mdplp
from mdplp import ModelError, Parity

SAMPLES = Path(__file__).parent / "data" / "written"
GAME = 'parity 2;\n0 2 0 1,2 "a; b, 3";\n1 1 1 0,1;\n2 14 1 2 "é#";\n'
ROWS = {0: (2, "max", [1, 2]), 1: (1, "min", [0, 1]), 2: (14, "min", [2])}
SOLUTION = "paritysol 3;\n0 0 2;\n1 1 1;\n2 0;\n"


def rows(game):
    graph = game.to_networkx()
    return {v: (n["priority"], n["player"], list(graph[v])) for v, n in graph.nodes(data=True)}


@pytest.fixture
def saved(tmp_path):
    def saved(text, name="game.pg"):
        (tmp_path / name).write_bytes(text if isinstance(text, bytes) else text.encode())
        return tmp_path / name

    return saved


@pytest.mark.usefixtures("both_paths")
@pytest.mark.parametrize(
    "text",
    [
        GAME,
        GAME.replace("parity 2", "PARITY 3"),
        GAME.replace("parity 2;", ""),
        GAME.replace("parity 2;", "parity 2"),
        "\ufeff# a comment; 1 2\n\n" + GAME.replace("\n", " # why\r\n\r\n"),
        GAME.replace("\n", ""),
        GAME.replace("0,1;", "0 ,\n\t1 ;;"),
        GAME.replace("0,1;", "0,1,0,1;"),
        "2 14 1 2;\n0 2 0 1,2;\n1 1 1 0,1;",
        "parity 2\n0 2 0 1,2\n\n1 1 1 0,1\r\n2 14 1 2",
        gzip.compress(GAME.encode(), mtime=0),
    ],
)
def test_files_as_people_write_them(text, saved):
    game = mdplp.read(saved(text, "GAME.GM"))
    assert (rows(game), game.objective, game.start) == (ROWS, Parity(), None)
    assert mdplp.solve(game).strategy[0] == 2


def test_names_start_and_gaps_between_ids(saved):
    game = mdplp.read(saved('start 70;\n70 1 0 5,70 "é";\n5 2 1 70;\n'))
    assert rows(game) == {5: (2, "min", [70]), 70: (1, "max", [5, 70])}
    assert (game.start, mdplp.solve(game).value) == (70, 1)
    assert pickle.loads(pickle.dumps(game)).valuations["name"].tolist() == ["", "é"]


@pytest.mark.usefixtures("both_paths")
@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "the file has no rows"),
        ("My game\n" + GAME, "line 1: expected 'id priority owner .*not 'My game'"),
        (GAME.replace("0,1;", "0,1"), "line 3: expected"),
        (GAME.replace("0,1;", "0 1;"), "line 3: expected"),
        (GAME.replace("0,1;", "0,;"), "line 3: expected"),
        (GAME.replace("1 1 1 0,1", "1,1,1,0"), "line 3: expected"),
        (GAME.replace("1 1 1", "1 -1 1"), "line 3: expected"),
        (GAME.replace("1 1 1", "1 1.5 1"), "line 3: expected"),
        (GAME.replace('3";', "3;"), "line 2: expected"),
        (GAME.replace("1 1 1", "1 1 2"), "line 3: the owner must be 0"),
        (GAME.replace("1 1 1", "1 4294967295 1"), "line 3: a number is past the limit"),
        (GAME.replace(" 0,1;", ";"), "line 3: vertex 1 has no successor"),
        (GAME.replace("0,1;", "0,7;"), "line 3: the successor 7 has no row"),
        ("0 0 0 9;\n9 0 0 4;", "line 2: the successor 4 has no row"),
        (GAME + "1 0 0 1;", "line 5: vertex 1 repeats line 3"),
        (GAME.replace("parity 2", "parity 999999999999"), "but the highest id is 2"),
        (GAME.replace("parity 2;", "start 3;"), "the start is not valid"),
        (GAME[:-2], "line 4: the last row has no ';'"),
        (GAME.encode("utf-16"), "not UTF-8"),
        (SOLUTION, "line 1: expected"),
    ],
)
def test_bad_games(text, message, saved):
    with pytest.raises(ModelError, match=message):
        mdplp.read(saved(text))


def test_damage_gives_a_game_or_a_clear_error(saved, monkeypatch):
    # Only interpreted kernels check their indices.
    monkeypatch.setenv("MDPLP_COMPILE", "never")
    rng, game, outcomes = random.Random(0), mdplp.read(saved(GAME)), set()
    for _ in range(600):
        text = list(original := rng.choice([GAME, GAME.replace(";", ""), SOLUTION]))
        for _ in range(rng.randint(1, 3)):
            text[rng.randrange(len(text))] = rng.choice(["", *'0129 ,;"#\n'])
        path = saved("".join(text))
        try:
            mdplp.read_solution(game, path) if original == SOLUTION else mdplp.read(path)
            outcomes.add(None)
        except mdplp.MdplpError as error:
            outcomes.add(type(error))
    assert outcomes >= {None, ModelError}


@pytest.mark.parametrize("ending", ["", ".gz", ".xz"])
def test_round_trips(ending, tmp_path):
    for seed in range(10):
        graph = random_graph(seed, 150)
        mdplp.write(graph, path := tmp_path / f"game.pg{ending}")
        game = mdplp.read(path)
        assert rows(game) == rows(mdplp.from_networkx(graph))
        mdplp.write_solution(solution := mdplp.solve(game), path := tmp_path / f"game.sol{ending}")
        assert mdplp.read_solution(graph, path).values == solution.values
        mdplp.verify(graph, Parity(), path)


@pytest.mark.parametrize("extension", ["pg", "umb"])
def test_names_survive(extension, saved, tmp_path):
    mdplp.write(mdplp.read(saved(GAME)), path := tmp_path / f"again.{extension}")
    mdplp.write(mdplp.read(path), path := tmp_path / "last.pg")
    assert path.read_text("utf-8") == GAME


def test_what_is_written_is_pinned(tmp_path):
    graph = graph_of(("%s", 0, 0, ['"b"\n', "%s"]), ('"b"\n', 11, 1, ["%s"]))
    graph.graph["start"] = '"b"\n'
    mdplp.write(graph, tmp_path / "0.1.pg")
    mdplp.write_solution(mdplp.solve(graph, Parity()), tmp_path / "0.1.sol")
    for name in "0.1.pg", "0.1.sol":
        assert (tmp_path / name).read_bytes() == (SAMPLES / name).read_bytes()
    game = mdplp.read(SAMPLES / "0.1.pg")
    assert (rows(game), game.start) == ({0: (0, "max", [1, 0]), 1: (11, "min", [0])}, 1)
    assert mdplp.read_solution(game, SAMPLES / "0.1.sol").strategy[0] == 0
    mdplp.verify(game, None, SAMPLES.parent / "certificates" / "parity.v1.json")


def test_writing_keeps_values_or_refuses(tmp_path):
    graph = graph_of((0, 1, 0, [0, 1]), (1, 2, 1, [0, 1]))
    graph.graph["objective"] = Parity(minimize=True)
    graph.nodes[0]["reward"] = 1
    with pytest.warns(mdplp.NotWritten, match="rewards"):
        mdplp.write(graph, path := tmp_path / "game.pg")
    assert mdplp.solve(mdplp.read(path)).values == mdplp.solve(graph).values == {0: 0, 1: 1}
    with pytest.raises(ModelError, match="needs a 'priority'"):
        mdplp.write(mdplp.gallery.craps(), path)
    with pytest.raises(ModelError, match="need not be optimal"):
        mdplp.write_solution(mdplp.evaluate(graph, None, {0: 1}), path)
    with pytest.raises(ModelError, match="goes with the Parity objective"):
        mdplp.write_solution(mdplp.solve(mdplp.gallery.craps()), path)
    assert len(mdplp.read(path).vertices) == 2


@pytest.mark.parametrize(
    ("old", "new", "error", "message"),
    [
        ("0 0 2", "0 0 1", mdplp.InvalidCertificate, "leaves Even's region"),
        ("1 1 1", "1 0", mdplp.InvalidCertificate, "Odd can come back"),
        ("0 0 2", "0 0", ModelError, "line 2: vertex 0 belongs to its winner"),
        ("0 0 2", "0 0 0", ModelError, "line 2: vertex 0 has no move to 0"),
        ("0 0 2", "0 0 1,2", ModelError, "line 2: expected"),
        ("2 0;", "2 2;", ModelError, "line 4: the winner must be"),
        ("2 0;", "", ModelError, "vertex 2 has no row"),
        ("2 0;", "7 0;", ModelError, "no vertex with the id 7"),
        ("2 0;", "1 0;", ModelError, "vertex 1 repeats line 3"),
    ],
)
def test_bad_solutions(old, new, error, message, saved):
    game = mdplp.read(saved(GAME))
    assert mdplp.read_solution(game, saved(SOLUTION, "good.sol")).values == {0: 1, 1: 0, 2: 1}
    with pytest.raises(error, match=message):
        mdplp.verify(game, None, saved(SOLUTION.replace(old, new), "bad.sol"))
