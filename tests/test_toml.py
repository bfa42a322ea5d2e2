"""The file that people type."""

import pytest
from pytest import approx

import mdplp

EXAMPLE = """
start = "s"
terminal = ["win", "lose"]

[objective]
reach = ["win"]

[max]
s = ["a", "coin"]

[min]
a = ["s", "win"]

[nature]
coin = { win = "1/3", lose = "1/3", s = "1/3" }

[reward]
s = 2
"""


@pytest.fixture
def read(tmp_path):
    def read(text, name="game.toml", encoding="utf-8", **options):
        (tmp_path / name).write_bytes(text.encode(encoding))
        return mdplp.read(tmp_path / name, **options)

    return read


def test_the_example(read):
    game = read(EXAMPLE)
    assert (game.vertices, game.start) == (("s", "a", "coin", "win", "lose"), "s")
    assert mdplp.solve(game).value == approx(1 / 2)
    assert mdplp.solve(game, mdplp.Discounted(0.5)).value == approx(24 / 11)


def test_as_windows_saves_it_and_in_any_letter_case(read):
    text = EXAMPLE.replace("[max]", "[Max]").replace("start", "START").replace("\n", "\r\n")
    assert mdplp.solve(read(text, "GAME.TOML", "utf-8-sig")).value == approx(1 / 2)


def test_old_line_ends(read):
    assert mdplp.solve(read(EXAMPLE.replace("\n", "\r"))).value == approx(1 / 2)


def test_integers_are_names(read):
    game = read("start = 1\nterminal = [3]\n[max]\n1 = [1, 2]\n[nature]\n2 = 3")
    solution = mdplp.solve(game, mdplp.Reach("3"))
    assert (solution.value, solution.strategy["1"]) == (1, "2")


def test_a_vertex_may_be_called_start(read):
    game = read('terminal = ["end"]\n[nature]\nstart = { end = 1 }')
    assert (game.vertices, game.start) == (("start", "end"), None)


def test_rewards_at_every_level_with_labels_and_priorities(read):
    game = read(
        """
        start = "s"
        terminal = ["end"]
        objective = { discount = "1/2", reward = "cost", minimize = true }
        [max]
        s = { walk = "t", jump = { end = 0.5, s = 0.5 } }
        t = ["coin"]
        [nature]
        coin = { end = 1 }
        [rewards.cost]
        s = { walk = 1, jump = { s = 30 } }
        t = { coin = 2 }
        coin = { end = 4 }
        end = 8
        [labels]
        done = ["end"]
        [priority]
        s = 3
        """
    )
    assert mdplp.solve(game).q_values("s") == approx({"walk": 4, "jump": 18})
    assert game.labels["done"] == {"end"}
    assert game.to_networkx().nodes["s"]["priority"] == 3


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('["s", "win"]', '["s", "wim"]', r"\[min\] a: 'wim' is not declared; did you mean 'win'"),
        ('["s", "win"]', '["s", "s"]', "lists a successor twice"),
        ("[min]", "[mini]", "unknown key 'mini'; did you mean 'min'"),
        ("reach =", "raech =", "did you mean 'reach'"),
        ('reach = ["win"]', 'reach = ["won"]', "'won' is not declared"),
        ('reach = ["win"]', 'reach = ["win"]\ndiscount = 0.5', "or discount"),
        ('reach = ["win"]', 'reach = ["win"]\nminimize = "no"', "True or False"),
        ('start = "s"', 'start = "t"', "the start is not valid"),
        ('"win", "lose"]', '"win", "lose", "a"]', "'a' is declared twice"),
        ('win = "1/3"', "win = 1/3", "not valid TOML.*line 15.*quotes"),
        ('win = "1/3"', 'win = "1/4"', "vertex 'coin': the probabilities sum to 11/12"),
        ('win = "1/3"', "win = true", "true is not a number"),
        ('{ win = "1/3", lose = "1/3", s = "1/3" }', '["win", "lose"]', "or probabilities"),
        ("s = 2", "z = 2", r"\[reward\]: 'z' is not declared"),
        ("s = 2", "s = { con = 2 }", "did you mean 'coin'"),
        ("[reward]", "[rewards]", r"write \[reward\]"),
        ("[min]", '[min]\nterminal = ["x"]', "'x' is not declared"),
    ],
)
def test_mistakes_are_named(read, old, new, message):
    with pytest.raises(mdplp.ModelError, match=r"(?s)game\.toml: .*" + message):
        read(EXAMPLE.replace(old, new))


def test_a_key_below_a_section_belongs_to_it(read):
    with pytest.raises(mdplp.ModelError, match="above the first"):
        read('[max]\ns = ["t"]\nterminal = ["t"]')


def test_files_that_cannot_be_read(read, tmp_path):
    for arguments, message in [
        ({"text": ""}, "no vertices"),
        ({"text": "a = " + "[" * 5000}, "not valid TOML"),
        ({"text": EXAMPLE, "encoding": "utf-16"}, "not UTF-8"),
        ({"text": EXAMPLE, "name": "game.txt"}, "the extension must be"),
        ({"text": EXAMPLE, "maximizers": [0]}, "names its players"),
    ]:
        with pytest.raises(mdplp.ModelError, match=message):
            read(**arguments)
    with pytest.raises(mdplp.ModelError, match=r"absent\.toml: No such file"):
        mdplp.read(tmp_path / "absent.toml")


@pytest.mark.parametrize(
    ("stated", "objective"),
    [
        ('Total_Reward = true\nuntil = "win"', mdplp.TotalReward(["win"])),
        ('reward_to_reach = ["win"]\nminimize = true', mdplp.RewardToReach(["win"], minimize=True)),
        ("mean_payoff = true\ntotal_reward = false", mdplp.MeanPayoff()),
        ("discount = 0\nhorizon = 3", mdplp.Discounted(0, horizon=3)),
        ('reward_to_reach = ["win"]', "needs minimize"),
        ("mean_payoff = true\nhorizon = 3", "horizon does not go with mean_payoff"),
        ("total_reward = 1", "must be true"),
    ],
)
def test_objectives(read, stated, objective):
    text = EXAMPLE.replace('reach = ["win"]', stated)
    if isinstance(objective, str):
        with pytest.raises(mdplp.ModelError, match=objective):
            read(text)
    else:
        assert read(text).objective == objective
