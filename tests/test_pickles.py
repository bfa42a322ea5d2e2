"""Games, objectives, results and errors survive pickling, in few bytes."""

import copy
import pickle
from dataclasses import replace

import numpy as np
import pytest
from large_models import grid_pairs
from soak_cases import case_of
from textbook import GAMES

import mdplp
from mdplp import Discounted, Reach, errors, gallery
from mdplp.model.packing import Compact

TEN = mdplp.read(GAMES / "ten_vertices.toml")


def again(thing):
    return pickle.loads(pickle.dumps(thing))


def through_read_only_buffers(thing):
    """As Dask sends it."""
    buffers = []
    head = pickle.dumps(thing, 5, buffer_callback=buffers.append)
    return pickle.loads(head, buffers=[buffer.raw().tobytes() for buffer in buffers])


COPIERS = again, through_read_only_buffers, copy.copy, copy.deepcopy


class Holder(Compact):
    def __init__(self, array):
        self.array = self.twin = array


def arrays():
    rng = np.random.default_rng(0)
    for size in 0, 1, 255, 257, 5001:
        yield rng.random(size) < 0.5
        yield rng.random(size)
        yield rng.choice([0.0, -0.0, np.nan, np.inf, 1 / 3], size)
        yield np.append(np.zeros(size), rng.random(300))
        yield np.full(size, 2**32 - 1, np.uint32)
        yield rng.integers(-2, 300, (2, size), np.int32).T
        yield rng.integers(0, 70_000, 2 * size)[::2]
        for kind in np.uint8, np.uint32, np.uint64:
            yield np.sort(rng.integers(0, np.iinfo(kind).max, size, kind, endpoint=True))
            yield np.cumsum(np.arange(size) % 200, dtype=kind)


@pytest.mark.parametrize("copier", COPIERS)
def test_arrays_come_back_bit_for_bit(copier):
    for number, array in enumerate(arrays()):
        array.flags.writeable = number % 2 == 0
        holder = copier(Holder(array))
        back = holder.array
        assert (back.dtype, back.shape, back.tobytes()) == (
            array.dtype,
            array.shape,
            array.tobytes(),
        )
        assert back.flags.writeable == array.flags.writeable
        assert back is holder.twin


def test_every_kind_of_request_and_solution():
    kinds = set()
    for seed in range(120):
        case, copier = case_of(seed), COPIERS[seed % 3 // 2]
        options = {"exact": case.options.get("exact", False)}
        try:
            solution = mdplp.solve(case.game, case.objective, **options)
        except mdplp.MdplpError:
            continue
        kinds.add(case.kind)
        assert copier(case.objective) == case.objective
        for back in copier(solution), mdplp.solve(copier(case.game), case.objective, **options):
            assert (repr(back), back.objective) == (repr(solution), case.objective)
            assert back.certificate == solution.certificate == copier(solution.certificate)
        for part in solution.values, solution.strategy:
            assert repr(copier(part)) == repr(part)
    assert {"parity", "simultaneous", "horizon", "mean", "to-reach"} < kinds


@pytest.mark.parametrize("name", ["slippery_cliff", "gambler", "inventory", "big_match"])
def test_games_of_the_gallery(name):
    game = gallery.load(name)
    assert repr(mdplp.solve(through_read_only_buffers(game))) == repr(mdplp.solve(game))


def test_other_results():
    game = mdplp.read(GAMES / "toymaker.toml")
    objective, solution = Discounted(0.9), mdplp.solve(game, Discounted(0.9), method="dual-lp")
    learned = mdplp.learn.actor_critic(game, objective, steps=300, seed=0)
    halves = {v: dict.fromkeys(game.moves(v), 0.5) for v in solution.strategy}
    match = gallery.big_match()
    for result in [
        solution.flows,
        learned,
        learned.probabilities,
        mdplp.learn.q_learning(gallery.gambler(), Reach(lambda capital: capital == 4), steps=50),
        mdplp.evaluate(game, objective, halves),
        mdplp.evaluate(match, None, mdplp.solve(match).strategy.rows),
        mdplp.solve_constrained(game, objective, at_most={"reward": 20}),
        mdplp.linear_program(game, objective).solve(),
        mdplp.trace(game, objective, steps=3),
        mdplp.compare(game, objective),
        mdplp.simulate(game, solution.strategy, steps=5, seed=0),
        mdplp.from_matrix_games({"s": [[{"t": 1}]]}, labels={"done": ["t"]}).labels,
    ]:
        assert repr(again(result)) == repr(result)


def test_a_solution_keeps_what_its_predicates_picked():
    wanted = "win"
    solution = mdplp.solve(TEN, Reach(lambda vertex: vertex == wanted, avoid={"c": 1}.keys()))
    wanted = "lose"
    back = again(solution)
    assert back.objective == Reach({"win"}, avoid={"c"})
    mdplp.verify(back.game, back.objective, solution.certificate)


@pytest.mark.parametrize(
    "kind",
    [
        kind
        for kind in vars(errors).values()
        if isinstance(kind, type)
        and issubclass(kind, Exception)
        and kind is not errors.NotConverged
    ],
)
def test_errors(kind):
    back = again(kind("the cause"))
    assert (type(back), str(back)) == (kind, "the cause")


def test_an_unfinished_solve_keeps_its_bounds_and_leaves_the_model():
    game = gallery.random_mdp(20_000)
    with pytest.raises(mdplp.NotConverged) as caught:
        mdplp.solve(game, time_limit=0)
    error = caught.value
    error.add_note("at the first parameter")
    back = again(error)
    assert (str(back), back.__notes__) == (str(error), error.__notes__)
    assert (back.lower, back.upper) == (error.lower, error.upper)
    assert len(pickle.dumps(error)) < 17 * len(game.vertices)


def test_a_grid_takes_few_bytes_and_its_solutions_share_it():
    P, _, states = grid_pairs(100, [0.8, 0.1, 0.1])
    game = mdplp.from_state_action_pairs(P, states == 0, states)
    size = len(pickle.dumps(game))
    assert size < 4 * P.nnz
    solutions = [mdplp.solve(game, Discounted(discount)) for discount in (0.5, 0.6, 0.7)]
    assert solutions[0].certificate
    assert len(pickle.dumps(solutions)) < size + 3 * 27 * len(game.vertices)
    first, second, _ = again(solutions)
    assert first.game is second.game
    assert not np.asarray(first.values).flags.writeable
    assert mdplp.solve(first.game, replace(first.objective, discount=0.6)).values == second.values
