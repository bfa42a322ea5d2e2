"""The questions that the corpus asks of its MDPs and turn-based games."""

import json

import mdplp


def cases_in(folder):
    return json.loads((folder / "index.json").read_text())


def solve_case(case, exact, game):
    target, minimize = game.labels[case["target"]], case.get("minimize", False)
    if case["objective"] == "Reach":
        avoid = game.labels[case["avoid"]] if "avoid" in case else ()
        objective = mdplp.Reach(target, avoid, minimize=minimize)
    else:
        kind = getattr(mdplp, case["objective"])
        objective = kind(target, reward=case["reward"], minimize=minimize)
    return mdplp.solve(game, objective, exact=exact)
