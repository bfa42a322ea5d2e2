"""Markov decision processes and stochastic games, solved with proved bounds and strategies."""

from mdplp.certificate.document import Certificate
from mdplp.errors import InvalidCertificate, MdplpError, ModelError, NotConverged
from mdplp.io.files import read
from mdplp.io.graphs import from_networkx
from mdplp.io.pairs import from_state_action_pairs
from mdplp.model.game import Game
from mdplp.model.objectives import Discounted, MeanPayoff, Reach, RewardToReach, TotalReward
from mdplp.solution import Solution
from mdplp.solving import solve
from mdplp.verifying import verify

__all__ = [
    "Certificate",
    "Discounted",
    "Game",
    "InvalidCertificate",
    "MdplpError",
    "MeanPayoff",
    "ModelError",
    "NotConverged",
    "Reach",
    "RewardToReach",
    "Solution",
    "TotalReward",
    "from_networkx",
    "from_state_action_pairs",
    "read",
    "solve",
    "verify",
]
