"""The `mdplp` command."""

import json

import pytest
from pytest import approx
from textbook import GAMES

TEN, TOYMAKER = GAMES / "ten_vertices.toml", GAMES / "toymaker.toml"


def test_the_table(run):
    code, output, errors = run("solve", TEN)
    assert (code, errors) == (0, "")
    assert output.splitlines()[2].split()[:2] == ["s", "0.457142857143"]


def test_json(run):
    result = json.loads(run("solve", TEN, "--json", "--method", "hoffman-karp", "--inner", "lp")[1])
    assert result["lower"]["s"] < result["value"] == result["values"]["s"] < result["upper"]["s"]
    assert result["value"] == approx(16 / 35)
    assert result["strategy"]["a"] == "n1"


@pytest.mark.parametrize(
    ("arguments", "value"),
    [
        ([TEN, "--reach", "win", "--reach", "lose"], 1),
        ([TEN, "--avoid", "c"], 1 / 3),
        ([TEN, "--minimize"], 10 / 17),
        ([GAMES / "two_states.toml", "--discount", "9/10"], 1),
        ([TOYMAKER, "--reach", "unsuccessful", "--minimize"], 1),
        ([TOYMAKER, "--mean-payoff"], 2),
        ([TOYMAKER, "--total-reward", "--horizon", "2"], 8.2),
        ([TOYMAKER, "--total-reward", "--until", "unsuccessful"], 20),
        ([TOYMAKER, "--reward-to-reach", "unsuccessful", "--minimize"], 12),
    ],
)
def test_options_override_the_files_objective(run, arguments, value):
    assert json.loads(run("solve", *arguments, "--json")[1])["value"] == approx(value)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["absent.toml"], "No such file"),
        ([TEN, "--reach", "wine"], "did you mean 'win'"),
        ([TEN, "--reach", "win", "--discount", "0.5"], "give one of"),
        ([TEN, "--method", "lp"], "hoffman-karp"),
        ([TEN, "--tolerance", "small"], "tolerance"),
        ([TOYMAKER, "--discount", "1"], "below 1"),
        ([TOYMAKER, "--avoid", "successful"], "--avoid goes with --reach"),
        ([TOYMAKER, "--mean-payoff", "--horizon", "3"], "--horizon goes with --reach, --discount"),
        ([TOYMAKER, "--reward-to-reach", "unsuccessful"], "needs --minimize or --maximize"),
        ([TOYMAKER, "--horizon", "-1"], "whole number of moves"),
        ([TOYMAKER, "--horizon", "9" * 30], "the horizon may be up to"),
        ([TOYMAKER, "--certificate", TOYMAKER], "overwrite the model"),
    ],
)
def test_bad_input_exits_with_2(run, arguments, message):
    code, output, errors = run("solve", *arguments)
    assert (code, output) == (2, "")
    assert message in errors


def test_an_unfinished_solve_exits_with_1(run):
    code, output, errors = run("solve", TEN, "--time-limit", "0")
    assert (code, output) == (1, "")
    assert "time limit" in errors


def test_names_stay_text_and_a_long_table_is_cut(run, tmp_path):
    chain = "\n".join(f"{number} = {number + 1}" for number in range(100))
    path = tmp_path / "long.toml"
    path.write_text(f'start = 99\nterminal = [100]\n[nature]\n"[b]\\u001b[2J" = 0\n{chain}')
    output = run("solve", path, "--reach", "100")[1]
    assert "[b]\\x1b[2J" in output
    assert "62 more vertices" in output
    assert output.endswith("value at the start, 99: 1\n")


def test_fractions_infinities_and_steps_in_json(run, tmp_path):
    assert "16/35" in run("solve", TEN, "--exact")[1]
    assert json.loads(run("solve", TEN, "--exact", "--json")[1])["lower"]["c"] == "13/35"
    path = tmp_path / "loop.toml"
    path.write_text('start = "s"\n[max]\ns = ["s"]\n[reward]\ns = 1')
    assert json.loads(run("solve", path, "--total-reward", "--json")[1])["value"] == "inf"
    result = json.loads(run("solve", path, "--total-reward", "--horizon", "2", "--json")[1])
    assert result["strategy"] == [{"s": "s"}] * 2


def test_certificates(run, tmp_path):
    path = tmp_path / "proof.json"
    assert run("solve", TEN, "--exact", "--certificate", path)[0] == 0
    code, output, _ = run("verify", TEN, path)
    assert (code, "[16/35, 16/35]" in output) == (0, True)
    code, _, errors = run("verify", TEN, path, "--reach", "lose")
    assert (code, "lower bound fails at vertex" in errors) == (1, True)
    assert run("verify", TEN, tmp_path / "absent.json")[0] == 2


def test_trace(run, tmp_path):
    options = "--method", "policy-iteration", "--exact", "--initial", "successful=advertise"
    code, output, _ = run("trace", TOYMAKER, *options, "--output", tmp_path / "rounds.tex")
    assert (code, output.splitlines()[2].split()[:3]) == (0, ["0", "advertise", "wait"])
    assert r"\tfrac{2020}{91}" in (tmp_path / "rounds.tex").read_text()
    output = run("trace", TOYMAKER, "--steps", "1", "--initial", "unsuccessful=10")[1]
    assert output.splitlines()[-1].split()[:3] == ["1", "10.5", "2.4"]


def test_compare(run, tmp_path):
    pytest.importorskip("matplotlib")
    code, output, _ = run("compare", TOYMAKER, "--plot", tmp_path / "errors.svg")
    assert (code, output.count("solved")) == (0, 7)
    assert "<svg" in (tmp_path / "errors.svg").read_text()


def test_convert(run, tmp_path):
    for name in ["ten.umb", "ten.tra.gz", "ten.csv"]:
        code, _, errors = run("convert", TEN, tmp_path / name)
        assert (code, "objective" in errors) == (0, name == "ten.csv")
        result = json.loads(run("solve", tmp_path / name, "--reach", "win", "--exact", "--json")[1])
        assert result["value"] == "16/35"
    assert run("convert", TEN, TEN)[0] == run("convert", TEN, tmp_path / "ten.doc")[0] == 2


def test_constants(run, tmp_path):
    pytest.importorskip("stormpy")
    path = tmp_path / "coin.prism"
    module = "module m x : [0..2]; [] x=0 -> p : (x'=1) + 1-p : (x'=2); endmodule"
    path.write_text(f'dtmc const double p; {module} label "heads" = x=1;')
    output = run("solve", path, "--constants", "p=0.3", "--reach", "heads", "--json")[1]
    assert json.loads(output)["value"] == approx(0.3)
