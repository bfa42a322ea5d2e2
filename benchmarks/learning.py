"""How close the learners come to the optimum, and how fast they step beside plain Python."""

import random
from functools import partial

from timing import Report, side_by_side

import mdplp
from mdplp import gallery, learn

LEARNERS = learn.q_learning, learn.actor_critic, learn.policy_gradient
SEEDS = 10
OUR_STEPS, PLAIN_STEPS = 5_000_000, 300_000


def frozen_lake(size=""):
    return mdplp.from_gymnasium(f"FrozenLake{size}-v1")


def gaps():
    print(f"\n### The worst gap to the optimum over {SEEDS} seeds\n")
    print("| model | steps | Q-learning | actor-critic | policy gradient |\n" + "| --- " * 5 + "|")
    for name, game, objective, steps in [
        ("toymaker", gallery.toymaker(), None, 300_000),
        ("4x4 gridworld", gallery.gridworld_4x4(), None, 20_000),
        ("4x4 grid with a hole", gallery.grid_with_a_hole(), None, 20_000),
        ("FrozenLake, Discounted(0.99)", frozen_lake(), mdplp.Discounted(0.99), 300_000),
        ("FrozenLake, Discounted(0.99)", frozen_lake(), mdplp.Discounted(0.99), 3_000_000),
        ("FrozenLake, Reach", frozen_lake(), mdplp.Reach(15), 3_000_000),
        ("FrozenLake 8x8, Discounted(0.99)", frozen_lake("8x8"), mdplp.Discounted(0.99), 300_000),
        ("gambler(40)", gallery.gambler(40), None, 300_000),
        ("CliffWalking", mdplp.from_gymnasium("CliffWalking-v1"), mdplp.TotalReward(), 300_000),
        ("Taxi", mdplp.from_gymnasium("Taxi-v4"), mdplp.Discounted(0.99), 1_000_000),
    ]:
        cells = []
        for learner in LEARNERS:
            runs = [learner(game, objective, steps=steps, seed=seed) for seed in range(SEEDS)]
            cells.append(f"{max(abs(run.true_value / run.optimum - 1) for run in runs):.1%}")
        print(f"| {name} | {steps:,} | {' | '.join(cells)} |", flush=True)


def as_lists(game):
    """For each state and action, the outcomes `(next_state, reward, ended)` and their chances."""
    table = learn.to_gymnasium(game, mdplp.Discounted(0.9)).P
    return [
        [([row[1:] for row in rows], [row[0] for row in rows]) for rows in actions.values()]
        for actions in table.values()
    ]


def plain_q_learning(start, table, discount=0.9, rate=0.1, exploration=0.1):
    """The loop of a first course, on lists, which Python reads faster than arrays."""
    rng, q, state = random.Random(0), [[0.0] * len(actions) for actions in table], start
    for step in range(PLAIN_STEPS):
        row = q[state]
        action = rng.randrange(len(row)) if rng.random() < exploration else row.index(max(row))
        [(successor, reward, ended)] = rng.choices(*table[state][action])
        later = 0.0 if ended else max(q[successor])
        row[action] += rate * (reward + discount * later - row[action])
        state = start if ended or step % 100 == 99 else successor
    return q


def speed(options):
    columns = "model", "plain Python", "actor-critic", "policy gradient", "Q-learning"
    report = Report("Millions of steps a second", *columns)
    for name, game in {
        "toymaker": gallery.toymaker(),
        "4x4 gridworld": gallery.gridworld_4x4(),
        "FrozenLake": frozen_lake(),
        "random, 1,000 states": gallery.random_mdp(1000, 4, 5),
    }.items():
        plain = partial(as_lists, game), partial(plain_q_learning, game.vertices.index(game.start))
        settings = {"objective": mdplp.Discounted(0.9), "steps": OUR_STEPS, "seed": 0}
        ours = [(lambda game=game: game, partial(learner, **settings)) for learner in LEARNERS]
        (theirs, _), *timed = side_by_side([plain, *ours], min(options.repeats, 3))
        q, critic, gradient = (OUR_STEPS / seconds / 1e6 for seconds, _ in timed)
        theirs = PLAIN_STEPS / theirs / 1e6
        report.row(q / theirs, name, theirs, critic, gradient, q)
    report.close()


def run(options):
    gaps()
    speed(options)
