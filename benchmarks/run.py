"""Times mdplp and its peers side by side, and checks their answers against each other."""

import argparse
import importlib.util
from pathlib import Path

import against_quantecon
import against_storm
import inputs
import start_up
from models import slippery_grid

import mdplp

# Each suite with the package that it needs.
SUITES = {
    "storm": (against_storm.run, "stormpy"),
    "exact": (against_storm.run_exact, "stormpy"),
    "quantecon": (against_quantecon.run, "quantecon"),
    "inputs": (inputs.run, "stormpy"),
    "start-up": (start_up.run, "mdplp"),
}


def warm_up():
    P, R, states, discount = slippery_grid(100, 0.9)
    game = mdplp.from_state_action_pairs(P, R, states)
    mdplp.solve(game, mdplp.Discounted(discount))
    mdplp.solve(game, mdplp.Reach(0, avoid=range(3, 10_000, 4)))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", nargs="+", choices=SUITES, default=SUITES, help="some suites")
    parser.add_argument("--corpus", type=Path, help="the folder of real models")
    parser.add_argument("--repeats", type=int, default=5, help="runs of which to take the median")
    options = parser.parse_args()
    options.corpus = options.corpus or Path(__file__).resolve().parents[2] / "shared" / "corpus"
    warm_up()
    for name in options.only:
        run, package = SUITES[name]
        if importlib.util.find_spec(package) is None:
            print(f"\n{name}: skipped; install the bench extra")
        elif package == "stormpy" and not options.corpus.exists():
            print(f"\n{name}: skipped; give --corpus")
        else:
            run(options)


if __name__ == "__main__":
    main()
