"""Solves in threads, and processes that share the compile cache, answer as one does alone."""

import os
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from brute_force import to_graph
from toys import methods_for, objective_of, random_case

import mdplp
from mdplp import gallery, kernels
from mdplp.lazy import cached_property

# Each process holds its entry back until the other has read the index too.
RACER = """
import sys, time, pathlib, numpy as np
from numba.core.caching import IndexDataCacheFile
from mdplp import kernels

@kernels.kernel
def total(numbers):
    result = 0.0
    for number in numbers:
        result += number
    return result

def save_together(self, overloads, save=IndexDataCacheFile._save_index):
    pathlib.Path(sys.argv[1] + ".ready").touch()
    while len(list(pathlib.Path().glob("*.ready"))) < 2:
        time.sleep(0.01)
    save(self, overloads)

IndexDataCacheFile._save_index = save_together
with kernels.workload(0):
    sums = [total(np.arange(5, dtype=kind)) for kind in sys.argv[1:]]
print(sums, "from the cache:", sum(total._compiled.stats.cache_hits.values()))
"""
PLAN = """
import mdplp
game = mdplp.gallery.random_game(50)
print(mdplp.solve(game, mdplp.Discounted(0.9, horizon=5)).certificate.to_json())
"""
FULL_DISK = """
from numba.core.caching import IndexDataCacheFile
def refuse(*_):
    raise OSError(28, "No space left on device")
IndexDataCacheFile._open_for_write = refuse
"""
# Every thread is the first to need some library.
COLD_THREADS = """
from concurrent.futures import ThreadPoolExecutor
import mdplp

game = mdplp.gallery.random_mdp(20)
def answer(request):
    objective, options = request
    return mdplp.solve(game, objective, **options).certificate.to_json()

requests = [
    (objective, options)
    for options in [{"method": "lp"}, {"method": "policy-iteration"}, {"exact": True}, {}]
    for objective in [mdplp.Discounted(0.9), mdplp.MeanPayoff(), mdplp.Reach(3, avoid=4)]
]
with ThreadPoolExecutor(len(requests)) as pool:
    print(list(pool.map(answer, requests)) == list(map(answer, requests)))
"""


def outputs(folder, code, *commands, path="always"):
    """Start a process for each list of arguments, all at once and with their cache in `folder`."""
    if not (program := folder / "program.py").exists():
        program.write_text(code)
    environment = os.environ | {"MDPLP_COMPILE": path, "NUMBA_CACHE_DIR": str(folder / "cache")}
    options = {"cwd": folder, "env": environment, "capture_output": True, "text": True}

    def output(arguments):
        ended = subprocess.run([sys.executable, program, *arguments], timeout=120, **options)
        assert ended.returncode == 0, ended.stderr
        return ended.stdout.strip()

    with ThreadPoolExecutor(len(commands)) as pool:
        return list(pool.map(output, commands))


def plan():
    game = gallery.random_game(50)
    return mdplp.solve(game, mdplp.Discounted(0.9, horizon=5)).certificate.to_json()


def test_processes_that_cache_different_signatures_at_once_both_keep_theirs(tmp_path):
    assert outputs(tmp_path, RACER, ["uint8"], ["float64"]) == ["[10.0] from the cache: 0"] * 2
    assert outputs(tmp_path, RACER, ["uint8", "float64"]) == ["[10.0, 10.0] from the cache: 2"]


def test_processes_that_fill_an_empty_cache_agree(tmp_path):
    assert outputs(tmp_path, PLAN, [], []) + outputs(tmp_path, PLAN, []) == [plan()] * 3


def test_a_full_disk_does_not_end_a_solve(tmp_path):
    assert outputs(tmp_path, FULL_DISK + PLAN, []) == [plan()]


def test_threads_that_import_libraries_at_once_agree(tmp_path):
    assert outputs(tmp_path, COLD_THREADS, [], path="never") == ["True"]


def answer(request):
    game, objective, options = request
    solution = mdplp.solve(game, objective, **options)
    return np.asarray(solution.values).tolist(), solution.certificate.to_json()


@pytest.mark.usefixtures("both_paths")
def test_threads_that_share_games_agree():
    requests = []
    for seed in range(5):
        for kind in "reach", "discounted", "total", "mean", "horizon":
            toy, goal = random_case(seed, kind)
            game, objective = mdplp.from_networkx(to_graph(toy)), objective_of(goal)
            for options in [*methods_for(toy, goal).values(), {"exact": True}]:
                requests.append((game, objective, options))
    with ThreadPoolExecutor(8) as pool:
        assert list(pool.map(answer, requests)) == list(map(answer, requests))


def test_threads_agree_on_a_large_game():
    game = gallery.random_game(10_000)
    requests = [(game, mdplp.Discounted(discount), {}) for discount in (0.5, 0.9, 0.99, 0.999)]
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(answer, requests)) == list(map(answer, requests))


@kernels.kernel
def wait_for_a_reply(flags, patience):
    flags[0] = 1
    # Writes to places that the compiler cannot foresee make it read the flags again.
    while patience and not flags[1]:
        flags[flags[2]] += 1
        patience -= 1
    return flags[1]


def test_python_runs_while_a_kernel_does(monkeypatch):
    monkeypatch.setenv("MDPLP_COMPILE", "always")
    flags = np.array([0, 0, 3, 0])

    def reply():
        while not flags[0]:
            pass
        flags[1] = 1

    threading.Thread(target=reply, daemon=True).start()
    with kernels.workload(0, quiet=True):
        assert wait_for_a_reply(flags, 10**10) == 1


def test_cached_properties_do_not_wait_for_each_other_and_keep_one_value():
    meeting = threading.Barrier(3, timeout=30)

    class Slow:
        @cached_property
        def value(self):
            meeting.wait()
            return object()

    shared = Slow()
    with ThreadPoolExecutor(3) as pool:
        first, second, other = pool.map(lambda slow: slow.value, [shared, shared, Slow()])
    assert first is second is shared.value
    assert other is not first
