"""Traces against hand solutions and against plain iteration in fractions."""

import csv
import io
import shutil
import subprocess
from fractions import Fraction
from itertools import pairwise

import networkx as nx
import numpy as np
import pytest
from brute_force import chain_values, induction, secured, to_graph, true_values
from pytest import approx
from textbook import GAMES
from toys import methods_for, objective_of, random_case

import mdplp
from mdplp import Discounted, ModelError, gallery

TOYMAKER = mdplp.read(GAMES / "toymaker.toml")
NAMES = ["<b>", "a_1%", '"x"', "=1+1", "$y$ \\z"]


def test_the_cliffs_first_iterates():
    game, a, b = gallery.slippery_cliff(), (2, 4), (2, 3)
    start, first, second = mdplp.trace(game, steps=2)
    assert (set(start.values.values()), start.strategy) == ({0}, None)
    assert (first.values[a], first.values[b], first.strategy[b]) == (approx(8), approx(0.8), "left")
    assert (second.values[b], second.strategy[b]) == (approx(5.832), "right")
    assert second.switches[b] == ("left", "right")


def test_the_students_threshold_stops_short_of_the_value():
    trace = mdplp.trace(gallery.student(), in_place=True, threshold=1)
    assert len(trace) == 1 + 21
    assert np.asarray(trace[-1].values) == approx([489.98445020, 470.62273630, 501.62976634], 1e-10)
    assert trace.error == approx(493.49268701 - 489.98445020)
    assert "3.50824" in repr(trace)


@pytest.mark.usefixtures("both_paths")
@pytest.mark.parametrize("kind", ["reach", "discounted", "total"])
def test_sweeps_are_backward_induction(kind):
    for seed in range(40):
        toy, goal = random_case(seed, kind)
        exact, floats = (
            mdplp.trace(to_graph(toy), objective_of(goal), steps=4, exact=exact)
            for exact in (True, False)
        )
        for step in range(5):
            expected = induction(toy, goal._replace(horizon=step))
            assert exact[step].values == expected
            assert dict(floats[step].values) == approx(expected)


def test_an_order_and_a_start():
    graph = nx.DiGraph([("a", "b"), ("b", "c"), ("c", "end")])
    graph.add_nodes_from("abc", reward=1)

    def first(**options):
        trace = mdplp.trace(graph, Discounted("1/2"), steps=1, exact=True, **options)
        return [trace[1].values[vertex] for vertex in "abc"]

    assert first() == first(in_place=True) == [1, 1, 1]
    assert first(order="cba") == [Fraction(7, 4), Fraction(3, 2), 1]
    assert first(initial={"b": "1/3"}) == [Fraction(7, 6), 1, 1]
    assert first(initial=2) == first(initial=[2, 2, 2, 2]) == [2, 2, 1]


@pytest.mark.parametrize("exact", [False, True])
@pytest.mark.parametrize("kind", ["reach", "discounted", "total", "to-reach", "mean"])
def test_each_round_has_the_values_of_its_strategy(kind, exact):
    traced = 0
    for seed in range(60):
        toy, goal = random_case(seed, kind)
        is_mdp = "lp" in methods_for(toy)
        for method in ["policy-iteration"] * is_mdp + ["hoffman-karp"] * (kind != "mean"):
            try:
                trace = mdplp.trace(to_graph(toy), objective_of(goal), method, exact=exact)
            except ModelError as error:
                if "not well defined" not in str(error):
                    raise
                continue
            traced += len(trace) > 1
            for row in trace:
                expected = chain_values(toy, goal, dict(row.strategy))
                assert dict(row.values) == (expected if exact else approx(expected))
            assert dict(trace[-1].values) == approx(true_values(toy, goal))
            for before, after in pairwise(trace):
                moved = {v for v, move in after.strategy.items() if move != before.strategy[v]}
                assert set(after.switches) == moved != set()
    assert traced > 3


def test_hoffman_karp_from_any_strategy_shows_what_it_secures():
    for seed in range(80):
        toy, goal = random_case(seed, "reach")
        first = {
            v: next(iter(toy[v].moves)) for v in toy if toy[v].player != "nature" and toy[v].moves
        }
        trace = mdplp.trace(
            to_graph(toy), objective_of(goal), "hoffman-karp", initial=first, exact=True
        )
        for row in trace:
            assert row.values == secured(toy, goal, goal.maximiser, dict(row.strategy))
        assert trace[-1].values == true_values(toy, goal)


def test_howards_toymaker():
    trace = mdplp.trace(TOYMAKER, mdplp.MeanPayoff(), "policy-iteration", exact=True)
    assert [row.values["successful"] for row in trace] == [1, 2]
    assert trace[0].bias["successful"] - trace[0].bias["unsuccessful"] == 10
    assert trace[1].switches["successful"] == ("wait", "advertise")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"method": "lp"}, "no trace of 'lp'"),
        ({"method": "policy-iteration", "in_place": True}, "go with 'value-iteration'"),
        ({"method": "policy-iteration", "initial": {"successful": "wiat"}}, "did you mean 'wait'"),
        ({"steps": -1}, "whole number"),
        ({"threshold": 0}, "above 0"),
        ({"order": ["succesful"]}, "did you mean"),
        ({"initial": [1]}, "one value for each"),
    ],
)
def test_mistakes(options, message):
    with pytest.raises(ModelError, match=message):
        mdplp.trace(TOYMAKER, **options)


def test_a_first_policy_that_never_ends_is_refused():
    objective = mdplp.RewardToReach(1, minimize=True)
    game = mdplp.from_state_action_pairs([[1, 0], [0, 1]], [1, 1], [0, 0])
    with pytest.raises(ModelError, match="infinite value"):
        mdplp.trace(game, objective, "policy-iteration", initial={0: 0})


def awkward_trace():
    graph = nx.DiGraph(pairwise([*NAMES, "end"]))
    graph.add_nodes_from(NAMES, reward="-1/3")
    return mdplp.trace(graph, Discounted(0.5), steps=2, exact=True)


def test_exports_keep_names_as_text(tmp_path):
    trace = awkward_trace()
    assert list(trace.to_dataframe().columns[1:6]) == NAMES
    assert trace.to_dataframe().loc[2, "<b>"] == Fraction(-1, 2)
    trace.write(tmp_path / "trace.csv")
    header, *rows = csv.reader(io.StringIO((tmp_path / "trace.csv").read_text()))
    assert (header[1:5], float(rows[2][1])) == (["<b>", "a_1%", '"x"', "'=1+1"], -0.5)
    assert "<b>" not in trace._repr_html_()
    assert "&lt;b&gt;" in trace._repr_html_()


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs LaTeX")
def test_latex_compiles(tmp_path):
    awkward_trace().write(tmp_path / "table.tex")
    document = (
        r"\documentclass{article}\usepackage{amsmath}\begin{document}\input{table}\end{document}"
    )
    (tmp_path / "page.tex").write_text(document)
    command = ["pdflatex", "-halt-on-error", "page.tex"]
    assert (
        subprocess.run(
            command, cwd=tmp_path, capture_output=True, stdin=subprocess.DEVNULL
        ).returncode
        == 0
    )


def test_a_large_table_is_cut_short():
    trace = mdplp.trace(gallery.random_mdp(100), steps=200)
    lines = repr(trace).splitlines()
    assert (len(lines), lines[-1].split()[0]) == (62, "200")
    assert trace.to_dataframe().shape == (201, 103)
