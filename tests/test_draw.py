"""Pictures, read back from their DOT, their SVG and their matplotlib figures."""

import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace
from xml.etree import ElementTree

import networkx as nx
import pygraphviz
import pytest
from textbook import GAMES

import mdplp
from mdplp import ModelError, draw, gallery, solve

NAMES = ["<b>", "a_1%", '"x"', "=1+1", "$x$", "$\\oops$", "a\\N\\", "&lt;", "]]>", "é'"]
LAKE = {"grid": (4, 4), "arrows": ["left", "down", "right", "up"]}


def texts(drawing):
    root = ElementTree.fromstring(drawing.render("svg"))
    return [text.text for text in root.iter("{http://www.w3.org/2000/svg}text")]


def parsed(drawing, game):
    """Each vertex's attributes, and the thick edges between vertices."""
    graph = pygraphviz.AGraph(string=drawing.dot)
    names = {f"v{position}": name for position, name in enumerate(game.vertices)}
    nodes = {names[node]: dict(node.attr) for node in graph if node in names}
    thick = [edge for edge in graph.edges() if edge.attr.get("penwidth")]
    return nodes, {names[source]: names.get(end) for source, end in thick}


def cells(drawing):
    return [line.split()[1:] for line in str(drawing).splitlines()[2:]]


def test_shapes_values_and_chosen_edges():
    game = gallery.ten_vertices()
    solution = solve(game, exact=True)
    nodes, thick = parsed(draw(game, solution), game)
    assert [nodes[name]["shape"] for name in ("s", "b", "n1")] == ["box", "diamond", "circle"]
    assert nodes["win"]["peripheries"] == "2"
    assert nodes["win"]["fillcolor"] != nodes["lose"]["fillcolor"]
    assert all(f"<B>{solution.values[name]}</B>" in nodes[name]["label"] for name in nodes)
    assert thick == solution.strategy
    assert texts(draw(game)).count("1/3") == 3
    assert "0.45714" in texts(draw(solve(game), digits=5))
    assert parsed(draw(game), game)[1] == {}


def test_the_shape_is_the_aim():
    game = gallery.ten_vertices()
    nodes, _ = parsed(draw(solve(game, mdplp.Reach("win", minimize=True))), game)
    assert (nodes["s"]["shape"], nodes["b"]["shape"]) == ("diamond", "box")


def test_actions_rewards_and_lotteries():
    shown = texts(draw(gallery.toymaker(), {"successful": {"wait": "1/3", "advertise": "2/3"}}))
    assert {"wait (1/3)", "advertise (2/3)", "research", "7/10", "r = -19"} <= set(shown)
    assert shown.count("r = 4") == 1


def test_repeated_successors_are_one_edge():
    shown = texts(draw(gallery.grid_world("SG", {"G": 1}, 0.1), grid=False))
    assert sorted(text for text in shown if text[0] == "0") == [
        "0.1",
        "0.1",
        "0.2",
        "0.8",
        "0.9",
        "0.9",
    ]


def test_a_horizon():
    game = gallery.toymaker()
    solution = solve(game, mdplp.TotalReward(horizon=2))

    def thick(**options):
        lines = draw(game, solution, **options).dot.splitlines()
        return [line for line in lines if "v0 ->" in line and "penwidth" in line]

    assert ["advertise" in line for line in thick()] == [True]
    assert ["wait" in line for line in thick(step=1)] == [True]
    with pytest.raises(ModelError, match="below the horizon 2"):
        thick(step=2)
    assert "thick" not in draw(solve(game, mdplp.TotalReward(horizon=0))).dot


@pytest.mark.parametrize("exact", [False, True])
def test_infinite_values(exact):
    game = gallery.grid_world("S#G.", {"G": 1}, step=1)
    solution = solve(game, mdplp.RewardToReach((0, 2), minimize=True), exact=exact)
    assert "∞" in texts(draw(solution, grid=False))
    assert "∞" in [text.get_text() for text in draw(solution).plot().axes[0].texts]


def test_a_near_certainty_is_not_shown_as_1():
    game = mdplp.from_transitions([("s", "go", "win", 0.999999), ("s", "go", "lose", 1e-6)])
    assert {"≈1", "0.999999", "0.000001"} <= set(texts(draw(solve(game, mdplp.Reach("win")))))


def test_names_stay_text_in_a_graph():
    game = mdplp.from_transitions([(name, name, "end", 1) for name in NAMES])
    shown = texts(draw(game))
    assert [shown.count(name) for name in NAMES] == [2] * len(NAMES)


def test_names_stay_text_in_a_heat_map():
    game = mdplp.from_transitions([((0, at), name, "end", 1) for at, name in enumerate(NAMES)])
    drawing = draw(solve(game, mdplp.Reach("end")), grid=True)
    written = drawing.plot().axes[0].texts
    assert set(NAMES) <= {text.get_text() for text in written if not text.get_parse_math()}
    assert ElementTree.fromstring(drawing.render("svg")).tag.endswith("svg")


def test_a_networkx_graph_with_no_objective():
    assert {"a", "b"} <= set(texts(draw(nx.DiGraph([("a", "b")]))))


def test_a_large_model_asks_for_a_neighbourhood():
    game = gallery.corridor(500)
    with pytest.raises(ModelError, match=r"502 vertices.*around=0"):
        draw(game)
    nodes, _ = parsed(draw(game, around=7, radius=2), game)
    assert set(nodes) == {7, 8, 9, "win", "lose"}
    assert [name for name in nodes if "dashed" in nodes[name].get("style", "")] == [9]
    with pytest.raises(ModelError, match="smaller radius"):
        draw(game, around=0, radius=10**9)
    assert len(parsed(draw(game, max_edges=2000), game)[0]) == 502


def test_a_heat_map_lies_as_in_the_book():
    drawing = draw(solve(gallery.four_by_three()))
    assert [" ".join(row) for row in cells(drawing)] == [
        "0.812 → 0.868 → 0.918 → 1.000 +",
        "0.762 ↑ # 0.660 ↑ -1.000 -",
        "0.705 ↑ S 0.655 ← 0.611 ← 0.388 ←",
    ]
    axes = drawing.plot().axes[0]
    assert [label.get_text() for label in axes.get_yticklabels()] == ["3", "2", "1"]
    assert axes.yaxis_inverted()
    arrows = [patch.get_xy() for patch in axes.patches if type(patch).__name__ == "FancyArrow"]
    # An arrow's outline starts at its tip.
    ways = [
        tuple((xy[0] - xy.mean(axis=0) > 0.05) * 1 - (xy[0] - xy.mean(axis=0) < -0.05))
        for xy in arrows
    ]
    assert ways == [(1, 0)] * 3 + [(0, -1)] * 3 + [(-1, 0)] * 3
    assert drawing.dot.startswith("digraph")


def test_numbered_states_on_a_grid():
    solution = solve(mdplp.from_gymnasium("FrozenLake-v1"), mdplp.Reach(15), exact=True)
    assert cells(draw(solution, **LAKE))[3][2:6] == ["15/17", "→", "16/17", "↓"]
    by_function = draw(solution, grid=lambda state: divmod(state, 4), arrows=LAKE["arrows"])
    assert str(by_function) == str(draw(solution, **LAKE))
    with pytest.raises(ModelError, match="do not fill a grid of 8 by 8"):
        draw(solution, grid=(8, 8))


def test_values_and_moves_from_elsewhere():
    game = gallery.grid_world("S.", {})
    iterate = SimpleNamespace(values={(0, 0): 0.5, (0, 1): 2e-7})
    assert cells(draw(game, iterate)) == [["0.5", "S", "2e-07"]]
    assert cells(draw(game, {(0, 1): {"up": 0.5, "left": 0.5}})) == [["S", "↑←"]]


def test_iterates_and_evaluations():
    cliff = gallery.slippery_cliff()
    rows = mdplp.trace(cliff, cliff.objective, "value-iteration", steps=1)
    assert "8.000 → A" in str(draw(cliff, rows[1]))
    assert "→" not in str(draw(cliff, rows[0]))
    game = gallery.gridworld_4x4()
    moves = dict.fromkeys(["up", "right", "down", "left"], "1/4")
    uniform = dict.fromkeys(solve(game).policy, moves)
    assert "-22 ↑→↓← S" in str(draw(mdplp.evaluate(game, None, uniform, exact=True)))
    hurried = mdplp.evaluate(game, mdplp.TotalReward(horizon=2), uniform, exact=True)
    assert "-2 ↑→↓← S" in str(draw(hurried))
    assert "-1 ↑→↓← S" in str(draw(hurried, step=1))


def test_a_large_grid_has_fewer_arrows_and_no_text():
    game = gallery.slippery_grid(100)
    axes = draw(game, dict.fromkeys(game.vertices, "down")).plot().axes[0]
    assert (len(axes.texts), len(axes.patches)) == (0, 33 * 33)
    assert str(draw(game)).endswith("of 100 rows and 100 columns")


@pytest.mark.parametrize("name", ["toymaker", "grid_with_a_hole"])
def test_formats(name, tmp_path):
    drawing = draw(solve(gallery.load(name)))
    openings = {"svg": b"<?xml", "PNG": b"\x89PNG", "pdf": b"%PDF", "dot": b"digraph"}
    for suffix, magic in openings.items():
        drawing.save(tmp_path / f"picture.{suffix}")
        assert (tmp_path / f"picture.{suffix}").read_bytes().startswith(magic)
    assert "<svg" in drawing._repr_svg_()
    with pytest.raises(ModelError, match="format is one of"):
        drawing.save(tmp_path / "picture.bmp")
    with pytest.raises(ModelError, match="No such file"):
        drawing.save(tmp_path / "missing" / "picture.dot")


def test_without_the_extra(monkeypatch, tmp_path):
    monkeypatch.setitem(sys.modules, "pygraphviz", None)
    (old := tmp_path / "old.svg").write_text("old")
    drawing = draw(gallery.toymaker())
    with pytest.raises(ModelError, match=r"\[plot\]"):
        drawing.save(old)
    assert (old.read_text(), drawing._repr_svg_(), str(drawing)) == ("old", None, drawing.dot)


def test_text_loads_no_heavy_library():
    code = (
        "import sys, mdplp; drawing = mdplp.draw(mdplp.gallery.slippery_cliff()); drawing.dot; "
        "str(drawing); print(*sys.modules)"
    )
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not {"matplotlib", "pygraphviz", "scipy", "networkx", "pandas", "numba"} & set(loaded)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"solution": solve(gallery.forest())}, "another model"),
        ({"solution": 3}, "expected a solution"),
        ({"solution": {"s": "b"}}, "has no move 'b'"),
        ({"solution": {"t": "b"}}, "no vertex 't'"),
        ({"around": "n4"}, "no vertex 'n4'"),
        ({"around": []}, "names no vertex"),
        ({"around": "s", "radius": -1}, "radius must be"),
        ({"radius": 1}, "goes with around"),
        ({"around": "s", "grid": True}, "not both"),
        ({"step": 0}, "has a horizon"),
        ({"digits": 0}, "digits must be"),
        ({"direction": "up"}, "direction must be"),
        ({"grid": True}, "not pairs"),
        ({"grid": 4}, "grid must be"),
        ({"grid": lambda vertex: (0, 0)}, "same cell"),
        ({"grid": {"s": "here"}}, "cell of 's'"),
        ({"arrows": ["sideways"]}, "not a direction"),
    ],
)
def test_bad_requests(options, message):
    with pytest.raises(ModelError, match=message):
        draw(gallery.ten_vertices(), **options)


def test_the_command(run, tmp_path):
    ten = GAMES / "ten_vertices.toml"
    assert run("draw", ten, "--exact")[1] == draw(solve(mdplp.read(ten), exact=True)).dot
    assert run("draw", ten, "--unsolved")[1] == draw(mdplp.read(ten)).dot
    assert "2.854 ↑ S" in run("draw", "gallery:slippery_cliff")[1]
    assert run("draw", "gallery:slippery_cliff", "--graph")[1].startswith("digraph")
    near = run("draw", "gallery:slippery_cliff", "--around", "3,0", "--around", "G", "--radius", 0)
    assert near[1].count("<B>") == 2
    assert run("draw", ten, "-o", tmp_path / "ten.png") == (0, "", "")
    assert (tmp_path / "ten.png").read_bytes().startswith(b"\x89PNG")
    code, _, errors = run("draw", "gallery:gambler")
    assert (code, "--around" in errors) == (2, True)


def test_the_readmes_picture_shows_the_solution():
    stored = (Path(__file__).parent.parent / "docs" / "ten_vertices.svg").read_bytes()
    fresh = draw(solve(mdplp.read(GAMES / "ten_vertices.toml"), exact=True))
    assert sorted(texts(SimpleNamespace(render=lambda _: stored))) == sorted(texts(fresh))


@pytest.mark.parametrize(
    ("game", "exact"),
    [(gallery.forest(), True), (gallery.forest(), False), (gallery.big_match(), False)],
)
def test_a_later_step_is_drawn_with_the_values_of_the_moves_that_are_left(game, exact):
    long, short = (
        mdplp.solve(game, mdplp.Discounted("1/2", horizon=k), exact=exact) for k in (5, 2)
    )
    assert str(draw(long, step=3)) == str(draw(short))
