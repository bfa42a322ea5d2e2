"""The checker accepts what is true only for a reason, and so rejects every false claim."""

import copy
import json
import math
import random
import re
from fractions import Fraction
from pathlib import Path

import pytest
from brute_force import Move, secured, to_graph
from textbook import GAMES
from toys import KINDS, objective_of, random_case, trap_toy

import mdplp
from mdplp import Certificate, InvalidCertificate

TEN = mdplp.read(GAMES / "ten_vertices.toml")
SAVED = Path(__file__).parent / "data" / "certificates"


def number(entry):
    return float(entry) if entry in ("inf", "-inf") else Fraction(entry)


def alter_certificate(rng, certificate, toy):
    claim = rng.choice(rng.choice([certificate.lower, certificate.upper]))
    size = len(claim.values)
    vertex, what = (
        rng.randrange(size),
        rng.choice(["value", "shift", "move", "move", "rank", "bias"]),
    )
    step = rng.choice([1, -1]) * Fraction(1, rng.choice([1, 10, 10**9, 10**30]))
    if what == "value":
        moved = number(claim.values[vertex]) + step
        claim.values[vertex] = rng.choice([str(moved)] * 4 + ["inf", "-inf"])
    elif what == "shift":
        # All of an end component at once, which keeps its own inequalities.
        level = claim.values[vertex]
        moved = rng.choice([str(number(level) + step)] * 4 + ["inf", "-inf"])
        claim.values = [moved if value == level else value for value in claim.values]
    elif what == "move" and claim.moves:
        claim.moves[vertex] = rng.randrange(max(1, len(toy[certificate.vertices[vertex]].moves)))
    elif what == "rank":
        claim.rank, claim.layer = ([rng.randrange(size) for _ in range(size)] for _ in range(2))
    else:
        claim.bias = [rng.randint(-3, 3) for _ in range(size)]


def alter_problem(rng, toy, goal):
    name = rng.choice([name for name in toy if toy[name].moves])
    if goal.kind not in ("discounted", "mean") and rng.random() < 0.4:
        return toy, goal._replace(target=goal.target ^ {name})
    move = rng.choice(list(toy[name].moves))
    outcomes, reward = toy[name].moves[move]
    if len(outcomes) > 1 and rng.random() < 0.5:
        other = Move(
            dict(zip(rng.sample(list(toy), len(outcomes)), outcomes.values(), strict=True)), reward
        )
    else:
        other = Move(
            outcomes, reward + rng.choice([0, 1, Fraction(1, 10**20)]) * (goal.kind != "reach")
        )
    return toy | {name: toy[name]._replace(moves=toy[name].moves | {move: other})}, goal


def claims_are_true(certificate, game, toy, goal):
    sides = (1, goal.maximiser, certificate.lower), (-1, goal.minimiser, certificate.upper)
    for sign, player, claims in sides:
        plan = [
            {
                name: game.tables.moves(v)[claim.moves[v] if claim.moves else 0]
                for v, name in enumerate(game.vertices)
                if toy[name].player == player and toy[name].moves
            }
            for claim in claims
        ]
        truth = secured(toy, goal, player, plan[0] if goal.horizon is None else plan)
        for name, entry in zip(game.vertices, claims[0].values, strict=True):
            if not sign * number(entry) <= sign * truth[name]:
                return False
    return True


@pytest.mark.parametrize("kind", KINDS)
def test_an_altered_certificate_passes_only_if_its_claims_are_true(kind):
    rng, false_claims = random.Random(kind), 0
    for seed in range(70):
        toy, goal = random_case(seed, kind)
        try:
            solution = mdplp.solve(to_graph(toy), objective_of(goal), exact=seed % 2)
        except mdplp.ModelError:
            continue
        for _ in range(15):
            certificate, (other_toy, other_goal) = copy.deepcopy(solution.certificate), (toy, goal)
            if rng.random() < 0.3:
                other_toy, other_goal = alter_problem(rng, toy, goal)
            else:
                for _ in range(rng.choice([1, 1, 2, 3])):
                    alter_certificate(rng, certificate, toy)
            game = mdplp.from_networkx(to_graph(other_toy))
            if not claims_are_true(certificate, game, other_toy, other_goal):
                false_claims += 1
                with pytest.raises(InvalidCertificate, match="bound fails at vertex"):
                    mdplp.verify(game, objective_of(other_goal), certificate)
    assert false_claims > 100


def test_no_ranks_can_excuse_a_loop():
    toy, goal, _ = trap_toy("switching-on-ties")
    game = mdplp.from_networkx(to_graph(toy))
    certificate = mdplp.solve(game, objective_of(goal), exact=True).certificate
    a = game.vertices.index("a")
    certificate.lower[0].moves[a] = game.tables.moves(a).index("b")
    for seed in range(50):
        certificate.lower[0].rank = random.Random(seed).sample(range(5), 5)
        with pytest.raises(InvalidCertificate, match="smaller rank"):
            mdplp.verify(game, objective_of(goal), certificate)


def test_saving_and_loading(tmp_path):
    certificate, path = mdplp.solve(TEN).certificate, tmp_path / "proof.json"
    certificate.save(path)
    assert Certificate.load(path) == certificate
    mdplp.verify(TEN, None, path)
    with pytest.raises(mdplp.ModelError, match="No such file"):
        certificate.save(tmp_path / "absent" / "proof.json")
    assert [file.name for file in tmp_path.iterdir()] == ["proof.json"]
    certificate.save(packed := tmp_path / "proof.json.gz")
    assert packed.read_bytes().startswith(b"\x1f\x8b")
    mdplp.verify(TEN, None, packed)


@pytest.mark.parametrize(
    ("name", "objective"),
    [
        ("ten_vertices", None),
        ("taxicab", mdplp.MeanPayoff()),
        ("forest", mdplp.TotalReward()),
        ("toymaker", mdplp.Discounted(0.9, horizon=2)),
    ],
)
def test_certificates_of_format_version_1_stay_valid(name, objective):
    certificate = Certificate.load(SAVED / f"{name}.v1.json")
    mdplp.verify(mdplp.read(GAMES / f"{name}.toml"), objective, certificate)
    assert number(certificate.lower[0].values[0]) > 0


@pytest.mark.parametrize(
    ("edit", "message"),
    [
        (lambda d: d.update(version=2), "version 2"),
        (lambda d: d.pop("upper"), "not an mdplp certificate"),
        (lambda d: d["vertices"].reverse(), "other vertices"),
        (lambda d: d["lower"].append(d["lower"][0]), "another horizon"),
        (lambda d: d["lower"][0]["values"].pop(), "one entry a vertex"),
        (lambda d: d["lower"][0].update(values=[math.nan] * 10), "in place of a number"),
        (lambda d: d["lower"][0].update(values=["1/0"] * 10), "in place of a number"),
        (lambda d: d["lower"][0].update(rank=[math.nan] * 10), "whole numbers"),
        (lambda d: d["lower"][0].update(moves=[-1] * 10), "no move number -1"),
    ],
)
def test_malformed_certificates(edit, message):
    document = json.loads(mdplp.solve(TEN).certificate.to_json())
    edit(document)
    with pytest.raises(InvalidCertificate, match=message):
        mdplp.verify(TEN, None, Certificate.from_json(json.dumps(document)))


def test_the_checker_imports_no_solver():
    for path in Path(mdplp.__file__).with_name("certificate").glob("*.py"):
        packages = set(re.findall(r"(?:from|import) mdplp\.(\w+)", path.read_text()))
        assert packages <= {"certificate", "errors", "model", "storage"}
