"""The written programs, against the oracle and against solvers that read them back."""

import html.parser
import math
import re
import shutil
import subprocess
from fractions import Fraction
from pathlib import Path

import highspy
import numpy as np
import pulp
import pytest
from brute_force import secured, to_graph, true_values
from toys import KINDS, objective_of, random_case

import mdplp

GAMES = Path(__file__).parent.parent / "games"
AWKWARD = ["<b>", "a_1%", '"x"', "=1+1", "a-b", "a b", 1, "1", "$x$", "e1", "a\nb", "n" * 300]
CBC = shutil.which("cbc") or getattr(getattr(pulp, "PULP_CBC_CMD", None), "pulp_cbc_path", None)


def toymaker():
    return mdplp.read(GAMES / "toymaker.toml")


def awkward(names=AWKWARD):
    rows = []
    for at, name in enumerate(names):
        after = names[(at + 1) % len(names)]
        rows += [(name, "a-b", after, 1, at), (name, "a b", name, "1/3", 2)]
        rows += [(name, "a b", after, "2/3", -1)]
    return mdplp.from_transitions(rows, start=names[0])


def one_player_cases(kind, seeds):
    for seed in range(seeds):
        toy, goal = random_case(seed, kind)
        if len({vertex.player for vertex in toy.values() if len(vertex.moves) > 1}) == 2:
            continue
        game, objective = mdplp.from_networkx(to_graph(toy)), objective_of(goal)
        try:
            mdplp.solve(game, objective)
        except mdplp.ModelError:
            with pytest.raises(mdplp.ModelError, match="not well defined"):
                mdplp.linear_program(game, objective)
        else:
            yield toy, goal, mdplp.linear_program(game, objective)


def highs_optimum(path):
    highs = highspy.Highs()
    highs.silent()
    assert highs.readModel(str(path)) == highspy.HighsStatus.kOk
    highs.run()
    assert highs.getModelStatus() == highspy.HighsModelStatus.kOptimal
    return highs.getInfo().objective_function_value, highs.getLp()


@pytest.mark.parametrize("kind", [kind for kind in KINDS if kind != "horizon"])
def test_random_programs_have_the_true_values_as_their_optimum(kind, tmp_path):
    checked = 0
    for toy, goal, primal in one_player_cases(kind, 60):
        truth = true_values(toy, goal)
        total = sum(value for value in truth.values() if math.isfinite(value))
        exact, rounded = primal.solve(), primal.dual().solve(exact=False)
        assert dict(exact.values) == truth
        assert exact.optimum == total
        assert rounded.optimum == pytest.approx(float(total), abs=1e-6)
        for solution in exact, rounded:
            for player in "max", "min":
                assert secured(toy, goal, player, solution.policy) == truth
        for vertex, flows in exact.flows.items():
            for move, slack in exact.slacks[vertex].items():
                assert flows[move] == 0 if slack is None else min(flows[move], slack) == 0
        for program, name in (primal, "p.lp"), (primal.dual(), "d.lp"), (primal, "p.mps"):
            program.write(tmp_path / name)
            assert highs_optimum(tmp_path / name)[0] == pytest.approx(float(total), abs=1e-6)
        assert primal.equations.to_text().count(" = ") >= primal.shape[1]
        checked += 1
    assert checked >= 15


@pytest.mark.parametrize("suffix", [".lp", ".mps"])
@pytest.mark.parametrize("objective", [mdplp.Discounted("6/7"), mdplp.MeanPayoff(minimize=True)])
@pytest.mark.parametrize("reader", ["highs", "cbc"])
def test_files_are_read_back(reader, objective, suffix, tmp_path):
    if reader == "cbc" and not CBC:
        pytest.skip("CBC is not installed")
    game, path = awkward(), tmp_path / f"program{suffix}"
    primal = mdplp.linear_program(game, objective)
    total = sum(mdplp.solve(game, objective).values.values())
    for program in primal, primal.dual():
        program.write(path)
        if reader == "highs":
            optimum, model = highs_optimum(path)
            assert (model.num_row_, model.num_col_) == program.shape
        else:
            sense = ["-max"] * ("OBJSENSE" in path.read_text())
            subprocess.run([CBC, path, *sense, "-solve", "-solu", tmp_path / "out"], check=True)
            status = (tmp_path / "out").read_text().splitlines()[0]
            assert status.startswith("Optimal")
            optimum = float(status.split()[-1])
        assert optimum == pytest.approx(total, rel=1e-7)


@pytest.mark.parametrize("name", ["p.lp", "p.mps"])
def test_files_keep_every_digit(name, tmp_path):
    game = mdplp.from_transitions([("s", "a", "s", 1, "1/3")])
    mdplp.linear_program(game, mdplp.Discounted("1/7")).write(tmp_path / name)
    model = highs_optimum(tmp_path / name)[1]
    assert (list(model.a_matrix_.value_), list(model.row_lower_)) == ([6 / 7], [1 / 3])


def test_a_failed_write_leaves_the_old_file(tmp_path):
    program, path = mdplp.linear_program(toymaker()), tmp_path / "old.txt"
    path.write_text("old")
    for target, message in (path, "must end in"), (tmp_path / "no" / "p.lp", "p.lp: No such file"):
        with pytest.raises(mdplp.ModelError, match=message):
            program.write(target)
    assert path.read_text() == "old"


def test_pulp_problems_solve_and_extend():
    primal, solver = mdplp.linear_program(toymaker()), pulp.HiGHS(msg=False)
    for program in primal, primal.dual():
        problem = program.to_pulp()
        problem.solve(solver)
        assert pulp.value(problem.objective) == pytest.approx(3140 / 91)
    variables = {variable.name: variable for variable in problem.variables()}
    problem += variables[program.names["y(successful, advertise)"]] <= 0
    problem.solve(solver)
    best = mdplp.solve(toymaker().fix({"successful": "wait"}))
    assert pulp.value(problem.objective) == pytest.approx(sum(best.values.values()))


def test_weights_are_the_supplies():
    weights = {"successful": "1/4", "unsuccessful": "3/4"}
    solution = mdplp.linear_program(toymaker(), weights=weights).solve()
    assert solution.optimum == Fraction(2020, 91) / 4 + Fraction(160, 13) * 3 / 4
    assert sum(sum(flows.values()) for flows in solution.flows.values()) == 10


def test_mean_payoff_has_biases_and_frequencies():
    solution = mdplp.linear_program(toymaker(), mdplp.MeanPayoff()).solve()
    assert solution.biases["successful"] - solution.biases["unsuccessful"] == 10
    assert solution.flows["successful"] == {"wait": 0, "advertise": 2 * Fraction(7, 9)}


def test_a_game_needs_one_player_fixed():
    game = mdplp.read(GAMES / "end_component.toml")
    with pytest.raises(mdplp.ModelError, match=r"game\.fix"):
        mdplp.linear_program(game)
    program = mdplp.linear_program(game.fix({"x": "m", "y": "good"}))
    assert re.search(r"x\(m\) += 0 +\(zero set\)", str(program))
    assert re.search(r"x\(good\) += 3/4 x\(win\) \+ 1/4 x\(lose\)", str(program))
    assert program.solve().value == 0


@pytest.mark.parametrize("power", [7, 10, 17])
def test_small_steps(power):
    e = Fraction(1, 10**power)
    slow, quick = {"u": 1 - 2 * e, "goal": e, "trap": e}, {"goal": "2/5", "trap": "3/5"}
    rows = [("s", "slow", *pair) for pair in slow.items()] + [("u", None, "s", 1)]
    game = mdplp.from_transitions(rows + [("s", "quick", *pair) for pair in quick.items()])
    solution = mdplp.linear_program(game, mdplp.Reach("goal")).solve()
    assert (solution.values["s"], solution.policy["s"]) == (pytest.approx(0.5), "slow")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"objective": mdplp.Discounted(0.9, horizon=3)}, "horizon"),
        ({"objective": mdplp.RewardToReach([], minimize=True)}, "not well defined|infinite"),
        ({"weights": {"successful": 0}}, "positive"),
        ({"weights": {"sucessful": 1}}, "did you mean"),
        ({"weights": [1, 2]}, "must map"),
    ],
)
def test_bad_input(arguments, message):
    with pytest.raises(mdplp.ModelError, match=message):
        mdplp.linear_program(toymaker(), **arguments)


def test_a_large_program_is_cut_short_and_solved_in_doubles():
    game = awkward(range(500))
    program = mdplp.linear_program(game, mdplp.Discounted(0.9))
    solution = program.solve()
    for sheet in program, program.dual(), program.equations, solution:
        assert len(str(sheet).splitlines()) < 140
        assert "more; to_text()" in sheet._repr_html_()
        assert "(499" in sheet.to_text()
    values = np.asarray(mdplp.solve(game, mdplp.Discounted(0.9)).values)
    assert solution.optimum == pytest.approx(values.sum())


def test_names_stay_text_in_html():
    tags, texts, parser = set(), [], html.parser.HTMLParser()
    parser.handle_starttag, parser.handle_data = lambda tag, _: tags.add(tag), texts.append
    program = mdplp.linear_program(awkward(), mdplp.Discounted(0.5))
    for sheet in program, program.dual(), program.equations, program.solve():
        parser.feed(sheet._repr_html_())
    assert tags == {"div", "p", "span", "table", "thead", "tbody", "tr", "td", "th"}
    assert {"x('<b>')", "x(1)", "x('1')"} <= set(texts)
    assert len(set(program.dual().names.values())) == 2 * len(AWKWARD)


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs pdflatex")
def test_latex_compiles(tmp_path):
    program, path = (
        mdplp.linear_program(awkward(AWKWARD[:-1]), mdplp.MeanPayoff()),
        tmp_path / "p.tex",
    )
    program.write(path)
    more = [sheet.to_latex() for sheet in (program.dual(), program.equations, program.solve())]
    end = r"\end{document}"
    path.write_text(path.read_text().replace(end, "\n\n".join([*more, end])))
    subprocess.run(["pdflatex", "-halt-on-error", path.name], cwd=tmp_path, check=True)
    assert path.with_suffix(".pdf").exists()


@pytest.mark.parametrize(
    ("words", "status", "expected"),
    [
        ("games/toymaker.toml", 0, "x(successful) >= 6 + 9/20 x(successful)"),
        ("games/toymaker.toml --dual --solve --latex", 0, r"\tfrac{3140}{91}"),
        ("games/end_component.toml --fix m=x --solve", 0, "13/4"),
        ("games/end_component.toml --fix m=q", 2, "no move 'q'"),
        ("games/end_component.toml", 2, "both players"),
    ],
)
def test_command(words, status, expected, monkeypatch, run):
    monkeypatch.chdir(GAMES.parent)
    code, *printed = run("lp", *words.split())
    assert code == status
    assert expected in "".join(printed)
