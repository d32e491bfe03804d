"""The search's last resort: many whole games of each version, on the compiled engine.

It finds what steering misses, such as an ending that only good play comes to. Both versions play each
seed with the book's tactics. If their transcripts differ, the interpreter follows that game to find where.
"""

from __future__ import annotations

import math
from collections.abc import Iterable
from itertools import count, islice

from rulelang.analysis.witness.lockstep import Lockstep
from rulelang.analysis.witness.search import Report, Trail, stage_of
from rulelang.bots.built_in import default_bot
from rulelang.bots.lineup import lineup_of
from rulelang.compiled.engine import compiled_games
from rulelang.interpreter import Decision, Draw, Roll

# Transcripts can differ where play does not, as when a starting value has changed that nothing reads.
_MOST_FOLLOWED = 3
# Reading a game's transcript costs as much as this many of its dice and decisions.
_STEPS_TO_READ = 200


def scout(pair: Lockstep, first_seed: int, steps: int) -> Report:
    """`pair` is at the start of a game. Each version plays about so many dice and decisions."""
    if not pair.can_go_on:
        return Report(0, math.inf)
    bot = lineup_of(default_bot([machine.code.program for machine in pair.machines]))
    old_games, new_games = (compiled_games(machine, bot) for machine in pair.machines)
    if not (old_games and new_games):
        return Report(0, math.inf)
    followed = 0
    for tries in count(1):
        old, new = old_games.transcribe(first_seed + tries), new_games.transcribe(first_seed + tries)
        # A game that is given up on may have run to a limit, which takes long.
        steps -= _STEPS_TO_READ + len(old[1].answers) if old and new else steps // 4 + _STEPS_TO_READ
        if old and (not new or old[1] != new[1]):
            followed += 1
            if trail := _followed(pair.copy(), old[1].answers):
                return Report(tries, 0, 0, trail.answers(), trail.start_of_last_stage())
        if steps <= 0 or followed == _MOST_FOLLOWED:
            break
    return Report(tries, math.inf)


def _followed(pair: Lockstep, answers: Iterable[int]) -> Trail | None:
    """Up to where the versions part, if they do."""
    trail, rest = Trail(None, None, 0), iter(answers)
    while pair.can_go_on:
        request, stage = pair.request, stage_of(pair)
        if isinstance(request, Roll):
            trail = Trail(faces := tuple(islice(rest, request.count)), trail, trail.length + 1, stage)
            pair.answer(faces)
        else:
            assert isinstance(request, Decision | Draw)
            trail = Trail(place := next(rest), trail, trail.length + 1, stage)
            pair.answer(request.options[place])
    return trail if pair.parting else None
