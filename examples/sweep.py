"""A parameter sweep: the same solves on a thread pool, and on a Dask cluster.

It needs Dask: pip install "dask[distributed]"
"""

from concurrent.futures import ThreadPoolExecutor
from itertools import product

from distributed import Client, LocalCluster

import mdplp

SLIPS, DISCOUNTS = (0.0, 0.1, 0.2), (0.3, 0.9, 0.99)


def solve(slip, discount):
    """A worker builds its own model, so that only two numbers are sent to it."""
    return mdplp.solve(mdplp.gallery.slippery_cliff(slip), mdplp.Discounted(discount))


def sweep(executor):
    """A solution for each pair of parameters, from anything that has `submit`."""
    futures = {pair: executor.submit(solve, *pair) for pair in product(SLIPS, DISCOUNTS)}
    return {pair: future.result() for pair, future in futures.items()}


def local_cluster():
    """Two processes on this machine. For many machines, give `Client` a scheduler's address."""
    return LocalCluster(n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address=None)


# Each worker process imports this file.
if __name__ == "__main__":
    with ThreadPoolExecutor() as pool:
        in_threads = sweep(pool)
    with local_cluster() as cluster, Client(cluster) as client:
        on_dask = sweep(client)

    print("slip  discount    value  first move")
    for (slip, discount), solution in on_dask.items():
        assert solution.values == in_threads[slip, discount].values
        move = solution.strategy[solution.game.start]
        print(f"{slip:4}  {discount:8}  {solution.value:7.4f}  {move}")
