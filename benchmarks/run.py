"""Times mdplp and its peers side by side, and checks their answers against each other."""

import argparse
import importlib.util
from pathlib import Path

import against_linprog
import against_oink
import against_prism
import against_pulp
import against_storm
import discounted
import inputs
import learning
import mean_payoff
import plot
import scale
import shapes
import small_models
import start_up
import width
from models import slippery_grid
from timing import Report

import mdplp

# Each suite with the packages and the options that it needs.
SUITES = {
    "storm": (against_storm.run, "stormpy", "--corpus"),
    "discounted": (discounted.run, "quantecon", "mdpsolver"),
    "prism": (against_prism.run, "--prism", "--corpus"),
    "pulp": (against_pulp.run, "--corpus"),
    "mean-payoff": (mean_payoff.run, "stormpy", "--corpus"),
    "small": (small_models.run, "mdptoolbox"),
    "dense": (discounted.run_dense, "quantecon"),
    "exact": (against_storm.run_exact, "stormpy", "--corpus"),
    "oink": (against_oink.run, "--oink", "--corpus"),
    "linprog": (against_linprog.run,),
    "learning": (learning.run, "gymnasium"),
    "mean-payoff-games": (mean_payoff.run_games,),
    "shapes": (shapes.run, "--corpus"),
    "scale": (scale.run,),
    "inputs": (inputs.run, "stormpy", "--corpus"),
    "width": (width.run, "gymnasium"),
    "start-up": (start_up.run,),
}


def warm_up():
    P, R, states, discount = slippery_grid(300, 0.9)
    game = mdplp.from_state_action_pairs(P, R, states)
    mdplp.solve(game, mdplp.Discounted(discount))
    mdplp.solve(game, mdplp.Reach(0, avoid=range(3, 90_000, 2)))


def is_there(need, options):
    if need.startswith("--"):
        path = getattr(options, need[2:])
        return path is not None and path.exists()
    return importlib.util.find_spec(need) is not None


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    corpus = Path(__file__).resolve().parents[2] / "shared" / "corpus"
    parser.add_argument("--only", nargs="+", choices=SUITES, default=SUITES, help="some suites")
    parser.add_argument("--corpus", type=Path, default=corpus, help="the folder of real models")
    parser.add_argument("--prism", type=Path, help="the executable of PRISM-games")
    parser.add_argument("--oink", type=Path, help="the executable of Oink")
    parser.add_argument("--repeats", type=int, default=3, help="runs of which to take the median")
    parser.add_argument("--patience", type=float, default=10, help="seconds to wait for PRISM")
    parser.add_argument("--plot", type=Path, help="a file for a picture of all ratios")
    options = parser.parse_args()
    warm_up()
    for name in options.only:
        run, *needs = SUITES[name]
        if missing := [need for need in needs if not is_there(need, options)]:
            print(f"\n{name}: skipped without {' and '.join(missing)}")
        else:
            run(options)
    if options.plot:
        plot.save(Report.ratios_by_title, options.plot)


if __name__ == "__main__":
    main()
