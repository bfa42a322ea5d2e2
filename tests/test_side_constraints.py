"""Side constraints, against the best mixture of all pure strategies."""

import math
import random
from fractions import Fraction
from itertools import product

import pytest
from brute_force import Goal, chain_values, strategies, to_graph
from scipy.optimize import linprog
from toys import objective_of, random_toy

import mdplp
from mdplp.views import constrained


def model(*rows, start="s"):
    columns = "state", "action", "next_state", "probability", "reward", "cost"
    return mdplp.from_transitions(
        [dict(zip(columns, row, strict=True)) for row in rows], start=start
    )


def machine():
    return model(("s", "fast", "s", 1, 3, 2), ("s", "slow", "s", 1, 1, 0))


def random_case(seed, kind):
    """A toy, the same toy with costs for its rewards, and the model with both."""
    rng = random.Random(f"{kind}{seed}")
    toy = random_toy(rng, ("max",), (0, 0, 1, 2, -1) if kind == "discounted" else (0, 0, 0, -1, -2))
    costly = {
        name: vertex._replace(
            reward=Fraction(rng.choice([0, 0, 0, 1])),
            moves={
                key: move._replace(reward=Fraction(rng.choice([0, 1, 3])))
                for key, move in vertex.moves.items()
            },
        )
        for name, vertex in toy.items()
    }
    graph, costs = to_graph(toy), to_graph(costly)
    for node, cost in costs.nodes(data="reward", default=0):
        graph.nodes[node]["cost"] = cost
    for *edge, cost in costs.edges(keys=True, data="reward", default=0):
        graph.edges[edge]["cost"] = cost
    discount = Fraction(4, 5) if kind == "discounted" else Fraction(1)
    return (
        toy,
        costly,
        graph,
        Goal(kind, discount=discount, minimize=kind == "discounted" and seed % 2 == 1),
    )


@pytest.fixture(params=["rationals", "doubles"])
def arithmetic(request, monkeypatch):
    if request.param == "doubles":
        monkeypatch.setattr(constrained, "is_quick", lambda program: False)
        monkeypatch.setattr(constrained, "is_bearable", lambda program: False)


@pytest.mark.parametrize("kind", ["discounted", "total"])
def test_random_models(kind, arithmetic):
    solved = randomised = 0
    for seed in range(70):
        toy, costly, graph, goal = random_case(seed, kind)
        points = [
            [chain_values(each, goal, strategy)["v0"] for each in (toy, costly)]
            for strategy in strategies(toy, "max")
        ]
        points = [point for point in points if all(map(math.isfinite, point))]
        if not points:
            continue
        rewards, costs = zip(*points, strict=True)
        aim, limit = -1 if goal.minimize else 1, (3 * min(costs) + max(costs)) / 4
        gains = [-aim * float(reward) for reward in rewards]
        best = linprog(gains, [list(map(float, costs))], [float(limit)], [[1] * len(costs)], [1])
        arguments = {"game": graph, "objective": objective_of(goal), "start": "v0"}
        with pytest.raises(mdplp.ModelError, match="infeasible"):
            mdplp.solve_constrained(**arguments, at_most={"cost": min(costs) - Fraction(1, 100)})
        solution = mdplp.solve_constrained(**arguments, at_most={"cost": limit})
        assert solution.value == pytest.approx(-aim * best.fun, abs=1e-7), seed
        assert solution.totals["cost"] <= limit + 1e-7
        # The price is a subgradient: with it, no pure strategy beats the optimum.
        price = solution.shadow_prices["cost"]
        assert all(aim * (r - price * (c - limit) - solution.value) <= 1e-7 for r, c in points)
        solved += 1
        randomised += any(max(chances.values()) < 1 for chances in solution.policy.values())
    assert solved >= 40
    assert randomised >= 3


def test_exact_answer():
    solution = mdplp.solve_constrained(
        machine(), mdplp.Discounted("1/2"), at_most={"cost": 1}, exact=True
    )
    assert solution.policy["s"] == {"fast": Fraction(1, 4), "slow": Fraction(3, 4)}
    assert solution.flows["s"] == {"fast": Fraction(1, 2), "slow": Fraction(3, 2)}
    assert (solution.totals, solution.shadow_prices) == ({"reward": 3, "cost": 1}, {"cost": 1})
    assert isinstance(solution.value, Fraction)


def test_minimising_with_limits_on_both_sides(arithmetic):
    objective = mdplp.Discounted("1/2", reward="cost", minimize=True)
    limits = {"at_least": {"reward": 4}, "at_most": {"reward": 5}}
    solution = mdplp.solve_constrained(machine(), objective, **limits)
    assert (solution.value, solution.shadow_prices["reward"]) == pytest.approx((2, 1))


def test_a_limit_holds_back_a_paying_cycle(arithmetic):
    game = model(("s", "work", "s", 1, 1, 3), ("s", "quit", "end", 1, 0, 0))
    solution = mdplp.solve_constrained(game, mdplp.TotalReward(), at_most={"cost": 10})
    assert solution.value == pytest.approx(10 / 3)
    assert solution.policy["s"]["work"] == pytest.approx(10 / 13)
    with pytest.raises(mdplp.ModelError, match="without end"):
        mdplp.solve_constrained(game, mdplp.TotalReward(), at_least={"cost": 10})


def test_a_cycle_that_the_start_cannot_reach_does_not_count(arithmetic):
    game = model(
        ("s", "go", "end", 1, 1, 0), ("u", "spin", "u", 1, 5, 1), ("u", "go", "s", 1, 0, 0)
    )
    assert mdplp.solve_constrained(game, mdplp.TotalReward(), at_most={"cost": 4}).value == 1


def test_flow_that_circles_where_the_policy_never_comes_is_refused(arithmetic):
    rows = [("s", "quit", "end", 1, 0, 0), ("s", "enter", "u", 1, -1, 0)]
    game = model(*rows, ("u", "spin", "u", 1, 5, 1), ("u", "quit", "end", 1, 0, 0))
    with pytest.raises(mdplp.MdplpError, match=r"what its flows|never comes"):
        mdplp.solve_constrained(game, mdplp.TotalReward(), at_most={"cost": 4})


def test_staying_for_ever():
    game = model(("s", "stay", "s", 1, 0, 0), ("s", "go", "end", 1, 1, 1))
    solution = mdplp.solve_constrained(game, mdplp.TotalReward(), at_most={"cost": 0})
    assert solution.policy["s"] == {"stay": 1, "go": 0}
    with pytest.raises(mdplp.ModelError, match="memory"):
        mdplp.solve_constrained(game, mdplp.TotalReward(), at_most={"cost": 0.5})
    game = model(("s", "stay", "s", 1, 0, 1), ("s", "go", "end", 1, -1, 0))
    with pytest.raises(mdplp.ModelError, match="makes 'cost' infinite"):
        mdplp.solve_constrained(game, mdplp.TotalReward(), at_least={"cost": 1})


def test_a_long_chain():
    rng, rows, length = random.Random(0), [], 5000
    for state, action in product(range(length), range(3)):
        for step, chance in (1, 0.5), (-1, 0.2), (action + 2, 0.3):
            paid = rng.randint(0, 9) + action, action + rng.randint(0, 3)
            rows.append((state, action, min(length, max(0, state + step)), chance, *paid))
    game = model(*rows, start=0)
    solution = mdplp.solve_constrained(game, mdplp.TotalReward(), at_most={"cost": 9000})
    assert solution.totals["cost"] == pytest.approx(9000)
    assert solution.shadow_prices["cost"] > 0


def test_a_larger_model_from_a_distribution():
    rng, rows = random.Random(0), []
    for state in range(300):
        for action in range(3):
            paid = action + rng.random(), action + rng.random()
            rows += [(state, action, to, 0.25, *paid) for to in rng.sample(range(300), 4)]
    game, objective = model(*rows, start=0), mdplp.Discounted(0.9)
    solution = mdplp.solve_constrained(
        game, objective, at_most={"cost": 12}, start={0: 0.5, 1: 0.5}
    )
    costs = mdplp.solve(game.fix(solution.policy), mdplp.Discounted(0.9, reward="cost")).values
    assert (costs[0] + costs[1]) / 2 == pytest.approx(12)
    assert sum(max(chances.values()) < 1 for chances in solution.policy.values()) == 1
    assert "more; to_text()" in str(solution)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"at_least": {"reward": 7}}, "at least 7; the best possible is 6"),
        ({"at_least": {"reward": 5}, "at_most": {"cost": 1}}, "limits are infeasible"),
        ({"at_most": {"cots": 1}}, "did you mean 'cost'"),
        ({"at_most": {"cost": "much"}}, "limit on 'cost'"),
        ({"at_most": {"cost": math.nan}}, "limit on 'cost'"),
        ({"at_most": 5}, "limits map"),
        ({"start": {"s": 0.5}}, "sum to 1"),
        ({"objective": mdplp.MeanPayoff()}, "Discounted or TotalReward"),
        ({"objective": mdplp.TotalReward(horizon=2)}, "horizon"),
    ],
)
def test_bad_input(arguments, message):
    with pytest.raises(mdplp.ModelError, match=message):
        mdplp.solve_constrained(machine(), **{"objective": mdplp.Discounted(0.5), **arguments})


@pytest.mark.parametrize(
    ("limit", "status", "expected"),
    [("cost=1", 0, "fast  1/4"), ("cost=-1", 2, "infeasible"), ("cost", 2, "NAME=NUMBER")],
)
def test_command(limit, status, expected, tmp_path, run):
    mdplp.write(machine(), path := tmp_path / "machine.toml")
    words = ["constrained", str(path), "--discount", "1/2", "--exact", "--at-most", limit]
    code, *printed = run(*words)
    assert code == status
    assert expected in "".join(printed)
