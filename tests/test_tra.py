"""PRISM's explicit files, typed here and as PRISM-games exported them."""

from fractions import Fraction

import numpy as np
import pytest
from formats import exact_form
from pytest import approx
from test_corpus import CORPUS

import mdplp
from mdplp import ModelError, Reach

FILES = {
    ".tra": "# Transitions (SMG)\n3:2 4 6\n0:0 0 1 1/3 go\n0:0 0 2 2/3 go\n0:0 1 0 1\n"
    "1:1 0 0 0.5 back\n1:1 0 2 5e-1 back\n2:1 0 2 1\n",
    ".lab": '# Labels\n0="init" 1="deadlock" 2="goal"\n1: 0\n2: 1 2\n',
    ".srew": '# Reward structure "cost"\n# State rewards\n3 1\n1 2\n',
    ".trew": '# Reward structure "cost"\n# Transition rewards\n3 4 2\n0 0 1 5\n0 0 2 5\n',
    ".sta": "# States\n(x,up)\n0:(0,false)\n1:(-1,true)\n2:(4,true)\n",
}
A, B, C = (0, False), (-1, True), (4, True)
needs_corpus = pytest.mark.skipif(not CORPUS.exists(), reason="the corpus is not here")


@pytest.fixture
def read(tmp_path):
    def read(files, maximizers=(0,)):
        for ending, text in files.items():
            (tmp_path / f"model{ending}").write_bytes(text.encode())
        return mdplp.read(tmp_path / "model.tra", maximizers=maximizers)

    return read


@pytest.mark.parametrize(
    "typed",
    [
        lambda text: text,
        lambda text: "\ufeff" + text.replace("\n", "\r\n"),
        lambda text: "\n" + text.replace("\n", "  \n\n").replace("1 ", "1\t ") + "# end\n",
        str.rstrip,
    ],
)
def test_a_game_with_all_its_files(read, typed):
    game = read({ending: typed(text) for ending, text in FILES.items()})
    half, third = Fraction(1, 2), Fraction(1, 3)
    assert exact_form(game) == {
        A: (1, {"go": ({B: third, C: 2 * third}, {"cost": 5}), 1: ({A: 1}, {"cost": 0})}),
        B: (2, {"back": ({A: half, C: half}, {"cost": 2})}),
        C: (2, {0: ({C: 1}, {"cost": 0})}),
    }
    assert (game.start, game.labels["goal"]) == (B, {C})
    assert game.valuations["x"].tolist() == [0, -1, 4]


def test_an_old_chain_with_numbered_rewards_and_rows_in_any_order(read):
    files = {".tra": "2 3\n1 1 1\n0 1 0.5\n0 0 0.5", "1.srew": "2 1\n0 3", "2.trew": "2 1\n0 1 6"}
    game = read(files | {"3.srew": "9 0", "3.tra": "9 0"}, None)
    assert game.start is None
    for name in "reward1", "reward2":
        assert mdplp.solve(game, mdplp.Discounted(0.5, reward=name)).values[0] == approx(4)


@pytest.mark.parametrize("extension", [".tra", ".umb"])
def test_variables_are_written(read, tmp_path, extension):
    game = read(FILES)
    mdplp.write(game, tmp_path / f"copy{extension}")
    again = mdplp.read(tmp_path / f"copy{extension}")
    assert (exact_form(again), again.start) == (exact_form(game), B)
    assert again.valuations["up"].tolist() == [False, True, True]


@pytest.mark.parametrize(
    ("ending", "old", "new", "message"),
    [
        (".tra", "SMG", "CTMC", "continuous-time"),
        (".tra", "SMG", "POMDP", "partially observable"),
        (".tra", "SMG", "CSG", "concurrent"),
        (".tra", "1/3", "[0.2,0.4]", "interval"),
        (".tra", "3:2 4 6", "2000000000:2 4 6", "cannot hold"),
        (".tra", "3:2 4 6", "3:2 4 7", "claims 7 rows, but the file has 6"),
        (".tra", "3:2 4 6", "3:2 5 6", "claims 5 choices"),
        (".tra", "0:0 1 0 1", "0:0 1 3 1", "line 5: the model has no state 3"),
        (".tra", "0:0 1 0 1", "0:0 2 0 1", "line 5: .* without a gap"),
        (".tra", "0:0 1 0 1", "0:0 1 0", "line 5: expected state player choice"),
        (".tra", "0:0 0 1 1/3 go", "0:0 0 1 1/3 go on and on", "line 3: expected"),
        (".tra", "0:0 1 0 1", "0:1 1 0 1", "two players"),
        (".tra", "5e-1", "half", "line 7: 'half' is not a number"),
        (".lab", "2: 1 2", "2: 1 3", r"model\.lab: line 4: the label 3 is not declared"),
        (".lab", "2: 1 2", "2 1 2", r"model\.lab: line 4: expected"),
        (".srew", "3 1", "4 1", "another model"),
        (".trew", "0 0 2 5", "0 0 0 5", r"model\.trew: line 5: .* not in the model"),
        (".trew", "0 0 2 5", "0 0 1 5", "given twice"),
        (".sta", "(4,true)", "(4)", r"model\.sta: line 5: expected"),
    ],
)
def test_mistakes_are_named(read, ending, old, new, message):
    with pytest.raises(ModelError, match=message):
        read(FILES | {ending: FILES[ending].replace(old, new)})


def test_numbered_players_need_maximizers(read):
    with pytest.raises(ModelError, match=r"players 0 \(0\), 1 \(1\).*maximizers"):
        read(FILES, None)


@needs_corpus
@pytest.mark.parametrize(
    ("text", "binary", "target", "reward"),
    [
        ("consensus-2-2.tra", "mdp/consensus-2-2.umb", "finished", "steps"),
        ("dice_8.tra", "games/dice_8.umb", "p1win", None),
        ("dice_100.tra.xz", "games/dice_100.umb", "p1win", None),
        ("mdsm2304.tra", "games/mdsm2304.umb", "target", "value1"),
        ("task_graph6_0.tra", "games/task_graph6_0.umb", "tasks_complete", "time"),
    ],
)
def test_the_corpus_as_text_and_in_binary(text, binary, target, reward):
    answers = []
    for path in CORPUS / "text" / text, CORPUS / binary:
        game = mdplp.read(path, maximizers=[0])
        objectives = [Reach(game.labels[target])]
        if reward:
            objectives.append(mdplp.Discounted(0.95, reward=reward))
            objectives.append(
                mdplp.RewardToReach(game.labels[target], reward=reward, minimize=False)
            )
        solutions = [mdplp.solve(game, objective) for objective in objectives]
        # The two programs number the states differently.
        answers.append([np.append(np.sort(s.values), s.value) for s in solutions])
    np.testing.assert_allclose(*answers, rtol=2e-6)
