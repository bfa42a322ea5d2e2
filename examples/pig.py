"""The dice game Pig, as solved by Neller and Presser.

Roll a die as often as you dare: 2 to 6 add to the turn's total, and a 1 loses it. Holding banks the
total. The first to the goal wins.
"""

import mdplp

SHORT_GOAL = 10


def moves(state):
    """A state is the mover (1 or 2), the mover's score, the other score and the turn's total."""
    if state in ("win", "lose"):
        return {}
    mover, own, other, total = state

    def passed(banked):
        return 3 - mover, other, own + banked, 0

    def rolled(face):
        if face == 1:
            return passed(0)
        if own + total + face >= SHORT_GOAL:
            return "win" if mover == 1 else "lose"
        return mover, own, other, total + face

    roll = {"roll": [(rolled(face), "1/6") for face in range(1, 7)]}
    return roll | ({"hold": [(passed(total), 1)]} if total else {})


def player(state):
    return "nature" if state in ("win", "lose") else state[0]


game = mdplp.explore((1, 0, 0, 0), moves, player=player)
short = mdplp.solve(game, mdplp.Reach("win"))
print(f"To {SHORT_GOAL}, the first player wins with probability {short.value:.7f}.")

# The gallery builds the same rules with arrays, which suits the million states of the whole game.
solution = mdplp.solve(mdplp.gallery.pig(goal=100))
print(f"To 100, the first player wins with probability {solution.value:.7f}.")

print("\nThe least total at which to hold (- is never):")
scores = range(0, 100, 10)
print("own \\ other" + "".join(f"{other:4}" for other in scores))
for own in scores:
    row = []
    for other in scores:
        holds = (k for k in range(100 - own) if solution.strategy[1, own, other, k] == "hold")
        row.append(next(holds, "-"))
    print(f"{own:11}" + "".join(f"{total:>4}" for total in row))
