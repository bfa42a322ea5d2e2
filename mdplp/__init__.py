"""Markov decision processes and stochastic games, solved with proved bounds and strategies.

>>> import mdplp
>>> rows = [("s", "wait", "s", 1), ("s", "try", "goal", "1/4"), ("s", "try", "trap", "3/4")]
>>> solution = mdplp.solve(mdplp.from_transitions(rows, start="s"), mdplp.Reach("goal"))
>>> solution.value, solution.strategy["s"]
(0.25, 'try')
"""

from importlib import import_module
from typing import TYPE_CHECKING

from mdplp.certificate.document import Certificate
from mdplp.errors import InvalidCertificate, MdplpError, ModelError, NotConverged
from mdplp.io.arrays import from_arrays
from mdplp.io.environments import from_gymnasium
from mdplp.io.exploration import explore
from mdplp.io.files import read, write
from mdplp.io.graphs import from_networkx
from mdplp.io.matrix_games import from_matrix_games
from mdplp.io.pairs import from_state_action_pairs
from mdplp.io.rewriting import NotWritten
from mdplp.io.transitions import from_transitions
from mdplp.model.game import Game
from mdplp.model.objectives import Discounted, MeanPayoff, Parity, Reach, RewardToReach, TotalReward
from mdplp.parity_solutions import read_solution, write_solution
from mdplp.solution import Solution
from mdplp.solving import solve
from mdplp.verifying import verify
from mdplp.views.comparison import compare, compare_sizes
from mdplp.views.constrained import solve_constrained
from mdplp.views.draw import draw
from mdplp.views.evaluation import evaluate
from mdplp.views.linear_program import linear_program
from mdplp.views.simulation import simulate
from mdplp.views.tracing import trace

if TYPE_CHECKING:
    from mdplp import gallery, learn, reductions
else:

    def __getattr__(name):
        """Most programs use none of these packages, which are imported on first use."""
        if name in ("gallery", "learn", "reductions"):
            return import_module(f"mdplp.{name}")
        raise AttributeError(f"module 'mdplp' has no attribute {name!r}")


__all__ = [
    "Certificate",
    "Discounted",
    "Game",
    "InvalidCertificate",
    "MdplpError",
    "MeanPayoff",
    "ModelError",
    "NotConverged",
    "NotWritten",
    "Parity",
    "Reach",
    "RewardToReach",
    "Solution",
    "TotalReward",
    "compare",
    "compare_sizes",
    "draw",
    "evaluate",
    "explore",
    "from_arrays",
    "from_gymnasium",
    "from_matrix_games",
    "from_networkx",
    "from_state_action_pairs",
    "from_transitions",
    "gallery",
    "learn",
    "linear_program",
    "read",
    "read_solution",
    "reductions",
    "simulate",
    "solve",
    "solve_constrained",
    "trace",
    "verify",
    "write",
    "write_solution",
]


def __dir__() -> list[str]:
    return [*__all__, *(name for name in globals() if name.startswith("__"))]
