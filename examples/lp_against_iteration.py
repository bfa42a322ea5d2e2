"""Linear programming against iteration: the error at each step, and the time by model size.

It needs the `plot` extra.
"""

from matplotlib import pyplot

import mdplp
from mdplp import gallery

comparison = mdplp.compare(gallery.slippery_cliff())
print(comparison, end="\n\n")

methods = ["auto", "lp", "dual-lp", "value-iteration", "policy-iteration"]
scaling = mdplp.compare_sizes(gallery.random_mdp, [10, 30, 100, 300], methods=methods)
print(scaling)

figure, (left, right) = pyplot.subplots(1, 2, figsize=(11, 4.2), layout="constrained")
comparison.plot(left).set_title("The slippery cliff")
scaling.plot(right).set_title("Random MDPs")
pyplot.show()
