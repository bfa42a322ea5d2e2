"""Holds mdplp to its promise on seeded random games, against exact answers.

    python tests/soak.py --games 100000 --seed 0 --jobs 2

Game k has the seed `--seed` + k, which fixes its payoff, numbers, method and options. The exit
status is 1 if any game fails.
"""

import argparse
import os
import re
import sys
import time
import traceback
from collections import Counter
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from typing import NamedTuple
from unittest.mock import patch

from soak_cases import case_of

import mdplp

INTERPRETED_ONE_IN = 8
SWEEPING = "value-iteration", "modified-policy-iteration"
PATIENCE, HANGING_SECONDS = 0.05, 120
NEAR_THE_LARGEST_DOUBLE = 1e299


class Outcome(NamedTuple):
    seed: int
    kind: str
    verdict: str
    seconds: float
    failure: str | None = None


def may_be_slow(case, method):
    """Some methods only approach the value. Any other that is still running has hung."""
    return method in SWEEPING or (method == "hoffman-karp" and case.game.is_simultaneous)


def judge(case, patience):
    """How the request ended, if that keeps the promise; else this raises."""
    method = case.options.get("method", "auto")
    limit = patience if may_be_slow(case, method) else HANGING_SECONDS
    game = case.game
    try:
        solution = mdplp.solve(
            game, case.objective, time_limit=limit, progress=False, **case.options
        )
    except mdplp.NotConverged as error:
        moves = "simultaneous, " * game.is_simultaneous
        return f"NotConverged, {moves}{method}: {excuse(case, method, error)}"
    except mdplp.ModelError as error:
        if "not well defined" not in str(error) or not case.may_be_refused():
            raise
        return "refused: the sum is not well defined"
    case.check(solution)
    mdplp.verify(game, case.objective, solution.certificate)
    return "solved exactly" if case.options.get("exact") else "solved"


def excuse(case, method, error):
    """Why the request may end unfinished. Its bounds must hold all the same."""
    (least, most), message = case.enclosure(), str(error)
    for vertex in least:
        assert error.lower[vertex] <= most[vertex], vertex
        assert least[vertex] <= error.upper[vertex], vertex
    if "too large for doubles" in message and not case.options.get("exact"):
        sizes = map(abs, [*least.values(), *most.values()])
        assert any(NEAR_THE_LARGEST_DOUBLE < size < float("inf") for size in sizes)
        return "a value is too large for doubles"
    if may_be_slow(case, method) and "time limit" in message:
        return "the time limit"
    # With simultaneous moves, the manual allows that no mixture in doubles is good enough.
    if "time limit" in message or (method == "auto" and not case.game.is_simultaneous):
        raise error
    return re.split("[,.] ", message.split("because ")[-1])[0]


def play(seed, patience=PATIENCE):
    started, case = time.process_time(), case_of(seed)
    path = "always" if seed % INTERPRETED_ONE_IN else "never"
    try:
        with patch.dict(os.environ, MDPLP_COMPILE=path):
            verdict, failure = judge(case, patience), None
    except Exception as error:
        place = traceback.extract_tb(error.__traceback__)[-1]
        verdict = f"FAILED: {type(error).__name__} in {place.name}, line {place.lineno}"
        failure = f"{case.objective} {case.options}\n{traceback.format_exc()}"
    return Outcome(seed, case.kind, verdict, time.process_time() - started, failure)


def outcomes(seeds, jobs, patience):
    game = partial(play, patience=patience)
    if jobs == 1:
        yield from map(game, seeds)
    else:
        with ProcessPoolExecutor(jobs) as pool:
            yield from pool.map(game, seeds, chunksize=100)


def main(arguments=None):
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--games", type=int, default=1000, help="how many games to play")
    parser.add_argument("--seed", type=int, default=0, help="the seed of the first game")
    parser.add_argument("--jobs", type=int, default=1, help="how many processes to use")
    parser.add_argument(
        "--patience", type=float, default=PATIENCE, help="seconds for a slow method"
    )
    given = parser.parse_args(arguments)
    kinds, verdicts, seconds, failures = Counter(), Counter(), 0.0, 0
    seeds = range(given.seed, given.seed + given.games)
    for outcome in outcomes(seeds, given.jobs, given.patience):
        kinds[outcome.kind] += 1
        verdicts[outcome.verdict] += 1
        seconds += outcome.seconds
        if outcome.failure:
            failures += 1
            replay = f"python tests/soak.py --games 1 --seed {outcome.seed} --patience 60"
            print(f"{outcome.kind}: {outcome.verdict}. Replay: {replay}", flush=True)
            if given.games == 1:
                print(outcome.failure)
    print(", ".join(f"{count:,} {kind}" for kind, count in sorted(kinds.items())))
    for verdict, count in sorted(verdicts.items()):
        print(f"{count:9,}  {verdict}")
    print(f"{given.games:,} games, {failures:,} failures, {seconds:.0f} s of CPU time")
    return int(failures > 0)


if __name__ == "__main__":
    sys.exit(main())
