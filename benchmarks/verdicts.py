"""Whether the verdict of `diff --games` can be trusted: how often it errs, and how often it finds a tilt.

A harmless edit puts the faces of the combat die in another order. That changes most games, and no odds. The
planted tilt has that too, and gives the second side one game in twenty that the first side had. Each edit is
judged under the tactics and a trained bot, on seeds of its own.
"""

from __future__ import annotations

import argparse
import gc
import random
from collections import Counter
from concurrent.futures import ProcessPoolExecutor
from contextlib import closing
from functools import partial
from itertools import permutations

from attrs import evolve

from rulelang.amend import Version
from rulelang.analysis.simulate import Plan, Studies
from rulelang.analysis.training.train import Training
from rulelang.analysis.versions import build
from rulelang.analysis.weighing import Weighing
from rulelang.analysis.workers import play_locally
from rulelang.books import find_version
from rulelang.bots.files import bot_text
from rulelang.bots.lineup import Lineup, Player
from rulelang.interpreter import Code

TRAINING, MOST_GAMES = 5_000, 100_000
FORFEIT = """
trigger forfeit before game:
  if roll d20 == 1:
    end "Forfeit" winner {}
"""


def edited(version: Version, faces: tuple[int, ...], winner: str) -> Version:
    text = version.files[root := version.roots[0]]
    assert text.count("[roll d6") == 1
    text = text.replace("[roll d6", f"[{list(faces)}[(roll d6) - 1]") + FORFEIT.format(winner)
    return evolve(version, files={**version.files, root: text})


def verdict(
    bot: Player, games: int, within: float | None, number: int, versions: tuple[Version, ...]
) -> tuple[str, int]:
    seeds = range(number * MOST_GAMES, number * MOST_GAMES + games)
    studies = Studies([Plan(versions, x, first_checked=seeds.start) for x in ("tactics", Lineup(bot))])
    weighing = Weighing(studies, seeds, within)
    with closing(play_locally(studies, seeds, 1)) as stream:
        while not weighing.is_done:
            weighing.add(next(stream))
    gc.collect()
    return weighing.verdict, weighing.games


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("book", help="with one chart that is read as `chart[roll d6`")
    parser.add_argument("--games", type=int, default=MOST_GAMES)
    parser.add_argument("--within", type=float, metavar="POINTS")
    parser.add_argument("--harmless", type=int, default=200, metavar="EDITS")
    parser.add_argument("--tilted", type=int, default=20, metavar="EDITS")
    args = parser.parse_args()
    gc.set_threshold(200_000, 50, 100)
    program = build(version := find_version(args.book))
    training, (first, second) = Training(Code(program), {}, 1), program.sides.members
    sum(training.run(TRAINING, None))
    bot = Player("trained", bot_text(training.weights, ""))
    usual, *orders = permutations(range(1, 7))
    old, dice = edited(version, usual, first), random.Random(1)
    judge = partial(verdict, bot, args.games, args.within and args.within / 100)
    for title, count, winner in (("Harmless", args.harmless, first), ("Tilted", args.tilted, second)):
        pairs = [(old, edited(version, faces, winner)) for faces in dice.sample(orders, count)]
        with ProcessPoolExecutor() as pool:
            found = list(pool.map(judge, range(count), pairs))
        games = sum(games for _, games in found) // max(1, count)
        print(f"{title}: {dict(Counter(word for word, _ in found))}, after {games:,} pairs on average.")


if __name__ == "__main__":
    main()
