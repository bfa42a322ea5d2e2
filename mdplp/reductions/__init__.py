"""The reductions from parity games down to Condon's simple stochastic games.

Each takes a game and an objective, and returns a `Reduction`: the new game, its objective, and a
function that maps a solution of the new game back. All their arithmetic is exact.

>>> import mdplp
>>> game, objective, back = parity_to_mean_payoff(mdplp.gallery.recursive_ladder(1))
>>> len(back(mdplp.solve(game, objective, exact=True)).winning_regions.even)
5
"""

from mdplp.reductions.discounted import discounted_to_simple_stochastic
from mdplp.reductions.mean_payoff import mean_payoff_to_discounted
from mdplp.reductions.normal_form import simple_stochastic_to_normal_form
from mdplp.reductions.parity import parity_to_mean_payoff
from mdplp.reductions.reduction import Reduction

__all__ = [
    "Reduction",
    "discounted_to_simple_stochastic",
    "mean_payoff_to_discounted",
    "parity_to_mean_payoff",
    "simple_stochastic_to_normal_form",
]


def __dir__() -> list[str]:
    return [*__all__, *(name for name in globals() if name.startswith("__"))]
