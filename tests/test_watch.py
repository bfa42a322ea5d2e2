"""Time limits, Ctrl-C, progress, and when the compiler is used."""

import os
import signal
import subprocess
import sys
import threading
from pathlib import Path

import numpy as np
import pytest
from large_models import grid_pairs, walk_pairs
from textbook import GAMES

import mdplp

# Value iteration needs about a million sweeps for this, each of them slow.
ENDLESS = """
import mdplp
from large_models import walk_pairs
game = mdplp.from_state_action_pairs(*walk_pairs(2_000_000))
mdplp.solve(game, mdplp.Reach(0, avoid=1_999_999), method="value-iteration", progress=True)
"""
SMALL = f"""
import sys, mdplp
print(mdplp.solve(mdplp.read({str(GAMES / "craps.toml")!r})).value, sorted(sys.modules))
"""


def python(code, **environment):
    inherited = {key: value for key, value in os.environ.items() if key != "MDPLP_COMPILE"}
    return subprocess.Popen(
        [sys.executable, "-c", code],
        env=inherited | environment,
        cwd=Path(__file__).parent,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
        # A shell without job control starts its background commands with Ctrl-C ignored.
        preexec_fn=(lambda: signal.signal(signal.SIGINT, signal.SIG_DFL))
        if os.name == "posix"
        else None,
    )


@pytest.mark.parametrize("method", ["auto", "lp", "dual-lp", "value-iteration", "hoffman-karp"])
def test_the_time_limit_raises_with_bounds_and_ends_the_work(method):
    P, _, states = grid_pairs(250, [0.8, 0.1, 0.1])
    game = mdplp.from_state_action_pairs(P, None, states)
    holes = np.random.default_rng(0).random(250**2) < 0.1
    with pytest.raises(mdplp.NotConverged, match=r"time limit of 0\.3 s") as caught:
        mdplp.solve(game, mdplp.Reach(0, holes), method=method, time_limit=0.3)
    lower, upper = np.asarray(caught.value.lower), np.asarray(caught.value.upper)
    assert lower[0] == 1
    assert (lower <= upper).all()
    assert not upper[holes][1:].any()
    for thread in threading.enumerate():
        if thread.name == "mdplp":
            thread.join(120)
            assert not thread.is_alive()


def test_a_time_limit_of_zero_gives_true_bounds():
    game = mdplp.from_state_action_pairs(*walk_pairs(5))
    with pytest.raises(mdplp.NotConverged) as caught:
        mdplp.solve(game, mdplp.Discounted(0.9), time_limit=0)
    assert caught.value.lower[2] <= 10 <= caught.value.upper[2]


@pytest.mark.skipif(os.name != "posix", reason="sends SIGINT")
def test_progress_is_shown_and_ctrl_c_stops_the_solve():
    with python(ENDLESS) as process:
        while "mdplp: value-iteration, step" not in (line := process.stderr.readline()):
            assert line
        process.send_signal(signal.SIGINT)
        assert "KeyboardInterrupt" in process.communicate(timeout=60)[1]


def test_a_textbook_problem_loads_no_heavy_library():
    output, errors = python(SMALL).communicate()
    assert output.startswith("0.4929292929")
    assert not errors
    for library in ["numba", "scipy", "networkx", "highspy", "pulp"]:
        assert repr(library) not in output


def test_compiling_is_announced_once_and_then_cached(tmp_path):
    for announced in [True, False]:
        process = python(SMALL, MDPLP_COMPILE="always", NUMBA_CACHE_DIR=str(tmp_path))
        output, errors = process.communicate()
        assert output.startswith("0.4929292929")
        assert errors.count("compiling") == announced


def test_compiling_works_where_no_cache_can_be_written():
    refusing = (
        "import numba.core.caching as c; c._CacheLocator.ensure_cache_path = lambda _: open('/')"
    )
    code = (
        "import numpy as np\nfrom mdplp import kernels, read\nfrom mdplp.graph import attractors\n"
    )
    code += f"arena = read({str(GAMES / 'craps.toml')!r}).tables.arena\n"
    code += "with kernels.workload(10**9): print(attractors.predecessors_of(arena).source)"
    output, errors = python(f"{refusing}\n{code}").communicate()
    assert output == "[0 1 2 3 4 5 6]\n", errors
