"""Games, solutions and errors travel to and from the processes of a real Dask cluster."""

import pytest

import mdplp
from mdplp import Discounted, gallery
from mdplp.gallery.parity import random_parity_game

distributed = pytest.importorskip("distributed")

# The scheduler also serves its health on a fixed port, which another test may hold.
pytestmark = pytest.mark.filterwarnings("ignore:Port .* is already in use")


@pytest.fixture(scope="module")
def client():
    options = {"threads_per_worker": 2, "host": "127.0.0.1", "dashboard_address": None}
    with (
        distributed.LocalCluster(n_workers=2, **options) as cluster,
        distributed.Client(cluster) as client,
    ):
        yield client


def assert_same(solutions, expected):
    assert [each.certificate for each in solutions] == [each.certificate for each in expected]


def test_one_large_game_at_many_discounts(client):
    game, objectives = gallery.random_game(5_000), [Discounted(d) for d in (0.5, 0.8, 0.9, 0.99)]
    expected = [mdplp.solve(game, objective) for objective in objectives]
    shared = client.scatter(game, broadcast=True)
    futures = [client.submit(mdplp.solve, shared, objective) for objective in objectives]
    assert_same(client.gather(futures), expected)


def test_games_of_every_kind(client):
    games = [
        gallery.ten_vertices(),
        gallery.taxicab(),
        gallery.big_match(),
        random_parity_game(),
    ]
    solutions = client.gather(client.map(mdplp.solve, games))
    assert_same(solutions, map(mdplp.solve, games))
    for game, solution in zip(games, solutions, strict=True):
        mdplp.verify(game, None, solution.certificate)


def test_learners_with_many_seeds(client):
    def learn(seed):
        return mdplp.learn.q_learning(gallery.forest(), steps=500, seed=seed)

    results = client.gather(client.map(learn, range(3)))
    assert [result.values for result in results] == [learn(seed).values for seed in range(3)]


def test_errors_come_back_whole(client):
    game = gallery.random_mdp(2_000)
    with pytest.raises(mdplp.NotConverged, match="time limit") as caught:
        client.submit(mdplp.solve, game, time_limit=0).result()
    assert caught.value.lower[0] <= mdplp.solve(game).value <= caught.value.upper[0]
    with pytest.raises(mdplp.ModelError, match="did you mean 'win'"):
        client.submit(mdplp.solve, gallery.ten_vertices(), mdplp.Reach("wine")).result()
