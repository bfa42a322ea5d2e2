"""Models with known answers. Each function returns a `Game` that has a start and an objective.

>>> import mdplp
>>> mdplp.solve(mdplp.gallery.craps(), exact=True).value
Fraction(244, 495)
"""

from mdplp.gallery.catalogue import MODELS, load
from mdplp.gallery.chance import craps, gambler, knuth_yao_die, pig, piglet
from mdplp.gallery.classics import (
    forest,
    inventory,
    lossy_channel,
    student,
    taxicab,
    ten_vertices,
    toymaker,
    two_states,
)
from mdplp.gallery.grids import (
    four_by_three,
    grid_with_a_hole,
    grid_world,
    gridworld_4x4,
    gridworld_5x5,
    slippery_cliff,
    slippery_grid,
)
from mdplp.gallery.parity import jurdzinski, random_parity_game, recursive_ladder, two_counters
from mdplp.gallery.scalable import random_game, random_mdp, warehouse
from mdplp.gallery.simultaneous import big_match, irrational_game, soccer, van_der_wal
from mdplp.gallery.slow import corridor, guarded_corridor, haddad_monmege

__all__ = [
    "MODELS",
    "big_match",
    "corridor",
    "craps",
    "forest",
    "four_by_three",
    "gambler",
    "grid_with_a_hole",
    "grid_world",
    "gridworld_4x4",
    "gridworld_5x5",
    "guarded_corridor",
    "haddad_monmege",
    "inventory",
    "irrational_game",
    "jurdzinski",
    "knuth_yao_die",
    "load",
    "lossy_channel",
    "pig",
    "piglet",
    "random_game",
    "random_mdp",
    "random_parity_game",
    "recursive_ladder",
    "slippery_cliff",
    "slippery_grid",
    "soccer",
    "student",
    "taxicab",
    "ten_vertices",
    "toymaker",
    "two_counters",
    "two_states",
    "van_der_wal",
    "warehouse",
]


def __dir__() -> list[str]:
    return [*__all__, *(name for name in globals() if name.startswith("__"))]
