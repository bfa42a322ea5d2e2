"""A student's mistakes. Each error is mdplp's own, and names the cause and then the remedy."""

import json
from pathlib import Path

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from textbook import GAMES

import mdplp
from mdplp import Discounted, MeanPayoff, Parity, Reach, gallery, learn, reductions, solve

TEN, FOREST = GAMES / "ten_vertices.toml", GAMES / "forest.toml"
ten, forest = mdplp.read(TEN), mdplp.read(FOREST)
solution = solve(forest)
P = np.array([[[0.5, 0.5], [0, 1]], [[1, 0], [1, 0]], [[1, 0], [0, 1]]])
R = np.array([[1, 2, 0], [3, 4, 0]])


@pytest.fixture(autouse=True)
def _in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def arrays(*given, layout="action,state,next"):
    return mdplp.from_arrays(*given, layout=layout)


def graph(player=None, move=None, coin=None, chance=None):
    graph = nx.DiGraph([("s", "lose")], start="s")
    graph.nodes["s"].update(player or {"player": "max"})
    graph.add_edge("s", "coin", **(move or {}))
    graph.nodes["coin"].update(coin or {})
    graph.add_edges_from([("coin", "win"), ("coin", "lose")], **(chance or {"probability": 0.5}))
    return mdplp.from_networkx(graph)


def toml(text):
    Path("game.toml").write_text(text, "utf-8")
    return mdplp.read("game.toml")


def reduced():
    return reductions.discounted_to_simple_stochastic(forest)


IN_PYTHON = {
    # In the place of a model
    "not Reach.*model comes first": lambda: solve(Reach("win"), ten),
    "not str.*mdplp.read": lambda: solve(str(FOREST)),
    r"not function.*forest\(\)": lambda: solve(gallery.forest),
    r"not type.*DiGraph\(\)": lambda: solve(nx.DiGraph, Reach("win")),
    r"not Solution.*\.game": lambda: mdplp.linear_program(solution),
    "not ndarray.*from_arrays": lambda: solve(P, R),
    "not dict.*explore": lambda: solve({"a": ["b"]}, Reach("b")),
    "not DataFrame.*from_transitions": lambda: solve(pd.DataFrame(), Reach("b")),
    "undirected.*DiGraph": lambda: solve(nx.path_graph(3), Reach(2)),
    # Objectives and options
    "not made directly: use": lambda: mdplp.Game(nx.DiGraph()),
    r"as a list: \['win', 'lose'\]": lambda: solve(ten, Reach(("win", "lose"))),
    "no rewards. Give it some": lambda: solve(ten, Discounted(0.9)),
    "no method.*the methods are": lambda: solve(forest, method=["lp"]),
    "after the model is its objective": lambda: mdplp.trace(forest, "value-iteration"),
    r"Reach is a class.*mdplp.Reach\(": lambda: solve(ten, Reach),
    r"0\.9.*mdplp.Discounted\(": lambda: solve(forest, 0.9),
    r"not 95; write 0\.95": lambda: Discounted(95),
    "'90%' is not a number; write": lambda: Discounted("90%"),
    "below 1.*TotalReward": lambda: Discounted(1),
    "horizon must be a whole number": lambda: Discounted(0.9, horizon=float("inf")),
    "reward is the name.*into the model": lambda: Discounted(0.9, reward=R),
    "not a dict.*TotalReward": lambda: Reach({"win": 1, "lose": 0}),
    "avoid cannot be None; leave it out": lambda: Reach("win", avoid=None),
    "needs minimize=True": lambda: mdplp.RewardToReach("win"),
    "'Win'; did you mean 'win'": lambda: solve(ten, Reach("Win")),
    "needs a 'priority'.*Give each node": lambda: solve(ten, Parity()),
    "simultaneous moves; use Discounted": lambda: solve(gallery.big_match(), MeanPayoff()),
    "two players choose; use": lambda: solve(ten, method="lp"),
    "did you mean 'value-iteration'": lambda: solve(forest, method="value_iteration"),
    "number of seconds, not '10s'": lambda: solve(forest, time_limit="10s"),
    # Graphs
    "'maximizer', but must be": lambda: graph(player={"player": "maximizer"}),
    "give it a 'player'.*'owner'": lambda: graph(player={"owner": "max"}),
    "'probability'.*'weight'": lambda: graph(chance={"weight": 0.5}),
    "'coin': the probabilities sum to 100.*Correct": lambda: graph(chance={"probability": 50}),
    "'rewrad'; did you mean 'reward'": lambda: graph(move={"rewrad": 3}, coin={"reward": 1}),
    "'Instant'; did you mean 'instant'": lambda: graph(coin={"Instant": True}),
    "a player chooses it. Lead it": lambda: graph(move={"probability": 0.5}),
    # Other builders
    "say in which order": lambda: mdplp.from_arrays(P, R),
    "P needs three axes": lambda: arrays(R, P),
    r"needs the shape \(2, 3\)": lambda: arrays(P, R.T),
    "does not fit layout": lambda: arrays(P, R, layout="state,action,next"),
    r"row 0 is.*must be \(state, action": lambda: mdplp.from_transitions([("s", "t", 1)]),
    "start state and then a function": lambda: mdplp.explore(lambda s: {}, 0),
    "labels maps names to predicates": lambda: mdplp.explore(0, lambda s: {}, labels=["goal"]),
    "chance must be from 0 to 1, not 40": lambda: gallery.gambler(chance=40),
    # Files
    "No such file.*did you mean 'forest.toml'": lambda: mdplp.read(GAMES / "forrest.toml"),
    "No such file.*that the file is in": lambda: mdplp.read("absent.toml"),
    "extension.*did you mean 'forest.toml'": lambda: mdplp.read(GAMES / "forest"),
    "extension.*CSV UTF-8": lambda: mdplp.read("sheet.xlsx"),
    "file's name, not its content": lambda: mdplp.read(FOREST.read_text()),
    "file's name.*not Game": lambda: mdplp.read(ten),
    "not str.*the model comes first": lambda: mdplp.write("out.toml", ten),
    "no folder.*make that folder": lambda: mdplp.write(ten, "absent/out.toml"),
    "line 2.*need quotes": lambda: toml("[max]\ns = [a, b]"),
    r"Write 50% as 0\.5": lambda: toml("[nature]\ns = {s = 50%, t = 50%}"),
    r"Write \.5 as 0\.5": lambda: toml("[nature]\ns = {s = .5, t = .5}"),
    "in place of a colon": lambda: toml("[nature]\ns = {s: 0.5, t: 0.5}"),
    "on one line": lambda: toml("[nature]\ns = {s = 0.5,\n t = 0.5"),
    "only once": lambda: toml('[max]\ns = ["s"]\ns = ["t"]'),
    "straight quotes": lambda: toml("[max]\ns = [\u201cs\u201d]"),
    "lower case": lambda: toml("[objective]\nmean_payoff = True"),
    r"discount.*below a line \[objective": lambda: toml('discount = 0.9\n[max]\ns = ["s"]'),
    "'a' is not declared; give it moves": lambda: toml('[max]\ns = ["a"]'),
    # Results and strategies
    "no vertex 0; the vertices are": lambda: solution.values[0],
    "no start vertex; use": lambda: solve(arrays(P, R), Discounted(0.9)).value,
    "step comes first": lambda: solve(forest, Discounted(0.9, 3)).strategy["young"],
    "only method='dual-lp'": lambda: solution.flows,
    "not Game; game.to_networkx": lambda: solution.annotate(forest),
    r"pass this result's \.strategy": lambda: mdplp.evaluate(forest, None, solution),
    "make a function into one": lambda: mdplp.evaluate(forest, None, lambda vertex: "wait"),
    "needs 3 entries.*not 2": lambda: forest.fix(["wait", "wait"]),
    r"each step.*strategy\[0\]": lambda: forest.fix(solve(forest, Discounted(0.9, 2)).strategy),
    "'wiat'; did you mean 'wait'": lambda: forest.fix({"young": "wiat"}),
    "'young'.*sum to 1.*50, 50": lambda: forest.fix({"young": {"wait": 50, "cut": 50}}),
    "no move for 'grown'.*give all": lambda: mdplp.evaluate(forest, None, {"young": "wait"}),
    "not Solution: call verify": lambda: mdplp.verify(forest, None, solution),
    "other vertices; give the model": lambda: mdplp.verify(ten, None, solution.certificate),
    "not an mdplp certificate.*written by": lambda: mdplp.verify(forest, None, FOREST),
    # Views
    "no move for 'young'; pass one": lambda: mdplp.simulate(forest),
    "seed must be a whole number": lambda: mdplp.simulate(forest, solution.strategy, seed="a"),
    "from 0 to 1.*not 90": lambda: mdplp.simulate(forest, solution.strategy).total(90),
    "from values.*'young'.*'wait'": lambda: mdplp.trace(forest, initial={"young": "wait"}),
    "order is a list": lambda: mdplp.trace(forest, order="young"),
    "step's number.*'young'": lambda: mdplp.trace(forest)["young"],
    "methods is empty; leave it out": lambda: mdplp.compare(forest, methods=[]),
    "no run of 'LP'; there are 'lp'": lambda: mdplp.compare(forest, methods="lp")["LP"],
    "a function that builds": lambda: mdplp.compare_sizes(forest, [1, 2]),
    "both players.*game.fix": lambda: mdplp.linear_program(ten),
    "start is one vertex": lambda: mdplp.solve_constrained(forest, start=["young"]),
    r"not str.*\.save\(path\)": lambda: mdplp.draw(forest, "out.png"),
    r"another model.*draw\(solution\)": lambda: mdplp.draw(ten, solution),
    # Learning and reductions
    "not Discounted; the model comes first": lambda: learn.q_learning(Discounted(0.9), forest),
    "learning_rate must be.*got 10": lambda: learn.q_learning(forest, learning_rate=10),
    "learns alone. game.fix": lambda: learn.policy_gradient(ten),
    "not GameEnv; mdplp.from_gymnasium": lambda: solve(learn.to_gymnasium(forest)),
    "only without chance. Solve": lambda: reductions.mean_payoff_to_discounted(forest),
    r"not Reduction.*\.game": lambda: solve(reduced()),
    "back takes a solution of the reduction's own": lambda: reduced().back(solution),
}


@pytest.mark.parametrize("message", IN_PYTHON)
def test_in_python(message):
    with pytest.raises(mdplp.MdplpError, match=message):
        IN_PYTHON[message]()


def test_a_step_past_the_end():
    with pytest.raises(IndexError, match=r"no step 5: there are 3.*\[-1\]"):
        mdplp.trace(forest, steps=2)[5]
    with pytest.raises(IndexError, match="no step 3: the 3 steps count from 0"):
        solve(forest, Discounted(0.9, 3)).strategy[3]


def test_a_strategy_as_an_array_holds_moves_and_not_vertices():
    policy = solve(arrays(P, R), Discounted(0.1)).policy
    assert R[[0, 1], np.asarray(policy)].tolist() == [2, 4]
    strategy = solve(ten).strategy
    assert np.asarray(strategy).tolist() == [strategy.get(vertex) for vertex in ten.vertices]
    assert list(strategy.items()) == [(vertex, strategy[vertex]) for vertex in strategy]
    assert np.asarray(mdplp.evaluate(forest, None, ["cut"] * 3).strategy).tolist() == ["cut"] * 3


def test_names_that_only_resemble_reward_are_reward_structures():
    game = graph(move={"reward": 1, "reward2": 2, "rewards": 3, "Reward": 4})
    assert solve(game, Discounted(0, reward="Reward")).value == 4


def words(line):
    return [{"TEN": TEN, "FOREST": FOREST}.get(word, word) for word in line.split()]


ON_THE_COMMAND_LINE = {
    "solve x.csv": "check the name",
    "solve TEN win": "'win' belongs to no option",
    "solve TEN --reach win lose": "--reach a --reach b",
    "solve TEN --reach win,lose": "repeat the option",
    "solve TEN --reach wn": "did you mean 'win'",
    "solve TEN --minimise": "--minimize",
    "solve TEN --method lp": "use 'auto'",
    "solve FOREST --gamma 0.9": "--help",
    "solve FOREST --discount 90": "write 0.9",
    "solve FOREST --discount 1": "--total-reward",
    "solve FOREST --discount 0.9 --mean-payoff": "give one of",
    "solve FOREST --horizon ten": "--horizon",
    "solve FOREST --avoid old": "goes with --reach",
    "solve FOREST --reward-to-reach old": "--minimize or --maximize",
    "solve FOREST --certificate absent/proof.json": "make that folder",
    "solve percent.toml": "pass --normalize",
    "solve gallery:pigg": "did you mean 'pig'",
    "solve gallery:pig --constants goal=3": "gallery:pig:goal=20",
    "lp TEN": "--fix VERTEX=MOVE",
    "lp TEN --fix b": "VERTEX=MOVE",
    "lp TEN --fix b=x": "its moves are 'a', 'n2'",
    "trace FOREST --initial yung=1": "did you mean 'young'",
    "trace FOREST --initial young=wait": "starts from values",
    "trace FOREST --order young,old,grown": "repeat the option",
    "draw FOREST out.png": "--output FILE",
    "draw FOREST -o out.jpg": "'png'",
    "verify proof.json FOREST": "the model first",
    "convert FOREST out": "'.csv'",
    "constrained FOREST --at-most 5": "NAME=NUMBER",
}


@pytest.mark.parametrize("line", ON_THE_COMMAND_LINE)
def test_on_the_command_line(run, line):
    Path("percent.toml").write_text('terminal = ["t"]\n[nature]\ns = { s = 50, t = 50 }')
    solution.certificate.save("proof.json")
    code, output, errors = run(*words(line))
    assert (code, output) == (2, "")
    assert ON_THE_COMMAND_LINE[line] in errors


@pytest.mark.parametrize("cell", ["1,1", "(1, 1)", "(1,1)"])
def test_every_command_reads_a_vertex_alike(run, cell):
    grid = "gallery:gridworld_5x5"
    assert json.loads(run("solve", grid, "--reach", cell, "--json")[1])["values"]["(1, 1)"] == 1
    assert " 77 " in run("trace", grid, "--initial", f"{cell}=77", "--steps", 0)[1]
    move = gallery.gridworld_5x5().moves((1, 1))[0]
    assert "x((1, 1))  = " in run("lp", grid, "--fix", f"{cell}={move}", "--all")[1]
    assert run("draw", grid, "--around", cell, "--radius", 1)[0] == 0
