"""Files exchanged with Storm and umbi, and models that Storm builds from their languages."""

import json
import random
from fractions import Fraction

import numpy as np
import pytest
from formats import awkward_game, exact_form
from pytest import approx
from test_damaged_files import TRIALS, mutated
from textbook import GAMES

import mdplp
from mdplp import ModelError, Reach

GAME = """smg
const int N; const double p;
player robot walker, [go] endplayer
player weather [back], [quit] endplayer
module walker
  s : [0..N] init 0;
  won : bool init false;
  [go] s=0 -> p:(s'=1) + (1-p):(s'=2)&(won'=true);
  [] s=0 -> true;
  [back] s=1 -> (s'=0);
  [quit] s=1 -> (s'=N);
endmodule
label "goal" = won;
rewards [go] true : 2; s=1 : 0.1; endrewards
"""
CHAIN = "dtmc module m s : [0..2]; [] s=0 -> 0.25:(s'=1) + 0.75:(s'=2); endmodule"


@pytest.fixture
def stormpy():
    stormpy = pytest.importorskip("stormpy")
    stormpy.developer.set_log_level(stormpy.developer.LogLevel.OFF)
    return stormpy


@pytest.fixture
def umbi():
    return pytest.importorskip("umbi")


@pytest.fixture
def read(tmp_path, stormpy):
    def read(text, name="model.prism", **options):
        (tmp_path / name).write_text(text)
        return mdplp.read(tmp_path / name, **options)

    return read


def in_doubles(stormpy):
    options = stormpy.io.UmbImportOptions()
    options.value_type = stormpy.io.UmbImportValueType.DOUBLE
    return options


def test_storm_reads_ours_and_agrees(stormpy, tmp_path):
    checked = 0
    for seed in range(40):
        game = awkward_game(seed, lambda free, _: Reach([free]))
        mdplp.write(game, tmp_path / "game.umb")
        model = stormpy.build_model_from_umb(tmp_path / "game.umb", options=in_doubles(stormpy))
        assert model.nr_states - len(game.vertices) in (0, 1)
        if "two-player" not in repr(game) and game.probability.min() > 1e-9:
            aim = "min" if 2 in game.tables.arena.owner else "max"
            result = stormpy.model_checking(
                model, stormpy.parse_property(f'P{aim}=? [F "mdplp_reach"]')
            )
            theirs = list(result.get_value_vector())[: len(game.vertices)]
            assert theirs == approx(np.asarray(mdplp.solve(game).values), abs=1e-5)
            checked += 1
    assert checked > 5


def test_storm_collects_our_rewards(stormpy, tmp_path):
    rows = [("s", "go", "s", "1/3", 3), ("s", "go", "t", "1/3", 6), ("s", "go", "s", "1/3", 0)]
    mdplp.write(mdplp.from_transitions(rows, start="s"), tmp_path / "game.umb.gz")
    model = stormpy.build_model_from_umb(tmp_path / "game.umb.gz")
    result = stormpy.model_checking(model, stormpy.parse_property('Rmax=? [F "mdplp_terminal"]'))
    assert Fraction(str(result.get_value_vector()[0])) == 9


def test_we_read_storms(stormpy, tmp_path):
    (tmp_path / "game.prism").write_text(GAME)
    program, _ = stormpy.instantiate_constants(
        stormpy.parse_prism_program(tmp_path / "game.prism"), "N=3,p=1/3"
    )
    model = stormpy.build_model(program, options=stormpy.BuilderOptions(build_full=True))
    stormpy.io.export_to_umb(model, tmp_path / "game.umb")
    game = mdplp.read(tmp_path / "game.umb", maximizers=["robot"])
    solution = mdplp.solve(game, Reach(game.valuations["won"]))
    assert (solution.value, solution.strategy[0], solution.strategy[1]) == (
        approx(2 / 3),
        "go",
        "quit",
    )
    assert game.valuations["s"].tolist() == [0, 1, 2, 3]


def umbi_branches(ats, choice):
    """Python 3.11 gets a release of umbi whose choices are objects; later ones number them."""
    if not isinstance(choice, int):
        return [(branch.target, branch.prob) for branch in choice.branches]
    branches = ats.get_choice_branches(choice)
    return [(ats.branch_to_target[at], ats.branch_to_probability[at]) for at in branches]


def test_umbi_reads_ours(umbi, tmp_path):
    for seed in range(12):
        game = awkward_game(seed)
        mdplp.write(game, tmp_path / "ours.umb")
        ats = umbi.ats.read(tmp_path / "ours.umb", strict=True)
        ats.validate()
        for state, form in enumerate(exact_form(game).values()):
            moves = form[1].values() if isinstance(form, tuple) else ()
            for (chances, _), choice in zip(moves, ats.get_state_choices(state), strict=False):
                theirs = {game.vertices[to]: p for to, p in umbi_branches(ats, choice)}
                assert theirs == approx(chances)


@pytest.mark.parametrize("name", ["ten_vertices", "taxicab", "craps"])
def test_we_read_what_umbi_writes(umbi, tmp_path, name):
    game = mdplp.read(GAMES / f"{name}.toml")
    mdplp.write(game, tmp_path / "ours.umb")
    umbi.ats.write(umbi.ats.read(tmp_path / "ours.umb"), tmp_path / "theirs.umb")
    again = mdplp.read(tmp_path / "theirs.umb")
    assert again.vertices == range(len(game.vertices))
    objective = Reach(again.labels["mdplp_reach"]) if name != "taxicab" else game.objective
    assert mdplp.solve(again, objective).value == approx(mdplp.solve(game).value)


def test_valuations_go_to_storm_and_umbi_and_back(read, stormpy, umbi, tmp_path):
    game = read(GAME, constants="N=3,p=1/3", maximizers=[0])
    mdplp.write(game, tmp_path / "ours.umb")
    stormpy.io.export_to_umb(
        stormpy.build_model_from_umb(tmp_path / "ours.umb", options=in_doubles(stormpy)),
        tmp_path / "storm.umb",
    )
    umbi.ats.write(umbi.ats.read(tmp_path / "ours.umb"), tmp_path / "umbi.umb")
    for name in "storm.umb", "umbi.umb":
        columns = mdplp.read(tmp_path / name, maximizers=[0]).valuations
        assert tuple(zip(columns["won"], columns["s"], strict=True)) == game.vertices


def test_a_prism_game_with_constants(read):
    game = read(GAME, constants={"N": 3, "p": 0.99999}, maximizers=["robot"])
    assert list(game.valuations) == ["won", "s"]
    assert exact_form(game)[game.start][1]["go"] == (
        {(False, 1): Fraction(99999, 100000), (True, 2): Fraction(1, 100000)},
        {"reward": 2},
    )
    assert mdplp.solve(game, Reach(game.labels["goal"])).value == approx(1e-5, 1e-12)


def jani():
    def step(value, probability):
        assignments = [{"ref": "s", "value": value}]
        return {"location": "l", "probability": {"exp": probability}, "assignments": assignments}

    root = {"op": "pow", "left": "q", "right": 0.5}
    edge = {
        "location": "l",
        "guard": {"exp": {"op": "=", "left": "s", "right": 0}},
        "destinations": [step(1, root), step(2, {"op": "-", "left": 1, "right": root})],
    }
    bounded = {"kind": "bounded", "base": "int", "lower-bound": 0, "upper-bound": 2}
    model = {
        "jani-version": 1,
        "name": "coin",
        "type": "mdp",
        "constants": [{"name": "q", "type": "real"}],
        "variables": [{"name": "s", "type": bounded, "initial-value": 0}],
        "automata": [
            {"name": "a", "locations": [{"name": "l"}], "initial-locations": ["l"], "edges": [edge]}
        ],
        "system": {"elements": [{"automaton": "a"}]},
    }
    return json.dumps(model)


def test_jani_and_numbers_that_are_no_fractions(read):
    game = read(jani(), "model.jani", constants="q=0.5")
    assert mdplp.solve(game, Reach(game.valuations["s"] == 1)).value == approx(0.5**0.5)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (GAME, "leaves N, p open"),
        (CHAIN[:40], r"model\.prism: .*1:\d+"),
        (CHAIN.replace("dtmc", "ctmc"), "continuous-time"),
        (CHAIN.replace("dtmc", "pomdp observables s endobservables"), "partially observable"),
        (CHAIN.replace("0.25", "[0.2,0.3]"), "interval"),
        (CHAIN.replace("0.25", "0.5"), "sum"),
        (CHAIN.replace("s'=2", "s'=s+3"), "bound"),
    ],
)
def test_programs_that_are_refused(read, text, message):
    with pytest.raises(ModelError, match=message):
        read(text)


@pytest.mark.parametrize(
    ("text", "name", "constants"),
    [(GAME, "model.prism", "N=3,p=0.5"), (jani(), "model.jani", "q=0.25")],
    ids=["prism", "jani"],
)
def test_mutated_programs(stormpy, tmp_path, text, name, constants):
    rng, refused = random.Random(0), 0
    for _ in range(TRIALS // 25):
        (tmp_path / name).write_bytes(mutated(text.encode(), rng, keeps_length=False))
        try:
            game = mdplp.read(tmp_path / name, constants=constants, maximizers=[0])
        except ModelError:
            refused += 1
        else:
            assert mdplp.solve(game, Reach([game.start])).value == 1
    assert refused


def test_an_infinite_model_ends_at_the_limit(read, monkeypatch):
    monkeypatch.setattr("mdplp.io.languages.STATE_LIMIT", 1000)
    with pytest.raises(ModelError, match="more than 1,000 states"):
        read("dtmc module m s : int init 0; [] true -> (s'=s+1); endmodule")


def test_a_missing_extra_names_its_command(tmp_path, monkeypatch):
    monkeypatch.setattr("mdplp.io.extras.find_spec", lambda _: None)
    with pytest.raises(ModelError, match=r'pip install "\.\[stormpy\]"'):
        mdplp.read(tmp_path / "model.jani")
    with pytest.raises(ModelError, match=r'pip install "\.\[gymnasium\]"'):
        mdplp.from_gymnasium("FrozenLake-v1")
