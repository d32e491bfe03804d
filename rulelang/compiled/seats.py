"""The bot of each side, as a module has them."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from rulelang.bots.built_in import Bot, random_bot
from rulelang.bots.policy import Policy
from rulelang.compiled.parts import Terms
from rulelang.compiled.runtime.games import RANDOM, TACTICS, TRAINED
from rulelang.program.declarations import Action, Function, Question


class Seats(NamedTuple):
    terms: Terms
    # For each side: which sort of bot it has, and a weight for each place among the terms.
    bots: list[int]
    weights: list[list[int]]


def seats_for(bots: Sequence[Bot]) -> Seats:
    """Each is the random bot, the tactics bot or a policy."""
    terms: dict[Action | Question, list[tuple[Function, int]]] = defaultdict(list)
    owners: list[tuple[int, int]] = []
    for side, bot in enumerate(bots):
        for subject, weighted in bot.terms.items() if isinstance(bot, Policy) else ():
            for term, weight in weighted:
                terms[subject].append((term.function, len(owners)))
                owners.append((side, weight))
    sorts = [TRAINED if isinstance(x, Policy) else RANDOM if x is random_bot else TACTICS for x in bots]
    weights = [[weight * (owner == side) for owner, weight in owners] for side in range(len(bots))]
    return Seats(terms, sorts, weights if TRAINED in sorts else [])
