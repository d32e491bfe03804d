"""How strong the trained bots are, and each book's balance under them. No bot has trained on these seeds.

With --bare, a bot is trained on the book with its tactics deleted, and then plays against them.
"""

from __future__ import annotations

import argparse
import gc
import re
import time
from collections import Counter

from attrs import evolve
from shipped_books import published

from rulelang.analysis.simulate import Plan, Study
from rulelang.analysis.training.contest import Contest
from rulelang.analysis.training.train import Training
from rulelang.analysis.versions import build
from rulelang.analysis.workers import play_locally
from rulelang.books import find_version
from rulelang.bots.files import bot_text
from rulelang.bots.lineup import Lineup, Player
from rulelang.bots.policy import sites_of
from rulelang.interpreter import Code
from rulelang.lineups import player_named
from rulelang.program import Program

FIRST_SEED = 500_001
# With any lines that continue it.
TACTIC = re.compile(r"^( *)tactic .*\n(?:\1 +\S.*\n)*", re.MULTILINE)


def trained_bare(program: Program, games: int) -> Player:
    """For the whole book, with a weight of 0 on each tactic."""
    version = program.book.version
    files = {name: TACTIC.sub("", text) for name, text in version.files.items()}
    start = time.perf_counter()
    training = Training(Code(bare := build(evolve(version, files=files))), {}, 1)
    assert not any(site.tactics for site in sites_of(bare).values())
    played = sum(training.run(games, None))
    print(f"Trained without tactics on {played:,} games, in {time.perf_counter() - start:.0f} s.")
    weights = {
        side: {
            name: {**{x.name: 0 for x in site.tactics}, **training.weights.get(side, {}).get(name, {})}
            for name, site in sites_of(program).items()
        }
        for side in program.sides.members
    }
    return Player("bare", bot_text(weights, ""))


def measure(program: Program, bot: Player, sides: list[str], games: int) -> None:
    contest, seeds = Contest(program, bot, Player("tactics"), sides), range(FIRST_SEED, FIRST_SEED + games)
    usual, fell_back = Counter[str](), 0
    for played in play_locally(contest.study, seeds, None):
        contest.add(played)
        usual[played[0].winner] += 1
        fell_back += sum(game.fell_back for game in played)
    for side, before, after, (low, high) in contest.gains:
        print(f"  {side}: {before:.1%} to {after:.1%} ({100 * low:+.1f} to {100 * high:+.1f})")
    mean, (low, high) = contest.mean_gain
    print(f"  Mean gain: {100 * mean:+.1f} ({100 * low:+.1f} to {100 * high:+.1f})")
    print(f"  {contest.broken} broke, and {fell_back} fell back on the interpreter.")
    study = Study(Plan((program.book.version,), Lineup(bot)), [program])
    own = Counter(game.winner if game.label else "broken" for (game,) in play_locally(study, seeds, None))
    for name, winners in (("tactics", usual), (bot.name, own)):
        print(f"  All {name}:", ", ".join(f"{side} {n / games:.1%}" for side, n in sorted(winners.items())))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("books", nargs="*", metavar="BOOK", help="the published ones by default")
    parser.add_argument("--games", type=int, default=1_000, help="for each line-up")
    parser.add_argument("--bare", type=int, metavar="GAMES", help="train for so many, without the tactics")
    args = parser.parse_args()
    gc.set_threshold(200_000, 50, 100)
    for book in args.books or published():
        print(book, flush=True)
        program = build(find_version(book))
        bot = trained_bare(program, args.bare) if args.bare else player_named("trained", [program])
        # A side that the rules play has no weights.
        measure(program, bot, [side for side in program.sides.members if side in bot.weights], args.games)


if __name__ == "__main__":
    main()
