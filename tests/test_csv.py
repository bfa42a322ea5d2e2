"""Transition tables as spreadsheets save them, small and large."""

import csv
from itertools import pairwise

import pytest
from formats import NAMES, exact_form

import mdplp
from mdplp import ModelError
from mdplp.io.csv_sheet import SAMPLE_ROWS

HEADER = "state,action,next_state,probability,reward\n"
CLEAN = HEADER + "s,go,café,0.25,1234.5\ns,go,s,0.75,0\ns,stay,s,1,-2\n"
ROWS = [("s", "go", "café", 0.25, 1234.5), ("s", "go", "s", 0.75, 0), ("s", "stay", "s", 1, -2)]


@pytest.fixture
def read(tmp_path):
    def read(text, encoding="utf-8"):
        (tmp_path / "table.csv").write_bytes(text.encode(encoding))
        return mdplp.read(tmp_path / "table.csv")

    return read


def german(text):
    return text.replace(",", ";").replace(".", ",")


SAVED = {
    "clean": lambda text: text,
    "semicolons and decimal commas": german,
    "semicolons and decimal points": lambda text: text.replace(",", ";"),
    "tabs": lambda text: text.replace(",", "\t"),
    "byte-order mark": lambda text: "\ufeff" + text.replace("\n", "\r\n"),
    "old line ends": lambda text: text.replace("\n", "\r"),
    "header": lambda text: text.replace(HEADER, ' STATE ,Action,"Next\nState", Prob.,Reward\n'),
    "title": lambda text: 'sep=;\nMy model, 2nd try;;;;\n"a\nb"\n\n' + german(text),
    "empty rows": lambda text: text.replace("\n", "\n,,,,\n\n  \n"),
    "empty columns": lambda text: "".join(f",{line},,\n" for line in text.splitlines()),
    "spaces": lambda text: text.replace(",", " , "),
    "quotes": lambda text: '"' + text.replace(",", '", "').replace("\n", '"\n"')[:-1],
    "fractions and percentages": lambda text: text.replace("0.25", "1/4").replace("0.75", "75 %"),
    "thousands": lambda text: text.replace("1234.5", '"1,234.5"').replace(",-2", ",\u22122"),
    "german thousands": lambda text: german(text).replace("1234,5", "1.234,5"),
    "blank reward": lambda text: text.replace(",0\n", ",\n"),
    "remarks": lambda text: text.replace("reward", "reward,notes").replace("-2", "-2,idle"),
}


@pytest.mark.parametrize("saved", SAVED)
@pytest.mark.parametrize("padding", [0, 2 * SAMPLE_ROWS])
def test_as_people_save_it(read, saved, padding):
    more = [(f"v{number}", "go", "s", 1, 3) for number in range(padding)]
    text = CLEAN.replace(HEADER, HEADER + "".join(",".join(map(str, row)) + "\n" for row in more))
    assert exact_form(read(SAVED[saved](text))) == exact_form(mdplp.from_transitions(more + ROWS))


@pytest.mark.parametrize(
    ("last", "row"),
    [
        ("5,1,7,1,2", (5, 1, 7, 1, 2)),
        ("5,1,007,1,2", ("5", 1, "007", 1, 2)),
        ("5,1,+7,1,2", ("5", 1, "+7", 1, 2)),
        ("5,1,7.0,1,2", ("5", 1, "7.0", 1, 2)),
        ("5,1,NA,1,2", ("5", 1, "NA", 1, 2)),
        ("5,1,7,1,1e400", (5, 1, 7, 1, 10**400)),
        ("5,1,7,1,9007199254740993", (5, 1, 7, 1, 2**53 + 1)),
    ],
)
@pytest.mark.parametrize("count", [9, 2 * SAMPLE_ROWS])
def test_one_late_row_is_read_as_it_is_spelled(read, last, row, count):
    kind = type(row[0])
    rows = [(kind(number), 0, kind(number + 1), 1, 0) for number in range(count)]
    game = read(HEADER + "".join(",".join(map(str, row)) + "\n" for row in rows) + last)
    assert exact_form(game) == exact_form(mdplp.from_transitions([*rows, row]))


def test_a_probability_below_the_range_of_doubles_is_still_an_edge(read):
    rows = "".join(f"{number},0,{number + 1},1,0\n" for number in range(2 * SAMPLE_ROWS))
    assert 9 in exact_form(read(HEADER + rows + "0,0,9,1e-400,0"))[0][1][0][0]


def test_names_that_turn_from_digits_to_words_far_down(read):
    names = [f"{number:06}" for number in range(400_000)] + ["end"]
    rows = "".join(f"{state},0,{to},1,0\n" for state, to in pairwise(names))
    assert read(HEADER + rows).vertices == tuple(names)
    with pytest.raises(ModelError, match=r"line 400002 .*'nan' is not a number"):
        read(HEADER + rows + "end,0,end,1,nan")


def test_terminals_that_look_like_other_states(tmp_path):
    game = mdplp.from_transitions([("s", "go", "S", 1)])
    mdplp.write(game, tmp_path / "table.tsv")
    assert exact_form(mdplp.read(tmp_path / "table.tsv")) == exact_form(game)


def test_a_markov_chain_and_a_game(read):
    chain = read("from,to,p\ns,t,1/3\ns,u,2/3")
    assert "Markov chain" in repr(chain)
    game = read("state,action,next,player\ns,a,t,Min\ns,b,u,\nt,a,u,1\nt,b,s,max")
    assert mdplp.solve(game, mdplp.Reach("t")).strategy["s"] == "b"


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("0.25", "a quarter", r"line 2 \(vertex 's', action 'go'\): 'a quarter' is not a number"),
        ("0.75,", ",", "line 3 .* the probability is missing"),
        ("0.75", "-0.75", "line 3 .* negative"),
        ("0.75", "0,75", "line 3 has more cells than the header"),
        ("1234.5", '"1,234"', "line 2 .* '1,234' is ambiguous"),
        ("-2", "nan", "line 4 .* not a number"),
        ("s,stay,s", "\n\n,stay,s", "line 6: the state is missing"),
        ("s,stay,s", "s,stay,", "line 4 .* the next state is missing"),
        ("-2\n", "-2\nTotal,,,,1232.5", "line 5 .* the next state is missing"),
        ("s,stay", '"s,stay', "not well formed"),
        ("next_state", "later", "none of the first 100 rows is a header"),
        ("stay,s", "stay,S", "line 4: 'S' has no row; did you mean 's'"),
        ("action", "acton", "did you mean 'action'"),
        ("reward", "reward,P", "both give the 'probability'"),
        (CLEAN, HEADER, "no rows"),
        (CLEAN, "state,next,who\ns,t,min", "did you mean 'player'"),
        (CLEAN, "state,next,player\ns,t,min\ns,u,max", "line 3: vertex 's' has another player"),
        (CLEAN, "state,next,player\ns,t,me", "line 2: the player is 'me'"),
        (CLEAN, "state;next;reward\ns;t;1.000", "ambiguous"),
    ],
)
def test_mistakes_are_named(read, old, new, message):
    with pytest.raises(ModelError, match=r"table\.csv: .*" + message):
        read(CLEAN.replace(old, new))


@pytest.mark.parametrize("encoding", ["utf-16", "cp1252"])
def test_other_encodings_are_refused(read, encoding):
    with pytest.raises(ModelError, match="not UTF-8"):
        read(CLEAN, encoding)


def test_names_stay_text_in_a_spreadsheet(tmp_path):
    names = [*NAMES, "+1", "@x", "\t=1", "\r=1", "", "x;=1", "'s-Hertogenbosch"]
    game = mdplp.from_transitions([(name, name, name, 1) for name in names])
    mdplp.write(game, tmp_path / "table.csv")
    with (tmp_path / "table.csv").open(encoding="utf-8-sig", newline="") as file:
        assert not any(cell[0] in "=+-@\t\r" for row in csv.reader(file) for cell in row)
    assert exact_form(mdplp.read(tmp_path / "table.csv")) == exact_form(game)


@pytest.mark.parametrize("late", ["é" * 4, "x" * 15, "x" * 16, "x" * 200, "a,b", "name 1 "])
def test_a_long_table_of_names_is_read_as_its_rows_are(tmp_path, late):
    """Names that share their first or last eight bytes, and one late name of any length."""
    names = [f"{'shared-8' * (n % 2)}name {n // 2}" for n in range(2 * SAMPLE_ROWS)]
    rows = [(s, f"go {len(s)}", t, 1, len(t)) for s, t in pairwise([*names, late])]
    path = tmp_path / "table.csv"
    with path.open("w", newline="", encoding="utf-8") as file:
        header = ["state", "action", "next_state", "probability", "reward"]
        csv.writer(file).writerows([header, *rows[:300], [], *rows[300:]])
    expected = mdplp.from_transitions([(s, a, t.strip(), p, r) for s, a, t, p, r in rows])
    assert mdplp.read(path).vertices == expected.vertices
    assert exact_form(mdplp.read(path)) == exact_form(expected)
