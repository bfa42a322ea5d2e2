"""Whole processes, with an empty compile cache: a textbook solve, and the first large one."""

import os
import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

from timing import side_by_side, timed

HERE = Path(__file__).parent
TEXTBOOK = ["-m", "mdplp", "solve", HERE.parent / "games" / "ten_vertices.toml"]
IMPORTS = ["-c", "import scipy.sparse.linalg, networkx"]
LARGE = """
import mdplp, models
P, R, states, discount = models.slippery_grid(150, 0.99)
game = mdplp.from_state_action_pairs(P, R, states)
mdplp.solve(game, mdplp.Discounted(discount))
mdplp.solve(game, mdplp.Reach(0, avoid=range(3, 22_500, 4)))
"""


def run(options):
    with tempfile.TemporaryDirectory() as cache:

        def python(arguments):
            environment = os.environ | {"NUMBA_CACHE_DIR": cache}
            command = [sys.executable, *arguments]
            return subprocess.run(
                command, env=environment, cwd=HERE, check=True, capture_output=True
            )

        contestants = [(partial(list, arguments), python) for arguments in (IMPORTS, TEXTBOOK)]
        (imports, _), (textbook, _) = side_by_side(contestants, options.repeats)
        cold, first = timed(python, ["-c", LARGE])
        warm, second = timed(python, ["-c", LARGE])
    assert b"compiling" in first.stderr
    assert b"compiling" not in second.stderr
    print("\n### Start-up\n\n| process | seconds |\n| --- | --- |")
    print(f"| import scipy.sparse.linalg and networkx | {imports:.2f} |")
    print(f"| mdplp solve games/ten_vertices.toml | {textbook:.2f} |")
    print(f"| two large solves, compiling | {cold:.1f} |")
    print(f"| the same from the cache | {warm:.1f} |")
